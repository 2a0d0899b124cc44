"""The subset on which a topic model learns what it would from the whole. docs/methods.md explains the constants."""

import numpy as np

from fastsum._util.arrays import Floats, Int32s, Int64s, even_rows, spread
from fastsum._util.parallel import map_ranges, threads
from fastsum._util.progress import report_progress
from fastsum.corpus.copies import first_copies
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.documents import Documents
from fastsum.greedy.engine import Greedy, Selection, pick_in_hands
from fastsum.kernels.rows import column_sums, take_rows, take_tokens
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.methods.job import Job
from fastsum.methods.themes import fit_themes, tag_with_themes

WORDS, WORD_SAMPLE = 10_000, 50_000
LEAST_POOL, POOL_A_PICK = 250_000, 20
HALF_LIFT, LENGTH_POWER, COPY_ROOM = 3, 0.25, 2
OFFSET, FEW_PICKS = 2, 500
PICKS_A_HAND, LEAST_HAND = 5000, 100_000
_CHUNK = 1 << 12


def _common_columns(corpus: Documents, sample: Int64s) -> Int32s:
    """For each word, its rank among the sample's `WORDS` commonest that are not stop words, or -1."""
    uses = np.bincount(take_tokens(corpus.tokens, sample).ids, minlength=len(corpus.columns))
    used = np.flatnonzero((uses > 0) & (corpus.columns >= 0))
    common = used[np.argsort(-uses[used], kind="stable")[:WORDS]]
    columns = np.full(len(uses), -1, np.int32)
    columns[common] = np.arange(len(common))
    return columns


def _word_sets(tokens: Tokens, rows: Int64s, columns: Int32s) -> Csr:
    """Which columns each of these posts has."""

    def read(start: int, stop: int) -> tuple[Int64s, Int32s]:
        report_progress("Counting words", start, len(rows))  # heard from the caller's thread only
        with threads(1):
            part = count_matrix(take_tokens(tokens, rows[start:stop]), columns)
        return np.diff(part.indptr), part.indices

    lengths, indices = zip(*map_ranges(read, len(rows), _CHUNK), strict=True)
    return Csr(np.cumsum(np.concatenate([[0], *lengths])), np.concatenate(indices), np.empty(0, np.int32))


def _worth(counts: Floats) -> Floats:
    """n(z, w) / √n(z) · lift / (lift + HALF_LIFT) for counts by theme and word, where lift = p(w | z) / p(w)."""
    sizes, uses = counts.sum(axis=1, keepdims=True).clip(1), counts.sum(axis=0).clip(1)
    lift = counts * counts.sum() / (sizes * uses)
    worth: Floats = counts / np.sqrt(sizes) * lift / (lift + HALF_LIFT)
    return worth.ravel()


def _shortlist(job: Job, worded: Int64s, size: int) -> Int64s:
    """Up to `size` evenly spread posts that could have a gain, and up to half as many of the heaviest."""
    rows = worded if job.candidates is None else job.candidates[job.documents.lengths[job.candidates] > 0]
    if job.weights is None:
        return spread(rows, size)
    rows = rows[job.weights[rows] > 0]
    if len(rows) <= size:
        return rows
    weights = job.weights[rows]
    listed = weights > np.partition(weights, -(size // 2) - 1)[-(size // 2) - 1]
    listed[even_rows(len(rows), size)] = True
    return np.compress(listed, rows)


def _without_spare_copies(posts: Csr, weights: Floats, k: int) -> Int64s:
    """Posts with the same features keep `COPY_ROOM` times their share of k places, the heaviest first."""
    featured, kept = np.diff(posts.indptr) > 0, np.ones(len(weights), np.bool_)
    first = first_copies(Tokens(posts.indptr, posts.indices))
    copies = np.bincount(first)
    room = -(-COPY_ROOM * k * copies // max(1, int(featured.sum())))
    crowded = np.flatnonzero((copies > room)[first] & featured)
    crowded = crowded[np.lexsort((-weights[crowded], first[crowded]))]
    groups = first[crowded]
    kept[crowded] = np.arange(len(groups)) - np.searchsorted(groups, groups) < room[groups]
    return np.flatnonzero(kept)


def _pick(posts: Csr, worth: Floats, factors: Floats, candidates: Int64s, k: int) -> Selection:
    def pick(rows: Int64s, turns: int) -> Selection:
        curve = np.log1p(1 / (np.arange(turns + 1) + OFFSET * min(1, k / FEW_PICKS)))
        return Greedy(take_rows(posts, rows), worth, factors[rows], curve).take(turns)

    return pick_in_hands(pick, candidates, k, max(PICKS_A_HAND, k * LEAST_HAND // max(1, len(candidates))))


def topics(job: Job, k: int) -> Selection:
    """Maximize Σ worth(z, w) · ln(offset + the picks of theme z that have word w), over themes z and common words w."""
    corpus, size = job.documents, max(LEAST_POOL, POOL_A_PICK * k)
    worded = np.flatnonzero(corpus.lengths)
    counted, pool = spread(worded, size), _shortlist(job, worded, size)
    columns = _common_columns(corpus, spread(counted, WORD_SAMPLE))
    words = int(columns.max(initial=-1)) + 1
    if not words:
        return Selection(pool[:k], np.zeros(len(pool[:k])))

    posts = _word_sets(corpus.tokens, counted, columns)
    affinity = fit_themes(posts, words, job.seed)
    tag_with_themes(posts, affinity)
    worth = _worth(column_sums(posts, affinity.size).reshape(-1, words))
    if not np.array_equal(pool, counted):
        posts = _word_sets(corpus.tokens, pool, columns)
        tag_with_themes(posts, affinity)

    cost = np.sqrt(corpus.lengths[pool]) if job.per_word else np.diff(posts.indptr).clip(1) ** LENGTH_POWER
    factors = (1 if job.weights is None else job.weights[pool]) / cost
    candidates = _without_spare_copies(posts, factors, k)
    picks = _pick(posts, worth, factors, candidates, k)
    return Selection(pool[picks.rows], picks.gains)
