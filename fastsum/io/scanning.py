"""One pass over a file of rows: cut its bytes into blocks of records, parse those, and convert them to posts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.columns import without_rows
from fastsum.io.decoding import Decoder
from fastsum.io.fields.contents import SAMPLE_ROWS, no_text
from fastsum.io.fields.layouts import USUAL, find_layout
from fastsum.io.fields.mapping import ColumnMapping
from fastsum.io.fields.withdrawals import in_force
from fastsum.io.formats.blocks import Format, Parsed, PlacedBlock, PlainText, RecordBlock
from fastsum.io.formats.headers import totals
from fastsum.io.formats.json_records import MAX_RECORDS_BEFORE_POSTS, JsonLines
from fastsum.io.formats.lookalikes import refuse_chat_log
from fastsum.io.formats.recognition import recognize
from fastsum.io.notices import NOTHING, Screened
from fastsum.io.record_counts import ENOUGH_TO_JUDGE, RecordCounts
from fastsum.io.schema import FIELDS, LONGEST_RECORD, ReadOptions, log, no_posts, schema_of

_HEAD_BYTES = 1 << 16
_MAX_GREETING_LINES = 20
_SOON_AN_OBJECT = re.compile(rb'(.*\n){0,20}?\s*\{\s*".*\}\s*\n')


class Scan:
    """The state of one pass. Each block goes through `cut`, `parse` and `convert`; only `parse` may be out of order.

    Args:
        quiet: Whether it repeats an earlier pass, and so reports nothing.
        is_live: Whether the file is still being written, and is given a few lines at a time.
    """

    def __init__(self, name: str, options: ReadOptions, *, quiet: bool = False, is_live: bool = False) -> None:
        self.name = name
        self._options = options
        self._quiet = quiet
        self._is_live = is_live
        self.decoder = Decoder(name, options.get("encoding"), options.get("encoding_errors"))
        self.counts = RecordCounts(name, self._warn, is_live=is_live)
        self.format: Format | None = None
        """None until a line that is not blank has come."""
        self.mapping: ColumnMapping | None = None
        """None until a record has shown where the posts are."""
        self.rest = b""
        """The start of a record that has not ended."""
        self.header = b""
        """That of the file which this one goes on from, for rows that come without their own."""
        self.lines = 0
        self._records = 0
        self._has_notices = False
        self._head = b""  # the first lines, which show whether the file is a chat log

    def cut(self, chunk: bytes | memoryview, *, final: bool = False) -> PlacedBlock | None:
        """The whole records that the next bytes complete, if any. With `final`, no more bytes follow."""
        data = self._decode(chunk)
        if self._was_greeting(data):
            self.format = None
            self.mapping = None
        if self.format is None:
            data = bytes(data)
            if not data or data.isspace():
                self.rest = b""
                self.lines += data.count(b"\n")
                return None
            self.format = self._recognize(data)
            self.lines += self.format.preamble.count(b"\n")
            data = memoryview(data)[len(self.format.preamble) :]
        self._refuse_chat_log(self.format, memoryview(data)[len(self.rest) :])

        block = self.format.cut(data, final=final)
        self.rest = bytes(data[block.size :])
        self._check_record_lengths(block)
        placed = PlacedBlock(block, line=self.lines, record=self._records)
        self.lines += block.lines
        self._records += len(block)
        if self.mapping is None and (len(block) or final):
            self.mapping = self._find_mapping(self.format, block)
        if placed.record == 0 and len(block) > 10 * ENOUGH_TO_JUDGE:
            self._refuse_early(placed)
        return placed if len(block) else None

    def _decode(self, chunk: bytes | memoryview) -> bytes | memoryview:
        """The next bytes in UTF-8, after the start of the record that they go on with."""
        holes_before = self.decoder.holes
        data = self.decoder.decode(chunk)
        if self.decoder.holes > holes_before and (self._is_live or not holes_before):
            self._warn(f"{self.name}: skipped a run of NUL bytes, such as a log has that was truncated while written")
        return self.rest + data if self.rest else data

    def _was_greeting(self, data: bytes | memoryview) -> bool:
        """Whether the few lines of text so far were only a collector's greeting, since JSON follows them."""
        may_be = self._is_live and isinstance(self.format, PlainText) and self._records < _MAX_GREETING_LINES
        return may_be and bool(_SOON_AN_OBJECT.match(data))

    def _recognize(self, head: bytes) -> Format:
        format = recognize(self.name, head, self._options.get("text"), is_live=self._is_live)
        if self.header:
            from fastsum.io.formats.csv_layout import continued

            format = continued(self.header, head, format)
        title = format.preamble.strip(b' \t\r\n"')
        if title and not format.header and not format.sampled:
            self._warn(f"{self.name}: skipped {title[:60].decode(errors='replace')!r} as a title")
        return format

    def _refuse_chat_log(self, format: Format, data: memoryview) -> None:
        """Test the first lines. Those of a live file come one by one, so they are gathered."""
        has_seen_enough = self._records >= SAMPLE_ROWS or len(self._head) >= _HEAD_BYTES
        if has_seen_enough or format.sampled or self._options.get("text"):
            return
        if not (format.header and find_layout(format.names)):
            self._head = (self._head or format.preamble) + data[:_HEAD_BYTES]
            refuse_chat_log(self.name, self._head, format.names)

    def _check_record_lengths(self, block: RecordBlock) -> None:
        """Refuse a record beyond the limit, or in a live file skip it, so that it cannot fill the memory."""
        if self._is_live:
            if len(self.rest) > LONGEST_RECORD:
                self._warn(f"{self.name}: skipped a record that is longer than the limit of {LONGEST_RECORD:,} bytes")
                self.rest = b""
        elif max(len(self.rest), block.lengths.max(initial=0)) > LONGEST_RECORD:
            raise InputError(
                f"{self.name}: a record from line {self.lines + 1:,} on is longer than the limit of "
                f"{LONGEST_RECORD:,} bytes: save the posts one to a line, or as one JSON array"
            )

    def _find_mapping(self, format: Format, block: RecordBlock) -> ColumnMapping | None:
        """Match the fields to the six columns, unless the block has only records that are not posts."""
        try:
            if not format.learn(block):
                return None
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        sample = partial(format.sample, block)
        mapping = ColumnMapping(self.name, format.names, sample, self._options, sampled=format.sampled)
        if isinstance(format, JsonLines):
            format.expect(mapping.paths(["text"]), mapping.screen)
        return mapping

    def _refuse_early(self, placed: PlacedBlock) -> None:
        """Try the first few records before a whole block of them, since broken ones are slow to parse."""
        first = placed._replace(block=placed.block.first(ENOUGH_TO_JUDGE))
        broken = self.parse(first.block).broken
        if 2 * len(broken) > ENOUGH_TO_JUDGE:
            self._count(first, Parsed({}, np.empty(0, np.int64), broken, others=ENOUGH_TO_JUDGE - len(broken)))

    def parse(self, block: RecordBlock, own_fields: Sequence[str] = ()) -> Parsed:
        """The fields that `convert` needs, or else `own_fields`. It may be called on any thread."""
        assert self.format is not None
        if self.mapping is None:
            return self.format.parse(block, ["text"])
        wanted = own_fields or [*self.mapping.paths(list(FIELDS)), *self.mapping.screen.paths]
        is_table = self.format.extension in (".csv", ".tsv")
        telling_posts = self.mapping.paths(["text", "created_at"] if is_table else ["text"])
        parsed = self.format.parse(block, list(dict.fromkeys([*telling_posts, *wanted])))
        return self._without_totals(block, parsed, self.mapping) if is_table else parsed

    def _without_totals(self, block: RecordBlock, parsed: Parsed, mapping: ColumnMapping) -> Parsed:
        sums = totals(
            mapping,
            get=parsed.fields.__getitem__,
            lines=lambda rows: block.records.take(parsed.records[rows]),
            is_live=self._is_live,
        )
        if not len(sums):
            return parsed
        example = block.record(parsed.records[sums[0]]).decode().strip()
        self._warn(f"{self.name}: skipped {example[:60]!r} as a row of totals")
        fields = {path: without_rows(column, sums) for path, column in parsed.fields.items()}
        return replace(parsed, fields=fields, records=np.delete(parsed.records, sums), others=parsed.others + len(sums))

    def convert(self, placed: PlacedBlock, parsed: Parsed) -> tuple[pa.Table, Screened]:
        """A block's posts as `FIELDS`, and which of them, and of others, are to be left out."""
        self._has_notices |= parsed.withdrawn is not None
        self._count(placed, parsed)
        posts = no_posts(FIELDS)
        screened = NOTHING
        length = len(parsed.records)
        if self.mapping is not None and length:
            get = parsed.fields.__getitem__
            self.mapping.note_seen(get)
            columns = [self.mapping.column(name, get, length) for name in FIELDS]
            posts = pa.Table.from_arrays(columns, schema=schema_of(*FIELDS))
            screened = self.mapping.screened(get, length, parsed.late_marks)
        if parsed.withdrawn is not None:
            notices = in_force(parsed.withdrawn, private=bool(self._options.get("private")))
            screened = screened._replace(notices=pa.concat_tables([screened.notices, notices]))
        return posts, screened

    def _count(self, placed: PlacedBlock, parsed: Parsed) -> None:
        assert self.format is not None
        self.counts.add(placed, parsed)
        if len(self.counts) >= ENOUGH_TO_JUDGE:
            self.counts.refuse_if_mostly_broken(self.format.kind, has_text=self.mapping is not None)
        if self.mapping is None and not self._has_notices and self.counts.others >= MAX_RECORDS_BEFORE_POSTS:
            raise no_text(self.name, self.format.names, self._options.get("text"))

    def judge(self) -> None:
        """After the whole file, refuse one that is mostly broken or has no text, and warn of what was skipped."""
        if self.format is None:
            return
        counts = self.counts
        counts.refuse_if_mostly_broken(self.format.kind, has_text=self.mapping is not None)
        if self.mapping is None:
            if counts.others and self.format.names and not self._has_notices:
                raise no_text(self.name, self.format.names, self._options.get("text"))
            return
        self.mapping.check_options(self.format.names)
        counts.report_total()
        if counts.others and self.format.sampled and self.mapping.layout is USUAL:
            sound = counts.others + counts.posts
            self._warn(f"{self.name}: {counts.others:,} of {sound:,} records have no text: skipped")

    def _warn(self, message: str) -> None:
        if not self._quiet:
            log.warning(message)
