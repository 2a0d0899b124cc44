"""Hashes that depend on what a post says, and not on where it stands or on how its words are numbered."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pyarrow as pa

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import SEED, load8, mix
from fastsum._util.arrays import Bytes, Int64s, read_only
from fastsum._util.parallel import thread_count, thread_map
from fastsum.kernels.sparse import Tokens
from fastsum.text.arrow import string_buffers

HASHES_AT_ONCE = 1 << 23
_MIN_HASHES_PER_THREAD = 1 << 16
_MAX_RANGES = 64


@kernel
def hash_spans(offsets: Int64s, data: Bytes, hashes: Int64s) -> None:
    """Write a 63-bit hash of each string `data[offsets[i]:offsets[i + 1]]`, or 0 if it is empty."""
    for i in range(len(hashes)):
        at, stop = offsets[i], offsets[i + 1]
        state = SEED + stop - at
        while at + 8 <= stop:
            state = mix(state, load8(data, at))
            at += 8
        rest = np.int64(0)
        while at < stop:
            rest = rest << 8 | np.int64(data[at])
            at += 1
        hashes[i] = mix(mix(state, int(rest)), 0) if stop > offsets[i] else 0


@kernel
def hash_posts(tokens: Tokens, word_hashes: Int64s, hashes: Int64s) -> None:
    """Write a 63-bit hash of each post's words in their order, or 0 if it has none."""
    for post in range(len(hashes)):
        start, stop = np.uint64(tokens.indptr[post]), np.uint64(tokens.indptr[post + 1])
        state = SEED
        for at in range(start, stop):
            state = mix(state, word_hashes[np.uint32(tokens.ids[at])])
        hashes[post] = state if stop > start else 0


@kernel
def keep_hashes(hashes: Int64s, low: int, high: int, kept: Int64s) -> int:
    """Copy to `kept`, which needs one place to spare, the hashes from `low` to `high` inclusive. Return how many."""
    size = np.uint64(0)
    for value in hashes:
        kept[size] = value
        size += np.uint64((value >= low) & (value <= high))
    return int(np.int64(size))


def hash_ranges(count: int) -> list[tuple[int, int]]:
    """Cut all hashes but 0 into even ranges, ends included.

    There are enough for `count` hashes to keep the threads busy, and for each range to take little memory.
    """
    threads = min(thread_count(), count // _MIN_HASHES_PER_THREAD + 1, _MAX_RANGES // 4)
    rounds = count // (HASHES_AT_ONCE * threads) + 1
    ranges = min(threads * rounds, _MAX_RANGES)
    edges = [(at << 63) // ranges for at in range(ranges + 1)]
    return [(max(1, start), stop - 1) for start, stop in pairwise(edges)]


def hashes_between(pieces: Iterable[Int64s], count: int, low: int, high: int) -> Int64s:
    """Return the hashes from `low` to `high` inclusive, of the `count` that these pieces hold."""
    kept = np.empty(count + 1, np.int64)  # room that is never written costs no memory
    size = 0
    for piece in pieces:
        size += keep_hashes(read_only(piece), low, high, kept[size:])
    return kept[:size]


def hash_strings(strings: pa.Array | pa.ChunkedArray) -> Int64s:
    """Return a hash of each string. That of a null or of an empty string is 0."""

    def fill(place: int) -> None:
        offsets, data = string_buffers(chunks[place])
        hash_spans(offsets, data, hashes[starts[place] : starts[place + 1]])

    chunks = strings.chunks if isinstance(strings, pa.ChunkedArray) else [strings]
    hashes = np.empty(len(strings), np.int64)
    starts = np.cumsum([0, *map(len, chunks)])
    list(thread_map(fill, range(len(chunks))))
    return hashes


def frozen_tokens(tokens: Tokens) -> Tokens:
    return Tokens(read_only(tokens.indptr), read_only(tokens.ids))


def text_hashes(tokens: Tokens, word_hashes: Int64s) -> Int64s:
    """Return a hash of each post's words in their order, the same in any corpus. `word_hashes` are by word number."""
    hashes = np.empty(len(tokens.indptr) - 1, np.int64)
    hash_posts(frozen_tokens(tokens), read_only(word_hashes), hashes)
    return read_only(hashes)
