"""From the bursts of some posts to the stories of a range: the last two stages of a timeline."""

import numpy as np

from fastsum._util.arrays import Bools
from fastsum.events import choice
from fastsum.events.burst_records import Bursts
from fastsum.events.calendar import Calendar, busiest_day
from fastsum.events.event import Entry
from fastsum.events.front_page import candidates, in_proportion
from fastsum.events.headlines import PostsOf
from fastsum.events.ranking import Follower, followed, rank_stories
from fastsum.events.rules import StoryRules
from fastsum.events.volumes import Volumes, without_strays


def _are_inside(bursts: Bursts, sizes: tuple[int, ...], *, since: int | None, until: int | None) -> Bools:
    """Return which bursts start in a range, and are in windows of these sizes or open the posts."""
    records = bursts.records
    is_inside = np.isin(records["size"], sizes)
    is_inside |= np.isin(records["size"], choice.opening_sizes(sizes)) & bursts.are_openings()
    if since is not None:
        is_inside &= records["time"] >= since
    if until is not None:
        is_inside &= records["time"] < until
    return is_inside


def _calendar(bursts: Bursts, volumes: Volumes, *, since: int | None, until: int | None, rules: StoryRules) -> Calendar:
    finest = choice.kept_sizes(volumes, None)[0]
    windows = without_strays(volumes.between(finest, None, None), finest)
    busiest = busiest_day(volumes.between(finest, since, until), rules)
    return Calendar(bursts, windows, busiest, rules)


def main_stories(
    bursts: Bursts,
    volumes: Volumes,
    *,
    sizes: tuple[int, ...],
    since: int | None,
    until: int | None,
    k: int,
    min_score: float,
    posts_of: PostsOf,
    follow: Follower,
    rules: StoryRules,
) -> list[Entry]:
    """Return up to `k` stories that start in a range and matter most, the greatest first.

    `bursts` and `volumes` are those of all times, since what came before and after tells what was to be expected.
    """
    if not len(bursts.records):
        return []
    total = int(volumes.between(sizes[-1], since, until).posts.sum())
    bursts = in_proportion(bursts, total, rules)
    calendar = _calendar(bursts, volumes, since=since, until=until, rules=rules)
    inside = bursts.only(_are_inside(bursts, sizes, since=since, until=until))
    found = candidates(
        inside,
        k=k,
        min_score=min_score,
        is_near_busiest_day=calendar.leads_to_busiest_day(inside.records["time"]),
        posts_of=posts_of,
        rules=rules,
    )
    stories = followed(found, follow, calendar)
    return rank_stories(stories, k=k, min_score=min_score, calendar=calendar, rules=rules)
