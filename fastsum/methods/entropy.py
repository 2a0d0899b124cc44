"""The E-model of Zhuang et al. With social scores for weights, it is their S-model."""

import numpy as np

from fastsum._util.arrays import Floats
from fastsum.greedy.engine import Greedy, Selection
from fastsum.methods.job import Job


def entropy_weights(counts: Floats) -> Floats:
    """p · ln(1/p) for each word's share p of all words."""
    shares = counts / max(counts.sum(), 1)
    weights: Floats = -shares * np.log(shares, where=shares > 0, out=np.zeros_like(shares))
    return weights


def e_model(job: Job, k: int) -> Selection:
    weights = entropy_weights(job.documents.word_counts)
    return Greedy(job.documents.matrix, weights, job.row_weights(), candidates=job.candidates, given=job.given).take(k)
