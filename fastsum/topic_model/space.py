"""The space in which topics are found: texts as TF-IDF vectors, smoothed by the vectors of their words."""

from typing import Self

import numpy as np
import pyarrow.compute as pc

from fastsum._jit.rows import COLUMNS
from fastsum._util.arrays import Array, Bools, Floats, Int32s
from fastsum.corpus.counts import count_matrix
from fastsum.kernels.rows import row_of_entries
from fastsum.kernels.sparse import Tokens
from fastsum.topic_model.products import floats, product, sums_by_label, transposed, unit_rows, with_values
from fastsum.topic_model.table import Table
from fastsum.topic_model.terms import Terms
from fastsum.topic_model.word_vectors import coherences, word_vectors

_TEXTS_A_DIMENSION = 50
_MANY_TEXTS = 3000
_VAGUE = 0.8  # the coherence under which a common word is a search term
_SHORTEST_ROOT = 4  # letters that a search term needs for its compounds to be search terms too


def _vocabulary(terms: Terms, counted: Bools) -> Int32s:
    """Number the commonest stems, of those that enough of the counted texts have."""
    having = terms.having(counted)[: terms.width]
    common = np.argsort(-having, kind="stable")[: terms.settings.words]
    common = common[having[common] >= (3 if len(terms) >= _MANY_TEXTS else 2)]
    columns = np.full(terms.count, -1, np.int32)
    columns[common] = np.arange(len(common))
    return columns


def _search_terms(terms: Terms, stems: Array, shares: Array, coherence: Array) -> Bools:
    """The common words that say nothing of a post's topic, and tags that are made from them."""
    found = (shares > terms.settings.search_share) & (coherence < _VAGUE)
    if found.any():
        spelled = terms.spell(terms.spellings[stems])
        if roots := [word for word in spelled.filter(found).to_pylist() if len(word) >= _SHORTEST_ROOT]:
            compound = np.asarray(
                pc.match_substring_regex(spelled, "|".join(roots))
            )  # words have no special characters
            found |= compound
    return found & ~found.all()


class Space:
    """A word here is a stem of the vocabulary, and a cluster is a column of a `Table`."""

    def __init__(self, terms: Terms, columns: Int32s, weights: Floats, rng: np.random.Generator) -> None:
        self.settings = terms.settings
        self.columns = columns
        """Each term's number in the vocabulary, or -1."""
        width = int(columns.max()) + 1
        self.width = width
        stems = np.argsort(columns[: terms.width], kind="stable")[-width:]
        texts = int(np.count_nonzero(weights))
        posts = count_matrix(Tokens(terms.matrix.indptr, terms.matrix.indices.copy()), columns)
        rows = row_of_entries(posts.indptr)
        ones = with_values(posts, (weights > 0)[rows])
        words = transposed(ones, width)
        having = np.bincount(posts.indices, ones.data)
        idf = floats(np.log((texts + 1) / having))

        dimensions = int(np.clip(texts // _TEXTS_A_DIMENSION, COLUMNS, self.settings.dimensions)) // COLUMNS * COLUMNS
        vectors = word_vectors(ones, words, dimensions, rng)
        coherence = coherences(ones, words, vectors, idf)
        coherence[_search_terms(terms, stems, having / texts, coherence)] = 0
        damping = np.where(coherence > 0, coherence**self.settings.coherence_power, np.float32(0))
        self.coherence = np.zeros(terms.width, np.float32)
        """How alike the texts that have each stem are in their other words. The usual stem has 1."""
        self.coherence[stems] = coherence
        self.salience = np.zeros(terms.width, np.float32)
        """Each stem's worth as a key word."""
        self.salience[stems] = damping

        unknown_stems = terms.sum_over_stems(columns[: terms.width] < 0)
        squares = np.bincount(rows, np.square(idf)[posts.indices], len(weights)) + unknown_stems * np.log(texts) ** 2
        self.tf_idf = with_values(posts, idf[posts.indices] / np.sqrt(squares.clip(1e-9))[rows])
        """Each text's plain TF-IDF vector. The stems outside the vocabulary count toward its length of 1."""

        self._word_weights = idf * damping
        norms = np.sqrt(np.bincount(rows, np.square(self._word_weights)[posts.indices], len(weights)))
        self._posts = with_values(posts, self._word_weights[posts.indices] / norms.clip(1e-9)[rows])
        self.weights = floats(weights * (norms > 0))
        self._mean = floats(np.bincount(posts.indices, self._posts.data * self.weights[rows], width))
        self._mean /= max(self.weights.sum(), 1e-9)

        vectors *= damping[:, None]
        dense = product(self._posts, vectors)
        dense -= self._mean @ vectors
        self._words = vectors / max(np.sqrt(np.einsum("ij,ij->", dense, dense) / len(dense)), np.float32(1e-9))
        self.dense = unit_rows(dense)
        """Each text's vector."""

    @classmethod
    def learn(cls, terms: Terms, weights: Floats, rng: np.random.Generator) -> Self | None:
        """Return the space of the texts that have a weight, or None if they share too few words."""
        columns = _vocabulary(terms, weights > 0)
        if columns.max(initial=-1) < 1:
            return None
        space = cls(terms, columns, weights, rng)
        return space if space.weights.any() else None

    def sizes(self, labels: Int32s, count: int) -> Array:
        return floats(np.bincount(labels + 1, self.weights, count + 1)[1:])

    def _sums(self, labels: Int32s, sizes: Array) -> Array:
        """Each cluster's summed vectors, less as many of the mean, as a column."""
        sums = sums_by_label(self._posts, labels, self.weights, (len(self._mean), len(sizes)))
        sums -= self._mean[:, None] * sizes
        return sums

    def table(self, labels: Int32s, count: int) -> Table:
        """Score a post by its cosine with each cluster's centroid, in words and in word vectors."""
        sizes, smoothing = self.sizes(labels, count), self.settings.smoothing
        values = self._sums(labels, sizes)
        dense = unit_rows(values.T @ self._words) * np.float32(smoothing)
        values *= (1 - smoothing) / np.sqrt(np.einsum("ij,ij->j", values, values)).clip(1e-12)
        values += self._words @ dense.T
        offsets = np.where(sizes > 0, self._mean @ values, np.inf)
        values *= self._word_weights[:, None]
        return Table.of(values, self._word_weights, offsets)

    def label(self, table: Table, least: float) -> Int32s:
        words = np.arange(len(self._mean), dtype=np.int32)
        return table.label(Tokens(self._posts.indptr, self._posts.indices), words, least)
