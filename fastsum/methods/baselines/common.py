"""What the baselines share: the posts they may pick, their vectors, and how scores become picks."""

import numpy as np
from scipy import sparse

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum.corpus.documents import Documents
from fastsum.greedy.engine import Selection, fill_up
from fastsum.kernels.scipy_matrix import to_scipy
from fastsum.methods.job import Job


def weights_of(job: Job, rows: Array) -> Floats:
    """Return the weights over the largest of all, so that no product with them overflows."""
    return np.ones(len(rows)) if job.weights is None else job.weights[rows] / (job.weights.max() or 1)


def eligible_rows(job: Job) -> Int64s:
    """Return the candidates that have a word and a weight."""
    rows = job.candidate_rows()
    indptr = job.documents.matrix.indptr
    return rows[(indptr[rows + 1] > indptr[rows]) & (weights_of(job, rows) > 0)]


def weigh(scores: Floats, weights: Floats) -> Floats:
    """Multiply gains by weights and divide losses by them, so that more weight is always better."""
    with np.errstate(over="ignore"):
        return np.where(scores < 0, scores / weights, scores * weights).clip(np.finfo(float).min)


def sample(rows: Int64s, size: int, rng: np.random.Generator) -> Int64s:
    """Return all the rows, or `size` of them in their order."""
    return rows if len(rows) <= size else rows[np.sort(rng.choice(len(rows), size, replace=False, shuffle=False))]


def tf_idf(corpus: Documents, rows: Array | None = None, *, unit: bool = True) -> sparse.csr_array:
    """Return the vectors of these rows, or of all."""
    return to_scipy(corpus.vectors(rows, unit=unit), corpus.width)


def without_unused_words(vectors: sparse.csr_array) -> tuple[sparse.csr_array, Array]:
    """Return the matrix without its empty columns, and the columns that stay."""
    used = np.zeros(vectors.shape[1], bool)
    used[vectors.indices] = True
    words = np.flatnonzero(used)
    places = np.empty(len(used), np.int32)
    places[words] = np.arange(len(words))
    shape = vectors.shape[0], len(words)
    return sparse.csr_array((vectors.data, places[vectors.indices], vectors.indptr), shape), words


def completed(job: Job, k: int, picks: Selection) -> Selection:
    """Add the first candidates not picked, with no gain, until there are `k`."""
    return fill_up(picks, k, job.candidate_rows())


def best_rows(job: Job, k: int, scores: Floats, rows: Int64s | None = None) -> Selection:
    """Pick the `k` of `rows` (the eligible ones by default) of highest weighted score. The lowest row wins a tie."""
    rows = eligible_rows(job) if rows is None else rows
    gains = weigh(scores[rows], weights_of(job, rows))
    best = np.flatnonzero(gains >= np.partition(gains, -k)[-k]) if k < len(rows) else np.arange(len(rows))
    best = best[np.argsort(-gains[best], kind="stable")[:k]]
    return completed(job, k, Selection(rows[best], gains[best]))
