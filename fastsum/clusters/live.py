"""The live clusters of a stream or a file: drives the TCV kernels, and keeps their memory bounded."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum._util.saved import require, saved_array, saved_vectors, within
from fastsum.clusters.assignment import add_posts
from fastsum.clusters.tcv import LIVE, OPENED, POSTS, Rules, grow_clusters, new_clusters
from fastsum.clusters.word_sums import ENTRIES, grow_word_sums, new_word_sums, read_sums, write_sums
from fastsum.kernels.rows import row_of_entries
from fastsum.kernels.sparse import Csr, frozen

MOST_CLUSTERS = 2000
MOST_ENTRIES = 1 << 21
LIGHTEST, HEAVIEST = 1e-12, 1e12  # weights whose sums and norms fit float32
_LONGEST_TIME = 4e11  # seconds: more than from the first date to the last
_LONGEST_CHAIN = 63
_SAVED = ("counts", "tcvs", "gram", "scales", "recent")


class Sums(NamedTuple):
    """wsum_v with a row a slot, and sum_v's value for each of its entries."""

    wsum: Csr
    unit: Array

    def only(self, keep: Array) -> "Sums":
        indptr = np.concatenate([[0], np.cumsum(keep)])[self.wsum.indptr]
        return Sums(Csr(indptr, self.wsum.indices[keep], self.wsum.data[keep]), self.unit[keep])


class Lineage(NamedTuple):
    """The merges up to one moment. It stays true as clustering goes on, which changes only the `live` ids' entries."""

    merged_into: Int64s
    live: Int64s

    def resolve(self, ids: Int64s) -> Int64s:
        """The ids after those merges. The larger cluster keeps its id, so a chain has at most log₂ n steps."""
        coded = pa.array(ids).dictionary_encode()
        roots = coded.dictionary.to_numpy().copy()
        moving = np.flatnonzero(roots >= 0)
        while len(moving):
            found = roots[moving]
            moving = moving[(self.merged_into[found] != found) & ~np.isin(found, self.live)]
            roots[moving] = self.merged_into[roots[moving]]
        resolved: Int64s = roots[coded.indices.to_numpy()]
        return resolved


class LiveClusters:
    def __init__(self, rules: Rules) -> None:
        self._clusters = new_clusters(rules, 1, MOST_ENTRIES)

    @property
    def tcvs(self) -> Array:
        """By slot. A free slot has n = 0."""
        return self._clusters.tcvs

    @property
    def opened(self) -> int:
        """How many ids have been given out."""
        return int(self._clusters.counts[OPENED])

    def add(self, vectors: Csr, words: int, times: Floats, weights: Floats) -> Int64s:
        """Cluster posts whose words are numbered below `words`, and return their clusters' ids."""
        ids, done = np.empty(len(times), np.int64), 0
        while done < len(ids):
            self._clusters = grow_clusters(self._clusters, words, int(vectors.indptr[done + 1] - vectors.indptr[done]))
            done = add_posts(self._clusters, frozen(vectors), times, weights, ids, done)
        return ids

    def lineage(self) -> Lineage:
        return Lineage(self._clusters.merged_into, self.tcvs["id"][self.tcvs["n"] > 0])

    def sums(self) -> Sums:
        size = self._clusters.sums.sizes[ENTRIES]
        wsum = Csr(np.zeros(len(self.tcvs) + 1, np.int64), np.empty(size, np.int32), np.empty(size, np.float32))
        unit = np.empty(size, np.float32)
        read_sums(self._clusters.sums, wsum, unit)
        return Sums(wsum, unit)

    def prune(self) -> None:
        """Past `MOST_ENTRIES` (cluster, word) pairs, keep each cluster's heaviest words: an eighth as many in all."""
        if self._clusters.sums.sizes[ENTRIES] > MOST_ENTRIES:
            sums, most = self.sums(), max(1, MOST_ENTRIES // 8 // self._clusters.rules.max_clusters)
            keep = np.zeros(len(sums.unit), np.bool_)
            for slot in range(len(self.tcvs)):
                keep[heaviest(sums.wsum, slot, most)] = True
            self._replace_sums(sums.only(keep))

    def renumber(self, numbers: Int32s) -> None:
        """Follow an eviction: `numbers` has each old word's new number, or -1."""
        sums = self.sums()
        sums.wsum.indices[:] = numbers[sums.wsum.indices]
        self._replace_sums(sums.only(sums.wsum.indices >= 0))

    def _replace_sums(self, sums: Sums) -> None:
        """Take up sums that have lost words. Pairs of clusters keep their cosines, and one with none expires."""
        clusters, slot, values = self._clusters, row_of_entries(sums.wsum.indptr), sums.wsum.data.astype(np.float64)
        norms = np.sqrt(np.bincount(slot, values * values, len(self.tcvs)))
        shrink = norms * clusters.scales
        clusters.gram[:] *= np.outer(shrink, shrink)
        np.fill_diagonal(clusters.gram, norms * norms / 2)
        clusters.scales[:] = np.divide(1, norms, out=np.zeros(len(norms)), where=norms > 0)
        clusters.tcvs["dot"] = np.bincount(slot, values * sums.unit, len(norms))
        clusters.tcvs["n"][norms == 0], clusters.counts[LIVE] = 0, np.count_nonzero(norms)
        self._write(sums)

    def _write(self, sums: Sums) -> None:
        (indptr, words, values), width = sums.wsum, int(sums.wsum.indices.max(initial=0)) + 1
        store = new_word_sums(len(self.tcvs), width, MOST_ENTRIES)
        for slot in range(len(self.tcvs)):
            row = slice(indptr[slot], indptr[slot + 1])
            store = grow_word_sums(store, width, int(row.stop - row.start))
            write_sums(store, slot, words[row], values[row], sums.unit[row])
        self._clusters = self._clusters._replace(sums=store)

    def state(self) -> dict[str, Array]:
        sums, merged_into = self.sums(), self._clusters.merged_into[: self.opened]
        arrays = {name: getattr(self._clusters, name) for name in _SAVED}
        return {**arrays, **sums.wsum._asdict(), "unit": sums.unit, "merged_into": merged_into}

    @classmethod
    def from_state(cls, rules: Rules, state: dict[str, Array], posts: int, words: int) -> Self:
        """Arrays that disagree, or that do not fit a stream of so many posts and words, raise `ValueError`."""
        self = cls(rules)
        for name in _SAVED:
            array = getattr(self._clusters, name)
            array[:] = saved_array(state, name, array.dtype, *array.shape)
        merged_into = saved_array(state, "merged_into", np.int64, self.opened)
        wsum = Csr(*saved_vectors(state, len(self.tcvs), words))
        unit = saved_array(state, "unit", np.float32, len(wsum.data))
        within(unit, 1e-30, 1e30, "unit")
        require((np.diff(wsum.indptr) > 0) == (self.tcvs["n"] > 0), "tcvs")
        self._clusters = self._clusters._replace(merged_into=np.append(merged_into, 0))
        self._check_tcvs(posts)
        self._check_merges()
        self._write(Sums(wsum, unit))
        return self

    def _check_tcvs(self, posts: int) -> None:
        clusters, is_live = self._clusters, self.tcvs["n"] > 0
        live = self.tcvs[is_live]
        within(self.tcvs["n"], 0, posts, "tcvs")
        require(clusters.counts[POSTS] == posts >= live["n"].sum() and not is_live[0], "counts")
        require(clusters.counts[LIVE] == len(live) <= clusters.rules.max_clusters, "counts")
        within(clusters.gram, 0, 1e70, "gram")
        squares = 2 * clusters.gram.diagonal() * clusters.scales.astype(np.float64) ** 2
        require(np.where(is_live, (clusters.scales > 0) & (abs(squares - 1) < 1e-3), clusters.scales == 0), "scales")
        within(live["dot"], 0, 1e70, "tcvs")
        for times in (live["oldest"], live["newest"], live["time_sum"] / live["n"], clusters.recent):
            within(times, -_LONGEST_TIME, _LONGEST_TIME, "tcvs")
        within(live["time_squares"] / live["n"], 0, _LONGEST_TIME**2, "tcvs")

    def _check_merges(self) -> None:
        """Every chain of merges must end, and none may lead on from a live cluster."""
        merged_into, live = self._clusters.merged_into[: self.opened], self.lineage().live
        within(merged_into, 0, self.opened - 1, "merged_into")
        within(live, 0, self.opened - 1, "tcvs")
        require(len(set(live.tolist())) == len(live) and (merged_into[live] == live).all(), "tcvs")
        ends = merged_into
        for _ in range(_LONGEST_CHAIN.bit_length()):
            ends = ends[ends]
        require(merged_into[ends] == ends, "merged_into")


def heaviest(matrix: Csr, row: int, most: int) -> Int64s:
    """Where a row's `most` largest values are stored, largest first."""
    start, stop = matrix.indptr[row : row + 2]
    values = matrix.data[start:stop]
    heavy = np.flatnonzero(values >= (np.partition(values, -most)[-most] if most < len(values) else -np.inf))
    places: Int64s = start + heavy[np.argsort(-values[heavy], kind="stable")[:most]]
    return places
