import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import fastsum
from fastsum.greedy import engine
from fastsum.reference.greedy import lazy_greedy, plain_greedy
from fastsum.reference.scores import entropy_weights

COLUMNS = 8
numbers = st.sampled_from([0.0, 0.1, 0.5, 1.0, 1.0, 2.0, 3.0]) | st.floats(0, 5)
rows = st.lists(st.dictionaries(st.integers(0, COLUMNS - 1), numbers, max_size=5), min_size=1, max_size=8)
curves = st.just([1.0, 0.0]) | st.lists(numbers, min_size=1, max_size=4).map(lambda c: sorted(c, reverse=True))


def to_matrix(dicts, columns=COLUMNS):
    indptr = np.cumsum([0, *map(len, dicts)])
    indices, data = [w for row in dicts for w in row], [n for row in dicts for n in row.values()]
    return sparse.csr_array((np.array(data, float), np.array(indices, np.int32), indptr), shape=(len(dicts), columns))


def random_rows(count, columns, seed):
    rng = np.random.default_rng(seed)
    words = (rng.pareto(0.7, rng.integers(7)).astype(int) % columns for _ in range(count))
    different = [dict(zip(*map(np.ndarray.tolist, np.unique(w, return_counts=True)), strict=True)) for w in words]
    return [different[i] for i in rng.integers(count, size=count)]


def as_lists(picks):
    return picks.rows.tolist(), picks.gains.tolist()


@given(rows, st.data(), st.integers(1, 45), st.lists(numbers, min_size=COLUMNS, max_size=COLUMNS), curves)
def test_picks_are_plain_greedy_s(different, data, k, weights, curve):
    dicts = data.draw(st.lists(st.sampled_from(different), max_size=40))
    scale = data.draw(st.none() | st.lists(numbers, min_size=len(dicts), max_size=len(dicts)))
    earlier = data.draw(st.lists(st.integers(0, len(dicts) - 1), max_size=3)) if dicts else []
    expected = plain_greedy(dicts, k, weights, scale, curve, earlier)
    assert lazy_greedy(dicts, k, weights, scale, curve, earlier) == expected
    picks = fastsum.select(
        to_matrix(dicts), k, word_weights=weights, row_weights=scale, saturation=curve, given=earlier
    )
    assert as_lists(picks) == expected


@pytest.mark.parametrize(
    ("threads", "saturation", "weighted", "k"),
    [(1, 0, False, 700), (1, 0, True, 150), (3, 0, False, 15), (3, 0.5, True, 60)],
)
def test_shared_passes_and_the_word_index_change_no_pick(monkeypatch, threads, saturation, weighted, k):
    monkeypatch.setattr(engine, "BLOCK", 50)
    dicts = random_rows(800, 300, seed=k)
    weights = entropy_weights(dicts, 300)
    scale = np.random.default_rng(1).integers(4, size=800) / 3 if weighted else None
    with fastsum.threads(threads):
        picks = fastsum.select(to_matrix(dicts, 300), k, word_weights=weights, row_weights=scale, saturation=saturation)
    assert as_lists(picks) == lazy_greedy(dicts, k, weights, scale, [saturation**n for n in range(k + 1)])


@pytest.mark.compiled
@pytest.mark.parametrize("threads", [1, 4])
def test_a_matrix_of_many_blocks(threads):
    dicts = random_rows(100_000, 5000, seed=0)
    matrix, worth = to_matrix(dicts, 5000), np.array(entropy_weights(dicts, 5000))
    with fastsum.threads(threads):
        picks = fastsum.select(matrix, 300, word_weights=worth)
    for row, gain in zip(*picks, strict=True):
        gains = matrix @ worth
        assert (row, gain) == (gains.argmax(), pytest.approx(gains.max()))
        worth[list(dicts[row])] = 0


@pytest.mark.compiled
def test_all_copies_take_linear_time():
    picks = fastsum.select(sparse.csr_array(np.ones((200_000, 2))), 100_000)
    assert picks.rows.tolist() == list(range(100_000))


def test_default_weights_are_the_e_model_s():
    dicts = random_rows(60, 20, seed=3)
    assert (
        fastsum.select(to_matrix(dicts, 20), 9).rows.tolist() == plain_greedy(dicts, 9, entropy_weights(dicts, 20))[0]
    )


def test_going_on_from_given_picks_equals_one_call():
    matrix = to_matrix(random_rows(80, 40, seed=4), 40)
    first = fastsum.select(matrix, 3, saturation=0.5).rows
    rest = fastsum.select(matrix, 4, saturation=0.5, given=first).rows
    assert [*first, *rest] == fastsum.select(matrix, 7, saturation=0.5).rows.tolist()


def test_every_spelling_of_a_matrix_gives_the_same_picks():
    clean = sparse.csr_array(np.array([[2, 0, 1], [0, 1, 1], [1, 1, 0], [0, 0, 0]], np.int32))
    messy = sparse.csr_array(([1, 1, 1, 0, 1, 1, 1, 1, 0], [2, 0, 0, 1, 2, 1, 1, 0, 2], [0, 4, 6, 8, 9]), shape=(4, 3))
    wide = clean.copy()
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    before = messy.indices.copy()
    for matrix in (clean, messy, wide, sparse.csr_matrix(clean), clean.astype(np.uint8)):
        assert as_lists(fastsum.select(matrix, 9, word_weights=[1, 2, 3])) == ([0, 1, 2, 3], [5, 2, 3, 0])
    assert (messy.indices == before).all()


def broken(**parts):
    matrix = sparse.csr_array(np.eye(2))
    for name, values in parts.items():
        setattr(matrix, name, np.array(values))
    return matrix


@pytest.mark.parametrize(
    ("matrix", "options", "cause"),
    [
        (np.eye(2), {}, "CSR matrix"),
        (sparse.csc_array(np.eye(2)), {}, "CSR matrix"),
        (broken(data=[1j, 1]), {}, "real values"),
        (broken(indices=[0, 2]), {}, "outside"),
        (broken(indices=[-1, 2**32]), {}, "outside"),
        (broken(indptr=[0, 2, 1]), {}, "indptr"),
        (broken(indptr=[0, 1, 3]), {}, "indptr"),
        (broken(data=[1, np.nan]), {}, "finite"),
        (broken(data=[1.0, -1]), {}, "negative"),
        (broken(), {"k": 0}, "at least 1"),
        (broken(), {"word_weights": [1]}, "each column"),
        (broken(), {"word_weights": ["a", "b"]}, "numbers"),
        (broken(), {"word_weights": [1, np.nan]}, "nan for column 1"),
        (broken(), {"row_weights": [-1, 1]}, "-1.0 for row 0"),
        (broken(), {"given": [2]}, "row numbers"),
        (broken(), {"saturation": 2}, "share from 0 to 1"),
        (broken(), {"saturation": [0.5, 1]}, "never rises"),
    ],
)
def test_refusals(matrix, options, cause):
    with pytest.raises(fastsum.InputError, match=cause):
        fastsum.select(matrix, **{"k": 1, **options})
