from collections import Counter
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.corpus.scope import Scope
from fastsum.kernels.sparse import Csr
from fastsum.methods import subset as topics
from fastsum.methods import themes
from fastsum.methods.job import Job
from fastsum.reference import topics as reference
from fastsum.topic_model.products import with_values

WORDS = ["the", "river", "flood", "rain", "goal", "match", "vote", "poll", "bank"]
tokenized = st.lists(st.lists(st.sampled_from(WORDS), max_size=6), min_size=1, max_size=10).flatmap(
    lambda different: st.lists(st.sampled_from(different), min_size=1, max_size=25)
)
word_sets = st.lists(st.frozensets(st.integers(0, 5)), min_size=1, max_size=12)


def tables(words, width):
    """Quarters add exactly in single precision, so ties are the reference's ties."""
    row = st.lists(st.integers(-8, 16).map(lambda n: n / 4), min_size=width, max_size=width)
    return st.lists(row, min_size=words, max_size=words)


def to_matrix(posts):
    indices = np.array([word for post in posts for word in sorted(post)], np.int32)
    return Csr(np.cumsum([0, *map(len, posts)]), indices, np.empty(0, np.int32))


def planted(sizes, length=6, seed=0):
    """Posts whose words come from their subject's own twelve, and each post's subject."""
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(len(sizes)), sizes)
    return [" ".join(f"s{s}w{w}" for w in rng.integers(12, size=length)) for s in subjects], subjects


@pytest.fixture
def small_samples(monkeypatch):
    for name, value in {"WORD_SAMPLE": 40, "MIN_POOL": 60}.items():
        monkeypatch.setattr(topics, name, value)
    monkeypatch.setattr(themes, "_POSTS_PER_TASK", 16)
    monkeypatch.setattr(themes, "_WORDS_PER_TASK", 7)
    monkeypatch.setattr("fastsum.corpus.shard.SHARD_POSTS", 32)


@given(word_sets, st.integers(1, 9).flatmap(lambda width: tables(6, width)))
def test_kernels_match_the_reference(posts, table):
    matrix, affinity = to_matrix(posts), np.array(table, np.float32)
    expected = [reference.shares(post, table) for post in posts]
    np.testing.assert_allclose(themes.theme_shares(with_values(matrix), affinity), expected, atol=1e-4)

    themes.tag_with_themes(matrix, affinity)
    assert matrix.indices.tolist() == [reference.best_theme(p, table) * 6 + w for p in posts for w in sorted(p)]


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=40), st.floats(0, 1), st.floats(1, 1e6))
def test_a_word_is_updated_by_the_plain_formula(values, memory, rarity):
    counts, new, scales = np.array([[values], [values[::-1]], [np.linspace(0.1, 1, len(values))]], np.float32)
    expected, affinity = memory * counts + new, np.empty_like(counts)
    themes.update_words(counts, memory, new, scales[0], np.array([rarity], np.float32), affinity)
    np.testing.assert_allclose(counts, expected, rtol=1e-6, atol=1e-30)
    np.testing.assert_allclose(affinity, np.log((expected + 0.01) * scales * rarity + 0.3), atol=2e-5)


@given(word_sets, st.integers(0, 9))
def test_the_fit_matches_the_reference(posts, seed):
    posts = [*posts, frozenset(range(6))]
    matrix = to_matrix(posts)
    counts, batches = themes.random_start(np.bincount(matrix.indices), len(posts), seed)
    expected = reference.fit_themes(posts, counts.tolist(), batches[:6].tolist())
    with mock.patch.object(themes, "random_start", return_value=(counts, batches[:6])):
        np.testing.assert_allclose(themes.fit_themes(matrix, 6, seed), expected, atol=1e-2)


@given(tokenized, st.integers(1, 25), st.booleans(), st.integers(2, 9), st.data())
def test_picks_match_the_reference(words, k, per_word, most, data):
    words, n = [*words, ["river"]], len(words) + 1
    weights = data.draw(st.none() | st.lists(st.sampled_from([0.0, 0.7, 1.0, 3.1]), min_size=n, max_size=n))
    candidates = data.draw(st.none() | st.sets(st.integers(0, n - 1)).map(sorted))
    posts = reference.word_sets(words, {"the"}, most)
    table = data.draw(tables(len(frozenset().union(*posts)), 3))
    costs = [len(w) ** 0.5 if per_word else max(len(post), 1) ** 0.25 for w, post in zip(words, posts, strict=True)]
    factors = [len(w) and weight / cost for w, weight, cost in zip(words, weights or [1] * n, costs, strict=True)]
    labels = [reference.best_theme(post, table) for post in posts]
    rows, gains = reference.topics(posts, labels, k, factors, range(n) if candidates is None else candidates)

    job = Job(
        Scope(fastsum.Corpus(list(map(" ".join, words)))),
        ["the"],
        weights=weights and np.array(weights),
        per_word=per_word,
    )
    job = replace(job, candidates=None if candidates is None else np.array(candidates, np.int64))
    with mock.patch.multiple(topics, WORDS=most, fit_themes=lambda *_: np.array(table, np.float32)):
        picks = topics.topics(job, k)
    assert picks.rows.tolist() == rows
    assert picks.gains.tolist() == pytest.approx(gains)


def test_themes_do_not_mix_subjects():
    texts, subjects = planted([100, 60, 40])
    posts = reference.word_sets([text.split() for text in texts])
    affinity = themes.fit_themes(to_matrix(posts), 36, seed=0).tolist()
    found = {(reference.best_theme(post, affinity), subject) for post, subject in zip(posts, subjects, strict=True)}
    assert len(found) == len(dict(found))


def test_every_subject_is_kept_and_larger_ones_get_more():
    texts, subjects = planted([200, 80, 20])
    kept = np.bincount(subjects[fastsum.subset(texts, k=30).rows], minlength=3)
    assert kept[0] > kept[1] > kept[2] > 0


def test_copies_get_at_most_twice_their_share():
    viral = "one long post that many people shared, word after word, all day and night"
    texts = planted([90, 90], length=2)[0] + [viral] * 20
    assert 1 < Counter(fastsum.subset(texts, k=20).texts)[viral] <= 4
    assert Counter(fastsum.subset(texts, k=5).texts)[viral] == 1


@pytest.mark.parametrize("ratio", [0.01, 0.5, 1])
@pytest.mark.parametrize(
    "texts",
    [
        ["flood"],
        ["the river is in flood"] * 30,
        ["", None, "the", "flood", "of the", "rain"],
        ["河水上涨淹没村庄", "球队赢得比赛冠军", "河水淹没道路", "比赛"] * 3,
        [" ".join(f"word{i * step}" for i in range(600)) for step in (1, 2)],
    ],
    ids=["one", "copies", "blanks", "chinese", "long"],
)
def test_any_posts_give_the_size_asked_for(texts, ratio):
    picks = fastsum.subset(texts, ratio=ratio)
    assert len(set(picks.rows.tolist())) == len(picks.rows) == max(1, round(ratio * len(texts)))
    assert picks.texts[0] not in {"", None, "the", "of the"}


def test_a_budget_in_words_is_kept():
    texts = planted([20, 20], length=4)[0] + planted([20, 20], length=9)[0]
    assert 46 < sum(len(text.split()) for text in fastsum.subset(texts, words=50).texts) <= 50


def test_samples_give_the_same_picks_on_any_threads(small_samples):
    texts, subjects = planted([100, 100, 100])
    with fastsum.threads(1):
        alone = fastsum.subset(texts, k=6).rows
    with fastsum.threads(3):
        assert fastsum.subset(texts, k=6).rows.tolist() == alone.tolist()
    assert set(subjects[alone]) == {0, 1, 2}


@pytest.mark.parametrize("block", [120, 300])
def test_partitions_share_out_many_picks(monkeypatch, block):
    monkeypatch.setattr(topics, "MAX_HELD_POSTS", block)
    monkeypatch.setattr(topics, "PARTITION_PICKS", 7)
    monkeypatch.setattr(topics, "MIN_PARTITION", 10)
    texts, subjects = planted([100, 100, 100])
    with fastsum.threads(1):
        alone = fastsum.subset(texts, k=31).rows
    with fastsum.threads(3):
        assert fastsum.subset(texts, k=31).rows.tolist() == alone.tolist()
    assert len(set(alone)) == 31
    assert np.bincount(subjects[alone]).min() > 5


@pytest.mark.parametrize("others", [0, 0.001])
def test_the_shortlist_keeps_heavy_posts(small_samples, others):
    weights = np.full(300, others, float)
    weights[[7, 8, 9]] = 1
    assert set(fastsum.subset(planted([150, 150])[0], k=3, weights=weights).rows) == {7, 8, 9}


def test_a_word_that_the_sample_misses_still_gives_the_size(small_samples):
    assert len(fastsum.subset(["the"] * 299 + ["flood"], k=2).rows) == 2
