"""Choose a quote for each line of a survey, and single posts for the lines that its subjects leave."""

from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum.corpus.cut_posts import whole_versions
from fastsum.methods.digest import pick_posts, quote_factors
from fastsum.methods.question import Question
from fastsum.methods.survey import VIRAL, Survey, distinctive_shares
from fastsum.topic_model.clustering import members_of
from fastsum.topic_model.key_words import term_factors
from fastsum.topic_model.quotes import MIN_GAIN, Chooser, completeness, quote_merits
from fastsum.topic_model.settings import MAX_LINES
from fastsum.topic_model.typicality import typicality

_QUOTE_WORDS = 30  # the key words by which a quote is chosen


class QuotedLine(NamedTuple):
    """A line, before the posts are counted under it."""

    text: int
    gain: float
    candidates: list[int]  # those of the survey that it joins, the main one first; none for a single post


def _merits(survey: Survey, members: list[Int64s]) -> Floats:
    """Return the factor on each text's sum of key words, as a quote for the group that it is in."""
    terms = survey.terms
    if survey.fit.space is None:
        return quote_merits(terms)
    return completeness(terms) * typicality(survey.fit.space, members, terms.sample.posts)


def _quote_candidates(
    question: Question, survey: Survey, chooser: Chooser, *, lines: list[list[int]], factors: Floats
) -> list[QuotedLine]:
    """Quote, for each line, a post that it finds and that is typical of it."""
    terms = survey.terms
    texts_of = members_of(survey.text_labels)
    members = [np.concatenate([texts_of[number] for number in numbers]) for numbers in lines]
    key = survey.scorer.best(members, term_factors(terms)[: terms.stem_count], _QUOTE_WORDS)
    merits = _merits(survey, members)
    for line, numbers in enumerate(lines):
        if survey.candidates[numbers[0]].remark == VIRAL:  # it gets its commonest version that is not cut off
            versions = members[line]
            is_cut = terms.sample.form.cut[versions]
            merits[versions] = terms.sample.copies[versions] * np.where(is_cut, MIN_GAIN / len(question.scope), 1)
            key.scores[line] = 0
    merits *= factors
    if question.words:
        fits_its_share = terms.lengths * len(lines) <= question.words
        merits *= np.where(fits_its_share, 1, MIN_GAIN / terms.lengths)
    return [
        QuotedLine(int(quote.rows[0]), float(quote.gains[0]), numbers)
        for quote, numbers in zip(chooser.quote(members, key, merits), lines, strict=True)
        if len(quote.rows)
    ]


def quote_lines(question: Question, survey: Survey, lines: list[list[int]], k: int | None) -> list[QuotedLine]:
    """Quote each of these lines of candidates. A summary then gets single posts, up to `k` or its budget of words."""
    terms = survey.terms
    factors = quote_factors(terms, question.weights)
    chooser = Chooser(terms, k or len(lines), question.words)
    quoted = _quote_candidates(question, survey, chooser, lines=lines, factors=factors)
    wanted = (MAX_LINES if question.words else k or 0) - len(quoted)
    if question.lists_topics or wanted <= 0 or chooser.words_left < terms.lengths.min():
        return quoted

    is_eligible = (distinctive_shares(terms, survey.excess) > 0) & ~np.isin(survey.text_labels, survey.repeated)
    picks = pick_posts(
        terms,
        chooser,
        factors * is_eligible,
        k=min(wanted, len(terms)),
        per_word=bool(question.words),
        quoted=np.array([line.text for line in quoted], np.int64),
        excess=survey.excess,
    )
    singles = zip(picks.rows.tolist(), picks.gains.tolist(), strict=True)
    return quoted + [QuotedLine(text, gain, candidates=[]) for text, gain in singles]


def quote_places(question: Question, survey: Survey, quoted: list[QuotedLine], labels: Array) -> Int64s:
    """Return the place of each quote. Where only a cut-off version was drawn, the whole post is looked for."""
    sample = survey.terms.sample
    texts = [line.text for line in quoted]
    places = sample.places[texts]
    if sample.is_complete or question.words:
        return places
    cut_lines = np.flatnonzero(sample.form.cut[texts]).tolist()
    for line, whole in zip(cut_lines, whole_versions(question.scope, places[cut_lines]), strict=True):
        has_search = any(survey.candidates[number].search for number in quoted[line].candidates)
        if whole not in places and (labels[whole] == line or not has_search):
            places[line] = whole
    return places
