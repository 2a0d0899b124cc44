"""PageRank on a sparse graph: UserRank on follows, and LexRank on the cosines of posts."""

import numpy as np

from fastsum.arrays import Floats
from fastsum.kernels.graphs import spread_ranks
from fastsum.kernels.sparse import Csr, frozen

DAMPING = 0.85
_MOST_STEPS = 200


def page_rank(graph: Csr, prior: Floats | None = None, tolerance: float = 1e-9) -> Floats:
    """The share of its time that a random walk spends at each node. The shares add up to 1.

    Row i of `graph` has the nodes that i links to, with the links' weights or no data. With probability `DAMPING` the
    walk follows a link, in proportion to its weight. Otherwise, or without links, it jumps in proportion to `prior`
    (evenly by default). Power iteration stops when the shares move by less than `tolerance` in all.
    """
    nodes = len(graph.indptr) - 1
    jump = np.full(nodes, 1 / max(nodes, 1)) if prior is None or not prior.any() else prior / prior.sum()
    graph, ranks = frozen(graph._replace(data=graph.data.astype(np.float64, copy=False))), jump
    for _ in range(_MOST_STEPS):
        before, ranks = ranks, np.zeros(nodes)
        spread_ranks(graph, DAMPING * before, ranks)
        ranks += (1 - ranks.sum()) * jump
        if np.abs(ranks - before).sum() < tolerance:
            break
    return ranks
