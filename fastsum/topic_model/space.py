"""The space in which topics are found: texts as TF-IDF vectors, smoothed by the vectors of their words."""

from copy import copy
from typing import Self

import numpy as np
import pyarrow.compute as pc

from fastsum._jit.rows import COLUMNS
from fastsum._util.arrays import Array, Bools, Floats, Int32s
from fastsum.corpus.counts import count_matrix
from fastsum.kernels.rows import row_of_entries
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.topic_model.products import floats, product, sums_by_label, transposed, unit_rows, with_values
from fastsum.topic_model.table import Table
from fastsum.topic_model.terms import Terms
from fastsum.topic_model.word_vectors import coherences, word_vectors

_TEXTS_PER_DIMENSION = 50
_MANY_TEXTS = 3000
_MAX_COLLECTION_COHERENCE = 0.8  # under this, a common word is one that the posts were collected by
_MIN_ROOT_LETTERS = 4  # that such a word needs for its compounds to be such words too


def _vocabulary(terms: Terms, counted: Bools) -> Int32s:
    """Return a number for each of the commonest stems that enough of the counted texts have, and -1 for other terms."""
    having = terms.sum_by_term(counted)[: terms.stem_count]
    common = np.argsort(-having, kind="stable")[: terms.settings.vocabulary_size]
    min_texts = 3 if len(terms) >= _MANY_TEXTS else 2
    common = common[having[common] >= min_texts]
    columns = np.full(terms.term_count, -1, np.int32)
    columns[common] = np.arange(len(common))
    return columns


def _collection_words(terms: Terms, stems: Array, *, shares: Array, coherence: Array) -> Bools:
    """Return which stems are common and say nothing of a post's topic, or are tags that are made from such a stem."""
    found = (shares > terms.settings.search_share) & (coherence < _MAX_COLLECTION_COHERENCE)
    if found.any():
        spelled = terms.spell(terms.spellings[stems])
        roots = [word for word in spelled.filter(found).to_pylist() if len(word) >= _MIN_ROOT_LETTERS]
        if roots:
            pattern = "|".join(roots)  # words have no special characters
            found |= np.asarray(pc.match_substring_regex(spelled, pattern))
    return found & ~found.all()


def _unit_vectors(posts: Csr, word_weights: Array, other_squares: Array | float = 0) -> tuple[Csr, Bools]:
    """Return the posts with these weights for their words, at length 1, and which of them have any length.

    `other_squares` is what the words that `posts` lacks add to each one's squared length.
    """
    rows = row_of_entries(posts.indptr)
    values = word_weights[posts.indices]
    lengths = np.sqrt(np.bincount(rows, np.square(values), len(posts.indptr) - 1) + other_squares)
    return with_values(posts, values / lengths.clip(1e-9)[rows]), lengths > 0


def _mean_vector(posts: Csr, weights: Array, width: int) -> Array:
    weighted_values = posts.data * np.repeat(weights, np.diff(posts.indptr))
    mean = floats(np.bincount(posts.indices, weighted_values, width))
    mean /= max(weights.sum(), 1e-9)
    return mean


class Space:
    """A word here is a stem of the vocabulary, and a cluster is a column of a `Table`."""

    def __init__(self, terms: Terms, columns: Int32s, weights: Floats, rng: np.random.Generator) -> None:
        settings = terms.settings
        self.settings = settings
        self.columns = columns
        """Each term's number in the vocabulary, or -1."""
        self.width = int(columns.max()) + 1
        """How many words the vocabulary has."""
        stems = np.argsort(columns[: terms.stem_count], kind="stable")[-self.width :]
        texts = int(np.count_nonzero(weights))
        posts = count_matrix(Tokens(terms.matrix.indptr, terms.matrix.indices), columns)
        entries = np.diff(posts.indptr)
        counted_posts = with_values(posts, np.repeat(weights > 0, entries))
        by_word = transposed(counted_posts, self.width)
        having = np.bincount(posts.indices, counted_posts.data)
        idf = floats(np.log((texts + 1) / having))

        dimensions = int(np.clip(texts // _TEXTS_PER_DIMENSION, COLUMNS, settings.dimensions)) // COLUMNS * COLUMNS
        vectors = word_vectors(counted_posts, by_word, dimensions, rng)
        coherence = coherences(counted_posts, by_word, vectors, idf)
        coherence[_collection_words(terms, stems, shares=having / texts, coherence=coherence)] = 0
        salience = np.where(coherence > 0, coherence**settings.coherence_power, np.float32(0))
        self.coherence = np.zeros(terms.stem_count, np.float32)
        """How alike the texts that have each stem are in their other words. The usual stem has 1."""
        self.coherence[stems] = coherence
        self.salience = np.zeros(terms.stem_count, np.float32)
        """Each stem's worth as a key word."""
        self.salience[stems] = salience
        self.is_telling = (self.salience > 0) & ~terms.numeric
        """Whether each stem helps to tell what a text is about."""

        unknown_stems = terms.sum_over_stems(columns[: terms.stem_count] < 0)
        self.tf_idf, _ = _unit_vectors(posts, idf, other_squares=unknown_stems * np.log(texts) ** 2)
        """Each text's plain TF-IDF vector. The stems outside the vocabulary count toward its length of 1."""

        self._word_weights = idf * salience
        self._posts, has_words = _unit_vectors(posts, self._word_weights)
        self.weights = floats(weights * has_words)
        self._mean = _mean_vector(self._posts, self.weights, self.width)

        vectors *= salience[:, None]
        dense = product(self._posts, vectors)
        dense -= self._mean @ vectors
        usual_length = np.sqrt(np.einsum("ij,ij->", dense, dense) / len(dense))
        self._word_vectors = vectors / max(usual_length, np.float32(1e-9))
        self.dense = unit_rows(dense)
        """Each text's unit vector, which is made of the vectors of its words."""

    @classmethod
    def learn(cls, terms: Terms, weights: Floats, rng: np.random.Generator) -> Self | None:
        """Return the space of the texts that have a weight, or None if they share too few words."""
        columns = _vocabulary(terms, weights > 0)
        if columns.max(initial=-1) < 1:
            return None
        space = cls(terms, columns, weights, rng)
        return space if space.weights.any() else None

    def reweighted(self, weights: Floats) -> Self:
        """Return the same space, where the texts that count have these weights."""
        space = copy(self)
        space.weights = floats(weights * (self.weights > 0))
        space._mean = _mean_vector(self._posts, space.weights, self.width)
        return space

    def table(self, labels: Int32s, count: int) -> Table:
        """Return what scores a post by its cosine with each of `count` clusters, in words and in word vectors."""
        smoothing = self.settings.smoothing
        sizes = floats(np.bincount(labels + 1, self.weights, count + 1)[1:])
        values = sums_by_label(self._posts, labels, self.weights, (self.width, count))
        values -= self._mean[:, None] * sizes
        dense = unit_rows(values.T @ self._word_vectors) * np.float32(smoothing)
        values *= (1 - smoothing) / np.sqrt(np.einsum("ij,ij->j", values, values)).clip(1e-12)
        values += self._word_vectors @ dense.T
        offsets = np.where(sizes > 0, self._mean @ values, np.inf)
        values *= self._word_weights[:, None]
        return Table.of(values, self._word_weights, offsets)

    def relabel(self, labels: Int32s, count: int, *, min_score: float) -> Int32s:
        """Return each text's nearest of the clusters that these labels make, or -1. This is a round of k-means."""
        words = np.arange(self.width, dtype=np.int32)
        return self.table(labels, count).label(Tokens(self._posts.indptr, self._posts.indices), words, min_score)
