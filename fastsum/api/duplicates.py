"""`duplicates`: what is copied, by whom, and what is left without the copies."""

from numbers import Real
from typing import Unpack

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import span
from fastsum.api.narrowing import Narrowing, narrow
from fastsum.corpus.copies import first_equal
from fastsum.corpus.copy_groups import CopyGroups, copy_groups
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.near_copies import THRESHOLD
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


def _describe(scope: Scope, found: CopyGroups) -> pa.Table:
    """A row for each group of more than one post, largest first, and earliest among equals."""
    sizes = np.bincount(found.firsts, minlength=len(scope))
    firsts = np.flatnonzero(sizes > 1)
    firsts, ranks = firsts[np.argsort(-sizes[firsts], kind="stable")], np.full(len(scope), -1)
    ranks[firsts] = np.arange(length := len(firsts))
    members = np.flatnonzero((groups := ranks[found.firsts]) >= 0)
    groups, users = groups[members], hash_strings(scope.column("user"))[members]
    own = numbers(scope.column("retweeted").is_null())[members] > 0
    first, last = _period(groups, numbers(scope.column("created_at"), _NEVER)[members], length)
    time, whole, kept = pa.timestamp("us", str(scope.corpus.timezone)), ~found.cut_off[members], np.full(length, _NEVER)
    np.minimum.at(kept, groups[whole], members[whole])
    kept = np.where(kept == _NEVER, firsts, kept)
    return pa.table(
        {
            "count": integers(sizes[firsts]),
            "retweets": integers(np.bincount(groups[~own], minlength=length)),
            "accounts": _accounts(groups, users, length),
            "authors": _accounts(groups[own], users[own], length),
            "first": first.cast(time),
            "last": last.cast(time),
            "text": scope.take(kept, ["text"])["text"],
            "row": integers(scope.rows_at(kept)),
        }
    )


def _distances(scope: Scope, firsts: Int32s) -> Labels:
    """How far back each row's group starts. A row that repeats a post of the scope is in that post's group."""
    corpus, rows, starts = scope.corpus, scope.rows_at(np.arange(len(scope))), scope.rows_at(firsts)
    if len(corpus.repeats):
        again = Scope(corpus, corpus.repeats)
        posts = np.concatenate([part.hashes() ^ hash_strings(part.column("id")) for part in (scope, again)])
        inside = (twins := first_equal(posts)[len(scope) :]) < len(scope)
        inside[inside] = rows[twins[inside]] < corpus.repeats[inside]
        rows, starts = np.concatenate([rows, corpus.repeats[inside]]), np.concatenate([starts, starts[twins[inside]]])
    return Labels(rows - starts, None if scope.rows is None else rows, len(corpus))


def duplicates(tweets: Tweets, threshold: float = THRESHOLD, **options: Unpack[Narrowing]) -> Duplicates:
    """Find the posts that are copies or near-copies of an earlier one.

    Args:
        tweets: Posts in any form that `summarize` takes.
        threshold: Two posts are near-copies if they share at least this part of the words that either has. Links,
            mentions, emoji, punctuation and letter case are ignored. With 1, they must have the very same words.

    Other keywords narrow and read the posts, as for `summarize`.
    """
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 < threshold <= 1:
        raise InputError(f"threshold must be above 0 and at most 1, not {threshold!r}: 80% of the words is 0.8")
    scope = narrow(tweets, **options)
    found, notes = copy_groups(scope, float(threshold)), [*scope.notes, *[scope.none_found()] * (not len(scope))]
    groups, distances = _describe(scope, found), _distances(scope, found.firsts)
    description = scope.description + span(scope.since, scope.until)
    return Duplicates(len(scope), float(threshold), groups, distances, scope.corpus.origin, description, notes)
