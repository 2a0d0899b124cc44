"""Plain greedy and lazy greedy selection. A row is a dict from column to count."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

Row = Mapping[int, float]


class _Objective:
    """gain(t) = row_weights[t] · Σ count · word_weights[w] · (the curve's value at the picks that have w)."""

    def __init__(
        self, rows: Sequence[Row], words: Sequence[float], scale: Sequence[float] | None, curve: Sequence[float]
    ) -> None:
        self.rows = rows
        self.words = words
        self.scale = scale
        self.curve = curve
        self.times: Counter[int] = Counter()

    def gain(self, row: int) -> float:
        total = 0.0
        for word, count in sorted(self.rows[row].items()):
            total += count * (self.words[word] * self.curve[min(self.times[word], len(self.curve) - 1)])
        return total if self.scale is None else total * self.scale[row]

    def pick(self, row: int) -> None:
        self.times.update(word for word, count in self.rows[row].items() if count > 0)


def plain_greedy(
    rows: Sequence[Row],
    k: int,
    word_weights: Sequence[float],
    row_weights: Sequence[float] | None = None,
    curve: Sequence[float] = (1.0, 0.0),
    given: Iterable[int] = (),
) -> tuple[list[int], list[float]]:
    """Return the picks and their gains, computing every gain at every turn. The lowest row wins a tie.

    When no row has a gain the coverage is cleared. Rows with no gain even then come last, in order.
    """
    objective = _Objective(rows, word_weights, row_weights, curve)
    left = list(range(len(rows)))
    for row in set(given):
        objective.pick(row)
        left.remove(row)
    picks = list[int]()
    gains = list[float]()
    while left and len(picks) < k:
        if not any(objective.gain(row) > 0 for row in left):
            objective.times.clear()
        best = max(left, key=objective.gain)
        picks.append(best)
        gains.append(objective.gain(best))
        objective.pick(best)
        left.remove(best)
    return picks, gains


def lazy_greedy(
    rows: Sequence[Row],
    k: int,
    word_weights: Sequence[float],
    row_weights: Sequence[float] | None = None,
    curve: Sequence[float] = (1.0, 0.0),
    given: Iterable[int] = (),
) -> tuple[list[int], list[float]]:
    """The same result as `plain_greedy`. Gains only fall, so a row whose fresh gain leads all old gains is the best."""
    objective = _Objective(rows, word_weights, row_weights, curve)
    given = set(given)
    for row in given:
        objective.pick(row)
    heap = sorted((-objective.gain(row), row) for row in range(len(rows)) if row not in given)
    picks = list[int]()
    gains = list[float]()
    while heap and len(picks) < k:
        bound, row = heap[0]
        if bound == 0 and objective.times:
            objective.times.clear()
            heap = sorted((-objective.gain(row), row) for _, row in heap)
        elif (gain := objective.gain(row)) < -bound:
            heapq.heapreplace(heap, (-gain, row))
        else:
            heapq.heappop(heap)
            picks.append(row)
            gains.append(gain)
            if gain > 0:
                objective.pick(row)
    return picks, gains
