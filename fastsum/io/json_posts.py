"""Where JSON keeps its posts: they are all the like objects with text, at whatever depth and under whatever keys."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from types import NoneType
from typing import Any, NamedTuple, TypeAlias

from fastsum.io.columns import REFERENCES
from fastsum.io.contents import SAMPLE_ROWS, is_prose, prose_columns
from fastsum.io.layouts import TEXT_NAMES, USUAL, Layout, Names, find_layout, layout_of, plain_name, split_choice
from fastsum.io.values import as_json

Record: TypeAlias = dict[str, Any]
Keys: TypeAlias = tuple[str, ...]

_DEEPEST_FIELD = 9
ROWS = "\0"
"""Stands in a post's place for the rows of a table that was saved by columns."""
_ASIDE = {"includes", "errors", "error", "warning", "disconnect"}
_CITED = re.compile(
    "(?i)quot|retweet|repost|reblog|referenc|embed|parent|pinned|history|edit|original|forward|reply_?to|^reply$"
)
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


def _leaves(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, dict) and len(keys) < _DEEPEST_FIELD:
        for key, child in value.items():
            yield from _leaves(child, (*keys, str(key)))
    elif keys:
        yield keys, value


def field_keys(posts: Sequence[Record]) -> dict[str, Keys]:
    """Each dotted name in these posts, and its keys. A list of posts is no field, though it be named as a text is."""
    leaves = dict.fromkeys((keys, type(value)) for post in posts for keys, value in _leaves(post))
    parents = {keys[:depth] for keys, _ in leaves for depth in range(len(keys))}
    lists = {keys for keys, kind in leaves if kind is list and plain_name(keys[-1]) in TEXT_NAMES}
    lists -= {(*keys[:-1], "text") for keys, _ in leaves if keys[-1] == "date_unixtime"}  # Telegram's text in pieces
    return {".".join(k): k for k, kind in leaves if (kind is not NoneType or k not in parents) and k not in lists}


def first_values(posts: Sequence[Record], keys: Keys) -> list[str]:
    values = (value_at(post, keys) for post in posts[:SAMPLE_ROWS])
    return [value if isinstance(value, str) else as_json(value) for value in values if value not in (None, "")]


def _is_error(record: Record) -> bool:
    return record.keys() <= _ERROR_KEYS and not _ERROR.isdisjoint(record)


def _is_column(values: Any) -> bool:
    return isinstance(values, list) and bool(values) and not isinstance(values[0], dict | list)


def _children(record: Record) -> list[tuple[str, Any]]:
    """The objects and lists in an object. A table saved by columns, or split as pandas does, is a list of its rows."""
    first: Any = next(iter(record.values()), None)
    by_column = isinstance(first, dict) and first and all(str(key).isdigit() for key in first)
    if by_column and all(isinstance(column, dict) and column.keys() == first.keys() for column in record.values()):
        return [(ROWS, [{name: column[row] for name, column in record.items()} for row in first])]
    if isinstance(first, list) and not TEXT_NAMES.isdisjoint(record) and all(map(_is_column, record.values())):
        return [(ROWS, [dict(zip(record, row, strict=True)) for row in zip(*record.values(), strict=False)])]
    if record.keys() - {"index"} == {"columns", "data"} and isinstance(record["data"], list):
        rows = (row for row in record["data"] if isinstance(row, list))
        return [(ROWS, [dict(zip(map(str, record["columns"] or ()), row, strict=False)) for row in rows])]
    return [(key, child) for key, child in record.items() if isinstance(child, dict | list) and key not in _ASIDE]


def _context(record: Record, outer: Record) -> Record:
    """X and Meta keep direct messages in conversations, Telegram gives a chat a type, and an account may hold posts."""
    private = record.get("protected", record.get("is_private")) if "text" not in record else None
    if "dmConversation" in record or "message_create" in record or {"participants", "messages"} <= record.keys():
        private = True
    elif "messages" in record and (kind := re.match("public|private|personal|saved|bot_", str(record.get("type")))):
        private = kind[0] != "public"
    own = {"includes": record["includes"]} if "includes" in record else {}
    return outer | own | ({"private": private or outer.get("private")} if isinstance(private, bool) else {})


@dataclass(frozen=True)
class Likeness:
    """What the posts of a file have in common."""

    texts: list[Keys]
    keys: frozenset[str]

    def posts(self, value: Any, most: int | None = None) -> list[Found]:
        """The posts in a record, and the replies listed in those. Only the first `most` of any list are searched."""
        found: list[Found] = []

        def visit(value: Any, place: tuple[str | int, ...], context: Record, in_post: bool) -> None:
            if isinstance(value, list):
                for at, child in enumerate(value[:most]):
                    if isinstance(child, dict | list):
                        visit(child, (*place, at), context, in_post)
                return
            children, context, own = _children(value), _context(value, context), len(found)
            if is_post := self._fits(value, in_post) and ROWS not in dict(children):
                found.append(Found(value, place, context))
            for key, child in children:
                if not ((in_post or is_post) and _CITED.search(str(key))):
                    before = len(found)
                    visit(child, (*place, key), context, in_post or is_post)
                    if is_post and len(found) > before:  # its replies are posts of their own
                        rest = {name: kept for name, kept in found[own].post.items() if name != key}
                        found[own] = Found(rest, place, context)

        visit(value, (), {}, False)
        return found

    def _fits(self, record: Record, in_post: bool) -> bool:
        """A hashtag has a text too, so within a post only an object with most of a post's keys is one."""
        shared = len(record.keys() & self.keys)
        least = (
            max(min(3, len(self.keys)), 2, len(self.keys) // 2 + 1) if in_post else min(2, len(record), len(self.keys))
        )
        texts = (value_at(record, keys) for keys in self.texts)
        return shared >= least and any(not isinstance(t, dict | NoneType) for t in texts) and not _is_error(record)


def _kinds(records: Sequence[Record]) -> Iterator[list[Record]]:
    """The objects in these records, in groups with the same keys, the outermost first."""
    level: list[Any] = list(records)
    while level:
        groups: dict[frozenset[str], list[Record]] = {}
        for value in level:
            if isinstance(value, dict) and not _is_error(value):
                groups.setdefault(frozenset(value), []).append(value)
        yield from sorted(groups.values(), key=len, reverse=True)
        inner = [child for group in groups.values() for value in group for _, child in _children(value)]
        inner += [child for value in level if isinstance(value, list) for child in value[:SAMPLE_ROWS]]
        level = list(islice(inner, 20 * SAMPLE_ROWS))


def _layout(keys: dict[str, Keys], text: str | None) -> tuple[Layout, Names] | None:
    """The source of an object itself, and not of one inside it, unless that was flattened into dotted keys."""
    layout = layout_of(own := Names(keys), text)
    return (layout, own) if layout else find_layout([name for name, path in keys.items() if len(path) == 1], text)


def find_likeness(records: Sequence[Record], text: str | None, guess_from: int | None = None) -> Likeness | None:
    """The kind of object that is a post: one of a known source, or else the outermost whose text reads as prose.

    With `guess_from`, the text's name need not be a usual one, if that many objects have it.
    """
    best: tuple[tuple[bool, ...], Likeness] | None = None
    for group in _kinds(records):
        keys = field_keys(group[:5])
        if guess_from is not None:
            columns = {name: first_values(group, path) for name, path in keys.items() if len(path) == 1}
            layout, paths = USUAL, prose_columns(columns) * (len(group) >= guess_from)
        elif found := _layout(keys, text):
            known, own = found
            cell = [text] if text else [path for choice in known.cell("text") for path in split_choice(choice)[1::2]]
            layout, paths = known, [own.spell(path) for path in cell if known is not USUAL or own.find(path)]
        else:
            continue
        texts = [keys.get(path) or tuple(path.split(".")) for path in paths]
        values = next(filter(None, (first_values(group, path) for path in texts)), [])
        rank = (layout is not USUAL, is_prose(values) and len(values) > 1, is_prose(values))
        if texts and (best is None or rank > best[0]):
            best = rank, Likeness(texts, frozenset(group[0]))
            if any(rank[:2]):
                break
    return best and best[1]


def included(includes: Any, *homes: str) -> dict[Any, Record]:
    """The users or posts that X's API v2 sends beside a page's own, by id."""
    lists = (value_at(includes, home) for home in homes)
    entries = (entry for listed in lists if isinstance(listed, list) for entry in listed)
    return {str(entry["id"]): entry for entry in entries if isinstance(entry, dict) and "id" in entry}


def standing_alone(found: Sequence[Found]) -> list[Record]:
    """Posts of one record, each with its author, the posts that it cites, and its chat's visibility."""
    posts, last, users, cited = [], None, dict[Any, Record](), dict[Any, Record]()
    for post, _, context in found:
        if (includes := context.get("includes")) is not last:
            last, users, cited = includes, included(includes, "users"), included(includes, "tweets", "posts")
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
    includes, mentioned = page["includes"], set(re.findall(r"[\w-]+", as_json(posts)))
    cited = [post for id_, post in included(includes, "tweets", "posts").items() if id_ in mentioned]
    names = {name.lower() for name in re.findall(r'(?:@|"username": ")(\w+)', as_json(posts))}
    mentioned.update(re.findall(r"[\w-]+", as_json(cited)))

    def is_needed(entry: Any) -> bool:
        keys = (value_at(entry, key) for key in ("id", "media_key", "value", "resource_id"))
        return (
            not mentioned.isdisjoint(map(str, filter(None, keys))) or str(value_at(entry, "username")).lower() in names
        )

    for home, name in (*((includes, name) for name in includes), (page, "errors")):
        if isinstance(home.get(name), list):
            home[name] = list(filter(is_needed, home[name]))
