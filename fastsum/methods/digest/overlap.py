"""How much of a post repeats a post that is picked already."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Floats, Int32s, Int64s
from fastsum.kernels.sparse import Csr

FEW_WORDS = 6
NEAR_COPY = 0.8  # a higher overlap makes one
PICKS_A_WORD = 32


class Overlaps(NamedTuple):
    """overlap(a, b) = |a ∩ b| / median(|a|, |b|, FEW_WORDS), for two rows of `words`, whose columns rise.

    It is 1 for equal sets, and for a set within another unless it has so few words that this may be chance.
    """

    words: Csr
    highest: Floats  # per row: its highest overlap with a pick so far
    latest: Int64s  # per word: its newest link, or -1
    links: Int64s  # per entry of a listed pick: (the pick, the word's link before this one)
    shared: Int32s  # per row: zeros
    met: Int64s  # room for every row


def new_overlaps(words: Csr) -> Overlaps:
    """Return the state before any pick."""
    rows, latest = len(words.indptr) - 1, np.full(words.indices.max(initial=0) + 1, -1)
    links = np.empty((len(words.indices), 2), np.int64)
    return Overlaps(words, np.zeros(rows), latest, links, np.zeros(rows, np.int32), np.empty(rows, np.int64))


@step
def _divisor(words: Csr, row: int, other: int) -> int:
    a, b = words.indptr[row + 1] - words.indptr[row], words.indptr[other + 1] - words.indptr[other]
    return int(max(min(a, b), min(max(a, b), FEW_WORDS)))


@step
def _count_shared(words: Csr, row: int, other: int) -> int:
    at, other_at, shared = words.indptr[row], words.indptr[other], 0
    while at < words.indptr[row + 1] and other_at < words.indptr[other + 1]:
        word, other_word = words.indices[at], words.indices[other_at]
        shared += int(word == other_word)
        at += int(word <= other_word)
        other_at += int(word >= other_word)
    return shared


@step
def _highest_overlap(state: Overlaps, row: int) -> float:
    """A word leads only to its newest picks, so where lists run on, a possible near-copy is counted in full."""
    words, met, unread = state.words, 0, 0
    for at in range(words.indptr[row], words.indptr[row + 1]):
        link, steps = state.latest[words.indices[at]], 0
        while link >= 0 and steps < PICKS_A_WORD:
            pick, link, steps = state.links[link, 0], state.links[link, 1], steps + 1
            if not state.shared[pick]:
                state.met[met] = pick
                met += 1
            state.shared[pick] += 1
        unread += int(link >= 0)
    highest = 0.0
    for i in range(met):
        pick = state.met[i]
        shared, divisor = int(state.shared[pick]), _divisor(words, row, pick)
        if unread and shared + unread > NEAR_COPY * divisor:
            shared = _count_shared(words, row, pick)
        state.shared[pick], highest = 0, max(highest, shared / divisor)
    return highest


@kernel
def raise_overlaps(state: Overlaps, rows: Int64s, limit: float) -> None:
    """Raise `highest` for each of `rows` in turn, and list the row as a pick if that leaves it at most `limit`.

    A negative limit lists none, and filling `latest` with -1 empties the list. Exact while no word is in more than
    `PICKS_A_WORD` listed picks. Beyond that it may be too low, but finds any near-copy with which it shares a word that
    is not. About that many steps an entry at most. One thread.
    """
    words = state.words
    for row in rows:
        state.highest[row] = max(state.highest[row], _highest_overlap(state, row))
        if state.highest[row] <= limit:
            for at in range(words.indptr[row], words.indptr[row + 1]):
                state.links[at, 0], state.links[at, 1] = row, state.latest[words.indices[at]]
                state.latest[words.indices[at]] = at
