"""Some rows of a corpus, shard by shard."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from fastsum._util.arrays import Array, Bools, Int64s
from fastsum._util.parallel import Item, Result
from fastsum.corpus.shard import SHARDS_PER_TASK, Shard, map_shards
from fastsum.io.columns import rows_by_piece

Parts = TypeVar("Parts", bound=tuple[Array, ...])

_MIN_WAITING = 1 << 20  # values that gather before they are merged


def merge_parts(parts: Iterable[Parts], empty: Parts, shrink: Callable[[Parts], Parts]) -> Parts:
    """Merge partial results, which are named tuples of arrays, as they come, so that they never pile up.

    They are joined end to end and given to `shrink`, whose result must not depend on how they were grouped.
    """

    def merged() -> Parts:
        return shrink(type(empty)(*map(np.concatenate, zip(*waiting, strict=True))))

    waiting = [empty]
    room = _MIN_WAITING
    for part in parts:
        waiting.append(part)
        room -= sum(map(len, part))
        if room < 0:
            waiting = [merged()]
            room = max(_MIN_WAITING, sum(map(len, waiting[0])))
    return merged()


class ShardRows(NamedTuple):
    """One shard's part of some posts."""

    shard: Shard
    size: int
    chosen: Array | None  # None for all its posts; else a packed bit for each, or their rising rows in the corpus

    @classmethod
    def flagged(cls, shard: Shard, flags: Bools) -> Self:
        size = int(np.count_nonzero(flags))
        return cls(shard, size, None if size == len(shard) else np.packbits(flags))

    def rows(self) -> Int64s:
        """Return the rising rows, counted within the shard."""
        if self.chosen is None:
            return np.arange(self.size)
        if self.chosen.dtype == np.uint8:
            return np.flatnonzero(np.unpackbits(self.chosen).view(np.bool_))
        return self.chosen - self.shard.start

    def flags(self) -> Bools:
        """Return a new array with a flag for each post of the shard."""
        flags = np.zeros(len(self.shard), np.bool_)
        flags[self.rows()] = True
        return flags


def _call(function: Callable[..., Result], task: tuple[Any, ...]) -> Result:
    part, *values = task
    return function(part.shard, part.rows(), *values)


def _passed(test: Callable[[Shard], Bools], part: ShardRows) -> tuple[int, Array | None]:
    """Return the `size` and `chosen` of the posts that pass, so that a worker need not send the shard back."""
    flags = test(part.shard)
    if part.chosen is not None:
        flags = flags & part.flags()
    passed = ShardRows.flagged(part.shard, flags)
    return passed.size, passed.chosen


class RowSet:
    """Posts in the order of their rows, in about a bit each. Those of an index pickle without its contents."""

    def __init__(self, parts: Iterable[ShardRows]) -> None:
        self.parts = [part for part in parts if part.size]
        self.starts: Int64s = np.cumsum([0, *(part.size for part in self.parts)])
        """The place of each part's first post, and the number of posts."""

    @classmethod
    def of(cls, shards: Sequence[Shard], rows: Int64s | None) -> Self:
        """Return the set of these rising rows, or of all."""
        if rows is None:
            return cls(ShardRows(shard, len(shard), chosen=None) for shard in shards)
        shard_posts = len(shards[0]) if shards else 0
        cuts = np.searchsorted(rows, np.arange(len(shards) + 1) * shard_posts)
        parts = []
        for number in np.flatnonzero(np.diff(cuts)).tolist():
            shard = shards[number]
            inside = rows[cuts[number] : cuts[number + 1]]
            parts.append(ShardRows(shard, len(inside), None if len(inside) == len(shard) else inside))
        return cls(parts)

    def __len__(self) -> int:
        return int(self.starts[-1])

    def _with_some_of(self, rows: Int64s) -> Iterator[tuple[int, Int64s]]:
        """Yield the number of each part whose shard has some of these rising rows, and those rows within the shard."""
        edges = np.searchsorted(rows, [(part.shard.start, part.shard.stop) for part in self.parts]).reshape(-1, 2)
        for number in np.flatnonzero(edges[:, 1] > edges[:, 0]).tolist():
            yield number, rows[slice(*edges[number])] - self.parts[number].shard.start

    def without(self, rows: Int64s) -> "RowSet":
        """Return the set without these rising rows."""
        parts = list(self.parts)
        for number, within in self._with_some_of(rows):
            flags = parts[number].flags()
            flags[within] = False
            parts[number] = ShardRows.flagged(parts[number].shard, flags)
        return RowSet(parts)

    def intersection(self, rows: Int64s) -> Int64s:
        """Return those of these rising rows that are in the set."""
        found = [rows[:0]]
        for number, within in self._with_some_of(rows):
            part = self.parts[number]
            found.append(within[part.flags()[within]] + part.shard.start)
        return np.concatenate(found)

    def rows(self) -> Int64s:
        rows = np.empty(len(self), np.int64)
        for part, start in zip(self.parts, self.starts.tolist(), strict=False):
            np.add(part.rows(), part.shard.start, out=rows[start : start + part.size])
        return rows

    def rows_at(self, places: Array) -> Int64s:
        """Return the rows at these places in the set, which may be in any order."""
        order = np.argsort(places) if (places[1:] < places[:-1]).any() else slice(None)
        found = [np.empty(0, np.int64)]
        for number, within in rows_by_piece(self.starts[:-1], places[order]):
            found.append(self.parts[number].rows()[within] + self.parts[number].shard.start)
        rows = np.empty(len(places), np.int64)
        rows[order] = np.concatenate(found)
        return rows

    def run(self, function: Callable[[Item], Result], items: Iterable[Item], together: int = 1) -> Iterator[Result]:
        """Do as `map` does, for items that hold some of these posts' shards. A task has up to `together` items."""
        on_disk = bool(self.parts) and self.parts[0].shard.is_on_disk
        return map_shards(function, items, on_disk=on_disk, together=together)

    def map(self, function: Callable[..., Result], *by_place: Array | None) -> Iterator[Result]:
        """Call `function(shard, rows within it, their part of each of by_place)` for each part, in order.

        The function must pickle, and should return little: it may run in another process.
        """
        tasks = []
        for part, start in zip(self.parts, self.starts.tolist(), strict=False):
            places = slice(start, start + part.size)
            arguments = [None if values is None else values[places] for values in by_place]
            tasks.append((part, *arguments))
        return self.run(partial(_call, function), tasks, SHARDS_PER_TASK)

    def passing(self, test: Callable[[Shard], Bools]) -> "RowSet":
        """Return the posts that pass a test, which gives a flag for each post of a shard. It must pickle."""
        found = self.run(partial(_passed, test), self.parts, SHARDS_PER_TASK)
        return RowSet(ShardRows(part.shard, *passed) for part, passed in zip(self.parts, found, strict=True))
