"""Posts whose columns a corpus holds, in memory or in an index, as a source like any other."""

import copy
import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, Self, cast

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Int64s
from fastsum._util.errors import InputError
from fastsum._util.workers import executor, worker_map
from fastsum.io.columns import numbers, rows_by_piece, take_rising, whole
from fastsum.io.index import IndexFile, is_index
from fastsum.io.inputs import Inputs
from fastsum.io.schema import BATCH_POSTS, COLUMNS, TYPES, ReadOptions, Tweets
from fastsum.io.source import Source
from fastsum.io.tables import Posts
from fastsum.io.values import reordered

HELD = (*COLUMNS, "retweeted")
_BLOCKS_A_RUN, _RUNS_A_TASK, _FEW_ROWS = 16, 16, 1 << 12


def is_sparse(rows: int, blocks: int) -> bool:
    """Whether to let an executor's workers fetch these rows: they lie in several blocks, and are few in each."""
    return blocks > 1 and rows <= _FEW_ROWS * blocks


def time_fault(source: Source) -> str | None:
    """Why the times of a source that has been read cannot be relied on."""
    try:
        source.check_times()
    except InputError as error:
        return str(error)
    return None


class Held(Source):
    """The standard columns need no input. Other columns and whole records come from `inputs`, while it is unchanged."""

    def __init__(self, inputs: Inputs, names: list[str], fault: str | None) -> None:
        super().__init__([Posts.of([])], (), inputs.options)
        self.inputs, self._names, self._time_fault = inputs, names, fault
        self._reopened: list[Source] = []  # a list, so that copies share it

    def slice(self, name: str, start: int, stop: int) -> pa.ChunkedArray:
        """Some rows of a standard column. Safe on any thread."""
        raise NotImplementedError

    def _take(self, name: str, rows: Int64s) -> pa.ChunkedArray:
        raise NotImplementedError

    def in_zone(self, timezone: str) -> Self:
        other = copy.copy(self)
        other.options = {**self.options, "timezone": timezone}
        return other

    def _input(self) -> Source:
        self._reopened[:] = [source := self.inputs.source()]
        return source

    def known_length(self) -> int:
        return self.inputs.posts

    def names(self) -> list[str]:
        return self._names

    def column(self, name: str) -> pa.ChunkedArray:
        return self.slice(name, 0, len(self)) if name in HELD else self._input().column(name)

    def check_times(self) -> None:
        if self._time_fault:
            raise InputError(self._time_fault)

    def times(self) -> pa.ChunkedArray:
        self.check_times()
        return self.column("created_at")

    def batches(
        self, columns: Sequence[str] = COLUMNS, *, need_times: bool = False, keep: bool = True
    ) -> Iterator[pa.Table]:
        if need_times:
            self.check_times()
        for start in range(0, max(len(self), 1), BATCH_POSTS):
            yield pa.table({name: self.slice(name, start, min(start + BATCH_POSTS, len(self))) for name in columns})

    def take(self, rows: Array, columns: Sequence[str] = COLUMNS) -> pa.Table:
        rows, order = np.asarray(rows, np.int64), None
        if len(self) <= rows.max(initial=-1) or rows.min(initial=0) < 0:
            raise InputError(f"rows must be at least 0 and below the number of posts, {len(self):,}")
        if (rows[1:] < rows[:-1]).any():
            rows, order = np.unique(rows, return_inverse=True)
        table = pa.table({n: self._take(n, rows) if n in HELD else take_rising(self.column(n), rows) for n in columns})
        return table if order is None else reordered(table, order)

    def check_output(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        self._input().check_output(path, format)

    def write(self, rows: Array, path: str | os.PathLike[str], format: str | None = None, **options: Any) -> None:
        self.check_output(path, format)
        self._input().write(rows, path, format, **options)


class InMemory(Held):
    def __init__(self, source: Source, inputs: Inputs, tables: list[pa.Table]) -> None:
        """`tables` are all the batches of `source`, with the `HELD` columns."""
        super().__init__(inputs, source.names(), time_fault(source))
        self._table, self._reopened[:] = pa.concat_tables(tables), [source]
        self._withdrawn, self._blanked = source.withdrawn(), source.blanked()

    def slice(self, name: str, start: int, stop: int) -> pa.ChunkedArray:
        return self._table[name].slice(start, stop - start)

    def _take(self, name: str, rows: Int64s) -> pa.ChunkedArray:
        return take_rising(self._table[name], rows)

    def withdrawn(self) -> pa.Array:
        return self._withdrawn

    def blanked(self) -> Int64s:
        return self._blanked


class Indexed(Held):
    def __init__(self, index: IndexFile) -> None:
        self.index, facts = index, index.facts
        with index.checking("its footer"):
            folder = os.path.dirname(index.path) if index.path else facts["folder"]
            inputs, fault = Inputs.from_json(facts["input"], facts["folder"], folder), facts["time_fault"]
            super().__init__(inputs, list(map(str, facts["names"])), fault and str(fault))
            self.options = {"timezone": str(facts["timezone"])}
            self.shard_posts, self._text_posts = int(facts["shard_posts"]), int(facts["text_posts"])
            if not (0 < self._text_posts <= self.shard_posts <= BATCH_POSTS and inputs.posts >= 0):
                raise ValueError("sizes that no index has")
            if index.count("tokens") != len(range(0, inputs.posts, self.shard_posts)):
                raise ValueError("another number of shards")

    def _step(self, name: str) -> int:
        return self._text_posts if name == "text" else self.shard_posts

    def block(self, name: str, number: int) -> pa.ChunkedArray:
        step = self._step(name)
        return self.index.block(name, number, TYPES[name], min(step, len(self) - number * step))

    def slice(self, name: str, start: int, stop: int) -> pa.ChunkedArray:
        step = self._step(name)
        blocks = (self.block(name, number) for number in range(start // step, -(-stop // step)))
        chunks = [chunk for block in blocks for chunk in block.chunks]
        return pa.chunked_array(chunks, TYPES[name]).slice(start % step, stop - start)

    def _take(self, name: str, rows: Int64s) -> pa.ChunkedArray:
        shares = list(rows_by_piece(np.arange(0, len(self), self._step(name)), rows))
        runs = [shares[start : start + _BLOCKS_A_RUN] for start in range(0, len(shares), _BLOCKS_A_RUN)]
        with nullcontext() if is_sparse(len(rows), len(shares)) else executor(None):
            parts = worker_map(HeldColumn(self, name).take, runs, _RUNS_A_TASK)
            return pa.chunked_array([chunk for part in parts for chunk in part], TYPES[name])

    def rows(self, name: str) -> Int64s:
        """A column of rising row numbers."""

        def is_sound(values: pa.ChunkedArray) -> object:
            return (np.diff(numbers(values, -1), prepend=-1, append=len(self)) > 0).all()

        return numbers(self.index.block(name, 0, pa.int64(), is_sound=is_sound))

    def withdrawn(self) -> pa.Array:
        return whole(self.index.block("withdrawn", 0, pa.string()))

    def blanked(self) -> Int64s:
        return self.rows("blanked")

    def check_output(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        if self.index.path and os.path.realpath(os.path.expanduser(path)) == os.path.realpath(self.index.path):
            raise InputError(f"{os.fspath(path)} is an input, and writing would destroy it: choose another name")
        super().check_output(path, format)


class HeldColumn(NamedTuple):
    """One standard column. That of an index pickles as the index's path."""

    posts: Held
    name: str

    def take(self, shares: list[tuple[int, Int64s]]) -> list[pa.Array]:
        """Some rising rows of each of some blocks of an index."""
        blocks = ((cast(Indexed, self.posts).block(self.name, number), own) for number, own in shares)
        return [chunk for block, own in blocks for chunk in take_rising(block, own).chunks]

    def __reduce__(self) -> tuple[Any, ...]:
        return _index_column, (cast(Indexed, self.posts).index, self.name)


def _index_column(index: IndexFile, name: str) -> HeldColumn:
    return HeldColumn(Indexed(index), name)


def open_held(tweets: Tweets, options: ReadOptions) -> Source | None:
    """The posts of a corpus, or of the index at a path. None for anything else."""
    if isinstance(tweets, list | tuple) and len(tweets) == 1 and isinstance(tweets[0], os.PathLike):
        tweets = tweets[0]
    source: Source
    if hasattr(type(tweets), "__fastsum_source__"):
        source, name = tweets.__fastsum_source__(), "a Corpus"
    elif isinstance(tweets, Held):
        source, name = tweets, "a Corpus"
    elif is_index(tweets):
        source, name = Indexed(IndexFile.open(tweets)), f"{os.fspath(tweets)} is an index, which"
    else:
        return None
    for option, value in options.items():
        if value not in (None, False) and option != "timezone":
            flag = option.replace("_", "-")
            raise InputError(f"{name} has been read already, so {option}= (--{flag}) comes too late: make it with that")
    timezone = options.get("timezone")
    return source.in_zone(timezone) if timezone and isinstance(source, Held) else source
