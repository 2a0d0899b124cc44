import heapq
from itertools import pairwise

import numba
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.errors import TypingError
from scipy import sparse

import fastsum
from fastsum import kernels
from fastsum._jit import intrinsics as machine
from fastsum.corpus.copies import first_copies
from fastsum.io import values
from fastsum.kernels.rows import take_rows
from fastsum.kernels.sparse import survey_rows
from fastsum.reference.greedy import plain_greedy
from fastsum.reference.text import tokenize
from fastsum.text.hashtags import find_hashtags
from fastsum.text.tokenizer import Tokenizer

FAR = 2**31 + 5
steps = st.lists(
    st.tuples(st.sampled_from(["push", "pop", "replace"]), st.integers(0, 4).map(float), st.integers(0, 9))
)
rows = st.lists(st.sets(st.integers(0, 129), max_size=4).map(sorted), max_size=12)


def flat(lists):
    return np.cumsum([0, *map(len, lists)]), np.array([item for items in lists for item in items], np.int32)


@given(steps)
def test_the_heap_matches_heapq(steps):
    heap, expected = kernels.new_heap(len(steps)), []
    for action, key, item in steps:
        if action == "push" or not expected:
            kernels.heap_push(heap, key, item)
            heapq.heappush(expected, (-key, item))
        elif action == "pop":
            assert kernels.heap_pop(heap) == heapq.heappop(expected)[1]
        else:
            kernels.heap_replace(heap, key, item)
            heapq.heapreplace(expected, (-key, item))
    assert [kernels.heap_pop(heap) for _ in range(heap.size[0])] == [item for _, item in sorted(expected)]


@given(st.sets(st.integers(0, 129)), rows)
def test_the_bitset_and_its_gain_match_a_set(covered, lists):
    bits, weights = kernels.new_bitset(130), np.arange(130.0)
    for number in covered:
        kernels.cover(bits, number)
    assert {number for number in range(130) if kernels.is_covered(bits, number)} == covered
    matrix = kernels.Csr(*flat(lists), np.empty(0))
    gains = [kernels.uncovered_gain(matrix, row, weights, bits) for row in range(len(lists))]
    assert gains == [sum(set(words) - covered) for words in lists]


@numba.njit
def select_in_user_code(matrix, weights, k):
    objective = kernels.new_objective(matrix, weights, np.empty(0), np.array([1.0, 0.0]))
    return kernels.lazy_greedy(objective, k)


@given(rows, st.integers(1, 14))
def test_lazy_greedy_runs_inside_a_user_s_function(lists, k):
    weights = np.arange(1.0, 131.0)
    found, gains = select_in_user_code(kernels.Csr(*flat(lists), np.empty(0)), weights, k)
    expected = plain_greedy([dict.fromkeys(words, 1) for words in lists], k, weights)
    assert list(zip(found, gains, strict=True)) == [pick for pick in zip(*expected, strict=True) if pick[1]]


@numba.njit
def instructions(data, low, high, state):
    copy, ordered = np.zeros(9, np.uint8), np.zeros(40, np.int32)
    machine.store8(copy, 1, machine.load8(data, 3))
    bits = machine.bytes_between(data, 1, low, high)
    return (
        machine.load8(copy, 1),
        bits,
        machine.count_bits(bits),
        machine.lowest_bit(bits | 1 << 62),
        machine.highest_bit(bits | 1),
        machine.mix(state, machine.load8(data, 0)),
        machine.sort_lanes(data.astype(np.int32), 2, low // 4, ordered),
        list(ordered),
        machine.lanes_reaching(data.astype(np.float64), 2, float(low)),
    )


@given(st.binary(min_size=65, max_size=65), st.integers(0, 255), st.integers(0, 255), st.integers(0, 2**63 - 1))
def test_machine_instructions_match_their_python_bodies(data, low, high, state):
    arguments = np.frombuffer(data, np.uint8), min(low, high), max(low, high), state
    assert instructions(*arguments) == getattr(instructions, "py_func", instructions)(*arguments)


@given(st.lists(st.text("ab é\u0301中@", max_size=90), max_size=6))
def test_the_public_kernels_chain_at_their_stated_sizes(texts):
    posts = [text.encode() for text in texts]
    data, offsets = np.frombuffer(b"".join(posts), np.uint8), np.cumsum([0, *map(len, posts)])
    words = kernels.Words(np.empty((len(data) + len(posts)) // 2 + 1, np.int64), np.empty(2 * len(data) + 16, np.uint8))
    indptr = np.empty(len(offsets), np.int64)
    kernels.split_posts(kernels.character_classes(), np.column_stack([offsets[:-1], offsets[1:]]), data, words, indptr)
    table, ids = kernels.new_word_table(), np.empty(indptr[-1], np.int32)
    table = kernels.with_room(table, len(words.pool))
    assert kernels.number_words(table, words, ids, True, np.empty((3, 4), np.int64)) == len(ids)
    bags = kernels.Csr(indptr.copy(), np.full(len(ids) + 33, 2**31 - 1, np.int32), np.empty(len(ids) + 33, np.int32))
    kernels.count_words(kernels.Tokens(indptr, ids), np.arange(table.size[0], dtype=np.int32), bags, bags.data.copy())
    counts = [sorted(bags.data[start:stop]) for start, stop in pairwise(bags.indptr)]
    assert [sum(row) for row in counts] == [len(tokenize(text)) for text in texts]
    clusters = kernels.grow_clusters(kernels.new_clusters(kernels.Rules(), 1), table.size[0], len(ids))
    found, ones = np.empty(len(posts), np.int64), np.ones(len(posts))
    assert kernels.add_posts(clusters, bags._replace(data=bags.data.astype(np.float32)), ones, ones, found, 0) == len(
        posts
    )
    assert (found >= 0).tolist() == list(map(bool, counts))


@pytest.mark.compiled
def test_arrays_of_the_wrong_kind_are_refused():
    tokens, wide = kernels.Tokens(np.array([0, 2]), np.int32([1, 0])), np.zeros(40, np.int64)
    with pytest.raises(TypingError, match="must be a contiguous 1-D array of int32"):
        kernels.count_words(tokens, np.int32([0, 1]), kernels.Csr(wide[:2].copy(), wide, wide.copy()), wide.copy())
    store = numba.njit(lambda data: machine.store8(data, 0, 1))
    for data in (np.zeros(16, np.uint8)[::2], np.frombuffer(bytes(8), np.uint8), np.zeros(8)):
        with pytest.raises(TypingError, match="contiguous, writable 1-D array of uint8"):
            store(data)


@numba.njit
def count_in_user_code(classes, offsets, data, table, columns):
    words, indptr = kernels.split_strings(classes, offsets, data)
    return kernels.count_tokens(kernels.Tokens(indptr, kernels.find_words(table, words)), columns)


def test_the_allocating_forms_chain_from_arrow_to_scipy():
    buffers = kernels.string_buffers(pa.chunked_array([["skipped", "Fog fog horn"], [None, "horn"]])[1:])
    words, indptr = kernels.split_strings(kernels.character_classes(), *buffers)
    assert kernels.words_to_arrow(words).to_pylist() == ["fog", "fog", "horn", "horn"]
    table, ids = kernels.add_words(kernels.new_word_table(), words)
    assert kernels.find_words(table, kernels.words_from_arrow(pa.array(["horn", "rain"]))).tolist() == [1, -1]
    columns = np.int32([0, 1])
    compiled = count_in_user_code(kernels.character_classes(), *buffers, table, columns)
    for counts in (kernels.count_tokens(kernels.Tokens(indptr, ids), columns), compiled):
        assert kernels.to_scipy(counts, 2).toarray().tolist() == [[2, 1], [0, 0], [0, 1]]
    unsorted = sparse.csr_array((np.ones(3), np.array([1, 0, 1]), np.array([0, 3])))
    assert [array.tolist() for array in kernels.from_scipy(unsorted)] == [[0, 2], [0, 1], [1, 2]]


def location_gain(state, row):
    similarities, nearest = state
    return np.maximum(similarities[row] - nearest, 0).sum()


def record_location(state, row):
    similarities, nearest = state
    for other in range(len(nearest)):
        nearest[other] = max(nearest[other], similarities[row, other])


compiled_gain, compiled_record = numba.njit(location_gain), numba.njit(record_location)


@numba.njit
def locate_in_user_code(state, k):
    return kernels.lazy_greedy(state, k, compiled_gain, compiled_record, len(state[1]))


@given(st.integers(0, 9), st.integers(0, 11), st.integers(0, 99))
def test_lazy_greedy_with_a_user_s_gain_is_plain_greedy(size, k, seed):
    similarities = np.random.default_rng(seed).integers(4, size=(size, size)).astype(float)
    state, left, expected = (similarities, np.zeros(size)), list(range(size)), []
    while left and len(expected) < k:
        best = max(left, key=lambda row: location_gain(state, row))
        expected.append((best, location_gain(state, best)))
        record_location(state, best)
        left.remove(best)
    for pick in (
        lambda state: kernels.lazy_greedy(state, k, location_gain, record_location, size),
        lambda state: kernels.lazy_greedy(state, k, gain=compiled_gain, record=compiled_record, rows=size),
        lambda state: locate_in_user_code(state, k),
    ):
        assert list(zip(*pick((similarities, np.zeros(size))), strict=True)) == expected


def test_lazy_greedy_refuses_a_gain_that_it_cannot_use():
    with pytest.raises(TypeError, match="together"):
        kernels.lazy_greedy(None, 1, location_gain)
    with pytest.raises(ValueError, match="NaN"):
        kernels.lazy_greedy(None, 1, lambda *_: np.nan, print, 2)


def far_array(tmp_path, last):
    """An array with these values from `FAR` on. It is a sparse file, so it takes no memory."""
    array = np.memmap(tmp_path / "far", last.dtype, "w+", shape=FAR + len(last)).view(np.ndarray)
    array[FAR:] = last
    return array


def test_entries_past_two_to_the_31(tmp_path):
    ids, indptr = far_array(tmp_path, np.int32([0, 1, 1, 2, 0, 1])), FAR + np.arange(0, 7, 2)
    matrix = kernels.Csr(indptr, ids, np.empty(0))
    assert survey_rows(matrix._replace(data=ids), 3, 0, 3) == (0, 0, 0, 3)
    found, gains = select_in_user_code(matrix, np.array([1.0, 2.0, 4.0]), 2)
    assert (found.tolist(), gains.tolist()) == ([1, 0], [6, 1])
    assert first_copies(kernels.Tokens(indptr, ids)).tolist() == [0, 1, 0]
    assert take_rows(matrix, np.array([1])).indices.tolist() == [1, 2]
    bags = kernels.Csr(indptr.copy(), np.empty(39, np.int32), np.empty(39, np.int32))
    kernels.count_words(kernels.Tokens(indptr, ids), np.int32([2, 1, -1]), bags, bags.data.copy())
    assert (bags.indptr.tolist(), bags.indices[:5].tolist()) == ([0, 2, 3, 5], [1, 2, 1, 1, 2])


def test_text_past_two_to_the_31(tmp_path):
    data = far_array(tmp_path, np.frombuffer(b"Fire here" * 20, np.uint8))
    buffers = [None, pa.py_buffer(np.array([FAR, FAR + 9])), pa.py_buffer(data)]
    tokenizer = Tokenizer()
    tokenizer.encode(pa.Array.from_buffers(pa.large_string(), 1, buffers))
    assert tokenizer.words().to_pylist() == ["fire", "here"]


def test_rows_are_taken_from_more_text_than_arrow_can_join(monkeypatch):
    many = pa.chunked_array([pa.array(["x" * 1000] * 1000)] * 2200 + [pa.array(["#fire"])])
    assert [found.tolist() for found in find_hashtags(many[-1001:])] == [["fire"], [1000]]
    assert fastsum.Corpus(pa.table({"text": many})).take(np.array([len(many) - 1, 0]))["text"][0].as_py() == "#fire"
    monkeypatch.setattr(values, "_MAX_CHUNK_BYTES", 8)
    assert values.reordered(pa.table({"a": ["one", "two"], "b": [1, 2]}), np.array([1, 0]))["a"][0].as_py() == "two"
