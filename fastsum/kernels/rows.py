"""Take, sample and sum the rows of tokenized posts and of their matrices."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from fastsum._util.arrays import Array, Floats, Int64s, read_only
from fastsum._util.parallel import map_ranges, thread_count, thread_map
from fastsum.kernels.sparse import Csr, Tokens, add_column_sums, copy_rows, frozen

Rows = TypeVar("Rows", Tokens, Csr)

NO_TOKENS = Tokens(np.zeros(1, np.int64), np.empty(0, np.int32))
_FEW_ROWS = 1 << 17


def take_entries(indptr: Int64s, rows: Array, *arrays: Array) -> tuple[Array, ...]:
    """Return the `indptr` of these rows, and their entries in each array that is not empty."""
    taken = np.zeros(len(rows) + 1, np.int64)
    rows = read_only(np.ascontiguousarray(rows, np.int64))
    np.cumsum(indptr[1:].take(rows) - indptr.take(rows), out=taken[1:])
    entries = [np.empty(taken[-1] if len(values) else 0, values.dtype) for values in arrays]
    for values, out in zip(arrays, entries, strict=True):
        if len(out):
            copy_rows(read_only(indptr), read_only(values), rows, out)
    return taken, *entries


def take_tokens(tokens: Tokens, rows: Array) -> Tokens:
    return Tokens(*take_entries(tokens.indptr, rows, tokens.ids))


def take_rows(matrix: Csr, rows: Array) -> Csr:
    return Csr(*take_entries(matrix.indptr, rows, matrix.indices, matrix.data))


def join_rows(parts: Iterable[Tokens | Csr], rows: int, *entries: Array) -> Int64s:
    """Copy parts of `rows` rows in all into `entries`, and return their `indptr`."""

    indptr = np.zeros(rows + 1, np.int64)

    def placed() -> Iterator[tuple[Tokens | Csr, int, int]]:
        row = start = 0
        for part in parts:
            yield part, row, start
            row += len(part.indptr) - 1
            start += int(part.indptr[-1])

    def copy(task: tuple[Tokens | Csr, int, int]) -> None:
        part, row, start = task
        np.add(part.indptr[1:], start, out=indptr[row + 1 : row + len(part.indptr)])
        size = part.indptr[-1]
        for whole, array in zip(entries, part[1:], strict=False):
            whole[start : start + size] = array[:size]

    map_copies = thread_map if rows > _FEW_ROWS else map  # new memory is slow to touch, so threads share that
    for _ in map_copies(copy, placed()):
        pass
    return indptr


def stacked(parts: Sequence[Rows]) -> Rows:
    """Put one or more sets of tokens, or matrices, one below the other. Each `indptr` starts at 0."""
    size = sum(int(part.indptr[-1]) for part in parts)
    rows = sum(len(part.indptr) - 1 for part in parts)
    _, *fields = zip(*parts, strict=True)
    # A matrix whose entries are all 1 has no data, and keeps it so.
    entries = [np.empty(size if any(map(len, arrays)) else 0, arrays[0].dtype) for arrays in fields]
    indptr = join_rows(parts, rows, *entries)
    return type(parts[0])(indptr, *entries)


def row_of_entries(indptr: Int64s) -> Int64s:
    """Return the row that each stored entry is in."""
    return np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))


def column_sums(matrix: Csr, columns: int) -> Floats:
    """Sum each column. The entries must be whole numbers, so that the sums do not depend on the threads."""

    def add(start: int, stop: int) -> Floats:
        sums = np.zeros(columns)
        add_column_sums(frozen(matrix), start, stop, sums)
        return sums

    rows = len(matrix.indptr) - 1
    total, *others = map_ranges(add, rows, max(1 << 16, rows // min(thread_count(), 4) + 1))
    for sums in others:
        total += sums
    return total
