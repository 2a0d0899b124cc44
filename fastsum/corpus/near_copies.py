"""What a near-copy is, and how posts are grouped by it.

Two posts are near-copies if the Jaccard similarity of their word sets reaches a threshold. Every word counts, stop
words and numbers too, so the answer depends on the two posts alone. A post without words resembles nothing.

The search is a prefix filter (Bayardo et al., 2007): with each set's words ordered from rare to common, near-copies
must share one of their first few. So only those are indexed, and their lists are short. Posts may be divided into
blocks, as in record linkage. Each block is searched by itself, so posts of different blocks cost each other no time.
"""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import count_bits, prefetch
from fastsum._util.arrays import Int32s, Int64s
from fastsum._util.progress import report_progress
from fastsum.corpus.copies import first_copies, first_equal, first_equal_pair
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.documents import renumber_in_place
from fastsum.kernels.rows import column_sums
from fastsum.kernels.sparse import Csr, Tokens, frozen

THRESHOLD = 0.8
_SLACK = 1e-9  # so that rounding never tightens a bound
_STEPS_PER_ENTRY = 4  # what it costs to read an entry whole
_STEPS_PER_FETCH = 64  # what it costs to fetch a leader's words
_SKETCH_BITS = 63
_START, _STOP, _BLOCK = range(3)  # the columns of `LeaderIndex.lists`
_LEADER, _SIZE, _REST = range(3)  # the columns of `LeaderIndex.entries`
_ROWS_PER_CALL = 1 << 16


class Effort(NamedTuple):
    """How long the search may take, so that time is linear whatever the posts are. Passing a list's entry is a step."""

    steps_per_word: int = 100  # of each post
    min_steps: int = 1 << 28  # in all, so that a small set is searched in full


EFFORT = Effort()


class LeaderIndex(NamedTuple):
    """For each word, the leaders so far that have it in their prefix, oldest first."""

    lists: Int64s  # per word: where its entries start, where they stop so far, and the block that they are from
    entries: Int32s  # per entry: the leader, how many words it has, and how many of them from this one on
    sketches: Int64s  # per entry: the leader's `_sketch`
    compared: Int32s  # per row: the last row that was compared with it, or -1


@step
def _shared_words(words: Int32s, others: Int32s, needed: int) -> int:
    """Return how many words two rising lists share, or some number under `needed` once that is out of reach."""
    at = other_at = shared = 0
    while min(len(words) - at, len(others) - other_at) >= max(1, needed - shared):
        word, other = words[np.uint64(at)], others[np.uint64(other_at)]
        shared += int(word == other)
        at += int(word <= other)
        other_at += int(word >= other)
    return shared


@step
def _min_shared(both: int, threshold: float) -> int:
    """Return how many words two near-copies share at least, if their sizes add up to `both`."""
    return int(both * (threshold / (1 + threshold)) + 1 - _SLACK)


@step
def jaccard(words: Int32s, others: Int32s) -> float:
    """Return the words that both rising lists have, over the words that either has, or 0 if they have none."""
    shared = _shared_words(words, others, 0)
    return shared / max(1, len(words) + len(others) - shared)


@step
def are_near_copies(words: Int32s, others: Int32s, threshold: float) -> bool:
    """Return whether `jaccard(words, others) >= threshold`. This is quicker, as it gives up early."""
    both = len(words) + len(others)
    shared = _shared_words(words, others, _min_shared(both, threshold))
    return shared / max(1, both - shared) >= threshold


@step
def _span(sets: Csr, row: int) -> slice:
    return slice(sets.indptr[row], sets.indptr[row + 1])


@step
def _prefix_length(size: int, threshold: float) -> int:
    """Return a set's prefix length. A near-copy has threshold · size of its words, and so one of any this many."""
    return min(size, int(size * (1 - threshold) + _SLACK) + 1)


@step
def _sketch(words: Int32s) -> int:
    """Return a set's sketch. Each word flips one bit, so two differ in no more bits than their sets do in words."""
    sketch = 0
    for word in words:
        sketch ^= 1 << int(np.uint32(word) % np.uint32(_SKETCH_BITS))
    return sketch


@kernel
def survey_sets(sets: Csr, threshold: float, sketches: Int64s, uses: Int64s) -> None:
    """Write each row's sketch, and add 1 to `uses` for each word of its prefix. Linear. One thread per `uses`."""
    for row in range(len(sketches)):
        words = sets.indices[_span(sets, row)]
        sketches[row] = _sketch(words)
        for word in words[: _prefix_length(len(words), threshold)]:
            uses[np.uint32(word)] += 1


@step
def _first_close(sketches: Int64s, at: int, end: int, sketch: int, max_distance: int) -> int:
    """Go back from `at` to `end`, or until the sketch before differs from this one in `max_distance` bits or fewer."""
    while at - 4 >= end:  # four at a time, with one branch
        margins = 0
        for back in range(1, 5):
            margins |= count_bits(sketches[np.uint64(at - back)] ^ sketch) - max_distance - 1
        if margins < 0:
            break
        at -= 4
    while at > end and count_bits(sketches[np.uint64(at - 1)] ^ sketch) > max_distance:
        at -= 1
    return at


@step
def _first_match(sets: Csr, row: int, sketch: int, threshold: float, index: LeaderIndex, steps_per_list: int) -> int:
    """Return the earliest listed leader of which `row` is a near-copy, or `row`. Lists are read newest first.

    The bounds hold where this is the first word that the two posts share, which is enough to find each pair once.
    """
    words = sets.indices[_span(sets, row)]
    best = row
    steps_left = 0
    for place in range(_prefix_length(len(words), threshold)):
        steps_left += steps_per_list
        rest = len(words) - place
        max_distance = int(rest * (1 - threshold) / threshold + _SLACK)
        word = np.uint32(words[place])
        start, at = index.lists[word, _START], index.lists[word, _STOP]
        while True:
            end = max(start, at - steps_left)
            close = _first_close(index.sketches, at, end, sketch, max_distance)
            steps_left -= at - close
            if close <= end:
                break
            at = close - 1
            steps_left -= _STEPS_PER_ENTRY
            leader = int(index.entries[at, _LEADER])
            both = len(words) + int(index.entries[at, _SIZE])
            distance = count_bits(index.sketches[np.uint64(at)] ^ sketch)
            max_shared = min(min(rest, (both - distance) // 2), index.entries[at, _REST])
            if max_shared >= _min_shared(both, threshold) and leader < best and index.compared[leader] != row:
                index.compared[leader] = row
                steps_left -= _STEPS_PER_FETCH + both
                if are_near_copies(words, sets.indices[_span(sets, leader)], threshold):
                    best = leader
    return best


@step
def _prefix_span(sets: Csr, row: int, threshold: float) -> slice:
    start = sets.indptr[row]
    return slice(start, start + _prefix_length(sets.indptr[row + 1] - start, threshold))


@step
def _enter_block(prefix: Int32s, block: int, index: LeaderIndex) -> None:
    """Empty the lists of these words if they are from an earlier block."""
    for word in prefix:
        if index.lists[np.uint32(word), _BLOCK] != block:
            index.lists[np.uint32(word), _START] = index.lists[np.uint32(word), _STOP]
            index.lists[np.uint32(word), _BLOCK] = block


@step
def _add_leader(row: int, prefix: Int32s, size: int, sketch: int, index: LeaderIndex) -> None:
    for place, word in enumerate(prefix):
        at = index.lists[np.uint32(word), _STOP]
        index.entries[at, _LEADER] = row
        index.entries[at, _SIZE] = size
        index.entries[at, _REST] = size - place
        index.sketches[at] = sketch
        index.lists[np.uint32(word), _STOP] = at + 1


@step
def _prefetch_lists(sets: Csr, rows: Int64s, i: int, threshold: float, index: LeaderIndex) -> None:
    """Start to load what the rows after `rows[i]` will read: first where their lists are, and then those lists."""
    for word in sets.indices[_prefix_span(sets, rows[min(i + 4, len(rows) - 1)], threshold)]:
        prefetch(index.lists, 3 * word)
    for word in sets.indices[_prefix_span(sets, rows[min(i + 2, len(rows) - 1)], threshold)]:
        at = index.lists[np.uint32(word), _STOP]
        prefetch(index.entries, 3 * at)
        for back in range(0, 32, 8):
            prefetch(index.sketches, at - back)


@kernel
def follow_leaders(
    sets: Csr,
    sketches: Int64s,
    blocks: Int32s,
    rows: Int64s,
    threshold: float,
    index: LeaderIndex,
    steps_per_list: int,
    fixed: int,
    leaders: Int64s,
) -> None:
    """For each of `rows`, write the earliest leader in its block of which it is a near-copy, or else list it as one.

    The rows come block by block, and rise within each. Those below `fixed` all lead. It takes about
    `steps_per_list` steps at most for each word of a prefix. One thread.
    """
    for i, row in enumerate(rows):
        _prefetch_lists(sets, rows, i, threshold, index)
        prefix = sets.indices[_prefix_span(sets, row, threshold)]
        _enter_block(prefix, blocks[row], index)
        leaders[row] = row if row < fixed else _first_match(sets, row, sketches[row], threshold, index, steps_per_list)
        if leaders[row] == row:
            _add_leader(row, prefix, sets.indptr[row + 1] - sets.indptr[row], sketches[row], index)


def word_sets(tokens: Tokens, word_hashes: Int64s) -> Csr:
    """Return each post's different words, rising, numbered anew from the rarest among these posts to the commonest."""
    tokens = Tokens(tokens.indptr - tokens.indptr[0], tokens.ids[tokens.indptr[0] : tokens.indptr[-1]])
    if len(tokens.ids) < len(word_hashes):  # a few posts should not pay for a large vocabulary
        tokens = Tokens(tokens.indptr, tokens.ids.copy())
        word_hashes = word_hashes[renumber_in_place(tokens, len(word_hashes))]
    uses = column_sums(Csr(*tokens, np.empty(0, np.int32)), len(word_hashes))
    used = np.flatnonzero(uses)
    # A word's hash breaks a tie in its uses, so that the order does not depend on how the words were numbered.
    keys = uses[used].clip(max=(1 << 23) - 1).astype(np.int64) << 40 | word_hashes[used] >> 23
    ranks = np.full(len(uses), -1, np.int32)
    ranks[used[np.argsort(keys)]] = np.arange(len(used))
    return count_matrix(tokens, ranks)._replace(data=np.empty(0, np.int32))


def _empty_index(uses: Int64s, rows: int) -> LeaderIndex:
    """Return an index with room for `uses[word]` entries in each word's list."""
    starts = np.cumsum(uses) - uses
    entries = int(uses.sum())
    return LeaderIndex(
        lists=np.column_stack([starts, starts, np.zeros_like(starts)]),
        entries=np.empty((entries, 3), np.int32),
        sketches=np.empty(entries, np.int64),
        compared=np.full(rows, -1, np.int32),
    )


def group_near_copies(
    tokens: Tokens,
    word_hashes: Int64s,
    threshold: float = THRESHOLD,
    *,
    block_keys: Int64s | None = None,
    fixed: int = 0,
    effort: Effort = EFFORT,
) -> Int64s:
    """For each post, return the position of its group's leader. `word_hashes` are `hash_strings` of the vocabulary.

    Posts are taken in order. Each joins the earliest leader of which it is a near-copy, or else becomes a leader, so
    groups do not chain. Posts with different `block_keys`, which are hashes, never share a group. The first `fixed`
    posts join only a post with the very same words. Beyond `effort` a near-copy may be missed, but equal sets never
    are, and no member is ever unlike its leader.
    """
    sets = frozen(word_sets(tokens, word_hashes))
    total = len(sets.indptr) - 1
    equal = first_copies(Tokens(sets.indptr, sets.indices))
    blocks = np.zeros(total, np.int32)
    if block_keys is not None:
        blocks = first_equal(block_keys)
        equal = first_equal_pair(block_keys, equal)
    leaders = np.arange(total)
    has_words = np.diff(sets.indptr) > 0
    rows = np.flatnonzero((equal == leaders) & has_words)
    rows = rows[np.argsort(blocks[rows], kind="stable")]

    sketches = np.empty(total, np.int64)
    uses = np.zeros(sets.indices.max(initial=0) + 1, np.int64)
    survey_sets(sets, float(threshold), sketches, uses)
    index = _empty_index(uses, total)
    steps_per_list = max(effort.steps_per_word * len(sets.indices), effort.min_steps) // max(1, len(index.entries))
    for start in range(0, len(rows), _ROWS_PER_CALL):
        if len(rows) > _ROWS_PER_CALL:
            report_progress("Comparing", start, len(rows))
        follow_leaders(
            sets=sets,
            sketches=sketches,
            blocks=blocks,
            rows=rows[start : start + _ROWS_PER_CALL],
            threshold=float(threshold),
            index=index,
            steps_per_list=steps_per_list,
            fixed=fixed,
            leaders=leaders,
        )
    return np.where(has_words, leaders[equal], leaders)
