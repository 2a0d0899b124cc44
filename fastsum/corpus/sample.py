"""A sample of different texts that does not depend on the order of the rows.

It is a priority sample (Duffield, Lund and Thorup, 2007) with each text's hash for its random number. A text with many
copies is sure to be drawn, and the weights of the texts drawn add up to about the number of posts.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pyarrow.compute as pc

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import mix
from fastsum._util.arrays import Array, Bools, Floats, Int32s, Int64s, distinct, read_only
from fastsum._util.parallel import map_jobs, map_ranges
from fastsum.corpus.copies import find_slot, first_with_hash
from fastsum.corpus.hashing import hash_ranges, hash_strings, hashes_between
from fastsum.corpus.prefixes import HEAD, longest_versions
from fastsum.corpus.row_set import RowSet, folded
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


class Lookup(NamedTuple):
    """Some hashes, in a table."""

    known: Int64s
    slots: Int32s

    @classmethod
    def of(cls, known: Int64s) -> Self:
        known, slots = np.array(known), np.full(1 << (4 * len(known)).bit_length(), -1, np.int32)
        first_with_hash(known, slots, 0, len(known), np.empty(len(known), np.int32))
        return cls(known, slots)

    def positions(self, hashes: Int64s) -> Int32s:
        """Each hash's first position among those known, or -1."""
        found, known, slots = np.empty(len(hashes), np.int32), read_only(self.known), read_only(self.slots)
        map_ranges(lambda a, b: find_hashes(read_only(hashes[a:b]), known, slots, found[a:b]), len(hashes))
        return found


def positions(hashes: Int64s, known: Int64s) -> Int32s:
    return Lookup.of(known).positions(hashes)


def user_hashes(shard: Shard, rows: Int64s) -> Int64s:
    """For `Scope.map`: a hash of each post's account, whatever its case, or 0."""
    return hash_strings(pc.ascii_lower(shard.take("user", rows)))


def _times(shard: Shard, rows: Int64s) -> Int64s:
    return numbers(shard.column("created_at"), _NEVER)[rows]


def _all_times(scope: Scope) -> Int64s:
    return scope.gather(_times, np.int64)


class _Ranked(NamedTuple):
    """Different texts, by rising rank."""

    ranks: Floats
    hashes: Int64s

    def first(self, count: int) -> "_Ranked":
        kept = np.arange(len(self.ranks))
        if count < len(kept):
            kept = np.flatnonzero(self.ranks <= np.partition(self.ranks, count)[count])
        order = kept[np.lexsort((self.hashes[kept], self.ranks[kept]))[:count]]
        return _Ranked(self.ranks[order], self.hashes[order])


def _ranked(hashes: Int64s, count: int, seed: int) -> _Ranked:
    """The `count` texts of lowest rank, in no order. `hashes` is sorted in place."""
    hashes.sort()
    rank_texts(hashes, seed, heap := new_heap(min(count, len(hashes) + 1)))
    return _Ranked(heap.keys[: heap.size[0]], heap.items[: heap.size[0]])


def _rank_range(row_set: RowSet, count: int, seed: int, ends: tuple[int, int]) -> _Ranked:
    """As `_ranked`, of the texts in one range of hashes. All copies of a text are in the same range."""
    pieces = (s.shard.hashes if s.chosen is None else s.shard.hashes[s.rows()] for s in row_set.parts)
    return _ranked(hashes_between(pieces, len(row_set), *ends), count, seed)


def _rank_scope(scope: Scope, count: int, seed: int) -> _Ranked:
    """A text's rank needs all its copies, so each task reads all the hashes and keeps one range of them."""
    parts = scope.row_set.run(partial(_rank_range, scope.row_set, count, seed), hash_ranges(len(scope)))
    return _Ranked(*map(np.concatenate, zip(*parts, strict=True)))


class _Draw(NamedTuple):
    hashes: Int64s
    least_posts: Floats  # that a text stands for, or -1 for a text that is here only to be picked
    is_complete: bool  # whether no text is missing


def _draw(ranked: _Ranked, size: int, preference: Floats | None, hashes_at: Callable[[Int64s], Int64s]) -> _Draw:
    ranks, drawn = ranked.first(size + 1)
    drawn, complete = drawn[:size], len(drawn) <= size
    least_posts = np.full(len(drawn), 1.0 if complete else 1 / ranks[-1])
    if preference is not None and not complete:
        rank = min(size // 4, len(preference))
        liked = np.flatnonzero((preference >= np.partition(preference, -rank)[-rank]) & (preference >= 0))
        hashes = hashes_at(liked)
        more = np.setdiff1d(hashes[np.lexsort((hashes, -preference[liked]))[:size]], np.append(drawn, 0))
        drawn, least_posts = np.concatenate([drawn, more]), np.concatenate([least_posts, np.full(len(more), -1.0)])
    return _Draw(drawn, least_posts, complete)


class _Copies(NamedTuple):
    """What is known of the drawn texts' copies. The first seven have a value for a post, which may stand for others."""

    texts: Int64s
    places: Int64s
    users: Int64s
    dislikes: Floats  # minus its preference
    times: Int64s
    copies: Int64s
    unnamed: Int64s  # how many of those have no user
    senders: Int64s  # a text's number and 32 bits of a user's hash

    @classmethod
    def of(cls, texts: Int64s, places: Int64s, users: Int64s, preference: Floats | None, times: Int64s) -> Self:
        dislikes, named = np.zeros(len(texts)) if preference is None else -preference, users != 0
        senders = texts[named] << 32 | users[named] >> 31
        return cls(texts, places, users, dislikes, times, np.ones_like(texts), (~named).astype(np.int64), senders)

    def only(self, kept: Int64s, groups: Int64s, count: int) -> "_Copies":
        """Let some of these posts, at least one of each group, stand for all."""
        leaders = np.empty(count, np.int64)
        leaders[groups[kept]] = np.arange(len(kept))
        sums = (np.bincount(leaders[groups], some, len(kept)).astype(np.int64) for some in (self.copies, self.unnamed))
        return _Copies._make([*(column[kept] for column in self[:5]), *sums, distinct(self.senders)])


def _copies_in(
    drawn: Lookup,
    shard: Shard,
    rows: Int64s,
    preference: Floats | None,
) -> _Copies:
    """A shard's most preferred and earliest copies of each text, ties too, with places from 0."""
    texts = drawn.positions(shard.hashes if len(rows) == len(shard) else shard.hashes[rows])
    rows, liked = rows[places := np.flatnonzero(texts >= 0)], None if preference is None else preference[places]
    found = _Copies.of(texts[places].astype(np.int64), places, user_hashes(shard, rows), liked, _times(shard, rows))
    count = len(drawn.known)
    return found.only(_all_lowest([found.dislikes, found.times], found.texts, count), found.texts, count)


def _lowest(keys: Array, texts: Int64s, count: int) -> Int64s:
    """Where each text's lowest key is, ties too."""
    lowest = np.full(count, keys.max(initial=0))
    np.minimum.at(lowest, texts, keys)
    return np.flatnonzero(keys == lowest[texts])


def _all_lowest(keys: list[Array], texts: Int64s, count: int) -> Int64s:
    left = np.arange(len(texts))
    for key in keys:
        left = left[_lowest(key[left], texts[left], count)]
    return left


def _first_copies(scope: Scope, count: int, found: _Copies) -> _Copies:
    """In the texts' order, each one's most preferred copy, of those the earliest, and then the shortest spelled."""
    texts, places, users = found[:3]
    left = _all_lowest([found.dislikes, found.times], texts, count)
    tied = np.bincount(texts[left], minlength=count)[texts[left]] > 1
    first = np.full(count, -1)
    first[texts[left]], left = left, left[tied]
    if len(left):
        spelled = scope.take(places[left], ["text"])["text"]
        keys = [numbers(pc.binary_length(spelled)), hash_strings(spelled), users[left], places[left]]
        kept = left[_all_lowest(keys, texts[left], count)]
        first[texts[kept]] = kept
    return found.only(first[first >= 0], texts, count)


_Drawn: TypeAlias = tuple[list[_Draw], _Copies, list[Everyone | None]]


def _draw_one(scope: Scope, size: int, seed: int, preference: Floats | None) -> _Drawn:
    """Shard by shard. Memory holds one range of the hashes a thread, and the different senders of the texts drawn."""
    drawn = _draw(_rank_scope(scope, size + 1, seed), size, preference, lambda places: scope.only(places).hashes())
    table, none = Lookup.of(drawn.hashes), np.empty(0, np.int64)
    parts = scope.map(partial(_copies_in, table), preference)
    starts = scope.row_set.starts
    placed = (part._replace(places=part.places + start) for part, start in zip(parts, starts, strict=False))
    found = folded(placed, _Copies.of(none, none, none, None, none), partial(_first_copies, scope, len(drawn.hashes)))
    everyone = (
        Everyone(table.positions(scope.hashes()), scope.gather(user_hashes, np.int64)) if drawn.is_complete else None
    )
    return [drawn], found, [everyone]


def _draw_many(scope: Scope, groups: list[Int64s], size: int, seed: int, preference: Floats | None) -> _Drawn:
    """In memory, which spares reading the input for each group."""

    def draw(group: Int64s) -> tuple[_Draw, Int32s]:
        own, liked = hashes[group], None if preference is None else preference[group]
        drawn = _draw(_ranked(own.copy(), size + 1, seed), size, liked, own.__getitem__)
        return drawn, positions(own, drawn.hashes)

    hashes, users = scope.hashes(), scope.gather(user_hashes, np.int64)
    draws, found = zip(*map_jobs(draw, groups, "Sampling"), strict=True)
    starts = list(accumulate((len(drawn.hashes) for drawn in draws), initial=0))
    places = np.concatenate([group[own >= 0] for group, own in zip(groups, found, strict=True)])
    texts = np.concatenate([own[own >= 0] + np.int64(start) for own, start in zip(found, starts, strict=False)])
    liked = None if preference is None else preference[places]
    copies = _Copies.of(texts, places, users[places], liked, _all_times(scope)[places])
    everyone = [
        Everyone(own, users[group]) if drawn.is_complete else None
        for drawn, own, group in zip(draws, found, groups, strict=True)
    ]
    return list(draws), _first_copies(scope, starts[-1], copies), everyone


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
    if len(groups) > 1:
        each = [np.arange(len(scope)) if group is None else group for group in groups]
        draws, found, everyone = _draw_many(scope, each, size, seed, preference)
    elif (group := groups[0]) is None:
        draws, found, everyone = _draw_one(scope, size, seed, preference)
    else:
        liked = None if preference is None else preference[group]
        draws, found, everyone = _draw_one(scope.only(group), size, seed, liked)
        found = found._replace(places=group[found.places])
    starts = list(accumulate((len(drawn.hashes) for drawn in draws), initial=0))
    accounts = np.bincount(found.senders >> 32, minlength=starts[-1]) + found.unnamed
    least = np.concatenate([drawn.least_posts for drawn in draws])
    posts = np.maximum(found.copies, least) * (least > 0)
    if counts is not None:
        hashes = scope.hashes()
        for (a, b), drawn, group in zip(pairwise(starts), draws, groups, strict=True):
            own = slice(None) if group is None else group
            sums = np.bincount(positions(hashes[own], drawn.hashes) + 1, counts[own], b - a + 1)
            posts[a:b] *= sums[1:] / found.copies[a:b]

    facts = scope.take(found.places, ["text", "retweeted"])
    sources, form = hash_strings(pc.ascii_lower(facts["retweeted"])), read_form(facts["text"])
    retweet, hashes = numbers(facts["retweeted"].is_valid()) > 0, np.concatenate([drawn.hashes for drawn in draws])
    senders, authors = posts * accounts / found.copies, np.where(retweet, sources, found.users)
    columns = found.places, hashes, posts, senders, found.copies, accounts, found.users, authors, retweet
    return [
        Sample._make([*(column[a:b] for column in columns), Form._make(part[a:b] for part in form), own])
        for (a, b), own in zip(pairwise(starts), everyone, strict=True)
    ]


def _beginning_alike(words: Int32s, shard: Shard, rows: Int64s) -> Int64s:
    """The places, among these rows, of the longer posts that begin as `words` does."""
    indptr, ids = shard.tokens
    places = np.flatnonzero(np.diff(indptr)[rows] > len(words))
    starts = indptr[rows[places]]
    for at, word in enumerate(words[:HEAD]):
        same = np.flatnonzero(ids[starts + at] == word)
        places, starts = places[same], starts[same]
    return places


def whole_version(scope: Scope, place: int) -> int:
    """The place of the post that the one at `place` is cut from, or `place` if there is none."""
    words = scope.corpus.tokens(row := scope.rows_at(np.array([place]))).ids
    parts = zip(scope.map(partial(_beginning_alike, words)), scope.row_set.starts, strict=False)
    if not len(found := np.concatenate([places + start for places, start in parts])):
        return place
    found = found[np.lexsort((_all_times(longer := scope.only(found)), longer.hashes()))]
    tokens = scope.corpus.tokens(np.concatenate([row, scope.rows_at(found)]))
    (best,) = longest_versions(tokens, np.zeros(1, np.int64), np.arange(1, len(found) + 1))
    return int(found[best - 1]) if best else place
