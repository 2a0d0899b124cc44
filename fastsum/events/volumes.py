"""How many posts each window has, at every window size, in whatever order the posts came."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum.corpus.live_vocabulary import UNDATED, State

ORIGIN = 4 * 86_400_000_000
"""Windows are counted from the first Monday of 1970, so that weeks start on one."""
_MOST_WAITING, _MOST_PARTS = 1 << 16, 1 << 10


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


def _merge(old: Windows, new: Windows, most: int) -> Windows:
    cut = np.searchsorted(old.starts, new.starts[0])
    starts, posts = (np.concatenate([before[cut:], after]) for before, after in zip(old, new, strict=True))
    order = np.argsort(starts, kind="stable")
    tail = _add_up(starts[order], posts[order])
    return Windows(*(np.concatenate([before[:cut], after])[-most:] for before, after in zip(old, tail, strict=True)))


class Volumes:
    """Keeps the newest `most` windows of each size. Times wait in a list, and are counted when someone looks."""

    def __init__(self, sizes: tuple[int, ...], most: int) -> None:
        self._most = most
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
        self._undated += undated
        if undated == len(times):
            return
        self._newest = max(self._newest, int(times[-1]))
        added = {1: Windows(times[undated:], np.ones(len(times) - undated, np.int64))}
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
        sizes, starts, posts = (state["volumes"][name].to_numpy() for name in ("size", "start", "posts"))
        self._windows = {size: Windows(starts[sizes == size], posts[sizes == size]) for size in self._windows}
        self._undated, self._newest = state["volume_marks"].tolist()
        return self
