"""A random sample, and the unigram model of Zhuang et al."""

import numpy as np

from fastsum.greedy.engine import Selection
from fastsum.kernels.scipy_matrix import to_scipy
from fastsum.methods.baselines.common import best_rows, weights_of
from fastsum.methods.job import Job


def random(job: Job, k: int) -> Selection:
    """Draw without replacement, in proportion to weight: the posts whose exponential clocks ring first."""
    rows = job.candidate_rows()
    clocks = np.random.default_rng(job.seed).standard_exponential(len(job.scope))
    return best_rows(job, k, -clocks, rows[weights_of(job, rows) > 0])


def unigram(job: Job, k: int) -> Selection:
    """The posts of highest Σ n(w, t) · ln p(w), which is Eq. 8 as written. It is negative, so short posts win."""
    counts = job.documents.word_counts
    return best_rows(job, k, to_scipy(job.documents.matrix, job.documents.width) @ np.log(counts / counts.sum()))
