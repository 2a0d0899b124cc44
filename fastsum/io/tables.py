"""Sources that are tables already, in which each row is a post."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.parallel import thread_count, thread_map
from fastsum.io.columns import Column, field, leaf_names, longest, rows_by_piece, take_rising, without_views
from fastsum.io.mapping import Mapping
from fastsum.io.part import Part
from fastsum.io.schema import BATCH_POSTS, LONGEST_POST, SCHEMA, TYPES, ReadOptions, no_posts

SMALLEST_PIECE = 1 << 16
_READS_BEFORE_KEEPING = 3


@dataclass
class Budget:
    """How many more bytes of columns a source may keep, to spare reading them again."""

    left: int = 1 << 28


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


class Pieces(Part):
    """A table that is read, converted and kept piece by piece, so that a few rows cost a few pieces."""

    mapping: Mapping
    _threaded = False

    def __init__(self, name: str, schema: pa.Schema, edges: list[int], options: ReadOptions, budget: Budget) -> None:
        self._names, self._edges, self._budget = list(leaf_names(schema)), edges, budget
        self.mapping = Mapping(name, self._names, options)
        self._kept: dict[tuple[int, str], Column] = {}
        self._reads: Counter[tuple[int, str]] = Counter()

    @abstractmethod
    def _load(self, piece: int, paths: list[str] | None) -> pa.Table:
        """A piece with at least these fields, or with all."""

    def known_length(self) -> int:
        return self._edges[-1]

    def names(self) -> list[str]:
        return self._names

    def batches(self, columns: Sequence[str], keep: bool) -> Iterator[pa.Table]:
        for posts in self._posts(range(len(self._edges) - 1), columns, keep):
            yield pa.Table.from_arrays(posts, names=list(columns))

    def take(self, rows: Int64s, columns: Sequence[str]) -> pa.Table:
        shares = dict(rows_by_piece(np.array(self._edges[:-1]), rows))
        chunks: list[list[pa.Array]] = [[] for _ in columns]
        for (piece, own), posts in zip(shares.items(), self._posts(list(shares), columns, True), strict=True):
            for name, column, taken in zip(columns, posts, chunks, strict=True):
                if (piece, name) in self._kept and isinstance(column, pa.ChunkedArray) and column.num_chunks > 2:
                    column = self._kept[piece, name] = pa.table({name: column}).combine_chunks()[name]
                taken += take_rising(column, own).chunks
        return pa.table({name: pa.chunked_array(taken) for name, taken in zip(columns, chunks, strict=True)})

    def own_column(self, name: str) -> Column | None:
        if name not in self._names:
            return None
        pieces = [pa.table({name: field(self._load(at, [name]), name)}) for at in range(len(self._edges) - 1)]
        return pa.concat_tables(pieces)[name] if pieces else pa.nulls(0)

    def records(self, rows: Int64s) -> pa.Table:
        taken = []
        for piece, own in rows_by_piece(np.array(self._edges[:-1]), rows):
            table = self._load(piece, None)
            table = table.cast(pa.schema(map(without_views, table.schema), table.schema.metadata))
            taken.append(pa.Table.from_arrays([take_rising(col, own) for col in table.columns], schema=table.schema))
        return pa.concat_tables(taken) if taken else self._empty()

    @abstractmethod
    def _empty(self) -> pa.Table: ...

    def _posts(self, pieces: Sequence[int], columns: Sequence[str], keep: bool) -> Iterator[list[Column]]:
        def load(piece: int) -> pa.Table | None:
            missing = [name for name in columns if (piece, name) not in self._kept]
            return self._load(piece, self.mapping.paths(missing)) if missing else None

        step = 4 * thread_count() if self._threaded else 1
        for start in range(0, len(pieces), step):
            some = pieces[start : start + step]
            threaded = self._threaded and any((piece, name) not in self._kept for piece in some for name in columns)
            for piece, table in zip(some, (thread_map if threaded else map)(load, some), strict=True):
                yield [self._column(piece, name, table, keep) for name in columns]

    def _column(self, piece: int, name: str, table: pa.Table, keep: bool) -> Column:
        key = piece, name
        if key in self._kept:
            return self._kept[key]
        column = self.mapping.column(name, partial(field, table), self._edges[piece + 1] - self._edges[piece])
        if keep:
            # A job that comes back again and again, as one for each of many groups does, would reread the whole file.
            self._reads[key] += 1
            if self._budget.left > 0 or self._reads[key] > _READS_BEFORE_KEEPING:
                self._kept[key] = column
                self._budget.left -= column.get_total_buffer_size()
        return column


class Frame(Pieces):
    """A table in memory, or mapped from a file."""

    def __init__(self, name: str, kind: str, table: pa.Table, options: ReadOptions) -> None:
        self.kind, self._table = kind, table
        if len(table) > SMALLEST_PIECE:
            edges = piece_edges(map(len, max(table.columns, key=lambda column: column.num_chunks).chunks))
        else:
            edges = [0, len(table)] if len(table) else [0]
        super().__init__(name, table.schema, edges, options, Budget(1 << 62))

    def _load(self, piece: int, paths: list[str] | None) -> pa.Table:
        return self._table.slice(self._edges[piece], self._edges[piece + 1] - self._edges[piece])

    def _empty(self) -> pa.Table:
        return self._table.slice(0, 0)


class Posts(Part):
    """A table of our own columns in our own types, which needs no matching. A stream makes one for every update."""

    kind = ""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    @staticmethod
    def fits(table: pa.Table) -> bool:
        schema = table.schema
        if not (schema.equals(SCHEMA) or ("text" in schema.names and schema.equals(_standard(*schema.names)))):
            return False
        return table.get_total_buffer_size() <= LONGEST_POST or longest(table["text"]) <= LONGEST_POST

    @classmethod
    def of(cls, tables: Sequence[pa.Table]) -> "Posts":
        return cls(pa.concat_tables(tables) if tables else no_posts())

    @cached_property
    def _frame(self) -> Frame:
        return Frame("the table", "", self._table, {})

    def known_length(self) -> int:
        return len(self._table)

    def names(self) -> list[str]:
        return list(self._table.schema.names)

    def batches(self, columns: Sequence[str], keep: bool) -> Iterator[pa.Table]:
        table, names = self._table, self._table.schema.names
        if list(columns) != names:
            arrays = [table.column(name) if name in names else pa.nulls(len(table), TYPES[name]) for name in columns]
            table = pa.Table.from_arrays(arrays, schema=_standard(*columns))
        if len(table) <= BATCH_POSTS:
            yield table
        else:
            yield from (table.slice(start, BATCH_POSTS) for start in range(0, len(table), BATCH_POSTS))

    def take(self, rows: Int64s, columns: Sequence[str]) -> pa.Table:
        return self._frame.take(rows, columns)

    def own_column(self, name: str) -> Column | None:
        return None

    def records(self, rows: Int64s) -> pa.Table:
        return self._frame.records(rows)


@lru_cache(maxsize=64)
def _standard(*names: str) -> pa.Schema:
    return pa.schema([SCHEMA.field(name) for name in names if name in TYPES])
