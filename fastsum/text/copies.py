"""Find the posts that repeat an earlier one word for word."""

import numpy as np

from fastsum.arrays import Int32s
from fastsum.kernels.copies import confirm_copies, first_with_hash, hash_rows
from fastsum.kernels.sparse import Csr, Tokens, frozen
from fastsum.parallel import map_ranges

_ROWS_A_CALL = 1 << 21


def first_copies(tokens: Tokens) -> Int32s:
    """For each post, the first post with the same words in the same order."""
    matrix, total = frozen(Csr(*tokens, np.empty(0, np.int32))), len(tokens.indptr) - 1
    hashes, first = np.empty(total, np.int64), np.empty(total, np.int32)
    map_ranges(lambda start, stop: hash_rows(matrix, start, stop, hashes), total)
    slots = np.full(1 << (total * 3 // 2).bit_length(), -1, np.int32)
    for start in range(0, total, _ROWS_A_CALL):
        first_with_hash(hashes, slots, start, min(start + _ROWS_A_CALL, total), first)
    map_ranges(lambda start, stop: confirm_copies(matrix, start, stop, first), total)
    return first
