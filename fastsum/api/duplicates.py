"""`duplicates`: what is copied, by whom, and what is left without the copies."""

from typing import Unpack

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import true_or_false
from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum._util.wording import span
from fastsum.api.narrowing import Narrowing, narrow
from fastsum.corpus.copies import first_equal
from fastsum.corpus.copy_groups import CopyGroups, checked_threshold, copy_groups, template_groups
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.scope import Scope
from fastsum.io import Tweets
from fastsum.io.columns import integers, numbers
from fastsum.results.duplicates import Duplicates
from fastsum.results.labels import Labels

_NEVER = np.iinfo(np.int64).max
_ODD = 0x2545F4914F6CDD1D  # spreads small numbers over all the bits of a hash


def _accounts(groups: Int64s, users: Int64s, length: int) -> pa.Array:
    """How many different users each group has, or null where none is known. `users` are hashes, 0 if unknown."""
    groups, users = groups[users != 0], users[users != 0]
    counts = np.bincount(groups[first_equal(users ^ groups * _ODD) == np.arange(len(groups))], minlength=length)
    return integers(counts, counts > 0)


def _period(groups: Int64s, times: Int64s, length: int) -> tuple[pa.Array, pa.Array]:
    first, last = np.full(length, _NEVER), np.full(length, -_NEVER)
    np.minimum.at(first, groups, times)
    np.maximum.at(last, groups, np.where(times == _NEVER, -_NEVER, times))
    return integers(first, first < _NEVER), integers(last, first < _NEVER)


def _fullest_members(groups: Int64s, members: Int64s, truncation: Array, length: int) -> Int64s:
    """Return the place of each group's first post among those that are least cut off."""
    least = np.full(length, _NEVER)
    np.minimum.at(least, groups, truncation[members].astype(np.int64) << 32 | members)
    places: Int64s = least & 0xFFFFFFFF
    return places


def _describe(scope: Scope, found: CopyGroups) -> pa.Table:
    """Return a row for each group of more than one post, largest first, and earliest among equals."""
    sizes = np.bincount(found.firsts, minlength=len(scope))
    firsts = np.flatnonzero(sizes > 1)
    firsts = firsts[np.argsort(-sizes[firsts], kind="stable")]
    length = len(firsts)
    ranks = np.full(len(scope), -1)
    ranks[firsts] = np.arange(length)
    members = np.flatnonzero(ranks[found.firsts] >= 0)
    groups = ranks[found.firsts[members]]

    users = hash_strings(scope.column("user"))[members]
    is_retweet = numbers(scope.column("retweeted").is_valid())[members] > 0
    first, last = _period(groups, numbers(scope.column("created_at"), _NEVER)[members], length)
    time = pa.timestamp("us", str(scope.corpus.timezone))
    kept = _fullest_members(groups, members, found.truncation, length)
    return pa.table(
        {
            "count": integers(sizes[firsts]),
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
    """How far back each row's group starts. A row that repeats a post of the scope is in that post's group."""
    rows = scope.rows_at(np.arange(len(scope)))
    starts = scope.rows_at(firsts)
    starts = np.append(starts, starts[np.searchsorted(rows, scope.repeats.firsts)])
    rows = np.append(rows, scope.repeats.rows)
    return Labels(rows - starts, None if scope.rows is None else rows, len(scope.corpus))


def duplicates(
    tweets: Tweets, threshold: float | None = None, *, templates: bool = False, **options: Unpack[Narrowing]
) -> Duplicates:
    """Find the posts that are copies or near-copies of an earlier one.

    Args:
        tweets: Posts in any form that `summarize` takes.
        threshold: Two posts are near-copies if they share at least this part of the words that either has. Links,
            mentions, emoji, punctuation and letter case are ignored. With 1, they must have the very same words.
            The default is 0.8, or 0.5 with `templates`.
        templates: Also group the posts that differ in their numbers or negations, as those of a bot or an advert do.

    Other keywords narrow and read the posts, as for `summarize`.
    """
    templates = true_or_false("templates", templates)
    threshold = checked_threshold(threshold, templates=templates)
    scope = narrow(tweets, **options)
    found = template_groups(scope, threshold) if templates else copy_groups(scope, threshold)
    notes = list(scope.notes)
    if not len(scope):
        notes.append(scope.none_found())
    groups, distances = _describe(scope, found), _distances(scope, found.firsts)
    description = scope.description + span(scope.since, scope.until)
    return Duplicates(len(scope), threshold, groups, distances, scope.corpus.origin, description, notes)
