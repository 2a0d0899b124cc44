"""Assign posts to tweet cluster vectors, one after another."""

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Floats, Int64s
from fastsum.clusters.tcv import LIVE, OPENED, POSTS, RECENT, Clusters, expire, first_highest, merge_down, rescale
from fastsum.clusters.word_sums import add_dots, add_entry, has_room, prefetch_entry, prefetch_sums
from fastsum.kernels.sparse import Csr

# The rows of `Clusters.scratch` hold these for the current post, by slot.
_DOTS = 0  # tv · wsum_v
_PROJECTIONS = 1  # tv · wsum_v / ‖wsum_v‖, which is the cosine times ‖tv‖


@step
def _score(clusters: Clusters, vectors: Csr, post: int) -> float:
    """Fill the post's `_DOTS`, and return ‖tv‖."""
    dots = clusters.scratch[_DOTS]
    for slot in range(len(dots)):
        dots[slot] = 0
    square = 0.0
    for at in range(vectors.indptr[post], vectors.indptr[post + 1]):
        prefetch_sums(clusters.sums, vectors, at)
        value = np.float32(vectors.data[np.uint64(at)])
        add_dots(clusters.sums, vectors.indices[np.uint64(at)], value, dots)
        square += np.float64(value) * np.float64(value)
    return float(np.sqrt(square))


@step
def _nearest(clusters: Clusters) -> int:
    """Fill the post's `_PROJECTIONS`, and return the slot of highest cosine, or 0 if it shares no word with any."""
    dots = clusters.scratch[_DOTS]
    projections = clusters.scratch[_PROJECTIONS]
    for slot in range(len(dots)):
        projections[slot] = dots[slot] * clusters.scales[slot]
    return first_highest(projections)


@step
def _accepts(clusters: Clusters, slot: int, norm: float) -> bool:
    """Return whether the post is close enough to this slot's cluster to join it."""
    tcv = clusters.tcvs[slot]
    mean_cosine = tcv["dot"] * np.float64(clusters.scales[slot]) / max(1, tcv["n"])
    min_cosine = max(clusters.rules.least_cosine, clusters.rules.beta * mean_cosine)
    return bool(slot and clusters.scratch[_PROJECTIONS, slot] >= norm * min_cosine)


@step
def _open(clusters: Clusters, time: float) -> int:
    """Start an empty cluster in the lowest free slot, and return that slot."""
    slot = 1
    while clusters.tcvs[slot]["n"]:
        slot += 1
    tcv = clusters.tcvs[slot]
    new_id = clusters.counts[OPENED]
    tcv["id"] = clusters.merged_into[new_id] = new_id
    tcv["dot"] = tcv["time_sum"] = tcv["time_squares"] = 0.0
    tcv["oldest"] = tcv["newest"] = time
    clusters.counts[OPENED] += 1
    clusters.counts[LIVE] += 1
    return slot


@step
def _add_vector(clusters: Clusters, slot: int, vectors: Csr, post: int, norm: float, weight: float) -> None:
    """Add weight · tv to a cluster's wsum_v and tv / ‖tv‖ to its sum_v, and update the products of those sums."""
    start, stop = np.uint64(vectors.indptr[post]), np.uint64(vectors.indptr[post + 1])
    for at in range(start, stop):
        prefetch_entry(clusters.sums, vectors.indices[at], slot)

    dots = clusters.scratch[_DOTS]
    gram_row = clusters.gram[slot]
    for other in range(len(gram_row)):
        gram_row[other] += weight * np.float64(dots[other])
    gram_row[slot] += (weight * norm) ** 2 / 2
    rescale(clusters, slot)

    dot_with_units = 0.0  # tv · sum_v, before the post is added
    for at in range(start, stop):
        value = np.float64(vectors.data[at])
        _, old_unit = add_entry(clusters.sums, vectors.indices[at], slot, weight * value, value * (1 / norm))
        dot_with_units += value * old_unit
    tcv = clusters.tcvs[slot]
    tcv["dot"] += dots[slot] / norm + weight * (dot_with_units + norm)
    tcv["n"] += 1


@step
def _add_time(clusters: Clusters, slot: int, time: float) -> None:
    tcv = clusters.tcvs[slot]
    tcv["time_sum"] += time
    tcv["time_squares"] += time * time
    tcv["oldest"] = min(tcv["oldest"], time)
    tcv["newest"] = max(tcv["newest"], time)


@kernel
def add_posts(clusters: Clusters, vectors: Csr, times: Floats, weights: Floats, ids: Int64s, start: int) -> int:
    """Add the rows of `vectors` from `start` on, and write each one's cluster id to `ids`, or -1 for an empty row.

    A post joins the cluster of highest cosine, unless that is below `least_cosine` or below β times the members' mean
    cosine, (wsum_v · sum_v) / (n ‖wsum_v‖). It then opens a cluster, after a round of merging if all are taken.
    Values and weights lie between 1e-12 and 1e12, and all columns are below the `words` of `clusters`.

    Return the first row not added: below `len(ids)` if that row needs `grow_clusters`. O(slots) a word at worst, and
    O(1) for a rare one. One thread per `clusters`.
    """
    counts = clusters.counts
    max_clusters = clusters.rules.max_clusters
    after_merging = max(1, min(int(clusters.rules.kept_share * max_clusters), max_clusters - 1))
    for post in range(start, len(ids)):
        length = vectors.indptr[post + 1] - vectors.indptr[post]
        if counts[OPENED] == len(clusters.merged_into) or not has_room(clusters.sums, length):
            return post
        clusters.recent[counts[POSTS] % RECENT] = times[post]
        counts[POSTS] += 1
        if counts[POSTS] % RECENT == 0:
            expire(clusters)
        ids[post] = -1
        while length and ids[post] < 0:  # a post that sets off a round of merging is scored again
            norm = _score(clusters, vectors, post)
            slot = _nearest(clusters)
            if not _accepts(clusters, slot, norm):
                if counts[LIVE] == max_clusters:
                    merge_down(clusters, after_merging)
                    continue
                slot = _open(clusters, times[post])
            _add_vector(clusters, slot, vectors, post, norm, weights[post])
            _add_time(clusters, slot, times[post])
            ids[post] = clusters.tcvs[slot]["id"]
    return len(ids)
