"""Calendar periods in a time zone, from five seconds to a year: where they start, and what they are called."""

from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple

import numpy as np

from fastsum._util.arguments import SECOND, time_range, to_datetime
from fastsum._util.arrays import Int64s

_DAY = 86_400


class Unit(NamedTuple):
    name: str
    seconds: int  # at most, but for a change of the clocks

    @property
    def size(self) -> int:
        return self.seconds * SECOND


YEAR, MONTH, DAY = Unit("year", 366 * _DAY), Unit("month", 31 * _DAY), Unit("day", _DAY)
HOUR, TEN_MINUTES, MINUTE = Unit("hour", 3600), Unit("10 minutes", 600), Unit("minute", 60)
UNITS = (
    *(YEAR, MONTH, DAY, HOUR, TEN_MINUTES),
    *(Unit("2 minutes", 120), MINUTE, Unit("15 seconds", 15), Unit("5 seconds", 5)),
)
"""No period straddles two of a longer unit. That is why there is no week."""


def local(time: int, zone: tzinfo) -> datetime:
    return to_datetime(time).astimezone(zone)


def _instant(time: datetime) -> int:
    return time_range(time, None, int)[0] or 0


def period_edges(since: int, until: int, unit: Unit, zone: tzinfo) -> Int64s:
    """The start of each period that overlaps since <= time < until, and the end of the last."""
    first, last = local(since, zone), local(until - 1, zone)
    if unit.seconds < _DAY:  # equal steps of real time, so that an hour which the clocks repeat comes twice
        start = since - (since + (first.utcoffset() or timedelta()) // timedelta(microseconds=1)) % unit.size
        return np.arange(start, until + unit.size, unit.size)
    if unit == DAY:
        midnight = datetime(first.year, first.month, first.day, tzinfo=zone)
        starts = [midnight + timedelta(days) for days in range((last.date() - first.date()).days + 2)]
    else:
        step = 12 if unit == YEAR else 1
        low, high = ((12 * end.year + end.month - 1) // step * step for end in (first, last))
        starts = [datetime(month // 12, month % 12 + 1, 1, tzinfo=zone) for month in range(low, high + step + 1, step)]
    return np.unique([_instant(start) for start in starts])


def date_name(time: datetime) -> str:
    return f"{time.day} {time:%B} {time.year}"


def time_name(time: datetime, *, seconds: bool = False) -> str:
    """With the zone's abbreviation where the clocks show this time twice."""
    is_twice = time.fold or time.utcoffset() != time.replace(fold=1).utcoffset()
    clock = time.time().isoformat("seconds" if seconds else "minutes")
    return f"{clock} {time:%Z}" if is_twice else clock


def period_name(start: datetime, end: datetime, unit: Unit, *, dated: bool = True) -> str:
    """As "March 2020", "Monday 23 March 2020" or "23 March 2020, 20:00 to 21:00"; without `dated`, only the times."""
    if unit.seconds >= _DAY:
        return f"{start:%A} {date_name(start)}" if unit == DAY else f"{start:%B} " * (unit == MONTH) + str(start.year)
    name = time_name(start, seconds=unit.seconds < 60)
    name += "" if unit == MINUTE else f" to {time_name(end, seconds=unit.seconds < 60)}"
    return f"{date_name(start)}, {name}" if dated else name


def span_name(first: datetime, last: datetime) -> str:
    """From one moment to another, both included, as precisely as the length calls for."""
    if (length := last - first) >= timedelta(days=2):
        start = f"{first.day}" if f"{first:%Y%m}" == f"{last:%Y%m}" else f"{first.day} {first:%B}"
        return f"{start if first.year == last.year else date_name(first)} to {date_name(last)}"
    start, end = (time_name(time, seconds=length < timedelta(minutes=5)) for time in (first, last))
    end = end if first.date() == last.date() else f"{date_name(last)}, {end}"
    return f"{date_name(first)}, {start}" + f" to {end}" * (start != end)
