"""Parquet and Arrow files."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from fastsum._util.parallel import thread_count
from fastsum.io.columns import Column, uncrossed
from fastsum.io.fields.contents import SAMPLE_ROWS
from fastsum.io.files import File
from fastsum.io.schema import BATCH_POSTS, ReadOptions
from fastsum.io.tables import SMALLEST_PIECE, Frame, TablePart, piece_edges
from fastsum.io.values import valid_utf8


def _folder_values(file: File) -> dict[str, str | None]:
    """The columns that a partitioned data set keeps in its folders' names, such as lang=en."""
    folders = (name.split("=", 1) for name in takewhile(lambda name: "=" in name, reversed(file.path.parent.parts)))
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in folders}


class Parquet(TablePart):
    kind = "Parquet"

    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file, self._metadata, self._errors = file, None, options.get("encoding_errors")
        with file.reading(self.kind):
            opened = self._open()
            metadata, self._metadata, self._schema = opened.metadata, opened.metadata, opened.schema_arrow
        self._folders = {key: value for key, value in _folder_values(file).items() if key not in self._schema.names}
        for key in self._folders:
            self._schema = self._schema.append(pa.field(key, pa.string()))
        lengths = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
        self._groups = np.cumsum([0, *lengths])
        self._threaded = max(lengths, default=0) <= BATCH_POSTS
        self._cursors: dict[object, tuple[int, Iterator[pa.RecordBatch]]] = {}
        super().__init__(file.name, self._schema, piece_edges(lengths), options)

    def _matched(self, options: ReadOptions) -> list[str]:
        """A folder such as date=2020-03-15 must not stand in for the posts' own times, unless it is named."""
        return [name for name in self._names if name not in self._folders or name in options.values()]

    def _first_rows(self, paths: list[str]) -> pa.Table:
        with self._file.reading(self.kind):
            first = next(self._open().iter_batches(SAMPLE_ROWS, columns=paths, use_threads=False))
            return self._checked(pa.Table.from_batches([first]))

    def _checked(self, table: pa.Table) -> pa.Table:
        with self._file.reading(self.kind):
            return valid_utf8(table, self._errors)

    def _open(self, buffer: int = 1 << 20) -> Any:
        """A reader of its own for each call, so that threads share none. A whole row group needs no buffer."""
        import pyarrow.parquet as pq

        return pq.ParquetFile(self._file.open_native(), metadata=self._metadata, pre_buffer=False, buffer_size=buffer)

    def _empty(self) -> pa.Table:
        return pa.Table.from_batches([], self._schema)

    def _load(self, piece: int, paths: list[str] | None) -> pa.Table:
        table, length = self._read(piece, paths), self._edges[piece + 1] - self._edges[piece]
        for key, value in self._folders.items():
            table = table.append_column(key, pa.repeat(pa.scalar(value, pa.string()), length))
        return table

    def _read(self, piece: int, paths: list[str] | None) -> pa.Table:
        start, stop = self._edges[piece : piece + 2]
        first, last = np.searchsorted(self._groups, start, "right") - 1, np.searchsorted(self._groups, stop)
        columns = paths and [path if path in self._names else uncrossed(path) for path in paths]
        with self._file.reading(self.kind):
            if self._groups[last] - self._groups[first] == stop - start:
                return self._open(0).read_row_groups(range(first, last), columns, use_threads=thread_count() > 1)
            return self._load_within(int(first), columns, start, stop)

    def _load_within(self, group: int, columns: list[str] | None, start: int, stop: int) -> pa.Table:
        """Part of a row group too large to hold. It can only be read from its start, so the reader stays open."""
        key = None if columns is None else tuple(columns)
        at, batches = self._cursors.get(key, (-1, iter(())))
        if not self._groups[group] < at <= start:
            at, batches = int(self._groups[group]), self._open().iter_batches(SMALLEST_PIECE, [group], columns)
        wanted = []
        while at < stop:
            batch = next(batches)
            wanted += [batch] if at >= start else []
            at += len(batch)
        self._cursors[key] = at, batches
        return pa.Table.from_batches(wanted)


class _MappedFrame(Frame):
    """Its posts are copied out of the file, since a process is killed if a file that it has mapped is cut short."""

    def _converted(self, piece: int, name: str, table: pa.Table | None) -> Column:
        column = super()._converted(piece, name, table)
        chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
        return pa.chunked_array([pa.concat_arrays([chunk]) for chunk in chunks], column.type)


def arrow_file(file: File, options: ReadOptions) -> Frame:
    with file.reading("Arrow"):
        mapped = file.open_native(mapped=True)
        table = (pa.ipc.open_file if file.magic.startswith(b"ARROW1") else pa.ipc.open_stream)(mapped).read_all()
        table = valid_utf8(table, options.get("encoding_errors"))
    return _MappedFrame(file.name, "Arrow", table, options)
