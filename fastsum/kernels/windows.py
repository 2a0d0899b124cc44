"""The latest windows of a stream at one window size: a sample of their posts, and the counts of their words.

A level holds a ring of windows that have posts. From oldest to newest: the `BACK` windows of the background, the front,
whose first window is the next to be judged, and the open window. Windows without posts take no slot, so a silence costs
nothing and leaves the background as it was.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fastsum.arrays import Array, Bools, Bytes, Int64s
from fastsum.kernels.jit import kernel, step
from fastsum.kernels.machine import mix
from fastsum.kernels.sparse import Csr

FRONT, BACK, RING = 6, 8, 16
SAMPLE = 512  # posts a window
POST_WORDS = 32
COMMON = 3  # the posts of the front that a word must be in to be looked at
KEY_WORDS = 8
GRAMMAR = 3  # the stop words that show a post to be a sentence
SEASON = 1024  # judged windows to remember: a week of the shortest that can have a rhythm

EVENT = np.dtype(
    [
        ("level", "i8"),
        ("window", "i8"),  # the first
        ("end", "i8"),  # the window after the last
        ("row", "i8"),
        ("volume", "i8"),
        ("score", "f8"),
        ("words", "i4", KEY_WORDS),
    ],
    align=True,
)
LEVEL = np.dtype(
    [
        ("size", "i8"),  # of a window, in microseconds
        ("periods", "i8", 2),  # windows to a day and to a week, or 0
        ("back", "i8"),  # these three count slots, and wrap round the ring
        ("front", "i8"),
        ("open", "i8"),
        ("timely", "i8"),  # posts taken since the clock last leapt
        ("overdue", "i8"),  # posts in a row from far behind the clock
        ("judged", "i8"),
        ("typical", "f8"),  # the running mean of log2 novelty
        ("last_judged", "i8"),
        ("last_score", "f8"),
        ("last_event", "i8"),
        ("last_word", "i8"),
        ("drafted", "i8"),  # whether the last judged window is an event unless the next scores higher
        ("number", "i8", RING),  # time // size
        ("posts", "i8", RING),
        ("fresh", "i8", RING),
        ("season_number", "i8", SEASON),
        ("season_rise", "f8", SEASON),
        ("season_words", "i4", (SEASON, KEY_WORDS)),
        ("gains", "f8", KEY_WORDS),  # scratch
        ("common_count", "i8"),
        ("common", "i4", FRONT * SAMPLE * POST_WORDS // COMMON + 2),
        ("rows", "i8", (RING, SAMPLE)),
        ("lengths", "i4", (RING, SAMPLE)),
        ("grammar", "i1", (RING, SAMPLE)),
        ("words", "i4", (RING, SAMPLE, POST_WORDS)),
    ],
    align=True,
)
Record: TypeAlias = Any  # one element of an array of `LEVEL` or `EVENT`


class Arrivals(NamedTuple):
    matrix: Csr
    times: Int64s  # those of a few posts before, and then one a post
    fresh: Bools  # whether a post counts, copies being thinned out
    grammar: Bytes  # its stop words, up to GRAMMAR
    first: int  # the first post's row


@step
def sampled(level: Record, slot: int) -> int:
    return int(min(level["fresh"][slot % RING], SAMPLE))


@step
def offer(level: Record, posts: Arrivals, post: int) -> None:
    """Reservoir sampling into the open window, with a hash of the row for chance. A long post keeps its last words."""
    slot, matrix, row = level["open"] % RING, posts.matrix, posts.first + post
    place = level["fresh"][slot]
    level["fresh"][slot] += 1
    if place >= SAMPLE:
        place = (mix(mix(1, row), row) >> 32) * (place + 1) >> 31
    if place < SAMPLE:
        stop = matrix.indptr[post + 1]
        length = min(stop - matrix.indptr[post], POST_WORDS)
        level["rows"][slot, place], level["lengths"][slot, place] = row, length
        level["grammar"][slot, place] = posts.grammar[post]
        for at in range(np.uint64(length)):
            level["words"][slot, place, at] = matrix.indices[np.uint64(stop - length) + at]


@kernel
def enter_front(level: Record, counts: Array, slot: int) -> None:
    """Count a window's words. `counts[word]` is the sampled posts with the word, in the front and in the background.

    `common` lists the words that `COMMON` posts of the front have. Linear in the sample's words. One thread a level.
    """
    slot, size = slot % RING, np.uint64(level["common_count"])
    for place in range(sampled(level, slot)):
        for at in range(np.uint64(level["lengths"][slot, place])):
            word = np.uint32(level["words"][slot, place, at])
            count = counts[word, 0] + 1
            counts[word, 0] = count
            level["common"][size] = word
            size += np.uint64(count == COMMON)
    level["common_count"] = size


@step
def _move(level: Record, counts: Array, slot: int, to_front: int, to_back: int) -> None:
    for place in range(sampled(level, slot)):
        for at in range(np.uint64(level["lengths"][slot, place])):
            word = np.uint32(level["words"][slot, place, at])
            counts[word, 0] += to_front
            counts[word, 1] += to_back


@kernel
def leave_front(level: Record, counts: Array) -> None:
    """Move the front's first window to the background, which lets go of its oldest. As `enter_front` otherwise."""
    _move(level, counts, level["front"] % RING, -1, 1)
    level["front"] += 1
    if level["front"] - level["back"] > BACK:
        _move(level, counts, level["back"] % RING, 0, -1)
        level["back"] += 1
    size = np.uint64(0)
    for at in range(np.uint64(level["common_count"])):
        word = np.uint32(level["common"][at])
        level["common"][size] = word
        size += np.uint64(counts[word, 0] >= COMMON)
    level["common_count"] = size
