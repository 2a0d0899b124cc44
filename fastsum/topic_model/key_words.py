"""The one scorer of key words: the terms that tell a group of texts from the others."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum._util.parallel import map_ranges
from fastsum.kernels.sparse import Csr
from fastsum.topic_model.products import product, unit_rows, with_values
from fastsum.topic_model.terms import Terms

SHOWN = 6
CANDIDATES = 20  # the best terms, among which those that are shown are chosen
_MIN_PHRASE_SHARE = 0.5  # a pair is shown in place of a word of it, if it scores this share of the word
_MIN_LIFT = 1.001  # a share must be so many times the usual, so that no term scores by rounding alone
_GROUPS_PER_CALL = 32
_MAX_LANGUAGE_SHARE = 0.1  # the highest share of posts that a word may owe to their language alone


class TextGroups(NamedTuple):
    """Group g has the texts `members[indptr[g]:indptr[g + 1]]`, and is compared with row `baselines[g]` of shares."""

    indptr: Int64s
    members: Int64s
    baselines: Int64s


class Scoring(NamedTuple):
    matrix: Csr  # each text's terms, rising
    weights: Floats  # by text
    shares: Floats  # by baseline and term: the share of the weight that has the term
    factors: Floats  # by term; the terms past its end are not scored
    min_texts: int  # of a group that have a term, for it to score


class KeyTerms(NamedTuple):
    """A row for each group, the best first. A row ends in terms of -1 and scores of 0."""

    terms: Int32s
    scores: Floats

    def without(self, terms: Array) -> "KeyTerms":
        """Return these rows, each without the term that `terms` has for it."""
        scores = np.where(self.terms == terms[:, None], 0, self.scores)
        order = np.argsort(-scores, axis=1, kind="stable")
        kept = np.where(scores > 0, self.terms, np.int32(-1))
        return KeyTerms(np.take_along_axis(kept, order, 1), np.take_along_axis(scores, order, 1))

    def capped(self, place: int) -> "KeyTerms":
        """Return these rows with no score above the one at `place`, unless a row ends before it."""
        caps = self.scores[:, place, None]
        return KeyTerms(self.terms, np.where(caps > 0, np.minimum(self.scores, caps), self.scores))

    def cosines(self) -> Array:
        """Return the cosines between the groups, as vectors of the square roots of their scores."""
        used, inverse = np.unique(self.terms, return_inverse=True)
        columns = inverse.reshape(self.terms.shape).astype(np.int32)
        values = unit_rows(np.sqrt(self.scores))
        table = np.zeros((len(used), len(values)), np.float32)
        table[columns, np.arange(len(values))[:, None]] = values
        indptr = np.arange(len(values) + 1) * values.shape[1]
        return product(with_values(Csr(indptr, columns.ravel(), values), values.ravel()), table)


@step
def _rank(term: int, score: float, terms: Int32s, scores: Floats) -> None:
    """Insert a term among the best so far, which fall by score. The last of them drops out."""
    at = len(terms)
    while at > 0 and scores[at - 1] < score:
        at -= 1
        if at + 1 < len(terms):
            terms[at + 1] = terms[at]
            scores[at + 1] = scores[at]
    if at < len(terms):
        terms[at] = term
        scores[at] = score


@kernel
def score_groups(
    scoring: Scoring, groups: TextGroups, sums: Floats, texts: Int32s, seen: Int32s, best: KeyTerms
) -> None:
    """Give each group its terms of highest score. The first to appear wins a tie.

    score(w) = factors[w] · (p · ln(p / q) − p + q) where p is above q. Here p is the share of the group's weight that
    has w, and q is the baseline's. `sums`, `texts` and `seen` are zeros, one for each factor. Linear in the groups'
    terms. Any number of threads, each with its own of those three.
    """
    indptr = scoring.matrix.indptr
    indices = scoring.matrix.indices
    for group in range(len(groups.baselines)):
        size = 0.0
        count = 0
        for text in groups.members[groups.indptr[group] : groups.indptr[group + 1]]:
            weight = scoring.weights[text]
            size += weight
            for at in range(np.uint64(indptr[text]), np.uint64(indptr[text + 1])):
                term = np.uint32(indices[at])
                if term >= len(sums):
                    break
                if not texts[term]:
                    seen[count] = term
                    count += 1
                texts[term] += 1
                sums[term] += weight
        for seen_term in seen[:count]:
            if texts[seen_term] >= scoring.min_texts:
                usual = scoring.shares[groups.baselines[group], seen_term]
                expected = _MIN_LIFT * usual * size
                if expected > 0 and sums[seen_term] > expected:
                    share = sums[seen_term] / size
                    score = scoring.factors[seen_term] * (share * np.log(share / usual) - share + usual)
                    _rank(seen_term, score, best.terms[group], best.scores[group])
            sums[seen_term] = 0
            texts[seen_term] = 0


class Scorer(NamedTuple):
    """Finds the key words of any groups of one sample's texts."""

    terms: Terms
    weights: Floats  # by text
    shares: Floats  # by baseline and term
    baselines: Int64s  # by text; a group is compared with the baseline of most of its texts

    @classmethod
    def of(cls, terms: Terms, weights: Floats) -> Self:
        """Compare each group with all texts in its language, so that a language is not taken for a subject."""
        baselines = terms.language_groups
        count = int(baselines.max(initial=0)) + 1
        # One more text without any term keeps a lone group's words from having the same share as they have in all.
        sizes = np.bincount(baselines, weights) + weights.max(initial=1)
        entries = np.diff(terms.matrix.indptr)
        cells = np.repeat(baselines * terms.term_count, entries) + terms.matrix.indices
        having = np.bincount(cells, np.repeat(weights, entries), count * terms.term_count)
        having = having.reshape(count, terms.term_count)
        shares = having / sizes[:, None]
        if count > 1:  # a language's posts may all be on one subject, whose words must still stand out
            np.minimum(shares, (having.sum(axis=0) / sizes.sum()).clip(_MAX_LANGUAGE_SHARE), out=shares)
        return cls(terms=terms, weights=weights, shares=shares, baselines=baselines)

    def best(
        self,
        groups: Sequence[Array],
        factors: Array,
        count: int,
        *,
        min_texts: int = 2,
        baselines: Int64s | None = None,
    ) -> KeyTerms:
        """Return the `count` best terms of each group of texts. `factors` scales each stem, or each term."""

        def score(start: int, stop: int) -> None:
            some = TextGroups(indptr[start : stop + 1], members, rows[start:stop])
            sums = np.zeros(len(factors))
            texts = np.zeros(len(factors), np.int32)
            seen = np.zeros(len(factors), np.int32)
            score_groups(scoring, some, sums, texts, seen, KeyTerms(best.terms[start:stop], best.scores[start:stop]))

        indptr = np.cumsum([0, *map(len, groups)])
        members = np.concatenate([np.empty(0, np.int64), *groups])
        rows = self.baselines_of(groups) if baselines is None else baselines
        scoring = Scoring(
            matrix=self.terms.matrix,
            weights=self.weights,
            shares=self.shares,
            factors=factors.astype(np.float64),
            min_texts=min_texts,
        )
        best = KeyTerms(np.full((len(groups), count), -1, np.int32), np.zeros((len(groups), count)))
        map_ranges(score, len(groups), _GROUPS_PER_CALL)
        return best

    def sizes(self, groups: Sequence[Array]) -> Floats:
        """Return the summed weight of each group."""
        return np.array([self.weights[group].sum() for group in groups])

    def baselines_of(self, groups: Sequence[Array]) -> Int64s:
        """Return the commonest baseline in each group."""
        if len(self.shares) == 1:
            return np.zeros(len(groups), np.int64)
        return np.array([np.bincount(self.baselines[group], minlength=1).argmax() for group in groups], np.int64)


def term_factors(terms: Terms, salience: Array | float = 1.0) -> Array:
    """Return a factor for each term, from one for each stem. A formula is no key word, and nor is a number alone."""
    factors = terms.with_pairs(salience * ~terms.formulas)
    factors[: terms.stem_count] *= ~terms.numeric
    firsts, lasts = terms.wordings.spans.T
    factors[terms.stem_count :] *= lasts - firsts < terms.settings.max_phrase_words
    return factors


def _shown_terms(terms: Terms, best: list[int], scores: list[float]) -> list[int]:
    """Return the best terms that share no stem, with phrases in place of their words."""
    stems = [frozenset(terms.stems_of(term)) for term in best if term >= 0]
    phrases = [at for at, parts in enumerate(stems) if len(parts) == 2]
    chosen: list[int] = []
    shown: set[int] = set()
    for at, parts in enumerate(stems):
        if len(chosen) == SHOWN:
            break
        if not shown.isdisjoint(parts):
            continue
        choice = at
        for phrase in phrases:
            is_strong = scores[phrase] >= _MIN_PHRASE_SHARE * scores[at]
            if is_strong and parts < stems[phrase] and shown.isdisjoint(stems[phrase]):
                choice = phrase
                break
        chosen.append(best[choice])
        shown.update(stems[choice])
    return chosen


def _without_twins(phrases: list[str]) -> list[str]:
    """Leave out each hashtag that is one of the phrases written as one word."""
    joined = {phrase.replace(" ", "") for phrase in phrases if " " in phrase}
    return [phrase for phrase in phrases if phrase not in joined]


def spell_key_words(terms: Terms, best: KeyTerms) -> list[list[str]]:
    """Return the words and phrases to show for each group."""
    chosen = [_shown_terms(terms, *row) for row in zip(best.terms.tolist(), best.scores.tolist(), strict=True)]
    phrases = iter(terms.spell_terms([term for row in chosen for term in row]))
    return [_without_twins([next(phrases) for _ in row]) for row in chosen]
