"""The one count of posts over time: how many each window has, at every window size, in whatever order they came.

Times and sizes are in microseconds, and times count from 1970.
"""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import EARLIEST, LATEST, SECOND, UNDATED
from fastsum._util.arrays import Int64s
from fastsum._util.saved import State, require, saved_array, saved_table, within
from fastsum.io.columns import numbers

MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY

ORIGIN = 4 * DAY
"""Windows are counted from the first Monday of 1970, so that weeks start on one."""
SIZES = (30 * SECOND, 2 * MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, WEEK)
"""People take about the shortest to write a post, so shorter windows would cut one event into several."""
MIN_WINDOWS = 40
"""Fewer windows than this are too few to tell what is usual."""

_STRAY_SHARE = 0.01
_MIN_POSTS_FOR_STRAYS = 5
_MAX_WAITING_POSTS = 1 << 15
_MAX_WAITING_BATCHES = 1 << 7
_SCHEMA = pa.schema(dict.fromkeys(("size", "start", "posts"), pa.int64()))


class WindowCounts(NamedTuple):
    """The windows of one size that have posts, by rising start."""

    starts: Int64s
    posts: Int64s

    def part(self, places: slice) -> "WindowCounts":
        return WindowCounts(self.starts[places], self.posts[places])


NO_WINDOWS = WindowCounts(np.empty(0, np.int64), np.empty(0, np.int64))


def floor_time(time: int, size: int) -> int:
    """Return the start of the window of this size that a time is in."""
    return time - (time - ORIGIN) % size


def _add_up(starts: Int64s, posts: Int64s) -> WindowCounts:
    """Make one window of all that have the same start. The starts must not fall."""
    is_last = np.ones(len(starts), np.bool_)
    np.not_equal(starts[:-1], starts[1:], out=is_last[:-1])
    lasts = np.flatnonzero(is_last)
    sums = np.cumsum(posts).take(lasts)
    sums[1:] -= sums[:-1]
    return WindowCounts(starts.take(lasts), sums)


def in_order(windows: WindowCounts) -> WindowCounts:
    """Sort windows that were counted apart and put end to end, and add up those that have the same start."""
    starts, posts = windows
    if (starts[1:] >= starts[:-1]).all():
        return _add_up(starts, posts)
    order = np.argsort(starts, kind="stable")
    return _add_up(starts[order], posts[order])


def coarsen(windows: WindowCounts, size: int) -> WindowCounts:
    """Add windows up into longer ones, whose `size` is a multiple of theirs."""
    positions = windows.starts - ORIGIN
    positions //= size
    positions, posts = _add_up(positions, windows.posts)
    return WindowCounts(positions * size + ORIGIN, posts)


def count_times(times: Int64s, size: int) -> WindowCounts:
    """Count some times, which may be in any order, in windows of this size."""
    return coarsen(WindowCounts(np.sort(times, kind="stable"), np.ones(len(times), np.int64)), size)


def without_strays(windows: WindowCounts, size: int) -> WindowCounts:
    """Leave out the *strays*: the few posts at either end that a gap longer than the span of all the rest cuts off."""
    starts, posts = windows
    if len(starts) < 2:
        return windows
    passed = np.cumsum(posts)
    total = int(passed[-1])
    max_strays = max(1, _STRAY_SHARE * total) if total >= _MIN_POSTS_FOR_STRAYS else 0
    # The windows from `first` to `last` stay in any case.
    first = int(np.searchsorted(passed, int(max_strays), "right"))
    last = int(np.searchsorted(passed, total - int(max_strays)))
    longest_gap = starts[last] - starts[first] + MIN_WINDOWS * size
    early_cuts = 1 + np.flatnonzero(np.diff(starts[: first + 1]) > longest_gap)
    late_cuts = 1 + last + np.flatnonzero(np.diff(starts[last:]) > longest_gap)
    return windows.part(slice(early_cuts.max(initial=0), late_cuts.min(initial=len(starts))))


def span_of(windows: WindowCounts, size: int) -> tuple[int, int]:
    """Return where the windows without strays begin and end. There must be some."""
    starts = without_strays(windows, size).starts
    return int(starts[0]), int(starts[-1]) + size


def newest_of(times: Int64s) -> int:
    """Return the latest of some times that is not a stray, or 0 if there are none."""
    if not len(times):
        return 0
    _, end = span_of(count_times(times, SIZES[0]), SIZES[0])
    return int(times[times < end].max())


def _joined(first: WindowCounts, second: WindowCounts) -> WindowCounts:
    return WindowCounts(np.concatenate([first.starts, second.starts]), np.concatenate([first.posts, second.posts]))


def _merged(old: WindowCounts, new: WindowCounts) -> WindowCounts:
    """Return the sum of two counts. It is quick if the new windows are near the end of the old, or after it."""
    if not len(old.starts) or not len(new.starts):
        return old if len(old.starts) else new
    cut = np.searchsorted(old.starts, new.starts[0])
    tail = in_order(_joined(old.part(slice(cut, None)), new))
    return _joined(old.part(slice(cut)), tail)


class Volumes:
    """Counts posts in windows of several rising sizes, and keeps the newest `max_windows` of each size, or all."""

    def __init__(self, sizes: tuple[int, ...], max_windows: int | None = None) -> None:
        self.sizes = sizes
        self.undated = 0
        """How many posts had no time."""
        self.newest: int | None = None
        """The latest time, even if it is a stray."""
        self._max_windows = max_windows
        self._windows = dict.fromkeys(sizes, NO_WINDOWS)
        # Counting a batch copies all the windows, so the times of small batches wait until there are enough.
        self._waiting: list[Int64s] = []

    def add(self, times: Int64s) -> None:
        """Count some more posts. Those without a time have `UNDATED`."""
        dated = times[times != UNDATED]
        self.undated += len(times) - len(dated)
        if not len(dated):
            return
        self._note_newest(int(dated.max()))
        self._waiting.append(dated)
        if len(self._waiting) >= _MAX_WAITING_BATCHES or sum(map(len, self._waiting)) >= _MAX_WAITING_POSTS:
            self._add_windows(count_times(np.concatenate(self._waiting), 1))
            self._waiting = []

    def add_counted(self, windows: WindowCounts, *, undated: int, newest: int) -> None:
        """Add posts that are counted already, in windows whose size divides all of `sizes`."""
        self.undated += undated
        if len(windows.starts):
            self._note_newest(newest)
            self._add_windows(windows)

    def _note_newest(self, time: int) -> None:
        self.newest = time if self.newest is None else max(self.newest, time)

    def _add_windows(self, windows: WindowCounts) -> None:
        added = {1: windows}
        for size in self.sizes:
            finer = max(other for other in added if size % other == 0)  # it has the fewest windows to add up
            added[size] = coarsen(added[finer], size)
            self._windows[size] = self._with(added[size], size)

    def _with(self, new: WindowCounts, size: int) -> WindowCounts:
        """Return the windows of this size that would be kept if these were added."""
        windows = _merged(self._windows[size], new)
        return windows.part(slice(-self._max_windows, None)) if self._max_windows else windows

    def windows(self, size: int) -> WindowCounts:
        """Return all the windows of one of the `sizes`."""
        if not self._waiting:
            return self._windows[size]
        return self._with(count_times(np.concatenate(self._waiting), size), size)

    def between(self, size: int, since: int | None, until: int | None) -> WindowCounts:
        """Return the windows that overlap a range."""
        if since is not None and since == until:
            return NO_WINDOWS
        windows = self.windows(size)
        first = None if since is None else np.searchsorted(windows.starts, floor_time(since, size))
        stop = None if until is None else np.searchsorted(windows.starts, until)
        return windows.part(slice(first, stop))

    def now(self) -> int:
        """Return the latest time that is not a stray, or 0. If a stray follows it, return the end of its window."""
        if self.newest is None:
            return 0
        _, end = span_of(self.windows(self.sizes[0]), self.sizes[0])
        return min(end, self.newest)

    def total(self) -> int:
        """Return how many dated posts the longest windows still count."""
        return int(self.windows(self.sizes[-1]).posts.sum())

    def kept_since(self, size: int) -> int | None:
        """Return the time before which windows of this size may have been let go of, or None if all are kept."""
        starts = self.windows(size).starts
        return int(starts[0]) if len(starts) == self._max_windows else None

    def state(self) -> State:
        levels = [self.windows(size) for size in self.sizes]
        columns = {
            "size": np.repeat(self.sizes, [len(windows.starts) for windows in levels]),
            "start": np.concatenate([windows.starts for windows in levels]),
            "posts": np.concatenate([windows.posts for windows in levels]),
        }
        newest = UNDATED if self.newest is None else self.newest
        return {"volumes": pa.table(columns), "volume_marks": np.array([self.undated, newest])}

    @classmethod
    def from_state(cls, state: State, sizes: tuple[int, ...], max_windows: int) -> Self:
        """Return the counter that was saved. Arrays that disagree raise `ValueError`."""
        window_sizes, starts, posts = map(numbers, saved_table(state, "volumes", _SCHEMA).columns)
        require(np.isin(window_sizes, sizes), "volumes")
        require((starts - ORIGIN) % window_sizes == 0, "volumes")
        within(starts, EARLIEST - SIZES[-1], LATEST, "volumes")
        within(posts, 1, 1 << 48, "volumes")
        undated, newest = saved_array(state, "volume_marks", np.int64, 2).tolist()
        require(undated >= 0 and (newest == UNDATED or EARLIEST <= newest <= LATEST), "volume_marks")

        volumes = cls(sizes, max_windows)
        volumes.undated = undated
        volumes.newest = None if newest == UNDATED else newest
        for size in sizes:
            windows = WindowCounts(starts[window_sizes == size], posts[window_sizes == size])
            require(np.diff(windows.starts) > 0, "volumes")
            require((len(windows.starts) > 0) == (newest != UNDATED), "volumes")
            volumes._windows[size] = windows
        return volumes
