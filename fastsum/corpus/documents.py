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
from fastsum.corpus.tf_idf import tf_idf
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
            count += 1
            numbers[word] = count  # the new number plus 1, since 0 means none
        ids[at] = numbers[word] - 1
    return count


def renumber_in_place(tokens: Tokens, word_count: int) -> Int32s:
    """Change `tokens` in place so that they use all numbers from 0 up, and return each new number's old one."""
    old = np.empty(min(word_count, len(tokens.ids)), np.int32)
    used = renumber_words(tokens.ids, np.zeros(word_count, np.int32), old)
    return old[:used]


class Documents:
    """`tokens` has every word, numbered as in `words`. `columns` gives each word's column, or -1 for a stop word."""

    def __init__(self, tokens: Tokens, words: pa.Array, stop_words: StopWords = "auto") -> None:
        self.tokens = tokens
        self.words = words
        is_stop, self.language = find_stop_words(tokens, words, stop_words)
        self.width = len(is_stop) - int(np.count_nonzero(is_stop))
        self.columns: Int32s = np.cumsum(~is_stop, dtype=np.int32) - np.int32(1)
        self.columns[is_stop] = -1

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
        post_counts = np.zeros(self.width)
        edges = [*range(0, len(self), CHUNK_POSTS), len(self)]
        for part in thread_map(lambda span: self.counts(np.arange(*span)), pairwise(edges)):
            without_values = frozen(part._replace(data=part.data[:0]))  # so each entry counts as 1
            add_column_sums(without_values, 0, len(part.indptr) - 1, post_counts)
        return np.log((1 + len(self)) / post_counts)

    def counts(self, rows: Array) -> Csr:
        """Return some rows of `matrix`, on this thread. A job that needs no more is spared the memory for all of it."""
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
        """Return one row for each text that has a word in it: the first of its copies of highest weight."""
        first = self.first_copies
        has_words = self.lengths > 0
        if weights is None:
            return np.flatnonzero((first == np.arange(len(first), dtype=np.int32)) & has_words)
        highest = np.zeros(len(first))
        np.maximum.at(highest, first, weights)
        heaviest = np.flatnonzero((weights == highest[first]) & has_words)
        earliest = np.full(len(first), len(first))
        np.minimum.at(earliest, first[heaviest], heaviest)
        return np.compress(earliest[first[heaviest]] == heaviest, heaviest)

    def vectors(self, rows: Array | None = None, *, unit: bool = True) -> Csr:
        """Return the TF-IDF vectors of these rows, or of all."""
        return tf_idf(self.matrix if rows is None else self.counts(rows), self.idf, unit=unit)
