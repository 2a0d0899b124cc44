"""How much each post counts toward a story: less for a copy, and for a post by an account that posts a lot."""

import math
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import SEED, mix, prefetch
from fastsum._util.arrays import Array, Bools, Int64s, read_only
from fastsum.kernels.sparse import Csr, Tokens

UNIT = 256  # a weight of 1. Weights are whole numbers, so that their sums are exact
LIGHTEST = UNIT // 20
LEAST_VOLUME = UNIT // 16  # what a post adds to the volume, even if it weighs nothing
OPENING, SHORTEST_COPY = 6, 4  # words
TALLIES = 1 << 16
TALLY = np.dtype([("check", "i4"), ("day", "i4"), ("count", "i4")])
MINUTE, HOUR, DAY = 60_000_000, 3_600_000_000, 86_400_000_000


class Posts(NamedTuple):
    """Consecutive posts, as the detector takes them. The arrays are read-only."""

    tokens: Tokens  # every word, in reading order
    bags: Tokens  # the different words that are not stop words
    times: Int64s  # microseconds since 1970
    rows: Int64s  # rising for a stream
    authors: Int64s  # a hash, or 0 if unknown
    retweets: Bools


def frozen_posts(tokens: Tokens, counts: Csr, *facts: Array) -> Posts:
    """As the kernels are compiled for them. `facts` are the other fields of `Posts`."""
    tokens, bags = (
        Tokens(read_only(indptr), read_only(ids)) for indptr, ids in (tokens, (counts.indptr, counts.indices))
    )
    return Posts(tokens, bags, *(read_only(np.ascontiguousarray(fact)) for fact in facts))


_NO_WORDS = Csr(np.zeros(1, np.int64), *np.empty((2, 0), np.int32))
NO_POSTS = frozen_posts(Tokens(*_NO_WORDS[:2]), _NO_WORDS, *np.empty((3, 0), np.int64), np.empty(0, np.bool_))


@step
def _tally(tallies: Array, key: int, day: int) -> int:
    """Count a key once more. A count halves with each day, and a newer key replaces an older one in its slot."""
    tally, check = tallies[np.uint64(key & len(tallies) - 1)], key >> 32
    count = (tally["count"] >> min(abs(day - tally["day"]), 31)) * (tally["check"] == check) % (1 << 30) + 1
    tally["check"], tally["day"], tally["count"] = check, day, count
    return int(count)


@kernel
def hash_openings(tokens: Tokens, word_hashes: Int64s, start: int, stop: int, keys: Int64s) -> None:
    """Write a hash of the first `OPENING` words of posts `start` to `stop`. Threads may take separate ranges."""
    for post in range(start, stop):
        first, key = tokens.indptr[post], SEED
        for at in range(np.uint64(first), np.uint64(min(first + OPENING, tokens.indptr[post + 1]))):
            key = mix(key, word_hashes[np.uint32(tokens.ids[at])])
        keys[post] = key


@kernel
def weigh_posts(posts: Posts, tallies: Array, weights: Int64s, volumes: Int64s) -> None:
    """Replace each post's hash from `hash_openings` by its weight, and write the running sum of the volume.

    The nth post to open with the same words weighs 1 / n², times 1 / √m if it is its author's mth. Many people write
    the same few words unprompted, so a very short post is a copy only if it is a retweet. `tallies` is TALLY [openings
    or authors, a power of two]. Linear in the posts. One thread for each `tallies`.
    """
    indptr, openings, authors = posts.tokens.indptr, tallies[0], tallies[1]
    volumes[0] = 0
    for post in range(len(weights)):
        ahead = min(post + 8, len(weights) - 1)
        prefetch(openings, weights[ahead] & len(openings) - 1)
        prefetch(authors, posts.authors[ahead] & len(authors) - 1)
        day, copies, turns = posts.times[post] // DAY, 1, 1
        if indptr[post + 1] - indptr[post] >= SHORTEST_COPY or posts.retweets[post]:
            copies = _tally(openings, weights[post], day)
        if posts.authors[post]:
            turns = _tally(authors, posts.authors[post], day)
        weight = int(UNIT / (copies * copies * math.sqrt(turns)))
        weights[post] = weight * (weight > LIGHTEST)
        volumes[post + 1] = volumes[post] + max(weight, LEAST_VOLUME)
