"""What a stream knows of a range of time: how many posts it had, and some of those posts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import UNDATED
from fastsum._util.arrays import Array, Bools, Floats, Int64s
from fastsum.clusters.condense import ALL_TIME
from fastsum.clusters.focus_sets import condense_cells, focus_posts, pool_places
from fastsum.events.volumes import floor_time
from fastsum.io.values import retweeted_accounts
from fastsum.kernels.rows import take_rows
from fastsum.kernels.sparse import Csr
from fastsum.stream.engine import Engine
from fastsum.stream.sample import draw

# By default a summary reads one post in so many, but within these limits.
_ONE_IN = 250
_MIN_SAMPLE = 1200
_MAX_SAMPLE = 20_000
_MIN_POSTS_PER_PICK = 20


class RangeSample(NamedTuple):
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
    """A range's focus posts, with the vector and the cluster of each."""

    sample: RangeSample
    vectors: Csr
    clusters: Int64s


def _with_retweets_marked(posts: pa.Table) -> pa.Table:
    return posts.set_column(posts.schema.get_field_index("retweeted"), "retweeted", retweeted_accounts(posts))


class StreamRange:
    """The posts with since <= time < until. Those without a time are only in a range with no ends."""

    def __init__(self, engine: Engine, since: int | None, until: int | None) -> None:
        if since is None:
            since = ALL_TIME[0] if until is None else UNDATED + 1
        self._since = since
        self._until = ALL_TIME[1] if until is None else until
        self._engine = engine
        self._events, self._pyramid, self._sample = engine.catch_up()
        self._parts = self._pyramid.between(self._since, self._until)
        from_start, is_start_exact = self._posts_from(self._since)
        from_end, is_end_exact = self._posts_from(self._until)
        self.total = max(0, round(from_start - from_end))
        self.is_total_exact = (is_start_exact and is_end_exact) or not len(self._parts)

    def _posts_from(self, time: int) -> tuple[float, bool]:
        """Return how many posts are from this time on, and whether that is exact.

        It is, unless the time cuts both a part of the history and the shortest window of the volume that is kept there.
        """
        records = self._pyramid.parts.records
        at_least = int(records["n"].sum(where=records["oldest"] >= time))
        at_most = int(records["n"].sum(where=records["newest"] >= time))
        if at_least == at_most:
            return at_least, True
        sizes, volumes = self._events.sizes, self._events.volumes
        kept_sizes = (size for size in sizes if (volumes.kept_since(size) or UNDATED) <= time)
        size = next(kept_sizes, sizes[-1])
        starts, posts = volumes.between(size, time, None)
        is_cut = starts < time  # true of the first window at most
        share_before = (time - floor_time(time, size)) / size
        estimate = int(posts.sum()) - share_before * int(posts[is_cut].sum())
        return min(max(at_least, estimate), at_most), not is_cut.any()

    def _lie_inside(self, parts: Array) -> Bools:
        """Return which parts have all their posts in the range."""
        is_inside: Bools = (parts["oldest"] >= self._since) & (parts["newest"] < self._until)
        return is_inside

    def _part_posts(self, parts: Array, counts: Array, copies: Int64s) -> RangeSample:
        return RangeSample(
            posts=_with_retweets_marked(self._pyramid.posts(parts["row"])),
            rows=parts["row"].copy(),
            weights=parts["weight"] / parts["n"],
            counts=counts.astype(np.float64),
            copies=copies.copy(),
        )

    def sample(self, k: int, size: int | None = None) -> RangeSample:
        """Return about `size` posts that stand for the range without bias, and enough to pick `k` from.

        The focus posts take their place where they are all the range's posts, or where the sample is too thin.
        """

        def size_for(total: float) -> int:
            usual = min(max(_MIN_SAMPLE, int(total) // _ONE_IN), _MAX_SAMPLE)
            return max(size or usual, _MIN_POSTS_PER_PICK * k)

        if len(self._parts) <= size_for(self.total):
            parts = self._pyramid.parts.records[self._parts]
            if np.all((parts["row"] >= 0) & self._lie_inside(parts)):
                return self._part_posts(parts, counts=parts["n"], copies=parts["n"])
        even, _ = self.even_sample(size_for)
        if len(even.rows) >= k:
            return even
        focus = self.focus_sets(k).sample
        return focus if len(focus.rows) > len(even.rows) else even

    def even_sample(self, size_for: Callable[[float], int]) -> tuple[RangeSample, Int64s]:
        """Return about `size_for(n)` posts that stand for n, and the times under which the stream counted them."""
        drawn = draw([*self._sample.strata, self._pyramid.unfolded()], self._since, self._until, size_for)
        counts = drawn.records["count"].copy()
        if (counts != 1).any():
            counts *= self.total / max(1, counts.sum())
        sample = RangeSample(
            posts=_with_retweets_marked(drawn.posts),
            rows=drawn.records["row"].copy(),
            weights=drawn.records["weight"].copy(),
            counts=counts,
            copies=np.ones(len(counts), np.int64),
        )
        return sample, drawn.records["time"].copy()

    def focus_sets(self, k: int) -> FocusSets:
        """Return the focus posts of the range's clusters, enough to pick `k` from. All are from inside the range."""
        cells = self._pyramid.cells(self._parts, self._engine.clusters.lineage())
        words = len(self._engine.vocabulary)
        quotas = pool_places(cells, k)
        condensed = condense_cells(self._pyramid.parts, cells, quotas, words, within=(self._since, self._until))
        places, counts = focus_posts(condensed.records)
        focus = condensed.records[places]
        share = self.total / max(1, int(cells.sizes.sum()))  # the parts may reach beyond the range
        sample = self._part_posts(focus, counts=counts * share, copies=np.where(self._lie_inside(focus), focus["n"], 1))
        return FocusSets(sample, take_rows(condensed.vectors, places), focus["cluster"].copy())
