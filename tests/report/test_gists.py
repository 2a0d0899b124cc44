import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsum.atlas import gists
from fastsum.kernels.sparse import Csr
from fastsum.methods.digest import LEAST_GAIN
from fastsum.reference import atlas as reference
from fastsum.topic_model.products import with_values

TERMS, STEMS, SHOWN, QUOTES = 9, 7, 3, 3


@given(st.integers(0, 10**6))
def test_the_kernel_is_its_reference(seed):
    rng = np.random.default_rng(seed)
    texts = [
        reference.Text(np.flatnonzero(rng.random(TERMS) < 0.5).tolist(), *rng.random(2), *rng.integers([0, -1], [9, 3]))
        for _ in range(14)
    ]
    rows, *columns = zip(*texts, strict=True)
    matrix = Csr(np.cumsum([0, *map(len, rows)]), np.concatenate(rows).astype(np.int32), np.empty(0))
    factors, shares = rng.random(TERMS) * (rng.random(TERMS) < 0.9), rng.random((2, TERMS)) / 2
    members = [np.flatnonzero(rng.random(len(texts)) < share) for share in (0.9, 0, 0.2, 0.6)]
    groups = gists.Groups(np.cumsum([0, *map(len, members)]), np.concatenate(members), np.arange(4) % 2, shares)
    found = gists.Found(np.full((4, SHOWN), -1, np.int32), np.zeros((4, SHOWN)), np.full((4, QUOTES), -1))
    scratch = np.zeros(TERMS), np.zeros(TERMS, np.int32), np.zeros(TERMS, np.int32)
    sample = gists.Texts(with_values(matrix), STEMS, factors, 0.5, *map(np.array, columns))
    gists.describe_groups(sample, groups, *scratch, found)

    for number, own in enumerate(members):
        group = [texts[text] for text in own]
        scores = reference.term_scores(group, shares[number % 2], factors, gists.FEWEST_TEXTS)
        best = sorted(scores, key=lambda term: -scores[term])[:SHOWN]
        assert found.terms[number].tolist() == best + [-1] * (SHOWN - len(best))
        assert found.scores[number, : len(best)] == pytest.approx([scores[term] for term in best])
        stems = {term: score for term, score in scores.items() if term < STEMS}
        picks = own[reference.quotes(group, stems, QUOTES, LEAST_GAIN, 0.5, gists.SAME_AUTHOR)].tolist()
        assert found.quotes[number].tolist() == picks + [-1] * (QUOTES - len(picks))
