"""The batch jobs beside the fastest peers."""

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import CountVectorizer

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


@pytest.mark.parametrize("min_df", [1, 5])
def test_vectorizer_with_pairs(race, posts, min_df):
    texts, options = posts["text"].fill_null("").to_pylist(), {"ngram_range": (1, 2), "min_df": min_df}
    matrix = race(
        lambda: fastsum.Vectorizer(**options).fit_transform(texts),
        scikit_learn=lambda: CountVectorizer(stop_words="english", **options).fit_transform(texts),
    )
    assert matrix.shape[0] == len(posts)


@pytest.mark.parametrize("longest", [1, 2])
def test_vectorizer_on_one_post_at_a_time(race, posts, longest):
    texts = posts["text"][:22_000].fill_null("").to_pylist()
    known, new = texts[:-2000], texts[-2000:]
    ours = fastsum.Vectorizer(ngram_range=(1, longest)).fit(known)
    theirs = CountVectorizer(ngram_range=(1, longest), stop_words="english").fit(known)
    rows = race(
        lambda: [ours.transform([text]) for text in new],
        scikit_learn=lambda: [theirs.transform([text]) for text in new],
    )
    assert len(rows) == len(new)


def test_vectorize_one_post_with_a_vocabulary(race, posts):
    words, post = fastsum.vectorize(posts)[1], posts["text"].drop_null()[:1].to_pylist()
    matrix, _ = race(
        lambda: fastsum.vectorize(post, vocabulary=words),
        scikit_learn=lambda: CountVectorizer(vocabulary=words).transform(post),
    )
    assert matrix.shape == (1, len(words))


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
