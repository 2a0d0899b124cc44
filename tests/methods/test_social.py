import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.reference.scores import crowd_expert_scores, retweet_scores

counts = st.none() | st.integers(0, 5) | st.integers(0, 10**8)


def table(texts, followers, retweets):
    return pa.table({"text": texts, "followers": pa.array(followers, "int64"), "retweets": pa.array(retweets, "int64")})


@given(st.lists(st.tuples(counts, counts), max_size=20), st.floats(0, 1), st.floats(1, 3), st.floats(0.1, 1))
def test_scores_match_the_reference(pairs, eta, phi, gamma):
    followers, retweets = zip((0, None), *pairs, strict=True)
    found = fastsum.social_scores(table(["a"] * len(followers), followers, retweets), eta=eta, phi=phi, gamma=gamma)
    expected = np.multiply(crowd_expert_scores(followers, eta, phi), retweet_scores(retweets, gamma))
    assert found == pytest.approx(expected, abs=1e-9)


def test_an_example_worked_by_hand():
    # Followers 1, 3, 7:  Σ ln(1 + x) = 6 ln 2, so F = 1 - exp(-1/2), 1 - exp(-1), 1 - exp(-3/2) = .3935, .6321, .7769.
    #   With η = 0.6 the last is the expert: u = .3670, .2899, ln 1.7769 = .5749.
    # Retweets 0, 0, 7:  F = 0, 0, 1 - exp(-3) = .9502, so re = |ln .4| = .9163, .9163, ln 1.3502 = .3003.
    # Of 6 words, fire is 3 (p ln 1/p = .3466), and smoke, rain and wind are 1 each (.2986).
    posts = table(["fire smoke", "fire fire rain", "wind"], [1, 3, 7], [0, 0, 7])
    weights = fastsum.social_scores(posts, eta=0.6)
    assert weights == pytest.approx([0.3363, 0.2657, 0.1726], abs=1e-4)
    # Row 1 gains .2657 (2 × .3466 + .2986) = .2635, before row 0's .3363 × .6452 = .2170. Then fire is covered.
    picks = fastsum.subset(posts, k=3, method="e-model", weights=weights)
    assert picks.rows.tolist() == [1, 0, 2]
    assert picks.scores == pytest.approx([0.2635, 0.1004, 0.0515], abs=1e-4)
    # With η = 0.9 all three are the crowd, and the last has u = .1961.
    assert fastsum.subset(posts, k=3, method="s-model").scores == pytest.approx([0.2635, 0.1004, 0.0176], abs=1e-4)


def test_an_empty_column_scores_one_and_says_so():
    summary = fastsum.summarize(table(["fire", "rain"], [5, 9], [0, 0]), method="s-model")
    assert summary.notes == ["No post has retweets, so that score is 1 for all."]


def test_refusals():
    with pytest.raises(fastsum.InputError, match=r"s-model.*neither"):
        fastsum.subset(["fire"], method="s-model")
    with pytest.raises(fastsum.InputError, match="eta"):
        fastsum.social_scores(table(["a"], [1], [1]), eta=2)


def test_counts_below_zero_count_as_zero(caplog):
    below, zero = (fastsum.social_scores(table(["a", "b"], [1, 9], [least, 5])) for least in (-3, 0))
    assert below.tolist() == zero.tolist()
    assert "below 0" in caplog.text
