import random
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.api import history
from fastsum.api.timeline import draw
from fastsum.events import replay
from fastsum.events.log import SIZES

YEAR = 365 * 86_400


TALK = [" ".join(f"talk{topic}{word}" for word in "abcde") for topic in range(8)]


def stream_timeline(log, summarize, since=None, every=None, detector=None):
    return draw(history.History(log, summarize, True), since, None, every, detector)


def at(minutes):
    return datetime(2024, 3, 4, tzinfo=UTC) + timedelta(minutes=minutes)


def column(timeline, name):
    return timeline.to_arrow()[name].to_pylist()


@pytest.fixture(scope="module")
def hour(streams):
    return streams.table(streams.hour())


@pytest.fixture(scope="module")
def events(hour):
    return fastsum.timeline(hour)


def test_an_event_has_its_time_volume_words_and_headline(events, hour):
    quake, eclipse = events.to_arrow().to_pylist()
    assert list(quake) == ["time", "end", "text", "volume", "words", "score", "row", "id"]
    assert (quake["time"], eclipse["time"], len(events)) == (at(20), at(45), 2)
    assert set(quake["words"][:2]) == {"quake", "lisbon"}
    assert "total eclipse" in eclipse["text"]
    assert hour.select(["id", "text"]).to_pylist()[quake["row"]] == {"id": quake["id"], "text": quake["text"]}
    assert quake["volume"] == sum(quake["time"] <= time < quake["end"] for time in hour["created_at"].to_pylist())
    assert (events.every, events.delay, events.detector) == (timedelta(seconds=30), timedelta(seconds=210), "burst")
    assert (events.since, events.until, events.total, events.notes) == (at(0), at(60), len(hour), [])


def test_a_file_in_any_order_gives_the_same_events(events, hour, tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "_BLOCK", 500)
    shuffled = hour.take(random.Random(0).sample(range(len(hour)), len(hour)))
    pq.write_table(shuffled, tmp_path / "posts.parquet", row_group_size=400)
    found = fastsum.timeline(tmp_path / "posts.parquet")
    assert found.to_arrow().drop_columns("row") == events.to_arrow().drop_columns("row")
    assert shuffled["id"].take(column(found, "row")).to_pylist() == column(found, "id")


def test_strays_and_undated_posts_are_reported_and_decide_nothing(streams, events):
    odd = [(None, "no time"), (-54 * YEAR, "long ago"), (75 * YEAR, "one day")]
    found = fastsum.timeline(streams.table(streams.hour() + odd))
    assert (found.to_arrow(), found.volume(), found.total) == (events.to_arrow(), events.volume(), events.total)
    assert [note[-2:] for note in found.notes] == ["2.", "1."]
    assert column(found.zoom("20m"), "time") == [at(45)]


def test_the_volume_covers_the_range_in_equal_windows(events):
    volume = events.volume()
    assert volume.column_names == ["start", "end", "posts"]
    assert (len(volume), volume["posts"].to_numpy().sum()) == (120, events.total)
    assert volume["start"][1:] == volume["end"][:-1]


def test_decades_fit_a_chart(streams):
    found = fastsum.timeline(streams.table(streams.chatter(40 * YEAR, 100)))
    assert (found.every, len(found)) == (timedelta(weeks=1), 0)
    assert len(found.volume()) <= 600
    assert found.volume()["posts"].to_numpy().sum() == 100


def test_summaries_of_an_event_a_range_and_the_whole(events):
    assert "quake" in events.summary(0, k=1).texts[0]
    assert events.summary(-1, k=1).total == column(events, "volume")[1]
    assert events.summary(since=at(30), k=1).since == at(30)
    assert events.zoom(until=at(30)).summary(k=1).until == at(30)
    assert events.summary(k=2).total == events.total


def test_a_range_chooses_its_window_size(streams):
    background = streams.chatter(5 * 86_400, 1500, seed=5)
    found = fastsum.timeline(streams.table(background + streams.hour(3 * 86_400)))
    start = 3 * 1440
    near = found.zoom(at(start), at(start + 60))
    assert (found.every, near.every) == (timedelta(hours=1), timedelta(seconds=30))
    assert column(found, "time") == [at(start)]
    assert column(near, "time")[-2:] == [at(start + 20), at(start + 45)]
    assert near.zoom(every="2m").every == timedelta(minutes=2)
    assert near.zoom(at(-99), at(-9)).notes == ["There are no posts in this range."]


def test_a_file_takes_any_window_size_and_range(hour):
    found = fastsum.timeline(hour, every=timedelta(minutes=1), since="2024-03-04T00:30", until=at(50))
    assert (found.every, column(found, "time")) == (timedelta(minutes=1), [at(45)])


def test_a_stream_holds_back_what_a_file_reports_at_its_end(streams):
    posts = [post for post in streams.hour() if post[0] < 2790]
    assert column(stream_timeline(streams.log(posts), None), "time") == [at(20)]
    assert column(fastsum.timeline(streams.table(posts)), "time") == [at(20), at(45)]


def test_a_stream_falls_back_on_longer_windows_for_what_it_has_let_go_of(streams):
    log = streams.log(streams.hour(), SIZES, 64)
    assert stream_timeline(log, None).every == timedelta(minutes=2)
    assert stream_timeline(log, None).total == len(streams.hour())
    assert stream_timeline(log, None, since="20m").every == timedelta(seconds=30)
    assert "kept only from 2024-03-04 00:28" in stream_timeline(log, None, every="30s").notes[0]


@pytest.mark.parametrize("detector", ["summary", "volume", "sum-vol"])
def test_sumblrs_detectors_find_the_news(streams, detector):
    steady = [(3 * at, f"{TALK[at % 8]} number{at % 16}") for at in range(640)]
    hour = streams.table(sorted(steady + streams.chatter(120, 80, 1200, 1, "the quake was in Lisbon")))
    found = fastsum.timeline(hour, detector=detector, every="4m", until=at(32))
    quake = found.to_arrow().to_pylist()[column(found, "time").index(at(20))]
    assert "quake" in quake["text"] == hour["text"][quake["row"]].as_py()
    assert "quake" in quake["words"]
    assert (quake["volume"], found.detector, found.delay) == (160, detector, found.every)


def test_sumblrs_detectors_wait_for_a_streams_window_to_close(streams, hour):
    def times(seconds):
        log = streams.log([post for post in streams.hour() if post[0] < seconds])
        return column(stream_timeline(log, partial(fastsum.summarize, hour), every="2m", detector="volume"), "time")

    assert (times(1319), times(1330)) == ([], [at(20)])


@pytest.mark.parametrize("detector", ["burst", "sum-vol"])
@pytest.mark.parametrize("texts", [[], ["one post"], [None, "", "the"] * 40, ["all the same"] * 99])
def test_degenerate_input_has_no_events(streams, texts, detector):
    found = fastsum.timeline(streams.table(list(enumerate(texts))), detector=detector)
    assert (len(found), len(found.to_arrow()), found.total) == (0, 0, len(texts))
    assert np.sum(found.volume()["posts"].to_numpy()) == found.zoom("1d").total == len(texts)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"every": "soon"}, "every must be"),
        ({"every": 30}, "every must be"),
        ({"every": "0.5s"}, "whole seconds"),
        ({"detector": "best"}, "choose from burst, summary"),
        ({"since": "then"}, "not a time"),
        ({"since": at(9), "until": at(1)}, "after until"),
        ({"detector": "volume", "every": "5s"}, "longer every"),
    ],
)
def test_bad_options_are_refused_by_cause(hour, options, cause, monkeypatch):
    monkeypatch.setattr(history, "_PAPER_LIMIT", 10)
    with pytest.raises(fastsum.InputError, match=cause):
        fastsum.timeline(hour[:100], **options)


def test_other_refusals_name_their_cause(streams, events):
    for call, cause in [
        (lambda: fastsum.timeline(pa.table({"text": ["no time"]})), "needs times"),
        (lambda: stream_timeline(streams.log([(None, "no time")]), None), "needs times"),
        (lambda: events.zoom(every="7m"), "choose from 5s, 30s, 2m, 10m, 1h, 6h, 1d, 1w"),
        (lambda: events.summary(2), "has 2"),
        (lambda: events.summary(-3), "event"),
        (lambda: events.summary(0, since="1h"), "not both"),
    ]:
        with pytest.raises(fastsum.InputError, match=cause):
            call()
