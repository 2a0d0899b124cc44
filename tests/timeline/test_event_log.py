import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastsum.corpus import live_vocabulary as vocabulary_module
from fastsum.corpus.live_vocabulary import UNDATED, Vocabulary
from fastsum.events import levels, paper, recent
from fastsum.events.log import DELAY, EventLog
from fastsum.events.volumes import ORIGIN, Volumes
from fastsum.events.windows import SAMPLE
from fastsum.reference import events as reference

SECOND = 10**6
HALF_MINUTE, SIX_HOURS, DAY = 30 * SECOND, 21_600 * SECOND, 86_400 * SECOND
YEAR = 365 * 86_400
fewer = settings(max_examples=max(3, settings().max_examples // 4))


def erratic(seed, size, windows=40):
    """Windows that are empty, thin or busy, with topics that come and go, copies, and very long and empty posts."""
    rng, posts, window, topic = random.Random(seed), [], 0, "none"
    words = ["the", "of", *(f"w{number}" for number in range(60))]
    for _ in range(windows):
        window += rng.choice([1] * 12 + [2, 5, 40])
        topic = rng.choice([topic, topic, "", f"news{rng.randrange(4)}"])
        for _ in range(rng.choice([1, 3, 6, 6, 9, 25])):
            text = " ".join([*rng.choices(words, k=rng.choice([0, 2, 4, 4, 6, 6, 70])), rng.choice(["", topic, topic])])
            posts.append(((window + rng.random() * 0.99) * size / SECOND, rng.choice([text] * 5 + [topic])))
    return sorted(posts)


def same_state(first, second):
    assert first.keys() == second.keys()
    for key, value in first.items():
        assert value.equals(second[key]) if isinstance(value, pa.Table) else np.array_equal(value, second[key]), key


def check_against_reference(streams, posts, size):
    vocabulary, plain = Vocabulary(), []
    log = EventLog((size,))
    log._openings = np.zeros((1 << 24, 2), np.int32)  # room for all, as the reference forgets none
    for batch in vocabulary.batches(streams.table(posts)):
        log.update(batch)
        tokens, words = (
            np.split(batch.tokens.ids, batch.tokens.indptr[1:-1]),
            np.split(batch.matrix.indices, batch.matrix.indptr[1:-1]),
        )
        plain += [
            reference.Post(time - ORIGIN, own.tolist(), bag.tolist())
            for time, own, bag in zip(batch.times.tolist(), tokens, words, strict=True)
        ]
    log.finish(vocabulary.words())
    names = vocabulary.words().to_pylist()
    expected = reference.burst_events(plain, size, [period for period in levels.periods(size) if period])
    assert [(e.time, e.end, e.row, e.volume, e.words, e.text, e.id, e.score) for e in log.events(size)] == [
        (
            ORIGIN + e.start * size,
            ORIGIN + e.end * size,
            e.row,
            e.volume,
            [names[word] for word in e.words],
            posts[e.row][1],
            f"p{e.row}",
            pytest.approx(e.score),
        )
        for e in expected
    ]
    return expected


@given(st.integers(0, 10**6), st.sampled_from([HALF_MINUTE, SIX_HOURS, DAY]))
def test_events_equal_the_reference(streams, seed, size):
    check_against_reference(streams, erratic(seed, size), size)


def test_windows_with_more_posts_than_their_sample_equal_the_reference(streams):
    rush = streams.chatter(30, 2 * SAMPLE + 50, 300, 1, "fire") + streams.chatter(30, SAMPLE + 1, 330, 2, "smoke")
    assert check_against_reference(streams, sorted(streams.chatter(600, 200) + rush), HALF_MINUTE)


@fewer
@given(st.integers(0, 10**6), st.floats(0, 1))
def test_a_prefix_gives_the_same_events_and_all_that_are_past_the_delay(streams, seed, share):
    posts = erratic(seed, HALF_MINUTE)
    prefix = posts[: 3 + int(share * len(posts))]
    early, final = (streams.log(part, (HALF_MINUTE,)).events(HALF_MINUTE) for part in (prefix, posts))
    assert early == final[: len(early)]
    clock = prefix[-3][0] / 60
    assert all(minute + DELAY / 2 > clock for minute in streams.minutes(final[len(early) :]))


@fewer
@given(st.integers(0, 10**6), st.lists(st.floats(0, 1), max_size=8))
def test_batch_sizes_queries_and_reloading_leave_the_state_as_it_is(streams, seed, cuts):
    posts, rng, sizes = erratic(seed, HALF_MINUTE), random.Random(seed), (HALF_MINUTE, 4 * HALF_MINUTE)
    for seconds in (None, -54 * YEAR, 75 * YEAR, 0, 100):
        posts.insert(rng.randrange(len(posts)), (seconds, "an odd one"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vocabulary_module, "MOST_WORDS", 64)
        whole, table, vocabulary = streams.log(posts, sizes, 32), streams.table(posts), Vocabulary("en")
        patch.setattr(recent, "_MOST_TABLES", 2)
        log = EventLog(sizes, 32)
        for step, (start, stop) in enumerate(pairwise([0, *sorted(int(c * len(posts)) for c in cuts), len(posts)])):
            streams.feed(log, vocabulary, table[start:stop]).volumes.between(HALF_MINUTE, None, None)
            if step % 2:
                vocabulary = Vocabulary.from_state(vocabulary.state(), "en")
                log = EventLog.from_state(log.state(), len(vocabulary))
    same_state(whole.state(), log.state())


def test_key_words_survive_the_eviction_of_rare_words(streams, monkeypatch):
    monkeypatch.setattr(vocabulary_module, "MOST_WORDS", 1000)
    posts = [(seconds, f"rare{row}a rare{row}b {text}") for row, (seconds, text) in enumerate(streams.hour())]
    events = streams.log(posts, (HALF_MINUTE,)).events(HALF_MINUTE)
    assert [set(event.words[:2]) for event in events] == [{"quake", "lisbon"}, {"total", "eclipse"}]


@pytest.mark.parametrize(
    "odd",
    [[-54 * YEAR], [75 * YEAR], [75 * YEAR] * 2, [75 * YEAR] * 20, [1800], [100] * 50, [-86_400] * 200],
    ids=["1970", "2099", "two of 2099", "a run of 2099", "early", "late", "a backlog"],
)
@pytest.mark.parametrize("at", [0, 250])
def test_odd_times_are_counted_and_leave_the_events(streams, odd, at):
    posts = streams.hour()
    posts[at:at] = [(seconds, "out of place") for seconds in odd]
    log = streams.log(posts, (HALF_MINUTE,))
    assert [minute for minute in streams.minutes(log.events(HALF_MINUTE)) if minute > 5] == [20, 45]
    assert log.volumes.between(HALF_MINUTE, None, None).posts.sum() == len(posts)


def test_a_silence_is_no_event_and_the_stream_goes_on(streams):
    log = streams.log(streams.hour() + streams.hour(30 * 86_400), (HALF_MINUTE,))
    assert streams.minutes(log.events(HALF_MINUTE)) == [20, 45, 43_220, 43_245]


def test_posts_that_come_twice_leave_the_first_events(streams):
    once, twice = (streams.log(streams.hour() * times, (HALF_MINUTE,)).events(HALF_MINUTE) for times in (1, 3))
    assert twice == once


def test_a_daily_rhythm_of_words_and_volume_is_no_event(streams):
    posts = streams.chatter(8 * 86_400, 1500) + streams.chatter(7200, 60, 6 * 86_400 + 68_400, 99, "a quake")
    for day in range(8):
        posts += streams.chatter(7200, 60, day * 86_400 + 43_200, day + 1, "lunch break")
    events = streams.log(sorted(posts), (3600 * SECOND,)).events(3600 * SECOND)
    assert [event.words[0] for event in events[1:]] == ["quake"]


def test_copies_count_little_and_many_are_still_an_event(streams):
    def minutes(copies):
        posts = streams.chatter(1800, 600) + [(900 + row * 60 / copies, "win a free cruise") for row in range(copies)]
        return streams.minutes(streams.log(sorted(posts), (HALF_MINUTE,)).events(HALF_MINUTE))

    assert (minutes(20), minutes(300)) == ([], [15])


def test_a_sentence_beats_a_string_of_hashtags(streams):
    news = streams.chatter(60, 60, 900, 1, "#quake #lisbon")
    news += [(905, "#lisbon #quake"), (910, "There was a quake in Lisbon")]
    [event] = streams.log(sorted(streams.chatter(1800, 600) + news), (HALF_MINUTE,)).events(HALF_MINUTE)
    assert event.text == "There was a quake in Lisbon"


@given(st.lists(st.lists(st.integers(-99, 99) | st.just(UNDATED), min_size=1), max_size=5), st.integers(1, 30))
def test_volumes_keep_the_newest_windows_in_any_order(batches, most):
    volumes, times = Volumes((2, 3, 12), most), [time for batch in batches for time in batch]
    for batch in batches:
        volumes.add(np.array(batch))
        volumes.kept_since(2)
    for size in (2, 3, 12):
        counts = Counter(time - (time - ORIGIN) % size for time in times if time != UNDATED)
        assert list(zip(*volumes.between(size, None, None), strict=True)) == sorted(counts.items())[-most:]
    assert volumes.undated == times.count(UNDATED)


@given(
    st.sampled_from(list(paper.THRESHOLDS)),
    st.lists(st.tuples(st.integers(1, 50), st.lists(st.sampled_from("abcde"), max_size=6)), max_size=12),
)
def test_sumblrs_detectors_equal_the_reference(detector, windows):
    volumes, summaries = [volume for volume, _ in windows], [words for _, words in windows]
    found = paper.detect(detector, volumes, lambda at: Counter(summaries[at]))
    assert [at for at, _ in found] == reference.sumblr_events(detector, volumes, summaries)
