"""Small operations on Arrow columns."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Array, Bools, Bytes, Int32s, Int64s

Column: TypeAlias = pa.Array | pa.ChunkedArray
Get: TypeAlias = Callable[[str], Column]
"""Gives some records' values of the field at a dotted path."""

REFERENCES = ("referenced_tweets", "referenced_posts")
"""The only lists that a path may cross: each stands for its entry of type "retweeted"."""


def integers(values: Array, valid: Array | None = None) -> pa.Array:
    """NumPy integers as an int64 column, null where `valid` is false."""
    return pa.array(np.asarray(values, np.int64), mask=None if valid is None else ~np.asarray(valid, bool))


def numbers(column: Column, null: int = 0) -> Int64s:
    """A column of integers, flags or digits in NumPy."""
    column = column.cast(pa.int64())
    return np.asarray(column.fill_null(null) if column.null_count else column, np.int64)


def flags(column: Column) -> Bools:
    """A column of booleans in NumPy, which may be read-only. A null is false."""
    ones = whole(column.cast(pa.uint8()))
    if ones.null_count:
        ones = ones.fill_null(0)
    return np.frombuffer(ones.buffers()[1] or b"", np.bool_, len(ones), ones.offset)


def spans(data: bytes | memoryview, ends: Array) -> pa.Array:
    """The strings between each end and the next, without a copy."""
    offsets = pa.py_buffer(np.concatenate([[0], ends]).astype(np.int64))
    return pa.Array.from_buffers(pa.large_string(), len(ends), [None, offsets, pa.py_buffer(data)])


def string_buffers(texts: pa.Array) -> tuple[Int32s, Bytes]:
    """Where each value of a `string` array starts, with the end of the last, and the bytes that hold them."""
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets or bytes(4), np.int32, count=len(texts) + 1, offset=4 * texts.offset)
    return starts, np.frombuffer(data or b" ", np.uint8)


def chunks_of(column: Column) -> list[pa.Array]:
    return list(column.chunks) if isinstance(column, pa.ChunkedArray) else [column]


def concatenated(columns: Sequence[Column]) -> pa.ChunkedArray:
    """One or more columns of the same type, one after the other and without a copy."""
    return pa.chunked_array([chunk for column in columns for chunk in chunks_of(column)], columns[0].type)


def strings(values: Sequence[str | None]) -> Column:
    """Python strings as a column. Half a surrogate pair, which UTF-8 cannot hold, becomes a question mark."""
    try:
        return pa.array(values, pa.string())
    except UnicodeError:
        return strings([value and value.encode("utf-8", "replace").decode() for value in values])


def whole(column: Column) -> pa.Array:
    """A column in one piece."""
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays([pa.nulls(0, column.type), *column.chunks])


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def longest(texts: Column) -> int:
    """The most bytes in one text."""
    return int(pc.max(pc.binary_length(texts)).as_py() or 0)


def starting_with(texts: Column, letter: str) -> Bools:
    """Which values of a `string` column start with an ASCII letter. Arrow's own search is several times slower."""
    found = [np.zeros(0, bool)]
    for chunk in chunks_of(texts):
        starts, data = string_buffers(chunk)
        first_bytes = data.take(starts[:-1], mode="clip")
        found.append((first_bytes == ord(letter)) & (np.diff(starts) > 0))
    return np.concatenate(found)


def is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind))


def list_owners(lists: pa.Array) -> Int64s:
    """For each entry of these lists, once they are flattened, the row of its list."""
    return np.repeat(np.arange(len(lists)), numbers(pc.list_value_length(lists)))


def keep_where(condition: Column, values: Column) -> Column:
    """The values where the condition holds, and null elsewhere."""
    return pc.if_else(condition, values, pa.nulls(1, values.type)[0])


def blank_to_null(values: Column) -> Column:
    """The texts, with null in place of each empty one."""
    return keep_where(pc.binary_length(values).cast(pa.bool_()), values)


def scattered(values: pa.Array, is_filled: Bools) -> pa.Array:
    """A column that has these values, in order, where `is_filled` is true, and null elsewhere."""
    return values.take(integers(np.cumsum(is_filled) - 1, is_filled))


def leaf_names(fields: pa.Schema | pa.StructType, prefix: str = "") -> Iterator[str]:
    """The dotted path of each field that is not itself a struct."""
    for child in fields:
        if pa.types.is_struct(child.type):
            yield from leaf_names(child.type, f"{prefix}{child.name}.")
        else:
            yield prefix + child.name


def without_views(column: pa.Field) -> pa.Field:
    """A field with plain types in place of the view types that Polars uses, from which Arrow cannot take rows."""
    kind = column.type
    if pa.types.is_struct(kind):
        return column.with_type(pa.struct(map(without_views, kind)))
    if pa.types.is_large_list(kind):
        return column.with_type(pa.large_list(without_views(kind.value_field)))
    if pa.types.is_dictionary(kind) and kind.value_type == pa.string_view():
        return column.with_type(pa.dictionary(kind.index_type, pa.large_string()))
    return column.with_type({pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind))


def _cast_views(column: Column) -> Column:
    kind = without_views(pa.field("", column.type)).type
    return column if kind == column.type else column.cast(kind)


def uncrossed(path: str) -> str:
    """A path up to the list that it crosses, if any."""
    for name in REFERENCES:
        if f"{name}." in path:
            return path[: path.index(name)] + name
    return path


def retweeted_entry(references: pa.Array) -> pa.Array:
    """Of each list of `REFERENCES`, the entry for the post that is retweeted, or null."""
    if references.null_count == len(references):
        return pa.nulls(len(references))
    references = _cast_views(references)
    entries = pc.list_flatten(references)
    kinds = field(entries, "type").cast(pa.string())
    retweeted = np.flatnonzero(flags(pc.is_in(kinds, strings(["retweeted", "reposted"]))))
    entry_of_row = np.full(len(references), -1)
    entry_of_row[list_owners(references)[retweeted]] = retweeted
    return entries.take(integers(entry_of_row, entry_of_row >= 0))


def field(records: pa.Table | Column, path: str) -> Column:
    """The values at a dotted path, whose dots may also be part of names. They are null if there is no such field."""
    if isinstance(records, pa.Table):
        names = records.schema.names
    elif records.null_count == len(records):
        return pa.nulls(len(records))
    else:
        if is_list(records.type):
            records = retweeted_entry(whole(records))
        names = [child.name for child in records.type] if pa.types.is_struct(records.type) else []
    heads = [path] if path in names else [name for name in names if path.startswith(f"{name}.")]
    if not heads:
        return pa.nulls(len(records))
    head = max(heads, key=len)
    at = names.index(head)
    child = records.column(at) if isinstance(records, pa.Table) else pc.struct_field(records, [at])
    return child if head == path else field(child, path[len(head) + 1 :])


def rows_by_piece(starts: Array, rows: Array) -> Iterator[tuple[int, Int64s]]:
    """Yield each of the pieces beginning at `starts` that has some of these rising rows, and their numbers in it."""
    cuts = np.append(np.searchsorted(rows, starts), len(rows))
    for piece in np.flatnonzero(cuts[1:] > cuts[:-1]).tolist():
        yield piece, rows[cuts[piece] : cuts[piece + 1]] - starts[piece]


def rows_within(rows: Int64s, start: int, length: int) -> Int64s:
    """Those of these rising rows that are among the `length` from `start` on, counted from `start`."""
    first, last = np.searchsorted(rows, [start, start + length])
    return rows[first:last] - start


def _is_spared(rows: Int64s, start: int, length: int) -> Bools:
    """Which of the `length` rows from `start` on are not among these rising ones."""
    is_spared = np.ones(length, np.bool_)
    is_spared[rows_within(rows, start, length)] = False
    return is_spared


def without_rows(posts: Column | pa.Table, dropped: Int64s, start: int = 0) -> Column | pa.Table:
    """Some consecutive rows, of which the first is `start`, without those among the `dropped` ones."""
    if not len(dropped):
        return posts
    is_kept = _is_spared(dropped, start, len(posts))
    return posts if is_kept.all() else posts.filter(is_kept)


def with_null_rows(posts: Column | pa.Table, blanked: Int64s, start: int = 0) -> Column | pa.Table:
    """Some consecutive rows, of which the first is `start`, with nulls in place of those among the `blanked` ones."""
    if not len(blanked):
        return posts
    if isinstance(posts, pa.Table):
        return pa.table([with_null_rows(column, blanked, start) for column in posts.columns], posts.column_names)
    posts = _cast_views(posts)
    pieces = []
    for chunk in chunks_of(posts):
        is_kept = _is_spared(blanked, start, len(chunk))
        pieces.append(chunk if is_kept.all() else chunk.take(integers(np.arange(len(chunk)), is_kept)))
        start += len(chunk)
    return pa.chunked_array(pieces, posts.type)


def take_rising(column: Column, rows: Array) -> pa.ChunkedArray:
    """`take` for rising rows. Arrow's own would first join all the chunks, which overflows at 2 GiB of text."""
    if column.type != pa.string():
        column = _cast_views(column)
    chunks = chunks_of(column)
    if len(chunks) == 1:
        return pa.chunked_array([chunks[0].take(integers(rows))])
    starts = np.cumsum([0, *map(len, chunks[:-1])])
    taken = [chunks[number].take(integers(within)) for number, within in rows_by_piece(starts, rows)]
    return pa.chunked_array(taken, column.type)


def to_ipc(name: str, values: Column) -> pa.Buffer:
    """A column as the bytes of an Arrow IPC stream."""
    table = pa.table([values], [name])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table.combine_chunks())
    return sink.getvalue()


def from_ipc(data: bytes | pa.Buffer) -> pa.ChunkedArray:
    """The column in an Arrow IPC stream, without a copy."""
    [values] = pa.ipc.open_stream(data).read_all().columns
    return values
