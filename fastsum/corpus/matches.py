"""Which posts each of many searches finds, in two bytes a match."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from fastsum._util.arrays import Array, Bools, Floats, Int64s
from fastsum._util.progress import report_progress
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard

Finder: TypeAlias = Callable[[Shard, Int64s], Iterable[Bools]]
"""Gives, for each thing that it seeks, a flag for each of some rows of a shard. It must pickle."""


class Matches(NamedTuple):
    """Rising places in a scope, in runs. Each is stored as its offset from the start of its run."""

    starts: Int64s
    sizes: Int64s
    offsets: Array

    @classmethod
    def at(cls, places: Array) -> Self:
        return cls(np.zeros(1, np.int64), np.array([len(places)]), places)

    def places(self) -> Int64s:
        places: Int64s = np.repeat(self.starts, self.sizes)
        places += self.offsets
        return places

    def total(self, counts: Floats | None = None) -> int:
        """Return how many posts there are, where the one at place i may stand for `counts[i]`."""
        return len(self.offsets) if counts is None else round(counts[self.places()].sum())


def _offsets(finder: Finder, shard: Shard, rows: Int64s) -> tuple[int, list[Array]]:
    kind = np.min_scalar_type(len(rows) - 1)
    return len(rows), [np.flatnonzero(flags).astype(kind) for flags in finder(shard, rows)]


def find_matches(scope: Scope, finder: Finder, count: int) -> list[Matches]:
    """Return the matches of each of the `count` things that `finder` seeks, after one pass over the posts."""
    if not count:
        return []
    starts = [0]
    runs: list[list[Array]] = [[] for _ in range(count)]
    for posts, found in scope.map(partial(_offsets, finder)):
        starts.append(starts[-1] + posts)
        for earlier, offsets in zip(runs, found, strict=True):
            earlier.append(offsets)
        report_progress("Counting", starts[-1], len(scope))

    run_starts = np.array(starts[:-1], np.int64)
    matches = []
    for parts in runs:
        sizes = np.array(list(map(len, parts)), np.int64)
        matches.append(Matches(run_starts, sizes, np.concatenate([np.empty(0, np.uint8), *parts])))
        parts.clear()  # or memory would hold all matches twice
    return matches


def label_type(count: int) -> np.dtype[np.generic]:
    """Return the smallest type that holds `count` labels and -1."""
    return np.min_scalar_type(-1 - count)


def no_labels(posts: int, count: int) -> Array:
    """Return a -1 for each post, in the `label_type` for `count` labels."""
    return np.full(posts, -1, label_type(count))


def first_matches(matches: Sequence[Matches], labels: Sequence[int], posts: int) -> Array:
    """Give each post the label of the first of `matches` that has it, or -1."""
    found = no_labels(posts, max(labels, default=0) + 1)
    for match, label in zip(reversed(matches), reversed(labels), strict=True):
        found[match.places()] = label
    return found


def any_of(matches: Sequence[Matches], posts: int) -> Matches:
    """Return the posts that are in at least one of `matches`."""
    if len(matches) == 1:
        return matches[0]
    return Matches.at(np.flatnonzero(first_matches(matches, [0] * len(matches), posts) == 0))
