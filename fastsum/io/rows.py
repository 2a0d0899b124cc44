"""A file of rows (CSV, JSON or plain text) as part of a source. It is parsed once, and the six columns are kept."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.progress import report_progress
from fastsum.io.columns import Column
from fastsum.io.fields.omissions import NOTHING, Screened, join_screened, may_have_marks
from fastsum.io.files import File, overlapped
from fastsum.io.formats.archives import LongPosts
from fastsum.io.formats.blocks import Format, Parsed
from fastsum.io.formats.json_records import JsonLines
from fastsum.io.notices import NOT_POSTS
from fastsum.io.part import Part
from fastsum.io.scanning import Placed, Scan
from fastsum.io.schema import ReadOptions
from fastsum.io.tables import Budget, Posts
from fastsum.io.values import as_text, from_records, typed

_RECORDS_AT_ONCE = 1 << 14


class RowFile(Part):
    kind = "text"

    def __init__(self, file: File, options: ReadOptions, budget: Budget) -> None:
        self.file, self._options, self._budget = file, options, budget
        self._scan = Scan(file.name, options)
        self._length: int | None = None
        self._screened = NOTHING
        self._posts: Posts | None = None
        self._origins = np.empty((2, 0), np.int64)
        """Each post's record, and its place in that record if it is a page."""

    @property
    def format(self) -> Format | None:
        return self._scan.format

    @property
    def encoding(self) -> str:
        return self._scan.decoder.encoding

    def known_length(self) -> int | None:
        return self._length

    def names(self) -> list[str]:
        if self._length is None and self._scan.mapping is None:
            scan = Scan(self.file.name, self._options, quiet=True)
            next((block for block in self._blocks(scan) if scan.mapping), None)
            self._scan, self.mapping = scan, scan.mapping
        return self.format.names if self.format else []

    def screened(self, keep: bool, before: int) -> Screened:
        """A notice may come last, so the file is read through, unless it is seen to have none."""
        if not keep and self.names() and self.mapping and not self.mapping.screen.has_marks:
            blocks = self._blocks(Scan(self.file.name, self._options, quiet=True))
            if not (self.format and self.format.sampled and any(may_have_marks(block.data) for block, _, _ in blocks)):
                return NOTHING
        for _ in self._read(keep, self._budget):
            report_progress("Reading", before + self._scan.posts, None)
        return self._screened

    def skipped(self) -> dict[str, int]:
        return {NOT_POSTS: self._scan.others, "broken": self._scan.broken}

    def batches(self, columns: Sequence[str], keep: bool) -> Iterator[pa.Table]:
        if self._posts is not None:
            return self._posts.batches(columns, keep)
        return (table.select(columns) for table in self._read(keep, Budget(0)))

    def _read(self, keep: bool, budget: Budget) -> Iterator[pa.Table]:
        """One pass. Without `keep`, the posts are still kept if they fit the budget."""
        scan = self._scan = Scan(self.file.name, self._options, quiet=self._length is not None)
        tables, origins, findings, long_posts = list[pa.Table](), [self._origins], [], LongPosts(self.file)
        for placed, parsed in self._parsed(scan):
            table, screened = scan.convert(placed, parsed)
            table, records, self.mapping = long_posts.restore(table), parsed.records, scan.mapping
            if scan.mapping:
                scan.mapping.check_lengths(table["text"])
            findings.append((scan.posts - len(table), screened))
            budget.left -= table.get_total_buffer_size()
            if not keep and budget.left <= 0:
                tables, origins = [], []
            else:
                tables.append(table)
                places = np.arange(len(records)) - np.searchsorted(records, records)
                origins.append(np.stack([placed.record + records, places]))
            yield table
        scan.finish()
        self._length, self._screened = scan.posts, join_screened(findings)
        self.kind = scan.format.kind if scan.format else self.kind
        if origins:
            self._posts, self._origins = Posts.of(tables), np.concatenate(origins, axis=1)

    def take(self, rows: Int64s, columns: Sequence[str]) -> pa.Table:
        return self._kept().take(rows, columns)

    def own_column(self, name: str) -> Column | None:
        if self.format is None or self.mapping is None or (name not in self.names() and not self.format.sampled):
            return None
        scan, chunks = Scan(self.file.name, self._options, quiet=True), []
        for _, parsed in self._parsed(scan, [name]):
            chunks.append(pa.table({name: as_text(parsed.fields[name])}))
        column = pa.concat_tables(chunks)[name].slice(0, self._length)
        return typed(column) if name in self.names() or column.null_count < len(column) else None

    def chosen(self, rows: Int64s) -> Iterator[tuple[bytes, list[int]]]:
        """The records of these posts as the file has them, each with the places of the posts in it."""
        self._kept()
        records, places = self._origins[:, rows]
        for block, _, first in self._blocks(Scan(self.file.name, self._options, quiet=True)):
            start, stop = np.searchsorted(records, [first, first + len(block.ends)])
            found, begins = np.unique(records[start:stop] - first, return_index=True)
            for at, own in zip(found.tolist(), np.split(places[start:stop], begins[1:]), strict=False):
                yield block.record(at), own.tolist()
            if stop == len(records):
                return

    def records(self, rows: Int64s) -> pa.Table:
        chosen, source = self.chosen(rows), self.format
        if source is None or (source.sampled and not len(rows)):
            return self._kept().records(rows)
        if isinstance(source, JsonLines):
            return from_records([post for record, places in chosen for post in source.posts_of(record, places)])
        tables: list[pa.Table] = []
        while (some := [record for record, _ in islice(chosen, _RECORDS_AT_ONCE)]) or not tables:
            tables.append(pa.table(source.parse(source.cut(b"".join(some), True), source.names).fields))
        return pa.table(list(map(typed, pa.concat_tables(tables).columns)), source.names)

    def _kept(self) -> Posts:
        for _ in self.batches([], True) if self._posts is None else ():
            pass
        assert self._posts is not None
        return self._posts

    def _blocks(self, scan: Scan) -> Iterator[Placed]:
        for chunk in chain(self.file.chunks(), [None]):
            if (placed := scan.cut(chunk or b"", final=chunk is None)) is not None:
                yield placed

    def _parsed(self, scan: Scan, extra: Sequence[str] = ()) -> Iterator[tuple[Placed, Parsed]]:
        """Each block and its fields. The threads parse a few blocks while the next few are read."""

        def parse(placed: Placed) -> tuple[Placed, Parsed]:
            return placed, scan.parse(placed.block, extra)

        for placed in (blocks := self._blocks(scan)):
            if scan.mapping:
                yield from overlapped(parse, chain([placed], blocks))
            else:
                yield parse(placed)  # the next block may show where the posts are
