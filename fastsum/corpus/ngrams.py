"""Number and count the runs of neighbouring words, without a string for any of them.

A run of n words is numbered by its first n - 1 words' number and its last word's, as 8 bytes in a `WordTable`.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import prefetch
from fastsum._util.arrays import Array, Bools, Int32s, Int64s, read_only
from fastsum.corpus.counts import count_matrix
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.text.word_table import SLACK, Words, WordTable, add_words, find_words, new_word_table

_KEYS_PER_CALL = 1 << 16
_EDGES = 8 * np.arange(_KEYS_PER_CALL + 1)
_SPARE_KEYS = SLACK // 8  # a table reads past the end of the last key
_NO_RUN = -1


@kernel
def drop_words(tokens: Tokens, numbers: Int32s, out: Tokens) -> None:
    """Write `numbers[word]` for each word to `out`, less the negative ones. `out.ids` needs one more than the words."""
    kept = np.uint64(0)
    out.indptr[0] = 0
    for post in range(len(tokens.indptr) - 1):
        for at in range(np.uint64(tokens.indptr[post]), np.uint64(tokens.indptr[post + 1])):
            number = numbers[np.uint32(tokens.ids[at])]
            out.ids[kept] = number
            kept += np.uint64(number >= 0)
        out.indptr[post + 1] = kept


@kernel
def key_runs(tokens: Tokens, shorter: Int32s, length: int, keys: Int64s) -> None:
    """Write the key of the run of `length` words from each word, given the numbers of the runs one `shorter`.

    It is `_NO_RUN` where the post ends first, or the shorter run has no number. Any number of threads.
    """
    for post in range(len(tokens.indptr) - 1):
        start, stop = tokens.indptr[post], tokens.indptr[post + 1]
        for at in range(start, stop):
            last = at + length - 1
            is_run = last < stop and shorter[at] >= 0
            keys[at] = np.int64(shorter[at]) << 32 | np.int64(tokens.ids[last]) if is_run else _NO_RUN


@kernel
def tally_terms(terms: Tokens, tallies: Int64s) -> None:
    """Add to row t of `tallies`, which starts as zeros, how many posts have term t and how often it occurs.

    The third column is scratch. Linear in the terms. One thread.
    """
    for post in range(len(terms.indptr) - 1):
        for at in range(terms.indptr[post], terms.indptr[post + 1]):
            prefetch(tallies, 3 * terms.ids[min(at + 24, len(terms.ids) - 1)])
            term = np.uint32(terms.ids[at])
            tallies[term, 0] += tallies[term, 2] <= post
            tallies[term, 1] += 1
            tallies[term, 2] = post + 1


def without_words(tokens: Tokens, numbers: Int32s) -> Tokens:
    """Return the posts with each word's new number, less the words whose number is negative."""
    out = Tokens(np.empty(len(tokens.indptr), np.int64), np.empty(len(tokens.ids) + 1, np.int32))
    drop_words(tokens, numbers, out)
    return Tokens(out.indptr, out.ids[: out.indptr[-1]])


def _keys(tokens: Tokens, shorter: Int32s, length: int) -> Int64s:
    """Return the runs' keys, and then the `_SPARE_KEYS`."""
    keys = np.empty(len(shorter) + _SPARE_KEYS, np.int64)
    key_runs(tokens, shorter, length, keys)
    return keys


def _as_words(keys: Int64s) -> Iterator[tuple[slice, Words]]:
    count = len(keys) - _SPARE_KEYS
    for start in range(0, count, _KEYS_PER_CALL):
        stop = min(start + _KEYS_PER_CALL, count)
        yield slice(start, stop), Words(_EDGES[: stop - start + 1], keys[start:].view(np.uint8))


def _add_keys(keys: Int64s) -> tuple[WordTable, Int32s]:
    """Number the keys from 1 up in order of first appearance. `_NO_RUN` is 0."""
    no_run = Words(_EDGES[:2], np.full(1 + _SPARE_KEYS, _NO_RUN).view(np.uint8))
    table, _ = add_words(new_word_table(len(keys) // 3), no_run)
    numbers = np.empty(len(keys) - _SPARE_KEYS, np.int32)
    for span, words in _as_words(keys):
        table, numbers[span] = add_words(table, words)
    return table, numbers


def _find_keys(table: WordTable, keys: Int64s) -> Int32s:
    numbers = np.empty(len(keys) - _SPARE_KEYS, np.int32)
    for span, words in _as_words(keys):
        numbers[span] = find_words(table, words)
    return numbers


def _interleaved(indptr: Int64s, levels: list[Int32s]) -> Tokens:
    """Return the posts' terms, given for each length of run the term that starts at each word."""
    if len(levels) == 1:
        return Tokens(indptr, levels[0])
    terms = np.empty(len(levels) * len(levels[0]), np.int32)
    for place, level in enumerate(levels):
        terms[place :: len(levels)] = level
    return Tokens(indptr * len(levels), terms)


def _in_order(grams: Int32s, words: int) -> Int64s:
    """Return the order that sorts the rows. One number for each row sorts many times faster, where it fits."""
    if (words + 1) ** grams.shape[1] >= 2**63:
        return np.lexsort(grams.T[::-1])
    keys = np.zeros(len(grams), np.int64)
    for column in grams.T:
        keys *= words + 1
        keys += column
    return np.argsort(keys)


class AllNgrams:
    """Every run of `shortest` to `longest` words in some posts, numbered as terms."""

    def __init__(self, tokens: Tokens, words: int, shortest: int, longest: int) -> None:
        self._words = words
        self._longest = longest
        self._keys: list[Int64s] = []  # by length from 2 up, the key of each run
        levels = [tokens.ids]  # by length from 1 up, the number of the run that starts at each word, or -1
        run_counts = [words]
        for length in range(2, longest + 1):
            table, numbers = _add_keys(_keys(tokens, levels[-1], length))
            keys = table.words.pool[: 8 * table.size[0]].view(np.int64)
            self._keys.append(keys[1:])  # the first is `_NO_RUN`
            numbers -= 1
            levels.append(numbers)
            run_counts.append(len(keys) - 1)

        # Term 0 stands for no run. The runs of each length follow, from the term in `_firsts` on.
        self._firsts = dict(enumerate(np.cumsum([1, *run_counts[shortest - 1 :]]).tolist(), shortest))
        self._size = self._firsts[longest + 1]
        terms = []
        for length, level in enumerate(levels[shortest - 1 :], shortest):
            terms.append((level + np.int32(self._firsts[length])) * (level >= 0))
        self._terms = _interleaved(tokens.indptr, terms)

    def __len__(self) -> int:
        return int(self._size) - 1

    def frequencies(self) -> tuple[Int64s, Int64s]:
        """For each term, return how many posts have it and how often it occurs."""
        tallies = np.zeros((self._size, 3), np.int64)
        tally_terms(self._terms, tallies)
        return tallies[1:, 0], tallies[1:, 1]

    def sorted(self, kept: Bools) -> tuple[Int64s, Int32s]:
        """Return the `kept` terms in the order of their words' numbers, and those numbers, filled up with -1."""
        terms = np.flatnonzero(kept)
        grams = np.full((len(terms), self._longest), -1, np.int32)
        for length, (first, stop) in zip(self._firsts, pairwise(self._firsts.values()), strict=False):
            rows = slice(*np.searchsorted(terms, [first - 1, stop - 1]))
            numbers: Array = terms[rows] - (first - 1)
            for place in range(length - 1, 0, -1):
                keys = self._keys[place - 1].take(numbers)
                grams[rows, place] = keys & 0xFFFFFFFF
                numbers = keys >> 32
            grams[rows, 0] = numbers
        order = _in_order(grams, self._words)
        return terms.take(order), grams.take(order, axis=0)

    def count(self, terms: Int64s) -> Csr:
        """Return each post's counts of these terms, with a column for each."""
        columns = np.full(self._size, -1, np.int32)
        columns[terms + 1] = np.arange(len(terms), dtype=np.int32)
        return count_matrix(self._terms, columns)


class KnownNgrams:
    """Counts a fixed list of runs: the rows of `grams`, which are word numbers filled up with -1. Safe to share."""

    def __init__(self, grams: Int32s, words: int, is_counted: Bools) -> None:
        """Posts may also have the number `words`, for any unknown word. A run that is not counted keeps its column."""
        lengths = np.count_nonzero(grams >= 0, axis=1)
        numbers = grams[:, 0].astype(np.int64)
        self._tables: list[WordTable] = []
        self._firsts = [0, words + 2]  # where each length's terms start; the one before a start stands for no run
        terms = numbers.copy()
        for place in range(1, int(lengths.max(initial=1))):
            rows = np.flatnonzero(lengths > place)
            keys = numbers[rows] << 32 | grams[rows, place]
            table, numbers[rows] = _add_keys(np.pad(keys, (0, _SPARE_KEYS)))
            terms[rows] = self._firsts[-1] + numbers[rows]
            self._tables.append(table)
            self._firsts.append(self._firsts[-1] + int(table.size[0]) + 1)
        columns = np.full(self._firsts[-1], -1, np.int32)
        columns[terms[is_counted]] = np.flatnonzero(is_counted)
        self._columns = read_only(columns)

    def count(self, tokens: Tokens) -> Csr:
        numbers = tokens.ids
        levels = [numbers]
        for length, table in enumerate(self._tables, 2):
            numbers = _find_keys(table, _keys(tokens, numbers, length))
            levels.append(numbers + self._firsts[length - 1])
        return count_matrix(_interleaved(tokens.indptr, levels), self._columns)


def spell_ngrams(grams: Int32s, words: pa.Array) -> pa.Array:
    """Return each row's words, with spaces between them."""
    is_word = grams >= 0
    offsets = np.concatenate([[0], np.cumsum(np.count_nonzero(is_word, axis=1))])
    rows = pa.LargeListArray.from_arrays(offsets, words.take(grams[is_word]))
    return pc.binary_join(rows, pa.scalar(" ", words.type))
