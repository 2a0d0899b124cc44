"""Add up tweet cluster vectors and choose their focus sets: the one step behind the history and its queries."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import SEED, mix, prefetch
from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum.corpus.copies import find_slot
from fastsum.kernels.sparse import Csr, prefetch_row

PART = np.dtype(
    [
        ("cluster", np.int64),
        ("n", np.int64),
        ("oldest", np.int64),
        ("newest", np.int64),
        ("weight", np.float64),  # the part's wsum_v is this times its vector
        ("row", np.int64),  # the post that stands for the part, or -1 for a remainder
        ("time", np.int64),  # that post's
        ("text", np.int64),  # a hash of all its words in order, which tells "safe" from "not safe"
    ]
)
ALL_TIME = -(1 << 62), 1 << 62
_ROUNDING = 1e-9
_AHEAD = 8


class Parts(NamedTuple):
    """A TCV is the sum of its parts: focus posts, each with its copies, and a remainder for all other members.

    So TCVs are added by putting their parts together, and a new post is a TCV of one part.
    """

    records: Array  # of PART
    vectors: Csr  # float32, all above 0


class FocusPlan(NamedTuple):
    """Cell c is the parts `members[starts[c]:starts[c + 1]]` of `clusters[c]`, and keeps `quotas[c]` focus posts."""

    starts: Int64s
    members: Int64s
    clusters: Int64s
    quotas: Int64s
    remainder_words: int  # how many words a remainder keeps
    since: int  # a focus post has since <= time < until
    until: int


class CellBuffers(NamedTuple):
    """Working memory for one cell at a time. A member is known here by its place in the cell."""

    centroid: Floats  # by word; all zeros between cells
    touched: Int32s  # the words that the centroid has
    hashes: Int64s  # by member: equal for copies
    slots: Int32s  # a hash table of the members
    originals: Int32s  # by member: its first copy, or -1 if it cannot be a focus post
    copies: Int64s  # by member: how many posts it stands for, if it is a first copy
    targets: Int32s  # by first copy: the part that it is added to
    best: Int64s  # the best members or words so far, in falling order
    scores: Floats  # their scores


def new_buffers(plan: FocusPlan, words: int) -> CellBuffers:
    """Return buffers that are large enough for this plan, and for word numbers below `words`."""
    members = np.diff(plan.starts).max(initial=0)
    ranks = max(plan.remainder_words, plan.quotas.max(initial=0)) + 1
    return CellBuffers(
        centroid=np.zeros(words),
        touched=np.empty(words + 1, np.int32),
        hashes=np.empty(members, np.int64),
        slots=np.empty(4 * members + 4, np.int32),
        originals=np.empty(members, np.int32),
        copies=np.empty(members, np.int64),
        targets=np.empty(members, np.int32),
        best=np.empty(ranks, np.int64),
        scores=np.empty(ranks),
    )


@step
def _offer(buffers: CellBuffers, size: int, limit: int, item: int, score: float) -> int:
    """Keep up to `limit` best items, earlier ones first on a tie. There were `size`; return how many there are."""
    at = size
    while at and buffers.scores[at - 1] < score:
        buffers.scores[at] = buffers.scores[at - 1]
        buffers.best[at] = buffers.best[at - 1]
        at -= 1
    buffers.scores[at] = score
    buffers.best[at] = item
    return min(size + 1, limit)


@step
def _add_up(parts: Parts, members: Int64s, buffers: CellBuffers) -> int:
    """Sum the members into `centroid`, and fill `hashes`. Return how many words are in `touched`."""
    vectors = parts.vectors
    last = len(members) - 1
    touched = np.uint64(0)
    for member in range(len(members)):
        prefetch(vectors.indptr, members[min(member + _AHEAD, last)])
        prefetch(parts.records, members[min(member + _AHEAD, last)])
        prefetch_row(vectors, members[min(member + _AHEAD // 2, last)])
        part = members[member]
        state = mix(SEED, parts.records[part]["text"])
        weight = parts.records[part]["weight"]
        for at in range(np.uint64(vectors.indptr[part]), np.uint64(vectors.indptr[part + 1])):
            word = vectors.indices[at]
            buffers.touched[touched] = word  # it stays only if it is new, which spares a branch
            touched += np.uint64(buffers.centroid[np.uint32(word)] == 0)
            buffers.centroid[np.uint32(word)] += weight * vectors.data[at]
            state = mix(state, word)
        buffers.hashes[member] = state
    return int(np.int64(touched))


@step
def _find_copies(parts: Parts, members: Int64s, plan: FocusPlan, buffers: CellBuffers) -> None:
    """Fill `originals` and `copies`."""
    size = 4
    while size <= 2 * len(members):
        size *= 2
    slots = buffers.slots[:size]
    slots.fill(-1)
    for member in range(len(members)):
        part = members[member]
        record = parts.records[part]
        buffers.originals[member] = -1
        buffers.copies[member] = 0
        has_words = parts.vectors.indptr[part] < parts.vectors.indptr[part + 1]
        if record["row"] >= 0 and plan.since <= record["time"] < plan.until and has_words:
            slot = find_slot(buffers.hashes, slots, buffers.hashes[member])
            if slots[slot] < 0:
                slots[slot] = member
            buffers.originals[member] = slots[slot]
            buffers.copies[slots[slot]] += record["n"]


@step
def _rank_posts(vectors: Csr, members: Int64s, quota: int, buffers: CellBuffers) -> int:
    """Put in `best` the first copies of highest score, and return how many they are."""
    size = 0
    for member in range(len(members)):
        if buffers.copies[member]:
            part = members[member]
            square = dot = 0.0
            for at in range(np.uint64(vectors.indptr[part]), np.uint64(vectors.indptr[part + 1])):
                value = np.float64(vectors.data[at])
                square += value * value
                dot += value * buffers.centroid[np.uint32(vectors.indices[at])]
            size = _offer(buffers, size, quota, member, buffers.copies[member] * dot / np.sqrt(np.sqrt(square)))
    return size


@step
def _start_part(out: Parts, part: int, cluster: int) -> None:
    """Make this part a remainder without posts or words."""
    record = out.records[part]
    record["cluster"] = cluster
    record["row"] = -1
    record["n"] = record["time"] = record["text"] = 0
    record["weight"] = 0.0
    record["newest"], record["oldest"] = ALL_TIME
    out.vectors.indptr[part + 1] = out.vectors.indptr[part]


@step
def _copy_post(parts: Parts, source: int, out: Parts, part: int) -> None:
    out.records[part]["row"] = parts.records[source]["row"]
    out.records[part]["time"] = parts.records[source]["time"]
    out.records[part]["text"] = parts.records[source]["text"]
    end = np.uint64(out.vectors.indptr[part])
    for at in range(np.uint64(parts.vectors.indptr[source]), np.uint64(parts.vectors.indptr[source + 1])):
        out.vectors.indices[end] = parts.vectors.indices[at]
        out.vectors.data[end] = parts.vectors.data[at]
        end += np.uint64(1)
    out.vectors.indptr[part + 1] = end


@step
def _count_members(parts: Parts, members: Int64s, buffers: CellBuffers, out: Parts, remainder: int) -> None:
    """Add each member's posts, weight and span of time to its target."""
    for member in range(len(members)):
        record = parts.records[members[member]]
        original = buffers.originals[member]
        total = out.records[buffers.targets[original] if original >= 0 else remainder]
        total["n"] += record["n"]
        total["weight"] += record["weight"]
        total["oldest"] = min(total["oldest"], record["oldest"])
        total["newest"] = max(total["newest"], record["newest"])


@step
def _subtract(out: Parts, part: int, centroid: Floats) -> None:
    for at in range(np.uint64(out.vectors.indptr[part]), np.uint64(out.vectors.indptr[part + 1])):
        word = np.uint32(out.vectors.indices[at])
        left = centroid[word] - out.records[part]["weight"] * out.vectors.data[at]
        centroid[word] = left if left > _ROUNDING * centroid[word] else 0.0


@step
def _keep_heaviest_words(buffers: CellBuffers, touched: int, limit: int, out: Parts, part: int) -> None:
    """Make the `limit` heaviest words of the centroid the vector of this part."""
    size = 0
    for word in buffers.touched[:touched]:
        value = buffers.centroid[np.uint32(word)]
        if value > (buffers.scores[size - 1] if size == limit else 0):
            size = _offer(buffers, size, limit, word, value)
    start = out.vectors.indptr[part]
    for rank in range(size):
        out.vectors.indices[start + rank] = buffers.best[rank]
        out.vectors.data[start + rank] = buffers.scores[rank]
    out.vectors.indptr[part + 1] = start + size
    out.records[part]["weight"] = 1.0


@kernel
def condense(parts: Parts, plan: FocusPlan, buffers: CellBuffers, out: Parts) -> int:
    """Write each cell to `out` as its focus posts, best first, then a remainder if any post is left.

    Posts with the same `text` and words are copies, and the first stands for them all. A post scores its copies · √‖tv‖
    · its cosine to the centroid: the cosine alone would drop a viral post, and favour posts of one word. Counts and
    spans of time stay exact, and a remainder keeps its heaviest words.

    `out` needs as much room as `parts` and one more record. Return how many parts it has. About linear in the members'
    words. Any number of threads, each with its own `buffers` and `out`.
    """
    written = 0
    for cell in range(len(plan.quotas)):
        members = plan.members[plan.starts[cell] : plan.starts[cell + 1]]
        touched = _add_up(parts, members, buffers)
        _find_copies(parts, members, plan, buffers)
        chosen = _rank_posts(parts.vectors, members, plan.quotas[cell], buffers)

        remainder = written + chosen
        buffers.targets[: len(members)].fill(remainder)
        for rank in range(chosen):
            buffers.targets[buffers.best[rank]] = written + rank
            _start_part(out, written + rank, plan.clusters[cell])
            _copy_post(parts, members[buffers.best[rank]], out, written + rank)
        _start_part(out, remainder, plan.clusters[cell])
        _count_members(parts, members, buffers, out, remainder)

        has_remainder = out.records[remainder]["n"] > 0
        if has_remainder:
            for part in range(written, remainder):
                _subtract(out, part, buffers.centroid)
            _keep_heaviest_words(buffers, touched, plan.remainder_words, out, remainder)
        for word in buffers.touched[:touched]:
            buffers.centroid[np.uint32(word)] = 0.0
        written = remainder + int(has_remainder)
    return written
