"""The stream's kernels against their references."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.clusters import live
from fastsum.clusters.focus_sets import REMAINDER_WORDS, PartList, condense_cells, find_cells, focus_posts
from fastsum.clusters.tcv import Rules, new_clusters
from fastsum.corpus.live_vocabulary import TokenBatch
from fastsum.corpus.tf_idf import tf_idf
from fastsum.io import SCHEMA
from fastsum.kernels import Tokens
from fastsum.kernels.sparse import Csr
from fastsum.methods.graphs import page_rank
from fastsum.methods.tcv_rank import rank_focus_posts
from fastsum.reference import pyramid as paper
from fastsum.reference import tcv as reference
from fastsum.reference import tcv_rank as ranking
from fastsum.stream import pyramid as frame
from tests.stream.samples import random_vectors, row_of, to_csr

seeds = st.integers(0, 2**32)


@pytest.fixture(autouse=True, scope="module")
def little_room():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(live, "MAX_ENTRIES", 8)
        yield


@given(
    seeds, st.integers(2, 12), st.integers(3, 60), st.sampled_from([5.0, 30.0, np.inf]), st.sampled_from([0.07, 0.8])
)
def test_clusters_match_the_reference(seed, most, words, horizon, beta):
    rng, vectors = np.random.default_rng(seed), random_vectors(seed, 100, words, shortest=0, longest=6)
    vectors = [vector if len(vector) != 1 else {} for vector in vectors]  # posts of one word would tie
    times, weights = np.arange(100) + rng.normal(0, 5, 100), rng.uniform(0.1, 3, 100)
    rules = Rules(most, horizon, beta, least_cosine=0.3)
    ours, theirs = live.LiveClusters(rules), reference.Clusters(*rules)

    ids = ours.add(to_csr(vectors), words, times, weights)
    assert ids.tolist() == list(map(theirs.add, vectors, times, weights))
    assert ours.lineage().resolve(ids).tolist() == list(map(theirs.resolve, ids))
    assert np.flatnonzero(ours.tcvs["n"]).tolist() == [slot + 1 for slot in sorted(theirs.live)]
    wsum, unit = ours.sums()
    for slot, tcv in theirs.live.items():
        found = ours.tcvs[slot + 1][["id", "n", "dot", "time_sum", "time_squares", "newest"]].tolist()
        product = reference.dot(tcv.wsum_v, tcv.sum_v)
        assert found == pytest.approx((tcv.id, tcv.n, product, tcv.time_sum, tcv.time_squares, tcv.newest), rel=1e-5)
        assert row_of(wsum, slot + 1) == pytest.approx(tcv.wsum_v, rel=1e-5)
        assert row_of(wsum._replace(data=unit), slot + 1) == pytest.approx(tcv.sum_v, rel=1e-5)


def test_one_cluster_is_refused():
    with pytest.raises(ValueError, match="at least 2"):
        new_clusters(Rules(1), 10)


def test_pruning_keeps_the_heaviest_words_and_true_norms(monkeypatch):
    monkeypatch.setattr(live, "MAX_ENTRIES", 64)
    clusters = live.LiveClusters(Rules(2))
    vectors = [{0: 9.0, 1: 8.0, 2: 7.0, 3: 6.0, word: 1.0} for word in range(4, 104)]
    clusters.add(to_csr(vectors), 104, np.zeros(100), np.ones(100))
    clusters.prune()
    assert row_of(clusters.sums().wsum, 1) == {0: 900, 1: 800, 2: 700, 3: 600}
    assert clusters.state()["scales"][1] == pytest.approx(1 / np.linalg.norm([900, 800, 700, 600]))


@given(st.lists(st.lists(st.integers(0, 5), max_size=12), max_size=5))
def test_vectors_match_the_reference(posts):
    idf, counts = np.arange(1.0, 7.0), to_csr([dict(sorted(Counter(post).items())) for post in posts])
    vectors = tf_idf(counts._replace(data=counts.data.astype(np.int32)), idf, logarithmic=True, dtype=np.float32)
    for row, post in enumerate(posts):
        assert row_of(vectors, row) == pytest.approx(reference.tf_idf(post, idf.tolist()))


@given(seeds, st.integers(1, 60), st.integers(2, 40), st.integers(1, 6))
def test_focus_sets_match_the_reference(seed, count, words, quota):
    rng, vectors = np.random.default_rng(seed), random_vectors(seed, count, words)
    parts, cluster = PartList(to_csr(vectors)), rng.integers(-1, 2, count)
    records = parts.records
    records["row"] = np.where(rng.random(count) < 0.8, np.arange(count), -1)
    records["n"], records["weight"] = rng.integers(1, 4, count), rng.uniform(0.1, 3, count)
    records["oldest"] = records["newest"] = rng.integers(100, size=count)
    records["text"] = rng.integers(2, size=count)
    cells = find_cells(parts, np.arange(count), np.zeros(count, np.int64), cluster)
    out = condense_cells(parts, cells, np.full(len(cells.sizes), quota), words)

    for number in set(cluster):
        members, found = np.flatnonzero(cluster == number), np.flatnonzero(out.records["cluster"] == number)
        given_parts = [
            paper.Part(records["row"][i], vectors[i], *records[i][["n", "weight", "text"]].tolist()) for i in members
        ]
        for at, part in zip(found, paper.condense(given_parts, quota, REMAINDER_WORDS), strict=True):
            assert out.records[at][["row", "n", "weight"]].tolist() == pytest.approx((part.row, part.n, part.weight))
            assert row_of(out.vectors, at) == pytest.approx(part.vector, rel=1e-5)
        assert out.records["oldest"][found].min() == records["oldest"][members].min()
        assert out.records["newest"][found].max() == records["newest"][members].max()
    focus, counts = focus_posts(out.records)
    assert counts.sum() == records["n"][np.isin(cluster, out.records["cluster"][focus])].sum()


def test_the_papers_example_of_kept_ticks():
    orders = [81], [54, 27], [72, 63, 45, 36, 18, 9], [84, 78, 75, 69, 66, 60, 57, 51, 48, 42]
    newest = [86, 85, 83, 82, 80, 79, 77, 76, 74, 73]
    assert frame.kept_ticks(86, 2, 3).tolist() == sorted(tick for order in (*orders, newest) for tick in order)


@given(st.integers(1, 150), st.integers(1, 3), st.integers(2, 3))
def test_kept_ticks_match_the_reference(now, detail, alpha):
    theirs = paper.Pyramid(detail, alpha)
    for tick in range(1, now + 1):
        theirs.store(tick, reference.Clusters())
    ticks = frame.kept_ticks(now, detail, alpha)
    assert ticks.tolist() == sorted(theirs.snapshots)
    assert all(np.abs(ticks - moment).min() <= (now - moment) / alpha ** (detail - 1) for moment in range(1, now + 1))


@pytest.mark.parametrize("seed", range(4))
def test_added_spans_equal_subtracted_snapshots(seed, monkeypatch):
    monkeypatch.setattr(frame, "FOCUS_PLACES", 1)
    monkeypatch.setattr(frame, "MIN_PLACES_PER_SPAN", 2)
    monkeypatch.setattr(frame, "_YEAR_ONE", 0)
    rules, words, last = Rules(5, least_cosine=0.5), REMAINDER_WORDS, 40
    clusters, ours = live.LiveClusters(rules), frame.Pyramid(tick=1, detail=1, max_cells=5)
    plain, theirs = reference.Clusters(*rules), paper.Pyramid(1)
    idf = np.random.default_rng(seed).uniform(1, 4, words).astype(np.float32).tolist()
    for tick in range(1, last + 1):
        theirs.store(tick, plain)
        vectors = [{word: idf[word] for word in vector} for vector in random_vectors([seed, tick], 4, words, 5, 3)]
        vectors = vectors if tick < last else [{}] * 4
        for vector in vectors:
            plain.add(vector)
        ids = clusters.add(to_csr(vectors), words, np.zeros(4), np.ones(4))
        posts = pa.table([pa.nulls(4, kind) for kind in SCHEMA.types], SCHEMA)
        batch = TokenBatch._make([None] * len(TokenBatch._fields))._replace(
            tokens=Tokens(*to_csr(vectors)[:2]), posts=posts
        )
        batch = batch._replace(times=np.full(4, tick), weights=np.ones(4), rows=4 * tick + np.arange(4))
        ours.add(batch, to_csr(vectors), ids)
        if tick % 8 == 0:
            ours.fold(clusters.lineage(), words)

    assert ours.parts.size < 4 * last
    for since in sorted(theirs.snapshots)[:-1]:
        cells, expected = ours.cells(ours.between(since, last), clusters.lineage()), theirs.between(since, last)
        assert dict(zip(cells.clusters, cells.sizes, strict=True)) == {n: tcv.n for n, tcv in expected.items()}
        for number, members in zip(cells.clusters, np.split(cells.members, cells.starts[1:-1]), strict=True):
            wsum = dict.fromkeys(range(words), 0.0)
            for part in members:
                reference.add_to(wsum, row_of(ours.parts.vectors, part), ours.parts.records["weight"][part])
            assert wsum == pytest.approx({word: expected[number].wsum_v.get(word, 0) for word in wsum}, abs=1e-3)


@given(seeds, st.integers(1, 25), st.integers(1, 12))
def test_tcv_rank_matches_the_reference(seed, count, k):
    rng, vectors = np.random.default_rng(seed), random_vectors(seed, count, 30, 8, 4)
    clusters, counts = rng.integers(4, size=count), rng.integers(1, 1000, count)
    picks = rank_focus_posts(to_csr(vectors), np.arange(count), clusters, counts, k)
    expected = ranking.tcv_rank(vectors, clusters.tolist(), counts.tolist(), k, ties=picks.rows.tolist())
    assert picks.rows.tolist() == [row for row, _ in expected]
    assert picks.gains == pytest.approx([score for _, score in expected], abs=1e-5)
    assert len(set(clusters[picks.rows])) == min(k, len(set(clusters)))


@given(seeds, st.integers(1, 20))
def test_page_rank_matches_the_reference(seed, nodes):
    links = random_vectors(seed, nodes, nodes)
    assert page_rank(to_csr(links)) == pytest.approx(ranking.page_rank(links), abs=1e-8)
    unweighted = Csr(*to_csr(links)[:2], np.empty(0))
    assert page_rank(unweighted) == pytest.approx(ranking.page_rank([dict.fromkeys(row, 1) for row in links]), abs=1e-8)


def test_user_rank_takes_pairs_arrays_and_tables():
    edges = [(1, 2), (3, 2), (2, 1), (3, 1), (3, 1)]
    ranks = fastsum.user_rank(edges)
    expected = ranking.page_rank([{1: 1}, {0: 1}, {1: 1, 0: 2}])
    assert ranks == pytest.approx({user + 1: 3 * rank for user, rank in enumerate(expected)})
    assert fastsum.user_rank(np.array(edges)) == ranks
    table = pa.table(
        {"from": ["1", "3", "2", "3"], "to": pa.array(list("2211")).dictionary_encode(), "n": [1, 1, 1, 2]}
    )
    assert fastsum.user_rank(table) == pytest.approx({str(user): rank for user, rank in ranks.items()})
    assert fastsum.user_rank([]) == {}


@pytest.mark.parametrize(
    "edges", ["ab", ["ab"], {"a": "b"}, 3, [(1,)], [(1, 2), (1,)], [(1, "a")], [("a", None), ("a", "b")], [(1, 2, -1)]]
)
def test_user_rank_refuses_other_shapes(edges):
    with pytest.raises(fastsum.InputError, match="edge"):
        fastsum.user_rank(edges)
