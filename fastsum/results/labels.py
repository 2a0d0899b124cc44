"""A label for each row of an input, kept small."""

from typing import Self

import numpy as np

from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum.corpus.matches import label_type
from fastsum.corpus.scope import Scope

_ROW_BYTES = 8  # so a label for every row is smaller than a list of more than one row in so many


def _smallest_type(labels: Array) -> np.dtype[np.generic]:
    """Return the smallest signed type that holds these labels."""
    return label_type(int(labels.max(initial=0)))


class Labels:
    """`values` are the labels of `rows`, or of all `length` rows. Any other row has -1, which is no label."""

    def __init__(self, values: Array, rows: Int64s | None, length: int) -> None:
        self._values = values.astype(_smallest_type(values), copy=False)
        self._rows = rows
        self._length = length
        if rows is not None and _ROW_BYTES * len(rows) > length:
            self._values = self._by_row(self._values.dtype)
            self._rows = None

    @classmethod
    def of(cls, scope: Scope, values: Array) -> Self:
        """Return the labels of a scope's posts, which `values` gives by place."""
        if scope.chosen is None or _ROW_BYTES * len(scope) <= len(scope.corpus):
            return cls(values, scope.rows, len(scope.corpus))
        labels = np.full(len(scope.corpus), -1, _smallest_type(values))
        for part, start in zip(scope.row_set.parts, scope.row_set.starts, strict=False):
            labels[part.shard.start :][part.rows()] = values[start : start + part.size]
        return cls(labels, rows=None, length=len(labels))

    def _by_row(self, kind: np.dtype[np.generic]) -> Array:
        labels = np.full(self._length, -1, kind)
        labels[slice(None) if self._rows is None else self._rows] = self._values
        return labels

    def by_row(self) -> Int32s:
        return self._by_row(np.dtype(np.int32))

    def rows(self, label: int) -> Int64s:
        """Return the rows that have a label."""
        places = np.flatnonzero(self._values == label)
        return places if self._rows is None else self._rows[places]
