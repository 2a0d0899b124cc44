"""The selection engine: drives the lazy greedy kernels over all threads."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Floats, Int32s, Int64s, read_only
from fastsum._util.parallel import Result, map_jobs, map_ranges, thread_count
from fastsum._util.progress import report_progress
from fastsum.greedy.lazy import new_candidates, new_picks, pick_rows, refresh_bounds, start_slots
from fastsum.greedy.objective import new_objective, record_picks
from fastsum.greedy.postings import BLOCK
from fastsum.greedy.word_index import WordIndex
from fastsum.kernels.sparse import Csr, frozen

COVERAGE = np.array([1.0, 0.0])
_INDEXED_PICKS = 20  # fewer do not repay an index
_MAX_BLOCKS = 64
_SLOTS_PER_CALL = 1 << 20


class Selection(NamedTuple):
    """Row numbers in the order picked, and each one's gain at its turn."""

    rows: Int64s
    gains: Floats


def no_picks() -> Selection:
    return Selection(np.empty(0, np.int64), np.empty(0))


def joined(parts: Iterable[Selection]) -> Selection:
    return Selection(*map(np.concatenate, zip(*parts, strict=True)))


def fill_up(picks: Selection, k: int, rows: Int64s) -> Selection:
    """Add the first of `rows` that are not picked, with no gain, until there are `k`."""
    if len(picks.rows) >= k:
        return picks
    rest = np.setdiff1d(rows[:k], picks.rows, assume_unique=True)[: k - len(picks.rows)]
    return Selection(np.concatenate([picks.rows, rest]), np.concatenate([picks.gains, np.zeros(len(rest))]))


def pick_in_partitions(pick: Callable[[int, int], Selection], k: int, count: int) -> Selection:
    """Let `count` partitions of the posts take turns at `k` picks, side by side, so that time is linear in `k`.

    `pick(number, turns)` returns that many picks from that partition. The lower numbers get any odd turns.
    """

    def run(number: int) -> None:
        picks.rows[number::count], picks.gains[number::count] = pick(number, len(range(number, k, count)))

    picks = Selection(np.empty(k, np.int64), np.empty(k))
    map_jobs(run, range(count), "Picking")
    return picks


def geometric_curve(saturation: float, picks: int) -> Floats:
    """A word keeps the share `saturation` of its weight each time that one of `picks` picks has it."""
    return np.cumprod(np.concatenate([[1.0], np.full(picks, saturation)])) if saturation else COVERAGE


def _kernel_floats(array: Array) -> Floats:
    return read_only(np.ascontiguousarray(array, np.float64))


class Greedy:
    """Plain greedy's picks under `fastsum.kernels.Objective`, some at a time. The lowest row wins a tie."""

    def __init__(
        self,
        matrix: Csr,
        word_weights: Floats,
        row_weights: Floats | None = None,
        curve: Floats = COVERAGE,
        *,
        candidates: Array | None = None,
        given: Array | None = None,
    ) -> None:
        """`candidates` are the rows that may be picked: all by default. The rows `given` count as picked already."""
        row_weights = np.empty(0) if row_weights is None else row_weights
        self._objective = new_objective(
            frozen(matrix),
            word_weights=_kernel_floats(word_weights),
            row_weights=_kernel_floats(row_weights),
            curve=_kernel_floats(curve),
        )
        self._left = np.full(len(matrix.indptr) - 1, candidates is None)
        if candidates is not None:
            self._left[candidates] = True
        if given is not None and len(given):
            record_picks(self._objective, np.array(given, np.int64))
            self._left[given] = False
        rows = np.arange(len(self._left), dtype=np.int32)
        rows = rows if self._left.all() else rows[self._left]
        self._candidates = new_candidates(rows, len(self._left))
        self._map_slots(partial(start_slots, self._objective, self._candidates))
        self._covers = np.array_equal(curve, COVERAGE)
        self._index: WordIndex | None = None

    def take(self, k: int) -> Selection:
        """Pick `k` more rows, or all that are left. Rows with no gain even on cleared coverage come last, in order."""
        k = min(k, int(np.count_nonzero(self._left)))
        picks = new_picks(k)
        threshold = np.inf
        leaders = 0
        passes = 0
        self._drop_spent_slots()
        while True:
            slots = len(self._candidates.rows)
            # A few slots are not worth sharing among threads, so the kernel makes those passes itself.
            passes_in_kernel = _SLOTS_PER_CALL // max(slots, 16) if slots <= BLOCK else 0
            threshold = pick_rows(self._objective, self._candidates, picks, threshold, leaders, passes_in_kernel)
            report_progress("Picking", int(picks.size[0]), k)
            if not threshold:
                break
            passes += 1
            if passes % 64 == 0:
                self._drop_spent_slots()
            if self._covers and k >= _INDEXED_PICKS and not self._index and len(self._candidates.rows) > BLOCK:
                self._index = WordIndex(self._objective, self._candidates)
                self._candidates = self._candidates._replace(indexed=True)
            leaders = self._refresh(threshold)
        count = picks.size[0]
        self._left[picks.rows[:count]] = False
        if count < k:
            picks.rows[count:] = np.flatnonzero(self._left)[: k - count]
            self._left[picks.rows[count:]] = False
        return Selection(picks.rows, picks.gains)

    def _map_slots(self, function: Callable[[int, int], Result]) -> list[Result]:
        slots = len(self._candidates.rows)
        blocks_per_task = min(slots // (thread_count() * BLOCK) + 1, _MAX_BLOCKS)
        return map_ranges(function, slots, blocks_per_task * BLOCK)

    def _refresh(self, threshold: float) -> int:
        """Make a pass over all slots, and return how many leaders it has listed."""
        index = self._index
        losses = index.take_losses() if index else None

        def refresh(start: int, stop: int) -> Int32s:
            if index and losses:
                index.lower(losses, start, stop)
            found = refresh_bounds(self._objective, self._candidates, threshold, start, stop)
            return self._candidates.leaders[start : start + found]

        leaders = np.concatenate(self._map_slots(refresh))
        self._candidates.leaders[: len(leaders)] = leaders
        return len(leaders)

    def _drop_spent_slots(self) -> None:
        candidates = self._candidates
        live = candidates.rows >= 0
        if np.count_nonzero(live) < 0.7 * len(live):
            slots = np.flatnonzero(live)
            self._index = None
            self._candidates = candidates._replace(
                rows=candidates.rows[slots], bounds=candidates.bounds[slots], indexed=False
            )
