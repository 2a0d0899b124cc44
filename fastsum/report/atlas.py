"""Works out all that a report shows: calendar ranges, and the topics, stories and words in them."""

import os
from datetime import tzinfo
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from fastsum._util.arguments import time_range
from fastsum._util.errors import InputError
from fastsum._util.progress import report_progress
from fastsum._util.wording import counted
from fastsum.api.narrowing import Narrowing, narrow, within
from fastsum.api.stream import Stream
from fastsum.api.timeline import CorpusHistory
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.live_vocabulary import UNDATED
from fastsum.corpus.scope import Scope
from fastsum.corpus.topics_file import OwnTopics, Using, read_topics
from fastsum.io import Tweets
from fastsum.io.columns import numbers
from fastsum.io.schema import log
from fastsum.report.census import Census, SampledCensus
from fastsum.report.contents import Atlas, Range
from fastsum.report.posts import kept_posts, read_posts
from fastsum.report.ranges import plan_ranges
from fastsum.report.reader import RangeReader
from fastsum.report.stories import MOST_STORIES, Chosen, PostsOf, choose_stories, place_stories
from fastsum.report.topics import count_ranges, describe_ranges, find_topics
from fastsum.report.words import common_words
from fastsum.stream import ranges as stream_ranges
from fastsum.text.stop_words import StopWords

_STREAM_SAMPLE = 100_000


class _Material(NamedTuple):
    census: Census
    chosen: Chosen
    posts_of: PostsOf
    zone: tzinfo
    stop_words: StopWords
    notes: list[str]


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
    chosen = Chosen()
    try:
        times = numbers(scope.narrowed(corpus.times()), UNDATED)
    except InputError as error:
        log.warning(f"The report has no chart and no stories: {error}")
        times = np.full(len(scope), UNDATED)
    census = Census(scope, times)
    if len(census.places):
        history = CorpusHistory(corpus.origin, {}, subject)
        chosen = choose_stories(history, *time_range(scope.since, scope.until, int), notes)
    return _Material(census, chosen, partial(read_posts, corpus), corpus.timezone, "auto", notes)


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
    chosen = choose_stories(history, since, until, notes) if len(census.places) else Chosen()
    told = history.log.posts
    stop_words = engine.settings.stop_words
    return _Material(census, chosen, lambda rows: kept_posts(told.take(rows)), stream.timezone, stop_words, notes)


def _outside(whole: Range) -> list[str]:
    """The note on the posts that are in no chart, if there are any."""
    if whole.axis is None:
        return ["These posts have no times that could be read, so there is no chart and no story."] * bool(whole.total)
    posts = whole.total - int(whole.volume.sum())
    note = f"Posts without a time or dated far from all the others, and so in no chart: {posts:,}."
    return [note] * (posts > 0 and whole.is_exact)


def _compile(material: _Material, using: OwnTopics | None) -> Atlas:
    census, chosen, posts_of, zone, stop_words, notes = material
    ranges = plan_ranges(census, zone, [(entry.event.time, entry.event.end) for entry in chosen.entries])
    whole = ranges[0]
    stories = place_stories(census, ranges, chosen, posts_of, zone, stop_words)
    topics = find_topics(census, whole, stop_words, using) if len(census.scope) else {}
    members = list(topics.values())
    count_ranges(census, ranges, members)

    words = []
    stop_words_met = []
    if topics:
        report_progress("Describing ranges and words", 0, 2)
        charted = [period for period in ranges if period.axis or period is whole]
        reader = RangeReader(census, charted, stop_words)
        describe_ranges(reader, charted, members)
        report_progress("Describing ranges and words", 1, 2)
        words = common_words(census, reader, whole.axis)
        stop_words_met = reader.stop_words()

    notes += _outside(whole)
    if len(topics) > 1:
        notes.append("A topic counts all the posts that its search finds, so a post may be on several.")
    if using and len(topics) < len(using.names):
        notes.append(f"Topics of yours that find no post are left out: {len(using.names) - len(topics)}.")
    if chosen.is_capped:
        notes.append(f"A report has room for {MOST_STORIES} stories, and smaller ones are left out.")
    return Atlas(
        ranges=ranges,
        topics=list(topics),
        stories=stories,
        words=words,
        stop_words=stop_words_met,
        timezone=zone,
        description=census.scope.description,
        is_sampled=census.counts is not None,
        is_capped=chosen.is_capped,
        notes=notes,
    )


def atlas(
    tweets: Tweets | Stream,
    output: str | os.PathLike[str] | None = None,
    using: Using | None = None,
    **options: Unpack[Narrowing],
) -> Atlas:
    """The ranges, topics, stories and common words of some posts. `output` is refused if it is one of their files."""
    topics = read_topics(using)
    if isinstance(tweets, Stream):
        with tweets._lock:
            return _compile(_of_stream(tweets, dict(options)), topics)
    return _compile(_of_posts(tweets, dict(options), output), topics)
