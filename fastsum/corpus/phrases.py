"""Find many short sequences of words in one pass over posts, by the shift-and algorithm.

Each position of each phrase has a bit, and each word a mask of the positions that it can fill. Nearly all masks are
empty, so the words are scanned as one array, eight at a time, and posts are looked at only where there is a hit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Array, Bools, Bytes, Int64s, read_only
from fastsum.corpus.hashing import frozen_tokens
from fastsum.kernels.sparse import Tokens

LONGEST_PHRASE = 62  # the bits of a whole number that can be shifted without touching its sign


@kernel
def scan_phrases(tokens: Tokens, wanted: Bytes, masks: Int64s, firsts: int, reached: Int64s) -> None:
    """Set in `reached[post]`, which is zeros, the bit of each position up to which the post has a phrase.

    `wanted` is 1 for each word whose mask is not 0, and `firsts` has the bit of each phrase's first position. Linear in
    the words. Any number of threads, each with its own `reached`.
    """
    ids = tokens.ids[tokens.indptr[0] : tokens.indptr[-1]]
    post, state, follows = 0, 0, -1
    for start in range(0, len(ids), 8):
        hits = 1
        if start + 8 <= len(ids):
            hits = 0
            for lane in range(8):
                hits |= wanted[np.uint32(ids[np.uint64(start + lane)])]
        for at in range(start, min(start + 8, len(ids)) if hits else start):
            word = np.uint32(ids[np.uint64(at)])
            if wanted[word]:
                while tokens.indptr[np.uint64(post + 1)] <= tokens.indptr[0] + at:
                    post, follows = post + 1, -1
                state = ((state << 1 if at == follows else 0) | firsts) & masks[word]
                reached[np.uint64(post)] |= state
                follows = at + 1


class _Pack(NamedTuple):
    wanted: Bytes
    masks: Int64s
    firsts: int


class Phrases:
    """Phrases, each a list of positions, and each position the numbers of the words that can fill it."""

    def __init__(self, words: int, phrases: Sequence[Sequence[Array]]) -> None:
        self._packs, self._ends, used = list[_Pack](), list[tuple[int, int]](), LONGEST_PHRASE
        for phrase in phrases:
            if used + len(phrase) > LONGEST_PHRASE:
                self._packs.append(_Pack(np.zeros(words, np.uint8), np.zeros(words, np.int64), used := 0))
            wanted, masks, firsts = self._packs[-1]
            self._packs[-1] = _Pack(wanted, masks, firsts | 1 << used)
            for numbers in phrase:
                wanted[numbers] = 1
                masks[numbers] |= 1 << used
                used += 1
            self._ends.append((len(self._packs) - 1, 1 << used - 1))

    def find(self, tokens: Tokens) -> list[Bools]:
        """For each phrase, which posts have it."""
        reached = np.zeros((len(self._packs), len(tokens.indptr) - 1), np.int64)
        for (wanted, masks, firsts), out in zip(self._packs, reached, strict=True):
            scan_phrases(frozen_tokens(tokens), read_only(wanted), read_only(masks), firsts, out)
        return [reached[pack] & bit != 0 for pack, bit in self._ends]
