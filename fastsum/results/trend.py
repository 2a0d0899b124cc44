"""How many posts each topic has over time, finely enough for any period in any time zone."""

from datetime import tzinfo
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import EARLIEST, LATEST, SECOND
from fastsum._util.arrays import Array, Int64s, added_up
from fastsum._util.errors import InputError
from fastsum._util.wording import sparkline
from fastsum.corpus.row_set import folded
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.io.columns import numbers

# For each period, a step in minutes that is too short to pass over one, even where the clocks change.
_STEPS = {"hour": 30, "day": 720, "week": 5_000, "month": 20_000, "quarter": 60_000, "year": 250_000}
PERIODS = tuple(_STEPS)
MOST_PERIODS = 1_000_000
_MINUTE, _QUARTER, _WEEK = 60 * SECOND, 15, 7 * 24 * 60  # every zone's offset is whole quarters of an hour
_NEVER = np.iinfo(np.int64).min
_STRAYS = 0.002
_THIN = 0.1  # a stretch with under this share of the usual posts has too few to make a peak


def period_starts(times: pa.ChunkedArray | pa.Array, period: str, zone: tzinfo) -> pa.ChunkedArray | pa.Array:
    """When each time's hour began, or the date on which its day or longer period did, in a time zone."""
    times = times.cast(pa.timestamp("us", str(zone)))
    local = pc.local_timestamp(times)
    starts = pc.floor_temporal(local, unit=period)
    return pc.subtract(times, pc.subtract(local, starts)) if period == "hour" else starts.cast(pa.date32())


def check_period(period: object) -> None:
    if not isinstance(period, str) or period not in PERIODS:
        raise InputError(f"the period must be one of {', '.join(PERIODS)}, not {period!r}")


def _every_period(minutes: Int64s, period: str, zone: tzinfo) -> pa.Array:
    """Return the start of each period from that of the first of these rising minutes to that of the last."""
    steps = range(minutes[0], minutes[-1], _STEPS[period]) if len(minutes) else range(0)
    if len(steps) > 2 * MOST_PERIODS:
        raise InputError(
            f"the posts span more than {MOST_PERIODS:,} {period}s: choose a longer period, or set since and until"
        )
    between = np.arange(steps.start, steps.stop, steps.step)
    return period_starts(pa.array(np.union1d(between, minutes) * _MINUTE), period, zone).unique().sort()


class _Cells(NamedTuple):
    keys: Int64s  # of a minute and a topic
    counts: Int64s


def _tally(count: int, shard: Shard, rows: Int64s, topics: Array) -> _Cells:
    own = numbers(shard.column("created_at"), _NEVER)[rows]
    keys = own.clip(EARLIEST, LATEST) // _MINUTE * (count + 1) + topics + 1
    return _Cells(*np.unique(keys[own != _NEVER], return_counts=True))


class Trend(NamedTuple):
    """Only the pairs of a minute and a topic that have posts, in order. Past a week, minutes are whole quarters."""

    minutes: Int64s  # since 1970
    topics: Array  # -1 for the posts on none
    counts: Array

    @classmethod
    def of(cls, scope: Scope, labels: Array, count: int) -> "Trend":
        """`labels` has each post's topic, under `count`."""
        parts = scope.map(partial(_tally, count), labels)
        keys, counts = folded(parts, _Cells(*np.empty((2, 0), np.int64)), lambda cells: _Cells(*added_up(*cells)))
        minutes, topics = np.divmod(keys, count + 1)
        if len(keys) and np.ptp(np.quantile(minutes, [_STRAYS, 1 - _STRAYS])) > _WEEK:
            minutes -= minutes % _QUARTER
        keys, counts = added_up(minutes * (count + 1) + topics, counts)
        minutes, topics = np.divmod(keys, count + 1)
        return cls(minutes, (topics - 1).astype(np.int16), counts.astype(np.min_scalar_type(counts.max(initial=0))))

    @property
    def step(self) -> int:
        """How many minutes each count may be of."""
        return 1 if (self.minutes % _QUARTER).any() else _QUARTER

    def by_period(self, period: str, zone: tzinfo, count: int) -> pa.Table:
        """Return a row for each topic in every period from the first post's to the last one's.

        `share` is the topic's part of the period's posts, and is null for a period without any.
        """
        periods = _every_period(self.minutes, period, zone)
        places = numbers(pc.index_in(period_starts(pa.array(self.minutes * _MINUTE), period, zone), periods))
        cells = places * (count + 1) + self.topics + 1
        posts = np.bincount(cells, self.counts, len(periods) * (count + 1)).reshape(len(periods), count + 1)
        counts = posts[:, 1:].ravel().astype(np.int64)
        totals = np.repeat(posts.sum(axis=1), count)
        return pa.table(
            {
                "time": periods.take(np.repeat(np.arange(len(periods)), count)),
                "topic": np.tile(np.arange(count), len(periods)),
                "count": counts,
                "share": pa.array(counts / totals.clip(1), mask=totals == 0),
            }
        )

    def span(self) -> tuple[int, int]:
        """The first minute and the one after the last, but for a few strays."""
        passed = np.cumsum(self.counts, dtype=np.int64)
        first, last = self.minutes[np.searchsorted(passed, [_STRAYS * passed[-1], (1 - _STRAYS) * passed[-1]])]
        return int(first), int(last) + 1

    def sparklines(self, count: int, width: int) -> list[str]:
        """Each topic's share of the posts in equal stretches of the span, against its own peak."""
        if not len(self.minutes):
            return [""] * count
        start, stop = self.span()
        width, inside = min(width, stop - start), (self.minutes >= start) & (self.minutes < stop)
        cells = (self.topics[inside] + np.int64(1)) * width + (self.minutes[inside] - start) * width // (stop - start)
        posts = np.bincount(cells, self.counts[inside], (count + 1) * width).reshape(count + 1, width)
        totals = posts.sum(axis=0)
        return list(map(sparkline, (posts[1:] / totals.clip(_THIN * totals.mean())).tolist()))
