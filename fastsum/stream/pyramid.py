"""The pyramidal time frame: a stream's history, as the TCVs of the posts that arrived between kept ticks."""

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import EARLIEST, LATEST
from fastsum._util.arrays import Array, Bools, Int32s, Int64s, distinct
from fastsum._util.saved import require, saved_array, saved_table, saved_vectors, within
from fastsum.clusters.condense import PART
from fastsum.clusters.focus_sets import (
    ALWAYS,
    Cells,
    PartList,
    condense_cells,
    find_cells,
    limit_cells,
    share_places,
    stand_ins,
)
from fastsum.clusters.live import LIGHTEST, Lineage
from fastsum.corpus.live_vocabulary import UNDATED, Batch, State
from fastsum.events.volumes import newest_of
from fastsum.io.notices import came_before_notice
from fastsum.kernels.sparse import Csr
from fastsum.stream.sample import MOST_CHUNKS, POSTS, SAMPLED, Block, Sample, take_posts

PLACES = 1 << 15  # focus posts in all, if that gives each span `PLACES_A_SPAN`
PLACES_A_SPAN = 64
_YEAR_ONE = -62_135_596_800_000_000  # ticks count from here, so that they are positive


def kept_ticks(now: int, detail: int, alpha: int = 2) -> Int64s:
    """The newest alphaˡ + 1 ticks of each order, rising. Tick i has the highest order r for which alphaʳ divides i."""
    most, orders, step = alpha**detail + 1, [np.empty(0, np.int64)], 1
    while step <= now:
        multiples = np.arange(now // step, max(0, now // step - 2 * most), -1)
        orders.append(multiples[multiples % alpha != 0][:most] * step)
        step *= alpha
    return np.sort(np.concatenate(orders))


def _joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="default")  # some may have only the six columns


def _sampled(parts: Array, counts: Array | int) -> Array:
    records = np.empty(len(parts), SAMPLED)
    records["row"], records["time"], records["count"] = parts["row"], parts["time"], counts
    records["weight"] = parts["weight"] / parts["n"]
    return records


class Pyramid:
    """New posts wait whole until `fold`, which adds them to their spans, and adds the spans of each dropped tick."""

    def __init__(self, tick: int, detail: int, most_cells: int) -> None:
        self.parts, self._spare = PartList(), PartList()
        self._tick, self._detail, self._most_cells = tick, detail, most_cells
        self._folded, self._now = 0, UNDATED  # how many parts the last fold left, and its time
        self._tables = [POSTS.empty_table()]  # the posts that parts have, in order of arrival
        self._loose = 0  # how many of the last tables are small and have not been joined
        self._kept_rows = np.empty(0, np.int64)  # those of the posts that the last fold left
        self.sample = Sample()
        """Of the posts up to the last fold."""
        self._notices: list[tuple[pa.Array, Int64s]] = []

    def add(self, batch: Batch, vectors: Csr, ids: Int64s) -> None:
        if batch.renumbered is not None:
            self._renumber(batch.renumbered)
        records = self.parts.extend(vectors)
        records["cluster"], records["n"], records["weight"] = ids, 1, batch.weights
        records["oldest"] = records["newest"] = records["time"] = batch.times
        records["text"] = batch.hashes
        records["row"] = batch.rows
        self._tables.append(batch.posts)
        self._loose = self._loose + 1 if len(ids) < MOST_CHUNKS else 0
        if self._loose == MOST_CHUNKS:
            self._tables[-self._loose :] = [_joined(self._tables[-self._loose :]).combine_chunks()]
            self._loose = 0

    def note(self, ids: pa.Array, before: Int64s) -> None:
        """Queue notices. Each withdraws what it names among the rows below its `before`, come or not."""
        self._notices.append((ids, before))

    def withdraw(self, last: int = ALWAYS[1]) -> None:
        """Apply the notices that came before row `last`: their posts lose their text and words, and still count.

        Only a fold depends on this, so it makes no difference how often it is done in between.
        """
        if not self._notices:
            return
        pieces, self._notices = self._notices, []
        ids, before = pa.concat_arrays([ids for ids, _ in pieces]), np.concatenate([before for _, before in pieces])
        if (before > last).any():
            self.note(ids.filter(before > last), before[before > last])
        ids, before = ids.filter(before <= last), before[before <= last]

        def is_gone(posts: pa.Table, rows: Int64s) -> Bools:
            return came_before_notice(posts, rows, ids, before)

        self.sample.withdraw(is_gone)
        posts, rows = _joined(self._tables), self._rows()
        if (gone := is_gone(posts, rows)).any():
            records = self.parts.records
            parts = np.isin(records["row"], rows[gone])
            records["row"][parts], records["time"][parts], records["text"][parts] = -1, records["oldest"][parts], 0
            self._keep_entries(np.repeat(~parts, np.diff(self.parts.vectors.indptr)))
            self._tables, self._loose, self._kept_rows = [posts.filter(~gone)], 0, self._focus_rows()

    def now(self) -> int:
        """How far the stream has come. A stray time far ahead does not move it."""
        times = self.parts.records["time"][self._folded :]
        times = times[times > UNDATED]
        return max(self._now, newest_of(times)) if len(times) else self._now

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
        self.withdraw(self.parts.records["row"][-1])
        self.sample.add(self.newest())
        self._now, rows = self.now(), self._rows()
        spans = np.searchsorted(self.edges(), self.parts.records["oldest"], side="right")
        cells = self.cells(np.arange(len(spans)), lineage, spans)
        quotas = share_places(cells, max(PLACES_A_SPAN, PLACES // len(distinct(cells.spans))))
        self.parts, self._spare = condense_cells(self.parts, cells, quotas, words, self._spare), self.parts
        self._folded = self.parts.size
        self._kept_rows = self._focus_rows()
        self._tables, self._loose = [take_posts(_joined(self._tables), np.searchsorted(rows, self._kept_rows))], 0

    def _focus_rows(self) -> Int64s:
        rows: Int64s = self.parts.records["row"][: self._folded]
        return np.sort(rows[rows >= 0])

    def _rows(self) -> Int64s:
        rows = self.parts.records["row"][self._folded :]
        return np.concatenate([self._kept_rows, rows[rows >= 0]])

    def posts(self, rows: Array) -> pa.Table:
        """The posts of some parts, by their `row`."""
        places, order = np.unique(np.searchsorted(self._rows(), rows), return_inverse=True)
        return take_posts(_joined(self._tables), places).take(order)

    def newest(self) -> Block:
        """All the posts since the last fold."""
        parts = self.parts.records[self._folded :]
        parts = parts if len(parts) == 0 or parts["row"].min() >= 0 else parts[parts["row"] >= 0]
        return Block(0, _sampled(parts, 1), _joined(self._tables).slice(len(self._kept_rows)))

    def sample_focus_posts(self) -> None:
        """Let the focus posts be the sample, for a history that was saved without one."""
        places, counts = stand_ins(self.parts.records[: self._folded])
        parts = self.parts.records[places]
        self.sample = Sample.of_stand_ins(_sampled(parts, counts), self.posts(parts["row"]))

    def between(self, since: int, until: int) -> Int64s:
        """The parts that may have posts with since <= time < until."""
        records = self.parts.records
        return np.flatnonzero((records["newest"] >= since) & (records["oldest"] < until) & (since < until))

    def _renumber(self, new_numbers: Int32s) -> None:
        """Follow an eviction: `new_numbers` has each old word's new number, or -1."""
        words = self.parts.vectors.indices
        words[:] = new_numbers[words]
        self._keep_entries(words >= 0)

    def _keep_entries(self, keep: Bools) -> None:
        indptr, indices, data = self.parts.vectors
        indptr[:] = np.concatenate([[0], np.cumsum(keep)])[indptr]
        indices[: indptr[-1]], data[: indptr[-1]] = indices[keep], data[keep]

    def state(self) -> State:
        arrays = {"records": self.parts.records, "last_fold": np.array([self._folded, self._now])}
        return {**arrays, **self.parts.vectors._asdict(), "posts": _joined(self._tables)}

    def restore(self, state: State, posts: int, arrivals: int, words: int, clusters: int) -> None:
        """Make an empty pyramid the one that `state` came from, if that fits a stream with so many of each."""
        records = saved_array(state, "records", PART)
        within(records["n"], 1, posts, "records")
        within(records["cluster"], -1, clusters - 1, "records")
        within(records["weight"], LIGHTEST, 1e30, "records")
        within(records["row"], -1, arrivals - 1, "records")
        require(records["n"].sum() == posts and (records["oldest"] <= records["newest"]).all(), "records")
        self.parts = PartList(Csr(*saved_vectors(state, len(records), words)))
        self.parts.records[:] = records
        self._folded, self._now = saved_array(state, "last_fold", np.int64, 2).tolist()
        require(0 <= self._folded <= len(records), "last_fold")
        for times in (records["oldest"], records["newest"], records["time"], np.array([self._now])):
            within(times[times != UNDATED], EARLIEST, LATEST, "records")
        self._tables, self._kept_rows = [saved_table(state, "posts", POSTS)], self._focus_rows()
        require(len(self._rows()) == len(self._tables[0]) and (np.diff(self._rows()) > 0).all(), "posts")
