"""Python's lists and dicts as Arrow columns, whatever mixture of types they hold."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from fastsum.io.columns import integers, strings, whole
from fastsum.io.values import as_json, is_null

_DEEPEST = 20
_MANY_KEYS = 256
_FEW_RECORDS = 20
_RARE_SHARE = 0.01
_SCALARS = (
    (bool, pa.bool_()),
    (Integral, pa.int64()),
    (Real, pa.float64()),
    (datetime, pa.timestamp("us", "UTC")),
    (datetime, pa.timestamp("us")),
)


def _spelled(value: Any) -> str | None:
    if value is None:
        return None
    return as_json(value) if isinstance(value, dict | list | bool) else str(value)


def _scalars(values: Sequence[Any], kinds: set[type]) -> pa.Array:
    """Values of these kinds in the first of `_SCALARS` that holds them all exactly, or else as text."""
    text = strings(list(map(_spelled, values)))
    fit_floats = not any(isinstance(value, int) and abs(value) > 1 << 53 for value in values)
    for python_type, arrow_type in _SCALARS:
        if all(issubclass(kind, python_type) for kind in kinds) and (fit_floats or arrow_type != pa.float64()):
            with suppress(pa.ArrowInvalid):
                return text.cast(arrow_type)
    return text


def from_python(values: Sequence[Any], depth: int = 0) -> pa.Array:
    """A column of Python values. A field becomes text if its values have no common type, or lie very deep."""
    values = [None if is_null(value) else value for value in values]
    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if not kinds:
        return pa.nulls(len(values))
    if kinds == {str}:
        return strings(values)
    if kinds == {int} and max(map(abs, present)) < 1 << 63:
        return pa.array(values, pa.int64())
    is_absent = pa.array([value is None for value in values], pa.bool_())
    if all(issubclass(kind, dict) for kind in kinds) and any(present) and depth < _DEEPEST:
        fields = from_records([value or {} for value in values], depth + 1)
        return pa.StructArray.from_arrays(list(map(whole, fields.columns)), fields.column_names, mask=is_absent)
    if kinds == {list} and depth < _DEEPEST:
        offsets = integers(np.cumsum([0, *(len(value or ()) for value in values)])).cast(pa.int32())
        entries = from_python([entry for value in present for entry in value], depth + 1)
        return pa.ListArray.from_arrays(offsets, whole(entries), mask=is_absent)
    return _scalars(values, kinds)


def from_records(records: Sequence[dict[str, Any]], depth: int = 0) -> pa.Table:
    """A table with a row for each record.

    Where objects are keyed by ids, a column for each key would be quadratic. Such rare keys share one, as JSON.
    """
    counts = Counter(key for record in records for key in record)
    has_rare_keys = len(counts) > _MANY_KEYS and len(records) > _FEW_RECORDS
    max_rare_count = max(1, _RARE_SHARE * len(records)) if has_rare_keys else 0
    keys = dict.fromkeys(key for key, count in counts.items() if count > max_rare_count)
    columns = [from_python([record.get(key) for record in records], depth) for key in keys]
    names = strings(list(map(str, keys))).to_pylist()
    if len(keys) == len(counts):
        return pa.table(columns, names)
    others = []
    for record in records:
        rare = {str(key): value for key, value in record.items() if key not in keys}
        others.append(as_json(rare) if rare else None)
    return pa.table([*columns, strings(others)], [*names, "other_keys"])
