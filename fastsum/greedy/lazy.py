"""Lazy greedy selection under a falling threshold.

Gains only fall, so a row's last gain bounds its next. A pass refreshes the rows whose bound reaches the threshold, in
storage order, which suits the cache and can be shared among threads. Only those that still reach it enter the heap.
A row is picked when its fresh gain leads the heap, so the picks are plain greedy's whatever the thresholds are.
"""

from typing import NamedTuple, cast

import numpy as np

from fastsum._jit.decorators import allocating_kernel, either_side, kernel, step
from fastsum._jit.intrinsics import LANES, count_bits, lanes_reaching, lowest_bit, mix, prefetch
from fastsum._util.arrays import Floats, Int32s, Int64s
from fastsum.corpus.copies import same_row
from fastsum.greedy.objective import Objective, clear_coverage, gain_of, record_pick
from fastsum.kernels.heap import Heap, heap_pop, heap_push, heap_replace, new_heap
from fastsum.kernels.sparse import prefetch_row

MIN_GAIN = 5e-324
_MIN_PATIENCE = 512
_MAX_PATIENCE = 1 << 18  # gains to compute before returning, so that Ctrl-C is heard
_SAMPLE = 512
_SHARE = 16  # about one slot in this many reaches a new threshold
_INDEXED_SHARE = 64  # the same where a `WordIndex` keeps the bounds nearly fresh
_STRETCH = 1024
_AHEAD = 8
_SLOT = (1 << 32) - 1
_ZERO = cast(int, np.int64(0))  # a literal argument would have its callee compiled again


class Candidates(NamedTuple):
    """The rows that may still be picked. Equal rows may share a slot, and take turns in it, lowest first."""

    rows: Int32s  # per slot: its row, or -1 when none is left
    bounds: Floats  # per slot: at least its gain; 0 when no row is left
    next_copy: Int32s  # per row: the next in its slot, or -1
    leaders: Int32s  # room for every slot: those that reached the threshold
    heap: Heap  # room for every slot
    indexed: bool  # the caller takes each word's losses from the bounds, so picking must not take them too


class Picks(NamedTuple):
    """The first `size[0]` rows picked, and each one's gain at its turn."""

    size: Int64s
    rows: Int64s
    gains: Floats


@either_side
def new_candidates(rows: Int32s, total: int) -> Candidates:
    """Return a slot for each of these rising rows, of `total`. `start_slots` must then see every slot."""
    size = len(rows)
    return Candidates(
        rows=rows,
        bounds=np.empty(size),
        next_copy=np.full(total, -1, np.int32),
        leaders=np.empty(size, np.int32),
        heap=new_heap(size),
        indexed=False,
    )


@either_side
def new_picks(k: int) -> Picks:
    return Picks(np.zeros(1, np.int64), np.empty(k, np.int64), np.zeros(k))


@step
def _list_reaching(bounds: Floats, threshold: float, slots: Int32s) -> int:
    """List the slots whose bounds reach the threshold, and return how many there are."""
    count = 0
    whole = len(bounds) // LANES * LANES
    for at in range(0, whole, LANES):
        reaching = lanes_reaching(bounds, at, threshold)
        n = count
        count = count + count_bits(reaching)
        while True:
            for _ in range(4):  # writing a few too many is cheaper than mispredicting where to stop
                slots[np.uint64(n)] = at + lowest_bit(reaching | 1 << LANES)
                reaching &= reaching - 1
                n += 1
            if not reaching:
                break
    for slot in range(whole, len(bounds)):
        slots[count] = slot
        count += int(bounds[slot] >= threshold)
    return count


@kernel
def _share_slots(objective: Objective, candidates: Candidates, start: int, stop: int) -> None:
    """Let equal rows in slots `start` to `stop` share the first one's slot, or each pick would revisit all its copies.

    Call it once, on fresh bounds, with rising rows and `next_copy` all -1: only rows of equal gain are compared. It
    misses copies that are far apart or rare, which cost little. Threads may take separate ranges. Uses the heap.
    """
    size = min(stop - start, 1 << 15)
    gains = candidates.heap.keys[start:]
    last_rows = candidates.heap.items[start:]
    weights = objective.row_weights
    for i in range(size):
        gains[i] = -1.0
    while start < stop:
        shared = 0
        for slot in range(start, min(start + _STRETCH, stop)):
            gain = candidates.bounds[slot]
            row = candidates.rows[slot]
            place = (mix(1, int(np.float64(gain).view(np.int64))) >> 31) * size >> 32
            last = last_rows[place]
            alike = gains[place] == gain and (len(weights) == 0 or weights[row] == weights[last])
            if alike and same_row(objective.matrix, row, last):
                candidates.next_copy[last] = row
                candidates.rows[slot] = -1
                candidates.bounds[slot] = 0.0
                shared += 1
            gains[place] = gain
            last_rows[place] = row
        start += _STRETCH if 16 * shared >= _STRETCH else 4 * _STRETCH


@kernel
def refresh_bounds(objective: Objective, candidates: Candidates, threshold: float, start: int, stop: int) -> int:
    """Recompute the bounds that reach `threshold` in slots `start` to `stop`, and list those that still do.

    The list goes in `candidates.leaders` from `start` on. Return its length. Threads may take separate ranges.
    """
    rows = candidates.rows[start:stop]
    bounds = candidates.bounds[start:stop]
    leaders = candidates.leaders[start:stop]
    stale = _list_reaching(bounds, threshold, leaders)
    fresh = 0
    for i in range(stale):
        if i + 3 * _AHEAD < stale:
            prefetch(rows, leaders[i + 3 * _AHEAD])
            prefetch(objective.matrix.indptr, rows[np.uint32(leaders[i + 2 * _AHEAD])])
            prefetch_row(objective.matrix, int(np.uint32(rows[np.uint32(leaders[i + _AHEAD])])))
        slot = np.uint32(leaders[i])
        gain = gain_of(objective, int(np.uint32(rows[slot])))
        bounds[slot] = gain
        leaders[np.uint64(fresh)] = start + slot
        fresh += int(gain >= threshold)
    return fresh


@either_side
def start_slots(objective: Objective, candidates: Candidates, start: int, stop: int) -> None:
    """Work out the first bounds of slots `start` to `stop`. Threads may take separate ranges."""
    candidates.bounds[start:stop] = np.inf
    refresh_bounds(objective, candidates, np.inf, start, stop)
    _share_slots(objective, candidates, start, stop)


@step
def _heap_item(candidates: Candidates, slot: int) -> int:
    """The row goes in the high bits, so that the lowest row wins a tie."""
    return int(np.int64(candidates.rows[slot]) << 32 | np.int64(slot))


@step
def _pick_leaders(objective: Objective, candidates: Candidates, picks: Picks, threshold: float, leaders: int) -> None:
    """Pick until no gain reaches the threshold, `picks` is full or patience ends."""
    heap = candidates.heap
    work = 0
    patience = _MIN_PATIENCE + leaders // 16  # past this, a pass in storage order refreshes the rest sooner
    heap.size[0] = 0
    for slot in candidates.leaders[:leaders]:
        heap_push(heap, candidates.bounds[slot], _heap_item(candidates, slot))
    while heap.size[0] and picks.size[0] < len(picks.rows) and work < min(patience, _MAX_PATIENCE):
        row = heap.items[0] >> 32
        slot = heap.items[0] & _SLOT
        if heap.size[0] > 2:
            prefetch_row(objective.matrix, heap.items[1] >> 32)
            prefetch_row(objective.matrix, heap.items[2] >> 32)
        gain = gain_of(objective, row)
        work += 1
        if gain == heap.keys[0]:
            picks.rows[picks.size[0]] = row
            picks.gains[picks.size[0]] = gain
            picks.size[0] += 1
            patience += 16
            record_pick(objective, row)
            candidates.rows[slot] = candidates.next_copy[row]
            gain = 0.0 if candidates.rows[slot] < 0 else gain
        if not candidates.indexed or candidates.rows[slot] < 0:
            candidates.bounds[slot] = gain
        if gain >= threshold:
            heap_replace(heap, gain, _heap_item(candidates, slot))
        else:
            heap_pop(heap)


@step
def _next_threshold(candidates: Candidates) -> float:
    """Return a bound that a small share of the slots reach, judged from a sample. Uses the heap."""
    heap = candidates.heap
    slots = len(candidates.bounds)
    share = _INDEXED_SHARE if candidates.indexed else _SHARE
    sample = min(_SAMPLE, slots // 16)
    heap.size[0] = 0
    for i in range(sample):
        bound = candidates.bounds[i * slots // sample]
        if bound > 0:
            heap_push(heap, bound, i)
    if heap.size[0] <= sample // share:
        return MIN_GAIN
    for _ in range(sample // share):
        heap_pop(heap)
    return float(heap.keys[0])


@kernel
def pick_rows(
    objective: Objective, candidates: Candidates, picks: Picks, threshold: float, leaders: int, passes: int
) -> float:
    """Pick from the first `leaders` of `candidates.leaders`, then run `passes` more passes on this thread: -1 for all.

    When no row has a gain left, the coverage is cleared and picking goes on. Return the threshold at which to refresh
    the bounds and call again, or 0 when `picks` is full or no row has any gain. Start with an infinite threshold.
    """
    while True:
        _pick_leaders(objective, candidates, picks, threshold, leaders)
        if picks.size[0] == len(picks.rows):
            return 0.0
        if threshold == MIN_GAIN and candidates.heap.size[0] == 0:
            if not clear_coverage(objective):
                return 0.0
            for slot in range(len(candidates.rows)):
                candidates.bounds[slot] = np.inf if candidates.rows[slot] >= 0 else 0.0
        threshold = _next_threshold(candidates)
        if passes == 0:
            return threshold
        leaders = refresh_bounds(objective, candidates, threshold, _ZERO, len(candidates.rows))
        passes -= 1


@allocating_kernel
def pick_all(objective: Objective, k: int) -> tuple[Int64s, Floats]:
    """`lazy_greedy` for an `Objective`: all passes, on this thread."""
    total = len(objective.matrix.indptr) - 1
    candidates = new_candidates(np.arange(total, dtype=np.int32), total)
    picks = new_picks(min(k, total))
    start_slots(objective, candidates, _ZERO, total)
    pick_rows(objective, candidates, picks, np.inf, _ZERO, _ZERO - 1)
    return picks.rows[: picks.size[0]], picks.gains[: picks.size[0]]
