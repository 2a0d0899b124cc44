"""Tweet cluster vectors, with dicts for vectors and every figure worked out afresh."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations
from typing import TypeAlias

Vector: TypeAlias = dict[int, float]


def dot(a: Vector, b: Vector) -> float:
    return sum(value * b.get(word, 0.0) for word, value in a.items())


def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


def cosine(a: Vector, b: Vector) -> float:
    return dot(a, b) / (norm(a) * norm(b))


def add_to(total: Vector, a: Vector, factor: float = 1.0) -> None:
    for word, value in a.items():
        total[word] = total.get(word, 0.0) + factor * value


def tf_idf(words: list[int], idf: list[float]) -> Vector:
    return {word: (1 + math.log10(count)) * idf[word] for word, count in sorted(Counter(words).items())}


@dataclass
class Tcv:
    id: int
    n: int = 0
    sum_v: Vector = field(default_factory=dict)
    wsum_v: Vector = field(default_factory=dict)
    time_sum: float = 0.0
    time_squares: float = 0.0
    newest: float = -math.inf

    def add(self, other: "Tcv") -> None:
        add_to(self.sum_v, other.sum_v)
        add_to(self.wsum_v, other.wsum_v)
        self.n += other.n
        self.time_sum += other.time_sum
        self.time_squares += other.time_squares
        self.newest = max(self.newest, other.newest)

    def mean_cosine(self) -> float:
        return dot(self.wsum_v, self.sum_v) / (self.n * norm(self.wsum_v))


def merge_merit(a: Tcv, b: Tcv) -> float:
    alike = min(cosine(a.wsum_v, b.wsum_v), 0.99999)
    return (alike + 0.05) / (1 - alike) * (1 / a.n + 1 / b.n)


@dataclass
class Clusters:
    """`live` is by slot: a new cluster takes the lowest free one, and the lowest wins a tie."""

    max_clusters: int = 150
    horizon: float = math.inf
    beta: float = 0.07
    least_cosine: float = 0.08
    kept_share: float = 0.7
    live: dict[int, Tcv] = field(default_factory=dict)
    merged_into: list[int] = field(default_factory=list)
    recent: list[float] = field(default_factory=list)

    def add(self, vector: Vector, time: float = 0.0, weight: float = 1.0) -> int:
        """Add a post and return its cluster's id, or -1 if it has no words."""
        self._expire(time)
        if not vector:
            return -1
        tcv = self._accepting(vector)
        if tcv is None and len(self.live) == self.max_clusters:
            self.merge_down(max(1, min(int(self.kept_share * self.max_clusters), self.max_clusters - 1)))
            tcv = self._accepting(vector)
        if tcv is None:
            tcv = self.live[min(set(range(self.max_clusters)) - self.live.keys())] = Tcv(len(self.merged_into))
            self.merged_into.append(tcv.id)
        post = Tcv(-1, 1, time_sum=time, time_squares=time * time, newest=time)
        add_to(post.sum_v, vector, 1 / norm(vector))
        add_to(post.wsum_v, vector, weight)
        tcv.add(post)
        return tcv.id

    def _accepting(self, vector: Vector) -> Tcv | None:
        if not self.live:
            return None
        nearest = self.live[max(sorted(self.live), key=lambda slot: cosine(vector, self.live[slot].wsum_v))]
        least = max(self.least_cosine, self.beta * nearest.mean_cosine())
        return nearest if cosine(vector, nearest.wsum_v) >= least else None

    def _expire(self, time: float) -> None:
        """At every 32nd post, close the clusters that are over the horizon older than most of those 32."""
        self.recent.append(time)
        if len(self.recent) == 32:
            now = sorted(self.recent)[15]
            self.live = {slot: tcv for slot, tcv in self.live.items() if tcv.newest + self.horizon >= now}
            self.recent.clear()

    def merge_down(self, target: int) -> None:
        while len(self.live) > target:
            pair = max(
                combinations(sorted(self.live), 2), key=lambda pair: merge_merit(*map(self.live.__getitem__, pair))
            )
            kept, gone = sorted(pair, key=lambda slot: -self.live[slot].n)
            self.merged_into[self.live[gone].id] = self.live[kept].id
            self.live[kept].add(self.live.pop(gone))

    def resolve(self, number: int) -> int:
        while number >= 0 and self.merged_into[number] != number:
            number = self.merged_into[number]
        return number
