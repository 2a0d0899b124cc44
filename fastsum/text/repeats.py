"""Find the posts whose bytes came a little earlier, as a retweet's did, so that they are tokenized only once."""

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import SEED, load8, mix
from fastsum._util.arrays import Bytes, Int32s, Int64s


@step
def _same_bytes(data: Bytes, start: int, other: int, length: int) -> bool:
    """Return whether the `length` bytes from `start` and from `other` are equal. `length` is at least 8."""
    differences = load8(data, start + length - 8) ^ load8(data, other + length - 8)
    for at in range(0, length - 8, 8):
        differences |= load8(data, start + at) ^ load8(data, other + at)
    return not differences


@kernel
def list_originals(offsets: Int64s, data: Bytes, slots: Int32s, spans: Int64s, places: Int64s) -> int:
    """List each post's start and end in `spans`, but for most repeats, and write its place there to `places`.

    Return how many are listed. `slots` is -1s, as many as a power of two. At most linear in the bytes. Any number of
    threads, each with its own outputs.
    """
    count = 0
    for row in range(len(places)):
        start, end = offsets[row], offsets[row + 1]
        length = end - start
        places[row] = count
        spans[count, 0] = start
        spans[count, 1] = end
        if length >= 8:
            middle = load8(data, start + (length - 8) // 2)
            rough_hash = mix(mix(SEED + length, middle), load8(data, end - 8))
            slot = np.uint64(rough_hash & len(slots) - 1)
            other = slots[slot]
            is_alike = other >= 0 and spans[other, 1] - spans[other, 0] == length
            if is_alike and _same_bytes(data, start, spans[other, 0], length):
                places[row] = other
                continue
            slots[slot] = count
        count += 1
    return count
