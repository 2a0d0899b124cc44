"""The key words and quotes of one group of texts in a report."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Text(NamedTuple):
    terms: Sequence[int]
    weight: float
    merit: float
    family: int
    author: int  # -1 for an unknown one


def term_scores(
    texts: Sequence[Text], shares: Sequence[float], factors: Sequence[float], fewest_texts: int
) -> dict[int, float]:
    """Of the terms that the group uses more than `shares` says, in order of first appearance."""
    size, scores = sum(text.weight for text in texts), {}
    for term in dict.fromkeys(term for text in texts for term in text.terms):
        having, usual = [text.weight for text in texts if term in text.terms], shares[term]
        if fewest_texts <= len(having) < len(texts) and factors[term] and sum(having) > 1.001 * usual * size > 0:
            share = sum(having) / size
            scores[term] = factors[term] * (share * math.log(share / usual) - share + usual)
    return scores


def quotes(
    texts: Sequence[Text], scores: dict[int, float], k: int, least_gain: float, saturation: float, same_author: float
) -> list[int]:
    """Up to `k` positions in `texts`, each of the highest gain given those before it."""

    def gain(at: int) -> float:
        text, earlier = texts[at], [texts[pick] for pick in picks]
        worth = (scores.get(term, 0) * saturation ** sum(term in own.terms for own in earlier) for term in text.terms)
        repeats = sum(own.author == text.author >= 0 for own in earlier)
        is_new = all(own.family != text.family for own in earlier)
        return is_new * sum(worth, least_gain) * text.merit * same_author**repeats

    picks: list[int] = []
    while texts and len(picks) < k and gain(best := max(range(len(texts)), key=gain)) > 0:
        picks.append(best)
    return picks
