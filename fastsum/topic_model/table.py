"""The word-major table by which any post is given its topic."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Array, Int32s, read_only
from fastsum._util.parallel import map_ranges
from fastsum.corpus.hashing import frozen_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.topic_model.products import ROWS_A_CALL, floats

_LANES = 8


class Table(NamedTuple):
    """score(post, c) = Σ values[w, c] / √Σ squares[w] − offsets[c], over the post's different words w. All float32."""

    values: Array
    squares: Array
    offsets: Array

    @classmethod
    def of(cls, values: Array, weights: Array, offsets: Array) -> "Table":
        """Columns that no post can win make the width a whole number of vector instructions."""
        count = values.shape[1]
        table = cls(
            np.zeros((len(values), -count // _LANES * -_LANES), np.float32),
            floats(weights * weights),
            np.full(-count // _LANES * -_LANES, np.inf, np.float32),
        )
        table.values[:, :count], table.offsets[:count] = values, offsets
        return table

    def label(self, tokens: Tokens, columns: Int32s, least: float) -> Int32s:
        """Each post's column of highest score, or -1 if that is under `least`. Word i is row `columns[i]`, or none."""

        def some(start: int, stop: int) -> None:
            posts = frozen_tokens(Tokens(tokens.indptr[start : stop + 1], tokens.ids))
            seen, sums = np.full(len(self.squares), -1, np.int32), np.empty_like(self.offsets)
            label_posts(posts, read_only(columns), self, least, seen, sums, labels[start:stop])

        labels = np.empty(len(tokens.indptr) - 1, np.int32)
        map_ranges(some, len(labels), 2 * ROWS_A_CALL)
        return labels


@kernel
def label_posts(
    tokens: Tokens, columns: Int32s, table: Table, least: float, seen: Int32s, sums: Array, labels: Int32s
) -> None:
    """Write each post's first column of highest score, or -1 if that is under `least` or it has no word with a weight.

    `seen` is -1s, one a row of the table, and `sums` is scratch, one a column. Costs words × columns. Any number of
    threads, each with its own last three arrays.
    """
    for post in range(len(labels)):
        square = np.float32(0)
        for column in range(len(sums)):
            sums[column] = 0
        for at in range(np.uint64(tokens.indptr[post]), np.uint64(tokens.indptr[post + 1])):
            word = columns[np.uint32(tokens.ids[at])]
            if word >= 0 and seen[np.uint32(word)] != post:
                seen[np.uint32(word)] = post
                square += table.squares[np.uint32(word)]
                for column in range(len(sums)):
                    sums[column] += table.values[np.uint32(word), column]
        best, highest = -1, np.float32(-np.inf)
        if square > 0:
            scale = np.float32(1) / np.sqrt(square)
            for column in range(len(sums)):
                score = sums[column] * scale - table.offsets[column]
                if score > highest:
                    best, highest = column, score
        labels[post] = best if highest >= least else -1
