"""The word-major table by which any post is given its topic."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.rows import add_rows
from fastsum._util.arrays import Array, Int32s, read_only
from fastsum._util.parallel import map_ranges
from fastsum.corpus.hashing import frozen_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.topic_model.products import floats, padded

_POSTS_PER_CALL = 1 << 12


class Table(NamedTuple):
    """score(post, c) = Σ values[w, c] / √Σ squares[w] − offsets[c], over the post's different words w. All float32."""

    values: Array
    squares: Array
    offsets: Array

    @classmethod
    def of(cls, values: Array, weights: Array, offsets: Array) -> "Table":
        """Return a table that is widened to a multiple of `COLUMNS`, by columns that no post can win."""
        wide = padded(values)
        unused = np.full(wide.shape[1] - len(offsets), np.inf)
        return cls(wide, floats(weights * weights), floats(np.concatenate([offsets, unused])))

    def label(self, tokens: Tokens, rows_of_words: Int32s, min_score: float) -> Int32s:
        """Return each post's column of highest score, or -1 if that is too low. A word without a row has -1."""

        def label_range(start: int, stop: int) -> None:
            posts = frozen_tokens(Tokens(tokens.indptr[start : stop + 1], tokens.ids))
            room = int(np.diff(posts.indptr).max(initial=0)) + 1
            scratch = Scratch(
                seen=np.full(len(self.squares) + 1, -1, np.int32),
                rows=np.empty(room, np.int32),
                ones=np.ones(room, np.float32),
                sums=np.empty_like(self.offsets),
            )
            label_posts(posts, read_only(rows_of_words), self, min_score, scratch, labels[start:stop])

        labels = np.empty(len(tokens.indptr) - 1, np.int32)
        map_ranges(label_range, len(labels), _POSTS_PER_CALL)
        return labels


class Scratch(NamedTuple):
    seen: Int32s  # -1s, one more than the table has rows
    rows: Int32s  # one more than the longest post has words
    ones: Array  # as many
    sums: Array  # one for each column


@step
def _list_rows(tokens: Tokens, post: int, rows_of_words: Int32s, scratch: Scratch) -> int:
    """Write the different rows of a post's words to `scratch.rows`, and return how many there are."""
    seen = scratch.seen
    seen[0] = post  # so that the row -1 is never new
    count = 0
    for at in range(np.uint64(tokens.indptr[post]), np.uint64(tokens.indptr[post + 1])):
        row = rows_of_words[np.uint32(tokens.ids[at])]
        scratch.rows[np.uint64(count)] = row
        count += int(seen[np.uint32(row + 1)] != post)  # a branch on stop words could not be predicted
        seen[np.uint32(row + 1)] = post
    return count


@kernel
def label_posts(
    tokens: Tokens, rows_of_words: Int32s, table: Table, min_score: float, scratch: Scratch, labels: Int32s
) -> None:
    """Write each post's first column of highest score, or -1 if that is too low or it has no word with a weight.

    Costs words × columns. Any number of threads, each with its own `scratch`.
    """
    sums = scratch.sums
    for post in range(len(labels)):
        count = _list_rows(tokens, post, rows_of_words, scratch)
        square = np.float32(0)
        for at in range(count):
            square += table.squares[np.uint32(scratch.rows[at])]
        best = -1
        highest = np.float32(-np.inf)
        if square > 0:
            add_rows(table.values, len(sums), scratch.rows, scratch.ones, count, sums)
            scale = np.float32(1) / np.sqrt(square)
            for column in range(len(sums)):
                sums[column] = sums[column] * scale - table.offsets[column]
                highest = max(highest, sums[column])
            for column in range(len(sums) - 1, -1, -1):
                best = column if sums[column] == highest else best
        labels[post] = best if highest >= min_score else -1
