"""The words that burst in a span, and how much the burst that each leads matters."""

import numpy as np

from fastsum._jit.decorators import routine, step
from fastsum._util.arrays import Array
from fastsum.events.describe import (
    BURSTS_PER_SPAN,
    HEADLINES,
    KEY_WORDS,
    Workspace,
    authors_per_post,
    find_members,
    find_onset,
    rank_headlines,
    rank_key_words,
    weigh_words,
)
from fastsum.events.level import BURST_WORDS, CURRENT, PRECEDENT_WORDS, PRECEDENTS, PREVIOUS, SPAN, Level, Record
from fastsum.events.rules import StoryRules
from fastsum.events.span import Span, WordFacts, insert_word, surprise, weights_of
from fastsum.events.volumes import DAY, HOUR, MINUTE

_MEMORABLE = 0.5  # the importance that makes a burst a precedent
_PRECEDENT_DAYS = 7


@step
def _rank_words(level: Level, span: Span, facts: WordFacts, rules: StoryRules) -> None:
    """List the span's most surprising words as the `CURRENT` ones. Those that were current become `PREVIOUS`."""
    words = level.burst_words
    surprises = level.burst_surprises
    for rank in range(BURST_WORDS):
        words[PREVIOUS, rank] = words[CURRENT, rank]
        surprises[PREVIOUS, rank] = surprises[CURRENT, rank]
        words[CURRENT, rank] = -1
        surprises[CURRENT, rank] = 0.0
    for at in range(1, level.common[0] + 1):
        word = level.common[at]
        in_span, in_background = weights_of(level, span, word)
        is_collection_word = span.first > 0 and span.odds * in_background > rules.subject_share * span.weight
        min_lift = 2 * rules.min_lift if is_collection_word else rules.min_lift
        if in_span >= min_lift * span.odds * in_background and not facts.is_figure[word]:
            value = surprise(in_span, in_background, span.odds)
            if value >= rules.min_surprise:
                insert_word(surprises[CURRENT], words[CURRENT], 0, value, word, facts.hashes)


@step
def _is_rising(level: Level, rank: int) -> bool:
    """Return whether a listed word is more surprising than it was in the span before."""
    for old_rank in range(BURST_WORDS):
        if level.burst_words[PREVIOUS, old_rank] == level.burst_words[CURRENT, rank]:
            return bool(level.burst_surprises[CURRENT, rank] > level.burst_surprises[PREVIOUS, old_rank])
    return True


@step
def _importance(level: Level, span: Span, word: int, rules: StoryRules) -> float:
    """Return a word's surprise against its usual count, not its usual share, so that the volume's rise or fall counts.

    A rise counts for no more than the word's own lift, or every everyday word would lead a burst in a busy hour.
    """
    in_span, in_background = weights_of(level, span, word)
    expected = span.odds * in_background
    rise = max(min(span.rise, in_span / expected), 1.0)
    value = surprise(in_span, in_background, span.odds / rise) + rules.excess_weight * (in_span - expected)

    fall = min(span.rise, 1.0)
    drift = 1 + expected / rules.everyday_posts if span.first > 0 else 1.0
    value *= fall / drift

    traffic = (span.weight + rules.quiet_posts) ** rules.traffic_power
    length = max(level.clock[0]["size"] / (2 * MINUTE), 1.0) ** rules.size_power
    return float(rules.scale * value / (traffic / length))


@step
def _surge_bonus(level: Level, span: Span, rules: StoryRules) -> float:
    """Note the span's surge, and return what it adds to an importance.

    That is nothing once the surge fades, or if one came at this minute of another hour in the past day.
    """
    clock = level.clock[0]
    is_fading = not span.surge >= clock["surge"]
    clock["surge"] = span.surge
    low, high = rules.surge_range
    bonus = rules.surge_bonus * min(max((span.surge - low) / (high - low), 0.0), 1.0)
    if is_fading or not bonus:
        return 0.0
    if clock["size"] >= HOUR:
        return bonus

    times = level.surges[span.end % HOUR // MINUTE]
    if span.end - times[0] > MINUTE:
        times[1] = times[0]
        times[0] = span.end
    return 0.0 if span.end - times[1] <= DAY else bonus


@step
def _are_alike(precedent: Record, other: Record, word_count: int) -> bool:
    """Return whether two bursts have the same first key word, or share two. The first has `word_count` of them."""
    shared = int(precedent["words"][0] == other["words"][0])
    for at in range(word_count):
        for other_at in range(PRECEDENT_WORDS):
            shared += int(precedent["words"][at] == other["words"][other_at])
    return shared >= 2


@step
def _discount_for_precedents(level: Level, facts: WordFacts, burst: Record, importance: float) -> float:
    """Remember a burst, and return its importance less that of each like burst at this time of day in the past week.

    So a bulletin is news once. Figures are not among the words that are compared, as they change with each bulletin.
    Windows of a day or more have no time of day.
    """
    clock = level.clock[0]
    if clock["size"] >= DAY:
        return importance
    new = level.precedents[clock["remembered"] % PRECEDENTS]
    new["time"] = burst["time"]
    new["importance"] = importance
    for at in range(PRECEDENT_WORDS):
        new["words"][at] = -1
    word_count = 0
    for word in burst["words"]:
        if word >= 0 and word_count < PRECEDENT_WORDS and not facts.is_figure[word]:
            new["words"][word_count] = facts.hashes[word]
            word_count += 1

    left = importance
    tolerance = max(clock["size"] // 2, HOUR)
    for old in level.precedents[: clock["remembered"]]:
        age = new["time"] - old["time"]
        if DAY // 2 <= age < _PRECEDENT_DAYS * DAY + DAY // 2:
            days = (age + DAY // 2) // DAY
            if abs(age - days * DAY) <= tolerance and _are_alike(new, old, word_count):
                left -= old["importance"]
    if importance >= _MEMORABLE:  # or else the next burst takes its place
        clock["remembered"] += 1
    return left


@step
def _begin_burst(level: Level, span: Span, rank: int, row: int, burst: Record) -> None:
    """Fill in what is known of a burst from its first key word alone, and clear the rest."""
    word = level.burst_words[CURRENT, rank]
    in_span, in_background = weights_of(level, span, word)
    burst["size"] = level.clock[0]["size"]
    burst["end"] = span.end
    burst["settled"] = row
    burst["turn"] = span.first
    burst["lift"] = in_span / (span.odds * in_background)
    burst["words"][0] = word
    burst["strengths"][0] = level.burst_surprises[CURRENT, rank]
    for place in range(1, KEY_WORDS):
        burst["words"][place] = -1
        burst["strengths"][place] = 0.0
    for place in range(HEADLINES):
        burst["rows"][place] = -1
        burst["merits"][place] = 0.0
        burst["copies"][place] = 0


@step
def _absorbed_words(level: Level, rank: int, in_burst: Array) -> int:
    """Return a bit for each listed word after `rank` that has most of its weight `in_burst`, which is by word."""
    absorbed = 0
    for later in range(rank + 1, BURST_WORDS):
        word = level.burst_words[CURRENT, later]
        if word >= 0 and 2 * in_burst[word] > level.counts[word, SPAN]:
            absorbed |= 1 << later
    return absorbed


@routine
def find_bursts(level: Level, span: Span, facts: WordFacts, work: Workspace, rules: StoryRules, row: int) -> None:
    """Add up to `BURSTS_PER_SPAN` bursts to the workspace: one for each surprising word that is rising.

    A word leads no burst if most of its posts have a more surprising word that does. The surge's bonus is the first
    burst's alone. A burst's importance is multiplied by its authors for each post, so that one account cannot make
    news. `row` is the post that closed the span. Linear in the span's words for each burst.
    """
    _rank_words(level, span, facts, rules)
    bonus = _surge_bonus(level, span, rules)
    absorbed = np.int64(0)  # a bit for each listed word that is part of an earlier one's burst
    count = 0
    for rank in range(BURST_WORDS):
        word = level.burst_words[CURRENT, rank]
        if word < 0 or count == BURSTS_PER_SPAN:
            break
        if absorbed >> rank & 1:
            continue
        importance = _importance(level, span, word, rules) + bonus
        if importance < rules.min_importance or not _is_rising(level, rank):
            continue

        burst = work.bursts[work.found[0]]
        _begin_burst(level, span, rank, row, burst)
        member_count = find_members(level, span, word, work.members)
        members = work.members[:member_count]
        find_onset(span, members, burst)
        word_count = weigh_words(level, span, work, members)
        words = work.burst_words[:word_count]
        absorbed |= _absorbed_words(level, rank, work.word_scores)
        rank_key_words(level, span, words, work.word_scores, facts.hashes, rules, burst)
        importance *= authors_per_post(span, work.has_author, members)
        burst["importance"] = _discount_for_precedents(level, facts, burst, importance)
        if burst["importance"] >= rules.min_importance:
            rank_headlines(level, work, members, facts.hashes, rules, burst)
            work.found[0] += 1

        for scored in words:
            work.word_scores[scored] = 0
        bonus = 0.0
        count += 1
