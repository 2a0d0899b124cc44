"""Hashes that depend on what a post says, and not on where it stands or on how its words are numbered."""

import numpy as np
import pyarrow as pa

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import SEED, load8, mix
from fastsum._util.arrays import Bytes, Int64s, read_only
from fastsum._util.parallel import thread_map
from fastsum.kernels.sparse import Tokens
from fastsum.text.tokenizer import string_buffers


@kernel
def hash_spans(offsets: Int64s, data: Bytes, hashes: Int64s) -> None:
    """Write a 63-bit hash of each string `data[offsets[i]:offsets[i + 1]]`, or 0 if it is empty."""
    for i in range(len(hashes)):
        at, stop = offsets[i], offsets[i + 1]
        state, rest = SEED + stop - at, np.int64(0)
        while at + 8 <= stop:
            state, at = mix(state, load8(data, at)), at + 8
        while at < stop:
            rest, at = rest << 8 | np.int64(data[at]), at + 1
        hashes[i] = mix(mix(state, int(rest)), 0) if stop > offsets[i] else 0


@kernel
def hash_posts(tokens: Tokens, word_hashes: Int64s, hashes: Int64s) -> None:
    """Write a 63-bit hash of each post's words in their order, or 0 if it has none."""
    for post in range(len(hashes)):
        start, stop, state = np.uint64(tokens.indptr[post]), np.uint64(tokens.indptr[post + 1]), SEED
        for at in range(start, stop):
            state = mix(state, word_hashes[np.uint32(tokens.ids[at])])
        hashes[post] = state if stop > start else 0


def hash_strings(strings: pa.Array | pa.ChunkedArray) -> Int64s:
    """A hash of each string. That of a null or of an empty string is 0."""

    def fill(place: int) -> None:
        offsets, data = string_buffers(chunks[place])
        hash_spans(offsets, data, hashes[starts[place] : starts[place + 1]])

    chunks = strings.chunks if isinstance(strings, pa.ChunkedArray) else [strings]
    hashes, starts = np.empty(len(strings), np.int64), np.cumsum([0, *map(len, chunks)])
    list(thread_map(fill, range(len(chunks))))
    return hashes


def frozen_tokens(tokens: Tokens) -> Tokens:
    return Tokens(read_only(tokens.indptr), read_only(tokens.ids))


def text_hashes(tokens: Tokens, word_hashes: Int64s) -> Int64s:
    """Equal for posts with the same words in the same order, in any corpus. `word_hashes` are by word number."""
    hashes = np.empty(len(tokens.indptr) - 1, np.int64)
    hash_posts(frozen_tokens(tokens), read_only(word_hashes), hashes)
    return read_only(hashes)
