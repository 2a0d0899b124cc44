"""Near-copies, found by comparing each post with every leader."""

from collections.abc import Hashable, Iterable, Sequence


def jaccard(words: Iterable[Hashable], others: Iterable[Hashable]) -> float:
    first, second = set(words), set(others)
    return len(first & second) / max(1, len(first | second))


def group_near_copies(posts: Sequence[Sequence[Hashable]], threshold: float = 0.8, fixed: int = 0) -> list[int]:
    """For each post, the earliest leader of which it is a near-copy, or itself.

    A post with the words of an earlier one goes with it. Otherwise the first `fixed` posts all lead.
    """
    leaders: list[int] = []
    for row, post in enumerate(posts):
        equal = [leaders[other] for other in range(row) if jaccard(post, posts[other]) == 1]
        near = [other for other in sorted(set(leaders)) if row >= fixed and jaccard(post, posts[other]) >= threshold]
        leaders.append([*equal, *near, row][0])
    return leaders


def shortest_version(posts: Sequence[Sequence[Hashable]], row: int, among: Iterable[int]) -> int:
    """The first shortest of `among` that begins with five or more words of the row, all but its last, and goes on."""
    start = posts[row][:-1]
    versions = [other for other in among if len(posts[other]) > len(start) >= 5 and posts[other][: len(start)] == start]
    return min(versions, key=lambda version: len(posts[version]), default=row)
