"""The topics method without its samples. A post is the set of its words' numbers; tables go by word, then theme."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Sequence

from fastsum.reference.greedy import lazy_greedy

Post = frozenset[int]
Table = Sequence[Sequence[float]]


def word_sets(posts: Sequence[Sequence[str]], stop_words: Container[str] = (), size: int = 10_000) -> list[Post]:
    """Keep the `size` commonest words, numbered by rank."""
    uses = Counter(word for post in posts for word in post if word not in stop_words)
    numbers = {word: number for number, (word, _) in enumerate(uses.most_common(size))}
    return [frozenset(numbers[word] for word in post if word in numbers) for post in posts]


def scores(post: Post, affinity: Table) -> list[float]:
    return [sum(affinity[word][theme] for word in sorted(post)) for theme in range(len(affinity[0]))]


def best_theme(post: Post, affinity: Table) -> int:
    values = scores(post, affinity)
    return values.index(max(values))


def shares(post: Post, affinity: Table) -> list[float]:
    """Return how much of the post each theme gets: a softmax that is softer for a longer post."""
    values = scores(post, affinity)
    log_odds = [(value - max(values)) / (0.4 * math.sqrt(len(post) or 1)) for value in values]
    odds = [math.exp(value) if value > -7 else 0.0 for value in log_odds]
    return [value / sum(odds) for value in odds]


def fit_themes(posts: Sequence[Post], counts: Table, batches: Sequence[Iterable[int]]) -> Table:
    """Run stepwise EM from the first `counts`, a step for each batch of post numbers. Return the affinities."""

    def affinities(counts: Table) -> Table:
        sizes = [sum(count + 0.01 for count in theme) for theme in zip(*counts, strict=True)]
        return [
            [math.log((n + 0.01) / size * having.total() / having[w] + 0.3) for n, size in zip(row, sizes, strict=True)]
            for w, row in enumerate(counts)
        ]

    having = Counter(word for post in posts for word in post)
    for done, batch in enumerate(batches):
        affinity = affinities(counts)
        memory = 0.6 if done < 0.8 * len(batches) else 0.9
        counts = totals = [[count * memory for count in row] for row in counts]
        for post in (posts[number] for number in batch):
            for theme, share in enumerate(shares(post, affinity)):
                for word in post:
                    totals[word][theme] += share
    return affinities(counts)


def topics(
    posts: Sequence[Post], themes: Sequence[int], k: int, factors: Sequence[float], candidates: Iterable[int]
) -> tuple[list[int], list[float]]:
    """Return up to `k` picks and their gains, given each post's theme and the factor on its gain."""
    counts = Counter((theme, word) for post, theme in zip(posts, themes, strict=True) for word in post)
    sizes = Counter(theme for theme, _ in counts.elements())
    uses = Counter(word for _, word in counts.elements())
    total = counts.total()
    numbers = {}
    worth = []
    for number, ((theme, word), count) in enumerate(sorted(counts.items())):
        lift = count * total / (sizes[theme] * uses[word])
        numbers[theme, word] = number
        worth.append(count / math.sqrt(sizes[theme]) * lift / (lift + 3))

    eligible = [row for row in candidates if factors[row] > 0]
    k = min(k, max(1, len(eligible)))
    offered = [row for row in eligible if posts[row]]
    kept = [row for row in eligible if not posts[row]]
    copies: dict[Post, list[int]] = {}
    for row in sorted(offered, key=lambda row: -factors[row]):
        copies.setdefault(posts[row], []).append(row)
    for rows in copies.values():
        kept += rows[: math.ceil(2 * k * len(rows) / len(offered))]
    kept.sort()

    features = [{numbers[themes[row], word]: 1 for word in posts[row]} for row in kept]
    curve = [math.log1p(1 / (times + 2 * min(1, k / 500))) for times in range(k + 1)]
    picks, gains = lazy_greedy(features, k, worth, [factors[row] for row in kept], curve)
    return [kept[pick] for pick in picks], gains
