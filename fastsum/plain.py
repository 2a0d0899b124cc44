"""Makes a stranger's text safe to show in a terminal."""

import html
import re

# Control characters, and those that reverse or isolate the direction of the text around them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ENTITY = re.compile(r"&#?\w{1,32};")


def without_controls(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def escape_controls(json: str) -> str:
    """The same JSON, with escapes for the control characters that JSON allows raw."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", json)


def readable(text: str, most: int | None = None) -> str:
    """A post as its readers saw it, on one line, and cut short after `most` characters."""
    line = without_controls(" ".join(_ENTITY.sub(lambda match: html.unescape(match[0]), text).split()))
    return line if most is None or len(line) <= most else line[:most] + "…"
