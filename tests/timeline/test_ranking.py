"""A story as a search with a start and an end, and which stories mattered most."""

import random
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.corpus.scope import Scope
from fastsum.corpus.search import Searches
from fastsum.events.counting import DatedPosts

HOUR, DAY, YEAR = 3600, 86_400, 365 * 86_400


def stories(streams, posts, **options):
    return fastsum.timeline(streams.table(sorted(posts)), **options).to_arrow().to_pylist()


def leads(found):
    return [story["words"][0] for story in found]


@pytest.mark.parametrize("about", [None, "-eclipse", "quake OR chataa OR chatbb OR chatcc OR chatdd"])
def test_a_volume_is_what_the_search_finds_and_has_the_headline(streams, about):
    posts = streams.hour() + streams.chatter(60, 10, 1230, 5, "Lisbon had quakes")
    random.Random(0).shuffle(posts)
    corpus = fastsum.Corpus(streams.table(posts))
    timeline = fastsum.timeline(corpus, about=about)
    assert len(timeline)
    for number, story in enumerate(timeline.to_arrow().to_pylist()):
        found = fastsum.summarize(corpus, k=1, about=story["search"], since=story["time"], until=story["end"])
        assert found.total == story["volume"] == len(timeline.rows(number))
        assert story["row"] in timeline.rows(number)
        assert story["search"] in repr(timeline).replace("\n", "") or about


def test_an_everyday_word_is_searched_only_beside_another(streams):
    everyday = streams.chatter(HOUR, 600, seed=3, about="coin")
    news = streams.chatter(60, 70, 1800, 1, "coin crash") + streams.chatter(60, 70, 1800, 2, "coin hacked")
    (story,) = stories(streams, streams.chatter(HOUR, 3000) + everyday + news, k=1)
    assert story["search"] != '"coin"'
    assert 70 <= story["volume"] <= 140


@pytest.mark.compiled
def test_a_story_runs_through_the_nights_until_it_subsides(streams):
    posts = []
    for day in range(20):
        posts += streams.chatter(12 * HOUR, 300, day * DAY, day)
    posts += streams.chatter(HOUR, 30, 10 * DAY + 10 * HOUR, 50, "a scandal")
    for day in 11, 12, 13:
        posts += streams.chatter(12 * HOUR, 150, day * DAY, 50 + day, "a scandal")
    posts += streams.chatter(5 * DAY, 4, 15 * DAY, 99, "a scandal")
    (story,) = stories(streams, posts)
    assert story["volume"] == 480
    assert timedelta(days=3) < story["end"] - story["time"] < timedelta(days=4)


@pytest.mark.compiled
def test_a_long_affair_outranks_a_more_sudden_flash(streams):
    posts = streams.chatter(30 * DAY, 6000)
    posts += streams.chatter(6 * DAY, 300, 20 * DAY, 1, "a war") + streams.chatter(900, 60, 8 * DAY, 2, "a comet")
    comet, war = stories(streams, posts)
    assert comet["score"] > war["score"]
    assert leads(stories(streams, posts, k=1)) == ["war"]


@pytest.mark.compiled
@pytest.mark.parametrize(("period", "drifts"), [(YEAR, [0, 20, -9, 11]), (7 * DAY, [0, 0, 0, 0])])
def test_what_comes_every_year_or_week_is_expected_even_if_its_date_moves(streams, period, drifts):
    posts = streams.chatter(4 * period, 6000) + streams.chatter(HOUR, 40, 2.1 * period, 9, "a quake")
    for turn, drift in enumerate(drifts):
        posts += streams.chatter(HOUR, 60, (turn + 0.5) * period + drift * DAY, turn, "happy feast")
    table = streams.table(sorted(posts))
    stream = streams.stream(sorted(posts))
    for timeline in fastsum.timeline(table), stream.timeline():
        found = leads(timeline.to_arrow().to_pylist())
        assert found.count("quake") == 1
        assert found.count("happy") + found.count("feast") <= 1  # as the first of its kind, or on the busiest day


def test_a_fashion_in_hashtags_is_no_story_and_a_hashtag_in_a_sentence_is(streams):
    fashion = streams.chatter(300, 300, 600, 1, "#mondaymood #vibes")
    named = [(time, f"The #StormBella is at {text}") for time, text in streams.chatter(60, 45, 1300, 2)]
    assert leads(stories(streams, streams.chatter(1800, 600) + fashion + named)) == ["stormbella"]


@pytest.mark.compiled
def test_a_headline_does_not_tell_of_what_came_days_later(streams):
    posts = streams.chatter(40 * DAY, 4000) + streams.chatter(2 * DAY, 200, 30 * DAY, 1, "a treaty")
    posts += [(31.5 * DAY, "The treaty")]
    (story,) = stories(streams, posts, k=1, every="1d")
    assert sorted(posts)[story["row"]][0] < 30.5 * DAY


@pytest.mark.compiled
@pytest.mark.parametrize(("posts_before", "is_run_up"), [(120, True), (400, False)])
def test_a_story_starts_with_its_event_unless_much_of_it_came_before(streams, posts_before, is_run_up):
    onset = 31.5 * DAY
    posts = streams.chatter(60 * DAY, 12_000)
    posts += streams.chatter(1.5 * DAY, posts_before, 30 * DAY, 1, "an invasion")
    posts += streams.chatter(6 * HOUR, 120, onset, 2, "the invasion")
    posts += streams.chatter(4 * DAY, 600, onset + 6 * HOUR, 3, "the invasion")
    table = streams.table(sorted(posts))
    (story,) = fastsum.timeline(table, k=1).to_arrow().to_pylist()
    assert story["text"].endswith("the invasion" if is_run_up else "an invasion")
    assert story["time"].day == (4 if is_run_up else 3)
    found = fastsum.search(table, about=story["search"], since=story["time"], until=story["end"])
    assert found.total == story["volume"]


@pytest.mark.compiled
def test_the_busiest_day_has_its_story(streams):
    posts = streams.chatter(20 * DAY, 4000) + streams.chatter(DAY, 400, 15 * DAY, 7)
    posts += streams.chatter(HOUR, 25, 15.5 * DAY, 1, "a vote")
    for day, word in (4, "flood"), (8, "strike"), (11, "comet"):
        posts += streams.chatter(HOUR, 100 - day, day * DAY, day, f"a {word}")
    assert leads(stories(streams, posts, k=3)) == ["flood", "strike", "vote"]
    assert leads(stories(streams, posts, k=1)) == ["flood"]


def test_a_key_word_that_folds_to_an_address_is_not_refused(streams):
    spam = streams.chatter(60, 60, 600, 1, "shop⒈com")
    assert "strike" in leads(
        stories(streams, streams.chatter(1800, 600) + spam + streams.chatter(60, 45, 1200, 2, "strike"))
    )


def test_a_new_turn_with_new_words_is_listed_while_the_story_runs(streams):
    posts = streams.chatter(HOUR, 6000) + streams.chatter(900, 900, 1800, 1, "Okoro")
    posts += streams.chatter(60, 300, 1800, 2, "Okoro has a fourth") + streams.chatter(40, 150, 2400, 3, "Okoro fifth")
    assert streams.minutes(fastsum.timeline(streams.table(posts))) == [30, 40]


def test_a_span_counts_back_from_the_newest_of_all_posts(streams):
    corpus = fastsum.Corpus(streams.table(streams.hour()))
    for since in "14m", "45m":
        asked = {"about": "quake OR eclipse", "since": since}
        assert fastsum.timeline(corpus, **asked).total == fastsum.summarize(corpus, k=1, **asked).total


@given(
    st.lists(st.tuples(st.none() | st.integers(0, 9), st.sampled_from(["rain", "sun", "rain sun"])), min_size=1),
    st.lists(st.integers(-1, 11), min_size=1, max_size=4),
)
def test_matches_are_counted_before_any_times(streams, posts, seconds):
    corpus = fastsum.Corpus(streams.table([(0, "fog"), *posts]))
    start = corpus.times()[0].value
    edges = start + np.array(seconds) * 10**6
    counts = DatedPosts.of(Scope(corpus).row_set, 10**6).count_before(Searches(corpus, ["rain"]).find, [edges])
    before = [[text for time, text in [(0, "fog"), *posts] if time is not None and time < edge] for edge in seconds]
    assert counts[0].tolist() == [[sum("rain" in text for text in texts) for texts in before], list(map(len, before))]
