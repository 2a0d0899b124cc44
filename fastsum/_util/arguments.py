"""Checks of the numbers and times that callers pass."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache
from numbers import Integral
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from fastsum._util.arrays import Floats
from fastsum._util.errors import InputError
from fastsum._util.wording import UNITS

Moment: TypeAlias = datetime | date | timedelta | np.datetime64 | str | None

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
_DURATION = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(min|[smhdw])")
_FIRST, _LAST = ((end.replace(tzinfo=UTC) - EPOCH) // MICROSECOND for end in (datetime.min, datetime.max))
SECOND = 1_000_000
# The years 100 to 9900: other times count as these, so that the windows around them are still dates.
EARLIEST, LATEST = ((datetime(year, 1, 1, tzinfo=UTC) - EPOCH) // MICROSECOND for year in (100, 9900))
UNDATED = -(1 << 62)
"""Stands for the time of a post that has none. It is earlier than any real time."""


def whole_number(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def true_or_false(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def weight_array(name: str, values: Any, length: int, each: str) -> Floats:
    """Return `values` as one finite, non-negative float for each of `length` things."""
    try:
        weights = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, one for each {each}") from None
    if weights.shape != (length,):
        raise InputError(f"{name} has shape {weights.shape}: it needs one number for each {each}, {length:,} in all")
    if length and not (weights.min() >= 0 and weights.max() < np.inf):
        at = np.argmin((weights >= 0) & (weights < np.inf))
        raise InputError(f"{name} must be finite and not negative, but is {weights[at]} for {each} {at}")
    return weights


def duration(value: object) -> int | None:
    """Return the microseconds of a `timedelta`, or of a text such as 90s, 15m, 6h, 2d or 1w, or else None."""
    if isinstance(value, str) and (match := _DURATION.fullmatch(value.strip())):
        value = float(match[1]) * next(length for unit, length in UNITS.items() if unit.startswith(match[2]))
    return value // MICROSECOND if isinstance(value, timedelta) else None


def to_datetime(microseconds: int) -> datetime:
    return EPOCH + min(max(int(microseconds), _FIRST), _LAST) * MICROSECOND


def time_zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, TypeError, OSError):
        raise InputError(f"unknown timezone {name!r}: give a name such as 'Europe/London'") from None


def aware(moment: object, zone: tzinfo = UTC) -> datetime:
    """Read a datetime or its ISO spelling, in `zone` unless it has its own. Anything else raises `ValueError`."""
    when = moment if isinstance(moment, datetime) else datetime.fromisoformat(str(moment).strip())
    return when.replace(tzinfo=when.tzinfo or zone)


def _microseconds(name: str, moment: Moment, newest: Callable[[], int], zone: tzinfo) -> int | None:
    if moment is None:
        return None
    before = duration(moment)
    if before is not None:
        return max(newest() - before, EARLIEST)
    try:
        return (aware(moment, zone) - EPOCH) // MICROSECOND
    except ValueError:
        raise InputError(
            f"{name} {moment!r} is not a time: write 2020-03-23, 2020-03-23T20:30 ({zone}, or add an offset), "
            "or a span before the newest post such as 6h or 2d"
        ) from None


def time_range(
    since: Moment, until: Moment, newest: Callable[[], int], zone: tzinfo = UTC
) -> tuple[int | None, int | None]:
    """Return both ends in microseconds since 1970. A span counts back from `newest()`, and `zone` is the default."""
    newest = cache(newest)
    start = _microseconds("since", since, newest, zone)
    stop = _microseconds("until", until, newest, zone)
    if start is not None and stop is not None and start > stop:
        raise InputError(f"since ({since}) is after until ({until})")
    return start, stop
