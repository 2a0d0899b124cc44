"""Hold the parts of TCVs, group them by span and cluster, and condense them into focus sets."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Bools, Int64s
from fastsum.clusters.condense import ALL_TIME, PART, FocusPlan, Parts, condense, new_buffers
from fastsum.kernels.sparse import Csr

MAX_FOCUS_POSTS = 40
REMAINDER_WORDS = 8
_MIN_POOL = 1000  # the focus posts from which a summary is picked
_POOL_PER_PICK = 3


def _grown(array: Array, used: int, size: int) -> Array:
    larger = np.empty(size, array.dtype)
    larger[:used] = array[:used]
    return larger


class PartList:
    """Parts in arrays that grow and are used again, because fresh memory costs more than the work done in it."""

    def __init__(self, vectors: Csr | None = None) -> None:
        """Start empty, or take over `vectors`, with records of zeros."""
        if vectors is None:
            vectors = Csr(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))
        self.size = len(vectors.indptr) - 1
        self.arrays = Parts(np.zeros(self.size, PART), vectors)
        """The first `size` parts are in use, and the rest is room for more."""

    @property
    def records(self) -> Array:
        return self.arrays.records[: self.size]

    @property
    def vectors(self) -> Csr:
        indptr, indices, data = self.arrays.vectors
        entries = indptr[self.size]
        return Csr(indptr[: self.size + 1], indices[:entries], data[:entries])

    def reserve(self, parts: int, entries: int) -> None:
        """Make room for so many more parts, with so many words in all."""
        records = self.arrays.records
        indptr, indices, data = self.arrays.vectors
        needed_parts = self.size + parts + 1
        if needed_parts > len(records):
            records = _grown(records, self.size, 2 * needed_parts)
            indptr = _grown(indptr, self.size + 1, 2 * needed_parts + 1)
        used_entries = indptr[self.size]
        needed_entries = used_entries + entries
        if needed_entries > len(indices):
            indices = _grown(indices, used_entries, 2 * needed_entries)
            data = _grown(data, used_entries, 2 * needed_entries)
        self.arrays = Parts(records, Csr(indptr, indices, data))

    def extend(self, vectors: Csr) -> Array:
        """Add a part for each vector, and return their records for the caller to fill."""
        count = len(vectors.indptr) - 1
        self.reserve(count, len(vectors.indices))
        indptr, indices, data = self.arrays.vectors
        first_part = self.size
        first_entry = indptr[first_part]
        new_entries = slice(first_entry, first_entry + len(vectors.indices))
        indices[new_entries] = vectors.indices
        data[new_entries] = vectors.data
        indptr[first_part : first_part + count + 1] = vectors.indptr + first_entry
        self.size += count
        return self.records[first_part:]

    def keep_entries(self, keep: Bools) -> None:
        """Remove from the vectors each entry for which `keep` is false."""
        indptr, indices, data = self.vectors
        indptr[:] = np.append(0, np.cumsum(keep))[indptr]
        indices[: indptr[-1]] = indices[keep]
        data[: indptr[-1]] = data[keep]


class Cells(NamedTuple):
    """Parts by span of time and by cluster: cell c is the parts `members[starts[c]:starts[c + 1]]`."""

    starts: Int64s
    members: Int64s
    spans: Int64s
    clusters: Int64s
    sizes: Array  # in posts


def find_cells(parts: PartList, chosen: Int64s, spans: Int64s, clusters: Int64s) -> Cells:
    """Group the parts numbered `chosen`, given the span and the cluster of each, in order of first appearance."""
    span_count = int(spans.max(initial=0)) + 1
    coded = pa.array(clusters * span_count + spans).dictionary_encode()
    cell_of_part = coded.indices.to_numpy().astype(np.int64)
    cell_clusters, cell_spans = np.divmod(coded.dictionary.to_numpy(), span_count)
    return Cells(
        starts=np.append(0, np.cumsum(np.bincount(cell_of_part))),
        members=np.sort(cell_of_part << 32 | chosen) & 0xFFFFFFFF,  # faster than a stable argsort
        spans=cell_spans,
        clusters=cell_clusters,
        sizes=np.bincount(cell_of_part, parts.records["n"][chosen]),
    )


def limit_cells(parts: PartList, cells: Cells, max_cells: int, live_ids: Int64s) -> Cells:
    """Beyond the `max_cells` largest cells of a span, pool those of expired clusters as cluster -1."""
    if np.bincount(cells.spans).max(initial=0) <= max_cells:
        return cells
    order = np.lexsort((-cells.sizes, cells.spans))
    ordered_spans = cells.spans[order]
    rank_in_span = np.empty(len(order), np.int64)
    rank_in_span[order] = np.arange(len(order)) - np.searchsorted(ordered_spans, ordered_spans)
    stays = (rank_in_span < max_cells) | np.isin(cells.clusters, live_ids)
    clusters = np.where(stays, cells.clusters, -1)
    lengths = np.diff(cells.starts)
    return find_cells(parts, cells.members, np.repeat(cells.spans, lengths), np.repeat(clusters, lengths))


def share_places(cells: Cells, places_per_span: int, max_per_cell: int = MAX_FOCUS_POSTS) -> Int64s:
    """Return how many focus posts each cell keeps: its share of its span's places, and at least one."""
    shares = cells.sizes / np.bincount(cells.spans, cells.sizes)[cells.spans]
    quotas: Int64s = np.ceil(places_per_span * shares).clip(1, max_per_cell).astype(np.int64)
    return quotas


def pool_places(cells: Cells, k: int) -> Int64s:
    """Return the sizes of the focus sets from which to pick `k` posts."""
    even_share = _MIN_POOL // max(1, len(cells.sizes))
    max_per_cell = max(MAX_FOCUS_POSTS, _POOL_PER_PICK * k, even_share)
    return share_places(cells, max(_MIN_POOL, _POOL_PER_PICK * k), max_per_cell)


def condense_cells(
    parts: PartList,
    cells: Cells,
    quotas: Int64s,
    words: int,
    *,
    within: tuple[int, int] = ALL_TIME,
    out: PartList | None = None,
) -> PartList:
    """Return each cell's focus posts, which are from the range of time `within`, and its remainder.

    Word numbers are below `words`. If `out` is given, its memory is used for the result.
    """
    since, until = within
    plan = FocusPlan(cells.starts, cells.members, cells.clusters, quotas, REMAINDER_WORDS, since, until)
    if out is None:
        out = PartList()
    out.size = 0
    out.reserve(len(cells.members), len(parts.vectors.indices))
    out.size = condense(parts.arrays, plan, new_buffers(plan, words), out.arrays)
    return out


def focus_posts(records: Array) -> tuple[Int64s, Int64s]:
    """Return where the focus posts are among the records of condensed parts, and how many posts each stands for.

    That is its copies, and an even share of its cell's remainder.
    """
    is_remainder = records["row"] < 0
    starts_cell = np.diff(records["cluster"], prepend=-2) != 0
    starts_cell[1:] |= is_remainder[:-1]
    cell_of_part = np.cumsum(starts_cell) - 1
    remainder_sizes = np.bincount(cell_of_part, records["n"] * is_remainder).astype(np.int64)

    places = np.flatnonzero(~is_remainder)
    cells = cell_of_part[places]
    rank_in_cell = np.arange(len(places)) - np.searchsorted(cells, cells)
    share, left_over = np.divmod(remainder_sizes[cells], np.bincount(cells)[cells])
    return places, records["n"][places] + share + (rank_in_cell < left_over)
