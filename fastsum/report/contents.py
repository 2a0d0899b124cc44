"""What an atlas holds. It is plain data, and times are in microseconds since 1970."""

from dataclasses import dataclass, field
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Int64s
from fastsum.results.axis import Axis
from fastsum.results.svg import COLOURS, REST, stacked_bars


class Post(NamedTuple):
    id: str | None
    text: str
    created_at: int | None
    user: str | None
    retweeted: str | None


@dataclass(eq=False)
class Gist:
    """What some posts say: the words that set them apart, and a few of them to quote."""

    words: list[str] = field(default_factory=list)
    posts: list[Post] = field(default_factory=list)


@dataclass(eq=False)
class Topic:
    count: int
    gist: Gist
    trend: Int64s  # by bar of the first range
    remark: str = ""
    subtopics: "list[Topic]" = field(default_factory=list)


@dataclass(eq=False)
class Range:
    """All posts, or those of one calendar period."""

    key: str  # as "2020-03-23"
    title: str
    name: str  # after its parent's
    label: str  # among its siblings
    covers: str  # the part of it that the posts reach, if that is not all
    parent: "Range | None"
    depth: int
    since: int
    until: int
    axis: Axis | None = None  # None if no post has a time
    children: "list[Range]" = field(default_factory=list)
    targets: "list[Range | None]" = field(default_factory=list)  # by bar: the shortest range within that holds it
    total: int = 0
    is_exact: bool = True  # whether the total is
    has_exact_bars: bool = True
    counts: list[int] = field(default_factory=list)  # by topic
    series: list[Int64s] = field(default_factory=list)  # by topic and then bar; the posts on no topic come last
    gists: dict[int, Gist] = field(default_factory=dict)  # of its largest topics
    stories: list[int] = field(default_factory=list)  # those that broke in it, the most important first


@dataclass(eq=False)
class Story:
    """Its posts are those from `time` to `end` that its search finds. Without a search it has them all."""

    time: int
    end: int
    search: str
    onset: str
    span: str
    count: int
    is_exact: bool
    gist: Gist  # the headline is its first post
    home: Range  # the shortest that holds all of it
    start: Range  # the shortest that holds its onset
    trend: list[Int64s] = field(default_factory=list)  # by bar of `home`: its posts, and the others with that word


@dataclass(eq=False)
class Word:
    forms: list[str]  # the commonest first
    count: int  # of the posts with any of them
    trend: Int64s  # by bar of the first range
    gist: Gist


class Atlas(NamedTuple):
    ranges: list[Range]  # all posts first, and then each depth in time order
    topics: list[Topic]  # by falling count
    stories: list[Story]  # by falling importance
    words: list[Word]  # by falling count
    timezone: tzinfo
    description: str  # which posts these are, to follow "12 posts"
    is_sampled: bool  # whether the counts of topics and words are estimates
    notes: list[str]

    @property
    def colours(self) -> list[str]:
        """For topics by their numbers, and last for the posts on none."""
        return [*COLOURS, REST]

    def chart(self, marked: int) -> str:
        """All posts by topic as SVG, with so many of the main stories marked."""
        whole = self.ranges[0]
        stories = enumerate((self.stories[at] for at in whole.stories[:marked]), 1)
        marks = [(rank, story.time, story.onset) for rank, story in stories]
        return (
            stacked_bars(whole.axis, np.array(whole.series), [*COLOURS[: len(self.topics)], REST], marks)
            if whole.axis
            else ""
        )
