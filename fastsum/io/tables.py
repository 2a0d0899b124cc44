"""Sources that are tables already, in which each row is a post."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.parallel import thread_map
from fastsum.io.columns import (
    Column,
    Get,
    concatenated,
    field,
    is_text,
    leaf_names,
    longest,
    rows_by_piece,
    take_rising,
    without_views,
)
from fastsum.io.fields.contents import SAMPLE_ROWS, first_texts
from fastsum.io.fields.mapping import ColumnMapping
from fastsum.io.fields.marks import is_placeholder
from fastsum.io.notices import Screened, join_screened
from fastsum.io.part import Part, Scanned
from fastsum.io.schema import BATCH_POSTS, COLUMNS, FIELDS, LONGEST_POST, TYPES, ReadOptions, schema_of, with_columns
from fastsum.io.spools import Spool
from fastsum.io.values import as_text, common_type

Result = TypeVar("Result")

MIN_PIECE_ROWS = 1 << 16
# Converting times and counts learns from earlier pieces, or warns. The other columns are converted on any thread.
_IN_ORDER = ("created_at", "followers", "retweets")


def piece_edges(lengths: Iterable[int]) -> list[int]:
    """Where pieces begin and end: on the edges of chunks of these lengths, joining short ones and cutting long ones."""
    edges = [0]
    start = 0
    for length in lengths:
        stop = start + length
        if stop - edges[-1] > BATCH_POSTS:
            first_cut = start + BATCH_POSTS if start == edges[-1] else start
            edges += range(first_cut, stop, BATCH_POSTS)
        if stop - edges[-1] >= MIN_PIECE_ROWS or length > BATCH_POSTS:
            edges.append(stop)
        start = stop
    return edges if start == edges[-1] else [*edges, start]


class TablePart(Part):
    """A table of any columns, which is read piece by piece, and only in the fields that are needed."""

    mapping: ColumnMapping
    kind: str
    _is_threaded = False  # whether its pieces are worth reading on several threads, and may be

    def __init__(self, name: str, schema: pa.Schema, edges: list[int], options: ReadOptions) -> None:
        self._schema = schema
        self._names = list(leaf_names(schema))
        self._edges = edges
        self.mapping = ColumnMapping(name, self._names_to_match(options), self._sample, options)

    @abstractmethod
    def _first_rows(self, paths: list[str]) -> pa.Table:
        """The first `SAMPLE_ROWS`, with at least these fields."""

    @abstractmethod
    def _load(self, piece: int, paths: list[str] | None) -> pa.Table:
        """A piece with at least these fields, or with all."""

    def _names_to_match(self, options: ReadOptions) -> list[str]:
        """The names among which to look for the six columns."""
        return self._names

    def _checked(self, table: pa.Table) -> pa.Table:
        """What was loaded, once its text is known to be UTF-8."""
        return table

    def _empty(self) -> pa.Table:
        return pa.Table.from_batches([], self._schema)

    def _sample(self, paths: list[str]) -> dict[str, list[str]]:
        table = self._first_rows(paths) if self._edges[-1] else self._empty()
        return first_texts({path: field(table, path) for path in paths})

    def _map_pieces(self, function: Callable[[int], Result]) -> Iterator[Result]:
        pieces = range(len(self._edges) - 1)
        return thread_map(function, pieces) if self._is_threaded else map(function, pieces)

    def _length(self, piece: int) -> int:
        return self._edges[piece + 1] - self._edges[piece]

    def _fields(self, piece: int, paths: list[str]) -> Get:
        """Load these fields of a piece."""

        def get(path: str) -> Column:
            values = field(table, path)
            return as_text(values) if is_text(values.type) else values

        table = self._checked(self._load(piece, paths)) if paths else None
        return cache(get)

    def _column(self, name: str, get: Get, piece: int) -> Column:
        """One of `FIELDS` for a piece."""
        return self.mapping.column(name, get, self._length(piece))

    def scan(self, spool: Spool) -> Scanned:
        """Read the fields that may leave a post out. The text is one of them, so it is kept if the spool has room."""

        def screen(piece: int) -> tuple[Column, Screened]:
            get = self._fields(piece, self.mapping.paths_to_screen())
            text = self._column("text", get, piece)
            self.mapping.check_lengths(text)
            return text, self.mapping.screened(get, self._length(piece))

        texts = {}
        findings = []
        for piece, (text, screened) in enumerate(self._map_pieces(screen)):
            findings.append((self._edges[piece], screened))
            if spool.reserve(text.nbytes):
                texts[piece] = text
        return Scanned(
            part=self,
            posts=_TablePosts(self, texts),
            length=self._edges[-1],
            kind=self.kind,
            names=self._names,
            mapping=self.mapping,
            screened=join_screened(findings),
        )

    def names(self) -> list[str]:
        return self._names

    def batches(self, columns: Sequence[str], texts: dict[int, Column]) -> Iterator[pa.Table]:
        """Some of `FIELDS`, a piece at a time. `texts` has the text of the pieces for which it was kept."""

        def read(piece: int) -> tuple[Get, dict[str, Column]]:
            ready = {"text": texts[piece]} if piece in texts else {}
            missing = [name for name in columns if name not in ready]
            get = self._fields(piece, self.mapping.paths(missing))
            ready |= {name: self._column(name, get, piece) for name in missing if name not in _IN_ORDER}
            return get, ready

        for piece, (get, ready) in enumerate(self._map_pieces(read)):
            arrays = [ready[name] if name in ready else self._column(name, get, piece) for name in columns]
            yield pa.Table.from_arrays(arrays, schema=schema_of(*columns))

    def own_column(self, name: str) -> Column | None:
        if name not in self._names:
            return None
        pieces = list(self._map_pieces(lambda piece: field(self._checked(self._load(piece, [name])), name)))
        return concatenated(common_type(pieces)) if pieces else pa.nulls(0)

    def records(self, rows: Int64s) -> pa.Table:
        taken = []
        for piece, within in rows_by_piece(np.array(self._edges[:-1]), rows):
            table = self._load(piece, paths=None)
            table = table.cast(pa.schema(map(without_views, table.schema), table.schema.metadata))
            columns = [take_rising(column, within) for column in table.columns]
            taken.append(pa.Table.from_arrays(columns, schema=table.schema))
        return self._checked(pa.concat_tables(taken)) if taken else self._empty()


@dataclass(frozen=True)
class _TablePosts:
    """A table's posts. The texts are kept here and not in the part, which a result holds on to."""

    part: TablePart
    texts: dict[int, Column]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        return self.part.batches(columns, self.texts)


class Frame(TablePart):
    """A table in memory, or mapped from a file."""

    def __init__(self, name: str, kind: str, table: pa.Table, options: ReadOptions) -> None:
        self.kind = kind
        self._table = table
        if len(table) > MIN_PIECE_ROWS:
            most_divided = max(table.columns, key=lambda column: column.num_chunks)
            edges = piece_edges(map(len, most_divided.chunks))
        else:
            edges = [0, len(table)] if len(table) else [0]
        super().__init__(name, table.schema, edges, options)

    def _load(self, piece: int, paths: list[str] | None) -> pa.Table:
        return self._table.slice(self._edges[piece], self._length(piece))

    def _first_rows(self, paths: list[str]) -> pa.Table:
        return self._table.slice(0, SAMPLE_ROWS)


class StandardTable(Part):
    """A table of our own columns in our own types, which needs no matching. A stream makes one for every update."""

    mapping = None

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    @staticmethod
    def fits(table: pa.Table) -> bool:
        """Whether a table can be taken as it is: nothing in it has to be converted, left out or refused."""
        names = table.schema.names
        is_ours = {"text"} <= {*names} <= {*COLUMNS} or {*TYPES} <= {*names} <= {*FIELDS}
        if not (is_ours and table.schema.equals(schema_of(*names))):
            return False
        texts = table["text"]
        if len(texts) and str(texts[0]).startswith(("b'", 'b"')):  # Python may have printed them as bytes
            return False
        if is_placeholder(texts).any():
            return False
        return table.get_total_buffer_size() <= LONGEST_POST or longest(texts) <= LONGEST_POST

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
