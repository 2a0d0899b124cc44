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

_MANY_TOPICS, _TEXTS_A_DIMENSION = 50, 50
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

    def __init__(
        self,
        terms: Terms,
        columns: Int32s,
        weights: Floats,
        dimensions: int,
        stress: Array | None,
        rng: np.random.Generator,
    ) -> None:
        """`stress` scales a stem within a text's vector, without counting toward the vector's length."""
        self.settings, self.columns, width = terms.settings, columns, int(columns.max()) + 1
        stems, texts = np.argsort(columns, kind="stable")[-width:], np.count_nonzero(weights)
        posts = count_matrix(Tokens(terms.matrix.indptr, terms.matrix.indices.copy()), columns)
        rows = row_of_entries(posts.indptr)
        self._ones = with_values(posts, (weights > 0)[rows])
        words, having = transposed(self._ones, width), np.bincount(posts.indices, self._ones.data)
        idf, vectors = floats(np.log((texts + 1) / having)), word_vectors(self._ones, words, dimensions, rng)
        self.coherence = coherences(self._ones, words, vectors, idf)
        self.coherence[_search_terms(terms, stems, having / texts, self.coherence)] = 0

        damping = np.where(self.coherence > 0, self.coherence**self.settings.coherence_power, np.float32(0))
        self.salience = (
            np.ones(terms.width, np.float32) if stress is None else stress.astype(np.float32)
        )  # by stem: its worth as a key word
        self.salience[stems] *= damping
        self._plain, self._stressed = idf * damping, idf * self.salience[stems]
        norms = np.sqrt(np.bincount(rows, np.square(self._plain)[posts.indices], len(weights))).clip(1e-9)
        self._posts = with_values(posts, self._stressed[posts.indices] / norms[rows])
        self.weights = floats(weights * np.bincount(rows, np.square(self._posts.data), len(weights)))
        self._mean = floats(np.bincount(posts.indices, self._posts.data * self.weights[rows], width))
        # A contrast has taken off what is usual already.
        self._mean /= max(self.weights.sum(), 1e-9) if stress is None else np.inf

        vectors *= damping[:, None]
        dense = product(self._posts, vectors)
        dense -= self._mean @ vectors
        self._words = vectors / max(np.sqrt(np.einsum("ij,ij->", dense, dense) / len(dense)), np.float32(1e-9))
        self.dense = unit_rows(dense)  # by text

    @classmethod
    def learn(
        cls, terms: Terms, weights: Floats, k: int, stress: Array | None, rng: np.random.Generator
    ) -> Self | None:
        """The space of the texts that have a weight, with room for `k` topics. None if they share too few words."""
        columns, most = _vocabulary(terms, weights > 0), terms.settings.dimensions
        if columns.max(initial=-1) < 1:
            return None
        affordable = max(COLUMNS, int(np.count_nonzero(weights)) // _TEXTS_A_DIMENSION)
        dimensions = max(min(most * (1 + (k >= _MANY_TOPICS)), affordable), min(k, most)) // COLUMNS * COLUMNS
        space = cls(terms, columns, weights, dimensions, stress, rng)
        return space if space.weights.any() else None

    def sizes(self, labels: Int32s, count: int) -> Array:
        return floats(np.bincount(labels + 1, self.weights, count + 1)[1:])

    def having(self, labels: Int32s, count: int) -> Array:
        """By word and cluster, the weight of the texts that have the word."""
        return sums_by_label(self._ones, labels, self.weights, (len(self._mean), count))

    def _sums(self, labels: Int32s, sizes: Array) -> Array:
        """Each cluster's summed vectors, less as many of the mean, as a column."""
        sums = sums_by_label(self._posts, labels, self.weights, (len(self._mean), len(sizes)))
        sums -= self._mean[:, None] * sizes
        return sums

    def gram(self, labels: Int32s, count: int) -> Array:
        """The products of the clusters' sums, in words and in word vectors."""
        sums, smoothing = self._sums(labels, self.sizes(labels, count)), self.settings.smoothing
        dense = self._words.T @ sums
        return np.asarray((1 - smoothing) * (sums.T @ sums) + smoothing * (dense.T @ dense))

    def table(self, labels: Int32s, count: int) -> Table:
        """Score a post by its cosine with each cluster's centroid, in words and in word vectors."""
        sizes, smoothing = self.sizes(labels, count), self.settings.smoothing
        values = self._sums(labels, sizes)
        dense = unit_rows(values.T @ self._words) * np.float32(smoothing)
        values *= (1 - smoothing) / np.sqrt(np.einsum("ij,ij->j", values, values)).clip(1e-12)
        values += self._words @ dense.T
        offsets = np.where(sizes > 0, self._mean @ values, np.inf)
        values *= self._stressed[:, None]
        return Table.of(values, self._plain, offsets)

    def label(self, table: Table, least: float) -> Int32s:
        words = np.arange(len(self._mean), dtype=np.int32)
        return table.label(Tokens(self._posts.indptr, self._posts.indices), words, least)
