"""Turn sequences of words into bags of words."""

import numpy as np

from fastsum.arrays import Int32s
from fastsum.kernels.jit import kernel, step
from fastsum.kernels.machine import LANES, count_below
from fastsum.kernels.sparse import Csr, Tokens

LONG_POST = 512
_PADDING = np.iinfo(np.int32).max


@step
def _place_by_rank(words: Int32s, length: int, ordered: Int32s, counts: Int32s) -> None:
    """Put each word at its rank. Quadratic, but free of branches and 32 comparisons wide: fastest for a post."""
    for i in range(LANES):
        words[np.uint64(length + i)] = _PADDING
    for i in range(length):
        word = words[i]
        rank = count_below(words, 0, word)
        for at in range(LANES, length, LANES):
            rank += count_below(words, at, word)
        ordered[np.uint64(rank)] = word
        counts[np.uint64(rank)] += 1


@step
def _place_by_shell_sort(words: Int32s, length: int, ordered: Int32s, counts: Int32s) -> None:
    gap = length
    while gap > 1:
        gap = max(1, gap * 4 // 9) | 1
        for i in range(gap, length):
            word, at = words[i], i
            while at >= gap and words[at - gap] > word:
                words[at] = words[at - gap]
                at -= gap
            words[at] = word
    rank = 0
    for i in range(length):
        if words[i] != words[rank]:
            rank = i
        ordered[rank] = words[i]
        counts[rank] += 1


@kernel
def count_words(tokens: Tokens, columns: Int32s, out: Csr, scratch: Int32s) -> None:
    """Write each post's counts of `columns[word]` to `out`, in rising order. Negative columns are left out.

    `out.indptr` starts at 0, and `out` needs room for one entry a word. `scratch` is zeros of shape (3, longest post
    + 32). About linear in the words. Any number of threads, each with its own `out` and `scratch`.
    """
    words, ordered, counts = scratch[0], scratch[1], scratch[2]
    n = np.uint64(0)
    for row in range(len(tokens.indptr) - 1):
        length = 0
        for at in range(np.uint64(tokens.indptr[row]), np.uint64(tokens.indptr[row + 1])):
            column = columns[np.uint32(tokens.ids[at])]
            words[np.uint64(length)] = column
            length += int(column >= 0)
        if length < LONG_POST:
            _place_by_rank(words, length, ordered, counts)
        else:
            _place_by_shell_sort(words, length, ordered, counts)
        for rank in range(length):
            out.indices[n], out.data[n] = ordered[rank], counts[rank]
            n += np.uint64(counts[rank] > 0)
            counts[rank] = 0
        out.indptr[row + 1] = n
