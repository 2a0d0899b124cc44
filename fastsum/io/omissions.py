"""The posts that a source marks as not public or as removed, and the notices by which it deletes or replaces others."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import Column, numbers, take_rising
from fastsum.io.layouts import TRUE, USUAL, Layout, Names
from fastsum.io.values import as_text, matches

CAUSES = NOT_POSTS, PRIVATE, DELETED = (
    "that are not posts (notices, likes, headers)",
    "that are not public (--private includes them)",
    "deleted or replaced",
)
NOTICES = pa.schema({"id": pa.string(), "position": pa.int64(), "is_edit": pa.bool_()})
"""`position` counts the posts before the notice. With `is_edit`, the post there is a new version with the same id."""

NOTICE_WORDS = "delete|Delete|tweet_edit"
"""A JSON record without one of these strings is no notice."""
_NOTICE_HEADS = {"delete", "tweet_edit", "data", "commit", "payload", "object", "action"}
_MARKED_PRIVATE = {
    "visibility": r"(?i)^(private|direct|followers(.only)?|specified|limited|mutuals?|friends|list|local|protected)$",
    "user.protected": TRUE,
    "author.protected": TRUE,
    "is_private": TRUE,
    "user.is_private": TRUE,
    "subreddit_type": "^private$",
    "dm_conversation_id": ".",
}
"""The marks that any table may have. A layout adds its own."""
_MARKED_DELETED = {"deleted_at": r"\d:\d\d", "deleted": TRUE, "is_deleted": TRUE}
_REMOVED = r"^\[(deleted|removed|deleted by user| ?Removed by (Reddit|moderator) ?)\]$"


class Screened(NamedTuple):
    """What some posts' records say of themselves and of others."""

    omitted: dict[str, Int64s]
    """The rows to leave out, by cause."""
    notices: pa.Table


NOTHING = Screened({}, pa.Table.from_batches([], NOTICES))


def withdrawn_by(get: Callable[[str], Any]) -> list[str]:
    """The ids that a record without a post withdraws. `get` gives its value at a dotted path."""
    for path in ("delete.status.id_str", "delete.status.id", "data.delete.tweet.id"):
        if get(path):
            return [str(get(path))]
    if versions := get("tweet_edit.edit_tweet_ids") or get("data.tweet_edit.edit_tweet_ids"):
        return re.findall(r"\d+", str(versions))[:-1]
    for event, author in (("commit", "did"), ("payload", "payload.did")):  # Jetstream's two formats
        if get(f"{event}.operation") == "delete" and get(f"{event}.collection") == "app.bsky.feed.post":
            return [f"at://{get(author)}/app.bsky.feed.post/{get(f'{event}.rkey')}"]
    # ActivityPub, Mastodon's streams, and X's batch compliance
    for verb, paths in (("type", ("object.id", "object")), ("event", ("payload",)), ("action", ("id",))):
        if get(verb) in ("Delete", "delete"):
            return [str(value) for value in map(get, paths) if isinstance(value, str | int)]
    return []


class Screen:
    """Finds the marks in one file or frame. With `sampled`, it also looks for those that `own` has not shown."""

    def __init__(self, layout: Layout, own: Names, text: list[str], private: bool, sampled: bool) -> None:
        def present(paths: Sequence[str]) -> list[str]:
            return [own.spell(path) for path in paths if sampled or own.find(path)]

        marks = [(PRIVATE, path, pattern) for path, pattern in _MARKED_PRIVATE.items() if own.find(path)]
        marks += [
            (PRIVATE, "visibility", _MARKED_PRIVATE["visibility"]),
            *((PRIVATE, path, TRUE) for path in layout.cell("protected")),
        ]
        marks += [(DELETED, path, pattern) for path, pattern in _MARKED_DELETED.items() if own.find(path)]
        marks += [(NOT_POSTS, "error", ".")] * (sampled and text[0] == "message")
        self._marks = [(cause, path, pattern) for cause, name, pattern in marks for path in present([name])]
        if layout.name.startswith("Reddit") or re.search("(?i)body|selftext|comment", text[0]):
            self._marks += [(DELETED, path, _REMOVED) for path in text if "selftext" not in path or len(text) == 1]
        self._marks = [mark for mark in dict.fromkeys(self._marks) if not (private and mark[0] == PRIVATE)]
        self._audiences = [] if private else present(layout.cell("audience"))
        self.only = {path: pattern for name, pattern in layout.only.items() for path in present([name])}
        self._edited = [(path, pattern) for name, pattern in layout.edited.items() for path in present([name])]
        heads = {name[len(own.wrapper) :].partition(".")[0] for name in own.all}
        likely = [path for path in layout.cell("versions") if "." not in path or path.partition(".")[0] in heads]
        self._versions = present(likely)
        notices = [] if sampled else [name for name in own.all if name.partition(".")[0] in _NOTICE_HEADS]
        self._notices = notices and [*notices, *(name for name in ("did", "type", "event", "id") if name in own.all)]
        self._text = text if notices else []
        tested = (mark[-2] for mark in (*self._marks, *self.only.items(), *self._edited))
        self.paths = list(dict.fromkeys([*tested, *self._audiences, *self._versions, *self._text, *self._notices]))
        self.has_marks = any(path in own.all for path in self.paths) or (sampled and layout is not USUAL)

    def apply(self, get: Callable[[str], Column], ids: Callable[[], Column], length: int) -> Screened:
        """`get` gives the fields in `paths` of `length` posts."""
        if not self.paths:
            return NOTHING
        flags: dict[str, Bools] = {cause: np.zeros(length, bool) for cause in CAUSES}
        for cause, path, pattern in self._marks:
            flags[cause] |= matches(get(path), pattern)
        for path, pattern in self.only.items():
            flags[NOT_POSTS] |= ~matches(get(path), pattern) & matches(get(path), "")
        if self._audiences:  # an unlisted post has the public among its copies
            addressed, public = (
                np.any([matches(get(path), pattern) for path in self._audiences], axis=0)
                for pattern in ("", r"""(^|[#:"'])Public\b""")
            )
            flags[PRIVATE] |= addressed & ~public
        entries = self._edits(get, ids)
        if self._notices:
            rows = np.flatnonzero(~np.any([matches(get(path), "") for path in self._text], axis=0))
            records = pa.table({path: take_rising(get(path), rows) for path in self._notices}).to_pylist()
            pairs = zip(rows.tolist(), records, strict=True)
            found = [(id_, row, False) for row, record in pairs for id_ in withdrawn_by(record.get)]
            flags[NOT_POSTS][[row for _, row, _ in found]] = True
            entries += found
        omitted = {cause: np.flatnonzero(flags[cause]) for cause in CAUSES}
        notices = pa.table(list(zip(*entries, strict=True)), schema=NOTICES) if entries else NOTHING.notices
        return Screened(omitted, notices)

    def _edits(self, get: Callable[[str], Column], ids: Callable[[], Column]) -> list[tuple[str, int, bool]]:
        """X gives each version an id and lists them, oldest first. Other sources keep the id, and mark the edit."""
        entries = []
        for path, pattern in (*self._edited, *((path, r"\d\D+\d") for path in self._versions)):
            if len(rows := np.flatnonzero(matches(get(path), pattern))):
                own, values = (as_text(take_rising(column, rows)).to_pylist() for column in (ids(), get(path)))
                for row, id_, value in zip(rows.tolist(), own, values, strict=True):
                    versions = re.findall(r"\d+", value) if path in self._versions else []
                    entries += [(old, row, False) for old in versions[: versions.index(id_) if id_ in versions else -1]]
                    entries += [(id_, row, True)] * bool(id_ and not versions)
        return entries


def join_screened(pieces: Sequence[tuple[int, Screened]]) -> Screened:
    """The findings for consecutive pieces, each with the number of posts before it."""
    none, notices = np.empty(0, np.int64), [NOTHING.notices]
    for start, (_, found) in pieces:
        notices += [found.set_column(1, "position", pc.add(found["position"], start))] if len(found) else []
    rows = {cause: [start + piece.omitted.get(cause, none) for start, piece in pieces] for cause in CAUSES}
    return Screened({cause: np.concatenate([none, *rows[cause]]) for cause in CAUSES}, pa.concat_tables(notices))


def superseded(notices: pa.Table, ids: Column, originals: Column) -> Int64s:
    """The rows that the notices withdraw, wherever they stand, with the retweets that hold a deleted post's text."""
    gone, edits = notices.filter(pc.invert(notices["is_edit"]))["id"], notices.filter(notices["is_edit"])
    flags = numbers(pc.is_in(ids, edits["id"].combine_chunks())) > 0
    flags[numbers(edits.group_by("id").aggregate([("position", "max")])["position_max"])] = False
    for column in (ids, originals):
        flags |= numbers(pc.is_in(column, gone.combine_chunks())) > 0
    return np.flatnonzero(flags)
