"""Spherical k-means on dense vectors, and the merging of clusters into fewer."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum.kernels.sparse import Csr
from fastsum.topic_model.products import floats, product, transposed, unit_rows, with_values

_TRIALS, _POSTS_A_SEED, _JUMP = 3, 24, 2.5
_UNRELATED = 1e300  # as a loss


@kernel
def choose_seeds(columns: Array, weights: Array, draws: Floats, scratch: Array, seeds: Int64s) -> None:
    """Greedy k-means++ on the unit vectors that are the columns of `columns`.

    For each seed, each of its `draws` from 0 to 1 names a post in proportion to weight · (1 − best cosine)². The one
    that raises the weighted best cosines most is taken. `scratch` is zeros, of shape (3, posts). One thread.
    """
    best, trial, winner = scratch[0], scratch[1], scratch[2]
    for seed in range(len(seeds)):
        total, highest = 0.0, -1.0
        for post in range(len(best)):
            total += weights[post] * (1 - best[post]) ** 2
        for draw in draws[seed]:
            chosen, passed = 0, weights[0] * (1 - best[0]) ** 2
            while passed <= draw * total and chosen < len(best) - 1:
                chosen += 1
                passed += weights[chosen] * (1 - best[chosen]) ** 2
            for post in range(len(best)):
                trial[post] = 0
            for axis in range(len(columns)):
                value = columns[axis, chosen]
                for post in range(len(best)):
                    trial[post] += value * columns[axis, post]
            covered = 0.0
            for post in range(len(best)):
                covered += weights[post] * max(trial[post], best[post])
            if covered > highest:
                seeds[seed], highest, trial, winner = chosen, covered, winner, trial
        for post in range(len(best)):
            best[post] = max(best[post], winner[post])


def label_sums(vectors: Array, labels: Int32s, weights: Array, count: int) -> Array:
    """The weighted sum of each label's vectors. No label is negative."""
    return product(transposed(with_values(Csr(np.arange(len(labels) + 1), labels, weights), weights), count), vectors)


def k_means(vectors: Array, weights: Array, count: int, rounds: int, rng: np.random.Generator) -> Int32s:
    """Label unit vectors with `count` clusters. The seeds come from an even share of them."""
    some = np.flatnonzero(weights)
    some = some[:: max(1, len(some) // (_POSTS_A_SEED * count))]
    seeds, scratch = np.empty(count, np.int64), np.zeros((3, len(some)), np.float32)
    choose_seeds(floats(vectors[some].T), floats(weights[some]), rng.random((count, _TRIALS)), scratch, seeds)
    labels: Int32s = (vectors @ vectors[some[seeds]].T).argmax(axis=1).astype(np.int32)
    for _ in range(rounds - 1):
        labels = (vectors @ unit_rows(label_sums(vectors, labels, weights, count)).T).argmax(axis=1).astype(np.int32)
    return labels


@step
def _loss(gram: Floats, a: int, b: int, least_cosine: float) -> float:
    if gram[a, b] < least_cosine * np.sqrt(gram[a, a] * gram[b, b]):
        return _UNRELATED
    return float(
        np.sqrt(gram[a, a]) + np.sqrt(gram[b, b]) - np.sqrt(max(gram[a, a] + gram[b, b] + 2 * gram[a, b], 0.0))
    )


@kernel
def merge_clusters(gram: Floats, least_cosine: float, scratch: Floats, pairs: Int64s, losses: Floats) -> None:
    """Merge `len(pairs)` times the two clusters that lose least: ‖a‖ + ‖b‖ − ‖a + b‖ for their summed vectors.

    Two whose cosine is under `least_cosine` lose `_UNRELATED`. `gram` has the sums' products, and is spoilt. The second
    of a pair joins the first, which is the lower, and the lowest pair wins a tie. `scratch` is shaped like `gram`.
    Cubic in the clusters. One thread.
    """
    count = len(gram)
    for a in range(count):
        for b in range(a + 1, count):
            scratch[a, b] = _loss(gram, a, b, least_cosine)
    for turn in range(len(pairs)):
        kept, gone, least = 0, 0, np.inf
        for a in range(count):
            for b in range(a + 1, count):
                if scratch[a, b] < least:
                    kept, gone, least = a, b, scratch[a, b]
        pairs[turn, 0], pairs[turn, 1], losses[turn] = kept, gone, least
        square = max(gram[kept, kept] + gram[gone, gone] + 2 * gram[kept, gone], 0.0)
        for other in range(count):
            gram[kept, other] = gram[other, kept] = gram[kept, other] + gram[gone, other]
            scratch[min(other, gone), max(other, gone)] = np.inf
        gram[kept, kept] = square
        for other in range(count):
            a, b = min(other, kept), max(other, kept)
            if a < b and scratch[a, b] < np.inf:
                scratch[a, b] = _loss(gram, a, b, least_cosine)


class Tree(NamedTuple):
    """The merges that leave one cluster of all, in order."""

    pairs: Int64s
    losses: Floats

    @classmethod
    def of(cls, gram: Array, least_cosine: float = -2.0) -> "Tree":
        gram = gram.astype(np.float64)
        tree = cls(np.empty((len(gram) - 1, 2), np.int64), np.empty(len(gram) - 1))
        merge_clusters(gram, least_cosine, np.empty_like(gram), *tree)
        return tree

    def cut(self, count: int) -> Int32s:
        """Each cluster's number among the `count` that are left at that point, or among more if those are unrelated."""
        roots, related = np.arange(len(self.pairs) + 1), np.append(self.losses, _UNRELATED).argmax()
        for kept, gone in self.pairs[: np.clip(len(roots) - count, 0, related)][::-1].tolist():
            roots[gone] = roots[kept]
        return (np.cumsum(roots == np.arange(len(roots)), dtype=np.int32) - np.int32(1))[roots]

    def natural_count(self, usual: int) -> int:
        """The most clusters whose next merge loses far more than the one before it, or else `usual`."""
        losses = self.losses[::-1][: 2 * usual].copy()  # the nth leaves n + 1 clusters
        losses[:1] /= _JUMP  # the vectors are centred, so the last two clusters are opposite whatever they hold
        jumps = np.flatnonzero(losses[:-1] > _JUMP * losses[1:])
        return int(jumps[-1]) + 2 if len(jumps) else usual
