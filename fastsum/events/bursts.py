"""The words that burst in a span, and the story that each leads: its posts, onset, key words and possible headlines."""

import math
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Array, Bools, Floats, Int32s, Int64s
from fastsum.events.level import AUTHOR_SLOTS, BACKGROUND, BLOCK, BURSTS, KEPT, PRECEDENTS, SPAN, Level, Record, slot_of
from fastsum.events.rules import StoryRules
from fastsum.events.weights import DAY, UNIT

KEY_WORDS, HEADLINES = 12, 8
STORIES_A_SPAN = 6
UNSEEN_POSTS, UNSEEN_WORD = 8.0, 0.5  # added to the background, so that a thin one is weak evidence and not none
SHARED = 1.5  # the weight of a story's posts that a key word must be in
USUAL_LENGTH = 8
MEMORABLE = 0.5  # the importance that makes a story a precedent
HOUR, MINUTE = DAY // 24, DAY // 1440
HALF_MINUTE = 30e6

STORY = np.dtype(
    [
        ("size", "i8"),  # of its windows
        ("time", "i8"),  # of its first post, in microseconds since 1970
        ("end", "i8"),
        ("settled", "i8"),  # the row of the post that closed its span
        ("turn", "i8"),  # how many windows of its size had posts before its last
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


class Lexicon(NamedTuple):
    """By word number."""

    hashes: Int64s  # these break ties, so that no result depends on the numbering
    is_figure: Bools  # a figure leads no story, or each day's total would be news


class Desk(NamedTuple):
    """A thread's scratch arrays, and the stories that it has found."""

    own: Array  # float32 by word, and all 0 between stories: the weight of the story's posts that have it
    seen: Int32s  # the words with some `own`
    members: Array  # of MEMBER: the sampled posts that have the story's first key word
    authors: Bools  # all False between stories
    bags: Int64s  # a hash of the words of each possible headline
    stories: Array  # of STORY
    found: Int64s  # [1]: how many


class Span(NamedTuple):
    before: int  # the turn in which a story may have begun: `first`, or the one before
    first: int
    last: int
    end: int  # in microseconds since 1970
    weight: float  # of its samples, in posts
    odds: float  # its weight over the background's
    unit: float  # what a post that weighs 1 counts in the background
    rise: float  # its volume over the usual
    surge: float  # its volume over the recent, in standard deviations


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
def _counts(level: Level, span: Span, word: int) -> tuple[float, float]:
    """The weight of a word's posts in the span and in the background."""
    background = max(np.float64(level.counts[word, BACKGROUND]) / span.unit, 0.0)
    return np.float64(level.counts[word, SPAN]) / UNIT, background + UNSEEN_WORD


@step
def surprise(c: float, b: float, odds: float) -> float:
    """The log-likelihood ratio of c posts in the span and b in the background, if c : b is above the `odds`."""
    if c <= odds * b:
        return 0.0
    whole = (c + b) / (1 + odds)
    return c * math.log(c / (odds * whole)) + b * math.log(b / whole)


@step
def _make_room(values: Floats, words: Int64s, first: int, value: float, word: int, hashes: Int64s) -> None:
    """Put a word among the best from place `first` on, if it is one. The lower hash wins a tie."""
    at = len(words)
    while at > first and value >= values[at - 1] and (value > values[at - 1] or hashes[word] < hashes[words[at - 1]]):
        at -= 1
        if at + 1 < len(words):
            values[at + 1], words[at + 1] = values[at], words[at]
    if at < len(words):
        values[at], words[at] = value, word


@step
def _rank_bursts(level: Level, span: Span, lexicon: Lexicon, rules: StoryRules) -> None:
    """List the span's most surprising words in row 0 of `burst_words`, and move those that were there to row 1."""
    words, surprises = level.burst_words, level.burst_surprises
    for at in range(BURSTS):
        words[1, at], surprises[1, at] = words[0, at], surprises[0, at]
        words[0, at], surprises[0, at] = -1, 0.0
    for at in range(1, level.common[0] + 1):
        word = level.common[at]
        c, b = _counts(level, span, word)
        if c >= rules.least_lift * span.odds * b and not lexicon.is_figure[word]:
            value = surprise(c, b, span.odds)
            if value >= rules.least_surprise:
                _make_room(surprises[0], words[0], 0, value, word, lexicon.hashes)


@step
def _is_rising(level: Level, at: int) -> bool:
    rising = True
    for old in range(BURSTS):
        if level.burst_words[1, old] == level.burst_words[0, at]:
            rising = level.burst_surprises[0, at] > level.burst_surprises[1, old]
    return rising


@step
def _find_members(level: Level, span: Span, word: int, members: Array) -> int:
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
def _find_onset(span: Span, members: Array, story: Record) -> None:
    """Fill in the time at which the word's rate most likely rose `lift` times, and count its posts from then on.

    For a rate that steps from r / lift to r, the likelihood is highest at the post with the highest
    time · r · (1 - 1 / lift) / ln(lift) - posts before it.
    """
    total, earlier, best, lift = 0, 0, -math.inf, story["lift"]
    for post in members:
        total += post["weight"] * post["stride"] * (post["turn"] >= span.first)
    slope = total / (2 * story["size"]) * (1 - 1 / lift) / math.log(lift)
    for post in members:
        likelihood = (post["time"] - span.end) * slope - earlier
        if post["weight"] and likelihood > best:
            best, story["time"] = likelihood, post["time"]
        earlier += post["weight"] * post["stride"]
    story["posts"], story["stride"] = 0, 1
    for post in members:
        if post["time"] >= story["time"]:
            story["posts"] += post["stride"]
            story["stride"] = max(story["stride"], post["stride"])


@step
def _count_own(level: Level, span: Span, desk: Desk, members: Array) -> tuple[int, float]:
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
def _rank_key_words(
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
            c, b = _counts(level, span, word)
            strength = float(np.float32(surprise(c, b, span.odds) * own / c))
            if strength >= rules.least_strength and word != lead:
                _make_room(story["strengths"], story["words"], 1, strength, word, hashes)
            value = surprise(own, b, span.odds * whole / span.weight)
            value *= (value >= rules.least_value or word == lead) * own / whole
        desk.own[word] = math.floor(UNIT * math.sqrt(math.sqrt(value)))


@step
def _rank_headlines(level: Level, desk: Desk, members: Array, hashes: Int64s, story: Record) -> None:
    """Fill in the different posts with the highest merit, Σ value / √(words + USUAL_LENGTH). The first wins a tie."""
    rows, merits, copies, bags = story["rows"], story["merits"], story["copies"], desk.bags
    for post in members:
        words, value, bag = level.words[slot_of(post["turn"]), post["start"] : post["end"]], 0.0, 0
        for word in words:
            value += desk.own[word]
        merit = np.float32(value / UNIT / math.sqrt(len(words) + USUAL_LENGTH))
        if post["time"] < story["time"] or not merit or merit < merits[-1]:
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


@step
def _importance(c: float, b: float, span: Span, size: int, rules: StoryRules) -> float:
    """A word's surprise against its usual count, not its usual share, so that a rise in volume adds to it.

    The volume counts for no more than the word's own lift, or every everyday word would lead a story in a busy hour.
    """
    expected = span.odds * b
    value = surprise(c, b, span.odds / max(min(span.rise, c / expected), 1.0)) + rules.excess * (c - expected)
    value *= min(span.rise, 1.0) ** rules.lull / (1 + expected / rules.everyday_posts)
    crowd: float = (span.weight + rules.quiet_posts) ** rules.crowding / (size / HALF_MINUTE) ** rules.lasting
    return rules.scale * value / crowd


@step
def _new_surge(level: Level, span: Span, rules: StoryRules) -> float:
    """What the span's surge adds to a story: nothing once it fades, or if one came at this minute of another hour today."""
    (low, high), clock = rules.surges, level.clock[0]
    surge, minute = rules.surge * min(max((span.surge - low) / (high - low), 0.0), 1.0), span.end % HOUR // MINUTE
    surge, clock["surge"] = surge * (span.surge >= rules.fading * clock["surge"]), span.surge
    if not surge or clock["size"] >= HOUR:
        return surge
    if span.end - level.surges[minute, 0] > MINUTE:
        level.surges[minute, 0], level.surges[minute, 1] = span.end, level.surges[minute, 0]
    return 0.0 if span.end - level.surges[minute, 1] <= DAY else surge


@step
def _less_precedents(level: Level, lexicon: Lexicon, story: Record, importance: float) -> float:
    """Take off the importance of each like story at this time of an earlier day, up to a week ago, and remember it.

    So a bulletin is news once. Stories are alike if they have the same first key word, or share two of their first four
    that are not figures. Windows of a day or more have no time of day.
    """
    clock, own, left = level.clock[0], level.precedents[level.clock[0]["remembered"] % PRECEDENTS], importance
    if clock["size"] >= DAY:
        return importance
    kept, most = 0, len(own["words"])
    for at in range(most):
        own["words"][at] = -1
    for word in story["words"]:
        if word >= 0 and kept < most and not lexicon.is_figure[word]:
            own["words"][kept] = lexicon.hashes[word]
            kept += 1
    own["time"], own["importance"] = story["time"], importance
    for old in level.precedents[: clock["remembered"]]:
        days = (own["time"] - old["time"] + DAY // 2) // DAY
        if 1 <= days <= 7 and abs(own["time"] - old["time"] - days * DAY) <= max(clock["size"] // 2, HOUR):
            shared = int(own["words"][0] == old["words"][0])
            for at in range(kept):
                for other in range(most):
                    shared += int(own["words"][at] == old["words"][other])
            left -= old["importance"] * (shared >= 2)
    clock["remembered"] += importance >= MEMORABLE
    return left


@kernel
def find_stories(level: Level, span: Span, lexicon: Lexicon, desk: Desk, rules: StoryRules, row: int) -> None:
    """Add up to `STORIES_A_SPAN` stories to the desk's, one for each word whose surprise is higher than a window ago.

    A word leads no story if most of its posts have a more surprising word that does. The surge is the first story's
    alone. A story's importance is multiplied by its authors for each post, so that one account cannot make news. Linear
    in the span's words for each story. One thread a level and a desk.
    """
    _rank_bursts(level, span, lexicon, rules)
    surge, taken, told = _new_surge(level, span, rules), np.int64(0), 0
    for at in range(BURSTS):
        word, strength = level.burst_words[0, at], level.burst_surprises[0, at]
        if word < 0 or told == STORIES_A_SPAN:
            break
        c, b = _counts(level, span, word)
        importance = _importance(c, b, span, level.clock[0]["size"], rules) + surge * min(
            strength / rules.clear_lead, 1.0
        )
        if taken >> at & 1 or importance < rules.least_importance or not _is_rising(level, at):
            continue
        story, members = desk.stories[desk.found[0]], desk.members[: _find_members(level, span, word, desk.members)]
        story["size"], story["end"], story["settled"], story["turn"] = level.clock[0]["size"], span.end, row, span.last
        for place in range(KEY_WORDS):
            story["words"][place], story["strengths"][place] = (-1, 0.0) if place else (np.int64(word), strength)
        for place in range(HEADLINES):
            story["rows"][place], story["merits"][place], story["copies"][place] = -1, 0.0, 0
        story["lift"] = c / (span.odds * b)
        _find_onset(span, members, story)
        size, variety = _count_own(level, span, desk, members)
        for later in range(at + 1, BURSTS):
            other = level.burst_words[0, later]
            taken |= int(other >= 0 and 2 * desk.own[other] > level.counts[other, SPAN]) << later
        _rank_key_words(level, span, desk, size, lexicon.hashes, rules, story)
        _rank_headlines(level, desk, members, lexicon.hashes, story)
        for place in range(size):
            desk.own[desk.seen[place]] = 0
        story["importance"] = _less_precedents(level, lexicon, story, importance * variety)
        surge, told = 0.0, told + 1
        desk.found[0] += story["importance"] >= rules.least_importance
