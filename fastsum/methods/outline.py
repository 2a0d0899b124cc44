"""Outline posts, or groups of them: draw samples, draft each one's lines, and count all posts under those."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from fastsum._util.arrays import Floats, Int64s
from fastsum._util.blas import serial_blas
from fastsum._util.parallel import map_jobs
from fastsum.corpus.sample import Sample, draw_samples, whole_version
from fastsum.corpus.scope import Scope, post_lengths
from fastsum.corpus.shard import Shard
from fastsum.methods.digest import LARGEST_SAMPLE
from fastsum.methods.lines import Draft, Outline, Question
from fastsum.topic_model.contrast import Usage, excess
from fastsum.topic_model.terms import Lexicon, Terms

_ALONE = 32  # up to this many groups each have their own stop words and stems; more share them, which is far quicker
_POSTS_AT_ONCE = 1 << 20
_WORDS_A_LINE = 20


def _word_count(shard: Shard, rows: Int64s) -> int:
    return int(post_lengths(shard, rows).sum())


def outline(question: Question) -> Outline:
    """The lines, by falling count."""
    return outline_groups(question, [None])[0]


def outline_groups(question: Question, groups: Sequence[Int64s | None]) -> list[Outline]:
    """An outline for each group of rising places. None is all posts."""
    settings, outlines = question.settings, list[Outline]()
    lines = question.k or (question.words // _WORDS_A_LINE if question.words else settings.most_texts)
    size, words = min(settings.texts_a_topic * lines, settings.most_texts), sum(question.scope.map(_word_count))
    size = max(settings.least_texts, min(size, size * settings.long_post * len(question.scope) // max(1, words)))
    passed = np.cumsum([len(question.scope if group is None else group) for group in groups])
    runs = np.arange(len(groups)) if len(groups) <= _ALONE else passed // _POSTS_AT_ONCE
    with serial_blas():
        for run in np.split(np.arange(len(groups)), np.flatnonzero(np.diff(runs)) + 1) if groups else ():
            outlines += _outline_run(question, [groups[at] for at in run], size)
    return outlines


def _outline_run(question: Question, groups: list[Int64s | None], size: int) -> list[Outline]:
    def stress(at: int, terms: Terms) -> Floats | None:
        if whole is None:
            return None
        own = usages[at].having[terms.lexicon_stems] if at in usages else terms.having(terms.sample.posts)
        return excess(terms, own[: terms.width], len(scopes[at]), whole)

    def draft(at: int) -> Outline:
        terms = Terms(samples[at], lexicon, starts[at], question.settings)
        return Draft(question, terms, stress(at, terms)).outline()

    scopes = [question.scope if group is None else question.scope.only(group) for group in groups]
    samples = draw_samples(question.scope, groups, size, question.seed, question.weights, question.counts)
    lexicon = Lexicon(question.scope, samples, question.stop_words)
    starts = list(accumulate((len(sample.places) for sample in samples), initial=0))
    whole = None if question.against is None else Usage.of(question.against, lexicon)
    usages = {at: Usage.of(scopes[at], lexicon) for at, sample in enumerate(samples) if whole and not sample.everyone}

    outlines = []
    for group, scope, sample, found in zip(
        groups, scopes, samples, map_jobs(draft, range(len(groups)), "Groups"), strict=True
    ):
        is_short = not found.has_topics and len(found.words) < (question.k or 0) and whole is None
        if not sample.everyone and is_short and size < LARGEST_SAMPLE:  # nearly all texts drawn were near-copies
            outlines += _outline_run(question, [group], min(8 * size, LARGEST_SAMPLE))
            continue
        found = found if sample.everyone else _counted(found, scope, sample, group, keep_quotes=bool(question.words))
        outlines.append(
            _largest_first(
                found, question.counts if group is None or question.counts is None else question.counts[group]
            )
        )
    return outlines


def _counted(found: Outline, scope: Scope, sample: Sample, group: Int64s | None, *, keep_quotes: bool) -> Outline:
    """Label all the posts of a group that was sampled, and quote a post whole if only a cut-off version was drawn."""
    labels = found.model.label(scope) if found.model else np.full(len(scope), -1, np.int16)
    own = found.picks.rows.copy() if group is None else np.searchsorted(group, found.picks.rows)
    for line in () if keep_quotes else np.flatnonzero(np.isin(found.picks.rows, sample.places[sample.form.cut])):
        if (whole := whole_version(scope, int(own[line]))) not in own:
            own[line] = whole
    labels[own] = np.arange(len(own))
    return found._replace(picks=found.picks._replace(rows=own if group is None else group[own]), labels=labels)


def _largest_first(found: Outline, counts: Floats | None) -> Outline:
    sizes = np.zeros(len(found.words) + 1)
    for start in range(0, len(found.labels), _POSTS_AT_ONCE):  # bincount widens what it is given
        part = slice(start, start + _POSTS_AT_ONCE)
        sizes += np.bincount(found.labels[part] + 1, None if counts is None else counts[part], len(sizes))
    return found.only(np.argsort(-sizes[1:], kind="stable")[: np.count_nonzero(sizes[1:])])
