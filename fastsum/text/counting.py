"""Sequences of words to a CSR matrix of counts, on all threads."""

from itertools import pairwise

import numpy as np

from fastsum.arrays import Int32s, read_only
from fastsum.kernels.bags import count_words
from fastsum.kernels.machine import LANES
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.parallel import thread_map
from fastsum.text.rows import join_rows

_CHUNK_WORDS = 1 << 18


def count_matrix(tokens: Tokens, columns: Int32s, *, in_place: bool = False) -> Csr:
    """Count `columns[word]` in each post, leaving out negative columns. Each row's columns come out sorted.

    `in_place` takes over the memory of `tokens`, as fresh memory can cost more than the counting.
    """

    def count(span: tuple[int, int]) -> Csr:
        indptr = tokens.indptr[span[0] : span[1] + 1]
        room = indptr[-1] - indptr[0] + LANES + 1
        part = Csr(np.empty(len(indptr), np.int64), np.empty(room, np.int32), np.empty(room, np.int32))
        count_words(Tokens(indptr, tokens.ids), read_only(columns), part, np.empty_like(part.data))
        return part

    rows, words = len(tokens.indptr) - 1, tokens.indptr[-1]
    if words <= _CHUNK_WORDS:
        indptr, indices, data = count((0, rows))
        return Csr(indptr, indices[: indptr[-1]], data[: indptr[-1]])
    spans = list(pairwise([0, *np.searchsorted(tokens.indptr, np.arange(_CHUNK_WORDS, words, _CHUNK_WORDS)), rows]))
    # The pages that stop words leave untouched cost no memory.
    entries = tokens.ids if in_place else np.empty(words, np.int32), np.empty(words, np.int32)
    indptr = join_rows(thread_map(count, spans), rows, *entries)
    for array in entries:
        array.resize(indptr[-1], refcheck=False)
    return Csr(indptr, *entries)
