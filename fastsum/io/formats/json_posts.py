"""Where JSON keeps its posts: they are all the like objects with text, at whatever depth and under whatever keys."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import NoneType
from typing import Any, NamedTuple, TypeAlias, cast

from fastsum.io.columns import REFERENCES
from fastsum.io.fields.contents import SAMPLE_ROWS, is_sentence
from fastsum.io.fields.layouts import (
    POST_NAMES,
    TEXT_NAMES,
    plain_name,
)
from fastsum.io.fields.marks import CHANNEL_TYPE, CHAT_TYPE, mark_of
from fastsum.io.fields.roles import CITED, column_named, holds_replies
from fastsum.io.fields.withdrawals import NOTICE_KEYS, withdrawn_by
from fastsum.io.notices import PRIVATE
from fastsum.io.values import as_json

Record: TypeAlias = dict[str, Any]
Keys: TypeAlias = tuple[str, ...]

_DEEPEST_FIELD = 9
ROWS = "\0"
"""Stands in a post's place for the rows of a table that was saved by columns."""
_ASIDE = {"includes", "errors", "error", "warning", "disconnect"}
_CONVERSATIONS = {"dmConversation", "message_create", "direct_message"}
_TELEGRAM_KEYS = {"date", "date_unixtime", "text_entities", "from_id"}
_HOLDERS = ("user", "author", "account", "owner", "chat", "channel", "group")
_ERROR = {"code", "status", "detail", "error"}
_ERROR_KEYS = {*_ERROR, "title", "type", "message", "reason", "connection_issue", "disconnect_type", "timestamp"}


class Found(NamedTuple):
    post: Record
    place: tuple[str | int, ...]
    """The keys and indices that lead to it."""
    context: Record
    """What the objects around it say: `includes`, and whether it is `private`."""


def value_at(record: Any, path: str | Sequence[str | int]) -> Any:
    for key in path.split(".") if isinstance(path, str) else path:
        record = record.get(key) if isinstance(record, dict) else record[key] if isinstance(key, int) else None
    return record


def leaves(record: Record, keys: Keys = ()) -> list[tuple[Keys, Any]]:
    found = []
    for key, child in record.items():
        if isinstance(child, dict) and len(keys) + 1 < _DEEPEST_FIELD:
            found += leaves(child, (*keys, str(key)))
        else:
            found.append(((*keys, str(key)), child))
    return found


def field_keys(posts: Sequence[Record]) -> dict[str, Keys]:
    """Each dotted name in these posts, and its keys. A list of posts is no field, though it be named as a text is."""
    kinds = dict.fromkeys((keys, type(value)) for post in posts for keys, value in leaves(post))
    parents = {keys[:depth] for keys, _ in kinds for depth in range(len(keys))}
    lists = {keys for keys, kind in kinds if kind is list and plain_name(keys[-1]) in TEXT_NAMES}
    lists -= {(*keys[:-1], "text") for keys, _ in kinds if keys[-1] == "date_unixtime"}  # Telegram's text in pieces
    return {".".join(k): k for k, kind in kinds if (kind is not NoneType or k not in parents) and k not in lists}


def first_values(posts: Sequence[Record], keys: Keys) -> list[str]:
    """A field of the first posts, as a `Sample` gives it."""
    values = (value_at(post, keys) for post in posts[:SAMPLE_ROWS])
    return ["" if value is None else value if isinstance(value, str) else as_json(value) for value in values]


def is_error(record: Record) -> bool:
    return record.keys() <= _ERROR_KEYS and not _ERROR.isdisjoint(record)


def _is_column(values: Any) -> bool:
    return isinstance(values, list) and bool(values) and not isinstance(values[0], dict | list)


def _are_columns(record: Record, first: Record) -> bool:
    """Whether each value has the same rows, and these are numbered, or those of a column of text are sentences."""
    if not all(isinstance(column, dict) and column.keys() == first.keys() for column in record.values()):
        return False
    texts = (text for name in POST_NAMES & record.keys() for text in record[name].values() if isinstance(text, str))
    is_labelled = len(record) > 1 and TEXT_NAMES.isdisjoint(first) and any(map(is_sentence, texts))
    return is_labelled or all(str(key).isdigit() for key in first)


def children_of(record: Record) -> list[tuple[str, Any]]:
    """The objects and lists in an object. A table saved by columns, or split as pandas does, is a list of its rows."""
    first: Any = next(iter(record.values()), None)
    if isinstance(first, dict) and first and _are_columns(record, first):
        return [(ROWS, [{name: column[row] for name, column in record.items()} for row in first])]
    if isinstance(first, list) and not TEXT_NAMES.isdisjoint(record) and all(map(_is_column, record.values())):
        return [(ROWS, [dict(zip(record, row, strict=True)) for row in zip(*record.values(), strict=False)])]
    if record.keys() - {"index"} == {"columns", "data"} and isinstance(record["data"], list):
        rows = (row for row in record["data"] if isinstance(row, list))
        return [(ROWS, [dict(zip(map(str, record["columns"] or ()), row, strict=False)) for row in rows])]
    children = [(key, child) for key, child in record.items() if isinstance(child, dict | list) and key not in _ASIDE]
    for key in ("payload", "value", "data"):  # Mastodon's streams and message queues send an object as a string
        if isinstance(packed := record.get(key), str) and packed.startswith('{"'):
            with suppress(ValueError, RecursionError):
                children.append(("", json.loads(packed)))
    return children


def conversation_keys(keys: frozenset[str]) -> frozenset[str]:
    """Those of these keys by which, without any mark, `_context` may find an object to be a private conversation."""
    return keys & (_CONVERSATIONS | {"participants", "type"} if "messages" in keys else _CONVERSATIONS)


def _context(record: Record, outer: Record) -> Record:
    """What an object says of the posts in it. A chat or an account has the marks that a post may have."""
    fields = leaves({key: child for key, child in record.items() if key in _HOLDERS or not isinstance(child, dict)})
    marks = ((mark_of(".".join(keys)), value) for keys, value in fields)
    private = [mark.holds(value) for mark, value in marks if mark and mark.cause == PRIVATE]
    if not _CONVERSATIONS.isdisjoint(record) or {"participants", "messages"} <= record.keys():  # X's and Meta's
        private.append(True)
    if isinstance(messages := record.get("messages"), list) and "type" in record:
        is_telegram = any(isinstance(one, dict) and not _TELEGRAM_KEYS.isdisjoint(one) for one in messages[:10])
        private.append((CHAT_TYPE if is_telegram else CHANNEL_TYPE).holds(record["type"]))
    own = {"includes": record["includes"]} if "includes" in record else {}
    return outer | own | ({"private": any(private) or outer.get("private")} if private else {})


@dataclass(frozen=True)
class PostShape:
    """What the posts of a file have in common."""

    texts: list[Keys]
    keys: frozenset[str]
    is_known: bool
    """Whether they are of a source in `LAYOUTS`."""
    is_named: bool = False
    """Whether the user has named their text, so that no other name will do."""
    way: Keys = ()
    """The keys that lead to them, if the user has named those too."""

    def search(self, value: Any, most: int | None = None) -> tuple[list[Found], list[str]]:
        """The posts in a record, with their replies, and the ids that it withdraws. `most` limits each list."""
        found, withdrawn = list[Found](), list[str]()

        def visit(value: Any, place: tuple[str | int, ...], context: Record, in_post: bool) -> None:
            if isinstance(value, list):
                for at, child in enumerate(value[:most]):
                    if isinstance(child, dict | list):
                        visit(child, (*place, at), context, in_post)
                return
            if not in_post and (ids := _withdrawn(value)):
                withdrawn.extend(ids)
                return
            children, own = children_of(value), len(found)
            is_in_place = ROWS not in dict(children) and (in_post or not self.way or self.way == keys_in(place))
            if post := is_in_place and self._as_post(value, in_post):
                found.append(Found(post, place if post is value else (*place, ""), context))
            elif not in_post:
                context = _context(value, context)
            for key, child in children:
                if not ((in_post or post) and (not key or CITED.search(str(key)))):
                    before = len(found)
                    visit(child, (*place, key), context, in_post or bool(post))
                    if post and len(found) > before:  # its replies are posts of their own
                        rest = {name: kept for name, kept in found[own].post.items() if name != key}
                        found[own] = found[own]._replace(post=rest)
            if not (post or in_post or self.is_known) and len(found) > own:
                found[own:] = _signed_by(value, found[own:], len(place))

        visit(value, (), {}, False)
        return found, withdrawn

    def _as_post(self, record: Record, in_post: bool) -> Record | None:
        """A hashtag has a `text` too, so within a post only an object with most of a post's keys is one."""
        shared, least = len(record.keys() & self.keys), min(2, len(record), len(self.keys))
        if not shared or is_error(record):
            return None
        for keys in self.texts:
            if not isinstance(value_at(record, keys), dict | NoneType):
                most = max(min(3, len(self.keys)), 2, len(self.keys) // 2 + 1)
                return record if shared >= (most if in_post and len(keys) == 1 else least) else None
        if in_post or self.is_known or self.is_named:
            return None
        # The posts of one list may call their text `body`, and those of the next `text`.
        for key, text in record.items():
            if isinstance(text, str) and plain_name(str(key)) in POST_NAMES and is_sentence(text):
                return {name: kept for name, kept in record.items() if name != key} | nested(text, self.texts[0])
        return None


def keys_in(place: Sequence[str | int]) -> Keys:
    """The keys that a user would write for a place: it has indices too, and marks of our own."""
    return tuple(key for key in place if isinstance(key, str) and key not in ("", ROWS))


def columns_in(record: Record) -> set[str | None]:
    """Which of a post's id, author and time an object has."""
    return {column_named(str(key)) for key in record}


def _signed_by(record: Record, inside: list[Found], depth: int) -> list[Found]:
    """The posts in an object at some depth, with those of its id, author and time that are theirs and that they lack.

    They are a text's if the object only wraps it. A text in a list takes them only if it has no id or time to show
    that it is a post by itself, and is no reply. Several texts share an author and its time, and never an id.
    """
    shared = columns_in(record) - {None}
    if len(inside) > 1:
        shared = shared - {"id"} if "user" in shared else set()
    if not shared:
        return inside
    signed = []
    for post, place, context in inside:
        has = columns_in(post)
        is_listed = len(inside) > 1 or any(isinstance(key, int) for key in place[depth:])
        is_own_post = is_listed and (has & {"id", "created_at"} or any(map(holds_replies, keys_in(place[depth:]))))
        if is_own_post or shared <= has:
            signed.append(Found(post, place, context))
            continue
        lacking = shared - has
        taken = {key: value for key, value in record.items() if column_named(str(key)) in lacking or mark_of(str(key))}
        taken.pop(str(place[depth]), None)
        # A post that has taken fields from beyond its list no longer stands whole in its place.
        signed.append(Found(taken | post, (*place, "") if is_listed else place, context))
    return signed


def nested(value: Any, keys: Keys) -> Record:
    return {keys[0]: nested(value, keys[1:])} if keys else cast(Record, value)


def _withdrawn(record: Record) -> list[str]:
    return [] if NOTICE_KEYS.isdisjoint(record) else withdrawn_by(partial(value_at, record), record)


def included(includes: Any, *homes: str) -> dict[Any, Record]:
    """The users or posts in these lists, as X's API v2 sends them beside a page's own, by id."""
    lists = (value_at(includes, home) for home in homes)
    entries = (entry for listed in lists if isinstance(listed, list) for entry in listed)
    return {str(entry["id"]): entry for entry in entries if isinstance(entry, dict) and "id" in entry}


def cited_posts(includes: Any) -> dict[Any, Record]:
    """The included posts by id. Those of protected accounts say so themselves, as the users may be left behind."""
    protected = {id_ for id_, user in included(includes, "users").items() if user.get("protected")}
    return {
        id_: post | {"visibility": "private"} if str(post.get("author_id")) in protected else post
        for id_, post in included(includes, "tweets", "posts").items()
    }


def standing_alone(found: Sequence[Found]) -> list[Record]:
    """Posts of one record, each with its author, the posts that it cites, and its chat's visibility."""
    posts, last, users, cited = [], None, dict[Any, Record](), dict[Any, Record]()
    for post, _, context in found:
        if (includes := context.get("includes")) is not last:
            last, users, cited = includes, included(includes, "users"), cited_posts(includes)
        post = {**post, "visibility": "private"} if context.get("private") else dict(post)
        if author := users.get(str(post.get("author_id"))):
            post.setdefault("author", author)
        for name in REFERENCES:
            if cited and isinstance(post.get(name), list):
                post[name] = [
                    one | cited.get(str(one.get("id")), {}) if isinstance(one, dict) else one for one in post[name]
                ]
        posts.append(post)
    return posts


def trim_includes(page: Record, posts: list[Record]) -> None:
    """Keep of a page's `includes` and `errors` what these posts refer to, themselves or through the posts they cite."""
    includes, held = page["includes"], included(page["includes"], "tweets", "posts")
    ids = {id_ for post in posts for id_ in included(post, *REFERENCES)}
    cited = [held[id_] for id_ in ids & held.keys()]
    names = {name.lower() for name in re.findall(r'(?:@|"username": ")(\w+)', as_json(posts))}
    users = {str(post.get(key)) for post in (*posts, *cited) for key in ("author_id", "in_reply_to_user_id")}
    needed = {"tweets": ids, "posts": ids, "users": users}
    spelled = set(re.findall(r'"([\w-]+)"', as_json([posts, cited])))  # the keys of media, polls and places

    def is_needed(entry: Any, wanted: set[str]) -> bool:
        keys = (value_at(entry, key) for key in ("id", "media_key", "value", "resource_id"))
        return not wanted.isdisjoint(map(str, filter(None, keys))) or str(value_at(entry, "username")).lower() in names

    for home, name in (*((includes, name) for name in includes), (page, "errors")):
        if isinstance(home.get(name), list):
            home[name] = [entry for entry in home[name] if is_needed(entry, needed.get(name, spelled))]
