"""The posts of an atlas in time order, and how many of them there are in any range."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import EARLIEST, LATEST, UNDATED
from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum._util.parallel import thread_map, threads
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import SHARD_POSTS
from fastsum.events.volumes import SIZES, WindowCounts, count_times, span_of, without_strays
from fastsum.io.columns import numbers
from fastsum.kernels.sparse import Csr
from fastsum.report.contents import Post
from fastsum.report.posts import read_posts


def whole_numbers(values: Array) -> Int64s:
    """Round along the first axis, so that the sum is still true."""
    return np.diff(np.round(np.cumsum(values, axis=0)), axis=0, prepend=0).astype(np.int64)


class Census:
    """All the posts that are asked about. `places` has those with a time in time order, but for strays.

    A post's *turn* is its position in `places`.
    """

    counts: Floats | None = None  # by place: how many posts each stands for

    def __init__(self, scope: Scope, times: Int64s) -> None:
        self.scope = scope
        self.total = len(scope)
        order = np.argsort(times, kind="stable")
        order = order[np.count_nonzero(times == UNDATED) :]
        times = times[order].clip(EARLIEST, LATEST)
        kept = slice(0)
        self.since = self.until = 0
        if len(times):
            span = span_of(count_times(times, SIZES[0]), SIZES[0])
            kept = slice(*np.searchsorted(times, span))
            self.since = int(times[kept][0])
            self.until = int(times[kept][-1]) + 1
        self.places = order[kept]
        self.times = times[kept]

    def before(self, times: Array) -> Int64s:
        """Return how many of `places` are before each time."""
        return np.searchsorted(self.times, times)

    def between(self, since: int, until: int) -> slice:
        """Return the turns of the posts with since <= time < until."""
        return slice(*self.before(np.array([since, until])).tolist())

    def outside(self) -> Int64s:
        """Return the rising places of the posts that are in no range."""
        is_outside = np.ones(len(self.scope), np.bool_)
        is_outside[self.places] = False
        return np.flatnonzero(is_outside)

    @cached_property
    def _turns(self) -> Int64s:
        turns = np.full(len(self.scope), -1)
        turns[self.places] = np.arange(len(self.places))
        return turns

    def turns(self, places: Int64s) -> Int64s:
        """Return the rising turns of those of these posts that are in a range."""
        turns = self._turns[places]
        return np.sort(turns[turns >= 0])

    def count(self, places: Int64s) -> int:
        """Return how many posts those at these places stand for."""
        return len(places) if self.counts is None else round(self.counts[places].sum())

    def posts_at(self, places: Int64s) -> list[Post]:
        return read_posts(self.scope.corpus, self.scope.rows_at(places))

    def volume(self, edges: Int64s) -> tuple[Int64s, bool]:
        """Return how many posts are between each two edges, and whether that is exact."""
        return np.diff(self.before(edges)), True

    def tally(self, edges: Int64s, turns: Int64s) -> Int64s:
        """Return how many of the posts at these rising turns are between each two edges."""
        return np.diff(np.searchsorted(turns, self.before(edges)))

    def map_words(self, columns: Int32s, work: Callable[[slice, Csr], Array]) -> Iterator[Array]:
        """Call `work` with each stretch of places, and the `columns` of the words of its posts."""

        def work_from(start: int) -> Array:
            stop = min(start + SHARD_POSTS, len(self.scope))
            with threads(1):
                tokens = self.scope.corpus.tokens(self.scope.rows_at(np.arange(start, stop)))
                return work(slice(start, stop), count_matrix(tokens, columns))

        return thread_map(work_from, range(0, len(self.scope), SHARD_POSTS))


class SampledCensus(Census):
    """A stream's sample, which gives shares, and its `windows` of volume, which give the totals that they divide."""

    def __init__(
        self, scope: Scope, times: Int64s, counts: Floats, total: int, windows: pa.Table, asked: Sequence[int | None]
    ) -> None:
        super().__init__(scope, times)
        self.counts = counts * (total / max(1, counts.sum()))
        self.total = total
        starts, ends, posts = (numbers(windows[name]) for name in ("start", "end", "posts"))
        passed = np.cumsum(posts)
        # Each window's start and end, and how many posts are before each of those.
        self._edges = np.column_stack([starts, ends]).ravel()
        self._passed = np.column_stack([passed - posts, passed]).ravel()
        if len(self.times) and len(posts):  # the sample may have missed the first posts and the last
            kept = without_strays(WindowCounts(starts, posts), SIZES[0])
            first, last = np.searchsorted(starts, kept.starts[[0, -1]])
            self.since = max(int(starts[first]), EARLIEST if asked[0] is None else asked[0])
            self.until = min(int(ends[last]), LATEST if asked[1] is None else asked[1])

    def volume(self, edges: Int64s) -> tuple[Int64s, bool]:
        """Count by the stream's windows. One that an edge cuts is shared out evenly."""
        edges = edges.clip(self.since, self.until)
        cut = np.searchsorted(self._edges, edges, "right")
        is_exact = (cut % 2 == 0) | (self._edges[cut - 1] == edges)
        passed = np.interp(edges, self._edges, self._passed)
        return np.diff(np.round(passed)).astype(np.int64), bool(is_exact.all())

    def tally(self, edges: Int64s, turns: Int64s) -> Int64s:
        """Take the sample's share of each bar's volume. A bar of which it has no post takes that of all the bars."""
        assert self.counts is not None
        cuts = self.before(edges)
        weights = self.counts[self.places[cuts[0] : cuts[-1]]]
        bars = np.repeat(np.arange(len(edges) - 1), np.diff(cuts))
        chosen = turns[slice(*np.searchsorted(turns, cuts[[0, -1]]))] - cuts[0]
        of_all = np.bincount(bars, weights, len(edges) - 1)
        of_chosen = np.bincount(bars[chosen], weights[chosen], len(edges) - 1)
        shares = np.full(len(of_all), of_chosen.sum() / (of_all.sum() or 1))
        np.divide(of_chosen, of_all, out=shares, where=of_all > 0)
        return whole_numbers(shares * self.volume(edges)[0])
