"""The subset on which a topic model learns what it would from the whole. docs/topics.md explains the constants."""

import numpy as np

from fastsum.arrays import Floats, Int64s
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.selection import themes as T
from fastsum.selection.engine import Greedy, Selection
from fastsum.selection.job import Job
from fastsum.selection.themes import Themes
from fastsum.text.copies import first_copies
from fastsum.text.rows import even_rows

LEAST_POOL, POOL_A_PICK = 250_000, 20
COPY_ROOM = 2
LENGTH_POWER, SIZE_POWER, OFFSET, COUNT_POWER, WORD_POWER = 0.4, 0.5, 1.0, 1.0, 1.0


def _spread(rows: Int64s, most: int) -> Int64s:
    return rows[even_rows(len(rows), most)]


def _shortlist(job: Job, worded: Int64s, size: int) -> Int64s:
    """Up to `size` evenly spread posts that could have a gain, and up to half as many of the heaviest."""
    rows = worded if job.candidates is None else job.candidates[job.corpus.lengths[job.candidates] > 0]
    if job.weights is None:
        return _spread(rows, size)
    rows = rows[job.weights[rows] > 0]
    if len(rows) <= size:
        return rows
    weights = job.weights[rows]
    listed = weights > np.partition(weights, -(size // 2) - 1)[-(size // 2) - 1]
    listed[even_rows(len(rows), size)] = True
    return rows[listed]


def _without_spare_copies(posts: Csr, weights: Floats, k: int) -> Int64s:
    """The posts that have a feature. Equal posts keep `COPY_ROOM` times their share of k places, the heaviest first."""
    kept = np.diff(posts.indptr) > 0
    first = first_copies(Tokens(posts.indptr, posts.indices))
    copies = np.bincount(first)
    room = -(-COPY_ROOM * k * copies // max(1, np.count_nonzero(kept)))
    crowded = np.flatnonzero((copies > room)[first])
    crowded = crowded[np.lexsort((-weights[crowded], first[crowded]))]
    groups = first[crowded]
    kept[crowded] &= np.arange(len(groups)) - np.searchsorted(groups, groups) < room[groups]
    return np.flatnonzero(kept)


def topics(job: Job, k: int) -> Selection:
    worded, size = np.flatnonzero(job.corpus.lengths), max(LEAST_POOL, POOL_A_PICK * k)
    themes = Themes(job.corpus, _spread(worded, T.SAMPLE), job.seed)
    counted, pool = _spread(worded, size), _shortlist(job, worded, size)
    posts = themes.features(counted)
    counts = themes.counts(posts) ** COUNT_POWER
    worth = counts / counts.sum(axis=1, keepdims=True).clip(1) ** SIZE_POWER
    if not np.array_equal(pool, counted):
        posts = themes.features(pool)
    cost = job.corpus.lengths[pool] ** WORD_POWER if job.per_word else np.diff(posts.indptr).clip(1) ** LENGTH_POWER
    factors = (1 if job.weights is None else job.weights[pool]) / cost
    curve = np.log1p(1 / (np.arange(k + 1) + OFFSET))
    picks = Greedy(posts, worth.ravel(), factors, curve, candidates=_without_spare_copies(posts, factors, k)).take(k)
    return Selection(pool[picks.rows], picks.gains)
