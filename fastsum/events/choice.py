"""Which window sizes suit a range, and its chart."""

import numpy as np

from fastsum.events.volumes import HOUR, MIN_WINDOWS, SIZES, Volumes, WindowCounts, coarsen
from fastsum.events.watch import WARM_UP

_LATEST_WINDOWS = 200
_MIN_POSTS = 8  # in the window of the median post
_MAX_BARS = 600


def story_sizes(volumes: Volumes, since: int | None, until: int | None) -> tuple[int, ...]:
    """Return the sizes up to the longest at which `WARM_UP` windows of the range have posts, or else the shortest."""
    sizes = [size for size in volumes.sizes if size in SIZES]
    while len(sizes) > 1 and len(volumes.between(sizes[-1], since, until).posts) < WARM_UP:
        sizes.pop()
    return tuple(sizes)


def opening_sizes(sizes: tuple[int, ...]) -> tuple[int, ...]:
    """Return the sizes at which to look for a story that is under way when the posts begin.

    Several sizes get the next longer one too, if it is under an hour: a short capture's volume takes that long to fall.
    """
    longer = [size for size in SIZES if sizes[-1] < size < HOUR]
    return (*sizes, longer[0]) if longer and len(sizes) > 1 else sizes


def kept_sizes(volumes: Volumes, since: int | None) -> list[int]:
    """Return the sizes whose windows are kept as far back as `since`. The longest is always among them."""

    def reaches(size: int) -> bool:
        oldest = volumes.kept_since(size)
        return oldest is None or (since is not None and since >= oldest)

    return [*filter(reaches, volumes.sizes[:-1]), volumes.sizes[-1]]


def _are_sparse(windows: WindowCounts) -> bool:
    """Return whether most posts are in windows that have too few to judge."""
    return bool(2 * windows.posts[windows.posts < _MIN_POSTS].sum() > windows.posts.sum())


def choose_size(volumes: Volumes, since: int | None, until: int | None, max_windows: int) -> int:
    """Return the window size for Sumblr's detectors.

    It is the shortest at which at most `max_windows` have posts, or a longer one while they are sparse. Only windows
    with posts count, so neither a stray date nor a silence has a say.
    """
    size, *longer_sizes = kept_sizes(volumes, since)
    windows = volumes.between(size, since, until)
    for next_size in longer_sizes:
        next_windows = volumes.between(next_size, since, until)
        next_count = len(next_windows.posts)
        are_too_many = len(windows.posts) > max_windows
        are_too_short = size < SIZES[0] and next_count >= MIN_WINDOWS
        are_too_sparse = _are_sparse(windows) and 3 * next_count >= MIN_WINDOWS
        if not (are_too_many or are_too_short or are_too_sparse):
            break
        size = next_size
        windows = next_windows
    return size


def live_size(volumes: Volumes) -> int:
    """Return the shortest size whose latest windows are not sparse, or are too few to tell."""
    for size in volumes.sizes:
        latest = volumes.windows(size).part(slice(-_LATEST_WINDOWS, None))
        if not _are_sparse(latest) or len(latest.posts) < MIN_WINDOWS:
            return size
    return volumes.sizes[-1]


def _bar_size(span: int, sizes: list[int]) -> int:
    """Return the shortest of these sizes that makes at most `_MAX_BARS`, or else a multiple of the longest."""
    max_whole_bars = _MAX_BARS - 2  # each end may reach into one more
    for size in sizes:
        if span // size <= max_whole_bars:
            return size
    return sizes[-1] * (span // max_whole_bars // sizes[-1] + 1)


def chart(windows: WindowCounts, size: int, sizes: tuple[int, ...]) -> tuple[WindowCounts, int]:
    """Return the bars of a chart of these windows, with the empty ones between, and the size of a bar."""
    if not len(windows.starts):
        return windows, size
    span = int(windows.starts[-1] - windows.starts[0])
    bar_size = _bar_size(span, [longer for longer in sizes if longer % size == 0])
    starts, posts = coarsen(windows, bar_size)
    places = (starts - starts[0]) // bar_size
    heights = np.zeros(places[-1] + 1, np.int64)
    heights[places] = posts
    return WindowCounts(starts[0] + bar_size * np.arange(len(heights)), heights), bar_size
