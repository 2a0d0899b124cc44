"""The one rule for a withdrawn post, which files, frames, indexes and streams all follow.

A notice names a post or an account. It withdraws each post that has that name as its own id, as its author's, or as
that of the post or author that it retweets. The notice of an edit spares those that have the newest text.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import Column, flags, integers, numbers, take_rising, whole
from fastsum.io.schema import RELATED_IDS
from fastsum.io.values import joined, matches

NOTICES = pa.schema({"id": pa.string(), "position": pa.int64(), "edited": pa.string()})
"""Notices as they stand in a file. `position` counts the posts before one. If the post there is a new version with the
same id, `edited` says when it was made, or is empty if that is not known."""

WITHDRAWALS = pa.schema({"id": pa.string(), "edited": pa.string(), "version": pa.int64()})
"""Notices that hold wherever the posts stand. That of an edit has a hash of the new text as its `version`."""
NO_WITHDRAWALS = pa.Table.from_batches([], WITHDRAWALS)

ACCOUNT = "account:"
"""Stands before the `id` of a notice about a whole account, since a post may have the same number."""

NAMING_COLUMNS = ("id", *RELATED_IDS)
NOT_POSTS = "that are not posts (notices, likes, headers)"
PRIVATE = "that are not public (--private includes them)"
DELETED = "deleted or replaced"
CAUSES = (NOT_POSTS, PRIVATE, DELETED)
"""Why a record gives no post, as a message says it after their number."""
ROUNDED_ID = r"\+\d\d$|.0{8}$"
"""An id such as 5.7E+17 has been through a spreadsheet, and is shared by many posts."""
_SERIAL_NUMBER = r"^-?\d{1,9}$"
"""Each chat of an export may number its own messages, so a private one can share such an id with a public post."""

_NO_ROWS = np.empty(0, np.int64)


class Screened(NamedTuple):
    """What some posts' records say of themselves and of others."""

    omitted: dict[str, Int64s]
    """The rows to leave out, by cause."""
    notices: pa.Table
    doubts: Mapping[str, str | None]
    """For each field named as an audience: None if it has a known one, and else a value that has left a post out."""

    def rows(self) -> Int64s:
        """The rows to leave out for any cause, rising."""
        return np.unique(np.concatenate([_NO_ROWS, *self.omitted.values()]))


NOTHING = Screened(omitted={}, notices=pa.Table.from_batches([], NOTICES), doubts={})


def join_screened(pieces: Sequence[tuple[int, Screened]]) -> Screened:
    """The findings for consecutive pieces, each with the number of posts before it."""
    omitted = {cause: [_NO_ROWS] for cause in CAUSES}
    notices = [NOTHING.notices]
    doubts: dict[str, str | None] = {}
    for start, piece in pieces:
        for cause, rows in piece.omitted.items():
            omitted[cause].append(start + rows)
        if len(piece.notices):
            notices.append(piece.notices.set_column(1, "position", pc.add(piece.notices["position"], start)))
        for path, value in piece.doubts.items():
            if value is None or path not in doubts:
                doubts[path] = value
    return Screened({cause: np.concatenate(rows) for cause, rows in omitted.items()}, pa.concat_tables(notices), doubts)


def all_notices(screened: Screened, ids: Column) -> pa.Table:
    """The notices among some posts with these ids. A post marked as deleted or private is a notice about its own id."""
    deleted = screened.omitted.get(DELETED, _NO_ROWS)
    rows = np.union1d(deleted, screened.omitted.get(PRIVATE, _NO_ROWS))
    if not len(rows):
        return screened.notices
    marked = take_rising(ids, rows)
    is_name = matches(marked, ".") & ~matches(marked, ROUNDED_ID)
    is_name &= np.isin(rows, deleted) | ~matches(marked, _SERIAL_NUMBER)
    notices = pa.table([marked, integers(rows), pa.nulls(len(rows), pa.string())], schema=NOTICES)
    return pa.concat_tables([screened.notices, notices.filter(is_name)])


def deletions(ids: Column) -> pa.Table:
    """The `WITHDRAWALS` that delete these ids."""
    return pa.table([ids, pa.nulls(len(ids), pa.string()), pa.nulls(len(ids), pa.int64())], schema=WITHDRAWALS)


def text_versions(texts: Column) -> Int64s:
    """Return a hash of each text, which tells the versions of an edited post apart."""
    digests = (blake2b((text or "").encode(), digest_size=8).digest() for text in texts.to_pylist())
    return np.frombuffer(b"".join(digests), "<i8")


def withdrawals(screened: Screened, ids: Column, texts: Callable[[Int64s], Column]) -> pa.Table:
    """The `WITHDRAWALS` that some posts' notices amount to. `texts` gives the texts of some rising rows."""
    notices = all_notices(screened, ids)
    is_edit = flags(notices["edited"].is_valid())
    deleted = deletions(pc.unique(notices["id"].filter(~is_edit)))
    if not is_edit.any():
        return deleted
    edits = notices.filter(is_edit).sort_by("position")
    versions = text_versions(texts(numbers(edits["position"])))
    return pa.concat_tables([deleted, pa.table([edits["id"], edits["edited"], versions], schema=WITHDRAWALS)])


def names_of(posts: pa.Table) -> Iterator[Column]:
    """Each column of names by which a notice reaches these posts, spelled as a notice has them."""
    for name in NAMING_COLUMNS:
        if name in posts.column_names and posts[name].null_count < len(posts):
            yield joined([ACCOUNT, posts[name]]) if name.endswith("account") else posts[name]


def is_withdrawn(posts: pa.Table, withdrawn: pa.Table, texts: Callable[[Int64s], Column]) -> Bools:
    """Which posts these `WITHDRAWALS` withdraw. `texts` gives the texts of some rising rows."""
    is_edit = flags(withdrawn["version"].is_valid())
    deleted = whole(withdrawn["id"].filter(~is_edit))
    # The sort is stable, so of edits with the same time or with none, the one that came last is the newest.
    newest_first = withdrawn.filter(is_edit).sort_by("edited")[::-1]
    gone = np.zeros(len(posts), np.bool_)
    for names in names_of(posts):
        if len(deleted):
            gone |= flags(pc.is_in(names, deleted, skip_nulls=True))
        if len(newest_first):
            edits = numbers(pc.index_in(names, whole(newest_first["id"]), skip_nulls=True), -1)
            rows = np.flatnonzero(edits >= 0)
            gone[rows] |= text_versions(texts(rows)) != numbers(newest_first["version"])[edits[rows]]
    return gone


class Notices(NamedTuple):
    """The notices among posts that arrive one by one. Each withdraws what it names among the first `before` of them."""

    ids: pa.Array
    before: Int64s  # rising
    is_final: Bools  # whether no new version follows, so that later posts are withdrawn too


def came_before_notice(posts: pa.Table, rows: Int64s, ids: Column, before: Int64s) -> Bools:
    """Which of the posts that arrived as these rows are withdrawn by `Notices` with these `ids` and `before`."""
    latest_first = np.argsort(-before, kind="stable")
    ids = whole(ids).take(latest_first)
    before = np.append(before[latest_first], 0)
    gone = np.zeros(len(posts), np.bool_)
    for names in names_of(posts):
        gone |= rows < before[numbers(pc.index_in(names, ids, skip_nulls=True), -1)]
    return gone
