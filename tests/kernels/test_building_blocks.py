import heapq

import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastsum import kernels
from fastsum.kernels import machine
from fastsum.kernels.sparse import survey_rows
from fastsum.reference.greedy import plain_greedy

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
        machine.mix(state, machine.load8(data, 0)),
        machine.sort_lanes(data.astype(np.int32), 2, low // 4, ordered),
        list(ordered),
        machine.lanes_reaching(data.astype(np.float64), 2, float(low)),
    )


@given(st.binary(min_size=65, max_size=65), st.integers(0, 255), st.integers(0, 255), st.integers(0, 2**63 - 1))
def test_machine_instructions_match_their_python_bodies(data, low, high, state):
    arguments = np.frombuffer(data, np.uint8), min(low, high), max(low, high), state
    assert instructions(*arguments) == getattr(instructions, "py_func", instructions)(*arguments)


def test_offsets_past_two_to_the_31(tmp_path):
    # A sparse file gives arrays of billions of elements that take no memory.
    far = 2**31 + 5
    ids = np.memmap(tmp_path / "ids", np.int32, "w+", shape=far + 4).view(np.ndarray)
    ids[far:] = [0, 1, 1, 2]
    matrix = kernels.Csr(np.array([far, far + 2, far + 4]), ids, ids)
    assert survey_rows(matrix, 3, 0, 2) == (0, 0, 0, 2)
    found, gains = select_in_user_code(matrix._replace(data=np.empty(0)), np.array([1.0, 2.0, 4.0]), 2)
    assert (found.tolist(), gains.tolist()) == ([1, 0], [6, 1])
