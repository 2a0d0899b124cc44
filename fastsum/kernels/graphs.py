"""Sparse graphs: link the rows of a matrix by cosine, and take a step of a random walk."""

import numpy as np

from fastsum.arrays import Floats
from fastsum.kernels.jit import kernel
from fastsum.kernels.sparse import Csr, entry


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
