"""`duplicates`: what is copied, by whom, and what is left without the copies."""

from datetime import timedelta
from typing import Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import SECOND, duration, true_or_false
from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted, span
from fastsum.api.narrowing import Narrowing, narrow, needed_times
from fastsum.corpus.campaigns import TimedCopies, in_company, largest_bursts
from fastsum.corpus.copies import first_equal_pair
from fastsum.corpus.copy_groups import CopyGroups, checked_threshold, copy_groups, template_groups
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import NO_TIME
from fastsum.io import Tweets
from fastsum.io.columns import blank_to_null, flags, integers, numbers, take_rising
from fastsum.results.duplicates import Duplicates
from fastsum.results.labels import Labels
from fastsum.results.pairs import Timing

_LONGEST_WINDOW = timedelta(days=365)


def _accounts(groups: Int64s, users: Int64s, length: int) -> pa.Array:
    """Return how many different users each group has, or null if none is known. `users` are hashes, 0 if unknown."""
    is_first = first_equal_pair(users, groups) == np.arange(len(groups))
    counts = np.bincount(groups[is_first & (users != 0)], minlength=length)
    return integers(counts, counts > 0)


def _period(groups: Int64s, times: Int64s, length: int) -> tuple[pa.Array, pa.Array]:
    """Return the times of each group's first post and of its last, which are null if it has no time."""
    first = np.full(length, NO_TIME)
    last = np.full(length, -NO_TIME)
    np.minimum.at(first, groups, times)
    np.maximum.at(last, groups, np.where(times == NO_TIME, -NO_TIME, times))
    return integers(first, first < NO_TIME), integers(last, first < NO_TIME)


def _fullest_members(groups: Int64s, members: Int64s, truncation: Array, length: int) -> Int64s:
    """Return the place of each group's first post among those that are least cut off."""
    least = np.full(length, np.iinfo(np.int64).max)
    np.minimum.at(least, groups, truncation[members].astype(np.int64) << 32 | members)
    places: Int64s = least & 0xFFFFFFFF
    return places


def _ranks(found: CopyGroups) -> Int64s:
    """Return the rank of each post's group, largest first and earliest among equals. It is -1 for a lone post."""
    sizes = np.bincount(found.firsts, minlength=len(found.firsts))
    firsts = np.flatnonzero(sizes > 1)
    firsts = firsts[np.argsort(-sizes[firsts], kind="stable")]
    ranks = np.full(len(sizes), -1)
    ranks[firsts] = np.arange(len(firsts))
    return ranks[found.firsts]


def _describe(scope: Scope, found: CopyGroups, ranks: Int64s) -> pa.Table:
    """Return a row for each group of more than one post, in the order of their ranks."""
    members = np.flatnonzero(ranks >= 0)
    groups = ranks[members]
    sizes = np.bincount(groups)
    length = len(sizes)

    users = hash_strings(scope.column("user"))[members]
    is_retweet = numbers(scope.column("retweeted").is_valid())[members] > 0
    first, last = _period(groups, numbers(scope.column("created_at"), NO_TIME)[members], length)
    time = pa.timestamp("us", str(scope.corpus.timezone))
    kept = _fullest_members(groups, members, found.truncation, length)
    return pa.table(
        {
            "count": integers(sizes),
            "retweets": integers(np.bincount(groups[is_retweet], minlength=length)),
            "accounts": _accounts(groups, users, length),
            "authors": _accounts(groups[~is_retweet], users[~is_retweet], length),
            "first": first.cast(time),
            "last": last.cast(time),
            "text": scope.take(kept, ["text"])["text"],
            "row": integers(scope.rows_at(kept)),
        }
    )


def _distances(scope: Scope, firsts: Int32s) -> Labels:
    """Return how far back each row's group starts. A row that repeats a post of the scope is in that post's group."""
    rows = scope.rows_at(np.arange(len(scope)))
    starts = scope.rows_at(firsts)
    starts = np.append(starts, starts[np.searchsorted(rows, scope.repeats.firsts)])
    rows = np.append(rows, scope.repeats.rows)
    return Labels(rows - starts, None if scope.rows is None else rows, len(scope.corpus))


def _checked_window(within: object, *, co_retweets: bool) -> int | None:
    """Return the window that a caller gave, in microseconds."""
    if within is None:
        if co_retweets:
            raise InputError("co_retweets= (--co-retweets) needs a window, such as within='1m' (--within 1m)")
        return None
    window = duration(within)
    if window is None or window <= 0 or window % SECOND or window > _LONGEST_WINDOW.total_seconds() * SECOND:
        raise InputError(f"within must be a span such as 30s, 5m or 1h, in whole seconds up to a year, not {within!r}")
    return window


def _check_timing(scope: Scope, *, co_retweets: bool) -> list[str]:
    """Refuse posts that cannot tell who sent what when, and return notes on those that tell it only in part."""
    corpus = scope.corpus
    if not len(scope):
        return []
    needed_times(corpus, "within")
    if blank_to_null(corpus.column("user")).null_count == len(corpus):
        raise InputError("within needs authors, and these posts name none: name their column with user= (--user)")

    notes = []
    if corpus.column("retweeted").null_count == len(corpus):
        if co_retweets:
            raise InputError("no post here is marked as a retweet: leave out co_retweets= (--co-retweets)")
        notes.append("No post here is marked as a retweet. If some are retweets, they count as their senders' posts.")
    is_unknown = pc.or_(blank_to_null(scope.column("user")).is_null(), scope.column("created_at").is_null())
    unknown = int(np.count_nonzero(flags(is_unknown)))
    if unknown:
        notes.append(f"{counted(unknown, 'post')} without an author or a time, and so in no burst or pair.")
    return notes


def _timed_copies(scope: Scope, ranks: Int64s, *, co_retweets: bool) -> tuple[TimedCopies, pa.Array]:
    """Return the retweets or else the other posts of the groups, and their accounts' names, which are in order."""
    users = blank_to_null(scope.column("user"))
    times = scope.column("created_at")
    is_known = flags(pc.and_(users.is_valid(), times.is_valid()))
    is_retweet = flags(scope.column("retweeted").is_valid())
    places = np.flatnonzero((ranks >= 0) & is_known & (is_retweet == co_retweets))
    users = take_rising(users, places)
    names = pc.unique(users).sort()
    accounts = numbers(pc.index_in(users, names))
    return TimedCopies.sorting(ranks[places], numbers(times)[places], accounts), names


def _by_burst(groups: pa.Table, copies: TimedCopies, window: int) -> tuple[pa.Table, TimedCopies]:
    """Return the groups with their bursts, the largest first, and the copies with their groups' new ranks."""
    bursts = largest_bursts(copies, window, len(groups))
    starts = integers(bursts.starts, bursts.accounts > 0).cast(groups["first"].type)
    groups = groups.append_column("burst", integers(bursts.accounts)).append_column("burst_start", starts)
    order = np.argsort(-bursts.accounts, kind="stable")
    return groups.take(order), TimedCopies.sorting(np.argsort(order)[copies.groups], copies.times, copies.accounts)


def duplicates(
    tweets: Tweets,
    threshold: float | None = None,
    *,
    templates: bool = False,
    within: timedelta | str | None = None,
    co_retweets: bool = False,
    **options: Unpack[Narrowing],
) -> Duplicates:
    """Find the posts that are copies or near-copies of an earlier one.

    Args:
        tweets: Posts in any form that `summarize` takes.
        threshold: Two posts are near-copies if they share at least this part of the words that either has. Links,
            mentions, emoji, punctuation and letter case are ignored. With 1, they must have the very same words.
            The default is 0.8, or 0.5 with `templates`.
        templates: Also group the posts that differ in their numbers or negations, as those of a bot or an advert do.
        within: A span such as "1m". The groups are then ranked by the most accounts that posted them within it, and
            the result's `pairs` lists the accounts that keep doing so together. Retweets do not count.
        co_retweets: With `within`, count only the retweets instead.

    Other keywords narrow and read the posts, as for `summarize`.
    """
    templates = true_or_false("templates", templates)
    threshold = checked_threshold(threshold, templates=templates)
    co_retweets = true_or_false("co_retweets", co_retweets)
    window = _checked_window(within, co_retweets=co_retweets)
    scope = narrow(tweets, **options)
    notes = list(scope.notes)
    if window is not None:
        notes += _check_timing(scope, co_retweets=co_retweets)
    if not len(scope):
        notes.append(scope.none_found())

    found = template_groups(scope, threshold) if templates else copy_groups(scope, threshold)
    ranks = _ranks(found)
    groups = _describe(scope, found, ranks)
    timing = None
    if window is not None:
        copies, names = _timed_copies(scope, ranks, co_retweets=co_retweets)
        groups, copies = _by_burst(groups, copies, window)
        timing = Timing(within=window, co_retweets=co_retweets, copies=in_company(copies, window), names=names)
    return Duplicates(
        total=len(scope),
        threshold=threshold,
        _groups=groups,
        _distances=_distances(scope, found.firsts),
        _origin=scope.corpus.origin,
        _description=scope.description + span(scope.since, scope.until),
        notes=notes,
        _timing=timing,
    )
