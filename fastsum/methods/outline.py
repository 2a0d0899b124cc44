"""Answer a question about some posts, or about groups of them: draw samples, survey each, and draft its lines."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from fastsum._util.arrays import Int64s
from fastsum._util.blas import serial_blas
from fastsum._util.parallel import map_jobs
from fastsum.corpus.sample import draw_samples
from fastsum.corpus.scope import post_lengths
from fastsum.corpus.shard import Shard
from fastsum.methods.digest import MAX_SAMPLE
from fastsum.methods.lines import draft_outline
from fastsum.methods.own_topics import outline_own
from fastsum.methods.question import Outline, Question
from fastsum.methods.survey import SharedSubjects, Survey, survey
from fastsum.text.stop_words import read_stop_words
from fastsum.topic_model.contrast import Usage, excess_shares
from fastsum.topic_model.lexicon import Lexicon
from fastsum.topic_model.terms import Terms

_FEW_GROUPS = 32  # so many groups are fitted one by one; more share the stop words, stems and subjects of all posts
_TEXTS_TO_QUOTE = 1500  # the sample of a group whose subjects are known, and which so needs only quotes
_POSTS_AT_ONCE = 1 << 20


def _word_count(shard: Shard, rows: Int64s) -> int:
    return int(post_lengths(shard, rows).sum())


def _sample_size(question: Question) -> int:
    """Return how many texts to draw, which is fewer of long posts."""
    settings = question.settings
    usual_length = sum(question.scope.map(_word_count)) / max(1, len(question.scope))
    size = int(settings.max_texts * settings.long_post / max(settings.long_post, usual_length))
    return max(size, settings.min_sample)


class _GroupSamples:
    """A sample of up to `size` texts of each group of rising places, or of all posts for None."""

    def __init__(self, question: Question, groups: Sequence[Int64s | None], size: int) -> None:
        self._question = question
        self._groups = groups
        self._samples = draw_samples(
            question.scope, groups, size, seed=question.seed, preference=question.weights, counts=question.counts
        )
        self._lexicon = Lexicon(question.scope, self._samples, question.stop_words)
        self._starts = list(accumulate((len(sample.places) for sample in self._samples), initial=0))
        self._usage = None if question.against is None else Usage.of(question.against, self._lexicon)

    def survey(self, number: int, shared: SharedSubjects | None = None) -> Survey:
        """Survey one of the groups, on any thread. Its subjects are fitted, unless they are `shared`."""
        group = self._groups[number]
        question = self._question.only(group)
        sample = self._samples[number]
        subjects = None
        if group is not None:
            sample = sample._replace(places=np.searchsorted(group, sample.places))
            subjects = None if shared is None else shared.among(group)
        terms = Terms(sample, self._lexicon, question.settings, start=self._starts[number])
        excess = None
        if self._usage is not None and terms.stem_count:
            excess = excess_shares(terms, these=Usage.of(question.scope, self._lexicon), whole=self._usage)
        return survey(question, terms, excess, subjects)


def _new_survey(question: Question, size: int) -> Survey:
    return _GroupSamples(question, [None], size).survey(0)


def _survey_all(question: Question) -> Survey:
    """Survey all the question's posts. A corpus keeps the latest survey of all its posts, for further questions."""
    corpus = question.scope.corpus
    options = (question.weights, question.counts, question.against, question.encoder)
    if not question.scope.is_whole or any(option is not None for option in options):
        return _new_survey(question, _sample_size(question))
    stop_words = repr(read_stop_words(question.stop_words))  # a list cannot be hashed
    is_language = isinstance(question.stop_words, str)
    key = (stop_words, is_language, question.seed, question.settings)
    kept = corpus.memo("survey", dict[Hashable, Survey])
    found = kept.get(key)
    if found is None:
        kept.clear()
        found = _new_survey(question, _sample_size(question))
        kept[key] = found
    return found


def _draft_with_enough_lines(question: Question, found: Survey) -> Outline:
    """Draft the lines, and draw again if nearly all the texts drawn were near-copies, so that they gave too few."""
    drafted = draft_outline(question, found)
    size = len(found.terms)
    needs_k_lines = not question.lists_topics and question.against is None
    while needs_k_lines and len(drafted.lines) < (question.k or 0):
        if found.terms.sample.is_complete or size >= MAX_SAMPLE:
            break
        size = min(8 * size, MAX_SAMPLE)
        found = _new_survey(question, size)
        drafted = draft_outline(question, found)
    return drafted


def outline(question: Question) -> Outline:
    """Return the lines about all the question's posts."""
    question = replace(question, settings=question.settings.for_lines(question.k))
    with serial_blas():
        if question.using:
            return outline_own(question, question.using, _sample_size(question))
        return _draft_with_enough_lines(question, _survey_all(question))


def _runs(groups: Sequence[Int64s]) -> Iterator[Sequence[Int64s]]:
    """Cut the groups into runs of about as many posts as are sampled at once."""
    runs = np.cumsum([len(group) for group in groups]) // _POSTS_AT_ONCE
    for run in np.split(np.arange(len(groups)), np.flatnonzero(np.diff(runs)) + 1):
        yield groups[run[0] : run[-1] + 1]


def _outline_run(question: Question, groups: Sequence[Int64s], shared: SharedSubjects | None) -> list[Outline]:
    def outline_group(number: int) -> Outline:
        return _draft_with_enough_lines(question.only(groups[number]), samples.survey(number, shared))

    size = question.settings.min_sample if shared is None else max(_TEXTS_TO_QUOTE, 3 * (question.k or 0))
    samples = _GroupSamples(question, groups, size)
    return map_jobs(outline_group, range(len(groups)), "Groups")


def outline_groups(question: Question, groups: Sequence[Int64s | None]) -> list[Outline]:
    """Return an outline for each group of rising places, or of all for None. Its places count within the group."""
    if len(groups) <= _FEW_GROUPS or question.using:
        return [outline(question.only(group)) for group in groups]
    with serial_blas():
        shared = None
        if question.against is None:  # a contrast is of what all posts do not have
            shared = SharedSubjects(_survey_all(replace(question, weights=None)), len(question.scope))
        outlines = []
        for run in _runs([group for group in groups if group is not None]):
            outlines += _outline_run(question, run, shared)
        return outlines
