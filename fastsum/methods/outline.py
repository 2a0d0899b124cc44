"""Answer a question about some posts, or about groups of them: draw samples, survey each, and draft its lines."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from fastsum._util.arrays import Int64s
from fastsum._util.blas import serial_blas
from fastsum._util.parallel import map_jobs
from fastsum.corpus.sample import draw_samples
from fastsum.corpus.scope import Scope, post_lengths
from fastsum.corpus.shard import Shard
from fastsum.methods.digest import LARGEST_SAMPLE
from fastsum.methods.lines import draft_outline
from fastsum.methods.own_topics import outline_own
from fastsum.methods.question import Outline, Question
from fastsum.methods.survey import Candidate, Survey, subjects_by_group, survey
from fastsum.text.stop_words import read_stop_words
from fastsum.topic_model.contrast import Usage, excess
from fastsum.topic_model.lexicon import Lexicon
from fastsum.topic_model.terms import Terms

_FEW_GROUPS = 32  # up to this many each have their own stop words, stems and subjects; more share those of all posts
_TEXTS_TO_QUOTE = 1500  # are drawn of a group whose subjects are known
_POSTS_AT_ONCE = 1 << 20


def _word_count(shard: Shard, rows: Int64s) -> int:
    return int(post_lengths(shard, rows).sum())


def _sample_size(question: Question) -> int:
    """Return how many texts to draw, which is fewer of long posts."""
    settings = question.settings
    usual_length = sum(question.scope.map(_word_count)) / max(1, len(question.scope))
    size = int(settings.max_texts * settings.long_post / max(settings.long_post, usual_length))
    return max(size, settings.min_sample)


def _surveyors(
    question: Question,
    groups: Sequence[Int64s | None],
    size: int,
    subjects_of: Callable[[Int64s], list[Candidate]] | None = None,
) -> Callable[[int], Survey]:
    """Draw a sample of each group, and return a function that any thread may call to survey the nth."""

    def survey_group(number: int) -> Survey:
        group = groups[number]
        sample = samples[number]
        if group is not None:
            sample = sample._replace(places=np.searchsorted(group, sample.places))
        asked = question.only(group)
        terms = Terms(sample, lexicon, starts[number], question.settings)
        stress = None if whole is None or not terms.width else excess(terms, Usage.of(asked.scope, lexicon), whole)
        return survey(asked, terms, stress, None if subjects_of is None or group is None else subjects_of(group))

    samples = draw_samples(question.scope, groups, size, question.seed, question.weights, question.counts)
    lexicon = Lexicon(question.scope, samples, question.stop_words)
    starts = list(accumulate((len(sample.places) for sample in samples), initial=0))
    whole = None if question.against is None else Usage.of(question.against, lexicon)
    return survey_group


def _survey_all(question: Question) -> Survey:
    """Survey all the question's posts. A corpus keeps the latest survey of all its posts, for further questions."""
    corpus = question.scope.corpus
    options = (question.weights, question.counts, question.against, question.encoder)
    if any(option is not None for option in options) or question.scope.chosen is not Scope.whole(corpus).chosen:
        return _surveyors(question, [None], _sample_size(question))(0)
    stop_words = repr(read_stop_words(question.stop_words)), isinstance(question.stop_words, str)
    key = stop_words, question.seed, question.settings
    kept = corpus.memo("survey", dict[Hashable, Survey])
    found = kept.get(key)
    if found is None:
        kept.clear()
        found = kept[key] = _surveyors(question, [None], _sample_size(question))(0)
    return found


def _completed(question: Question, found: Survey) -> Outline:
    """Draft the lines, and draw again if nearly all the texts drawn were near-copies, so that they gave too few."""
    drafted = draft_outline(question, found)
    size = len(found.terms)
    is_bound_to_k = not question.lists_topics and question.against is None
    while is_bound_to_k and len(drafted.lines) < (question.k or 0):
        if found.terms.sample.everyone or size >= LARGEST_SAMPLE:
            break
        size = min(8 * size, LARGEST_SAMPLE)
        found = _surveyors(question, [None], size)(0)
        drafted = draft_outline(question, found)
    return drafted


def outline(question: Question) -> Outline:
    """Return the lines about all the question's posts."""
    question = replace(question, settings=question.settings.for_lines(question.k))
    with serial_blas():
        if question.using:
            return outline_own(question, question.using, _sample_size(question))
        return _completed(question, _survey_all(question))


def _runs(groups: Sequence[Int64s]) -> Iterator[Sequence[Int64s]]:
    """Cut the groups into runs of about as many posts as are sampled at once."""
    runs = np.cumsum([len(group) for group in groups]) // _POSTS_AT_ONCE
    for run in np.split(np.arange(len(groups)), np.flatnonzero(np.diff(runs)) + 1):
        yield groups[run[0] : run[-1] + 1]


def _outline_run(
    question: Question, groups: Sequence[Int64s], subjects_of: Callable[[Int64s], list[Candidate]] | None
) -> list[Outline]:
    def outline_group(number: int) -> Outline:
        return _completed(question.only(groups[number]), survey_group(number))

    size = question.settings.min_sample if subjects_of is None else max(_TEXTS_TO_QUOTE, 3 * (question.k or 0))
    survey_group = _surveyors(question, groups, size, subjects_of)
    return map_jobs(outline_group, range(len(groups)), "Groups")


def outline_groups(question: Question, groups: Sequence[Int64s | None]) -> list[Outline]:
    """Return an outline for each group of rising places, or of all for None. Its places count within the group."""
    if len(groups) <= _FEW_GROUPS or question.using:
        return [outline(question.only(group)) for group in groups]
    with serial_blas():
        subjects_of = None
        if question.against is None:  # a contrast is of what all posts do not have
            subjects_of = subjects_by_group(_survey_all(replace(question, weights=None)), len(question.scope))
        runs = _runs([group for group in groups if group is not None])
        return [found for run in runs for found in _outline_run(question, run, subjects_of)]
