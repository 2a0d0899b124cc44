"""Numbers and times, as people read them."""

from datetime import datetime, timedelta

UNITS = {unit: timedelta(**{f"{unit}s": 1}) for unit in ("week", "day", "hour", "minute", "second")}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def share(count: int, total: int) -> str:
    percent = 100 * count / max(total, 1)
    return "<0.1%" if 0 < percent < 0.1 else f"{percent:.1f}%" if percent < 9.95 else f"{percent:.0f}%"


def clock(time: datetime, step: timedelta = timedelta(minutes=1)) -> str:
    """A time, as precisely as `step` calls for."""
    if step >= timedelta(days=1):
        return f"{time:%Y-%m-%d}"
    return f"{time:%Y-%m-%d %H:%M}" if step >= timedelta(minutes=1) else f"{time:%Y-%m-%d %H:%M:%S}"


def span(since: datetime | None, until: datetime | None) -> str:
    """A range of time as the end of a sentence, or nothing."""
    ends = "".join(f" {word} {clock(end)}" for word, end in (("from", since), ("until", until)) if end)
    return ends and f"{ends} UTC"


def spell_span(span: timedelta, *, short: bool = False) -> str:
    """As "6 hours", or in short as an option takes it: "6h"."""
    span = timedelta(seconds=max(1, round(span.total_seconds())))
    unit = next(unit for unit, length in UNITS.items() if not span % length)
    return f"{span // UNITS[unit]}{unit[0]}" if short else counted(span // UNITS[unit], unit)
