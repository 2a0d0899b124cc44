"""Sparse graphs: the products of all pairs of a few rows, and a step of a random walk."""

import numpy as np

from fastsum.arrays import Array, Floats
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


@kernel
def add_products(rows: Csr, columns: Csr, products: Array) -> None:
    """products += rows · rowsᵀ, given `columns` = rowsᵀ. The sum of the columns' squared lengths in time."""
    for row in range(len(products)):
        out = products[row]
        for at in range(rows.indptr[row], rows.indptr[row + 1]):
            column, value = rows.indices[at], rows.data[at]
            for other in range(np.uint64(columns.indptr[column]), np.uint64(columns.indptr[column + 1])):
                out[np.uint32(columns.indices[other])] += value * columns.data[other]
