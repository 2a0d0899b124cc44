"""Find the rows that hold a post for a second time, as where two dumps overlap."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.shard import Shard, split
from fastsum.corpus.shares import Shares
from fastsum.io.columns import numbers

IDS_AT_ONCE = 1 << 24
_SPARE_BITS = 4  # at most one hash in 16 is taken for a shared one by mistake


def _maybe_shared(ids: Int64s) -> Int64s:
    """The places of all hashes, other than 0, that occur more than once, and of a few others."""
    rising = np.sort(ids)
    shared: Int64s = rising[1:][(rising[1:] == rising[:-1]) & (rising[1:] != 0)]
    if not len(shared):
        return shared
    bits = len(shared).bit_length() + _SPARE_BITS
    is_shared = np.zeros(1 << bits, np.bool_)
    is_shared[shared >> 63 - bits] = True
    return np.flatnonzero(is_shared[ids >> 63 - bits] & (ids != 0))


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
    firsts, is_rounded = _firsts(ids[rows]), np.zeros(len(rows), np.bool_)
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
    Ids are compared in partitions by their hash, so memory holds little more than 8 bytes a post.
    """

    def suspects(partition: int) -> Int64s:
        own = (np.flatnonzero((piece & partitions - 1 == partition) & (piece != 0)) for _, piece in pieces)
        rows = np.concatenate([start + places for (start, _), places in zip(pieces, own, strict=True)])
        return rows[_maybe_shared(hashes[rows])]

    hashes, pieces = np.zeros(shards[-1].stop if shards else 0, np.int64), list[tuple[int, Int64s]]()
    for shard, own in zip(shards, Shares.of(shards, None).map(partial(_id_hashes, ids)), strict=True):
        if own is not None:
            hashes[shard.start : shard.stop] = own
            pieces.append((shard.start, hashes[shard.start : shard.stop]))
    partitions = 1 << (len(hashes) // IDS_AT_ONCE).bit_length()
    found = [] if not pieces else [_maybe_shared(hashes)] if partitions == 1 else map(suspects, range(partitions))
    repeats = np.concatenate([np.empty(0, np.int64), *(_repeats(rows, hashes, shards, take) for rows in found)])
    repeats.sort()
    return repeats
