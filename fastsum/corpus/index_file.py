"""The file that holds an index: named columns in checked blocks. docs/index-format.md describes it."""

import json
import os
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from zlib_ng import zlib_ng

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum.io.columns import Column, from_ipc, is_text, take_rising, to_ipc
from fastsum.io.origin import IndexName
from fastsum.io.schema import INDEX_MAGIC

VERSION = 2
MAX_CACHED_BYTES = 1 << 30  # of the blocks that have been read
_HEADER = struct.Struct("<8sIIQQ")  # the magic, the version, and the footer's CRC-32, offset and size
_ALIGNMENT = 64
_ZEROS = bytes(1 << 20)
_DAMAGE_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    RecursionError,
    OSError,
    pa.ArrowException,
)


class Extent(NamedTuple):
    """Where some bytes are in the file, and their CRC-32."""

    offset: int
    size: int
    checksum: int


class EncodedBlock(NamedTuple):
    """Some values of a column as an index has them. Any thread may make one."""

    name: str
    data: Any
    checksum: int

    @classmethod
    def of(cls, name: str, values: Column) -> Self:
        if values.null_count == len(values):
            values = pa.nulls(len(values))
        elif values.null_count or is_text(values.type):  # under a null, or past a slice's end, may be a private post
            values = take_rising(values, np.arange(len(values)))
        data = to_ipc(name, values)
        return cls(name, data, zlib_ng.crc32(data))


class Blocks:
    """The columns of an index, block by block. Safe on any thread.

    Blocks are read and not mapped, since a process is killed if a file that it has mapped is cut short.
    """

    version = VERSION
    location: IndexName | None = None  # by which other processes can open the same blocks

    def __init__(self, file: pa.NativeFile, name: str, extents: dict[str, Int64s]) -> None:
        """`name` is for messages. Each column's `extents` have a row for each of its blocks."""
        self.name = name
        self._file = file
        self._size = file.size()
        self._extents = extents
        self._cached: dict[tuple[str, int], pa.ChunkedArray] = {}
        self._cached_bytes = 0
        self._validated: set[tuple[str, int]] = set()

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.name} is damaged, as {cause}: restore it from a copy, or index the posts again")

    @contextmanager
    def checking(self, part: str) -> Iterator[None]:
        """Turn the errors that damaged bytes cause into a refusal."""
        try:
            yield
        except InputError:
            raise
        except _DAMAGE_ERRORS:
            raise self.damaged(f"{part} cannot be read") from None

    def _read(self, extent: Extent) -> bytes:
        offset, size, checksum = extent
        if offset % _ALIGNMENT or not 0 <= offset <= offset + size <= self._size:
            raise ValueError("outside the file")
        data: bytes = self._file.read_at(size, offset)
        if len(data) < size or zlib_ng.crc32(data) != checksum:
            raise self._mismatch(extent)
        return data

    def _mismatch(self, extent: Extent) -> InputError:
        end = extent.offset + extent.size
        return self.damaged(f"the checksum of bytes {extent.offset:,} to {end:,} does not match")

    def extents(self, name: str) -> list[Extent]:
        """Return where a column's blocks are."""
        return [Extent(*extent) for extent in self._extents[name].tolist()] if name in self._extents else []

    def count(self, name: str) -> int:
        """Return how many blocks a column has."""
        return len(self._extents.get(name, ()))

    def stored(self, name: str) -> Iterator[EncodedBlock]:
        """Return a column's blocks as they are, for another index."""
        return (EncodedBlock(name, self._read(extent), extent.checksum) for extent in self.extents(name))

    def block(
        self,
        name: str,
        number: int,
        kind: pa.DataType,
        length: int | None = None,
        is_sound: Callable[[pa.ChunkedArray], object] | None = None,
    ) -> pa.ChunkedArray:
        """Return a block's values. They must be valid Arrow of this type and length, and pass `is_sound`."""
        key = name, number
        values = self._cached.get(key)
        if values is not None:
            return values
        if number >= self.count(name):
            raise self.damaged(f"block {number} of its {name} is missing")
        extent = Extent(*self._extents[name][number].tolist())
        with self.checking(f"block {number} of its {name}"):
            values = from_ipc(self._read(extent))
            if values.type == pa.null() and len(values) == (length or 0):
                values = pa.chunked_array([pa.nulls(len(values), kind)])
            if values.type != kind or length not in (None, len(values)):
                raise ValueError("another type or length")
            if key not in self._validated:  # when it is read again, the checksum shows that it is the same
                values.validate(full=True)
                if is_sound is not None and not is_sound(values):
                    raise ValueError("values that no index has")
                self._validated.add(key)
        if self._cached_bytes > MAX_CACHED_BYTES:
            self._cached = {}
            self._cached_bytes = 0
        self._cached[key] = values
        self._cached_bytes += values.get_total_buffer_size()
        return values


class IndexFile(Blocks):
    """An index as its header and its footer describe it. The footer is `facts`."""

    def __init__(self, file: pa.NativeFile, name: str, path: str | None = None) -> None:
        super().__init__(file, name, extents={})
        self._header = self._read_header()
        self.version, self._footer = self._parse_header()
        if path is not None:
            self.location = IndexName(path, (self._footer.checksum, self._footer.offset + self._footer.size))
        with self.checking("its footer"):
            self.facts: dict[str, Any] = dict(json.loads(self._read(self._footer)))
            lists = {name: Extent(*extent) for name, extent in dict(self.facts["columns"]).items()}
            self._extents = {name: np.frombuffer(self._read(at), "<i8").reshape(-1, 3) for name, at in lists.items()}
        self.footer_extents = [self._footer, *lists.values()]

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        name = os.fspath(path)
        path = os.path.abspath(os.path.expanduser(path))
        if not os.path.isfile(path):
            raise InputError(f"cannot read the index {name}: there is no such file")
        try:
            return cls(pa.OSFile(os.fsencode(path)), name, path)
        except OSError as error:
            raise InputError(f"cannot read the index {name}: {os.strerror(error.errno or 0)}") from None

    @classmethod
    def reopen(cls, location: IndexName) -> Self:
        """Open an index again, unless it has grown or been replaced."""
        file = cls.open(location.path)
        if file.location != location:
            raise InputError(f"the index {location.path} has changed since it was loaded: load it, and ask again")
        return file

    def __reduce__(self) -> tuple[Any, ...]:
        return IndexFile.reopen, (self.location,)

    def _read_header(self) -> bytes:
        return bytes(self._file.read_at(_HEADER.size, 0))

    def _parse_header(self) -> tuple[int, Extent]:
        if not self._header.startswith(INDEX_MAGIC):
            raise InputError(f"{self.name} is not an index: that is written by Corpus.save and fastsum index")
        if len(self._header) < _HEADER.size:
            raise self.damaged("it is cut off")
        _, version, checksum, offset, size = _HEADER.unpack(self._header)
        if version > VERSION:
            raise InputError(f"{self.name} has format {version}, newer than this fastsum's {VERSION}: upgrade fastsum")
        if self._size < offset + size:
            raise self.damaged(f"it is cut off after {self._size:,} of {offset + size:,} bytes")
        if not version:
            raise self.damaged("its header does not fit it")
        return version, Extent(offset, size, checksum)

    def check_unchanged(self) -> None:
        """Refuse a file that has been changed in place. One that has been replaced stays readable."""
        if self._read_header() != self._header or not self._file.read_at(1, self._footer.offset):
            raise InputError(f"{self.name} has been added to or overwritten since it was loaded: load it again")

    def _mismatch(self, extent: Extent) -> InputError:
        self.check_unchanged()
        return super()._mismatch(extent)


def _aligned(offset: int) -> int:
    return offset + -offset % _ALIGNMENT


def _unused(extents: Iterable[Extent]) -> tuple[list[range], int]:
    """Return the gaps between these extents, and where the last one ends."""
    gaps = []
    end = _HEADER.size
    for offset, size, _ in sorted(extents):
        if offset > _aligned(end):
            gaps.append(range(_aligned(end), offset))
        end = max(end, offset + size)
    return gaps, end


class IndexWriter:
    """Writes blocks to an empty file, or to the room that an `existing` index does not use.

    That index stays as it is until `commit` changes the header, which is a single small write.
    """

    def __init__(self, file: IO[bytes], existing: IndexFile | None = None) -> None:
        self._file = file
        self._columns: dict[str, list[Extent]] = {}
        self._committed: list[Extent] = []
        if existing is not None:
            self._columns = {name: existing.extents(name) for name in existing.facts["columns"]}
            self._committed = [*existing.footer_extents, *self._blocks()]
        self._gaps, self._end = _unused(self._committed)

    def _blocks(self) -> list[Extent]:
        return [extent for extents in self._columns.values() for extent in extents]

    def _write(self, data: Any, checksum: int) -> Extent:
        size = len(data)
        number = next((number for number, gap in enumerate(self._gaps) if len(gap) >= size), None)
        if number is None:
            offset = _aligned(self._end)
            self._end = offset + size
        else:
            gap = self._gaps[number]
            offset = gap.start
            self._gaps[number] = range(_aligned(offset + size), gap.stop)
        self._file.seek(offset)
        self._file.write(data)
        return Extent(offset, size, checksum)

    def add_blocks(self, blocks: Iterable[EncodedBlock]) -> None:
        """Append each as its column's next."""
        for name, data, checksum in blocks:
            self._columns.setdefault(name, []).append(self._write(data, checksum))

    def add(self, name: str, values: Column) -> None:
        self.add_blocks([EncodedBlock.of(name, values)])

    def replace(self, number: int, block: EncodedBlock) -> None:
        self._columns[block.name][number] = self._write(block.data, block.checksum)

    def keep_first(self, name: str, count: int) -> None:
        """Drop a column's later blocks."""
        self._columns[name] = self._columns.get(name, [])[:count]

    def view(self, path: str | os.PathLike[str]) -> Blocks:
        """Return the blocks that have been written so far, committed or not. `path` is that of this writer's file."""
        self._file.flush()
        extents = {name: np.array(extents, np.int64) for name, extents in self._columns.items()}
        return Blocks(pa.OSFile(os.fsencode(path)), "the index that is being written", extents)

    def commit(self, facts: dict[str, Any], sync: Callable[[], object] = object) -> None:
        """Make the blocks so far the index. `sync` is to wait until what has been written is on the disk."""
        lists = {}
        for name, extents in self._columns.items():
            data = np.array(extents, "<i8").tobytes()
            lists[name] = self._write(data, zlib_ng.crc32(data))
        data = json.dumps({**facts, "columns": lists}).encode()
        footer = self._write(data, zlib_ng.crc32(data))
        self._file.flush()
        sync()
        used = [footer, *lists.values(), *self._blocks()]
        self._committed += used  # if the next steps are interrupted, the header may point to either index
        self._file.seek(0)
        self._file.write(_HEADER.pack(INDEX_MAGIC, VERSION, footer.checksum, footer.offset, footer.size))
        self._file.flush()
        sync()
        self._committed = used

    def clear_unused(self) -> None:
        """Erase all that the committed index does not use, such as the blocks that held a withdrawn post."""
        gaps, end = _unused(self._committed)
        for gap in gaps:
            self._file.seek(gap.start)
            for start in gap[:: len(_ZEROS)]:
                self._file.write(_ZEROS[: gap.stop - start])
        self._file.truncate(end)
