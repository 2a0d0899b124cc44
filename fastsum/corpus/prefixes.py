"""Find the whole post of which another is the cut-off beginning."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import SEED, mix
from fastsum._util.arrays import Bools, Int32s, Int64s
from fastsum.corpus.copies import as_matrix, find_slot, first_with_hash, hash_rows
from fastsum.kernels.rows import take_tokens
from fastsum.kernels.sparse import Csr, Tokens

HEAD = 5  # a post of fewer whole words could be the start of anything
_ROWS_PER_CALL = 1 << 20


class Prefixes(NamedTuple):
    """Runs of at least `HEAD` words, among which are the first `HEAD` words of each."""

    hashes: Int64s  # by `hash_rows`
    slots: Int32s  # as `first_with_hash` leaves them
    best: Int64s  # per first prefix with its hash: merit · 2³² - row of the best post so far, or 0
    shortest: bool  # a post's merit is 2³⁰ - its length, and not its length


@kernel
def extend_prefixes(posts: Csr, rows: Int64s, prefixes: Prefixes) -> None:
    """Raise `best` for each prefix that one of `rows` begins with and goes beyond. The lowest row wins a tie.

    Reads `HEAD` words of most posts, and all the words of those that begin like a prefix. One thread per `best`.
    """
    for row in rows:
        start = posts.indptr[row]
        length = posts.indptr[row + 1] - start
        state = SEED
        merit = (1 << 30) - length if prefixes.shortest else length
        for taken in range(1, length):
            state = mix(state, posts.indices[np.uint64(start + taken - 1)])
            if taken >= HEAD:
                prefix = prefixes.slots[find_slot(prefixes.hashes, prefixes.slots, state)]
                if prefix >= 0:
                    prefixes.best[prefix] = max(prefixes.best[prefix], (merit << 32) - row)
                elif taken == HEAD:
                    break


def _hash_table(runs: Tokens) -> tuple[Int64s, Int32s, Int32s]:
    """Return the hash of each run of words, the slots that find them, and for each the first run with its hash."""
    total = len(runs.indptr) - 1
    hashes = np.empty(total, np.int64)
    hash_rows(as_matrix(runs), 0, total, hashes)
    slots = np.full(1 << (4 * total).bit_length(), -1, np.int32)
    first = np.empty(total, np.int32)
    first_with_hash(hashes, slots, 0, total, first)
    return hashes, slots, first


def longest_versions(
    tokens: Tokens, rows: Int64s, among: Int64s, *, shortest: bool = False, mid_word: Bools | bool = True
) -> Int64s:
    """For each row, return the longest of `among` that has more words and begins with all its words but the last.

    The last word may be cut. Where a row's `mid_word` is false, it is known to be whole, and must match too. The
    result is the row itself where there is no such post, or where the row has fewer than `HEAD` whole words.

    With `shortest` it is the shortest, which may be as long as the row. `among` should then hold no cut-off post.
    """
    starts = tokens.indptr[rows]
    lengths = tokens.indptr[rows + 1] - starts
    whole_words = lengths - mid_word
    long_enough = np.flatnonzero(whole_words >= HEAD)
    # As an `indptr`, these ends make every other row a run: a post's head, and then all its whole words.
    ends = np.column_stack([starts, starts + HEAD, starts, starts + whole_words])[long_enough].ravel()
    runs = take_tokens(Tokens(ends, tokens.ids), np.arange(0, len(ends), 2))
    hashes, slots, first = _hash_table(runs)
    prefixes = Prefixes(hashes, slots, best=np.zeros(len(hashes), np.int64), shortest=shortest)
    for start in range(0, len(among), _ROWS_PER_CALL):
        extend_prefixes(as_matrix(tokens), among[start : start + _ROWS_PER_CALL].astype(np.int64), prefixes)

    best = prefixes.best[first[1::2]]
    has_version = best > lengths[long_enough] << 32
    versions = rows.copy()
    versions[long_enough[has_version]] = -best[has_version] % (1 << 32)
    return versions
