"""Spherical k-means on dense vectors, and the merging of clusters into fewer."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum._util.parallel import map_ranges
from fastsum.kernels.sparse import Csr
from fastsum.topic_model.products import floats, product, transposed, unit_rows, with_values

_TRIALS = 3
_POSTS_PER_SEED = 24
_ROWS_PER_CALL = 1 << 11


@step
def _drawn_post(weights: Array, best: Array, target: float) -> int:
    """Return the post at which the running sum of weight · (1 − best cosine)² passes `target`."""
    post = 0
    passed = weights[0] * (1 - best[0]) ** 2
    while passed <= target and post < len(best) - 1:
        post += 1
        passed += weights[post] * (1 - best[post]) ** 2
    return post


@step
def _cosines_with(columns: Array, chosen: int, cosines: Array) -> None:
    for post in range(len(cosines)):
        cosines[post] = 0
    for axis in range(len(columns)):
        value = columns[axis, chosen]
        for post in range(len(cosines)):
            cosines[post] += value * columns[axis, post]


@kernel
def choose_seeds(columns: Array, weights: Array, draws: Floats, scratch: Array, seeds: Int64s) -> None:
    """Fill `seeds` by greedy k-means++ on the unit vectors that are the columns of `columns`.

    For each seed, each of its `draws` from 0 to 1 names a post in proportion to weight · (1 − best cosine)². The one
    that raises the weighted best cosines most is taken. `scratch` is zeros, of shape (3, posts). One thread.
    """
    best = scratch[0]
    trial = scratch[1]
    winner = scratch[2]
    for seed in range(len(seeds)):
        total = 0.0
        for post in range(len(best)):
            total += weights[post] * (1 - best[post]) ** 2
        highest = -1.0
        for draw in draws[seed]:
            chosen = _drawn_post(weights, best, draw * total)
            _cosines_with(columns, chosen, trial)
            covered = 0.0
            for post in range(len(best)):
                covered += weights[post] * max(trial[post], best[post])
            if covered > highest:
                seeds[seed] = chosen
                highest = covered
                trial, winner = winner, trial
        for post in range(len(best)):
            best[post] = max(best[post], winner[post])


def label_sums(vectors: Array, labels: Int32s, weights: Array, count: int) -> Array:
    """Return the weighted sum of the vectors that have each of `count` labels. No label is negative."""
    label_of_vector = with_values(Csr(np.arange(len(labels) + 1), labels, weights), weights)
    return product(transposed(label_of_vector, count), vectors)


def _nearest_centres(vectors: Array, centres: Array) -> Int32s:
    def label(start: int, stop: int) -> None:
        labels[start:stop] = (vectors[start:stop] @ centres.T).argmax(axis=1)

    labels = np.empty(len(vectors), np.int32)
    map_ranges(label, len(vectors), _ROWS_PER_CALL)
    return labels


def k_means(vectors: Array, weights: Array, *, count: int, rounds: int, rng: np.random.Generator) -> Int32s:
    """Label unit vectors with `count` clusters. The seeds come from an even share of them."""
    eligible = np.flatnonzero(weights)
    eligible = eligible[:: max(1, len(eligible) // (_POSTS_PER_SEED * count))]
    seeds = np.empty(count, np.int64)
    scratch = np.zeros((3, len(eligible)), np.float32)
    choose_seeds(floats(vectors[eligible].T), floats(weights[eligible]), rng.random((count, _TRIALS)), scratch, seeds)
    labels = _nearest_centres(vectors, vectors[eligible[seeds]])
    for _ in range(rounds - 1):
        centres = unit_rows(label_sums(vectors, labels, weights, count))
        labels = _nearest_centres(vectors, centres)
    return labels


def members_of(labels: Array) -> list[Int64s]:
    """Return the rising positions that have each label from 0 up."""
    # NumPy sorts 16-bit numbers in linear time.
    order = np.argsort(labels.astype(np.int16 if labels.max(initial=0) < 1 << 15 else np.int32), kind="stable")
    ends = np.cumsum(np.bincount(labels + np.int64(1), minlength=1)).tolist()
    return [order[start:stop] for start, stop in pairwise(ends)]


def _agglomerate(likeness: Array, merge: Callable[[int, int], Array], *, min_likeness: float, count: int) -> Int32s:
    """Merge the two most alike clusters, down to `count` or `min_likeness`. Return the number that each ends with.

    `merge(kept, gone)` returns the likeness of the merged cluster to each other one. `likeness` is overwritten.
    """
    roots = np.arange(len(likeness))
    np.fill_diagonal(likeness, -np.inf)
    bounds = likeness.max(axis=1, initial=-np.inf)  # no value of a row is higher
    left = len(roots)
    while left > count and bounds.max() > min_likeness:
        first = int(bounds.argmax())
        second = int(likeness[first].argmax())
        if likeness[first, second] < bounds[first]:
            bounds[first] = likeness[first, second]
            continue
        kept, gone = sorted((first, second))
        roots[roots == gone] = kept
        merged = np.where(roots == np.arange(len(roots)), merge(kept, gone), -np.inf)
        merged[kept] = -np.inf
        likeness[kept] = likeness[:, kept] = merged
        likeness[gone] = likeness[:, gone] = -np.inf
        np.maximum(bounds, likeness[kept], out=bounds)
        bounds[kept] = likeness[kept].max()
        left -= 1
    return np.unique(roots, return_inverse=True)[1].astype(np.int32)


def average_linkage(likeness: Array, sizes: Array, min_likeness: float) -> Int32s:
    """Merge clusters while the mean likeness of two, weighted by their parts' sizes, is over `min_likeness`."""
    likeness = likeness.astype(np.float64)
    sizes = sizes + 1e-9

    def merge(kept: int, gone: int) -> Array:
        total = sizes[kept] * likeness[kept] + sizes[gone] * likeness[gone]
        sizes[kept] += sizes[gone]
        return np.asarray(total / sizes[kept])

    return _agglomerate(likeness, merge, min_likeness=min_likeness, count=1)


def merge_down(gram: Array, count: int) -> Int32s:
    """Merge clusters down to `count`, each time the two that lose least: ‖a‖ + ‖b‖ − ‖a + b‖ for their summed vectors.

    `gram` has the products of those sums.
    """
    gram = gram.astype(np.float64)

    def likeness(cluster: int) -> Array:
        squares = gram.diagonal().clip(0)
        together = (squares + squares[cluster] + 2 * gram[cluster]).clip(0)
        return np.asarray(np.sqrt(together) - (np.sqrt(squares) + np.sqrt(squares[cluster])))

    def merge(kept: int, gone: int) -> Array:
        gram[kept] += gram[gone]
        gram[:, kept] += gram[:, gone]
        return likeness(kept)

    table = np.array([likeness(cluster) for cluster in range(len(gram))]).reshape(gram.shape)
    return _agglomerate(table, merge, min_likeness=-np.inf, count=count)
