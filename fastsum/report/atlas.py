"""`atlas`: all that a report shows. It is the report's one way below the public API, and no public name itself."""

import os
from datetime import tzinfo
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from fastsum._util.arguments import time_range
from fastsum._util.errors import InputError
from fastsum._util.progress import report_progress
from fastsum._util.wording import counted
from fastsum.api.history import History
from fastsum.api.narrowing import Narrowing, narrow, within
from fastsum.api.stream import Stream
from fastsum.api.timeline import CorpusHistory
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.live_vocabulary import UNDATED
from fastsum.corpus.scope import Scope
from fastsum.events.event import Entry
from fastsum.events.headlines import PostsOf
from fastsum.io import Tweets
from fastsum.io.columns import numbers
from fastsum.io.schema import log
from fastsum.report.census import Census, SampledCensus
from fastsum.report.contents import Atlas, Gist, Post, Range, Story, Topic
from fastsum.report.ranges import plan_ranges
from fastsum.report.reader import Reader
from fastsum.report.stories import MOST_STORIES, place_stories
from fastsum.report.topics import count_ranges, describe_ranges, find_topics
from fastsum.report.words import common_words
from fastsum.stream import ranges as stream_ranges
from fastsum.text.stop_words import StopWords

__all__ = ["Atlas", "Gist", "Narrowing", "Post", "Range", "Story", "Topic", "atlas"]

_SENSITIVITY = 2.5  # a day has room for smaller stories than a timeline of all posts has
_STREAM_SAMPLE = 100_000


class _Material(NamedTuple):
    census: Census
    entries: tuple[list[Entry], list[Entry]]
    posts_of: PostsOf
    zone: tzinfo
    stop_words: StopWords
    notes: list[str]


def _entries(
    history: History, since: int | None, until: int | None, notes: list[str]
) -> tuple[list[Entry], list[Entry]]:
    """Return the stories of the default timeline, and a longer list for the shorter ranges."""
    more = history.stories(since, until, notes, k=MOST_STORIES, sensitivity=_SENSITIVITY)
    return history.stories(since, until, []), more


def _of_posts(tweets: Tweets, options: dict[str, Any], output: str | os.PathLike[str] | None) -> _Material:
    since, until = options.pop("since", None), options.pop("until", None)  # earlier posts are a story's background
    time_range(since, None, int)  # these refuse a bad value before the work
    time_range(None, until, int)
    subject = narrow(tweets, **options)
    corpus = subject.corpus
    if output is not None:
        corpus.origin.check_output(output)
    scope = within(subject, since, until)
    notes = [*scope.notes, *([] if len(scope) else [scope.none_found()])]
    entries: tuple[list[Entry], list[Entry]] = ([], [])
    try:
        times = numbers(scope.narrowed(corpus.times()), UNDATED)
    except InputError as error:
        log.warning(f"The report has no chart and no stories: {error}")
        times = np.full(len(scope), UNDATED)
    census = Census(scope, times)
    if len(census.places):
        history = CorpusHistory(corpus.origin, {}, subject)
        entries = _entries(history, *time_range(scope.since, scope.until, int), notes)
    return _Material(census, entries, partial(corpus.take, columns=Post._fields), corpus.timezone, "auto", notes)


def _of_stream(stream: Stream, options: dict[str, Any]) -> _Material:
    """The caller holds the stream's lock."""
    history, notes, engine = stream._history(), list[str](), stream._engine
    since, until = history.range(options.pop("since", None), options.pop("until", None))
    if others := [name for name, value in options.items() if value is not None]:
        raise InputError(f"a stream does not keep all its posts, so its report takes no {min(others)}")
    posts = stream_ranges.Range(engine, since, until)
    kept, times = posts.even_sample(lambda _: _STREAM_SAMPLE)
    scope = Scope(Corpus(kept.posts))
    if len(scope) == posts.total and (kept.counts == 1).all():
        census = Census(scope, times)
    else:
        census = SampledCensus(scope, times, kept.counts, posts.total, stream.volume(), (since, until))
        notes.append(f"Figures marked ~ are estimates, from {counted(len(scope), 'post')} that the stream has kept.")
    notes += [] if posts.total else ["There are no posts."]
    entries = _entries(history, since, until, notes) if len(census.places) else ([], [])
    return _Material(census, entries, history.log.posts.take, stream.timezone, engine.settings.stop_words, notes)


def _outside(whole: Range) -> list[str]:
    """The note on the posts that are in no chart, if there are any."""
    if whole.axis is None:
        return ["These posts have no times that could be read, so there is no chart and no story."] * bool(whole.total)
    posts = whole.total - int(np.sum(whole.series))
    note = f"Posts without a time or dated far from all the others, and so in no chart: {posts:,}."
    return [note] * (posts > 0 and whole.is_exact)


def _compile(material: _Material) -> Atlas:
    census, entries, posts_of, zone, stop_words, notes = material
    ranges = plan_ranges(census, zone)
    whole = ranges[0]
    stories = place_stories(census, whole, *entries, posts_of, zone)
    atlas = Atlas(ranges, [], stories, [], zone, census.scope.description, census.counts is not None, notes)
    labels = np.full(len(census.scope), -1)
    if len(census.scope):
        reader = Reader(census, ranges, stop_words)
        topics, labels = find_topics(census, reader, whole, stop_words)
        atlas = atlas._replace(topics=topics)
    count_ranges(census, ranges, labels, len(atlas.topics))
    notes += _outside(whole)
    if len(atlas.topics) > 1:
        notes.append("A post that is on several of the topics is counted under one of them.")
    if atlas.topics:
        report_progress("Describing ranges and words", 0, 2)
        describe_ranges(reader, ranges, labels, len(topics))
        report_progress("Describing ranges and words", 1, 2)
        atlas = atlas._replace(words=common_words(census, reader, whole.axis))
        reader.fetch()
    return atlas


def atlas(tweets: Tweets | Stream, output: str | os.PathLike[str] | None = None, **options: Unpack[Narrowing]) -> Atlas:
    """The ranges, topics, stories and common words of some posts. `output` is refused if it is one of their files."""
    if isinstance(tweets, Stream):
        with tweets._lock:
            return _compile(_of_stream(tweets, dict(options)))
    return _compile(_of_posts(tweets, dict(options), output))
