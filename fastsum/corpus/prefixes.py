"""Find the whole post of which another is the cut-off beginning."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import SEED, mix
from fastsum._util.arrays import Bools, Int32s, Int64s
from fastsum.corpus.copies import find_slot, first_with_hash, hash_rows
from fastsum.kernels.rows import take_tokens
from fastsum.kernels.sparse import Csr, Tokens, frozen

HEAD = 5
_ROWS_A_CALL = 1 << 20


class Prefixes(NamedTuple):
    """Runs of at least `HEAD` words, among which are the first `HEAD` words of each."""

    hashes: Int64s  # by `hash_rows`
    slots: Int32s  # as `first_with_hash` leaves them
    longest: Int64s  # per first prefix with its hash: merit · 2³² - row of the best post so far, or 0
    shortest: bool  # a post's merit is 2³⁰ - its length, and not its length


@kernel
def extend_prefixes(posts: Csr, rows: Int64s, prefixes: Prefixes) -> None:
    """Raise `longest` for each prefix that one of `rows` begins with and goes beyond. The lowest row wins a tie.

    Reads `HEAD` words of most posts, and all the words of those that begin like a prefix. One thread per `longest`.
    """
    for row in rows:
        start, state = posts.indptr[row], SEED
        length = posts.indptr[row + 1] - start
        merit = (1 << 30) - length if prefixes.shortest else length
        for taken in range(1, length):
            state = mix(state, posts.indices[np.uint64(start + taken - 1)])
            if taken >= HEAD:
                prefix = prefixes.slots[find_slot(prefixes.hashes, prefixes.slots, state)]
                if prefix >= 0:
                    prefixes.longest[prefix] = max(prefixes.longest[prefix], (merit << 32) - row)
                elif taken == HEAD:
                    break


def longest_versions(
    tokens: Tokens, rows: Int64s, among: Int64s, *, shortest: bool = False, mid_word: Bools | bool = True
) -> Int64s:
    """For each row, the longest of `among` that has more words and begins with all its words but the last, which
    may be cut. That is the row itself where there is none, or where it has no more than `HEAD` words.

    With `shortest` it is the shortest, which may be as long as the row. `among` should then hold no cut-off post.
    Where a row's `mid_word` is false, its last word is known to be whole, and must match too.
    """
    starts, no_data = tokens.indptr[rows], np.empty(0, np.int32)
    lengths = tokens.indptr[rows + 1] - starts
    whole_words = lengths - mid_word
    long = np.flatnonzero(whole_words >= HEAD)
    total = 2 * len(long)
    # As an `indptr`, these ends make every other row a post's head or its prefix.
    ends = np.column_stack([starts, starts + HEAD, starts, starts + whole_words])[long].ravel()
    runs = take_tokens(Tokens(ends, tokens.ids), 2 * np.arange(total))
    slots, first = np.full(1 << (4 * total).bit_length(), -1, np.int32), np.empty(total, np.int32)
    prefixes = Prefixes(np.empty(total, np.int64), slots, np.zeros(total, np.int64), shortest)
    hash_rows(frozen(Csr(*runs, no_data)), 0, total, prefixes.hashes)
    first_with_hash(prefixes.hashes, slots, 0, total, first)
    for start in range(0, len(among), _ROWS_A_CALL):
        extend_prefixes(frozen(Csr(*tokens, no_data)), among[start : start + _ROWS_A_CALL].astype(np.int64), prefixes)
    found, versions = prefixes.longest[first[1::2]], rows.copy()
    versions[long] = np.where(found > lengths[long] << 32, -found % (1 << 32), rows[long])
    return versions
