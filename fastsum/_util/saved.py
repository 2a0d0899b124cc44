"""Checks of arrays and tables that were read from a file. Kernels trust their indices, so these come first."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from fastsum._util.arrays import Array

State: TypeAlias = dict[str, Any]
"""The NumPy arrays and Arrow tables that an object saves, by name."""


def require(condition: Any, what: str) -> None:
    """Raise `ValueError`, which names `what`, unless all of `condition` holds."""
    if not np.all(condition):
        raise ValueError(what)


def within(values: Array, least: float, most: float, what: str) -> None:
    require(not values.size or least <= values.min() <= values.max() <= most, what)


def saved_array(state: Mapping[str, Any], name: str, dtype: DTypeLike, *shape: int) -> Array:
    """Return the array of that name. It must have this type and shape, or without a shape one dimension."""
    array: Array = state[name]
    require(isinstance(array, np.ndarray) and array.dtype == dtype and array.flags.c_contiguous, name)
    require(array.shape == shape if shape else array.ndim == 1, name)
    return array


def saved_table(state: Mapping[str, Any], name: str, schema: pa.Schema) -> pa.Table:
    require(isinstance(state[name], pa.Table) and state[name].schema.equals(schema), name)
    return state[name]
