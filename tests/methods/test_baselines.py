from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, special
from threadpoolctl import threadpool_limits

import fastsum
from fastsum.corpus.scope import Scope
from fastsum.methods.baselines import dsdr, kl, partitions, svd
from fastsum.methods.job import Job
from fastsum.methods.registry import find_method
from fastsum.reference.groups import group_dots as reference_group_dots

BASELINES = ["random", "unigram", "cluster", "kl", "svd", "lexrank", "dsdr"]
each_baseline = pytest.mark.parametrize("method", BASELINES)
few = settings(max_examples=15)
seeds = st.integers(0, 2**16)


def random_posts(seed, count=30, words=25):
    rng = np.random.default_rng(seed)
    return [" ".join(f"w{w}" for w in rng.zipf(1.3, rng.integers(1, 9)) % words) for _ in range(count)]


def job_of(texts, **fields):
    return Job(Scope(fastsum.Corpus(texts)), None, **fields)


def random_case(seed):
    """A job with some candidates and weights, its dense counts, and each row's weight (0 for no candidate)."""
    texts, rng = random_posts(seed), np.random.default_rng(seed)
    weights, allowed = rng.uniform(0.2, 1, len(texts)), rng.permutation(len(texts)) < 20
    job = job_of(texts, candidates=np.flatnonzero(allowed), weights=weights, seed=seed)
    return job, fastsum.vectorize(texts, stop_words=None)[0].toarray(), allowed * weights / weights.max()


def tf_idf(counts):
    return counts * np.log((1 + len(counts)) / (counts > 0).sum(axis=0))


def cosines(counts):
    unit = tf_idf(counts) / np.linalg.norm(tf_idf(counts), axis=1, keepdims=True)
    return unit @ unit.T


def assert_top(picks, scores, weights):
    assert picks.gains == pytest.approx(np.sort(scores[weights > 0])[::-1][:5], rel=1e-3)
    assert picks.gains == pytest.approx(scores[picks.rows], rel=1e-3)


def assert_greedy(picks, gain, weights):
    rows = picks.rows.tolist()
    for turn, row in enumerate(rows):
        gains = {other: gain(rows[:turn], other) for other in np.flatnonzero(weights) if other not in rows[:turn]}
        assert picks.gains[turn] == pytest.approx(gains[row]) == max(gains.values())


@given(st.data())
def test_group_dots_equal_the_reference(data):
    rows, values = data.draw(st.integers(1, 6)), st.sampled_from([0.0, 0.0, 1.0, 0.5, 3.0])
    groups, matrix = (data.draw(arrays(float, shape, elements=values)) for shape in [(3, rows), (rows, 4)])
    expected = reference_group_dots(*([dict(enumerate(row)) for row in dense] for dense in (groups, matrix)))
    assert partitions.group_dots(sparse.csr_array(groups), sparse.csr_array(matrix)).tolist() == expected


@few
@given(seeds)
def test_unigram_is_the_log_likelihood(seed):
    job, counts, weights = random_case(seed)
    scores = counts @ np.log(counts.sum(axis=0) / counts.sum()) / weights.clip(1e-9)
    assert_top(find_method("unigram")(job, 5), scores, weights)


@few
@given(seeds)
def test_svd_equals_a_dense_decomposition(seed):
    job, counts, weights = random_case(seed)
    left, values, _ = np.linalg.svd(tf_idf(counts), full_matrices=False)
    lengths = np.linalg.norm((left * values)[:, values >= values[0] / 2], axis=1)
    assert_top(find_method("svd")(job, 5), lengths * weights, weights)


def test_svd_converges_where_it_keeps_few_of_the_axes():
    texts = random_posts(0, 300, 200)
    left, values, _ = np.linalg.svd(tf_idf(fastsum.vectorize(texts, stop_words=None)[0].toarray()), False)
    lengths = np.linalg.norm((left * values)[:, values >= values[0] / 2], axis=1)
    assert len(values) > 2 * svd.MAX_AXES
    assert_top(find_method("svd")(job_of(texts), 5), lengths, np.ones(300))


@few
@given(seeds)
def test_lexrank_is_the_stationary_distribution(seed):
    job, counts, weights = random_case(seed)
    walk = cosines(counts) / cosines(counts).sum(axis=0)
    ranks = np.linalg.solve(np.eye(len(walk)) - 0.85 * walk, np.full(len(walk), 0.15))
    assert_top(find_method("lexrank")(job, 5), ranks * weights, weights)


@few
@given(seeds)
def test_kl_lowers_the_divergence_most_at_each_pick(seed):
    job, counts, weights = random_case(seed)

    def divergence(rows):
        picked = counts[rows].sum(axis=0) + kl.SMOOTHING
        return special.rel_entr(counts.sum(axis=0) / counts.sum(), picked / picked.sum()).sum()

    def gain(rows, row):
        fall = divergence(rows) - divergence([*rows, row])
        return fall * weights[row] ** np.sign(fall)

    assert_greedy(find_method("kl")(job, 5), gain, weights)


@few
@given(seeds)
def test_dsdr_lowers_the_ridge_loss_most_at_each_pick(seed):
    job, counts, weights = random_case(seed)
    gram = cosines(counts)

    def explained(rows):
        return np.trace(
            gram[:, rows] @ np.linalg.solve(gram[rows][:, rows] + dsdr.RIDGE * np.eye(len(rows)), gram[rows])
        )

    def gain(rows, row):
        return weights[row] * (explained([*rows, row]) - explained(rows))

    assert_greedy(find_method("dsdr")(job, 5), gain, weights)


@few
@given(seeds)
def test_each_medoid_is_the_best_member_of_its_cluster(seed):
    job, counts, weights = random_case(seed)
    picks, similar = find_method("cluster")(job, 3), cosines(counts)
    nearest = np.where(similar[picks.rows].any(axis=0), similar[picks.rows].argmax(axis=0), -1)
    for turn, gain in enumerate(picks.gains):
        members = nearest == turn
        assert gain == pytest.approx((weights * similar[:, members].sum(axis=1))[members].max())


@pytest.mark.parametrize("method", ["cluster", "kl", "dsdr"])
def test_separate_subjects_get_a_pick_each(method):
    texts = [f"{s}a {s}b {s}c {s}d {s}e {s}f {s}{n % 2}" for s in ("flood", "vote", "goal") for n in range(10)]
    assert sorted(fastsum.subset(texts, k=3, method=method).rows // 10) == [0, 1, 2]


def test_random_draws_in_proportion_to_weight():
    job, drawn = job_of(["aa", "", "cc", "dd"], weights=np.array([1.0, 3.0, 6.0, 0.0])), Counter()
    for seed in range(1000):
        drawn.update(find_method("random")(replace(job, seed=seed), 1).rows.tolist())
    assert [drawn[row] / 1000 for row in range(4)] == pytest.approx([0.1, 0.3, 0.6, 0], abs=0.04)


@pytest.fixture
def small_limits(monkeypatch):
    """Makes a few hundred posts take the paths that sample and partition."""
    for module, limits in {
        partitions: {"MAX_PICKS": 8, "MAX_POSTS": 40, "_MIN_ELIGIBLE": 8},
        kl: {"MAX_TRIALS": 100, "MIN_WINDOW": 16},
        svd: {"MAX_POSTS": 100, "_ROWS_PER_PRODUCT": 64},
    }.items():
        for name, value in limits.items():
            monkeypatch.setattr(module, name, value)


@each_baseline
@pytest.mark.parametrize("k", [1, 30, 43, 300])
def test_samples_and_shards_give_k_candidates_on_any_threads(method, k, small_limits):
    texts, candidates = random_posts(1, 300, 150), np.arange(0, 300, 7)
    results = []
    for threads in (1, 3):
        with fastsum.threads(threads), threadpool_limits(threads):
            picks = find_method(method)(job_of(texts, candidates=candidates, seed=5), k)
        results.append((picks.rows.tolist(), picks.gains.tolist()))
    assert results[0] == results[1]
    assert len(picks.rows) == len(set(picks.rows) & set(candidates)) == min(k, len(candidates))


@each_baseline
@pytest.mark.parametrize(
    "texts",
    [["flood"], ["river flood"] * 70, ["flood", "", "the", "flood flood"], [f"w{n}" for n in range(70)]],
    ids=["one", "copies", "wordless", "unrelated"],
)
def test_degenerate_posts(method, texts):
    everything = fastsum.subset(texts, k=100, method=method)
    assert sorted(everything.rows) == list(range(len(texts)))
    assert np.isfinite(everything.scores).all()
    assert sorted(fastsum.summarize(texts, k=100, method=method).texts) == sorted(set(texts) - {""})


@each_baseline
@pytest.mark.parametrize("weights", [[0, 0, 1, 0, 1], [0, 0, 1e308, 0, 1e-10]])
def test_posts_without_weight_come_last(method, weights):
    picks = fastsum.subset(random_posts(2, 5), k=4, method=method, weights=weights)
    assert (sorted(picks.rows[:2]), len(set(picks.rows))) == ([2, 4], 4)
    assert np.isfinite(picks.scores).all()


@each_baseline
def test_a_budget_in_words_is_kept(method):
    picks = fastsum.subset(random_posts(3, 100), words=40, method=method)
    assert 30 < sum(len(text.split()) for text in picks.texts) <= 40
