"""Names for the array types in signatures, and small operations on arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Floats: TypeAlias = NDArray[np.float64]
Int32s: TypeAlias = NDArray[np.int32]
Int64s: TypeAlias = NDArray[np.int64]

_GOLDEN = (5**0.5 - 1) / 2


def read_only(array: Array) -> Array:
    """Return a read-only view. Numba compiles a kernel again for each mix of writable and read-only arguments."""
    view = array.view()
    view.setflags(write=False)
    return view


def distinct(numbers: Array) -> Array:
    """Return the different whole numbers, rising. `np.unique` hashes them, which is far slower than sorting."""
    rising = np.sort(numbers, axis=None)
    is_first = np.ones(len(rising), np.bool_)
    is_first[1:] = rising[1:] != rising[:-1]
    return np.compress(is_first, rising)


def added_up(keys: Int64s, counts: Array) -> tuple[Int64s, Int64s]:
    """Return the different keys, rising, and the sum of each one's counts. It is quick on sorted runs of keys."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
    return keys[firsts], np.add.reduceat(counts[order], firsts, dtype=np.int64)


def even_rows(total: int, size: int, start: int = 0, stop: int | None = None) -> Int64s:
    """Return all `total` rows, or else one from each of `size` even stretches. Only those from `start` up to `stop`
    are worked out. The place in a stretch follows the golden ratio, so that no period in the rows lines up with it.
    """
    stop = total if stop is None else stop
    if total <= size:
        return np.arange(start, stop)
    stretches = np.arange(start * size // total, min(size, stop * size // total + 1) + 1)
    edges = stretches * total // size
    rows: Int64s = edges[:-1] + (stretches[:-1] * _GOLDEN % 1 * np.diff(edges)).astype(np.int64)
    return rows[slice(*np.searchsorted(rows, [start, stop]))]


def spread(rows: Int64s, size: int) -> Int64s:
    """Return up to `size` of these rows, chosen by `even_rows`."""
    return rows if len(rows) <= size else rows[even_rows(len(rows), size)]
