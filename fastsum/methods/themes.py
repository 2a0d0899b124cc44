"""A quick topic model that puts each post in one theme: a mixture of multinomials, fitted by stepwise EM."""

import math

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import prefetch
from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum._util.parallel import map_ranges
from fastsum._util.progress import report_progress
from fastsum.kernels.rows import column_sums
from fastsum.kernels.sparse import Csr, frozen, prefetch_row

TEMPERATURE = 0.4
NEGLIGIBLE = -7.0  # a theme whose odds against the best are under e to this power gets no share
_AHEAD = 4
THEMES = 64
STEPS, BATCH, LEAST_BATCHES = 60, 4000, 8
MEMORY, LATE_MEMORY, LATE = 0.6, 0.9, 0.8  # what a step keeps of the counts; more in the last fifth, to settle them
PRIOR, BACKGROUND = 0.01, 0.3
_CHUNK, _WORDS_A_CHUNK = 1 << 14, 2500


@step
def _best_theme(posts: Csr, post: int, affinity: Array, scores: Array) -> int:
    """Fill `scores`, and return the first theme of highest score."""
    themes = affinity.shape[1]
    for theme in range(themes):
        scores[theme] = 0
    for at in range(np.uint64(posts.indptr[post]), np.uint64(posts.indptr[post + 1])):
        word = np.uint32(posts.indices[at])
        for theme in range(themes):
            scores[theme] += affinity[word, theme]
    best, highest = 0, scores[0]
    for theme in range(themes):
        if scores[theme] > highest:
            best, highest = theme, scores[theme]
    return best


@kernel
def add_shares(posts: Csr, rows: Int64s, affinity: Array, scores: Array, counts: Array) -> None:
    """Share each of `rows` among the themes by softmax(score / (TEMPERATURE · √words)), and add it to `counts[w]` for
    each of its words w.

    `counts` is shaped like `affinity`, and `scores` is scratch, one a theme. Costs entries × themes. One thread.
    """
    themes, last = affinity.shape[1], len(rows) - 1
    for i in range(len(rows)):
        prefetch(posts.indptr, rows[min(i + 2 * _AHEAD, last)])
        prefetch_row(posts, rows[min(i + _AHEAD, last)])
        start, stop = posts.indptr[rows[i]], posts.indptr[rows[i] + 1]
        highest = scores[_best_theme(posts, rows[i], affinity, scores)]
        sharpness, total = 1 / (TEMPERATURE * math.sqrt(max(stop - start, 1))), 0.0
        for theme in range(themes):
            log_odds = (scores[theme] - highest) * sharpness
            scores[theme] = math.exp(log_odds) if log_odds > NEGLIGIBLE else 0.0
            total += scores[theme]
        for theme in range(themes):
            scores[theme] *= np.float32(1 / total)
        for at in range(np.uint64(start), np.uint64(stop)):
            word = np.uint32(posts.indices[at])
            for theme in range(themes):
                counts[word, theme] += scores[theme]


@kernel
def tag_words(posts: Csr, affinity: Array, scores: Array, tagged: Int32s) -> None:
    """Write z · words + w to `tagged` for each stored word w, where z is its post's best theme.

    `tagged` lines up with `posts.indices`, and may be that array. `scores` is scratch, one a theme. Costs entries ×
    themes. Threads may take separate posts, each with its own `scores`.
    """
    for post in range(len(posts.indptr) - 1):
        first = _best_theme(posts, post, affinity, scores) * len(affinity)
        for at in range(np.uint64(posts.indptr[post]), np.uint64(posts.indptr[post + 1])):
            tagged[at] = first + posts.indices[at]


def _affinity(counts: Array, rarity: Array) -> Array:
    """ln(p(w | theme) / p(w) + BACKGROUND). The floor keeps one stray word from deciding a post's theme."""

    def finish(start: int, stop: int) -> None:
        own = affinity[start:stop]
        own *= scales
        own *= rarity[start:stop]
        own += BACKGROUND
        np.log(own, out=own)

    affinity: Array = counts + PRIOR
    scales = 1 / affinity.sum(axis=0)
    map_ranges(finish, len(affinity), _WORDS_A_CHUNK)
    return affinity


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
