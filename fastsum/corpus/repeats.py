"""Find the rows that hold a post for a second time, as where two dumps overlap."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.parallel import thread_map
from fastsum.corpus.hashing import hash_ranges, hash_strings, hashes_between
from fastsum.corpus.shard import Shard, split
from fastsum.corpus.shares import Shares
from fastsum.io.columns import numbers

_SPARE_BITS = 4  # at most one hash in 16 is taken for a shared one by mistake


def _maybe_shared(pieces: dict[int, Int64s], ends: tuple[int, int]) -> tuple[Int64s, Int64s]:
    """The rows and hashes of all ids in a range of hashes that occur more than once, and of a few others."""
    rising = hashes_between(pieces.values(), sum(map(len, pieces.values())), *ends)
    rising.sort()
    if not len(shared := np.compress(rising[1:] == rising[:-1], rising[1:])):
        return shared, shared
    is_shared = np.zeros(1 << len(shared).bit_length() + _SPARE_BITS, np.bool_)
    is_shared[shared & len(is_shared) - 1] = True
    rows, hashes = [], []
    for start, piece in pieces.items():
        own = np.flatnonzero((piece >= ends[0]) & (piece <= ends[1]))
        rows.append(start + (own := own[is_shared[piece[own] & len(is_shared) - 1]]))
        hashes.append(piece[own])
    return np.concatenate(rows), np.concatenate(hashes)


def _firsts(keys: Int64s) -> Int64s:
    """For each key, the first place that has it."""
    order, firsts = np.argsort(keys), np.empty(len(keys), np.int64)
    starts = np.flatnonzero(np.diff(keys[order], prepend=~keys[order[:1]]))
    firsts[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(keys)))
    return firsts


def _repeats(rows: Int64s, ids: Int64s, shards: Sequence[Shard], take: Callable[..., pa.Table]) -> Int64s:
    if not len(rows):
        return rows
    texts = np.concatenate([shard.hashes[own] for shard, own in split(shards, rows)])
    firsts, is_rounded = _firsts(ids), np.zeros(len(rows), np.bool_)
    is_rounded[firsts[texts != texts[firsts]]] = True
    if len(rounded := np.flatnonzero(is_rounded[firsts])):
        posts, own = take(rows[rounded], ["created_at", "user"]), firsts[rounded]
        for key in (texts[rounded], numbers(posts["created_at"]), hash_strings(posts["user"])):
            own = _firsts(own * len(rounded) + _firsts(key))
        firsts[rounded] = rounded[own]
    return np.compress(firsts != np.arange(len(rows)), rows)


def _id_hashes(ids: Callable[[Shard], pa.ChunkedArray], shard: Shard, rows: Int64s) -> Int64s | None:
    return hash_strings(own) if (own := ids(shard)).null_count < len(own) else None


def repeated_rows(
    ids: Callable[[Shard], pa.ChunkedArray], shards: Sequence[Shard], take: Callable[..., pa.Table]
) -> Int64s:
    """The rows with the id and the words of an earlier row, rising. `ids` gives a shard's part of the id column.

    An id that different texts share has been rounded, and names no post. There the time and the user must agree too.
    Ids are compared a range of hashes at a time, so memory holds little more than 8 bytes a post.
    """
    hashes = Shares.of(shards, None).map(partial(_id_hashes, ids))
    pieces = {shard.start: own for shard, own in zip(shards, hashes, strict=True) if own is not None}
    found = thread_map(partial(_maybe_shared, pieces), hash_ranges(sum(map(len, pieces.values()))), ahead=1)
    repeats = np.concatenate([_repeats(*suspects, shards, take) for suspects in found])
    repeats.sort()
    return repeats
