"""A growing list of the parts of TCVs."""

import numpy as np

from fastsum._util.arrays import Array
from fastsum.clusters.condense import PART, Parts
from fastsum.kernels.sparse import Csr


class PartList:
    """Parts in arrays that grow and are used again, because fresh memory costs more than the work done in it."""

    def __init__(self, vectors: Csr | None = None) -> None:
        """Start empty, or take over `vectors`, with records of zeros."""
        vectors = vectors or Csr(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))
        self.size = len(vectors.indptr) - 1
        self.room = Parts(np.zeros(self.size, PART), vectors)

    @property
    def records(self) -> Array:
        return self.room.records[: self.size]

    @property
    def vectors(self) -> Csr:
        indptr, indices, data = self.room.vectors
        return Csr(indptr[: self.size + 1], indices[: indptr[self.size]], data[: indptr[self.size]])

    def reserve(self, parts: int, entries: int) -> None:
        """Make room for that many more."""
        records, (indptr, indices, data) = self.room
        used = indptr[self.size]
        if (need := self.size + parts + 1) > len(records):
            records, indptr = _grown(records, self.size, 2 * need), _grown(indptr, self.size + 1, 2 * need + 1)
        if (need := used + entries) > len(indices):
            indices, data = _grown(indices, used, 2 * need), _grown(data, used, 2 * need)
        self.room = Parts(records, Csr(indptr, indices, data))

    def extend(self, vectors: Csr) -> Array:
        """Add a part for each vector, and return their records for the caller to fill."""
        first, count, entries = self.size, len(vectors.indptr) - 1, len(vectors.indices)
        self.reserve(count, entries)
        indptr, indices, data = self.room.vectors
        used = indptr[first]
        indices[used : used + entries], data[used : used + entries] = vectors.indices, vectors.data
        indptr[first : first + count + 1] = vectors.indptr + used
        self.size += count
        return self.records[first:]


def _grown(array: Array, used: int, size: int) -> Array:
    larger = np.empty(size, array.dtype)
    larger[:used] = array[:used]
    return larger
