"""The words and phrases that tell each topic from the others."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Array, Floats, Int32s
from fastsum.text.characters import UNSPACED, character_classes
from fastsum.topic_model.products import floats, sums_by_label
from fastsum.topic_model.terms import Terms

SHOWN, _CANDIDATES = 6, 20
_PHRASE = 0.5  # a pair is shown in place of a word of it, if it scores this share of the word


@kernel
def score_terms(table: Array, sizes: Array, shares: Array, salience: Array, best: Int32s) -> None:
    """Replace each weight `table[w, c]` by salience[w] · p · ln(p / q) where p is above q, and by 0 elsewhere.

    p is the weight over `sizes[c]`, and q is `shares[w]`. Row c of `best`, which starts as -1s, gets the terms of
    highest score, the first one winning a tie. Linear in the table. One thread.
    """
    last = best.shape[1] - 1
    for term in range(len(table)):
        for topic in range(len(sizes)):
            weight, table[term, topic] = table[term, topic], 0
            if weight > 1.001 * shares[term] * sizes[topic] > 0 and salience[term] > 0:
                p = weight / sizes[topic]
                table[term, topic] = salience[term] * p * np.log(p / shares[term])
                at = last + 1
                while at > 0 and (best[topic, at - 1] < 0 or table[best[topic, at - 1], topic] < table[term, topic]):
                    at -= 1
                    if at < last:
                        best[topic, at + 1] = best[topic, at]
                if at <= last:
                    best[topic, at] = term


class KeyWords(NamedTuple):
    scores: Array  # by term and topic
    words: list[list[str]]


def _choose(best: list[int], scores: list[float], stems: list[tuple[int, ...]]) -> list[int]:
    """The best terms that share no stem, with phrases in place of their words."""
    chosen, shown = list[int](), set[int]()
    phrases = [at for at, own in enumerate(stems) if len(own) == 2]
    for at, own in enumerate(stems):
        if len(chosen) == SHOWN:
            break
        if shown.isdisjoint(own):
            for other in phrases if len(own) == 1 else ():
                if own[0] in stems[other] and scores[other] >= _PHRASE * scores[at] and shown.isdisjoint(stems[other]):
                    at = other
                    break
            chosen.append(best[at])
            shown.update(stems[at])
    return chosen


def _joined(words: list[str]) -> str:
    """The pairs of characters of an unspaced script overlap."""
    if words[-1].isascii():
        return " ".join(words)
    phrase, classes = words[0], character_classes()
    for word in words[1:]:
        is_unspaced = ord(word[0]) < len(classes) and classes[ord(word[0])] == UNSPACED
        overlap = max(size for size in range(len(word)) if phrase.endswith(word[:size])) if is_unspaced else 0
        phrase += word[overlap:] if overlap else f" {word}"
    return phrase


def term_factors(terms: Terms, salience: Array) -> Array:
    """From a factor for each stem, one for each term. A number is no key word."""
    factors = terms.with_pairs(salience)
    factors[: terms.width] *= ~terms.lexicon.numeric[terms.words[terms.spellings]]
    return factors


def _without_twins(phrases: list[str]) -> list[str]:
    """A phrase and its hashtag are one key word."""
    joined = {phrase.replace(" ", "") for phrase in phrases if " " in phrase}
    return [phrase for phrase in phrases if phrase not in joined]


def key_words(terms: Terms, labels: Int32s, weights: Floats, count: int, salience: Array) -> KeyWords:
    """Score each term for each of `count` labels, and spell the best. `salience` has a factor for each stem."""
    table = sums_by_label(terms.matrix, labels, weights, (terms.count, count))
    # One more text without any term keeps a lone topic's words from having the same share as they have in all.
    shares = terms.having(weights) / (weights.sum() + weights.max(initial=1))
    factors, best = term_factors(terms, salience), np.full((count, _CANDIDATES), -1, np.int32)
    score_terms(table, floats(np.bincount(labels + 1, weights, count + 1)[1:]), floats(shares), floats(factors), best)
    return KeyWords(table, spell_best(terms, best, np.take_along_axis(table.T, best, 1)))


def spell_best(terms: Terms, best: Int32s, best_scores: Array) -> list[list[str]]:
    """The words to show for each row of terms, which fall by score and end in -1s."""
    pairs = best[best >= terms.width] - terms.width
    stems = dict(zip((pairs + terms.width).tolist(), map(tuple, terms.pair_stems[pairs].tolist()), strict=True))
    chosen = []
    for row, scores in zip(best.tolist(), best_scores.tolist(), strict=True):
        found = [term for term in row if term >= 0]
        chosen.append(_choose(found, scores, [stems.get(term, (term,)) for term in found]))
    spans = {term: terms.pair_spans[term - terms.width] for row in chosen for term in row if term >= terms.width}
    numbers = [
        terms.tokens.ids[spans[term][0] : spans[term][1] + 1].tolist() if term in spans else [terms.spellings[term]]
        for row in chosen
        for term in row
    ]
    spelled = iter(terms.spell(np.array([word for words in numbers for word in words], np.int64)).to_pylist())
    phrases = iter([_joined([next(spelled) for _ in words]) for words in numbers])
    return [_without_twins([next(phrases) for _ in row]) for row in chosen]
