"""The word-major table by which any post is given its topic."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._jit.rows import add_rows
from fastsum._util.arrays import Array, Int32s, read_only
from fastsum._util.parallel import map_ranges
from fastsum.corpus.hashing import frozen_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.topic_model.products import ROWS_A_CALL, floats, padded


class Table(NamedTuple):
    """score(post, c) = Σ values[w, c] / √Σ squares[w] − offsets[c], over the post's different words w. All float32."""

    values: Array
    squares: Array
    offsets: Array

    @classmethod
    def of(cls, values: Array, weights: Array, offsets: Array) -> "Table":
        """Columns that no post can win make the width a multiple of `COLUMNS`."""
        wide = padded(values)
        unused = np.full(wide.shape[1] - len(offsets), np.inf)
        return cls(wide, floats(weights * weights), floats(np.concatenate([offsets, unused])))

    def label(self, tokens: Tokens, columns: Int32s, least: float) -> Int32s:
        """Each post's column of highest score, or -1 if that is under `least`. Word i is row `columns[i]`, or none."""

        def some(start: int, stop: int) -> None:
            posts = frozen_tokens(Tokens(tokens.indptr[start : stop + 1], tokens.ids))
            longest = int(np.diff(posts.indptr).max(initial=0)) + 1
            seen, sums = np.full(len(self.squares) + 1, -1, np.int32), np.empty_like(self.offsets)
            scratch = Scratch(seen, np.empty(longest, np.int32), np.ones(longest, np.float32), sums)
            label_posts(posts, read_only(columns), self, least, scratch, labels[start:stop])

        labels = np.empty(len(tokens.indptr) - 1, np.int32)
        map_ranges(some, len(labels), 2 * ROWS_A_CALL)
        return labels


class Scratch(NamedTuple):
    seen: Int32s  # -1s, one more than the table has rows
    words: Int32s  # one more than the longest post has words
    ones: Array  # as many
    sums: Array  # one a column


@kernel
def label_posts(tokens: Tokens, columns: Int32s, table: Table, least: float, scratch: Scratch, labels: Int32s) -> None:
    """Write each post's first column of highest score, or -1 if that is under `least` or it has no word with a weight.

    Costs words × columns. Any number of threads, each with its own `scratch`.
    """
    seen, words, sums = scratch.seen, scratch.words, scratch.sums
    for post in range(len(labels)):
        count, square, seen[0] = 0, np.float32(0), post
        for at in range(np.uint64(tokens.indptr[post]), np.uint64(tokens.indptr[post + 1])):
            word = words[np.uint64(count)] = columns[np.uint32(tokens.ids[at])]
            count += int(seen[np.uint32(word + 1)] != post)  # a branch on stop words could not be predicted
            seen[np.uint32(word + 1)] = post
        for at in range(count):
            square += table.squares[np.uint32(words[at])]
        best, highest = -1, np.float32(-np.inf)
        if square > 0:
            add_rows(table.values, len(sums), words, scratch.ones, count, sums)
            scale = np.float32(1) / np.sqrt(square)
            for column in range(len(sums)):
                sums[column] = sums[column] * scale - table.offsets[column]
                highest = max(highest, sums[column])
            for column in range(len(sums) - 1, -1, -1):
                best = column if sums[column] == highest else best
        labels[post] = best if highest >= least else -1
