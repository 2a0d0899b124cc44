"""The default summary: posts that say what many posts say, each on a different point."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from fastsum.arrays import Floats, Int64s
from fastsum.kernels.sparse import Csr
from fastsum.selection.engine import Greedy, Selection, geometric_curve
from fastsum.selection.job import Job
from fastsum.text.corpus import Corpus
from fastsum.text.rows import even_rows, row_of_entries, take_tokens
from fastsum.text.stems import stem_numbers


def digest(job: Job, k: int) -> Selection:
    return digest_posts(job.corpus, k, job.texts, candidates=job.candidates, weights=job.row_weights())


def digest_posts(
    corpus: Corpus,
    k: int,
    texts: Callable[[Int64s], pa.Array | pa.ChunkedArray],
    *,
    counts: Floats | None = None,
    users: Callable[[Int64s], pa.Array | pa.ChunkedArray] | None = None,
    candidates: Int64s | None = None,
    weights: Floats | None = None,
) -> Selection:
    """Pick up to `k` rows of the corpus, of which no two are copies.

    `texts` and `users` fetch those columns for some rows, as an Arrow array's `take` does. Row i stands for
    `counts[i]` posts. `candidates` and `weights` are as in `Job`.
    """
    if candidates is None:
        candidates = np.flatnonzero((corpus.first_copies == np.arange(len(corpus))) & (corpus.lengths > 0))
    pool, sample = candidates[even_rows(len(candidates), max(20_000, 2 * k))], even_rows(len(corpus), 20_000)
    rows = np.union1d(pool, sample)
    tokens = take_tokens(corpus.tokens, rows)
    kept = corpus.columns[tokens.ids] >= 0
    words, places = np.unique(tokens.ids[kept], return_inverse=True)
    stems = stem_numbers(corpus.words.take(words), corpus.language).astype(np.int64)[places]
    post = row_of_entries(tokens.indptr)[kept]
    adjacent = post[1:] == post[:-1]
    pairs = ((stems[:-1] + 1) * len(words) + stems[1:])[adjacent]
    keys, terms = np.unique(np.concatenate([stems, pairs]), return_inverse=True)
    width = max(1, len(keys))
    post, terms = np.divmod(np.unique(np.concatenate([post, post[1:][adjacent]]) * width + terms), width)
    matrix = Csr(np.searchsorted(post, np.arange(len(rows) + 1)), terms.astype(np.int32), np.empty(0, np.int32))
    votes = np.isin(rows, sample) * (1.0 if counts is None else counts[rows])
    worth = np.bincount(terms, votes[post], width) * np.where(np.arange(width) < len(words), 1, 3)
    scale = None if weights is None else weights[rows]
    picks = Greedy(matrix, worth, scale, geometric_curve(0.5, k), candidates=np.searchsorted(rows, pool)).take(k)
    return Selection(rows[picks.rows], picks.gains)
