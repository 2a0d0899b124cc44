"""Tell from the first records of JSON which kind of object is a post, and test that by what it leaves behind."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from fastsum._util.errors import InputError
from fastsum.io.fields.contents import SAMPLE_ROWS, any_of, could_be_posts, count_distinct, is_prose, prose_columns
from fastsum.io.fields.layouts import (
    TEXT_NAMES,
    USUAL,
    FieldNames,
    Layout,
    find_layout,
    layout_of,
    plain_name,
    split_choice,
)
from fastsum.io.fields.roles import holds_attachments, holds_replies, is_never_text
from fastsum.io.formats.json_posts import (
    Keys,
    PostShape,
    Record,
    children_of,
    columns_in,
    field_keys,
    first_values,
    is_error,
    keys_in,
    value_at,
)

_MAX_NODES_PER_DEPTH = 20 * SAMPLE_ROWS
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}")


class _Node(NamedTuple):
    """An object or a list in a record."""

    value: Any
    way: Keys
    """The keys that lead to it."""
    is_attached: bool
    """Whether it only comes with a post, as a link's preview does."""


class _Rank(NamedTuple):
    """The signs that a kind of object is the post, the strongest first."""

    is_known: bool
    has_text: bool
    stands_alone: bool
    are_many_posts: bool
    is_prose: bool


class _Candidate(NamedTuple):
    rank: _Rank
    shape: PostShape
    way: Keys


def _is_signed(record: Record) -> bool:
    """Whether an object has a time or an author, as a post has and a hashtag has not."""
    has_date = any(isinstance(value, str) and _DATE.match(value) for value in record.values())
    return has_date or bool(columns_in(record) & {"created_at", "user"})


def _inside(node: _Node) -> Iterator[_Node]:
    """The objects and lists that a node holds."""
    if isinstance(node.value, list):
        yield from (node._replace(value=entry) for entry in node.value[:SAMPLE_ROWS] if isinstance(entry, dict | list))
        return
    children = [] if is_error(node.value) else children_of(node.value)
    if not children:
        return
    may_be_post = _is_signed(node.value) or any(plain_name(str(key)) in TEXT_NAMES for key in node.value)
    for key, child in children:
        is_attached = node.is_attached or (may_be_post and holds_attachments(str(key)))
        yield _Node(child, (*node.way, *keys_in([str(key)])), is_attached)


def _depths(records: Sequence[Record], *, attached: bool) -> Iterator[list[_Node]]:
    """The objects at each depth of these records, the outermost first. Attached ones are left out unless asked for."""
    nodes = [_Node(record, way=(), is_attached=False) for record in records]
    while nodes:
        yield [node for node in nodes if isinstance(node.value, dict) and not is_error(node.value)]
        inner = (child for node in nodes for child in _inside(node) if attached or not child.is_attached)
        nodes = list(islice(inner, _MAX_NODES_PER_DEPTH))


def _kinds(records: Sequence[Record]) -> Iterator[tuple[list[_Node], list[Record]]]:
    """Each group of objects with the same keys, the outermost first, and all the objects that stand beside them."""
    for nodes in _depths(records, attached=True):
        groups: dict[frozenset[str], list[_Node]] = {}
        neighbours: dict[Keys, list[Record]] = {}
        for node in nodes:
            groups.setdefault(frozenset(node.value), []).append(node)
            neighbours.setdefault(node.way, []).append(node.value)
        for group in sorted(groups.values(), key=len, reverse=True):
            elsewhere = [node.value for node in group if node.way != group[0].way]
            alike = [node.value for node in group if node.way == group[0].way]
            unlike = [value for value in neighbours[group[0].way][:SAMPLE_ROWS] if value.keys() != alike[0].keys()]
            yield group, [*alike, *elsewhere, *unlike]


def _layout(keys: dict[str, Keys], text: str | None) -> tuple[Layout, FieldNames] | None:
    """The source of an object itself, and not of one inside it, unless that was flattened into dotted keys."""
    names = FieldNames(keys)
    if layout := layout_of(names, text):
        return layout, names
    return find_layout([name for name, path in keys.items() if len(path) == 1], text)


def _named_texts(keys: dict[str, Keys], text: str | None) -> tuple[Layout, list[str]]:
    """The source of objects with these fields, and those of the fields that are named as its text."""
    found = _layout(keys, text)
    if found is None:
        return USUAL, []
    layout, names = found
    paths = [text] if text else [path for entry in layout.cell("text") for path in split_choice(entry).paths]
    return layout, [names.spell(path) for path in paths if layout is not USUAL or names.find(path)]


def _prose_texts(posts: Sequence[Record], keys: dict[str, Keys]) -> list[str]:
    """Those of the objects' own fields that read as prose."""
    return prose_columns({name: first_values(posts, path) for name, path in keys.items() if len(path) == 1})


def _at_path(records: Sequence[Record], text: str) -> PostShape | None:
    """The objects that a path such as `comments.text` leads to, where it leads through a list."""
    way, _, key = text.rpartition(".")
    if not way or any(value_at(record, text) is not None for record in records):
        return None
    for nodes in _depths(records, attached=True):
        for node in nodes:
            if ".".join(node.way) == way and isinstance(node.value.get(key), str):
                is_known = _named_texts(field_keys([node.value]), key)[0] is not USUAL
                return PostShape([(key,)], keys=frozenset(node.value), is_known=is_known, is_named=True, way=node.way)
    return None


def _candidates(records: Sequence[Record], text: str | None, min_to_guess: int | None) -> Iterator[_Candidate]:
    """Each kind of object that has a text, the outermost first."""
    for group, neighbours in _kinds(records):
        posts = [node.value for node in group]
        way = group[0].way
        keys = field_keys(posts[:5])
        if min_to_guess is None:
            layout, names = _named_texts(keys, text)
        else:
            layout = USUAL
            names = _prose_texts(posts, keys) if len(posts) >= min_to_guess else []
        texts = [keys.get(name) or tuple(name.split(".")) for name in names]
        if not texts or (not text and layout is USUAL and is_never_text(".".join((*way, *texts[0])))):
            continue
        values = next(filter(any, (first_values(neighbours, path) for path in texts)), [])
        reads_as_prose = is_prose(values)
        rank = _Rank(
            is_known=layout is not USUAL,
            has_text=bool(values),
            stands_alone=not group[0].is_attached,
            are_many_posts=count_distinct(values) > 1 and (reads_as_prose or _is_signed(posts[0])),
            is_prose=reads_as_prose,
        )
        shape = PostShape(texts, keys=frozenset(posts[0]), is_known=rank.is_known, is_named=bool(text))
        yield _Candidate(rank, shape, way)


def find_post_shape(records: Sequence[Record], text: str | None, min_to_guess: int | None = None) -> PostShape | None:
    """The kind of object that is a post: one of a known source, or else the outermost of which there are many.

    With `min_to_guess`, the text's name need not be a usual one, if that many objects have it. Raises InputError if
    the choice would leave more texts behind than it takes.
    """
    at_path = _at_path(records, text) if text else None
    if at_path:
        return at_path
    best = None
    for candidate in _candidates(records, text, min_to_guess):
        if best is None or candidate.rank > best.rank:
            best = candidate
        if best.rank.is_known or (best.rank.stands_alone and best.rank.are_many_posts):
            break
    if best is None:
        return None
    if text:
        return best.shape
    if min_to_guess is None and not (best.rank.is_known or best.rank.stands_alone):
        return None  # the post around it may have its text under a name that is not a usual one
    with suppress(RecursionError):
        _test_by_leftovers(best.shape, best.way, records)
    return best.shape


def _other_texts(records: Sequence[Record], is_known: bool) -> tuple[dict[Keys, list[str]], dict[Keys, list[str]]]:
    """The values of each field that could be the text: in replies or signed objects, and in bare lists of replies."""
    fields: dict[Keys, list[str]] = {}
    bare: dict[Keys, list[str]] = {}
    for nodes in _depths(records, attached=False):
        for record, way, _ in nodes:
            may_be_post = any(map(holds_replies, way)) or (not is_known and _is_signed(record))
            for key, value in record.items():
                if may_be_post and isinstance(value, str) and plain_name(str(key)) != "title":
                    fields.setdefault((*way, str(key)), []).append(value)
                elif isinstance(value, list) and value and isinstance(value[0], str) and holds_replies(str(key)):
                    bare.setdefault((*way, str(key)), []).extend(map(str, value[:SAMPLE_ROWS]))
    return _possible(fields), _possible(bare)


def _possible(fields: dict[Keys, list[str]]) -> dict[Keys, list[str]]:
    """Those of these fields whose values could be posts."""
    return {keys: texts for keys, texts in fields.items() if could_be_posts(keys[-1], texts[:SAMPLE_ROWS])}


def _test_by_leftovers(shape: PostShape, way: Keys, records: Sequence[Record]) -> None:
    """Refuse these posts if another field has more texts than they have, and is not read with them."""
    fields, bare = _other_texts(records, shape.is_known)
    if not fields and not bare:
        return
    posts = [found.post for record in records for found in shape.search(record, max_entries=SAMPLE_ROWS)[0]]
    read = {str(value_at(post, keys)) for post in posts for keys in shape.texts}
    left = [keys for keys, texts in (fields | bare).items() if len({*texts} - read) > len(posts)]
    if not posts or not left:
        return
    key = next(keys for keys in shape.texts if any(value_at(post, keys) is not None for post in posts))
    chosen = ".".join((*way, *key))
    fault = f"{chosen!r} passes over most of the texts"
    if choices := [".".join(keys) for keys in left if keys in fields]:
        raise InputError(f"{fault}, so {any_of([chosen, *choices])}")
    raise InputError(
        f"{fault}, which are in lists under {'.'.join(left[0])!r}: save those one to a record, or name {chosen!r} with "
        "--text (text=)"
    )
