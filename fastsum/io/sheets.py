"""Worksheets."""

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
from fastsum.io.columns import Column, blank_to_null, integers, is_text, numbers, strings
from fastsum.io.files import File
from fastsum.io.layouts import HEADER_ROWS, column_names, find_header
from fastsum.io.mapping import listing, no_text
from fastsum.io.schema import ReadOptions, log
from fastsum.io.tables import Frame, Posts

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


def _values(book: fastexcel.ExcelReader, sheet: str, header: int, rows: Int64s, cells: pa.Table) -> pa.Table:
    empty = {at: "string" for at, column in enumerate(cells.columns) if column.null_count == len(column)}
    return _load(book, sheet, header + 1, schema_sample_rows=None, dtypes=empty).take(integers(rows - header - 1))


def worksheet(file: File, options: ReadOptions) -> Frame | Posts:
    """The first sheet that has a column of text."""
    text, seen = options.get("text"), list[str]()
    try:
        book = fastexcel.read_excel(file.path.read_bytes())
        for sheet in book.sheet_names:
            cells = _load(book, sheet, 0, dtypes="string")
            rows = np.flatnonzero(sum(numbers(blank_to_null(column).is_valid()) for column in cells.columns))
            table = cells.take(integers(rows))
            top = [[cell or "" for cell in row.values()] for row in table.slice(0, HEADER_ROWS).to_pylist()]
            if (header := find_header(top, text)) is None:
                seen += filter(None, max(top, key=lambda row: sum(map(bool, row)), default=[]))
                continue
            if others := [other for other in book.sheet_names if other != sheet]:
                log.warning(f"{file.name}: read the sheet {sheet!r} and not {listing(others)}")
            posts = table.slice(header + 1).rename_columns(column_names(top[header]))
            return _Worksheet(
                file.name, posts, partial(_values, book, sheet, int(rows[header]), rows[header + 1 :], posts), options
            )
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{file.name} is no readable workbook ({cause}): if it is a zip archive, unpack it") from None
    if seen:
        raise no_text(file.name, seen, text)
    return Posts.of([])
