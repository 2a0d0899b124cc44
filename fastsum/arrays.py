"""Names for the array types in signatures."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Floats: TypeAlias = NDArray[np.float64]
Int32s: TypeAlias = NDArray[np.int32]
Int64s: TypeAlias = NDArray[np.int64]


def read_only(array: Array) -> Array:
    """Return a read-only view. Numba compiles a kernel again for each mix of writable and read-only arguments."""
    view = array.view()
    view.flags.writeable = False
    return view


def distinct(numbers: Array) -> Array:
    """The different whole numbers, rising. `np.unique` hashes them, which takes many times as long as sorting."""
    rising = np.sort(numbers, axis=None)
    return np.compress(np.diff(rising, prepend=rising[:1] - 1) != 0, rising)
