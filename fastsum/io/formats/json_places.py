"""Take the posts' fields from the place where the first records have their posts, with any mark that later ones add."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import REFERENCES, Column, integers, whole
from fastsum.io.fields.layouts import plain_name
from fastsum.io.fields.marks import MARK_KEYS, Mark, mark_of, marks_among
from fastsum.io.fields.omissions import Screen
from fastsum.io.fields.withdrawals import NOTICE_KEYS, NOTICE_WORDS
from fastsum.io.formats.json_fields import KeysSeen, Selected, select
from fastsum.io.formats.json_posts import Keys, conversation_keys
from fastsum.io.notices import PRIVATE
from fastsum.io.values import as_text, joined, matches

_INCLUDES = {
    "author": (("author_id",), ("includes", "users")),
    "referenced_tweets": (("referenced_tweets", "id"), ("includes", "tweets")),
    "referenced_posts": (("referenced_posts", "id"), ("includes", "posts")),
}
"""X's API v2 sends authors and retweeted posts beside the posts. By field: its id in a post, and its list."""


class Taken(NamedTuple):
    """What DuckDB took from some records, with a row for each possible post."""

    fields: dict[str, Column]
    owners: Int64s
    """Each row's record."""
    unread: Bools
    """The records that are left to Python."""


class _Join(NamedTuple):
    """How a field of a post is found among its record's `includes`."""

    id: Keys  # in the post
    home: Keys  # the list, in the record
    field: Keys  # in an entry of the list


@dataclass(frozen=True)
class PostFields:
    """What the first records have shown of the posts' fields."""

    known: dict[str, Keys]
    """The keys of each dotted name."""
    wrapper: Keys = ()
    """The way from a record, or from an entry of its page, to the post."""
    texts: Sequence[str] = ()
    """The fields of which a post has one."""
    screen: Screen | None = None

    def keys_of(self, name: str) -> Keys:
        return self.known.get(name) or tuple(name.split("."))

    def take(self, records: pa.Array, page: Keys, names: Sequence[str]) -> Taken:
        """These fields of the entries of `page`, or of the records, and each mark that their keys can spell."""
        from fastsum.io.formats.byte_search import keys_in

        numbers = set(re.findall("[0-9]+", " ".join(names)))  # a key that is asked for may look like an id
        seen = keys_in(records.buffers()[2], "|".join([MARK_KEYS, *numbers]))
        has_includes = (*page, *self.wrapper) == ("data",) and "includes" in seen.every
        holders = seen.of_objects | seen.every.intersection(REFERENCES)
        if has_includes:
            holders |= {"author"}
        wanted = self._wanted(names, seen._replace(of_objects=holders))
        paths = [path for _, path in wanted]
        joins = self._joins(paths) if has_includes else {}
        around = _marks_around(page, seen)

        asked = [*((*page, *path) for path in paths), *around]
        for join in joins.values():
            asked += [(*page, *join.id), (*join.home, "id"), (*join.home, *join.field)]
        lists = {page, *(join.home for join in joins.values())} - {()}
        selected = select(records, asked, lists)
        owners = selected.owners[page] if page else np.arange(len(records))
        values = {path: selected.values[(*page, *path)] for path in paths}
        _add_included(values, joins, selected, page=page, owners=owners)

        fields: dict[str, Column] = {}
        for name, path in wanted:
            if name in fields:  # the records spell it in several ways
                fields[name] = pc.coalesce(as_text(fields[name]), as_text(values[path]))
            else:
                fields[name] = values[path]
        unread = ~selected.is_json
        for path, mark in around.items():
            unread |= mark.flags(selected.values[path])
        if (page or self.wrapper) and not NOTICE_KEYS.isdisjoint(seen.every):  # a notice may stand beside the posts
            unread |= matches(records, f'({NOTICE_WORDS})"')
        return Taken(dict.fromkeys(names, pa.nulls(len(owners))) | fields, owners, unread)

    def _wanted(self, names: Sequence[str], seen: KeysSeen) -> list[tuple[str, Keys]]:
        """Each name with each of its paths that the records may have. A field has a cost even where it is absent."""
        spellings: dict[str, list[str]] = {}
        for key in sorted(seen.every | seen.of_objects):
            spellings.setdefault(plain_name(key), []).append(key)
        usual = {name: self.keys_of(name) for name in names}
        parents = {path[:depth] for path in usual.values() for depth in range(len(path))}
        wanted = []
        for name, path in usual.items():
            if name in self.known:
                wanted.append((name, path))
            elif path not in parents:  # a field such as `user` is an object, unless the sample has it as a value
                possible = _spelled(path, spellings, seen)
                wanted += [(name, keys) for keys in possible if keys == path or name not in self.texts]
        if self.screen:
            wanted += [(".".join(path), path) for path in self.screen.marks_among(seen.every, seen.of_objects)]
        return list(dict.fromkeys(wanted))

    def _joins(self, paths: Sequence[Keys]) -> dict[Keys, _Join]:
        """How each of these paths that leads to an author or a cited post is found among the `includes`."""
        depth = len(self.wrapper)
        joins = {}
        for path in paths:
            if path[:depth] == self.wrapper and len(path) > depth + 1 and path[depth] in _INCLUDES:
                id_, home = _INCLUDES[path[depth]]
                joins[path] = _Join(id=(*self.wrapper, *id_), home=home, field=path[depth + 1 :])
        return joins


def _spelled(path: Keys, spellings: dict[str, list[str]], seen: KeysSeen) -> Iterator[Keys]:
    """The ways to write a path with the `seen` keys, nested or flattened. `spellings` has them by plain name."""
    for key in spellings.get(plain_name(".".join(path)), ()):
        if key in seen.every:
            yield (key,)
    for key in spellings.get(plain_name(path[0]), ()):
        if len(path) > 1 and key in seen.of_objects:
            yield from ((key, *rest) for rest in _spelled(path[1:], spellings, seen))


def _marks_around(page: Keys, seen: KeysSeen) -> dict[Keys, Mark]:
    """The fields by which the objects around a page may say that its posts are private."""
    if not page:
        return {}
    marks = {keys: mark_of(".".join(keys)) for keys in marks_among(seen.every, seen.of_objects)}
    marks |= {(key,): Mark(PRIVATE) for key in conversation_keys(seen.every)}
    around = {}
    for depth in range(len(page)):
        for keys, mark in marks.items():
            path = (*page[:depth], *keys)
            if mark and mark.cause == PRIVATE and path[: len(page)] != page:
                around[path] = mark
    return around


def _add_included(
    values: dict[Keys, Column], joins: dict[Keys, _Join], selected: Selected, *, page: Keys, owners: Int64s
) -> None:
    """Fill in the fields that each post's own record has among its `includes`."""
    places = {}
    for path, join in joins.items():
        included = selected.values[(*join.home, *join.field)]
        if included.null_count == len(included):
            continue
        if join.id not in places:
            known = joined([integers(selected.owners[join.home]), " ", selected.values[(*join.home, "id")]])
            sought = joined([integers(owners), " ", selected.values[(*page, *join.id)]])
            places[join.id] = pc.index_in(sought, whole(known), skip_nulls=True)
        values[path] = pc.coalesce(as_text(values[path]), included.take(places[join.id]))
