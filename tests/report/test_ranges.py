from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import combinations, pairwise
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastsum.events.event import Entry, Event
from fastsum.report.census import Census
from fastsum.report.ranges import plan_ranges
from fastsum.report.stories import choose_stories
from fastsum.results.axis import Axis
from fastsum.results.periods import DAY, span_name

LONDON = ZoneInfo("Europe/London")


def ranges_of(start, length, count, zone=UTC):
    times = int(start.timestamp()) * 10**6 + np.arange(count) * (length // timedelta(microseconds=1) // count)
    census = Census(range(count), times)
    return plan_ranges(census, zone), census


@settings(max_examples=20)
@given(
    st.datetimes(datetime(2005, 1, 1), datetime(2030, 1, 1), timezones=st.just(UTC)),
    st.sampled_from([3, 200, 5000, 90_000, 3_000_000, 40_000_000, 600_000_000]),
    st.sampled_from(["UTC", "Europe/London", "Asia/Kathmandu", "America/Sao_Paulo", "Australia/Lord_Howe"]),
)
def test_ranges_share_out_their_parents(start, seconds, zone):
    ranges, census = ranges_of(start, timedelta(seconds=seconds), 300, ZoneInfo(zone))
    posts = {own: int(census.volume(np.array([own.since, own.until]))[0][0]) for own in ranges}
    assert posts[ranges[0]] == 300
    assert len({own.key for own in ranges}) == len(ranges)
    for own in ranges:
        assert own.axis.edges[0] <= own.since < own.until <= own.axis.edges[-1]
        assert all(own.since <= child.since and child.until <= own.until for child in own.children)
        assert all(first.until <= second.since for first, second in pairwise(own.children))
        assert not own.children or sum(posts[child] for child in own.children) == posts[own]


@pytest.mark.parametrize(
    ("length", "bar", "shortest"),
    [
        (timedelta(minutes=130), "minute", "20 March 2021, 09:41"),
        (timedelta(days=7), "hour", "20 March 2021, 09:00 to 10:00"),
        (timedelta(days=366), "day", "Saturday 20 March 2021"),
        (timedelta(days=4000), "month", "March 2021"),
    ],
)
def test_the_depth_suits_the_length(length, bar, shortest):
    ranges, _ = ranges_of(datetime(2021, 3, 20, 9, 41, tzinfo=UTC), length, 20_000)
    assert ranges[0].axis.unit.name == bar
    assert next(own.title for own in ranges if not own.children) == shortest
    assert all(target is not None and not target.children for target in ranges[0].targets)


def test_days_follow_the_clocks():
    ranges, _ = ranges_of(datetime(2021, 10, 30, 11, tzinfo=UTC), timedelta(days=3), 3000, LONDON)
    day = next(own for own in ranges if own.key == "2021-10-31")
    assert (day.title, day.covers, day.parent.title) == ("Sunday 31 October 2021", "", "October 2021")
    assert [hour.label for hour in day.children[:4]] == ["00:00", "01:00 BST", "01:00 GMT", "02:00"]
    assert len(day.children) == len(day.axis) == 25
    assert day.parent.covers == "30 October 2021, 12:00 to 31 October 2021, 23:59"
    assert max(Counter(own.title for own in ranges).values()) == 1


@pytest.mark.parametrize(
    ("first", "last", "name"),
    [
        ("2020-03-23", "2020-03-25T23:59", "23 to 25 March 2020"),
        ("2020-03-01", "2020-06-03", "1 March to 3 June 2020"),
        ("2019-12-01", "2020-12-01", "1 December 2019 to 1 December 2020"),
        ("2020-03-23T20:30:05", "2020-03-23T20:31", "23 March 2020, 20:30:05 to 20:31:00"),
    ],
)
def test_a_span_is_named_by_what_it_covers(first, last, name):
    assert span_name(*(datetime.fromisoformat(end).replace(tzinfo=LONDON) for end in (first, last))) == name


@given(st.lists(st.integers(0, 3600 * 10**6), max_size=8))
def test_marks_never_cover_each_other(times):
    marks = Axis.of(0, 3600 * 10**6, UTC).marks(times)
    assert [place for place, _ in marks] == pytest.approx(np.array(times) / 3600e6)
    assert all(abs(one[0] - other[0]) >= 0.1 for one, other in combinations(marks, 2) if one[1] == other[1])


def test_a_phone_keeps_the_year_among_the_months():
    since, until = (int(datetime(*day, tzinfo=UTC).timestamp()) * 10**6 for day in [(2020, 9, 21), (2021, 6, 1)])
    labels = Axis.of(since, until, UTC).labels()
    assert [label for _, label, _ in labels] == ["Nov", "2021", "Mar", "May"]
    assert [label for _, label, has_room in labels if has_room] == ["2021", "May"]


def test_a_faint_story_that_lasts_for_months_is_left_out():
    def entry(word, days, score):
        return Entry(Event(0, days * DAY.size, word, 100, [word], score, row=days, id=None, search=word))

    smaller = [entry("drift", 40, 0.5), entry("war", 50, 2.0), entry("vote", 2, 0.5)]
    history = SimpleNamespace(stories=lambda *_, **asked: smaller if asked else [])
    assert [chosen.event.text for chosen in choose_stories(history, None, None, []).entries] == ["war", "vote"]
