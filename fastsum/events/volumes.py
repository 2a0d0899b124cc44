"""How many posts each window has, at every window size, in whatever order the posts came."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import EARLIEST, LATEST
from fastsum._util.arrays import Int64s
from fastsum._util.saved import require, saved_array, saved_table, within
from fastsum.corpus.live_vocabulary import UNDATED, State
from fastsum.io.columns import numbers

ORIGIN = 4 * 86_400_000_000
"""Windows are counted from the first Monday of 1970, so that weeks start on one."""
SIZES = tuple(seconds * 1_000_000 for seconds in (30, 120, 600, 3600, 6 * 3600, 86_400, 7 * 86_400))
"""People take about the shortest to write a post, so shorter windows would cut one event into several."""
FEWEST_WINDOWS = 40
_STRAY_SHARE = 0.01
_MOST_WAITING, _MOST_PARTS = 1 << 16, 1 << 10
_SCHEMA = pa.schema(dict.fromkeys(("size", "start", "posts"), pa.int64()))


class Windows(NamedTuple):
    """The windows that have posts, by rising start, in microseconds since 1970."""

    starts: Int64s
    posts: Int64s


def floor_time(time: int, size: int) -> int:
    return time - (time - ORIGIN) % size


def _add_up(starts: Int64s, posts: Int64s) -> Windows:
    firsts = np.flatnonzero(np.concatenate([[True], starts[1:] != starts[:-1]]))
    return Windows(starts[firsts], np.add.reduceat(posts, firsts))


def coarsen(windows: Windows, size: int) -> Windows:
    """Add windows up into longer ones, whose `size` is a multiple of theirs."""
    if not len(windows.starts):
        return windows
    return _add_up((windows.starts - ORIGIN) // size * size + ORIGIN, windows.posts)


def without_strays(windows: Windows, size: int) -> Windows:
    """Leave out the few posts at either end that a gap longer than the span of all the rest cuts off."""
    starts, posts = windows
    if len(starts) < 2:
        return windows
    passed = np.cumsum(posts)
    strays = max(1, _STRAY_SHARE * passed[-1]) if passed[-1] >= 5 else 0
    first, last = np.searchsorted(passed, strays, "right"), np.searchsorted(passed, passed[-1] - strays)
    gaps = np.flatnonzero(np.diff(starts) > starts[last] - starts[first] + FEWEST_WINDOWS * size) + 1
    kept = slice(gaps[gaps <= first].max(initial=0), gaps[gaps > last].min(initial=len(starts)))
    return Windows(starts[kept], posts[kept])


def _end_of(windows: Windows, size: int) -> int:
    """Where the last window that holds no strays ends."""
    return int(without_strays(windows, size).starts[-1]) + size


def newest_of(times: Int64s) -> int:
    """The latest of some times that is not a stray, or 0 if there are none."""
    if not len(times):
        return 0
    windows = coarsen(Windows(np.sort(times, kind="stable"), np.broadcast_to(np.int64(1), len(times))), SIZES[0])
    return int(times[times < _end_of(windows, SIZES[0])].max())


def _merge(old: Windows, new: Windows, most: int) -> Windows:
    cut = np.searchsorted(old.starts, new.starts[0])
    starts, posts = (np.concatenate([before[cut:], after]) for before, after in zip(old, new, strict=True))
    order = np.argsort(starts, kind="stable")
    tail = _add_up(starts[order], posts[order])
    return Windows(*(np.concatenate([before[:cut], after])[-most:] for before, after in zip(old, tail, strict=True)))


class Volumes:
    """Keeps the newest `most` windows of each size. Times wait in a list, and are counted when someone looks."""

    def __init__(self, sizes: tuple[int, ...], most: int) -> None:
        self.sizes, self._most = sizes, most
        self._windows = dict.fromkeys(sizes, Windows(np.empty(0, np.int64), np.empty(0, np.int64)))
        self._waiting: list[Int64s] = []
        self._waiting_posts = 0
        self._undated, self._newest = 0, UNDATED

    def add(self, times: Int64s) -> None:
        self._waiting.append(times)
        self._waiting_posts += len(times)
        held = len(next(iter(self._windows.values())).starts)
        if self._waiting_posts >= max(_MOST_WAITING, held) or len(self._waiting) >= _MOST_PARTS:
            self._count()

    def _count(self) -> None:
        if not self._waiting:
            return
        times = np.sort(np.concatenate(self._waiting), kind="stable")
        self._waiting, self._waiting_posts = [], 0
        undated = int(np.searchsorted(times, UNDATED, "right"))
        windows = Windows(times[undated:], np.ones(len(times) - undated, np.int64))
        self.add_counted(windows, undated, int(times.max(initial=UNDATED)))

    def add_counted(self, windows: Windows, undated: int, newest: int) -> None:
        """Add posts that are counted already, in windows whose size divides all of `sizes`."""
        self._undated += undated
        if not len(windows.starts):
            return
        self._newest, added = max(self._newest, newest), {1: windows}
        for size, old in self._windows.items():
            added[size] = coarsen(added[max(finer for finer in added if size % finer == 0)], size)
            self._windows[size] = _merge(old, added[size], self._most)

    @property
    def undated(self) -> int:
        self._count()
        return self._undated

    @property
    def newest(self) -> int | None:
        self._count()
        return None if self._newest == UNDATED else self._newest

    def now(self) -> int:
        """As `newest_of` the times, but only to within a window if there is a stray after it."""
        if self.newest is None:
            return 0
        return min(_end_of(self._windows[self.sizes[0]], self.sizes[0]), self.newest)

    def total(self) -> int:
        """The dated posts that the longest windows still count."""
        return int(self.between(max(self._windows), None, None).posts.sum())

    def kept_since(self, size: int) -> int | None:
        """The time before which windows of this size may have been let go of."""
        self._count()
        starts = self._windows[size].starts
        return int(starts[0]) if len(starts) == self._most else None

    def between(self, size: int, since: int | None, until: int | None) -> Windows:
        """The windows that overlap the range."""
        self._count()
        starts, posts = self._windows[size]
        first = 0 if since is None else np.searchsorted(starts, floor_time(since, size))
        last = len(starts) if until is None else first if until == since else np.searchsorted(starts, until)
        return Windows(starts[first:last], posts[first:last])

    def state(self) -> State:
        self._count()
        sizes = np.repeat(list(self._windows), [len(windows.starts) for windows in self._windows.values()])
        starts, posts = map(np.concatenate, zip(*self._windows.values(), strict=True))
        return {
            "volumes": pa.table({"size": sizes, "start": starts, "posts": posts}),
            "volume_marks": np.array([self._undated, self._newest]),
        }

    def restore(self, state: State) -> Self:
        """Arrays that disagree raise `ValueError`."""
        sizes, starts, posts = map(numbers, saved_table(state, "volumes", _SCHEMA).columns)
        require(np.isin(sizes, self.sizes).all() and not ((starts - ORIGIN) % sizes).any(), "volumes")
        within(starts, EARLIEST - SIZES[-1], LATEST, "volumes")
        within(posts, 1, 1 << 48, "volumes")
        self._windows = {size: Windows(starts[sizes == size], posts[sizes == size]) for size in self._windows}
        self._undated, self._newest = saved_array(state, "volume_marks", np.int64, 2).tolist()
        for own, _ in self._windows.values():
            require((np.diff(own) > 0).all() and (len(own) > 0) == (self._newest != UNDATED), "volumes")
        require(self._undated >= 0 and (self._newest == UNDATED or EARLIEST <= self._newest <= LATEST), "volume_marks")
        return self
