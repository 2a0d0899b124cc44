"""Marginal gains of objectives under which a word weighs less each time that a pick has it."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import either_side, kernel, step
from fastsum._util.arrays import Floats, Int32s, Int64s
from fastsum.kernels.bitset import cover, is_covered, new_bitset
from fastsum.kernels.sparse import Csr, entry, row_dot


class Objective(NamedTuple):
    """gain(t) = row_weights[t] · Σ matrix[t, w] · worth[w], where worth[w] = word_weights[w] · curve[times[w]].

    The curve never rises, and its last value holds from there on: coverage is [1, 0]. Empty `row_weights` are all 1.
    """

    matrix: Csr
    word_weights: Floats
    row_weights: Floats
    curve: Floats
    worth: Floats  # each word's weight now
    times: Int32s
    covered: Int64s  # a bitset of the words that some pick has


@either_side
def new_objective(matrix: Csr, word_weights: Floats, row_weights: Floats, curve: Floats) -> Objective:
    """Return the objective before any pick."""
    times = np.zeros(len(word_weights), np.int32)
    covered = new_bitset(len(word_weights))
    return Objective(matrix, word_weights, row_weights, curve, word_weights * curve[0], times, covered)


@step
def gain_of(objective: Objective, row: int) -> float:
    gain = row_dot(objective.matrix, row, objective.worth)
    return float(gain * objective.row_weights[row]) if len(objective.row_weights) else gain


@kernel
def marginal_gain(objective: Objective, row: int) -> float:
    """The row's gain now. Linear in its entries. Any number of threads, while none records a pick."""
    return gain_of(objective, row)


@kernel
def record_pick(objective: Objective, row: int) -> None:
    """Move each word of the row one step along the curve. Linear in its entries. One thread."""
    matrix = objective.matrix
    for at in range(matrix.indptr[row], matrix.indptr[row + 1]):
        word = matrix.indices[at]
        if entry(matrix, at) > 0 and objective.times[word] < len(objective.curve) - 1:
            cover(objective.covered, word)
            objective.times[word] += 1
            objective.worth[word] = objective.word_weights[word] * objective.curve[objective.times[word]]


@kernel
def record_picks(objective: Objective, rows: Int64s) -> None:
    """`record_pick` for each of these rows."""
    for row in rows:
        record_pick(objective, row)


@kernel
def clear_coverage(objective: Objective) -> bool:
    """Give every word its first weight back, and return whether any had moved. One thread."""
    moved = False
    for block in range(len(objective.covered)):
        if objective.covered[block]:
            for word in range(64 * block, min(64 * block + 64, len(objective.worth))):
                objective.times[word] = 0
                objective.worth[word] = objective.word_weights[word] * objective.curve[0]
            objective.covered[block] = 0
            moved = True
    return moved


@kernel
def uncovered_gain(matrix: Csr, row: int, word_weights: Floats, covered: Int64s) -> float:
    """Σ matrix[row, w] · word_weights[w] over the words that are not in the bitset `covered`.

    Linear in the row's entries. Any number of threads, while none writes to `covered`.
    """
    gain = 0.0
    for at in range(matrix.indptr[row], matrix.indptr[row + 1]):
        if not is_covered(covered, matrix.indices[at]):
            gain += entry(matrix, at) * word_weights[matrix.indices[at]]
    return gain
