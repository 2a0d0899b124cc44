"""Products of a sparse matrix of posts with dense float32 tables. Each adds in one fixed order, on any threads."""

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._jit.rows import COLUMNS, add_rows
from fastsum._util.arrays import Array, Int32s
from fastsum._util.parallel import map_ranges
from fastsum.kernels.sparse import Csr, frozen

_ROWS_PER_CALL = 1 << 12


@kernel
def multiply(matrix: Csr, table: Array, out: Array) -> None:
    """out = matrix · table, whose width is a multiple of `COLUMNS`. Costs entries × that width."""
    for row in range(len(out)):
        start, stop = matrix.indptr[row], matrix.indptr[row + 1]
        add_rows(table, out.shape[1], matrix.indices[start:], matrix.data[start:], stop - start, out[row])


@kernel
def transpose_rows(matrix: Csr, ends: Array, out: Csr) -> None:
    """Write the transpose to `out`, whose `indptr` is given. `ends` starts as a copy of that. Linear."""
    for row in range(len(matrix.indptr) - 1):
        for at in range(np.uint64(matrix.indptr[row]), np.uint64(matrix.indptr[row + 1])):
            word = np.uint32(matrix.indices[at])
            end = np.uint64(ends[word])
            out.indices[end] = row
            out.data[end] = matrix.data[at]
            ends[word] += 1


@kernel
def add_by_label(matrix: Csr, labels: Int32s, weights: Array, sums: Array) -> None:
    """sums[w, labels[t]] += weights[t] · matrix[t, w], for each row t whose label is not negative. Linear."""
    for row in range(len(labels)):
        if labels[row] >= 0:
            for at in range(np.uint64(matrix.indptr[row]), np.uint64(matrix.indptr[row + 1])):
                sums[np.uint32(matrix.indices[at]), np.uint32(labels[row])] += weights[row] * matrix.data[at]


def floats(values: Array) -> Array:
    return np.ascontiguousarray(values, np.float32)


def with_values(matrix: Csr, values: Array | None = None) -> Csr:
    """Return the same entries with these values, or with ones, in the form that the kernels here take."""
    data = np.ones(len(matrix.indices), np.float32) if values is None else floats(values)
    return frozen(matrix._replace(data=data))


def padded(table: Array) -> Array:
    """Return the table in float32, with columns of zeros up to a multiple of `COLUMNS`."""
    missing = -table.shape[1] % COLUMNS
    if not missing:
        return floats(table)
    wide = np.zeros((len(table), table.shape[1] + missing), np.float32)
    wide[:, : table.shape[1]] = table
    return wide


def row_range(matrix: Csr, start: int, stop: int) -> Csr:
    """Return some rows, without a copy."""
    return Csr(matrix.indptr[start : stop + 1], matrix.indices, matrix.data)


def product(matrix: Csr, table: Array) -> Array:
    """Return matrix · table, in float32."""

    def multiply_range(start: int, stop: int) -> None:
        multiply(row_range(matrix, start, stop), wide, out[start:stop])

    wide = padded(table)
    out = np.empty((len(matrix.indptr) - 1, wide.shape[1]), np.float32)
    map_ranges(multiply_range, len(out), _ROWS_PER_CALL)
    return out[:, : table.shape[1]]


def transposed(matrix: Csr, width: int) -> Csr:
    """Return the transpose of a matrix that has `width` columns."""
    indptr = np.zeros(width + 1, np.int64)
    np.cumsum(np.bincount(matrix.indices, minlength=width), out=indptr[1:])
    out = Csr(indptr, np.empty_like(matrix.indices), np.empty_like(matrix.data))
    transpose_rows(matrix, indptr.copy(), out)
    return frozen(out)


def sums_by_label(matrix: Csr, labels: Int32s, weights: Array, shape: tuple[int, int]) -> Array:
    """Return the weighted sum of each label's rows, as a column."""
    sums = np.zeros(shape, np.float32)
    add_by_label(matrix, labels, floats(weights), sums)
    return sums


def unit_rows(vectors: Array) -> Array:
    """Scale rows to length 1, in place. Rows of zeros stay so."""
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]
    return vectors
