"""Which stories mattered most: those with the most posts beyond the expected, over their whole lives."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import TypeAlias

import numpy as np

from fastsum.events.calendar import Calendar
from fastsum.events.event import Entry, Event
from fastsum.events.front_page import ScoredEntry
from fastsum.events.rules import StoryRules

_LEADING_WORDS = 6

Follower: TypeAlias = Callable[[Sequence[Entry]], list[Entry]]
"""Gives each story its search, end, volume and excess."""


def followed(candidates: Sequence[ScoredEntry], follow: Follower, calendar: Calendar) -> list[ScoredEntry]:
    """Return the candidates that have more posts than usual, each over its whole life and less the part that recurs."""
    stories = [candidate for candidate in candidates if candidate.entry.is_story]
    kept = [candidate for candidate in candidates if not candidate.entry.is_story]
    entries = follow([story.entry for story in stories]) if stories else []
    for candidate, entry in zip(stories, entries, strict=True):
        if entry.event.excess:
            excess = round(entry.event.excess * (1 - calendar.recurring_share(entry)))
            kept.append(ScoredEntry(entry.changed(excess=excess), candidate.score))
    return kept


def _passes(candidate: ScoredEntry, min_score: float) -> bool:
    """Return whether a story scores `min_score`. One that was wholly to be expected counts as scoring 0."""
    score = 0 if candidate.entry.event.excess == 0 else candidate.score
    return score >= min_score


def _worth(candidate: ScoredEntry, calendar: Calendar, rules: StoryRules) -> float:
    """Return a story's excess, weighted a little by its score, and by how few posts there were in its season."""
    event = candidate.entry.event
    posts = event.volume if event.excess is None else event.excess
    return float(posts * candidate.score**rules.score_power / calendar.traffic(event.time) ** rules.season_power)


def goes_on_about(event: Event, listed: Event) -> bool:
    """Return whether an event only goes on about a listed story, with its first key word and another.

    A burst in its course is a new turn if it has other words, as a player's next goal does, or if it is more sudden.
    """
    overlaps = event.time < listed.end and listed.time < event.end
    is_sudden_turn = event.time > listed.time and event.score > listed.score
    if not listed.search or not overlaps or is_sudden_turn:
        return False
    shared = set(event.words[:_LEADING_WORDS]) & set(listed.words[:_LEADING_WORDS])
    return listed.words[0] in event.words[:2] and len(shared) >= min(2, len(listed.words), len(event.words))


def _story_of_the_day(candidates: Sequence[ScoredEntry], calendar: Calendar, rules: StoryRules) -> Entry | None:
    """Return the most sudden story that broke on the busiest day, even if it was to be expected.

    A faint one will do only if no story that stands out is running on that day.
    """
    running = [candidate for candidate in candidates if calendar.runs_on_busiest_day(candidate.entry.event)]
    one_stands_out = any(_passes(story, rules.threshold) for story in running)
    min_score = rules.threshold if one_stands_out else rules.min_score_of_day
    is_new = calendar.leads_to_busiest_day(np.array([story.entry.event.time for story in running], np.int64))
    stories = [story for story in compress(running, is_new) if story.score >= min_score]
    return max(stories, key=lambda story: story.score).entry if stories else None


def rank_stories(
    candidates: Sequence[ScoredEntry], *, k: int, min_score: float, calendar: Calendar, rules: StoryRules
) -> list[Entry]:
    """Return the `k` stories that mattered most, of those that score at least `min_score`. The greatest is first.

    Those that stand out come by their worth. The others follow by their score, as a faint rise that lasts is more
    often spam or drift than news. The busiest day's story is always listed, if need be in the last place.
    """
    standing_out = [candidate for candidate in candidates if _passes(candidate, rules.threshold)]
    standing_out.sort(key=lambda candidate: -_worth(candidate, calendar, rules))
    faint = [candidate for candidate in candidates if not _passes(candidate, rules.threshold)]
    faint.sort(key=lambda candidate: -candidate.score)
    of_day = _story_of_the_day(candidates, calendar, rules)

    listed: list[Entry] = []
    for candidate in standing_out + faint:
        is_place_reserved = of_day is not None and k > 1 and len(listed) == k - 1
        if candidate.entry is of_day:
            of_day = None
        elif is_place_reserved or not _passes(candidate, min_score):
            continue
        if len(listed) < k and not any(goes_on_about(candidate.entry.event, old.event) for old in listed):
            listed.append(candidate.entry)
    return listed
