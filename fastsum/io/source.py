"""Posts that can be read more than once, from any number of files or from a frame."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Array, Int64s, distinct
from fastsum._util.errors import InputError
from fastsum._util.parallel import thread_map
from fastsum._util.progress import report_progress
from fastsum.io.columns import rows_by_piece, take_rising, without_rows
from fastsum.io.fields.contents import NoTextError, listing
from fastsum.io.fields.layouts import wrapped
from fastsum.io.fields.mapping import Mapping
from fastsum.io.fields.omissions import NOTHING, Screened, join_screened, superseded
from fastsum.io.files import File
from fastsum.io.notices import DELETED
from fastsum.io.part import Part
from fastsum.io.quotes import Withheld
from fastsum.io.schema import BATCH_POSTS, COLUMNS, TYPES, ReadOptions, log, no_posts
from fastsum.io.tables import Frame, Posts
from fastsum.io.values import common_type, reordered, with_retweeted
from fastsum.io.writing import check_output, write_records

_BATCH_BYTES = 1 << 28
_NO_ROWS = np.empty(0, np.int64)
_NO_IDS = pa.nulls(0, pa.string())
_IDS = ("id", "original")


def _with_text(columns: Sequence[str]) -> Sequence[str]:
    return [*columns, "text"] if "retweeted" in columns and "text" not in columns else columns


def _is_unnamed(part: Part, mapping: Mapping) -> bool:
    """Whether the text was told from its values, or the file only lists ids, links or labels."""
    return "text" in mapping.guessed or (part.kind in ("a post a line", "JSON strings") and mapping.has_only_names)


def _without(tables: Iterable[pa.Table], dropped: Int64s) -> Iterator[pa.Table]:
    start = 0
    for table in tables:
        yield without_rows(table, dropped, start)
        start += len(table)


def take_shares(shares: Iterable[tuple[Part, Int64s]], columns: Sequence[str]) -> pa.Table:
    """Standard columns of some rising rows of each part."""
    tables = []
    for part, own in shares:
        tables.append(with_retweeted(part.take(own, _with_text(columns)), columns))
        if part.mapping:
            part.mapping.check_times(needed=False)
    return pa.concat_tables(tables or [no_posts(columns)])


class Source:
    """Posts that can be read more than once. Row numbers count posts, and none is private, deleted or replaced.

    `passed` lists the files without posts that an input may have, as a folder may. It is None if it may have none.
    """

    def __init__(
        self,
        parts: Sequence[Part],
        files: Sequence[File] = (),
        options: ReadOptions | None = None,
        passed: list[NoTextError] | None = None,
    ) -> None:
        self._parts, self._files, self.options, self._passed = parts, files, options or {}, passed
        self._file_of = dict(zip(parts, files, strict=False))
        self._own: dict[str, pa.ChunkedArray] = {}
        self._announced = not files
        self._dropped: dict[Part, Int64s] | None = None
        if not files and isinstance(parts[0], Posts):  # a stream opens one for every update
            self._dropped = {parts[0]: _NO_ROWS}
        self._skipped: dict[str, int] = {}
        self._notices, self._blanked, self._blanked_ids = NOTHING.notices, _NO_ROWS, _NO_IDS

    @property
    def paths(self) -> list[str] | None:
        """The paths that give the same rows again, with `options`. None for a frame or a pipe."""
        parts = self._parts if self._passed is None else self._settled()
        origins = [self._file_of[part].origin if part in self._file_of else None for part in parts]
        return None if None in origins else list(map(str, origins if self._passed is None else dict.fromkeys(origins)))

    @property
    def has_files(self) -> bool:
        """Whether it reads files, and no pipe, so that others could read it too."""
        return bool(self._files) and all(file.origin for file in self._files)

    def with_parts(self, parse: Callable[[list[File]], Iterable[Part]]) -> "Source":
        """The same files, with the part that `parse` makes of each."""
        files = [self._file_of[part] for part in self._parts]
        passed, own = self._passed and [*self._passed], set(files)
        return Source(list(parse(files)), [*files, *(f for f in self._files if f not in own)], self.options, passed)

    def __len__(self) -> int:
        if self.known_length() is None:
            for _ in self.batches(["text"]):
                pass
        return self.known_length() or 0

    def known_length(self) -> int | None:
        """The number of posts, if that is known without reading them."""
        return None if any(part.known_length() is None for part in self._parts) else sum(self._lengths())

    def _lengths(self) -> list[int]:
        return [(part.known_length() or 0) - len(dropped) for part, dropped in self._settled().items()]

    def names(self) -> list[str]:
        """The source's own column names, with dotted paths for nested fields."""
        parts = self._parts if self._passed is None else self._settled()
        return list(dict.fromkeys(name for part in parts for name in part.names()))

    def column(self, name: str) -> pa.ChunkedArray:
        """A standard column (null where the source does not say), or one of the source's own, for every post."""
        if name in TYPES:
            return pa.concat_tables(self.batches([name]))[name]
        if name not in self._own:
            length, parts = len(self), self._settled()
            posts = {"", "post.", *(part.mapping.wrapper for part in parts if part.mapping)}
            spellings = (own.find(name) for own in wrapped(self.names()) if own.wrapper in posts)
            path = next(filter(None, spellings), name)
            found = {part: part.own_column(path) for part in parts}
            if length and all(column is None for column in found.values()):
                raise InputError(f"there is no column {name!r}. The columns are {listing(self.names())}")
            pieces = zip(found.items(), self._lengths(), strict=True)
            columns = common_type(
                [pa.nulls(n) if own is None else without_rows(own, parts[at]) for (at, own), n in pieces]
            )
            self._own[name] = pa.concat_tables(pa.table({name: column}) for column in columns)[name]
        return self._own[name]

    def withdrawn(self) -> pa.Array:
        """The ids that the input deletes or replaces, whether or not it holds those posts."""
        self._settled(keep=False)
        return pc.unique(self._notices["id"]) if len(self._notices) else _NO_IDS

    def blanked(self) -> Int64s:
        """The rows of a frame or list that are left out. They stay as nulls, so that rows count by position."""
        if not self._files:
            self._settled()
        return self._blanked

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

        `need_times` refuses as `times` does. Without `keep`, a large input is not stored to speed up later calls.
        """
        gathered: list[pa.Table] = []
        done = count = size = blank = 0
        parts, total = self._settled(keep), self.known_length() if self._files else None
        for part, dropped in parts.items():
            tables = _without(part.batches(_with_text(columns), keep), dropped)
            finish, is_slow = partial(with_retweeted, columns=columns), self._files and "retweeted" in columns
            for table in thread_map(finish, tables, ahead=1) if is_slow else map(finish, tables):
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
        self.announce(done, blank)
        yield gathered[0] if len(gathered) == 1 else pa.concat_tables(gathered or [no_posts(columns)])

    def take(self, rows: Array, columns: Sequence[str] = COLUMNS) -> pa.Table:
        """These posts, in this order."""
        rows, order = np.asarray(rows, np.int64), None
        if (rows[1:] < rows[:-1]).any():
            rows, order = np.unique(rows, return_inverse=True)
        posts = take_shares(self.shares(rows), list(dict.fromkeys(name for name in columns if name in TYPES)))
        table = pa.table({n: posts[n] if n in TYPES else take_rising(self.column(n), rows) for n in columns})
        return table if order is None else reordered(table, order)

    def check_output(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Refuse what `write` would, before any work is done: an unknown extension, a missing folder, an input."""
        check_output(path, format, self._files)

    def write(
        self,
        rows: Array,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        exact: bool = False,
        added: pa.Table | None = None,
    ) -> None:
        """Write these posts' records whole, in input order, atomically, and never over an input.

        The extension gives the format. CSV and TSV get an apostrophe before cells that a spreadsheet would run, unless
        `exact`. `format="csv"` also replaces control characters and adds a byte-order mark. `added` has more
        columns for the records, with a row for every post.
        """
        self.check_output(path, format)
        rows = np.setdiff1d(distinct(np.asarray(rows, np.int64)), self.blanked(), assume_unique=True)
        # A quote may not say that its post is left out. An edited post keeps its id, and may be quoted.
        left_out = take_shares([share for share in self._settled().items() if len(share[1])], ["id"])["id"]
        is_edit = self._notices["edited"].is_valid()
        edits, gone = (set(self._notices["id"].filter(flags).to_pylist()) for flags in (is_edit, pc.invert(is_edit)))
        write_records(
            self.shares(rows) or [(next(iter(self._settled())), rows)],
            path,
            format,
            exact,
            Withheld(
                gone | ({*left_out.to_pylist(), *self._blanked_ids.to_pylist()} - edits - {None, ""}),
                bool(self.options.get("private")),
            ),
            None if added is None else added.take(rows),
        )

    def shares(self, rows: Int64s) -> list[tuple[Part, Int64s]]:
        """Each part that has some of these rising rows, and its own numbers for them."""
        if (length := len(self)) <= rows.max(initial=-1) or rows.min(initial=0) < 0:
            raise InputError(f"rows must be at least 0 and below the number of posts, {length:,}")
        parts, shares = list(self._settled().items()), []
        for at, own in rows_by_piece(np.cumsum([0, *self._lengths()[:-1]]), rows):
            part, dropped = parts[at]
            shares.append((part, own + np.searchsorted(dropped - np.arange(len(dropped)), own, "right")))
        return shares

    def _settled(self, keep: bool = True) -> dict[Part, Int64s]:
        """Each part that is read, and the rows that it leaves out. A notice in any part holds for all."""
        if self._dropped is not None:
            return self._dropped
        keep = keep or not self._files or sum(file.size for file in self._files) < _BATCH_BYTES // 8
        found = self._screened(keep)
        if any(len(screened.notices) for screened in found.values()):
            posts = {part: pa.concat_tables([no_posts(_IDS), *part.batches(_IDS, keep)]) for part in found}
            starts = np.cumsum([0, *map(len, posts.values())]).tolist()
            self._notices = join_screened(list(zip(starts, found.values(), strict=False))).notices
            rows, parts = superseded(self._notices, *pa.concat_tables(posts.values()).columns), list(found)
            for at, own in rows_by_piece(np.array(starts[:-1]), rows):
                found[parts[at]] = join_screened(
                    [(0, found[parts[at]]), (0, Screened({DELETED: own}, NOTHING.notices))]
                )
        self._dropped = dict.fromkeys(found, _NO_ROWS)
        for part, screened in found.items():
            for cause, rows in screened.omitted.items():
                before, self._dropped[part] = len(self._dropped[part]), np.union1d(self._dropped[part], rows)
                self._skipped[cause] = self._skipped.get(cause, 0) + len(self._dropped[part]) - before
            if not self._files and isinstance(part, Frame) and len(self._dropped[part]):
                self._blanked, self._dropped[part] = self._dropped[part], _NO_ROWS
                self._blanked_ids = part.take(self._blanked, ["id"])["id"]
                part.blank(self._blanked)
                log.info(f"Skipped {self._causes()}")
        return self._dropped

    def _screened(self, keep: bool) -> dict[Part, Screened]:
        """Of a folder, files without a text are passed over, and so is a guessed one if other files name theirs."""
        found, before = {}, 0
        for part in self._parts:
            try:
                found[part] = part.screened(keep, before)
                before += part.known_length() or 0
            except NoTextError as error:
                if self._passed is None:
                    raise
                self._passed.append(error)
        if self._passed is not None:
            guessed = {part: part.mapping.name for part in found if part.mapping and _is_unnamed(part, part.mapping)}
            if not (with_text := [part for part in found if part.mapping]) and self._passed:
                raise self._passed[0]
            for part, name in guessed.items() if len(guessed) < len(with_text) else ():
                self._passed.append(NoTextError(f"{name}: no column has a name that means text"))
                del found[part]
            if self._passed:
                cause = str(self._passed[0]).partition(": name one")[0]
                log.warning(f"Passed over {len(self._passed):,} of the files, such as {cause}")
        self._parts = list(found)
        return found

    def _causes(self) -> str:
        skipped = sum((Counter(part.skipped()) for part in self._parts), Counter(self._skipped))
        return " and ".join(f"{count:,} {cause}" for cause, count in skipped.items() if count)

    def announce(self, posts: int, blank: int) -> None:
        """Say once what was read."""
        if self._announced:
            return
        self._announced = True
        kinds = dict.fromkeys(
            f"{part.mapping.layout.name}{', ' * bool(part.mapping.layout.name)}{part.kind}: {part.mapping.describe()}"
            for part in self._parts
            if part.mapping and part.known_length() != 0
        )
        name = self._files[0].name if len(self._files) == 1 else f"{len(self._parts):,} files"
        line = f"Read {posts:,} post{'s' * (posts != 1)} from {name}"
        line += f" ({'; '.join(list(kinds)[:3])}{'; and others' * (len(kinds) > 3)})" * bool(kinds)
        line += f"; {blank:,} of them without text" * bool(blank)
        log.info(line + f"; skipped {self._causes()}" * bool(self._causes()))
