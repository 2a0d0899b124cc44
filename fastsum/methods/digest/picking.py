"""The default summary: posts that say what many posts say, each on a different point. See docs/methods.md."""

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.progress import progress, report_progress
from fastsum.greedy.engine import Greedy, Selection, geometric_curve
from fastsum.kernels.rows import take_rows
from fastsum.methods.digest.overlap import NEAR_COPY, new_overlaps, raise_overlaps
from fastsum.methods.digest.pool import Pool, Posts, gather_pool, sample_size
from fastsum.methods.digest.terms import Terms, weigh_terms
from fastsum.methods.job import Job

SATURATION = 0.5
PICKS_AN_ACCOUNT = 5  # an account has one pick, and one more for every this many picks, before it is held back
LONGEST_SHORTLIST = 1 << 18  # unless k asks for more
_GROWTH = 8  # a round adds one pick for every this many made
_ROWS_A_CALL = 1 << 16


def digest(job: Job, k: int) -> Selection:
    def users(rows: Int64s) -> pa.ChunkedArray:
        return job.scope.take(rows, ["user"])["user"]

    def texts(rows: Int64s) -> pa.ChunkedArray:
        return job.scope.take(rows, ["text"])["text"]

    candidates = np.flatnonzero(job.documents.lengths) if job.candidates is None else job.candidates
    picks = digest_posts(Posts(job.documents, candidates, texts, users, job.weights), k, per_word=job.per_word)
    if len(picks.rows) < k and len(candidates) > max(LONGEST_SHORTLIST, 3 * k):
        job.note("Nearly all posts are near-copies. Only a sample of them was searched for the few that are not.")
    return picks


def digest_posts(posts: Posts, k: int, *, per_word: bool = False) -> Selection:
    """Pick `k` of the candidates, or fewer where more would be near-copies."""
    corpus, candidates = posts.corpus, posts.candidates
    if not len(candidates):
        return Selection(np.empty(0, np.int64), np.empty(0))
    size = max(sample_size(corpus) // 4, 3 * k)
    while True:
        pool = gather_pool(posts, size)
        picks = _pick(pool, weigh_terms(corpus, pool, per_word), k)
        if len(picks.rows) == k or size >= min(len(candidates), LONGEST_SHORTLIST):
            return Selection(pool.rows[picks.rows], picks.gains)
        size = min(8 * size, LONGEST_SHORTLIST)


def _pick(pool: Pool, terms: Terms, k: int) -> Selection:
    """Run the engine in rounds. Between them, posts lose weight for resembling a pick or sharing its account."""
    overlaps, worth = new_overlaps(terms.words), terms.worth.copy()
    left, merits = np.flatnonzero(pool.weights >= 0), terms.merits * pool.weights.clip(0)
    by_account = np.zeros(pool.accounts.max() + 2)  # the last is for the unknown account, and stays 0
    rounds, count = [Selection(np.empty(0, np.int64), np.empty(0))], 0
    while count < k and len(left):
        report_progress("Picking", count, k)
        excess = (by_account[pool.accounts] - count // PICKS_AN_ACCOUNT).clip(0)
        factors = merits * (1 - overlaps.highest) / (1 + excess) ** 3
        size = max(1, count // _GROWTH)
        with progress(None):
            engine = Greedy(terms.matrix, worth, factors, geometric_curve(SATURATION, size), candidates=left)
            rows, gains = engine.take(min(size, k - count))
        left = np.delete(left, np.searchsorted(left, rows))

        overlaps.latest.fill(-1)
        raise_overlaps(overlaps, rows, NEAR_COPY)
        different = overlaps.highest[rows] <= NEAR_COPY
        rounds.append(picks := Selection(rows[different], gains[different]))
        count += len(picks.rows)
        for start in range(0, len(left) if count < k else 0, _ROWS_A_CALL):
            raise_overlaps(overlaps, left[start : start + _ROWS_A_CALL], -1.0)
        left = left[overlaps.highest[left] <= NEAR_COPY]
        np.multiply.at(worth, take_rows(terms.matrix, picks.rows).indices, SATURATION)
        np.add.at(by_account, pool.accounts[picks.rows], pool.accounts[picks.rows] >= 0)
    return Selection(*map(np.concatenate, zip(*rounds, strict=True)))
