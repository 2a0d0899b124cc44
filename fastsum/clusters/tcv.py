"""Tweet cluster vectors (Shou et al., 2013): the state of a stream's clusters, and how they expire and merge."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import either_side, kernel, routine, step
from fastsum._util.arrays import Array, Floats, Int64s
from fastsum.clusters.word_sums import (
    WordSums,
    add_entry,
    grow_word_sums,
    new_word_sums,
    pop_entry,
    prefetch_move,
)

RECENT = 32
"""How many of the latest posts say what time it is. Clusters expire after each run of so many."""
POSTS, OPENED, LIVE = range(3)
_BASE_COSINE = np.float32(0.05)  # added for every pair, so that sizes decide among clusters with no word in common
_ALMOST_ONE = np.float32(0.99999)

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
    scratch: Array  # float32, of shape (3, slots)
    partners: Int64s  # scratch: the slot that each would best merge with


@either_side
def slot_count(max_clusters: int) -> int:
    """Return the length of the arrays by slot: above `max_clusters`, and a whole number of vector registers."""
    return max_clusters // 32 * 32 + 32


@either_side
def new_clusters(rules: Rules, words: int, entries: int = 1024) -> Clusters:
    """Return no clusters, for word numbers below `words`, with room for about `entries` (cluster, word) pairs."""
    if rules.max_clusters < 2:
        raise ValueError("max_clusters must be at least 2")
    slots = slot_count(rules.max_clusters)
    return Clusters(
        rules=rules,
        counts=np.zeros(3, np.int64),
        tcvs=np.zeros(slots, TCV),
        sums=new_word_sums(slots, words, entries),
        gram=np.zeros((slots, slots)),
        scales=np.zeros(slots, np.float32),
        merged_into=np.zeros(slots, np.int64),
        recent=np.zeros(RECENT),
        scratch=np.zeros((3, slots), np.float32),
        partners=np.zeros(slots, np.int64),
    )


@either_side
def grow_clusters(clusters: Clusters, words: int, length: int) -> Clusters:
    """Return the same clusters with room for a post of `length` words numbered below `words`. Use only the result.

    Amortized O(length). One thread.
    """
    rules, counts, tcvs, sums, gram, scales, merged_into, recent, scratch, partners = clusters
    if counts[OPENED] == len(merged_into):
        merged_into = np.concatenate((merged_into, np.zeros(len(merged_into) + 1, np.int64)))
    sums = grow_word_sums(sums, words, length)
    return Clusters(rules, counts, tcvs, sums, gram, scales, merged_into, recent, scratch, partners)


@routine
def first_highest(values: Array) -> int:
    """Return where the largest of some float32s is. None is negative, so their bits are compared, which vectorizes."""
    nowhere = np.int32(len(values))
    best = np.int32(0)
    for at in range(len(values)):
        best = max(best, np.float32(values[at]).view(np.int32))
    place = nowhere
    for at in range(len(values)):
        is_best = np.float32(values[at]).view(np.int32) == best
        place = min(place, np.int32(at) if is_best else nowhere)
    return int(np.int64(place))


@step
def rescale(clusters: Clusters, slot: int) -> None:
    """Bring a slot's scale up to date with `gram`."""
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

    Asking most of them keeps a stray time from closing anything. O(slots), and the closed clusters' words. One thread.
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
def _merge(clusters: Clusters, slot: int, absorbed: int) -> None:
    """Add the cluster in slot `absorbed` to that in `slot`, and free the former."""
    tcv = clusters.tcvs[slot]
    other = clusters.tcvs[absorbed]
    gram = clusters.gram
    prefetch_move(clusters.sums, absorbed, slot)
    while clusters.sums.heads[absorbed]:
        word, weighted, unit = pop_entry(clusters.sums, absorbed)
        old_weighted, old_unit = add_entry(clusters.sums, word, slot, weighted, unit)
        tcv["dot"] += old_weighted * unit + old_unit * weighted
    for i in range(len(gram)):
        gram[slot, i] += gram[absorbed, i]
    for i in range(len(gram)):
        gram[i, slot] += gram[i, absorbed]
    tcv["n"] += other["n"]
    tcv["dot"] += other["dot"]
    tcv["time_sum"] += other["time_sum"]
    tcv["time_squares"] += other["time_squares"]
    tcv["oldest"] = min(tcv["oldest"], other["oldest"])
    tcv["newest"] = max(tcv["newest"], other["newest"])
    clusters.merged_into[other["id"]] = tcv["id"]
    rescale(clusters, slot)
    _free(clusters, absorbed)


@routine
def _score_merges(gram: Floats, scales: Array, inverse_sizes: Array, slot: int, merits: Array) -> None:
    """Write the merit of merging `slot` with each other one. `gram` is symmetric, and a free slot's 1 / n is 0."""
    half_dots = gram[slot]
    scale = np.float64(scales[slot])
    inverse_size = inverse_sizes[slot]
    for other in range(len(merits)):
        cosine = min(np.float32(2 * half_dots[other] * (scale * np.float64(scales[other]))), _ALMOST_ONE)
        merit = (cosine + _BASE_COSINE) * (inverse_size + inverse_sizes[other]) / (np.float32(1) - cosine)
        merits[other] = merit if inverse_sizes[other] > 0 else np.float32(0)
    merits[slot] = 0


@step
def _make_symmetric(gram: Floats) -> None:
    for slot in range(len(gram)):
        for other in range(slot):
            gram[slot, other] = gram[other, slot] = (gram[slot, other] + gram[other, slot]) / 2


@kernel
def merge_down(clusters: Clusters, target: int) -> None:
    """Merge the pair of most merit, rescoring each time, until `target` clusters remain (1 or more).

    The merit is (cos + 0.05) / (1 − cos) · (1 / n₁ + 1 / n₂). The lowest slots win a tie, and the larger cluster keeps
    its id. About O(slots²), and the smaller clusters' words. One thread per `clusters`.
    """
    tcvs = clusters.tcvs
    merits = clusters.scratch[0]
    inverse_sizes = clusters.scratch[1]
    # Merits are worked out lazily. While a slot's partner is 0, its best merit is only a bound from above.
    best_merits = clusters.scratch[2]
    partners = clusters.partners
    _make_symmetric(clusters.gram)
    for slot in range(len(tcvs)):
        is_live = tcvs[slot]["n"] > 0
        inverse_sizes[slot] = 1 / tcvs[slot]["n"] if is_live else 0.0
        best_merits[slot] = np.inf if is_live else 0.0
        partners[slot] = 0

    while clusters.counts[LIVE] > target:
        slot = first_highest(best_merits)
        absorbed = partners[slot]
        if absorbed:
            if tcvs[absorbed]["n"] > tcvs[slot]["n"]:
                slot, absorbed = absorbed, slot
            _merge(clusters, slot, absorbed)
            inverse_sizes[slot] = 1 / tcvs[slot]["n"]
            inverse_sizes[absorbed] = best_merits[absorbed] = 0
        _score_merges(clusters.gram, clusters.scales, inverse_sizes, slot, merits)
        if absorbed:
            for other in range(len(partners)):
                has_lost_partner = (partners[other] == slot) | (partners[other] == absorbed)
                is_stale = has_lost_partner | (merits[other] >= best_merits[other])
                partners[other] = 0 if is_stale else partners[other]
                best_merits[other] = max(best_merits[other], merits[other])
        partners[slot] = first_highest(merits)
        best_merits[slot] = merits[partners[slot]]
