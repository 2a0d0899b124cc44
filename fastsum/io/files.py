"""Find the files that a path means, and read their bytes as UTF-8."""

import codecs
import glob
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.compressions import COMPRESSIONS, opener_of
from fastsum.io.schema import log
from fastsum.io.windows import NamelessFile, Window

CHUNK = 1 << 24
_UNPACKED_AT_ONCE = 1 << 20
_HOLES_WITHIN = 1 << 18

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
            self._file.cut_off = self._has_ended = True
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


class File:
    """A file that can be read again. Standard input, a pipe or a `stream` is kept in a temporary file without a name.

    One with an `origin` can be pickled.
    """

    def __init__(self, path: str, stream: IO[bytes] | None = None) -> None:
        self.name = "standard input" if path == "-" else printable(path)
        self.path = Path(path).absolute()
        self.origin: Path | None = self.path
        """The file on disk that this one is, or is a member of."""
        self._copy: Window | None = None
        with self.reading("a file"):
            if stream or path == "-" or not self.path.is_file():
                self.origin = None
                with stream or (nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb")) as pipe:
                    self._copy = NamelessFile().keep(pipe)
                self.size = self._copy.size
            else:
                self._status = self.path.stat()
                self.size = self._status.st_size
        self._begin()

    def _begin(self) -> None:
        self.cut_off = False
        with self.reading("a file"), self.open(may_grow=True) as file:
            self.magic = file.read(16)

    @contextmanager
    def reading(self, kind: str) -> Iterator[None]:
        """Turn what a damaged or unreadable file raises into a refusal."""
        try:
            yield
        except MemoryError:
            raise
        except (OSError, EOFError, pa.ArrowException, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"cannot read {self.name} as {kind}: {printable(str(error))}") from None

    def open(self, may_grow: bool = False) -> IO[bytes]:
        """The bytes as they are stored. Each reader has a position of its own."""
        if self._copy:
            return self._copy.open()
        self._check_unchanged(may_grow)
        return self.path.open("rb")

    def open_native(self, mapped: bool = False) -> pa.NativeFile:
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
        with self.reading("a file"), self.open(may_grow=True) as stream:
            if not self.is_plain:
                opener = opener_of(self.magic)
                stream = io.BufferedReader(_Unpacked(opener(stream, "rb") if opener else stream, self))
            while chunk := _read_lines(stream, growth() * CHUNK):
                yield chunk

    def _check_unchanged(self, may_grow: bool) -> None:
        """Row numbers hold only while the file does, or while a collector only appends to it."""
        then = self._status
        now = self.path.stat()
        grown = may_grow and now.st_ino == then.st_ino and now.st_size > then.st_size
        if not grown and (now.st_size, now.st_mtime_ns) != (then.st_size, then.st_mtime_ns):
            raise InputError(f"{self.name} has changed since it was opened: run the job again")


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text).strip()


class Decoder:
    """Turns a file's chunks into UTF-8 whose lines end in a line feed."""

    def __init__(self, name: str, encoding: str | None, errors: str | None) -> None:
        try:
            self.encoding = codecs.lookup(encoding or "utf-8").name
            "a".encode(self.encoding)
        except LookupError:
            raise InputError(f"unknown encoding {encoding!r}: give one such as 'cp1252' or 'utf-16'") from None
        self._name = name
        self._is_utf8, errors = self.encoding.startswith("utf-8"), errors or "strict"
        decoder = codecs.getincrementaldecoder("utf-8" if self._is_utf8 else self.encoding)
        self._decoder = None if self._is_utf8 and errors == "strict" else decoder(errors)
        self._started = self._returns = False
        self.holes = 0
        """How many runs of NUL bytes were left out, such as a log has that was truncated under its writer."""

    @property
    def keeps_bytes(self) -> bool:
        """Whether `decode` changes no byte, though it may leave some out."""
        return self._decoder is None and not self._returns

    def decode(self, data: bytes | memoryview) -> bytes | memoryview:
        if self._started and self.keeps_bytes and 0 not in bytes(data[:_HOLES_WITHIN]):
            return data
        chunk = bytes(data)
        if not self._started and chunk.startswith(b"SQLite format"):
            raise InputError(f"{self._name} is an SQLite database: export its table of posts, or pass it as a frame")
        if self._is_utf8 and 0 in chunk[:_HOLES_WITHIN]:
            chunk, holes = re.subn(rb'\0{8,}|(?m:^)\0+(?=\{")', b"", chunk)
            self.holes += holes
        first, self._started = not self._started, self._started or bool(chunk)
        if first and self._is_utf8 and chunk.startswith(codecs.BOM_UTF8):
            self.encoding, chunk = "utf-8-sig", chunk.removeprefix(codecs.BOM_UTF8)  # copied records keep the mark
        if self._decoder is not None:
            try:
                chunk = self._decoder.decode(chunk).encode()
            except UnicodeError as error:
                raise InputError(f"{self._name} is not in the encoding {self.encoding}: {error}") from None
        if first:
            head = chunk[: 1 << 16]
            if head.count(0) > max(1, len(head) // 500) and head.count(0) > 2 * head.count(b"\n"):
                raise InputError(f"{self._name} is not UTF-8 text: give its --encoding (encoding=), such as utf-16")
            self._returns = bool(re.match(rb"[^\r\n]*\r[^\r\n]", head)) and head.count(b"\r") > 2 * head.count(b"\r\n")
        return chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if self._returns else chunk


def _natural(path: str) -> list[Any]:
    """Sorts part-2 before part-10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", path))]


def files_of_posts(folder: str, names: Iterable[str]) -> list[str]:
    """Which of the files in a folder or an archive to read. Of X's archive, that is only the account's own posts."""
    shown = [name for name in names if not any(part.startswith((".", "_", "~$")) for part in Path(name).parts)]
    readable = [name for name in shown if _READABLE.fullmatch(Path(name).name)]
    if tweets := list(filter(ARCHIVED_TWEETS.search, shown)):
        readable = tweets if any(Path(name).name == "Your archive.html" for name in shown) else [*{*readable, *tweets}]
    if not readable:
        raise InputError(f"{printable(folder)} has no file with an extension such as .csv, .jsonl or .parquet")
    if others := set(shown).difference(readable):
        log.warning(f"{printable(folder)}: passed over {len(others):,} of its files by name, such as {min(others)!r}")
    return sorted(readable, key=lambda name: _natural(re.sub(r"(tweets?)\.js$", r"\1-part0.js", name)))


def _in_folder(folder: str) -> list[str]:
    names = (str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())
    return [os.path.join(folder, name) for name in files_of_posts(folder, names)]


def find_files(pattern: str | os.PathLike[str]) -> list[str]:
    """The file at a path, those under a folder, or those that match a glob."""
    path = os.fspath(pattern) if "\0" in os.fspath(pattern) else os.path.expanduser(pattern)
    if path == "-":
        return [path]
    matches = [path] if os.path.exists(path) else [] if "\0" in path else glob.glob(path, recursive=True)
    if not matches:
        cure = "check the path"
        if re.match(r"\w+:/", path):
            cure = "fastsum reads only local files, so download it first"
        elif isinstance(pattern, str) and not re.search(r"\.\w+$|^\S*[/\\*]", path):
            cure = "a string is taken as a path, so pass posts as a list of strings"
        raise InputError(f"no such file: {path[:200]!r}: {cure}")
    matches = [match for match in matches if os.path.isfile(match)] or matches if "**" in path else matches
    found = (_in_folder(match) if os.path.isdir(match) else [match] for match in sorted(matches, key=_natural))
    return list(dict.fromkeys(file for files in found for file in files))
