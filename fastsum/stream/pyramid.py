"""The pyramidal time frame: a stream's history, as the TCVs of the posts that arrived between kept ticks."""

from typing import Self

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import UNDATED
from fastsum._util.arrays import Array, Int32s, Int64s, distinct
from fastsum._util.saved import State
from fastsum.clusters.focus_sets import (
    Cells,
    PartList,
    condense_cells,
    find_cells,
    focus_posts,
    limit_cells,
    share_places,
)
from fastsum.clusters.live import Lineage
from fastsum.corpus.live_vocabulary import TokenBatch
from fastsum.corpus.notice_log import NoticeLog
from fastsum.events.volumes import newest_of
from fastsum.kernels.sparse import Csr
from fastsum.stream.post_store import PostStore
from fastsum.stream.sample import SAMPLED, UNEVEN, Stratum

FOCUS_PLACES = 1 << 15
"""How many focus posts all spans have room for, unless that leaves each fewer than `MIN_PLACES_PER_SPAN`."""
MIN_PLACES_PER_SPAN = 64
_YEAR_ONE = -62_135_596_800_000_000  # ticks count from here, so that they are positive


def kept_ticks(now: int, detail: int, alpha: int = 2) -> Int64s:
    """Return the newest alpha^detail + 1 ticks of each order, rising.

    The order of a tick is the number of times that alpha divides it.
    """
    ticks_per_order = alpha**detail + 1
    orders = [np.empty(0, np.int64)]
    step = 1
    while step <= now:
        newest = now // step
        multiples = np.arange(newest, max(0, newest - 2 * ticks_per_order), -1)
        orders.append(multiples[multiples % alpha != 0][:ticks_per_order] * step)
        step *= alpha
    return np.sort(np.concatenate(orders))


def _as_sampled(parts: Array, counts: Array | int) -> Array:
    """Return the records of some parts' posts in a sample, where each stands for its `counts`."""
    records = np.empty(len(parts), SAMPLED)
    records["row"] = parts["row"]
    records["time"] = parts["time"]
    records["weight"] = parts["weight"] / parts["n"]
    records["count"] = counts
    return records


def _quotable_rows(parts: Array) -> Int64s:
    rows: Int64s = parts["row"]
    return rows.compress(rows >= 0)


class Pyramid:
    """The parts of the TCVs of every span, with the posts that those parts quote.

    Each new post is a part of its own until the next `fold`. That condenses the parts of each span and cluster, and so
    also joins the two spans beside a tick that is no longer kept.
    """

    def __init__(self, *, tick: int, detail: int, max_cells: int) -> None:
        """`tick` is in microseconds. A span keeps `max_cells` clusters apart, beside the live ones."""
        self._tick = tick
        self._detail = detail
        self._max_cells = max_cells
        self.parts = PartList()
        self._spare_parts = PartList()  # the next fold writes here
        self._store = PostStore()
        self._folded_parts = 0  # how many parts the last fold left
        self._fold_time = UNDATED

    def add(self, batch: TokenBatch, vectors: Csr, cluster_ids: Int64s) -> None:
        if batch.renumbered is not None:
            self._renumber(batch.renumbered)
        records = self.parts.extend(vectors)
        records["cluster"] = cluster_ids
        records["n"] = 1
        records["oldest"] = records["newest"] = records["time"] = batch.times
        records["weight"] = batch.weights
        records["row"] = batch.rows
        records["text"] = batch.text_hashes()
        self._store.append(batch.posts, batch.rows)

    def _renumber(self, new_numbers: Int32s) -> None:
        """Follow an eviction of words. `new_numbers` has each old word's new number, or -1."""
        words = self.parts.vectors.indices
        words[:] = new_numbers[words]
        self.parts.keep_entries(words >= 0)

    def withdrawn_by(self, notices: NoticeLog) -> pa.Table:
        """Return the posts that these notices would drop."""
        posts = self._store.posts
        return posts.filter(notices.withdraws(posts, self._store.rows))

    def withdraw(self, notices: NoticeLog) -> None:
        """Drop the texts and the words of the posts that these notices withdraw. The posts still count."""
        if not len(notices):
            return
        rows = self._store.rows
        is_withdrawn = notices.withdraws(self._store.posts, rows)
        if not is_withdrawn.any():
            return
        records = self.parts.records
        is_erased = np.isin(records["row"], rows[is_withdrawn])
        records["row"][is_erased] = -1
        records["time"][is_erased] = records["oldest"][is_erased]
        records["text"][is_erased] = 0
        self.parts.keep_entries(np.repeat(~is_erased, np.diff(self.parts.vectors.indptr)))
        self._store = self._store.only(rows[~is_withdrawn])

    def fold(self, lineage: Lineage, words: int) -> None:
        """Condense each span's clusters to their focus posts and remainders, and let the other posts go."""
        self._fold_time = self._now()
        spans = np.searchsorted(self._span_edges(), self.parts.records["oldest"], side="right")
        cells = self.cells(np.arange(self.parts.size), lineage, spans)
        places_per_span = max(MIN_PLACES_PER_SPAN, FOCUS_PLACES // len(distinct(cells.spans)))
        quotas = share_places(cells, places_per_span)
        condensed = condense_cells(self.parts, cells, quotas, words, out=self._spare_parts)
        self.parts, self._spare_parts = condensed, self.parts
        self._folded_parts = self.parts.size
        self._store = self._store.only(_quotable_rows(self.parts.records))

    def _now(self) -> int:
        """Return how far the stream has come. A stray time far ahead does not move it."""
        times = self.parts.records["time"][self._folded_parts :]
        times = times[times > UNDATED]
        return max(self._fold_time, newest_of(times)) if len(times) else self._fold_time

    def _span_edges(self) -> Int64s:
        """Return the times between spans. Times after the last fold get a mirror image of the past's spans."""
        now = max(0, self._fold_time - _YEAR_ONE) // self._tick
        past = kept_ticks(now, self._detail)
        future = 2 * now + 1 - past[::-1]
        edges: Int64s = np.concatenate([[0], past, future]) * self._tick + _YEAR_ONE
        return edges

    def between(self, since: int, until: int) -> Int64s:
        """Return the numbers of the parts that may have posts with since <= time < until."""
        records = self.parts.records
        return np.flatnonzero((records["newest"] >= since) & (records["oldest"] < until) & (since < until))

    def cells(self, chosen: Int64s, lineage: Lineage, spans: Int64s | None = None) -> Cells:
        """Group the `chosen` parts by the clusters that they are in now, within their `spans` or as one span."""
        if spans is None:
            spans = np.zeros(len(chosen), np.int64)
        cluster_ids = lineage.resolve(self.parts.records["cluster"][chosen])
        cells = find_cells(self.parts, chosen, spans, cluster_ids)
        return limit_cells(self.parts, cells, self._max_cells, lineage.live)

    def posts(self, rows: Int64s) -> pa.Table:
        """Return the posts of some parts, by their `row`."""
        return self._store.take(rows)

    def unfolded(self) -> Stratum:
        """Return all the posts since the last fold, but for those that were withdrawn."""
        parts = self.parts.records[self._folded_parts :]
        if parts["row"].min(initial=0) < 0:
            parts = parts[parts["row"] >= 0]
        posts = self._store.posts
        return Stratum(0, _as_sampled(parts, 1), posts.slice(len(posts) - len(parts)))

    def folded(self) -> Stratum:
        """Return the focus posts that the last fold left, each standing for its share of its cluster."""
        places, counts = focus_posts(self.parts.records[: self._folded_parts])
        parts = self.parts.records[places]
        return Stratum(UNEVEN, _as_sampled(parts, counts), self.posts(parts["row"]))

    def state(self) -> State:
        return {
            "records": self.parts.records,
            "last_fold": np.array([self._folded_parts, self._fold_time]),
            **self.parts.vectors._asdict(),
            "posts": self._store.posts,
        }

    @classmethod
    def from_state(cls, state: State, *, tick: int, detail: int, max_cells: int) -> Self:
        self = cls(tick=tick, detail=detail, max_cells=max_cells)
        self.parts = PartList(Csr(state["indptr"], state["indices"], state["data"]))
        self.parts.records[:] = state["records"]
        self._folded_parts, self._fold_time = state["last_fold"].tolist()
        self._store = PostStore(state["posts"], np.sort(_quotable_rows(self.parts.records)))
        return self
