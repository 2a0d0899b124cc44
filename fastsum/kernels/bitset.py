"""A set of small numbers, one bit each, in an int64 array. Any number of readers, or one writer."""

import numpy as np

from fastsum._jit.decorators import either_side, kernel
from fastsum._util.arrays import Int64s


@either_side
def new_bitset(size: int) -> Int64s:
    """Return an empty set for the numbers below `size`."""
    return np.zeros((size + 63) // 64, np.int64)


@kernel
def is_covered(bits: Int64s, number: int) -> bool:
    """Whether `number` is in the set. O(1). Any number of threads, while none writes."""
    return bool(bits[number >> 6] >> (number & 63) & 1)


@kernel
def cover(bits: Int64s, number: int) -> None:
    """Add `number` to the set. O(1). One thread."""
    bits[number >> 6] |= np.int64(1) << (number & 63)
