"""Worksheets."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum.io.columns import Column, blank_to_null, integers, is_text, numbers, strings, without_rows
from fastsum.io.fields.contents import listing
from fastsum.io.files import File
from fastsum.io.formats.headers import HEADER_ROWS, column_names, find_header, first_line, first_row, totals
from fastsum.io.schema import ReadOptions, log
from fastsum.io.tables import Frame

_FLAGS = strings(["true", "false"])


def _load(book: fastexcel.ExcelReader, sheet: str, **options: Any) -> pa.Table:
    """The cells of a sheet, with any header as a row like the others."""
    return pa.table(book.load_sheet(sheet, header_row=None, **options).to_arrow())


class _Worksheet(Frame):
    """Posts are read from the cells as text, and records are copied with the cells' own types."""

    def __init__(self, name: str, cells: pa.Table, values: Callable[[], pa.Table], options: ReadOptions) -> None:
        self._values = cache(values)
        super().__init__(name, "worksheet", cells, options)

    def own_column(self, name: str) -> Column | None:
        return self._typed(self._names.index(name)) if name in self._names else None

    def records(self, rows: Int64s) -> pa.Table:
        columns = [self._typed(at) for at in range(len(self._names))]
        return pa.table(columns, self._names).take(integers(rows))

    def _typed(self, at: int) -> Column:
        """A column in its cells' own type, or as text if they have several."""
        texts = self._table[at]
        values = self._values()[at] if len(texts) else texts
        mixes_flags_and_numbers = len(pc.unique(pc.is_in(texts.drop_null(), _FLAGS))) > 1
        if pa.types.is_primitive(values.type) and mixes_flags_and_numbers:
            return texts
        if pa.types.is_floating(values.type):
            with suppress(pa.ArrowInvalid):
                return values.cast(pa.int64())
        return texts if is_text(values.type) or values.null_count > texts.null_count else values


def _values(book: fastexcel.ExcelReader, sheet: str, *, skipped: int, rows: Int64s, cells: pa.Table) -> pa.Table:
    """These rows with the cells' own types. A column that has an error such as #NAME? has no one type, and is text."""
    untyped = {at: "string" for at, column in enumerate(cells.columns) if column.null_count == len(column)}
    length = int(rows[-1]) + 1 - skipped  # a label below the posts must not make a column of numbers text
    while True:
        try:
            values = _load(book, sheet, skip_rows=skipped, n_rows=length, schema_sample_rows=None, dtypes=untyped)
        except fastexcel.CalamineCellError as error:
            column = re.search(r"__UNNAMED__(\d+)", str(error))
            if column is None or int(column[1]) in untyped:
                return cells
            untyped[int(column[1])] = "string"
        else:
            return values.take(integers(rows - skipped))


def _lines(cells: pa.Table, rows: Int64s) -> Column:
    """These rows with commas between their cells."""
    return pc.binary_join_element_wise(*cells.take(integers(rows)).columns, ",", null_handling="replace")


def _guess_first_row(top: list[list[str]], rows: Int64s, name: str) -> tuple[int, bool]:
    """As `first_row`, for the first rows that are not empty, which are these `rows` of the sheet."""
    if any(sum(map(bool, cells)) != 1 for cells in top):
        return first_row(top)
    lines = dict(zip(rows.tolist(), map("".join, top), strict=False))
    line, is_header = first_line([lines.get(row, "") for row in range(max(lines) + 1)])
    first = list(lines).index(line)
    if first and not is_header:
        log.warning(f"{name}: skipped {''.join(top[0])[:60]!r} as a title")
    return first, is_header


def _sheet(book: fastexcel.ExcelReader, sheet: str, name: str, options: ReadOptions, *, guess: bool) -> Frame | None:
    """A sheet's posts, or None if it is empty, or names no column of text and that is not to be guessed."""

    cells = _load(book, sheet, skip_rows=0, dtypes="string")
    filled_cells_per_row = sum(numbers(blank_to_null(column).is_valid()) for column in cells.columns)
    rows = np.flatnonzero(filled_cells_per_row)
    filled = cells.take(integers(rows))
    top = [[cell or "" for cell in row.values()] for row in filled.slice(0, HEADER_ROWS).to_pylist()]
    header = find_header(top, options.get("text"))
    if header is None and not (guess and top):
        return None
    if header is None:
        first, is_header = _guess_first_row(top, rows, name)
    else:
        first = header
        is_header = True
    names = column_names(top[first] if is_header else [""] * len(top[first]))
    posts = filled.slice(first + is_header).rename_columns(names)
    post_rows = rows[first + is_header :]
    other_sheets = [other for other in book.sheet_names if other != sheet]
    if other_sheets:
        log.warning(f"{name}: read the sheet {sheet!r} and not {listing(other_sheets)}")

    def frame(posts: pa.Table, post_rows: Int64s) -> Frame:
        values = partial(_values, book, sheet, skipped=int(rows[first]) + is_header, rows=post_rows, cells=posts)
        return _Worksheet(name, posts, values, options)

    with_totals = frame(posts, post_rows)
    sums = totals(with_totals.mapping, posts.column, partial(_lines, posts))
    if not len(sums):
        return with_totals
    log.warning(f"{name}: skipped {_lines(posts, sums)[0].as_py()[:60]!r} as a row of totals")
    return frame(without_rows(posts, sums), np.delete(post_rows, sums))


def worksheet(file: File, options: ReadOptions) -> Frame | None:
    """The first sheet that names a column of text, or else the longest. None if all are empty."""
    try:
        with file.reading("a workbook"), file.open() as opened:
            book = fastexcel.read_excel(opened.read())
        for sheet in book.sheet_names:
            named = _sheet(book, sheet, file.name, options, guess=False)
            if named is not None:
                return named
        longest = max(book.sheet_names, key=lambda sheet: len(_load(book, sheet, skip_rows=0, dtypes="string")))
        return _sheet(book, longest, file.name, options, guess=True)
    except fastexcel.FastExcelError as error:
        raise InputError(f"{file.name} is no readable workbook: {str(error).splitlines()[0]}") from None
