"""TCV-Rank (Shou et al., 2013): central posts of large clusters, unlike those picked already."""

import numpy as np

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum._util.progress import report_progress
from fastsum.clusters.focus_sets import PartList, condense_cells, find_cells, pool_places, stand_ins
from fastsum.clusters.live import HEAVIEST, LIGHTEST, LiveClusters
from fastsum.clusters.tcv import Rules
from fastsum.corpus.tf_idf import tf_idf
from fastsum.greedy.engine import Selection, pick_in_partitions
from fastsum.kernels.rows import row_of_entries, take_rows
from fastsum.kernels.sparse import Csr
from fastsum.methods.graphs import add_products, page_rank
from fastsum.methods.job import Job

LINKED = 0.1
LAMBDA = 0.4
PARTITION_PICKS = 300
_POSTS_A_CALL = 1 << 16


def _cosines(vectors: Csr) -> Array:
    size, row = len(vectors.indptr) - 1, row_of_entries(vectors.indptr)
    norms = np.sqrt(np.bincount(row, np.square(vectors.data, dtype=np.float64), size))
    values, order = (vectors.data / norms[row]).astype(np.float32), np.argsort(vectors.indices, kind="stable")
    _, column, lengths = np.unique(vectors.indices, return_inverse=True, return_counts=True)
    columns = Csr(np.concatenate([[0], np.cumsum(lengths)]), row[order].astype(np.int32), values[order])
    cosines = np.zeros((size, size), np.float32)
    add_products(Csr(vectors.indptr, column.astype(np.int32), values), columns, cosines)
    return cosines


def _lex_ranks(cosines: Array) -> Floats:
    size, links = len(cosines), np.flatnonzero(cosines > LINKED).astype(np.int32)
    graph = Csr(np.searchsorted(links, np.arange(size + 1, dtype=np.int32) * size), links % size, np.empty(0))
    ranks = page_rank(graph, tolerance=1e-4)
    scaled: Floats = ranks / ranks.max()
    return scaled


def _rank(vectors: Csr, clusters: Int64s, shares: Floats, k: int) -> Selection:
    cosines = _cosines(vectors)
    worth = LAMBDA * shares * _lex_ranks(cosines)
    order = np.argsort(-worth, kind="stable")
    leaders = order[np.unique(clusters[order], return_index=True)[1]]
    open_worth, likeness = np.full(len(worth), -np.inf), np.zeros(len(worth))
    open_worth[leaders] = worth[leaders]
    picks = Selection(np.empty(k, np.int64), np.empty(k))
    for turn in range(k):
        if turn == len(leaders):
            open_worth = worth.copy()
            open_worth[leaders] = -np.inf
        scores = open_worth - (1 - LAMBDA) / max(turn, 1) * likeness
        picks.rows[turn] = pick = scores.argmax()
        picks.gains[turn], open_worth[pick] = scores[pick], -np.inf
        likeness += cosines[pick]
    return picks


def rank_focus_posts(vectors: Csr, rows: Int64s, clusters: Int64s, counts: Array, k: int) -> Selection:
    """Pick `k` of the posts whose vectors are `rows`, given each one's cluster and how many posts it stands for.

    Each pick has the highest λ · (its cluster's size / the largest) · LexRank − (1 − λ) · mean cosine to the picks,
    first among each cluster's best post. The result has positions in `rows`.
    """

    def pick(number: int, turns: int) -> Selection:
        own = np.arange(number, len(rows), count)
        found = _rank(take_rows(vectors, rows[own]), cluster[own], sizes[cluster[own]] / sizes.max(), turns)
        return Selection(own[found.rows], found.gains)

    cluster = np.unique(clusters, return_inverse=True)[1]
    sizes, k = np.bincount(cluster, counts), min(k, len(rows))
    count = -(-k // PARTITION_PICKS)
    return pick_in_partitions(pick, k, count)


def _cluster(vectors: Csr, words: int, weights: Floats) -> Int64s:
    clusters, pieces = LiveClusters(Rules()), []
    for start in range(0, len(weights), _POSTS_A_CALL):
        report_progress("Clustering", start, len(weights))
        shares = weights[start : start + _POSTS_A_CALL]
        posts = vectors._replace(indptr=vectors.indptr[start : start + len(shares) + 1])
        pieces.append(clusters.add(posts, words, np.zeros(len(shares)), shares))
        clusters.prune()
    return clusters.lineage().resolve(np.concatenate(pieces))


def tcv_rank(job: Job, k: int) -> Selection:
    """Cluster the posts in order, as a stream with the whole file's IDF and no expiry, and rank the focus sets."""
    corpus, weights = job.documents, np.ones(len(job.documents))
    if job.weights is not None and job.weights.any():
        weights = (job.weights / job.weights.max()).clip(LIGHTEST, HEAVIEST)
    vectors = tf_idf(corpus.matrix, 1 + corpus.idf, logarithmic=True, dtype=np.float32)
    posts, everything = PartList(vectors), np.arange(len(corpus))
    candidates = everything if job.candidates is None else job.candidates
    posts.records["n"], posts.records["weight"], posts.records["row"] = 1, weights, -1
    posts.records["row"][candidates], posts.records["text"] = candidates, corpus.first_copies
    cells = find_cells(posts, everything, np.zeros(len(corpus), np.int64), _cluster(vectors, corpus.width, weights))
    pool = condense_cells(posts, cells, pool_places(cells, k), corpus.width, PartList())
    focus, counts = stand_ins(pool.records)
    picks = rank_focus_posts(pool.vectors, focus, pool.records["cluster"][focus], counts, k)
    return Selection(pool.records["row"][focus[picks.rows]], picks.gains)
