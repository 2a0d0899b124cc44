"""Calendar periods in a time zone, from five seconds to a year: where they start, and what they are called."""

from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple

import numpy as np

from fastsum._util.arguments import EPOCH, MICROSECOND, SECOND, to_datetime
from fastsum._util.arrays import Int64s

_DAY = 86_400


class Unit(NamedTuple):
    name: str
    seconds: int  # at most, but for a change of the clocks

    @property
    def size(self) -> int:
        """The length in microseconds."""
        return self.seconds * SECOND


YEAR = Unit("year", 366 * _DAY)
MONTH = Unit("month", 31 * _DAY)
DAY = Unit("day", _DAY)
HOUR = Unit("hour", 3600)
TEN_MINUTES = Unit("10 minutes", 600)
MINUTE = Unit("minute", 60)
UNITS = (
    YEAR,
    MONTH,
    DAY,
    HOUR,
    TEN_MINUTES,
    Unit("2 minutes", 120),
    MINUTE,
    Unit("15 seconds", 15),
    Unit("5 seconds", 5),
)
"""No period straddles two of a longer unit. That is why there is no week."""


def local(time: int, zone: tzinfo) -> datetime:
    """Return a time in microseconds since 1970 as the clocks of a zone show it."""
    return to_datetime(time).astimezone(zone)


def _month_number(time: datetime) -> int:
    return 12 * time.year + time.month - 1


def period_edges(since: int, until: int, unit: Unit, zone: tzinfo) -> Int64s:
    """Return the start of each period that overlaps since <= time < until, and the end of the last."""
    first, last = local(since, zone), local(until - 1, zone)
    if unit.seconds < _DAY:  # equal steps of real time, so that an hour which the clocks repeat comes twice
        offset = (first.utcoffset() or timedelta()) // MICROSECOND
        start = since - (since + offset) % unit.size
        return np.arange(start, until + unit.size, unit.size)
    if unit == DAY:
        midnight = datetime(first.year, first.month, first.day, tzinfo=zone)
        day_count = (last.date() - first.date()).days + 1
        starts = [midnight + timedelta(days) for days in range(day_count + 1)]
    else:
        step = 12 if unit == YEAR else 1
        months = range(_month_number(first) // step * step, _month_number(last) + step + 1, step)
        starts = [datetime(month // 12, month % 12 + 1, 1, tzinfo=zone) for month in months]
    return np.unique([(start - EPOCH) // MICROSECOND for start in starts])


def date_name(time: datetime) -> str:
    return f"{time.day} {time:%B} {time.year}"


def time_name(time: datetime, *, seconds: bool = False) -> str:
    """Return the time of day, with the zone's abbreviation where the clocks show this time twice."""
    is_twice = time.fold or time.utcoffset() != time.replace(fold=1).utcoffset()
    clock = time.time().isoformat("seconds" if seconds else "minutes")
    return f"{clock} {time:%Z}" if is_twice else clock


def period_name(start: datetime, end: datetime, unit: Unit, *, dated: bool = True) -> str:
    """Return a name such as "March 2020", "Monday 23 March 2020" or "23 March 2020, 20:00 to 21:00".

    Without `dated`, a part of a day has only its times.
    """
    if unit == YEAR:
        return str(start.year)
    if unit == MONTH:
        return f"{start:%B} {start.year}"
    if unit == DAY:
        return f"{start:%A} {date_name(start)}"
    name = time_name(start, seconds=unit.seconds < 60)
    if unit != MINUTE:
        name += f" to {time_name(end, seconds=unit.seconds < 60)}"
    return f"{date_name(start)}, {name}" if dated else name


def span_name(first: datetime, last: datetime) -> str:
    """Return the name of the time from one moment to another, both included, as precisely as its length calls for."""
    length = last - first
    if length >= timedelta(days=2):
        if first.year != last.year:
            return f"{date_name(first)} to {date_name(last)}"
        if first.month != last.month:
            return f"{first.day} {first:%B} to {date_name(last)}"
        return f"{first.day} to {date_name(last)}"
    is_brief = length < timedelta(minutes=5)
    start, end = time_name(first, seconds=is_brief), time_name(last, seconds=is_brief)
    if first.date() != last.date():
        end = f"{date_name(last)}, {end}"
    return f"{date_name(first)}, {start}" if start == end else f"{date_name(first)}, {start} to {end}"
