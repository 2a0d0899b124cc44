"""The one rule for a withdrawn post, which files, frames, indexes and streams all follow.

A notice names a post or an account. It withdraws each post that has that name as its own id, as its author's, or as
that of the post or author that it retweets. The notice of an edit spares those that have the newest text.

Where ids do not suffice, a name is made from the text: for a post that has only a serial number, and for a retweet
that gives no id of its original.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from hashlib import blake2b
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import (
    Column,
    blank_to_null,
    concatenated,
    flags,
    integers,
    numbers,
    scattered,
    take_rising,
    whole,
)
from fastsum.io.schema import RELATED_IDS
from fastsum.io.values import is_present, joined, matches, retweeted_accounts, retweeted_in

NOTICES = pa.schema({"id": pa.string(), "position": pa.int64(), "edited": pa.string()})
"""Notices as they stand in a file. `position` counts the posts before one. If the post there is a new version with the
same id, `edited` says when it was made, or is empty if that is not known."""

WITHDRAWALS = pa.schema({"id": pa.string(), "edited": pa.string(), "version": pa.int64()})
"""Notices that hold wherever the posts stand. That of an edit has a hash of the new text as its `version`."""
NO_WITHDRAWALS = pa.Table.from_batches([], WITHDRAWALS)

ACCOUNT = "account:"
"""Stands before the `id` of a notice about a whole account, since a post may have the same number."""

NAMING_COLUMNS = ("id", *RELATED_IDS)
TRACING_COLUMNS = (*NAMING_COLUMNS, "text", "user", "retweeted")
NOT_POSTS = "that are not posts (notices, likes, headers)"
PRIVATE = "that are not public (--private includes them)"
DELETED = "deleted or replaced"
CAUSES = (NOT_POSTS, PRIVATE, DELETED)
"""Why a record gives no post, as a message says it after their number."""
ROUNDED_ID = r"\+\d\d$|.0{8}$"
"""An id such as 5.7E+17 has been through a spreadsheet, and is shared by many posts."""
_SERIAL_NUMBER = r"^-?\d{1,9}$"
"""Each table or chat may number its own posts, so different ones can share such an id."""
_POST = "post-text:"
_RETWEET = "retweet-text:"
_RETWEET_START = r"^RT ?(@[\w.@-]*:?|:)\s*"
_UNCUT_CHARACTERS = 80  # X cuts a retweet at 140, which include "RT @name: ", and drops a link that it would split
_HANDLE = r"^@?[\w.@-]*[A-Za-z_][\w.@-]*$"
_LOST_TEXT = r"(?i)^\s*$|[\[(][\w ]*(deleted|removed|withdrawn)[\w ]*[\])](</p>)?\s*$"

Texts: TypeAlias = Callable[[Int64s], Column]
"""Gives the texts of some rising rows."""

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


def _text_names(kind: str, owners: Column, texts: Column) -> Column:
    """The name of each text under an id or an account. It holds only a hash of them, since names are stored."""
    coded = whole(joined([owners, " ", texts])).dictionary_encode()
    hashes = integers(text_versions(coded.dictionary))
    return whole(joined([kind, hashes])).take(coded.indices)


def _post_names(ids: Column, texts: Column) -> Column:
    """The names of posts whose ids alone may be those of others too."""
    return _text_names(_POST, ids, pc.replace_substring_regex(texts, _RETWEET_START, ""))


def _retweet_names(accounts: Column, texts: Column) -> Column:
    """The names that the retweets of these accounts' texts have. An account that is not known is empty."""
    messages = pc.replace_substring_regex(texts, _RETWEET_START, "")
    starts = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(messages, 0, _UNCUT_CHARACTERS))
    return _text_names(_RETWEET, pc.ascii_lower(accounts), blank_to_null(starts))


def has_text_names(ids: Column) -> bool:
    """Whether some of these notices name a post by its text."""
    return any(pc.any(pc.starts_with(ids, kind)).as_py() for kind in (_POST, _RETWEET))


def ambiguous_id(notices: pa.Table, posts: pa.Table, texts: Texts) -> str | None:
    """A serial number by which one of these `NOTICES` names one of these posts, if such numbers are not unique."""
    is_serial = matches(posts["id"], _SERIAL_NUMBER)
    ids = posts["id"].filter(is_serial)
    named = ids.filter(pc.is_in(ids, whole(notices["id"])))
    if not len(named):
        return None
    different = pc.unique(_post_names(ids, whole(texts(np.flatnonzero(is_serial))).fill_null("")))
    return named[0].as_py() if len(different) > len(pc.unique(ids)) else None


def all_notices(screened: Screened, ids: Column, texts: Texts) -> pa.Table:
    """The notices among some posts with these ids. A post marked as deleted or private is a notice about itself.

    If other posts may have its id, it is named by its text too, unless that has gone with the deletion.
    """
    deleted = screened.omitted.get(DELETED, _NO_ROWS)
    rows = np.union1d(deleted, screened.omitted.get(PRIVATE, _NO_ROWS))
    if not len(rows):
        return screened.notices
    names = whole(take_rising(ids, rows))
    is_name = matches(names, ".") & ~matches(names, ROUNDED_ID)
    needs_text = is_name & matches(names, _SERIAL_NUMBER)
    if needs_text.any():
        own_texts = whole(texts(rows[needs_text])).fill_null("")
        is_bare = matches(own_texts, _LOST_TEXT) & np.isin(rows[needs_text], deleted)
        local_ids = names.filter(needs_text)
        local_names = pc.if_else(is_bare, local_ids, _post_names(local_ids, own_texts))
        names = pc.replace_with_mask(names, needs_text, whole(local_names))
    notices = pa.table([names, integers(rows), pa.nulls(len(rows), pa.string())], schema=NOTICES)
    return pa.concat_tables([screened.notices, notices.filter(is_name)])


def deletions(ids: Column) -> pa.Table:
    """The `WITHDRAWALS` that delete these ids."""
    return pa.table([ids, pa.nulls(len(ids), pa.string()), pa.nulls(len(ids), pa.int64())], schema=WITHDRAWALS)


def text_versions(texts: Column) -> Int64s:
    """Return a hash of each text, which tells the versions of an edited post apart."""
    digests = (blake2b((text or "").encode(), digest_size=8).digest() for text in texts.to_pylist())
    return np.frombuffer(b"".join(digests), "<i8")


def withdrawals(screened: Screened, ids: Column, texts: Texts) -> pa.Table:
    """The `WITHDRAWALS` that some posts' notices amount to. `texts` gives the texts of some rising rows."""
    notices = all_notices(screened, ids, texts)
    is_edit = flags(notices["edited"].is_valid())
    deleted = deletions(pc.unique(notices["id"].filter(~is_edit)))
    if not is_edit.any():
        return deleted
    edits = notices.filter(is_edit).sort_by("position")
    versions = text_versions(texts(numbers(edits["position"])))
    return pa.concat_tables([deleted, pa.table([edits["id"], edits["edited"], versions], schema=WITHDRAWALS)])


def _as_in_notices(name: str, ids: Column) -> Column:
    """The ids of one of the `NAMING_COLUMNS`, spelled as a notice has them."""
    return joined([ACCOUNT, ids]) if name.endswith("account") else ids


def names_of(posts: pa.Table, texts: Texts | None = None) -> Iterator[Column]:
    """Each column of names by which a notice reaches these posts. Those made from the `texts` take longer."""
    columns = {name: posts[name] for name in NAMING_COLUMNS if name in posts.column_names}
    columns = {name: ids for name, ids in columns.items() if ids.null_count < len(posts)}
    for name, ids in columns.items():
        yield _as_in_notices(name, ids)
    if texts is None or not len(posts):
        return
    for ids in (columns[name] for name in ("id", "original") if name in columns):
        is_serial = matches(ids, _SERIAL_NUMBER)
        if is_serial.any():
            yield scattered(whole(_post_names(ids.filter(is_serial), texts(np.flatnonzero(is_serial)))), is_serial)
    rows = np.flatnonzero(~is_present(columns["original"])) if "original" in columns else np.arange(len(posts))
    unlinked = texts(rows)
    accounts = retweeted_in(unlinked)
    places = np.flatnonzero(is_present(accounts))
    if len(places):
        is_retweet = np.zeros(len(posts), np.bool_)
        is_retweet[rows[places]] = True
        for authors in (accounts.drop_null(), pa.repeat("", len(places))):
            yield scattered(whole(_retweet_names(authors, take_rising(unlinked, places))), is_retweet)


def traces(posts: pa.Table, is_deleted: Callable[[Column], Bools]) -> pa.Array:
    """The further names under which the retweets of some withdrawn posts go. Only the posts themselves tell those.

    The posts have the `TRACING_COLUMNS`. `is_deleted` says which names are known to be deleted. A retweet that is
    withdrawn by its own id or author says nothing of its original.
    """

    def is_gone(name: str) -> Bools:
        return is_deleted(_as_in_notices(name, posts[name]))

    retweeted = retweeted_accounts(posts)
    is_own = ~is_present(retweeted) & ~is_present(posts["original"])
    is_own &= is_gone("id") | is_gone("account") | is_deleted(_post_names(posts["id"], posts["text"]))
    ids = concatenated([posts["id"].filter(is_gone("account")), posts["original"].filter(is_gone("original_account"))])
    ids = ids.filter(matches(ids, ".") & ~matches(ids, ROUNDED_ID))

    has_original = (is_own | is_gone("original") | is_gone("original_account")) & ~matches(posts["text"], _LOST_TEXT)
    authors = pc.if_else(is_own, posts["user"], retweeted).filter(has_original)
    handles = pc.if_else(matches(authors, _HANDLE), pc.utf8_ltrim(authors, "@"), "")
    names = pc.unique(concatenated([ids, _retweet_names(handles, posts["text"].filter(has_original))])).drop_null()
    return names.filter(~is_deleted(names))


def traced_withdrawals(posts: pa.Table, withdrawn: pa.Table) -> pa.Table:
    """The `traces` of some posts that these `WITHDRAWALS` withdraw, as more of those."""
    deleted = whole(withdrawn["id"].filter(withdrawn["version"].is_null()))
    return deletions(traces(posts, lambda names: flags(pc.is_in(names, deleted, skip_nulls=True))))


def is_withdrawn(posts: pa.Table, withdrawn: pa.Table, texts: Texts) -> Bools:
    """Which posts these `WITHDRAWALS` withdraw. `texts` gives the texts of some rising rows."""
    is_edit = flags(withdrawn["version"].is_valid())
    deleted = whole(withdrawn["id"].filter(~is_edit))
    # The sort is stable, so of edits with the same time or with none, the one that came last is the newest.
    newest_first = withdrawn.filter(is_edit).sort_by("edited")[::-1]
    gone = np.zeros(len(posts), np.bool_)
    for names in names_of(posts, texts if has_text_names(deleted) else None):
        if len(deleted):
            gone |= flags(pc.is_in(names, deleted, skip_nulls=True))
        if len(newest_first):
            edits = numbers(pc.index_in(names, whole(newest_first["id"]), skip_nulls=True), -1)
            rows = np.flatnonzero(edits >= 0)
            gone[rows] |= text_versions(texts(rows)) != numbers(newest_first["version"])[edits[rows]]
    return gone


def came_before_notice(posts: pa.Table, rows: Int64s, ids: Column, before: Int64s) -> Bools:
    """Which of the posts that arrived as these rows are withdrawn. A notice reaches the rows below its `before`."""
    latest_first = np.argsort(-before, kind="stable")
    ids = whole(ids).take(latest_first)
    before = np.append(before[latest_first], 0)
    gone = np.zeros(len(posts), np.bool_)
    for names in names_of(posts, partial(take_rising, posts["text"]) if has_text_names(ids) else None):
        gone |= rows < before[numbers(pc.index_in(names, ids, skip_nulls=True), -1)]
    return gone
