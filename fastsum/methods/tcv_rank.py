"""TCV-Rank (Shou et al., 2013): central posts of large clusters, unlike those picked already."""

import math

import numpy as np

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum._util.progress import report_progress
from fastsum.clusters.focus_sets import PartList, condense_cells, find_cells, focus_posts, pool_places
from fastsum.clusters.live import MAX_WEIGHT, MIN_WEIGHT, LiveClusters
from fastsum.clusters.tcv import Rules
from fastsum.corpus.tf_idf import tf_idf
from fastsum.greedy.engine import Selection, pick_in_partitions
from fastsum.kernels.rows import row_of_entries, take_rows
from fastsum.kernels.sparse import Csr
from fastsum.methods.graphs import add_products, page_rank
from fastsum.methods.job import Job

LINK_COSINE = 0.1
"""LexRank's graph links two posts if their cosine is above this."""
LAMBDA = 0.4
PARTITION_PICKS = 300
_POSTS_PER_CALL = 1 << 16


def _cosines(vectors: Csr) -> Array:
    """Return the cosine of every pair of rows, as a dense matrix."""
    size = len(vectors.indptr) - 1
    rows = row_of_entries(vectors.indptr)
    norms = np.sqrt(np.bincount(rows, np.square(vectors.data, dtype=np.float64), size))
    values = (vectors.data / norms[rows]).astype(np.float32)
    _, columns, column_lengths = np.unique(vectors.indices, return_inverse=True, return_counts=True)
    units = Csr(vectors.indptr, columns.astype(np.int32), values)
    by_column = np.argsort(columns, kind="stable")
    transposed = Csr(np.append(0, np.cumsum(column_lengths)), rows[by_column].astype(np.int32), values[by_column])
    cosines = np.zeros((size, size), np.float32)
    add_products(units, transposed, cosines)
    return cosines


def _lex_ranks(cosines: Array) -> Floats:
    """Return each post's LexRank, as a share of the highest."""
    size = len(cosines)
    links = np.flatnonzero(cosines > LINK_COSINE).astype(np.int32)
    indptr = np.searchsorted(links, np.arange(size + 1, dtype=np.int32) * size)
    ranks = page_rank(Csr(indptr, links % size, np.empty(0)), tolerance=1e-4)
    scaled: Floats = ranks / ranks.max()
    return scaled


def _pick(vectors: Csr, clusters: Int64s, relative_sizes: Floats, k: int) -> Selection:
    """Pick `k` posts, given each one's cluster and that cluster's size as a share of the largest."""
    cosines = _cosines(vectors)
    merits = LAMBDA * relative_sizes * _lex_ranks(cosines)
    best_first = np.argsort(-merits, kind="stable")
    _, firsts = np.unique(clusters[best_first], return_index=True)
    is_leader = np.zeros(len(merits), np.bool_)  # the best post of its cluster
    is_leader[best_first[firsts]] = True

    picks = Selection(np.empty(k, np.int64), np.empty(k))
    candidate_merits = np.where(is_leader, merits, -np.inf)
    cosines_to_picks = np.zeros(len(merits))
    for turn in range(k):
        if turn == len(firsts):
            candidate_merits = np.where(is_leader, -np.inf, merits)
        scores = candidate_merits - (1 - LAMBDA) / max(turn, 1) * cosines_to_picks
        pick = scores.argmax()
        picks.rows[turn] = pick
        picks.gains[turn] = scores[pick]
        candidate_merits[pick] = -np.inf
        cosines_to_picks += cosines[pick]
    return picks


def rank_focus_posts(vectors: Csr, rows: Int64s, clusters: Int64s, counts: Array, k: int) -> Selection:
    """Pick `k` of the posts whose vectors are `rows`, given each one's cluster and how many posts it stands for.

    Each pick has the highest λ · (its cluster's size / the largest) · LexRank − (1 − λ) · mean cosine to the picks,
    first among each cluster's best post. The result has positions in `rows`.
    """
    _, clusters = np.unique(clusters, return_inverse=True)
    sizes = np.bincount(clusters, counts)
    relative_sizes = sizes[clusters] / sizes.max()
    k = min(k, len(rows))
    partitions = math.ceil(k / PARTITION_PICKS)

    def pick_in(partition: int, picks: int) -> Selection:
        members = np.arange(partition, len(rows), partitions)
        found = _pick(take_rows(vectors, rows[members]), clusters[members], relative_sizes[members], picks)
        return Selection(members[found.rows], found.gains)

    return pick_in_partitions(pick_in, k, partitions)


def _cluster(vectors: Csr, words: int, weights: Floats) -> Int64s:
    """Return the id of each post's cluster after all merges."""
    clusters = LiveClusters(Rules())
    ids = np.empty(len(weights), np.int64)
    for start in range(0, len(ids), _POSTS_PER_CALL):
        report_progress("Clustering", start, len(ids))
        stop = min(start + _POSTS_PER_CALL, len(ids))
        piece = vectors._replace(indptr=vectors.indptr[start : stop + 1])
        ids[start:stop] = clusters.add(piece, words, times=np.zeros(stop - start), weights=weights[start:stop])
        clusters.prune()
    return clusters.lineage().resolve(ids)


def tcv_rank(job: Job, k: int) -> Selection:
    """Cluster the posts in order, as a stream with the whole file's IDF and no expiry, and rank the focus sets."""
    documents = job.documents
    weights = np.ones(len(documents))
    if job.weights is not None and job.weights.any():
        weights = (job.weights / job.weights.max()).clip(MIN_WEIGHT, MAX_WEIGHT)
    vectors = tf_idf(documents.matrix, 1 + documents.idf, logarithmic=True, dtype=np.float32)
    cluster_ids = _cluster(vectors, documents.width, weights)

    rows = np.arange(len(documents))
    candidates = rows if job.candidates is None else job.candidates
    parts = PartList(vectors)
    parts.records["n"] = 1
    parts.records["weight"] = weights
    parts.records["text"] = documents.first_copies
    parts.records["row"] = -1
    parts.records["row"][candidates] = candidates
    cells = find_cells(parts, rows, spans=np.zeros(len(rows), np.int64), clusters=cluster_ids)
    pool = condense_cells(parts, cells, pool_places(cells, k), documents.width)
    focus, counts = focus_posts(pool.records)
    picks = rank_focus_posts(pool.vectors, focus, pool.records["cluster"][focus], counts, k)
    return Selection(pool.records["row"][focus[picks.rows]], picks.gains)
