"""The steps of the topic model, on lists. A post is a collection of word numbers."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, combinations, combinations_with_replacement, permutations

Vector = Sequence[float]


def dot(a: Vector, b: Vector) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def product(rows: Sequence[Mapping[int, float]], table: Sequence[Vector]) -> list[list[float]]:
    columns = range(len(table[0]))
    return [[sum(value * table[word][column] for word, value in row.items()) for column in columns] for row in rows]


def association(posts: Sequence[Collection[int]], words: int) -> list[list[float]]:
    """Return the matrix whose singular vectors are the word vectors: shared posts, less chance, over the sums."""
    shared = [[0.0] * words for _ in range(words)]
    for post in posts:
        for a, b in permutations(post, 2):
            shared[a][b] += 1 / math.sqrt(len(post) - 1)
    sums = [sum(row) for row in shared]
    total = sum(sums)
    scales = [1 / math.sqrt(row_sum + total / words) for row_sum in sums]
    return [
        [(shared[a][b] - sums[a] * sums[b] / total) * scales[a] * scales[b] for b in range(words)] for a in range(words)
    ]


def seeds(vectors: Sequence[Vector], weights: Vector, draws: Sequence[Vector]) -> list[int]:
    """Return the seeds of greedy k-means++. Each seed is the best of the posts that its draws, from 0 to 1, name."""
    chosen = []
    best = [0.0] * len(vectors)
    for seed_draws in draws:
        passed = list(accumulate(weight * (1 - cosine) ** 2 for weight, cosine in zip(weights, best, strict=True)))
        trials = [min(sum(so_far <= draw * passed[-1] for so_far in passed), len(vectors) - 1) for draw in seed_draws]
        covers = [[max(old, dot(vectors[at], new)) for old, new in zip(best, vectors, strict=True)] for at in trials]
        winner = max(range(len(trials)), key=[dot(weights, cover) for cover in covers].__getitem__)
        chosen.append(trials[winner])
        best = covers[winner]
    return chosen


def merge(sums: Sequence[Vector], count: int) -> list[list[int]]:
    """Merge clusters down to `count`, each time the two of least ‖a‖ + ‖b‖ − ‖a + b‖."""

    def length(members: list[int]) -> float:
        return math.hypot(*map(sum, zip(*(sums[member] for member in members), strict=True)))

    clusters = [[at] for at in range(len(sums))]
    while len(clusters) > count:
        a, b = min(combinations(clusters, 2), key=lambda pair: sum(map(length, pair)) - length(pair[0] + pair[1]))
        a += b
        clusters.remove(b)
    return [sorted(cluster) for cluster in clusters]


def average_linkage(likeness: Sequence[Vector], sizes: Vector, min_likeness: float) -> list[list[int]]:
    """Merge the two clusters whose parts are most alike on average, by size, while that is over `min_likeness`."""

    def mean_likeness(pair: tuple[list[int], list[int]]) -> float:
        total = sum(likeness[a][b] * sizes[a] * sizes[b] for a in pair[0] for b in pair[1])
        return total / math.prod(sum(sizes[part] for part in cluster) for cluster in pair)

    clusters = [[at] for at in range(len(sizes))]
    while len(clusters) > 1:
        a, b = max(combinations(clusters, 2), key=mean_likeness)
        if mean_likeness((a, b)) <= min_likeness:
            break
        a += b
        clusters.remove(b)
    return [sorted(cluster) for cluster in clusters]


def scores(post: Collection[int], values: Sequence[Vector], weights: Vector, offsets: Vector) -> list[float]:
    """Return a post's score for each topic, or nothing if it has no word with a weight."""
    length = math.hypot(*(weights[word] for word in set(post)))
    if not length:
        return []
    return [sum(values[word][topic] for word in set(post)) / length - offset for topic, offset in enumerate(offsets)]


def key_scores(
    posts: Sequence[Collection[int]], weights: Vector, shares: Vector, factors: Vector, min_posts: int
) -> dict[int, float]:
    """Return factor · (p · ln(p / q) − p + q) for each term whose share p of the posts is above its usual share q."""
    found = {}
    for term, (usual, factor) in enumerate(zip(shares, factors, strict=False)):
        having = [weight for post, weight in zip(posts, weights, strict=True) if term in post]
        if len(having) >= min_posts and factor and sum(having) > 1.001 * usual * sum(weights) > 0:
            share = sum(having) / sum(weights)
            found[term] = factor * (share * math.log(share / usual) - share + usual)
    return found


def clauses(
    posts: Sequence[Collection[int]], gains: Vector, preferences: Mapping[int, float], min_gain: float, max_clauses: int
) -> list[set[int]]:
    """Choose, each time, the one or two of the preferred terms whose newly found posts gain most in all."""

    def gain(clause: set[int]) -> float:
        found = (at for at, post in enumerate(posts) if clause <= set(post))
        total = sum(gains[at] for at in found if not any(earlier <= set(posts[at]) for earlier in chosen))
        return total * (preferences[min(clause)] if len(clause) == 1 else 1)

    chosen: list[set[int]] = []
    while len(chosen) < max_clauses:
        best = max(map(set, combinations_with_replacement(preferences, 2)), key=gain)
        if gain(best) <= min_gain:
            break
        chosen.append(best)
    return chosen
