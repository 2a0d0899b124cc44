"""Arrow's strings to the kernels' arrays and back. Arrow is imported on first use, as the kernels do without it."""

from typing import TYPE_CHECKING

import numpy as np

from fastsum._util.arrays import Bytes, Int64s, read_only
from fastsum.text.word_table import SLACK, Words

if TYPE_CHECKING:
    import pyarrow as pa


def string_buffers(strings: "pa.Array | pa.ChunkedArray") -> tuple[Int64s, Bytes]:
    """Return the offsets and UTF-8 bytes of a column of strings, as kernels take them. A null is an empty string."""
    import pyarrow as pa

    if isinstance(strings, pa.ChunkedArray):
        strings = strings.cast(pa.large_string()).combine_chunks()
    is_small = pa.types.is_string(strings.type)
    if not is_small and not pa.types.is_large_string(strings.type):
        strings = strings.cast(pa.large_string())
    if strings.null_count:
        strings = strings.fill_null("")  # a null's slot may cover real bytes
    _, offset_buffer, data = strings.buffers()
    offsets = np.zeros(1, np.int64)
    if len(strings):
        all_offsets = np.frombuffer(offset_buffer, np.int32 if is_small else np.int64)
        offsets = all_offsets[strings.offset : strings.offset + len(strings) + 1].astype(np.int64, copy=False)
    return read_only(offsets), read_only(np.frombuffer(data or b"", np.uint8))


def words_from_arrow(words: "pa.Array | pa.ChunkedArray") -> Words:
    """Return a copy of an Arrow column of strings, with the slack that kernels need after the last word."""
    offsets, data = string_buffers(words)
    return Words(offsets - offsets[0], np.concatenate([data[offsets[0] : offsets[-1]], np.zeros(SLACK, np.uint8)]))


def words_to_arrow(words: Words, start: int = 0, stop: int | None = None) -> "pa.Array":
    """Return words `start` to `stop`, or all, as Arrow strings that share their memory."""
    import pyarrow as pa

    offsets = words.offsets[start : None if stop is None else stop + 1]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, [None, *map(pa.py_buffer, (offsets, words.pool))])
