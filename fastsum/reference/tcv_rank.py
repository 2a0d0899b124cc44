"""PageRank and TCV-Rank, by their definitions."""

from collections import Counter
from collections.abc import Sequence

from fastsum.reference.tcv import Vector, cosine


def page_rank(links: list[dict[int, float]], tolerance: float = 1e-9) -> list[float]:
    """`links[i]` has the weight of each link from node i. A node without links jumps to any."""
    ranks = [1 / len(links) for _ in links]
    while True:
        followed = [0.0] * len(links)
        for rank, targets in zip(ranks, links, strict=True):
            total = sum(targets.values())
            for target, weight in targets.items():
                followed[target] += 0.85 * rank * weight / (total or 1)
        jump = (1 - sum(followed)) / len(links)
        before, ranks = ranks, [rank + jump for rank in followed]
        if sum(abs(new - old) for new, old in zip(ranks, before, strict=True)) < tolerance:
            return ranks


def tcv_rank(
    vectors: list[Vector], clusters: list[int], counts: list[int], k: int, ties: Sequence[int] = ()
) -> list[tuple[int, float]]:
    """The picks and their scores, from focus posts with their clusters and how many posts each stands for.

    Posts with the same links score the same up to rounding. Of those, the first in `ties` wins.
    """

    def highest(scores: dict[int, float]) -> int:
        top = max(scores, key=scores.__getitem__)
        return next((t for t in ties if scores.get(t, -2) > scores[top] - 1e-6), top)

    cosines = [[cosine(a, b) for b in vectors] for a in vectors]
    ranks = page_rank([{j: 1.0 for j, alike in enumerate(row) if alike > 0.1} for row in cosines], 1e-4)
    sizes = Counter[int]()
    for cluster, count in zip(clusters, counts, strict=True):
        sizes[cluster] += count
    largest, best_rank, posts = max(sizes.values()), max(ranks), range(len(vectors))
    merits = [0.4 * sizes[clusters[t]] / largest * ranks[t] / best_rank for t in posts]
    leaders = {highest({t: merits[t] for t in posts if clusters[t] == cluster}) for cluster in sizes}
    picks: dict[int, float] = {}
    while len(picks) < min(k, len(vectors)):
        left = sorted(leaders - picks.keys() or set(posts) - picks.keys())
        scores = {t: merits[t] - 0.6 * sum(cosines[t][pick] for pick in picks) / max(1, len(picks)) for t in left}
        best = highest(scores)
        picks[best] = scores[best]
    return list(picks.items())
