"""Fill the counter of posts over time from a corpus, shard by shard, and find the posts of any time again."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fastsum._util.arguments import EARLIEST, LATEST, UNDATED
from fastsum._util.arrays import Int64s
from fastsum.corpus.matches import Finder
from fastsum.corpus.row_set import RowSet, merge_parts
from fastsum.corpus.shard import Shard
from fastsum.events.volumes import NO_WINDOWS, SIZES, Volumes, WindowCounts, count_times, in_order, span_of
from fastsum.io.columns import numbers

_AFTER_ALL = LATEST + 1


def dated(shard: Shard, rows: Int64s, since: int = EARLIEST, until: int = _AFTER_ALL) -> tuple[Int64s, Int64s]:
    """Return those of some rows of a shard that have since <= time < until, and their times."""
    times = numbers(shard.column("created_at"), UNDATED)
    if len(rows) < len(times):
        times = times[rows]
    is_inside = times != UNDATED
    times = times.clip(EARLIEST, LATEST)
    is_inside &= (times >= since) & (times < until)
    if is_inside.all():
        return rows, times
    return np.compress(is_inside, rows), np.compress(is_inside, times)


def _count_shard(size: int, shard: Shard, rows: Int64s) -> tuple[WindowCounts, int, int]:
    """Return the windows of some rows of a shard, their first time and their last."""
    _, times = dated(shard, rows)
    return count_times(times, size), int(times.min(initial=_AFTER_ALL)), int(times.max(initial=UNDATED))


def _latest(until: int, shard: Shard, rows: Int64s) -> int:
    _, times = dated(shard, rows, until=until)
    return int(times.max(initial=EARLIEST))


def _count_found(finder: Finder, edges: Sequence[Int64s], shard: Shard, rows: Int64s) -> Int64s:
    """Return two rows with a column for each edge: how many posts before it are found, and how many there are."""
    rows, times = dated(shard, rows)
    found = []
    for is_found, cuts in zip(finder(shard, rows), edges, strict=True):
        found_times = times.compress(is_found)
        found_times.sort(kind="stable")
        found.append(found_times.searchsorted(cuts))
    all_posts = np.sort(times, kind="stable").searchsorted(np.concatenate(edges))
    return np.stack([np.concatenate(found), all_posts])


class DatedPosts(NamedTuple):
    """Some posts of a corpus with their volumes. It keeps nothing for each post."""

    row_set: RowSet
    volumes: Volumes
    first_times: Int64s  # of each part of `row_set`
    last_times: Int64s

    @classmethod
    def of(cls, row_set: RowSet, *sizes: int) -> Self:
        """Count these posts in windows of these rising sizes, in one pass."""
        first_times: list[int] = []
        last_times: list[int] = []

        def windows_of_parts() -> Iterator[WindowCounts]:
            for windows, first, last in row_set.map(partial(_count_shard, math.gcd(*sizes))):
                first_times.append(first)
                last_times.append(last)
                yield windows

        windows = merge_parts(windows_of_parts(), NO_WINDOWS, in_order)
        undated = len(row_set) - int(windows.posts.sum())
        volumes = Volumes(sizes)
        volumes.add_counted(windows, undated=undated, newest=max(last_times, default=UNDATED))
        return cls(row_set, volumes, np.array(first_times, np.int64), np.array(last_times, np.int64))

    def overlapping(self, since: int, until: int) -> RowSet:
        """Return the parts that may have a post with since <= time < until."""
        inside = np.flatnonzero((self.first_times < until) & (self.last_times >= since))
        return RowSet(self.row_set.parts[part] for part in inside.tolist())

    def count_before(self, finder: Finder, edges: Sequence[Int64s]) -> list[Int64s]:
        """Count, in one pass, the posts before each of some times. There is an array of those for each thing sought.

        Return two counts of the same shape for each array: of the posts that `finder` finds, and of all the posts.
        """
        if not edges:
            return []
        flat_edges = [times.ravel() for times in edges]
        stops = np.cumsum([times.size for times in edges])
        totals = np.zeros((2, stops[-1]), np.int64)
        for counts in self.row_set.map(partial(_count_found, finder, flat_edges)):
            totals += counts
        parts = np.split(totals, stops[:-1], axis=1)
        return [counts.reshape(2, *times.shape) for counts, times in zip(parts, edges, strict=True)]

    def span(self) -> tuple[int, int]:
        """Return where the posts without strays begin and end. Some must be dated, and counted at `SIZES[0]`."""
        return span_of(self.volumes.windows(SIZES[0]), SIZES[0])

    def newest(self) -> int:
        """Return the latest time that is not a stray, or 0 if no post has a time."""
        if self.volumes.newest is None:
            return 0
        _, end = self.span()
        return max(self.overlapping(end - SIZES[0], end).map(partial(_latest, end)))
