from datetime import UTC, date, datetime, timedelta, timezone

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum import InputError
from fastsum.io import values

WHEN = datetime(2024, 3, 25, 14, 30, tzinfo=UTC)


def column(name, cells, **options):
    return fastsum.Corpus({"text": ["a"] * len(cells), name: cells}, **options)


def times(cells, **options):
    return column("created_at", cells, **options).times().to_pylist()


SPELLINGS = [
    "2024-03-25T14:30:00Z",
    "2024-03-25T14:30:00.000000001Z",
    "2024-03-25 14:30",
    "2024-03-25 06:30:00 -0800",
    "2024-03-25 20:00:00 UTC+5:30",
    "2024/3/25 2:30 PM",
    "2024-03-25 22:30:00 PST +0800",
    "2024-03-25 22:30:00 GMT+0800 (PST)",
    "Mon Mar 25 14:30:00 +0000 2024",
    "Mon Mar 25 07:30:00 PDT 2024",
    "Mon, 25 Mar 2024 15:30:00 +0100",
    "25-Mar-24 14:30",
    "Mar 25, 2024 · 2:30 PM UTC",
    "2:30 PM - 25 Mar 2024",
    "25.03.2024 14:30",
    "3/25/24 14:30",
    "20240325143000",
    "1711377000",
    "1711377000000",
    "1.711377e+15",
    "1711377000000000000",
    "45376.604166667",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_a_time(spelling):
    assert times([spelling, None]) == times([spelling, " NA"]) == [WHEN, None]


def test_types_of_time():
    for cells in ([WHEN], [WHEN.replace(tzinfo=None)], [1711377000], [1711377000.0]):
        assert times(cells) == [WHEN]
    assert times(pa.array([WHEN], pa.timestamp("ns", "Asia/Tokyo"))) == [WHEN]
    assert times(pa.array([date(2024, 3, 25)])) == [WHEN.replace(hour=0, minute=0)]


@given(st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2099, 1, 1)), max_size=5), st.integers(-12 * 60, 14 * 60))
def test_a_format_reads_what_strftime_writes(moments, minutes):
    moments = [moment.replace(tzinfo=timezone(timedelta(minutes=minutes))) for moment in moments]
    spelling = "(%A) %d %B %Y, %I:%M:%S.%f %p %z"
    assert times([moment.strftime(spelling) for moment in moments], time_format=spelling) == moments


def test_timezone_is_for_times_that_state_none():
    cells = ["2024-03-25 23:30", "2024-03-25T14:30Z", "2024-03-25 23:30:00 Tokyo Standard Time"]
    assert times(cells, timezone="Asia/Tokyo") == [WHEN] * 3
    with pytest.raises(InputError, match="--timezone"):
        times(cells)


def test_day_and_month_are_never_guessed(caplog):
    assert times(["01/02/2024", "13/02/2024"])[0].month == 2
    assert times(["01/02/2024", "02/13/2024"])[0].month == 1
    assert times(["01/02/2024"], time_format="%d/%m/%Y")[0].month == 2
    for cells in (["01/02/2024", "03/02/2024"], ["13/02/2024", "02/13/2024"]):
        with pytest.raises(InputError, match=r"day from the month.*--time-format"):
            times(cells)
    caplog.clear()
    assert fastsum.read(column("date", ["01/02/2024"])).to_pylist()[0]["created_at"] is None
    assert "day from the month" in caplog.text


@pytest.mark.parametrize("bad", ["yesterday", "2024-02-30", "2024-03-25 14:61", "17"])
def test_a_rare_bad_time_is_reported_and_many_are_refused(caplog, bad):
    assert times(["2024-03-25T14:30Z"] * 30 + [bad]) == [WHEN] * 30 + [None]
    assert repr(bad) in caplog.text
    with pytest.raises(InputError, match=f"cannot read times such as '{bad}'"):
        times([bad])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"timezone": "Mars/Olympus"}, "unknown timezone"),
        ({"time_format": "%Q"}, "may use only"),
        ({"time_format": "%H:%M"}, "needs a year"),
        ({"time_format": "%Y %d"}, "needs a year"),
        ({"time_format": "%Y %Y %m %d"}, "once each"),
        ({"time": "when"}, "no column 'when' for --time"),
        ({"text": 3}, "must be a name"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        fastsum.read(["a"], **options)


def test_counts(caplog):
    spelled = {"100+": 100, " 12 ": 12, "12.0": 12, "1,234": 1234, "1.234.567": 1234567, "1.2K": 1200, "3m": 3000000}
    spelled |= {"1e3": 1000, "１２": 12, "": None, "NA": None}
    assert column("retweets", list(spelled)).column("retweets").to_pylist() == list(spelled.values())
    assert column("retweets", ["5.000", "0.000"]).column("retweets").to_pylist() == [5, 0]
    assert column("retweets", pa.array([2.0, float("nan")])).column("retweets").to_pylist() == [2, None]
    assert not caplog.text
    assert column("retweets", ["many", "1e99", "2"]).column("retweets").to_pylist() == [None, None, 2]
    assert "'many' are not counts" in caplog.text


@given(st.lists(st.text("0123456789 -+:./,eTZk\0é", max_size=22) | st.sampled_from(SPELLINGS), max_size=4))
def test_no_text_breaks_the_reading_of_times_or_counts(cells):
    table = fastsum.read({"text": cells, "created_at": cells, "retweets": cells})
    assert len(table.to_pylist()) == len(cells)


def test_ids_are_text():
    for cells, expected in (([2**62 + 1], str(2**62 + 1)), ([17.0], "17"), ([10**30], str(10**30))):
        assert column("id", cells).column("id").to_pylist() == [expected]


def test_text_becomes_numbers_only_without_loss():
    for cells, expected in ((["1", ""], [1, None]), (["1.50", "2.0"], [1.5, 2]), (["007"],) * 2, (["9" * 25],) * 2):
        assert values.typed(pa.array(cells)).to_pylist() == expected


def test_long_columns_are_cut_before_their_offsets_overflow(monkeypatch):
    monkeypatch.setattr(values, "_MAX_CHUNK_BYTES", 200)
    texts = [f"post number {number}" for number in range(100)]
    cut = values.as_text(pa.array(texts, pa.large_string()))
    assert cut.to_pylist() == texts
    assert max(chunk.nbytes for chunk in cut.chunks) < 200


def test_ids_that_were_floats_lose_their_point():
    posts = fastsum.read({"tweet_id": ["353.0", "5.70E+17", "v1.0"], "text": ["a", "b", "c"]})
    assert posts["id"].to_pylist() == ["353", "5.70E+17", "v1.0"]


@pytest.mark.parametrize(
    ("columns", "hour"),
    [
        ({"date": "2020-01-01", "time": "21.05.10"}, None),
        ({"date": "2020-01-01", "time": "21:05:10 IST"}, None),
        ({"date": "2020-01-01", "time": "21:05", "timezone": "Asia/Kolkata"}, None),
        ({"date": "2020-01-01", "time": None}, 0),
        ({"date": "2020-01-01 21:05:10", "time": "21:05:10"}, 21),
        ({"date": "20-03-23 10:00"}, None),
        ({"date": "3/23/20 10:00"}, 10),
    ],
)
def test_a_time_is_right_or_missing_with_a_warning(columns, hour, caplog):
    time = fastsum.read([{"tweet": "a", **columns}])["created_at"][0].as_py()
    assert (time and time.hour, "no time" in caplog.text) == (hour, hour is None)


def test_a_given_zone_stands_in_for_an_unknown_one():
    post = {"text": "a", "date": "2020-03-15", "time": "10:00", "timezone": "Eastern Time (US & Canada)"}
    assert fastsum.read([post], timezone="America/New_York")["created_at"][0].as_py().hour == 14


def test_a_mistyped_date_does_not_put_the_year_first():
    assert fastsum.read({"text": ["a", "b"], "date": ["15/03/21", "31/04/21"]})["created_at"].null_count == 2
