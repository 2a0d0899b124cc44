"""Where parsed posts wait until the whole input has been seen, since a notice about any of them may come last."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import IO

import pyarrow as pa

from fastsum.io.columns import from_ipc, to_ipc

MAX_BYTES_IN_MEMORY = 1 << 28


@dataclass(frozen=True)
class SpooledTable:
    """A table in a file. It pickles if the file has a path."""

    file: IO[bytes] | str
    length: int
    extents: dict[str, tuple[int, int]]  # each column's offset and size

    def __len__(self) -> int:
        return self.length

    def select(self, columns: Sequence[str]) -> pa.Table:
        """Load these columns."""
        loaded = {}
        with open(self.file, "rb") if isinstance(self.file, str) else nullcontext(self.file) as file:
            for name in columns:
                offset, size = self.extents[name]
                file.seek(offset)
                loaded[name] = from_ipc(file.read(size))
        return pa.table(loaded)


@dataclass(frozen=True)
class SpooledPosts:
    """The posts of one file."""

    tables: list[pa.Table | SpooledTable]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        return (table.select(columns) for table in self.tables)


class Spool:
    """Keeps tables in memory, and those beyond `MAX_BYTES_IN_MEMORY` in a file in `folder`.

    The file has no name, so that nothing is left of it if the process is killed.
    """

    def __init__(self, folder: str | None = None) -> None:
        self.folder = folder
        self._bytes = 0
        self._file: IO[bytes] | None = None

    def reserve(self, size: int) -> bool:
        """Count so many more bytes as kept in memory, and return whether there is room for them."""
        self._bytes += size
        return self._bytes <= MAX_BYTES_IN_MEMORY

    def put(self, table: pa.Table) -> pa.Table | SpooledTable:
        """Return the table itself if there is room for it, and otherwise its place in the file."""
        if self.reserve(table.get_total_buffer_size()):
            return table
        if self._file is None:
            self._file = tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115
        return SpooledTable(self._file, len(table), _append(self._file, table))


class MemorySpool(Spool):
    """For posts that will all be in memory anyway."""

    def reserve(self, size: int) -> bool:
        return True


class SharedSpool(Spool):
    """For an executor's workers, who parse the files, and share the tables by their paths in a private folder."""

    def put(self, table: pa.Table) -> SpooledTable:
        handle, path = tempfile.mkstemp(".posts", dir=self.folder)
        with open(handle, "wb") as file:
            return SpooledTable(path, len(table), _append(file, table))


def _append(file: IO[bytes], table: pa.Table) -> dict[str, tuple[int, int]]:
    """Write a table's columns at the end of a file, and return the offset and size of each."""
    extents = {}
    for name in table.column_names:
        offset = file.seek(0, os.SEEK_END)
        size = file.write(to_ipc(name, table[name]))
        extents[name] = offset, size
    return extents
