"""Posts that are many because they are repeated: a viral post, and a flood from a few accounts."""

import numpy as np

from fastsum._util.arrays import Floats, Int64s
from fastsum.corpus.counts import count_matrix
from fastsum.kernels.rows import take_rows
from fastsum.kernels.sparse import Tokens
from fastsum.topic_model.products import sums_by_label, with_values
from fastsum.topic_model.terms import Terms, numbered

FEWEST_POSTS = 10
_MOST_ACCOUNTS = 20
_BUSY = 20  # an account is busy with this many times the posts of the median one, and a twentieth of a line's


def line_size(terms: Terms, k: int) -> float:
    """How many posts repetition needs for a line of its own."""
    return float(max(FEWEST_POSTS, max(terms.settings.viral_share, 1 / (4 * k)) * terms.sample.posts.sum()))


def flood_accounts(terms: Terms, least: float) -> Int64s:
    """The busiest accounts whose posts are much alike, if they have `least` posts together."""
    sample, (users, names) = terms.sample, numbered(terms.sample.users)
    own = sample.posts / sample.accounts  # the first of several senders has an even share
    posts = np.bincount(users, own) * (names != 0)
    if posts.max(initial=0) < max(_BUSY, least / _MOST_ACCOUNTS):
        return names[:0]
    busy = np.argsort(-posts, kind="stable")[:_MOST_ACCOUNTS]
    busy = busy[posts[busy] >= max(_BUSY * np.median(posts[posts > 0]), least / _MOST_ACCOUNTS)]
    ranks = np.full(len(names), -1, np.int32)
    ranks[busy] = np.arange(len(busy))
    rows = np.flatnonzero(ranks[users] >= 0)
    columns = np.where(np.arange(terms.count) < terms.width, np.arange(terms.count), -1).astype(np.int32)
    stems = count_matrix(Tokens(*take_rows(terms.matrix, rows)[:2]), columns)
    sizes = np.diff(stems.indptr)
    vectors = with_values(stems, np.repeat(1 / np.sqrt(sizes.clip(1)), sizes))
    sums = sums_by_label(vectors, ranks[users[rows]], own[rows], (terms.width, len(busy)))
    flooding = busy[np.square(sums).sum(axis=0) >= terms.settings.flood_cosine * posts[busy] ** 2]
    return names[flooding] if posts[flooding].sum() >= least else names[:0]


def viral_families(terms: Terms, posts: Floats, least: float) -> Int64s:
    """The leaders of the families of near-copies that have `least` of these posts, the largest first."""
    sizes = np.bincount(terms.families, posts * (terms.sizes > 0), len(terms))
    leaders = np.flatnonzero(
        (sizes >= least) & (np.bincount(terms.families, terms.sample.copies, len(terms)) >= FEWEST_POSTS)
    )
    return leaders[np.argsort(-sizes[leaders], kind="stable")]
