"""A level: the latest windows of one size, with a sample of their posts and the counts of their words.

Windows that have posts are numbered by *turn*, so a silence costs nothing and leaves the background as it was. The
first three are the *opening*. They are kept until the burst that was under way when the posts began has been looked
for, and three more slots hold the latest windows in rotation.

A stream's state stores the records below under these names, so they change only with its version.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fastsum._jit.decorators import kernel, routine, step
from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum.events.rules import StoryRules
from fastsum.events.weights import UNIT, DetectorPosts

KEPT_WINDOWS = 3
"""How many of the latest windows are kept: a span's two, and the one before, in which a burst may have begun."""
SLOTS = 2 * KEPT_WINDOWS
BURST_WORDS = 32  # the most words of a span that are looked at
LONGEST_POST = 256  # different words
SCAN_WORDS = 32  # words that are searched at once
PRECEDENTS = 256
PRECEDENT_WORDS = 4
AUTHOR_SLOTS = 1 << 14
NEVER = -(1 << 62)  # as a time and as a window's number
SPAN, BACKGROUND = range(2)  # the columns of `counts`
CURRENT, PREVIOUS = range(2)  # the rows of `burst_words` and `burst_surprises`

CLOCK = np.dtype(
    [
        ("size", "i8"),  # of a window, in microseconds
        ("open", "i8"),  # the turn of the window that takes posts
        ("first", "i8"),  # the first turn that is not yet in the background
        ("timely", "i8"),  # posts taken since the clock last leapt
        ("overdue", "i8"),  # posts in a row from far behind the clock
        ("passed", "i8"),  # posts in all that were too far from the clock to take
        ("opened", "i8"),  # whether the opening burst has been looked for
        ("remembered", "i8"),  # how many bursts have gone into the ring of precedents
        ("scale", "f8"),  # what a weight counts in the background. It grows, so that all before it fade at no cost
        ("weight", "f8"),  # of the background, times `scale`
        ("usual", "f8"),  # a window's mean volume in the background
        ("recent", "f8"),  # a window's mean volume in the last few windows
        ("surge", "f8"),  # the last span's
    ]
)
WINDOW = np.dtype(
    [
        ("number", "i8"),  # its start, in windows since the origin
        ("posts", "i8"),
        ("volume", "i8"),  # the weight of all its posts, each with at least `MIN_VOLUME`
        ("stride", "i8"),  # its sample is every so many posts
        ("sampled", "i8"),  # posts in its sample
        ("words", "i8"),  # in its sample
        ("weight", "i8"),  # of its sample
    ]
)
POST = np.dtype(
    [
        ("row", "i8"),
        ("time", "i8"),
        ("end", "i4"),  # of its words, among those of its window
        ("weight", "i2"),
        ("author", "i2"),  # below `AUTHOR_SLOTS`, or -1 if unknown
    ]
)
PRECEDENT = np.dtype(
    [
        ("time", "i8"),
        ("importance", "f8"),
        ("words", "i8", PRECEDENT_WORDS),  # the hashes of its first key words
    ]
)
Record: TypeAlias = Any  # one element of an array of records


class Level(NamedTuple):
    clock: Array  # CLOCK [1]
    windows: Array  # WINDOW [slot]
    posts: Array  # POST [slot, place]: each window's sample
    words: Int32s  # [slot, entry]: the words of those posts, end to end
    counts: Array  # float32 [word, SPAN or BACKGROUND]: the weight of the sampled posts that have the word
    burst_words: Int64s  # [CURRENT or PREVIOUS span, BURST_WORDS], padded with -1
    burst_surprises: Floats
    precedents: Array  # PRECEDENT [PRECEDENTS]: the latest bursts of some importance
    surges: Int64s  # [minute of the hour, 2]: the times of the last two surges at that minute, in different hours
    common: Int32s  # how many words have `min_weight` in the span, and then those


class Arrivals(NamedTuple):
    """A batch of posts, weighed for all the levels."""

    posts: DetectorPosts
    clock_times: Int64s  # since the windows' origin: those of a few posts before, and then one a post
    weights: Int64s
    volumes: Int64s  # of the posts before each, and before the end
    is_sorted: bool  # so that no time is a stray


def settling_delay(size: int) -> int:
    """Return how long a burst in windows of this size may take to settle: as long as its first window is kept."""
    return KEPT_WINDOWS * size


def new_level(size: int, rules: StoryRules) -> Level:
    entries = max(rules.max_sampled_posts * rules.words_per_post, 2 * LONGEST_POST)
    level = Level(
        clock=np.zeros(1, CLOCK),
        windows=np.zeros(SLOTS, WINDOW),
        posts=np.zeros((SLOTS, rules.max_sampled_posts), POST),
        words=np.zeros((SLOTS, entries + SCAN_WORDS), np.int32),
        counts=np.zeros((0, 2), np.float32),
        burst_words=np.full((2, BURST_WORDS), -1),
        burst_surprises=np.zeros((2, BURST_WORDS)),
        precedents=np.zeros(PRECEDENTS, PRECEDENT),
        surges=np.full((60, 2), NEVER),
        common=np.zeros(KEPT_WINDOWS * entries + 2, np.int32),
    )
    level.clock["size"] = size
    level.clock["scale"] = 1
    level.windows["number"] = NEVER
    level.windows["stride"] = 1
    return level


@step
def slot_of(turn: int) -> int:
    """Return the row of a level's `windows`, `posts` and `words` that holds a turn."""
    return turn if turn < KEPT_WINDOWS else KEPT_WINDOWS + turn % KEPT_WINDOWS


@step
def _halve(level: Level, slot: int) -> None:
    """Keep every other post of a window's sample."""
    window = level.windows[slot]
    posts = level.posts[slot]
    words = level.words[slot]
    word_count = 0
    weight = 0
    for place in range(0, window["sampled"], 2):
        old = posts[place]
        start = posts[place - 1]["end"] if place else 0
        for at in range(np.uint64(start), np.uint64(old["end"])):
            words[np.uint64(word_count)] = words[at]
            word_count += 1
        weight += old["weight"]
        new = posts[place // 2]
        new["row"] = old["row"]
        new["time"] = old["time"]
        new["weight"] = old["weight"]
        new["author"] = old["author"]
        new["end"] = word_count
    window["sampled"] = (window["sampled"] + 1) // 2
    window["words"] = word_count
    window["weight"] = weight
    window["stride"] *= 2


@step
def take_posts(level: Level, arrivals: Arrivals, start: int, stop: int) -> None:
    """Put some posts in the open window. Its sample is every 1st, 2nd, 4th... post: the most that will fit."""
    slot = slot_of(level.clock[0]["open"])
    window = level.windows[slot]
    words = level.words[slot]
    posts = arrivals.posts
    indptr = posts.bags.indptr
    first_post = start - window["posts"]  # where the window would begin, if all its posts were among these
    window["posts"] += stop - start
    window["volume"] += arrivals.volumes[stop] - arrivals.volumes[start]
    while window["sampled"] * window["stride"] < window["posts"]:
        post = first_post + window["sampled"] * window["stride"]
        length = min(indptr[post + 1] - indptr[post], LONGEST_POST)
        if window["sampled"] == level.posts.shape[1] or window["words"] + length > len(words) - SCAN_WORDS:
            _halve(level, slot)
            continue
        source = np.uint64(indptr[post])
        target = np.uint64(window["words"])
        for at in range(np.uint64(length)):
            words[target + at] = posts.bags.ids[source + at]
        window["words"] += length

        kept = level.posts[slot, window["sampled"]]
        kept["row"] = posts.rows[post]
        kept["time"] = posts.times[post]
        kept["end"] = window["words"]
        kept["weight"] = arrivals.weights[post]
        kept["author"] = posts.authors[post] % AUTHOR_SLOTS if posts.authors[post] else -1
        window["sampled"] += 1
        window["weight"] += arrivals.weights[post]


@kernel
def enter_span(level: Level, turn: int, min_weight: float) -> None:
    """Count a window's words in the span, and list those that reach `min_weight` in `common`.

    Linear in its sample's words. One thread a level.
    """
    slot = slot_of(turn)
    posts = level.posts[slot]
    words = level.words[slot]
    counts = level.counts
    common = level.common
    needed = np.float32(min_weight * UNIT)
    next_common = np.uint64(common[0] + 1)
    start = np.uint64(0)
    for place in range(level.windows[slot]["sampled"]):
        weight = np.float32(posts[place]["weight"])
        end = np.uint64(posts[place]["end"])
        for at in range(start if weight else end, end):  # a post without weight is skipped
            word = np.uint32(words[at])
            before = counts[word, SPAN]
            counts[word, SPAN] = before + weight
            # Every word is written, and only one that has just become common is kept, as a branch would be slower.
            common[next_common] = word
            next_common += np.uint64((before < needed) & (before + weight >= needed))
        start = end
    common[0] = next_common - np.uint64(1)


@step
def _drop_uncommon(level: Level, min_weight: float) -> None:
    """Take the words that no longer have `min_weight` in the span off the list of `common` ones."""
    common = level.common
    needed = np.float32(min_weight * UNIT)
    next_common = np.uint64(1)
    for at in range(np.uint64(1), np.uint64(common[0] + 1)):
        word = np.uint32(common[at])
        common[next_common] = word
        next_common += np.uint64(level.counts[word, SPAN] >= needed)
    common[0] = next_common - np.uint64(1)


@routine
def leave_span(level: Level, turn: int, min_weight: float, scale: float) -> None:
    """Take a window's words out of the span, and add them `scale` times to the background."""
    slot = slot_of(turn)
    posts = level.posts[slot]
    words = level.words[slot]
    counts = level.counts
    start = np.uint64(0)
    for place in range(level.windows[slot]["sampled"]):
        weight = np.float32(posts[place]["weight"])
        scaled = np.float32(weight * scale)
        end = np.uint64(posts[place]["end"])
        for at in range(start if weight else end, end):  # a post without weight is skipped
            word = np.uint32(words[at])
            counts[word, SPAN] -= weight
            counts[word, BACKGROUND] += scaled
        start = end
    level.clock[0]["weight"] += scale * level.windows[slot]["weight"]
    _drop_uncommon(level, min_weight)
