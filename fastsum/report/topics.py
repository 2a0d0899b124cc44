"""The topics of all posts, their subtopics, and what each one counts and says in each range."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fastsum._util.arrays import Array, Int64s
from fastsum.methods.outline import outline, outline_groups
from fastsum.methods.question import Outline, Question, count_labels
from fastsum.methods.survey import VIRAL
from fastsum.report.census import Census
from fastsum.report.contents import Range, Topic
from fastsum.report.reader import Reader
from fastsum.results.svg import COLOURS
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.settings import DEFAULTS

_SUBTOPICS = 5
_FEWEST_TO_SPLIT = 200
_SUBTOPIC_SETTINGS = DEFAULTS._replace(max_texts=3000, min_sample=3000, clusters=24, min_share=0.01)
_QUOTES, _FEWEST_GISTS, _MOST_QUOTES = 3000, 4, 3  # for all ranges; of topics in a range; for one topic in one range
_SIMILAR = "Posts that are similar to this one"


def _topics(census: Census, reader: Reader, found: Outline, places: Int64s | None, whole: Range) -> list[Topic]:
    """Return a topic for each line of an outline of the posts at `places`, or of all posts."""
    labels = found.labels
    quotes = found.picks.rows
    if places is not None:
        labels = np.full(len(census.scope), -1, labels.dtype)
        labels[places] = found.labels
        quotes = places[quotes]
    count = len(found.lines)
    trends = census.tally(whole.axis.edges, labels, count) if whole.axis else np.zeros((count, 0), np.int64)
    return [
        Topic(line.labelled, reader.gist(line.words, [quote]), trend, line.remark or ("" if line.search else _SIMILAR))
        for line, quote, trend in zip(found.lines, quotes.tolist(), trends, strict=False)
    ]


def find_topics(census: Census, reader: Reader, whole: Range, stop_words: StopWords) -> tuple[list[Topic], Array]:
    """Return the lines that `summarize` gives, with the main subjects of each; and each post's line, or -1."""
    question = Question(census.scope, len(COLOURS), counts=census.counts, stop_words=stop_words)
    found = outline(question)
    topics = _topics(census, reader, found, None, whole)
    groups = {
        topic: np.flatnonzero(found.labels == number)
        for number, topic in enumerate(topics)
        if not topic.remark and np.count_nonzero(found.labels == number) >= _FEWEST_TO_SPLIT
    }
    question = replace(question, k=_SUBTOPICS, settings=_SUBTOPIC_SETTINGS)
    for (topic, places), inner in zip(groups.items(), outline_groups(question, list(groups.values())), strict=True):
        subtopics = zip(_topics(census, reader, inner, places, whole), inner.lines, strict=True)
        topic.subtopics = [subtopic for subtopic, line in subtopics if line.search or line.remark == VIRAL]
    return topics, found.labels


def count_ranges(census: Census, ranges: Sequence[Range], labels: Array, count: int) -> None:
    """Give each range its total, and the counts of each topic."""
    for own in ranges:
        if own.axis is not None:
            edges = own.axis.edges.clip(own.since, own.until)
            series = census.tally(edges, labels, count)
            own.is_exact, own.has_exact_bars = census.volume(edges[[0, -1]])[1], census.volume(edges)[1]
            own.series, own.total, own.counts = list(series), int(series.sum()), series[:-1].sum(axis=1).tolist()
    ranges[0].total = census.total  # with the posts in no range
    ranges[0].counts = count_labels(labels, count, census.counts).tolist()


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
    for (own, topic), gist in zip(cells, reader.gists(groups, quotes, shares=shares, baselines=baselines), strict=True):
        own.gists[topic] = gist
