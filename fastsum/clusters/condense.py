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


class Parts(NamedTuple):
    """A TCV is the sum of its parts: focus posts, each with its copies, and a remainder for all other members.

    So TCVs are added by putting their parts together, and a new post is a TCV of one part.
    """

    records: Array  # of PART
    vectors: Csr  # float32, all above 0


class Groups(NamedTuple):
    """Group g is the parts `members[starts[g]:starts[g + 1]]`, makes up `clusters[g]`, and has `quotas[g]` places."""

    starts: Int64s
    members: Int64s
    clusters: Int64s
    quotas: Int64s
    words: int  # how many words a remainder keeps
    since: int  # a focus post has since <= time < until
    until: int


class Scratch(NamedTuple):
    """With n parts in the largest group, and b the larger of `words` and the largest quota."""

    centroid: Floats  # zeros, one a word, and left so
    touched: Int32s  # one more than there are words
    slots: Int32s  # 4n + 4 or more
    hashes: Int64s  # n
    originals: Int32s  # n
    copies: Int64s  # n
    best: Int64s  # b + 1
    scores: Floats  # b + 1


@step
def _offer(scratch: Scratch, size: int, most: int, item: int, score: float) -> int:
    """Keep the `most` best items in falling order, earlier ones first on a tie. Return how many there are."""
    at = size
    while at and scratch.scores[at - 1] < score:
        scratch.scores[at], scratch.best[at] = scratch.scores[at - 1], scratch.best[at - 1]
        at -= 1
    scratch.scores[at], scratch.best[at] = score, item
    return min(size + 1, most)


@step
def _add_up(parts: Parts, members: Int64s, scratch: Scratch) -> int:
    """Sum the members into `centroid` and hash their words. Return how many words that `touched`."""
    vectors, touched = parts.vectors, np.uint64(0)
    for i in range(len(members)):
        ahead = members[min(i + 8, len(members) - 1)]
        prefetch(vectors.indptr, ahead)
        prefetch(parts.records, ahead)
        prefetch_row(vectors, members[min(i + 4, len(members) - 1)])
        part = members[i]
        state = mix(SEED, parts.records[part]["text"])
        weight = parts.records[part]["weight"]
        for at in range(np.uint64(vectors.indptr[part]), np.uint64(vectors.indptr[part + 1])):
            word = scratch.touched[touched] = vectors.indices[at]
            touched += np.uint64(scratch.centroid[np.uint32(word)] == 0)
            scratch.centroid[np.uint32(word)] += weight * vectors.data[at]
            state = mix(state, word)
        scratch.hashes[i] = state
    return int(np.int64(touched))


@step
def _choose(parts: Parts, members: Int64s, groups: Groups, quota: int, scratch: Scratch) -> int:
    """Put in `best` the different posts of highest score, and in `originals` each member's first copy or -1."""
    vectors, size, mask = parts.vectors, 0, 3
    while mask < 2 * len(members):
        mask += mask + 1
    scratch.slots[: mask + 1].fill(-1)
    for i in range(len(members)):
        part = members[i]
        scratch.originals[i], scratch.copies[i] = -1, 0
        in_range = groups.since <= parts.records[part]["time"] < groups.until
        if parts.records[part]["row"] < 0 or not in_range or vectors.indptr[part] == vectors.indptr[part + 1]:
            continue
        slot = find_slot(scratch.hashes, scratch.slots[: mask + 1], scratch.hashes[i])
        if scratch.slots[slot] < 0:
            scratch.slots[slot] = i
        original = scratch.originals[i] = scratch.slots[slot]
        scratch.copies[original] += parts.records[part]["n"]
    for i in range(len(members)):
        if scratch.copies[i]:
            part, square, dot = members[i], 0.0, 0.0
            for at in range(np.uint64(vectors.indptr[part]), np.uint64(vectors.indptr[part + 1])):
                value = np.float64(vectors.data[at])
                square, dot = square + value * value, dot + value * scratch.centroid[np.uint32(vectors.indices[at])]
            size = _offer(scratch, size, quota, i, scratch.copies[i] * dot / np.sqrt(np.sqrt(square)))
    return size


@step
def _start_part(out: Parts, at: int, cluster: int, row: int, time: int) -> None:
    record = out.records[at]
    record["cluster"], record["row"], record["time"], record["text"] = cluster, row, time, 0
    record["n"], record["weight"], record["oldest"], record["newest"] = 0, 0.0, 1 << 62, -(1 << 62)
    out.vectors.indptr[at + 1] = out.vectors.indptr[at]


@step
def _append_word(out: Parts, at: int, word: int, value: float) -> None:
    end = np.uint64(out.vectors.indptr[at + 1])
    out.vectors.indices[end], out.vectors.data[end] = word, value
    out.vectors.indptr[at + 1] += 1


@kernel
def condense(parts: Parts, groups: Groups, scratch: Scratch, out: Parts) -> int:
    """Write each group to `out` as its focus posts, best first, then a remainder if any post is left.

    Posts with the same `text` and words are copies, and the first stands for them all. A post scores its copies · √‖tv‖
    · its cosine to the centroid: the cosine alone would drop a viral post, and favour posts of one word. Counts and
    spans of time stay exact, and a remainder keeps its heaviest words.

    `out` needs as much room as `parts` and one more record. Return how many parts it has. About linear in the members'
    words. Any number of threads, each with its own `scratch` and `out`.
    """
    vectors, centroid, done = parts.vectors, scratch.centroid, 0
    for group in range(len(groups.quotas)):
        members = groups.members[groups.starts[group] : groups.starts[group + 1]]
        touched = _add_up(parts, members, scratch)
        chosen = _choose(parts, members, groups, groups.quotas[group], scratch)
        cluster, rest, places = groups.clusters[group], done + chosen, scratch.slots
        places[: len(members)].fill(rest)
        for rank in range(chosen):
            part = members[scratch.best[rank]]
            places[scratch.best[rank]] = done + rank
            _start_part(out, done + rank, cluster, parts.records[part]["row"], parts.records[part]["time"])
            out.records[done + rank]["text"] = parts.records[part]["text"]
            for at in range(np.uint64(vectors.indptr[part]), np.uint64(vectors.indptr[part + 1])):
                _append_word(out, done + rank, vectors.indices[at], vectors.data[at])
        _start_part(out, rest, cluster, -1, 0)
        for i in range(len(members)):
            record = parts.records[members[i]]
            total = out.records[places[scratch.originals[i]] if scratch.originals[i] >= 0 else rest]
            total["n"] += record["n"]
            total["weight"] += record["weight"]
            total["oldest"] = min(total["oldest"], record["oldest"])
            total["newest"] = max(total["newest"], record["newest"])
        if out.records[rest]["n"]:
            out.records[rest]["weight"] = 1.0
            for part in range(done, rest):
                for at in range(np.uint64(out.vectors.indptr[part]), np.uint64(out.vectors.indptr[part + 1])):
                    word = np.uint32(out.vectors.indices[at])
                    left = centroid[word] - out.records[part]["weight"] * out.vectors.data[at]
                    centroid[word] = left if left > 1e-9 * centroid[word] else 0.0  # not what rounding leaves
            size = 0
            for word in scratch.touched[:touched]:
                if centroid[np.uint32(word)] > (scratch.scores[size - 1] if size == groups.words else 0):
                    size = _offer(scratch, size, groups.words, word, centroid[np.uint32(word)])
            for rank in range(size):
                _append_word(out, rest, scratch.best[rank], scratch.scores[rank])
        for word in scratch.touched[:touched]:
            centroid[np.uint32(word)] = 0.0
        done = rest + int(out.records[rest]["n"] > 0)
    return done
