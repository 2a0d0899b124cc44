"""The pyramidal time frame: a stream's history, as the TCVs of the posts that arrived between kept ticks."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Int32s, Int64s, distinct
from fastsum.clusters.focus_sets import ALWAYS, Cells, condense_cells, find_cells, limit_cells, share_places
from fastsum.clusters.live import Lineage
from fastsum.clusters.part_list import PartList
from fastsum.corpus.live_vocabulary import UNDATED, Batch, State
from fastsum.io import SCHEMA
from fastsum.kernels.sparse import Csr

PLACES = 1 << 15  # focus posts in all, if that gives each span `PLACES_A_SPAN`
PLACES_A_SPAN = 64
_YEAR_ONE = -62_135_596_800_000_000  # ticks count from here, so that they are positive
_MOST_CHUNKS = 64


def kept_ticks(now: int, detail: int, alpha: int = 2) -> Int64s:
    """The newest alphaˡ + 1 ticks of each order, rising. Tick i has the highest order r for which alphaʳ divides i."""
    most, orders, step = alpha**detail + 1, [np.empty(0, np.int64)], 1
    while step <= now:
        multiples = np.arange(now // step, max(0, now // step - 2 * most), -1)
        orders.append(multiples[multiples % alpha != 0][:most] * step)
        step *= alpha
    return np.sort(np.concatenate(orders))


def newest_time(times: Int64s) -> int:
    """The latest of the times, passing over up to 1 in 64 that lie far beyond the others."""
    middle, high = len(times) // 2, len(times) - 1 - len(times) // 64
    ordered = np.partition(times, [middle, high])
    return int(times[times <= 2 * ordered[high] - ordered[middle]].max())


class Range(NamedTuple):
    """Some parts, which hold exactly the posts with since <= time < until."""

    parts: Int64s
    since: int
    until: int


class Pyramid:
    """New posts wait whole until `fold`, which adds them to their spans, and adds the spans of each dropped tick."""

    def __init__(self, tick: int, detail: int, most_cells: int) -> None:
        self.parts, self._spare = PartList(), PartList()
        self._tick, self._detail, self._most_cells = tick, detail, most_cells
        self._folded, self._now = 0, UNDATED  # how many parts the last fold left, and its time
        self._tables = [SCHEMA.empty_table()]  # the posts that parts have, in order of arrival
        self._loose = 0  # how many of the last tables are small and have not been joined
        self._kept_rows = np.empty(0, np.int64)  # those of the posts that the last fold left

    def add(self, batch: Batch, vectors: Csr, ids: Int64s) -> None:
        if batch.renumbered is not None:
            self._renumber(batch.renumbered)
        records = self.parts.extend(vectors)
        records["cluster"], records["n"], records["weight"] = ids, 1, batch.weights
        records["oldest"] = records["newest"] = records["time"] = batch.times
        records["text"] = batch.hashes
        records["row"] = np.arange(batch.first, batch.first + len(ids))
        self._tables.append(batch.posts)
        self._loose = self._loose + 1 if len(ids) < _MOST_CHUNKS else 0
        if self._loose == _MOST_CHUNKS:
            self._tables[-self._loose :] = [pa.concat_tables(self._tables[-self._loose :]).combine_chunks()]
            self._loose = 0

    def now(self) -> int:
        """How far the stream has come. A stray time far ahead does not move it."""
        times = self.parts.records["time"][self._folded :]
        times = times[times > UNDATED]
        return max(self._now, newest_time(times)) if len(times) else self._now

    def edges(self) -> Int64s:
        """The times between spans, as of the last fold. Times yet to come get a mirror image of the past's spans."""
        now = max(0, self._now - _YEAR_ONE) // self._tick
        ticks = kept_ticks(now, self._detail)
        edges: Int64s = np.concatenate([[0], ticks, 2 * now + 1 - ticks[::-1]]) * self._tick + _YEAR_ONE
        return edges

    def cells(self, chosen: Int64s, lineage: Lineage, spans: Int64s | None = None) -> Cells:
        """Group parts by the clusters that they are in now, within `spans` or as one span."""
        ids = lineage.resolve(self.parts.records["cluster"][chosen])
        cells = find_cells(self.parts, chosen, np.zeros(len(ids), np.int64) if spans is None else spans, ids)
        return limit_cells(self.parts, cells, self._most_cells, lambda ids: np.isin(ids, lineage.live))

    def fold(self, lineage: Lineage, words: int) -> None:
        self._now, rows = self.now(), self._rows()
        spans = np.searchsorted(self.edges(), self.parts.records["oldest"], side="right")
        cells = self.cells(np.arange(len(spans)), lineage, spans)
        quotas = share_places(cells, max(PLACES_A_SPAN, PLACES // len(distinct(cells.spans))))
        self.parts, self._spare = condense_cells(self.parts, cells, quotas, words, self._spare), self.parts
        self._folded = self.parts.size
        self._kept_rows = self._focus_rows()
        keep = np.zeros(len(rows), np.bool_)
        keep[np.searchsorted(rows, self._kept_rows)] = True
        posts = pa.concat_tables(self._tables).filter(keep)
        self._tables, self._loose = [posts.combine_chunks() if posts["text"].num_chunks > _MOST_CHUNKS else posts], 0

    def _focus_rows(self) -> Int64s:
        rows: Int64s = self.parts.records["row"][: self._folded]
        return np.sort(rows[rows >= 0])

    def _rows(self) -> Int64s:
        return np.concatenate([self._kept_rows, self.parts.records["row"][self._folded :]])

    def posts(self, rows: Array) -> pa.Table:
        """The posts of some parts, by their `row`."""
        places, order = np.unique(np.searchsorted(self._rows(), rows), return_inverse=True)
        posts = pa.concat_tables(self._tables)
        keep = np.zeros(len(posts), np.bool_)
        keep[places] = True
        return posts.filter(keep).take(order)  # `take` alone would first copy all chunks into one

    def between(self, since: int | None, until: int | None) -> Range:
        """The narrowest range around this one that cuts no part. Undated posts are only in a range with no ends."""
        oldest, newest = (np.ascontiguousarray(self.parts.records[name]) for name in ("oldest", "newest"))
        if since is None and until is None:
            return Range(np.arange(len(oldest)), *ALWAYS)
        since, until = UNDATED + 1 if since is None else since, ALWAYS[1] if until is None else until
        while True:
            inside = np.flatnonzero((newest >= since) & (oldest < until) & (since < until))
            wider = int(oldest[inside].min(initial=since)), int(newest[inside].max(initial=until - 1)) + 1
            if wider == (since, until):
                return Range(inside, since, until)
            since, until = wider

    def _renumber(self, numbers: Int32s) -> None:
        """Follow an eviction: `numbers` has each old word's new number, or -1."""
        indptr, indices, data = self.parts.vectors
        words = numbers[indices]
        keep = words >= 0
        indptr[:] = np.concatenate([[0], np.cumsum(keep)])[indptr]
        indices[: indptr[-1]], data[: indptr[-1]] = words[keep], data[keep]

    def state(self) -> State:
        arrays = {"records": self.parts.records, "marks": np.array([self._folded, self._now])}
        return {**arrays, **self.parts.vectors._asdict(), "posts": pa.concat_tables(self._tables)}

    def restore(self, state: State) -> None:
        """Make an empty pyramid the one that `state` came from."""
        self.parts = PartList(Csr(*(state[name] for name in Csr._fields)))
        self.parts.records[:] = state["records"]
        self._folded, self._now = state["marks"].tolist()
        self._tables, self._kept_rows = [state["posts"]], self._focus_rows()
