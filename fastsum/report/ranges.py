"""The calendar ranges that a reader can open: years, months, days, hours, tens of minutes and minutes."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import pairwise

import numpy as np

from fastsum.report.census import Census
from fastsum.report.contents import Period
from fastsum.results import periods
from fastsum.results.axis import MAX_BARS, Axis
from fastsum.results.periods import Unit, local, period_edges, period_name, span_name, time_name

Span = tuple[int, int]  # a start and an end

_MAX_RANGES = 750  # of the shortest unit: two years of days, a month of hours, or half a day of minutes
_MIN_POSTS = 20  # in the average range that is shorter than a day
_BARS_IN_ALL_CHARTS = 24_000
_MIN_BARS = 32  # that any chart has room for
_POSTS_PER_BAR = 5
_KEYS = {
    periods.YEAR: "%Y",
    periods.MONTH: "%Y-%m",
    periods.DAY: "%Y-%m-%d",
    periods.HOUR: "%Y-%m-%dT%H",
    periods.TEN_MINUTES: "%Y-%m-%dT%H:%M+10",
    periods.MINUTE: "%Y-%m-%dT%H:%M",
}


def _label(start: datetime, unit: Unit, parent: Period) -> str:
    """Return a range's short name, which leaves out what its parent's name says."""
    if unit == periods.YEAR:
        return str(start.year)
    if unit == periods.MONTH:
        return f"{start:%b}" if parent.depth else f"{start:%b} {start.year}"
    if unit == periods.DAY:
        return str(start.day) if parent.depth else f"{start.day} {start:%b}"
    return time_name(start)


def _children(parent: Period, unit: Unit, census: Census, zone: tzinfo) -> Iterator[Period]:
    """Yield the periods within a range that have posts, each cut to that range."""
    edges = period_edges(parent.since, parent.until, unit, zone)
    cuts = edges.clip(parent.since, parent.until)
    volume, _ = census.volume(cuts)
    for at in np.flatnonzero(volume).tolist():
        start, end = local(edges[at], zone), local(edges[at + 1], zone)
        since, until = cuts[at : at + 2].tolist()
        is_whole = until - since >= 0.99 * (edges[at + 1] - edges[at])
        yield Period(
            since=since,
            until=until,
            key=start.strftime(_KEYS[unit]) + ("b" if start.fold else ""),  # the clocks show some times twice
            title=period_name(start, end, unit),
            name=period_name(start, end, unit, dated=not parent.depth),
            label=_label(start, unit, parent),
            covers="" if is_whole else span_name(local(since, zone), local(until - 1, zone)),
            parent=parent,
            depth=parent.depth + 1,
            is_day=unit == periods.DAY,
        )


def _levels(whole: Period, census: Census, zone: tzinfo) -> Iterator[tuple[Unit, list[Period]]]:
    """Yield the ranges of ever shorter units, for as long as they are few enough and full enough."""
    units = list(_KEYS)
    if whole.until - whole.since <= 2 * periods.YEAR.size:  # two years are few enough months
        units.remove(periods.YEAR)
    parents = [whole]
    for unit in units:
        max_ranges = _MAX_RANGES
        if unit.seconds < periods.DAY.seconds:
            max_ranges = min(_MAX_RANGES, census.total // _MIN_POSTS)
        level: list[Period] = []
        for parent in parents:
            level += _children(parent, unit, census, zone)
            if len(level) > max_ranges:
                return
        if len(level) > 1:
            yield unit, level
            parents = level


def _story_days(levels: dict[Unit, list[Period]], spans: Sequence[Span], census: Census, zone: tzinfo) -> list[Period]:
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


def _overlaps(period: Period, span: Span) -> bool:
    return span[0] < period.until and period.since < span[1]


def plan_ranges(census: Census, zone: tzinfo, stories: Sequence[Span] = ()) -> list[Period]:
    """Return all posts first, and then each depth in time order. They have their axes, and no counts yet.

    The days of the `stories` are always there. Where the other days are not, they have no axes, which take much room.
    """
    if census.since >= census.until:
        return [Period(since=0, until=0)]
    covers = span_name(local(census.since, zone), local(census.until - 1, zone))
    whole = Period(census.since, census.until, covers=covers)
    levels = dict(_levels(whole, census, zone))
    charted = [whole, *(period for level in levels.values() for period in level)]
    ranges = charted + _story_days(levels, stories, census, zone)
    for period in ranges:
        if period.parent:
            period.parent.children.append(period)
    for period in charted:
        [posts], _ = census.volume(np.array([period.since, period.until]))
        room = MAX_BARS if period is whole else min(MAX_BARS, _BARS_IN_ALL_CHARTS // len(charted))
        max_bars = max(min(int(posts) // _POSTS_PER_BAR, room), _MIN_BARS)
        period.axis = Axis.of(period.since, period.until, zone, max_bars=max_bars, wanted=levels)
        period.targets = _targets(period, period.axis, census)
    return ranges


def _targets(period: Period, axis: Axis, census: Census) -> list[Period | None]:
    """Return the shorter range that each bar of a range's chart opens, if there is one and the bar has posts."""
    edges = axis.edges.clip(period.since, period.until)
    volume, _ = census.volume(edges)
    targets = []
    for (since, until), posts in zip(pairwise(edges.tolist()), volume, strict=True):
        shortest = path_to(period, since, until)[-1]
        targets.append(shortest if posts and shortest is not period else None)
    return targets


def path_to(whole: Period, since: int, until: int) -> list[Period]:
    """Return the ranges that hold all of a span, from the longest to the shortest."""
    until = min(until, whole.until)
    for child in whole.children:
        if child.since <= since and until <= child.until:
            return [whole, *path_to(child, since, until)]
    return [whole]
