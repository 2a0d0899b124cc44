"""What an atlas holds. It is plain data, and times are in microseconds since 1970."""

from dataclasses import dataclass, field
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Int64s
from fastsum.results.axis import Axis


class Post(NamedTuple):
    id: str | None
    text: str
    created_at: int | None
    user: str | None
    retweeted: str | None
    address: str | None = None  # of the post on its own site


@dataclass(eq=False)
class Gist:
    """What some posts say: the words that set them apart, and a few of them to quote."""

    words: list[str] = field(default_factory=list)
    posts: list[Post] = field(default_factory=list)


@dataclass(eq=False)
class Topic:
    search: str  # empty for the copies of a post, or those like it
    count: int
    gist: Gist
    trend: Int64s  # by bar of the first range
    remark: str = ""
    subtopics: "list[Topic]" = field(default_factory=list)


@dataclass(eq=False)
class Listing:
    """A story as one range lists it: with its posts in that range, and one of them."""

    story: int
    count: int
    is_exact: bool
    post: Post | None


@dataclass(eq=False)
class Period:
    """All posts, or those of one calendar period."""

    since: int
    until: int
    key: str = ""  # as "2020-03-23"
    title: str = ""
    name: str = ""  # as it stands after its parent's
    label: str = ""  # as it stands among its siblings
    covers: str = ""  # the part of it that the posts reach, if that is not all
    parent: "Period | None" = None
    depth: int = 0
    is_day: bool = False
    axis: Axis | None = None  # None if no post has a time, and for a day that is here only for its stories
    children: "list[Period]" = field(default_factory=list)
    targets: "list[Period | None]" = field(default_factory=list)  # by bar: the shortest range within that holds it
    total: int = 0
    is_exact: bool = True  # whether the total is
    has_exact_bars: bool = True
    volume: Int64s = field(default_factory=lambda: np.zeros(0, np.int64))  # by bar
    counts: list[int] = field(default_factory=list)  # by topic; a post may be on several
    rest: int = 0  # how many posts are on no topic
    series: list[Int64s] = field(default_factory=list)  # by topic and then bar
    gists: dict[int, Gist] = field(default_factory=dict)  # of its largest topics
    stories: list[Listing] = field(default_factory=list)  # those that are running in it, the greatest first
    unlisted: int = 0  # how many more are running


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
    home: Period  # the shortest with a chart that holds all of it
    start: Period  # the shortest that holds its onset
    trend: list[Int64s] = field(default_factory=list)  # by bar of `home`: its posts, and its search's others
    days: list[tuple[Period, Listing]] = field(default_factory=list)  # those on which it has posts


@dataclass(eq=False)
class Word:
    forms: list[str]  # the commonest first
    count: int  # of the posts with any of them
    trend: Int64s  # by bar of the first range
    gist: Gist


class Atlas(NamedTuple):
    ranges: list[Period]  # all posts first, and then each depth in time order
    topics: list[Topic]  # by falling count
    stories: list[Story]  # by falling importance
    words: list[Word]  # by falling count
    stop_words: list[str]  # those that the posts have
    timezone: tzinfo
    description: str  # which posts these are, to follow "12 posts"
    is_sampled: bool  # whether the counts of topics and words are estimates
    is_capped: bool  # whether small stories were left out for lack of room
    notes: list[str]

    def begins_in(self, listing: Listing, period: Period) -> bool:
        """Return whether a story begins in a range, or at least in the first bar of its chart."""
        since = period.since if period.axis is None or period.parent else int(period.axis.edges[0])
        return self.stories[listing.story].time >= since

    def onsets(self, period: Period, max_stories: int) -> dict[int, int]:
        """Return the times of those of a range's first stories that begin in it, by their places in its list."""
        listed = enumerate(period.stories[:max_stories])
        return {rank: self.stories[listing.story].time for rank, listing in listed if self.begins_in(listing, period)}

    def quoted(self) -> set[Post]:
        """Return all the posts that are quoted."""
        gists = [story.gist for story in self.stories] + [word.gist for word in self.words]
        for topic in self.topics:
            gists += [topic.gist, *(subtopic.gist for subtopic in topic.subtopics)]
        posts = set()
        for period in self.ranges:
            gists += period.gists.values()
            posts |= {listing.post for listing in period.stories if listing.post}
        return posts.union(*(gist.posts for gist in gists))
