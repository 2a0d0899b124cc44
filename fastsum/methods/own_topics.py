"""The lines of a user's own topics. Nothing is fitted: the searches count, and a sample gives key words and quotes."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum._util.errors import InputError
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.matches import Matches, find_matches, first_matches, no_labels
from fastsum.corpus.sample import Sample, draw_samples
from fastsum.corpus.search import Searches, find_all
from fastsum.corpus.topics_file import OwnTopics
from fastsum.greedy.engine import Selection, no_picks
from fastsum.methods.digest import quote_factors
from fastsum.methods.question import Labeller, Line, Outline, Question, Suggestion, count_labels
from fastsum.topic_model.clauses import Clause, write_search
from fastsum.topic_model.key_words import CANDIDATES, KeyTerms, Scorer, spell_key_words, term_factors
from fastsum.topic_model.quotes import MIN_GAIN, Chooser, quote_merits
from fastsum.topic_model.terms import Terms

_TEXTS_PER_TOPIC = 300  # a topic with fewer in the sample of all posts gets a sample of its own
_KEY_TERMS = 60  # of a topic, by which its quote is chosen and from which its suggestions come
_TRIED_SUGGESTIONS = 10
_SUGGESTIONS = 5
_MIN_AFFINITY = 1 / 3
_MIN_SHARED_TEXTS = 3


def _compiled(corpus: Corpus, topics: OwnTopics) -> Searches:
    try:
        return Searches(corpus, topics.searches)
    except InputError:
        topics.check_searches(lambda search: Searches(corpus, [search]))  # to say which one it is
        raise


def _found_among(places: Int64s, matches: Matches) -> Int64s:
    """Return the positions of those of these places that a search finds."""
    found = matches.places()
    next_found = found[np.searchsorted(found, places).clip(max=len(found) - 1)]
    return np.flatnonzero(next_found == places)


def _sample_terms(question: Question, matches: Sequence[Matches], size: int) -> tuple[Terms, Floats]:
    """Return a sample of all posts with further texts of the rare topics, and weights that make it a fair one again."""
    draw = partial(draw_samples, question.scope, seed=question.seed, counts=question.counts)
    (whole,) = draw([None], size, preference=question.weights)
    rare = [found.places() for found in matches if len(_found_among(whole.places, found)) < _TEXTS_PER_TOPIC]
    drawn = Sample.joined([whole, *draw(rare, _TEXTS_PER_TOPIC)] if rare else [whole])
    firsts = np.sort(np.unique(drawn.places, return_index=True)[1])
    sample = drawn.only(firsts)
    terms = Terms.of(question.scope, sample, question.stop_words, question.settings)
    chance = len(whole.places) / len(question.scope)
    return terms, np.where(firsts < len(whole.places), 1.0, chance)


def _quotes(question: Question, terms: Terms, members: list[Int64s], key: KeyTerms) -> list[Selection]:
    """Return a text for each topic, if it has any. Topics may overlap, so one may have to share another's quote."""
    merits = quote_merits(terms) * quote_factors(terms, question.weights).clip(MIN_GAIN**4)
    quotes = Chooser(terms, len(members)).quote(members, key, merits)
    shared = Chooser(terms, len(members)).quote(members, key, merits, apart=True)
    return [quote if len(quote.rows) else other for quote, other in zip(quotes, shared, strict=True)]


def _affinity(inside: float, having: float, topic_share: float) -> float:
    """Return how far the topic's share of a word's posts is on the way from its share of all posts to 1."""
    return (inside / having - topic_share) / (1 - topic_share) if having and topic_share < 1 else 0


def _likely_words(terms: Terms, fairness: Floats, texts: Int64s, key_terms: Array) -> list[str]:
    """Return, as searches, those of a topic's key terms that the sample makes worth counting in all posts."""
    is_inside = np.zeros(len(terms), np.bool_)
    is_inside[texts] = True
    topic_share = fairness[texts].sum() / fairness.sum()
    clauses: list[Clause] = []
    stems: set[int] = set()
    for term in key_terms[key_terms >= 0].tolist():
        having = terms.texts_with(term)
        inside = having[is_inside[having]]
        affinity = _affinity(fairness[inside].sum(), fairness[having].sum(), topic_share)
        is_new = stems.isdisjoint(terms.stems_of(term))
        if is_new and _MIN_SHARED_TEXTS <= len(inside) < len(having) and affinity >= _MIN_AFFINITY:
            clauses.append(Clause((term,), having))
            stems.update(terms.stems_of(term))
    return [write_search(terms, [clause]) for clause in clauses[:_TRIED_SUGGESTIONS]]


def _suggestions(question: Question, matches: Sequence[Matches], words: list[list[str]]) -> list[list[Suggestion]]:
    """Count each topic's likely words in all posts, and return those that hold up and would add most."""
    counted = iter(find_all(question.scope, [word for likely in words for word in likely]))
    suggestions = []
    for found, likely in zip(matches, words, strict=True):
        kept = []
        for word, having in zip(likely, counted, strict=False):
            inside = len(_found_among(having.places(), found))
            affinity = _affinity(inside, having.total(), found.total() / len(question.scope))
            if inside < having.total() and affinity >= _MIN_AFFINITY:
                kept.append(Suggestion(word, adds=having.total() - inside))
        suggestions.append(sorted(kept, key=lambda suggestion: -suggestion.adds)[:_SUGGESTIONS])
    return suggestions


def outline_own(question: Question, topics: OwnTopics, sample_size: int) -> Outline:
    """Return a line for each topic that finds a post, in the user's order. A note names the others."""
    scope = question.scope
    searches = _compiled(scope.corpus, topics)
    every = find_matches(scope, searches.find, len(topics.names))
    numbers = [number for number, found in enumerate(every) if found.total()]
    matches = [every[number] for number in numbers]
    labeller = Labeller(viral=None, searches=topics.searches, topics=list(range(len(every))), nearest=None)
    notes = list(searches.notes)
    unmatched = [repr(name) for name, found in zip(topics.names, every, strict=True) if not found.total()]
    if unmatched:
        notes.append(f"No post matches {', '.join(unmatched)}.")
    if not numbers:
        return Outline(no_picks(), lines=[], labels=no_labels(len(scope), 0), notes=notes, labeller=labeller)

    picks = Selection(np.array([found.places()[0] for found in matches]), np.zeros(len(matches)))
    words: list[list[str]] = [[] for _ in matches]
    suggestions: list[list[Suggestion]] = [[] for _ in matches]
    terms, fairness = _sample_terms(question, matches, sample_size)
    if terms.stem_count:
        members = [_found_among(terms.sample.places, found) for found in matches]
        scorer = Scorer.of(terms, terms.votes * fairness)._replace(weights=terms.votes)
        key = scorer.best(members, term_factors(terms), _KEY_TERMS, min_texts=1)
        words = spell_key_words(terms, KeyTerms(key.terms[:, :CANDIDATES], key.scores[:, :CANDIDATES]))
        for line, quote in enumerate(_quotes(question, terms, members, key)):
            if len(quote.rows):
                picks.rows[line] = terms.sample.places[quote.rows[0]]
                picks.gains[line] = quote.gains[0]
        if question.lists_topics:
            likely = [_likely_words(terms, fairness, *topic) for topic in zip(members, key.terms, strict=True)]
            suggestions = _suggestions(question, matches, likely)

    labels = first_matches(matches, range(len(matches)), len(scope))
    counts = count_labels(labels, len(matches), question.counts).tolist()
    lines = [
        Line(
            labelled=counts[line],
            matches=matches[line].total(question.counts),
            words=words[line],
            search=topics.searches[number],
            name=topics.names[number],
            suggestions=suggestions[line],
        )
        for line, number in enumerate(numbers)
    ]
    return Outline(picks, lines, labels, notes, labeller=labeller, matches=matches)


def with_unmatched(found: Outline, topics: OwnTopics) -> Outline:
    """Return the outline with a line for every topic, so that each has the same number whatever the posts are.

    Its picks are still those of the topics that find a post.
    """
    lines = [
        Line(labelled=0, matches=0, words=[], search=search, name=name)
        for name, search in zip(topics.names, topics.searches, strict=True)
    ]
    matches = [Matches.at(np.empty(0, np.int64))] * len(lines)
    numbers = no_labels(len(found.lines) + 1, len(lines))
    for at, line in enumerate(found.lines):
        numbers[at] = topics.names.index(line.name)
        lines[numbers[at]] = line
        matches[numbers[at]] = found.matches[at]
    return found._replace(lines=lines, labels=numbers[found.labels], matches=matches)
