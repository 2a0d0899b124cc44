"""Find any number of short sequences of words in one pass over posts.

Each position of each phrase is a *slot*, and each word lists the slots that it can fill. Most words fill none, so the
words are scanned as one array, eight at a time, and posts are looked at only where there is a hit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Array, Bools, Bytes, Int32s, Int64s, read_only
from fastsum.corpus.hashing import frozen_tokens
from fastsum.kernels.sparse import Tokens

LONGEST_PHRASE = 62
_STRIDE = 8


class Slots(NamedTuple):
    entries: Int32s  # by word: its row of `by_word`, where row 0 is empty
    by_word: Tokens  # each word's slots, falling
    is_first: Bools  # by slot: whether it starts a phrase
    ends: Int32s  # by slot: the phrase that it ends, or -1


@step
def _may_fill_slot(tokens: Tokens, slots: Slots, start: int) -> bool:
    """Return whether one of the `_STRIDE` words from `start` is in some phrase."""
    entries = 0
    for lane in range(_STRIDE):
        entries |= slots.entries[np.uint32(tokens.ids[np.uint64(start + lane)])]
    return entries != 0


@kernel
def scan_phrases(tokens: Tokens, slots: Slots, filled_at: Int64s, found: Bytes) -> None:
    """Set a bit in row p of `found`, which is zeros, for each post that has phrase p.

    `filled_at` is -1s, and keeps for each slot the last place at which its phrase was matched up to it. Linear in the
    words and the slots that they fill. Any number of threads, each with its own last two arrays.
    """
    post = 0
    end = tokens.indptr[-1]
    for start in range(tokens.indptr[0], end, _STRIDE):
        if start + _STRIDE <= end and not _may_fill_slot(tokens, slots, start):
            continue
        for at in range(start, min(start + _STRIDE, end)):
            entry = np.uint32(slots.entries[np.uint32(tokens.ids[np.uint64(at)])])
            if not entry:
                continue
            while tokens.indptr[np.uint64(post + 1)] <= at:
                post += 1
            for listed in range(np.uint64(slots.by_word.indptr[entry]), np.uint64(slots.by_word.indptr[entry + 1])):
                slot = np.uint32(slots.by_word.ids[listed])
                if slots.is_first[slot] or (filled_at[slot - 1] == at - 1 and at > tokens.indptr[np.uint64(post)]):
                    filled_at[slot] = at
                    if slots.ends[slot] >= 0:
                        found[np.uint32(slots.ends[slot]), np.uint64(post >> 3)] |= 128 >> (post & 7)


class FoundPhrases(Sequence[Bools]):
    """For each phrase, which posts have it. A flag takes one bit until it is asked for."""

    def __init__(self, bits: Bytes, posts: int) -> None:
        self._bits = bits
        self._posts = posts

    def __len__(self) -> int:
        return len(self._bits)

    def __getitem__(self, phrase: int) -> Bools:  # type: ignore[override]
        return np.unpackbits(self._bits[phrase], count=self._posts).view(np.bool_)


class Phrases:
    """Phrases, each a list of positions, and each position the numbers of the words that can fill it."""

    def __init__(self, words: int, phrases: Sequence[Sequence[Array]]) -> None:
        self._count = len(phrases)
        positions = [position for phrase in phrases for position in phrase]
        stops = np.cumsum([0, *map(len, phrases)])
        is_first = np.isin(np.arange(len(positions)), stops)
        ends = np.full(len(positions), -1, np.int32)
        ends[stops[1:] - 1] = np.arange(len(phrases))

        fillers = np.concatenate([np.empty(0, np.int64), *positions])
        slots = np.repeat(np.arange(len(positions), dtype=np.int32), list(map(len, positions)))
        sought, sizes = np.unique(fillers, return_counts=True)
        entries = np.zeros(words, np.int32)
        entries[sought] = np.arange(1, len(sought) + 1)
        by_word = Tokens(np.concatenate([[0, 0], np.cumsum(sizes)]), slots[np.lexsort((-slots, fillers))])
        self._slots = Slots(entries, by_word, is_first, ends)

    def find(self, tokens: Tokens) -> FoundPhrases:
        posts = len(tokens.indptr) - 1
        bits = np.zeros((self._count, (posts + 7) // 8), np.uint8)
        if self._count:
            entries, by_word, is_first, ends = self._slots
            slots = Slots(read_only(entries), frozen_tokens(by_word), read_only(is_first), read_only(ends))
            scan_phrases(frozen_tokens(tokens), slots, np.full(len(ends), -1), bits)
        return FoundPhrases(bits, posts)
