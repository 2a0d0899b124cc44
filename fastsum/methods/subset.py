"""The subset on which a topic model learns what it would from the whole. docs/methods.md explains the constants."""

import numpy as np

from fastsum._util.arrays import Floats, Int32s, Int64s, even_rows, spread
from fastsum._util.parallel import threads
from fastsum._util.progress import report_progress
from fastsum.corpus.copies import first_copies
from fastsum.corpus.corpus import Shard
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.documents import Documents, renumbered
from fastsum.corpus.scope import Scope
from fastsum.greedy.engine import Greedy, Selection, pick_in_partitions
from fastsum.kernels.rows import column_sums, join_rows, take_rows, take_tokens
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.methods.job import Job
from fastsum.methods.themes import fit_themes, tag_with_themes

WORDS, WORD_SAMPLE = 10_000, 50_000
LEAST_POOL, POOL_A_PICK = 250_000, 20
HALF_LIFT, LENGTH_POWER, COPY_ROOM = 3, 0.25, 2
OFFSET, FEW_PICKS = 2, 500
PARTITION_PICKS, LEAST_PARTITION = 5000, 100_000
BLOCK = 2_000_000  # the most posts whose words a thread holds at once


def _worded_sample(scope: Scope, most: int) -> Int64s:
    """The places of up to `most` evenly spread posts with a word. Only a shard at a time is looked at."""

    def worded(shard: Shard, rows: Int64s) -> Int64s:
        return np.flatnonzero(np.diff(shard.tokens.indptr)[rows])

    sizes, counts = np.array([(0, 0), *scope.map(lambda shard, rows: (len(rows), len(worded(shard, rows))))]).T
    ranks, starts, before = even_rows(int(counts.sum()), most), np.cumsum(sizes), np.cumsum(counts)
    parts = zip(scope.map(worded), np.split(ranks, np.searchsorted(ranks, before[1:-1])), starts, before, strict=False)
    return np.concatenate([start + places[own - earlier] for places, own, start, earlier in parts])


def _common_columns(job: Job, sample: Int64s) -> Int32s:
    """For each word of the corpus, its rank among the sample's `WORDS` commonest that are not stop words, or -1."""
    corpus = job.scope.corpus
    tokens = corpus.tokens(job.scope.rows_at(sample))
    words = renumbered(tokens, len(corpus.words))
    used = np.flatnonzero(Documents(tokens, corpus.words.take(words), job.stop_words).columns >= 0)
    common = used[np.argsort(-np.bincount(tokens.ids)[used], kind="stable")[:WORDS]]
    columns = np.full(len(corpus.words), -1, np.int32)
    columns[words[common]] = np.arange(len(common))
    return columns


def _word_sets(scope: Scope, places: Int64s, columns: Int32s) -> tuple[Csr, Int64s]:
    """Which columns each of these posts has, and how many words of any kind. The places rise."""

    def read(shard: Shard, rows: Int64s) -> Csr:
        with threads(1):
            return count_matrix(take_tokens(shard.tokens, rows), columns)

    report_progress("Counting words", 0, None)
    lengths = (scope := scope.only(places)).lengths()
    indices = np.empty(lengths.sum(), np.int32)  # the room that other words leave unwritten costs no memory
    indptr = join_rows(scope.map(read), len(places), indices)
    return Csr(indptr, indices[: indptr[-1]], np.empty(0, np.int32)), lengths


def _worth(counts: Floats) -> Floats:
    """n(z, w) / √n(z) · lift / (lift + HALF_LIFT) for counts by theme and word, where lift = p(w | z) / p(w)."""
    sizes, uses = counts.sum(axis=1, keepdims=True).clip(1), counts.sum(axis=0).clip(1)
    lift = counts * counts.sum() / (sizes * uses)
    worth: Floats = counts / np.sqrt(sizes) * lift / (lift + HALF_LIFT)
    return worth.ravel()


def _shortlist(job: Job, size: int) -> Int64s:
    """Up to `size` evenly spread posts that could have a gain, and up to half as many of the heaviest."""
    if job.candidates is None and job.weights is None:
        return _worded_sample(job.scope, size)
    rows = job.candidate_rows()
    rows = rows[job.lengths[rows] > 0]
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


def _pick(posts: Csr, given: Csr, worth: Floats, factors: Floats, k: int) -> Selection:
    """Each partition of the posts goes on from its own share of the `given` ones."""

    def pick(number: int, turns: int) -> Selection:
        rows, earlier = candidates[number::count], np.arange(number, done, count)
        parts = [take_rows(posts, rows), take_rows(given, earlier)]
        indices = np.empty(sum(len(part.indices) for part in parts), np.int32)
        matrix = Csr(join_rows(parts, len(rows) + len(earlier), indices), indices, posts.data)
        curve = np.log1p(1 / (np.arange(len(earlier) + turns + 1) + OFFSET * min(1, (done + k) / FEW_PICKS)))
        weights = np.concatenate([factors[rows], np.zeros(len(earlier))])
        found = Greedy(matrix, worth, weights, curve, given=len(rows) + np.arange(len(earlier))).take(turns)
        return Selection(rows[found.rows], found.gains)

    candidates, done = _without_spare_copies(posts, factors, k), len(given.indptr) - 1
    count = -(-k // max(PARTITION_PICKS, k * LEAST_PARTITION // len(candidates)))
    return pick_in_partitions(pick, k, count)


def topics(job: Job, k: int) -> Selection:
    """Maximize Σ worth(z, w) · ln(offset + the picks of theme z that have word w), over themes z and common words w.

    It reads a sample to fit on and a pool to pick from, the pool a block at a time, and no other post's words.
    """

    def tagged(places: Int64s) -> tuple[Csr, Int64s]:
        if np.array_equal(places, counted):
            return sample
        posts, lengths = _word_sets(job.scope, places, columns)
        tag_with_themes(posts, affinity)
        return posts, lengths

    def pick(number: int, turns: int) -> Selection:
        posts, lengths = tagged(places := pool[number::blocks])
        cost = np.sqrt(lengths) if job.per_word else np.diff(posts.indptr).clip(1) ** LENGTH_POWER
        factors = (1 if job.weights is None else job.weights[places]) / cost
        found = _pick(posts, tagged(job.given[number::blocks])[0], worth, factors, turns)
        return Selection(places[found.rows], found.gains)

    size = max(LEAST_POOL, POOL_A_PICK * k)
    counted, pool = _worded_sample(job.scope, min(size, BLOCK)), _shortlist(job, size)
    columns = _common_columns(job, spread(counted, WORD_SAMPLE))
    words, k = int(columns.max(initial=-1)) + 1, min(k, len(pool))
    if not words or not k:
        return Selection(pool[:k], np.zeros(k))

    sample = _word_sets(job.scope, counted, columns)
    affinity = fit_themes(sample[0], words, job.seed)
    tag_with_themes(sample[0], affinity)
    worth = _worth(column_sums(sample[0], affinity.size).reshape(-1, words))
    blocks = min(k, -(-len(pool) // BLOCK))
    return pick_in_partitions(pick, k, blocks)
