"""Sparse graphs: the products of all pairs of a few rows, and PageRank for UserRank and LexRank."""

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Array, Floats
from fastsum.kernels.sparse import Csr, entry, frozen

DAMPING = 0.85
_MAX_STEPS = 200


@kernel
def spread_ranks(graph: Csr, ranks: Floats, out: Floats) -> None:
    """out[j] += Σ ranks[i] · graph[i, j] / Σ graph[i, :]. Linear in the links. One thread per `out`."""
    for node in range(len(ranks)):
        start, stop = np.uint64(graph.indptr[node]), np.uint64(graph.indptr[node + 1])
        total = 0.0 if len(graph.data) else float(stop - start)
        for weight in graph.data[start:stop]:
            total += weight
        share = ranks[node] / total if total > 0 else 0.0
        for at in range(start, stop):
            out[np.uint32(graph.indices[at])] += share * entry(graph, at)


@kernel
def add_products(rows: Csr, columns: Csr, products: Array) -> None:
    """products += rows · rowsᵀ, given `columns` = rowsᵀ. The sum of the columns' squared lengths in time."""
    for row in range(len(products)):
        out = products[row]
        for at in range(rows.indptr[row], rows.indptr[row + 1]):
            column = rows.indices[at]
            value = rows.data[at]
            for other in range(np.uint64(columns.indptr[column]), np.uint64(columns.indptr[column + 1])):
                out[np.uint32(columns.indices[other])] += value * columns.data[other]


def page_rank(graph: Csr, prior: Floats | None = None, tolerance: float = 1e-9) -> Floats:
    """The share of its time that a random walk spends at each node. The shares add up to 1.

    Row i of `graph` has the nodes that i links to, with the links' weights or no data. With probability `DAMPING` the
    walk follows a link, in proportion to its weight. Otherwise, or without links, it jumps in proportion to `prior`
    (evenly by default). Power iteration stops when the shares move by less than `tolerance` in all.
    """
    nodes = len(graph.indptr) - 1
    jump = np.full(nodes, 1 / max(nodes, 1)) if prior is None or not prior.any() else prior / prior.sum()
    graph = frozen(graph._replace(data=graph.data.astype(np.float64, copy=False)))
    ranks = jump
    for _ in range(_MAX_STEPS):
        before = ranks
        ranks = np.zeros(nodes)
        spread_ranks(graph, DAMPING * before, ranks)
        ranks += (1 - ranks.sum()) * jump
        if np.abs(ranks - before).sum() < tolerance:
            break
    return ranks
