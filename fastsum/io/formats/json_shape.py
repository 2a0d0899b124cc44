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


def _is_signed(record: Record) -> bool:
    """Whether an object has a time or an author, as a post has and a hashtag has not."""
    has_date = any(isinstance(value, str) and _DATE.match(value) for value in record.values())
    return has_date or bool(columns_in(record) & {"created_at", "user"})


def _inside(node: _Node) -> Iterator[_Node]:
    if isinstance(node.value, list):
        yield from (node._replace(value=entry) for entry in node.value[:SAMPLE_ROWS] if isinstance(entry, dict | list))
    elif not is_error(node.value) and (children := children_of(node.value)):
        may_be_post = _is_signed(node.value) or any(plain_name(str(key)) in TEXT_NAMES for key in node.value)
        for key, child in children:
            is_attached = node.is_attached or (may_be_post and holds_attachments(str(key)))
            yield _Node(child, (*node.way, *keys_in([str(key)])), is_attached)


def _depths(records: Sequence[Record], attached: bool) -> Iterator[list[_Node]]:
    """The objects at each depth of these records, the outermost first, and only with `attached` those that are so."""
    nodes = [_Node(record, (), False) for record in records]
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
    post_names = FieldNames(keys)
    if layout := layout_of(post_names, text):
        return layout, post_names
    return find_layout([name for name, path in keys.items() if len(path) == 1], text)


def _named_texts(keys: dict[str, Keys], text: str | None) -> tuple[Layout, list[str]]:
    """The source of objects with these fields, and those of the fields that are named as its text."""
    if (found := _layout(keys, text)) is None:
        return USUAL, []
    layout, post_names = found
    cell = [text] if text else [path for choice in layout.cell("text") for path in split_choice(choice).paths]
    return layout, [post_names.spell(path) for path in cell if layout is not USUAL or post_names.find(path)]


def _at_path(records: Sequence[Record], text: str) -> PostShape | None:
    """The objects that a path such as `comments.text` leads to, where it leads through a list."""
    way, _, key = text.rpartition(".")
    if not way or any(value_at(record, text) is not None for record in records):
        return None
    for nodes in _depths(records, attached=True):
        for node in nodes:
            if ".".join(node.way) == way and isinstance(node.value.get(key), str):
                is_known = _named_texts(field_keys([node.value]), key)[0] is not USUAL
                return PostShape([(key,)], frozenset(node.value), is_known, is_named=True, way=node.way)
    return None


def find_post_shape(records: Sequence[Record], text: str | None, guess_from: int | None = None) -> PostShape | None:
    """The kind of object that is a post: one of a known source, or else the outermost of which there are many.

    With `guess_from`, the text's name need not be a usual one, if that many objects have it. Raises InputError if the
    choice would leave more texts behind than it takes.
    """
    if text and (shape := _at_path(records, text)):
        return shape
    best: tuple[_Rank, PostShape, Keys] | None = None
    for group, neighbours in _kinds(records):
        posts = [node.value for node in group]
        way = group[0].way
        keys = field_keys(posts[:5])
        if guess_from is None:
            layout, paths = _named_texts(keys, text)
        else:
            columns = {name: first_values(posts, path) for name, path in keys.items() if len(path) == 1}
            layout, paths = USUAL, prose_columns(columns) if len(posts) >= guess_from else []
        texts = [keys.get(path) or tuple(path.split(".")) for path in paths]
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
        if best is None or rank > best[0]:
            best = rank, PostShape(texts, frozenset(posts[0]), rank.is_known, is_named=bool(text)), way
            if rank.is_known or (rank.stands_alone and rank.are_many_posts):
                break
    if best is None:
        return None
    rank, shape, way = best
    if text:
        return shape
    if guess_from is None and not (rank.is_known or rank.stands_alone):
        return None  # the post around it may have its text under a name that is not a usual one
    with suppress(RecursionError):
        _test_by_leftovers(shape, way, records)
    return shape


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
    return {keys: texts for keys, texts in fields.items() if could_be_posts(keys[-1], texts[:SAMPLE_ROWS])}


def _test_by_leftovers(shape: PostShape, way: Keys, records: Sequence[Record]) -> None:
    """Refuse these posts if another field has more texts than they have, and is not read with them."""
    fields, bare = _other_texts(records, shape.is_known)
    if not fields and not bare:
        return
    posts = [found.post for record in records for found in shape.search(record, SAMPLE_ROWS)[0]]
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
