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
    """Return a bar for each value, against the highest. Only 0 is a space."""
    top = max(values, default=0) or 1
    return "".join(" ▁▂▃▄▅▆▇█"[math.ceil(8 * (value / top))] for value in values)


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, such as "1 post" or "1,200 posts"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def share(count: float, total: int) -> str:
    """Return a percentage, with a decimal if it is under 10."""
    percent = 100 * count / max(total, 1)
    if 0 < percent < 0.1:
        return "<0.1%"
    return f"{percent:.1f}%" if percent < 9.95 else f"{percent:.0f}%"


def clock(time: datetime, step: timedelta = timedelta(minutes=1)) -> str:
    """Return a time, as precisely as `step` calls for."""
    if step >= timedelta(days=1):
        return f"{time:%Y-%m-%d}"
    return f"{time:%Y-%m-%d %H:%M}" if step >= timedelta(minutes=1) else f"{time:%Y-%m-%d %H:%M:%S}"


def span(since: datetime | None, until: datetime | None) -> str:
    """Return a range of time as the end of a sentence, in the zone that its ends have. It is empty without ends."""
    last = until or since
    if last is None:
        return ""
    start = f" from {clock(since)}" if since else ""
    end = f" until {clock(until)}" if until else ""
    return f"{start}{end} {last.tzinfo}"


def spell_span(span: timedelta, *, short: bool = False) -> str:
    """Return a length of time as "6 hours", or in short as an option takes it: "6h"."""
    span = timedelta(seconds=max(1, round(span.total_seconds())))
    unit = next(unit for unit, length in UNITS.items() if not span % length)
    return f"{span // UNITS[unit]}{unit[0]}" if short else counted(span // UNITS[unit], unit)


def without_controls(text: str) -> str:
    """Return a text with the replacement character for each control character, and without marks of direction."""
    return _CONTROLS.sub("\ufffd", _DIRECTIONS.sub("", text))


def escape_controls(json: str) -> str:
    """Return the same JSON, with escapes for the control characters that JSON allows raw."""
    return re.sub(f"{_CONTROLS.pattern}|{_DIRECTIONS.pattern}", lambda match: f"\\u{ord(match[0]):04x}", json)


def readable(text: str, max_length: int | None = None) -> str:
    """Return a post as its readers saw it, on one line, and cut short after `max_length` characters."""
    line = _DIRECTIONS.sub("", _ENTITY.sub(lambda match: html.unescape(match[0]), text))
    line = without_controls(" ".join(line.split()))
    return line if max_length is None or len(line) <= max_length else line[:max_length] + "…"
