"""Near-copies, found by comparing each post with every leader."""

from collections.abc import Hashable, Iterable, Sequence


def jaccard(words: Iterable[Hashable], others: Iterable[Hashable]) -> float:
    first, second = set(words), set(others)
    return len(first & second) / max(1, len(first | second))


def group_near_copies(
    posts: Sequence[Sequence[Hashable]], threshold: float = 0.8, fixed: int = 0, blocks: Sequence[Hashable] = ()
) -> list[int]:
    """For each post, return the earliest leader in its block of which it is a near-copy, or the post itself.

    A post with the words of an earlier one goes with it. Otherwise the first `fixed` posts all lead.
    """
    leaders: list[int] = []
    for row, post in enumerate(posts):
        earlier = [other for other in range(row) if not blocks or blocks[other] == blocks[row]]
        equal = [leaders[other] for other in earlier if jaccard(post, posts[other]) == 1]
        open_leaders = [other for other in earlier if leaders[other] == other and row >= fixed]
        near = [other for other in open_leaders if jaccard(post, posts[other]) >= threshold]
        leaders.append([*equal, *near, row][0])
    return leaders


def shortest_version(posts: Sequence[Sequence[Hashable]], row: int, among: Iterable[int], mid_word: bool = True) -> int:
    """Return the first shortest of `among` that begins with the row's five or more whole words, and goes on."""
    start = posts[row][:-1] if mid_word else posts[row]
    versions = [other for other in among if len(posts[other]) > len(start) >= 5 and posts[other][: len(start)] == start]
    return min(versions, key=lambda version: len(posts[version]), default=row)
