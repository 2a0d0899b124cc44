"""How much each post counts toward a burst: less for a copy, and for a post by an account that posts a lot."""

import math
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import SEED, mix, prefetch
from fastsum._util.arrays import Array, Bools, Int64s, read_only
from fastsum.events.volumes import DAY
from fastsum.kernels.sparse import Csr, Tokens

UNIT = 256  # a weight of 1. Weights are whole numbers, so that their sums are exact
NEGLIGIBLE = UNIT // 20  # a weight up to this becomes 0
MIN_VOLUME = UNIT // 16  # what a post adds to the volume, even if it weighs nothing
FIRST_WORDS = 6  # posts that start with so many equal words are copies
SHORTEST_COPY = 4  # words
TALLIES = 1 << 16
TALLY = np.dtype([("check", "i4"), ("day", "i4"), ("count", "i4")])
_PREFETCHED = 8  # posts


class DetectorPosts(NamedTuple):
    """Consecutive posts, as the detector takes them. The arrays are read-only."""

    tokens: Tokens  # every word, in reading order
    bags: Tokens  # the different words that are not stop words
    times: Int64s  # microseconds since 1970
    rows: Int64s  # rising for a stream
    authors: Int64s  # a hash, or 0 if unknown
    retweets: Bools


def frozen_posts(
    tokens: Tokens, counts: Csr, *, times: Int64s, rows: Int64s, authors: Int64s, retweets: Bools
) -> DetectorPosts:
    """Return posts with the types of arrays that the kernels are compiled for."""

    def frozen(array: Array) -> Array:
        return read_only(np.ascontiguousarray(array))

    return DetectorPosts(
        tokens=Tokens(frozen(tokens.indptr), frozen(tokens.ids)),
        bags=Tokens(frozen(counts.indptr), frozen(counts.indices)),
        times=frozen(times),
        rows=frozen(rows),
        authors=frozen(authors),
        retweets=frozen(retweets),
    )


def no_posts() -> DetectorPosts:
    tokens = Tokens(np.zeros(1, np.int64), np.empty(0, np.int32))
    none = np.empty(0, np.int64)
    counts = Csr(tokens.indptr, tokens.ids, tokens.ids)
    return frozen_posts(tokens, counts, times=none, rows=none, authors=none, retweets=np.empty(0, np.bool_))


@step
def _tally(tallies: Array, key: int, day: int) -> int:
    """Count a key once more, and return its count. That halves with each day. A new key replaces its slot's old one."""
    tally = tallies[np.uint64(key & (len(tallies) - 1))]
    check = key >> 32
    halvings = min(abs(day - tally["day"]), 31)
    earlier = (tally["count"] >> halvings) * (tally["check"] == check)
    count = earlier % (1 << 30) + 1
    tally["check"] = check
    tally["day"] = day
    tally["count"] = count
    return int(count)


@kernel
def hash_first_words(tokens: Tokens, word_hashes: Int64s, start: int, stop: int, first_words: Int64s) -> None:
    """Write a hash of the first `FIRST_WORDS` of posts `start` to `stop`. Threads may take separate ranges."""
    for post in range(start, stop):
        first = tokens.indptr[post]
        end = min(first + FIRST_WORDS, tokens.indptr[post + 1])
        key = SEED
        for at in range(np.uint64(first), np.uint64(end)):
            key = mix(key, word_hashes[np.uint32(tokens.ids[at])])
        first_words[post] = key


@kernel
def weigh_posts(posts: DetectorPosts, first_words: Int64s, tallies: Array, weights: Int64s, volumes: Int64s) -> None:
    """Write each post's weight, and the running sum of the volume. `first_words` is from `hash_first_words`.

    The nth post to open with the same words weighs 1 / n², times 1 / √m if it is its author's mth. Many people write
    the same few words unprompted, so a very short post is a copy only if it is a retweet. `tallies` has two rows of
    `TALLY`, for first words and for authors, whose length is a power of two. Linear in the posts. One thread for each
    `tallies`.
    """
    indptr = posts.tokens.indptr
    by_first_words = tallies[0]
    by_author = tallies[1]
    mask = len(by_first_words) - 1
    volumes[0] = 0
    for post in range(len(weights)):
        ahead = min(post + _PREFETCHED, len(weights) - 1)
        prefetch(by_first_words, first_words[ahead] & mask)
        prefetch(by_author, posts.authors[ahead] & mask)

        day = posts.times[post] // DAY
        copies = 1
        if indptr[post + 1] - indptr[post] >= SHORTEST_COPY or posts.retweets[post]:
            copies = _tally(by_first_words, first_words[post], day)
        authors_posts = 1
        if posts.authors[post]:
            authors_posts = _tally(by_author, posts.authors[post], day)
        weight = int(UNIT / (copies * copies * math.sqrt(authors_posts)))
        weights[post] = weight * (weight > NEGLIGIBLE)
        volumes[post + 1] = volumes[post] + max(weight, MIN_VOLUME)
