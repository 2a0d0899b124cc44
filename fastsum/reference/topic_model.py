"""The steps of the topic model, on lists. A post is a collection of word numbers."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, combinations, permutations

Vector = Sequence[float]


def dot(a: Vector, b: Vector) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def product(rows: Sequence[Mapping[int, float]], table: Sequence[Vector]) -> list[list[float]]:
    columns = range(len(table[0]))
    return [[sum(value * table[word][column] for word, value in row.items()) for column in columns] for row in rows]


def association(posts: Sequence[Collection[int]], words: int) -> list[list[float]]:
    """The matrix whose singular vectors are the word vectors: shared posts, less chance, over the words' sums."""
    shared = [[0.0] * words for _ in range(words)]
    for post in posts:
        for a, b in permutations(post, 2):
            shared[a][b] += 1 / math.sqrt(len(post) - 1)
    sums = [sum(row) for row in shared]
    total = sum(sums)
    scales = [1 / math.sqrt(own + total / words) for own in sums]
    return [
        [(shared[a][b] - sums[a] * sums[b] / total) * scales[a] * scales[b] for b in range(words)] for a in range(words)
    ]


def seeds(vectors: Sequence[Vector], weights: Vector, draws: Sequence[Vector]) -> list[int]:
    """Greedy k-means++. Each seed is the best of the posts that its draws, from 0 to 1, name."""
    chosen, best = [], [0.0] * len(vectors)
    for own in draws:
        passed = list(accumulate(weight * (1 - cosine) ** 2 for weight, cosine in zip(weights, best, strict=True)))
        trials = [min(sum(so_far <= draw * passed[-1] for so_far in passed), len(vectors) - 1) for draw in own]
        covers = [[max(old, dot(vectors[at], new)) for old, new in zip(best, vectors, strict=True)] for at in trials]
        winner = max(range(len(trials)), key=[dot(weights, cover) for cover in covers].__getitem__)
        chosen.append(trials[winner])
        best = covers[winner]
    return chosen


def merge(sums: Sequence[Vector], count: int, least_cosine: float) -> list[list[int]]:
    """Merge clusters down to `count`, each time the two of least ‖a‖ + ‖b‖ − ‖a + b‖ among those that are related."""

    def length(members: list[int]) -> float:
        return math.hypot(*map(sum, zip(*(sums[member] for member in members), strict=True)))

    def are_related(a: list[int], b: list[int]) -> bool:
        return length(a + b) ** 2 - length(a) ** 2 - length(b) ** 2 >= 2 * least_cosine * length(a) * length(b)

    clusters = [[at] for at in range(len(sums))]
    while len(clusters) > count and (pairs := [pair for pair in combinations(clusters, 2) if are_related(*pair)]):
        a, b = min(pairs, key=lambda pair: sum(map(length, pair)) - length(pair[0] + pair[1]))
        a += b
        clusters.remove(b)
    return [sorted(cluster) for cluster in clusters]


def scores(post: Collection[int], values: Sequence[Vector], weights: Vector, offsets: Vector) -> list[float]:
    """A post's score for each topic, or nothing if it has no word with a weight."""
    if not (length := math.hypot(*(weights[word] for word in set(post)))):
        return []
    return [sum(values[word][topic] for word in set(post)) / length - offset for topic, offset in enumerate(offsets)]


def key_scores(having: Vector, size: float, shares: Vector, salience: Vector) -> list[float]:
    """salience · p · ln(p / q) for each term that a share p of a topic's posts have, if the share q of all is lower."""
    return [
        factor * weight / size * math.log(weight / size / q) if weight > 1.001 * q * size > 0 else 0.0
        for weight, q, factor in zip(having, shares, salience, strict=True)
    ]
