"""Sequences of words to a CSR matrix of counts.

A loop over one post's words mispredicts its end, which costs more than its work. So all steps but the sorting run over
many posts' words as one array, and the sorting of a short post has no branches.
"""

from itertools import pairwise

import numpy as np

from fastsum._jit.decorators import either_side, kernel, step
from fastsum._jit.intrinsics import LANES, sort_lanes
from fastsum._util.arrays import Int32s, read_only
from fastsum._util.parallel import thread_map
from fastsum.kernels.rows import join_rows
from fastsum.kernels.sparse import Csr, Tokens

_OPENS_POST = -(1 << 31)  # a flag on a post's first column, so that it differs from the last one of the post before
_CHUNK_WORDS = 1 << 18
_MAX_BUCKETS = 1 << 11


@step
def _keep_columns(tokens: Tokens, columns: Int32s, out: Csr) -> None:
    """Make `out` the posts' columns in reading order. Its data is scratch."""
    ids = tokens.ids[tokens.indptr[0] : tokens.indptr[-1]]
    kept = np.uint64(0)
    out.data[0] = 0
    for at in range(len(ids)):
        column = columns[np.uint32(ids[at])]
        out.indices[kept] = column
        kept += np.uint64(column >= 0)
        out.data[at + 1] = kept
    for row in range(len(tokens.indptr)):
        out.indptr[row] = out.data[np.uint64(tokens.indptr[row] - tokens.indptr[0])]


@step
def _radix_sort(words: Int32s, ordered: Int32s, counts: Int32s) -> None:
    """Sort `words` into `ordered`, spoiling them. `counts` is scratch, with room for as many numbers as `words`."""
    used_bits = 0
    for word in words:
        used_bits |= word
    digit_bits = 1
    while 2 << digit_bits <= min(len(words), _MAX_BUCKETS):
        digit_bits += 1
    mask = (1 << digit_bits) - 1
    source, target = words, ordered
    shift = 0
    while used_bits >> shift:
        for digit in range(mask + 1):
            counts[digit] = 0
        for word in source:
            counts[np.uint64(word >> shift & mask)] += 1
        bucket_start = 0
        for digit in range(mask + 1):
            size = counts[digit]
            counts[digit] = bucket_start
            bucket_start += size
        for word in source:
            bucket = np.uint64(word >> shift & mask)
            target[np.uint32(counts[bucket])] = word
            counts[bucket] += 1
        source, target = target, source
        shift += digit_bits
    for at in range(len(source)):
        ordered[at] = source[at]


@step
def _count_runs(scratch: Int32s, out: Csr, rows: int) -> None:
    """Make each run of equal columns in `scratch[1:]` an entry of `out`, whose `indptr` still counts words."""
    ordered = scratch[1:]
    for row in range(rows):
        ordered[np.uint64(out.indptr[row])] |= _OPENS_POST
    entries = count = column = 0
    for at in range(out.indptr[rows]):
        is_new = ordered[at] != column
        column = ordered[at] & ~_OPENS_POST
        count = 1 if is_new else count + 1
        entries += int(is_new)
        out.indices[np.uint64(entries - 1)] = column
        out.data[np.uint64(entries - 1)] = count
        ordered[at] = entries  # so that `scratch[n]` is the number of entries that the first n words give
    scratch[0] = 0
    for row in range(rows + 1):
        out.indptr[row] = scratch[np.uint64(out.indptr[row])]


@kernel
def count_words(tokens: Tokens, columns: Int32s, out: Csr, scratch: Int32s) -> None:
    """Write each post's int32 counts of `columns[word]` to `out`, in rising order. Negative columns are left out.

    `out.indices`, `out.data` and `scratch` need room for the posts' words, under 2³¹, and 33 more. About linear in the
    words. Any number of threads, each with its own `out` and `scratch`.
    """
    _keep_columns(tokens, columns, out)
    rows = len(tokens.indptr) - 1
    ordered = scratch[1:]
    for row in range(rows):
        start, stop = out.indptr[row], out.indptr[row + 1]
        if stop - start <= LANES:
            sort_lanes(out.indices, start, stop - start, ordered)  # it spoils what follows, which is yet to be written
        else:
            _radix_sort(out.indices[start:stop], ordered[start:stop], out.data)
    _count_runs(scratch, out, rows)


@either_side
def count_tokens(tokens: Tokens, columns: Int32s) -> Csr:
    """Return the counts of `count_words` in a new matrix."""
    room = tokens.indptr[-1] - tokens.indptr[0] + LANES + 1
    out = Csr(np.empty(len(tokens.indptr), np.int64), np.empty(room, np.int32), np.empty(room, np.int32))
    count_words(tokens, columns, out, np.empty(room, np.int32))
    return Csr(out.indptr, out.indices[: out.indptr[-1]], out.data[: out.indptr[-1]])


def count_matrix(tokens: Tokens, columns: Int32s, *, in_place: bool = False) -> Csr:
    """Count `columns[word]` in each post, leaving out negative columns. Each row's columns come out sorted.

    `in_place` takes over the memory of `tokens`, as fresh memory can cost more than the counting.
    """

    def count(span: tuple[int, int]) -> Csr:
        start, stop = span
        posts = Tokens(read_only(tokens.indptr[start : stop + 1]), read_only(tokens.ids))
        return count_tokens(posts, read_only(columns))

    rows = len(tokens.indptr) - 1
    words = tokens.indptr[-1]
    if words <= _CHUNK_WORDS:
        return count((0, rows))
    cuts = np.searchsorted(tokens.indptr, np.arange(_CHUNK_WORDS, words, _CHUNK_WORDS))
    spans = list(pairwise([0, *cuts, rows]))
    # The pages that stop words leave untouched cost no memory.
    indices = tokens.ids if in_place else np.empty(words, np.int32)
    data = np.empty(words, np.int32)
    indptr = join_rows(thread_map(count, spans), rows, indices, data)
    indices.resize(indptr[-1], refcheck=False)
    data.resize(indptr[-1], refcheck=False)
    return Csr(indptr, indices, data)
