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


def even_rows(total: int, most: int) -> Int64s:
    """All rows, or one from each of `most` even stretches, at a place that no period in the rows lines up with."""
    if total <= most:
        return np.arange(total)
    edges = np.arange(most + 1) * total // most
    rows: Int64s = edges[:-1] + (np.arange(most) * _GOLDEN % 1 * np.diff(edges)).astype(np.int64)
    return rows


def spread(rows: Int64s, most: int) -> Int64s:
    """At most `most` of these rows, chosen by `even_rows`."""
    return rows if len(rows) <= most else rows[even_rows(len(rows), most)]
