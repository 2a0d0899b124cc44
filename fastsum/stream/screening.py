"""Keep out of a stream the posts that it has already counted, and those that a notice has withdrawn beforehand."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Bools, Floats, Int64s
from fastsum._util.saved import State
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.repeats import post_keys
from fastsum.io.columns import Column, flags, numbers, take_rising
from fastsum.io.notices import WITHDRAWALS, has_text_names, names_of, text_versions, traces
from fastsum.io.schema import FIELDS, with_columns
from fastsum.stream import recent_keys
from fastsum.stream.recent_keys import ABSENT, ADDED, RecentKeys

PLACED_NOTICES = WITHDRAWALS.append(pa.field("position", pa.int64()))
"""The notices among some posts, in order. `position` counts the posts that come before one."""
EDITS = pa.schema({"name": pa.int64(), "edited": pa.string(), "version": pa.int64()})
"""The newest version of each edited post, under a hash of its id."""
MAX_EDITS = 1 << 18


class Piece(NamedTuple):
    """Some consecutive posts of an update."""

    posts: pa.Table
    wanted: Bools  # which of them are to be counted
    weights: Floats | None


class RepeatFilter:
    """Knows recent posts by a hash of their id and text, with the cluster of each."""

    def __init__(self) -> None:
        self._posts = RecentKeys()
        self._clusters = np.zeros(2 * recent_keys.REMEMBERED, np.int64)  # a ring, by a post's number

    def cluster_once(self, pieces: Iterable[Piece], cluster: Callable[[Iterator[Piece]], Int64s]) -> Int64s:
        """Return the id of each post's cluster, or -1. A repeat gets that of its original.

        `cluster` is handed the pieces one by one, with the repeats no longer wanted. It returns an id for each post.
        """
        originals = [np.empty(0, np.int64)]

        def without_repeats(piece: Piece) -> Piece:
            found = self._originals(piece.posts, piece.wanted)
            originals.append(found)
            return Piece(piece.posts, piece.wanted & (found < 0), piece.weights)

        cluster_ids = cluster(map(without_repeats, pieces))
        all_originals = np.concatenate(originals)
        self._share_clusters(all_originals, cluster_ids[: len(all_originals)])  # the pieces stop early after Ctrl-C
        return cluster_ids

    def _originals(self, posts: pa.Table, wanted: Bools) -> Int64s:
        """Return the number of the post that each one repeats, or else a negative one. Remember the `wanted` ones."""
        if posts.column("id").null_count == len(posts):
            return np.full(len(posts), ABSENT)
        return self._posts.look_up(post_keys(posts), wanted)

    def _share_clusters(self, originals: Int64s, cluster_ids: Int64s) -> None:
        """Remember the clusters of the latest posts, and write into `cluster_ids` that of each repeat's original."""
        ring = self._clusters
        new_ids = cluster_ids[originals == ADDED]
        first_new = self._posts.count - len(new_ids)
        if len(new_ids) < len(originals):
            # The new posts are not yet in the ring, where they could overwrite an original.
            repeats_old = (originals >= 0) & (originals < first_new)
            cluster_ids[repeats_old] = ring[originals[repeats_old] % len(ring)]
            repeats_new = originals >= first_new
            cluster_ids[repeats_new] = new_ids[originals[repeats_new] - first_new]
        ring[self._ring_places(len(new_ids))] = new_ids

    def _ring_places(self, newest: int) -> Int64s:
        return np.arange(self._posts.count - newest, self._posts.count) % len(self._clusters)

    def state(self) -> State:
        keys = self._posts.keys
        return {
            "keys": keys,
            "clusters": self._clusters[self._ring_places(len(keys))],
            "count": np.array([self._posts.count]),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        self = cls()
        self._posts = RecentKeys(state["keys"], int(state["count"][0]))
        self._clusters[self._ring_places(len(state["keys"]))] = state["clusters"]
        return self


class _Edit(NamedTuple):
    edited: str  # when it was made, in a form that sorts by time; empty if that is not known
    version: int  # a hash of the new text


class Verdicts(NamedTuple):
    """What follows from some posts and the notices among them."""

    is_withdrawn: Bools  # for each post: whether an earlier notice has withdrawn it
    is_in_force: Bools  # for each notice: false for an edit that is already known, or older than a known one


class WithdrawalFilter:
    """Knows the recent deletions, and the newest version of each recently edited post, by hashes of their ids."""

    def __init__(self) -> None:
        self._deleted = RecentKeys()
        self._edits = OrderedDict[int, _Edit]()  # oldest first
        self._may_name_texts = False  # until then, the posts' texts need not be hashed

    @property
    def is_empty(self) -> bool:
        return not (self._deleted.count or self._edits)

    def screen(self, posts: pa.Table, notices: pa.Table) -> Verdicts:
        """Go through posts and their `PLACED_NOTICES` in order, and remember the notices."""
        self._may_name_texts |= has_text_names(notices["id"])
        texts = partial(take_rising, posts["text"]) if self._may_name_texts else None
        columns = [hash_strings(column) for column in names_of(posts, texts)] or [np.zeros(len(posts), np.int64)]
        names = np.stack(columns, axis=1)  # a row for each post
        is_edit = flags(notices["version"].is_valid())
        is_withdrawn = self._screen_deleted(names, notices.filter(~is_edit) if is_edit.any() else notices)
        is_in_force = ~is_edit
        if self._edits or is_edit.any():
            by_edits = self._screen_edited(names, posts["text"], notices.filter(is_edit))
            is_withdrawn |= by_edits.is_withdrawn
            is_in_force[is_edit] = by_edits.is_in_force
        return Verdicts(is_withdrawn, is_in_force)

    def traces(self, withdrawn: pa.Table) -> pa.Array:
        """Return the names, not yet known as deleted, that the retweets of some withdrawn posts may have."""

        def is_deleted(names: Column) -> Bools:
            return self._deleted.look_up(hash_strings(names), adding=np.zeros(len(names), np.bool_)) >= 0

        return traces(with_columns(withdrawn, list(FIELDS)), is_deleted)

    def remember(self, deleted: pa.Array) -> None:
        """Withdraw all later posts that have one of these names."""
        self._may_name_texts |= has_text_names(deleted)
        self._deleted.look_up(hash_strings(deleted), adding=np.ones(len(deleted), np.bool_))

    def _screen_deleted(self, names: Array, deletions: pa.Table) -> Bools:
        """Return which posts have a name that was deleted before they came."""
        keys = names.ravel()
        is_notice = np.zeros(len(keys), np.bool_)
        if len(deletions):
            places = numbers(deletions["position"]) * names.shape[1]
            keys = np.insert(keys, places, hash_strings(deletions["id"]))
            is_notice = np.insert(is_notice, places, True)
        is_known = self._deleted.look_up(keys, adding=is_notice) >= 0
        return np.asarray(is_known[~is_notice].reshape(names.shape).any(axis=1))

    def _screen_edited(self, names: Array, texts: pa.ChunkedArray, edits: pa.Table) -> Verdicts:
        """Find the posts that name an edited post and lack the text that was its newest when they came."""
        edit_names = hash_strings(edits["id"]).tolist()
        is_known = np.array([name in self._edits for name in names.ravel().tolist()], np.bool_)
        may_be_edited = is_known.reshape(names.shape) | np.isin(names, edit_names)
        rows = np.flatnonzero(may_be_edited.any(axis=1))
        versions = text_versions(take_rising(texts, rows)).tolist()

        verdicts = Verdicts(np.zeros(len(names), np.bool_), np.zeros(len(edits), np.bool_))
        new_edits = list(map(_Edit, edits["edited"].to_pylist(), edits["version"].to_pylist()))
        places = np.concatenate([numbers(edits["position"]), rows])
        for item in np.argsort(places, kind="stable").tolist():  # a notice comes before the post at its position
            if item < len(edits):
                verdicts.is_in_force[item] = self._record(edit_names[item], new_edits[item])
            else:
                row = places[item]
                verdicts.is_withdrawn[row] = self._is_outdated(names[row].tolist(), versions[item - len(edits)])
        return verdicts

    def _is_outdated(self, names: list[int], version: int) -> bool:
        return any(self._edits[name].version != version for name in names if name in self._edits)

    def _record(self, name: int, edit: _Edit) -> bool:
        """Remember an edit unless a newer one is known, and return whether the post's newest text has changed.

        Where the time of either edit is not known, the one that arrives later is the newer.
        """
        known = self._edits.get(name)
        if not name or (known and edit.edited and edit.edited < known.edited):
            return False
        self._edits[name] = edit
        self._edits.move_to_end(name)
        if len(self._edits) > MAX_EDITS:
            self._edits.popitem(last=False)
        return known is None or known.version != edit.version

    def state(self) -> State:
        times = [edit.edited for edit in self._edits.values()]
        versions = [edit.version for edit in self._edits.values()]
        return {
            "deleted": self._deleted.keys,
            "count": np.array([self._deleted.count]),
            "edits": pa.table([list(self._edits), times, versions], schema=EDITS),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        self = cls()
        self._deleted = RecentKeys(state["deleted"], int(state["count"][0]))
        self._may_name_texts = bool(self._deleted.count)
        for edit in state["edits"].to_pylist():
            self._edits[edit["name"]] = _Edit(edit["edited"], edit["version"])
        return self
