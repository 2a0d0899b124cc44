"""A CSR matrix as plain arrays, and the checks and sums over it."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import prefetch
from fastsum._util.arrays import Array, Floats, Int32s, Int64s, read_only


class Csr(NamedTuple):
    """Row i has the columns `indices[indptr[i]:indptr[i + 1]]`, each once. Empty `data` means that every entry is 1."""

    indptr: Int64s
    indices: Int32s
    data: Array


class Tokens(NamedTuple):
    """Post i is the words numbered `ids[indptr[i]:indptr[i + 1]]`, in reading order."""

    indptr: Int64s
    ids: Int32s


def frozen(matrix: Csr) -> Csr:
    """The form in which fastsum passes a matrix to kernels, so that each compiles once."""
    return Csr(read_only(matrix.indptr), read_only(matrix.indices), read_only(matrix.data))


@step
def entry(matrix: Csr, at: int) -> float:
    return np.float64(matrix.data[at]) if len(matrix.data) else 1.0


@step
def row_dot(matrix: Csr, row: int, values: Floats) -> float:
    """Σ matrix[row, w] · values[w], added in stored order, as SciPy's product does."""
    total = 0.0
    start, stop = np.uint64(matrix.indptr[row]), np.uint64(matrix.indptr[row + 1])
    if len(matrix.data):
        for at in range(start, stop):
            total += matrix.data[at] * values[np.uint32(matrix.indices[at])]
    else:
        for at in range(start, stop):
            total += values[np.uint32(matrix.indices[at])]
    return total


@step
def prefetch_row(matrix: Csr, row: int) -> None:
    first, last = matrix.indptr[row], matrix.indptr[row + 1] - 1
    prefetch(matrix.indices, first)
    prefetch(matrix.indices, last)
    if len(matrix.data):
        prefetch(matrix.data, first)
        prefetch(matrix.data, last)


@kernel
def add_column_sums(matrix: Csr, start: int, stop: int, sums: Floats) -> None:
    """Add rows `start` to `stop` to `sums`. Linear in their entries. One thread per `sums`."""
    for at in range(np.uint64(matrix.indptr[start]), np.uint64(matrix.indptr[stop])):
        sums[np.uint32(matrix.indices[at])] += entry(matrix, at)


@kernel
def survey_rows(matrix: Csr, columns: int, start: int, stop: int) -> tuple[int, int, int, int]:
    """Count, in rows `start` to `stop`, the columns out of range, the columns that do not rise within their row, the
    values that are negative or not finite, and the values other than 1. `indptr` must be sound. Any number of threads.
    """
    first, last = matrix.indptr[start], matrix.indptr[stop]
    outside = falls = unfit = not_one = 0
    for at in range(np.uint64(first), np.uint64(last)):
        outside += int((matrix.indices[at] < 0) | (matrix.indices[at] >= columns))
        unfit += int(not (matrix.data[at] >= 0) & (matrix.data[at] < np.inf))
        not_one += int(matrix.data[at] != 1)
    for at in range(np.uint64(first + 1), np.uint64(last)):
        falls += int(matrix.indices[at] <= matrix.indices[at - np.uint64(1)])
    for row in range(start, stop):
        at = matrix.indptr[row]
        if first < at < matrix.indptr[row + 1]:
            falls -= int(matrix.indices[at] <= matrix.indices[at - 1])
    return outside, falls, unfit, not_one


@kernel
def copy_rows(indptr: Int64s, values: Array, rows: Int64s, out: Array) -> None:
    """Copy the entries of these rows to `out`, one row after another. Linear in them. Threads need their own `out`."""
    done = np.uint64(0)
    for i in range(len(rows)):
        prefetch(values, indptr[np.uint64(rows[min(i + 8, len(rows) - 1)])])
        start, stop = np.uint64(indptr[np.uint64(rows[i])]), np.uint64(indptr[np.uint64(rows[i] + 1)])
        for at in range(stop - start):
            out[done + at] = values[start + at]
        done += stop - start
