"""KLSum (Haghighi and Vanderwende, 2009): the picks' words should be distributed as all words are."""

import numpy as np

from fastsum._util.progress import report_progress
from fastsum.greedy.engine import Selection
from fastsum.kernels.rows import take_rows
from fastsum.methods.baselines.common import completed, eligible_rows, weigh, weights_of
from fastsum.methods.job import Job

SMOOTHING = 0.01  # added to each word's count in the picks
MAX_TRIALS = 5_000_000  # posts tried for all picks together
MIN_WINDOW = 200
MAX_WINDOW = 100_000  # posts tried for one pick


def kl(job: Job, k: int) -> Selection:
    """Pick greedily by the fall in KL(p ‖ q), for the corpus's shares p and the picks' smoothed counts c:

        gain(t) = Σ p(w) · ln(1 + n(w, t) / c(w)) − ln(1 + length(t) / Σ c)

    A gain may rise later, so lazy evaluation does not apply. Where trying every post for every pick would pass
    `MAX_TRIALS`, each pick is the best in the next window of the shuffled posts, as in stochastic greedy.
    """
    rows = eligible_rows(job)
    window = min(max(MAX_TRIALS // k, MIN_WINDOW), MAX_WINDOW)
    size = min(k, len(rows))
    windows = max(1, -(-len(rows) // window))
    if windows > 1:
        rows = np.random.default_rng(job.seed).permutation(rows)
    shares = job.documents.word_counts / job.documents.word_counts.sum()
    counts = np.full(len(shares), SMOOTHING)
    total = SMOOTHING * len(shares)
    weights = weights_of(job, rows)
    free = np.ones(len(rows), bool)
    picks = Selection(np.empty(size, np.int64), np.empty(size))
    for turn in range(size):
        places = np.arange(turn % windows, len(rows), windows)
        places = places[free[places]]
        indptr, words, repeats = take_rows(job.documents.matrix, rows[places])
        lengths = np.add.reduceat(repeats, indptr[:-1])
        rises = np.add.reduceat(shares[words] * np.log1p(repeats / counts[words]), indptr[:-1])
        gains = weigh(rises - np.log1p(lengths / total), weights[places])
        best = gains.argmax()
        entries = slice(indptr[best], indptr[best + 1])
        counts[words[entries]] += repeats[entries]
        total += lengths[best]
        picks.rows[turn] = rows[places[best]]
        picks.gains[turn] = gains[best]
        free[places[best]] = False
        report_progress("Picking", turn + 1, size)
    return completed(job, k, picks)
