import pickle
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.api import history
from fastsum.corpus.scope import Scope
from fastsum.events import replay
from fastsum.events.rules import RULES
from fastsum.events.volumes import SIZES

YEAR = 365 * 86_400


TALK = [" ".join(f"talk{topic}{word}" for word in "abcde") for topic in range(8)]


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


def test_an_event_has_its_onset_own_posts_words_and_headline(events, hour):
    quake, eclipse = events.to_arrow().to_pylist()
    assert list(quake) == ["time", "end", "text", "volume", "words", "score", "row", "id", "search", "excess"]
    own = [post["created_at"] for post in hour.to_pylist() if "quake" in post["text"]]
    assert (quake["time"], quake["volume"], events.estimated) == (own[0], 80, [False, False])
    assert own[-1] < quake["end"] <= at(25)
    assert set(quake["words"][:2]) == {"quake", "lisbon"}
    assert "total eclipse" in eclipse["text"]
    assert hour.select(["id", "text"]).to_pylist()[quake["row"]] == {"id": quake["id"], "text": quake["text"]}
    assert (events.every, events.delay, events.detector) == (timedelta(minutes=2), timedelta(minutes=6), "burst")
    assert (events.since, events.until, events.total, events.notes) == (at(0), at(60), len(hour), [])


def test_a_stream_finds_what_a_file_does(streams, events):
    live = streams.stream(streams.hour()).timeline()
    followed = ["end", "search", "excess"]
    assert live.to_arrow().drop_columns(followed) == events.to_arrow().drop_columns(followed)
    assert column(live, "search") == [f'"{word}"' for word in streams.leads(live)]


def test_a_timeline_pickles_small_and_outlives_its_input(streams, hour, tmp_path):
    pq.write_table(hour, path := tmp_path / "posts.parquet")
    first = fastsum.timeline(path, about="-eclipse")
    data = pickle.dumps(first)
    assert len(data) < 20_000
    assert hour["text"][0].as_py().encode() not in data
    assert pickle.loads(data).zoom(since=at(10)).to_arrow() == first.to_arrow()
    path.unlink()
    live = streams.stream(streams.hour()).timeline()
    for saved, original in (pickle.loads(data), first), (pickle.loads(pickle.dumps(live)), live):
        assert (repr(saved), saved.to_arrow()) == (repr(original), original.to_arrow())
        assert saved._repr_html_() == original._repr_html_()
        with pytest.raises(fastsum.InputError):
            saved.summary(0)


def test_about_and_where_give_the_timeline_of_one_subject(streams, hour):
    found = fastsum.timeline(hour, about="-quake")
    assert (streams.minutes(found), found.total) == ([45], len(hour) - 80)
    assert 'posts about "-quake"' in repr(found)
    sides = hour.append_column(
        "side", pa.array(["sky" if "eclipse" in t else "land" for t in hour["text"].to_pylist()])
    )
    assert streams.minutes(fastsum.timeline(sides, where={"side": "land"})) == [20]
    assert "none matches" in fastsum.timeline(hour, about="volcano").notes[0]


def test_times_are_read_and_printed_in_the_zone(streams, hour):
    stream = streams.stream(streams.hour())
    stream.timezone = "Asia/Kolkata"
    since = "2024-03-04T06:00"
    for found in fastsum.timeline(hour, timezone="Asia/Kolkata", since=since), stream.timeline(since=since):
        assert (streams.minutes(found), found.since.isoformat()) == ([45], "2024-03-04T06:00:00+05:30")
        assert "06:15:0" in repr(found)
        assert ">06:10<" in found._repr_html_()


def test_a_file_in_any_order_gives_the_same_events(events, hour, tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "SHARD_POSTS", 500)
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
    assert streams.minutes(found.zoom("20m")) == [45]


def test_among_many_posts_a_small_burst_gives_way_to_a_large_story(streams, monkeypatch):
    spam = streams.chatter(20, 12, 600, 3, "make money fast")
    posts = fastsum.Corpus(
        streams.table(sorted(streams.chatter(900, 150, 2400, 4, "pizza day") + spam + streams.chatter(3600, 1200)))
    )

    def scores():
        found = fastsum.timeline(posts, k=2).to_arrow()
        return found["score"].to_numpy(), found["volume"].to_numpy()

    before, volumes = scores()
    monkeypatch.setattr("fastsum.api.history.RULES", RULES._replace(posts_per_noise_post=30))
    assert volumes[0] == 12
    assert (scores()[0] / before)[0] == pytest.approx(1.45 * 12 / 57)
    assert scores()[0][1] > 0.5 * before[1]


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


def test_summaries_of_an_event_a_range_and_the_whole(events, hour):
    assert "quake" in events.summary(0, k=1).texts[0]
    assert events.summary(-1, k=1).total == column(events, "volume")[1]
    assert all("eclipse" in text for text in events.summary(1).texts)
    assert events.rows(1).tolist() == [row for row, text in enumerate(hour["text"].to_pylist()) if "eclipse" in text]
    assert events.summary(since=at(30), k=1).since == at(30)
    assert events.zoom(until=at(30)).summary(k=1).until == at(30)
    assert events.summary(k=2).total == events.total


def test_a_streams_summary_of_an_event_is_of_its_own_posts(streams):
    found = streams.stream(streams.hour()).timeline()
    summary = found.summary(0, k=3)
    assert (summary.texts[0], summary.total, len(summary)) == (column(found, "text")[0], 80, 3)
    assert all("quake" in text for text in summary.texts)


def test_a_busy_streams_count_is_marked_as_an_estimate_and_a_files_is_exact(streams, hour):
    rules = RULES._replace(max_sampled_posts=16)
    found = streams.stream(streams.hour(), SIZES, 1 << 10, rules).timeline(k=2)
    assert found.estimated == [True, True]
    assert "~" in repr(found)
    corpus = fastsum.Corpus(hour)
    corpus.memo("replay", lambda: replay.Replay(Scope(corpus), rules))
    for event in fastsum.timeline(corpus, k=2).to_arrow().to_pylist():
        inside = (post["text"] for post in hour.to_pylist() if event["time"] <= post["created_at"] < event["end"])
        assert event["volume"] == sum(event["words"][0] in text.lower() for text in inside)


def test_a_range_chooses_its_window_sizes(streams):
    background = streams.chatter(5 * 86_400, 1500, seed=5)
    found = fastsum.timeline(streams.table(background + streams.hour(3 * 86_400)))
    start = 3 * 1440
    near = found.zoom(at(start), at(start + 60))
    assert (found.every, near.every) == (timedelta(hours=6), timedelta(minutes=2))
    assert streams.minutes(found)[-2:] == streams.minutes(near)[-2:] == [start + 20, start + 45]
    assert near.zoom(every="7m").every == timedelta(minutes=7)
    assert near.zoom(at(-99), at(-9)).notes == ["There are no posts in this range."]


def test_a_file_takes_any_window_size_and_range(streams, hour):
    found = fastsum.timeline(hour, every=timedelta(minutes=1), since="2024-03-04T00:30", until=at(50))
    assert (found.every, streams.minutes(found)) == (timedelta(minutes=1), [45])


def test_a_stream_holds_back_what_a_file_reports_at_its_end(streams):
    posts = [post for post in streams.hour() if post[0] < 2729]
    live = streams.stream(posts).timeline()
    assert (streams.minutes(live), "not settled" in live.notes[0]) == ([20], True)
    assert streams.minutes(fastsum.timeline(streams.table(posts))) == [20, 45]


def test_a_stream_falls_back_on_longer_windows_for_the_volumes_that_it_has_let_go_of(streams):
    stream = streams.stream(streams.hour(), SIZES, 64)
    assert (stream.timeline().total, len(stream.timeline().volume())) == (len(streams.hour()), 30)
    assert len(stream.timeline(since=at(40)).volume()) == 40
    assert "kept only from 2024-03-04 00:28" in stream.timeline(every="30s", detector="volume", until=at(30)).notes[0]


def test_a_stream_says_when_its_posts_were_out_of_order(streams):
    posts = streams.hour()
    random.Random(0).shuffle(posts)
    assert "out of time order" in " ".join(streams.stream(posts).timeline().notes)


@pytest.mark.parametrize("detector", ["summary", "volume", "sum-vol"])
def test_sumblrs_detectors_find_the_news(streams, detector):
    steady = [(3 * at, f"{TALK[at % 8]} number{at % 16}") for at in range(640)]
    hour = streams.table(sorted(steady + streams.chatter(120, 80, 1200, 1, "the quake was in Lisbon")))
    found = fastsum.timeline(hour, detector=detector, every="4m", until=at(32))
    quake = found.to_arrow().to_pylist()[column(found, "time").index(at(20))]
    assert "quake" in quake["text"] == hour["text"][quake["row"]].as_py()
    assert "quake" in quake["words"]
    assert (quake["volume"], found.detector, found.delay) == (160, detector, found.every)
    assert found.zoom(k=1, every="4m").summary(0).total == 160
    assert len(found.zoom(k=1, every="4m").rows(0)) == 160


def test_sumblrs_detectors_wait_for_a_streams_window_to_close(streams):
    def times(seconds):
        stream = streams.stream([post for post in streams.hour() if post[0] < seconds])
        return column(stream.timeline(every="2m", detector="volume"), "time")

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
        ({"k": 0}, "k must be"),
        ({"sensitivity": 0}, "sensitivity must be"),
        ({"sensitivity": float("nan")}, "sensitivity must be"),
        ({"sensitivity": 2, "detector": "volume"}, "takes no sensitivity"),
        ({"since": "then"}, "not a time"),
        ({"since": at(9), "until": at(1)}, "after until"),
        ({"detector": "volume", "every": "5s"}, "longer every"),
    ],
)
def test_bad_options_are_refused_by_cause(hour, options, cause, monkeypatch):
    monkeypatch.setattr(history, "_MAX_PAPER_WINDOWS", 10)
    with pytest.raises(fastsum.InputError, match=cause):
        fastsum.timeline(hour[:100], **options)


def test_other_refusals_name_their_cause(streams, events):
    for call, cause in [
        (lambda: fastsum.timeline(pa.table({"text": ["no time"]})), "needs times"),
        (lambda: streams.stream([(None, "no time")]).timeline(), "needs times"),
        (lambda: streams.stream([]).timeline(every="7m"), "choose from 30s, 2m, 10m, 1h, 6h, 1d, 1w"),
        (lambda: streams.stream(streams.hour()).timeline().rows(0), "does not keep"),
        (lambda: events.summary(2), "has 2"),
        (lambda: events.summary(-3), "event"),
        (lambda: events.summary(0, since="1h"), "not both"),
    ]:
        with pytest.raises(fastsum.InputError, match=cause):
            call()
