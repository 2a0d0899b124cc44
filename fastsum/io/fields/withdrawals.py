"""The records by which each source withdraws a post or a whole account."""

import re
from collections.abc import Callable, Collection
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.errors import InputError
from fastsum.io.fields.layouts import BLUESKY_POST
from fastsum.io.fields.marks import HIDING_LABELS, earlier_versions
from fastsum.io.notices import ACCOUNT

GetValue: TypeAlias = Callable[[str], Any]
"""Gives one record's value at a dotted path, or None."""

BLUESKY_PROFILE = "app.bsky.actor.profile"
_HIDDEN = "private:"
"""Stands before the id of what a notice only makes private, until `in_force` has seen it."""

FIRST_ROUNDED = 2**53
"""From here on, a float no longer holds every whole number."""
_ROUNDED = r"(^|:)\d(\.\d+)?[eE]\+\d\d$"

_X_POST_IDS = ("status.id_str", "status.id", "tweet.id", "post.id")
_X_ACCOUNT_IDS = ("user.id_str", "user.id", "id_str", "id")
_X_NOTICES = {
    "delete": ("", _X_POST_IDS),
    "drop": ("", _X_POST_IDS),
    "withheld": (_HIDDEN, _X_POST_IDS),
    "status_withheld": (_HIDDEN, (*_X_POST_IDS, "id_str", "id")),
    "user_delete": (ACCOUNT, _X_ACCOUNT_IDS),
    "user_suspend": (ACCOUNT, _X_ACCOUNT_IDS),
    "user_protect": (_HIDDEN + ACCOUNT, _X_ACCOUNT_IDS),
    "user_withheld": (_HIDDEN + ACCOUNT, _X_ACCOUNT_IDS),
}
"""The keys of X's notices in v1.1 and v2, each with what stands before its id, and the paths to that id."""
_EDITS = ("tweet_edit", "post_edit")
_HISTORIES = [f"{key}.edit_{noun}_ids" for key in _EDITS for noun in ("tweet", "post")]
_COMMITS = ("commit.", "")  # Jetstream's two formats
_ACTORS = ("Person", "Service", "Group", "Organization", "Application")

NOTICE_WORDS = (
    "delete|Delete|drop|withheld|suspend|user_protect|tweet_edit|post_edit|rehydrate|active|"
    "unauthenticated|hide|takedown"
)
"""A JSON record without a string that ends in one of these words is no notice."""
NOTICE_KEYS = {*_X_NOTICES, *_EDITS, "commit", "operation", "account", "active", "payload", "object", "action"}
"""Nor is an object without one of these keys."""
NOTICE_FIELDS = (
    *(f"{key}.{path}" for key, (_, paths) in _X_NOTICES.items() for path in paths),
    *_HISTORIES,
    *(commit + key for commit in _COMMITS for key in ("operation", "collection", "rkey", "record.labels.values")),
    *("did", "active", "account.did", "account.active"),
    *("type", "actor", "actor.id", "object", "object.id", "object.type", "object.formerType"),
    *("event", "payload", "action", "reason", "id"),
)
"""All that `withdrawn_by` asks for."""


def _first_id(get: GetValue, *paths: str) -> str | None:
    """The first of these fields that holds an id. In a frame with gaps, whole numbers have become floats."""
    for value in map(get, paths):
        if isinstance(value, float) and abs(value) >= FIRST_ROUNDED:
            return f"{value:e}"  # which `in_force` refuses
        if isinstance(value, str | int | float) and value != "":
            id_ = str(value)
            return id_[:-2] if id_.endswith(".0") and id_[:-2].isdigit() else id_
    return None


def _by_x(get: GetValue, keys: Collection[str]) -> list[str]:
    for key, (prefix, paths) in _X_NOTICES.items():
        id_ = _first_id(get, *(f"{key}.{path}" for path in paths)) if key in keys else None
        if id_:
            return [prefix + id_]
    return [id_ for path in _HISTORIES for id_ in earlier_versions(get(path))]


def _by_batch_compliance(get: GetValue) -> list[str]:
    """The results of X's jobs for posts and for accounts look the same, so a deletion's id is taken as both."""
    action = get("action")
    id_ = _first_id(get, "id")
    if action not in ("delete", "rehydrate") or id_ is None:
        return []
    if action == "rehydrate" or get("reason") == "scrub_geo":
        return [id_]
    prefix = _HIDDEN if get("reason") == "protected" else ""
    return [prefix + id_, prefix + ACCOUNT + id_]


def _by_jetstream(get: GetValue) -> list[str]:
    did = _first_id(get, "did", "account.did")
    if did is None:
        return []
    if any(str(get(path)).lower() == "false" for path in ("account.active", "active")):
        return [ACCOUNT + did]
    for commit in _COMMITS:
        collection = get(f"{commit}collection")
        if collection == BLUESKY_POST and get(f"{commit}operation") == "delete":
            return [f"at://{did}/{collection}/{get(f'{commit}rkey')}"]
        if collection == BLUESKY_PROFILE and re.search(HIDING_LABELS, str(get(f"{commit}record.labels.values"))):
            return [_HIDDEN + ACCOUNT + did]
    return []


def _by_activitypub(get: GetValue) -> list[str]:
    deleted = _first_id(get, "object.id", "object")
    if get("type") not in ("Delete", "delete") or deleted is None:
        return []
    is_actor = any(get(path) in _ACTORS for path in ("object.type", "object.formerType"))
    return [ACCOUNT + deleted if is_actor or deleted == _first_id(get, "actor.id", "actor") else deleted]


def _by_mastodon(get: GetValue) -> list[str]:
    deleted = _first_id(get, "payload")
    return [deleted] if deleted and get("event") == "delete" else []


_X_KEYS = {*_X_NOTICES, *_EDITS}
_SOURCES = (
    ("did", _by_jetstream),
    ("account", _by_jetstream),
    ("object", _by_activitypub),
    ("payload", _by_mastodon),
    ("action", _by_batch_compliance),
)
"""Each of the other sources, after a key without which an object is not its notice."""


def withdrawn_by(get: GetValue, keys: Collection[str]) -> list[str]:
    """The ids that an object with these keys and no post withdraws, for `in_force`. `get` gives its `NOTICE_FIELDS`."""
    ids = [] if _X_KEYS.isdisjoint(keys) else _by_x(get, keys)
    for key, source in _SOURCES:
        if not ids and key in keys:
            ids = source(get)
    return ids


def in_force(notices: pa.Table, *, private: bool) -> pa.Table:
    """`NOTICES` with the ids from `withdrawn_by`. With `private`, those that only make posts private are dropped."""
    is_hiding = pc.starts_with(notices["id"], _HIDDEN)
    if private:
        notices = notices.filter(pc.invert(is_hiding))
    elif pc.any(is_hiding).as_py():
        notices = notices.set_column(0, "id", pc.replace_substring_regex(notices["id"], f"^{_HIDDEN}", ""))
    rounded = notices["id"].filter(pc.match_substring_regex(notices["id"], _ROUNDED))
    if len(rounded):
        raise InputError(
            f"a notice withdraws {rounded[0]}, an id that has lost its last digits as a float, so its posts cannot be "
            "found: pass the records themselves, or load them with their ids as text (json.loads(..., parse_int=str))"
        )
    return notices
