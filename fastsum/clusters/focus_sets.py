"""Hold the parts of TCVs, group them by span and cluster, and condense them into focus sets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Int64s
from fastsum.clusters.condense import PART, Groups, Parts, Scratch, condense
from fastsum.kernels.sparse import Csr

FOCUS = 40
POOL, POOL_A_PICK = 1000, 3
REMAINDER_WORDS = 8
ALWAYS = -(1 << 62), 1 << 62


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


class Cells(NamedTuple):
    """Parts by span of time and by cluster: cell c is the parts `members[starts[c]:starts[c + 1]]`."""

    starts: Int64s
    members: Int64s
    spans: Int64s
    clusters: Int64s
    sizes: Array  # in posts


def find_cells(parts: PartList, chosen: Int64s, spans: Int64s, clusters: Int64s) -> Cells:
    """Group the parts numbered `chosen`, given the span and the cluster of each, in order of first appearance."""
    width = int(spans.max(initial=0)) + 1
    coded = pa.array(clusters * width + spans).dictionary_encode()
    cell, keys = coded.indices.to_numpy().astype(np.int64), coded.dictionary.to_numpy()
    starts = np.concatenate([[0], np.cumsum(np.bincount(cell))])
    members = np.sort(cell << 32 | chosen) & 0xFFFFFFFF
    return Cells(starts, members, keys % width, keys // width, np.bincount(cell, parts.records["n"][chosen]))


def limit_cells(parts: PartList, cells: Cells, most: int, is_live: Callable[[Int64s], Array]) -> Cells:
    """Beyond the `most` largest cells of a span, pool those of expired clusters as cluster -1."""
    if np.bincount(cells.spans).max(initial=0) <= most:
        return cells
    order = np.lexsort((-cells.sizes, cells.spans))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(cells.spans[order], cells.spans[order])
    clusters, lengths = np.where((ranks < most) | is_live(cells.clusters), cells.clusters, -1), np.diff(cells.starts)
    return find_cells(parts, cells.members, np.repeat(cells.spans, lengths), np.repeat(clusters, lengths))


def share_places(cells: Cells, places: int, most: int = FOCUS) -> Int64s:
    """Share out `places` focus posts a span by the cells' sizes: at least one each, and at most `most`."""
    shares = cells.sizes / np.bincount(cells.spans, cells.sizes)[cells.spans]
    quotas: Int64s = np.ceil(places * shares).clip(1, most).astype(np.int64)
    return quotas


def pool_places(cells: Cells, k: int) -> Int64s:
    """The sizes of the focus sets from which to pick `k` posts."""
    places = max(POOL, POOL_A_PICK * k)
    return share_places(cells, places, max(FOCUS, POOL_A_PICK * k, POOL // max(1, len(cells.sizes))))


def condense_cells(
    parts: PartList, cells: Cells, quotas: Int64s, words: int, out: PartList, within: tuple[int, int] = ALWAYS
) -> PartList:
    """Replace `out` by each cell's focus posts, from the range of time `within`, and its remainder."""
    largest, best = np.diff(cells.starts).max(initial=0), max(REMAINDER_WORDS, quotas.max(initial=0)) + 1
    scratch = Scratch(
        np.zeros(words),
        np.empty(words + 1, np.int32),
        np.empty(4 * largest + 4, np.int32),
        np.empty(largest, np.int64),
        np.empty(largest, np.int32),
        np.empty(largest, np.int64),
        np.empty(best, np.int64),
        np.empty(best),
    )
    out.size = 0
    out.reserve(len(cells.members), len(parts.vectors.indices))
    groups = Groups(cells.starts, cells.members, cells.clusters, quotas, REMAINDER_WORDS, *within)
    out.size = condense(parts.room, groups, scratch, out.room)
    return out


def stand_ins(records: Array) -> tuple[Int64s, Int64s]:
    """The focus posts among the records of condensed parts, and how many posts each stands for.

    That is its copies, and an even share of its cell's remainder.
    """
    focus = np.flatnonzero(records["row"] >= 0)
    follows_remainder = np.append(False, records["row"][:-1] < 0)[: len(records)]
    cell = np.cumsum((np.diff(records["cluster"], prepend=-2) != 0) | follows_remainder) - 1
    left = np.bincount(cell, records["n"] * (records["row"] < 0)).astype(np.int64)
    cell = cell[focus]
    rank, places = np.arange(len(focus)) - np.searchsorted(cell, cell), np.bincount(cell)[cell]
    return focus, records["n"][focus] + (left[cell] + places - 1 - rank) // places
