"""A set of hashes that forgets its oldest, and so stays within bounded memory."""

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import prefetch
from fastsum._util.arrays import Bools, Int32s, Int64s
from fastsum.corpus.copies import find_slot

REMEMBERED = 1 << 20
ABSENT = -1
ADDED = -2
_FIRST_CAPACITY = 1 << 9
_GROWTH = 8
_AHEAD = 16


@kernel
def look_up_keys(keys: Int64s, slots: Int32s, size: int, wanted: Int64s, adding: Bools, found: Int64s) -> int:
    """Write where in `keys` each wanted key is, or `ABSENT`. An absent one that is `adding` is appended, as `ADDED`.

    `slots` indexes the first `size` keys, and 0 is no key. Return how many were done: fewer than all once `keys` is
    full. O(1) a key. One thread.
    """
    mask = len(slots) - 1
    last = len(wanted) - 1
    for i in range(len(wanted)):
        if size == len(keys):
            return i
        prefetch(slots, wanted[min(i + _AHEAD, last)] & mask)
        prefetch(keys, slots[wanted[min(i + _AHEAD // 2, last)] & mask])
        slot = find_slot(keys, slots, wanted[i])
        found[i] = slots[slot]
        if slots[slot] == ABSENT and adding[i] and wanted[i]:
            keys[size] = wanted[i]
            slots[slot] = size
            found[i] = ADDED
            size += 1
    return len(wanted)


class RecentKeys:
    """At least the last `REMEMBERED` keys that were added, and at most twice as many. They are numbered from 0."""

    def __init__(self, keys: Int64s | None = None, count: int = 0) -> None:
        """Start empty, or with the last `keys` of `count` different ones."""
        self.count = count
        """How many keys have ever been added."""
        self._rebuild(np.empty(0, np.int64) if keys is None else keys)

    def _rebuild(self, keys: Int64s) -> None:
        """Hold just these keys, with room for more."""
        capacity = _FIRST_CAPACITY
        while capacity <= len(keys):
            capacity *= _GROWTH
        capacity = min(capacity, 2 * REMEMBERED)
        self._keys = np.empty(capacity, np.int64)
        self._slots = np.full(2 * capacity, ABSENT, np.int32)
        self._size = len(keys)
        if len(keys):
            look_up_keys(self._keys, self._slots, 0, keys, np.ones(len(keys), np.bool_), np.empty(len(keys), np.int64))

    @property
    def keys(self) -> Int64s:
        """The keys that are remembered, oldest first."""
        return self._keys[: self._size]

    def look_up(self, keys: Int64s, adding: Bools) -> Int64s:
        """Return for each key in turn its number if it is there, and else `ADDED` or `ABSENT`."""
        numbers = np.empty(len(keys), np.int64)
        start = 0
        while start < len(keys):
            done = look_up_keys(self._keys, self._slots, self._size, keys[start:], adding[start:], numbers[start:])
            found = numbers[start : start + done]
            forgotten = self.count - self._size
            if forgotten:
                found[found >= 0] += forgotten
            added = int(np.count_nonzero(found == ADDED))
            self.count += added
            self._size += added
            if self._size == len(self._keys):
                self._rebuild(self._keys[-REMEMBERED:])
            start += done
        return numbers
