"""A file of rows (CSV, JSON or plain text) as part of an input. Its posts are parsed in one pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Bools, Int64s
from fastsum._util.parallel import thread_map
from fastsum._util.progress import report_progress
from fastsum.io.columns import Column, concatenated, rows_within
from fastsum.io.fields.mapping import ColumnMapping
from fastsum.io.files import File
from fastsum.io.formats.archives import LongPosts
from fastsum.io.formats.blocks import Format, Parsed, PlacedBlock
from fastsum.io.formats.json_records import JsonLines
from fastsum.io.notices import NOT_POSTS, join_screened
from fastsum.io.part import Part, Scanned
from fastsum.io.python_values import from_records
from fastsum.io.scanning import Scan
from fastsum.io.schema import ReadOptions, no_posts
from fastsum.io.spools import Spool, SpooledPosts
from fastsum.io.values import as_text, typed

ALL_RECORDS = slice(0, None)
_RECORDS_AT_ONCE = 1 << 14
_NO_COUNTS = np.empty(0, np.uint8)


def _all_blocks(file: File, scan: Scan) -> Iterator[PlacedBlock]:
    for chunk in file.chunks(growth=lambda: scan.format.chunk_growth if scan.format else 1):
        if placed := scan.cut(chunk):
            yield placed
    if placed := scan.cut(b"", final=True):
        yield placed


def _blocks(file: File, scan: Scan, records: slice) -> Iterator[PlacedBlock]:
    """The blocks that hold these records, and no others. Nothing is parsed, but for the sample that `scan` takes."""
    for placed in _all_blocks(file, scan):
        block = placed.block
        start = max(0, records.start - placed.record)
        stop = len(block) if records.stop is None else min(len(block), records.stop - placed.record)
        if start == 0 and stop == len(block):
            yield placed
        elif start < stop:
            assert scan.format is not None
            inside = scan.format.cut(block.data[block.start(start) : block.start(stop)], final=True)
            line = placed.line + block.lines_before(block.start(start))
            yield PlacedBlock(inside, line=line, record=placed.record + start)
        if stop < len(block):
            return


def _parsed(
    scan: Scan, blocks: Iterator[PlacedBlock], own_fields: Sequence[str] = ()
) -> Iterator[tuple[PlacedBlock, Parsed]]:
    """Each block and its fields. The threads parse a few blocks while the next few are read."""

    def parse(placed: PlacedBlock) -> tuple[PlacedBlock, Parsed]:
        return placed, scan.parse(placed.block, own_fields)

    for placed in blocks:
        if scan.mapping:
            yield from thread_map(parse, chain([placed], blocks), ahead=1)
        else:
            yield parse(placed)  # the next block may show where the posts are


@dataclass(eq=False)
class RowFile(Part):
    """What the pass over a file has learned, by which its records are found again without parsing the others."""

    file: File
    options: ReadOptions
    format: Format | None = None  # None for a file that is blank or was not read
    encoding: str = "utf-8"
    mapping: ColumnMapping | None = None
    first_record: int = 0
    posts_per_record: Array = field(default_factory=lambda: _NO_COUNTS)  # a notice has none, and a page has many
    lengths: Array | None = None  # of the records, if they lie in the file just as they were parsed

    def names(self) -> list[str]:
        return self.format.names if self.format else []

    def _blocks_again(self, scan: Scan) -> Iterator[PlacedBlock]:
        records = slice(self.first_record, self.first_record + len(self.posts_per_record))
        return _blocks(self.file, scan, records)

    def own_column(self, name: str) -> Column | None:
        is_known = name in self.names()
        if self.format is None or self.mapping is None or not (is_known or self.format.sampled):
            return None
        scan = Scan(self.file.name, self.options, quiet=True)
        pieces = [as_text(parsed.fields[name]) for _, parsed in _parsed(scan, self._blocks_again(scan), [name])]
        if not pieces:
            return None
        column = concatenated(pieces)
        return typed(column) if is_known or column.null_count < len(column) else None

    def chosen(self, rows: Int64s) -> Iterator[tuple[bytes, list[int]]]:
        """The records of these posts as the file has them, each with the places of those posts among its own."""
        ends = np.cumsum(self.posts_per_record, dtype=np.int64)
        record_of_row = np.searchsorted(ends, rows, "right")
        first_post_of_record = ends[record_of_row] - self.posts_per_record[record_of_row]
        places = (rows - first_post_of_record).tolist()
        records, first_rows = np.unique(record_of_row, return_index=True)
        places_by_record = (places[start:stop] for start, stop in pairwise([*first_rows.tolist(), len(places)]))
        found = self._by_cutting(records) if self.lengths is None else self._by_seeking(records, self.lengths)
        return zip(found, places_by_record, strict=False)

    def narrowed(self, rows: Int64s, test: Callable[[pa.Array], Bools]) -> Int64s:
        if not isinstance(self.format, JsonLines):
            return rows
        records = (record for record, places in self.chosen(rows) for _ in places)
        passed = [test(pa.array(some, pa.large_string())) for some in batched(records, _RECORDS_AT_ONCE)]
        return rows[np.concatenate(passed)]

    def _by_seeking(self, records: Int64s, lengths: Array) -> Iterator[bytes]:
        starts = np.cumsum(lengths, dtype=np.int64)[records] - lengths[records]
        with self.file.reading(), self.file.open(may_grow=True) as file:
            for start, length in zip(starts.tolist(), lengths[records].tolist(), strict=True):
                file.seek(start)
                yield file.read(length)

    def _by_cutting(self, records: Int64s) -> Iterator[bytes]:
        records = records + self.first_record
        for block, _, first in self._blocks_again(Scan(self.file.name, self.options, quiet=True)):
            inside = rows_within(records, first, len(block))
            yield from map(block.record, inside.tolist())
            if not len(records) or records[-1] < first + len(block):
                return

    def records(self, rows: Int64s) -> pa.Table:
        format = self.format
        if format is None or (format.sampled and not len(rows)):
            return no_posts()
        chosen = self.chosen(rows)
        if isinstance(format, JsonLines):
            return from_records([post for record, places in chosen for post in format.posts_of(record, places)])
        tables = [format.parse_records([], format.names)]
        for records in batched((record for record, _ in chosen), _RECORDS_AT_ONCE):
            tables.append(format.parse_records(records, format.names))
        return pa.table(list(map(typed, pa.concat_tables(tables).columns)), format.names)


def batched(records: Iterator[bytes], size: int) -> Iterator[list[bytes]]:
    """Lists of `size` records, of which the last may be shorter."""
    return iter(lambda: list(islice(records, size)), [])


def _end_of_sound_records(placed: PlacedBlock, parsed: Parsed) -> int | None:
    """The number of the record after a block's last one that is neither blank nor broken, if it has such a one.

    What follows may be the start of a record that a collector is still writing.
    """
    for number in reversed(range(len(placed.block))):
        has_post = len(parsed.records) and parsed.records[-1] == number
        if has_post or (number not in parsed.broken and placed.block.record(number).strip()):
            return placed.record + number + 1
    return None


def _narrowed(counts: Int64s) -> Array:
    """Counts in the smallest type that holds them."""
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


def scan_rows(
    file: File, options: ReadOptions, spool: Spool, *, records: slice = ALL_RECORDS, posts_before: int = 0
) -> Scanned:
    """Parse these records of a file, and put their posts in the spool. Other files had `posts_before` posts."""
    scan = Scan(file.name, options)
    long_posts = LongPosts(file)
    tables = []
    findings = []
    posts_per_record = [_NO_COUNTS]
    lengths = [_NO_COUNTS]
    end_record = records.start
    for placed, parsed in _parsed(scan, _blocks(file, scan, records)):
        start = scan.counts.posts
        table, screened = scan.convert(placed, parsed)
        table = long_posts.restore(table)
        if scan.mapping:
            scan.mapping.check_lengths(table["text"])
        tables.append(spool.put(table))
        findings.append((start, screened))
        posts_per_record.append(_narrowed(np.bincount(parsed.records, minlength=len(placed.block))))
        if type(scan.format) is JsonLines:  # other records are short, or are changed as they are cut
            lengths.append(_narrowed(placed.block.lengths))
        end_record = _end_of_sound_records(placed, parsed) or end_record
        report_progress("Reading", posts_before + scan.counts.posts, None)

    screened = join_screened(findings)
    if records.start == 0:
        scan.judge()
    else:  # what a file has gained may be half a record, or one post for an unusual audience, so it is not judged
        screened = screened._replace(doubts={})
    all_lengths = np.concatenate(lengths)
    can_seek = file.is_plain and scan.decoder.keeps_bytes and all_lengths.sum() == file.size
    part = RowFile(
        file,
        options,
        format=scan.format,
        encoding=scan.decoder.encoding,
        mapping=scan.mapping,
        first_record=records.start,
        posts_per_record=np.concatenate(posts_per_record)[: end_record - records.start],
        lengths=all_lengths if can_seek else None,
    )
    return Scanned(
        part=part,
        posts=SpooledPosts(tables),
        length=scan.counts.posts,
        kind=scan.format.kind if scan.format else "text",
        names=part.names(),
        mapping=scan.mapping,
        screened=screened,
        skipped={NOT_POSTS: scan.counts.others, "broken": scan.counts.broken},
        end_record=end_record,
    )


def skip_file(file: File, options: ReadOptions, cause: str) -> Scanned:
    """Count a file, and take nothing from it."""
    part = RowFile(file, options)
    return Scanned(part, SpooledPosts([]), length=0, kind="text", names=[], skipped={cause: 1}, end_record=0)
