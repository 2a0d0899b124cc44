"""Write chosen records: the input's own bytes where the format stays the same, and through a table where it changes."""

import codecs
import csv
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import IO, Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.parallel import thread_map
from fastsum._util.wording import counted
from fastsum.io.atomic import atomic_path
from fastsum.io.columns import REFERENCES, Column, field, is_text, strings
from fastsum.io.compressions import COMPRESSIONS
from fastsum.io.files import extension
from fastsum.io.formats.formulas import escaped, looks_escaped
from fastsum.io.formats.json_records import JsonDocument, JsonLines
from fastsum.io.part import Part
from fastsum.io.quotes import Withheld, may_cite
from fastsum.io.rows import RowFile
from fastsum.io.schema import log
from fastsum.io.tables import StandardTable
from fastsum.io.values import as_json, as_text, common_type, edited, joined

ChosenRows: TypeAlias = Sequence[tuple[Part, Int64s]]

_DELIMITED = {".csv": ",", ".tsv": "\t"}
_EXTENSIONS = (".parquet", *_DELIMITED, ".jsonl", ".ndjson", ".json", ".js", ".txt")
_PIECE, _BATCH = 1 << 22, 1 << 12


class _Records(StandardTable):
    """Records that are only written."""

    def records(self, rows: Int64s) -> pa.Table:
        return self._table


def check_format(path: str | os.PathLike[str], format: str | None) -> None:
    name = os.fspath(path)
    if format not in (None, "csv"):
        raise InputError(f"format must be 'csv', for a spreadsheet, or None to go by the extension, not {format!r}")
    allowed = (".csv",) if format else _EXTENSIONS
    if extension(name) not in allowed or (extension(name) == ".parquet" and not name.lower().endswith(".parquet")):
        raise InputError(f"cannot tell how to write {name}: its extension must be one of {', '.join(allowed)}")


def _flat(table: pa.Table) -> pa.Table:
    """A table that CSV can hold: nested fields under dotted names, and lists as JSON."""
    for path in (f"{name}.{key}" for name in REFERENCES if name in table.column_names for key in ("id", "text")):
        if (values := field(table, path)).null_count < len(table):
            table = table.append_column(path, values)  # so that a retweet and its full text are found again
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    plain = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal, pa.types.is_null)
    columns = [column if any(test(column.type) for test in plain) else _spelled(column) for column in table.columns]
    return pa.table(columns, table.column_names)


def _spelled(column: Column) -> Column:
    try:
        return as_text(column)
    except pa.ArrowException:
        return strings([None if value is None else as_json(value) for value in column.to_pylist()])


def _csv(table: pa.Table, delimiter: str = ",") -> bytes:
    import pyarrow.csv

    sink = io.BytesIO()
    pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(delimiter=delimiter))
    return sink.getvalue()


def _exact_csv(table: pa.Table, delimiter: str) -> bytes:
    """If a cell's own apostrophe looks like one of ours, cells are quoted only where needed, which shows it is not."""
    if not any(is_text(column.type) and looks_escaped(as_text(column)).any() for column in table.columns):
        return _csv(table, delimiter)
    sink = io.StringIO()
    rows = zip(*(as_text(column).to_pylist() for column in table.columns), strict=True)
    csv.writer(sink, delimiter=delimiter).writerows(chain([table.column_names], rows))
    return sink.getvalue().encode()


def _inert(texts: Column) -> Column:
    texts = pc.replace_substring_regex(texts, r"\r\n?", "\n")
    texts = pc.replace_substring_regex(texts, r"[\x00-\x08\x0b-\x1f\x7f-\x{9f}]", "\ufffd")
    return escaped(texts)


def _edited(table: pa.Table, edit: Callable[[Column], Column]) -> pa.Table:
    names = edit(strings(table.column_names)).to_pylist()
    return pa.table([edit(column) if is_text(column.type) else column for column in table.columns], names)


def spreadsheet_csv(table: pa.Table) -> bytes:
    """CSV that is safe to open or print.

    Text that a spreadsheet would run as a formula gets an apostrophe in front, and control characters are replaced.
    """
    return _csv(_edited(_flat(table), _inert))


def _table(chosen: ChosenRows, withheld: Withheld) -> pa.Table:
    tables = [withheld.table(part.records(rows)) for part, rows in chosen]
    if all(table.schema == tables[0].schema for table in tables):
        return pa.concat_tables(tables)
    columns = {}
    for name in dict.fromkeys(name for table in tables for name in table.column_names):
        pieces = common_type([table[name] if name in table.column_names else pa.nulls(len(table)) for table in tables])
        columns[name] = pa.concat_tables(pa.table({name: piece}) for piece in pieces)[name]
    return pa.table(columns)


def _json_records(chosen: ChosenRows, withheld: Withheld, separator: str) -> Iterator[bytes]:
    """Runs of records, with the separator between those of a run."""
    for part, rows in chosen:
        if isinstance(part, RowFile) and isinstance(part.format, JsonLines):
            lines = (line for chosen in part.chosen(rows) for line in part.format.trimmed(*chosen))
            while some := list(islice(lines, _BATCH)):
                yield separator.encode().join(withheld.lines(some))
        else:
            batches = withheld.table(part.records(rows)).to_batches(_BATCH)
            yield from thread_map(partial(_json_objects, separator), filter(len, batches))


def _json_objects(separator: str, batch: pa.RecordBatch) -> bytes:
    """Spelled a column at a time, which is many times faster than a record at a time."""
    keys = (f"{', ' if at else '{'}{as_json(name)}: " for at, name in enumerate(batch.schema.names))
    values = (_json_values(column).fill_null("null") for column in batch.columns)
    objects = joined([*chain(*zip(keys, values, strict=True)), "}"]).cast(pa.binary())
    return separator.encode().join(objects.to_numpy(zero_copy_only=False))


def _json_values(column: pa.Array) -> Column:
    if pa.types.is_timestamp(column.type):
        zeros = "." + "0" * max(1, 3 * ("s", "ms", "us", "ns").index(column.type.unit))
        return joined(['"', pc.replace_substring(pc.replace_substring(as_text(column), " ", "T"), zeros, ""), '"'])
    if pa.types.is_integer(column.type):
        return as_text(column)
    if is_text(column.type):
        return joined(['"', edited(as_text(column), r'["\\\x00-\x1f]', lambda text: as_json(text)[1:-1]), '"'])
    return strings([as_json(_finite(value)) for value in column.to_pylist()])


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {key: _finite(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and value - value != 0 else value


def _json(chosen: ChosenRows, withheld: Withheld, kind: str) -> Iterator[bytes]:
    """Lines, or for .json and .js an array, unless the input with that extension was not one either."""
    source = chosen[0][0].format if isinstance(chosen[0][0], RowFile) else None
    array = source.is_array if isinstance(source, JsonDocument) else not isinstance(source, JsonLines)
    if kind in (".jsonl", ".ndjson") or not array:
        yield from (record + b"\n" for record in _json_records(chosen, withheld, "\n"))
        return
    yield (source.preamble if isinstance(source, JsonDocument) and kind == ".js" else b"") + b"["
    for at, record in enumerate(_json_records(chosen, withheld, ",\n")):
        yield b",\n"[not at :] + record
    yield b"\n]\n"


def _rows(part: RowFile, rows: Int64s, withheld: Withheld, exact: bool) -> Iterator[bytes]:
    """Rows of CSV or plain text as the file has them, but for withheld quotes and the apostrophes before formulas."""
    chosen, citing = (row for row, _ in part.chosen(rows)), list(filter(may_cite, part.names()))
    source = part.format
    assert source is not None
    while some := list(islice(chosen, _BATCH)):
        suspects = withheld.suspects(pa.array(some, pa.large_string()))
        if citing:
            cells = pa.table(source.parse(source.cut(b"".join(some), True), citing).fields)
            suspects |= withheld.suspect_rows(cells) if len(cells) == len(some) else True
        for row, is_suspect in zip(some, suspects, strict=True):
            yield source.copied(row, exact, withheld.record if is_suspect else None)


def _copied(chosen: ChosenRows, withheld: Withheld, kind: str, exact: bool) -> Iterable[bytes] | None:
    """The input's own header and rows in its own encoding, if all files are alike and of the kind asked for."""
    files = [(part, rows) for part, rows in chosen if isinstance(part, RowFile)]
    styles = {(part.format and (part.format.kind, part.format.header), part.encoding) for part, _ in files}
    if len(files) < len(chosen) or len(styles) > 1:
        return None
    first = files[0][0]
    if first.format is None or kind not in (first.format.extension, extension(first.file.name)) or first.format.sampled:
        return None
    ending = b"\r\n" if first.format.header.endswith(b"\r\n") else b"\n"
    is_exact = exact or kind not in _DELIMITED
    header = first.format.copied(first.format.header, is_exact)
    rows = (row for part, chosen in files for row in _rows(part, chosen, withheld, is_exact))
    ended = (row if row.endswith(b"\n") else row + ending for row in rows)
    lines = (line.decode(errors="replace") for line in chain([header], ended))
    return codecs.iterencode(lines, first.encoding)


def _content(chosen: ChosenRows, withheld: Withheld, kind: str, format: str | None, exact: bool) -> Iterable[bytes]:
    if format == "csv":
        return [codecs.BOM_UTF8, spreadsheet_csv(_table(chosen, withheld))]  # without the mark, Excel misreads UTF-8
    if kind not in (*_DELIMITED, ".txt"):
        return _json(chosen, withheld, kind)
    if (copied := _copied(chosen, withheld, kind, exact)) is not None:
        return copied
    if kind == ".txt":
        raise InputError("a .txt file cannot hold these records whole: write .csv, .jsonl or .parquet")
    table = _flat(_table(chosen, withheld))
    return [_exact_csv(table, _DELIMITED[kind]) if exact else _csv(_edited(table, escaped), _DELIMITED[kind])]


def _pieces(content: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, a few megabytes at a time, and at least once."""
    gathered = bytearray()
    for data in content:
        gathered += data
        while len(gathered) > _PIECE:
            yield bytes(gathered[:_PIECE])
            del gathered[:_PIECE]
    yield bytes(gathered)


def _compressed(opener: Callable[[IO[bytes], str], Any], piece: bytes) -> bytes:
    """In each of the formats, compressed streams that follow each other are one file."""
    with opener(sink := io.BytesIO(), "wb") as stream:
        stream.write(piece)
    return sink.getvalue()


def write_records(
    chosen: ChosenRows,
    path: str | os.PathLike[str],
    format: str | None,
    exact: bool,
    withheld: Withheld,
    added: pa.Table | None,
) -> None:
    """A column that is `added` gets a prefix if the records have one of that name."""
    name = os.fspath(path).lower()
    if added is not None:
        table = _table(chosen, withheld)
        for key, column in zip(added.column_names, added.columns, strict=True):
            while key in table.column_names:
                key = f"fastsum_{key}"
            table = table.append_column(key, column)
        chosen = [(_Records(table), np.arange(len(table)))]
    compression = COMPRESSIONS.get(os.path.splitext(name)[1])
    try:
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            if extension(name) == ".parquet":
                import pyarrow.parquet as pq

                pq.write_table(_table(chosen, withheld), file)
            else:
                pieces = _pieces(_content(chosen, withheld, extension(name), format, exact))
                if compression:
                    pieces = thread_map(partial(_compressed, compression[1]), pieces, ahead=2)
                file.writelines(pieces)
    except (OSError, pa.ArrowException, ValueError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"cannot write {os.fspath(path)}: {error}") from None
    if withheld.count:
        log.info(
            f"In {counted(withheld.count, 'record')}, wrote only the id of a quoted post that is private or deleted"
        )
