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
from fastsum.io.schema import ReadOptions, log, no_posts
from fastsum.io.tables import Frame, StandardTable
from fastsum.io.values import joined

_FLAGS = strings(["true", "false"])


def _load(book: fastexcel.ExcelReader, sheet: str, skipped: int, **options: Any) -> pa.Table:
    return pa.table(book.load_sheet(sheet, header_row=None, skip_rows=skipped, **options).to_arrow())


class _Worksheet(Frame):
    """Posts are read from the cells as text, and records are copied with the cells' own types."""

    def __init__(self, name: str, cells: pa.Table, values: Callable[[], pa.Table], options: ReadOptions) -> None:
        self._values = cache(values)
        super().__init__(name, "worksheet", cells, options)

    def own_column(self, name: str) -> Column | None:
        return self._typed(self._names.index(name)) if name in self._names else None

    def records(self, rows: Int64s) -> pa.Table:
        return pa.table(list(map(self._typed, range(len(self._names)))), self._names).take(integers(rows))

    def _typed(self, at: int) -> Column:
        column = self._values()[at] if len(self._table) else self._table[at]
        if pa.types.is_primitive(column.type) and len(pc.unique(pc.is_in(self._table[at].drop_null(), _FLAGS))) > 1:
            return self._table[at]
        if pa.types.is_floating(column.type):
            with suppress(pa.ArrowInvalid):
                return column.cast(pa.int64())
        return self._table[at] if is_text(column.type) or column.null_count > self._table[at].null_count else column


def _values(book: fastexcel.ExcelReader, sheet: str, skipped: int, rows: Int64s, cells: pa.Table) -> pa.Table:
    """These rows with the cells' own types. A column that has an error such as #NAME? has no one type, and is text."""
    untyped = {at: "string" for at, column in enumerate(cells.columns) if column.null_count == len(column)}
    length = int(rows[-1]) + 1 - skipped  # a label below the posts must not make a column of numbers text
    while True:
        try:
            values = _load(book, sheet, skipped, n_rows=length, schema_sample_rows=None, dtypes=untyped)
        except fastexcel.CalamineCellError as error:
            column = re.search(r"__UNNAMED__(\d+)", str(error))
            if column is None or int(column[1]) in untyped:
                return cells
            untyped[int(column[1])] = "string"
        else:
            return values.take(integers(rows - skipped))


def _lines(cells: pa.Table, rows: Int64s) -> Column:
    return joined([part for column in cells.take(integers(rows)).columns for part in (column.fill_null(""), ",")][:-1])


def _sheet(book: fastexcel.ExcelReader, sheet: str, name: str, options: ReadOptions, guess: bool) -> Frame | None:
    cells = _load(book, sheet, 0, dtypes="string")
    rows = np.flatnonzero(sum(numbers(blank_to_null(column).is_valid()) for column in cells.columns))
    table = cells.take(integers(rows))
    top = [[cell or "" for cell in row.values()] for row in table.slice(0, HEADER_ROWS).to_pylist()]
    header = find_header(top, options.get("text"))
    if header is None and not (guess and top):
        return None
    at, is_header = first_row(top) if header is None else (header, True)
    if header is None and all(sum(map(bool, row)) == 1 for row in top):
        lines = dict(zip(rows.tolist(), map("".join, top), strict=False))
        line, is_header = first_line([lines.get(row, "") for row in range(max(lines) + 1)])
        if (at := list(lines).index(line)) and not is_header:
            log.warning(f"{name}: skipped {''.join(top[0])[:60]!r} as a title")
    names, start = column_names(top[at] if is_header else [""] * len(top[at])), at + is_header
    posts = table.slice(start).rename_columns(names)
    if others := [other for other in book.sheet_names if other != sheet]:
        log.warning(f"{name}: read the sheet {sheet!r} and not {listing(others)}")
    values, rows = partial(_values, book, sheet, int(rows[at]) + is_header), rows[start:]
    read = _Worksheet(name, posts, partial(values, rows, posts), options)
    if not len(sums := totals(read.mapping, posts.column, partial(_lines, posts))):
        return read
    log.warning(f"{name}: skipped {_lines(posts, sums)[0].as_py()[:60]!r} as a row of totals")
    posts, rows = without_rows(posts, sums), np.delete(rows, sums)
    return _Worksheet(name, posts, partial(values, rows, posts), options)


def worksheet(file: File, options: ReadOptions) -> Frame | StandardTable:
    """The first sheet that names a column of text, or else the longest."""
    try:
        with file.reading("a workbook"), file.open() as opened:
            book = fastexcel.read_excel(opened.read())
        named = next(filter(None, (_sheet(book, s, file.name, options, False) for s in book.sheet_names)), None)
        if named is not None:
            return named
        longest = max(book.sheet_names, key=lambda sheet: len(_load(book, sheet, 0, dtypes="string")))
        return _sheet(book, longest, file.name, options, True) or StandardTable(no_posts())
    except fastexcel.FastExcelError as error:
        raise InputError(f"{file.name} is no readable workbook: {str(error).splitlines()[0]}") from None
