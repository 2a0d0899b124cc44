"""Delimited text: its dialect, its header, and its records."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fastsum._util.arrays import Int64s
from fastsum.io.columns import Column
from fastsum.io.fields.layouts import USUAL_NAMES, find_layout, plain_name
from fastsum.io.formats import formulas
from fastsum.io.formats.blocks import CUT_OFF, Format, Parsed, RecordBlock
from fastsum.io.formats.delimited import Dialect, cut_records
from fastsum.io.formats.headers import HEADER_ROWS, column_names, find_header, first_line, first_row
from fastsum.io.values import matches

_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"
_SAMPLE_BYTES = 1 << 18
_SENTIMENT140 = ("polarity", "id", "date", "query", "user", "text")
_SENTIMENT140_ROW = re.compile(r'"?[024]"?,[^,]+,"?\w{3} \w{3} \d\d \d\d:\d\d:\d\d \w+ \d{4}"?,')


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line.strip("\r\n")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def _never_quotes(sample: bytes, width: int) -> bool:
    """Whether nearly every line is a whole row of tabs, and no field doubles a quote."""
    lines = [line for line in sample.split(b"\n")[:-1] if line.strip()]
    whole = sum(line.count(b"\t") == width - 1 for line in lines)
    return whole >= 0.98 * len(lines) and not re.search(
        rb'(?m)(^|\t)"(""[^"\t\n]|[^"\t\n]+""[^\t\n]*"(\t|\r?$))', sample
    )


class Csv(Format):
    kind = "CSV"

    def __init__(self, head: bytes, delimiter: str, names: Sequence[str], preamble: bytes, header: bytes) -> None:
        self.delimiter, self.names, self.preamble, self.header = delimiter, column_names(names), preamble, header
        self.extension = ".tsv" if delimiter == "\t" else ".csv"
        padded = 0 < header.count(delimiter.encode()) == header.count(f"{delimiter} ".encode())
        sample = self._sample = head[len(preamble) : len(preamble) + _SAMPLE_BYTES]
        irregular = {}
        bare = delimiter == "\t" and _never_quotes(sample, len(names))
        for escape in (-1, ord("\\")) if b'\\"' in sample else (-1,):
            self.dialect = Dialect(ord(delimiter), escape, padded, len(names), bare)
            block = self.cut(sample, False)
            irregular[self.dialect] = [block.record(at) for at in block.irregular]
        self.dialect = min(irregular, key=lambda dialect: len(irregular[dialect]))
        # Some writers leave out a row's last empty cells. Where that is rare, a short row is a broken one.
        cells = [self._cells(record) for record in irregular[self.dialect]]
        short = sum(len(names) / 2 < len(row) < len(names) for row in cells)
        self._ragged = short > max(2, len(block.ends) / 10) and not any(
            len(row) <= len(names) / 2 for row in cells if row
        )

    def cut(self, data: bytes | memoryview, final: bool) -> RecordBlock:
        values = np.frombuffer(data, np.uint8)
        feeds = int(np.count_nonzero(values == ord("\n")))
        ends, regular = np.empty(feeds + 1, np.int64), np.empty(feeds + 1, bool)
        count = cut_records(values, self.dialect, final, ends, regular)
        ends = ends[:count]
        lines = feeds - bytes(data[ends[-1:].sum() :]).count(b"\n")
        return RecordBlock(data, ends, lines, np.flatnonzero(~regular[:count]).tolist())

    def parse(self, block: RecordBlock, paths: Sequence[str]) -> Parsed:
        parsed = self._parse_as_spelled(block, paths)
        fields = {path: self._unescaped(cells, block, parsed.records) for path, cells in parsed.fields.items()}
        return replace(parsed, fields=fields)

    def _unescaped(self, cells: Column, block: RecordBlock, records: Int64s) -> Column:
        """A column without the apostrophes that fastsum has added. `records` gives the record of each cell."""
        is_added = formulas.looks_escaped(cells)
        if not is_added.any() or self._has_bare_formula:
            return cells
        is_added[is_added] = matches(block.records.take(records[is_added]), self._escaping_row)
        return formulas.unescaped(cells, is_added)

    @cached_property
    def _escaping_row(self) -> str:
        """The pattern of a row in which fastsum has escaped a cell.

        It quotes every cell of such a row. In a table of its own, whose header is quoted too, it leaves numbers bare.
        """

        def row_of(cell: str) -> str:
            return rf"^(?:{cell})(?:{re.escape(self.delimiter)}(?:{cell}))*[\r\n]*$"

        if re.match(row_of(self._quoted_cell), self.header.decode(errors="replace")):
            return row_of(rf"{self._quoted_cell}|[-+.0-9eE]*|true|false|nan|-?inf")
        return row_of(self._quoted_cell)

    @cached_property
    def _has_bare_formula(self) -> bool:
        """Whether one of the first cells starts as a formula does, which shows that none has been escaped."""
        columns = self._parse_as_spelled(self.cut(self._sample, False), self.names).fields.values()
        return any(formulas.are_formulas(cells).any() for cells in columns)

    def _parse_as_spelled(self, block: RecordBlock, paths: Sequence[str]) -> Parsed:
        broken, sound = block.undecodable(), np.ones(len(block.ends), bool)
        lengths = np.diff(block.ends, prepend=0)
        repeats = (self.header, codecs.BOM_UTF8 + self.header)
        as_long = np.flatnonzero((lengths == len(repeats[0])) | (lengths == len(repeats[1]))).tolist()
        headers = [at for at in as_long if block.record(at) in repeats]
        maybe_blank = np.flatnonzero((lengths <= len(self.names) + 8) | self.dialect.padded).tolist()
        pieces, start, view = [], 0, memoryview(block.data)
        for at in sorted({*block.irregular, *maybe_blank, *broken, *headers}):
            try:
                mended = b"" if at in broken or block.record(at) in repeats else self._mend(block.record(at))
            except ValueError as error:
                mended, broken[at] = b"", str(error)
            pieces += [view[start : block.start(at)], memoryview(mended)]
            start, sound[at] = int(block.ends[at]), bool(mended)
        rest = view[start : block.start(len(block.ends))]
        table = self._read(b"".join([*pieces, rest]) if pieces else rest, paths)
        return Parsed({path: table[path] for path in paths}, np.flatnonzero(sound), broken, len(headers))

    def _read(self, data: bytes | memoryview, paths: Sequence[str]) -> pa.Table:
        types = dict.fromkeys(paths, pa.string())
        if not len(data):
            return pa.Table.from_batches([], pa.schema(types))
        escape = self.dialect.escape >= 0 and chr(self.dialect.escape)
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=self.names),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, escape_char=escape, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=[""],
                strings_can_be_null=True,
                include_columns=paths,
                include_missing_columns=True,
            ),
        )

    @property
    def _quoted_cell(self) -> str:
        return r'"[^"\\]*(?:(?:""|\\(?s:.))[^"\\]*)*"' if self.dialect.escape >= 0 else '"[^"]*(?:""[^"]*)*"'

    @cached_property
    def _next_cell(self) -> re.Pattern[str]:
        """Matches a delimiter and then a quoted cell, as its first group, or a bare one, as its second."""
        mark = re.escape(self.delimiter)
        padding = " *+" if self.dialect.padded else ""
        bare = rf"(?:[^{mark}\r\n\\]|\\.)*+" if self.dialect.escape >= 0 else rf"[^{mark}\r\n]*+"
        return re.compile(rf'{mark}{padding}(?:((?>{self._quoted_cell}))|(?!")({bare}))', re.DOTALL)

    def _regular_cells(self, row: str) -> list[str] | None:
        """The cells of a row whose quotes keep the rules. The csv module cannot give them, as it refuses long ones."""
        row = self.delimiter + row
        cells = []
        at = 0
        while at < len(row):
            if (found := self._next_cell.match(row, at)) is None:
                return None
            if self.dialect.escape >= 0:
                cells.append(re.sub(r'(?s)\\(.)|"(")', r"\1\2", found[1][1:-1] if found[1] else found[2]))
            else:
                cells.append(found[1][1:-1].replace('""', '"') if found[1] else found[2])
            at = found.end()
        return cells

    def _cells(self, record: bytes) -> list[str]:
        text = record.decode(errors="replace").rstrip("\r\n").replace("\r\n", "\n").replace("\r", " ")
        if (regular := self._regular_cells(text)) is not None:
            return regular
        # Some writers do not double the quotes within a field, and some never quote. A quote alone may be cut off.
        mark = re.escape(self.delimiter)
        cell = rf'{mark}(?:"(.{{,4096}}?)"(?={mark}|$)|([^{mark}]*))'
        cells = [quoted or bare for quoted, bare in re.findall(cell, self.delimiter + text)]
        if self.delimiter != "\t" and any(cell.startswith('"') and cell.count('"') == 1 for cell in cells):
            return ['"']
        return cells if len(cells) == len(self.names) else text.split(self.delimiter)

    def _mend(self, record: bytes) -> bytes:
        """A record spelled regularly, or nothing if it is blank. Raises ValueError if it is broken."""
        cells, width = self._cells(record), len(self.names)
        if not any(cell.strip() for cell in cells):
            return b""
        if any(cell.strip() for cell in cells[width:]) or (len(cells) < width and not self._ragged) or cells == ['"']:
            if not record.endswith(b"\n") and len(cells) < width:
                raise ValueError(CUT_OFF)
            raise ValueError("a quote is not closed" if cells == ['"'] else f"it has {len(cells)} fields, not {width}")
        return self._spelled([*cells, *[""] * width][:width]) + b"\n"

    def copied(
        self, record: bytes, exact: bool, edit: Callable[[dict[str, str]], dict[str, str]] | None = None
    ) -> bytes:
        """A row as it is, unless a cell must change. Without `exact`, cells that a spreadsheet would run are escaped.

        `edit` takes the cells by name, and those that it leaves out become empty.
        """
        text = record.decode(errors="replace")
        if edit is None and not re.search(rf"""(^|{re.escape(self.delimiter)}) *"?'*({formulas.FORMULA})""", text):
            return record
        regular = self._regular_cells(text.rstrip("\r\n"))
        spelled = cells = regular or self._cells(record)
        is_escaping = bool(re.match(self._escaping_row, text))
        if is_escaping and not self._has_bare_formula:
            cells = list(map(formulas.unescaped_cell, cells))
        if edit is not None:
            named = {name: cell for name, cell in zip(self.names, cells, strict=False) if cell}
            if (kept := edit(named)) != named:
                cells = [kept.get(name, "") for name in self.names]
        if not exact:
            cells = list(map(formulas.escaped_cell, cells))
        if cells == spelled and (regular or exact):  # a spreadsheet may cut an irregular row into other cells
            return record
        return self._spelled(cells) + record[len(record.rstrip(b"\r\n")) :]

    def _spelled(self, cells: list[str]) -> bytes:
        special = r'(["\\])' if self.dialect.escape >= 0 else '(")'
        quoted = ('"' + re.sub(special, r"\1\1", cell) + '"' for cell in cells)
        return self.delimiter.join(quoted).encode()


def _is_one_column(rows: list[list[str]], delimiter: str, lines: list[str]) -> bool:
    """Whether the delimiter is missing, or only the punctuation of sentences."""
    widths = [len(row) for row in rows if row]
    spaced = all(line.count(delimiter) == line.count(f"{delimiter} ") for line in lines)
    return spaced and (len(set(widths)) > 1 or widths[:1] == [1])


def continued(header: bytes, head: bytes, own: Format) -> Format:
    """The format of a file that goes on from one with this header. `own` is what its `head` alone suggests.

    Short posts can look like names, so it takes mostly known ones, or a text's among other columns, for a new header.
    """
    line = header.decode(errors="replace")
    delimiter = max(_NO_DELIMITER + _DELIMITERS, key=lambda mark: len(_split(line, mark)))
    names = _split(line, delimiter)
    known = sum(map((USUAL_NAMES | {*map(plain_name, names)}).__contains__, map(plain_name, own.names)))
    is_new = own.header and (2 * known > len(own.names) or (len(own.names) != len(names) and find_layout(own.names)))
    return own if own.sampled or is_new else Csv(head, delimiter, names, b"", header)


def sniff_csv(head: bytes, text: str | None, declared: bool) -> Csv | None:
    """The format of the table that `head` begins, or None for plain text. `declared`: the name says it is one."""
    raw = list(islice(io.BytesIO(head[:_SAMPLE_BYTES]), HEADER_ROWS))
    lines = [line.decode(errors="replace") for line in raw]
    if _SENTIMENT140_ROW.match(lines[0]):
        csv_format = Csv(head, ",", _SENTIMENT140, b"", b"")
        csv_format.kind = "Sentiment140 CSV"
        return csv_format
    tables = {delimiter: [_split(line, delimiter) for line in lines] for delimiter in _DELIMITERS}
    first = next((at for at, line in enumerate(lines) if line.strip()), 0)
    by_position = text is not None and re.fullmatch(r"column\d+", text) and text not in lines[first]
    headers = {
        mark: at for mark, rows in tables.items() if not by_position and (at := find_header(rows, text)) is not None
    }
    if headers:
        delimiter = max(headers, key=lambda mark: len(tables[mark][headers[mark]]))
        at, has_header = headers[delimiter], True
    else:
        delimiter = max(tables, key=lambda mark: np.median([len(row) for row in tables[mark] if row] or [0]))
        at, has_header = first_row(tables[delimiter])
    if not headers and declared and text is None and _is_one_column(tables[delimiter], delimiter, lines):
        delimiter, (at, has_header) = _NO_DELIMITER, first_line([line.replace('""', "") for line in lines])
        tables[delimiter] = [[line.strip()] for line in lines]
    names = tables[delimiter][at]
    if not declared and not by_position:
        spaced = f"{delimiter} " in lines[at]
        alike = sum(len(row) == len(names) for row in tables[delimiter]) > max(2, 0.75 * len(lines))
        named = bool(headers) and at == first and len(names) > 1 and (alike or not spaced)
        if not named and not (alike and len(names) > 1 + (delimiter != "\t") and not spaced):
            return None
    delimiter = delimiter if len(names) > 1 else _NO_DELIMITER
    if by_position or not has_header:
        return Csv(head, delimiter, [""] * len(names), b"".join(raw[:at]), b"")
    return Csv(head, delimiter, names, b"".join(raw[: at + 1]), raw[at])
