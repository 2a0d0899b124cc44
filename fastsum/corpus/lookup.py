"""Find hashes among some that are known."""

from typing import NamedTuple, Self

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Int32s, Int64s, read_only
from fastsum._util.parallel import map_ranges
from fastsum.corpus.copies import find_slot, first_with_hash


@kernel
def find_hashes(hashes: Int64s, known: Int64s, slots: Int32s, found: Int32s) -> None:
    """Write each hash's position in `known`, or -1. `first_with_hash` has filled `slots`. Any number of threads."""
    for at in range(len(hashes)):
        found[at] = slots[find_slot(known, slots, hashes[at])]


class Lookup(NamedTuple):
    """Some hashes, in a table."""

    known: Int64s
    slots: Int32s

    @classmethod
    def of(cls, known: Int64s) -> Self:
        known = np.array(known)
        slots = np.full(1 << (4 * len(known)).bit_length(), -1, np.int32)
        first_with_hash(known, slots, 0, len(known), np.empty(len(known), np.int32))
        return cls(known, slots)

    def positions(self, hashes: Int64s) -> Int32s:
        """Return each hash's first position among those known, or -1."""

        def find(start: int, stop: int) -> None:
            find_hashes(read_only(hashes[start:stop]), read_only(self.known), read_only(self.slots), found[start:stop])

        found = np.empty(len(hashes), np.int32)
        map_ranges(find, len(hashes))
        return found


def positions(hashes: Int64s, known: Int64s) -> Int32s:
    """Return each hash's first position in `known`, or -1."""
    return Lookup.of(known).positions(hashes)
