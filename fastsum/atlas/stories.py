"""The detector's stories, each in its ranges, with its best posts and the rise and fall of its first key word."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Array, Int64s, distinct
from fastsum.atlas.census import Census, as_posts
from fastsum.atlas.contents import Gist, Post, Range, Story
from fastsum.atlas.ranges import path_to
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.near_copies import group_near_copies
from fastsum.events.event import Entry
from fastsum.events.headlines import PostsOf
from fastsum.events.rules import RULES
from fastsum.io.columns import numbers
from fastsum.kernels.rows import row_of_entries
from fastsum.kernels.sparse import Csr
from fastsum.results.periods import local, span_name, time_name
from fastsum.text.tokenizer import Tokenizer
from fastsum.topic_model.products import transposed, with_values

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


def _passed(census: Census, words: list[str], times: list[Int64s]) -> list[Array]:
    """For each word, how many posts have it before each of its times, but for a constant."""

    def count(part: slice, matrix: Csr) -> Array:
        posts, length = transposed(with_values(matrix), len(different)), part.stop - part.start
        keys = row_of_entries(posts.indptr) * length + posts.indices
        passed = np.concatenate([[0], np.cumsum(census.weights(census.places[part])[posts.indices])])
        return np.asarray(passed[np.searchsorted(keys, asked * length + (cuts - part.start).clip(0, length))])

    different = pc.unique(spelled := pa.array(words, (vocabulary := census.scope.corpus.words).type))
    columns = numbers(pc.index_in(vocabulary, different), -1).astype(np.int32)
    asked, cuts = (
        np.repeat(numbers(pc.index_in(spelled, different)), list(map(len, times))),
        census.before(np.concatenate(times)),
    )
    sums = sum(census.map_words(census.places, columns, count), np.zeros(len(cuts)))
    return np.split(sums, np.cumsum(list(map(len, times)))[:-1])


def _count(census: Census, stories: Sequence[Story]) -> None:
    """Give each story its trend. Where all posts are at hand, its count is then exact."""
    edges = [story.home.axis.edges for story in stories if story.home.axis]
    times = [np.concatenate([own, own.clip(story.time, story.end)]) for story, own in zip(stories, edges, strict=True)]
    for story, passed in zip(stories, _passed(census, [story.gist.words[0] for story in stories], times), strict=True):
        everyone, own = np.round(np.diff(passed.reshape(2, -1))).astype(np.int64)
        story.trend = [own, everyone - own]
        if census.counts is None:
            story.count, story.is_exact = int(own.sum()), True


def _onset(time: datetime, whole: Range, zone: tzinfo) -> str:
    """Without the date or the year if all posts share it."""
    first, last = local(whole.since, zone), local(whole.until - 1, zone)
    date = f"{time.day} {time:%b}" + f" {time.year}" * (first.year != last.year)
    return f"{date}, " * (first.date() != last.date()) + time_name(time)


def place_stories(
    census: Census, whole: Range, entries: Sequence[Entry], posts_of: PostsOf, zone: tzinfo
) -> list[Story]:
    """By falling importance. Each range lists those that broke in it; the first lists those of the default timeline."""
    entries = [own for own in entries if own.event.score >= RULES.threshold or own.event.volume >= _FEWEST_POSTS]
    entries, stories = sorted(entries, key=lambda entry: -entry.event.score), list[Story]()
    if not entries:
        return []
    for entry, posts in zip(entries, _quotes(entries, posts_of), strict=True):
        event = entry.event
        first, last = local(event.time, zone), local(min(event.end, whole.until) - 1, zone)
        path, home = path_to(whole, event.time, event.time + 1), path_to(whole, event.time, event.end)[-1]
        facts = event.time, event.end, _onset(first, whole, zone), span_name(first, last), event.volume
        for own in path[event.score < RULES.threshold :]:
            own.stories += [len(stories)] * (len(own.stories) < RULES.page)
        stories.append(Story(*facts, not entry.is_estimated, Gist(event.words[:_WORDS], posts), home, path[-1]))
    if counted := [story for story, entry in zip(stories, entries, strict=True) if entry.is_story]:
        _count(census, counted)
    return stories
