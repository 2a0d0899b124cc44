"""The pyramidal time frame as Sumblr has it, with whole snapshots that are subtracted; and focus sets."""

import copy
import math
from collections import defaultdict
from dataclasses import dataclass, replace

from fastsum.reference.tcv import Clusters, Tcv, Vector, add_to, dot, norm


class Pyramid:
    """Keeps a snapshot of the clusters at each of the newest alphaˡ + 1 ticks of each order."""

    def __init__(self, detail: int, alpha: int = 2) -> None:
        self.detail, self.alpha = detail, alpha
        self.orders: defaultdict[int, list[int]] = defaultdict(list)
        self.snapshots: dict[int, Clusters] = {}

    def store(self, tick: int, clusters: Clusters) -> None:
        """Call this at every tick from 1 on, before that tick's posts are added."""
        order = 0
        while tick % self.alpha ** (order + 1) == 0:
            order += 1
        self.orders[order].append(tick)
        self.snapshots[tick] = copy.deepcopy(clusters)
        if len(self.orders[order]) > self.alpha**self.detail + 1:
            del self.snapshots[self.orders[order].pop(0)]

    def between(self, since: int, until: int) -> dict[int, Tcv]:
        """By id, what each cluster that is alive at kept tick `until` has gained since kept tick `since`."""
        later = self.snapshots[until]
        gained = {tcv.id: copy.deepcopy(tcv) for tcv in later.live.values()}
        for old in self.snapshots[since].live.values():
            if tcv := gained.get(later.resolve(old.id)):
                add_to(tcv.sum_v, old.sum_v, -1)
                add_to(tcv.wsum_v, old.wsum_v, -1)
                tcv.n -= old.n
                tcv.time_sum -= old.time_sum
                tcv.time_squares -= old.time_squares
        return {number: tcv for number, tcv in gained.items() if tcv.n}


@dataclass
class Part:
    """A focus post and its copies, or with `row` -1 the remainder of a cluster. Its wsum_v is `weight` · `vector`."""

    row: int
    vector: Vector
    n: int = 1
    weight: float = 1.0
    text: int = 0  # equal for copies


def condense(parts: list[Part], quota: int, words: int) -> list[Part]:
    """A cluster's `quota` best different posts, then a remainder with its `words` heaviest words, if there is one."""
    centroid: Vector = {}
    posts: dict[tuple[int, ...], Part] = {}
    for part in parts:
        add_to(centroid, part.vector, part.weight)
        if part.row >= 0 and part.vector:
            first = posts.setdefault((part.text, *part.vector), replace(part, n=0, weight=0.0))
            first.n += part.n
            first.weight += part.weight

    def score(post: Part) -> float:
        return post.n * dot(post.vector, centroid) / math.sqrt(norm(post.vector))

    focus = sorted(posts.values(), key=score, reverse=True)[:quota]
    left = dict(centroid)
    for post in focus:
        add_to(left, post.vector, -post.weight)
    heaviest = sorted((word for word in left if left[word] > 1e-9 * centroid[word]), key=lambda word: -left[word])
    rest = Part(-1, {word: left[word] for word in heaviest[:words]}, sum(p.n for p in parts) - sum(p.n for p in focus))
    return [*focus, rest] if rest.n else focus


class RecentKeys:
    """Numbers keys in order of arrival. Once it has twice `most`, it forgets the older half. 0 is no key."""

    def __init__(self, most: int) -> None:
        self._most, self._count = most, 0
        self._numbers: dict[int, int] = {}

    def look_up(self, key: int, add: bool) -> int:
        """The key's number if it is there, and else -2 if it was added, or -1."""
        if key in self._numbers or not (add and key):
            return self._numbers.get(key, -1)
        self._numbers[key], self._count = self._count, self._count + 1
        if len(self._numbers) == 2 * self._most:
            self._numbers = dict(list(self._numbers.items())[self._most :])
        return -2
