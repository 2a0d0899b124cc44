"""The burst that a surprising word leads: its posts, its onset, its key words and its possible headlines."""

import math
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import step
from fastsum._util.arrays import Array, Bools, Int32s, Int64s
from fastsum.events.level import AUTHOR_SLOTS, KEPT_WINDOWS, SCAN_WORDS, Level, Record, slot_of
from fastsum.events.rules import StoryRules
from fastsum.events.span import Span, insert_word, surprise, weights_of
from fastsum.events.volumes import HOUR
from fastsum.events.weights import UNIT

KEY_WORDS = 12
HEADLINES = 8
BURSTS_PER_SPAN = 6
_MIN_KEY_WEIGHT = 1.5  # of a burst's posts that a key word must be in
_USUAL_LENGTH = 8  # words
_SPANS_PER_CALL = 64  # a call of the kernel has room for the bursts of so many full spans

# A stream's state stores these records under these names, so they change only with its version.
BURST = np.dtype(
    [
        ("size", "i8"),  # of its windows
        ("time", "i8"),  # of its first post, in microseconds since 1970
        ("end", "i8"),
        ("settled", "i8"),  # the row of the post that closed its span
        ("turn", "i8"),  # how many windows of its size had posts before its span: 0 for an opening
        ("posts", "i8"),  # from `time` to `end` with its first key word
        ("stride", "i8"),  # above 1 if `posts` is estimated from a sample, but see `are_inherited`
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
"""A sampled post that has a burst's first key word, with its window's `stride` and `turn`, and its words' place."""


class Workspace(NamedTuple):
    """A thread's scratch arrays, and the bursts that it has found."""

    members: Array  # of MEMBER
    word_scores: Array  # float32 by word: first its weight in the burst, then its value to a headline, and then 0 again
    burst_words: Int32s  # the words with a score
    has_author: Bools  # all False between bursts
    bags: Int64s  # a hash of the words of each possible headline
    bursts: Array  # of BURST
    found: Int64s  # [1]: how many


def new_workspace(level: Level) -> Workspace:
    return Workspace(
        members=np.empty(KEPT_WINDOWS * level.posts.shape[1], MEMBER),
        word_scores=np.zeros(0, np.float32),
        burst_words=np.empty(KEPT_WINDOWS * level.words.shape[1] + 1, np.int32),
        has_author=np.zeros(AUTHOR_SLOTS, np.bool_),
        bags=np.zeros(HEADLINES, np.int64),
        bursts=np.empty(_SPANS_PER_CALL * BURSTS_PER_SPAN, BURST),
        found=np.zeros(1, np.int64),
    )


@step
def _block_has(words: Int32s, start: int, word: np.int32) -> bool:
    """Return whether the `SCAN_WORDS` from `start` include a word. Without a branch, this becomes vector code."""
    hits = np.int32(0)
    for lane in range(SCAN_WORDS):
        hits |= np.int32(words[np.uint64(start + lane)] == word)
    return bool(hits)


@step
def _fill_member(level: Level, turn: int, place: int, member: Record) -> None:
    slot = slot_of(turn)
    post = level.posts[slot, place]
    member["row"] = post["row"]
    member["time"] = post["time"]
    member["weight"] = post["weight"]
    member["author"] = post["author"]
    member["stride"] = level.windows[slot]["stride"]
    member["turn"] = turn
    member["start"] = level.posts[slot, place - 1]["end"] if place else 0
    member["end"] = post["end"]


@step
def find_members(level: Level, span: Span, word: int, members: Array) -> int:
    """List the sampled posts that have a word, and return how many."""
    wanted = np.int32(word)
    count = 0
    for turn in range(span.before, span.last + 1):
        slot = slot_of(turn)
        words = level.words[slot]
        word_count = level.windows[slot]["words"]
        place = 0
        for block in range(0, word_count, SCAN_WORDS):
            if not _block_has(words, block, wanted):
                continue
            for at in range(block, min(block + SCAN_WORDS, word_count)):
                if words[np.uint64(at)] == wanted and count < len(members):
                    while level.posts[slot, place]["end"] <= at:
                        place += 1
                    _fill_member(level, turn, place, members[count])
                    count += 1
    return count


@step
def find_onset(span: Span, members: Array, burst: Record) -> None:
    """Fill in the time at which the word's rate most likely rose `lift` times, and count its posts from then on.

    For a rate that steps from r / lift to r, the likelihood is highest at the post with the highest
    time · r · (1 - 1 / lift) / ln(lift) - posts before it. An opening starts at its first post.
    """
    in_span = 0
    for post in members:
        in_span += post["weight"] * post["stride"] * (post["turn"] >= span.first)
    rate = in_span / (2 * burst["size"])
    slope = rate * (1 - 1 / burst["lift"]) / math.log(burst["lift"])

    earlier = 0
    highest = -math.inf
    for post in members:
        likelihood = (post["time"] - span.end) * slope - earlier
        if post["weight"] and likelihood > highest:
            highest = likelihood
            burst["time"] = post["time"]
            if span.first == 0:
                break
        earlier += post["weight"] * post["stride"]

    burst["posts"] = 0
    burst["stride"] = 1
    for post in members:
        if post["time"] >= burst["time"]:
            burst["posts"] += post["stride"]
            burst["stride"] = max(burst["stride"], post["stride"])


@step
def weigh_words(level: Level, span: Span, work: Workspace, members: Array) -> int:
    """Score each word by the weight of the span's members that have it. List those words, and return how many."""
    count = 0
    for post in members:
        if post["weight"] and post["turn"] >= span.first:
            for word in level.words[slot_of(post["turn"]), post["start"] : post["end"]]:
                work.burst_words[count] = word
                count += work.word_scores[word] == 0
                work.word_scores[word] += post["weight"]
    return count


@step
def authors_per_post(span: Span, has_author: Bools, members: Array) -> float:
    """Return how many different authors the span's members have for each post. Unknown authors all differ."""
    posts = 0
    authors = 0
    for post in members:
        if post["weight"] and post["turn"] >= span.first:
            posts += 1
            if post["author"] < 0 or not has_author[post["author"]]:
                authors += 1
            if post["author"] >= 0:
                has_author[post["author"]] = True
    for post in members:
        has_author[max(post["author"], 0)] = False
    return authors / max(posts, 1)


@step
def rank_key_words(
    level: Level, span: Span, words: Int32s, scores: Array, hashes: Int64s, rules: StoryRules, burst: Record
) -> None:
    """Fill in the key words after the first. Replace each word's score, which is its weight, by its headline value.

    A word's strength is its surprise in the span, times the part of its posts that are the burst's. Its value is the
    fourth root of its share of the burst's posts times the surprise of that share, so that a post with several of the
    burst's words beats one with the strongest alone.
    """
    lead = burst["words"][0]
    burst_weight = np.float64(scores[lead]) / UNIT
    for word in words:
        in_burst = np.float64(scores[word]) / UNIT
        scores[word] = 0
        if in_burst < _MIN_KEY_WEIGHT:
            continue
        in_span, in_background = weights_of(level, span, word)
        strength = float(np.float32(surprise(in_span, in_background, span.odds) * in_burst / in_span))
        if strength >= rules.min_strength and word != lead:
            insert_word(burst["strengths"], burst["words"], 1, strength, word, hashes)
        value = surprise(in_burst, in_background, span.odds * burst_weight / span.weight)
        if value >= rules.min_headline_value or word == lead:
            value *= in_burst / burst_weight
            scores[word] = math.floor(UNIT * math.sqrt(math.sqrt(value)))


@step
def _insert_headline(burst: Record, bags: Int64s, post: Record, merit: np.float32, bag: int) -> None:
    """Insert a post among a burst's best, or count it as a copy of the one that has the same `bag` of words."""
    rows = burst["rows"]
    merits = burst["merits"]
    copies = burst["copies"]
    place = 0
    while place < HEADLINES and merit <= merits[place] and bag != bags[place]:
        place += 1
    if place == HEADLINES:
        return
    if merit == merits[place]:
        copies[place] += post["stride"]
        return
    for at in range(HEADLINES - 1, place, -1):
        rows[at] = rows[at - 1]
        merits[at] = merits[at - 1]
        copies[at] = copies[at - 1]
        bags[at] = bags[at - 1]
    rows[place] = post["row"]
    merits[place] = merit
    copies[place] = post["stride"]
    bags[place] = bag


@step
def rank_headlines(
    level: Level, work: Workspace, members: Array, hashes: Int64s, rules: StoryRules, burst: Record
) -> None:
    """Fill in the different posts with the highest merit, Σ value / √(words + `_USUAL_LENGTH`). The first wins a tie.

    Only the burst's first posts compete, as a later one may tell of what had not yet happened when it began.
    """
    count = 0
    for post in members:
        if post["time"] < burst["time"]:
            continue
        count += 1
        if count > rules.min_early_posts and post["time"] - burst["time"] > rules.early_hours * HOUR:
            continue
        words = level.words[slot_of(post["turn"]), post["start"] : post["end"]]
        value = 0.0
        for word in words:
            value += work.word_scores[word]
        merit = np.float32(value / UNIT / math.sqrt(len(words) + _USUAL_LENGTH))
        if merit and merit >= burst["merits"][-1]:
            bag = 0
            for word in words:
                bag ^= hashes[word]
            _insert_headline(burst, work.bags, post, merit, bag)
