"""The records of delimited text. Arrow parses the regular ones, and the others are mended for it first."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fastsum._util.arrays import Int64s
from fastsum.io.columns import Column
from fastsum.io.formats import formulas
from fastsum.io.formats.blocks import CUT_OFF, CellEdit, Format, Parsed, RecordBlock
from fastsum.io.formats.delimited import Dialect, cut_records
from fastsum.io.formats.headers import column_names
from fastsum.io.values import matches

SAMPLE_BYTES = 1 << 18
_NO_ESCAPE = -1
_UNCLOSED = ['"']  # stands for the cells of a row with a quote that is not closed
_DOUBLED_QUOTE = re.compile(rb'(?m)(^|\t)"(""[^"\t\n]|[^"\t\n]+""[^\t\n]*"(\t|\r?$))')  # in a cell between tabs


def _never_quotes(sample: bytes, width: int) -> bool:
    """Whether nearly every line is a whole row of tabs, and no field doubles a quote."""
    lines = [line for line in sample.split(b"\n")[:-1] if line.strip()]
    whole_rows = sum(line.count(b"\t") == width - 1 for line in lines)
    return whole_rows >= 0.98 * len(lines) and not _DOUBLED_QUOTE.search(sample)


def _cut(data: bytes | memoryview, dialect: Dialect, *, final: bool) -> RecordBlock:
    values = np.frombuffer(memoryview(data).toreadonly(), np.uint8)
    line_feeds = int(np.count_nonzero(values == ord("\n")))
    ends = np.empty(line_feeds + 1, np.int64)
    is_regular = np.empty(line_feeds + 1, bool)
    count = cut_records(values, dialect, final, ends, is_regular)
    unended = bytes(data[ends[count - 1] if count else 0 :])
    irregular = np.flatnonzero(~is_regular[:count]).tolist()
    return RecordBlock(data, ends[:count], lines=line_feeds - unended.count(b"\n"), irregular=irregular)


def _find_dialect(sample: bytes, delimiter: str, header: bytes, width: int) -> Dialect:
    """How a file's writer quotes. A backslash escapes if that leaves fewer of the sample's records irregular."""
    plain = Dialect(
        delimiter=ord(delimiter),
        escape=_NO_ESCAPE,
        padded=0 < header.count(delimiter.encode()) == header.count(f"{delimiter} ".encode()),
        width=width,
        bare=delimiter == "\t" and _never_quotes(sample, width),
    )
    if b'\\"' not in sample:
        return plain
    escaping = plain._replace(escape=ord("\\"))
    return min(plain, escaping, key=lambda dialect: len(_cut(sample, dialect, final=False).irregular))


class Csv(Format):
    """A table whose file begins with `head`, and has these names for its columns."""

    def __init__(
        self,
        head: bytes,
        delimiter: str,
        names: Sequence[str],
        *,
        preamble: bytes = b"",
        header: bytes = b"",
        kind: str = "CSV",
    ) -> None:
        self.kind = kind
        self.delimiter = delimiter
        self.names = column_names(names)
        self.preamble = preamble
        self.header = header
        self.extension = ".tsv" if delimiter == "\t" else ".csv"
        self._sample = head[len(preamble) : len(preamble) + SAMPLE_BYTES]
        self.dialect = _find_dialect(self._sample, delimiter, header, width=len(names))
        self._has_escapes = self.dialect.escape != _NO_ESCAPE
        self._allows_short_rows = self._are_short_rows_usual()

    def _are_short_rows_usual(self) -> bool:
        """Whether the writer leaves out a row's last empty cells. Where that is rare, a short row is a broken one."""
        block = self.cut(self._sample, final=False)
        widths = [len(self._cells(block.record(at))) for at in block.irregular]
        if any(0 < width <= len(self.names) / 2 for width in widths):
            return False
        return sum(0 < width < len(self.names) for width in widths) > max(2, len(block) / 10)

    def cut(self, data: bytes | memoryview, *, final: bool) -> RecordBlock:
        return _cut(data, self.dialect, final=final)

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
        columns = self._parse_as_spelled(self.cut(self._sample, final=False), self.names).fields.values()
        return any(formulas.are_formulas(cells).any() for cells in columns)

    def _repeated_headers(self, block: RecordBlock) -> set[int]:
        """The records that are the header again, as in files that were joined."""
        spellings = (self.header, codecs.BOM_UTF8 + self.header)
        as_long = np.flatnonzero(np.isin(block.lengths, list(map(len, spellings))))
        return {at for at in as_long.tolist() if block.record(at) in spellings}

    def _parse_as_spelled(self, block: RecordBlock, paths: Sequence[str]) -> Parsed:
        """These fields, with any apostrophes that fastsum has added."""
        broken = block.undecodable()
        headers = self._repeated_headers(block)
        may_be_blank = np.flatnonzero((block.lengths <= len(self.names) + 8) | self.dialect.padded).tolist()
        is_post = np.ones(len(block), bool)
        data = memoryview(block.data)
        pieces: list[bytes | memoryview] = []
        start = 0
        for at in sorted({*block.irregular, *may_be_blank, *broken, *headers}):
            mended = b""
            if at not in broken and at not in headers:
                try:
                    mended = self._mend(block.record(at))
                except ValueError as error:
                    broken[at] = str(error)
            is_post[at] = bool(mended)
            pieces += [data[start : block.start(at)], mended]
            start = int(block.ends[at])
        rest = data[start : block.size]
        table = self._read(b"".join([*pieces, rest]) if pieces else rest, paths)
        return Parsed({path: table[path] for path in paths}, np.flatnonzero(is_post), broken, others=len(headers))

    def _read(self, data: bytes | memoryview, paths: Sequence[str]) -> pa.Table:
        types = dict.fromkeys(paths, pa.string())
        if not len(data):
            return pa.Table.from_batches([], pa.schema(types))
        escape = "\\" if self._has_escapes else False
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
        """The pattern of a cell in quotes."""
        return r'"[^"\\]*(?:(?:""|\\(?s:.))[^"\\]*)*"' if self._has_escapes else '"[^"]*(?:""[^"]*)*"'

    @cached_property
    def _next_cell(self) -> re.Pattern[str]:
        """Matches a delimiter and then a quoted cell, as its first group, or a bare one, as its second."""
        mark = re.escape(self.delimiter)
        padding = " *+" if self.dialect.padded else ""
        bare = rf"(?:[^{mark}\r\n\\]|\\.)*+" if self._has_escapes else rf"[^{mark}\r\n]*+"
        return re.compile(rf'{mark}{padding}(?:((?>{self._quoted_cell}))|(?!")({bare}))', re.DOTALL)

    def _regular_cells(self, row: str) -> list[str] | None:
        """The cells of a row whose quotes keep the rules. The csv module cannot give them, as it refuses long ones."""
        row = self.delimiter + row
        cells = []
        at = 0
        while at < len(row):
            found = self._next_cell.match(row, at)
            if found is None:
                return None
            quoted, bare = found.groups()
            cell = quoted[1:-1] if quoted else bare
            if self._has_escapes:
                cell = re.sub(r'(?s)\\(.)|"(")', r"\1\2", cell)
            elif quoted:
                cell = cell.replace('""', '"')
            cells.append(cell)
            at = found.end()
        return cells

    def _cells(self, record: bytes) -> list[str]:
        """The cells of any row, or `_UNCLOSED`."""
        row = record.decode(errors="replace").rstrip("\r\n").replace("\r\n", "\n").replace("\r", " ")
        regular = self._regular_cells(row)
        if regular is not None:
            return regular
        # Some writers do not double the quotes within a field, and some never quote. A quote alone may be cut off.
        mark = re.escape(self.delimiter)
        loose_cell = rf'{mark}(?:"(.{{,4096}}?)"(?={mark}|$)|([^{mark}]*))'
        cells = [quoted or bare for quoted, bare in re.findall(loose_cell, self.delimiter + row)]
        if self.delimiter != "\t" and any(cell.startswith('"') and cell.count('"') == 1 for cell in cells):
            return _UNCLOSED
        return cells if len(cells) == len(self.names) else row.split(self.delimiter)

    def _mend(self, record: bytes) -> bytes:
        """A record spelled regularly, or nothing if it is blank. Raises ValueError if it is broken."""
        cells = self._cells(record)
        width = len(self.names)
        if not any(cell.strip() for cell in cells):
            return b""
        is_too_long = any(cell.strip() for cell in cells[width:])
        is_too_short = len(cells) < width and not self._allows_short_rows
        if not (is_too_long or is_too_short or cells == _UNCLOSED):
            return self._spelled(cells[:width] + [""] * (width - len(cells))) + b"\n"
        if len(cells) < width and not record.endswith(b"\n"):
            raise ValueError(CUT_OFF)
        raise ValueError("a quote is not closed" if cells == _UNCLOSED else f"it has {len(cells)} fields, not {width}")

    def copied(self, record: bytes, *, exact: bool, edit: CellEdit | None = None) -> bytes:
        """A row as it is, unless a cell must change. Without `exact`, those that a spreadsheet runs are escaped."""
        row = record.decode(errors="replace")
        formula_cell = rf"""(^|{re.escape(self.delimiter)}) *"?'*({formulas.FORMULA})"""
        if edit is None and not re.search(formula_cell, row):
            return record
        regular = self._regular_cells(row.rstrip("\r\n"))
        as_spelled = regular or self._cells(record)
        cells = as_spelled
        if re.match(self._escaping_row, row) and not self._has_bare_formula:
            cells = list(map(formulas.unescaped_cell, cells))
        if edit is not None:
            named = {name: cell for name, cell in zip(self.names, cells, strict=False) if cell}
            kept = edit(named)
            if kept != named:
                cells = [kept.get(name, "") for name in self.names]
        if not exact:
            cells = list(map(formulas.escaped_cell, cells))
        if cells == as_spelled and (regular or exact):  # a spreadsheet may cut an irregular row into other cells
            return record
        line_end = record[len(record.rstrip(b"\r\n")) :]
        return self._spelled(cells) + line_end

    def _spelled(self, cells: list[str]) -> bytes:
        """A row with every cell in quotes, and no line end."""
        special = r'(["\\])' if self._has_escapes else '(")'
        quoted = ('"' + re.sub(special, r"\1\1", cell) + '"' for cell in cells)
        return self.delimiter.join(quoted).encode()
