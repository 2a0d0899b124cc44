"""Which window sizes suit a range, and which part of a range is worth a chart."""

from itertools import compress

import numpy as np

from fastsum.events.volumes import FEWEST_WINDOWS, SIZES, Volumes, Windows, coarsen
from fastsum.events.watch import WARM_UP
from fastsum.events.weights import HOUR

_LATEST_WINDOWS = 200
_FEWEST_POSTS = 8  # in the window of the median post
_BARS = 600


def story_sizes(volumes: Volumes, since: int | None, until: int | None) -> tuple[int, ...]:
    """The sizes up to the longest at which `WARM_UP` windows of the range have posts; the shortest in any case."""
    sizes = tuple(size for size in volumes.sizes if size in SIZES)
    counts = [len(volumes.between(size, since, until).posts) for size in sizes]
    return sizes[: 1 + max((at for at, count in enumerate(counts) if count >= WARM_UP), default=0)]


def opening_sizes(sizes: tuple[int, ...]) -> tuple[int, ...]:
    """These, and the next longer one if it is under an hour: a short capture's volume takes that long to fall."""
    return *sizes, *[size for size in SIZES if sizes[-1] < size < HOUR][: len(sizes) > 1]


def kept_sizes(volumes: Volumes, since: int | None) -> list[int]:
    """The sizes whose volumes reach back to `since`; the longest in any case."""

    def reaches(size: int) -> bool:
        oldest = volumes.kept_since(size)
        return oldest is None or (since is not None and since >= oldest)

    return [*filter(reaches, volumes.sizes[:-1]), volumes.sizes[-1]]


def _is_thin(windows: Windows) -> bool:
    return bool(2 * windows.posts[windows.posts < _FEWEST_POSTS].sum() > windows.posts.sum())


def choose_size(volumes: Volumes, since: int | None, until: int | None, most: int) -> int:
    """For Sumblr's detectors: the shortest size at which at most `most` windows have posts, or a longer one while
    those are too few to judge. Only windows with posts count, so neither a stray date nor a silence has a say.
    """
    size, *longer = kept_sizes(volumes, since)
    windows = volumes.between(size, since, until)
    for next_size in longer:
        next_windows = volumes.between(next_size, since, until)
        count = len(next_windows.posts)
        is_hasty = size < SIZES[0] and count >= FEWEST_WINDOWS
        if len(windows.posts) <= most and not is_hasty and not (_is_thin(windows) and 3 * count >= FEWEST_WINDOWS):
            break
        size, windows = next_size, next_windows
    return size


def live_size(volumes: Volumes) -> int:
    """The shortest size whose latest windows have enough posts to judge, or that it is too early to tell of."""
    sizes = volumes.sizes
    latest = (Windows(*(part[-_LATEST_WINDOWS:] for part in volumes.between(size, None, None))) for size in sizes)
    fits = (not _is_thin(windows) or len(windows.posts) < FEWEST_WINDOWS for windows in latest)
    return next(compress(sizes, fits), sizes[-1])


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
