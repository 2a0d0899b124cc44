"""Worksheets."""

from functools import reduce

import fastexcel
import pyarrow as pa
import pyarrow.compute as pc

from fastsum.errors import InputError
from fastsum.io.columns import blank_to_null
from fastsum.io.files import File
from fastsum.io.layouts import HEADER_ROWS, column_names, find_header
from fastsum.io.mapping import listing, no_text
from fastsum.io.schema import ReadOptions, log
from fastsum.io.tables import Frame, Posts


def _filled_rows(book: fastexcel.ExcelReader, sheet: str) -> pa.Table:
    table = pa.table(book.load_sheet(sheet, header_row=None, dtypes="string").to_arrow())
    filled = [blank_to_null(column).is_valid() for column in table.columns]
    return table.filter(reduce(pc.or_, filled)) if filled else table


def worksheet(file: File, options: ReadOptions) -> Frame | Posts:
    """The first sheet that has a column of text."""
    text, seen = options.get("text"), list[str]()
    try:
        book = fastexcel.read_excel(file.path.read_bytes())
        for sheet in book.sheet_names:
            table = _filled_rows(book, sheet)
            top = [[cell or "" for cell in row.values()] for row in table.slice(0, HEADER_ROWS).to_pylist()]
            if (header := find_header(top, text)) is None:
                seen += filter(None, max(top, key=lambda row: sum(map(bool, row)), default=[]))
                continue
            if others := [other for other in book.sheet_names if other != sheet]:
                log.warning(f"{file.name}: read the sheet {sheet!r} and not {listing(others)}")
            posts = table.slice(header + 1).rename_columns(column_names(top[header]))
            return Frame(file.name, "worksheet", posts, options, untyped=True)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{file.name} is no readable workbook ({cause}): if it is a zip archive, unpack it") from None
    if seen:
        raise no_text(file.name, seen, text)
    return Posts.of([])
