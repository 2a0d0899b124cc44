"""Write chosen records: the input's own bytes where the format stays the same, and through a table where it changes."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.parallel import thread_map
from fastsum._util.wording import counted
from fastsum.io.atomic import atomic_path
from fastsum.io.columns import concatenated
from fastsum.io.compressions import COMPRESSIONS, Opener
from fastsum.io.files import extension
from fastsum.io.formats.blocks import Format
from fastsum.io.formats.json_records import JsonDocument, JsonLines
from fastsum.io.formats.table_text import json_objects, spreadsheet_csv, table_csv
from fastsum.io.part import Part
from fastsum.io.quotes import Withheld, may_cite
from fastsum.io.rows import RowFile, batched
from fastsum.io.schema import log
from fastsum.io.tables import StandardTable
from fastsum.io.values import common_type

ChosenRows: TypeAlias = Sequence[tuple[Part, Int64s]]
"""One or more parts, each with the rows to take from it."""

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_EXTENSIONS = (".parquet", *_DELIMITERS, ".jsonl", ".ndjson", ".json", ".js", ".txt")
_COMPRESSED_AT_ONCE = 1 << 22  # bytes
_RECORDS_AT_ONCE = 1 << 12


class _WholeTable(StandardTable):
    """Records that have been chosen already, and are only written."""

    def records(self, rows: Int64s) -> pa.Table:
        return self._table


def check_format(path: str | os.PathLike[str], format: str | None) -> None:
    """Refuse a format that is unknown, or a path whose extension does not fit it."""
    name = os.fspath(path)
    if format not in (None, "csv"):
        raise InputError(f"format must be 'csv', for a spreadsheet, or None to go by the extension, not {format!r}")
    allowed = (".csv",) if format else _EXTENSIONS
    is_compressed_parquet = extension(name) == ".parquet" and not name.lower().endswith(".parquet")
    if extension(name) not in allowed or is_compressed_parquet:
        raise InputError(f"cannot tell how to write {name}: its extension must be one of {', '.join(allowed)}")


def _table(chosen: ChosenRows, withheld: Withheld) -> pa.Table:
    """The records as one table, with the columns of all the parts."""
    tables = [withheld.table(part.records(rows)) for part, rows in chosen]
    if all(table.schema == tables[0].schema for table in tables):
        return pa.concat_tables(tables)
    columns = {}
    for name in dict.fromkeys(name for table in tables for name in table.column_names):
        pieces = [table[name] if name in table.column_names else pa.nulls(len(table)) for table in tables]
        columns[name] = concatenated(common_type(pieces))
    return pa.table(columns)


def _with_columns(table: pa.Table, added: pa.Table) -> pa.Table:
    """A table with more columns. One whose name is taken gets a prefix."""
    for name, column in zip(added.column_names, added.columns, strict=True):
        while name in table.column_names:
            name = f"fastsum_{name}"
        table = table.append_column(name, column)
    return table


def _json_records(chosen: ChosenRows, withheld: Withheld, separator: bytes) -> Iterator[bytes]:
    """Runs of records, with the separator between those of a run."""
    for part, rows in chosen:
        if isinstance(part, RowFile) and isinstance(part.format, JsonLines):
            lines = (line for record, places in part.chosen(rows) for line in part.format.trimmed(record, places))
            for batch in batched(lines, _RECORDS_AT_ONCE):
                yield separator.join(withheld.lines(batch))
        else:
            batches = withheld.table(part.records(rows)).to_batches(_RECORDS_AT_ONCE)
            yield from thread_map(partial(json_objects, separator=separator), filter(len, batches))


def _json(chosen: ChosenRows, withheld: Withheld, kind: str) -> Iterator[bytes]:
    """Lines, or for .json and .js an array, unless the input was JSON and not an array either."""
    first_part, _ = chosen[0]
    source = first_part.format if isinstance(first_part, RowFile) else None
    was_array = source.is_array if isinstance(source, JsonDocument) else not isinstance(source, JsonLines)
    if kind in (".jsonl", ".ndjson") or not was_array:
        for run in _json_records(chosen, withheld, separator=b"\n"):
            yield run
            yield b"\n"
        return
    if kind == ".js" and isinstance(source, JsonDocument):
        yield source.preamble
    yield b"["
    for number, run in enumerate(_json_records(chosen, withheld, separator=b",\n")):
        yield b",\n" if number else b"\n"
        yield run
    yield b"\n]\n"


def _copied_rows(part: RowFile, rows: Int64s, withheld: Withheld, *, exact: bool) -> Iterator[bytes]:
    """Rows of CSV or plain text as the file has them, but for withheld quotes and the apostrophes before formulas."""
    assert part.format is not None
    citing_columns = list(filter(may_cite, part.names()))
    for batch in batched((record for record, _ in part.chosen(rows)), _RECORDS_AT_ONCE):
        suspects = withheld.suspects(pa.array(batch, pa.large_string()))
        if citing_columns:
            cells = part.format.parse_records(batch, citing_columns)
            suspects |= withheld.suspect_rows(cells) if len(cells) == len(batch) else True
        for record, is_suspect in zip(batch, suspects, strict=True):
            yield part.format.copied(record, exact=exact, edit=withheld.record if is_suspect else None)


def _format_to_copy(chosen: ChosenRows, kind: str) -> tuple[Format, str] | None:
    """The input's format and encoding, if all its files share those and a header, and are of the kind asked for."""
    files = [part for part, _ in chosen if isinstance(part, RowFile)]
    styles = {(file.format and (file.format.kind, file.format.header), file.encoding) for file in files}
    if len(files) < len(chosen) or len(styles) > 1:
        return None
    first = files[0]
    if first.format is None or first.format.sampled or kind not in (first.format.extension, extension(first.file.name)):
        return None
    return first.format, first.encoding


def _copied_lines(chosen: ChosenRows, withheld: Withheld, format: Format, *, exact: bool) -> Iterator[bytes]:
    """The input's own header and rows, each with a line end."""
    line_end = b"\r\n" if format.header.endswith(b"\r\n") else b"\n"
    yield format.copied(format.header, exact=exact)
    for part, rows in chosen:
        assert isinstance(part, RowFile)
        for row in _copied_rows(part, rows, withheld, exact=exact):
            yield row if row.endswith(b"\n") else row + line_end


def _content(chosen: ChosenRows, withheld: Withheld, kind: str, *, format: str | None, exact: bool) -> Iterable[bytes]:
    """The bytes of a text file with the extension `kind`."""
    if format == "csv":
        return [codecs.BOM_UTF8, spreadsheet_csv(_table(chosen, withheld))]  # without the mark, Excel misreads UTF-8
    if kind not in (*_DELIMITERS, ".txt"):
        return _json(chosen, withheld, kind)
    if to_copy := _format_to_copy(chosen, kind):
        input_format, encoding = to_copy
        lines = _copied_lines(chosen, withheld, input_format, exact=exact or kind == ".txt")
        return codecs.iterencode((line.decode(errors="replace") for line in lines), encoding)
    if kind == ".txt":
        raise InputError("a .txt file cannot hold these records whole: write .csv, .jsonl or .parquet")
    return [table_csv(_table(chosen, withheld), _DELIMITERS[kind], exact=exact)]


def _pieces(content: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, a few megabytes at a time, and at least once."""
    gathered = bytearray()
    for data in content:
        gathered += data
        while len(gathered) > _COMPRESSED_AT_ONCE:
            yield bytes(gathered[:_COMPRESSED_AT_ONCE])
            del gathered[:_COMPRESSED_AT_ONCE]
    yield bytes(gathered)


def _compressed(opener: Opener, piece: bytes) -> bytes:
    """A piece as a compressed stream of its own. In each of the formats, consecutive streams are one file."""
    sink = io.BytesIO()
    with opener(sink, "wb") as stream:
        stream.write(piece)
    return sink.getvalue()


def write_records(
    chosen: ChosenRows,
    path: str | os.PathLike[str],
    withheld: Withheld,
    *,
    format: str | None,
    exact: bool,
    added: pa.Table | None,
) -> None:
    """Write the chosen records as `Origin.write` says. `added` has a row for each of them."""
    name = os.fspath(path).lower()
    if added is not None:
        table = _with_columns(_table(chosen, withheld), added)
        chosen = [(_WholeTable(table), np.arange(len(table)))]
    compression = COMPRESSIONS.get(os.path.splitext(name)[1])
    try:
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            if extension(name) == ".parquet":
                import pyarrow.parquet as pq

                pq.write_table(_table(chosen, withheld), file)
            else:
                content = _content(chosen, withheld, extension(name), format=format, exact=exact)
                if compression:
                    _, opener = compression
                    content = thread_map(partial(_compressed, opener), _pieces(content), ahead=2)
                file.writelines(content)
    except InputError:
        raise
    except (OSError, pa.ArrowException, ValueError, RecursionError) as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error}") from None
    if withheld.count:
        records = counted(withheld.count, "record")
        log.info(f"In {records}, wrote only the id of a quoted post that is private or deleted")
