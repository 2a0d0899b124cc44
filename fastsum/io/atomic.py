"""Write a file so that a reader sees all of it or none."""

import glob
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fastsum._util.errors import InputError

_HANDLES = "/proc/self/fd"
_MAX_ENDING = 50  # characters


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that cannot become a file, and return the file that it names."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if not os.path.isdir(target.parent):
        raise InputError(f"cannot write {os.fspath(path)}: there is no folder {target.parent}")
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"cannot write {os.fspath(path)}: it is a folder or a device, so give a file's name")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {os.fspath(path)}: no permission to write in {target.parent}")
    return target


def check_not_input(path: str | os.PathLike[str], inputs: Iterable[str]) -> None:
    """Refuse a path that cannot be written, or that is one of these files."""
    target = check_writable(path)
    if target.exists() and any(os.path.exists(file) and target.samefile(file) for file in inputs):
        raise InputError(f"{os.fspath(path)} is an input, and writing would destroy it: choose another name")


def _ending(target: Path) -> str:
    """The end of a temporary file's name: the target's own, shortened if it is long."""
    name = target.name
    if len(name) <= _MAX_ENDING:
        return name
    checksum = f"{zlib.crc32(os.fsencode(name)):08x}"
    return checksum + name[len(checksum) - _MAX_ENDING :]


def remove_leftovers(target: Path) -> None:
    """Remove the temporary files that killed writers of `target` left. No other writer may be at work."""
    for path in target.parent.glob(f".{'[0-9a-f]' * 12}.{glob.escape(_ending(target))}"):
        path.unlink(missing_ok=True)


def _open_nameless(folder: Path) -> int | None:
    """A new file in a folder that has no name until it is linked, or None if the system cannot make one there."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir(_HANDLES):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
    return None


def _usual_mode(path: Path) -> int:
    """The permissions that a new file at this path gets."""
    path.touch(exist_ok=False)
    mode = path.stat().st_mode
    path.unlink()
    return mode


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield the path of a temporary file that replaces `path` if the block succeeds.

    Where the system allows it, that file has no name in the folder, so a killed process leaves nothing behind.
    Elsewhere only its owner can read it. A file that is replaced keeps its permissions.
    """
    target = check_writable(path)
    named = target.with_name(f".{os.urandom(6).hex()}.{_ending(target)}")
    mode = target.stat().st_mode if target.exists() else _usual_mode(named)
    nameless = _open_nameless(target.parent)
    handle = os.open(named, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600) if nameless is None else nameless
    try:
        with open(handle, "rb+"):
            temporary = named if nameless is None else Path(_HANDLES, str(handle))
            yield temporary
            os.fsync(handle)
            temporary.chmod(mode & 0o777)
            if nameless is not None:
                # Python follows the link only if it is also given a folder's handle, which an absolute path ignores.
                os.link(temporary, named, src_dir_fd=handle, follow_symlinks=True)
        named.replace(target)
    finally:
        named.unlink(missing_ok=True)
