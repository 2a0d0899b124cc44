"""Numbers, times and strangers' text, as people read them."""

import html
import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta

UNITS = {unit: timedelta(**{f"{unit}s": 1}) for unit in ("week", "day", "hour", "minute", "second")}
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# These are invisible, and would reorder the text that is printed after them.
_DIRECTIONS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_ENTITY = re.compile(r"&#?\w{1,32};")


def sparkline(values: Sequence[float]) -> str:
    """A bar for each value, against the highest. Only 0 is a space."""
    top = max(values, default=0) or 1
    return "".join(" ▁▂▃▄▅▆▇█"[math.ceil(8 * (value / top))] for value in values)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def share(count: float, total: int) -> str:
    percent = 100 * count / max(total, 1)
    return "<0.1%" if 0 < percent < 0.1 else f"{percent:.1f}%" if percent < 9.95 else f"{percent:.0f}%"


def clock(time: datetime, step: timedelta = timedelta(minutes=1)) -> str:
    """A time, as precisely as `step` calls for."""
    if step >= timedelta(days=1):
        return f"{time:%Y-%m-%d}"
    return f"{time:%Y-%m-%d %H:%M}" if step >= timedelta(minutes=1) else f"{time:%Y-%m-%d %H:%M:%S}"


def span(since: datetime | None, until: datetime | None) -> str:
    """A range of time as the end of a sentence, in the zone that its ends have, or nothing."""
    ends = "".join(f" {word} {clock(end)}" for word, end in (("from", since), ("until", until)) if end)
    return f"{ends} {end.tzinfo}" if (end := until or since) else ""


def spell_span(span: timedelta, *, short: bool = False) -> str:
    """As "6 hours", or in short as an option takes it: "6h"."""
    span = timedelta(seconds=max(1, round(span.total_seconds())))
    unit = next(unit for unit, length in UNITS.items() if not span % length)
    return f"{span // UNITS[unit]}{unit[0]}" if short else counted(span // UNITS[unit], unit)


def without_controls(text: str) -> str:
    """Control characters become the replacement character, and marks of direction are dropped."""
    return _CONTROLS.sub("\ufffd", _DIRECTIONS.sub("", text))


def escape_controls(json: str) -> str:
    """The same JSON, with escapes for the control characters that JSON allows raw."""
    return re.sub(f"{_CONTROLS.pattern}|{_DIRECTIONS.pattern}", lambda match: f"\\u{ord(match[0]):04x}", json)


def readable(text: str, most: int | None = None) -> str:
    """A post as its readers saw it, on one line, and cut short after `most` characters."""
    line = _DIRECTIONS.sub("", _ENTITY.sub(lambda match: html.unescape(match[0]), text))
    line = without_controls(" ".join(line.split()))
    return line if most is None or len(line) <= most else line[:most] + "…"
