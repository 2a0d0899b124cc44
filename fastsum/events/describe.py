"""The story that a word leads: its posts, its onset, its key words and its possible headlines."""

import math
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import step
from fastsum._util.arrays import Array, Bools, Int32s, Int64s
from fastsum.events.level import AUTHOR_SLOTS, BLOCK, KEPT, Level, Record, slot_of
from fastsum.events.rules import StoryRules
from fastsum.events.span import Span, make_room, surprise, weights_of
from fastsum.events.weights import HOUR, UNIT

KEY_WORDS, HEADLINES = 12, 8
STORIES_A_SPAN = 6
SHARED = 1.5  # the weight of a story's posts that a key word must be in
USUAL_LENGTH = 8

STORY = np.dtype(
    [
        ("size", "i8"),  # of its windows
        ("time", "i8"),  # of its first post, in microseconds since 1970
        ("end", "i8"),
        ("settled", "i8"),  # the row of the post that closed its span
        ("turn", "i8"),  # how many windows of its size had posts before its span: 0 for an opening
        ("posts", "i8"),  # from `time` to `end` with its first key word
        ("stride", "i8"),  # above 1 if `posts` is estimated from a sample, and 0 if it counts all posts of that time
        ("importance", "f8"),
        ("lift", "f8"),  # its first key word's share of the span, over that of the background
        ("words", "i8", KEY_WORDS),  # padded with -1
        ("strengths", "f4", KEY_WORDS),
        ("rows", "i8", HEADLINES),  # of its best different posts, padded with -1
        ("merits", "f4", HEADLINES),
        ("copies", "i4", HEADLINES),  # how many of its posts have the same words
    ]
)
MEMBER = np.dtype([(name, "i8") for name in ("row", "time", "weight", "author", "stride", "turn", "start", "end")])


class Desk(NamedTuple):
    """A thread's scratch arrays, and the stories that it has found."""

    own: Array  # float32 by word, and all 0 between stories: the weight of the story's posts that have it
    seen: Int32s  # the words with some `own`
    members: Array  # of MEMBER: the sampled posts that have the story's first key word
    authors: Bools  # all False between stories
    bags: Int64s  # a hash of the words of each possible headline
    stories: Array  # of STORY
    found: Int64s  # [1]: how many


def new_desk(rules: StoryRules, entries: int) -> Desk:
    return Desk(
        np.zeros(0, np.float32),
        np.empty(KEPT * entries + 1, np.int32),
        np.empty(KEPT * rules.sample, MEMBER),
        np.zeros(AUTHOR_SLOTS, np.bool_),
        np.zeros(HEADLINES, np.int64),
        np.empty(64 * STORIES_A_SPAN, STORY),
        np.zeros(1, np.int64),
    )


@step
def find_members(level: Level, span: Span, word: int, members: Array) -> int:
    """List the sampled posts that have a word, and return how many."""
    count, wanted = 0, np.int32(word)
    for turn in range(span.before, span.last + 1):
        slot, place = slot_of(turn), 0
        words, size = level.words[slot], level.windows[slot]["words"]
        for block in range(0, size, BLOCK):
            hits = np.int32(0)
            for lane in range(BLOCK):
                hits |= np.int32(words[np.uint64(block + lane)] == wanted)
            for at in range(block, min(block + BLOCK, size) if hits else block):
                if words[np.uint64(at)] == wanted and count < len(members):
                    while level.posts[slot, place]["end"] <= at:
                        place += 1
                    post, member = level.posts[slot, place], members[count]
                    member["row"], member["time"], member["weight"] = post["row"], post["time"], post["weight"]
                    member["author"], member["stride"] = post["author"], level.windows[slot]["stride"]
                    member["turn"], member["end"] = turn, post["end"]
                    member["start"] = level.posts[slot, place - 1]["end"] if place else 0
                    count += 1
    return count


@step
def find_onset(span: Span, members: Array, story: Record) -> None:
    """Fill in the time at which the word's rate most likely rose `lift` times, and count its posts from then on.

    For a rate that steps from r / lift to r, the likelihood is highest at the post with the highest
    time · r · (1 - 1 / lift) / ln(lift) - posts before it. An opening starts at its first post.
    """
    total, earlier, best, lift = 0, 0, -math.inf, story["lift"]
    for post in members:
        total += post["weight"] * post["stride"] * (post["turn"] >= span.first)
    slope = total / (2 * story["size"]) * (1 - 1 / lift) / math.log(lift)
    for post in members:
        likelihood = (post["time"] - span.end) * slope - earlier
        if post["weight"] and likelihood > best:
            best, story["time"] = likelihood if span.first else math.inf, post["time"]
        earlier += post["weight"] * post["stride"]
    story["posts"], story["stride"] = 0, 1
    for post in members:
        if post["time"] >= story["time"]:
            story["posts"] += post["stride"]
            story["stride"] = max(story["stride"], post["stride"])


@step
def count_own(level: Level, span: Span, desk: Desk, members: Array) -> tuple[int, float]:
    """Fill in `own` and `seen` from the members in the span. Return how many words, and their authors for each post."""
    size, posts, authors = 0, 0, 0
    for post in members:
        if post["weight"] and post["turn"] >= span.first:
            for word in level.words[slot_of(post["turn"]), post["start"] : post["end"]]:
                desk.seen[size] = word
                size += desk.own[word] == 0
                desk.own[word] += post["weight"]
            posts += 1
            if post["author"] < 0 or not desk.authors[post["author"]]:
                authors += 1
            if post["author"] >= 0:
                desk.authors[post["author"]] = True
    for post in members:
        desk.authors[max(post["author"], 0)] = False
    return size, authors / max(posts, 1)


@step
def rank_key_words(
    level: Level, span: Span, desk: Desk, size: int, hashes: Int64s, rules: StoryRules, story: Record
) -> None:
    """Fill in the key words after the first, and replace each word's `own` by its value to a headline.

    A word's strength is its surprise in the span, times the part of its posts that are the story's. Its value is the
    fourth root of its share of the story's posts times the surprise of that share, so that a post with several of the
    story's words beats one with the strongest alone.
    """
    lead = story["words"][0]
    whole = np.float64(desk.own[lead]) / UNIT
    for at in range(size):
        word, value = desk.seen[at], 0.0
        own = np.float64(desk.own[word]) / UNIT
        if own >= SHARED:
            c, b = weights_of(level, span, word)
            strength = float(np.float32(surprise(c, b, span.odds) * own / c))
            if strength >= rules.least_strength and word != lead:
                make_room(story["strengths"], story["words"], 1, strength, word, hashes)
            value = surprise(own, b, span.odds * whole / span.weight)
            value *= (value >= rules.least_value or word == lead) * own / whole
        desk.own[word] = math.floor(UNIT * math.sqrt(math.sqrt(value)))


@step
def rank_headlines(level: Level, desk: Desk, members: Array, hashes: Int64s, rules: StoryRules, story: Record) -> None:
    """Fill in the different posts with the highest merit, Σ value / √(words + USUAL_LENGTH). The first wins a tie.

    Only the story's first posts compete, as a later one may tell of what had not yet happened when it began.
    """
    rows, merits, copies, bags = story["rows"], story["merits"], story["copies"], desk.bags
    earlier = 0
    for post in members:
        if post["time"] < story["time"]:
            continue
        earlier += 1
        if earlier > rules.min_early_posts and post["time"] - story["time"] > rules.early_hours * HOUR:
            continue
        words, value, bag = level.words[slot_of(post["turn"]), post["start"] : post["end"]], 0.0, 0
        for word in words:
            value += desk.own[word]
        merit = np.float32(value / UNIT / math.sqrt(len(words) + USUAL_LENGTH))
        if not merit or merit < merits[-1]:
            continue
        for word in words:
            bag ^= hashes[word]
        place = 0
        while place < HEADLINES and merit <= merits[place] and bag != bags[place]:
            place += 1
        if place < HEADLINES and merit == merits[place]:
            copies[place] += post["stride"]
        elif place < HEADLINES:
            for at in range(HEADLINES - 1, place, -1):
                rows[at], merits[at], copies[at], bags[at] = rows[at - 1], merits[at - 1], copies[at - 1], bags[at - 1]
            rows[place], merits[place], copies[place], bags[place] = post["row"], merit, post["stride"], bag
