"""Find the longest post that begins with given words."""

from typing import NamedTuple

import numpy as np

from fastsum.arrays import Int32s, Int64s
from fastsum.kernels.copies import find_slot
from fastsum.kernels.jit import kernel
from fastsum.kernels.machine import SEED, mix
from fastsum.kernels.sparse import Csr

HEAD = 5


class Prefixes(NamedTuple):
    """Runs of at least `HEAD` words, among which are the first `HEAD` words of each."""

    hashes: Int64s  # by `hash_rows`
    slots: Int32s  # as `first_with_hash` leaves them
    longest: Int64s  # per first prefix with its hash: length · 2³² - row of the best post so far, or 0


@kernel
def extend_prefixes(posts: Csr, rows: Int64s, prefixes: Prefixes) -> None:
    """Raise `longest` for each prefix that one of `rows` begins with and goes beyond. The lowest row wins a tie.

    Reads `HEAD` words of most posts, and all the words of those that begin like a prefix. One thread per `longest`.
    """
    for row in rows:
        start, state = posts.indptr[row], SEED
        length = posts.indptr[row + 1] - start
        for taken in range(1, length):
            state = mix(state, posts.indices[np.uint64(start + taken - 1)])
            if taken >= HEAD:
                prefix = prefixes.slots[find_slot(prefixes.hashes, prefixes.slots, state)]
                if prefix >= 0:
                    prefixes.longest[prefix] = max(prefixes.longest[prefix], (length << 32) - row)
                elif taken == HEAD:
                    break
