"""The stories of a report, each with its best posts and the rise and fall of its search."""

from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple, TypeAlias

import numpy as np

from fastsum._util.arrays import Int64s, distinct
from fastsum.api.history import History
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.near_copies import group_near_copies
from fastsum.corpus.search import find_all
from fastsum.events.event import Entry, Event
from fastsum.events.ranking import goes_on_about
from fastsum.events.rules import RULES
from fastsum.io.columns import strings
from fastsum.report.census import Census
from fastsum.report.contents import Gist, Period, Post, Story
from fastsum.report.listings import list_stories
from fastsum.report.ranges import path_to
from fastsum.results.periods import DAY, local, span_name, time_name
from fastsum.text.stop_words import StopWords
from fastsum.text.tokenizer import Tokenizer

PostsOf: TypeAlias = Callable[[Int64s], list[Post]]

MAX_STORIES = 500
_SENSITIVITY = 2.5  # a day has room for smaller stories than a timeline of all posts has
_QUOTES = 4
_WORDS = 6
_MIN_POSTS = 10  # of a story that the default timeline would not list
_LONGEST_FAINT = 30 * DAY.size  # a faint rise that lasts longer is a drift in wording, and would head every range
_ALIKE = 0.5  # the Jaccard similarity from which a second post adds little


class Chosen(NamedTuple):
    """The stories that a report has room for."""

    entries: Sequence[Entry] = ()  # the greatest first
    main: int = 0  # so many of the first are on the first screen
    is_capped: bool = False  # whether smaller ones were left out for lack of room


def _is_drift(event: Event) -> bool:
    return event.score < RULES.threshold and event.end - event.time > _LONGEST_FAINT


def choose_stories(history: History, since: int | None, until: int | None, notes: list[str]) -> Chosen:
    """Return the default timeline's stories, those still running at `since`, and then smaller ones that are new."""
    main = history.stories(since, until, [])
    more = history.stories(since, until, notes, k=MAX_STORIES, sensitivity=_SENSITIVITY)
    if since is not None:
        before_until = history.stories(None, until, [], k=MAX_STORIES, sensitivity=1)
        main += [entry for entry in before_until if entry.event.time < since < entry.event.end]
    headlines = {entry.event.row for entry in main}
    entries = list(main)
    for entry in more:
        is_told = entry.event.row in headlines or any(goes_on_about(entry.event, told.event) for told in main)
        if not is_told and entry.event.volume >= _MIN_POSTS and not _is_drift(entry.event):
            entries.append(entry)
    return Chosen(entries[:MAX_STORIES], len(main), is_capped=max(len(more), len(entries)) >= MAX_STORIES)


def _quotes(entries: Sequence[Entry], posts_of: PostsOf) -> list[list[Post]]:
    """Return each story's headline, and then its best other posts that differ from each other."""
    listed = [[entry.event.row, *(row for row in entry.burst["rows"].tolist() if row >= 0)] for entry in entries]
    rows = distinct(np.concatenate(listed))
    posts = posts_of(rows)
    tokenizer = Tokenizer()
    tokens = tokenizer.encode(strings([post.text or "" for post in posts]))
    families = group_near_copies(tokens, hash_strings(tokenizer.words()), _ALIKE)
    quotes = []
    for story_rows in listed:
        different: dict[int, Post] = {}
        for at in np.searchsorted(rows, story_rows).tolist():
            if posts[at].text is not None:  # or else it was deleted
                different.setdefault(families[at], posts[at])
        quotes.append(list(different.values())[:_QUOTES])
    return quotes


def _onset(time: datetime, whole: Period, zone: tzinfo) -> str:
    """Return a time's name, without the date or the year if all posts share it."""
    moments = time, local(whole.since, zone), local(whole.until - 1, zone)
    if len({moment.date() for moment in moments}) == 1:
        return time_name(time)
    year = f" {time.year}" if len({moment.year for moment in moments}) > 1 else ""
    return f"{time.day} {time:%b}{year}, {time_name(time)}"


def _story(entry: Entry, posts: list[Post], whole: Period, zone: tzinfo) -> Story:
    event = entry.event
    since = max(event.time, whole.since)
    until = min(event.end, whole.until)
    return Story(
        time=event.time,
        end=event.end,
        search=event.search,
        onset=_onset(local(event.time, zone), whole, zone),
        span=span_name(local(since, zone), local(max(since, until - 1), zone)),
        count=event.volume,
        is_exact=not entry.is_estimated,
        gist=Gist(event.words[:_WORDS], posts),
        home=[period for period in path_to(whole, since, until) if period.axis][-1],
        start=path_to(whole, since, since + 1)[-1],
    )


def _count(census: Census, story: Story, turns: Int64s) -> None:
    """Give a story the trend of the posts at `turns`. Where all posts are at hand, its count is then exact."""
    assert story.home.axis is not None
    edges = story.home.axis.edges
    inside = census.tally(edges.clip(story.time, story.end), turns)
    if story.search:
        story.trend = [inside, (census.tally(edges, turns) - inside).clip(0)]
    if census.counts is None:
        story.count = int(inside.sum())
        story.is_exact = True
    elif story.time < census.since:
        story.count = int(inside.sum())
        story.is_exact = False


def place_stories(
    census: Census, ranges: Sequence[Period], chosen: Chosen, *, posts_of: PostsOf, zone: tzinfo, stop_words: StopWords
) -> list[Story]:
    """Return the stories, and list each in the ranges in which it is running."""
    if not chosen.entries:
        return []
    quotes = _quotes(chosen.entries, posts_of)
    stories = [_story(entry, posts, ranges[0], zone) for entry, posts in zip(chosen.entries, quotes, strict=True)]
    searches = [story.search for story in stories if story.search]
    found = dict(zip(searches, find_all(census.scope, searches), strict=True))

    def counted_turns(story: Story) -> Int64s:
        turns = census.turns(found[story.search].places()) if story.search else np.arange(len(census.places))
        _count(census, story, turns)
        return turns

    list_stories(census, ranges, stories, map(counted_turns, stories), main=chosen.main, stop_words=stop_words)
    return stories
