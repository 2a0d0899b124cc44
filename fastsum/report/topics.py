"""The topics of all posts, their subtopics, and what each one counts and says in each range.

A topic has all the posts that its search finds, so a post may be on several, and their counts are never added up.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fastsum._util.arrays import Int64s
from fastsum.corpus.search import find_all
from fastsum.corpus.topics_file import OwnTopics
from fastsum.methods.outline import outline
from fastsum.methods.question import Outline, Question
from fastsum.methods.survey import VIRAL
from fastsum.report.census import Census
from fastsum.report.contents import Gist, Period, Topic
from fastsum.report.reader import RangeReader
from fastsum.results.svg import COLOURS
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.settings import DEFAULTS

_SUBTOPICS = 5
_MIN_POSTS_TO_SPLIT = 200
_SUBTOPIC_SETTINGS = DEFAULTS._replace(max_texts=3000, min_sample=3000, clusters=24, min_share=0.01)
_QUOTES = 3000  # for all ranges
_MIN_GISTS = 4  # of topics in a range
_MAX_QUOTES = 3  # for one topic in one range
_SIMILAR = "Posts that are similar to this one"


def _topics(census: Census, found: Outline, places: Int64s, whole: Period) -> dict[Topic, Int64s]:
    """Return a topic for each line of an outline of the posts at `places`, with the places of its own posts."""
    matches = iter(find_all(census.scope.only(places), [line.search for line in found.lines if line.search]))
    quotes = census.posts_at(places[found.picks.rows])
    topics = {}
    for number, (line, quote) in enumerate(zip(found.lines, quotes, strict=True)):
        members = places[next(matches).places() if line.search else found.labels == number]
        topic = Topic(
            search=line.search,
            count=census.count(members),
            gist=Gist([line.name] if line.name else line.words, [quote]),
            trend=census.tally(whole.axis.edges, census.turns(members)) if whole.axis else np.zeros(0, np.int64),
            remark=line.remark or ("" if line.search else _SIMILAR),
        )
        topics[topic] = members
    return topics


def find_topics(census: Census, whole: Period, stop_words: StopWords, using: OwnTopics | None) -> dict[Topic, Int64s]:
    """Return the lines that `summarize` gives, with the main subjects of each, and the rising places of its posts."""
    question = Question(census.scope, len(COLOURS), counts=census.counts, stop_words=stop_words, using=using)
    topics = _topics(census, outline(question), np.arange(len(census.scope)), whole)
    question = replace(question, k=_SUBTOPICS, using=None, settings=_SUBTOPIC_SETTINGS)
    for topic, members in topics.items():
        if topic.remark or len(members) < _MIN_POSTS_TO_SPLIT:
            continue
        for subtopic in _topics(census, outline(question.only(members)), members, whole):
            if subtopic.search:
                subtopic.search = f"({topic.search}) ({subtopic.search})"
            if subtopic.search or subtopic.remark == VIRAL:
                topic.subtopics.append(subtopic)
    return topics


def count_ranges(census: Census, ranges: Sequence[Period], members: Sequence[Int64s]) -> None:
    """Give each range its total, the counts of the topics that have these posts, and that of the posts on none."""
    is_on_none = np.ones(len(census.scope), np.bool_)
    for places in members:
        is_on_none[places] = False
    rest = np.flatnonzero(is_on_none)
    all_turns = [census.turns(places) for places in (*members, rest)]
    for period in ranges:
        if period.since == period.until:
            continue
        ends = np.array([period.since, period.until])
        edges = ends if period.axis is None else period.axis.edges.clip(*ends)
        period.volume, period.has_exact_bars = census.volume(edges)
        period.total = int(period.volume.sum())
        period.is_exact = census.volume(ends)[1]
        series = [census.tally(edges, turns) for turns in all_turns]
        *period.counts, period.rest = (int(counts.sum()) for counts in series)
        period.series = series[:-1] if period.axis else []

    whole = ranges[0]  # it has the posts without a time too
    whole.total = census.total
    whole.counts = list(map(census.count, members))
    whole.rest = census.count(rest)


def describe_ranges(reader: RangeReader, ranges: Sequence[Period], members: Sequence[Int64s]) -> None:
    """Give each range the words and quotes of its largest topics.

    A term is compared with the geometric mean of its shares in the topic and in all posts. So the words are those that
    are new in the range, and the quotes are still on the topic.
    """
    is_on_topic = [np.isin(reader.terms.sample.places, places) for places in members]
    room = max(_MIN_GISTS, _QUOTES // len(ranges))
    cells: list[tuple[Period, int]] = []
    groups = []
    for period in ranges:
        texts = reader.texts_of(period)
        largest = np.argsort(np.negative(period.counts), kind="stable")
        if not period.children:
            largest = largest[:room]
        for topic in largest.tolist():
            group = texts[is_on_topic[topic][texts]]
            if len(group):
                cells.append((period, topic))
                groups.append(group)
    shares = np.sqrt(reader.shares() * np.array(list(map(reader.shares, is_on_topic))))
    baselines = np.array([topic for _, topic in cells], np.int64)
    quotes = int(np.clip(room // len(members), 1, _MAX_QUOTES))
    gists = reader.gists(groups, quotes, shares=shares, baselines=baselines)
    for (period, topic), gist in zip(cells, gists, strict=True):
        period.gists[topic] = gist
