"""From a survey to an outline: choose the lines, quote a post for each, and count the posts under them."""

import numpy as np

from fastsum._util.arrays import Array, Int64s
from fastsum.corpus.matches import Matches, any_of, first_matches, label_type, no_labels
from fastsum.greedy.engine import Selection, no_picks
from fastsum.methods.job import NO_WORDS
from fastsum.methods.notes import caveat, shortfall_notes
from fastsum.methods.question import SINGLE_POST, Labeller, Line, Mention, Outline, Question, Remainder, count_labels
from fastsum.methods.quoting import QuotedLine, quote_lines, quote_places
from fastsum.methods.survey import Survey
from fastsum.topic_model.clustering import members_of
from fastsum.topic_model.key_words import CANDIDATES, SHOWN, spell_key_words, term_factors
from fastsum.topic_model.nearest import group_subjects, nearest_topics, similar_posts
from fastsum.topic_model.settings import MAX_LINES

_NEXT_SUBJECTS = 10


def _line_count(question: Question, survey: Survey) -> int | None:
    """Return `k`, or about how many quotes fit in a budget of words."""
    if not question.words:
        return question.k
    words_per_line = 1.1 * survey.terms.lengths.mean() + 1
    return int(np.clip(question.words / words_per_line, 1, MAX_LINES))


def _main_subjects(survey: Survey, k: int) -> list[list[int]]:
    """Return the candidate for each line of a summary. Repetition takes the place of a subject that is smaller."""
    return [[number] for number in survey.by_size(survey.repeated + survey.subjects[:k])[:k]]


def _topics(survey: Survey, k: int | None) -> list[list[int]]:
    """Return the candidates for each line of a list of topics, where every subject is on one."""
    subjects = survey.subjects
    if k is None:
        return [[number] for number in survey.repeated + subjects]
    # Repetition is worth one of few topics only if it has a quarter of a topic's even share.
    total = survey.terms.sample.posts.sum()
    repeated = [number for number in survey.by_size(survey.repeated) if 4 * k * survey.match_counts[number] >= total]
    repeated = repeated[: k - 1 if subjects else k]

    subject_of_candidate = np.full(len(survey.candidates) + 1, -1, np.int32)
    subject_of_candidate[subjects] = np.arange(len(subjects))
    groups = group_subjects(
        survey.fit, subject_of_candidate[survey.text_labels], count=len(subjects), k=k - len(repeated)
    )
    lines = [[number] for number in repeated]
    for group in members_of(groups):
        lines.append(survey.by_size([subjects[at] for at in group]))
    return lines


def _post_labels(question: Question, survey: Survey, quoted: list[QuotedLine]) -> Array:
    """Give each post the line of the first candidate that finds it, or else that of a similar single post, or -1."""
    line_of = {number: at for at, line in enumerate(quoted) for number in line.candidates}
    numbers = sorted(line_of)
    matches = [survey.candidates[number].matches for number in numbers]
    labels = first_matches(matches, [line_of[number] for number in numbers], len(question.scope))
    labels = labels.astype(label_type(len(quoted)), copy=False)  # with room for the single posts' labels

    singles = np.array([line.text for line in quoted if not line.candidates], np.int64)
    if len(singles):
        nearest, text_labels = similar_posts(survey.terms, singles)
        text_of_post = survey.terms.sample.text_of_post
        similar = nearest.label(question.scope) if text_of_post is None else np.append(text_labels, -1)[text_of_post]
        is_added = (labels < 0) & (similar >= 0)
        first_single = len(quoted) - len(singles)
        labels[is_added] = similar[is_added].astype(labels.dtype) + first_single
    return labels


def _mention(survey: Survey, number: int) -> Mention:
    candidate = survey.candidates[number]
    return Mention(candidate.words, candidate.search, survey.match_counts[number])


def _matches(question: Question, survey: Survey, line: QuotedLine) -> Matches:
    """Return the posts that any of a line's candidates finds."""
    return any_of([survey.candidates[number].matches for number in line.candidates], len(question.scope))


def _key_words_of_non_subjects(survey: Survey, quoted: list[QuotedLine], labels: Array) -> dict[int, list[str]]:
    """Return key words for the lines that are no subjects, which have none yet."""
    terms = survey.terms
    lines = [at for at, line in enumerate(quoted) if not line.candidates or line.candidates[0] in survey.repeated]
    if not lines:
        return {}
    text_labels = labels[terms.sample.places]
    text_labels[[line.text for line in quoted]] = np.arange(len(quoted))
    texts_of = members_of(text_labels)
    factors = term_factors(terms, 1.0 if survey.excess is None else survey.excess)
    best = survey.scorer.best([texts_of[at] for at in lines], factors, CANDIDATES, min_texts=1)
    return dict(zip(lines, spell_key_words(terms, best), strict=True))


def _group_line(subjects: list[Mention], *, labelled: int, matches: int) -> Line:
    """Return the line of several subjects, which take turns to give its key words."""
    words = [subject.words[turn] for turn in range(SHOWN) for subject in subjects if turn < len(subject.words)]
    return Line(
        labelled=labelled,
        matches=matches,
        words=list(dict.fromkeys(words))[:SHOWN],
        search=" OR ".join(subject.search for subject in subjects),
        subjects=subjects,
    )


def _lines(
    question: Question, survey: Survey, quoted: list[QuotedLine], *, labels: Array, matches: list[Matches]
) -> list[Line]:
    """Return what is said beside each quote."""
    counts = count_labels(labels, len(quoted), question.counts).tolist()
    words = _key_words_of_non_subjects(survey, quoted, labels)
    single_remark = SINGLE_POST if any(line.candidates for line in quoted) else ""
    lines = []
    for at, line in enumerate(quoted):
        if not line.candidates:
            lines.append(Line(labelled=counts[at], matches=counts[at], words=words[at], remark=single_remark))
        elif len(line.candidates) > 1:
            subjects = [_mention(survey, number) for number in line.candidates]
            lines.append(_group_line(subjects, labelled=counts[at], matches=matches[at].total(question.counts)))
        else:
            (number,) = line.candidates
            candidate = survey.candidates[number]
            lines.append(
                Line(
                    labelled=counts[at],
                    matches=survey.match_counts[number],
                    words=words.get(at, candidate.words),
                    search=candidate.search,
                    remark=candidate.remark,
                )
            )
    return lines


def _remainder(survey: Survey, quoted: list[QuotedLine]) -> Remainder:
    shown = {number for line in quoted for number in line.candidates}
    left = [number for number in survey.subjects if number not in shown]
    following = survey.by_size(left[: min(len(quoted), _NEXT_SUBJECTS)])
    return Remainder(
        subjects=[_mention(survey, number) for number in following],
        subject_count=len(left),
        on_no_subject=survey.on_no_subject,
        caveat=caveat(survey),
    )


def _labeller(survey: Survey, quoted: list[QuotedLine]) -> Labeller:
    topics: Int64s = np.full(len(survey.candidates) + 1, -1)  # the last is for a text that no candidate finds
    for topic, line in enumerate(quoted):
        topics[line.candidates] = topic
    subject_topics = topics.astype(np.int32)
    subject_topics[survey.repeated] = -1
    return Labeller(
        viral=survey.viral,
        searches=[candidate.search for candidate in survey.candidates if candidate.search],
        topics=topics[:-1].tolist(),
        nearest=nearest_topics(survey.terms, survey.fit, subject_topics[survey.text_labels], count=len(quoted)),
    )


def draft_outline(question: Question, survey: Survey) -> Outline:
    """Return the lines, by falling number of matches."""
    if not survey.terms.stem_count:
        return Outline(no_picks(), lines=[], labels=no_labels(len(question.scope), 0), notes=[NO_WORDS])
    k = _line_count(question, survey)
    chosen = _topics(survey, k) if question.lists_topics else _main_subjects(survey, k or 0)
    quoted = quote_lines(question, survey, chosen, k)
    labels = _post_labels(question, survey, quoted)
    places = quote_places(question, survey, quoted, labels)
    labels[places] = np.arange(len(quoted))
    matches = [_matches(question, survey, line) for line in quoted] if question.lists_topics else []
    lines = _lines(question, survey, quoted, labels=labels, matches=matches)

    order = sorted(range(len(lines)), key=lambda at: lines[at].rank)
    new_labels = no_labels(len(lines) + 1, len(lines))  # the last stays -1, for the posts on no line
    new_labels[order] = np.arange(len(lines))
    quoted = [quoted[at] for at in order]
    return Outline(
        picks=Selection(places[order], np.array([line.gain for line in quoted])),
        lines=[lines[at] for at in order],
        labels=new_labels[labels],
        notes=shortfall_notes(question, survey, len(lines)),
        remainder=_remainder(survey, quoted),
        labeller=_labeller(survey, quoted) if question.lists_topics else None,
        matches=[matches[at] for at in order] if question.lists_topics else (),
    )
