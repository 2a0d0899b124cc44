"""The calendar ranges that a reader can open: years, months, days, hours, tens of minutes and minutes."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import pairwise

import numpy as np

from fastsum.report.census import Census
from fastsum.report.contents import Range
from fastsum.results import periods
from fastsum.results.axis import MOST_BARS, Axis
from fastsum.results.periods import Unit, local, period_edges, period_name, span_name, time_name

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
        yield Range(key, *names, covers, parent, parent.depth + 1, since, until)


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


def plan_ranges(census: Census, zone: tzinfo) -> list[Range]:
    """All posts first, and then each depth in time order. They have their axes, and no counts yet."""
    if census.since >= census.until:
        return [Range("", "", "", "", "", None, 0, 0, 0)]
    covers = span_name(local(census.since, zone), local(census.until - 1, zone))
    whole = Range("", "", "", "", covers, None, 0, census.since, census.until)
    levels = dict(_levels(whole, census, zone))
    ranges = [whole, *(own for level in levels.values() for own in level)]
    for own in ranges:
        if own.parent:
            own.parent.children.append(own)
    for own in ranges:
        posts = int(census.volume(np.array([own.since, own.until]))[0][0])
        most = min(posts // _POSTS_A_BAR, MOST_BARS if own.depth == 0 else min(MOST_BARS, _ALL_BARS // len(ranges)))
        own.axis = Axis.of(own.since, own.until, zone, max(most, _FEWEST_BARS), levels)
        bars = pairwise(own.axis.edges.clip(own.since, own.until).tolist()) if own.children else ()
        own.targets = [None if (inner := path_to(own, *bar)[-1]) is own else inner for bar in bars]
    return ranges


def path_to(whole: Range, since: int, until: int) -> list[Range]:
    """The ranges that hold all of a span, from the longest to the shortest."""
    path = [whole]
    while inner := [own for own in path[-1].children if own.since <= since and min(until, whole.until) <= own.until]:
        path.append(inner[0])
    return path
