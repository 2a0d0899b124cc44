"""Tell from a file's first lines whether it is delimited text, with which delimiter, and where its header is."""

import csv
import io
import re
from itertools import islice
from typing import NamedTuple

import numpy as np

from fastsum.io.fields.layouts import USUAL_NAMES, find_layout, plain_name
from fastsum.io.formats.blocks import Format
from fastsum.io.formats.csv_records import SAMPLE_BYTES, Csv
from fastsum.io.formats.headers import HEADER_ROWS, find_header, first_line, first_row

_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"  # for a table of one column, whose commas are punctuation
_SENTIMENT140 = ("polarity", "id", "date", "query", "user", "text")
_SENTIMENT140_ROW = re.compile(r'"?[024]"?,[^,]+,"?\w{3} \w{3} \d\d \d\d:\d\d:\d\d \w+ \d{4}"?,')


class _TableStart(NamedTuple):
    """One reading of a file's first lines."""

    delimiter: str
    rows: list[list[str]]  # each line's cells
    first: int  # the line of the header, or else of the first post
    has_header: bool

    @property
    def width(self) -> int:
        return len(self.rows[self.first])


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line.strip("\r\n")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def _by_known_names(tables: dict[str, list[list[str]]], text: str | None) -> _TableStart | None:
    """The reading with the widest header that has a name for the text. `tables` has the rows for each delimiter."""
    starts = []
    for delimiter, rows in tables.items():
        header = find_header(rows, text)
        if header is not None:
            starts.append(_TableStart(delimiter, rows, header, has_header=True))
    return max(starts, key=lambda start: start.width, default=None)


def _by_widest_rows(tables: dict[str, list[list[str]]]) -> _TableStart:
    """The reading whose usual row has the most cells."""
    delimiter = max(tables, key=lambda mark: np.median([len(row) for row in tables[mark] if row] or [0]))
    return _TableStart(delimiter, tables[delimiter], *first_row(tables[delimiter]))


def _as_one_column(lines: list[str]) -> _TableStart:
    first, has_header = first_line([line.replace('""', "") for line in lines])
    return _TableStart(_NO_DELIMITER, [[line.strip()] for line in lines], first, has_header)


def _is_one_column(start: _TableStart, lines: list[str]) -> bool:
    """Whether the delimiter is missing, or only the punctuation of sentences."""
    widths = {len(row) for row in start.rows if row}
    is_spaced = all(line.count(start.delimiter) == line.count(f"{start.delimiter} ") for line in lines)
    return is_spaced and (len(widths) > 1 or widths == {1})


def _is_surely_table(start: _TableStart, lines: list[str], *, opens_with_names: bool) -> bool:
    """Whether lines are rows, though the file's name does not say so. Sentences have a space after their commas."""
    is_spaced = f"{start.delimiter} " in lines[start.first]
    are_alike = sum(len(row) == start.width for row in start.rows) > max(2, 0.75 * len(lines))
    if opens_with_names and start.width > 1 and (are_alike or not is_spaced):
        return True
    min_width = 2 if start.delimiter == "\t" else 3
    return are_alike and start.width >= min_width and not is_spaced


def recognize_csv(head: bytes, text: str | None, *, is_named_csv: bool) -> Csv | None:
    """The format of the table that `head` begins, or None for plain text."""
    raw_lines = list(islice(io.BytesIO(head[:SAMPLE_BYTES]), HEADER_ROWS))
    lines = [line.decode(errors="replace") for line in raw_lines]
    if _SENTIMENT140_ROW.match(lines[0]):
        return Csv(head, ",", _SENTIMENT140, kind="Sentiment140 CSV")
    tables = {delimiter: [_split(line, delimiter) for line in lines] for delimiter in _DELIMITERS}
    first_filled = next((at for at, line in enumerate(lines) if line.strip()), 0)
    is_text_a_position = text is not None and re.fullmatch(r"column\d+", text) and text not in lines[first_filled]

    named = None if is_text_a_position else _by_known_names(tables, text)
    start = named or _by_widest_rows(tables)
    if not named and is_named_csv and text is None and _is_one_column(start, lines):
        start = _as_one_column(lines)
    opens_with_names = named is not None and named.first == first_filled
    if not (is_named_csv or is_text_a_position or _is_surely_table(start, lines, opens_with_names=opens_with_names)):
        return None

    delimiter = start.delimiter if start.width > 1 else _NO_DELIMITER
    titles = b"".join(raw_lines[: start.first])
    if is_text_a_position or not start.has_header:
        return Csv(head, delimiter, [""] * start.width, preamble=titles)
    header = raw_lines[start.first]
    return Csv(head, delimiter, start.rows[start.first], preamble=titles + header, header=header)


def continued(header: bytes, head: bytes, suggested: Format) -> Format:
    """The format of a file that goes on from one with this header, given what its `head` alone has `suggested`.

    Short posts can look like names, so it takes mostly known ones, or a text's among other columns, for a new header.
    """
    line = header.decode(errors="replace")
    delimiter = max(_NO_DELIMITER + _DELIMITERS, key=lambda mark: len(_split(line, mark)))
    names = _split(line, delimiter)
    known_names = USUAL_NAMES | set(map(plain_name, names))
    are_mostly_known = 2 * sum(plain_name(name) in known_names for name in suggested.names) > len(suggested.names)
    is_other_table = len(suggested.names) != len(names) and find_layout(suggested.names) is not None
    if suggested.sampled or (suggested.header and (are_mostly_known or is_other_table)):
        return suggested
    return Csv(head, delimiter, names, header=header)
