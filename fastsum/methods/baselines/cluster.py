"""ClusterSum: the medoids of k clusters, by the cosine of TF-IDF vectors."""

import numpy as np
from scipy import sparse

from fastsum._util.arrays import Int64s
from fastsum.greedy.engine import Selection
from fastsum.methods.baselines.partitions import Partition, group_dots, pick_by_partition
from fastsum.methods.job import Job

MAX_ROUNDS = 10
_DRAWS = 3
_SAME = 1e-9  # the distance of a copy


def _seeds(partition: Partition) -> Int64s:
    """Greedy k-means++: draw a few posts by weight times distance from the seeds, and keep the one that helps most."""
    vectors = partition.vectors
    seeds = np.empty(partition.k, np.int64)
    distances = np.ones(len(partition.weights))
    weights = partition.weights.copy()
    for turn in range(partition.k):
        odds = np.cumsum(weights / weights.max() * distances)
        draws = np.searchsorted(odds, partition.rng.random(_DRAWS) * odds[-1], side="right")
        outcomes = [np.minimum(distances, 1 - vectors @ partition.vector(draw)) for draw in draws]
        best = np.argmin([outcome.sum() for outcome in outcomes])
        seeds[turn] = draws[best]
        distances = outcomes[best].clip(_SAME)
        weights[draws[best]] = 0
    return seeds


def _medoids(partition: Partition) -> Selection:
    """Alternate between assigning posts to medoids and moving each medoid to its cluster's most central member.

    A member's gain is its weight times its summed cosine with its cluster, which is one dot product with their sum.
    """
    vectors = partition.vectors
    medoids = _seeds(partition)
    clusters = np.arange(partition.k)
    for _ in range(MAX_ROUNDS):
        cosines = (vectors @ vectors[medoids].T).toarray()
        labels = cosines.argmax(axis=1)
        labels[medoids] = clusters
        members = np.flatnonzero(cosines[np.arange(len(labels)), labels])
        groups = sparse.csr_array((np.ones(len(members)), (labels[members], members)), (partition.k, len(labels)))
        gains = group_dots(groups, vectors) * partition.weights
        before = medoids
        medoids = np.array([rows[gains[rows].argmax()] for rows in np.split(groups.indices, groups.indptr[1:-1])])
        if np.array_equal(medoids, before):
            break
    medoids = medoids[np.lexsort((medoids, -gains[medoids]))]
    return Selection(medoids, gains[medoids])


def cluster(job: Job, k: int) -> Selection:
    return pick_by_partition(job, k, _medoids)
