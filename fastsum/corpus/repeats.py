"""Find the rows that hold a post for a second time, as where two dumps overlap."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Bools, Int64s
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.shard import Shard, split
from fastsum.io.columns import numbers

IDS_AT_ONCE = 1 << 24


def _opens_run(*keys: Array) -> Bools:
    opens = np.ones(len(keys[0]), np.bool_)
    opens[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return opens


def _shared(ids: Int64s) -> Int64s:
    """The places of the hashes, other than 0, that occur more than once."""
    rising = np.sort(ids)
    shared: Int64s = rising[1:][(rising[1:] == rising[:-1]) & (rising[1:] != 0)]
    if not len(shared):
        return shared
    return np.flatnonzero(shared[np.searchsorted(shared, ids).clip(max=len(shared) - 1)] == ids)


def _repeats(rows: Int64s, ids: Int64s, shards: Sequence[Shard], take: Callable[..., pa.Table]) -> Int64s:
    if not len(rows):
        return rows
    keys = np.zeros((4, len(rows)), np.int64)
    keys[0], keys[1] = ids[rows], np.concatenate([shard.hashes[own] for shard, own in split(shards, rows)])
    by_id = keys[:2, np.argsort(keys[0])]
    rounded = np.flatnonzero(np.isin(keys[0], by_id[0][_opens_run(*by_id) & ~_opens_run(by_id[0])]))
    posts = take(rows[rounded], ["created_at", "user"])
    keys[2, rounded], keys[3, rounded] = numbers(posts["created_at"]), hash_strings(posts["user"])
    order = np.lexsort(keys[::-1])
    return rows[order[~_opens_run(*keys[:, order])]]


def repeated_rows(ids: Iterable[pa.ChunkedArray], shards: Sequence[Shard], take: Callable[..., pa.Table]) -> Int64s:
    """The rows with the id and the words of an earlier row, rising. `ids` are the id column, piece by piece.

    An id that different texts share has been rounded, and names no post. There the time and the user must agree too.
    Ids are compared in partitions by their hash, so memory holds little more than 8 bytes a post.
    """
    hashes, pieces, start = np.zeros(shards[-1].stop if shards else 0, np.int64), [], 0
    for piece in ids:
        if piece.null_count < len(piece):
            pieces.append((start, own := hashes[start : start + len(piece)]))
            own[:] = hash_strings(piece)
        start += len(piece)
    found, partitions = [np.empty(0, np.int64)], 1 << (len(hashes) // IDS_AT_ONCE).bit_length()
    for partition in range(partitions if pieces else 0):
        if partitions == 1:
            rows = _shared(hashes)
        else:
            rows = np.concatenate(
                [at + np.flatnonzero((h & partitions - 1 == partition) & (h != 0)) for at, h in pieces]
            )
            rows = rows[_shared(hashes[rows])]
        found.append(_repeats(rows, hashes, shards, take))
    return np.sort(np.concatenate(found))
