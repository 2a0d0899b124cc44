"""`Stream` as its users see it."""

import os
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import fastsum
from fastsum import InputError, Stream
from fastsum.events.log import EventLog
from fastsum.events.volumes import SIZES
from fastsum.methods import tcv_rank
from tests.stream.samples import START, TOPICS, dated, same_state, topic_texts

METHODS = ("digest", "tcv-rank")
HOUR, DAY = 3600, 86_400


def at(second):
    return datetime.fromtimestamp(START + second, UTC)


def fed(*batches, **settings):
    stream = Stream(**settings)
    for batch in batches:
        stream.update(batch)
    return stream


def test_topics_become_clusters():
    stream = Stream()
    ids = stream.update(dated([*topic_texts(80), "the of", None], range(82)))
    assert ids.tolist() == [0, 1, 2, 3] * 20 + [-1, -1]
    assert (len(stream), repr(stream), bool(Stream())) == (82, "<Stream: posts 82, clusters 4>", True)
    for number, cluster in enumerate(stream.clusters().to_pylist()):
        assert (cluster["id"], cluster["size"], cluster["row"] % 4) == (number, 20, number)
        assert [cluster[name] for name in ("first", "mean_time", "last")] == [at(number + s) for s in (0, 38, 76)]
        assert cluster["time_spread"].total_seconds() == pytest.approx(np.std(range(0, 80, 4)))
        assert set(cluster["words"][:4]) == set(TOPICS[number].split())
        assert cluster["text"] == f"{TOPICS[number]} word{cluster['row']}"


def test_merged_ids_resolve_and_none_is_reused():
    stream = Stream(4)
    ids = stream.update([f"alone{i} apart{i}" for i in range(30)])
    assert ids.tolist() == list(range(30))
    numbers, sizes = np.unique(stream.resolve(ids), return_counts=True)
    assert dict(zip(numbers, sizes, strict=True)) == {c["id"]: c["size"] for c in stream.clusters().to_pylist()}
    assert (stream.resolve([[-1]]).tolist(), stream.resolve([]).tolist()) == ([[-1]], [])
    for wrong in ([30], [-2], [0.5], ["a"]):
        with pytest.raises(InputError, match="ids must come from"):
            stream.resolve(wrong)


@pytest.mark.parametrize("method", METHODS)
def test_a_summary_has_a_post_of_each_topic(method, tmp_path):
    texts = topic_texts(80)
    summary = fed(texts).summary(4, method=method)
    assert sorted(summary.rows % 4) == [0, 1, 2, 3]
    assert summary.texts == [texts[row] for row in summary.rows]
    assert (summary.total, summary.counts.tolist(), summary.method) == (80, [20] * 4, method)
    summary.write(tmp_path / "picks.parquet")
    assert fastsum.read(tmp_path / "picks.parquet")["text"].to_pylist() == [texts[row] for row in sorted(summary.rows)]
    with pytest.raises(InputError, match="does not keep"):
        summary.assign()


@pytest.mark.parametrize("method", METHODS)
def test_summaries_of_nothing_and_of_copies(method):
    assert Stream().summary(method=method).notes == ["There are no posts."]
    assert len(Stream().clusters()) == len(Stream().volume()) == len(Stream().update([])) == 0
    wordless = fed(["the", ""]).summary(method=method)
    assert (len(wordless.to_arrow()), wordless.total) == (0, 2)
    assert "word to go by" in wordless.notes[0]
    copies = fed(["river flood", "RT @someone: River flood"] * 20).summary(10**9, method=method)
    assert (copies.texts, copies.counts.tolist()) == (["river flood"], [40])


@pytest.mark.parametrize("method", METHODS)
def test_a_range_shows_only_its_posts_and_states_what_it_counts(method, small_limits):
    seconds = np.arange(400) * 45
    stream = fed(dated(topic_texts(400), seconds), detail=1)
    assert stream._engine.catch_up().pyramid.parts.size < 250
    for since, until in [(0, 5000), (3000, 9000), (9100, 17_000), (17_500, 10**6)]:
        summary = stream.summary(since=at(since), until=at(until), method=method)
        assert len(summary)
        assert all(since <= seconds[row] < until for row in summary.rows)
        assert (summary.since, summary.until) == (at(since), at(until))
        slack = any("total is an estimate" in note for note in summary.notes)
        assert summary.total == pytest.approx(np.count_nonzero((since <= seconds) & (seconds < until)), abs=slack)
        assert summary.counts.sum() <= summary.total
        assert summary.estimated == any("counts are estimates" in note for note in summary.notes)
    assert stream.summary(since="90s").total == 3
    assert stream.summary(until=at(0)).notes == stream.summary(since=at(9), until=at(9)).notes != []


def test_expired_clusters_stay_in_the_history(small_limits):
    topics = [f"first{i} second{i} third{i}" for i in range(8)]
    days = [dated(topic_texts(64, [topic], 64 * i), [10 * DAY * i] * 64) for i, topic in enumerate(topics)]
    stream = fed(*days, max_clusters=3, tick="1000w")
    assert stream.clusters()["id"].to_pylist() == [7]
    assert stream.resolve([0]).tolist() == [0]
    assert stream.summary().total == 512
    assert stream.summary(1, until=at(DAY)).texts[0].startswith("first0")
    assert len(fed(*days[:2], horizon=None).clusters()) == 2


@pytest.mark.parametrize("stray", [-START, 79 * 365 * DAY])
@pytest.mark.parametrize("place", [0, 191])
def test_a_stray_time_harms_nothing(stray, place, small_limits):
    seconds = np.arange(256) * 60
    seconds[place] = stray
    stream = fed(dated(topic_texts(256), seconds))
    assert stream.clusters()["size"].to_pylist() == [64] * 4
    assert stream.summary().total == pc.sum(stream.volume()["posts"]).as_py() == 256
    assert stream.summary(since=at(HOUR), until=at(2 * HOUR)).total <= 64
    assert stream.summary(since=at(stray), until=at(stray + 1)).rows.tolist() == [place]
    assert stream.summary(since="1h", until=at(DAY)).total in (60, 61)


def test_a_late_post_is_counted_at_its_own_time(small_limits):
    stream = fed(dated(topic_texts(128), np.arange(128) * 60), dated(["comet sighted tonight"] * 64, [-DAY] * 64))
    summary = stream.summary(until=at(0))
    assert (summary.texts, summary.total) == (["comet sighted tonight"], 64)


def test_posts_without_times():
    stream = fed(topic_texts(8))
    assert stream.clusters()["first"].null_count == 4
    for query in (stream.summary, stream.timeline):
        with pytest.raises(InputError, match="needs times"):
            query(since="1h")
    stream.update(dated(topic_texts(3, first=8), [5, None, 9]))
    assert (stream.summary().total, stream.summary(until=at(6)).total) == (11, 2)


def test_batch_sizes_threads_and_queries_do_not_matter(small_limits):
    posts, weights = fastsum.datasets.generate(400), np.random.default_rng(0).uniform(0, 2, 400)
    whole, pieces = Stream(12), Stream(12)
    with fastsum.threads(2):
        expected = whole.update(posts, weights=weights)
    ids, edges = [], [*range(70), 128, 129, 300, 400]
    with fastsum.threads(1):
        for start, stop in pairwise(edges):
            ids.append(pieces.update(posts.slice(start, stop - start), weights=weights[start:stop]))
            if stop > 69:
                pieces.summary(), pieces.clusters(), pieces.timeline(), pieces.volume()
    assert np.concatenate(ids).tolist() == expected.tolist()
    assert same_state(whole, pieces)


def test_one_post_a_call_with_no_query_between_gives_the_same_stream(small_limits):
    posts, stream = fastsum.datasets.generate(700), Stream()
    for row in range(len(posts)):
        stream.update(posts.slice(row, 1))
    assert stream.volume().equals(fed(posts).volume())
    assert same_state(stream, fed(posts))


def test_memory_is_bounded_while_words_keep_coming(small_limits):
    texts = [f"{text} more{i} yet{i} again{i} still{i}" for i, text in enumerate(topic_texts(640))]
    stream = fed(texts)
    assert len(stream._engine.vocabulary) < 1000 + 5 * 64
    assert len(stream._engine.clusters.sums().unit) <= 700
    assert stream._engine.catch_up().pyramid.parts.size < 60
    assert stream.summary().total == 640


def test_stop_words_are_learnt_or_given():
    spanish = [f"el río que pasa por la ciudad de los puentes número{i}" for i in range(130)]
    assert {"el", "que", "por"}.isdisjoint(fed(spanish).clusters()["words"][0].as_py())
    assert "的" not in "".join(fed([f"我的 河水 很深 编号{i}" for i in range(40)]).clusters()["words"][0].as_py())
    assert fed(["the river floods"], stop_words=iter(["river"])).clusters()["words"].to_pylist() == [["floods", "the"]]
    added = fed(spanish, stop_words=["auto", "ciudad"]).clusters()["words"][0].as_py()
    assert ("puentes" in added, {"el", "que", "ciudad"} & set(added)) == (True, set())


def test_weights_move_the_centroid():
    posts = pa.table({"text": ["flood river", "flood street", "flood town"], "user": ["a", "7", None], "w": [0, 5, 1]})
    for weights in ([0, 5, 1], "w", {"a": 0, 7: 5}):
        stream = Stream()
        stream.update(posts, weights=weights)
        assert stream.clusters()["words"].to_pylist() == [["flood", "street", "town", "river"]]


@pytest.mark.parametrize("weights", [[1, 2], [-1], [np.nan], [1e13], "social", "missing", {"a": -1}])
def test_bad_weights_leave_the_stream_as_it_was(weights):
    stream = Stream()
    with pytest.raises(InputError):
        stream.update(pa.table({"text": ["flood"], "user": ["a"]}), weights=weights)
    assert len(stream) == 0


@pytest.mark.parametrize(
    "settings",
    [
        {"max_clusters": 1},
        {"max_clusters": 10**6},
        {"horizon": 3},
        {"tick": timedelta(0)},
        {"detail": 11},
        {"stop_words": 3},
        {"beta": -0.1},
        {"least_cosine": "0.2"},
    ],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Stream(**settings)


def test_bad_queries_are_refused():
    for query, cause in [({"k": 0}, "k must"), ({"method": "svd"}, "no method"), ({"since": "soon"}, "not a time")]:
        with pytest.raises(InputError, match=cause):
            Stream().summary(**query)


@pytest.mark.skipif(os.name != "posix", reason="sends itself a signal")
def test_ctrl_c_stops_between_batches(small_limits, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    texts, stream = topic_texts(150), Stream()
    with pytest.raises(KeyboardInterrupt), fastsum.progress(lambda *_: signal.raise_signal(signal.SIGINT)):
        stream.update(texts)
    assert 0 < len(stream) < 150
    stream.update(texts[len(stream) :])
    assert same_state(stream, fed(texts))


def test_threads_may_share_a_stream():
    stream = Stream()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: (stream.update(topic_texts(20)), stream.summary(method="tcv-rank")), range(6)))
    assert stream.clusters()["size"].to_pylist() == [30] * 4


def test_volume_gives_way_to_longer_windows():
    seconds = np.sort(np.random.default_rng(0).integers(0, 3 * DAY, 300))
    stream = Stream()
    stream._engine._events = EventLog(SIZES, 16)
    stream.update(dated(topic_texts(300), seconds))
    windows = stream.volume().to_pylist()
    assert len({window["end"] - window["start"] for window in windows}) > 1
    assert sum(window["posts"] for window in windows) == 300
    assert all(w["posts"] == sum(w["start"] <= at(int(s)) < w["end"] for s in seconds) for w in windows)


def test_tcv_rank_on_a_file(monkeypatch):
    texts = topic_texts(120)
    summary = fastsum.summarize(texts + texts, 8, method="tcv-rank", weights=np.ones(240))
    assert (sorted(summary.rows[:4] % 4), len(set(summary.texts))) == ([0, 1, 2, 3], 8)
    monkeypatch.setattr(tcv_rank, "PARTITION_PICKS", 7)
    subset = fastsum.subset(texts, k=30, method="tcv-rank")
    assert (len(set(subset.rows)), set(subset.rows % 4)) == (30, {0, 1, 2, 3})


def test_a_post_is_no_copy_of_its_denial():
    summary = fed(["the bridge is safe", *["the bridge is not safe"] * 50]).summary(method="tcv-rank")
    assert dict(zip(summary.texts, summary.counts, strict=True)) == {
        "the bridge is not safe": 50,
        "the bridge is safe": 1,
    }


def test_clusters_that_lose_all_their_words_expire(small_limits):
    stream = fed([" ".join(f"w{row}x{at}" for at in range(40)) for row in range(330)], max_clusters=4)
    state = stream._engine.clusters.state()
    assert np.isfinite(state["gram"]).all()
    assert len(stream.clusters()) == state["counts"][2] <= 4
    assert stream.summary().total == 330


@pytest.mark.parametrize(("part", "method"), [("clusters", "add"), ("_events", "update"), ("_pyramid", "add")])
def test_a_failed_update_cannot_be_saved(small_limits, monkeypatch, tmp_path, part, method):
    stream = Stream()
    monkeypatch.setattr(getattr(stream._engine, part), method, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        stream.update(["fire"] * 2000)
    with pytest.raises(RuntimeError, match="failed midway"):
        stream.save(tmp_path / "state")


@pytest.mark.parametrize("year", [1, 2099, 9999])
def test_extreme_dates_are_strays(year):
    times = [*map(at, range(5)), datetime(year, 12 if year > 1 else 1, 31 if year > 1 else 1, tzinfo=UTC)]
    posts = pa.table({"text": topic_texts(6), "created_at": times})
    assert len(fed(posts).volume().to_pylist()) == 2
    assert "in 5 posts" in repr(fastsum.timeline(posts))
    assert fed(posts).summary(since="200000w").total == 6
    assert set(fastsum.summarize(posts, since="1h", method="e-model").rows) >= set(range(5))


def test_a_timeline_says_what_it_leaves_out():
    notes = " ".join(fed(dated(topic_texts(300), range(30_000, 0, -100))).timeline(every="30s").notes)
    assert "out of time order" in notes
    assert "not settled" in notes


def test_sumblr_s_rule_opens_a_cluster_once_the_floor_is_off():
    texts = ["river flood"] * 9 + [" ".join(["river", *(f"other{i}" for i in range(200))])]  # a cosine of 0.05

    def opens(**settings):
        return Stream(**settings).update(texts)[-1] == 1

    assert opens(least_cosine=0)
    assert not opens(least_cosine=0, beta=0.04)
    assert opens(beta=0)


def test_a_stream_pickles_with_its_settings_and_goes_on(small_limits):
    posts = fastsum.datasets.generate(200)
    stream = fed(posts.slice(0, 100), beta=0.5, least_cosine=0)
    stream.metadata["any"], stream.timezone = {1, 2}, "Asia/Tokyo"
    copy = pickle.loads(pickle.dumps(stream))
    assert copy.update(posts.slice(100)).tolist() == stream.update(posts.slice(100)).tolist()
    assert (copy.metadata, copy.timezone) == ({"any": {1, 2}}, stream.timezone)
    assert same_state(copy, stream)


def test_batches_are_taken_one_at_a_time():
    posts, stream, seen = fastsum.datasets.generate(90), Stream(), []

    def batches():
        for start in (0, 30, 60):
            seen.append(len(stream))
            yield posts.slice(start, 30)

    assert stream.update(batches()).tolist() == Stream().update(posts).tolist()
    assert seen == [0, 30, 60]
    for whole in (fastsum.read_batches(posts), fastsum.Corpus(posts), iter(posts.to_pylist())):
        assert same_state(fed(whole), stream)
    assert len(fed(iter([]))) == 0
    with pytest.raises(InputError, match="for each batch"):
        stream.update(batches(), weights=np.ones(90))


def test_an_update_leaves_only_its_last_posts_waiting(small_limits):
    posts, stream = fastsum.datasets.generate(900), Stream()
    stream.update(posts.slice(0, 500))
    assert 0 < stream._engine._backlog.posts <= 70
    for row in range(500, 900):
        stream.update(posts.slice(row, 1))
        assert stream._engine._backlog.posts <= 100
    assert sum(stream.volume()["posts"].to_pylist()) == 900
    assert same_state(stream, fed(posts))
