"""The pool of a subset: an even sample of the posts that could be picked, and how a large one is cut into blocks."""

from functools import partial

import numpy as np

from fastsum._util.arrays import Array, Int64s, even_rows, spread
from fastsum.corpus.row_set import ShardRows
from fastsum.corpus.scope import Scope, post_lengths
from fastsum.corpus.shard import SHARDS_PER_TASK, Shard
from fastsum.methods.job import Job

_RUN = 1024  # neighbours in the pool stay in one block, so that each block reads only its own part of an index


def _count_posts_with_words(shard: Shard, rows: Int64s) -> int:
    return int(np.count_nonzero(post_lengths(shard, rows)))


def _sample_shard(total: int, size: int, task: tuple[ShardRows, int]) -> Array:
    """Return one shard's part of a sample of `size` from the `total` posts that have a word.

    The task has the shard's rows, and the number of such posts in the shards before it.
    """
    part, before = task
    places = np.flatnonzero(post_lengths(part.shard, part.rows()))
    sampled = even_rows(total, size, start=before, stop=before + len(places))
    return places[sampled - before].astype(np.min_scalar_type(part.size - 1))


def sample_with_words(scope: Scope, size: int) -> Int64s:
    """Return the places of up to `size` evenly spread posts that have a word. It looks at one shard at a time."""
    row_set = scope.row_set
    *before, total = np.cumsum([0, *scope.map(_count_posts_with_words)]).tolist()
    tasks = list(zip(row_set.parts, before, strict=True))
    samples = row_set.run(partial(_sample_shard, total, size), tasks, SHARDS_PER_TASK)
    places = np.empty(min(size, total), np.int64)
    done = 0
    for sample, start in zip(samples, row_set.starts, strict=False):
        places[done : done + len(sample)] = sample + start
        done += len(sample)
    return places


def draw_pool(job: Job, size: int) -> Int64s:
    """Return up to `size` evenly spread posts that could have a gain, and up to half as many of the heaviest."""
    if job.candidates is None and job.weights is None:
        return sample_with_words(job.scope, size)
    rows = job.candidate_rows()
    rows = rows[job.lengths[rows] > 0]
    if job.weights is None:
        return spread(rows, size)
    rows = rows[job.weights[rows] > 0]
    if len(rows) <= size:
        return rows
    weights = job.weights[rows]
    rank = -(size // 2) - 1
    is_drawn = weights > np.partition(weights, rank)[rank]
    is_drawn[even_rows(len(rows), size)] = True
    return np.compress(is_drawn, rows)


def block_of(pool: Int64s, number: int, blocks: int) -> Int64s:
    """Return one block of the pool. It has as many places as `pool[number::blocks]`, but in runs of neighbours."""
    in_runs = len(pool) - len(pool) % (blocks * _RUN)
    runs = pool[:in_runs].reshape(-1, blocks, _RUN)[:, number]
    return np.concatenate([runs.ravel(), pool[in_runs + number :: blocks]])
