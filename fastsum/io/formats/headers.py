"""The rows of a table that are not posts: titles, the header with its names, and totals."""

import re
from collections.abc import Callable, Sequence
from statistics import median_high

import numpy as np

from fastsum._util.arrays import Int64s
from fastsum.io.columns import Column, Get
from fastsum.io.fields.contents import is_sentence
from fastsum.io.fields.layouts import POST_NAMES, find_layout, plain_name
from fastsum.io.fields.mapping import ColumnMapping
from fastsum.io.values import is_present, matches

HEADER_ROWS = 20
_MAX_TITLES = 3
_LONGEST_NAME = 60
_NOT_IN_NAMES = re.compile(r"^\d{3}|^\d+[-/.:]\d|[!\U0001f000-\U0001faff]|[@#]\w|://")  # ids, dates and posts' signs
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


def _count_filled(rows: Sequence[Sequence[str]]) -> list[int]:
    """How many cells of each row are not blank."""
    return [sum(bool(cell.strip()) for cell in row) for row in rows]


def _is_name(cell: str) -> bool:
    return not is_sentence(cell) and not _NOT_IN_NAMES.search(cell)


def _names_text(row: Sequence[str], text: str | None) -> bool:
    short_cells = [cell if len(cell) <= _LONGEST_NAME or cell == text else "" for cell in row]
    return find_layout(column_names(short_cells), text) is not None


def find_header(rows: Sequence[Sequence[str]], text: str | None) -> int | None:
    """The fullest row that has a name for the text, or None."""
    filled = _count_filled(rows)
    candidates = [at for at, row in enumerate(rows) if _names_text(row, text)]
    if not candidates:
        return None
    header = max(candidates, key=lambda at: filled[at])
    # Below rows that are as full, the name of a column is only a word that somebody posted. A wide table may have one.
    as_full_above = sum(count >= filled[header] for count in filled[:header])
    return header if as_full_above <= (1 if filled[header] > 2 else 0) else None


def _is_name_above_numbers(column: Sequence[str]) -> bool:
    top, *below = (bool(re.match(r"\s*\d", cell)) for cell in column)
    return bool(below) and not top and all(below)


def first_row(rows: Sequence[Sequence[str]]) -> tuple[int, bool]:
    """Where a table with no known name begins, and whether that row is a header and not a post."""
    filled = _count_filled(rows)
    usual = median_high(filter(None, filled)) if any(filled) else 0
    first = next(at for at, count in enumerate(filled) if count >= usual or count > 2)
    as_wide = [row for row in rows[first:] if len(row) == len(rows[first])]
    is_header = any(map(_is_name_above_numbers, zip(*as_wide, strict=True))) or all(map(_is_name, rows[first]))
    return first, is_header


def first_line(lines: Sequence[str]) -> tuple[int, bool]:
    """As `first_row`, for one column. A title is set off by the only blank lines, or stands above the column's name."""
    filled = [at for at, line in enumerate(lines) if line.strip()] or [0]
    lines_before_gaps = [count for count in range(1, len(filled)) if filled[count] > filled[count - 1] + 1]
    max_titles = min(1 if _is_name(lines[filled[0]]) else _MAX_TITLES, len(filled) / 2)
    if len(lines_before_gaps) == 1 and lines_before_gaps[0] <= max_titles:
        filled = filled[lines_before_gaps[0] :]
    for at in filled[: _MAX_TITLES + 1]:
        if plain_name(lines[at]) in POST_NAMES:
            return at, True
    return filled[0], _is_name(lines[filled[0]].strip())


def totals(mapping: ColumnMapping, get: Get, lines: Callable[[Int64s], Column], *, is_live: bool = False) -> Int64s:
    """The rows that hold only a word such as "Total" and numbers. `lines` spells rows with their cells delimited.

    Where that word is the text, it may be a post. It is none if it ends the rows and lacks the time of the one before.
    The rows of a live table end only where a read happened to.
    """
    texts = list(map(get, mapping.paths(["text"])))
    times = list(map(get, mapping.paths(["created_at"])))
    if not any(column.null_count for column in (*texts, *times)):
        return np.empty(0, np.int64)
    may_be_totals = ~np.any([is_present(text) for text in texts], axis=0)
    if times and not is_live and not any(matches(text[-1:], r"\d")[0] for text in texts):
        *before_last, last = np.any([is_present(time[-2:]) for time in times], axis=0)
        may_be_totals[-1] |= all(before_last) and not last
    rows = np.flatnonzero(may_be_totals)
    return rows[matches(lines(rows), _TOTALS)] if len(rows) else rows
