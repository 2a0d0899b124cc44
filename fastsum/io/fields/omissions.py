"""The posts that a source marks as not public or as removed, and the notices by which it deletes or replaces others."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import Column, numbers, take_rising
from fastsum.io.fields.layouts import LAYOUTS, TRUE, USUAL, Layout, Names, plain_name
from fastsum.io.notices import NOTICES
from fastsum.io.values import as_text, matches

CAUSES = NOT_POSTS, PRIVATE, DELETED = (
    "that are not posts (notices, likes, headers)",
    "that are not public (--private includes them)",
    "deleted or replaced",
)

NOTICE_WORDS = "delete|Delete|tweet_edit"
"""A JSON record without one of these strings is no notice."""
NOTICE_KEYS = {"delete", "tweet_edit", "commit", "operation", "payload", "object", "action"}
"""Nor is an object without one of these keys."""
_DELETED_IDS = ("delete.status.id_str", "delete.status.id", "delete.tweet.id", "delete.post.id")
_COMMIT_FIELDS = [commit + key for commit in ("", "commit.") for key in ("operation", "collection", "rkey")]
_OTHER_FIELDS = ("tweet_edit.edit_tweet_ids", "did", "type", "object.id", "object", "event", "payload", "action", "id")
_NOTICE_FIELDS = (*_DELETED_IDS, *_COMMIT_FIELDS, *_OTHER_FIELDS)

_POST, _AUTHOR = "(status|post|tweet|retweetedstatus|retweetedtweet|reblog)?", "(user|author|account|owner)?"
_CIRCLES = "private|direct|followers|specified|limited|mutuals?|friends|connections|list|local|protected|self|only.?me"
_MARKS = (
    (PRIVATE, f"{_POST}(visibility|privacy)(value|type)?", f"(?i)^(all.)?({_CIRCLES})(.only|.of.friends)?$"),
    (PRIVATE, f"{_POST}{_AUTHOR}(is)?(private|protected)", TRUE),
    (PRIVATE, f"{_POST}ispublic", r"(?i)^(false|0|0\.0|no)$"),
    (PRIVATE, "(subreddit|chat|channel)type", "(?i)^(private|direct|personal|(group.?)?dm$|(mp)?im$)"),
    (PRIVATE, "dmconversationid", "."),
    (DELETED, f"{_POST}(is)?deleted", TRUE),
    (DELETED, f"{_POST}deletedat", r"\d:\d\d|^\d{9}"),
)
"""The marks that any source may have: the cause, a field's plain name, and its values."""
MARK_HINT = (
    r"(?i)(private|protected|deleted)\W+(true|1|yes)|public\W+(false|0|no)|deleted.?at\W+\d|dm.?conversation|attributedTo"
    rf"|(visibility|privacy|type|value)\W+(all.)?({_CIRCLES}|personal|(group.?)?dm\b|(mp)?im\b)"
)
"""Found wherever a name and its value spell out a mark, and seldom elsewhere."""
_PROTECTED = {path: (PRIVATE, TRUE) for layout in LAYOUTS for path in layout.cell("protected")}
_PUBLIC = r"""(^|[#:"'])Public\b"""
_SPARSE_MARKS = ("visibility", "is_private", "private", "deleted", "is_deleted", "deleted_at")
"""JSON may have these only in the few records that they are true of."""
REMOVED = r"^\[(deleted|removed|deleted by user| ?Removed by (Reddit|moderator) ?)\]$"


class Screened(NamedTuple):
    """What some posts' records say of themselves and of others."""

    omitted: dict[str, Int64s]
    """The rows to leave out, by cause."""
    notices: pa.Table


NOTHING = Screened({}, pa.Table.from_batches([], NOTICES))


@lru_cache(maxsize=4096)
def mark_of(name: str) -> tuple[str, str] | None:
    """Why a field of this name leaves a post out, and the pattern of the values that do."""
    return next(((cause, values) for cause, names, values in _MARKS if re.fullmatch(names, plain_name(name))), None)


def is_marked(fields: Mapping[str, Any], private: bool) -> bool:
    """Whether one post, given by its dotted names, says that it is deleted or, unless `private`, not public."""
    marks = ((_PROTECTED.get(name) or mark_of(name), value) for name, value in fields.items() if value is not None)
    causes = {mark[0] for mark, value in marks if mark and re.search(mark[1], str(value))}
    audience = [fields[name] for name in ("to", "cc") if fields.get(name) and "attributedTo" in fields]
    is_addressed = bool(audience) and not re.search(_PUBLIC, str(audience))
    return DELETED in causes or (not private and (PRIVATE in causes or is_addressed))


def may_have_marks(data: bytes) -> bool:
    """Whether JSON may have one of `_SPARSE_MARKS`. It is many times quicker to search it than to parse it."""
    return any(ending in data for ending in (b'visibility"', b'private"', b'deleted"', b'deleted_at"'))


def withdrawn_by(get: Callable[[str], Any]) -> list[str]:
    """The ids that an object without a post withdraws. `get` gives its value at one of `_NOTICE_FIELDS`."""
    if deleted := next(filter(None, map(get, _DELETED_IDS)), None):
        return [str(deleted)]
    if versions := get("tweet_edit.edit_tweet_ids"):
        return re.findall(r"\d+", str(versions))[:-1]
    for commit in ("commit.", ""):  # Jetstream's two formats
        if get(f"{commit}operation") == "delete" and get(f"{commit}collection") == "app.bsky.feed.post":
            return [f"at://{get('did')}/app.bsky.feed.post/{get(f'{commit}rkey')}"]
    # ActivityPub, Mastodon's streams, and X's batch compliance
    for verb, paths in (("type", ("object.id", "object")), ("event", ("payload",)), ("action", ("id",))):
        if get(verb) in ("Delete", "delete"):
            return [str(value) for value in map(get, paths) if isinstance(value, str | int)]
    return []


class Screen:
    """Finds the marks in one file or frame. With `sampled`, it also looks for those that `names` has not shown.

    `text` lists the fields of the text, and `has_removed` says that some of the first stand in for removed posts.
    """

    def __init__(
        self,
        layout: Layout,
        own: Names,
        names: Sequence[str],
        text: list[str],
        has_removed: bool,
        private: bool,
        sampled: bool,
    ) -> None:
        def present(paths: Sequence[str]) -> list[str]:
            return [own.spell(path) for path in paths if sampled or own.find(path)]

        # A mark may stand in the post, or in any object that wraps it.
        levels = ["", *(own.wrapper[: dot.end()] for dot in re.finditer(r"\.", own.wrapper))]
        inner = {name: name.removeprefix(max(filter(name.startswith, levels))) for name in names}
        inner |= {own.spell(name): name for name in _SPARSE_MARKS[: None if layout is USUAL else 1] if sampled}
        marks = [(mark[0], path, mark[1]) for path, name in inner.items() if (mark := mark_of(name))]
        marks += [(PRIVATE, path, TRUE) for path in present(layout.cell("protected"))]
        if sampled and text[0] == "message":  # an API's error has one too
            marks += [(NOT_POSTS, path, ".") for path in ("error", "code") if path not in inner]
        if has_removed or layout.name.startswith("Reddit") or re.search("(?i)body|selftext|comment", text[0]):
            marks += [(DELETED, path, REMOVED) for path in text if "selftext" not in path or len(text) == 1]
        self._marks = [mark for mark in dict.fromkeys(marks) if not (private and mark[0] == PRIVATE)]
        self._audiences = [] if private else present(layout.cell("audience"))
        self.only = {path: pattern for name, pattern in layout.only.items() for path in present([name])}
        self._edited = [(path, pattern) for name, pattern in layout.edited.items() for path in present([name])]
        heads = {name.partition(".")[0] for name in inner.values()}
        likely = [path for path in layout.cell("versions") if "." not in path or path.partition(".")[0] in heads]
        self._versions = present(likely)
        keyed = (name.split(".") for name in names if not sampled and not NOTICE_KEYS.isdisjoint(name.split(".")))
        self._levels = sorted({"".join(f"{key}." for key in keys[:at]) for keys in keyed for at in range(len(keys))})
        self._notices = [level + path for level in self._levels for path in _NOTICE_FIELDS if level + path in inner]
        self._text = text if self._notices else []
        tested = (mark[-2] for mark in (*self._marks, *self.only.items(), *self._edited))
        self.paths = list(dict.fromkeys([*tested, *self._audiences, *self._versions, *self._text, *self._notices]))
        self.has_marks = not {*names}.isdisjoint(self.paths) or (sampled and layout is not USUAL)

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
                np.any([matches(get(path), pattern) for path in self._audiences], axis=0) for pattern in ("", _PUBLIC)
            )
            flags[PRIVATE] |= addressed & ~public
        entries = self._edits(get, ids)
        if self._notices:
            rows = np.flatnonzero(~np.any([matches(get(path), "") for path in self._text], axis=0))
            records = pa.table({path: take_rising(get(path), rows) for path in self._notices}).to_pylist()
            found = [
                (id_, row, None)
                for (row, record), level in product(zip(rows.tolist(), records, strict=True), self._levels)
                for id_ in withdrawn_by(lambda path: record.get(level + path))  # noqa: B023
            ]
            flags[NOT_POSTS][[row for _, row, _ in found]] = True
            entries += found
        omitted = {cause: np.flatnonzero(flags[cause]) for cause in CAUSES}
        notices = pa.table(list(zip(*entries, strict=True)), schema=NOTICES) if entries else NOTHING.notices
        return Screened(omitted, notices)

    def _edits(self, get: Callable[[str], Column], ids: Callable[[], Column]) -> list[tuple[str, int, str | None]]:
        """X gives each version an id and lists them, oldest first. Other sources keep the id, and mark the edit."""
        entries: list[tuple[str, int, str | None]] = []
        for path, pattern in (*self._edited, *((path, r"\d\D+\d") for path in self._versions)):
            if len(rows := np.flatnonzero(matches(get(path), pattern))):
                own, values = (as_text(take_rising(column, rows)).to_pylist() for column in (ids(), get(path)))
                for row, id_, value in zip(rows.tolist(), own, values, strict=True):
                    versions = re.findall(r"\d+", value) if path in self._versions else []
                    entries += [(old, row, None) for old in versions[: versions.index(id_) if id_ in versions else -1]]
                    entries += [(id_, row, value if value[0].isdigit() else "")] * bool(id_ and not versions)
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
    gone, edits = notices.filter(notices["edited"].is_null())["id"], notices.filter(notices["edited"].is_valid())
    flags = numbers(pc.is_in(ids, edits["id"].combine_chunks())) > 0
    newest = edits.sort_by([("edited", "descending"), ("position", "descending")])
    flags[numbers(newest["position"].take(pc.index_in(newest["id"], newest["id"].combine_chunks())))] = False
    for column in (ids, originals):
        flags |= numbers(pc.is_in(column, gone.combine_chunks())) > 0
    return np.flatnonzero(flags)
