"""Keeps the bounds of many candidates nearly fresh under coverage, where each word loses its weight only once."""

from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Floats, Int64s
from fastsum._util.parallel import thread_map
from fastsum.greedy.lazy import Candidates
from fastsum.greedy.objective import Objective
from fastsum.greedy.postings import BLOCK, MAX_REPEATS, Postings, index_block, lower_bounds

_COMMON_WORDS = 1 << 13
_SAMPLE = 1 << 17


class Losses(NamedTuple):
    codes: Int64s  # of the common words that have lost weight
    drops: Floats  # how much each has lost


class WordIndex:
    """Postings of the candidates' most common words. The others are left to the lazy refresh."""

    def __init__(self, objective: Objective, candidates: Candidates) -> None:
        matrix = objective.matrix
        self._weights = objective.worth
        words, counts = np.unique(matrix.indices[:: len(matrix.indices) // _SAMPLE + 1], return_counts=True)
        self._words = words[np.argsort(-counts)[:_COMMON_WORDS]]
        self._last_weights = self._weights[self._words]
        self._bounds = candidates.bounds
        self._scale = objective.row_weights[candidates.rows] if len(objective.row_weights) else np.empty(0)
        codes = np.full(len(self._weights), -1, np.int16)
        codes[self._words] = np.arange(len(self._words))

        firsts = np.arange(0, len(candidates.rows), BLOCK)
        lengths = (matrix.indptr[1:] - matrix.indptr[:-1])[candidates.rows] * (candidates.rows >= 0)
        room = np.add.reduceat(lengths, firsts)
        starts = np.zeros((len(firsts), len(self._words) + 1), np.int64)
        starts[:, 0] = np.cumsum(room) - room
        self._postings = Postings(starts, np.empty(room.sum(), np.uint16))

        def index(block: int) -> None:
            rows = candidates.rows[firsts[block] :][:BLOCK]
            scratch = np.empty(room[block] + MAX_REPEATS, np.int32)
            index_block(matrix, rows, codes, starts[block], self._postings.slots, scratch)

        list(thread_map(index, range(len(firsts))))

    def take_losses(self) -> Losses:
        """Return what the common words have lost since the last call."""
        weights = self._weights[self._words]
        codes = np.flatnonzero(weights < self._last_weights)
        drops = (self._last_weights - weights)[codes]
        self._last_weights = weights
        return Losses(codes, drops)

    def lower(self, losses: Losses, start: int, stop: int) -> None:
        """Take the losses from the bounds of these slots. `start` is the first of a block."""
        span = slice(start, stop)
        lower_bounds(self._postings, losses.codes, losses.drops, self._scale[span], self._bounds[span], start // BLOCK)
