"""Text and counts, from whatever type or spelling a source has them in."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum.io.columns import Column, blank_to_null, integers, is_text, keep_where, literal, numbers, strings, whole

_MISSING = r"(?i)^(|na|n/a|nan|nat|null|none|<na>|\\N|-)$"
_MOST_BYTES = 1 << 30


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda other: getattr(other, "isoformat", other.__str__)())


def _short_chunks(chunk: pa.Array) -> Iterator[pa.Array]:
    """Cut wide strings into pieces whose offsets fit in 32 bits."""
    if chunk.get_total_buffer_size() < 2 * _MOST_BYTES - 1:
        yield chunk
    elif chunk.nbytes < _MOST_BYTES or len(chunk) == 1:
        yield pa.concat_arrays([chunk])
    else:
        yield from _short_chunks(chunk[: len(chunk) // 2])
        yield from _short_chunks(chunk[len(chunk) // 2 :])


def as_text(values: Column) -> Column:
    """Any column as `string`: whole numbers as their digits, and nested values as JSON."""
    kind = values.type
    if kind == pa.string():
        return values
    if pa.types.is_dictionary(kind):
        chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
        values = pa.chunked_array(
            [whole(as_text(chunk.dictionary)).cast(pa.large_string()).take(chunk.indices) for chunk in chunks],
            pa.large_string(),
        )
    elif pa.types.is_nested(kind):
        values = strings([None if value is None else as_json(value) for value in values.to_pylist()])
    elif pa.types.is_floating(kind):
        values = keep_where(pc.is_finite(values), values)
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.int64())
    elif kind == pa.string_view():
        values = values.cast(pa.large_string())
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    return pa.chunked_array([part.cast(pa.string()) for chunk in chunks for part in _short_chunks(chunk)], pa.string())


def stated(values: Column) -> pa.Array:
    """Trimmed text, null where it only says that the value is missing."""
    text = pc.utf8_trim_whitespace(whole(as_text(values)))
    return keep_where(pc.invert(pc.match_substring_regex(text, _MISSING)), text)


def _spelled_counts(text: pa.Array) -> pa.Array:
    """Read "100+", "12.0", "1,234" and "1.2K". A count is whole, so a mark before three digits parts thousands."""
    if pc.all(pc.ends_with(text, ".000")).as_py():
        text = pc.utf8_slice_codeunits(text, 0, -4)
    grouped = pc.match_substring_regex(text, r"^[1-9]\d{0,2}([,.'’ \x{a0}\x{202f}]\d{3})+\+?$")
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
    counts = pc.round(_spelled_counts(text))
    small = pc.less(counts, integers(np.array([1 << 52])).cast(pa.float64())[0])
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
    return pc.binary_join_element_wise(*(literal(p) if isinstance(p, str) else as_text(p) for p in parts), literal(""))


def from_python(values: Sequence[Any]) -> pa.Array:
    """A column of Python values. A field whose values have no common type becomes text, and the rest keep theirs."""
    present = [value for value in values if value is not None and value == value]  # NaN is pandas' null
    absent = np.array([value is None or value != value for value in values], bool)
    if not present:
        return pa.nulls(len(values))
    if all(isinstance(value, str) for value in present):
        return strings([value if isinstance(value, str) else None for value in values])
    mask = integers(absent).cast(pa.bool_())
    if all(isinstance(value, dict) for value in present) and any(present):
        keys = dict.fromkeys(key for value in present for key in value)
        children = [
            from_python([value.get(key) if isinstance(value, dict) else None for value in values]) for key in keys
        ]
        return pa.StructArray.from_arrays(children, names=list(map(str, keys)), mask=mask)
    if all(isinstance(value, list) for value in present):
        offsets = np.cumsum([0, *(len(value) if isinstance(value, list) else 0 for value in values)])
        entries = from_python([entry for value in present for entry in value])
        return pa.ListArray.from_arrays(integers(offsets).cast(pa.int32()), entries, mask=mask)
    if not any(isinstance(value, dict | list | str) for value in present):
        with suppress(pa.ArrowException, OverflowError, TypeError):
            return pa.array(values, from_pandas=True)
    spelled = (value if isinstance(value, str) else as_json(value).strip('"') for value in values)
    return from_python([None if gone else text for gone, text in zip(absent, spelled, strict=True)])


def from_records(records: Sequence[dict[str, Any]]) -> pa.Table:
    keys = dict.fromkeys(key for record in records for key in record)
    return pa.table({str(key): from_python([record.get(key) for record in records]) for key in keys})


def common_type(columns: Sequence[Column]) -> list[Column]:
    """The same column of several files, in one type: text if they have no other in common."""
    try:
        schemas = [pa.schema({"values": column.type}) for column in columns]
        kind = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
        return [column.cast(kind) for column in columns]
    except pa.ArrowException:
        return [as_text(column) for column in columns]
