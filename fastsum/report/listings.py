"""Lists in each range the stories that are running in it, each with its count and a quote from inside the range."""

from collections.abc import Sequence

import numpy as np

from fastsum._util.arrays import Int64s, spread
from fastsum.events.rules import RULES
from fastsum.report.census import Census
from fastsum.report.contents import Listing, Range, Story
from fastsum.report.reader import Reader
from fastsum.text.stop_words import StopWords

_MOST_LISTINGS = 3000  # in all ranges, as each may need a quote
_CANDIDATES = 16  # of a story's posts in a range, from which its quote is chosen


class Lister:
    """Takes one story's posts at a time, so that those of all stories are never held at once."""

    def __init__(self, census: Census, ranges: Sequence[Range], stories: Sequence[Story]) -> None:
        self._census = census
        self._ranges = ranges
        self._stories = stories
        self._spans = np.array([(period.since, period.until) for period in ranges])
        self._candidates: dict[Listing, Int64s] = {}

    def add(self, number: int, turns: Int64s, *, is_main: bool) -> None:
        """List a story whose search finds the posts at `turns`. The range of all posts lists only the main ones."""
        story = self._stories[number]
        census = self._census
        parts = self._spans.clip(story.time, story.end)
        for at in np.flatnonzero(parts[:, 0] < parts[:, 1]).tolist():
            period = self._ranges[at]
            if period.parent is None and not is_main:
                continue
            if period.parent is None or parts[at].tolist() == [story.time, story.end]:
                count, is_exact = story.count, story.is_exact
            else:
                count, is_exact = int(census.tally(parts[at], turns)[0]), census.counts is None
            if not count:
                continue
            inside = (post for post in story.gist.posts if period.since <= (post.created_at or 0) < period.until)
            listing = Listing(number, count, is_exact, next(inside, None))
            period.stories.append(listing)
            if period.is_day:
                story.days.append((period, listing))
            if listing.post is None:
                first, last = np.searchsorted(turns, census.before(parts[at]))
                self._candidates[listing] = np.sort(census.places[spread(turns[first:last], _CANDIDATES)])

    def finish(self, stop_words: StopWords) -> None:
        """Keep the stories with the most posts in each range and those that begin in it, and give them quotes."""
        sizes = np.array([len(period.stories) for period in self._ranges])
        fitting = (room for room in range(RULES.page, 1, -1) if sizes.clip(0, room).sum() <= _MOST_LISTINGS)
        room = next(fitting, 1)
        for period in self._ranges[1:]:
            running = sorted(period.stories, key=lambda listing: -listing.count)
            beginning = [listing for listing in running[room:] if self._stories[listing.story].start is period]
            period.stories = running[:room] + beginning
            period.unlisted = len(running) - len(period.stories)
        listings = [listing for period in self._ranges for listing in period.stories]
        self._quote([listing for listing in listings if len(self._candidates.get(listing, ()))], stop_words)

    def _quote(self, listings: list[Listing], stop_words: StopWords) -> None:
        if not listings:
            return
        reader = Reader(self._census, [self._candidates[listing] for listing in listings], _CANDIDATES, stop_words)
        groups = [reader.texts_between(at, at + 1) for at in range(len(listings))]
        for listing, gist in zip(listings, reader.gists(groups, 1), strict=True):
            listing.post = (gist.posts or self._census.posts_at(self._candidates[listing][:1]))[0]
