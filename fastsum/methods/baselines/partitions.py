"""Runs a method whose cost is posts × picks on partitions of similar posts, so that the whole cost is linear."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fastsum._util.arrays import Floats, Int64s
from fastsum._util.blas import serial_blas
from fastsum.greedy.engine import Selection, pick_in_partitions
from fastsum.kernels.sparse import Csr, frozen
from fastsum.methods.assign import assign_posts
from fastsum.methods.baselines.common import (
    completed,
    eligible_rows,
    sample,
    tf_idf,
    weights_of,
    without_unused_words,
)
from fastsum.methods.baselines.groups import add_group_dots
from fastsum.methods.job import Job

MAX_PICKS = 64
MAX_POSTS = 50_000  # of one partition
_MIN_ELIGIBLE = 5_000  # eligible posts that a sample keeps, however rare they are


class Partition(NamedTuple):
    vectors: sparse.csr_array  # unit TF-IDF
    weights: Floats  # 0 for a post that may not be picked
    k: int
    rng: np.random.Generator

    def vector(self, row: int) -> Floats:
        """Return one post's vector, dense. SciPy's own indexing takes longer than the product that follows."""
        entries = slice(*self.vectors.indptr[row : row + 2])
        dense = np.zeros(self.vectors.shape[1])
        dense[self.vectors.indices[entries]] = self.vectors.data[entries]
        return dense


def _as_csr(matrix: sparse.csr_array) -> Csr:
    return frozen(Csr(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data))


def group_dots(groups: sparse.csr_array, vectors: sparse.csr_array) -> Floats:
    """Return the diagonal of GᵀG · VVᵀ, without either product."""
    dots = np.zeros(vectors.shape[0])
    add_group_dots(_as_csr(groups), _as_csr(vectors), np.zeros(vectors.shape[1]), dots)
    return dots


def _split(job: Job, eligible: Int64s, count: int) -> list[Int64s]:
    """Order the posts by the nearest of `count` random ones, and cut where each part has as many eligible posts."""
    rows = np.flatnonzero(np.diff(job.documents.matrix.indptr))
    if count == 1:
        return [rows]
    nearest = assign_posts(job.documents, sample(eligible, count, np.random.default_rng(job.seed)))
    rows = rows[np.lexsort((job.documents.first_copies[rows], nearest[rows]))]
    places = np.flatnonzero(np.isin(rows, eligible, kind="table"))
    return [np.sort(part) for part in np.split(rows, [part[0] for part in np.array_split(places, count)[1:]])]


def pick_by_partition(job: Job, k: int, pick: Callable[[Partition], Selection]) -> Selection:
    """Give each partition an equal share of `k`. All first picks come first, then all second picks, and so on."""

    def run(number: int, turns: int) -> Selection:
        rows = parts[number]
        rng = np.random.default_rng([job.seed, number])
        if len(rows) > MAX_POSTS:
            rows = np.union1d(sample(rows, MAX_POSTS, rng), sample(rows[weights[rows] > 0], _MIN_ELIGIBLE, rng))
        vectors, _ = without_unused_words(tf_idf(job.documents, rows))
        picks = pick(Partition(vectors, weights[rows], turns, rng))
        return Selection(rows[picks.rows], picks.gains)

    eligible = eligible_rows(job)
    if not len(eligible):
        return completed(job, k, Selection(eligible, np.empty(0)))
    size = min(k, len(eligible))
    weights = np.zeros(len(job.documents))
    weights[eligible] = weights_of(job, eligible)
    parts = _split(job, eligible, -(-size // MAX_PICKS))
    with serial_blas():
        rows, gains = pick_in_partitions(run, size, len(parts))
    order = np.lexsort((-gains, np.arange(size) // len(parts)))
    return completed(job, k, Selection(rows[order], gains[order]))
