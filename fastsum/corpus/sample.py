"""A sample of different texts that does not depend on the order of the rows.

It is a priority sample (Duffield, Lund and Thorup, 2007) with each text's hash for its random number. A text with many
copies is sure to be drawn, and the weights of the texts drawn add up to about the number of posts.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np
import pyarrow.compute as pc

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import mix
from fastsum._util.arrays import Array, Bools, Floats, Int32s, Int64s, distinct
from fastsum._util.parallel import map_jobs
from fastsum.corpus.hashing import hash_ranges, hash_strings, hashes_between
from fastsum.corpus.lookup import Lookup, positions
from fastsum.corpus.row_set import RowSet, merge_parts
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard, post_times
from fastsum.io.columns import numbers
from fastsum.kernels.heap import Heap, heap_push, heap_replace, new_heap
from fastsum.text.form import Form, read_form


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
    text_of_post: Int32s | None  # by place, with -1 for a post without words; None unless the sample is complete

    @property
    def is_complete(self) -> bool:
        """Whether every text with a word is here."""
        return self.text_of_post is not None

    @classmethod
    def joined(cls, samples: Sequence["Sample"]) -> Self:
        """Return the texts of these samples, one sample after the other."""
        columns = {name: np.concatenate([getattr(sample, name) for sample in samples]) for name in _TEXT_COLUMNS}
        forms = zip(*(sample.form for sample in samples), strict=True)
        return cls(**columns, form=Form._make(map(np.concatenate, forms)), text_of_post=None)

    def only(self, texts: Array | slice, text_of_post: Int32s | None = None) -> "Sample":
        """Return a sample of some of these texts."""
        columns = {name: getattr(self, name)[texts] for name in _TEXT_COLUMNS}
        form = Form._make(column[texts] for column in self.form)
        return Sample(**columns, form=form, text_of_post=text_of_post)


_TEXT_COLUMNS = [name for name in Sample._fields if name not in ("form", "text_of_post")]


@kernel
def rank_texts(hashes: Int64s, seed: int, heap: Heap) -> None:
    """Leave in `heap` the hashes of lowest rank, which is a random number divided by the hash's number of copies.

    The hash 0 is passed over. `hashes` is sorted. About linear in it. Threads need their own heaps.
    """
    start = 0
    for stop in range(1, len(hashes) + 1):
        if stop == len(hashes) or hashes[stop] != hashes[start]:
            if hashes[start]:
                random_number = (mix(hashes[start], seed) + 1.0) / 2.0**63
                rank = random_number / (stop - start)
                if heap.size[0] < len(heap.keys):
                    heap_push(heap, rank, hashes[start])
                elif rank < heap.keys[0]:
                    heap_replace(heap, rank, hashes[start])
            start = stop


def _user_hashes(shard: Shard, rows: Int64s) -> Int64s:
    """Return a hash of each post's account, whatever its case, or 0."""
    return hash_strings(pc.ascii_lower(shard.take("user", rows)))


class _RankedTexts(NamedTuple):
    """Different texts, with their ranks."""

    ranks: Floats
    hashes: Int64s

    @classmethod
    def of(cls, hashes: Int64s, *, count: int, seed: int) -> Self:
        """Return the `count` texts of lowest rank, in no order. `hashes` is sorted in place."""
        hashes.sort()
        heap = new_heap(min(count, len(hashes) + 1))
        rank_texts(hashes, seed, heap)
        return cls(heap.keys[: heap.size[0]], heap.items[: heap.size[0]])

    def first(self, count: int) -> "_RankedTexts":
        """Return the `count` texts of lowest rank, by rising rank."""
        kept = np.arange(len(self.ranks))
        if count < len(kept):
            kept = np.flatnonzero(self.ranks <= np.partition(self.ranks, count)[count])
        order = kept[np.lexsort((self.hashes[kept], self.ranks[kept]))[:count]]
        return _RankedTexts(self.ranks[order], self.hashes[order])


def _rank_range(row_set: RowSet, count: int, seed: int, ends: tuple[int, int]) -> _RankedTexts:
    """Rank the texts in one range of hashes. All copies of a text are in the same range."""
    pieces = (part.shard.hashes if part.chosen is None else part.shard.hashes[part.rows()] for part in row_set.parts)
    return _RankedTexts.of(hashes_between(pieces, len(row_set), *ends), count=count, seed=seed)


def _rank_scope(scope: Scope, *, count: int, seed: int) -> _RankedTexts:
    """Rank all texts. That needs all the copies of each, so each task reads all the hashes and keeps one range."""
    parts = scope.row_set.run(partial(_rank_range, scope.row_set, count, seed), hash_ranges(len(scope)))
    return _RankedTexts(*map(np.concatenate, zip(*parts, strict=True)))


class _Draw(NamedTuple):
    """The texts that are drawn of one group."""

    hashes: Int64s
    min_posts: Floats  # the fewest posts that each stands for, or -1 if it was added only so that it can be picked
    is_complete: bool  # whether no text is missing


def _draw(ranked: _RankedTexts, size: int, preference: Floats | None, hashes_at: Callable[[Int64s], Int64s]) -> _Draw:
    """Take the `size` texts of lowest rank, and add those of the most preferred posts."""
    ranks, hashes = ranked.first(size + 1)
    if len(hashes) <= size:
        return _Draw(hashes, np.ones(len(hashes)), is_complete=True)
    drawn = hashes[:size]
    min_posts = np.full(size, 1 / ranks[-1])
    if preference is not None:
        count = min(size // 4, len(preference))
        threshold = np.partition(preference, -count)[-count]
        preferred = np.flatnonzero((preference >= threshold) & (preference >= 0))
        preferred_hashes = hashes_at(preferred)
        order = np.lexsort((preferred_hashes, -preference[preferred]))
        added = np.setdiff1d(preferred_hashes[order[:size]], np.append(drawn, 0))
        drawn = np.concatenate([drawn, added])
        min_posts = np.concatenate([min_posts, np.full(len(added), -1.0)])
    return _Draw(drawn, min_posts, is_complete=False)


class _Copies(NamedTuple):
    """Some copies of the drawn texts. Each array but `sender_keys` has a value for each of those posts."""

    texts: Int64s  # its position among the drawn texts
    places: Int64s
    users: Int64s
    penalties: Floats  # minus its preference, so that the lowest is the best
    times: Int64s
    copies: Int64s  # how many posts it stands for
    unnamed: Int64s  # how many of those have no user
    sender_keys: Int64s  # one for each text and account that sent it: the text's position, then 32 bits of the hash

    @classmethod
    def of(cls, *, texts: Int64s, places: Int64s, users: Int64s, preference: Floats | None, times: Int64s) -> Self:
        """Return these posts, each standing for itself."""
        is_named = users != 0
        return cls(
            texts=texts,
            places=places,
            users=users,
            penalties=np.zeros(len(texts)) if preference is None else -preference,
            times=times,
            copies=np.ones_like(texts),
            unnamed=(~is_named).astype(np.int64),
            sender_keys=(texts[is_named] << 32) | (users[is_named] >> 31),
        )

    def only(self, kept: Int64s, text_count: int) -> "_Copies":
        """Let some of these posts, at least one of each text, stand for all."""
        kept_of_text = np.empty(text_count, np.int64)
        kept_of_text[self.texts[kept]] = np.arange(len(kept))
        kept_of_post = kept_of_text[self.texts]
        return _Copies(
            texts=self.texts[kept],
            places=self.places[kept],
            users=self.users[kept],
            penalties=self.penalties[kept],
            times=self.times[kept],
            copies=np.bincount(kept_of_post, self.copies, len(kept)).astype(np.int64),
            unnamed=np.bincount(kept_of_post, self.unnamed, len(kept)).astype(np.int64),
            sender_keys=distinct(self.sender_keys),
        )


def _lowest(keys: list[Array], texts: Int64s, text_count: int) -> Int64s:
    """Return the posts that have their text's lowest first key, of those the lowest second, and so on. Ties stay."""
    left = np.arange(len(texts))
    for key in keys:
        values = key[left]
        lowest = np.full(text_count, values.max(initial=0))
        np.minimum.at(lowest, texts[left], values)
        left = left[values == lowest[texts[left]]]
    return left


def _copies_in(drawn: Lookup, shard: Shard, rows: Int64s, preference: Floats | None) -> _Copies:
    """Return a shard's most preferred and earliest copies of each drawn text, ties too, with places from 0."""
    texts = drawn.positions(shard.hashes if len(rows) == len(shard) else shard.hashes[rows])
    places = np.flatnonzero(texts >= 0)
    found = _Copies.of(
        texts=texts[places].astype(np.int64),
        places=places,
        users=_user_hashes(shard, rows[places]),
        preference=None if preference is None else preference[places],
        times=post_times(shard, rows[places]),
    )
    text_count = len(drawn.known)
    return found.only(_lowest([found.penalties, found.times], found.texts, text_count), text_count)


def _first_copies(scope: Scope, text_count: int, found: _Copies) -> _Copies:
    """Return, in the texts' order, each one's most preferred copy, of those the earliest, and then the shortest."""
    best = _lowest([found.penalties, found.times], found.texts, text_count)
    best_texts = found.texts[best]
    first = np.full(text_count, -1)
    first[best_texts] = best
    tied = best[np.bincount(best_texts, minlength=text_count)[best_texts] > 1]
    if len(tied):
        spelled = scope.take(found.places[tied], ["text"])["text"]
        keys = [numbers(pc.binary_length(spelled)), hash_strings(spelled), found.users[tied], found.places[tied]]
        winners = tied[_lowest(keys, found.texts[tied], text_count)]
        first[found.texts[winners]] = winners
    return found.only(first[first >= 0], text_count)


class _GroupDraws(NamedTuple):
    draws: list[_Draw]  # by group
    found: _Copies  # a post for each text, group after group
    text_of_post: list[Int32s | None]  # by group, as in `Sample`


def _draw_one(scope: Scope, *, size: int, seed: int, preference: Floats | None) -> _GroupDraws:
    """Draw shard by shard. Memory holds a range of the hashes for each thread, and the senders of the texts drawn."""
    ranked = _rank_scope(scope, count=size + 1, seed=seed)
    draw = _draw(ranked, size, preference, hashes_at=lambda places: scope.only(places).hashes())
    table = Lookup.of(draw.hashes)
    parts = zip(scope.map(partial(_copies_in, table), preference), scope.row_set.starts, strict=False)
    placed = (part._replace(places=part.places + start) for part, start in parts)
    none = np.empty(0, np.int64)
    no_copies = _Copies.of(texts=none, places=none, users=none, preference=None, times=none)
    found = merge_parts(placed, no_copies, partial(_first_copies, scope, len(draw.hashes)))
    text_of_post = table.positions(scope.hashes()) if draw.is_complete else None
    return _GroupDraws([draw], found, [text_of_post])


def _draw_many(scope: Scope, groups: list[Int64s], *, size: int, seed: int, preference: Floats | None) -> _GroupDraws:
    """Draw with all the hashes in memory, which spares reading the input for each group."""

    def draw_group(group: Int64s) -> tuple[_Draw, Int32s]:
        group_hashes = hashes[group]
        ranked = _RankedTexts.of(group_hashes.copy(), count=size + 1, seed=seed)
        draw = _draw(ranked, size, None if preference is None else preference[group], hashes_at=group_hashes.take)
        return draw, positions(group_hashes, draw.hashes)

    hashes = scope.hashes()
    draws = []
    text_of_post = []
    places_by_group = []
    texts_by_group = []
    text_count = 0
    for group, (draw, texts) in zip(groups, map_jobs(draw_group, groups, "Sampling"), strict=True):
        draws.append(draw)
        text_of_post.append(texts if draw.is_complete else None)
        places_by_group.append(group[texts >= 0])
        texts_by_group.append(texts[texts >= 0] + np.int64(text_count))
        text_count += len(draw.hashes)

    places = np.concatenate(places_by_group)
    copies = _Copies.of(
        texts=np.concatenate(texts_by_group),
        places=places,
        users=scope.gather(_user_hashes, np.int64)[places],
        preference=None if preference is None else preference[places],
        times=scope.gather(post_times, np.int64)[places],
    )
    return _GroupDraws(draws, _first_copies(scope, text_count, copies), text_of_post)


def _draw_groups(
    scope: Scope, groups: Sequence[Int64s | None], *, size: int, seed: int, preference: Floats | None
) -> _GroupDraws:
    if len(groups) > 1:
        places = [np.arange(len(scope)) if group is None else group for group in groups]
        return _draw_many(scope, places, size=size, seed=seed, preference=preference)
    (group,) = groups
    if group is None:
        return _draw_one(scope, size=size, seed=seed, preference=preference)
    preference = None if preference is None else preference[group]
    drawn = _draw_one(scope.only(group), size=size, seed=seed, preference=preference)
    return drawn._replace(found=drawn.found._replace(places=group[drawn.found.places]))


def _summed_counts(scope: Scope, groups: Sequence[Int64s | None], draws: list[_Draw], counts: Floats) -> Floats:
    """Return, for each drawn text, the sum of `counts` over its copies in its group."""
    hashes = scope.hashes()
    sums = []
    for group, draw in zip(groups, draws, strict=True):
        places = slice(None) if group is None else group
        texts = positions(hashes[places], draw.hashes)
        sums.append(np.bincount(texts + 1, counts[places], len(draw.hashes) + 1)[1:])
    return np.concatenate(sums).astype(np.float64)


def draw_samples(
    scope: Scope,
    groups: Sequence[Int64s | None],
    size: int,
    *,
    seed: int = 0,
    preference: Floats | None = None,
    counts: Floats | None = None,
) -> list[Sample]:
    """Draw up to `size` texts from each group of rising places, or from all posts for None. The input is read once.

    The posts of highest `preference` are added, but stand for no others. Row i may stand for `counts[i]` posts.
    """
    draws, found, text_of_post = _draw_groups(scope, groups, size=size, seed=seed, preference=preference)
    min_posts = np.concatenate([draw.min_posts for draw in draws])
    posts = np.maximum(found.copies, min_posts) * (min_posts > 0)
    if counts is not None:
        posts *= _summed_counts(scope, groups, draws, counts) / found.copies
    accounts = np.bincount(found.sender_keys >> 32, minlength=len(posts)) + found.unnamed

    facts = scope.take(found.places, ["text", "retweeted"])
    is_retweet = numbers(facts["retweeted"].is_valid()) > 0
    all_groups = Sample(
        places=found.places,
        hashes=np.concatenate([draw.hashes for draw in draws]),
        posts=posts,
        senders=posts * accounts / found.copies,
        copies=found.copies,
        accounts=accounts,
        users=found.users,
        authors=np.where(is_retweet, hash_strings(pc.ascii_lower(facts["retweeted"])), found.users),
        retweet=is_retweet,
        form=read_form(facts["text"]),
        text_of_post=None,
    )
    spans = pairwise(accumulate((len(draw.hashes) for draw in draws), initial=0))
    return [all_groups.only(slice(*span), texts) for span, texts in zip(spans, text_of_post, strict=True)]
