"""Phrases in posts, by trying every place."""

from collections.abc import Container, Hashable, Sequence


def has_phrase(post: Sequence[Hashable], phrase: Sequence[Container[Hashable]]) -> bool:
    """Whether some consecutive words of the post fill the phrase's positions, each of which allows a set of words."""
    return any(
        all(post[start + at] in allowed for at, allowed in enumerate(phrase))
        for start in range(len(post) - len(phrase) + 1)
    )
