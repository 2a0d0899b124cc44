"""Describe a cluster by a few clauses, and write clauses down as a search. A clause is one term, or two together."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import lowest_bit
from fastsum._util.arrays import Array, Floats, Int32s, Int64s, distinct
from fastsum._util.errors import InputError
from fastsum.corpus.query import parse
from fastsum.kernels.sparse import Csr
from fastsum.topic_model.terms import Terms

_MAX_CANDIDATES = 62  # each has a bit
_TEXTS_READ = 7  # to tell the usual order of two words


class Clause(NamedTuple):
    terms: tuple[int, ...]
    texts: Int32s  # of the sample that have them all

    def stems(self, terms: Terms) -> list[int]:
        return [stem for term in self.terms for stem in terms.stems_of(term)]


def texts_found(clauses: Sequence[Clause]) -> Int64s:
    """Return the rising texts that any of the clauses finds."""
    return distinct(np.concatenate([clause.texts for clause in clauses])).astype(np.int64)


class ClauseTarget(NamedTuple):
    """A text's gain is weights[t] · (1 − precision) if its label is `label`, and −weights[t] · precision if not."""

    labels: Int32s
    label: int
    weights: Floats
    precision: float
    candidates: Int32s  # the terms that a clause may have
    preferences: Floats  # for each of those: the factor on the gain of a clause that has it alone
    min_gain: float


@step
def _add_gain(target: ClauseTarget, text: int, mask: int, sign: float, gains: Floats) -> None:
    gain = sign * target.weights[text] * ((target.labels[text] == target.label) - target.precision)
    while mask:
        first = lowest_bit(mask)
        rest = mask
        while rest:
            gains[first, lowest_bit(rest)] += gain
            rest &= rest - 1
        mask &= mask - 1


@kernel
def choose_clauses(postings: Csr, target: ClauseTarget, masks: Int64s, gains: Floats, clauses: Int64s) -> int:
    """Greedily choose the clauses whose newly found texts gain most, while that is over `min_gain`. Return how many.

    A row of `clauses` gets two positions in the candidates, which are equal for one term alone. The first clause wins a
    tie. `masks` is zeros, one a text, and `gains` is zeros, one for each two candidates. Costs the square of each
    text's candidates. Threads need their own last three arrays.
    """
    candidates = target.candidates
    for bit in range(len(candidates)):
        for text in postings.indices[postings.indptr[candidates[bit]] : postings.indptr[candidates[bit] + 1]]:
            masks[text] |= 1 << bit
    for bit in range(len(candidates)):
        for text in postings.indices[postings.indptr[candidates[bit]] : postings.indptr[candidates[bit] + 1]]:
            if lowest_bit(masks[text]) == bit:
                _add_gain(target, text, masks[text], 1.0, gains)

    for count in range(len(clauses)):
        highest = target.min_gain
        for first in range(len(candidates)):
            for second in range(first, len(candidates)):
                gain = gains[first, second] * (target.preferences[first] if first == second else 1.0)
                if gain > highest:
                    highest = gain
                    clauses[count, 0] = first
                    clauses[count, 1] = second
        if highest == target.min_gain:
            return count
        term = candidates[clauses[count, 0]]
        for text in postings.indices[postings.indptr[term] : postings.indptr[term + 1]]:
            if masks[text] >> clauses[count, 1] & 1:
                _add_gain(target, text, masks[text], -1.0, gains)
                masks[text] = 0
    return len(clauses)


def describe_cluster(terms: Terms, labels: Int32s, label: int, *, weights: Floats, candidates: Array) -> list[Clause]:
    """Return the clauses that find most of a cluster's texts and few others, made of these candidate terms."""
    if not len(candidates):
        return []
    settings = terms.settings
    candidates = candidates[:_MAX_CANDIDATES].astype(np.int32)
    size = weights[labels == label].sum()
    target = ClauseTarget(
        labels=labels,
        label=label,
        weights=weights,
        precision=settings.precision,
        candidates=candidates,
        preferences=np.where(candidates < terms.stem_count, settings.word_preference, settings.phrase_preference),
        min_gain=max(settings.min_clause_gain, settings.min_clause_share * size),
    )
    chosen = np.empty((settings.max_clauses, 2), np.int64)
    gains = np.zeros((len(candidates), len(candidates)))
    count = choose_clauses(terms.postings, target, np.zeros(len(terms), np.int64), gains, chosen)

    clauses = []
    for first, second in candidates[chosen[:count]].tolist():
        if first == second:
            clauses.append(Clause((first,), terms.texts_with(first)))
        else:
            texts = np.intersect1d(terms.texts_with(first), terms.texts_with(second), assume_unique=True)
            clauses.append(Clause((first, second), texts))
    return clauses + _head_clause(terms, target, size, clauses)


def _head_clause(terms: Terms, target: ClauseTarget, size: float, clauses: list[Clause]) -> list[Clause]:
    """Return a cluster's best term as a clause, if its other texts are only scattered over the other clusters.

    A post on several subjects is in just one cluster, so the very name of a large subject may lack the precision.
    """
    settings = terms.settings
    term = int(target.candidates[0])
    texts = terms.texts_with(term)
    by_cluster = np.bincount(target.labels[texts] + 1, target.weights[texts], target.label + 2)
    inside = by_cluster[target.label + 1]
    rival = np.delete(by_cluster, [0, target.label + 1]).max(initial=0)
    needed = max(settings.head_recall * size, settings.head_precision * by_cluster.sum(), settings.head_lead * rival)
    # A clause that finds most of its texts says the same more sharply, as "supreme court" does for court.
    if inside < needed or finds_half(clauses, texts, len(terms)):
        return []
    return [Clause((term,), texts)]


def finds_half(clauses: Sequence[Clause], texts: Int32s, sample_size: int) -> bool:
    """Return whether any one of the clauses finds half of these texts."""
    is_given = np.zeros(sample_size, np.bool_)
    is_given[texts] = True
    return any(2 * np.count_nonzero(is_given[clause.texts]) >= len(texts) for clause in clauses)


def _quoted(phrase: str) -> str:
    """Put quotation marks around several words, and around one that would be taken for syntax."""
    if " " not in phrase:
        with suppress(InputError):
            parse(phrase)
            return phrase
    return f'"{phrase}"'


def join_clauses(clauses: Sequence[Sequence[str]]) -> str:
    """Return a search, in the syntax of `about=`, for the posts that match all the parts of any one clause."""
    if len(clauses) == 1:
        return " ".join(clauses[0])
    return " OR ".join(parts[0] if len(parts) == 1 else f"({' '.join(parts)})" for parts in clauses)


def _in_reading_order(terms: Terms, clause: Clause) -> tuple[int, ...]:
    """Return a clause's terms as most of its first few texts have them, such as small before businesses."""
    if len(clause.terms) == 1:
        return clause.terms
    first, second = (terms.stems_of(term)[0] for term in clause.terms)
    lead = 0
    indptr, ids = terms.tokens
    for text in clause.texts[:_TEXTS_READ].tolist():
        stems = terms.stem_of[ids[indptr[text] : indptr[text + 1]]].tolist()
        lead += 1 if stems.index(first) < stems.index(second) else -1
    return clause.terms if lead >= 0 else clause.terms[::-1]


def write_search(terms: Terms, clauses: Sequence[Clause]) -> str:
    """Return a search, in the syntax of `about=`, for the posts that match any of these clauses."""
    in_order = [term for clause in clauses for term in _in_reading_order(terms, clause)]
    spelled = iter(terms.spell_terms(in_order))
    return join_clauses([[_quoted(next(spelled)) for _ in clause.terms] for clause in clauses])
