"""Key words and quotes for thousands of groups of one sample's texts, with no model fitted to any of them."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum._util.parallel import map_ranges
from fastsum.kernels.sparse import Csr
from fastsum.methods.digest import LEAST_GAIN
from fastsum.topic_model.key_words import spell_best, term_factors
from fastsum.topic_model.terms import Terms, numbered

FEWEST_TEXTS = 3  # of a group that have a term, for it to score
SAME_AUTHOR = 0.25  # what a text keeps of its gain for each quote by its author
_CANDIDATES, _SHORTEST, _PIVOT, _GROUPS_A_CALL = 10, 8, 4, 256


class Texts(NamedTuple):
    terms: Csr
    stems: int  # the terms from here on are phrases, which count toward no quote
    factors: Floats  # by term
    saturation: float
    weights: Floats
    merits: Floats
    families: Int64s  # a group quotes one text of a family at most
    authors: Int64s  # -1 for an unknown one


class Groups(NamedTuple):
    """Group g has the texts `members[indptr[g]:indptr[g + 1]]`, and is compared with row `baselines[g]` of `shares`."""

    indptr: Int64s
    members: Int64s
    baselines: Int64s
    shares: Floats


class Found(NamedTuple):
    """A row for each group, the best first. `terms` and `quotes` start as -1s."""

    terms: Int32s
    scores: Floats
    quotes: Int64s


@step
def _rank(term: int, score: float, terms: Int32s, scores: Floats) -> None:
    at = len(terms)
    while at > 0 and (terms[at - 1] < 0 or scores[at - 1] < score):
        at -= 1
        if at + 1 < len(terms):
            terms[at + 1], scores[at + 1] = terms[at], scores[at]
    if at < len(terms):
        terms[at], scores[at] = term, score


@step
def _quote(texts: Texts, members: Int64s, scores: Floats, quotes: Int64s) -> None:
    indptr, indices = texts.terms.indptr, texts.terms.indices
    for turn in range(len(quotes)):
        highest = 0.0
        for text in members:
            gain = LEAST_GAIN
            for at in range(indptr[text], indptr[text + 1]):
                gain += scores[np.uint32(indices[at])] * (indices[at] < texts.stems)
            gain *= texts.merits[text]
            for before in range(turn):
                if texts.families[quotes[before]] == texts.families[text]:
                    gain = 0.0
                elif texts.authors[quotes[before]] == texts.authors[text] >= 0:
                    gain *= SAME_AUTHOR
            if gain > highest:
                quotes[turn], highest = text, gain
        if quotes[turn] < 0:
            return
        for at in range(indptr[quotes[turn]], indptr[quotes[turn] + 1]):
            scores[indices[at]] *= texts.saturation


@kernel
def describe_groups(texts: Texts, groups: Groups, scores: Floats, having: Int32s, met: Int32s, found: Found) -> None:
    """Give each group its terms of highest score, and its quotes by greedy choice. The first wins a tie.

    score(w) = factors[w] · (p · ln(p / q) − p + q) where p is above q: p is the share of the group's weight that has w,
    and q is the baseline's. A term scores nothing if under `FEWEST_TEXTS` texts have it, or all do. A quote's gain is
    its merit times (`LEAST_GAIN` + its stems' scores), which it then multiplies by `saturation`.

    `scores`, `having` and `met` are zeros, one a term. Costs the groups' terms × quotes. Any number of threads, each
    with its own of those three.
    """
    for group in range(len(groups.baselines)):
        members, size, count = groups.members[groups.indptr[group] : groups.indptr[group + 1]], 0.0, 0
        for text in members:
            size += texts.weights[text]
            for at in range(texts.terms.indptr[text], texts.terms.indptr[text + 1]):
                term = np.uint32(texts.terms.indices[at])
                if not having[term]:
                    met[count] = term
                    count += 1
                having[term] += 1
                scores[term] += texts.weights[text]
        for word in met[:count]:
            weight, scores[word] = scores[word], 0
            if FEWEST_TEXTS <= having[word] < len(members) and texts.factors[word] > 0:
                usual = groups.shares[groups.baselines[group], word]
                if weight > 1.001 * usual * size > 0:
                    share = weight / size
                    scores[word] = texts.factors[word] * (share * np.log(share / usual) - share + usual)
                    _rank(word, scores[word], found.terms[group], found.scores[group])
        _quote(texts, members, scores, found.quotes[group])
        for word in met[:count]:
            scores[word] = having[word] = 0


def describe(
    terms: Terms, members: Sequence[Int64s], quotes: int, shares: Floats, baselines: Array | None = None
) -> list[tuple[list[str], list[int]]]:
    """For each group of texts: its key words, and the places of its quotes. `shares` has a row for each baseline."""

    def some(start: int, stop: int) -> None:
        part = groups._replace(indptr=groups.indptr[start : stop + 1], baselines=groups.baselines[start:stop])
        scratch = np.zeros(terms.count), np.zeros(terms.count, np.int32), np.zeros(terms.count, np.int32)
        describe_groups(texts, part, *scratch, Found._make(table[start:stop] for table in found))

    count, sample = len(members), terms.sample
    authors = np.where(sample.authors != 0, numbered(sample.authors)[0], -1).astype(np.int64)
    merits = terms.qualities * np.minimum(1, (terms.sizes + LEAST_GAIN) / _SHORTEST) / np.sqrt(terms.sizes + _PIVOT)
    # A word that a large share of all posts have is one that they were collected by.
    is_telling = terms.having(terms.weights)[: terms.width] < terms.settings.search_share * terms.weights.sum()
    factors, families = term_factors(terms, is_telling.astype(np.float64)), terms.families.astype(np.int64)
    texts = Texts(
        terms.matrix, terms.width, factors, terms.settings.saturation, terms.weights, merits, families, authors
    )
    indptr = np.array(list(accumulate(map(len, members), initial=0)))
    rows = np.zeros(count, np.int64) if baselines is None else baselines.astype(np.int64)
    groups = Groups(indptr, np.concatenate([np.empty(0, np.int64), *members]), rows, np.atleast_2d(shares))
    found = Found(
        np.full((count, _CANDIDATES), -1, np.int32), np.zeros((count, _CANDIDATES)), np.full((count, quotes), -1)
    )
    map_ranges(some, count, _GROUPS_A_CALL)
    places = [sample.places[own[own >= 0]].tolist() for own in found.quotes]
    return list(zip(spell_best(terms, found.terms, found.scores), places, strict=True))
