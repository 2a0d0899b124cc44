"""Find the rows of a matrix that equal an earlier row."""

import numpy as np

from fastsum.arrays import Int32s, Int64s
from fastsum.kernels.jit import kernel, step
from fastsum.kernels.machine import SEED, mix, prefetch
from fastsum.kernels.sparse import Csr, prefetch_row

_AHEAD = 16


@step
def same_row(matrix: Csr, row: int, other: int) -> bool:
    start, other_start = matrix.indptr[row], matrix.indptr[other]
    length = matrix.indptr[row + 1] - start
    if length != matrix.indptr[other + 1] - other_start:
        return False
    same = True
    for i in range(length):
        at, other_at = np.uint64(start + i), np.uint64(other_start + i)
        same &= matrix.indices[at] == matrix.indices[other_at]
        same &= len(matrix.data) == 0 or matrix.data[at] == matrix.data[other_at]
    return same


@kernel
def hash_rows(matrix: Csr, start: int, stop: int, hashes: Int64s) -> None:
    """Write a hash of the columns of each row from `start` to `stop`, in order. Threads may take separate ranges."""
    for row in range(start, stop):
        state = SEED
        for at in range(np.uint64(matrix.indptr[row]), np.uint64(matrix.indptr[row + 1])):
            state = mix(state, matrix.indices[at])
        hashes[row] = state


@step
def find_slot(hashes: Int64s, slots: Int32s, wanted: int) -> int:
    """The slot that has the position of a hash, or else the empty one (-1) where that belongs."""
    slot = wanted & len(slots) - 1
    while slots[slot] >= 0 and hashes[slots[slot]] != wanted:
        slot = slot + 1 & len(slots) - 1
    return slot


@kernel
def first_with_hash(hashes: Int64s, slots: Int32s, start: int, stop: int, first: Int32s) -> None:
    """For i from `start` to `stop`, write to `first[i]` the lowest position that has `hashes[i]`.

    `slots` starts as -1s, its length a power of two above `len(hashes)`. Take the ranges in order, on one thread.
    """
    mask = len(slots) - 1
    for i in range(start, stop):
        prefetch(slots, hashes[min(i + _AHEAD, stop - 1)] & mask)
        prefetch(hashes, slots[hashes[min(i + _AHEAD // 2, stop - 1)] & mask])
        slot = find_slot(hashes, slots, hashes[i])
        if slots[slot] < 0:
            slots[slot] = i
        first[i] = slots[slot]


@kernel
def confirm_copies(matrix: Csr, start: int, stop: int, first: Int32s) -> None:
    """Set `first[row]` to `row` where that row only shared a hash with it. Threads may take separate ranges."""
    for row in range(start, stop):
        prefetch(matrix.indptr, first[min(row + _AHEAD, stop - 1)])
        prefetch_row(matrix, first[min(row + _AHEAD // 2, stop - 1)])
        if first[row] != row and not same_row(matrix, row, first[row]):
            first[row] = row
