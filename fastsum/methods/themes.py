"""A quick topic model that puts each post in one theme: a mixture of multinomials, fitted by stepwise EM."""

import math
from functools import partial

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Array, Int64s
from fastsum._util.parallel import map_ranges, thread_map
from fastsum._util.progress import report_progress
from fastsum.kernels.rows import column_sums, take_rows
from fastsum.kernels.sparse import Csr
from fastsum.topic_model.products import floats, product, row_range, transposed, with_values

TEMPERATURE = 0.4
NEGLIGIBLE = -7.0  # a theme whose odds against the best are under e to this power gets no share
THEMES = 64
STEPS = 60
BATCH = 4000
MIN_BATCHES = 8  # that the posts are cut into, however few they are
MEMORY = 0.6  # the share of the counts that a step keeps
LATE_MEMORY = 0.9  # the same in the late steps, to settle the counts
LATE = 0.8  # the share of the steps after which they are late
PRIOR = 0.01
BACKGROUND = 0.3
# A task is small enough for its tables to stay in the cache.
_POSTS_PER_TASK = 2000
_WORDS_PER_TASK = 1250
Single = np.float32
_FIXED = Single(1 << 18)
_ROOT_HALF = Single(math.sqrt(0.5)).view(np.int32)


@step
def _exp(x: np.float32) -> np.float32:
    """Return eˣ to four digits, for x from NEGLIGIBLE to 0. Unlike NumPy's, it compiles to vector instructions."""
    y = x * Single(1 / 32)
    power = Single(1) + y * (Single(1) + y * (Single(1 / 2) + y * (Single(1 / 6) + y * Single(1 / 24))))
    for _ in range(5):
        power *= power
    return power


@step
def _log(x: np.float32) -> np.float32:
    """Return ln x to five digits: ln(m · 2ᵉ) = e · ln 2 + 2 · artanh((m − 1) / (m + 1)), for m from √½ to √2."""
    bits = Single(x).view(np.int32)
    exponent = np.int32(np.int32(bits - _ROOT_HALF) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(Single)
    ratio = (mantissa - Single(1)) / (mantissa + Single(1))
    square = ratio * ratio
    series = Single(2) + square * (Single(2 / 3) + square * Single(2 / 5))
    return Single(Single(exponent) * Single(math.log(2)) + ratio * series)


@kernel
def soften(indptr: Int64s, scores: Array) -> None:
    """Turn each post's scores into its shares of the themes: softmax(score / (TEMPERATURE · √words)).

    The highest and the sum are taken in fixed point, where the order does not matter and so vector instructions may
    take them. Costs posts × themes. Threads may take separate posts.
    """
    for post in range(len(scores)):
        row = scores[post]
        highest = np.int32(-1 << 31)
        total = np.int32(0)
        sharpness = Single(1 / (TEMPERATURE * math.sqrt(max(indptr[post + 1] - indptr[post], 1))))
        for theme in range(len(row)):
            highest = max(highest, np.int32(row[theme] * sharpness * _FIXED))
        for theme in range(len(row)):
            log_odds = row[theme] * sharpness - Single(highest) / _FIXED
            row[theme] = _exp(max(log_odds, Single(NEGLIGIBLE))) * Single(log_odds > Single(NEGLIGIBLE))
            total = np.int32(total + np.int32(row[theme] * _FIXED))
        for theme in range(len(row)):
            row[theme] *= _FIXED / Single(total)


@kernel
def update_words(counts: Array, memory: float, new: Array, scales: Array, rarity: Array, affinity: Array) -> None:
    """counts = memory · counts + new, and affinity = ln((counts + PRIOR) · scales[theme] · rarity[word] + BACKGROUND).

    Linear in the tables. Threads may take separate words.
    """
    for word in range(len(counts)):
        word_counts = counts[word]
        added = new[word]
        word_affinity = affinity[word]
        word_rarity = rarity[word]
        for theme in range(len(scales)):
            count = Single(memory) * word_counts[theme] + added[theme]
            word_counts[theme] = count
            word_affinity[theme] = _log((count + Single(PRIOR)) * scales[theme] * word_rarity + Single(BACKGROUND))


def theme_shares(posts: Csr, affinity: Array) -> Array:
    """How much of each post each theme gets. A post's score is the sum of its words' affinities."""

    def fill(start: int, stop: int) -> None:
        part = row_range(posts, start, stop)
        shares[start:stop] = product(part, affinity)
        soften(part.indptr, shares[start:stop])

    shares = np.empty((len(posts.indptr) - 1, affinity.shape[1]), np.float32)
    map_ranges(fill, len(shares), _POSTS_PER_TASK)
    return shares


def random_start(having: Array, total: int, seed: int) -> tuple[Array, Int64s]:
    """Return noisy counts that add up to one batch's, and each step's rows. `having` counts each word's posts."""
    rng = np.random.default_rng(seed)
    themes = min(THEMES, math.isqrt(total))
    batch = min(BATCH, math.ceil(total / MIN_BATCHES))
    counts = rng.standard_gamma(2, (len(having), themes), np.float32)
    counts *= having[:, None] * (batch / total / themes / 2)
    rows = rng.choice(total, min(total, STEPS * batch), replace=False)
    return counts, np.resize(rows, (STEPS, batch))


def fit_themes(posts: Csr, words: int, seed: int) -> Array:
    """Return each word's affinity to each theme, of shape (words, themes). Every word must be in some post.

    It is ln(p(w | theme) / p(w) + BACKGROUND). The floor keeps one stray word from deciding a post's theme.
    """

    def read(rows: Int64s) -> tuple[Csr, Csr]:
        batch = with_values(take_rows(posts, rows))
        return batch, transposed(batch, words)

    def update(by_word: Csr, shares: Array, memory: float, start: int, stop: int) -> None:
        part = slice(start, stop)
        new = floats(product(row_range(by_word, start, stop), shares))
        scales = floats(1 / (sizes + PRIOR * words))
        update_words(counts[part], memory, new, scales, rarity[part], affinity[part])

    having = column_sums(posts, words)
    counts, batches = random_start(having, len(posts.indptr) - 1, seed)
    rarity = floats(having.sum() / having)
    sizes = counts.sum(axis=0)
    affinity = np.empty_like(counts)
    update_words(counts, 1.0, floats(np.zeros_like(counts)), floats(1 / (sizes + PRIOR * words)), rarity, affinity)
    for done, (batch, by_word) in enumerate(thread_map(read, batches, ahead=1)):
        report_progress("Finding themes", done, len(batches))
        shares = theme_shares(batch, affinity)
        memory = MEMORY if done < LATE * len(batches) else LATE_MEMORY
        sizes = memory * sizes + np.einsum("i,ij->j", floats(np.diff(batch.indptr)), shares)
        map_ranges(partial(update, by_word, shares, memory), words, _WORDS_PER_TASK)
    return affinity


def tag_with_themes(posts: Csr, affinity: Array) -> None:
    """Renumber the posts' words in place: word w of a post whose best theme is z becomes z · words + w."""

    def tag(start: int, stop: int) -> None:
        indptr = posts.indptr[start : stop + 1] - posts.indptr[start]
        words = posts.indices[posts.indptr[start] : posts.indptr[stop]]
        best = product(with_values(Csr(indptr, words, posts.data)), affinity).argmax(axis=1)
        words += np.repeat(best.astype(np.int32) * len(affinity), np.diff(indptr))

    map_ranges(tag, len(posts.indptr) - 1, _POSTS_PER_TASK)
