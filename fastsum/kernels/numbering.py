"""Give equal values one number, without sorting them."""

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import SEED, mix, prefetch
from fastsum._util.arrays import Array, Int32s, Int64s, read_only

_AHEAD = 12


@kernel
def number_values(values: Int64s, slots: Int32s, numbers: Int32s, different: Int64s) -> int:
    """Number the values in order of first appearance, list the `different` ones, and return how many there are.

    `slots` is -1s, a power of two above the number of values. Linear. Threads need their own last three arrays.
    """
    count = 0
    mask = len(slots) - 1
    for at in range(len(values)):
        prefetch(slots, mix(SEED, values[min(at + _AHEAD, len(values) - 1)]) & mask)
        slot = mix(SEED, values[at]) & mask
        while slots[slot] >= 0 and different[slots[slot]] != values[at]:
            slot = slot + 1 & mask
        if slots[slot] < 0:
            slots[slot] = count
            different[count] = values[at]
            count += 1
        numbers[at] = slots[slot]
    return count


def numbered(values: Array, max_different: int | None = None) -> tuple[Int32s, Int64s]:
    """Return the inverse and the values that `np.unique` would, but in order of first appearance."""
    room = len(values) if max_different is None else min(max_different, len(values))
    numbers = np.empty(len(values), np.int32)
    different = np.empty(room, np.int64)
    slots = np.full(1 << (3 * room // 2).bit_length(), -1, np.int32)
    count = number_values(read_only(np.ascontiguousarray(values, np.int64)), slots, numbers, different)
    return numbers, different[:count]


def first_appearances(numbers: Array, sought: Array) -> Int64s:
    """Return where each sought number first stands among `numbers`, which are as `numbered` gives them."""
    # Each new number is the highest so far.
    return np.searchsorted(np.maximum.accumulate(numbers), sought)


def commonest(groups: Array, values: Array, count: int) -> Int64s:
    """Return, for each of `count` groups, its value that occurs most often. The highest wins a tie.

    A value is a number that is not negative, and occurs in only one group.
    """
    best = np.zeros(count, np.int64)
    np.maximum.at(best, groups, np.bincount(values)[values] << 32 | values)
    return best & 0xFFFFFFFF
