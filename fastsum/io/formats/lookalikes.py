"""Files that would pass for a post a line, and are something else."""

import io
import re
from collections.abc import Sequence
from itertools import islice

from fastsum._util.errors import InputError
from fastsum.io.fields.contents import SAMPLE_ROWS, NoTextError, listing

_DOCUMENTS = {
    "a web page (HTML)": rb"\s*(<!--.*?-->\s*)?<(!doctype html|html)",
    "XML": rb"\s*<(\?xml|!doctype|(?!(p|a|b|i|div|span|img|br)\b)\w[^<>]*(/>|>\s*<\w[^<>]*(/>|>.*?</)))",
    "a PDF document": b"%PDF",
    "a pointer to a file in Git LFS": b"version https://git-lfs",
}
_HEAD_BYTES = 1 << 12

_MONTH = r"[^\W\d]{3,9}\.?"
_NUMERIC_DATE = r"\d{1,4}\s?[-/.年년]\s?\d\d?\s?[-/.月월]\s?\d{1,4}[.日일]?"
_NAMED_DATE = rf"(?:\d\d?[ -])?{_MONTH}[ -]\d{{1,4}}(?:,? \d{{4}})?"
_DATE = rf"(?:\w{{3}},? )?(?:{_NUMERIC_DATE}|\d\d?[/.]\d\d?\.?|{_NAMED_DATE})"
_ZONE = r"\s?(?:z|utc|gmt|[+-]\d\d:?\d\d)\b"
_CLOCK = rf"(?:[上下]午)?\d\d?[:.]\d\d(?:[:.]\d\d)?(?:[.,]\d+)?(?:\s?[ap]\.?\s?m\.?)?(?:{_ZONE})?"
_TIME = rf"(?:(?:{_DATE},?(?:\s\w{{1,5}})?[\st])?{_CLOCK}(?:,?\s{_DATE})?|1\d{{9}})"
_NAME = r"(?!rt\s@|https?:)[^\s:,;|](?:[^:\t,;|]|,\s){0,70}?"
_ALONE = r"[^\s:,;|]{1,30}(?:,? [^\s:,;|]{1,30}){0,2}\s*$"  # a name with nothing after it: the words follow below
_OPENINGS = (
    rf"(?:\d{{9,}} )?[\[(]?{_TIME}(?:[\])]\s?|,?\s+)(?:[-–|]\s)?(?:{_NAME}\s?(?::\s|:$|：)|<[^<>]{{1,40}}>)",
    rf"(?:[\[(]{_TIME}[\])]|{_DATE}\s{_CLOCK})\s{_ALONE}",
    rf"{_DATE},?(?:\s\w{{1,5}})?\s{_CLOCK}\s[-–]\s\S",  # WhatsApp's notices have no sender
    rf"{_CLOCK}(?:,| --> ){_CLOCK}\s*$",  # a chat that is saved as subtitles
    rf"{_NAME},?\s?[\[(](?:\w{{1,5}}\s)?{_TIME}[\])](?::|\s*$|(?<=\])\s)",
    rf"{_NAME}(?:\s\s|\s—\s)(?:\w+ at )?{_TIME}\s*$",
)
_MESSAGE = rf'(?i)[\u200e\u200f"]*(?:{"|".join(_OPENINGS)})'
"""How a line of a chat log opens: with a time and a name, in either order."""
_TABBED_MESSAGE = rf"{_TIME}\t[^\t]+\t"
"""The same with tabs, which is no fault in a file that is read as a table."""
_LONGEST_OPENING = 160


def refuse_documents(name: str, head: bytes) -> None:
    """Raise InputError if a file begins as one of a format that is not read."""
    for kind, pattern in _DOCUMENTS.items():
        if re.match(pattern, head[:_HEAD_BYTES], re.IGNORECASE | re.DOTALL):
            raise InputError(
                f"{name} is {kind}, and so is not a file of posts that fastsum reads: save the posts as CSV, "
                f"JSON Lines or Parquet. It begins {head[:40].decode(errors='replace')!r}"
            )


def refuse_chat_log(name: str, head: bytes, columns: Sequence[str]) -> None:
    """Raise NoTextError if the lines open with times and names, which would be counted and quoted as the posts' words.

    Messages run over several lines, so a quarter of the lines is enough, or three if the first line is one of them.
    """
    lines = (line[: 4 * _LONGEST_OPENING].decode(errors="replace") for line in islice(io.BytesIO(head), SAMPLE_ROWS))
    filled = [line[:_LONGEST_OPENING] for line in lines if line.strip()]
    opening = _MESSAGE if len(columns) > 1 else f"{_MESSAGE}|{_TABBED_MESSAGE}"
    # Compiling the pattern takes longer than reading a small file, so it waits for a line with a time.
    messages = [line for line in filled if re.search(r"\d[:.]\d\d|\d{10}", line[:90]) and re.match(opening, line)]
    if not messages:
        return
    opens_with_message = messages[0] == filled[0]
    if len(messages) == 1:  # a post may open with "09:30 Update:", but hardly with brackets, seconds or a date
        has_full_stamp = bool(re.match(r"\W?\[|.*?\d[-/.:]\d+[-/.:]\d", messages[0][:40]))
        is_log = len(filled) <= 2 and opens_with_message and has_full_stamp
    else:
        is_log = 4 * len(messages) >= len(filled) or (opens_with_message and len(messages) >= 3)
    if is_log:
        raise NoTextError(
            f"{name} looks like a chat log, as its lines open with a time and a name: save it as a table with columns "
            f"for the time, the user and the text, or take {listing(columns)} as it is with --text (text=)"
        )
