"""The topics of all posts, their subtopics, and what each one counts and says in each range."""

from collections.abc import Sequence

import numpy as np

from fastsum._util.arrays import Array, Int64s
from fastsum.atlas.census import Census, whole_numbers
from fastsum.atlas.contents import Range, Topic
from fastsum.atlas.reader import Reader
from fastsum.methods.lines import Outline, Question
from fastsum.methods.outline import outline, outline_groups
from fastsum.results.svg import COLOURS
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.fit import usual_count
from fastsum.topic_model.settings import DEFAULTS

_SUBTOPICS, _FEWEST_TO_SPLIT = 5, 200
_SUBTOPIC_SETTINGS = DEFAULTS._replace(texts_a_topic=300, least_texts=1500, clusters=16, small_set=20, texts_a_line=4)
_QUOTES, _FEWEST_GISTS, _MOST_QUOTES = 3000, 4, 3  # for all ranges; of topics in a range; for one topic in one range
_SIMILAR = "Posts that are similar to this one"


def _sizes(census: Census, labels: Array, count: int) -> list[int]:
    return list(whole_numbers(np.bincount(labels + 1, census.counts, count + 1))[1:].tolist())


def _topics(census: Census, reader: Reader, found: Outline, labels: Array, whole: Range) -> list[Topic]:
    count = len(found.words)
    trends = census.tally(whole.axis.edges, labels, count) if whole.axis else np.zeros((count, 0), np.int64)
    gists = [reader.gist(words, [place]) for words, place in zip(found.words, found.picks.rows.tolist(), strict=True)]
    remarks = [remark or _SIMILAR * (not found.has_topics) for remark in found.remarks]
    return list(map(Topic, _sizes(census, labels, count), gists, trends, remarks))


def find_topics(census: Census, reader: Reader, whole: Range, stop_words: StopWords) -> tuple[list[Topic], Array]:
    """The topics that `summarize` gives, with their subtopics; and each post's topic, or -1."""
    k = min(len(COLOURS), usual_count(len(census.scope)))
    found = outline(Question(census.scope, k, counts=census.counts, stop_words=stop_words))
    topics = _topics(census, reader, found, found.labels, whole)
    groups: dict[Topic, Int64s] = {
        topic: places
        for number, topic in enumerate(topics)
        if not topic.remark and len(places := np.flatnonzero(found.labels == number)) >= _FEWEST_TO_SPLIT
    }
    question = Question(
        census.scope, _SUBTOPICS, counts=census.counts, stop_words=stop_words, settings=_SUBTOPIC_SETTINGS
    )
    for (topic, places), inner in zip(groups.items(), outline_groups(question, list(groups.values())), strict=True):
        labels = np.full_like(found.labels, -1)
        labels[places] = inner.labels
        topic.subtopics = _topics(census, reader, inner, labels, whole) if inner.has_topics else []
    return topics, found.labels


def count_ranges(census: Census, ranges: Sequence[Range], labels: Array, count: int) -> None:
    """Give each range its total, and the counts of each topic."""
    for own in ranges:
        if own.axis is not None:
            edges = own.axis.edges.clip(own.since, own.until)
            series = census.tally(edges, labels, count)
            own.is_exact, own.has_exact_bars = census.volume(edges[[0, -1]])[1], census.volume(edges)[1]
            own.series, own.total, own.counts = list(series), int(series.sum()), series[:-1].sum(axis=1).tolist()
    ranges[0].total, ranges[0].counts = census.total, _sizes(census, labels, count)  # with the posts in no range


def describe_ranges(reader: Reader, ranges: Sequence[Range], labels: Array, count: int) -> None:
    """Give each range the words and quotes of its largest topics.

    A term is compared with the geometric mean of its shares in the topic and in all posts. So the words are those that
    are new in the range, and the quotes are still on the topic.
    """
    labels, room = labels[reader.terms.sample.places], max(_FEWEST_GISTS, _QUOTES // len(ranges))
    cells, groups = list[tuple[Range, int]](), list[Int64s]()
    for own in ranges:
        texts = reader.texts_of(own)
        for topic in np.argsort(np.negative(own.counts), kind="stable")[: count if own.children else room].tolist():
            if len(group := texts[labels[texts] == topic]):
                cells.append((own, topic))
                groups.append(group)
    shares = np.sqrt(reader.shares() * np.array([reader.shares(labels == topic) for topic in range(count)]))
    baselines, quotes = np.array([topic for _, topic in cells]), int(np.clip(room // count, 1, _MOST_QUOTES))
    for (own, topic), gist in zip(cells, reader.gists(groups, quotes, shares, baselines), strict=True):
        own.gists[topic] = gist
