"""Count the posts of a corpus by their time, shard by shard."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fastsum._util.arguments import EARLIEST, LATEST
from fastsum._util.arrays import Int64s, added_up
from fastsum.corpus.live_vocabulary import UNDATED
from fastsum.corpus.matches import Finder
from fastsum.corpus.row_set import RowSet, folded
from fastsum.corpus.shard import Shard
from fastsum.events.volumes import SIZES, Windows, coarsen, without_strays
from fastsum.io.columns import numbers


def dated(shard: Shard, rows: Int64s, since: int = EARLIEST, until: int = LATEST + 1) -> list[Int64s]:
    """Those of some rows of a shard that have since <= time < until, and their times."""
    own = numbers(shard.column("created_at"), UNDATED)
    own = own if len(rows) == len(own) else own[rows]
    clipped = own.clip(EARLIEST, LATEST)
    kept = (own != UNDATED) & (clipped >= since) & (clipped < until)
    return [rows, clipped] if kept.all() else [np.compress(kept, rows), np.compress(kept, clipped)]


def _count(size: int, shard: Shard, rows: Int64s) -> tuple[Windows, int, int]:
    own = np.sort(dated(shard, rows)[1])
    windows = coarsen(Windows(own, np.ones(len(own), np.int64)), size)
    return (windows, int(own[0]), int(own[-1])) if len(own) else (windows, LATEST + 1, EARLIEST - 1)


def _latest(until: int, shard: Shard, rows: Int64s) -> int:
    return int(dated(shard, rows, until=until)[1].max(initial=EARLIEST))


def _count_before(finder: Finder, edges: Sequence[Int64s], shard: Shard, rows: Int64s) -> list[Int64s]:
    rows, times = dated(shard, rows)
    ordered = np.sort(times, kind="stable")
    return [
        np.stack([np.searchsorted(np.sort(times[is_found], kind="stable"), cuts), np.searchsorted(ordered, cuts)])
        for is_found, cuts in zip(finder(shard, rows), edges, strict=True)
    ]


class TimeCounts(NamedTuple):
    """How some posts lie in time. Its memory follows the windows that have posts."""

    row_set: RowSet
    windows: Windows
    ends: Int64s  # [part, 2]: the first and the last time of each

    @classmethod
    def of(cls, row_set: RowSet, size: int) -> Self:
        def noted(found: tuple[Windows, int, int]) -> Windows:
            ends.append(found[1:])
            return found[0]

        ends, none = list[tuple[int, int]](), Windows(np.empty(0, np.int64), np.empty(0, np.int64))
        parts = map(noted, row_set.map(partial(_count, size)))
        windows = folded(parts, none, lambda joined: Windows(*added_up(*joined)))
        return cls(row_set, windows, np.array(ends, np.int64).reshape(-1, 2))

    def overlapping(self, since: int, until: int) -> RowSet:
        """The parts that may have a post with since <= time < until."""
        inside = np.flatnonzero((self.ends[:, 0] < until) & (self.ends[:, 1] >= since))
        return RowSet(self.row_set.parts[at] for at in inside.tolist())

    def count_before(self, finder: Finder, edges: Sequence[Int64s]) -> list[Int64s]:
        """For each thing that `finder` seeks, count its posts before each of its times, and then all posts likewise.

        It takes one pass, and keeps nothing for each post.
        """
        totals = [np.zeros((2, *cuts.shape), np.int64) for cuts in edges]
        for counts in self.row_set.map(partial(_count_before, finder, edges)) if edges else ():
            for total, count in zip(totals, counts, strict=True):
                total += count
        return totals

    def span(self) -> tuple[int, int]:
        """Where the windows without strays begin and end. There must be some."""
        starts = without_strays(coarsen(self.windows, SIZES[0]), SIZES[0]).starts
        return int(starts[0]), int(starts[-1]) + SIZES[0]

    def newest(self) -> int:
        """As `newest_of` all the times."""
        if not len(self.windows.starts):
            return 0
        end = self.span()[1]
        return max(self.overlapping(end - SIZES[0], end).map(partial(_latest, end)))
