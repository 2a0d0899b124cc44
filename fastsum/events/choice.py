"""Which window size suits a range, and which part of a range is worth a chart."""

from itertools import compress

import numpy as np

from fastsum._util.arrays import Int64s
from fastsum.events.log import EventLog
from fastsum.events.volumes import Windows, coarsen

_FEWEST_WINDOWS, _LATEST_WINDOWS = 40, 200
_FEWEST_POSTS = 8  # in the window of the median post
_REACTION = 30_000_000  # people take about this long to write a post, so shorter windows cut one event into several
_STRAY_SHARE = 0.01
_BARS = 600


def kept_sizes(log: EventLog, since: int | None) -> list[int]:
    """The sizes whose history reaches back to `since`; the longest in any case."""

    def reaches(size: int) -> bool:
        oldest = log.kept_since(size)
        return oldest is None or (since is not None and since >= oldest)

    return [*filter(reaches, log.sizes[:-1]), log.sizes[-1]]


def _is_thin(windows: Windows) -> bool:
    return bool(2 * windows.posts[windows.posts < _FEWEST_POSTS].sum() > windows.posts.sum())


def choose_size(log: EventLog, since: int | None, until: int | None, most: int) -> int:
    """The shortest size at which at most `most` windows have posts, or a longer one while those are too few to judge.

    Only windows with posts count, so neither a stray date nor a silence has a say.
    """
    size, *longer = kept_sizes(log, since)
    windows = log.volumes.between(size, since, until)
    for next_size in longer:
        next_windows = log.volumes.between(next_size, since, until)
        count = len(next_windows.posts)
        is_hasty = size < _REACTION and count >= _FEWEST_WINDOWS
        if len(windows.posts) <= most and not is_hasty and not (_is_thin(windows) and 3 * count >= _FEWEST_WINDOWS):
            break
        size, windows = next_size, next_windows
    return size


def live_size(log: EventLog) -> int:
    """The shortest size whose latest windows have enough posts to judge, or that it is too early to tell of."""
    latest = (
        Windows(*(part[-_LATEST_WINDOWS:] for part in log.volumes.between(size, None, None))) for size in log.sizes
    )
    fits = (not _is_thin(windows) or len(windows.posts) < _FEWEST_WINDOWS for windows in latest)
    return next(compress(log.sizes, fits), log.sizes[-1])


def without_strays(windows: Windows, size: int) -> Windows:
    """Leave out the few posts at either end that a gap longer than the span of all the rest cuts off."""
    starts, posts = windows
    if len(starts) < 2:
        return windows
    passed = np.cumsum(posts)
    strays = max(1, _STRAY_SHARE * passed[-1]) if passed[-1] >= 5 else 0
    first, last = np.searchsorted(passed, strays, "right"), np.searchsorted(passed, passed[-1] - strays)
    gaps = np.flatnonzero(np.diff(starts) > starts[last] - starts[first] + _FEWEST_WINDOWS * size) + 1
    kept = slice(gaps[gaps <= first].max(initial=0), gaps[gaps > last].min(initial=len(starts)))
    return Windows(starts[kept], posts[kept])


def newest_time(log: EventLog) -> int:
    """The time of the newest post that is not a stray, to within a window if there is a stray after it."""
    size = kept_sizes(log, None)[0]
    starts = without_strays(log.volumes.between(size, None, None), size).starts
    if not len(starts):
        return 0
    finest = log.volumes.between(log.sizes[0], int(starts[-1]), int(starts[-1]) + size).starts
    end = finest[-1] + log.sizes[0] if len(finest) else starts[-1] + size
    return min(int(end), log.volumes.newest or 0)


def newest_of(times: Int64s) -> int:
    """The latest of some times that is not a stray."""
    if not len(times):
        return 0
    windows = coarsen(Windows(np.sort(times, kind="stable"), np.broadcast_to(np.int64(1), len(times))), _REACTION)
    return int(times[times < without_strays(windows, _REACTION).starts[-1] + _REACTION].max())


def chart(windows: Windows, size: int, sizes: tuple[int, ...]) -> tuple[Windows, int]:
    """These windows and the empty ones between, at the shortest size that makes at most `_BARS`; and that size."""
    if not len(windows.starts):
        return windows, size
    span = int(windows.starts[-1] - windows.starts[0])
    steps = [longer for longer in sizes if longer % size == 0]
    step = next(
        (step for step in steps if span // step + 2 <= _BARS), steps[-1] * (span // (_BARS - 2) // steps[-1] + 1)
    )
    starts, posts = coarsen(windows, step)
    filled = np.zeros((starts[-1] - starts[0]) // step + 1, np.int64)
    filled[(starts - starts[0]) // step] = posts
    return Windows(starts[0] + step * np.arange(len(filled)), filled), step
