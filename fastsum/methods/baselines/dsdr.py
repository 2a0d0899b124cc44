"""DSDR (He et al., 2012), in its linear form: the posts from which ridge regression best rebuilds all the others."""

import numpy as np

from fastsum.greedy.engine import Selection
from fastsum.methods.baselines.shards import Shard, group_dots, pick_in_shards
from fastsum.methods.job import Job

RIDGE = 0.1


def _reconstruct(shard: Shard) -> Selection:
    """Start from B = VVᵀ. Pick the highest ‖Bᵢ‖² / (λ + Bᵢᵢ), and take BᵢBᵢᵀ / (λ + Bᵢᵢ) from B.

    B is never formed: it is VVᵀ − LᵀL, where L has a row for each pick, and only its diagonal and the squared norms
    of its columns are kept up to date. A pick costs three sparse products and three with L.
    """
    vectors, words = shard.vectors, shard.vectors.T.tocsr()
    norms, diagonal = group_dots(words, vectors), np.ones(len(shard.weights))
    factors, barred = np.empty((shard.k, len(norms))), shard.weights == 0
    picks = Selection(np.empty(shard.k, np.int64), np.empty(shard.k))
    for turn in range(shard.k):
        gains = np.where(barred, -np.inf, shard.weights * norms / (RIDGE + diagonal))
        best, earlier = int(gains.argmax()), factors[:turn]
        picks.rows[turn], picks.gains[turn], barred[best] = best, gains[best], True
        factor = factors[turn] = (vectors @ shard.vector(best) - earlier[:, best] @ earlier) / np.sqrt(
            RIDGE + diagonal[best]
        )
        product = vectors @ (words @ factor) - (earlier @ factor) @ earlier
        norms += factor * (factor * (factor @ factor) - 2 * product)
        diagonal -= factor * factor
    return picks


def dsdr(job: Job, k: int) -> Selection:
    return pick_in_shards(job, k, _reconstruct)
