"""A label for each row of an input, kept small."""

from typing import Self

import numpy as np

from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum.corpus.scope import Scope


class Labels:
    """`values` are the labels of `rows`, or of all `length` rows. Any other row has -1, which is no label."""

    def __init__(self, values: Array, rows: Int64s | None, length: int) -> None:
        self._values = values.astype(np.min_scalar_type(-1 - int(values.max(initial=0))), copy=False)
        self._rows, self._length = rows, length
        if rows is not None and 8 * len(rows) > length:
            self._values, self._rows = self._by_row(self._values.dtype), None

    @classmethod
    def of(cls, scope: Scope, values: Array) -> Self:
        """The labels of a scope's posts, by place."""
        if scope.chosen is None or 8 * len(scope) <= len(scope.corpus):
            return cls(values, scope.rows, len(scope.corpus))
        labels = np.full(len(scope.corpus), -1, np.min_scalar_type(-1 - int(values.max(initial=0))))
        for part, start in zip(scope.row_set.parts, scope.row_set.starts, strict=False):
            labels[part.shard.start :][part.rows()] = values[start : start + part.size]
        return cls(labels, None, len(labels))

    def _by_row(self, kind: np.dtype[np.generic]) -> Array:
        labels = np.full(self._length, -1, kind)
        labels[slice(None) if self._rows is None else self._rows] = self._values
        return labels

    def by_row(self) -> Int32s:
        return self._by_row(np.dtype(np.int32))

    def rows(self, label: int) -> Int64s:
        places = np.flatnonzero(self._values == label)
        return places if self._rows is None else self._rows[places]
