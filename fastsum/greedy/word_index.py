"""Keeps the bounds of a large pool nearly fresh under coverage, where each word loses its worth only once."""

import numpy as np

from fastsum._util.parallel import thread_map
from fastsum.greedy.lazy import Pool
from fastsum.greedy.objective import Objective
from fastsum.greedy.postings import BLOCK, MOST_REPEATS, Postings, index_block, lower_bounds

_COMMON_WORDS = 1 << 13
_SAMPLE = 1 << 17


class WordIndex:
    """Postings of the pool's most common words. The others are left to the lazy refresh."""

    def __init__(self, objective: Objective, pool: Pool) -> None:
        matrix, self._worth = objective.matrix, objective.worth
        words, counts = np.unique(matrix.indices[:: len(matrix.indices) // _SAMPLE + 1], return_counts=True)
        self._words = words[np.argsort(-counts)[:_COMMON_WORDS]]
        self._last_worth = self._worth[self._words]
        self._bounds = pool.bounds
        self._scale = objective.row_weights[pool.rows] if len(objective.row_weights) else np.empty(0)
        codes = np.full(len(self._worth), -1, np.int16)
        codes[self._words] = np.arange(len(self._words))

        firsts = np.arange(0, len(pool.rows), BLOCK)
        lengths = (matrix.indptr[1:] - matrix.indptr[:-1])[pool.rows] * (pool.rows >= 0)
        room = np.add.reduceat(lengths, firsts)
        starts = np.zeros((len(firsts), len(self._words) + 1), np.int64)
        starts[:, 0] = np.cumsum(room) - room
        self._postings = Postings(starts, np.empty(room.sum(), np.uint16))

        def index(block: int) -> None:
            rows, scratch = pool.rows[firsts[block] :][:BLOCK], np.empty(room[block] + MOST_REPEATS, np.int32)
            index_block(matrix, rows, codes, starts[block], self._postings.slots, scratch)

        list(thread_map(index, range(len(firsts))))

    def note_picks(self) -> None:
        """Find what the common words have lost since the last call."""
        worth = self._worth[self._words]
        self._codes = np.flatnonzero(worth < self._last_worth)
        self._drops = (self._last_worth - worth)[self._codes]
        self._last_worth = worth

    def lower(self, start: int, stop: int) -> None:
        """Take those losses from the bounds of these slots. `start` is the first of a block."""
        span = slice(start, stop)
        lower_bounds(self._postings, self._codes, self._drops, self._scale[span], self._bounds[span], start // BLOCK)
