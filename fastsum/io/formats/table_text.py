"""A table's rows as the text of CSV or JSON."""

import csv
import io
import math
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fastsum.io.columns import REFERENCES, Column, field, is_text, strings
from fastsum.io.formats.formulas import escaped, looks_escaped
from fastsum.io.values import as_json, as_text, edited, joined

_BARE_TYPES = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal, pa.types.is_null)
_ZERO_FRACTIONS = {"s": ".0", "ms": ".000", "us": ".000000", "ns": ".000000000"}


def _cells(column: Column) -> Column:
    """A column in a type that CSV can hold."""
    if any(is_bare(column.type) for is_bare in _BARE_TYPES):
        return column
    try:
        return as_text(column)
    except pa.ArrowException:
        return strings([None if value is None else as_json(value) for value in column.to_pylist()])


def _flat(table: pa.Table) -> pa.Table:
    """A table that CSV can hold: nested fields under dotted names, and lists as JSON."""
    for name in REFERENCES:
        for path in (f"{name}.id", f"{name}.text"):  # so that a retweet and its full text are found again
            if name in table.column_names and field(table, path).null_count < len(table):
                table = table.append_column(path, field(table, path))
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return pa.table(list(map(_cells, table.columns)), table.column_names)


def _with_edited_texts(table: pa.Table, edit: Callable[[Column], Column]) -> pa.Table:
    names = edit(strings(table.column_names)).to_pylist()
    return pa.table([edit(column) if is_text(column.type) else column for column in table.columns], names)


def _quoting_all_texts(table: pa.Table, delimiter: str) -> bytes:
    import pyarrow.csv

    sink = io.BytesIO()
    pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(delimiter=delimiter))
    return sink.getvalue()


def _quoting_where_needed(table: pa.Table, delimiter: str) -> bytes:
    sink = io.StringIO()
    writer = csv.writer(sink, delimiter=delimiter)
    writer.writerow(table.column_names)
    writer.writerows(zip(*(as_text(column).to_pylist() for column in table.columns), strict=True))
    return sink.getvalue().encode()


def table_csv(table: pa.Table, delimiter: str, *, exact: bool) -> bytes:
    """A table as CSV. Unless `exact`, text that a spreadsheet would run as a formula gets an apostrophe in front."""
    table = _flat(table)
    if not exact:
        return _quoting_all_texts(_with_edited_texts(table, escaped), delimiter)
    # Reading takes an apostrophe off only where all text is quoted, so one that is a post's own must not stand there.
    if any(is_text(column.type) and looks_escaped(as_text(column)).any() for column in table.columns):
        return _quoting_where_needed(table, delimiter)
    return _quoting_all_texts(table, delimiter)


def _inert(texts: Column) -> Column:
    texts = pc.replace_substring_regex(texts, r"\r\n?", "\n")
    texts = pc.replace_substring_regex(texts, r"[\x00-\x08\x0b-\x1f\x7f-\x{9f}]", "\ufffd")
    return escaped(texts)


def spreadsheet_csv(table: pa.Table) -> bytes:
    """CSV that is safe to open or print.

    Text that a spreadsheet would run as a formula gets an apostrophe in front, and control characters are replaced.
    """
    return _quoting_all_texts(_with_edited_texts(_flat(table), _inert), delimiter=",")


def _finite(value: Any) -> Any:
    """A value with None in place of NaN and infinity, which JSON does not have."""
    if isinstance(value, dict):
        return {key: _finite(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _json_values(column: pa.Array) -> Column:
    if pa.types.is_timestamp(column.type):
        iso = pc.replace_substring(as_text(column), " ", "T")
        return joined(['"', pc.replace_substring(iso, _ZERO_FRACTIONS[column.type.unit], ""), '"'])
    if pa.types.is_integer(column.type):
        return as_text(column)
    if is_text(column.type):
        return joined(['"', edited(as_text(column), r'["\\\x00-\x1f]', lambda text: as_json(text)[1:-1]), '"'])
    return strings([as_json(_finite(value)) for value in column.to_pylist()])


def json_objects(batch: pa.RecordBatch, separator: bytes) -> bytes:
    """Each row as an object. They are spelled a column at a time, which is many times faster than a row at a time."""
    pieces: list[Column | str] = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        before = ", " if pieces else "{"
        pieces += [f"{before}{as_json(name)}: ", _json_values(column).fill_null("null")]
    objects = joined([*pieces, "}"]).cast(pa.binary())
    return separator.join(objects.to_numpy(zero_copy_only=False))
