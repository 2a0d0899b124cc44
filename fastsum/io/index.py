"""The file that holds an index: named columns in checked, memory-mapped blocks. docs/questions.md has the format."""

import json
import mmap
import os
import struct
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum.io.columns import Column, is_text, take_rising

MAGIC = b"\x89fsindex"
VERSION = 1
_HEAD = struct.Struct("<8sIIQQ")  # the magic, the version, and the footer's CRC-32, offset and size
_ALIGNMENT = 64
MOST_MAPPED = 1 << 30  # bytes that are read before their pages are given back to the system


def is_index(path: object) -> bool:
    """Whether this is the path of an index."""
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        return False
    path = os.path.expanduser(path)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # reading a pipe would eat its first bytes
        return False
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


class Block(NamedTuple):
    """Some values of a column as an index has them. Any thread may make one."""

    name: str
    data: Any
    check: int

    @classmethod
    def of(cls, name: str, values: Column) -> Self:
        if values.null_count == len(values):
            values = pa.nulls(len(values))
        elif values.null_count or is_text(values.type):  # under a null, or past a slice's end, may be a private post
            values = take_rising(values, np.arange(len(values)))
        table, sink = pa.table([values], [name]), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table.combine_chunks())
        return cls(name, data := sink.getvalue(), zlib.crc32(data))


class IndexWriter:
    """Appends blocks to an empty file, and keeps only their places."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._end = file, _HEAD.size
        self._places: dict[str, list[list[int]]] = {}

    def _append(self, data: Any, check: int | None = None) -> list[int]:
        self._file.seek(self._end)
        start = self._end + self._file.write(bytes(-self._end % _ALIGNMENT))
        self._end = start + self._file.write(data)
        return [start, self._end - start, zlib.crc32(data) if check is None else check]

    def add_blocks(self, blocks: Iterable[Block]) -> None:
        """Append each as its column's next."""
        for name, data, check in blocks:
            self._places.setdefault(name, []).append(self._append(data, check))

    def add(self, name: str, values: Column) -> None:
        self.add_blocks([Block.of(name, values)])

    def commit(self, facts: dict[str, Any]) -> None:
        """Make the file readable as it stands. More may be added and committed afterwards."""
        end = self._end
        columns = {name: self._append(np.array(places, "<i8").tobytes()) for name, places in self._places.items()}
        start, size, check = self._append(json.dumps({**facts, "columns": columns}).encode())
        self._file.seek(0)
        self._file.write(_HEAD.pack(MAGIC, VERSION, check, start, size))
        self._file.flush()
        self._end = end


def _status(handle: int) -> tuple[int, int]:
    status = os.fstat(handle)
    return status.st_size, status.st_mtime_ns


@lru_cache(maxsize=16)
def _nulls(length: int, kind: pa.DataType) -> pa.ChunkedArray:
    return pa.chunked_array([pa.nulls(length, kind)])


class IndexFile:
    """An index's footer, as `facts`, and its blocks. Each is checked when it is first asked for. Safe on any thread."""

    def __init__(self, data: bytes | mmap.mmap, name: str) -> None:
        self.name, self._data, self._buffer = name, data, pa.py_buffer(data)
        self.path: str | None = None
        self._handle: tuple[int, tuple[int, int]] | None = None  # the open file, and its size and time when opened
        self._places: dict[str, Int64s] = {}
        self._checked: dict[tuple[str, int], pa.ChunkedArray] = {}
        self._touched, self._touched_bytes = set[tuple[str, int]](), 0
        if not data[: len(MAGIC)] == MAGIC:
            raise InputError(f"{name} is not an index: that is written by Corpus.save and fastsum index")
        if len(data) < _HEAD.size:
            raise self.damaged("it is cut off")
        _, version, check, start, size = _HEAD.unpack(data[: _HEAD.size])
        if version > VERSION:
            raise InputError(f"{name} has format {version}, newer than this fastsum's {VERSION}: upgrade fastsum")
        if len(data) < start + size:
            raise self.damaged(f"it is cut off after {len(data):,} of {start + size:,} bytes")
        if not version or len(data) > start + size:
            raise self.damaged("its header does not fit it")
        self.identity = check, len(data)  # the footer holds the checksums of all the rest
        with self.checking("its footer"):
            self.facts: dict[str, Any] = dict(json.loads(self._bytes(start, size, check).to_pybytes()))

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        name, path = os.fspath(path), os.path.abspath(os.path.expanduser(path))
        if not os.path.isfile(path):
            raise InputError(f"cannot read the index {name}: there is no such file")
        try:
            with open(path, "rb") as file:
                empty = not _status(file.fileno())[0]
                index = cls(b"" if empty else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), name)
                handle = os.dup(file.fileno())
        except OSError as error:
            raise InputError(f"cannot read the index {name}: {error.strerror}") from None
        weakref.finalize(index, os.close, handle)
        index.path, index._handle = path, (handle, _status(handle))
        return index

    @classmethod
    def reopen(cls, path: str, identity: tuple[int, int]) -> Self:
        """Open an index again, unless it has been replaced by another."""
        if (index := cls.open(path)).identity != identity:
            raise InputError(f"the index {path} has changed since it was loaded: load it, and ask again")
        return index

    def __reduce__(self) -> tuple[Any, ...]:
        return IndexFile.reopen, (self.path, self.identity)

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.name} is damaged, as {cause}: restore it from a copy, or index the posts again")

    @contextmanager
    def checking(self, part: str) -> Iterator[None]:
        """Turn what reading nonsense raises into a refusal."""
        try:
            yield
        except InputError:
            raise
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError, OSError, pa.ArrowException):
            raise self.damaged(f"{part} cannot be read") from None

    def check_unchanged(self) -> None:
        """A file that is replaced stays readable. One that is overwritten in place no longer is what was checked."""
        if self._handle and _status(self._handle[0]) != self._handle[1]:
            raise InputError(f"{self.name} has been overwritten since it was loaded: load it again")

    def _bytes(self, start: int, size: int, check: int) -> pa.Buffer:
        if start % _ALIGNMENT or not 0 <= start <= start + size <= len(self._buffer):
            raise ValueError("outside the file")
        if zlib.crc32(data := self._buffer.slice(start, size)) != check:
            raise self.damaged(f"the checksum of bytes {start:,} to {start + size:,} does not match")
        return data

    def count(self, name: str) -> int:
        """How many blocks a column has."""
        if name not in self._places:
            self.check_unchanged()
            with self.checking(f"its list of {name} blocks"):
                table = self._bytes(*self.facts["columns"][name]) if name in self.facts["columns"] else b""
                self._places[name] = np.frombuffer(table, "<i8").reshape(-1, 3)
        return len(self._places[name])

    def stored(self, name: str) -> Iterator[Block]:
        """A column's blocks as they are, unchecked, for another index."""
        for start, size, check in self._places[name].tolist() if self.count(name) else ():
            yield Block(name, self._buffer.slice(start, size), check)

    def block(
        self,
        name: str,
        number: int,
        kind: pa.DataType,
        length: int | None = None,
        is_sound: Callable[[pa.ChunkedArray], object] | None = None,
    ) -> pa.ChunkedArray:
        """A block without a copy. It must be valid Arrow of this type and length, and pass `is_sound`."""
        self.check_unchanged()
        if number >= self.count(name):
            raise self.damaged(f"block {number} of its {name} is missing")
        key, (start, size, check) = (name, number), self._places[name][number].tolist()
        self._touch(key, size)
        if key not in self._checked:
            with self.checking(f"block {number} of its {name}"):
                (values,) = pa.ipc.open_stream(self._bytes(start, size, check)).read_all().columns
                if values.type == pa.null() and len(values) == (length or 0):
                    values = _nulls(len(values), kind)
                if values.type != kind or length not in (None, len(values)):
                    raise ValueError("another type or length")
                values.validate(full=True)
                if is_sound is not None and not is_sound(values):
                    raise ValueError("values that no index has")
                self._checked[key] = values
        return self._checked[key]

    def _touch(self, key: tuple[str, int], size: int) -> None:
        """Keep the memory in use from following the file. A page that was let go is read again if it is needed."""
        if key in self._touched:
            return
        if self._touched_bytes > MOST_MAPPED and isinstance(self._data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self._touched, self._touched_bytes = set(), 0
            self._data.madvise(mmap.MADV_DONTNEED)
        self._touched.add(key)
        self._touched_bytes += size
