"""Tweet cluster vectors (Shou et al., 2013): the state of a stream's clusters, and how they expire and merge."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from fastsum.arrays import Array, Floats, Int64s
from fastsum.kernels.jit import kernel, step
from fastsum.kernels.word_sums import WordSums, add_entry, grow_word_sums, new_word_sums, pop_entry

RECENT = 32
POSTS, OPENED, LIVE = range(3)
_STRANGERS = 0.05  # the cosine that any two clusters are granted, so that the cost of merging them is finite

TCV = np.dtype(
    [
        ("id", np.int64),
        ("n", np.int64),  # 0 in a free slot
        ("dot", np.float64),  # wsum_v · sum_v
        ("time_sum", np.float64),
        ("time_squares", np.float64),
        ("oldest", np.float64),
        ("newest", np.float64),
    ]
)


class Rules(NamedTuple):
    """When a cluster opens, merges and expires."""

    max_clusters: int = 150
    horizon: float = np.inf  # in the unit of the posts' times
    beta: float = 0.07
    least_cosine: float = 0.08
    kept_share: float = 0.7  # of `max_clusters`, after a round of merging


class Clusters(NamedTuple):
    """All arrays but `merged_into` and `recent` are by slot. Slot 0 is never used, and ids are never used again."""

    rules: Rules
    counts: Int64s  # indexed by POSTS, OPENED and LIVE
    tcvs: Array  # of TCV
    sums: WordSums
    gram: Floats  # wsum_v[i] · wsum_v[j] is gram[i, j] + gram[j, i], so that a post changes one row alone
    scales: Array  # float32: 1 / ‖wsum_v‖, or 0 in a free slot
    merged_into: Int64s  # by id: the cluster that took it in, or itself
    recent: Floats  # the times of the last `RECENT` posts
    dots: Array  # float32 scratch
    costs: Floats  # scratch
    partners: Int64s  # scratch


@register_jitable
def new_clusters(rules: Rules, words: int, entries: int = 1024) -> Clusters:
    """Return no clusters, for word numbers below `words`, with room for about `entries` (cluster, word) pairs."""
    if rules.max_clusters < 2:
        raise ValueError("max_clusters must be at least 2")
    slots = rules.max_clusters // 32 * 32 + 32
    return Clusters(
        rules,
        np.zeros(3, np.int64),
        np.zeros(slots, TCV),
        new_word_sums(slots, words, entries),
        np.zeros((slots, slots)),
        np.zeros(slots, np.float32),
        np.zeros(slots, np.int64),
        np.zeros(RECENT),
        np.zeros(slots, np.float32),
        np.zeros(slots),
        np.zeros(slots, np.int64),
    )


@register_jitable
def grow_clusters(clusters: Clusters, words: int, length: int) -> Clusters:
    """Return the same clusters with room for a post of `length` words numbered below `words`. Use only the result."""
    rules, counts, tcvs, sums, gram, scales, merged_into, recent, dots, costs, partners = clusters
    if counts[OPENED] == len(merged_into):
        merged_into = np.concatenate((merged_into, np.zeros(len(merged_into) + 1, np.int64)))
    sums = grow_word_sums(sums, words, length)
    return Clusters(rules, counts, tcvs, sums, gram, scales, merged_into, recent, dots, costs, partners)


@step
def rescale(clusters: Clusters, slot: int) -> None:
    clusters.scales[slot] = 1 / np.sqrt(2 * clusters.gram[slot, slot])


@step
def _free(clusters: Clusters, slot: int) -> None:
    for other in range(len(clusters.scales)):
        clusters.gram[slot, other] = clusters.gram[other, slot] = 0.0
    clusters.tcvs[slot]["n"] = clusters.scales[slot] = 0
    clusters.counts[LIVE] -= 1


@kernel
def expire(clusters: Clusters) -> None:
    """Close each cluster whose newest post is over the horizon older than most of the recent posts.

    Asking most of them keeps a stray time from closing anything. O(slots), and the closed clusters' words.
    """
    latest = -np.inf
    for time in clusters.recent:
        latest = max(latest, time)
    for slot in range(len(clusters.tcvs)):
        deadline = clusters.tcvs[slot]["newest"] + clusters.rules.horizon
        if deadline < latest and clusters.tcvs[slot]["n"]:
            later = 0
            for time in clusters.recent:
                later += int(time > deadline)
            if 2 * later > RECENT:
                while clusters.sums.heads[slot]:
                    pop_entry(clusters.sums, slot)
                _free(clusters, slot)


@step
def _merge(clusters: Clusters, slot: int, gone: int) -> None:
    tcv, other, gram = clusters.tcvs[slot], clusters.tcvs[gone], clusters.gram
    while clusters.sums.heads[gone]:
        word, weighted, unit = pop_entry(clusters.sums, gone)
        old_weighted, old_unit = add_entry(clusters.sums, word, slot, weighted, unit)
        tcv["dot"] += old_weighted * unit + old_unit * weighted
    for i in range(len(gram)):
        gram[slot, i] += gram[gone, i]
    for i in range(len(gram)):
        gram[i, slot] += gram[i, gone]
    tcv["n"] += other["n"]
    tcv["dot"] += other["dot"]
    tcv["time_sum"] += other["time_sum"]
    tcv["time_squares"] += other["time_squares"]
    tcv["oldest"], tcv["newest"] = min(tcv["oldest"], other["oldest"]), max(tcv["newest"], other["newest"])
    clusters.merged_into[other["id"]] = tcv["id"]
    rescale(clusters, slot)
    _free(clusters, gone)


@step
def _find_partner(clusters: Clusters, slot: int) -> None:
    """Note the cheapest merge of `slot`, and offer it to the others as their own."""
    size, costs, partners = clusters.tcvs[slot]["n"], clusters.costs, clusters.partners
    costs[slot] = np.inf
    for other in range(len(costs)):
        other_size = clusters.tcvs[other]["n"]
        if other_size and other != slot:
            scale = np.float64(clusters.scales[slot]) * np.float64(clusters.scales[other])
            cosine = (clusters.gram[slot, other] + clusters.gram[other, slot]) * scale
            cost = (1 - cosine) * (size * other_size) / ((cosine + _STRANGERS) * (size + other_size))
            if cost < costs[slot]:
                costs[slot], partners[slot] = cost, other
            if cost < costs[other] or (cost == costs[other] and slot < partners[other]):
                costs[other], partners[other] = cost, slot


@kernel
def merge_down(clusters: Clusters, target: int) -> None:
    """Merge the cheapest pair, rescoring each time, until `target` clusters remain (1 or more).

    A pair costs (1 − cos) / (cos + 0.05) · n₁n₂ / (n₁ + n₂). The lowest slots win a tie, and the larger cluster keeps
    its id. About O(slots²), and the smaller clusters' words. One thread per `clusters`.
    """
    tcvs, costs, partners = clusters.tcvs, clusters.costs, clusters.partners
    costs.fill(-np.inf)  # a cost that is out of date is a bound from below, with partner 0
    partners.fill(0)
    while clusters.counts[LIVE] > target:
        slot = 0
        for other in range(len(costs)):
            if tcvs[other]["n"] and (not slot or costs[other] < costs[slot]):
                slot = other
        gone = partners[slot]
        if gone:
            if tcvs[gone]["n"] > tcvs[slot]["n"]:
                slot, gone = gone, slot
            _merge(clusters, slot, gone)
            for other in range(len(costs)):
                partners[other] *= (partners[other] != slot) & (partners[other] != gone)
        _find_partner(clusters, slot)
