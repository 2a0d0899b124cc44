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
    """The different whole numbers, rising. `np.unique` hashes them, which takes many times as long as sorting."""
    rising = np.sort(numbers, axis=None)
    return np.compress(np.diff(rising, prepend=rising[:1] - 1) != 0, rising)


def added_up(keys: Int64s, counts: Array) -> tuple[Int64s, Int64s]:
    """The different keys, rising, and the sum of each one's counts. Quick where the keys come in sorted runs."""
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys := keys[order], prepend=keys[:1] - 1))
    return keys[firsts], np.add.reduceat(counts[order], firsts, dtype=np.int64)


def even_rows(total: int, most: int, start: int = 0, stop: int | None = None) -> Int64s:
    """All rows, or one from each of `most` even stretches, at a place that no period in the rows lines up with.

    Only those from `start` up to `stop` are worked out.
    """
    stop = total if stop is None else stop
    if total <= most:
        return np.arange(start, stop)
    stretches = np.arange(start * most // total, min(most, stop * most // total + 1) + 1)
    edges = stretches * total // most
    rows: Int64s = edges[:-1] + (stretches[:-1] * _GOLDEN % 1 * np.diff(edges)).astype(np.int64)
    return rows[slice(*np.searchsorted(rows, [start, stop]))]


def spread(rows: Int64s, most: int) -> Int64s:
    """At most `most` of these rows, chosen by `even_rows`."""
    return rows if len(rows) <= most else rows[even_rows(len(rows), most)]
