"""The latest windows of a stream at one window size: a sample of their posts, and the counts of their words.

A level holds a ring of windows that have posts. From oldest to newest: the `BACK` windows of the background, the front,
whose first window is the next to be judged, and the open window. Windows without posts take no slot, so a silence costs
nothing and leaves the background as it was.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fastsum._jit.decorators import step
from fastsum._util.arrays import Array, Int64s
from fastsum.kernels.sparse import Csr, Tokens

FRONT, BACK, RING = 6, 8, 16
SAMPLE = 512  # posts a window
POST_WORDS = 32
COMMON = 3  # the posts of the front that a word must be in to be looked at
KEY_WORDS = 8
GRAMMAR = 3  # the stop words and repeats that show a post to be a sentence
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
        ("passed", "i8"),  # posts in all that were too far from the clock to take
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
        ("sampled", "i8", RING),
        ("stride", "i8", RING),
        ("season_number", "i8", SEASON),
        ("season_rise", "f8", SEASON),
        ("season_words", "i4", (SEASON, KEY_WORDS)),
        ("gains", "f8", KEY_WORDS),  # scratch
        ("common_count", "i8"),
        ("common", "i4", FRONT * SAMPLE * POST_WORDS // COMMON + 2),
        ("rows", "i8", (RING, SAMPLE)),
        ("grammar", "i1", (RING, SAMPLE)),
        ("starts", "i4", (RING, SAMPLE + 1)),  # of each sampled post's words
        ("words", "i4", (RING, SAMPLE * POST_WORDS)),
    ],
    align=True,
)
Record: TypeAlias = Any  # one element of an array of `LEVEL` or `EVENT`


class Arrivals(NamedTuple):
    tokens: Tokens
    matrix: Csr
    times: Int64s  # those of a few posts before, and then one a post
    fresh: Int64s  # the posts that count, copies being thinned out
    fresh_before: Int64s  # how many of those come before each post, and before the end
    first: int  # the first post's row


@step
def word_count(level: Record, slot: int) -> np.uint64:
    """How many words the sampled posts of a slot in the ring have in all."""
    return np.uint64(level["starts"][slot, level["sampled"][slot]])


@step
def halve_sample(level: Record, slot: int) -> None:
    """Keep every other post of a full sample. Linear in its words. One thread a level."""
    starts, words, size = level["starts"][slot], level["words"][slot], np.uint64(0)
    for place in range(SAMPLE // 2):
        for at in range(np.uint64(starts[2 * place]), np.uint64(starts[2 * place + 1])):
            words[size] = words[at]
            size += np.uint64(1)
        starts[place + 1] = size
        level["rows"][slot, place] = level["rows"][slot, 2 * place]
        level["grammar"][slot, place] = level["grammar"][slot, 2 * place]
    level["sampled"][slot] = SAMPLE // 2
    level["stride"][slot] *= 2


@step
def _sample(level: Record, slot: int, posts: Arrivals, post: int) -> None:
    place, size, indptr = level["sampled"][slot], word_count(level, slot), posts.matrix.indptr
    length = min(indptr[post + 1] - indptr[post], POST_WORDS)
    first = np.uint64(indptr[post + 1] - length)  # a long post keeps its last words, which are the stream's newest
    for at in range(np.uint64(length)):
        level["words"][slot, size + at] = posts.matrix.indices[first + at]
    others = posts.tokens.indptr[post + 1] - posts.tokens.indptr[post] - (indptr[post + 1] - indptr[post])
    level["rows"][slot, place], level["grammar"][slot, place] = posts.first + post, min(others, GRAMMAR)
    level["starts"][slot, place + 1], level["sampled"][slot] = level["starts"][slot, place] + length, place + 1


@step
def take_posts(level: Record, posts: Arrivals, start: int, stop: int) -> None:
    """Put some posts in the open window. Its sample is every 1st, 2nd, 4th... fresh post: the most that will fit."""
    slot = level["open"] % RING
    origin = posts.fresh_before[start] - level["fresh"][slot]
    level["posts"][slot] += stop - start
    level["fresh"][slot] = posts.fresh_before[stop] - origin
    while level["sampled"][slot] * level["stride"][slot] < level["fresh"][slot]:
        if level["sampled"][slot] == SAMPLE:
            halve_sample(level, slot)
        _sample(level, slot, posts, posts.fresh[origin + level["sampled"][slot] * level["stride"][slot]])


@step
def enter_front(level: Record, counts: Array, slot: int) -> None:
    """Count a slot's words. `counts[word]` is the sampled posts with the word, in the front and in the background.

    `common` lists the words that `COMMON` posts of the front have. Linear in the sample's words. One thread a level.
    """
    size = np.uint64(level["common_count"])
    for at in range(word_count(level, slot)):
        word = np.uint32(level["words"][slot, at])
        count = counts[word, 0] + 1
        counts[word, 0] = count
        level["common"][size] = word
        size += np.uint64(count == COMMON)
    level["common_count"] = size


@step
def leave_front(level: Record, counts: Array) -> None:
    """Move the front's first window to the background, which lets go of its oldest. As `enter_front` otherwise."""
    first, oldest = level["front"] % RING, level["back"] % RING
    for at in range(word_count(level, first)):
        word = np.uint32(level["words"][first, at])
        counts[word, 0] -= 1
        counts[word, 1] += 1
    level["front"] += 1
    if level["front"] - level["back"] > BACK:
        for at in range(word_count(level, oldest)):
            counts[np.uint32(level["words"][oldest, at]), 1] -= 1
        level["back"] += 1
    size = np.uint64(0)
    for at in range(np.uint64(level["common_count"])):
        word = np.uint32(level["common"][at])
        level["common"][size] = word
        size += np.uint64(counts[word, 0] >= COMMON)
    level["common_count"] = size
