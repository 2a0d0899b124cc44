"""The live clusters of a stream or a file: drives the TCV kernels, and keeps their memory bounded."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Bools, Floats, Int32s, Int64s
from fastsum.clusters.assignment import add_posts
from fastsum.clusters.tcv import LIVE, OPENED, Rules, grow_clusters, new_clusters
from fastsum.clusters.word_sums import ENTRIES, grow_word_sums, new_word_sums, read_sums, write_sums
from fastsum.kernels.rows import row_of_entries
from fastsum.kernels.sparse import Csr, frozen

MAX_ENTRIES = 1 << 21
"""How many (cluster, word) pairs the clusters may hold before they are pruned."""
# The sums and norms of posts with these weights fit float32.
MIN_WEIGHT = 1e-12
MAX_WEIGHT = 1e12
_SAVED_AS_THEY_ARE = ("counts", "tcvs", "gram", "scales", "recent")


class Sums(NamedTuple):
    """The vector sums of all clusters, with a row for each slot."""

    wsum: Csr  # wsum_v
    unit: Array  # the value of sum_v for each entry of `wsum`

    def only(self, keep: Bools) -> "Sums":
        """Return the sums without the entries for which `keep` is false."""
        indptr = np.append(0, np.cumsum(keep))[self.wsum.indptr]
        return Sums(Csr(indptr, self.wsum.indices[keep], self.wsum.data[keep]), self.unit[keep])


class Lineage(NamedTuple):
    """The merges up to one moment. It stays true as clustering goes on, which changes only the `live` ids' entries."""

    merged_into: Int64s
    live: Int64s

    def resolve(self, ids: Int64s) -> Int64s:
        """Return the ids after those merges. The larger cluster keeps its id, so a chain has at most log₂ n steps."""
        coded = pa.array(ids).dictionary_encode()
        roots = coded.dictionary.to_numpy().copy()
        unresolved = np.flatnonzero(roots >= 0)
        while len(unresolved):
            current = roots[unresolved]
            was_merged = (self.merged_into[current] != current) & ~np.isin(current, self.live)
            unresolved = unresolved[was_merged]
            roots[unresolved] = self.merged_into[roots[unresolved]]
        resolved: Int64s = roots.take(coded.indices.to_numpy())
        return resolved


class LiveClusters:
    """The kernels' `Clusters`, with the growing, pruning and saving that a kernel cannot do."""

    def __init__(self, rules: Rules) -> None:
        self._clusters = new_clusters(rules, words=1, entries=MAX_ENTRIES)

    @property
    def tcvs(self) -> Array:
        """The `TCV` record of each slot. A free slot has n = 0."""
        return self._clusters.tcvs

    @property
    def opened(self) -> int:
        """How many ids have been given out."""
        return int(self._clusters.counts[OPENED])

    def add(self, vectors: Csr, words: int, times: Floats, weights: Floats) -> Int64s:
        """Cluster posts whose words are numbered below `words`, and return their clusters' ids."""
        ids = np.empty(len(times), np.int64)
        done = 0
        while done < len(ids):
            next_length = int(vectors.indptr[done + 1] - vectors.indptr[done])
            self._clusters = grow_clusters(self._clusters, words, next_length)
            done = add_posts(self._clusters, frozen(vectors), times, weights, ids, done)
        return ids

    def lineage(self) -> Lineage:
        return Lineage(self._clusters.merged_into, live=self.tcvs["id"][self.tcvs["n"] > 0])

    def sums(self) -> Sums:
        """Return a copy of the vector sums."""
        entries = self._clusters.sums.sizes[ENTRIES]
        wsum = Csr(np.zeros(len(self.tcvs) + 1, np.int64), np.empty(entries, np.int32), np.empty(entries, np.float32))
        unit = np.empty(entries, np.float32)
        read_sums(self._clusters.sums, wsum, unit)
        return Sums(wsum, unit)

    def prune(self) -> None:
        """Past `MAX_ENTRIES`, keep only each cluster's heaviest words: an eighth as many entries in all."""
        if self._clusters.sums.sizes[ENTRIES] <= MAX_ENTRIES:
            return
        sums = self.sums()
        words_per_cluster = max(1, MAX_ENTRIES // 8 // self._clusters.rules.max_clusters)
        keep = np.zeros(len(sums.unit), np.bool_)
        for slot in range(len(self.tcvs)):
            keep[heaviest(sums.wsum, slot, words_per_cluster)] = True
        self._shrink_to(sums.only(keep))

    def renumber(self, new_numbers: Int32s) -> None:
        """Follow an eviction of words. `new_numbers` has each old word's new number, or -1."""
        sums = self.sums()
        sums.wsum.indices[:] = new_numbers[sums.wsum.indices]
        self._shrink_to(sums.only(sums.wsum.indices >= 0))

    def _shrink_to(self, sums: Sums) -> None:
        """Take up sums that have lost words. Pairs of clusters keep their cosines, and one with no word expires."""
        clusters = self._clusters
        slot_of_entry = row_of_entries(sums.wsum.indptr)
        values = sums.wsum.data.astype(np.float64)
        norms = np.sqrt(np.bincount(slot_of_entry, values * values, minlength=len(self.tcvs)))
        shrinkage = norms * clusters.scales
        clusters.gram[:] *= np.outer(shrinkage, shrinkage)
        np.fill_diagonal(clusters.gram, norms * norms / 2)
        clusters.scales[:] = np.divide(1, norms, out=np.zeros(len(norms)), where=norms > 0)
        clusters.tcvs["dot"] = np.bincount(slot_of_entry, values * sums.unit, minlength=len(norms))
        clusters.tcvs["n"][norms == 0] = 0
        clusters.counts[LIVE] = np.count_nonzero(norms)
        self._set_sums(sums)

    def _set_sums(self, sums: Sums) -> None:
        indptr, indices, values = sums.wsum
        words = int(indices.max(initial=0)) + 1
        word_sums = new_word_sums(len(self.tcvs), words, MAX_ENTRIES)
        for slot in range(len(self.tcvs)):
            start, stop = indptr[slot], indptr[slot + 1]
            word_sums = grow_word_sums(word_sums, words, int(stop - start))
            write_sums(word_sums, slot, indices[start:stop], values[start:stop], sums.unit[start:stop])
        self._clusters = self._clusters._replace(sums=word_sums)

    def state(self) -> dict[str, Array]:
        sums = self.sums()
        return {
            **{name: getattr(self._clusters, name) for name in _SAVED_AS_THEY_ARE},
            **sums.wsum._asdict(),
            "unit": sums.unit,
            "merged_into": self._clusters.merged_into[: self.opened],
        }

    @classmethod
    def from_state(cls, state: dict[str, Array], rules: Rules) -> Self:
        self = cls(rules)
        for name in _SAVED_AS_THEY_ARE:
            getattr(self._clusters, name)[:] = state[name]
        self._clusters = self._clusters._replace(merged_into=state["merged_into"].copy())
        self._set_sums(Sums(Csr(state["indptr"], state["indices"], state["data"]), state["unit"]))
        return self


def heaviest(matrix: Csr, row: int, count: int) -> Int64s:
    """Return where a row's `count` largest values are stored, largest first."""
    start, stop = matrix.indptr[row], matrix.indptr[row + 1]
    values = matrix.data[start:stop]
    threshold = np.partition(values, -count)[-count] if count < len(values) else -np.inf
    heavy = np.flatnonzero(values >= threshold)
    places: Int64s = start + heavy[np.argsort(-values[heavy], kind="stable")[:count]]
    return places
