"""Tokenized posts in memory, and the figures about them that methods share."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum._util.parallel import thread_map, threads
from fastsum.corpus.copies import first_copies
from fastsum.corpus.counts import count_matrix
from fastsum.kernels.rows import column_sums, take_rows, take_tokens
from fastsum.kernels.sparse import Csr, Tokens, add_column_sums, frozen
from fastsum.text.stop_words import StopWords, find_stop_words
from fastsum.text.tokenizer import Tokenizer

CHUNK_POSTS = 1 << 13


@kernel
def renumber_words(ids: Int32s, numbers: Int32s, old: Int32s) -> int:
    """Number words anew, in place and in order of first appearance. Return how many, with their `old` numbers.

    `numbers` is zeros, one for each old number. Linear in `ids`. Threads need their own arrays.
    """
    count = 0
    for at in range(len(ids)):
        word = np.uint32(ids[at])
        if not numbers[word]:
            old[count] = word
            numbers[word] = count = count + 1
        ids[at] = numbers[word] - 1
    return count


def renumbered(tokens: Tokens, words: int) -> Int32s:
    """Change `tokens` in place so that they use all numbers from 0 up, and return each new number's old one."""
    old = np.empty(min(words, len(tokens.ids)), np.int32)
    return old[: renumber_words(tokens.ids, np.zeros(words, np.int32), old)]


class Documents:
    """`tokens` has every word, numbered as in `words`. `columns` gives each word's column, or -1 for a stop word."""

    def __init__(self, tokens: Tokens, words: pa.Array, stop_words: StopWords = "auto") -> None:
        self.tokens, self.words = tokens, words
        stop, self.language = find_stop_words(self.tokens, self.words, stop_words)
        self.width = len(stop) - int(np.count_nonzero(stop))
        self.columns: Int32s = np.cumsum(~stop, dtype=np.int32) - np.int32(1)
        self.columns[stop] = -1

    @classmethod
    def of(
        cls, batches: Iterable[pa.ChunkedArray], stop_words: StopWords = "auto", total: int | None = None
    ) -> "Documents":
        """Tokenize some texts."""
        tokenizer = Tokenizer()
        return cls(tokenizer.encode_all(batches, total), tokenizer.words(), stop_words)

    def __len__(self) -> int:
        return len(self.tokens.indptr) - 1

    @cached_property
    def vocabulary(self) -> pa.Array:
        """The word of each column."""
        return self.words.filter(self.columns >= 0)

    @cached_property
    def matrix(self) -> Csr:
        """Each post's count of each column's word, with sorted columns."""
        return count_matrix(self.tokens, self.columns)

    @cached_property
    def word_counts(self) -> Floats:
        """How often each column's word occurs."""
        return column_sums(self.matrix, self.width)

    @cached_property
    def idf(self) -> Floats:
        """ln((1 + posts) / posts that have the word), by column."""
        having, edges = np.zeros(self.width), [*range(0, len(self), CHUNK_POSTS), len(self)]
        for part in thread_map(lambda span: self.counts(np.arange(*span)), pairwise(edges)):
            add_column_sums(frozen(part._replace(data=part.data[:0])), 0, len(part.indptr) - 1, having)
        return np.log((1 + len(self)) / having)

    def counts(self, rows: Array) -> Csr:
        """Some rows of `matrix`, on this thread. A job that needs no more is spared the memory for all of it."""
        if "matrix" in vars(self) or len(self) <= CHUNK_POSTS:
            return take_rows(self.matrix, rows)
        with threads(1):
            return count_matrix(take_tokens(self.tokens, rows), self.columns)

    @cached_property
    def lengths(self) -> Int64s:
        """Each post's number of words, stop words too."""
        return np.diff(self.tokens.indptr)

    @cached_property
    def first_copies(self) -> Int32s:
        """For each post, the first with the same words in the same order."""
        return first_copies(self.tokens)

    def one_of_each_text(self, weights: Floats | None = None) -> Int64s:
        """Of each text with a word in it, the first copy of highest weight."""
        first = self.first_copies
        if weights is None:
            return np.flatnonzero((first == np.arange(len(first), dtype=np.int32)) & (self.lengths > 0))
        highest, best = np.zeros(len(first)), np.full(len(first), len(first))
        np.maximum.at(highest, first, weights)
        rows = np.flatnonzero((weights == highest[first]) & (self.lengths > 0))
        np.minimum.at(best, first[rows], rows)
        return np.compress(best[first[rows]] == rows, rows)

    def vectors(self, rows: Array | None = None, *, unit: bool = True) -> Csr:
        """The TF-IDF vectors of these rows, or of all."""
        counts = self.matrix if rows is None else self.counts(rows)
        values = self.idf[counts.indices]
        values *= counts.data
        if unit:
            sizes = np.diff(counts.indptr)
            values /= np.repeat(
                np.sqrt(np.add.reduceat(values * values, counts.indptr[:-1][sizes > 0])), sizes[sizes > 0]
            )
        return counts._replace(data=values)
