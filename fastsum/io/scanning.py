"""One pass over a file of rows: recognize its format, turn blocks into posts, and account for every other record."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.columns import without_rows
from fastsum.io.fields.contents import SAMPLE_ROWS, NoTextError, no_text
from fastsum.io.fields.layouts import USUAL, find_layout
from fastsum.io.fields.mapping import ColumnMapping
from fastsum.io.fields.withdrawals import in_force
from fastsum.io.files import Decoder, extension
from fastsum.io.formats.blocks import NOT_UTF8, Format, Parsed, PlainText, RecordBlock
from fastsum.io.formats.headers import totals
from fastsum.io.formats.json_records import MAX_RECORDS_BEFORE_POSTS, SCRIPT_START, JsonDocument, JsonLines
from fastsum.io.formats.lookalikes import refuse_chat_log, refuse_documents
from fastsum.io.notices import NOTHING, Screened
from fastsum.io.schema import FIELDS, LONGEST_RECORD, ReadOptions, log, no_posts, schema_of

_REPORTED, _LIVE_GUESS = 5, 10
_ENOUGH_TO_JUDGE, _SMALL = 1000, 1 << 16
_LOGGED = re.compile(rb'[^{]{1,80}\{"\w+":.*\}')  # as a log or a stream of server-sent events has it
_BANNER_LINES, _OBJECT = 20, re.compile(rb'(.*\n){0,20}?\s*\{\s*".*\}\s*\n')


def sniff(name: str, head: bytes, text: str | None, *, lines_only: bool = False) -> Format:
    """The format of a file that begins with `head`, which is not blank."""
    lines = [line for line in map(bytes.strip, islice(io.BytesIO(head), 20)) if line]
    objects = sum(line.startswith((b'{"', b"{'", b"{u'")) and line.endswith(b"}") for line in lines)
    by_lines = JsonLines(text, _LIVE_GUESS) if lines_only else JsonLines(text)
    if objects and 2 * objects >= len(lines) and (len(lines) > 1 or b"'" in lines[0][:3]) and lines[0][:1] != b"[":
        return by_lines
    declared = extension(name) in (".json", ".jsonl", ".ndjson")
    if SCRIPT_START.match(head) or re.match(rb'[\s\[]*(\{\s*["}]|\]\s*$)', head) or declared:
        by_line = len(lines) > 1 and 2 * sum(len(line) > 1 and line.startswith(b"{") for line in lines) > len(lines)
        by_line = by_line and not head.lstrip().startswith(b"[") and not SCRIPT_START.match(head)
        return by_lines if lines_only or by_line else JsonDocument(text, head)
    from fastsum.io.formats.csv_records import sniff_csv

    refuse_documents(name, head)
    table = sniff_csv(head, text, extension(name) in (".csv", ".tsv"))
    if (
        not table
        and text is None
        and 4 * len(logged := [line for line in lines if _LOGGED.fullmatch(line)]) > len(lines)
    ):
        raise InputError(
            f"{name}: its lines are JSON after a prefix, such as {logged[0][:40].decode(errors='replace')!r}: "
            "remove the prefixes, or take the lines as they are with --text text (text=)"
        )
    return table or PlainText()


class PlacedBlock(NamedTuple):
    """A block, and how many lines and records come before it."""

    block: RecordBlock
    line: int
    record: int


class Scan:
    """The state of one pass. A `quiet` one repeats an earlier pass, so it reports nothing."""

    def __init__(
        self, name: str, options: ReadOptions, *, quiet: bool = False, endless: bool = False, resumed: bool = False
    ) -> None:
        """A `resumed` pass takes only what a file has gained, which may be half a record, and so does not judge it."""
        self._resumed = resumed
        self.name, self._options, self._quiet, self._endless = name, options, quiet, endless
        self.decoder = Decoder(name, options.get("encoding"), options.get("encoding_errors"))
        self.format: Format | None = None
        self.mapping: ColumnMapping | None = None
        self.posts = self.others = self.broken = 0
        self.rest = b""
        """The start of a record that has not ended."""
        self.header = b""
        """That of the file which this one goes on from, for rows that come without their own."""
        self.lines = self._records = self._bytes = self._broken_bytes = 0
        self._first_fault, self._has_notices = "", False
        self._head = b""

    def cut(self, chunk: bytes | memoryview, final: bool = False) -> PlacedBlock | None:
        """The whole records that the next bytes complete."""
        holes = self.decoder.holes
        data = self.decoder.decode(chunk)
        if self.rest:
            data = self.rest + data
        if self.decoder.holes > holes and (self._endless or not holes):
            self._warn(f"{self.name}: skipped a run of NUL bytes, such as a log has that was truncated while written")
        if (
            self._endless
            and isinstance(self.format, PlainText)
            and self._records < _BANNER_LINES
            and _OBJECT.match(data)
        ):
            self.format = self.mapping = None  # what came before was a collector's greeting
        if self.format is None:
            data = bytes(data)
            if not data or data.isspace():
                self.rest, self.lines = b"", self.lines + data.count(b"\n")
                return None
            self.format = sniff(self.name, data, self._options.get("text"), lines_only=self._endless)
            if self.header:
                from fastsum.io.formats.csv_records import continued

                self.format = continued(self.header, data, self.format)
            if (title := self.format.preamble.strip(b' \t\r\n"')) and not (self.format.header or self.format.sampled):
                self._warn(f"{self.name}: skipped {title[:60].decode(errors='replace')!r} as a title")
            self.lines += self.format.preamble.count(b"\n")
            data = memoryview(data)[len(self.format.preamble) :]
        self._test_lines(self.format, memoryview(data)[len(self.rest) :])
        block = self.format.cut(data, final)
        self.rest = bytes(data[block.start(len(block.ends)) :])
        if self._endless and len(self.rest) > LONGEST_RECORD:
            self._warn(f"{self.name}: skipped a record that is longer than the limit of {LONGEST_RECORD:,} bytes")
            self.rest = b""
        elif (
            not self._endless
            and len(data) > LONGEST_RECORD
            and np.diff(block.ends, prepend=0, append=len(data)).max() > LONGEST_RECORD
        ):
            raise InputError(
                f"{self.name}: a record from line {self.lines + 1:,} on is longer than the limit of "
                f"{LONGEST_RECORD:,} bytes: save the posts one to a line, or as one JSON array"
            )
        placed = PlacedBlock(block, self.lines, self._records)
        self.lines, self._records = self.lines + block.lines, self._records + len(block.ends)
        if self.mapping is None and (len(block.ends) or final) and self._learn(self.format, block):
            sample = partial(self.format.sample, block)
            self.mapping = ColumnMapping(
                self.name, self.format.names, sample, self._options, sampled=self.format.sampled
            )
            if isinstance(self.format, JsonLines):
                self.format.expect(self.mapping.paths(["text"]), self.mapping.screen)
        if not placed.record and len(block.ends) > 10 * _ENOUGH_TO_JUDGE:
            self._refuse_early(placed)
        return placed if len(block.ends) else None

    def _test_lines(self, format: Format, data: memoryview) -> None:
        """Refuse a chat log. The lines of a growing file come one by one, so the first ones are gathered."""
        if self._records >= SAMPLE_ROWS or len(self._head) >= _SMALL or format.sampled or self._options.get("text"):
            return
        if not (format.header and find_layout(format.names)):
            self._head = (self._head or format.preamble) + data[:_SMALL]
            refuse_chat_log(self.name, self._head, format.names)

    def _learn(self, format: Format, block: RecordBlock) -> bool:
        try:
            return format.learn(block)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def _refuse_early(self, placed: PlacedBlock) -> None:
        """Broken records are slow to parse, so the first few are tried before a whole block of them."""
        first = placed.block.first(count := _ENOUGH_TO_JUDGE)
        if len(broken := self.parse(first).broken) > count / 2:
            self.others = count - len(broken)
            self._account(placed._replace(block=first), broken)

    def parse(self, block: RecordBlock, extra: Sequence[str] = ()) -> Parsed:
        """Safe on any thread."""
        assert self.format is not None
        if self.mapping is None:
            return self.format.parse(block, ["text"])
        wanted = extra or [*self.mapping.paths(list(FIELDS)), *self.mapping.screen.paths]
        is_table = self.format.extension in (".csv", ".tsv")
        paths = [*self.mapping.paths(["text", "created_at"] if is_table else ["text"]), *wanted]
        parsed = self.format.parse(block, list(dict.fromkeys(paths)))
        return self._without_totals(block, parsed, self.mapping) if is_table else parsed

    def _without_totals(self, block: RecordBlock, parsed: Parsed, mapping: ColumnMapping) -> Parsed:
        sums = totals(
            mapping, parsed.fields.__getitem__, lambda rows: block.records.take(parsed.records[rows]), self._endless
        )
        if not len(sums):
            return parsed
        self._warn(
            f"{self.name}: skipped {block.record(parsed.records[sums[0]]).decode().strip()[:60]!r} as a row of totals"
        )
        fields = {path: without_rows(column, sums) for path, column in parsed.fields.items()}
        return replace(parsed, fields=fields, records=np.delete(parsed.records, sums), others=parsed.others + len(sums))

    def convert(self, placed: PlacedBlock, parsed: Parsed) -> tuple[pa.Table, Screened]:
        """A block's posts as `FIELDS`, and which of them, and of others, are to be left out."""
        fields, mapping, length = parsed.fields, self.mapping, len(parsed.records)
        self.posts, self.others = self.posts + length, self.others + parsed.others
        self._has_notices |= parsed.withdrawn is not None
        self._account(placed, parsed.broken)
        posts, screened = no_posts(FIELDS), NOTHING
        if mapping is not None and length:
            mapping.unseen = {key: path for key, path in mapping.unseen.items() if fields[path].null_count == length}
            columns = [mapping.column(name, fields.__getitem__, length) for name in FIELDS]
            posts = pa.Table.from_arrays(columns, schema=schema_of(*FIELDS))
            screened = mapping.screened(fields.__getitem__, length, parsed.marks)
        if parsed.withdrawn is not None:
            notices = in_force(parsed.withdrawn, private=bool(self._options.get("private")))
            screened = screened._replace(notices=pa.concat_tables([screened.notices, notices]))
        return posts, screened

    def finish(self) -> None:
        if self._resumed:
            return
        self._judge()
        if self.format is None:
            return
        if self.mapping is None:
            if self.others and self.format.names and not self._has_notices:
                raise no_text(self.name, self.format.names, self._options.get("text"))
            return
        self.mapping.check_options(self.format.names)
        if self.broken > _REPORTED:
            self._warn(f"{self.name}: skipped {self.broken:,} broken records in all")
        if self.others and self.format.sampled and self.mapping.layout is USUAL:
            self._warn(f"{self.name}: {self.others:,} of {self.others + self.posts:,} records have no text: skipped")

    def _account(self, placed: PlacedBlock, broken: dict[int, str]) -> None:
        block = placed.block
        self._bytes += int(block.ends[-1])
        for at, fault in sorted(broken.items()):
            self.broken += 1
            self._broken_bytes += len(record := block.record(at))
            fatal = fault == NOT_UTF8 and not self._endless
            if fatal or self.broken <= _REPORTED or (self._endless and str(self.broken).rstrip("0") == "1"):
                line = placed.line + 1 + block.lines_before(block.ends[at] - len(record.lstrip()))
                more = record.strip().count(b"\n")
                place = f"lines {line} to {line + more}" if more else f"line {line}"
                if fatal:
                    raise InputError(f"{self.name}, {place}: {fault}")
                self._first_fault = self._first_fault or f"{place}: {fault}"
                count = f" ({self.broken:,} so far)" * (self.broken > _REPORTED)
                self._warn(f"{self.name}, {place}: skipped a record, because {fault}{count}")
        if self.posts + self.others + self.broken >= _ENOUGH_TO_JUDGE:
            self._judge()
        if (
            not (self.mapping or self._has_notices)
            and self.format is not None
            and self.others >= MAX_RECORDS_BEFORE_POSTS
        ):
            raise no_text(self.name, self.format.names, self._options.get("text"))

    def _judge(self) -> None:
        sound = self.posts + self.others
        mostly = self.broken > sound or (self._broken_bytes > max(self._bytes / 2, _SMALL) and not self._endless)
        if mostly and not (self._endless and self.posts):
            kind = self.format.kind if self.format else ""
            is_small = self.mapping is None and self._bytes < _SMALL  # in a folder, it may only describe the data
            raise (NoTextError if is_small else InputError)(
                f"{self.name} is mostly broken as {kind}: {self.broken:,} of {self.broken + sound:,} records cannot "
                f"be read, the first at {self._first_fault}. Mend the file or export it again"
            )

    def _warn(self, message: str) -> None:
        if not self._quiet:
            log.warning(message)
