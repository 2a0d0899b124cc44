"""Posts that can be read more than once, from any number of files or from a frame."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Int64s, distinct
from fastsum._util.errors import InputError
from fastsum._util.progress import report_progress
from fastsum.io.columns import rows_by_piece, take_rising
from fastsum.io.files import File
from fastsum.io.layouts import WRAPPERS, Names
from fastsum.io.mapping import listing
from fastsum.io.part import Part
from fastsum.io.schema import BATCH_POSTS, COLUMNS, TYPES, ReadOptions, log, no_posts
from fastsum.io.values import common_type, reordered, retweeted_in
from fastsum.io.writing import check_output, write_records

_BATCH_BYTES = 1 << 28


def _stored(columns: Sequence[str]) -> Sequence[str]:
    return list(dict.fromkeys("text" if name == "retweeted" else name for name in columns))


def _completed(posts: pa.Table, columns: Sequence[str]) -> pa.Table:
    if "retweeted" in columns:
        posts = posts.append_column("retweeted", retweeted_in(posts["text"]))
    return posts.select(columns)


class Source:
    """Posts that can be read more than once. Row numbers count posts, not records."""

    def __init__(self, parts: Sequence[Part], files: Sequence[File] = (), options: ReadOptions | None = None) -> None:
        self._parts, self._files, self.options = parts, files, options or {}
        self.paths: list[str] | None = None
        """The files that give the same rows again, with `options`. None for a frame or a pipe."""
        self._own: dict[str, pa.ChunkedArray] = {}
        self._announced = not files

    def __len__(self) -> int:
        if self.known_length() is None:
            for _ in self.batches(["text"]):
                pass
        return self.known_length() or 0

    def known_length(self) -> int | None:
        """The number of posts, if that is known without reading them."""
        lengths = [part.known_length() for part in self._parts]
        return None if None in lengths else sum(filter(None, lengths))

    def names(self) -> list[str]:
        """The source's own column names, with dotted paths for nested fields."""
        return list(dict.fromkeys(name for part in self._parts for name in part.names()))

    def column(self, name: str) -> pa.ChunkedArray:
        """A standard column (null where the source does not say), or one of the source's own, for every post."""
        if name in TYPES:
            return pa.concat_tables(self.batches([name]))[name]
        name = next(filter(None, (Names(self.names(), wrapper).find(name) for wrapper in WRAPPERS)), name)
        if name not in self._own:
            length, found = len(self), [part.own_column(name) for part in self._parts]
            if length and all(column is None for column in found):
                raise InputError(f"there is no column {name!r}. The columns are {listing(self.names())}")
            lengths = (part.known_length() for part in self._parts)
            columns = common_type([pa.nulls(n) if own is None else own for own, n in zip(found, lengths, strict=True)])
            self._own[name] = pa.concat_tables(pa.table({name: column}) for column in columns)[name]
        return self._own[name]

    def withdrawn(self) -> pa.Array:
        """The ids that the input deletes or replaces, whether or not it holds those posts."""
        return pa.nulls(0, pa.string())

    def blanked(self) -> Int64s:
        """Rows of a frame or list that are not posts, but stay as nulls so that rows count by position."""
        return np.empty(0, np.int64)

    def check_times(self) -> None:
        """Refuse what `times` would, of the times read so far."""
        for part in self._parts:
            if part.mapping:
                part.mapping.check_times(needed=True)

    def times(self) -> pa.ChunkedArray:
        """`created_at`, for jobs that need times: refuses a time column that is there and cannot be read."""
        return pa.concat_tables(self.batches(["created_at"], need_times=True))["created_at"]

    def batches(
        self, columns: Sequence[str] = COLUMNS, *, need_times: bool = False, keep: bool = True
    ) -> Iterator[pa.Table]:
        """All posts in order, about a million at a time at most, and at least one table.

        `need_times` refuses as `times` does. Without `keep`, nothing is stored to speed up later calls.
        """
        gathered: list[pa.Table] = []
        done = count = size = blank = 0
        total = self.known_length() if self._files else None
        for part in self._parts:
            for stored in part.batches(_stored(columns), keep):
                table = _completed(stored, columns)
                if part.mapping:
                    part.mapping.check_times(need_times)
                if gathered and (count + len(table) > BATCH_POSTS or size > _BATCH_BYTES):
                    yield pa.concat_tables(gathered)
                    gathered, count, size = [], 0, 0
                gathered.append(table)
                done, count = done + len(table), count + len(table)
                if self._files:
                    size += table.nbytes
                    blank += table["text"].null_count if "text" in columns else 0
                    if not self._announced:
                        report_progress("Reading", done, total)
        self._announce(done, blank)
        if len(gathered) == 1:
            yield gathered[0]
        else:
            yield pa.concat_tables(gathered) if gathered else _completed(no_posts(), columns)

    def take(self, rows: Array, columns: Sequence[str] = COLUMNS) -> pa.Table:
        """These posts, in this order."""
        rows, order = np.asarray(rows, np.int64), None
        if (rows[1:] < rows[:-1]).any():
            rows, order = np.unique(rows, return_inverse=True)
        standard = [name for name in columns if name in TYPES]
        tables = []
        for part, own in self._shares(rows):
            tables.append(part.take(own, _stored(standard)))
            if part.mapping:
                part.mapping.check_times(needed=False)
        posts = _completed(pa.concat_tables(tables) if tables else no_posts(), standard)
        table = pa.table({n: posts[n] if n in TYPES else take_rising(self.column(n), rows) for n in columns})
        return table if order is None else reordered(table, order)

    def check_output(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Refuse what `write` would, before any work is done: an unknown extension, a missing folder, an input."""
        check_output(path, format, self._files)

    def write(
        self, rows: Array, path: str | os.PathLike[str], format: str | None = None, *, exact: bool = False
    ) -> None:
        """Write these posts' records whole, in input order, atomically, and never over an input.

        The extension gives the format, and values are copied exactly. `format="csv"` writes for a spreadsheet instead.
        """
        self.check_output(path, format)
        rows = distinct(np.asarray(rows, np.int64))
        write_records(self._shares(rows) or [(self._parts[0], rows)], path, format)

    def _shares(self, rows: Int64s) -> list[tuple[Part, Int64s]]:
        if (length := len(self)) <= rows.max(initial=-1) or rows.min(initial=0) < 0:
            raise InputError(f"rows must be at least 0 and below the number of posts, {length:,}")
        starts = np.cumsum([0, *(part.known_length() or 0 for part in self._parts[:-1])])
        return [(self._parts[at], own) for at, own in rows_by_piece(starts, rows)]

    def _announce(self, posts: int, blank: int) -> None:
        """Say once what was read."""
        if self._announced:
            return
        self._announced = True
        skipped: Counter[str] = Counter()
        for part in self._parts:
            skipped.update(part.skipped())
        kinds = dict.fromkeys(
            f"{part.mapping.layout.name}{', ' * bool(part.mapping.layout.name)}{part.kind}: {part.mapping.describe()}"
            for part in self._parts
            if part.mapping and part.known_length() != 0
        )
        name = self._files[0].name if len(self._files) == 1 else f"{len(self._files):,} files"
        line = f"Read {posts:,} post{'s' * (posts != 1)} from {name}"
        line += f" ({'; '.join(list(kinds)[:3])}{'; and others' * (len(kinds) > 3)})" * bool(kinds)
        line += f"; {blank:,} of them without text" * bool(blank)
        causes = [f"{count:,} {cause}" for cause, count in skipped.items() if count]
        log.info(line + f"; skipped {' and '.join(causes)}" * bool(causes))
