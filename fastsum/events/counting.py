"""Count the posts of a corpus by their time, shard by shard."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import EARLIEST, LATEST
from fastsum._util.arrays import Int64s, added_up
from fastsum.corpus.live_vocabulary import UNDATED
from fastsum.corpus.shard import Shard
from fastsum.corpus.shares import Shares, folded
from fastsum.events.volumes import SIZES, Windows, coarsen, without_strays
from fastsum.io.columns import numbers

Column: TypeAlias = Callable[[Shard], pa.ChunkedArray]


def dated(times: Column, shard: Shard, rows: Int64s, since: int = EARLIEST, until: int = LATEST + 1) -> list[Int64s]:
    """Those of some rows of a shard that have since <= time < until, and their times."""
    own = numbers(times(shard), UNDATED)
    own = own if len(rows) == len(own) else own[rows]
    clipped = own.clip(EARLIEST, LATEST)
    kept = (own != UNDATED) & (clipped >= since) & (clipped < until)
    return [rows, clipped] if kept.all() else [np.compress(kept, rows), np.compress(kept, clipped)]


def _count(times: Column, size: int, shard: Shard, rows: Int64s) -> tuple[Windows, int, int]:
    own = np.sort(dated(times, shard, rows)[1])
    windows = coarsen(Windows(own, np.ones(len(own), np.int64)), size)
    return (windows, int(own[0]), int(own[-1])) if len(own) else (windows, LATEST + 1, EARLIEST - 1)


def _latest(times: Column, until: int, shard: Shard, rows: Int64s) -> int:
    return int(dated(times, shard, rows, until=until)[1].max(initial=EARLIEST))


class TimeCounts(NamedTuple):
    """How some posts lie in time. Its memory follows the windows that have posts."""

    shares: Shares
    times: Column
    windows: Windows
    ends: Int64s  # [share, 2]: the first and the last time of each

    @classmethod
    def of(cls, shares: Shares, times: Column, size: int) -> Self:
        def noted(found: tuple[Windows, int, int]) -> Windows:
            ends.append(found[1:])
            return found[0]

        ends, none = list[tuple[int, int]](), Windows(np.empty(0, np.int64), np.empty(0, np.int64))
        parts = map(noted, shares.map(partial(_count, times, size)))
        windows = folded(parts, none, lambda joined: Windows(*added_up(*joined)))
        return cls(shares, times, windows, np.array(ends, np.int64).reshape(-1, 2))

    def overlapping(self, since: int, until: int) -> Shares:
        """The shares that may have a post with since <= time < until."""
        inside = np.flatnonzero((self.ends[:, 0] < until) & (self.ends[:, 1] >= since))
        return Shares(self.shares.each[at] for at in inside.tolist())

    def span(self) -> tuple[int, int]:
        """Where the windows without strays begin and end. There must be some."""
        starts = without_strays(coarsen(self.windows, SIZES[0]), SIZES[0]).starts
        return int(starts[0]), int(starts[-1]) + SIZES[0]

    def newest(self) -> int:
        """As `newest_of` all the times."""
        if not len(self.windows.starts):
            return 0
        end = self.span()[1]
        return max(self.overlapping(end - SIZES[0], end).map(partial(_latest, self.times, end)))
