"""How many posts each topic has over time, finely enough for any period in any time zone."""

from collections.abc import Sequence
from datetime import tzinfo
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import UNDATED
from fastsum._util.arrays import Array, Int64s, added_up
from fastsum._util.errors import InputError
from fastsum._util.trend_grid import PERIODS
from fastsum._util.wording import sparkline
from fastsum.corpus.matches import Matches
from fastsum.corpus.row_set import merge_parts
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.events.counting import dated
from fastsum.events.volumes import MINUTE, WindowCounts, in_order, span_of
from fastsum.io.columns import numbers

# For each period, a step in minutes that is too short to pass over one, even where the clocks change.
_STEPS = {"hour": 30, "day": 720, "week": 5_000, "month": 20_000, "quarter": 60_000, "year": 250_000}
MAX_PERIODS = 1_000_000
_COARSE_STEP = 15  # minutes. Every zone's offset is whole quarters of an hour
_LONGEST_FINE_SPAN = 7 * 24 * 60  # minutes
_THIN = 0.1  # a stretch with under this share of the usual posts has too few to make a peak


def period_starts(times: pa.ChunkedArray | pa.Array, period: str, zone: tzinfo) -> pa.ChunkedArray | pa.Array:
    """Return when each time's hour began, or the date on which its day or longer period did, in a time zone."""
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
    if len(steps) > 2 * MAX_PERIODS:
        raise InputError(
            f"the posts span more than {MAX_PERIODS:,} {period}s: choose a longer period, or set since and until"
        )
    between = np.arange(steps.start, steps.stop, steps.step)
    return period_starts(pa.array(np.union1d(between, minutes) * MINUTE), period, zone).unique().sort()


class _CellCounts(NamedTuple):
    keys: Int64s  # of a minute and a topic
    counts: Int64s


def _times(shard: Shard, rows: Int64s) -> Int64s:
    """Return the time of each of these rising rows, or `UNDATED`."""
    dated_rows, times = dated(shard, rows)
    if len(dated_rows) == len(rows):
        return times
    all_times = np.full(len(rows), UNDATED)
    all_times[np.searchsorted(rows, dated_rows)] = times
    return all_times


def _cells(topic_count: int, times: Int64s, topics: Array) -> _CellCounts:
    keys = times // MINUTE * (topic_count + 1) + topics + 1
    return _CellCounts(*np.unique(keys[times != UNDATED], return_counts=True))


def _shard_cells(topic_count: int, shard: Shard, rows: Int64s, topics: Array) -> _CellCounts:
    return _cells(topic_count, _times(shard, rows), topics)


def _span(minutes: Int64s, counts: Array) -> tuple[int, int]:
    """Return the first of some minutes and the one after the last, without strays."""
    windows = in_order(WindowCounts(minutes * MINUTE, counts.astype(np.int64)))
    start, stop = span_of(windows, MINUTE)
    return start // MINUTE, stop // MINUTE


class Trend(NamedTuple):
    """The pairs of a minute and a topic that have posts, in order.

    Posts that span more than a week are counted by quarters of an hour.
    """

    minutes: Int64s  # since 1970
    topics: Array  # -1 for the posts on none
    counts: Array

    @classmethod
    def of(cls, scope: Scope, labels: Array, count: int) -> "Trend":
        """Count the posts of a scope. `labels` has each one's topic, and there are `count` topics."""
        parts = scope.map(partial(_shard_cells, count), labels)
        no_cells = _CellCounts(np.empty(0, np.int64), np.empty(0, np.int64))
        cells = merge_parts(parts, no_cells, lambda joined: _CellCounts(*added_up(*joined)))
        start, stop = _span(cells.keys // (count + 1), cells.counts) if len(cells.keys) else (0, 0)
        return cls._in_steps(cells, count, step=_COARSE_STEP if stop - start > _LONGEST_FINE_SPAN else 1)

    @classmethod
    def _in_steps(cls, cells: _CellCounts, count: int, step: int) -> "Trend":
        minutes, topics = np.divmod(cells.keys, count + 1)
        keys, counts = added_up((minutes - minutes % step) * (count + 1) + topics, cells.counts)
        minutes, topics = np.divmod(keys, count + 1)
        smallest_type = np.min_scalar_type(counts.max(initial=0))
        return cls(minutes, (topics - 1).astype(np.int16), counts.astype(smallest_type))

    def overlaps(self, scope: Scope, labels: Array, matches: Sequence[Matches]) -> "Trend":
        """Return the trend of the posts that each topic finds and another labels, in the steps of this one."""
        places = []
        for topic, found in enumerate(matches):
            all_places = found.places()
            places.append(all_places[labels[all_places] != topic])
        wanted, positions = np.unique(np.concatenate([np.empty(0, np.int64), *places]), return_inverse=True)
        times = scope.only(wanted).gather(_times, np.int64)[positions]
        topics = np.repeat(np.arange(len(places)), list(map(len, places)))
        return self._in_steps(_cells(len(places), times, topics), len(places), self.step)

    @property
    def step(self) -> int:
        """How many minutes each count may be of."""
        return 1 if (self.minutes % _COARSE_STEP).any() else _COARSE_STEP

    def _in_periods(self, periods: pa.Array, period: str, zone: tzinfo, count: int) -> Int64s:
        """Return a row for each period, with its posts on no topic and then those on each."""
        places = numbers(pc.index_in(period_starts(pa.array(self.minutes * MINUTE), period, zone), periods))
        posts = np.bincount(places * (count + 1) + self.topics + 1, self.counts, len(periods) * (count + 1))
        return posts.reshape(len(periods), count + 1).astype(np.int64)

    def by_period(self, period: str, zone: tzinfo, count: int, overlaps: "Trend | None" = None) -> pa.Table:
        """Return a row for each topic in every period from the first post's to the last one's.

        `share` is the topic's `matches` over the period's `total`, and is null for a period without posts.
        """
        periods = _every_period(self.minutes, period, zone)
        posts = self._in_periods(periods, period, zone, count)
        found = posts if overlaps is None else posts + overlaps._in_periods(periods, period, zone, count)
        matches = found[:, 1:].ravel()
        totals = np.repeat(posts.sum(axis=1), count)
        return pa.table(
            {
                "time": periods.take(np.repeat(np.arange(len(periods)), count)),
                "topic": np.tile(np.arange(count), len(periods)),
                "count": posts[:, 1:].ravel(),
                "matches": matches,
                "total": totals,
                "share": pa.array(matches / totals.clip(1), mask=totals == 0),
            }
        )

    def span(self) -> tuple[int, int]:
        """Return the minutes at which the posts begin and end, without strays. There must be some."""
        start, stop = _span(self.minutes, self.counts)
        return start, stop - 1 + self.step

    def _in_stretches(self, start: int, stop: int, width: int, count: int) -> Array:
        """Return a row for the posts on no topic and then one for each, with a column for each equal stretch."""
        inside = (self.minutes >= start) & (self.minutes < stop)
        stretches = (self.minutes[inside] - start) * width // (stop - start)
        cells = (self.topics[inside] + np.int64(1)) * width + stretches
        return np.bincount(cells, self.counts[inside], (count + 1) * width).reshape(count + 1, width)

    def sparklines(self, count: int, width: int, overlaps: "Trend") -> list[str]:
        """Return each topic's share of the posts in equal stretches of the span, against its own peak."""
        if not len(self.minutes):
            return [""] * count
        start, stop = self.span()
        width = min(width, stop - start)
        posts = self._in_stretches(start, stop, width, count)
        matches = posts + overlaps._in_stretches(start, stop, width, count)
        totals = posts.sum(axis=0)
        return list(map(sparkline, (matches[1:] / totals.clip(_THIN * totals.mean())).tolist()))
