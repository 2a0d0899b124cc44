"""Postings lists of the common words, through which a pick lowers other rows' bounds without reading those rows."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum.kernels.sparse import Csr, entry, prefetch_row

BLOCK = 1 << 15  # slots to a block: their bounds stay in the cache, and their numbers fit 16 bits
MAX_REPEATS = 3
_ROUNDING = 1 + 1e-9  # keeps a bound above its gain, whatever the rounding in either


class Postings(NamedTuple):
    """In block b, common word c is in the slots `b · BLOCK + slots[starts[b, c]:starts[b, c + 1]]`.

    A slot is listed once for each whole time that it has the word, up to `MAX_REPEATS`.
    """

    starts: Int64s
    slots: Array  # uint16


@kernel
def index_block(matrix: Csr, rows: Int32s, codes: Array, starts: Int64s, slots: Array, scratch: Int32s) -> None:
    """Fill one block's row of `starts`, whose first element says where in `slots` its lists go and the rest are 0.

    `rows` has each slot's row, or -1. `codes` (int16) has each word's number among the common ones, or -1. `slots`
    needs room for one posting an entry, and `scratch` for `MAX_REPEATS` more: repeats past that room are left out.
    """
    n = np.uint64(0)
    for slot in range(len(rows)):
        prefetch_row(matrix, max(0, rows[min(slot + 4, len(rows) - 1)]))
        row = rows[slot]
        for at in range(np.uint64(matrix.indptr[row]), np.uint64(matrix.indptr[row + 1] if row >= 0 else 0)):
            code = codes[np.uint32(matrix.indices[at])]
            count = entry(matrix, at)
            for repeat in range(MAX_REPEATS if len(matrix.data) else 1):
                scratch[n + np.uint64(repeat)] = np.int32(code) << 16 | slot
            n = min(n + np.uint64(min(count, MAX_REPEATS) * (code >= 0)), np.uint64(len(scratch) - MAX_REPEATS))
    for i in range(n):
        starts[np.uint32((scratch[i] >> 16) + 1)] += 1
    end = starts[0]
    for code in range(1, len(starts)):
        length = starts[code]
        starts[code] = end
        end += length
    for i in range(n):
        code = np.uint32((scratch[i] >> 16) + 1)
        slots[np.uint64(starts[code])] = scratch[i] & 0xFFFF
        starts[code] += 1


@kernel
def lower_bounds(postings: Postings, codes: Int64s, drops: Floats, scale: Floats, bounds: Floats, first: int) -> None:
    """Take `drops[i]`, times the slot's `scale`, from the bound of each slot that has common word `codes[i]`.

    `bounds` and `scale` start at block `first`; an empty `scale` is all 1. Threads may take separate blocks.
    """
    for offset in range(0, len(bounds), BLOCK):
        starts = postings.starts[first + offset // BLOCK]
        for i in range(len(codes)):
            for at in range(np.uint64(starts[codes[i]]), np.uint64(starts[codes[i] + 1])):
                slot = np.uint64(offset + np.int64(postings.slots[at]))
                drop = drops[i] * scale[slot] if len(scale) else drops[i]
                bounds[slot] = bounds[slot] * _ROUNDING - drop
