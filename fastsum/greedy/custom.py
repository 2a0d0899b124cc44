"""The public `lazy_greedy`, which takes fastsum's objective or the caller's own gain function."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted, overload

from fastsum._util.arrays import Floats, Int64s
from fastsum.greedy.lazy import pick_all
from fastsum.kernels.heap import heap_pop, heap_push, heap_replace, new_heap


def _pick_by_gain(
    state: Any, k: int, gain: Callable[[Any, int], float], record: Callable[[Any, int], Any], rows: int
) -> tuple[Int64s, Floats]:
    heap = new_heap(rows)
    turns = np.full(rows, -1)  # the turn at which each row's gain was last computed
    picks = np.empty(max(0, min(k, rows)), np.int64)
    gains = np.empty(len(picks))
    for row in range(rows):
        heap_push(heap, np.inf, row)
    for turn in range(len(picks)):
        while turns[heap.items[0]] < turn:
            row = heap.items[0]
            value = float(gain(state, row))
            turns[row] = turn
            if np.isnan(value):
                raise ValueError("the gain function returned NaN")
            heap_replace(heap, value, row)
        gains[turn] = heap.keys[0]
        picks[turn] = heap_pop(heap)
        record(state, picks[turn])
    return picks, gains


# Not cached: Numba cannot tell, in a later run, whether a function that is passed in is still the same.
_compiled_pick_by_gain = numba.njit(_pick_by_gain, nogil=True)


def lazy_greedy(
    objective: Any,
    k: int,
    gain: Callable[[Any, int], float] | None = None,
    record: Callable[[Any, int], Any] | None = None,
    rows: int | None = None,
) -> tuple[Int64s, Floats]:
    """Return plain greedy's first `k` rows and their gains, and record them in `objective`. The lowest row wins a tie.

    With an `Objective` alone, rows with no gain even on cleared coverage are left out. It needs 32 bytes a row, and
    about linear time for a small `k`. One thread per `objective`; `fastsum.select` shares the work among threads.

    Args:
        objective: An `Objective`, or whatever `gain` and `record` need, such as a tuple of arrays.
        gain: `gain(objective, row)` is what the row would add now. It must never rise as picks are recorded.
        record: `record(objective, row)` updates the objective's arrays in place after a pick.
        rows: How many rows there are to pick from. If both functions are `@njit`, the whole loop is compiled.
    """
    if gain is None and record is None and rows is None:
        return pick_all(objective, k)
    if gain is None or record is None or rows is None:
        raise TypeError("lazy_greedy needs gain, record and rows together")
    pick = _compiled_pick_by_gain if is_jitted(gain) and is_jitted(record) else _pick_by_gain
    return pick(objective, k, gain, record, rows)


@overload(lazy_greedy, strict=False)  # type: ignore[untyped-decorator]
def _in_compiled_code(objective: Any, k: Any, gain: Any = None, record: Any = None, rows: Any = None) -> Any:
    if gain is None or isinstance(gain, types.NoneType | types.Omitted):
        return lambda objective, k, gain=None, record=None, rows=None: pick_all(objective, k)
    return lambda objective, k, gain=None, record=None, rows=None: _compiled_pick_by_gain(
        objective, k, gain, record, rows
    )
