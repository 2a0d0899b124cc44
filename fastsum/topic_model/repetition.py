"""Posts that are many because they are repeated: a viral post, and a flood from a few accounts."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._util.arguments import SECOND
from fastsum._util.arrays import Bools, Floats, Int32s, Int64s
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.lookup import positions
from fastsum.corpus.matches import Matches, find_matches
from fastsum.corpus.near_copies import THRESHOLD, are_near_copies
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.io.columns import numbers
from fastsum.kernels.numbering import numbered
from fastsum.kernels.sparse import Csr, Tokens, frozen
from fastsum.text.figures import are_figures
from fastsum.topic_model.products import sums_by_label
from fastsum.topic_model.terms import Terms

_MIN_POSTS = 10
_MAX_ACCOUNTS = 20
_BUSY = 20  # a busy account has at least this many times the posts of the median account
_DAY = 24 * 60 * 60 * SECOND


def min_line_posts(terms: Terms) -> float:
    """Return how many posts repetition needs for a line of its own."""
    return float(max(_MIN_POSTS, terms.settings.viral_share * terms.sample.posts.sum()))


def _from_account(name: str) -> str:
    if name.replace("_", "").isalnum():
        return f"from:{name}"
    escaped = name.replace('"', r"\"")
    return f'from:"{escaped}"'


class Flood(NamedTuple):
    names: list[str]  # of its accounts, the busiest first
    texts: Bools  # whether each text of the sample is theirs

    def search(self) -> str:
        return " OR ".join(map(_from_account, self.names))


def _repetitive_accounts(terms: Terms, users: Int32s, *, sent: Floats, posts: Floats) -> Int64s:
    """Return the busiest accounts whose posts are much alike.

    `users` has each text's account, `sent` how often that sent it, and `posts` each account's total.
    """
    min_posts = min_line_posts(terms) / _MAX_ACCOUNTS
    if posts.max(initial=0) < max(_BUSY, min_posts):
        return np.empty(0, np.int64)
    busy = np.argsort(-posts, kind="stable")[:_MAX_ACCOUNTS]
    busy = busy[posts[busy] >= max(_BUSY * np.median(posts[posts > 0]), min_posts)]
    ranks = np.full(len(posts), -1, np.int32)
    ranks[busy] = np.arange(len(busy))
    sizes = terms.sum_over_stems(np.ones(terms.stem_count))
    weights = sent / np.sqrt(sizes.clip(1))  # so that each text is a unit vector of its stems
    sums = sums_by_label(terms.matrix, ranks[users], weights, (terms.term_count, len(busy)))[: terms.stem_count]
    is_other = ranks[users] < 0
    usual = terms.sum_by_term(weights * is_other)[: terms.stem_count] / max(sent[is_other].sum(), 1)
    # All posts may have the words that they were collected by, which must not make a news desk's posts alike.
    beyond_usual = (sums / posts[busy] - usual[:, None]).clip(0)
    are_alike = np.square(beyond_usual).sum(axis=0) >= terms.settings.flood_cosine
    return np.compress(are_alike, busy)


def find_flood(terms: Terms, scope: Scope) -> Flood | None:
    """Return the few accounts that send many posts a day, all much alike, if that is enough for a line."""
    sample = terms.sample
    users, hashes = numbered(sample.users)
    sent = sample.posts / sample.accounts  # the first of several senders has an even share
    posts = np.bincount(users, sent) * (hashes != 0)
    accounts = _repetitive_accounts(terms, users, sent=sent, posts=posts)
    if posts[accounts].sum() < min_line_posts(terms):
        return None

    texts = np.flatnonzero(np.isin(users, accounts))
    facts = scope.take(sample.places[texts], ["user", "created_at"])
    times = numbers(facts["created_at"])
    is_dated = numbers(facts["created_at"].is_valid()) > 0
    names = {}
    for account in accounts.tolist():
        is_theirs = users[texts] == account
        their_times = times[is_theirs & is_dated]
        days = np.ptp(their_times) / _DAY if len(their_times) else 0
        if posts[account] >= terms.settings.flood_rate * days:
            names[account] = facts["user"][int(is_theirs.argmax())].as_py()
    if posts[list(names)].sum() < min_line_posts(terms):
        return None
    return Flood(list(names.values()), np.isin(users, list(names)))


def viral_families(terms: Terms, posts: Floats) -> Int64s:
    """Return the leaders of the families of near-copies that have enough of these posts, the largest first."""
    sizes = np.bincount(terms.families, posts * (terms.content_lengths > 0), len(terms))
    copies = np.bincount(terms.families, terms.sample.copies, len(terms))
    leaders = np.flatnonzero((sizes >= min_line_posts(terms)) & (copies >= _MIN_POSTS))
    return leaders[np.argsort(-sizes[leaders], kind="stable")]


@kernel
def match_leaders(sets: Csr, leaders: Csr, threshold: float, found: Int32s) -> None:
    """Write the first of `leaders` of which each set is a near-copy, or -1. Linear in the sets, for each leader."""
    for row in range(len(found)):
        words = sets.indices[sets.indptr[row] : sets.indptr[row + 1]]
        found[row] = -1
        for leader in range(len(leaders.indptr) - 2, -1, -1):
            if are_near_copies(words, leaders.indices[leaders.indptr[leader] : leaders.indptr[leader + 1]], threshold):
                found[row] = leader


class ViralPosts(NamedTuple):
    """What finds the copies of some posts among any others. It holds only hashes."""

    words: list[Int64s]  # of each viral post, but for numbers
    versions: Int64s  # their known versions, such as cut-off retweets
    viral_post_of_version: Int32s  # and a last -1, for a post that is no known version

    @classmethod
    def of(cls, terms: Terms, scope: Scope, leaders: Int64s, labels: Int32s) -> Self:
        """`labels` has, for each text, the position of its leader among `leaders`, or -1."""
        corpus = scope.corpus
        words = []
        if len(leaders):
            indptr, ids = corpus.tokens(scope.rows_at(terms.sample.places[leaders]))
            is_word = ~are_figures(corpus.words.take(ids))
            words = [corpus.word_hashes[ids[start:stop][is_word[start:stop]]] for start, stop in pairwise(indptr)]
        is_viral = labels >= 0
        return cls(
            words,
            versions=terms.sample.hashes[is_viral],
            viral_post_of_version=np.append(labels[is_viral], np.int32(-1)),
        )

    def _flags(self, columns: Int32s, leaders: Csr, shard: Shard, rows: Int64s) -> Iterator[Bools]:
        near = np.empty(len(rows), np.int32)
        match_leaders(frozen(count_matrix(shard.tokens_of(rows), columns)), leaders, THRESHOLD, near)
        known = self.viral_post_of_version[positions(shard.hashes[rows], self.versions)]
        found = np.where(known >= 0, known, near)
        return (found == post for post in range(len(self.words)))

    def find(self, scope: Scope) -> list[Matches]:
        """Return the copies of each viral post."""
        if not self.words:
            return []
        corpus = scope.corpus
        hashes = np.concatenate(self.words)
        # The words that this corpus lacks get new numbers.
        ids = np.arange(len(corpus.words), len(corpus.words) + len(hashes), dtype=np.int32)
        found = positions(corpus.word_hashes, hashes)
        ids[found[found >= 0]] = np.flatnonzero(found >= 0)
        columns = np.arange(len(corpus.words) + len(hashes), dtype=np.int32)
        columns[: len(corpus.words)][are_figures(corpus.words)] = -1
        leaders = Tokens(np.cumsum([0, *map(len, self.words)]), ids[positions(hashes, hashes)])
        finder = partial(self._flags, columns, frozen(count_matrix(leaders, columns)))
        return find_matches(scope, finder, len(self.words))
