"""Drive the TCV kernels from your own vectors, inside your own compiled function."""

import numba
import numpy as np

from fastsum.kernels import Csr, Rules, add_posts, grow_clusters, new_clusters


@numba.njit
def cluster_rows(vectors, columns, times, rules):
    """Each row's cluster after all merges. `vectors` is a `Csr` of positive values."""
    clusters = new_clusters(rules, columns)
    ids, weights, done = np.empty(len(times), np.int64), np.ones(len(times)), 0
    while done < len(ids):
        clusters = grow_clusters(clusters, columns, vectors.indptr[done + 1] - vectors.indptr[done])
        done = add_posts(clusters, vectors, times, weights, ids, done)
    for row in range(len(ids)):
        while ids[row] >= 0 and clusters.merged_into[ids[row]] != ids[row]:
            ids[row] = clusters.merged_into[ids[row]]
    return ids


def test_rows_with_columns_in_common_are_clustered_together():
    rng = np.random.default_rng(0)
    groups = rng.integers(4, size=400)
    columns = np.column_stack([2 * groups, 2 * groups + 1, 8 + np.arange(400)]).astype(np.int32)
    vectors = Csr(np.arange(0, 1201, 3), columns.ravel(), rng.uniform(1, 2, 1200).astype(np.float32))

    ids = cluster_rows(vectors, 408, np.arange(400.0), Rules(max_clusters=8))

    assert len(set(ids)) == len(set(zip(ids, groups, strict=True))) == 4
