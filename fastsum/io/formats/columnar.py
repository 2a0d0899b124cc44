"""Parquet and Arrow files."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from fastsum._util.parallel import thread_count
from fastsum.io.columns import Column, Get, chunks_of, is_text, string_buffers, uncrossed
from fastsum.io.fields.contents import SAMPLE_ROWS
from fastsum.io.files import File
from fastsum.io.schema import BATCH_POSTS, ReadOptions
from fastsum.io.tables import MIN_PIECE_ROWS, Frame, TablePart, piece_edges

_BUFFER_BYTES = 1 << 20


def _partition_values(file: File) -> dict[str, str | None]:
    """The columns that a partitioned data set keeps in its folders' names, such as lang=en."""
    values = {}
    for name in takewhile(lambda name: "=" in name, reversed(file.path.parent.parts)):
        key, _, value = name.partition("=")
        values[key] = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
    return values


def _is_ascii(chunk: pa.Array) -> bool:
    """Ids and names nearly always are, and this test is many times faster than Arrow's of each string."""
    if chunk.type != pa.string() or not len(chunk):
        return False
    starts, data = string_buffers(chunk)
    are_rising = bool((starts[1:] >= starts[:-1]).all())  # those of an Arrow file are only its own claim
    return are_rising and data[: 1 << 16].max() < 0x80 and data.max() < 0x80


def valid_utf8(table: pa.Table, errors: str | None) -> pa.Table:
    """Check the text of a file, which only claims to be UTF-8. Raises ArrowInvalid unless `errors` mends it."""
    for at, column in enumerate(table.columns):
        try:
            for chunk in column.chunks:
                chunk.validate(full=not _is_ascii(chunk))
        except pa.ArrowInvalid:
            fault = f"the column {table.field(at).name!r} is not UTF-8"
            if not is_text(column.type):
                raise pa.ArrowInvalid(fault) from None
            if errors in (None, "strict"):
                raise pa.ArrowInvalid(f"{fault}; --encoding-errors replace (encoding_errors=) reads the rest") from None
            cells = column.cast("large_binary").to_pylist()
            mended = [None if cell is None else cell.decode(errors=errors) for cell in cells]
            table = table.set_column(at, table.field(at), pa.array(mended, column.type))
    return table


class Parquet(TablePart):
    kind = "Parquet"

    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file = file
        self._encoding_errors = options.get("encoding_errors")
        self._metadata: Any = None
        with file.reading(self.kind):
            opened = self._open()
            self._metadata = opened.metadata
            schema = opened.schema_arrow
        in_folders = _partition_values(file)
        self._partition_values = {key: value for key, value in in_folders.items() if key not in schema.names}
        for key in self._partition_values:
            schema = schema.append(pa.field(key, pa.string()))
        lengths = [self._metadata.row_group(group).num_rows for group in range(self._metadata.num_row_groups)]
        self._group_edges = np.cumsum([0, *lengths])
        self._is_threaded = max(lengths, default=0) <= BATCH_POSTS
        self._cursors: dict[object, tuple[int, Iterator[pa.RecordBatch]]] = {}  # by columns: the next row, and a reader
        super().__init__(file.name, schema, piece_edges(lengths), options)

    def _names_to_match(self, options: ReadOptions) -> list[str]:
        """A folder such as date=2020-03-15 must not stand in for the posts' own times, unless it is named."""
        return [name for name in self._names if name not in self._partition_values or name in options.values()]

    def _first_rows(self, paths: list[str]) -> pa.Table:
        with self._file.reading(self.kind):
            first = next(self._open().iter_batches(SAMPLE_ROWS, columns=paths, use_threads=False))
        return self._checked(pa.Table.from_batches([first]))

    def _checked(self, table: pa.Table) -> pa.Table:
        with self._file.reading(self.kind):
            return valid_utf8(table, self._encoding_errors)

    def _open(self, buffer_size: int = _BUFFER_BYTES) -> Any:
        """A reader of its own for each call, so that threads share none."""
        import pyarrow.parquet as pq

        file = self._file.open_native()
        return pq.ParquetFile(file, metadata=self._metadata, pre_buffer=False, buffer_size=buffer_size)

    def _load(self, piece: int, paths: list[str] | None) -> pa.Table:
        columns = paths and [path if path in self._names else uncrossed(path) for path in paths]
        with self._file.reading(self.kind):
            table = self._read(self._edges[piece], self._edges[piece + 1], columns)
        for key, value in self._partition_values.items():
            table = table.append_column(key, pa.repeat(pa.scalar(value, pa.string()), self._length(piece)))
        return table

    def _read(self, start: int, stop: int, columns: list[str] | None) -> pa.Table:
        """Read these rows, which are either whole row groups or a part of one."""
        first_group = int(np.searchsorted(self._group_edges, start, "right")) - 1
        end_group = int(np.searchsorted(self._group_edges, stop))
        if self._group_edges[end_group] - self._group_edges[first_group] > stop - start:
            return self._read_within(first_group, start, stop, columns)
        reader = self._open(buffer_size=0)  # a whole row group needs no buffer
        return reader.read_row_groups(range(first_group, end_group), columns, use_threads=thread_count() > 1)

    def _read_within(self, group: int, start: int, stop: int, columns: list[str] | None) -> pa.Table:
        """Read part of a row group too large to hold. It can only be read from its start, so the reader stays open."""
        key = None if columns is None else tuple(columns)
        row, batches = self._cursors.get(key, (-1, iter(())))
        if not self._group_edges[group] < row <= start:
            row = int(self._group_edges[group])
            batches = self._open().iter_batches(MIN_PIECE_ROWS, [group], columns)
        wanted = []
        while row < stop:
            batch = next(batches)
            if row >= start:
                wanted.append(batch)
            row += len(batch)
        self._cursors[key] = row, batches
        return pa.Table.from_batches(wanted)


class _MappedFrame(Frame):
    """Its posts are copied out of the file, since a process is killed if a file that it has mapped is cut short."""

    def _column(self, name: str, get: Get, piece: int) -> Column:
        column = super()._column(name, get, piece)
        return pa.chunked_array([pa.concat_arrays([chunk]) for chunk in chunks_of(column)], column.type)


def arrow_file(file: File, options: ReadOptions) -> Frame:
    """Open a file in either of Arrow's two IPC formats."""
    open_table = pa.ipc.open_file if file.magic.startswith(b"ARROW1") else pa.ipc.open_stream
    with file.reading("Arrow"):
        table = open_table(file.open_native(mapped=True)).read_all()
        table = valid_utf8(table, options.get("encoding_errors"))
    return _MappedFrame(file.name, "Arrow", table, options)
