"""What a stream knows of a range of time: how many posts it had, and some of those posts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Floats, Int64s
from fastsum.clusters.focus_sets import ALWAYS, PartList, condense_cells, pool_places, stand_ins
from fastsum.corpus.live_vocabulary import UNDATED
from fastsum.io.values import retweeted_accounts
from fastsum.kernels.rows import take_rows
from fastsum.kernels.sparse import Csr
from fastsum.stream.engine import Engine
from fastsum.stream.sample import draw

# By default a summary reads one post in so many, but within these limits.
_ONE_IN, _LEAST_READ, _MOST_READ = 250, 1200, 20_000
_POSTS_A_PICK = 20


class Kept(NamedTuple):
    """Some of a range's posts."""

    posts: pa.Table
    rows: Int64s
    weights: Floats
    counts: Floats  # how many posts each stands for
    copies: Int64s  # how many of those are certain: itself, and its copies where they were counted

    @property
    def is_exact(self) -> bool:
        return bool((self.counts == self.copies).all())


class FocusSets(NamedTuple):
    kept: Kept
    vectors: Csr
    clusters: Int64s


def _completed(posts: pa.Table) -> pa.Table:
    retweeted = retweeted_accounts(posts)
    return posts.set_column(posts.schema.get_field_index("retweeted"), "retweeted", retweeted)


class Range:
    """The posts with since <= time < until. Those without a time are only in a range with no ends."""

    def __init__(self, engine: Engine, since: int | None, until: int | None, size: int | None = None) -> None:
        """`size` is how many posts a sample should have."""
        self._size = size
        self._engine, self._pyramid = engine, engine.pyramid
        self._since = since if since is not None else ALWAYS[0] if until is None else UNDATED + 1
        self._until = ALWAYS[1] if until is None else until
        self._parts = self._pyramid.between(self._since, self._until)
        self._records = self._pyramid.parts.records.take(self._parts)
        (first, is_first_exact), (last, is_last_exact) = map(self._posts_from, (self._since, self._until))
        self.total = max(0, round(first - last))
        self.is_total_exact = (is_first_exact and is_last_exact) or not len(self._parts)

    def _posts_from(self, time: int) -> tuple[float, bool]:
        """How many posts are from this time on, and whether that is exact.

        It is, unless the time cuts both a part of the history and the shortest window of the volume that is kept there.
        """
        records, log = self._pyramid.parts.records, self._engine.events
        least, most = (int(records["n"] @ (records[end] >= time)) for end in ("oldest", "newest"))
        if least == most:
            return least, True
        size = next((size for size in log.sizes if (log.volumes.kept_since(size) or UNDATED) <= time), log.sizes[-1])
        starts, posts = log.volumes.between(size, time, None)
        shares = ((starts + size - time) / size).clip(max=1)
        return min(max(least, float(posts @ shares)), most), bool((shares == 1).all())

    def sample(self, k: int) -> Kept:
        """Posts that stand for the range without bias, enough to pick `k` from.

        The focus posts take their place where they are all the range's posts, or where the sample is too thin.
        """

        def most(total: float) -> int:
            return max(self._size or min(max(_LEAST_READ, int(total) // _ONE_IN), _MOST_READ), _POSTS_A_PICK * k)

        records = self._records
        is_whole = (records["row"] >= 0) & (records["oldest"] >= self._since) & (records["newest"] < self._until)
        if len(records) <= most(self.total) and is_whole.all():
            counts = np.ascontiguousarray(records["n"])
            posts, rows = _completed(self._pyramid.posts(records["row"])), np.ascontiguousarray(records["row"])
            return Kept(posts, rows, records["weight"] / counts, counts.astype(np.float64), counts)
        kept, _ = self.even_sample(most)
        if len(kept.rows) < k and len((focus := self.focus_sets(k).kept).rows) > len(kept.rows):
            return focus
        return kept

    def even_sample(self, most: Callable[[float], int]) -> tuple[Kept, Int64s]:
        """About `most(n)` posts that stand for n, and the times under which the stream counted them."""
        _, drawn, posts = draw([*self._pyramid.sample.blocks, self._pyramid.newest()], self._since, self._until, most)
        counts = drawn["count"] if (drawn["count"] == 1).all() else self._scaled(drawn["count"])
        rows, weights, times = (drawn[name].copy() for name in ("row", "weight", "time"))
        return Kept(_completed(posts), rows, weights, counts, np.ones(len(posts), np.int64)), times

    def _scaled(self, counts: Floats) -> Floats:
        scaled: Floats = counts * (self.total / max(1, counts.sum()))
        return scaled

    def focus_sets(self, k: int) -> FocusSets:
        """The focus posts of the range's clusters, enough to pick `k` from. All are from inside the range."""
        pyramid, within = self._pyramid, (self._since, self._until)
        cells = pyramid.cells(self._parts, self._engine.clusters.lineage())
        parts = condense_cells(
            pyramid.parts, cells, pool_places(cells, k), len(self._engine.vocabulary), PartList(), within
        )
        places, counts = stand_ins(parts.records)
        records = parts.records[places]
        copies = np.where((records["oldest"] >= self._since) & (records["newest"] < self._until), records["n"], 1)
        posts, rows = _completed(pyramid.posts(records["row"])), records["row"].copy()
        share = self.total / max(1, int(cells.sizes.sum()))  # the parts may reach beyond the range
        kept = Kept(posts, rows, records["weight"] / records["n"], counts.astype(np.float64) * share, copies)
        return FocusSets(kept, take_rows(parts.vectors, places), records["cluster"].copy())
