"""A level: the latest windows of one size, with a sample of their posts and the counts of their words.

Windows that have posts are numbered by *turn*, so a silence costs nothing and leaves the background as it was. The
first three are kept until the opening story has been looked for, and three more slots hold the latest in rotation.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fastsum._jit.decorators import kernel, routine, step
from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum.events.rules import StoryRules
from fastsum.events.weights import UNIT, Posts

KEPT = 3  # windows: a span, and the one before it in which a story may have begun
SLOTS = 2 * KEPT
BURSTS = 32  # the most words of a span that are looked at
LONGEST_POST = 256  # different words
BLOCK = 32  # words that are searched at once
PRECEDENTS = 256
AUTHOR_SLOTS = 1 << 14
SPAN, BACKGROUND = 0, 1  # the columns of `counts`
NEVER = -(1 << 62)  # as a time and as a window's number

CLOCK = np.dtype(
    [
        ("size", "i8"),  # of a window, in microseconds
        ("open", "i8"),  # the turn of the window that takes posts
        ("first", "i8"),  # the first turn that is not yet in the background
        ("timely", "i8"),  # posts taken since the clock last leapt
        ("overdue", "i8"),  # posts in a row from far behind the clock
        ("passed", "i8"),  # posts in all that were too far from the clock to take
        ("opened", "i8"),  # whether the opening story has been looked for
        ("remembered", "i8"),  # how many stories have gone into the ring of precedents
        ("scale", "f8"),  # what a weight counts in the background. It grows, so that all before it fade at no cost
        ("weight", "f8"),  # of the background, times `scale`
        ("usual", "f8"),  # a window's volume, over the background
        ("recent", "f8"),  # the same over the last few windows
        ("surge", "f8"),  # the last span's
    ]
)
WINDOW = np.dtype([(name, "i8") for name in ("number", "posts", "volume", "stride", "sampled", "words", "weight")])
POST = np.dtype([("row", "i8"), ("time", "i8"), ("end", "i4"), ("weight", "i2"), ("author", "i2")])
PRECEDENT = np.dtype([("time", "i8"), ("importance", "f8"), ("words", "i8", 4)])  # the hashes of its first key words
Record: TypeAlias = Any  # one element of an array of records


class Level(NamedTuple):
    clock: Array  # CLOCK [1]
    windows: Array  # WINDOW [slot]. Its sample is every `stride`th post
    posts: Array  # POST [slot, place]. `end` is that of its words, and `author` is -1 if unknown
    words: Int32s  # [slot, entry]
    counts: Array  # float32 [word, SPAN or BACKGROUND]: the weight of the sampled posts that have the word
    burst_words: Int64s  # [this span's or the last's, BURSTS], padded with -1
    burst_surprises: Floats
    precedents: Array  # PRECEDENT [PRECEDENTS]: the latest stories of some importance
    surges: Int64s  # [minute of the hour, 2]: the times of the last two surges at that minute, in different hours
    common: Int32s  # how many words have `least_weight` in the span, and then those


class Arrivals(NamedTuple):
    posts: Posts
    clock_times: Int64s  # since the windows' origin: those of a few posts before, and then one a post
    weights: Int64s
    volumes: Int64s  # of the posts before each, and before the end
    is_sorted: bool  # so that no time is a stray


def new_level(size: int, rules: StoryRules) -> Level:
    entries = max(rules.sample * rules.words_a_post, 2 * LONGEST_POST)
    level = Level(
        np.zeros(1, CLOCK),
        np.zeros(SLOTS, WINDOW),
        np.zeros((SLOTS, rules.sample), POST),
        np.zeros((SLOTS, entries + BLOCK), np.int32),
        np.zeros((0, 2), np.float32),
        np.full((2, BURSTS), -1),
        np.zeros((2, BURSTS)),
        np.zeros(PRECEDENTS, PRECEDENT),
        np.full((60, 2), NEVER),
        np.zeros(KEPT * entries + 2, np.int32),
    )
    level.clock["size"], level.clock["scale"] = size, 1
    level.windows["number"], level.windows["stride"] = NEVER, 1
    return level


@step
def slot_of(turn: int) -> int:
    return turn if turn < KEPT else KEPT + turn % KEPT


@step
def _halve(level: Level, slot: int) -> None:
    """Keep every other post of a sample."""
    window, posts, words = level.windows[slot], level.posts[slot], level.words[slot]
    size, weight = 0, 0
    for place in range(0, window["sampled"], 2):
        old, new = posts[place], posts[place // 2]
        for at in range(np.uint64(posts[place - 1]["end"] if place else 0), np.uint64(old["end"])):
            words[np.uint64(size)] = words[at]
            size += 1
        new["row"], new["time"], new["weight"], new["author"] = old["row"], old["time"], old["weight"], old["author"]
        new["end"], weight = size, weight + old["weight"]
    window["sampled"], window["words"], window["weight"] = (window["sampled"] + 1) // 2, size, weight
    window["stride"] *= 2


@step
def take_posts(level: Level, arrivals: Arrivals, start: int, stop: int) -> None:
    """Put some posts in the open window. Its sample is every 1st, 2nd, 4th... post: the most that will fit."""
    slot, posts = slot_of(level.clock[0]["open"]), arrivals.posts
    window, words, indptr = level.windows[slot], level.words[slot], posts.bags.indptr
    origin = start - window["posts"]
    window["posts"] += stop - start
    window["volume"] += arrivals.volumes[stop] - arrivals.volumes[start]
    while window["sampled"] * window["stride"] < window["posts"]:
        post = origin + window["sampled"] * window["stride"]
        length = min(indptr[post + 1] - indptr[post], LONGEST_POST)
        if window["sampled"] == level.posts.shape[1] or window["words"] + length > len(words) - BLOCK:
            _halve(level, slot)
            continue
        first, size = np.uint64(indptr[post]), np.uint64(window["words"])
        for at in range(np.uint64(length)):
            words[size + at] = posts.bags.ids[first + at]
        kept = level.posts[slot, window["sampled"]]
        kept["row"], kept["time"], kept["weight"] = posts.rows[post], posts.times[post], arrivals.weights[post]
        kept["author"] = posts.authors[post] % AUTHOR_SLOTS if posts.authors[post] else -1
        kept["end"] = window["words"] = window["words"] + length
        window["sampled"] += 1
        window["weight"] += arrivals.weights[post]


@kernel
def enter_span(level: Level, turn: int, least_weight: float) -> None:
    """Count a window's words in the span. Linear in its sample's words. One thread a level."""
    slot, counts, common, least = slot_of(turn), level.counts, level.common, np.float32(least_weight * UNIT)
    posts, words, start, size = level.posts[slot], level.words[slot], np.uint64(0), np.uint64(common[0] + 1)
    for place in range(level.windows[slot]["sampled"]):
        weight, end = np.float32(posts[place]["weight"]), np.uint64(posts[place]["end"])
        for at in range(start if weight else end, end):
            word = np.uint32(words[at])
            before = counts[word, SPAN]
            counts[word, SPAN], common[size] = before + weight, word
            size += np.uint64((before < least) & (before + weight >= least))
        start = end
    common[0] = size - np.uint64(1)


@routine
def leave_span(level: Level, turn: int, least_weight: float, scale: float) -> None:
    """Take a window out of the span, and add it `scale` times to the background. As `enter_span` otherwise."""
    slot, counts, common, least = slot_of(turn), level.counts, level.common, np.float32(least_weight * UNIT)
    posts, words, start, size = level.posts[slot], level.words[slot], np.uint64(0), np.uint64(1)
    for place in range(level.windows[slot]["sampled"]):
        weight, end = np.float32(posts[place]["weight"]), np.uint64(posts[place]["end"])
        scaled = np.float32(weight * scale)
        for at in range(start if weight else end, end):
            word = np.uint32(words[at])
            counts[word, SPAN] -= weight
            counts[word, BACKGROUND] += scaled
        start = end
    level.clock[0]["weight"] += scale * level.windows[slot]["weight"]
    for at in range(np.uint64(1), np.uint64(common[0] + 1)):
        word = np.uint32(common[at])
        common[size] = word
        size += np.uint64(counts[word, SPAN] >= least)
    common[0] = size - np.uint64(1)
