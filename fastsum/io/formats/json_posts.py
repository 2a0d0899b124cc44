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

Place: TypeAlias = tuple[str | int, ...]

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
    """A post in a record."""

    post: Record
    place: Place
    """The keys and indices that lead to it. An empty key says that the record does not have it there as it is."""
    context: Record
    """What the objects around it say: `includes`, and whether it is `private`."""


def value_at(record: Any, path: str | Sequence[str | int]) -> Any:
    """The value at a dotted path or a place, or None if a key is missing."""
    for key in path.split(".") if isinstance(path, str) else path:
        if isinstance(record, dict):
            record = record.get(key)
        elif isinstance(key, int):
            record = record[key]
        else:
            return None
    return record


def leaves(record: Record, keys: Keys = ()) -> list[tuple[Keys, Any]]:
    """Each value in nested objects that is no object itself, with the keys that lead to it."""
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
    lists_of_posts = {keys for keys, kind in kinds if kind is list and plain_name(keys[-1]) in TEXT_NAMES}
    telegram_texts = {(*keys[:-1], "text") for keys, _ in kinds if keys[-1] == "date_unixtime"}  # which come in pieces
    lists_of_posts -= telegram_texts
    fields = {}
    for keys, kind in kinds:
        is_missing_object = kind is NoneType and keys in parents
        if not is_missing_object and keys not in lists_of_posts:
            fields[".".join(keys)] = keys
    return fields


def _as_sampled(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else as_json(value)


def first_values(posts: Sequence[Record], keys: Keys) -> list[str]:
    """A field of the first posts, as a `Sample` gives it."""
    return [_as_sampled(value_at(post, keys)) for post in posts[:SAMPLE_ROWS]]


def is_error(record: Record) -> bool:
    """Whether an object is an API's error, whose message is no post."""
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


def _rows_of_table(record: Record) -> list[Record] | None:
    """The rows of a table that was saved by columns, or split as pandas does. None for any other object."""
    first: Any = next(iter(record.values()), None)
    if isinstance(first, dict) and first and _are_columns(record, first):
        return [{name: column[row] for name, column in record.items()} for row in first]
    if isinstance(first, list) and not TEXT_NAMES.isdisjoint(record) and all(map(_is_column, record.values())):
        return [dict(zip(record, row, strict=True)) for row in zip(*record.values(), strict=False)]
    if record.keys() - {"index"} == {"columns", "data"} and isinstance(record["data"], list):
        rows = (row for row in record["data"] if isinstance(row, list))
        return [dict(zip(map(str, record["columns"] or ()), row, strict=False)) for row in rows]
    return None


def children_of(record: Record) -> list[tuple[str, Any]]:
    """The objects and lists in an object, each with its key. A table is one list, under the key `ROWS`."""
    rows = _rows_of_table(record)
    if rows is not None:
        return [(ROWS, rows)]
    children = [(key, child) for key, child in record.items() if isinstance(child, dict | list) and key not in _ASIDE]
    for key in ("payload", "value", "data"):  # Mastodon's streams and message queues send an object as a string
        packed = record.get(key)
        if isinstance(packed, str) and packed.startswith('{"'):
            with suppress(ValueError, RecursionError):
                children.append(("", json.loads(packed)))
    return children


def conversation_keys(keys: frozenset[str]) -> frozenset[str]:
    """Those of these keys by which, without any mark, `_context` may find an object to be a private conversation."""
    return keys & (_CONVERSATIONS | {"participants", "type"} if "messages" in keys else _CONVERSATIONS)


def _is_private(record: Record) -> bool | None:
    """Whether an object keeps the posts in it from the public, or None if it does not say.

    A chat or an account has the marks that a post may have.
    """
    signs = []
    fields = {key: child for key, child in record.items() if key in _HOLDERS or not isinstance(child, dict)}
    for keys, value in leaves(fields):
        mark = mark_of(".".join(keys))
        if mark and mark.cause == PRIVATE:
            signs.append(mark.holds(value))
    if not _CONVERSATIONS.isdisjoint(record) or {"participants", "messages"} <= record.keys():  # X's and Meta's
        signs.append(True)
    messages = record.get("messages")
    if isinstance(messages, list) and "type" in record:
        is_telegram = any(isinstance(one, dict) and not _TELEGRAM_KEYS.isdisjoint(one) for one in messages[:10])
        signs.append((CHAT_TYPE if is_telegram else CHANNEL_TYPE).holds(record["type"]))
    return any(signs) if signs else None


def _context(record: Record, outer: Record) -> Record:
    """What an object, and those around it, say of the posts in it."""
    context = dict(outer)
    if "includes" in record:
        context["includes"] = record["includes"]
    is_private = _is_private(record)
    if is_private is not None:
        context["private"] = is_private or outer.get("private")
    return context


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

    def search(self, record: Record, max_entries: int | None = None) -> tuple[list[Found], list[str]]:
        """The posts in a record, with their replies, and the ids that it withdraws. `max_entries` limits each list."""
        withdrawn: list[str] = []

        def posts_in(value: Any, place: Place, context: Record, *, in_post: bool) -> list[Found]:
            found = []
            if isinstance(value, list):
                for at, entry in enumerate(value[:max_entries]):
                    if isinstance(entry, dict | list):
                        found += posts_in(entry, (*place, at), context, in_post=in_post)
                return found
            ids = [] if in_post else _withdrawn(value)
            if ids:
                withdrawn.extend(ids)
                return []
            children = children_of(value)
            is_in_place = ROWS not in dict(children) and (in_post or not self.way or self.way == keys_in(place))
            post = self._as_post(value, in_post=in_post) if is_in_place else None
            if not post and not in_post:
                context = _context(value, context)
                for key, child in children:
                    found += posts_in(child, (*place, key), context, in_post=False)
                return _signed_by(value, found, depth=len(place)) if found and not self.is_known else found

            reply_keys = set()
            for key, child in children:
                if key and not CITED.search(str(key)):
                    replies = posts_in(child, (*place, key), context, in_post=True)
                    found += replies
                    if replies:
                        reply_keys.add(key)
            if not post:
                return found
            post_place = place if post is value else (*place, "")
            if reply_keys:  # they are posts of their own
                post = {key: child for key, child in post.items() if key not in reply_keys}
            return [Found(post, post_place, context), *found]

        return posts_in(record, (), {}, in_post=False), withdrawn

    def _as_post(self, record: Record, *, in_post: bool) -> Record | None:
        """The post that an object is, with its text under the first posts' name for it, or None."""
        shared_keys = len(record.keys() & self.keys)
        if not shared_keys or is_error(record):
            return None
        for keys in self.texts:
            if isinstance(value_at(record, keys), dict | NoneType):
                continue
            if in_post and len(keys) == 1:  # a hashtag has a `text` too, so a reply needs most of a post's keys
                min_shared = max(min(3, len(self.keys)), 2, len(self.keys) // 2 + 1)
            else:
                min_shared = min(2, len(record), len(self.keys))
            return record if shared_keys >= min_shared else None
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
    """A value inside objects with these keys."""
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


def _with_cited(reference: Any, cited: dict[Any, Record]) -> Any:
    return reference | cited.get(str(reference.get("id")), {}) if isinstance(reference, dict) else reference


def standing_alone(found: Sequence[Found]) -> list[Record]:
    """Posts of one record, each with its author, the posts that it cites, and its chat's visibility."""
    posts = []
    includes = None
    users: dict[Any, Record] = {}
    cited: dict[Any, Record] = {}
    for post, _, context in found:
        if context.get("includes") is not includes:  # the posts of a page share them
            includes = context.get("includes")
            users = included(includes, "users")
            cited = cited_posts(includes)
        post = {**post, "visibility": "private"} if context.get("private") else dict(post)
        if author := users.get(str(post.get("author_id"))):
            post.setdefault("author", author)
        for name in REFERENCES:
            if cited and isinstance(post.get(name), list):
                post[name] = [_with_cited(reference, cited) for reference in post[name]]
        posts.append(post)
    return posts


def trim_includes(page: Record, posts: list[Record]) -> None:
    """Keep of a page's `includes` and `errors` what these posts refer to, themselves or through the posts they cite."""
    includes = page["includes"]
    included_posts = included(includes, "tweets", "posts")
    cited_ids = {id_ for post in posts for id_ in included(post, *REFERENCES)}
    cited = [included_posts[id_] for id_ in cited_ids & included_posts.keys()]
    mentioned = {name.lower() for name in re.findall(r'(?:@|"username": ")(\w+)', as_json(posts))}
    user_ids = {str(post.get(key)) for post in (*posts, *cited) for key in ("author_id", "in_reply_to_user_id")}
    needed_ids = {"tweets": cited_ids, "posts": cited_ids, "users": user_ids}
    other_ids = set(re.findall(r'"([\w-]+)"', as_json([posts, cited])))  # the keys of media, polls and places

    def is_needed(entry: Any, wanted: set[str]) -> bool:
        ids = filter(None, (value_at(entry, key) for key in ("id", "media_key", "value", "resource_id")))
        return not wanted.isdisjoint(map(str, ids)) or str(value_at(entry, "username")).lower() in mentioned

    def trim(holder: Record, name: str) -> None:
        if isinstance(holder.get(name), list):
            holder[name] = [entry for entry in holder[name] if is_needed(entry, needed_ids.get(name, other_ids))]

    for name in includes:
        trim(includes, name)
    trim(page, "errors")
