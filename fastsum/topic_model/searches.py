"""From clusters to searches: describe each cluster by clauses, and then group all the clauses by what they find."""

import math
from collections.abc import Sequence

import numpy as np

from fastsum._util.arrays import Array, Floats, Int32s
from fastsum.topic_model.clauses import Clause, describe_cluster, finds_half, texts_found
from fastsum.topic_model.clustering import average_linkage, members_of
from fastsum.topic_model.key_words import KeyTerms, Scorer
from fastsum.topic_model.relevance import Profile, mutual_relevance
from fastsum.topic_model.space import Space

_CHANCE = 4  # the log-likelihood ratio that some word of a group's many has by chance


class SearchFinder:
    """Finds searches among the texts that `scorer` weighs. They are made of the terms that have a factor."""

    def __init__(self, scorer: Scorer, space: Space, factors: Array) -> None:
        terms = scorer.terms
        self.terms = terms
        self.scorer = scorer
        self.factors = factors
        self.originality = (scorer.weights > 0) / terms.family_sizes
        """Each text's part of its family. Copies make a subject large, but do not show which words belong to it."""
        self.different_texts = float(self.originality.sum())
        self._space = space
        self._settings = terms.settings
        self._can_be_sought = factors > 0
        self._can_be_sought[terms.stem_count :] &= ~terms.numeric[terms.pair_stems].any(axis=1)
        self._can_be_sought[terms.stem_count :] &= terms.wordings.shares >= terms.settings.fixed_phrase

    def key_stems(self, groups: Sequence[Array]) -> KeyTerms:
        """Return the stems by which groups of texts are compared."""
        return self.scorer.best(groups, self._space.is_telling & ~self.terms.formulas, self._settings.clause_words)

    def searches(self, labels: Int32s) -> list[list[Clause]]:
        """Return the clauses of each search, the largest first. `labels` has each text's cluster, or -1."""
        by_cluster = self._describe(labels)
        by_cluster += [[name] for name in self._names(by_cluster)]
        clauses = [clause for cluster in by_cluster for clause in cluster]
        if not clauses:
            return []
        clusters = np.repeat(np.arange(len(by_cluster)), list(map(len, by_cluster)))
        best = self.key_stems([clause.texts for clause in clauses])

        min_evidence = self._settings.min_evidence
        searches = []
        for group in self._group(clauses, clusters, best):
            left = sorted(group.tolist(), key=lambda at: -len(clauses[at].texts))
            while left:
                search, strays = self._assemble([clauses[at] for at in left], best.terms[left])
                related = [at for turn, at in enumerate(left) if turn not in strays]
                company = (self._evidence_of_company(clauses[at], best.terms[at], best.scores[at]) for at in related)
                has_company = any(evidence >= min_evidence for evidence in company)
                if has_company or self._evidence_of_overlap(search) >= min_evidence:
                    searches.append(search)
                left = [left[turn] for turn in strays]
        return searches

    def _describe(self, labels: Int32s) -> list[list[Clause]]:
        """Return the clauses of each cluster."""
        best = self.scorer.best(members_of(labels), self._can_be_sought, self._settings.candidates)
        return [
            describe_cluster(self.terms, labels, label, weights=self.originality, candidates=row[row >= 0])
            for label, row in enumerate(best.terms)
        ]

    def _names(self, by_cluster: list[list[Clause]]) -> list[Clause]:
        """Return a clause for each common and coherent word of whose texts no clause finds half.

        A subject that fills many clusters has its name in all of them, so that the name describes none.
        """
        terms = self.terms
        min_share = self._settings.name_share
        may_be_common = np.diff(terms.postings.indptr)[: terms.stem_count] >= min_share * self.different_texts
        is_coherent = self._space.coherence >= self._settings.name_coherence
        clauses = [clause for cluster in by_cluster for clause in cluster]
        names = []
        for stem in np.flatnonzero(may_be_common & is_coherent & self._can_be_sought[: terms.stem_count]).tolist():
            texts = terms.texts_with(stem)
            if self._share(texts) >= min_share and not finds_half(clauses, texts, len(terms)):
                names.append(Clause((stem,), texts))
        return names

    def _group(self, clauses: list[Clause], clusters: Array, best: KeyTerms) -> list[Array]:
        """Group the clauses whose texts have much the same key stems. Each clause came from one of `clusters`."""
        settings = self._settings
        members = [clause.texts for clause in clauses]
        likeness = best.capped(settings.clause_cap).cosines()
        # The key stems of a few texts are mostly chance, so a small clause leans toward the others of its cluster.
        senders = np.array([self.terms.weights[texts].sum() for texts in members])
        leanings = settings.cluster_prior / (settings.cluster_prior + senders)
        likeness += (1 - likeness) * np.maximum.outer(leanings, leanings) * np.equal.outer(clusters, clusters)
        return members_of(average_linkage(likeness, self.scorer.sizes(members), settings.min_clause_cosine))

    def _assemble(self, clauses: list[Clause], key_stems: Int32s) -> tuple[list[Clause], list[int]]:
        """Return the clauses of one search, and the positions of those that are about something else.

        The largest clause comes first, and each has a row of `key_stems`. A clause that finds little more is in neither
        list.
        """
        settings = self._settings
        main = clauses[0]
        if len(clauses) == 1:
            return [main], []
        main_profile = self._profile(main, key_stems[0])
        is_found = np.zeros(len(self.terms), np.bool_)
        is_found[main.texts] = True
        kept = [main]
        strays = []
        for turn, clause in enumerate(clauses[1:], 1):
            added = clause.texts[~is_found[clause.texts]]
            if len(added) <= settings.min_new_share * np.count_nonzero(is_found):
                continue
            profile = self._profile(clause, key_stems[turn])
            if mutual_relevance(main_profile, profile, added) < settings.min_relevance:
                strays.append(turn)
            elif len(kept) < settings.max_clauses:
                kept.append(clause)
                is_found[added] = True
        return kept, strays

    def _profile(self, clause: Clause, key_stems: Int32s) -> Profile:
        (baseline,) = self.scorer.baselines_of([clause.texts])
        usual_shares = self.scorer.shares[baseline]
        return Profile(self.terms, self.originality, clause, key_stems=key_stems, usual_shares=usual_shares)

    def _share(self, texts: Array) -> float:
        """Return the share of all different texts that these are, short of 0 and 1."""
        share = float(self.originality[texts].sum()) / self.different_texts
        return min(max(share, 1e-9), 1 - 1e-9)

    def _evidence_of_company(self, clause: Clause, stems: Int32s, scores: Floats) -> float:
        """Return about the log-likelihood ratio by which a clause's texts share further words."""
        sought = clause.stems(self.terms)
        is_further = [stem not in sought for stem in stems.tolist()]
        share = self._share(clause.texts)
        ratios = scores[is_further] * (self.different_texts * share / (1 - share))
        return _CHANCE + float((ratios - _CHANCE).clip(0).sum())

    def _evidence_of_overlap(self, search: list[Clause]) -> float:
        """Return the log-likelihood ratio by which clauses find fewer texts together than unrelated ones would."""
        found = self._share(texts_found(search))
        missed_by_all = math.prod(1 - self._share(clause.texts) for clause in search)
        expected = min(1 - missed_by_all, 1 - 1e-9)
        if found >= expected:
            return 0
        divergence = found * math.log(found / expected) + (1 - found) * math.log((1 - found) / (1 - expected))
        return self.different_texts * divergence
