"""Write a file so that a reader sees all of it or none."""

import glob
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fastsum._util.errors import InputError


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


def _ending(target: Path) -> str:
    """The end of a temporary file's name: the target's own, shortened if it is long."""
    name = target.name
    return name if len(name) <= 50 else f"{zlib.crc32(os.fsencode(name)):08x}{name[-42:]}"


def remove_leftovers(target: Path) -> None:
    """Remove the temporary files that killed writers of `target` left. No other writer may be at work."""
    for path in target.parent.glob(f".{'[0-9a-f]' * 12}.{glob.escape(_ending(target))}"):
        path.unlink(missing_ok=True)


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, with the same extension, that replaces it if the block succeeds.

    A file that is replaced keeps its permissions, and a new one gets the usual ones.
    """
    target = check_writable(path)
    temporary = target.with_name(f".{os.urandom(6).hex()}.{_ending(target)}")
    try:
        mode = target.stat().st_mode & 0o777 if target.exists() else None
        temporary.touch(0o666 if mode is None else 0o600, exist_ok=False)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if mode is not None:
            temporary.chmod(mode)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
