"""Find the subjects of a sample, and write each one down as a search. docs/topics.md explains the steps."""

from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum._util.progress import report_progress
from fastsum.topic_model.clauses import Clause, texts_found, write_search
from fastsum.topic_model.clustering import average_linkage, k_means, members_of
from fastsum.topic_model.key_words import CANDIDATES, KeyTerms, Scorer, spell_key_words, term_factors
from fastsum.topic_model.products import floats, unit_rows
from fastsum.topic_model.searches import SearchFinder
from fastsum.topic_model.space import Space
from fastsum.topic_model.terms import Terms

_DENSE_ROUNDS = 2
_SPARSE_ROUNDS = 2
_ENCODER_ROUNDS = 8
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


def _small_clusters(space: Space, encoded: Array | None, rng: np.random.Generator) -> Int32s:
    """Return each text's cluster, of many small ones."""
    settings = space.settings
    count = min(settings.clusters, 1 + int(np.count_nonzero(space.weights)) // settings.texts_per_cluster)
    if encoded is not None:
        labels = np.full(len(space.weights), -1, np.int32)
        weights = space.weights[: len(encoded)] + 1e-9
        count = min(count, len(encoded))
        labels[: len(encoded)] = k_means(encoded, weights, count=count, rounds=_ENCODER_ROUNDS, rng=rng)
        return labels
    labels = k_means(space.dense, space.weights, count=count, rounds=_DENSE_ROUNDS, rng=rng)
    for _ in range(_SPARSE_ROUNDS):
        labels = space.relabel(labels, count, min_score=-np.inf)
    return labels


def _merged_clusters(space: Space, scorer: Scorer, labels: Int32s) -> Int32s:
    """Merge the clusters that have much the same key words, and give each text the nearest of those left."""
    settings = space.settings
    members = members_of(labels)
    best = scorer.best(members, space.is_telling, settings.cluster_words)
    merged = average_linkage(best.cosines(), scorer.sizes(members), settings.min_cluster_cosine)
    labels = np.append(merged, np.int32(-1))[labels]
    return space.relabel(labels, int(merged.max(initial=0)) + 1, min_score=settings.min_score)


def _without_chatter(space: Space, scorer: Scorer, labels: Int32s) -> Int32s:
    """Take out the clusters whose leading words mostly greet, thank, praise, invite or point."""
    best = scorer.best(members_of(labels), space.is_telling, _LEADING_WORDS)
    formula_scores = (best.scores * scorer.terms.formulas[best.terms]).sum(axis=1)
    is_chatter = formula_scores >= space.settings.formula_share * best.scores.sum(axis=1)
    return np.where(np.append(is_chatter, True)[labels], -1, labels).astype(np.int32)


def _distinctness(scorer: Scorer, members: list[Int64s], best: KeyTerms) -> Floats:
    """Return about how many key words a text of each group has. A word that only the group uses scores ln(1/share)."""
    by_language = np.bincount(scorer.baselines, scorer.weights)
    shares = scorer.sizes(members) / by_language[scorer.baselines_of(members)].clip(1e-9)
    shares = shares.clip(1e-9, 0.5)
    rarity = np.log(1 / shares) - 1 + shares
    return np.asarray(best.scores[:, :_LEADING_WORDS].sum(axis=1) / rarity)


def _breadth(terms: Terms, members: list[Int64s]) -> Floats:
    """Return the share of each group that is left if its busiest author has no more than their share of all."""
    authors = terms.authors + 1
    usual_shares = np.bincount(authors) / len(authors)
    breadth = np.ones(len(members))
    for at, group in enumerate(members):
        present, texts = np.unique(authors[group], return_counts=True)
        excess_shares = (texts / len(group) - usual_shares[present]) * (present > 0)
        breadth[at] -= excess_shares.max().clip(0)
    return breadth


def _in_turns(scorer: Scorer, members: list[Int64s]) -> list[int]:
    """Return an order of these groups in which each language has turns by its share of the posts (D'Hondt)."""
    posts = np.bincount(scorer.baselines, scorer.terms.votes * (scorer.weights > 0))
    turns = np.zeros(len(posts))
    claims = []
    for language in scorer.baselines_of(members):
        turns[language] += 1
        claims.append(posts[language] / turns[language])
    return list(np.argsort(np.negative(claims), kind="stable").tolist())


def _ranked_subjects(finder: SearchFinder, searches: list[list[Clause]], excess: Array | None) -> list[Subject]:
    """Return those searches that are large and distinct enough to be subjects, the main ones first."""
    terms = finder.terms
    scorer = finder.scorer
    settings = terms.settings
    members = list(map(texts_found, searches))
    distinctness = _distinctness(scorer, members, finder.key_stems(members))
    breadth = _breadth(terms, members)
    different_texts = breadth * [finder.originality[group].sum() for group in members]
    min_texts = max(settings.min_texts, settings.min_share * finder.different_texts)
    holds_up = (different_texts >= min_texts) & (distinctness >= settings.min_distinctness)

    worth = breadth * np.sqrt((distinctness - settings.base_distinctness).clip(0))
    if excess is not None:
        term_excess = terms.with_pairs(excess)
        worth *= [term_excess[list(search[0].terms)].max() for search in searches]
    scores = worth * [terms.votes[group].sum() for group in members]
    ranked = [at for at in np.argsort(-scores, kind="stable").tolist() if holds_up[at]]
    ranked = [ranked[turn] for turn in _in_turns(scorer, [members[at] for at in ranked])]

    best = scorer.best([members[at] for at in ranked], finder.factors, CANDIDATES)
    return [
        Subject(search=write_search(terms, searches[at]), words=words, texts=members[at], worth=float(worth[at]))
        for at, words in zip(ranked, spell_key_words(terms, best), strict=True)
    ]


def fit_subjects(
    terms: Terms, counted: Array, seed: int, *, excess: Array | None = None, encoded: Array | None = None
) -> Fit:
    """Find the subjects of the texts that are `counted`.

    In a contrast, `excess` has each stem's share of uses beyond what the other posts lead one to expect. A stem without
    any is in no search. `encoded` has a vector for each of the first texts, by which those are clustered instead.
    """
    rng = np.random.default_rng(seed)
    weights = np.sqrt(terms.weights / terms.family_sizes) * counted
    if np.count_nonzero(weights) < 2 * terms.settings.min_texts:
        return Fit([])
    report_progress("Finding subjects", 0, 3)
    space = Space.learn(terms, weights, rng)
    if space is None:
        return Fit([])
    if encoded is not None:
        mean = np.average(encoded, axis=0, weights=weights[: len(encoded)] + 1e-9)
        encoded = unit_rows(floats(encoded - mean))

    report_progress("Finding subjects", 1, 3)
    scorer = Scorer.of(terms, weights)
    labels = _small_clusters(space, encoded, rng)
    labels = _merged_clusters(space, scorer, labels)
    labels = _without_chatter(space, scorer, labels)

    report_progress("Finding subjects", 2, 3)
    factors = term_factors(terms, space.salience if excess is None else space.salience * excess)
    finder = SearchFinder(scorer, space, factors)
    searches = finder.searches(labels)
    subjects = _ranked_subjects(finder, searches, excess) if searches else []
    # Copies say little about which words go together, but topics must divide the posts, copies and all.
    return Fit(subjects, space.reweighted(terms.votes), encoded)
