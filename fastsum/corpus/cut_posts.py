"""Find, among all the posts of a scope, the whole versions of a few that are cut off."""

from functools import partial

import numpy as np

from fastsum._util.arrays import Int32s, Int64s
from fastsum.corpus.prefixes import HEAD, longest_versions
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard, post_times


def _beginning_alike(posts: list[Int32s], shard: Shard, rows: Int64s) -> list[Int64s]:
    """Return, for the words of each post, the positions among these rows of the longer posts that begin alike."""
    indptr, ids = shard.tokens
    starts = indptr[rows]
    lengths = indptr[rows + 1] - starts
    long_enough = np.flatnonzero(lengths > HEAD)
    first_words = ids[starts[long_enough]]
    found = []
    for words in posts:
        positions = long_enough[first_words == words[0]]
        for at, word in enumerate(words[1:HEAD], 1):
            positions = positions[ids[starts[positions] + at] == word]
        found.append(positions[lengths[positions] > len(words)])
    return found


def _longest(scope: Scope, place: int, candidates: Int64s) -> int:
    """Return the longest of the candidates that the post at `place` is cut from, or else `place`."""
    if not len(candidates):
        return place
    # Hashes and times break ties, so that the order of the rows does not.
    longer = scope.only(candidates)
    candidates = candidates[np.lexsort((longer.gather(post_times, np.int64), longer.hashes()))]
    places = np.append(place, candidates)
    tokens = scope.corpus.tokens(scope.rows_at(places))
    (best,) = longest_versions(tokens, np.zeros(1, np.int64), np.arange(1, len(places)))
    return int(places[best])


def whole_versions(scope: Scope, places: Int64s) -> list[int]:
    """Return the place of the post that each of these is cut from, or its own place. Each must have a word."""
    if not len(places):
        return []
    indptr, ids = scope.corpus.tokens(scope.rows_at(places))
    by_shard = list(scope.map(partial(_beginning_alike, np.split(ids, indptr[1:-1]))))
    wholes = []
    for at, place in enumerate(places.tolist()):
        candidates = [found[at] + start for found, start in zip(by_shard, scope.row_set.starts, strict=False)]
        wholes.append(_longest(scope, place, np.concatenate(candidates)))
    return wholes
