"""A file of rows (CSV, JSON or plain text) as part of an input. Its posts are parsed in one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Int64s
from fastsum._util.parallel import thread_map
from fastsum._util.progress import report_progress
from fastsum.io.columns import Column
from fastsum.io.fields.mapping import ColumnMapping
from fastsum.io.files import File
from fastsum.io.formats.archives import LongPosts
from fastsum.io.formats.blocks import Format, Parsed
from fastsum.io.formats.json_records import JsonLines
from fastsum.io.notices import NOT_POSTS, join_screened
from fastsum.io.part import Part, Scanned
from fastsum.io.scanning import PlacedBlock, Scan
from fastsum.io.schema import ReadOptions, no_posts
from fastsum.io.spools import Spool, SpooledPosts
from fastsum.io.values import as_text, from_records, typed

ALL_RECORDS = slice(0, None)
_RECORDS_AT_ONCE = 1 << 14


def _blocks(file: File, scan: Scan, records: slice) -> Iterator[PlacedBlock]:
    """The blocks that hold these records, and no others. Nothing is parsed, but for the sample that `scan` takes."""
    chunks = file.chunks(lambda: scan.format.chunk_growth if scan.format else 1)
    for chunk in chain(chunks, [None]):
        placed = scan.cut(chunk or b"", final=chunk is None)
        if placed is None:
            continue
        block, length = placed.block, len(placed.block.ends)
        start = max(0, records.start - placed.record)
        stop = length if records.stop is None else min(length, records.stop - placed.record)
        if (start, stop) == (0, length):
            yield placed
        elif start < stop:
            assert scan.format is not None
            inside = scan.format.cut(block.data[block.start(start) : block.start(stop)], final=True)
            yield PlacedBlock(inside, placed.line + block.lines_before(block.start(start)), placed.record + start)
        if stop < length:
            return


def _parsed(
    scan: Scan, blocks: Iterator[PlacedBlock], fields: Sequence[str] = ()
) -> Iterator[tuple[PlacedBlock, Parsed]]:
    """Each block and its fields. The threads parse a few blocks while the next few are read."""

    def parse(placed: PlacedBlock) -> tuple[PlacedBlock, Parsed]:
        return placed, scan.parse(placed.block, fields)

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
    format: Format | None
    encoding: str
    mapping: ColumnMapping | None
    first_record: int
    posts_per_record: Array  # from `first_record` on. A notice has none, and a page has many
    lengths: Array | None = None  # of the records, if they lie in the file just as they were parsed

    def names(self) -> list[str]:
        return self.format.names if self.format else []

    def _again(self) -> tuple[Scan, Iterator[PlacedBlock]]:
        scan = Scan(self.file.name, self.options, quiet=True)
        records = slice(self.first_record, self.first_record + len(self.posts_per_record))
        return scan, _blocks(self.file, scan, records)

    def own_column(self, name: str) -> Column | None:
        if self.format is None or self.mapping is None or (name not in self.names() and not self.format.sampled):
            return None
        scan, blocks = self._again()
        pieces = [pa.table({name: as_text(parsed.fields[name])}) for _, parsed in _parsed(scan, blocks, [name])]
        if not pieces:
            return None
        column = pa.concat_tables(pieces)[name]
        return typed(column) if name in self.names() or column.null_count < len(column) else None

    def chosen(self, rows: Int64s) -> Iterator[tuple[bytes, list[int]]]:
        """The records of these posts as the file has them, each with the places of the posts in it."""
        ends = np.cumsum(self.posts_per_record, dtype=np.int64)
        records = np.searchsorted(ends, rows, "right")
        places = rows - ends[records] + self.posts_per_record[records]
        distinct, begins = np.unique(records, return_index=True)
        listed = places.tolist()
        within = (listed[start:stop] for start, stop in pairwise([*begins.tolist(), len(listed)]))
        found = self._by_cutting(distinct) if self.lengths is None else self._by_seeking(distinct, self.lengths)
        return zip(found, within, strict=False)

    def _by_seeking(self, records: Int64s, lengths: Array) -> Iterator[bytes]:
        starts = np.cumsum(lengths, dtype=np.int64)[records] - lengths[records]
        with self.file.reading("a file"), self.file.open(may_grow=True) as file:
            for start, length in zip(starts.tolist(), lengths[records].tolist(), strict=True):
                file.seek(start)
                yield file.read(length)

    def _by_cutting(self, records: Int64s) -> Iterator[bytes]:
        records = records + self.first_record
        for block, _, first in self._again()[1]:
            start, stop = np.searchsorted(records, [first, first + len(block.ends)])
            yield from map(block.record, (records[start:stop] - first).tolist())
            if stop == len(records):
                return

    def records(self, rows: Int64s) -> pa.Table:
        chosen, format = self.chosen(rows), self.format
        if format is None or (format.sampled and not len(rows)):
            return no_posts()
        if isinstance(format, JsonLines):
            return from_records([post for record, places in chosen for post in format.posts_of(record, places)])
        tables: list[pa.Table] = []
        while (some := [record for record, _ in islice(chosen, _RECORDS_AT_ONCE)]) or not tables:
            tables.append(pa.table(format.parse(format.cut(b"".join(some), True), format.names).fields))
        return pa.table(list(map(typed, pa.concat_tables(tables).columns)), format.names)


def _end_of_sound_records(placed: PlacedBlock, parsed: Parsed) -> int | None:
    """The number of the record after a block's last one that is neither blank nor broken, if it has such a one.

    What follows may be the start of a record that a collector is still writing.
    """
    for number in reversed(range(len(placed.block.ends))):
        has_post = len(parsed.records) and parsed.records[-1] == number
        if has_post or (number not in parsed.broken and placed.block.record(number).strip()):
            return placed.record + number + 1
    return None


def _narrowed(counts: Int64s) -> Array:
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


def scan_rows(
    file: File, options: ReadOptions, spool: Spool, *, records: slice = ALL_RECORDS, posts_before: int = 0
) -> Scanned:
    """Parse these records of a file, and put their posts in the spool. Other files had `posts_before` posts."""
    scan = Scan(file.name, options, resumed=records.start > 0)
    long_posts = LongPosts(file)
    tables, findings, counts = [], [], [np.empty(0, np.uint8)]
    lengths = [np.empty(0, np.uint8)]
    end_record = records.start
    for placed, parsed in _parsed(scan, _blocks(file, scan, records)):
        table, screened = scan.convert(placed, parsed)
        table = long_posts.restore(table)
        if scan.mapping:
            scan.mapping.check_lengths(table["text"])
        tables.append(spool.put(table))
        findings.append((scan.posts - len(table), screened))
        posts = np.bincount(parsed.records, minlength=len(placed.block.ends))
        counts.append(_narrowed(posts))
        if type(scan.format) is JsonLines:  # other records are short, or are changed as they are cut
            lengths.append(_narrowed(np.diff(placed.block.ends, prepend=0)))
        end_record = _end_of_sound_records(placed, parsed) or end_record
        report_progress("Reading", posts_before + scan.posts, None)
    scan.finish()
    posts_per_record = np.concatenate(counts)[: end_record - records.start]
    part = RowFile(file, options, scan.format, scan.decoder.encoding, scan.mapping, records.start, posts_per_record)
    if file.is_plain and scan.decoder.keeps_bytes and sum(int(some.sum()) for some in lengths) == file.size:
        part.lengths = np.concatenate(lengths)
    screened = join_screened(findings)
    if records.start:  # the few records that a file has gained cannot show that a field is no audience
        screened = screened._replace(doubts={})
    return Scanned(
        part=part,
        posts=SpooledPosts(tables),
        length=scan.posts,
        kind=scan.format.kind if scan.format else "text",
        names=part.names(),
        mapping=scan.mapping,
        screened=screened,
        skipped={NOT_POSTS: scan.others, "broken": scan.broken},
        end_record=end_record,
    )


def skip_file(file: File, options: ReadOptions, cause: str) -> Scanned:
    """Count a file, and take nothing from it."""
    part = RowFile(file, options, None, "utf-8", None, first_record=0, posts_per_record=np.empty(0, np.uint8))
    return Scanned(part, SpooledPosts([]), length=0, kind="text", names=[], skipped={cause: 1}, end_record=0)
