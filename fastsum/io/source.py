"""An input that has been looked through once, so that it is known which of its posts may be shown."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum.io.columns import (
    concatenated,
    flags,
    rows_by_piece,
    rows_within,
    take_rising,
    whole,
    with_null_rows,
    without_rows,
)
from fastsum.io.fields.layouts import USUAL
from fastsum.io.notices import (
    ACCOUNT,
    DELETED,
    NAMING_COLUMNS,
    NO_WITHDRAWALS,
    NOTHING,
    PRIVATE,
    TRACING_COLUMNS,
    Screened,
    Texts,
    all_notices,
    ambiguous_id,
    is_withdrawn,
    join_screened,
    traced_withdrawals,
    withdrawals,
)
from fastsum.io.part import Scanned
from fastsum.io.records import PartRows, Records
from fastsum.io.schema import BATCH_POSTS, COLUMNS, ReadOptions, log, no_posts
from fastsum.io.signatures import Signature
from fastsum.io.spools import SpooledPosts, SpooledTable
from fastsum.io.values import matches

_BATCH_BYTES = 1 << 28
_MAX_KINDS = 3  # of files, that a message describes
_NO_ROWS = np.empty(0, np.int64)


class Posts(ABC):
    """Numbered posts that can be gone through in order: those of an input, or those that a corpus has stored."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def batches(self, columns: Sequence[str] = COLUMNS) -> Iterator[pa.Table]:
        """Some of `FIELDS` for all rows, about a million at a time at most, and at least one table.

        Where `retweeted` is null, the text may still say that the post is a retweet.
        """

    @abstractmethod
    def column(self, name: str) -> pa.ChunkedArray:
        """One of the standard columns, or one of the input's own."""

    @abstractmethod
    def names(self) -> list[str]:
        """The input's own column names, with dotted paths for nested fields."""

    @abstractmethod
    def check_times(self) -> None:
        """For jobs that need times: refuse a time column that is there and, as far as it was read, cannot be."""

    @property
    @abstractmethod
    def blanked(self) -> Int64s:
        """The rising rows whose post is private or withdrawn, and which are null in every column."""

    @property
    @abstractmethod
    def withdrawn(self) -> pa.Table:
        """The input's notices as `WITHDRAWALS`, whether or not it holds the posts that they name."""

    @property
    @abstractmethod
    def timezone_name(self) -> str | None:
        """The time zone that the posts were read with, if one was given."""

    @property
    @abstractmethod
    def text_field(self) -> str | None:
        """The input's own name for the text, unless it is a source whose text is made from several fields."""


class Settled(NamedTuple):
    """Which posts of an input are left out. Rows count all its posts, from part to part."""

    rows: Int64s
    causes: dict[str, int]
    withdrawn: pa.Table
    withheld: pa.ChunkedArray  # as `Records` has them


_ALL_SHOWN = Settled(rows=_NO_ROWS, causes={}, withdrawn=NO_WITHDRAWALS, withheld=NO_WITHDRAWALS["id"])


def _check_audiences(screened: Screened, label: str) -> None:
    """Refuse to leave posts out for a field that never names an audience, as `visibility` does not in weather data."""
    for path, value in screened.doubts.items():
        if value is not None:
            raise InputError(
                f"{label}: the column {path!r} is named as if it said who may see a post, but it holds no known "
                f"audience, only values such as {value[:60]!r}: if it is about something else, rename it, "
                "or read all posts with --private (private=True)"
            )


def _check_digits(parts: Sequence[Scanned], notices: pa.Table, label: str) -> None:
    """Refuse notices that would miss their posts, because the posts' ids have been rounded."""
    for name, path in (item for part in parts if part.mapping for item in part.mapping.rounded_ids.items()):
        kind = ACCOUNT if name.endswith("account") else ""
        if matches(notices["id"], rf"^{kind}\d{{16,}}$").any():
            raise InputError(
                f"{label}: the ids in {path!r} have lost their last digits as floats, so the posts that its notices "
                "withdraw cannot be found: pass the records themselves, or load them with their ids as text"
            )


def _check_numbering(screened: Screened, posts: pa.Table, texts: Texts, label: str) -> None:
    """Refuse a deleted row that has only its number to tell which post it is, where different posts share numbers."""
    if not len(screened.omitted[DELETED]):
        return
    marks = all_notices(screened._replace(notices=NOTHING.notices), posts["id"], texts)
    shown = np.setdiff1d(np.arange(len(posts)), screened.rows(), assume_unique=True)
    shown_posts = pa.table({"id": take_rising(posts["id"], shown)})
    id_ = ambiguous_id(marks, shown_posts, lambda rows: texts(shown[rows]))
    if id_ is not None:
        raise InputError(
            f"{label}: a deleted row without its text has the id {id_}, and so has another row, but different posts "
            "share ids here, so it is not known whether that one is deleted: give each post an id of its own, "
            "or name a column of such ids with --id (id=)"
        )


def _settle(parts: Sequence[Scanned], starts: Sequence[int], label: str) -> Settled:
    """Apply each part's marks, and the notices of any part to all."""

    @cache
    def read(*columns: str) -> pa.Table:
        tables = (table for part in parts for table in part.posts.batches(columns))
        return pa.concat_tables([no_posts(columns), *tables])

    def texts(rows: Int64s) -> pa.ChunkedArray:
        return take_rising(read("text")["text"], rows)

    if all(part.screened is NOTHING for part in parts):
        return _ALL_SHOWN
    screened = join_screened([(start, part.screened) for start, part in zip(starts, parts, strict=True)])
    _check_audiences(screened, label)
    if not len(screened.notices) and not len(screened.rows()):
        return _ALL_SHOWN
    posts = read(*NAMING_COLUMNS)
    _check_digits(parts, screened.notices, label)
    _check_numbering(screened, posts, texts, label)
    withdrawn = withdrawals(screened, posts["id"], texts)
    is_gone = is_withdrawn(posts, withdrawn, texts)
    if is_gone.any():
        gone = np.flatnonzero(is_gone)
        columns = {name: (posts if name in NAMING_COLUMNS else read(name))[name] for name in TRACING_COLUMNS}
        traced = traced_withdrawals(pa.table({name: take_rising(columns[name], gone) for name in columns}), withdrawn)
        if len(traced):
            is_gone |= is_withdrawn(posts, traced, texts)
            withdrawn = pa.concat_tables([withdrawn, traced])
    omitted = dict(screened.omitted)
    omitted[DELETED] = np.union1d(omitted[DELETED], np.flatnonzero(is_gone))
    rows = _NO_ROWS
    causes = {}
    for cause, more in omitted.items():
        before = len(rows)
        rows = np.union1d(rows, more)
        causes[cause] = len(rows) - before
    hidden = take_rising(posts["id"], np.union1d(omitted[PRIVATE], omitted[DELETED]))
    return Settled(rows, causes, withdrawn, _withheld(hidden, withdrawn))


def _withheld(hidden: pa.ChunkedArray, withdrawn: pa.Table) -> pa.ChunkedArray:
    """The ids of these hidden posts and of the deleted ones. An edited post keeps its id, and may be quoted."""
    is_edit = flags(withdrawn["version"].is_valid())
    is_edited = flags(pc.is_in(hidden, whole(withdrawn["id"].filter(is_edit))))
    return concatenated([hidden.filter(~is_edited).drop_null(), withdrawn["id"].filter(~is_edit)])


class Source(Posts):
    """The parts of an input, after their first pass. It is made for one job, and let go once the posts are taken.

    A file's posts that are left out get no row. Those of a table in memory keep theirs, and are `blanked`.

    Args:
        label: What to call the files in a message. None for a table in memory.
        files: The files that give the same rows again, with `options`. There are none for a table or a pipe.
        passed: The files of a folder that held no posts.
        patterns: The paths, folders and globs that named all those files.
        withdrawn: Notices that have been applied to these posts already.
    """

    def __init__(
        self,
        parts: Sequence[Scanned],
        options: ReadOptions,
        *,
        label: str | None = None,
        files: Sequence[Signature] = (),
        passed: Sequence[Signature] = (),
        patterns: Sequence[str] = (),
        withdrawn: pa.Table | None = None,
    ) -> None:
        self.parts = parts
        self.options = options
        self.files = files
        self.passed = passed
        self.patterns = patterns
        self._label = label
        self._is_announced = label is None
        edges = list(accumulate((part.length for part in parts), initial=0))
        starts = edges[:-1]
        if withdrawn is None:
            self._settled = _settle(parts, starts, label or "the table")
        else:
            self._settled = _ALL_SHOWN._replace(withdrawn=withdrawn)
        self.dropped = [_NO_ROWS] * len(parts)
        """For each part, its posts that get no row."""
        if label is not None:
            for number, rows in rows_by_piece(np.array(starts), self._settled.rows):
                self.dropped[number] = rows
        elif len(self._settled.rows):
            self._tell(f"Skipped {self._causes()}")
        self._length = edges[-1] - sum(map(len, self.dropped))

    def __len__(self) -> int:
        return self._length

    @property
    def blanked(self) -> Int64s:
        return self._settled.rows if self._label is None else _NO_ROWS

    @property
    def withdrawn(self) -> pa.Table:
        return self._settled.withdrawn

    @property
    def timezone_name(self) -> str | None:
        return self.options.get("timezone")

    @property
    def text_field(self) -> str | None:
        mapping = next((part.mapping for part in self.parts if part.mapping), None)
        if mapping is None:
            return None
        paths = mapping.paths(["text"])
        return paths[0] if len(paths) == 1 and mapping.layout is USUAL else self.options.get("text")

    @property
    def is_text_named(self) -> bool:
        """Whether some part has a text that is not in doubt, so that a folder's doubtful files are passed over."""
        return any(part.is_text_named for part in self.parts)

    def names(self) -> list[str]:
        return list(dict.fromkeys(name for part in self.parts for name in part.names))

    def records(self) -> Records | None:
        """The way back to the records, which holds no posts of a file. None if other processes read the files."""
        rows = [
            PartRows(scanned.part, scanned.length - len(dropped), dropped)
            for scanned, dropped in zip(self.parts, self.dropped, strict=True)
            if scanned.part is not None
        ]
        if len(rows) < len(self.parts):
            return None
        return Records(rows, self._settled.withheld, private=bool(self.options.get("private")))

    def column(self, name: str) -> pa.ChunkedArray:
        if name in COLUMNS:
            return pa.concat_tables(self.batches([name]))[name]
        records = self.records()
        assert records is not None
        return with_null_rows(records.column(name), self.blanked)

    def check_times(self) -> None:
        for part in self.parts:
            if part.mapping:
                part.mapping.check_times(needed=True)

    def time_fault(self) -> str | None:
        """What `check_times` would say."""
        try:
            self.check_times()
        except InputError as error:
            return str(error)
        return None

    def batches(self, columns: Sequence[str] = COLUMNS) -> Iterator[pa.Table]:
        gathered: list[pa.Table] = []
        posts = 0
        size = 0
        textless = 0
        for table in self._tables(columns):
            if gathered and (posts + len(table) > BATCH_POSTS or size > _BATCH_BYTES):
                yield pa.concat_tables(gathered)
                gathered = []
                posts = 0
                size = 0
            gathered.append(table)
            posts += len(table)
            if self._label is not None:  # a table in memory takes no more room, and is not announced
                size += table.nbytes
                textless += table["text"].null_count if "text" in columns else 0
        self.announce(textless)
        yield gathered[0] if len(gathered) == 1 else pa.concat_tables(gathered or [no_posts(columns)])

    def _tables(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        for part, dropped in zip(self.parts, self.dropped, strict=True):
            start = 0
            for table in part.posts.batches(columns):
                yield with_null_rows(without_rows(table, dropped, start), self.blanked, start)
                start += len(table)
            if part.mapping:
                part.mapping.check_times(needed=False)

    def spooled_tables(self) -> Iterator[tuple[SpooledTable, Int64s]]:
        """The tables in which an executor's workers have left the posts, each with its rows that are dropped."""
        for part, dropped in zip(self.parts, self.dropped, strict=True):
            start = 0
            for table in cast(SpooledPosts, part.posts).tables:
                yield table, rows_within(dropped, start, len(table))
                start += len(table)

    def _causes(self) -> str:
        """How many records were skipped for each cause, in words."""
        skipped = Counter(self._settled.causes)
        for part in self.parts:
            skipped += Counter(part.skipped)
        return " and ".join(f"{count:,} {cause}" for cause, count in skipped.items() if count)

    def announce(self, textless: int) -> None:
        """Say what was read, unless that has been said. `textless` posts had no text."""
        if self._is_announced:
            return
        self._is_announced = True
        kinds = list(dict.fromkeys(filter(None, map(_describe, self.parts))))
        line = f"Read {counted(len(self), 'post')} from {self._label}"
        if len(kinds) > _MAX_KINDS:
            kinds = [*kinds[:_MAX_KINDS], "and others"]
        if kinds:
            line += f" ({'; '.join(kinds)})"
        if textless:
            line += f"; {textless:,} of them without text"
        causes = self._causes()
        if causes:
            line += f"; skipped {causes}"
        self._tell(line)

    def _tell(self, line: str) -> None:
        """Log a line, as a warning if every post is private."""
        is_all_private = self._settled.causes.get(PRIVATE) == sum(part.length for part in self.parts) > 0
        log.log(logging.WARNING if is_all_private else logging.INFO, line)


def _describe(part: Scanned) -> str | None:
    """A part's source and format, and the field that gave each column."""
    if part.mapping is None or not part.length:
        return None
    return f"{', '.join(filter(None, [part.mapping.layout.name, part.kind]))}: {part.mapping.describe()}"
