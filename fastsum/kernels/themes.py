"""Score posts against themes. `affinity` has shape (words, themes), and a post's scores sum its words' rows."""

import math

import numpy as np

from fastsum.arrays import Array, Int32s, Int64s
from fastsum.kernels.jit import kernel, step
from fastsum.kernels.machine import prefetch
from fastsum.kernels.sparse import Csr, prefetch_row

TEMPERATURE = 0.4
NEGLIGIBLE = -7.0  # a theme whose odds against the best are under e to this power gets no share
_AHEAD = 4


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
