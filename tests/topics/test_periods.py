from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import fastsum
from fastsum.results.trend import Trend


def trend(*posts):
    minutes = [int(time.replace(tzinfo=UTC).timestamp()) // 60 for time, _ in posts]
    return Trend(np.array(minutes, np.int64), np.array([topic for _, topic in posts], np.int16), np.ones(len(posts)))


def test_no_period_is_left_out():
    posts = trend((datetime(2020, 2, 1), 0), (datetime(2020, 3, 31), -1), (datetime(2020, 10, 1), 0))
    assert posts.by_period("quarter", UTC, 1).to_pydict() == {
        "time": [date(2020, month, 1) for month in (1, 4, 7, 10)],
        "topic": [0, 0, 0, 0],
        "count": [1, 0, 0, 1],
        "matches": [1, 0, 0, 1],
        "total": [2, 0, 0, 1],
        "share": [0.5, None, None, 1],
    }
    lengths = {period: len(posts.by_period(period, UTC, 1)) for period in ("day", "week", "month", "year")}
    assert lengths == {"day": 244, "week": 36, "month": 9, "year": 1}
    assert not len(trend().by_period("day", UTC, 1))


def test_an_hour_that_the_clocks_repeat_comes_twice():
    posts = trend((datetime(2020, 10, 24, 22), 0), (datetime(2020, 10, 25, 4), 0))
    hours = posts.by_period("hour", ZoneInfo("Europe/London"), 1)["time"].to_pylist()
    assert [hour.hour for hour in hours] == [23, 0, 1, 1, 2, 3, 4]


def test_too_many_periods_are_refused():
    posts = trend((datetime(2020, 1, 1), 0), (datetime(2020, 1, 1) + timedelta(days=100_000), 0))
    with pytest.raises(fastsum.InputError, match="choose a longer period"):
        posts.by_period("hour", UTC, 1)
