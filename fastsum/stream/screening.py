"""Keep out of a stream the posts that it has already counted, and those whose deletion it has read."""

from typing import Self

import numpy as np
import pyarrow as pa

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import prefetch
from fastsum._util.arrays import Bools, Int32s, Int64s
from fastsum._util.saved import require, saved_array, within
from fastsum.corpus.copies import find_slot
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.live_vocabulary import State
from fastsum.corpus.repeats import post_keys
from fastsum.io.notices import Notices, names_of

REMEMBERED = 1 << 20
_FIRST_ROOM, _GROWTH, _AHEAD = 1 << 9, 16, 16


@kernel
def look_up(keys: Int64s, slots: Int32s, size: int, wanted: Int64s, adding: Bools, found: Int64s) -> int:
    """Write where in `keys` each wanted key is, or -1. One that is absent and `adding` is appended, as -2.

    `slots` indexes the first `size` keys, and 0 is no key. Return how many were done: fewer than all once `keys` is
    full. O(1) a key. One thread.
    """
    mask, last = len(slots) - 1, len(wanted) - 1
    for i in range(len(wanted)):
        if size == len(keys):
            return i
        prefetch(slots, wanted[min(i + _AHEAD, last)] & mask)
        prefetch(keys, slots[wanted[min(i + _AHEAD // 2, last)] & mask])
        slot = find_slot(keys, slots, wanted[i])
        found[i] = slots[slot]
        if slots[slot] < 0 and adding[i] and wanted[i]:
            keys[size], slots[slot], found[i] = wanted[i], size, -2
            size += 1
    return len(wanted)


class RecentKeys:
    """A set of at least the last `REMEMBERED` keys that were added, and at most twice as many. Keys are numbered."""

    def __init__(self, keys: Int64s | None = None, count: int = 0) -> None:
        """Start with the last `keys` of `count`."""
        self.count = count
        self._index(np.empty(0, np.int64) if keys is None else keys)

    def _index(self, keys: Int64s) -> None:
        room = _FIRST_ROOM
        while room <= len(keys):
            room *= _GROWTH
        room = min(room, 2 * REMEMBERED)
        self._keys, self._slots, self._size = np.empty(room, np.int64), np.full(2 * room, -1, np.int32), len(keys)
        if len(keys):
            found = np.empty(len(keys), np.int64)
            look_up(self._keys, self._slots, 0, keys, np.ones(len(keys), np.bool_), found)
            require(found == -2, "keys")

    def look_up(self, keys: Int64s, adding: Bools) -> Int64s:
        """For each key in turn its number if it is there, and else -2 if it was added, or -1."""
        found, done = np.empty(len(keys), np.int64), 0
        while done < len(keys):
            part = found[done:]
            part = part[: look_up(self._keys, self._slots, self._size, keys[done:], adding[done:], part)]
            added, done = int(np.count_nonzero(part == -2)), done + len(part)
            if added < len(part):
                part[part >= 0] += self.count - self._size
            self.count, self._size = self.count + added, self._size + added
            if self._size == len(self._keys):
                self._index(self._keys[-REMEMBERED:])
        return found

    @property
    def keys(self) -> Int64s:
        return self._keys[: self._size]

    @classmethod
    def saved(cls, state: State, name: str, count: int) -> Self:
        keys = saved_array(state, name, np.int64)
        require(len(keys) <= count < 1 << 60 and len(keys) < 2 * REMEMBERED, name)
        return cls(keys, count)


class Screen:
    """Knows recent posts by a hash of their id and text, with the cluster of each, and recent deletions by their id."""

    def __init__(self) -> None:
        self.posts, self._deleted = RecentKeys(), RecentKeys()
        self._clusters = np.zeros(2 * REMEMBERED, np.int64)  # a ring, by a key's number

    def deleted(self, posts: pa.Table, first: int, notices: Notices | None) -> Bools | None:
        """Which of the posts that arrive from number `first` on come after their deletion. None if none can."""
        if notices is None and not self._deleted.count:
            return None
        names = [hash_strings(column) for column in names_of(posts)] or [np.zeros(len(posts), np.int64)]
        keys = np.stack(names, axis=1).ravel()
        adding = np.zeros(len(keys), np.bool_)
        if notices is not None:
            places = (notices.before[notices.is_final] - first) * len(names)
            keys = np.insert(keys, places, hash_strings(notices.ids)[notices.is_final])
            adding = np.insert(adding, places, True)
        is_deleted = self._deleted.look_up(keys, adding)[~adding] >= 0
        return np.asarray(is_deleted.reshape(len(posts), len(names)).any(axis=1))

    def originals(self, posts: pa.Table, wanted: Bools) -> Int64s:
        """Look the posts up, as `RecentKeys` does, and remember those that are `wanted`."""
        if posts.column("id").null_count == len(posts):
            return np.full(len(posts), -1)
        return self.posts.look_up(post_keys(posts), wanted)

    def label(self, found: Int64s, clusters: Int64s, count: int) -> None:
        """Give repeats their originals' `clusters`, and keep the new posts'. `count` keys came before these posts."""
        new, ring = clusters[found == -2], self._clusters
        if len(new) < len(found) and len(repeats := np.flatnonzero(found >= 0)):
            originals = found[repeats]
            clusters[repeats] = ring[originals % len(ring)]
            clusters[repeats[originals >= count]] = new[originals[originals >= count] - count]
        ring[np.arange(count, count + len(new)) % len(ring)] = new

    def _places(self) -> Int64s:
        return np.arange(self.posts.count - len(self.posts.keys), self.posts.count) % len(self._clusters)

    def state(self) -> State:
        return {
            "posts": self.posts.keys,
            "clusters": self._clusters[self._places()],
            "deleted": self._deleted.keys,
            "counts": np.array([self.posts.count, self._deleted.count]),
        }

    @classmethod
    def from_state(cls, state: State, clusters: int) -> Self:
        self, (posts, deleted) = cls(), saved_array(state, "counts", np.int64, 2).tolist()
        self.posts, self._deleted = RecentKeys.saved(state, "posts", posts), RecentKeys.saved(state, "deleted", deleted)
        self._clusters[self._places()] = saved = saved_array(state, "clusters", np.int64, len(self.posts.keys))
        within(saved, -1, clusters - 1, "clusters")
        return self
