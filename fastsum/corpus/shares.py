"""Some rows of a corpus, shard by shard, and the one rule for working through them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from fastsum._util.arrays import Array, Bools, Int64s
from fastsum._util.parallel import Item, Result, thread_map
from fastsum._util.workers import worker_map
from fastsum.corpus.shard import SHARDS_A_TASK, Shard
from fastsum.io.columns import rows_by_piece

Parts = TypeVar("Parts", bound=tuple[Array, ...])

_LEAST_WAITING = 1 << 20


def folded(parts: Iterable[Parts], empty: Parts, shrink: Callable[[Parts], Parts]) -> Parts:
    """Merge partial results, which are named tuples of arrays, as they come, so that they never pile up.

    They are joined end to end and given to `shrink`, whose result must not depend on how they were grouped.
    """

    def merged() -> Parts:
        return shrink(type(empty)(*map(np.concatenate, zip(*waiting, strict=True))))

    waiting, room = [empty], _LEAST_WAITING
    for part in parts:
        waiting.append(part)
        if (room := room - sum(map(len, part))) < 0:
            waiting = [merged()]
            room = max(_LEAST_WAITING, sum(map(len, waiting[0])))
    return merged()


class Share(NamedTuple):
    """One shard's part of some posts."""

    shard: Shard
    size: int
    chosen: Array | None  # None for all its posts; else a packed bit for each, or their rising rows in the corpus

    @classmethod
    def flagged(cls, shard: Shard, flags: Bools) -> Self:
        size = int(np.count_nonzero(flags))
        return cls(shard, size, None if size == len(shard) else np.packbits(flags))

    def rows(self) -> Int64s:
        """Within the shard."""
        if self.chosen is None:
            return np.arange(self.size)
        if self.chosen.dtype == np.uint8:
            return np.flatnonzero(np.unpackbits(self.chosen).view(np.bool_))
        return self.chosen - self.shard.start


def _call(function: Callable[..., Result], task: tuple[Any, ...]) -> Result:
    share, *values = task
    return function(share.shard, share.rows(), *values)


def _passed(test: Callable[[Shard], Bools], share: Share) -> tuple[int, Array | None]:
    flags = test(share.shard)
    if share.chosen is not None:
        own = np.zeros(len(flags), np.bool_)
        own[share.rows()] = True
        flags = flags & own
    return Share.flagged(share.shard, flags)[1:]


class Shares:
    """Posts in the order of their rows, in about a bit each. Those of an index pickle without its contents."""

    def __init__(self, shares: Iterable[Share]) -> None:
        self.each = [share for share in shares if share.size]
        self.starts: Int64s = np.cumsum([0, *(share.size for share in self.each)])
        """The place of each share's first post, and the number of posts."""

    @classmethod
    def of(cls, shards: Sequence[Shard], rows: Int64s | None) -> Self:
        """These rising rows, or all."""
        if rows is None:
            return cls(Share(shard, len(shard), None) for shard in shards)
        cuts = np.searchsorted(rows, np.arange(len(shards) + 1) * (len(shards[0]) if shards else 0))
        views = ((shards[at], rows[cuts[at] : cuts[at + 1]]) for at in np.flatnonzero(np.diff(cuts)).tolist())
        return cls(Share(shard, len(own), None if len(own) == len(shard) else own) for shard, own in views)

    @classmethod
    def without(cls, shards: Sequence[Shard], rows: Int64s) -> Self:
        """All but these rising rows."""
        each = cls.of(shards, None).each
        for at, own in rows_by_piece(np.array([shard.start for shard in shards]), rows):
            flags = np.ones(len(shards[at]), np.bool_)
            flags[own] = False
            each[at] = Share.flagged(shards[at], flags)
        return cls(each)

    def __len__(self) -> int:
        return int(self.starts[-1])

    def rows(self) -> Int64s:
        rows = np.empty(len(self), np.int64)
        for share, start in zip(self.each, self.starts.tolist(), strict=False):
            np.add(share.rows(), share.shard.start, out=rows[start : start + share.size])
        return rows

    def rows_at(self, places: Array) -> Int64s:
        order = np.argsort(places) if (places[1:] < places[:-1]).any() else slice(None)
        parts = ((self.each[at], own) for at, own in rows_by_piece(self.starts[:-1], places[order]))
        rows = np.empty(len(places), np.int64)
        rows[order] = np.concatenate([rows[:0], *(share.rows()[own] + share.shard.start for share, own in parts)])
        return rows

    def run(self, function: Callable[[Item], Result], items: Iterable[Item], together: int = 1) -> Iterator[Result]:
        """Map where the posts are: on the executor's workers if they can open them by a path, and else on threads."""
        if self.each and self.each[0].shard.is_on_disk:
            return worker_map(function, items, together)
        return thread_map(function, items)

    def map(self, function: Callable[..., Result], *by_place: Array | None) -> Iterator[Result]:
        """Call `function(shard, rows within it, their part of each of by_place)` for each share, in order.

        The function must pickle, and should return little: it may run in another process.
        """
        tasks = [
            (share, *(None if values is None else values[start : start + share.size] for values in by_place))
            for share, start in zip(self.each, self.starts.tolist(), strict=False)
        ]
        return self.run(partial(_call, function), tasks, SHARDS_A_TASK)

    def passing(self, test: Callable[[Shard], Bools]) -> "Shares":
        """The posts that pass a test, which gives a flag for each post of a shard. It must pickle."""
        found = self.run(partial(_passed, test), self.each, SHARDS_A_TASK)
        return Shares(Share(share.shard, *passed) for share, passed in zip(self.each, found, strict=True))
