"""Find the subjects of a sample, and write each one down as a search. docs/topics.md explains the steps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Floats, Int32s, Int64s, distinct
from fastsum._util.progress import report_progress
from fastsum.topic_model.clauses import Clause, describe_cluster, finds_half, write_search
from fastsum.topic_model.clustering import average_linkage, k_means, members_of
from fastsum.topic_model.key_words import CANDIDATES, KeyTerms, Scorer, spell_key_words, term_factors
from fastsum.topic_model.products import floats, unit_rows
from fastsum.topic_model.relevance import Profile
from fastsum.topic_model.space import Space
from fastsum.topic_model.terms import Terms

_DENSE_ROUNDS = 2
_SPARSE_ROUNDS = 2
_ENCODER_ROUNDS = 8
_CHANCE = 4  # the log-likelihood ratio that some word of a group's many has by chance
_LEADING_WORDS = 10  # of a group's key words, which tell how distinct it is and whether it is one of formulas


class Subject(NamedTuple):
    search: str
    words: list[str]
    texts: Int64s  # of the sample that the search finds
    worth: float  # of each of its posts, when subjects are ranked


class Fit(NamedTuple):
    """A sample's subjects, the main ones first, and the space in which they were found."""

    subjects: list[Subject]
    space: Space | None = None
    encoded: Array | None = None  # an encoder's centred unit vector for each of the first texts


def _distinctness(best: KeyTerms, shares: Array) -> Floats:
    """Return about how many key words a text of each group has. A word that only the group uses scores ln(1/share)."""
    shares = shares.clip(1e-9, 0.5)
    rarity = np.log(1 / shares) - 1 + shares
    return np.asarray(best.scores[:, :_LEADING_WORDS].sum(axis=1) / rarity)


def _found_by(search: list[Clause]) -> Int64s:
    return distinct(np.concatenate([clause.texts for clause in search])).astype(np.int64)


class _Fitter:
    def __init__(self, terms: Terms, space: Space, weights: Floats, stress: Array | None) -> None:
        self.terms = terms
        self.space = space
        self.settings = terms.settings
        self.scorer = Scorer.of(terms, weights)
        self.stress = stress
        # Copies make a subject large, but only different texts show which words belong to it.
        self.originality = (weights > 0) / np.bincount(terms.families)[terms.families]
        self.different_texts = float(self.originality.sum())
        self.telling = (space.salience > 0) & ~terms.numeric
        self.factors = term_factors(terms, space.salience if stress is None else space.salience * stress)
        self.can_be_sought = self.factors > 0
        self.can_be_sought[terms.width :] &= ~terms.numeric[terms.pair_stems].any(axis=1)
        self.can_be_sought[terms.width :] &= terms.wordings.shares >= self.settings.fixed_phrase

    def cluster(self, encoded: Array | None, rng: np.random.Generator) -> Int32s:
        """Return each text's cluster, of many small ones."""
        space = self.space
        texts = int(np.count_nonzero(space.weights))
        count = min(self.settings.clusters, 1 + texts // self.settings.texts_per_cluster)
        if encoded is not None:
            labels = np.full(len(self.terms), -1, np.int32)
            weights = space.weights[: len(encoded)] + 1e-9
            labels[: len(encoded)] = k_means(encoded, weights, min(count, len(encoded)), _ENCODER_ROUNDS, rng)
            return labels
        labels = k_means(space.dense, space.weights, count, _DENSE_ROUNDS, rng)
        for _ in range(_SPARSE_ROUNDS):
            labels = space.label(space.table(labels, count), -np.inf)
        return labels

    def merge(self, labels: Int32s) -> Int32s:
        """Merge the clusters that have much the same key words, and give each text the nearest of those left."""
        members = members_of(labels)
        best = self.scorer.best(members, self.telling, self.settings.cluster_words)
        merged = average_linkage(best.cosines(), self._sizes(members), self.settings.same_cluster)
        labels = np.append(merged, np.int32(-1))[labels]
        return self.space.label(self.space.table(labels, int(merged.max(initial=0)) + 1), self.settings.min_score)

    def without_formulas(self, labels: Int32s) -> Int32s:
        """Take out the clusters whose leading words mostly greet, thank, praise, invite or point."""
        best = self.scorer.best(members_of(labels), self.telling, _LEADING_WORDS)
        formulas = (best.scores * self.terms.formulas[best.terms]).sum(axis=1)
        is_chatter = np.append(formulas >= self.settings.formula_share * best.scores.sum(axis=1), True)
        return np.where(is_chatter[labels], -1, labels).astype(np.int32)

    def describe(self, labels: Int32s) -> list[list[Clause]]:
        """Return the clauses of each cluster."""
        best = self.scorer.best(members_of(labels), self.can_be_sought, self.settings.candidates)
        return [
            describe_cluster(self.terms, labels, label, self.originality, candidates[candidates >= 0])
            for label, candidates in enumerate(best.terms)
        ]

    def names(self, described: list[list[Clause]]) -> list[Clause]:
        """Return a clause for each common and coherent word of whose texts no clause finds half.

        A subject that fills many clusters has its name in all of them, so that the name describes none.
        """
        terms = self.terms
        is_common = np.diff(terms.postings.indptr)[: terms.width] >= self.settings.name_share * self.different_texts
        is_coherent = self.space.coherence >= self.settings.name_coherence
        clauses = [clause for cluster in described for clause in cluster]
        names = []
        for stem in np.flatnonzero(is_common & is_coherent & self.can_be_sought[: terms.width]).tolist():
            texts = terms.texts_with(stem)
            if self._share(texts) >= self.settings.name_share and not finds_half(clauses, texts, len(terms)):
                names.append(Clause((stem,), texts))
        return names

    def regroup(self, described: list[list[Clause]]) -> list[list[Clause]]:
        """Group the clauses whose texts have much the same key words. Keep the groups that chance cannot explain."""
        clauses = [clause for cluster in described for clause in cluster]
        members = [clause.texts for clause in clauses]
        best = self._company(members)
        likeness = best.capped(self.settings.clause_cap).cosines()
        # The key words of a few texts are mostly chance, so a small clause leans toward those of its own cluster.
        clusters = np.repeat(np.arange(len(described)), list(map(len, described)))
        senders = np.array([self.terms.weights[texts].sum() for texts in members])
        doubts = self.settings.few_texts / (self.settings.few_texts + senders)
        likeness += (1 - likeness) * np.maximum.outer(doubts, doubts) * np.equal.outer(clusters, clusters)

        searches = []
        for group in members_of(average_linkage(likeness, self._sizes(members), self.settings.same_subject)):
            left = sorted(group.tolist(), key=lambda at: -len(members[at]))
            while left:
                kept, strays = self._assemble([clauses[at] for at in left], best.terms[left[0]])
                related = [at for place, at in enumerate(left) if place not in strays]
                company = (self._evidence_of_company(clauses[at], best.terms[at], best.scores[at]) for at in related)
                if max(*company, self._evidence_of_overlap(kept)) >= self.settings.min_evidence:
                    searches.append(kept)
                left = [left[place] for place in strays]
        return searches

    def _company(self, members: Sequence[Array]) -> KeyTerms:
        return self.scorer.best(members, self.telling & ~self.terms.formulas, self.settings.clause_words)

    def _share(self, texts: Array) -> float:
        return float(np.clip(self.originality[texts].sum() / self.different_texts, 1e-9, 1 - 1e-9))

    def _evidence_of_company(self, clause: Clause, stems: Int32s, scores: Floats) -> float:
        """Return about the log-likelihood ratio by which a clause's texts share further words."""
        sought = clause.stems(self.terms)
        is_further = [stem not in sought for stem in stems.tolist()]
        share = self._share(clause.texts)
        ratios = scores[is_further] * (self.different_texts * share / (1 - share))
        return _CHANCE + float((ratios - _CHANCE).clip(0).sum())

    def _evidence_of_overlap(self, search: list[Clause]) -> float:
        """Return the log-likelihood ratio by which clauses find fewer texts together than unrelated ones would."""
        found = self._share(_found_by(search))
        expected = min(1 - math.prod(1 - self._share(clause.texts) for clause in search), 1 - 1e-9)
        if found >= expected:
            return 0
        divergence = found * math.log(found / expected) + (1 - found) * math.log((1 - found) / (1 - expected))
        return self.different_texts * divergence

    def _assemble(self, clauses: list[Clause], key_stems: Int32s) -> tuple[list[Clause], list[int]]:
        """Return the clauses of one search, and the positions of those that are about something else.

        The largest clause comes first, and `key_stems` are its own. A clause that finds little more is in neither list.
        """
        main = clauses[0]
        if len(clauses) == 1:
            return [main], []
        (baseline,) = self.scorer.baselines_of([main.texts])
        profile = Profile(self.terms, self.originality, main, key_stems, self.scorer.shares[baseline])
        is_found = np.zeros(len(self.terms), np.bool_)
        is_found[main.texts] = True
        kept = [main]
        strays = []
        for place, clause in enumerate(clauses[1:], 1):
            added = clause.texts[~is_found[clause.texts]]
            if len(added) <= self.settings.min_new_share * np.count_nonzero(is_found):
                continue
            if profile.relevance(clause, added) < self.settings.min_relevance:
                strays.append(place)
            elif len(kept) < self.settings.max_clauses:
                kept.append(clause)
                is_found[added] = True
        return kept, strays

    def subjects(self, searches: list[list[Clause]]) -> list[Subject]:
        """Return those that are large enough, the main ones first."""
        terms = self.terms
        members = list(map(_found_by, searches))
        by_language = np.bincount(self.scorer.baselines, self.scorer.weights)
        shares = self._sizes(members) / by_language[self.scorer.baselines_of(members)].clip(1e-9)
        distinctness = _distinctness(self._company(members), shares)
        breadth = self._breadth(members)
        texts = breadth * [self.originality[group].sum() for group in members]
        min_texts = max(self.settings.min_texts, self.settings.min_share * self.different_texts)
        holds = (texts >= min_texts) & (distinctness >= self.settings.min_distinctness)
        worth = breadth * np.sqrt((distinctness - self.settings.base_distinctness).clip(0))
        if self.stress is not None:
            stress = terms.with_pairs(self.stress)
            worth *= [stress[list(search[0].terms)].max() for search in searches]
        ranks = worth * [terms.votes[group].sum() for group in members]
        ranked = [at for at in np.argsort(-ranks, kind="stable").tolist() if holds[at]]
        kept = [ranked[at] for at in self._in_turns([members[at] for at in ranked])]
        words = spell_key_words(terms, self.scorer.best([members[at] for at in kept], self.factors, CANDIDATES))
        return [
            Subject(write_search(terms, searches[at]), key_words, members[at], float(worth[at]))
            for at, key_words in zip(kept, words, strict=True)
        ]

    def _in_turns(self, members: list[Int64s]) -> list[int]:
        """Return an order of these groups in which each language has turns by its share of the posts (D'Hondt)."""
        posts = np.bincount(self.scorer.baselines, self.terms.votes * (self.scorer.weights > 0))
        turns = np.zeros(len(posts))
        claims = []
        for language in self.scorer.baselines_of(members):
            turns[language] += 1
            claims.append(posts[language] / turns[language])
        return list(np.argsort(np.negative(claims), kind="stable").tolist())

    def _breadth(self, members: list[Int64s]) -> Floats:
        """Return the share of each group that is left if its busiest author has no more than their share of all."""
        authors = self.terms.authors + 1
        usual = np.bincount(authors) / len(authors)
        breadth = np.ones(len(members))
        for at, group in enumerate(members):
            names, texts = np.unique(authors[group], return_counts=True)
            breadth[at] -= ((texts / len(group) - usual[names]) * (names > 0)).max().clip(0)
        return breadth

    def _sizes(self, members: list[Array]) -> Floats:
        return np.array([self.scorer.weights[group].sum() for group in members])


def fit_subjects(
    terms: Terms, counted: Array, seed: int, *, stress: Array | None = None, encoded: Array | None = None
) -> Fit:
    """Find the subjects of the texts that are `counted`.

    `stress` is each stem's part in a contrast: a stem without any is in no search. `encoded` has a vector for each of
    the first texts, by which those are clustered instead.
    """
    rng = np.random.default_rng(seed)
    weights = np.sqrt(terms.weights / np.bincount(terms.families)[terms.families]) * counted
    if np.count_nonzero(weights) < 2 * terms.settings.min_texts:
        return Fit([])
    report_progress("Finding subjects", 0, 3)
    space = Space.learn(terms, weights, rng)
    if space is None:
        return Fit([])
    if encoded is not None:
        encoded = unit_rows(floats(encoded - np.average(encoded, 0, weights[: len(encoded)] + 1e-9)))

    report_progress("Finding subjects", 1, 3)
    fitter = _Fitter(terms, space, weights, stress)
    clusters = fitter.without_formulas(fitter.merge(fitter.cluster(encoded, rng)))

    report_progress("Finding subjects", 2, 3)
    described = fitter.describe(clusters)
    described += [[name] for name in fitter.names(described)]
    searches = fitter.regroup(described) if any(described) else []
    subjects = fitter.subjects(searches) if searches else []
    return Fit(subjects, space, encoded)
