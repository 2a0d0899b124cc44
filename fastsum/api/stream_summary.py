"""A summary of a range of a stream, picked from its focus posts."""

from collections.abc import Callable

import numpy as np

from fastsum._util.arguments import to_datetime
from fastsum._util.arrays import Int64s
from fastsum.greedy.engine import Selection
from fastsum.io import COLUMNS
from fastsum.methods.assign import assign_posts
from fastsum.methods.digest.picking import digest_posts
from fastsum.methods.digest.pool import Posts
from fastsum.methods.tcv_rank import rank_focus_posts
from fastsum.results.summary import Summary, Tally
from fastsum.stream.queries import FocusPool


def _digest(pool: FocusPool, k: int) -> Selection:
    texts, users, counts = pool.posts["text"].take, pool.posts["user"].take, pool.counts.astype(np.float64)
    return digest_posts(Posts(pool.corpus, pool.different()[0], texts, users, pool.weights, counts), k)


def _tcv_rank(pool: FocusPool, k: int) -> Selection:
    posts, counts = pool.different()
    picks = rank_focus_posts(pool.vectors, pool.places[posts], pool.clusters[posts], counts, k)
    return Selection(posts[picks.rows], picks.gains)


STREAM_METHODS: dict[str, Callable[[FocusPool, int], Selection]] = {"digest": _digest, "tcv-rank": _tcv_rank}


def _tally(pool: FocusPool, picks: Int64s) -> Tally:
    nearest = assign_posts(pool.corpus, picks) if len(picks) else np.full(len(pool.counts), -1)
    counts = np.bincount(nearest + 1, pool.counts, len(picks) + 1)[1:].astype(np.int64)
    return Tally(counts, None, [[] for _ in picks])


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
    posts, tally = pool.posts.select(COLUMNS).take(picks.rows), _tally(pool, picks.rows)
    return Summary(pool.rows[picks.rows], picks.gains, method, pool.total, posts, tally, None, first, last, notes)
