"""Text and counts, from whatever type or spelling a source has them in."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import (
    Column,
    blank_to_null,
    chunks_of,
    integers,
    is_text,
    keep_where,
    numbers,
    scattered,
    starting_with,
    strings,
    take_rising,
    whole,
)

_MISSING_WORDS = ["", "na", "n/a", "nan", "nat", "null", "none", "<na>", r"\n", "-"]
MISSING = "|".join(map(re.escape, _MISSING_WORDS))
"""The ways to say that there is no value, in either case."""
_MAX_CHUNK_BYTES = 1 << 30
_PANDAS_NULLS = ("NAType", "NaTType")


def _spelled_object(item: Any) -> str:
    return str(item.isoformat() if hasattr(item, "isoformat") else item)


as_json = json.JSONEncoder(ensure_ascii=False, default=_spelled_object).encode


def _short_chunks(chunk: pa.Array) -> Iterator[pa.Array]:
    """Cut wide strings into pieces whose offsets fit in 32 bits."""
    if chunk.get_total_buffer_size() < 2 * _MAX_CHUNK_BYTES - 1:
        yield chunk
    elif chunk.nbytes < _MAX_CHUNK_BYTES or len(chunk) == 1:
        yield pa.concat_arrays([chunk])
    else:
        yield from _short_chunks(chunk[: len(chunk) // 2])
        yield from _short_chunks(chunk[len(chunk) // 2 :])


def _decoded(chunk: pa.DictionaryArray) -> pa.Array:
    return whole(as_text(chunk.dictionary)).cast(pa.large_string()).take(chunk.indices)


def as_text(values: Column) -> Column:
    """Any column as `string`: whole numbers as their digits, and nested values as JSON."""
    kind = values.type
    if kind == pa.string():
        return values
    if pa.types.is_timestamp(kind) and kind.tz == "UTC":  # Arrow spells times with a zone many times slower
        values = joined([values.cast(pa.timestamp(kind.unit)), "Z"])
    elif pa.types.is_dictionary(kind):
        values = pa.chunked_array(list(map(_decoded, chunks_of(values))), pa.large_string())
    elif pa.types.is_nested(kind):
        values = strings([None if value is None else as_json(value) for value in values.to_pylist()])
    elif pa.types.is_floating(kind):
        values = keep_where(pc.is_finite(values), values)
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.int64())
    elif isinstance(kind, pa.BaseExtensionType):  # such as a UUID
        values = strings([None if value is None else str(value) for value in values.to_pylist()])
    elif kind == pa.string_view():
        values = values.cast(pa.large_string())
    pieces = [piece for chunk in chunks_of(values) for piece in _short_chunks(chunk)]
    return pa.chunked_array([piece.cast(pa.string()) for piece in pieces], pa.string())


def stated(values: Column) -> pa.Array:
    """Trimmed text, null where it only says that the value is missing."""
    text = pc.utf8_trim_whitespace(whole(as_text(values)))
    return keep_where(pc.invert(pc.is_in(pc.ascii_lower(text), strings(_MISSING_WORDS))), text)


def _spelled_counts(text: pa.Array) -> pa.Array:
    """Read "100+", "12.0", "1,234" and "1.2K". A count is whole, so a mark before three digits parts thousands."""
    if pc.all(pc.ends_with(text, ".000")).as_py():
        text = pc.utf8_slice_codeunits(text, 0, -4)
    grouped = pc.match_substring_regex(text, r"^[1-9]\d{0,2}([,.'’ ]\d{3})+\+?$")
    text = pc.if_else(grouped, pc.replace_substring_regex(text, r"\D", ""), pc.replace_substring(text, ",", "."))
    parts = pc.extract_regex(pc.utf8_lower(text), r"^\+?(?P<number>\d+(?:\.\d*)?(?:e[+-]?\d\d?)?) ?(?P<unit>[km]?)\+?$")
    units = numbers(pc.index_in(pc.struct_field(parts, "unit"), strings(["", "k", "m"])))
    return pc.multiply(pc.struct_field(parts, "number").cast(pa.float64()), integers(1000**units).cast(pa.float64()))


def as_counts(values: Column) -> tuple[Column, str | None]:
    """A column as int64, and the first value that is no count and was made null, if there is one."""
    if not pa.types.is_temporal(values.type) and not pa.types.is_boolean(values.type):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return values.cast(pa.int64()), None
    distinct = whole(as_text(values)).dictionary_encode()
    text = stated(distinct.dictionary)
    counts = pc.round(_spelled_counts(pc.utf8_normalize(text, "NFKC")))
    small = pc.less(counts, 2.0**52)
    counts = keep_where(small, counts).cast(pa.int64())
    unread = text.filter(counts.is_null()).drop_null()
    return counts.take(distinct.indices), unread[0].as_py() if len(unread) else None


def typed(values: Column) -> Column:
    """Text as numbers, if that loses nothing: "007" and an id of 25 digits stay text."""
    if not is_text(values.type) or values.null_count == len(values):
        return values
    text = blank_to_null(as_text(values))
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            cast = text.cast(kind)
            plain = text if kind == pa.int64() else pc.replace_substring_regex(text, r"\.0+$|(\.\d*[1-9])0+$", r"\1")
            if pc.all(pc.equal(cast.cast(pa.string()), plain)).as_py():
                return cast
    return values


def joined(parts: Sequence[Column | str]) -> Column:
    """Columns and fixed texts joined row by row. A row is null if any of its parts is."""
    return pc.binary_join_element_wise(*(part if isinstance(part, str) else as_text(part) for part in parts), "")


def is_present(values: Column) -> Bools:
    """Which values are not null."""
    if values.null_count in (0, len(values)):
        return np.full(len(values), values.null_count == 0)
    return np.array(values.is_valid(), bool)


def matches(values: Column, pattern: str) -> Bools:
    """Which values, as text, hold the pattern."""
    if values.null_count == len(values):
        return np.zeros(len(values), bool)
    return np.array(pc.match_substring_regex(as_text(values), pattern).fill_null(False), bool)


def edited(texts: Column, pattern: str, edit: Callable[[str], str]) -> Column:
    """Texts of which those that hold the pattern have been through a Python function."""
    is_chosen = matches(texts, pattern)
    if not is_chosen.any():
        return texts
    changed = strings([edit(text) for text in texts.filter(is_chosen).to_pylist()])
    return pc.replace_with_mask(whole(texts), is_chosen, changed)


def retweeted_in(texts: Column) -> pa.Array:
    """The account that each text names as "RT @name", "" where the name was stripped, and otherwise null."""
    may_be_retweet = starting_with(texts, "R")
    if not may_be_retweet.any():
        return pa.nulls(len(texts), pa.string())
    candidates = take_rising(texts, np.flatnonzero(may_be_retweet))
    found = pc.extract_regex(candidates, r"^RT ?(?:@(?P<name>\w*(?:[.@-]\w+)*)|:)")
    return scattered(whole(pc.struct_field(found, [0])), may_be_retweet)


def retweeted_accounts(posts: pa.Table) -> Column:
    """The account that each post retweets, "" if unknown, or null. Where the record names none, the text may."""
    if posts["retweeted"].null_count == len(posts):
        return retweeted_in(posts["text"])
    return pc.coalesce(blank_to_null(posts["retweeted"]), retweeted_in(posts["text"]), posts["retweeted"])


def is_null(value: Any) -> bool:
    """Whether a value is None, or one of those that pandas has for it."""
    return value is None or (value != value if isinstance(value, float) else type(value).__name__ in _PANDAS_NULLS)


def common_type(columns: Sequence[Column]) -> list[Column]:
    """The same column of several files, in one type: text if they have no other in common."""
    try:
        schemas = [pa.schema({"values": column.type}) for column in columns]
        kind = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
        return [column.cast(kind) for column in columns]
    except pa.ArrowException:
        return [as_text(column) for column in columns]


def reordered(posts: pa.Table, order: Int64s) -> pa.Table:
    """`take`, for any amount of text. Arrow's own joins all chunks first, and overflows at 2 GiB."""
    if posts.nbytes < _MAX_CHUNK_BYTES:
        return posts.take(integers(order))
    columns = (
        as_text(column.cast(pa.large_string()).take(integers(order)))
        if column.type == pa.string()
        else column.take(integers(order))
        for column in posts.columns
    )
    return pa.table(list(columns), posts.column_names)
