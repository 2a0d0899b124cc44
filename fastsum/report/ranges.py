"""The calendar ranges that a reader can open: years, months, days, hours, tens of minutes and minutes."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import pairwise

import numpy as np

from fastsum.report.census import Census
from fastsum.report.contents import Range
from fastsum.results import periods
from fastsum.results.axis import MOST_BARS, Axis
from fastsum.results.periods import Unit, local, period_edges, period_name, span_name, time_name

Span = tuple[int, int]  # a start and an end

_MOST_RANGES = 750  # of the shortest unit: two years of days, a month of hours, or half a day of minutes
_FEWEST_POSTS = 20  # in the average range that is shorter than a day
_ALL_BARS, _FEWEST_BARS, _POSTS_A_BAR = 24_000, 32, 5
_KEYS = {
    periods.YEAR: "%Y",
    periods.MONTH: "%Y-%m",
    periods.DAY: "%Y-%m-%d",
    periods.HOUR: "%Y-%m-%dT%H",
    periods.TEN_MINUTES: "%Y-%m-%dT%H:%M+10",
    periods.MINUTE: "%Y-%m-%dT%H:%M",
}


def _label(start: datetime, unit: Unit, parent: Range) -> str:
    if unit in (periods.YEAR, periods.MONTH):
        return f"{start:%b}" + f" {start.year}" * (not parent.depth) if unit == periods.MONTH else str(start.year)
    return f"{start.day}" + f" {start:%b}" * (not parent.depth) if unit == periods.DAY else time_name(start)


def _children(parent: Range, unit: Unit, census: Census, zone: tzinfo) -> Iterator[Range]:
    """The periods that have posts, each cut to its parent."""
    edges = period_edges(parent.since, parent.until, unit, zone)
    cuts = edges.clip(parent.since, parent.until)
    for at in np.flatnonzero(census.volume(cuts)[0]).tolist():
        (start, end), (since, until) = (local(edge, zone) for edge in edges[at : at + 2]), cuts[at : at + 2].tolist()
        is_whole = until - since >= 0.99 * (edges[at + 1] - edges[at])
        covers = "" if is_whole else span_name(local(since, zone), local(until - 1, zone))
        key, title = start.strftime(_KEYS[unit]) + "b" * start.fold, period_name(start, end, unit)
        names = title, period_name(start, end, unit, dated=not parent.depth), _label(start, unit, parent)
        yield Range(key, *names, covers, parent, parent.depth + 1, since, until, is_day=unit == periods.DAY)


def _levels(whole: Range, census: Census, zone: tzinfo) -> Iterator[tuple[Unit, list[Range]]]:
    """From the longest unit that divides the posts, for as long as the ranges are few enough and full enough."""
    parents = [whole]
    for unit in list(_KEYS)[whole.until - whole.since <= 2 * periods.YEAR.size :]:  # two years are few enough months
        most = _MOST_RANGES if unit.seconds >= periods.DAY.seconds else min(_MOST_RANGES, census.total // _FEWEST_POSTS)
        level: list[Range] = []
        for parent in parents:
            level += _children(parent, unit, census, zone)
            if len(level) > most:
                return
        if len(level) > 1:
            yield unit, (parents := level)


def _story_days(levels: dict[Unit, list[Range]], spans: Sequence[Span], census: Census, zone: tzinfo) -> list[Range]:
    """Return the days on which a story runs, if there are too many days for all to open."""
    if not levels or list(levels)[-1] not in (periods.YEAR, periods.MONTH):
        return []
    days = []
    for parent in list(levels.values())[-1]:
        running = [span for span in spans if _overlaps(parent, span)]
        if running:
            children = _children(parent, periods.DAY, census, zone)
            days += [day for day in children if any(_overlaps(day, span) for span in running)]
    return days


def _overlaps(period: Range, span: Span) -> bool:
    return span[0] < period.until and period.since < span[1]


def plan_ranges(census: Census, zone: tzinfo, stories: Sequence[Span] = ()) -> list[Range]:
    """Return all posts first, and then each depth in time order. They have their axes, and no counts yet.

    The days of the `stories` are always there. Where the other days are not, they have no axes, which take much room.
    """
    if census.since >= census.until:
        return [Range("", "", "", "", "", None, 0, 0, 0)]
    covers = span_name(local(census.since, zone), local(census.until - 1, zone))
    whole = Range("", "", "", "", covers, None, 0, census.since, census.until)
    levels = dict(_levels(whole, census, zone))
    charted = [whole, *(period for level in levels.values() for period in level)]
    ranges = charted + _story_days(levels, stories, census, zone)
    for period in ranges:
        if period.parent:
            period.parent.children.append(period)
    for period in charted:
        posts = int(census.volume(np.array([period.since, period.until]))[0][0])
        room = MOST_BARS if period is whole else min(MOST_BARS, _ALL_BARS // len(charted))
        most = max(min(posts // _POSTS_A_BAR, room), _FEWEST_BARS)
        period.axis = Axis.of(period.since, period.until, zone, most, levels)
        edges = period.axis.edges.clip(period.since, period.until)
        for bar, volume in zip(pairwise(edges.tolist()), census.volume(edges)[0], strict=True):
            inner = path_to(period, *bar)[-1]
            period.targets.append(inner if volume and inner is not period else None)
    return ranges


def path_to(whole: Range, since: int, until: int) -> list[Range]:
    """The ranges that hold all of a span, from the longest to the shortest."""
    path = [whole]
    while inner := [own for own in path[-1].children if own.since <= since and min(until, whole.until) <= own.until]:
        path.append(inner[0])
    return path
