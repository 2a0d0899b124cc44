"""A quick topic model that puts each post in one theme: a mixture of multinomials, fitted by stepwise EM."""

import math

import numpy as np

from fastsum.arrays import Array, Int64s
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


def random_start(having: Array, total: int, seed: int) -> tuple[Array, Int64s]:
    """Noisy counts that add up to one batch's, given how many of `total` posts have each word; and each step's rows."""
    rng, themes = np.random.default_rng(seed), min(THEMES, math.isqrt(total))
    batch = min(BATCH, math.ceil(total / LEAST_BATCHES))
    counts = rng.standard_gamma(2, (len(having), themes), np.float32)
    counts *= having[:, None] * (batch / total / themes / 2)
    return counts, np.resize(rng.choice(total, min(total, STEPS * batch), replace=False), (STEPS, batch))


def fit_themes(posts: Csr, words: int, seed: int) -> Array:
    """Return each word's affinity to each theme, of shape (words, themes). Every word must be in some post."""
    having = column_sums(posts, words)
    counts, batches = random_start(having, len(posts.indptr) - 1, seed)
    rarity, scores = (having.sum() / having).astype(np.float32)[:, None], np.empty(counts.shape[1], np.float32)
    for done, rows in enumerate(batches):
        report_progress("Finding themes", done, len(batches))
        affinity = _affinity(counts, rarity)
        counts *= MEMORY if done < LATE * len(batches) else LATE_MEMORY
        add_shares(frozen(posts), rows, affinity, scores, counts)
    return _affinity(counts, rarity)


def tag_with_themes(posts: Csr, affinity: Array) -> None:
    """Renumber the posts' words in place: word w of a post whose best theme is z becomes z · words + w."""

    def tag(start: int, stop: int) -> None:
        part = frozen(posts._replace(indptr=posts.indptr[start : stop + 1]))
        tag_words(part, affinity, np.empty(affinity.shape[1], np.float32), posts.indices)

    map_ranges(tag, len(posts.indptr) - 1, _CHUNK)
