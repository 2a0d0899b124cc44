"""The story detector against its reference, and a stream's log of bursts."""

import pickle
import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsum
from fastsum.corpus import live_vocabulary
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.live_vocabulary import Vocabulary
from fastsum.events import detector, recent, watch
from fastsum.events.burst_records import Bursts
from fastsum.events.log import EventLog, detector_posts
from fastsum.events.rules import RULES
from fastsum.events.volumes import SIZES
from fastsum.reference import events as reference
from fastsum.stream import storage
from tests.stream.test_state_file import spoil

SECOND = 10**6
HALF_MINUTE, SIX_HOURS, DAY = 30 * SECOND, 21_600 * SECOND, 86_400 * SECOND
YEAR = 365 * 86_400
VERSION_1 = Path(__file__).parent.parent / "stream/version-1.fastsum"
fewer = settings(max_examples=max(3, settings().max_examples // 12))


def erratic(seed, size, windows=30):
    """Windows that are empty, thin or busy, with topics that come and go, copies, and very long and empty posts."""
    rng, posts, window, topic = random.Random(seed), [], 0, "first"
    words = ["the", "of", "10", *(f"w{number}" for number in range(60))]
    for _ in range(windows):
        window += rng.choice([1] * 12 + [2, 5, 40])
        for _ in range(rng.choice([1, 3, 6, 6, 9, 25])):
            text = " ".join([*rng.choices(words, k=rng.choice([0, 2, 4, 4, 6, 6, 70])), rng.choice(["", topic, topic])])
            text = rng.choice([text] * 8 + [topic, f"RT @desk: {topic}", f"this is all about {topic}"])
            posts.append(((window + rng.random() * 0.99) * size / SECOND, text, rng.choice(["", "", "", "ann", "bo"])))
        topic = rng.choice([topic, topic, "", f"news{rng.randrange(4)} told{rng.randrange(2)}"])
    return sorted(posts)


def same_state(first, second):
    assert first.keys() == second.keys()
    for key, value in first.items():
        assert value.equals(second[key]) if isinstance(value, pa.Table) else np.array_equal(value, second[key]), key


def check_against_reference(streams, posts, size, rules):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(detector, "TALLIES", 1 << 22)  # room for all, as the reference forgets none
        fast = detector.Detector((size,), rules, is_sorted=True)
    vocabulary, plain, found = Vocabulary("en"), [], []
    for batch in vocabulary.batches(streams.table(posts)):
        users, names = batch.posts["user"].combine_chunks(), np.array(batch.words.to_pylist())
        retweets = np.array([text.startswith("RT @") for text in batch.posts["text"].to_pylist()])
        found.append(fast.update(detector_posts(batch), batch.words))
        words = ([own.tolist() for own in np.split(names[r[1]], r.indptr[1:-1])] for r in (batch.tokens, batch.matrix))
        plain += map(reference.Post, batch.times.tolist(), *words, users.to_pylist(), retweets.tolist())
    words = vocabulary.words
    bursts = Bursts.joined([some for some in [*found, fast.finish(words)] if some is not None])
    hashes = dict(zip(words.to_pylist(), hash_strings(words).tolist(), strict=True))
    expected = reference.burst_events(plain, size, rules, hashes.get)
    assert len(bursts.records) == len(expected)
    for record, names, story in zip(bursts.records, bursts.words.to_pylist(), expected, strict=True):
        assert (record["time"], record["end"], record["posts"]) == story[:3]
        assert record["importance"] == pytest.approx(story.importance, rel=1e-4)
        assert [name for name in names if name] == list(story.words)
        assert record["strengths"][: len(story.words)] == pytest.approx(list(story.words.values()), rel=1e-4, abs=1e-5)
        listed = record["rows"] >= 0
        assert list(zip(record["rows"][listed], record["copies"][listed], strict=True)) == list(story.headlines.items())
    return expected


@given(
    st.integers(0, 10**6),
    st.sampled_from([HALF_MINUTE, SIX_HOURS, DAY]),
    st.sampled_from(
        [
            RULES,
            RULES._replace(max_sampled_posts=10, skip_thin_after=9, min_window_posts=4),
            RULES._replace(surge_range=(0.0, 2.0), min_importance=0.1),
        ]
    ),
    st.sampled_from([3, 8, 30]),
)
def test_stories_equal_the_reference(streams, seed, size, rules, windows):
    check_against_reference(streams, erratic(seed, size, windows), size, rules)


def test_a_background_that_is_scaled_down_equals_the_reference(streams):
    rules = RULES._replace(memory=2.0)
    assert (1 - 1 / rules.memory) ** -60 > watch._LARGEST_SCALE
    assert check_against_reference(streams, erratic(1, HALF_MINUTE, 60), HALF_MINUTE, rules._replace(min_surprise=1.0))


@fewer
@given(st.integers(0, 10**6), st.floats(0, 1))
def test_a_prefix_gives_the_same_stories_and_all_that_are_past_the_delay(streams, seed, share):
    posts = erratic(seed, HALF_MINUTE)
    prefix = posts[: 3 + int(share * len(posts))]
    early, final = (
        streams.stream(part, (HALF_MINUTE,))._engine.catch_up().events.bursts().records for part in (prefix, posts)
    )
    assert np.array_equal(early, final[: len(early)])
    later, clock = final[len(early) :], streams.table(prefix)["created_at"][-3].value
    assert (later["time"][later["turn"] > 0] + 3 * HALF_MINUTE > clock).all()


@fewer
@given(st.integers(0, 10**6), st.lists(st.floats(0, 1), max_size=8))
def test_batch_sizes_queries_and_reloading_leave_the_state_as_it_is(streams, seed, cuts):
    posts, rng, sizes = erratic(seed, HALF_MINUTE), random.Random(seed), SIZES[:2]
    for seconds in (None, -54 * YEAR, 75 * YEAR, 0, 100):
        posts.insert(rng.randrange(len(posts)), (seconds, "an odd one"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(live_vocabulary, "MAX_WORDS", 64)
        whole, table, stream = streams.stream(posts, sizes, 64), streams.table(posts), streams.stream([], sizes, 64)
        patch.setattr(recent, "_MAX_CHANGES", 2)
        for step, (start, stop) in enumerate(pairwise([0, *sorted(int(c * len(posts)) for c in cuts), len(posts)])):
            stream.update(table[start:stop])
            stream._engine.catch_up().events.bursts()
            stream = pickle.loads(pickle.dumps(stream)) if step % 2 else stream
    same_state(whole._engine.catch_up().events.state(), stream._engine.catch_up().events.state())


def test_key_words_survive_the_eviction_of_rare_words(streams, monkeypatch):
    monkeypatch.setattr(live_vocabulary, "MAX_WORDS", 1000)
    posts = [(seconds, f"rare{row}a rare{row}b {text}") for row, (seconds, text) in enumerate(streams.hour())]
    words = streams.stream(posts).timeline().to_arrow()["words"].to_pylist()
    assert [set(own[:2]) for own in words] == [{"quake", "lisbon"}, {"total", "eclipse"}]


@pytest.mark.parametrize(
    "odd",
    [[-54 * YEAR], [75 * YEAR], [75 * YEAR] * 2, [75 * YEAR] * 20, [1800], [100] * 50, [-86_400] * 200],
    ids=["1970", "2099", "two of 2099", "a run of 2099", "early", "late", "a backlog"],
)
@pytest.mark.parametrize("at", [0, 250])
def test_odd_times_are_counted_and_leave_the_events(streams, odd, at):
    posts = streams.hour()
    posts[at:at] = [(seconds, "out of place") for seconds in odd]
    stream = streams.stream(posts, (HALF_MINUTE,))
    assert [minute for minute in streams.minutes(stream.timeline()) if 5 < minute < 60] == [20, 45]
    assert stream.volume()["posts"].to_numpy().sum() == len(posts)


def test_a_thin_stream_passes_over_no_post(streams):
    posts = streams.chatter(86_400, 200)
    assert streams.stream(posts, (HALF_MINUTE,))._engine.catch_up().events.passed(HALF_MINUTE) < watch.PACE_POSTS


def test_a_silence_is_no_event_and_the_stream_goes_on(streams):
    later = [
        (seconds, text.replace("Lisbon", "Porto, they say").replace("total", "half moon"))
        for seconds, text in streams.hour(30 * 86_400)
    ]
    stream = streams.stream(streams.hour() + later, (HALF_MINUTE,))
    assert streams.minutes(stream.timeline()) == [20, 45, 43_220, 43_245]


def test_a_stream_keeps_its_newest_and_its_most_important_stories(streams):
    posts = streams.chatter(3600, 1200) + streams.chatter(60, 80, 300, 9, "great flood")
    for minute in range(10, 60, 5):
        posts += streams.chatter(30, 16, 60 * minute, minute, f"item{minute}")
    minutes = streams.minutes(streams.stream(sorted(posts), (HALF_MINUTE,), 128).timeline())
    assert (minutes[0], minutes[-1]) == (5, 55)
    assert len(minutes) < 6


def test_a_deleted_post_is_never_a_headline_nor_saved(streams, monkeypatch):
    monkeypatch.setattr(recent, "_MAX_CHANGES", 2)
    stream = streams.stream([])
    news, table = stream.news(), streams.table(streams.hour())
    stream.update(table)
    before = stream.timeline()
    quake = before.to_arrow().to_pylist()[0]
    stream.update(table[:0], withdrawn=[quake["id"]])
    after = stream.timeline().to_arrow().to_pylist()[0]
    assert (after["time"], after["id"] != quake["id"], "quake" in after["text"]) == (quake["time"], True, True)
    assert (
        quake["text"]
        not in before.summary(0).texts + stream._engine.catch_up().events.state()["posts"]["text"].to_pylist()
    )

    stream.update(table[:0], withdrawn=[row["id"] for row in table.to_pylist() if "quake" in row["text"]])
    assert streams.minutes(stream.timeline(k=1)) == [45]
    assert ["eclipse" in event["text"] for event in news] == [True]


def told(streams, posts, cuts, **options):
    stream, table, events = streams.stream([]), streams.table(posts), []
    for turn, (start, stop) in enumerate(pairwise([0, *cuts, len(posts)])):
        news = stream.news(**options)
        stream.update(table[start:stop])
        events += news if turn % 2 else []
        stream = pickle.loads(pickle.dumps(stream))
    return events + list(stream.news(**options))


@fewer
@given(st.integers(0, 10**6), st.lists(st.integers(0, 250), max_size=5))
def test_the_same_events_are_told_however_the_posts_arrive(streams, seed, cuts):
    posts = erratic(seed, HALF_MINUTE, 50)
    assert told(streams, posts, sorted(cuts), sensitivity=3) == told(streams, posts, [], sensitivity=3)


def test_each_listener_hears_all_the_news(streams):
    stream, table = streams.stream([]), streams.table(streams.hour())
    listeners = [stream.news(), stream.news(), stream.news(sensitivity=1e-9)]
    stream.update(table)
    assert [list(news) for news in listeners] == [*[told(streams, streams.hour(), [])] * 2, []]


def test_a_story_is_told_once_and_within_the_delay(streams):
    posts = streams.hour()
    [quake] = told(streams, [post for post in posts if post[0] < 1200 + 100], [])
    assert [event["id"] for event in told(streams, posts, [500, 900])][::2] == [quake["id"]]
    assert len(told(streams, posts, [], every="2m")) == 2


def test_version_1_keeps_its_volumes_and_events():
    _, _, state = storage.unpack(VERSION_1.read_bytes(), "")
    old = state["events"]
    for stream in (first := fastsum.Stream.load(VERSION_1), pickle.loads(pickle.dumps(first))):
        assert stream._engine.catch_up().events.state()["volumes"] == old["volumes"]
        assert len(old["events"])
        for size in SIZES:
            events = old["events"].filter(pa.array(old["events"]["size"].to_numpy() == size))
            timeline = stream.timeline(every=f"{size // SECOND}s")
            assert timeline.to_arrow().drop_columns(["score", "search", "excess"]) == events.drop_columns(
                ["score", "size"]
            )
    timeline = first.timeline()
    assert "earlier release" in " ".join(timeline.notes)
    assert timeline.summary(0, k=1).since <= timeline.to_arrow()["time"][0].as_py()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_arrays_that_disagree_are_refused_or_harmless(streams):
    posts, vocabulary, log = erratic(3, HALF_MINUTE, 14), Vocabulary("en"), EventLog(SIZES[:1])
    table, refused = fastsum.read(streams.table(posts)), 0
    for batch in vocabulary.batches(table[:-40]):
        log.update(batch)
    state, words, later = log.state(), len(vocabulary), list(vocabulary.batches(table[-40:]))
    for seed in range(turns := 2 * settings().max_examples):
        name = list(state)[seed % len(state)]
        try:
            log = EventLog.from_state({**state, name: spoil(state[name], np.random.default_rng(seed))}, words)
        except ValueError:
            refused += 1
            continue
        for batch in later:
            log.update(batch)
        log.state()
    assert turns / 4 < refused < turns
