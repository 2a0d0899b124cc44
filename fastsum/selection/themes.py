"""A quick topic model that puts each post in one theme: a mixture of multinomials, fitted by stepwise EM."""

import math

import numpy as np

from fastsum.arrays import Array
from fastsum.kernels.sparse import Csr, frozen
from fastsum.kernels.themes import add_shares, tag_words
from fastsum.parallel import map_ranges
from fastsum.stages import report_progress
from fastsum.text.rows import column_sums

THEMES = 64
STEPS, BATCH, LEAST_BATCHES = 60, 4000, 8
MEMORY, LATE_MEMORY, LATE = 0.6, 0.9, 0.8  # what a step keeps of the counts; more in the last fifth, to settle them
PRIOR, BACKGROUND = 0.01, 0.3
_CHUNK = 1 << 14


def _affinity(counts: Array, rarity: Array) -> Array:
    """ln(p(w | theme) / p(w) + BACKGROUND). The floor keeps one stray word from deciding a post's theme."""
    affinity = counts + PRIOR
    affinity *= 1 / affinity.sum(axis=0)
    affinity *= rarity
    affinity += BACKGROUND
    return np.log(affinity, out=affinity)


def fit_themes(posts: Csr, words: int, seed: int) -> Array:
    """Return each word's affinity to each theme, of shape (words, themes). Its cost has a bound, whatever the posts."""
    rng, total = np.random.default_rng(seed), len(posts.indptr) - 1
    themes, batch = min(THEMES, math.isqrt(total)), min(BATCH, -(-total // LEAST_BATCHES))
    having = column_sums(posts, words).clip(1).astype(np.float32)[:, None]
    counts = rng.standard_gamma(2, (words, themes), np.float32) * (having * (batch / total / themes / 2))
    order = np.resize(rng.choice(total, min(total, STEPS * batch), replace=False), (STEPS, batch))
    rarity, scores = having.sum() / having, np.empty(themes, np.float32)
    for done, rows in enumerate(order):
        report_progress("Finding themes", done, STEPS)
        affinity = _affinity(counts, rarity)
        counts *= MEMORY if done < LATE * STEPS else LATE_MEMORY
        add_shares(frozen(posts), rows, affinity, scores, counts)
    return _affinity(counts, rarity)


def tag_with_themes(posts: Csr, affinity: Array) -> None:
    """Renumber the posts' words in place: word w of a post whose best theme is z becomes z · words + w."""

    def tag(start: int, stop: int) -> None:
        part = frozen(posts._replace(indptr=posts.indptr[start : stop + 1]))
        tag_words(part, affinity, np.empty(affinity.shape[1], np.float32), posts.indices)

    map_ranges(tag, len(posts.indptr) - 1, _CHUNK)
