"""Sources that are tables already, in which each row is a post."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.parallel import Item, Result, thread_map
from fastsum.io.columns import (
    Column,
    field,
    integers,
    is_text,
    leaf_names,
    longest,
    rows_by_piece,
    take_rising,
    without_views,
)
from fastsum.io.fields.contents import SAMPLE_ROWS, first_texts
from fastsum.io.fields.mapping import Mapping
from fastsum.io.fields.omissions import NOTHING, Screened, join_screened
from fastsum.io.part import Part
from fastsum.io.schema import BATCH_POSTS, COLUMNS, FIELDS, LONGEST_POST, TYPES, ReadOptions, no_posts, nulls, schema_of

SMALLEST_PIECE = 1 << 16
_READS_BEFORE_KEEPING = 3
_ANY_ORDER = ("id", "text", "user", "retweeted")  # converting times and counts learns from earlier pieces, or warns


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
        self._kept: dict[tuple[int, str], Column] = {}  # by piece and name: a column of ours, or after "." a field
        self._reads: Counter[tuple[int, str]] = Counter()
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

    def screened(self, keep: bool, before: int) -> Screened:
        if not self.mapping.screen.paths:
            return NOTHING
        paths, findings = [*self.mapping.screen.paths, *self.mapping.paths(["id"])], []
        for piece, start in enumerate(self._edges[:-1]):
            get = partial(field, self._checked(self._load(piece, paths)))
            findings.append((start, self.mapping.screened(get, self._edges[piece + 1] - start)))
        return join_screened(findings)

    def known_length(self) -> int:
        return self._edges[-1]

    def names(self) -> list[str]:
        return self._names

    def batches(self, columns: Sequence[str], keep: bool) -> Iterator[pa.Table]:
        def read(piece: int) -> tuple[pa.Table | None, dict[str, Column]]:
            if not (paths := self.mapping.paths(missing[piece])):
                return None, {}
            table = self._checked(self._load(piece, paths))
            return table, {name: self._converted(piece, name, table) for name in missing[piece] if name in _ANY_ORDER}

        missing = [[name for name in columns if (at, name) not in self._kept] for at in range(len(self._edges) - 1)]
        for piece, (table, ready) in enumerate(self._map(read, range(len(missing)))):
            arrays = [self._column(piece, name, table, keep, ready.get(name)) for name in columns]
            yield pa.Table.from_arrays(arrays, list(columns))

    def take(self, rows: Int64s, columns: Sequence[str]) -> pa.Table:
        """Only these rows are converted, except for times in text, where other rows may show the dates' order."""

        def read(share: tuple[int, Int64s]) -> tuple[dict[str, Column], pa.Table, dict[str, Column]]:
            piece, own = share
            ready = {name: take_rising(self._kept[piece, name], own) for name in columns if (piece, name) in self._kept}
            paths = self.mapping.paths([name for name in columns if name not in ready])
            missing = [path for path in paths if (piece, f".{path}") not in self._kept]
            table = self._load(piece, missing) if missing else None
            fields = {path: field(table, path) if path in missing else self._kept[piece, f".{path}"] for path in paths}
            taken = self._checked(pa.table({path: take_rising(values, own) for path, values in fields.items()}))
            return fields, taken, ready

        shares = list(rows_by_piece(np.array(self._edges[:-1]), rows))
        tables, times = [no_posts(columns)], self.mapping.paths(["created_at"])
        for (piece, own), (fields, taken, ready) in zip(shares, self._map(read, shares), strict=True):
            for path in fields:
                self._keep((piece, f".{path}"), partial(fields.__getitem__, path))
            if "created_at" in {*columns} - {*ready} and any(is_text(fields[path].type) for path in times):
                ready["created_at"] = take_rising(self._column(piece, "created_at", pa.table(fields), True), own)
            arrays = [ready[n] if n in ready else self.mapping.column(n, taken.__getitem__, len(own)) for n in columns]
            tables.append(pa.Table.from_arrays(arrays, schema=schema_of(*columns)))
        return pa.concat_tables(tables)

    def own_column(self, name: str) -> Column | None:
        if name not in self._names:
            return None
        pieces = [
            pa.table({name: field(self._checked(self._load(at, [name])), name)}) for at in range(len(self._edges) - 1)
        ]
        return pa.concat_tables(pieces)[name] if pieces else pa.nulls(0)

    def records(self, rows: Int64s) -> pa.Table:
        taken = []
        for piece, own in rows_by_piece(np.array(self._edges[:-1]), rows):
            table = self._load(piece, None)
            table = table.cast(pa.schema(map(without_views, table.schema), table.schema.metadata))
            taken.append(pa.Table.from_arrays([take_rising(col, own) for col in table.columns], schema=table.schema))
        return self._checked(pa.concat_tables(taken)) if taken else self._empty()

    @abstractmethod
    def _empty(self) -> pa.Table: ...

    def _map(self, read: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return (thread_map if self._threaded else map)(read, items)

    def _converted(self, piece: int, name: str, table: pa.Table) -> Column:
        column = self.mapping.column(name, partial(field, table), self._edges[piece + 1] - self._edges[piece])
        if name == "text":
            self.mapping.check_lengths(column)
        return column

    def _column(self, piece: int, name: str, table: pa.Table, keep: bool, ready: Column | None = None) -> Column:
        def convert() -> Column:
            return self._converted(piece, name, table) if ready is None else ready

        return self._keep((piece, name), convert) if keep or (piece, name) in self._kept else convert()

    def _keep(self, key: tuple[int, str], make: Callable[[], Column]) -> Column:
        """A job that comes back again and again, as one for each of many groups does, must not reread the file."""
        if (column := self._kept.get(key)) is None:
            column = make()
            self._reads[key] += 1
            if self._budget.left > 0 or self._reads[key] > _READS_BEFORE_KEEPING:
                self._kept[key] = column
                self._budget.left -= column.get_total_buffer_size()
        elif isinstance(column, pa.ChunkedArray) and column.num_chunks > 2:
            column = self._kept[key] = pa.table({"": column}).combine_chunks()[0]
        return column


class Frame(Pieces):
    """A table in memory, or mapped from a file."""

    def __init__(self, name: str, kind: str, table: pa.Table, options: ReadOptions) -> None:
        self.kind, self._table, self._blank = kind, table, np.empty(0, np.int64)
        if len(table) > SMALLEST_PIECE:
            edges = piece_edges(map(len, max(table.columns, key=lambda column: column.num_chunks).chunks))
        else:
            edges = [0, len(table)] if len(table) else [0]
        super().__init__(name, table.schema, edges, options, Budget(1 << 62))

    def _load(self, piece: int, paths: list[str] | None) -> pa.Table:
        start, stop = self._edges[piece : piece + 2]
        table = self._table.slice(start, stop - start)
        if not len(self._blank):
            return table
        table = table.cast(pa.schema(without_views(column).with_nullable(True) for column in table.schema))
        return table.take(integers(np.arange(stop - start), ~np.isin(np.arange(start, stop), self._blank)))

    def _first_rows(self, paths: list[str]) -> pa.Table:
        return self._table.slice(0, SAMPLE_ROWS)

    def blank(self, rows: Int64s) -> None:
        """Make these rows null in every field."""
        self._blank, self._kept = rows, {}

    def _empty(self) -> pa.Table:
        return self._table.slice(0, 0)


class Posts(Part):
    """A table of our own columns in our own types, which needs no matching. A stream makes one for every update."""

    kind = ""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    @staticmethod
    def fits(table: pa.Table) -> bool:
        names = table.schema.names
        is_ours = {"text"} <= {*names} <= {*COLUMNS} or {*names} == {*TYPES}
        if not (is_ours and table.schema.equals(schema_of(*names))):
            return False
        if len(table) and str(table["text"][0]).startswith(("b'", 'b"')):  # Python may have printed them as bytes
            return False
        return table.get_total_buffer_size() <= LONGEST_POST or longest(table["text"]) <= LONGEST_POST

    @classmethod
    def of(cls, tables: Sequence[pa.Table]) -> "Posts":
        return cls(pa.concat_tables(tables) if tables else no_posts(FIELDS))

    @cached_property
    def _joined(self) -> pa.Table:
        """Taking rows from thousands of small chunks is slow."""
        is_scattered = self._table["text"].num_chunks > 2 + len(self._table) // 4096
        return self._table.combine_chunks() if is_scattered else self._table

    def known_length(self) -> int:
        return len(self._table)

    def names(self) -> list[str]:
        return list(self._table.schema.names)

    def batches(self, columns: Sequence[str], keep: bool) -> Iterator[pa.Table]:
        table, names = self._table, self._table.schema.names
        if list(columns) != names:
            arrays = [table.column(name) if name in names else nulls(len(table), name) for name in columns]
            table = pa.Table.from_arrays(arrays, schema=schema_of(*columns))
        if len(table) <= BATCH_POSTS:
            yield table
        else:
            yield from (table.slice(start, BATCH_POSTS) for start in range(0, len(table), BATCH_POSTS))

    def take(self, rows: Int64s, columns: Sequence[str]) -> pa.Table:
        taken = (
            take_rising(self._joined[name], rows) if name in self.names() else nulls(len(rows), name)
            for name in columns
        )
        return pa.Table.from_arrays(list(taken), schema=schema_of(*columns))

    def own_column(self, name: str) -> Column | None:
        return None

    def records(self, rows: Int64s) -> pa.Table:
        return self.take(rows, [name for name in self.names() if name in TYPES])
