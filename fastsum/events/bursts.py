"""The words that burst in a span, and how much the story that each leads matters."""

import numpy as np

from fastsum._jit.decorators import routine, step
from fastsum.events.describe import (
    HEADLINES,
    KEY_WORDS,
    STORIES_A_SPAN,
    Desk,
    count_own,
    find_members,
    find_onset,
    rank_headlines,
    rank_key_words,
)
from fastsum.events.level import BURSTS, PRECEDENTS, SPAN, Level, Record
from fastsum.events.rules import StoryRules
from fastsum.events.span import Lexicon, Span, make_room, surprise, weights_of
from fastsum.events.weights import DAY, HOUR, MINUTE

MEMORABLE = 0.5  # the importance that makes a story a precedent


@step
def _rank_bursts(level: Level, span: Span, lexicon: Lexicon, rules: StoryRules) -> None:
    """List the span's most surprising words in row 0 of `burst_words`, and move those that were there to row 1."""
    words, surprises = level.burst_words, level.burst_surprises
    for at in range(BURSTS):
        words[1, at], surprises[1, at] = words[0, at], surprises[0, at]
        words[0, at], surprises[0, at] = -1, 0.0
    for at in range(1, level.common[0] + 1):
        word = level.common[at]
        c, b = weights_of(level, span, word)
        least = rules.least_lift * (1 + (span.first > 0 and span.odds * b > rules.subject_share * span.weight))
        if c >= least * span.odds * b and not lexicon.is_figure[word]:
            value = surprise(c, b, span.odds)
            if value >= rules.least_surprise:
                make_room(surprises[0], words[0], 0, value, word, lexicon.hashes)


@step
def _is_rising(level: Level, at: int) -> bool:
    rising = True
    for old in range(BURSTS):
        if level.burst_words[1, old] == level.burst_words[0, at]:
            rising = level.burst_surprises[0, at] > level.burst_surprises[1, old]
    return rising


@step
def _importance(c: float, b: float, span: Span, size: int, rules: StoryRules) -> float:
    """A word's surprise against its usual count, not its usual share, so that the volume's rise or fall counts.

    A rise counts for no more than the word's own lift, or every everyday word would lead a story in a busy hour.
    """
    expected = span.odds * b
    value = surprise(c, b, span.odds / max(min(span.rise, c / expected), 1.0)) + rules.excess * (c - expected)
    value *= min(span.rise, 1.0) / (1 + (span.first > 0) * expected / rules.everyday_posts)
    crowd: float = (span.weight + rules.quiet_posts) ** rules.crowding / max(size / (2 * MINUTE), 1.0) ** rules.lasting
    return float(rules.scale * value / crowd)


@step
def _new_surge(level: Level, span: Span, rules: StoryRules) -> float:
    """What the span's surge adds: nothing once it fades, or if one came at this minute of an hour in the past day."""
    (low, high), clock = rules.surges, level.clock[0]
    surge, minute = rules.surge * min(max((span.surge - low) / (high - low), 0.0), 1.0), span.end % HOUR // MINUTE
    surge, clock["surge"] = surge * (span.surge >= clock["surge"]), span.surge
    if not surge or clock["size"] >= HOUR:
        return float(surge)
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


@routine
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
        c, b = weights_of(level, span, word)
        importance = _importance(c, b, span, level.clock[0]["size"], rules) + surge
        if taken >> at & 1 or importance < rules.least_importance or not _is_rising(level, at):
            continue
        story, members = desk.stories[desk.found[0]], desk.members[: find_members(level, span, word, desk.members)]
        story["size"], story["end"], story["settled"], story["turn"] = level.clock[0]["size"], span.end, row, span.first
        for place in range(KEY_WORDS):
            story["words"][place], story["strengths"][place] = (-1, 0.0) if place else (np.int64(word), strength)
        for place in range(HEADLINES):
            story["rows"][place], story["merits"][place], story["copies"][place] = -1, 0.0, 0
        story["lift"] = c / (span.odds * b)
        find_onset(span, members, story)
        size, variety = count_own(level, span, desk, members)
        for later in range(at + 1, BURSTS):
            other = level.burst_words[0, later]
            taken |= int(other >= 0 and 2 * desk.own[other] > level.counts[other, SPAN]) << later
        rank_key_words(level, span, desk, size, lexicon.hashes, rules, story)
        rank_headlines(level, desk, members, lexicon.hashes, rules, story)
        for place in range(size):
            desk.own[desk.seen[place]] = 0
        story["importance"] = _less_precedents(level, lexicon, story, importance * variety)
        surge, told = 0.0, told + 1
        desk.found[0] += story["importance"] >= rules.least_importance
