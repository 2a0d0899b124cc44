"""Each row's dot products with the rows that share a group with it, pair by pair."""

from collections.abc import Mapping, Sequence


def group_dots(groups: Sequence[Mapping[int, float]], rows: Sequence[Mapping[int, float]]) -> list[float]:
    """A group maps its members to their shares, and a row maps its columns to their values."""
    dots = [0.0] * len(rows)
    for group in groups:
        for row, share in group.items():
            for other, other_share in group.items():
                dot = sum(value * rows[other].get(column, 0.0) for column, value in rows[row].items())
                dots[row] += share * other_share * dot
    return dots
