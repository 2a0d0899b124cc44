"""The detector's stories, each in its ranges, with its best posts and the rise and fall of its search."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

import numpy as np

from fastsum._util.arrays import distinct
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.near_copies import group_near_copies
from fastsum.corpus.search import find_all
from fastsum.events.event import Entry
from fastsum.events.headlines import PostsOf
from fastsum.events.ranking import repeats
from fastsum.events.rules import RULES
from fastsum.report.census import Census, as_posts
from fastsum.report.contents import Gist, Post, Range, Story
from fastsum.report.ranges import path_to
from fastsum.results.periods import local, span_name, time_name
from fastsum.text.tokenizer import Tokenizer

MOST_STORIES = 500
_QUOTES, _WORDS = 4, 6
_FEWEST_POSTS = 10  # of a story that the default timeline would not list
_ALIKE = 0.5  # the Jaccard similarity from which a second post adds little


def _quotes(entries: Sequence[Entry], posts_of: PostsOf) -> list[list[Post]]:
    """Each story's headline, and then its best other posts that differ from each other."""
    listed = [[entry.event.row, *(row for row in entry.story["rows"].tolist() if row >= 0)] for entry in entries]
    table = posts_of(rows := distinct(np.concatenate(listed)))
    tokenizer, posts = Tokenizer(), as_posts(table)
    tokens = tokenizer.encode(table["text"].combine_chunks().fill_null(""))
    families, quotes = group_near_copies(tokens, hash_strings(tokenizer.words()), _ALIKE), []
    for own in listed:
        different: dict[int, Post] = {}
        for at in np.searchsorted(rows, own).tolist():
            if posts[at].text is not None:  # or else it was deleted
                different.setdefault(families[at], posts[at])
        quotes.append(list(different.values())[:_QUOTES])
    return quotes


def _count(census: Census, stories: Sequence[Story]) -> None:
    """Give each story its trend. Where all posts are at hand, its count is then exact."""
    turns = np.full(len(census.scope), len(census.places))
    turns[census.places] = np.arange(len(census.places))
    for story, matches in zip(stories, find_all(census.scope, [story.search for story in stories]), strict=True):
        assert story.home.axis is not None
        places = matches.places()
        places = places[np.argsort(turns[places])]
        passed = np.concatenate([[0], np.cumsum(census.weights(places))])
        edges = story.home.axis.edges
        cuts = census.before(np.stack([edges, edges.clip(story.time, story.end)]))
        everyone, inside = np.round(np.diff(passed[np.searchsorted(turns[places], cuts)])).astype(np.int64)
        story.trend = [inside, everyone - inside]
        if census.counts is None:
            story.count = int(inside.sum())
            story.is_exact = True


def _onset(time: datetime, whole: Range, zone: tzinfo) -> str:
    """Without the date or the year if all posts share it."""
    first, last = local(whole.since, zone), local(whole.until - 1, zone)
    date = f"{time.day} {time:%b}" + f" {time.year}" * (first.year != last.year)
    return f"{date}, " * (first.date() != last.date()) + time_name(time)


def place_stories(
    census: Census, whole: Range, main: Sequence[Entry], more: Sequence[Entry], posts_of: PostsOf, zone: tzinfo
) -> list[Story]:
    """Return the `main` stories, which the first range lists, and then those of the others that are new and not tiny.

    Both come the greatest first. Each shorter range lists the stories that broke in it.
    """
    headlines = {entry.event.row for entry in main}
    entries = list(main)
    for entry in more:
        is_told = entry.event.row in headlines or any(repeats(entry.event, told.event) for told in main)
        if not is_told and entry.event.volume >= _FEWEST_POSTS:
            entries.append(entry)
    del entries[MOST_STORIES:]
    if not entries:
        return []

    stories: list[Story] = []
    for entry, posts in zip(entries, _quotes(entries, posts_of), strict=True):
        event = entry.event
        first = local(event.time, zone)
        last = local(min(event.end, whole.until) - 1, zone)
        path = path_to(whole, event.time, event.time + 1)
        for listing in path if len(stories) < len(main) else path[1:]:
            if len(listing.stories) < RULES.page:
                listing.stories.append(len(stories))
        story = Story(
            time=event.time,
            end=event.end,
            search=event.search,
            onset=_onset(first, whole, zone),
            span=span_name(first, last),
            count=event.volume,
            is_exact=not entry.is_estimated,
            gist=Gist(event.words[:_WORDS], posts),
            home=path_to(whole, event.time, event.end)[-1],
            start=path[-1],
        )
        stories.append(story)
    _count(census, [story for story in stories if story.search])
    return stories
