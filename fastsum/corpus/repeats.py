"""The one rule for "the same post", and the rows that hold a post for a second time, as where two dumps overlap.

Two rows are the same post if they have the same id and the same text. An id that has been rounded is shared by many
posts, so there the time and the author must agree too. A row without an id repeats no other.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import load8, mix
from fastsum._util.arrays import Bools, Bytes, Int64s
from fastsum._util.parallel import thread_map
from fastsum.corpus.hashing import hash_ranges, hash_spans, hash_strings, hashes_between
from fastsum.corpus.shard import Shard, map_shards, split
from fastsum.io.columns import numbers, whole
from fastsum.text.arrow import string_buffers

KEY_COLUMNS = ("id", "text", "created_at", "user")
_SPARE_BITS = 4  # at most one hash in 16 is taken for a shared one by mistake
_ZEROS = int.from_bytes(b"00000000")
_PLUS = ord("+")


@kernel
def key_posts(id_ends: Int64s, ids: Bytes, text_ends: Int64s, texts: Bytes, keys: Int64s, rounded: Int64s) -> int:
    """Write a hash of each post's id and text, or 0 if it has no id.

    List in `rounded` the posts whose ids end as 5.7E+17 does, or in eight zeros, and return how many they are.
    """
    hash_spans(id_ends, ids, keys)
    hash_spans(text_ends, texts, rounded)  # each hash is used before its place is needed
    count = 0
    for post in range(len(keys)):
        if keys[post]:
            keys[post] = mix(keys[post], mix(rounded[post], 1))
        end = id_ends[post + 1]
        length = end - id_ends[post]
        if length >= 5:
            rounded[count] = post
            count += int(ids[end - 3] == _PLUS or (length > 8 and load8(ids, end - 8) == _ZEROS))
    return count


def post_keys(posts: pa.Table) -> Int64s:
    """Return a number for each row that is equal for the same post, or 0 without an id. Streams save these numbers."""
    keys = np.empty(len(posts), np.int64)
    rounded = np.empty(len(posts), np.int64)
    ids = string_buffers(whole(posts.column("id")))
    texts = string_buffers(whole(posts.column("text")))
    count = key_posts(*ids, *texts, keys, rounded)
    if count:
        others = posts.select(["created_at", "user"]).take(rounded[:count])
        keys[rounded[:count]] ^= numbers(others["created_at"]) ^ hash_strings(others["user"])
    return keys


def _first_places(keys: Int64s) -> Int64s:
    """For each key, return the first place that has it."""
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[inverse]


class Repeats(NamedTuple):
    """The rising rows that hold a post for a second time, and for each the row that holds it first."""

    rows: Int64s
    firsts: Int64s

    def first_of(self, rows: Int64s) -> Int64s:
        """For each of these rows, return the first row with its post, which may be itself."""
        places = np.searchsorted(self.rows, rows)
        is_repeat = np.append(self.rows, -1)[places] == rows
        return np.where(is_repeat, np.append(self.firsts, -1)[places], rows)

    def involved(self) -> Int64s:
        """Return the rising rows of the posts that are there more than once."""
        return np.union1d(self.rows, self.firsts)

    def among(self, rows: Int64s) -> "Repeats":
        """Return the repeats that these rising rows have by themselves. A post's first row may not be among them."""
        return _repeats(rows, self.first_of(rows))

    def only(self, chosen: Bools) -> "Repeats":
        return Repeats(self.rows[chosen], self.firsts[chosen])


NO_REPEATS = Repeats(np.empty(0, np.int64), np.empty(0, np.int64))


def _repeats(rows: Int64s, keys: Int64s) -> Repeats:
    firsts = rows[_first_places(keys)]
    return Repeats(rows, firsts).only(firsts != rows)


def _id_hashes(shard: Shard) -> Int64s | None:
    ids = shard.column("id")
    return hash_strings(ids) if ids.null_count < len(ids) else None


def _maybe_shared(pieces: dict[int, Int64s], hash_range: tuple[int, int]) -> Int64s:
    """Return the rows of all ids in a range of hashes that occur more than once, and of a few others.

    `pieces` has the hashes of each shard's ids, by the shard's first row.
    """
    low, high = hash_range
    rising = hashes_between(pieces.values(), sum(map(len, pieces.values())), low, high)
    rising.sort()
    shared = np.compress(rising[1:] == rising[:-1], rising[1:])
    if not len(shared):
        return shared
    is_shared = np.zeros(1 << (len(shared).bit_length() + _SPARE_BITS), np.bool_)  # by a hash's last bits
    mask = len(is_shared) - 1
    is_shared[shared & mask] = True
    rows = []
    for start, hashes in pieces.items():
        inside = np.flatnonzero((hashes >= low) & (hashes <= high))
        rows.append(start + inside[is_shared[hashes[inside] & mask]])
    return np.concatenate(rows)


def _keys_of(part: tuple[Shard, Int64s]) -> Int64s:
    shard, rows = part
    return post_keys(pa.table({name: shard.take(name, rows) for name in KEY_COLUMNS}))


def find_repeats(shards: Sequence[Shard]) -> Repeats:
    """Return the repeats among the posts of some shards.

    Only the posts that share an id are compared. Those are found a range of the ids' hashes at a time, so that memory
    holds little more than 8 bytes a post.
    """
    on_disk = bool(shards) and shards[0].is_on_disk
    hashed = zip(shards, map_shards(_id_hashes, shards, on_disk=on_disk), strict=True)
    pieces = {shard.start: hashes for shard, hashes in hashed if hashes is not None}
    ranges = hash_ranges(sum(map(len, pieces.values())))
    by_range = list(thread_map(partial(_maybe_shared, pieces), ranges, ahead=1))
    suspects = np.sort(np.concatenate(by_range))
    if not len(suspects):
        return NO_REPEATS
    keys = np.concatenate(list(map_shards(_keys_of, split(shards, suspects), on_disk=on_disk)))
    return _repeats(suspects, keys)
