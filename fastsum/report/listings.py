"""Lists in each range the stories that are running in it, each with its count and a quote from inside the range."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fastsum._util.arrays import Int64s, spread
from fastsum.events.rules import RULES
from fastsum.report.census import Census
from fastsum.report.contents import Listing, Period, Story
from fastsum.report.reader import GistReader
from fastsum.text.stop_words import StopWords

_MAX_LISTINGS = 3000  # in all ranges, as each may need a quote
_CANDIDATES = 16  # of a story's posts in a range, from which its quote is chosen


def _running(ranges: Sequence[Period], spans: Int64s, story: Story) -> Iterator[tuple[Period, Int64s]]:
    """Yield each range in which a story runs, with the two ends of the time that they share."""
    overlaps = spans.clip(story.time, story.end)
    for at in np.flatnonzero(overlaps[:, 0] < overlaps[:, 1]).tolist():
        yield ranges[at], overlaps[at]


def _listing(census: Census, number: int, story: Story, turns: Int64s, period: Period, ends: Int64s) -> Listing:
    """Return a story's count in a range, and the first of its quotes that is from there, if any is."""
    inside = (post for post in story.gist.posts if period.since <= (post.created_at or 0) < period.until)
    post = next(inside, None)
    if period.parent is None or ends.tolist() == [story.time, story.end]:
        return Listing(number, story.count, is_exact=story.is_exact, post=post)
    return Listing(number, int(census.tally(ends, turns)[0]), is_exact=census.counts is None, post=post)


def _keep_largest(ranges: Sequence[Period], stories: Sequence[Story]) -> None:
    """Keep in each range the stories with the most posts in it, and those that begin in it."""
    sizes = np.array([len(period.stories) for period in ranges])
    fitting = (room for room in range(RULES.page, 1, -1) if sizes.clip(0, room).sum() <= _MAX_LISTINGS)
    room = next(fitting, 1)
    for period in ranges[1:]:
        running = sorted(period.stories, key=lambda listing: -listing.count)
        beginning = [listing for listing in running[room:] if stories[listing.story].start is period]
        period.stories = running[:room] + beginning
        period.unlisted = len(running) - len(period.stories)


def _quote(census: Census, candidates: dict[Listing, Int64s], stop_words: StopWords) -> None:
    """Give each listing the best of the posts at its candidate places."""
    reader = GistReader(census, list(candidates.values()), _CANDIDATES, stop_words)
    groups = [reader.texts_between(at, at + 1) for at in range(len(candidates))]
    for (listing, places), gist in zip(candidates.items(), reader.gists(groups, quotes=1), strict=True):
        listing.post = (gist.posts or census.posts_at(places[:1]))[0]


def list_stories(
    census: Census,
    ranges: Sequence[Period],
    stories: Sequence[Story],
    all_turns: Iterable[Int64s],
    *,
    main: int,
    stop_words: StopWords,
) -> None:
    """List the stories in the ranges. The range of all posts lists only the first `main`.

    `all_turns` gives the posts that each story's search finds, one story at a time, so that they are never all held.
    """
    spans = np.array([(period.since, period.until) for period in ranges])
    candidates: dict[Listing, Int64s] = {}
    for number, (story, turns) in enumerate(zip(stories, all_turns, strict=True)):
        for period, ends in _running(ranges, spans, story):
            listing = _listing(census, number, story, turns, period, ends)
            if not listing.count or (period.parent is None and number >= main):
                continue
            period.stories.append(listing)
            if period.is_day:
                story.days.append((period, listing))
            if listing.post is None:
                first, stop = np.searchsorted(turns, census.before(ends))
                if first < stop:
                    candidates[listing] = np.sort(census.places[spread(turns[first:stop], _CANDIDATES)])

    _keep_largest(ranges, stories)
    kept = [listing for period in ranges for listing in period.stories if listing in candidates]
    if kept:
        _quote(census, {listing: candidates[listing] for listing in kept}, stop_words)
