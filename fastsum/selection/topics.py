"""The subset on which a topic model learns what it would from the whole."""

import numpy as np

from fastsum.selection.engine import Greedy, Selection
from fastsum.selection.job import Job


def topics(job: Job, k: int) -> Selection:
    """Maximize Σ p(w) · ln(1 + times that w was picked), with each gain divided by the root of the post's length."""
    corpus, weights = job.corpus, job.row_weights()
    matrix = corpus.matrix._replace(data=corpus.matrix.data[:0])
    shortness = np.diff(matrix.indptr).clip(1) ** -0.5
    factors = shortness if weights is None else shortness * weights
    curve = np.log1p(1 / np.arange(1, k + 2))
    return Greedy(matrix, corpus.word_counts, factors, curve, candidates=job.candidates).take(k)
