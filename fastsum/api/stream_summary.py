"""A summary of a range of a stream, picked from its focus posts."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import to_datetime
from fastsum._util.arrays import Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum.greedy.engine import Selection
from fastsum.io import open_source
from fastsum.methods.assign import assign_posts
from fastsum.methods.digest.picking import digest_posts
from fastsum.methods.digest.pool import Posts
from fastsum.methods.tcv_rank import rank_focus_posts
from fastsum.results.summary import Summary
from fastsum.stream.queries import FocusPool


def _digest(pool: FocusPool, k: int) -> Selection:
    texts, users, counts = pool.posts["text"].take, pool.posts["user"].take, pool.counts.astype(np.float64)
    return digest_posts(Posts(pool.corpus, pool.different()[0], texts, users, pool.weights, counts), k)


def _tcv_rank(pool: FocusPool, k: int) -> Selection:
    posts, counts = pool.different()
    picks = rank_focus_posts(pool.vectors, pool.places[posts], pool.clusters[posts], counts, k)
    return Selection(posts[picks.rows], picks.gains)


STREAM_METHODS: dict[str, Callable[[FocusPool, int], Selection]] = {"digest": _digest, "tcv-rank": _tcv_rank}


@dataclass(frozen=True)
class _Picked:
    pool: FocusPool
    picks: Int64s

    def posts(self, columns: Sequence[str]) -> pa.Table:
        return self.pool.posts.select(columns).take(self.picks)

    def counts(self) -> Int64s:
        if not len(self.picks):
            return np.empty(0, np.int64)
        nearest = assign_posts(self.pool.corpus, self.picks)
        return np.bincount(nearest + 1, self.pool.counts, len(self.picks) + 1)[1:].astype(np.int64)

    def assign(self) -> Int32s:
        raise InputError("a stream does not keep its posts, so it cannot assign them: use the ids that update returns")

    def write(self, path: str | os.PathLike[str], format: str | None) -> None:
        posts = self.pool.posts.take(self.picks[np.argsort(self.pool.rows[self.picks])])
        open_source(posts).write(np.arange(len(posts)), path, format)


def summarize_pool(pool: FocusPool, k: int, method: str, since: int | None, until: int | None) -> Summary:
    picks, notes = Selection(np.empty(0, np.int64), np.empty(0)), []
    if not pool.total:
        notes.append("There are no posts." if since is None and until is None else "There are no posts in this range.")
    elif not len(pool.rows) or not pool.corpus.width:
        notes.append("The stream has kept no post with a word to go by from this range: try a wider one.")
    else:
        picks = STREAM_METHODS[method](pool, min(k, len(pool.rows)))
    first = None if since is None else to_datetime(pool.covered.since)
    last = None if until is None else to_datetime(pool.covered.until)
    if since not in (None, pool.covered.since) or until not in (None, pool.covered.until):
        notes.append(
            "The picks are from the range asked for. The counts cover a wider one, as history is coarser here."
        )
    origin = _Picked(pool, picks.rows)
    return Summary(pool.rows[picks.rows], picks.gains, method, pool.total, origin, first, last, notes)
