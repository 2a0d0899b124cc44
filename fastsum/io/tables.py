"""Sources that are tables already, in which each row is a post."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.parallel import thread_map
from fastsum.io.columns import Column, field, leaf_names, longest, rows_by_piece, take_rising, without_views
from fastsum.io.fields.contents import SAMPLE_ROWS, first_texts
from fastsum.io.fields.mapping import Mapping
from fastsum.io.notices import NOTHING, Screened, join_screened
from fastsum.io.part import Part, Scanned
from fastsum.io.schema import BATCH_POSTS, COLUMNS, FIELDS, LONGEST_POST, TYPES, ReadOptions, schema_of, with_columns

SMALLEST_PIECE = 1 << 16
# Converting times and counts learns from earlier pieces, or warns. The other columns are converted on any thread.
_IN_ORDER = ("created_at", "followers", "retweets")


def piece_edges(lengths: Iterable[int]) -> list[int]:
    """Where pieces begin and end: on the edges of the chunks, joining short chunks and cutting long ones."""
    edges, at = [0], 0
    for length in lengths:
        if at + length - edges[-1] > BATCH_POSTS:
            edges += range(at + BATCH_POSTS * (at == edges[-1]), at + length, BATCH_POSTS)
        at += length
        if at - edges[-1] >= SMALLEST_PIECE or length > BATCH_POSTS:
            edges.append(at)
    return edges if at == edges[-1] else [*edges, at]


class TablePart(Part):
    """A table of any columns, which is read piece by piece, and only in the fields that are needed."""

    mapping: Mapping
    kind: str
    _threaded = False

    def __init__(self, name: str, schema: pa.Schema, edges: list[int], options: ReadOptions) -> None:
        self._names = list(leaf_names(schema))
        self._edges = edges
        self.mapping = Mapping(name, self._matched(options), self._sample, options)

    def _matched(self, options: ReadOptions) -> list[str]:
        """The names among which to look for the six columns."""
        return self._names

    def _checked(self, table: pa.Table) -> pa.Table:
        """What was loaded, once its text is known to be UTF-8."""
        return table

    def _sample(self, paths: list[str]) -> dict[str, list[str]]:
        table = self._first_rows(paths) if self._edges[-1] else self._empty()
        return first_texts({path: field(table, path) for path in paths})

    @abstractmethod
    def _first_rows(self, paths: list[str]) -> pa.Table: ...

    @abstractmethod
    def _load(self, piece: int, paths: list[str] | None) -> pa.Table:
        """A piece with at least these fields, or with all."""

    @abstractmethod
    def _empty(self) -> pa.Table: ...

    def scan(self) -> Scanned:
        """The first pass reads only the fields that may mark a post, since the others are quick to read later."""
        return Scanned(
            part=self,
            posts=self,
            length=self._edges[-1],
            kind=self.kind,
            names=self._names,
            mapping=self.mapping,
            screened=self._screened(),
        )

    def _screened(self) -> Screened:
        if not self.mapping.screen.paths:
            return NOTHING
        paths = [*self.mapping.screen.paths, *self.mapping.paths(["id"])]
        findings = []
        for piece, start in enumerate(self._edges[:-1]):
            get = partial(field, self._checked(self._load(piece, paths)))
            findings.append((start, self.mapping.screened(get, self._edges[piece + 1] - start)))
        return join_screened(findings)

    def names(self) -> list[str]:
        return self._names

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        def read(piece: int) -> tuple[pa.Table | None, dict[str, Column]]:
            table = self._checked(self._load(piece, paths)) if paths else None
            return table, {name: self._converted(piece, name, table) for name in columns if name not in _IN_ORDER}

        paths = self.mapping.paths(columns)
        pieces = (thread_map if self._threaded else map)(read, range(len(self._edges) - 1))
        for piece, (table, ready) in enumerate(pieces):
            arrays = [ready[name] if name in ready else self._converted(piece, name, table) for name in columns]
            yield pa.Table.from_arrays(arrays, schema=schema_of(*columns))

    def _converted(self, piece: int, name: str, table: pa.Table | None) -> Column:
        column = self.mapping.column(name, partial(field, table), self._edges[piece + 1] - self._edges[piece])
        if name == "text":
            self.mapping.check_lengths(column)
        return column

    def own_column(self, name: str) -> Column | None:
        if name not in self._names:
            return None
        tables = (self._checked(self._load(piece, [name])) for piece in range(len(self._edges) - 1))
        pieces = [pa.table({name: field(table, name)}) for table in tables]
        return pa.concat_tables(pieces)[name] if pieces else pa.nulls(0)

    def records(self, rows: Int64s) -> pa.Table:
        taken = []
        for piece, within in rows_by_piece(np.array(self._edges[:-1]), rows):
            table = self._load(piece, None)
            table = table.cast(pa.schema(map(without_views, table.schema), table.schema.metadata))
            columns = [take_rising(column, within) for column in table.columns]
            taken.append(pa.Table.from_arrays(columns, schema=table.schema))
        return self._checked(pa.concat_tables(taken)) if taken else self._empty()


class Frame(TablePart):
    """A table in memory, or mapped from a file."""

    def __init__(self, name: str, kind: str, table: pa.Table, options: ReadOptions) -> None:
        self.kind = kind
        self._table = table
        if len(table) > SMALLEST_PIECE:
            edges = piece_edges(map(len, max(table.columns, key=lambda column: column.num_chunks).chunks))
        else:
            edges = [0, len(table)] if len(table) else [0]
        super().__init__(name, table.schema, edges, options)

    def _load(self, piece: int, paths: list[str] | None) -> pa.Table:
        start, stop = self._edges[piece : piece + 2]
        return self._table.slice(start, stop - start)

    def _first_rows(self, paths: list[str]) -> pa.Table:
        return self._table.slice(0, SAMPLE_ROWS)

    def _empty(self) -> pa.Table:
        return self._table.slice(0, 0)


class StandardTable(Part):
    """A table of our own columns in our own types, which needs no matching. A stream makes one for every update."""

    mapping = None

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    @staticmethod
    def fits(table: pa.Table) -> bool:
        names = table.schema.names
        is_ours = {"text"} <= {*names} <= {*COLUMNS} or {*TYPES} <= {*names} <= {*FIELDS}
        if not (is_ours and table.schema.equals(schema_of(*names))):
            return False
        if len(table) and str(table["text"][0]).startswith(("b'", 'b"')):  # Python may have printed them as bytes
            return False
        return table.get_total_buffer_size() <= LONGEST_POST or longest(table["text"]) <= LONGEST_POST

    def scan(self) -> Scanned:
        return Scanned(part=self, posts=self, length=len(self._table), kind="", names=self.names())

    def names(self) -> list[str]:
        return list(self._table.schema.names)

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        table = with_columns(self._table, columns)
        if len(table) <= BATCH_POSTS:
            yield table
        else:
            yield from (table.slice(start, BATCH_POSTS) for start in range(0, len(table), BATCH_POSTS))

    def own_column(self, name: str) -> Column | None:
        return self._table[name] if name in self.names() else None

    def records(self, rows: Int64s) -> pa.Table:
        return pa.table({name: take_rising(self._table[name], rows) for name in self.names() if name in TYPES})
