"""One call of `summarize` or `subset`, from a source to a result."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from fastsum._util.arguments import Moment, to_datetime, whole_number
from fastsum._util.arrays import Floats, Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum._util.progress import progress, report_progress
from fastsum.api.scope import Scope, group_rows, scope_of
from fastsum.api.weights import post_weights
from fastsum.corpus.documents import Documents
from fastsum.greedy.engine import Selection, fill_up
from fastsum.io import Source
from fastsum.methods.assign import assign_posts
from fastsum.methods.job import Job
from fastsum.methods.registry import find_method, pick_within_words
from fastsum.results.summary import Summary
from fastsum.text.stop_words import StopWords


@dataclass(frozen=True)
class _Picked:
    """A summary's origin in a source that can be read again."""

    job: Job
    rows: Int64s

    def posts(self, columns: Sequence[str]) -> pa.Table:
        return self.job.source.take(self.job.source_rows(self.rows), columns)

    @cached_property
    def _nearest(self) -> Int32s:
        return assign_posts(self.job.corpus, self.rows)

    def counts(self) -> Int64s:
        return np.bincount(self._nearest + 1, minlength=len(self.rows) + 1)[1:]

    def assign(self) -> Int32s:
        nearest = np.full(len(self.job.source), -1, np.int32)
        nearest[slice(None) if self.job.scope is None else self.job.scope] = self._nearest
        return nearest

    def write(self, path: str | os.PathLike[str], format: str | None) -> None:
        self.job.source.write(self.job.source_rows(self.rows), path, format)


@dataclass
class Request:
    method: str
    distinct: bool
    k: int | None = None
    ratio: float | None = None
    words: int | None = None
    weights: str | ArrayLike | None = None
    since: Moment = None
    until: Moment = None
    stop_words: StopWords = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        find_method(self.method)
        self.seed = whole_number("seed", self.seed, 0)
        sizes = [name for name in ("k", "ratio", "words") if getattr(self, name) is not None]
        if len(sizes) > 1:
            raise InputError(f"give one size, not both {sizes[0]} and {sizes[1]}")
        if self.ratio is None:
            setattr(self, sizes[0], whole_number(sizes[0], getattr(self, sizes[0])))
        elif not isinstance(self.ratio, Real) or not 0 < self.ratio <= 1:
            raise InputError(f"ratio must be above 0 and at most 1, not {self.ratio!r}: 2% is 0.02, and a count is k")

    def answer(self, source: Source) -> Summary:
        scope, notes = scope_of(source, self.since, self.until), list[str]()
        weights = self._weights(source, scope, notes)
        return self._pick(source, scope, weights, notes)

    def answer_groups(self, source: Source, by: str) -> dict[Any, Summary]:
        scope, notes = scope_of(source, self.since, self.until), list[str]()
        weights = self._weights(source, scope, notes)
        groups, results = group_rows(source, scope, by), dict[Any, Summary]()
        for (key, places), k in zip(groups.items(), self._shares(list(map(len, groups.values()))), strict=True):
            report_progress("Groups", len(results), len(groups))
            group = replace(scope, rows=places if scope.rows is None else scope.rows[places])
            with progress(None):
                results[key] = self._pick(source, group, None if weights is None else weights[places], notes.copy(), k)
        return results

    def _shares(self, sizes: list[int]) -> list[int | None]:
        """A ratio's posts, shared among groups of these sizes so that rounding does not add up."""
        if self.ratio is None:
            return [self.k] * len(sizes)
        total = max(1, round(self.ratio * sum(sizes)))
        return list(np.diff(np.round(np.cumsum([0, *sizes]) * total / max(1, sum(sizes))).astype(int)).tolist())

    def _weights(self, source: Source, scope: Scope, notes: list[str]) -> Floats | None:
        weights = post_weights(self.weights, source, scope, notes.append)
        if self.method != "s-model" or (isinstance(self.weights, str) and self.weights == "social"):
            return weights
        social = post_weights("social", source, scope, notes.append)
        return social if weights is None or social is None else social * weights

    def _pick(
        self, source: Source, scope: Scope, weights: Floats | None, notes: list[str], k: int | None = None
    ) -> Summary:
        corpus = Documents(scope.text_batches(source), self.stop_words, scope.expected_posts(source))
        job = Job(corpus, source, scope.rows, None, weights, self.words is not None, self.seed, notes)
        k = self._shares([len(corpus)])[0] if k is None else k
        picks = Selection(np.empty(0, np.int64), np.empty(0))
        if not len(corpus):
            job.note("There are no posts." if scope.rows is None else "There are no posts in this range.")
        elif not corpus.width:
            job.note("No post has a word to go by: they are empty, or only stop words, links, mentions and emoji.")
        elif k != 0:
            if self.distinct:
                job.candidates = corpus.one_of_each_text(weights)
            method = find_method(self.method)
            picks = pick_within_words(method, job, self.words or 0) if k is None else method(job, min(k, len(corpus)))
            if not len(picks.rows) and self.words:
                job.note(f"No post fits in {self.words} words.")
        if k is not None and not self.distinct:
            picks = fill_up(picks, k, np.arange(min(k, len(corpus))))
        since, until = (None if end is None else to_datetime(end) for end in (scope.since, scope.until))
        origin = _Picked(job, picks.rows)
        return Summary(job.source_rows(picks.rows), picks.gains, self.method, len(corpus), origin, since, until, notes)
