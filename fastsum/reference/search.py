"""Phrases, forms of words and emoji in posts, by trying every place, and a post's likeness to a text."""

import math
from collections import Counter
from collections.abc import Callable, Container, Hashable, Mapping, Sequence

_SELECTORS = "\ufe0e\ufe0f"
_JOINER = "\u200d"


def has_phrase(post: Sequence[Hashable], phrase: Sequence[Container[Hashable]]) -> bool:
    """Return whether consecutive words of the post fill the phrase's positions, each of which allows some words."""
    return any(
        all(post[start + at] in allowed for at, allowed in enumerate(phrase))
        for start in range(len(post) - len(phrase) + 1)
    )


def forms(word: str, vocabulary: Sequence[str], stem: Callable[[str], str], plain: Callable[[str], str]) -> list[str]:
    """Return the words that a search for `word` finds: those of which some spelling has the stem of one of its own.

    `plain` takes the accents off a word. A word's spellings are itself, its plain form, and all others of that form.
    """

    def stems(of: str) -> set[str]:
        spellings = [of, plain(of), *(other for other in vocabulary if plain(other) == plain(of))]
        return set(map(stem, spellings))

    return [other for other in vocabulary if stems(other) & stems(word)]


def cosine(post: Sequence[str], text: Sequence[str], idf: Mapping[str, float]) -> float:
    """Return the cosine between the TF-IDF vectors of two sequences of terms, or 0 if they share none."""
    first = {term: count * idf[term] for term, count in Counter(post).items()}
    second = {term: count * idf[term] for term, count in Counter(text).items()}
    product = sum(weight * second.get(term, 0) for term, weight in first.items())
    return product and product / (math.hypot(*first.values()) * math.hypot(*second.values()))


def has_emoji(post: Sequence[str], run: Sequence[str], *, exact: bool) -> bool:
    """Return whether the post has these emoji in a row. Both are given as whole emoji and single other characters."""
    return any(
        all(_is_same_emoji(post[start + at], sought, exact=exact) for at, sought in enumerate(run))
        for start in range(len(post) - len(run) + 1)
    )


def _is_same_emoji(found: str, sought: str, *, exact: bool) -> bool:
    found_parts = _joined_parts(found)
    sought_parts = _joined_parts(sought)
    if len(found_parts) != len(sought_parts):
        return False
    return all(
        part == sought_part or (not exact and _without_tone(part) == sought_part)
        for part, sought_part in zip(found_parts, sought_parts, strict=True)
    )


def _joined_parts(emoji: str) -> list[str]:
    return "".join(character for character in emoji if character not in _SELECTORS).split(_JOINER)


def _without_tone(part: str) -> str:
    return "".join(character for character in part if not "\U0001f3fb" <= character <= "\U0001f3ff")
