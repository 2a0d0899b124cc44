"""One call of `summarize` or `subset`, from its posts to a result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from fastsum._util.arguments import true_or_false, whole_number
from fastsum._util.arrays import Floats, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum.api.given import find_given
from fastsum.api.groups import grouped, in_reading_order
from fastsum.api.weights import post_weights
from fastsum.corpus.copy_groups import checked_threshold
from fastsum.corpus.scope import Scope
from fastsum.corpus.tf_idf import SIMILAR_COSINE
from fastsum.corpus.topics_file import OwnTopics, Using, read_topics
from fastsum.greedy.engine import Selection
from fastsum.methods.assign import assign_scope
from fastsum.methods.job import Job
from fastsum.methods.outline import outline_groups
from fastsum.methods.picker import Picker, map_pickers
from fastsum.methods.question import Outline, Question, count_labels, single_lines
from fastsum.methods.registry import find_method
from fastsum.methods.unique import UniquePicks
from fastsum.results.labels import Labels
from fastsum.results.summary import Summary, Tally
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.settings import MAX_LINES

GroupPlaces: TypeAlias = list[Int64s] | list[None]
"""The rising places of each group of posts, or a lone None for all the posts."""


def _tally(job: Job, picks: Int64s) -> Tally:
    nearest, words = assign_scope(job.scope, job.stop_words, picks, SIMILAR_COSINE)
    return Tally(single_lines(count_labels(nearest, len(picks)), words), Labels.of(job.scope, nearest))


def _group_sizes(scope: Scope, groups: GroupPlaces) -> list[int]:
    return [len(scope if places is None else places) for places in groups]


def rest_of(scope: Scope, groups: GroupPlaces) -> Scope:
    """Return what a contrast is drawn from: the other groups, or else the other posts of the input."""
    is_grouped = bool(groups) and groups[0] is not None
    whole = scope if is_grouped else Scope.whole(scope.corpus)
    if len(whole) and _group_sizes(scope, groups) == [len(whole)]:
        raise InputError("contrast needs other posts to compare with: add about, where, since, until or by")
    return whole


def own_topics(using: Using | None, **conflicting: object) -> OwnTopics | None:
    """Read the topics of `using`, if any. With them, each `conflicting` option must be None or False."""
    for name, value in conflicting.items():
        if using is not None and value is not None and value is not False:
            raise InputError(f"using gives the topics, so {name} has no use: leave one of them out")
    return read_topics(using)


def _picked_posts(scope: Scope, picks: list[Int64s]) -> list[pa.Table]:
    """Return the posts at each set of places, fetched in one pass over the input."""
    posts = scope.take(np.concatenate([np.empty(0, np.int64), *picks]))
    return [posts[start:stop] for start, stop in pairwise(accumulate(map(len, picks), initial=0))]


def _new_summary(
    scope: Scope,
    picks: Selection,
    *,
    method: str,
    posts: pa.Table,
    tally: Tally | Callable[[], Tally],
    notes: list[str],
    contrast: bool = False,
) -> Summary:
    """Return the result for some picks, which are given as places in the scope."""
    return Summary(
        rows=scope.rows_at(picks.rows),
        scores=picks.gains,
        method=method,
        total=len(scope),
        _posts=posts,
        _tally=tally,
        _origin=scope.corpus.origin,
        since=scope.since,
        until=scope.until,
        notes=notes,
        description=scope.description + (" (against the rest)" if contrast else ""),
    )


def summaries_of_outlines(
    scope: Scope, groups: GroupPlaces, outlines: list[Outline], *, notes: Sequence[str], contrast: bool
) -> list[Summary]:
    """Return a summary for each group's outline. Each gets these `notes` before its own."""
    quotes = [
        outline.picks.rows if places is None else places[outline.picks.rows]
        for places, outline in zip(groups, outlines, strict=True)
    ]
    summaries = []
    for places, outline, posts in zip(groups, outlines, _picked_posts(scope, quotes), strict=True):
        group = scope if places is None else scope.only(places)
        group_notes = outline.notes if len(group) else [scope.none_found()]
        summary = _new_summary(
            group,
            outline.picks,
            method="digest",
            posts=posts,
            tally=Tally(outline.lines, Labels.of(group, outline.labels), outline.remainder),
            notes=[*notes, *group_notes],
            contrast=contrast,
        )
        summaries.append(summary)
    return summaries


@dataclass(kw_only=True)
class Request:
    """The options of one call, which are checked when it is made."""

    method: str
    is_summary: bool  # a summary picks no two copies of a post, and a subset makes up its size with them if need be
    k: int | None = None
    ratio: float | None = None
    words: int | None = None
    weights: str | ArrayLike | None = None
    stop_words: StopWords = "auto"
    seed: int = 0
    contrast: bool = False
    unique: bool = False
    threshold: float | None = None
    given: Any = None
    using: OwnTopics | None = None

    def __post_init__(self) -> None:
        find_method(self.method)
        self.unique = true_or_false("unique", self.unique)
        self.contrast = true_or_false("contrast", self.contrast)
        if self.threshold is not None and not self.unique:
            raise InputError("threshold says how alike the picks of unique may be: add unique, or leave it out")
        self.seed = whole_number("seed", self.seed, least=0)
        sizes = [name for name in ("k", "ratio", "words") if getattr(self, name) is not None]
        if len(sizes) > 1:
            raise InputError(f"give one size, not both {sizes[0]} and {sizes[1]}")
        if self.k is not None:
            self.k = whole_number("k", self.k)
        elif self.words is not None:
            self.words = whole_number("words", self.words)
        elif not isinstance(self.ratio, Real) or not 0 < self.ratio <= 1:
            raise InputError(f"ratio must be above 0 and at most 1, not {self.ratio!r}: 2% is 0.02, and a count is k")

    def answer(self, scope: Scope) -> Summary:
        return self._summaries(scope, [None])[0]

    def answer_groups(self, scope: Scope, by: str) -> dict[Any, Summary]:
        scope, groups = grouped(scope, by)
        summaries = dict(zip(groups, self._summaries(scope, list(groups.values())), strict=True))
        return {key: replace(summaries[key], _by=by) for key in in_reading_order(groups)}

    def _pick_counts(self, sizes: list[int]) -> list[int | None]:
        """Return how many posts to pick from groups of these sizes. They are rounded so as to keep their sum."""
        if self.ratio is None:
            return [self.k] * len(sizes)
        total = max(1, round(self.ratio * sum(sizes)))
        running_totals = np.round(np.cumsum([0, *sizes]) * total / max(1, sum(sizes))).astype(int)
        return list(np.diff(running_totals).tolist())

    def _weights(self, scope: Scope, notes: list[str]) -> Floats | None:
        weights = post_weights(self.weights, scope, notes.append)
        if self.method != "s-model" or (isinstance(self.weights, str) and self.weights == "social"):
            return weights
        social = post_weights("social", scope, notes.append)
        return social if weights is None or social is None else social * weights

    def _summaries(self, scope: Scope, groups: GroupPlaces) -> list[Summary]:
        """Return a result for each group."""
        if self.is_summary and self.method == "digest" and (self.k or 0) <= MAX_LINES:
            return self._by_subject(scope, groups)
        if self.contrast:
            raise InputError(f"contrast needs summarize's method digest, and at most {MAX_LINES} picks")
        return self._post_by_post(scope, groups)

    def _post_by_post(self, scope: Scope, groups: GroupPlaces) -> list[Summary]:
        """Return, for each group, posts that the method picks one by one."""
        notes = list(scope.notes)
        given = find_given(self.given, scope)
        job = Job(
            scope=scope,
            stop_words=self.stop_words,
            weights=self._weights(scope, notes),
            per_word=self.words is not None,
            seed=self.seed,
            notes=notes,
            given=given.places,
        )
        sizes = self._pick_counts(_group_sizes(scope, groups))
        pickers = [Picker(job, places, k=k, words=self.words) for places, k in zip(groups, sizes, strict=True)]
        if self.unique:
            threshold = checked_threshold(self.threshold, templates=True)
            UniquePicks(scope, threshold, given.known, given.places).fill(pickers, self.method)
        else:
            map_pickers(self._fill, pickers)
        picks = [picker.picked_places() for picker in pickers]
        return list(map(self._summary, pickers, _picked_posts(scope, picks)))

    def _by_subject(self, scope: Scope, groups: GroupPlaces) -> list[Summary]:
        """Return, for each group, its main subjects."""
        notes = list(scope.notes)
        question = Question(
            scope,
            k=self.k,
            words=self.words,
            weights=self._weights(scope, notes),
            against=rest_of(scope, groups) if self.contrast else None,
            stop_words=self.stop_words,
            seed=self.seed,
            using=self.using,
        )
        outlines = outline_groups(question, groups)
        return summaries_of_outlines(scope, groups, outlines, notes=notes, contrast=self.contrast)

    def _fill(self, picker: Picker) -> None:
        candidates = picker.job.documents.one_of_each_text(picker.job.weights) if self.is_summary else None
        picker.extend(self.method, candidates, fill=not self.is_summary)

    def _summary(self, picker: Picker, posts: pa.Table) -> Summary:
        job = picker.job
        scope = job.scope
        places = picker.picks.rows
        if not len(scope):
            job.note(scope.none_found())
        elif len(places) < (picker.k or 0) and (self.unique or len(job.given)):
            cause = "there are too few different ones" if self.unique else "the others are given"
            job.note(f"Found only {len(places):,} of the {counted(picker.k or 0, 'post')} wanted: {cause}.")
        tally = partial(_tally, job, places)
        return _new_summary(scope, picker.picks, method=self.method, posts=posts, tally=tally, notes=job.notes)
