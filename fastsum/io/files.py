"""Find the files that a path means, and read their bytes, unpacked."""

import glob
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.compressions import COMPRESSIONS, opener_of
from fastsum.io.schema import log
from fastsum.io.windows import NamelessFile, Window

CHUNK = 1 << 24
_UNPACKED_AT_ONCE = 1 << 22

ARCHIVED_TWEETS = re.compile(r"(^|[/\\])tweets?(-part\d+)?\.js(\.\w+)?$")
_READABLE = re.compile(
    r"(?i)(?!readme|license).*\.(parquet|pq|arrow|arrows|feather|ipc|xlsx|csv|tsv|json|jsonl|ndjson|txt|gz|bz2|zst|xz)"
)


def _read_lines(file: io.BufferedIOBase, size: int) -> memoryview:
    """Read `size` bytes, and on to a line's end if one is near.

    Arrow's pool uses its memory again. A new `bytes` of this size often gets fresh pages, which doubles the time.
    """
    buffer = memoryview(pa.allocate_buffer(size + size // 16)).cast("B")
    length = file.readinto(buffer[:size])
    rest_of_line = file.readline(size // 16) if length == size else b""
    buffer[length : length + len(rest_of_line)] = rest_of_line
    return buffer[: length + len(rest_of_line)].toreadonly()


class _Unpacked(io.RawIOBase):
    """What a decompressor gives. One whose data ends early gives what it has."""

    def __init__(self, stream: Any, file: "File") -> None:
        self._stream = stream
        self._file = file
        self._has_ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            piece = b"" if self._has_ended else self._stream.read1(min(len(buffer), _UNPACKED_AT_ONCE))
        except EOFError:
            if not self._file.cut_off:
                log.warning(f"{self._file.name}: the compressed data is cut off; what comes before the cut is read")
            self._file.cut_off = True
            self._has_ended = True
            return 0
        except InputError:
            raise
        except Exception as error:  # each decompressor has errors of its own
            raise InputError(f"cannot decompress {self._file.name}: {error}") from None
        buffer[: len(piece)] = piece
        return len(piece)


def extension(name: str) -> str:
    """The extension before that of any compression, in lower case."""
    stem, last = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if last in COMPRESSIONS else last


def _open_pipe(path: str) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb")


class File:
    """A file that can be read again. Standard input, a pipe or a `stream` is kept in a temporary file without a name.

    One with an `origin` can be pickled.
    """

    def __init__(self, path: str, stream: IO[bytes] | None = None) -> None:
        self.name = "standard input" if path == "-" else printable(path)
        self.path = Path(path).absolute()
        self.origin: Path | None = None
        """The file on disk that this one is, or is a member of."""
        self.cut_off = False
        """Whether its compressed data has been found to end early."""
        self._copy: Window | None = None
        with self.reading():
            if stream is None and path != "-" and self.path.is_file():
                self.origin = self.path
                self._status = self.path.stat()
                self.size = self._status.st_size
            else:
                with stream or _open_pipe(path) as pipe:
                    self._copy = NamelessFile().keep(pipe)
                self.size = self._copy.size
        self.magic = self._first_bytes()

    def _first_bytes(self) -> bytes:
        with self.reading(), self.open(may_grow=True) as file:
            return file.read(16)

    @contextmanager
    def reading(self, kind: str = "a file") -> Iterator[None]:
        """Turn what a damaged or unreadable file raises into a refusal."""
        try:
            yield
        except MemoryError:
            raise
        except (OSError, EOFError, pa.ArrowException, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"cannot read {self.name} as {kind}: {printable(str(error))}") from None

    def open(self, *, may_grow: bool = False) -> IO[bytes]:
        """The bytes as they are stored. Each reader has a position of its own."""
        if self._copy:
            return self._copy.open()
        self._check_unchanged(may_grow=may_grow)
        return self.path.open("rb")

    def open_native(self, *, mapped: bool = False) -> pa.NativeFile:
        """As `open`, for Arrow, which reads in any order. A file on disk may be `mapped` into memory."""
        if self._copy:
            return pa.PythonFile(self._copy.open(), "r")
        self._check_unchanged(may_grow=False)
        return (pa.memory_map if mapped else pa.OSFile)(os.fsencode(self.path))

    def find(self, path: Path) -> "File | None":
        """The file at a path near this one's, on the same disk or in the same archive."""
        return File(str(path)) if self.origin and os.path.isfile(path) else None

    @property
    def is_plain(self) -> bool:
        """Whether `open` gives the content itself, and can go to any place in it at once."""
        return opener_of(self.magic) is None

    def chunks(self, growth: Callable[[], int] = lambda: 1) -> Iterator[memoryview]:
        """The bytes, decompressed, about `growth()` times `CHUNK` at a time.

        A chunk ends with a line where it can, so that it need not be joined to the next.
        """
        stream: Any
        with self.reading(), self.open(may_grow=True) as stream:
            if not self.is_plain:
                opener = opener_of(self.magic)
                stream = io.BufferedReader(_Unpacked(opener(stream, "rb") if opener else stream, self))
            while chunk := _read_lines(stream, growth() * CHUNK):
                yield chunk

    def _check_unchanged(self, *, may_grow: bool) -> None:
        """Row numbers hold only while the file does, or while a collector only appends to it."""
        then = self._status
        now = self.path.stat()
        grown = may_grow and now.st_ino == then.st_ino and now.st_size > then.st_size
        if not grown and (now.st_size, now.st_mtime_ns) != (then.st_size, then.st_mtime_ns):
            raise InputError(f"{self.name} has changed since it was opened: run the job again")


def printable(text: str) -> str:
    """A text that is safe to show on a terminal."""
    return "".join(character if character.isprintable() else " " for character in text).strip()


def _natural(path: str) -> list[Any]:
    """A key that sorts part-2 before part-10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", path))]


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "_", "~$")) for part in Path(name).parts)


def files_of_posts(folder: str, names: Iterable[str]) -> list[str]:
    """Which of the files in a folder or an archive to read. Of X's archive, that is only the account's own posts."""
    shown = [name for name in names if not _is_hidden(name)]
    readable = set(filter(ARCHIVED_TWEETS.search, shown))
    is_x_archive = readable and any(Path(name).name == "Your archive.html" for name in shown)
    if not is_x_archive:
        readable.update(name for name in shown if _READABLE.fullmatch(Path(name).name))
    if not readable:
        raise InputError(f"{printable(folder)} has no file with an extension such as .csv, .jsonl or .parquet")
    if others := set(shown) - readable:
        log.warning(f"{printable(folder)}: passed over {len(others):,} of its files by name, such as {min(others)!r}")
    return sorted(readable, key=lambda name: (_natural(re.sub(r"(tweets?)\.js$", r"\1-part0.js", name)), name))


def _in_folder(folder: str) -> list[str]:
    names = (str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())
    return [os.path.join(folder, name) for name in files_of_posts(folder, names)]


def _no_such_file(pattern: str | os.PathLike[str], path: str) -> InputError:
    cure = "check the path"
    if re.match(r"\w+:/", path):
        cure = "fastsum reads only local files, so download it first"
    elif isinstance(pattern, str) and not re.search(r"\.\w+$|^\S*[/\\*]", path):
        cure = "a string is taken as a path, so pass posts as a list of strings"
    return InputError(f"no such file: {path[:200]!r}: {cure}")


def find_files(pattern: str | os.PathLike[str]) -> list[str]:
    """The file at a path, those under a folder, or those that match a glob."""
    path = os.fspath(pattern)
    if path == "-":
        return [path]
    if "\0" in path:
        raise _no_such_file(pattern, path)
    path = os.path.expanduser(path)
    matches = [path] if os.path.exists(path) else glob.glob(path, recursive=True)
    if not matches:
        raise _no_such_file(pattern, path)
    if "**" in path:  # it has been through the folders already
        matches = list(filter(os.path.isfile, matches)) or matches
    files = []
    for match in sorted(matches, key=_natural):
        files += _in_folder(match) if os.path.isdir(match) else [match]
    return list(dict.fromkeys(files))
