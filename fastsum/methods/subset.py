"""The subset on which a topic model learns what it would from the whole. docs/methods.md explains the steps."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Floats, Int32s, Int64s, spread
from fastsum._util.progress import progress, report_progress
from fastsum.corpus.copies import first_copies
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.documents import Documents, renumber_in_place
from fastsum.corpus.row_set import RowSet
from fastsum.corpus.scope import post_lengths
from fastsum.corpus.shard import Shard
from fastsum.greedy.engine import Greedy, Selection, pick_in_partitions
from fastsum.kernels.rows import NO_TOKENS, column_sums, stacked, take_rows
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.methods.job import Job
from fastsum.methods.pool import block_of, draw_pool, sample_with_words
from fastsum.methods.themes import fit_themes, tag_with_themes

MIN_POOL = 250_000
POOL_PER_PICK = 20
WORDS = 10_000  # the commonest, which are the only ones that count
WORD_SAMPLE = 50_000  # the posts that say which those are
HALF_LIFT = 3  # a word that is this much commoner in a theme than overall gets half of its weight
LENGTH_POWER = 0.25
COPY_ROOM = 2
OFFSET = 2
FEW_PICKS = 500  # below this the offset shrinks, so that a small subset spreads out
PARTITION_PICKS = 5000
MIN_PARTITION = 100_000
MAX_HELD_POSTS = 2_000_000  # whose words are in memory at once
_BLOCKS_AT_ONCE = 8  # a larger pool is cut this much finer, so that as many threads need no more memory than that


class _WordSets(NamedTuple):
    posts: Csr  # which of the common words each post has
    lengths: Int64s  # how many words of any kind it has


def _common_columns(job: Job, sample: Int64s) -> Int32s:
    """Return each word's rank among the sample's `WORDS` commonest that are not stop words, or -1."""
    corpus = job.scope.corpus
    tokens = corpus.tokens(job.scope.rows_at(sample))
    words = renumber_in_place(tokens, len(corpus.words))
    documents = Documents(tokens, corpus.words.take(words), job.stop_words)
    content_words = np.flatnonzero(documents.columns >= 0)
    uses = np.bincount(tokens.ids)[content_words]
    common = content_words[np.argsort(-uses, kind="stable")[:WORDS]]
    columns = np.full(len(corpus.words), -1, np.int32)
    columns[words[common]] = np.arange(len(common))
    return columns


def _read_shard(columns: Int32s, shard: Shard, rows: Int64s) -> tuple[Tokens, Int64s]:
    posts = count_matrix(shard.tokens_of(rows), columns)
    return Tokens(posts.indptr, posts.indices), post_lengths(shard, rows)


def _read_word_sets(row_set: RowSet, columns: Int32s) -> _WordSets:
    report_progress("Counting words", 0, None)
    parts = [(NO_TOKENS, np.empty(0, np.int64)), *row_set.map(partial(_read_shard, columns))]
    indptr, indices = stacked([posts for posts, _ in parts])
    lengths = np.concatenate([lengths for _, lengths in parts])
    return _WordSets(Csr(indptr, indices, data=np.empty(0, np.int32)), lengths)


def _feature_weights(counts: Floats) -> Floats:
    """Return n(z, w) / √n(z) · lift / (lift + HALF_LIFT) for counts by theme and word. Lift is p(w | z) / p(w)."""
    theme_sizes = counts.sum(axis=1, keepdims=True).clip(1)
    word_uses = counts.sum(axis=0).clip(1)
    lift = counts * counts.sum() / (theme_sizes * word_uses)
    weights: Floats = counts / np.sqrt(theme_sizes) * lift / (lift + HALF_LIFT)
    return weights.ravel()


def _without_spare_copies(posts: Csr, weights: Floats, k: int) -> Int64s:
    """Return the rows to keep. Posts with the same features keep `COPY_ROOM` times their share of k, heaviest first."""
    has_features = np.diff(posts.indptr) > 0
    first = first_copies(Tokens(posts.indptr, posts.indices))
    copies = np.bincount(first)
    room = -(-COPY_ROOM * k * copies // max(1, int(has_features.sum())))  # rounded up

    crowded = np.flatnonzero((copies > room)[first] & has_features)
    crowded = crowded[np.lexsort((-weights[crowded], first[crowded]))]
    groups = first[crowded]
    rank_in_group = np.arange(len(groups)) - np.searchsorted(groups, groups)
    is_kept = np.ones(len(weights), np.bool_)
    is_kept[crowded] = rank_in_group < room[groups]
    return np.flatnonzero(is_kept)


def _pick(posts: Csr, given: Csr, feature_weights: Floats, row_weights: Floats, k: int) -> Selection:
    """Pick greedily. Each partition of the posts goes on from its share of the `given` ones."""
    candidates = _without_spare_copies(posts, row_weights, k)
    given_count = len(given.indptr) - 1
    offset = OFFSET * min(1, (given_count + k) / FEW_PICKS)
    picks_per_partition = max(PARTITION_PICKS, k * MIN_PARTITION // len(candidates))
    partitions = math.ceil(k / picks_per_partition)

    def pick(number: int, turns: int) -> Selection:
        rows = candidates[number::partitions]
        earlier = np.arange(number, given_count, partitions)
        matrix = stacked([take_rows(posts, rows), take_rows(given, earlier)])
        weights = np.concatenate([row_weights[rows], np.zeros(len(earlier))])
        curve = np.log1p(1 / (np.arange(len(earlier) + turns + 1) + offset))
        greedy = Greedy(matrix, feature_weights, weights, curve, given=len(rows) + np.arange(len(earlier)))
        found = greedy.take(turns)
        return Selection(rows[found.rows], found.gains)

    return pick_in_partitions(pick, k, partitions)


class _PoolBlock(NamedTuple):
    """A part of the pool, with its share of the given posts and of the picks."""

    posts: RowSet
    weights: Floats | None
    given: RowSet
    k: int


@dataclass(frozen=True)
class _ThemeModel:
    """All that has been fitted. It can pick from a block in any process."""

    columns: Int32s
    affinity: Array
    feature_weights: Floats
    per_word: bool

    def _read_features(self, row_set: RowSet) -> _WordSets:
        word_sets = _read_word_sets(row_set, self.columns)
        tag_with_themes(word_sets.posts, self.affinity)
        return word_sets

    def pick(self, block: _PoolBlock, features: _WordSets | None = None) -> Selection:
        """Pass the `features` of the block's posts if they are at hand."""
        posts, lengths = features or self._read_features(block.posts)
        cost = np.sqrt(lengths) if self.per_word else np.diff(posts.indptr).clip(1) ** LENGTH_POWER
        row_weights = (1 if block.weights is None else block.weights) / cost
        given = self._read_features(block.given).posts
        return _pick(posts, given, self.feature_weights, row_weights, block.k)


def _fit(job: Job, sample: Int64s) -> tuple[_ThemeModel | None, _WordSets | None]:
    """Fit on the posts at these places, and return their features too. Both are None if they have no word to go by."""
    columns = _common_columns(job, spread(sample, WORD_SAMPLE))
    words = int(columns.max(initial=-1)) + 1
    if not words:
        return None, None
    word_sets = _read_word_sets(job.scope.only(sample).row_set, columns)
    affinity = fit_themes(word_sets.posts, words, job.seed)
    tag_with_themes(word_sets.posts, affinity)
    counts = column_sums(word_sets.posts, affinity.size).reshape(-1, words)
    return _ThemeModel(columns, affinity, _feature_weights(counts), job.per_word), word_sets


def _model_for(job: Job, pool: Int64s, pool_size: int) -> tuple[_ThemeModel | None, _WordSets | None]:
    """Return the job's model, and the pool's features if the fit has just read them.

    The model is fitted on an even sample of all the posts. So a later round, with other candidates, can use it again.
    """
    sample_size = min(pool_size, MAX_HELD_POSTS)
    is_pool_even = job.candidates is None and job.weights is None and pool_size == sample_size
    if is_pool_even:
        return _fit(job, pool)
    pool_features = None

    def fit_on_sample() -> _ThemeModel | None:
        nonlocal pool_features
        sample = sample_with_words(job.scope, sample_size)
        model, features = _fit(job, sample)
        if np.array_equal(pool, sample):
            pool_features = features
        return model

    model = job.models.get(job.scope, ("themes", sample_size), fit_on_sample)
    return model, pool_features


def _pool_block(job: Job, pool: Int64s, k: int, number: int, blocks: int) -> _PoolBlock:
    places = block_of(pool, number, blocks)
    return _PoolBlock(
        posts=job.scope.only(places).row_set,
        weights=None if job.weights is None else job.weights[places],
        given=job.scope.only(job.given[number::blocks]).row_set,
        k=len(range(number, k, blocks)),
    )


def _pick_in_blocks(job: Job, model: _ThemeModel, pool: Int64s, k: int) -> Selection:
    """Pick from a pool that is too large to hold. Its blocks take turns."""
    blocks = min(k, math.ceil(len(pool) * _BLOCKS_AT_ONCE / MAX_HELD_POSTS))
    tasks = (_pool_block(job, pool, k, number, blocks) for number in range(blocks))
    results = job.scope.row_set.run(model.pick, tasks)
    picks = Selection(np.empty(k, np.int64), np.empty(k))
    for number in range(blocks):
        with progress(None):
            found = next(results)
        picks.rows[number::blocks] = block_of(pool, number, blocks)[found.rows]
        picks.gains[number::blocks] = found.gains
        report_progress("Picking", number + 1, blocks)
    return picks


def topics(job: Job, k: int) -> Selection:
    """Maximize Σ weight(z, w) · ln(offset + the picks of theme z that have word w), over themes z and common words w.

    It reads a sample to fit on and a pool to pick from, and no other post's words.
    """
    pool_size = max(MIN_POOL, POOL_PER_PICK * k)
    pool = draw_pool(job, pool_size)
    model, features = _model_for(job, pool, pool_size)
    k = min(k, len(pool))
    if model is None or not k:
        return Selection(pool[:k], np.zeros(k))
    if len(pool) > MAX_HELD_POSTS:
        return _pick_in_blocks(job, model, pool, k)
    found = model.pick(_pool_block(job, pool, k, number=0, blocks=1), features)
    return Selection(pool[found.rows], found.gains)
