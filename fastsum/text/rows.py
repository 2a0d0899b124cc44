"""Take, sample and sum the rows of tokenized posts and of their matrices."""

from collections.abc import Iterable

import numpy as np

from fastsum.arrays import Array, Floats, Int64s
from fastsum.kernels.sparse import Csr, Tokens, add_column_sums, frozen
from fastsum.parallel import map_ranges, thread_count


def _positions(indptr: Int64s, rows: Array) -> tuple[Int64s, Int64s]:
    starts = indptr[rows]
    lengths = indptr[rows + 1] - starts
    taken = np.concatenate([[0], np.cumsum(lengths)])
    return taken, np.repeat(starts - taken[:-1], lengths) + np.arange(taken[-1])


def take_tokens(tokens: Tokens, rows: Array) -> Tokens:
    indptr, positions = _positions(tokens.indptr, rows)
    return Tokens(indptr, tokens.ids[positions])


def take_rows(matrix: Csr, rows: Array) -> Csr:
    indptr, positions = _positions(matrix.indptr, rows)
    return Csr(indptr, matrix.indices[positions], matrix.data[positions] if len(matrix.data) else matrix.data)


def join_rows(parts: Iterable[Tokens | Csr], rows: int, *entries: Array) -> Int64s:
    """Copy parts of `rows` rows in all into `entries`, which are then cut to size in place. Return their `indptr`."""
    indptr, row = np.zeros(rows + 1, np.int64), 0
    for own, *arrays in parts:
        start = indptr[row]
        indptr[row : row + len(own)], row = own + start, row + len(own) - 1
        for whole, array in zip(entries, arrays, strict=False):
            whole[start : indptr[row]] = array[: own[-1]]
    for whole in entries:
        whole.resize(indptr[-1], refcheck=False)
    return indptr


def row_of_entries(indptr: Int64s) -> Int64s:
    """The row that each stored entry is in."""
    return np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))


def column_sums(matrix: Csr, columns: int) -> Floats:
    """The sums of a matrix of whole numbers, which do not depend on how threads share the rows."""

    def add(start: int, stop: int) -> Floats:
        sums = np.zeros(columns)
        add_column_sums(frozen(matrix), start, stop, sums)
        return sums

    rows = len(matrix.indptr) - 1
    total, *others = map_ranges(add, rows, max(1 << 16, rows // min(thread_count(), 4) + 1))
    for sums in others:
        total += sums
    return total
