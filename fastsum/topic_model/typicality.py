"""How typical each text is of its line, which is what makes it a good quote."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastsum._util.arrays import Array, Floats, Int32s
from fastsum.topic_model.clustering import label_sums
from fastsum.topic_model.products import floats, product, sums_by_label, unit_rows
from fastsum.topic_model.space import Space

_MIN_COSINE = 0.05


class _Centroids(NamedTuple):
    """A unit row for each group: by TF-IDF, less the mean of all texts, and by word vectors."""

    sparse: Array
    dense: Array

    @classmethod
    def of(cls, space: Space, labels: Int32s, weights: Array, count: int) -> Self:
        """Each text has one of `count` labels, or -1."""
        columns = labels + 1
        sizes = floats(np.bincount(columns, weights, count + 1))
        sums = sums_by_label(space.tf_idf, columns, weights, (space.width, count + 1)).T
        sparse = sums - np.outer(sizes / sizes.sum(), sums.sum(axis=0))
        dense = label_sums(space.dense, columns, weights, count + 1)
        return cls(unit_rows(sparse[1:]), unit_rows(dense[1:]))

    def toward(self, others: "_Centroids", share: float) -> "_Centroids":
        """Return these centroids, each moved by `share` of the way to that of `others`."""
        return _Centroids(
            sparse=unit_rows(self.sparse + share * (others.sparse - self.sparse)),
            dense=unit_rows(self.dense + share * (others.dense - self.dense)),
        )

    def cosines(self, space: Space, weights: Array) -> tuple[Array, Array]:
        """Return both cosines, with a row for each text and a column for each group."""
        by_words = product(space.tf_idf, self.sparse.T)
        by_words -= weights @ by_words / weights.sum()
        return by_words, space.dense @ self.dense.T


def typicality(space: Space, groups: Sequence[Array], weights: Array) -> Floats:
    """Return how near each text is to the middle of its group, by its words and by their vectors.

    The middle leans toward all the texts that are nearest to the group, since a search finds only some of those.
    A text that is in no group gets 1.
    """
    settings = space.settings
    scores = np.ones(len(weights))
    if not groups:
        return scores
    weights = floats(weights)
    labels = np.full(len(weights), -1, np.int32)
    for label, texts in enumerate(groups):
        labels[texts] = label
    centroids = _Centroids.of(space, labels, weights, len(groups))

    by_words, by_vectors = centroids.cosines(space, weights)
    by_words += settings.smoothing * (by_vectors - by_words)
    nearest = np.where(by_words.max(axis=1) > 0, by_words.argmax(axis=1), labels).astype(np.int32)
    centroids = centroids.toward(_Centroids.of(space, nearest, weights, len(groups)), settings.neighbour_share)

    by_words, by_vectors = centroids.cosines(space, weights)
    texts = np.flatnonzero(labels >= 0)
    cells = texts, labels[texts]
    scores[texts] = by_words[cells].clip(_MIN_COSINE) * by_vectors[cells].clip(_MIN_COSINE) ** settings.closeness_power
    return scores
