"""Assign posts to tweet cluster vectors, one after another."""

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Floats, Int64s
from fastsum.clusters.tcv import LIVE, OPENED, POSTS, RECENT, Clusters, expire, first_highest, merge_down, rescale
from fastsum.clusters.word_sums import add_dots, add_entry, has_room, prefetch_entry, prefetch_sums
from fastsum.kernels.sparse import Csr


@step
def _score(clusters: Clusters, vectors: Csr, post: int) -> float:
    """Fill the first row of `scratch` with tv · wsum_v for every slot, and return ‖tv‖."""
    square, dots = 0.0, clusters.scratch[0]
    for slot in range(len(dots)):
        dots[slot] = 0
    for at in range(vectors.indptr[post], vectors.indptr[post + 1]):
        prefetch_sums(clusters.sums, vectors, at)
        value = np.float32(vectors.data[np.uint64(at)])
        add_dots(clusters.sums, vectors.indices[np.uint64(at)], value, dots)
        square += np.float64(value) * np.float64(value)
    return float(np.sqrt(square))


@step
def _nearest(clusters: Clusters) -> int:
    dots, cosines = clusters.scratch[0], clusters.scratch[1]
    for slot in range(len(dots)):
        cosines[slot] = dots[slot] * clusters.scales[slot]
    return first_highest(cosines)


@step
def _accepts(clusters: Clusters, slot: int, norm: float) -> bool:
    tcv, scale, rules = clusters.tcvs[slot], np.float64(clusters.scales[slot]), clusters.rules
    mean_cosine = tcv["dot"] * scale / max(1, tcv["n"])
    return bool(slot and clusters.scratch[1, slot] >= norm * max(rules.least_cosine, rules.beta * mean_cosine))


@step
def _open(clusters: Clusters, time: float) -> int:
    slot = 1
    while clusters.tcvs[slot]["n"]:
        slot += 1
    tcv, number = clusters.tcvs[slot], clusters.counts[OPENED]
    tcv["id"] = clusters.merged_into[number] = number
    tcv["dot"] = tcv["time_sum"] = tcv["time_squares"] = 0.0
    tcv["oldest"] = tcv["newest"] = time
    clusters.counts[OPENED] += 1
    clusters.counts[LIVE] += 1
    return slot


@step
def _absorb(clusters: Clusters, slot: int, vectors: Csr, post: int, norm: float, weight: float) -> None:
    tcv, dots, row = clusters.tcvs[slot], clusters.scratch[0], clusters.gram[slot]
    start, stop, with_units = np.uint64(vectors.indptr[post]), np.uint64(vectors.indptr[post + 1]), 0.0
    for at in range(start, stop):
        prefetch_entry(clusters.sums, vectors.indices[at], slot)
    for other in range(len(row)):
        row[other] += weight * np.float64(dots[other])
    for at in range(start, stop):
        value = np.float64(vectors.data[at])
        with_units += value * add_entry(clusters.sums, vectors.indices[at], slot, weight * value, value * (1 / norm))[1]
    row[slot] += (weight * norm) ** 2 / 2
    rescale(clusters, slot)
    tcv["dot"] += dots[slot] / norm + weight * (with_units + norm)
    tcv["n"] += 1


@step
def _stamp(clusters: Clusters, slot: int, time: float) -> None:
    tcv = clusters.tcvs[slot]
    tcv["time_sum"] += time
    tcv["time_squares"] += time * time
    tcv["oldest"], tcv["newest"] = min(tcv["oldest"], time), max(tcv["newest"], time)


@kernel
def add_posts(clusters: Clusters, vectors: Csr, times: Floats, weights: Floats, ids: Int64s, start: int) -> int:
    """Add the rows of `vectors` from `start` on, and write each one's cluster id to `ids`, or -1 for an empty row.

    A post joins the cluster of highest cosine, unless that is below `least_cosine` or below β times the members' mean
    cosine, (wsum_v · sum_v) / (n ‖wsum_v‖). It then opens a cluster, after a round of merging if all are taken.
    Values and weights lie between 1e-12 and 1e12, and all columns are below the `words` of `clusters`.

    Return the first row not added: below `len(ids)` if that row needs `grow_clusters`. O(slots) a word at worst, and
    O(1) for a rare one. One thread per `clusters`.
    """
    rules, counts = clusters.rules, clusters.counts
    for post in range(start, len(ids)):
        length = vectors.indptr[post + 1] - vectors.indptr[post]
        if counts[OPENED] == len(clusters.merged_into) or not has_room(clusters.sums, length):
            return post
        clusters.recent[counts[POSTS] % RECENT] = times[post]
        counts[POSTS] += 1
        if counts[POSTS] % RECENT == 0:
            expire(clusters)
        ids[post] = -1
        while length:
            norm = _score(clusters, vectors, post)
            slot = _nearest(clusters)
            if not _accepts(clusters, slot, norm):
                if counts[LIVE] == rules.max_clusters:
                    merge_down(clusters, max(1, min(int(rules.kept_share * counts[LIVE]), counts[LIVE] - 1)))
                    continue
                slot = _open(clusters, times[post])
            _absorb(clusters, slot, vectors, post, norm, weights[post])
            _stamp(clusters, slot, times[post])
            ids[post] = clusters.tcvs[slot]["id"]
            break
    return len(ids)
