"""A sample of different texts that does not depend on the order of the rows.

It is a priority sample (Duffield, Lund and Thorup, 2007) with each text's hash for its random number. A text with many
copies is sure to be drawn, and the weights of the texts drawn add up to about the number of posts.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import mix
from fastsum._util.arrays import Array, Bools, Floats, Int32s, Int64s, distinct, read_only
from fastsum._util.parallel import map_jobs, map_ranges, threads
from fastsum.corpus.copies import find_slot, first_with_hash
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.prefixes import HEAD, longest_versions
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.io.columns import numbers
from fastsum.kernels.heap import Heap, heap_push, heap_replace, new_heap
from fastsum.text.form import Form, read_form

_NEVER = np.iinfo(np.int64).max


class Everyone(NamedTuple):
    """One value for each post."""

    texts: Int32s  # its position in the sample, or -1 if it has no word
    users: Int64s


class Sample(NamedTuple):
    """Different texts, one value for each. One post stands for each text: its most preferred copy, or its first."""

    places: Int64s  # of those posts
    hashes: Int64s
    posts: Floats  # how many posts the text stands for: its copies, or more if it was drawn by chance
    senders: Floats  # the same, with each account counted once
    copies: Int64s
    accounts: Int64s  # how many sent it; a post without a user counts as one
    users: Int64s  # the hash of the post's account, or 0
    authors: Int64s  # that of the account that it retweets, or else of its own
    retweet: Bools
    form: Form
    everyone: Everyone | None  # if every text with a word is here


@kernel
def rank_texts(hashes: Int64s, seed: int, heap: Heap) -> None:
    """Leave in `heap` the different hashes, but for 0, whose random number over their copies is lowest.

    `hashes` is sorted. About linear in it. Threads need their own heaps.
    """
    start = 0
    for stop in range(1, len(hashes) + 1):
        if stop == len(hashes) or hashes[stop] != hashes[start]:
            if hashes[start]:
                rank = (mix(hashes[start], seed) + 1.0) / 2.0**63 / (stop - start)
                if heap.size[0] < len(heap.keys):
                    heap_push(heap, rank, hashes[start])
                elif rank < heap.keys[0]:
                    heap_replace(heap, rank, hashes[start])
            start = stop


@kernel
def find_hashes(hashes: Int64s, known: Int64s, slots: Int32s, found: Int32s) -> None:
    """Write each hash's position in `known`, or -1. `first_with_hash` has filled `slots`. Any number of threads."""
    for i in range(len(hashes)):
        found[i] = slots[find_slot(known, slots, hashes[i])]


def positions(hashes: Int64s, known: Int64s) -> Int32s:
    """Each hash's first position in `known`, or -1."""
    slots, found = np.full(1 << (4 * len(known)).bit_length(), -1, np.int32), np.empty(len(hashes), np.int32)
    first_with_hash(known, slots, 0, len(known), np.empty(len(known), np.int32))
    map_ranges(lambda a, b: find_hashes(read_only(hashes[a:b]), known, slots, found[a:b]), len(hashes))
    return found


class _Draw(NamedTuple):
    hashes: Int64s
    least_posts: Floats  # that a text stands for, or -1 for a text that is here only to be picked
    places: Int64s  # of all copies
    texts: Int64s  # the text of each
    all_texts: Int32s | None  # each post's, if no text is missing


def _draw(hashes: Int64s, size: int, seed: int, preference: Floats | None) -> _Draw:
    heap = new_heap(min(size, len(hashes)) + 1)
    rank_texts(np.sort(hashes), seed, heap)
    order = np.lexsort((heap.items[: heap.size[0]], heap.keys[: heap.size[0]]))
    drawn, complete = heap.items[order[:size]], len(order) <= size
    least_posts = np.full(len(drawn), 1.0 if complete else 1 / heap.keys[0])
    if preference is not None and not complete:
        rank = min(size // 4, len(preference))
        liked = np.flatnonzero((preference >= np.partition(preference, -rank)[-rank]) & (preference >= 0))
        more = np.setdiff1d(hashes[liked[np.lexsort((hashes[liked], -preference[liked]))[:size]]], np.append(drawn, 0))
        drawn, least_posts = np.concatenate([drawn, more]), np.concatenate([least_posts, np.full(len(more), -1.0)])
    texts = positions(hashes, drawn)
    places = np.flatnonzero(texts >= 0)
    return _Draw(drawn, least_posts, places, texts[places].astype(np.int64), texts if complete else None)


def user_hashes(scope: Scope) -> Int64s:
    """By place: a hash of each post's account, whatever its case, or 0."""
    users = scope.corpus.by_shard("user")

    def hashed(shard: Shard, rows: Int64s) -> Int64s:
        with threads(1):
            return hash_strings(pc.ascii_lower(users(shard)))[rows]

    return np.concatenate([np.empty(0, np.int64), *scope.map(hashed)])


def _times(scope: Scope) -> Int64s:
    times = scope.corpus.by_shard("created_at")
    return np.concatenate([np.empty(0, np.int64), *scope.map(lambda shard, rows: numbers(times(shard), _NEVER)[rows])])


def _lowest(keys: Array, texts: Int64s, count: int) -> Int64s:
    """Where each text's lowest key is, ties too."""
    lowest = np.full(count, keys.max(initial=0))
    np.minimum.at(lowest, texts, keys)
    return np.flatnonzero(keys == lowest[texts])


def _first_copies(scope: Scope, places: Int64s, texts: Int64s, count: int, keys: list[Array], users: Int64s) -> Int64s:
    """Each text's copy with the lowest keys, and then with the shortest spelling. Return positions in `places`."""
    left = np.arange(len(places))
    for key in keys:
        left = left[_lowest(key[left], texts[left], count)]
    tied = np.bincount(texts[left], minlength=count)[texts[left]] > 1
    first = np.empty(count, np.int64)
    first[texts[left]], left = left, left[tied]
    if len(left):
        spelled = scope.take(places[left], ["text"])["text"]
        ties, kept = left, np.arange(len(left))
        for key in (numbers(pc.binary_length(spelled)), hash_strings(spelled), users[left], places[left]):
            kept = kept[_lowest(key[kept], texts[ties[kept]], count)]
        first[texts[ties[kept]]] = ties[kept]
    return first


def draw_samples(
    scope: Scope,
    groups: Sequence[Int64s | None],
    size: int,
    seed: int = 0,
    preference: Floats | None = None,
    counts: Floats | None = None,
) -> list[Sample]:
    """Draw up to `size` texts from each group of rising places, or from all posts for None. The input is read once.

    The posts of highest `preference` are added, but stand for no others. Row i may stand for `counts[i]` posts.
    """

    def draw(group: Int64s | None) -> _Draw:
        own = slice(None) if group is None else group
        drawn = _draw(hashes[own], size, seed, None if preference is None else preference[own])
        return drawn if group is None else drawn._replace(places=group[drawn.places])

    hashes = scope.hashes()
    draws = map_jobs(draw, groups, "Sampling")
    starts = list(accumulate((len(drawn.hashes) for drawn in draws), initial=0))
    places, count = np.concatenate([drawn.places for drawn in draws]), starts[-1]
    texts = np.concatenate([drawn.texts + start for drawn, start in zip(draws, starts, strict=False)])
    if len(groups) == 1 and draws[0].all_texts is None:
        users, times, all_users = user_hashes(copies := scope.only(places)), _times(copies), np.empty(0, np.int64)
    else:
        users, times = (all_users := user_hashes(scope))[places], _times(scope)[places]
    first = _first_copies(
        scope, places, texts, count, [times] if preference is None else [-preference[places], times], users
    )

    copies_of, named = np.bincount(texts, minlength=count), users != 0
    accounts = np.bincount(distinct(texts[named] << 32 | users[named] >> 31) >> 32, minlength=count)
    accounts += np.bincount(texts[~named], minlength=count)
    least = np.concatenate([drawn.least_posts for drawn in draws])
    posts = np.maximum(copies_of, least) * (least > 0)
    if counts is not None:
        posts *= np.bincount(texts, counts[places], count) / copies_of

    facts = scope.take(places[first], ["text", "retweeted"])
    sources, form = hash_strings(pc.ascii_lower(facts["retweeted"])), read_form(facts["text"])
    retweet = numbers(facts["retweeted"].is_valid()) > 0
    senders, authors = posts * accounts / copies_of, np.where(retweet, sources, users[first])
    columns = places[first], hashes[places[first]], posts, senders, copies_of, accounts, users[first], authors, retweet
    samples = []
    for (a, b), drawn, group in zip(pairwise(starts), draws, groups, strict=True):
        own = slice(None) if group is None else group
        everyone = None if drawn.all_texts is None else Everyone(drawn.all_texts, all_users[own])
        samples.append(
            Sample._make([*(column[a:b] for column in columns), Form._make(part[a:b] for part in form), everyone])
        )
    return samples


def whole_version(scope: Scope, place: int) -> int:
    """The place of the post that the one at `place` is cut from, or `place` if there is none."""

    def alike(shard: Shard, rows: Int64s) -> Int64s:
        indptr, ids = shard.tokens
        rows = rows[indptr[rows + 1] - indptr[rows] > len(words)]
        for at, word in enumerate(words[:HEAD]):
            rows = rows[ids[indptr[rows] + at] == word]
        return rows + shard.start

    words = scope.corpus.tokens(row := scope.rows_at(np.array([place]))).ids
    rows = np.concatenate(list(scope.map(alike)))
    if not len(rows):
        return place
    found = rows if scope.rows is None else np.searchsorted(scope.rows, rows)
    found = found[np.lexsort((_times(longer := scope.only(found)), longer.hashes()))]
    tokens = scope.corpus.tokens(np.concatenate([row, scope.rows_at(found)]))
    (best,) = longest_versions(tokens, np.zeros(1, np.int64), np.arange(1, len(found) + 1))
    return int(found[best - 1]) if best else place
