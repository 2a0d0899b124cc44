"""Continuous LexRank (Erkan and Radev, 2004): PageRank over all pairs of posts, with their cosines for weights."""

import numpy as np

from fastsum._util.progress import report_progress
from fastsum.greedy.engine import Selection
from fastsum.methods.baselines.common import best_rows, tf_idf
from fastsum.methods.graphs import DAMPING
from fastsum.methods.job import Job

_TOLERANCE = 1e-6
_MAX_ROUNDS = 100


def lexrank(job: Job, k: int) -> Selection:
    """The graph is VVᵀ for unit TF-IDF vectors V, so a step of the walk is two products and no pair is stored."""
    vectors = tf_idf(job.documents)
    ranks = np.ones(len(job.documents))
    degrees = (vectors @ (vectors.T @ ranks)).clip(1)  # a post's cosine with itself is 1, unless it has no words
    for done in range(_MAX_ROUNDS):
        report_progress("Ranking", done, None)
        before = ranks
        ranks = 1 - DAMPING + DAMPING * (vectors @ (vectors.T @ (ranks / degrees)))
        if np.abs(ranks - before).mean() < _TOLERANCE:
            break
    return best_rows(job, k, ranks)
