"""The subset on which a topic model learns what it would from the whole. docs/methods.md explains the constants."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Floats, Int32s, Int64s, even_rows, spread
from fastsum._util.progress import progress, report_progress
from fastsum.corpus.copies import first_copies
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.documents import Documents, renumbered
from fastsum.corpus.row_set import RowSet, ShardRows
from fastsum.corpus.scope import Scope, post_lengths
from fastsum.corpus.shard import SHARDS_PER_TASK, Shard
from fastsum.greedy.engine import Greedy, Selection, pick_in_partitions
from fastsum.kernels.rows import NO_TOKENS, column_sums, stacked, take_rows
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.methods.job import Job
from fastsum.methods.themes import fit_themes, tag_with_themes

WORDS, WORD_SAMPLE = 10_000, 50_000
LEAST_POOL, POOL_A_PICK = 250_000, 20
HALF_LIFT, LENGTH_POWER, COPY_ROOM = 3, 0.25, 2
OFFSET, FEW_PICKS = 2, 500
PARTITION_PICKS, LEAST_PARTITION = 5000, 100_000
BLOCK = 2_000_000  # the most posts whose words are held at once
_BLOCKS_AT_ONCE = 8  # a larger pool is cut this much finer, so that as many threads need no more memory than that
_RUN = 1024  # neighbours in the pool stay in one block, so that each block reads only its own part of an index


def _worded(shard: Shard, rows: Int64s) -> Int64s:
    return np.flatnonzero(post_lengths(shard, rows))


def _count_worded(shard: Shard, rows: Int64s) -> int:
    return int(np.count_nonzero(post_lengths(shard, rows)))


def _even_worded(total: int, most: int, task: tuple[ShardRows, int]) -> Array:
    """The places in a share of its part of the sample, given how many posts with a word come before it."""
    share, before = task
    places = _worded(share.shard, share.rows())
    own = places[even_rows(total, most, before, before + len(places)) - before]
    return own.astype(np.min_scalar_type(share.size - 1))


def _worded_sample(scope: Scope, most: int) -> Int64s:
    """The places of up to `most` evenly spread posts with a word. Only a shard at a time is looked at."""
    row_set, before = scope.row_set, np.cumsum([0, *scope.map(_count_worded)]).tolist()
    tasks, places, done = list(zip(row_set.parts, before, strict=False)), np.empty(min(most, before[-1]), np.int64), 0
    parts = row_set.run(partial(_even_worded, before[-1], most), tasks, SHARDS_PER_TASK)
    for own, start in zip(parts, row_set.starts, strict=False):
        places[done : done + len(own)], done = own + start, done + len(own)
    return places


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


def _read_sets(columns: Int32s, shard: Shard, rows: Int64s) -> tuple[Tokens, Int64s]:
    posts = count_matrix(shard.tokens_of(rows), columns)
    return Tokens(posts.indptr, posts.indices), post_lengths(shard, rows)


def _word_sets(row_set: RowSet, columns: Int32s) -> tuple[Csr, Int64s]:
    """Which columns each of these posts has, and how many words of any kind."""
    report_progress("Counting words", 0, None)
    parts = list(row_set.map(partial(_read_sets, columns)))
    indptr, indices = stacked([NO_TOKENS, *(posts for posts, _ in parts)])
    return Csr(indptr, indices, np.empty(0, np.int32)), np.concatenate([indptr[:0], *(own for _, own in parts)])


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
        matrix = stacked([take_rows(posts, rows), take_rows(given, earlier)])
        curve = np.log1p(1 / (np.arange(len(earlier) + turns + 1) + OFFSET * min(1, (done + k) / FEW_PICKS)))
        weights = np.concatenate([factors[rows], np.zeros(len(earlier))])
        found = Greedy(matrix, worth, weights, curve, given=len(rows) + np.arange(len(earlier))).take(turns)
        return Selection(rows[found.rows], found.gains)

    candidates, done = _without_spare_copies(posts, factors, k), len(given.indptr) - 1
    count = -(-k // max(PARTITION_PICKS, k * LEAST_PARTITION // len(candidates)))
    return pick_in_partitions(pick, k, count)


class _Block(NamedTuple):
    posts: RowSet
    weights: Floats | None
    given: RowSet
    turns: int


@dataclass(frozen=True)
class _Picker:
    """What has been fitted. Call it, in any process, for the picks of a block."""

    columns: Int32s
    affinity: Array
    worth: Floats
    per_word: bool

    def _tagged(self, row_set: RowSet) -> tuple[Csr, Int64s]:
        posts, lengths = _word_sets(row_set, self.columns)
        tag_with_themes(posts, self.affinity)
        return posts, lengths

    def __call__(self, block: _Block, tagged: tuple[Csr, Int64s] | None = None) -> Selection:
        posts, lengths = tagged or self._tagged(block.posts)
        cost = np.sqrt(lengths) if self.per_word else np.diff(posts.indptr).clip(1) ** LENGTH_POWER
        factors = (1 if block.weights is None else block.weights) / cost
        return _pick(posts, self._tagged(block.given)[0], self.worth, factors, block.turns)


def _fit(job: Job, counted: Int64s) -> tuple[_Picker | None, tuple[Csr, Int64s] | None]:
    """Fit on the posts at these places, and return them tagged too. Both are None if they have no word to go by."""
    columns = _common_columns(job, spread(counted, WORD_SAMPLE))
    if not (words := int(columns.max(initial=-1)) + 1):
        return None, None
    posts, lengths = _word_sets(job.scope.only(counted).row_set, columns)
    affinity = fit_themes(posts, words, job.seed)
    tag_with_themes(posts, affinity)
    worth = _worth(column_sums(posts, affinity.size).reshape(-1, words))
    return _Picker(columns, affinity, worth, job.per_word), (posts, lengths)


def _dealt(pool: Int64s, number: int, blocks: int) -> Int64s:
    """A block's share of the pool: as many places as in `pool[number::blocks]`, in runs."""
    head = len(pool) - len(pool) % (blocks * _RUN)
    return np.concatenate([pool[:head].reshape(-1, blocks, _RUN)[:, number].ravel(), pool[head + number :: blocks]])


def topics(job: Job, k: int) -> Selection:
    """Maximize Σ worth(z, w) · ln(offset + the picks of theme z that have word w), over themes z and common words w.

    It reads a sample to fit on and a pool to pick from, the pool a block at a time, and no other post's words.
    """

    def block(number: int) -> _Block:
        places, given = _dealt(pool, number, blocks), scope.only(job.given[number::blocks])
        weights = None if job.weights is None else job.weights[places]
        return _Block(scope.only(places).row_set, weights, given.row_set, len(range(number, k, blocks)))

    scope, size = job.scope, max(LEAST_POOL, POOL_A_PICK * k)
    pool, sample, key = _shortlist(job, size), None, ("themes", min(size, BLOCK))
    if key not in (fitted := {} if job.fitted is None else job.fitted):
        is_plain = job.candidates is None and job.weights is None and size <= BLOCK
        fitted[key], sample = _fit(job, counted := pool if is_plain else _worded_sample(scope, min(size, BLOCK)))
        sample = sample if np.array_equal(pool, counted) else None
    pick, k = fitted[key], min(k, len(pool))
    if pick is None or not k:
        return Selection(pool[:k], np.zeros(k))

    if (blocks := 1 if len(pool) <= BLOCK else min(k, -(-len(pool) * _BLOCKS_AT_ONCE // BLOCK))) == 1:
        found = pick(block(0), sample)
        return Selection(pool[found.rows], found.gains)
    del sample
    picks, results = Selection(np.empty(k, np.int64), np.empty(k)), scope.row_set.run(pick, map(block, range(blocks)))
    for number in range(blocks):
        with progress(None):
            found = next(results)
        picks.rows[number::blocks], picks.gains[number::blocks] = _dealt(pool, number, blocks)[found.rows], found.gains
        report_progress("Picking", number + 1, blocks)
    return picks
