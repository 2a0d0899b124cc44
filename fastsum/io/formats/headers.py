"""The rows of a table that are not posts: titles, the header with its names, and totals."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from fastsum._util.arrays import Int64s
from fastsum.io.columns import Column
from fastsum.io.fields.contents import is_sentence
from fastsum.io.fields.layouts import POST_NAMES, find_layout, plain_name
from fastsum.io.fields.mapping import ColumnMapping
from fastsum.io.values import is_present, matches

HEADER_ROWS, _TITLES = 20, 3
_TOTALS = (
    r'(?i)^[\s",;|]*((grand |sub)?total[es]?|sum|summe|gesamt|totaal|итого|合计|合計)[ :"]*[,;|\t]'
    r'[\s",;|]*-?\d[\d.%]*([\s",;|]+[\d.%-][\d.%]*)*[\s",;|]*$'
)


def column_names(header: Sequence[str]) -> list[str]:
    """A header's cells as names. One that is empty or a repeat is named by its position: `column3`."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column{position}"
        while name in names:
            name += f"_{position}"
        names[name] = None
    return list(names)


def _filled(rows: Sequence[Sequence[str]]) -> list[int]:
    return [sum(bool(cell.strip()) for cell in row) for row in rows]


def find_header(rows: Sequence[Sequence[str]], text: str | None) -> int | None:
    """The row that has a name for the text."""
    filled = _filled(rows)
    plain = (["" if len(cell) > 60 and cell != text else cell for cell in row] for row in rows)
    headers = [at for at, row in enumerate(plain) if find_layout(column_names(row), text)]
    best = max(headers, key=filled.__getitem__, default=None)
    # Below a row that is as full, the name of a column is only a word that somebody posted.
    return None if best is None or sum(count >= filled[best] for count in filled[:best]) > (filled[best] > 2) else best


def first_row(rows: Sequence[Sequence[str]]) -> tuple[int, bool]:
    """Where a table with no known name begins, and whether that row is a header and not a post."""
    filled = _filled(rows)
    usual = sorted(filter(None, filled))[sum(map(bool, filled)) // 2] if any(filled) else 0
    at = next(at for at, count in enumerate(filled) if count >= usual or count > 2)
    columns = zip(*(row for row in rows[at:] if len(row) == len(rows[at])), strict=True)
    starts = [[bool(re.match(r"\s*\d", cell)) for cell in column] for column in columns]
    if any(len(digits) > 1 and not digits[0] and all(digits[1:]) for digits in starts):
        return at, True
    return at, all(map(_is_name, rows[at]))


def totals(
    mapping: ColumnMapping, get: Callable[[str], Column], lines: Callable[[Int64s], Column], endless: bool = False
) -> Int64s:
    """The rows that hold only a word such as "Total" and numbers. `lines` spells rows with their cells delimited.

    Where that word is the text, it may be a post. It is none if it ends the rows and lacks the time of the one before.
    The rows of an `endless` table end only where a read happened to.
    """
    texts, times = (list(map(get, mapping.paths([name]))) for name in ("text", "created_at"))
    if not any(column.null_count for column in (*texts, *times)):
        return np.empty(0, np.int64)
    lacking = np.all([~is_present(text) for text in texts], axis=0)
    if times and not endless and not any(matches(text[-1:], r"\d")[0] for text in texts):
        timed = np.any([is_present(time[-2:]) for time in times], axis=0)
        lacking[-1] |= not timed[-1] and timed[:-1].all()
    rows = np.flatnonzero(lacking)
    return rows[matches(lines(rows), _TOTALS)] if len(rows) else rows


def _is_name(cell: str) -> bool:
    return not is_sentence(cell) and not re.search(r"^\d{3}|^\d+[-/.:]\d|[!\U0001f000-\U0001faff]|[@#]\w|://", cell)


def first_line(lines: Sequence[str]) -> tuple[int, bool]:
    """The same for one column. A title is set off by the only blank lines, or stands above the column's name."""
    filled = [at for at, line in enumerate(lines) if line.strip()] or [0]
    gaps = [count for count, at in enumerate(filled) if count and at > filled[count - 1] + 1]
    is_title = len(gaps) == 1 and gaps[0] <= min(1 if _is_name(lines[filled[0]]) else _TITLES, len(filled) / 2)
    top = filled[gaps[0] if is_title else 0 :][: _TITLES + 1]
    named = [at for at in top if plain_name(lines[at]) in POST_NAMES]
    return (named[0], True) if named else (top[0], _is_name(lines[top[0]].strip()))
