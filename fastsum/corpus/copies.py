"""Find the posts that repeat an earlier one word for word."""

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import SEED, mix, prefetch
from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum._util.parallel import map_ranges
from fastsum.kernels.sparse import Csr, Tokens, frozen, prefetch_row

_AHEAD = 16  # rows that are prefetched
_ODD = 0x2545F4914F6CDD1D  # spreads small numbers over all the bits of a hash
_ROWS_PER_CALL = 1 << 21


@step
def same_row(matrix: Csr, row: int, other: int) -> bool:
    """Return whether two rows have the same columns, and the same values if the matrix has any."""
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
    """Return the slot that has the position of a hash, or else the empty one (-1) where that belongs."""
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


def first_equal(hashes: Int64s) -> Int32s:
    """For each hash, return the lowest position that has it."""
    first = np.empty(len(hashes), np.int32)
    slots = np.full(1 << (len(hashes) * 3 // 2).bit_length(), -1, np.int32)
    for start in range(0, len(hashes), _ROWS_PER_CALL):
        first_with_hash(hashes, slots, start, min(start + _ROWS_PER_CALL, len(hashes)), first)
    return first


def first_equal_pair(hashes: Int64s, numbers: Array) -> Int32s:
    """For each position, return the lowest one that has both the same hash and the same number."""
    return first_equal(hashes ^ numbers.astype(np.int64) * _ODD)


def as_matrix(tokens: Tokens) -> Csr:
    """Return the posts as a read-only matrix without values, as these kernels take them."""
    return frozen(Csr(*tokens, np.empty(0, np.int32)))


def first_copies(tokens: Tokens) -> Int32s:
    """For each post, return the first post with the same words in the same order."""
    matrix = as_matrix(tokens)
    total = len(tokens.indptr) - 1
    hashes = np.empty(total, np.int64)
    map_ranges(lambda start, stop: hash_rows(matrix, start, stop, hashes), total)
    first = first_equal(hashes)
    map_ranges(lambda start, stop: confirm_copies(matrix, start, stop, first), total)
    return first
