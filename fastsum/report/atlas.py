"""Works out all that a report shows: calendar ranges, and the topics, stories and words in them."""

import os
from datetime import tzinfo
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from fastsum._util.arguments import UNDATED, time_range
from fastsum._util.errors import InputError
from fastsum._util.progress import report_progress
from fastsum._util.wording import counted
from fastsum.api.narrowing import Narrowing, narrow, within
from fastsum.api.stream import Stream
from fastsum.api.timeline import CorpusHistory
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.scope import Scope
from fastsum.corpus.topics_file import OwnTopics, Using, read_topics
from fastsum.io import Tweets
from fastsum.io.columns import numbers
from fastsum.io.schema import log
from fastsum.report.census import Census, SampledCensus
from fastsum.report.contents import Atlas, Period
from fastsum.report.posts import kept_posts, read_posts
from fastsum.report.ranges import plan_ranges
from fastsum.report.reader import RangeReader
from fastsum.report.stories import MAX_STORIES, Chosen, PostsOf, choose_stories, place_stories
from fastsum.report.topics import count_ranges, describe_ranges, find_topics
from fastsum.report.words import common_words
from fastsum.stream.ranges import StreamRange
from fastsum.text.stop_words import StopWords

_STREAM_SAMPLE = 100_000


class _Material(NamedTuple):
    """What an atlas is made from, whether the posts are those of a corpus or of a stream."""

    census: Census
    chosen: Chosen
    posts_of: PostsOf
    zone: tzinfo
    stop_words: StopWords
    notes: list[str]


def _of_posts(tweets: Tweets, options: dict[str, Any], output: str | os.PathLike[str] | None) -> _Material:
    # The range is applied last, because earlier posts are a story's background.
    since = options.pop("since", None)
    until = options.pop("until", None)
    time_range(since, None, int)  # these refuse a bad value before the work
    time_range(None, until, int)
    subject = narrow(tweets, **options)
    corpus = subject.corpus
    if output is not None:
        corpus.origin.check_output(output)
    scope = within(subject, since, until)
    notes = list(scope.notes)
    if not len(scope):
        notes.append(scope.none_found())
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
    posts_of = partial(read_posts, corpus)
    return _Material(census, chosen, posts_of, zone=corpus.timezone, stop_words="auto", notes=notes)


def _of_stream(stream: Stream, options: dict[str, Any]) -> _Material:
    """Return what a stream has kept of a range. The caller holds the stream's lock."""
    history = stream._history()
    engine = stream._engine
    notes = []
    since, until = history.range(options.pop("since", None), options.pop("until", None))
    others = [name for name, value in options.items() if value is not None]
    if others:
        raise InputError(f"a stream does not keep all its posts, so its report takes no {min(others)}")
    posts = StreamRange(engine, since, until)
    kept, times = posts.even_sample(lambda _: _STREAM_SAMPLE)
    scope = Scope(Corpus(kept.posts))
    if len(scope) == posts.total and (kept.counts == 1).all():
        census = Census(scope, times)
    else:
        census = SampledCensus(
            scope, times, counts=kept.counts, total=posts.total, windows=stream.volume(), asked=(since, until)
        )
        notes.append(f"Figures marked ~ are estimates, from {counted(len(scope), 'post')} that the stream has kept.")
    if not posts.total:
        notes.append("There are no posts.")
    chosen = choose_stories(history, since, until, notes) if len(census.places) else Chosen()
    told = history.log.posts
    stop_words = engine.settings.stop_words
    return _Material(census, chosen, lambda rows: kept_posts(told.take(rows)), stream.timezone, stop_words, notes)


def _outside(whole: Period) -> list[str]:
    """Return the note on the posts that are in no chart, if there are any."""
    posts = whole.total - int(whole.volume.sum())
    if whole.axis is None and whole.total:
        return ["These posts have no times that could be read, so there is no chart and no story."]
    if posts > 0 and whole.is_exact:
        return [f"Posts without a time or dated far from all the others, and so in no chart: {posts:,}."]
    return []


def _compile(material: _Material, using: OwnTopics | None) -> Atlas:
    census, chosen, posts_of, zone, stop_words, notes = material
    ranges = plan_ranges(census, zone, [(entry.event.time, entry.event.end) for entry in chosen.entries])
    whole = ranges[0]
    stories = place_stories(census, ranges, chosen, posts_of=posts_of, zone=zone, stop_words=stop_words)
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
        notes.append(f"A report has room for {MAX_STORIES} stories, and smaller ones are left out.")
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
    """Return the ranges, topics, stories and words of some posts. `output` is refused if it is one of their files."""
    topics = read_topics(using)
    if isinstance(tweets, Stream):
        with tweets._lock:
            return _compile(_of_stream(tweets, dict(options)), topics)
    return _compile(_of_posts(tweets, dict(options), output), topics)
