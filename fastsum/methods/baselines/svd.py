"""SvdSum (Steinberger and Ježek, 2004): the posts that are longest in the space of latent semantic analysis."""

import numpy as np
from scipy import sparse

from fastsum._util.arrays import Floats
from fastsum._util.blas import serial_blas
from fastsum._util.progress import report_progress
from fastsum.greedy.engine import Selection
from fastsum.methods.baselines.common import best_rows, sample, tf_idf, without_unused_words
from fastsum.methods.job import Job

MAX_POSTS = 100_000
MAX_AXES = 48
_SPARE_AXES = 16  # they make the others converge
_ROUNDS = 6
_ROWS_PER_PRODUCT = 1 << 14


def _main_axes(vectors: sparse.csr_array, rng: np.random.Generator) -> Floats:
    """The right singular vectors whose values are at least half the largest, by subspace iteration.

    Unlike ARPACK, that needs no special case for a small matrix or a low rank.
    """
    basis = rng.standard_normal((vectors.shape[1], MAX_AXES + _SPARE_AXES))
    for done in range(_ROUNDS):
        report_progress("Factoring", done, _ROUNDS)
        basis = np.linalg.qr(vectors.T @ (vectors @ basis)).Q
    projected = vectors @ basis
    squares, turns = np.linalg.eigh(projected.T @ projected)
    axes: Floats = basis @ turns[:, squares >= squares[-1] / 4][:, -MAX_AXES:]
    return axes


def svd(job: Job, k: int) -> Selection:
    """Score each post by √Σ (σᵢ · uᵢ[t])², the length of its TF-IDF vector along the main axes of a sample."""
    corpus = job.documents
    rng = np.random.default_rng(job.seed)
    worded = np.flatnonzero(np.diff(corpus.matrix.indptr))
    vectors, words = without_unused_words(tf_idf(corpus, sample(worded, MAX_POSTS, rng), unit=False))
    with serial_blas():
        axes = np.ascontiguousarray(_main_axes(vectors, rng))
    lengths = np.zeros(len(corpus))
    for rows in np.split(worded, range(_ROWS_PER_PRODUCT, len(worded), _ROWS_PER_PRODUCT)):
        lengths[rows] = np.linalg.norm(tf_idf(corpus, rows, unit=False)[:, words] @ axes, axis=1)
        report_progress("Scoring", int(rows[-1]) + 1, len(corpus))
    return best_rows(job, k, lengths)
