"""The time axis of a chart: a bar for each calendar period, round times to label, and room for numbered marks."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property, partial
from itertools import islice, pairwise
from typing import Self

import numpy as np

from fastsum._util.arguments import SECOND
from fastsum._util.arrays import Array, Int64s
from fastsum.results.periods import DAY, MONTH, UNITS, Unit, local, period_edges, period_name

MAX_BARS = 400
_ENOUGH_BARS = 18
_MAX_TICKS = 7
# These shares of the width let labels and marks clear each other and the edge on a phone.
_LAST_TICK = 0.98
_LABEL_WIDTH = 0.25
_MARK_WIDTH = 0.1
_CLOCK_STEPS = (5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)


_DAYS_OF_MONTH = (range(1, 32), range(1, 30, 2), range(1, 30, 5), (1, 8, 15, 22), (1, 15))
_MONTH_STEPS = (1, 2, 3, 6)
_YEAR_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)
_DAY_LABEL = "{0.day} {0:%b}"
_YEAR_LABEL = "{0.year}"


def _is_on_clock(seconds: int, time: datetime) -> bool:
    return not (3600 * time.hour + 60 * time.minute + time.second) % seconds


def _starts_day(days: Collection[int], unit: Unit, time: datetime) -> bool:
    # Where the clocks skip midnight, a day's bar starts at another time.
    return time.day in days and (unit == DAY or _is_on_clock(DAY.seconds, time))


def _starts_month(months: int, unit: Unit, time: datetime) -> bool:
    return _starts_day([1], unit, time) and not (12 * time.year + time.month - 1) % months


def _round_times(unit: Unit) -> Iterator[tuple[Callable[[datetime], bool], str]]:
    """Yield ever rarer kinds of round time, each as a test and the format of its label."""
    for seconds in _CLOCK_STEPS:
        if not seconds % unit.seconds:
            yield partial(_is_on_clock, seconds), "{0:%H:%M:%S}" if seconds < 60 else "{0:%H:%M}"
    if unit.seconds < MONTH.seconds:
        for days in _DAYS_OF_MONTH:
            yield partial(_starts_day, days, unit), _DAY_LABEL
    if unit.seconds <= MONTH.seconds:
        for months in _MONTH_STEPS:
            yield partial(_starts_month, months, unit), "{0:%b}"
    for years in _YEAR_STEPS:
        yield partial(_starts_month, 12 * years, unit), _YEAR_LABEL


def _tick_label(time: datetime, pattern: str) -> str:
    """Return a round time's label. Midnight has the date, and January the year."""
    label = pattern.format(time)
    if label == "00:00":
        return _DAY_LABEL.format(time)
    return _YEAR_LABEL.format(time) if label == "Jan" else label


@dataclass(frozen=True, eq=False)
class Axis:
    unit: Unit
    edges: Int64s  # of the bars, in microseconds since 1970
    zone: tzinfo

    @classmethod
    def of(
        cls,
        since: int,
        until: int,
        zone: tzinfo,
        max_bars: int = MAX_BARS,
        wanted: Collection[Unit] = (),
        min_size: int = 0,
    ) -> Self:
        """Shorten the bars until there are enough, and further while they are of a `wanted` unit.

        There are no more than about `max_bars`, unless they are years. None is shorter than `min_size` microseconds.
        """
        unit = UNITS[0]
        for shorter in UNITS[1:]:
            is_enough = until - since >= _ENOUGH_BARS * unit.size and shorter not in wanted
            if is_enough or until - since > max_bars * shorter.size or shorter.size < min_size:
                break
            unit = shorter
        return cls(unit, period_edges(since, until, unit, zone), zone)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def _times(self) -> list[datetime]:
        return [local(edge, self.zone) for edge in self.edges.tolist()]

    def bars(self, times: Array) -> Int64s:
        """Return the bar that each time is in."""
        return np.searchsorted(self.edges, times, "right") - 1

    def names(self) -> list[str]:
        """Return the names of the bars. Within one day they are times alone."""
        dated = self._times[0].date() != local(int(self.edges[-1]) - SECOND, self.zone).date()
        return [period_name(start, end, self.unit, dated=dated) for start, end in pairwise(self._times)]

    def ticks(self) -> list[tuple[int, str]]:
        """Return the bars that start at a round time, and their labels."""
        starts = self._times[: 1 + int(_LAST_TICK * len(self))]
        for is_round, pattern in _round_times(self.unit):
            round_bars = (bar for bar, time in enumerate(starts) if is_round(time))
            bars = list(islice(round_bars, _MAX_TICKS + 1))
            if len(bars) <= _MAX_TICKS:
                return [(bar, _tick_label(starts[bar], pattern)) for bar in bars]
        return []

    def labels(self) -> list[tuple[int, str, bool]]:
        """Return the `ticks`, each with whether its label has room on a phone. Years are given room first."""
        ticks = self.ticks()
        shown: list[int] = []
        for bar, _ in sorted(ticks, key=lambda tick: not tick[1].isdecimal()):
            if all(abs(bar - other) >= _LABEL_WIDTH * len(self) for other in shown):
                shown.append(bar)
        return [(bar, label, bar in shown) for bar, label in ticks]

    def marks(self, times: Sequence[int]) -> list[tuple[float, int]]:
        """Return each time's place as a share of the width, and the lowest row in which its mark covers no other."""
        marks: list[tuple[float, int]] = []
        for place in np.interp(times, self.edges, np.linspace(0, 1, len(self.edges))).tolist():
            taken = {row for other, row in marks if abs(other - place) < min(_MARK_WIDTH, 1 / len(times))}
            marks.append((place, min(set(range(len(times))) - taken)))
        return marks
