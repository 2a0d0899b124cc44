"""The time axis of a chart: a bar for each calendar period, round times to label, and room for numbered marks."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from itertools import islice, pairwise
from typing import Self

import numpy as np

from fastsum._util.arguments import SECOND
from fastsum._util.arrays import Array, Int64s
from fastsum.results.periods import DAY, MONTH, UNITS, Unit, local, period_edges, period_name

MOST_BARS, _ENOUGH_BARS = 400, 18
_MOST_TICKS = 7
# These shares of the width let labels and marks clear each other and the edge on a phone.
_LAST_TICK = 0.98
_LABEL_WIDTH = 0.25
_MARK_WIDTH = 0.1
_CLOCK_STEPS = (5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)


def _round_times(unit: Unit) -> Iterator[tuple[Callable[[datetime], bool], str]]:
    """Ever rarer kinds of round time, each as a test and the format of its label."""

    def of_clock(step: int) -> Callable[[datetime], bool]:
        return lambda time: not (3600 * time.hour + 60 * time.minute + time.second) % step

    def of_month(days: Collection[int]) -> Callable[[datetime], bool]:
        return lambda time: time.day in days and (unit == DAY or is_midnight(time))

    def of_months(step: int) -> Callable[[datetime], bool]:
        return lambda time: is_first(time) and not (12 * time.year + time.month - 1) % step

    is_midnight, is_first = of_clock(DAY.seconds), of_month([1])
    for step in _CLOCK_STEPS:
        if not step % unit.seconds:
            yield of_clock(step), "{0:%H:%M:%S}" if step < 60 else "{0:%H:%M}"
    if unit.seconds < MONTH.seconds:
        for days in (range(1, 32), range(1, 30, 2), range(1, 30, 5), (1, 8, 15, 22), (1, 15)):
            yield of_month(days), "{0.day} {0:%b}"
    for step in (1, 2, 3, 6, *(12 * base * 10**power for power in range(4) for base in (1, 2, 5))):
        if step >= 12 or unit.seconds <= MONTH.seconds:
            yield of_months(step), "{0:%b}" if step < 12 else "{0.year}"


@dataclass(frozen=True, eq=False)
class Axis:
    unit: Unit
    edges: Int64s  # of the bars, in microseconds since 1970
    zone: tzinfo

    @classmethod
    def of(
        cls, since: int, until: int, zone: tzinfo, most: int = MOST_BARS, wanted: Collection[Unit] = (), least: int = 0
    ) -> Self:
        """Shorten the bars until there are enough, and further while they are of a `wanted` unit.

        There are about `most` at most, unless they are years. None is shorter than `least` microseconds.
        """
        unit = UNITS[0]
        for shorter in UNITS[1:]:
            is_enough = until - since >= _ENOUGH_BARS * unit.size and shorter not in wanted
            if is_enough or until - since > most * shorter.size or shorter.size < least:
                break
            unit = shorter
        return cls(unit, period_edges(since, until, unit, zone), zone)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def _times(self) -> list[datetime]:
        return [local(edge, self.zone) for edge in self.edges.tolist()]

    def bars(self, times: Array) -> Int64s:
        return np.searchsorted(self.edges, times, "right") - 1

    def names(self) -> list[str]:
        """Of the bars. Within one day they are times alone."""
        dated = self._times[0].date() != local(int(self.edges[-1]) - SECOND, self.zone).date()
        return [period_name(start, end, self.unit, dated=dated) for start, end in pairwise(self._times)]

    def ticks(self) -> list[tuple[int, str]]:
        """The bars that start at a round time, and their labels. Midnight has the date, and January the year."""
        starts = self._times[: 1 + int(_LAST_TICK * len(self))]
        for is_round, label in _round_times(self.unit):
            ticks = list(islice(((bar, time) for bar, time in enumerate(starts) if is_round(time)), _MOST_TICKS + 1))
            if len(ticks) <= _MOST_TICKS:
                named = {"00:00": "{0.day} {0:%b}", "Jan": "{0.year}"}
                return [(bar, named.get(label.format(time), label).format(time)) for bar, time in ticks]
        return []

    def labels(self) -> list[tuple[int, str, bool]]:
        """Return the `ticks`, each with whether its label has room on a phone."""
        labels = []
        free_from = 0.0
        for bar, label in self.ticks():
            has_room = bar >= free_from
            if has_room:
                free_from = bar + _LABEL_WIDTH * len(self)
            labels.append((bar, label, has_room))
        return labels

    def marks(self, times: Sequence[int]) -> list[tuple[float, int]]:
        """Return each time's place as a share of the width, and the lowest row in which its mark covers no other."""
        marks: list[tuple[float, int]] = []
        for place in np.interp(times, self.edges, np.linspace(0, 1, len(self.edges))).tolist():
            taken = {row for other, row in marks if abs(other - place) < min(_MARK_WIDTH, 1 / len(times))}
            marks.append((place, min(set(range(len(times))) - taken)))
        return marks
