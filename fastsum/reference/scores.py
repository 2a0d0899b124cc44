"""The word weights and social scores of Zhuang et al., and which pick stands for a post."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import median

Counts = Sequence[float | None]


def entropy_weights(rows: Sequence[Mapping[int, float]], columns: int) -> list[float]:
    """p · ln(1/p) for each column's share p of all words."""
    counts = [0.0] * columns
    for row in rows:
        for word, count in row.items():
            counts[word] += count
    total = sum(counts)
    return [-count / total * math.log(count / total) if count else 0.0 for count in counts]


def _scores(counts: Counts, score: Callable[[float, float], float]) -> list[float]:
    """`score(x, F(x))` for each count. A null takes the median's; with nothing above zero, all score 1."""
    known = [count for count in counts if count is not None]
    if not any(known):
        return [1.0] * len(counts)
    alpha = 1 + len(known) / sum(math.log(1 + x) for x in known)
    middle = median(known)
    return [score(x, 1 - (1 + x) ** (1 - alpha)) for x in (middle if count is None else count for count in counts)]


def crowd_expert_scores(followers: Counts, eta: float = 0.9, phi: float = 1.0) -> list[float]:
    """Eq. 12, with the experts as the top 1 - η of the data."""
    known = sorted(count for count in followers if count is not None)

    def score(x: float, influence: float) -> float:
        if x > known[max(1, math.ceil(eta * len(known))) - 1]:
            return math.log(influence + phi)
        return -influence * math.log(influence) if influence else 0.0

    return _scores(followers, score)


def retweet_scores(retweets: Counts, gamma: float = 0.4) -> list[float]:
    """Eq. 15."""
    return _scores(retweets, lambda _, influence: abs(math.log(influence + gamma)))


def cosines(rows: Sequence[Mapping[int, float]], picks: Sequence[int]) -> list[list[float]]:
    """The cosine of each row with each pick, as TF-IDF vectors. A post is assigned to its nearest pick."""
    posts_with = Counter(word for row in rows for word in row)
    vectors = [{w: n * math.log((1 + len(rows)) / posts_with[w]) for w, n in row.items()} for row in rows]
    units = [{w: x / math.hypot(*vector.values()) for w, x in vector.items()} for vector in vectors]
    return [[sum(x * units[pick].get(w, 0.0) for w, x in unit.items()) for pick in picks] for unit in units]
