"""The batch jobs beside the fastest peers."""

import numpy as np
import polars as pl
import pytest

import fastsum
from benchmarks import peers
from benchmarks.conftest import seconds

APRICOT_ROWS = 20_000  # it compiles on every fit, and may not finish 100,000 rows


@pytest.fixture(scope="session")
def matrix(posts):
    return fastsum.vectorize(posts)[0]


@pytest.fixture(scope="session")
def pipeline_seconds(posts_file):
    return seconds(lambda: peers.polars_and_submodlib(posts_file, 0.02))


def test_vectorize(race, posts):
    texts, frame = posts["text"].fill_null("").to_pylist(), pl.from_arrow(posts.select(["text"])).lazy()
    matrix, _ = race(
        lambda: fastsum.vectorize(posts),
        scikit_learn=lambda: peers.scikit_learn_counts(texts),
        polars=lambda: peers.polars_counts(frame),
    )
    assert matrix.shape[0] == len(posts)


def test_select(race, matrix):
    weights, k, sets = peers.entropy(matrix), matrix.shape[0] // 50, matrix.sign()
    their_seconds, their_rows = peers.submodlib_optimizer(sets, weights, k)
    picks = race(lambda: fastsum.select(sets, k, word_weights=weights), submodlib=their_seconds)
    ours, theirs = (weights[np.unique(sets[rows].indices)].sum() for rows in (picks.rows, their_rows))
    assert ours >= 0.9999 * theirs


def test_select_beside_apricot(race, matrix):
    apricot = pytest.importorskip("apricot")
    from scipy.sparse import csr_matrix

    sets = csr_matrix(matrix[:APRICOT_ROWS].sign().astype(float))
    k, model = sets.shape[0] // 50, apricot.MaxCoverageSelection(sets.shape[0] // 50, optimizer="lazy")
    picks = race(lambda: fastsum.select(sets, k, word_weights=np.ones(sets.shape[1])), apricot=lambda: model.fit(sets))
    assert len(picks.rows) == k


@pytest.mark.parametrize("method", ["e-model", "topics"])
def test_file_to_subset(race, posts_file, pipeline_seconds, method):
    assert race(lambda: fastsum.subset(posts_file, 0.02, method=method).texts, polars_submodlib=pipeline_seconds)


def test_file_to_summary(race, posts_file, pipeline_seconds):
    assert len(race(lambda: fastsum.summarize(posts_file).to_arrow(), polars_submodlib=pipeline_seconds)) == 10
