"""The kernels of the sample, the topic model and the digest, against their references."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsum._jit.intrinsics import mix
from fastsum.corpus.lookup import positions
from fastsum.corpus.prefixes import longest_versions
from fastsum.corpus.sample import rank_texts
from fastsum.greedy.engine import Selection
from fastsum.kernels.heap import new_heap
from fastsum.kernels.numbering import numbered
from fastsum.kernels.sparse import Csr, Tokens, frozen
from fastsum.reference import digest, near_copies
from fastsum.reference import topic_model as reference
from fastsum.text.form import read_form
from fastsum.text.stems import stems_of
from fastsum.topic_model import products, word_vectors
from fastsum.topic_model.clauses import ClauseTarget, choose_clauses
from fastsum.topic_model.clustering import average_linkage, choose_seeds, members_of, merge_down
from fastsum.topic_model.key_words import KeyTerms, Scoring, TextGroups, score_groups
from fastsum.topic_model.quotes import GainModel, choose_texts
from fastsum.topic_model.repetition import match_leaders
from fastsum.topic_model.table import Table

WORDS = 9
seeds = st.integers(0, 1000).map(np.random.default_rng)
posts = st.lists(st.lists(st.integers(0, WORDS - 1), max_size=7), min_size=1, max_size=12)
sets = posts.map(lambda rows: [sorted(set(row)) for row in rows])


def tokens(rows):
    return Tokens(np.cumsum([0, *map(len, rows)]), np.array([word for row in rows for word in row], np.int32))


def matrix(rows, values=None):
    return products.with_values(Csr(*tokens(rows), None), values)


@given(st.lists(st.sampled_from([0, 3, 5, 2**62, 77, 2**40, 12345]), max_size=30), st.integers(1, 8), st.integers(0, 3))
def test_the_sample_is_a_priority_sample(hashes, size, seed):
    rank_texts(np.sort(np.array(hashes, np.int64)), seed, heap := new_heap(size))
    expected = digest.priority_sample(hashes, size, lambda value: mix(value, seed) + 1)
    assert sorted(heap.items[: heap.size[0]]) == sorted(expected)


@given(st.lists(st.integers(0, 20)), st.lists(st.integers(0, 20)))
def test_values_are_found_and_numbered(values, known):
    values, known = ([value << 40 for value in some] for some in (values, known))
    found = positions(np.array(values, np.int64), np.array(known, np.int64))
    assert found.tolist() == [known.index(value) if value in known else -1 for value in values]
    numbers, different = numbered(np.array(values, np.int64))
    assert (different.tolist(), different[numbers].tolist()) == (list(dict.fromkeys(values)), values)


pieces = [
    "RT ",
    "@a",
    ": ",
    " ",
    "#b",
    "?",
    "！",
    "[",
    "$",
    "http://t.co/x",
    "…",
    "...",
    "LOUD",
    "é",
    "word " * 9,
    ":/",
]


@given(st.lists(st.lists(st.sampled_from(pieces), max_size=9).map("".join), min_size=1, max_size=6))
def test_the_form_of_a_text(texts):
    found = read_form(pa.chunked_array([texts[:1], texts[1:]], pa.string()))
    assert list(zip(*(part.tolist() for part in found), strict=True)) == list(map(digest.form, texts))


@given(st.lists(st.lists(st.sampled_from([0, 0, 0, 0, 1]), max_size=10), min_size=1, max_size=25), st.integers(1, 3))
def test_the_whole_version_of_a_cut_post(rows, step):
    everyone, among = np.arange(len(rows)), np.arange(0, len(rows), step)
    expected = [digest.longest_version(rows, row, among) for row in everyone]
    assert longest_versions(tokens(rows), everyone, among).tolist() == expected


def test_stems_follow_the_language():
    assert stems_of(pa.array(["floods", "river", "flooding"]), "en").to_pylist() == ["flood", "river", "flood"]
    assert stems_of(pa.array(["vecinos", "vecinas", "obra"]), "es").to_pylist() == ["vecin", "vecin", "obra"]
    assert stems_of(pa.array(["洪水", "floods"]), "zh").to_pylist() == ["洪水", "floods"]


@given(sets, seeds, st.sampled_from([1, 16, 21, 48, 64, 96]))
def test_products(rows, rng, width):
    sparse = matrix(rows, rng.random(sum(map(len, rows))))
    plain = [
        dict(zip(row, sparse.data[at:].tolist(), strict=False)) for row, at in zip(rows, sparse.indptr, strict=False)
    ]
    table, labels = rng.random((WORDS, width)), rng.integers(-1, width, len(rows), np.int32)
    expected = np.array(reference.product(plain, table.tolist()))
    assert products.product(sparse, table) == pytest.approx(expected, rel=1e-5)

    columns = [{at: row[word] for at, row in enumerate(plain) if word in row} for word in range(WORDS)]
    members = (labels[:, None] == np.arange(width)) * (weights := rng.random(len(rows)))[:, None]
    sums = np.array(reference.product(columns, members.tolist()))
    assert products.sums_by_label(sparse, labels, weights, (WORDS, width)) == pytest.approx(sums, rel=1e-5)
    assert products.product(products.transposed(sparse, WORDS), members) == pytest.approx(sums, rel=1e-5)


def test_word_vectors_are_the_leading_singular_vectors(monkeypatch):
    monkeypatch.setattr(word_vectors, "_PASSES", 20)
    rng = np.random.default_rng(0)
    rows = [
        sorted({*rng.choice(3, 2, replace=False) + 3 * (n % 3), *[n % 9] * (n % 7 == 0), 3 * (n % 3)})
        for n in range(60)
    ]
    ones = matrix(rows)
    vectors = word_vectors.word_vectors(ones, products.transposed(ones, WORDS), 2, rng)
    axes, values, _ = np.linalg.svd(reference.association(rows, WORDS))
    expected = products.unit_rows(axes[:, :2] * values[:2])
    assert vectors @ vectors.T == pytest.approx(expected @ expected.T, abs=0.02)


@given(st.integers(8, 20), st.integers(1, 4), seeds)
def test_seeds(count, k, rng):
    vectors = products.unit_rows(rng.normal(size=(count, 5))).astype(np.float32)
    weights, draws, found = products.floats(rng.random(count)), rng.random((k, 3)), np.empty(k, np.int64)
    choose_seeds(products.floats(vectors.T), weights, draws, np.zeros((3, count), np.float32), found)
    assert found.tolist() == reference.seeds(vectors.tolist(), weights.tolist(), draws.tolist())


@given(st.integers(1, 9), st.integers(1, 9), seeds)
def test_merging(count, k, rng):
    sums = rng.normal(size=(count, 4))
    clusters = members_of(merge_down(sums @ sums.T, k))
    assert [cluster.tolist() for cluster in clusters] == reference.merge(sums.tolist(), k)


@given(st.integers(0, 9), st.sampled_from([0.2, 0.5, 0.8]), seeds)
def test_average_linkage(count, min_likeness, rng):
    halves = rng.random((count, count)) / 2
    likeness = halves + halves.T
    sizes = 1 + rng.integers(0, 5, count)
    clusters = members_of(average_linkage(likeness, sizes, min_likeness))
    assert [cluster.tolist() for cluster in clusters] == reference.average_linkage(likeness, sizes, min_likeness)


@given(sets, seeds, st.integers(1, 4))
def test_clauses(rows, rng, most):
    labels = rng.integers(-1, 2, len(rows), np.int32)
    weights = rng.integers(1, 1 << 20, len(rows)) / (1 << 20)  # so that sums are exact
    candidates = rng.permutation(WORDS)[:6].astype(np.int32)
    preferences = rng.choice([1.125, 1.25], 6)
    cluster = ClauseTarget(labels, 1, weights, 0.375, candidates, preferences, min_gain=0.1)
    chosen = np.empty((most, 2), np.int64)
    postings = products.transposed(matrix(rows), WORDS)
    count = choose_clauses(postings, cluster, np.zeros(len(rows), np.int64), np.zeros((6, 6)), chosen)
    gains = weights * ((labels == 1) - 0.375)
    expected = reference.clauses(rows, gains, dict(zip(candidates.tolist(), preferences, strict=True)), 0.1, most)
    assert list(map(set, candidates[chosen[:count]].tolist())) == expected


@given(posts, seeds, st.sampled_from([1, 3, 17]), st.sampled_from([-np.inf, 0.5]))
def test_labelling(rows, rng, count, least):
    columns = rng.integers(-1, 6, WORDS, np.int32)
    values, weights, offsets = rng.normal(size=(6, count)), rng.integers(0, 3, 6), rng.normal(size=count)
    for row, label in zip(rows, Table.of(values, weights, offsets).label(tokens(rows), columns, least), strict=True):
        scores = reference.scores([word for word in columns[row] if word >= 0], values, weights, offsets)
        assert label == (np.argmax(scores) if scores and max(scores) >= least else -1)


@given(sets, seeds, st.integers(1, 12), st.integers(1, 2))
def test_key_scores(rows, rng, shown, min_texts):
    scored = WORDS - 2
    weights = rng.random(len(rows))
    factors = rng.random(scored) * (rng.random(scored) < 0.9)
    shares = rng.random((2, WORDS)) / 2
    members = [np.flatnonzero(rng.random(len(rows)) < share) for share in (0.9, 0, 0.2, 0.6)]
    groups = TextGroups(np.cumsum([0, *map(len, members)]), np.concatenate(members), np.arange(4) % 2)
    best = KeyTerms(np.full((4, shown), -1, np.int32), np.zeros((4, shown)))
    scoring = Scoring(matrix(rows), weights, shares, factors, min_texts)
    score_groups(scoring, groups, np.zeros(scored), *np.zeros((2, scored), np.int32), best)

    for number, group in enumerate(members):
        scores = reference.key_scores(
            [rows[at] for at in group], weights[group], shares[number % 2], factors, min_texts
        )
        ranked = sorted(scores, key=scores.get, reverse=True)[:shown]
        assert best.terms[number].tolist() == ranked + [-1] * (shown - len(ranked))
        assert best.scores[number, : len(ranked)] == pytest.approx([scores[term] for term in ranked])


@given(sets, sets, st.sampled_from([0.5, 0.8]))
def test_matching_viral_posts(rows, leaders, threshold):
    some, others = (frozen(Csr(*tokens(part), np.empty(0, np.int32))) for part in (rows, leaders))
    match_leaders(some, others, threshold, found := np.empty(len(rows), np.int32))
    near = [[near_copies.jaccard(set(row), set(leader)) >= threshold for leader in leaders] for row in rows]
    assert found.tolist() == [own.index(True) if any(own) else -1 for own in near]


@given(sets, seeds, st.integers(1, 12))
def test_the_digest_s_choice_is_plain_greedy(rows, rng, k):
    weights, merits = rng.random(WORDS), rng.random(len(rows)) * rng.integers(0, 4, len(rows))
    groups, authors = rng.integers(0, 9, len(rows)), rng.integers(-1, 3, len(rows))
    named = [None if author < 0 else author for author in authors.tolist()]
    expected = digest.choose(rows, weights.tolist(), merits.tolist(), k, groups=groups.tolist(), authors=named)
    lengths = np.ones(len(rows), np.int64)
    by_author = np.full(4, 2 - max(1, k // 5))
    choice = GainModel(matrix(rows), weights, 0.5, merits, lengths, groups, np.zeros(9, np.bool_), authors, by_author)
    picks = Selection(np.empty(k, np.int64), np.empty(k))
    count = choose_texts(choice, np.arange(len(rows)), 1 << 62, new_heap(len(rows)), picks)
    assert picks.rows[:count].tolist() == expected
