"""DSDR (He et al., 2012), in its linear form: the posts from which ridge regression best rebuilds all the others."""

import numpy as np

from fastsum.greedy.engine import Selection
from fastsum.methods.baselines.partitions import Partition, group_dots, pick_by_partition
from fastsum.methods.job import Job

RIDGE = 0.1


def _reconstruct(partition: Partition) -> Selection:
    """Start from B = VVᵀ. Pick the highest ‖Bᵢ‖² / (λ + Bᵢᵢ), and take BᵢBᵢᵀ / (λ + Bᵢᵢ) from B.

    B is never formed: it is VVᵀ − LᵀL, where L has a row for each pick, and only its diagonal and the squared norms
    of its columns are kept up to date. A pick costs three sparse products and three with L.
    """
    vectors = partition.vectors
    words = partition.vectors.T.tocsr()
    norms = group_dots(words, vectors)
    diagonal = np.ones(len(partition.weights))
    factors = np.empty((partition.k, len(norms)))
    barred = partition.weights == 0
    picks = Selection(np.empty(partition.k, np.int64), np.empty(partition.k))
    for turn in range(partition.k):
        gains = np.where(barred, -np.inf, partition.weights * norms / (RIDGE + diagonal))
        best = int(gains.argmax())
        earlier = factors[:turn]
        picks.rows[turn] = best
        picks.gains[turn] = gains[best]
        barred[best] = True
        column = vectors @ partition.vector(best) - earlier[:, best] @ earlier
        factor = column / np.sqrt(RIDGE + diagonal[best])
        factors[turn] = factor
        product = vectors @ (words @ factor) - (earlier @ factor) @ earlier
        norms += factor * (factor * (factor @ factor) - 2 * product)
        diagonal -= factor * factor
    return picks


def dsdr(job: Job, k: int) -> Selection:
    return pick_by_partition(job, k, _reconstruct)
