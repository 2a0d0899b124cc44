"""One call of `summarize` or `subset`, from its posts to a result."""

from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsum._util.arguments import whole_number
from fastsum._util.arrays import Floats, Int64s
from fastsum._util.errors import InputError
from fastsum._util.progress import progress, report_progress
from fastsum.api.groups import group_places
from fastsum.api.weights import post_weights
from fastsum.corpus.documents import Documents
from fastsum.corpus.scope import Scope
from fastsum.greedy.engine import Selection, fill_up
from fastsum.io.schema import no_posts
from fastsum.methods.assign import assign_posts
from fastsum.methods.job import Job
from fastsum.methods.registry import find_method, pick_within_words
from fastsum.results.labels import Labels
from fastsum.results.summary import Summary, Tally
from fastsum.text.stop_words import StopWords


def _tally(documents: Documents, picks: Int64s, rows: Int64s | None, length: int) -> Tally:
    labels = Labels(assign_posts(documents, picks), rows, length)
    return Tally(labels.counts(len(picks)), labels, [[] for _ in picks])


def _with_posts(scope: Scope, summaries: list[Summary]) -> None:
    """Fetch all the picks in one pass over the input."""
    posts = scope.corpus.take(np.concatenate([np.empty(0, np.int64), *(summary.rows for summary in summaries)]))
    for summary, stop in zip(summaries, accumulate(map(len, summaries)), strict=True):
        summary._posts = posts[stop - len(summary) : stop]


@dataclass
class Request:
    method: str
    distinct: bool
    k: int | None = None
    ratio: float | None = None
    words: int | None = None
    weights: str | ArrayLike | None = None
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

    def answer(self, scope: Scope) -> Summary:
        notes = list(scope.notes)
        _with_posts(scope, [summary := self._pick(scope, self._weights(scope, notes), notes)])
        return summary

    def answer_groups(self, scope: Scope, by: str) -> dict[Any, Summary]:
        notes = list(scope.notes)
        weights, groups, results = self._weights(scope, notes), group_places(scope, by), dict[Any, Summary]()
        for (key, places), k in zip(groups.items(), self._shares(list(map(len, groups.values()))), strict=True):
            report_progress("Groups", len(results), len(groups))
            with progress(None):
                results[key] = self._pick(scope.only(places), None if weights is None else weights[places], [*notes], k)
        _with_posts(scope, list(results.values()))
        return results

    def _shares(self, sizes: list[int]) -> list[int | None]:
        """A ratio's posts, shared among groups of these sizes so that rounding does not add up."""
        if self.ratio is None:
            return [self.k] * len(sizes)
        total = max(1, round(self.ratio * sum(sizes)))
        return list(np.diff(np.round(np.cumsum([0, *sizes]) * total / max(1, sum(sizes))).astype(int)).tolist())

    def _weights(self, scope: Scope, notes: list[str]) -> Floats | None:
        weights = post_weights(self.weights, scope, notes.append)
        if self.method != "s-model" or (isinstance(self.weights, str) and self.weights == "social"):
            return weights
        social = post_weights("social", scope, notes.append)
        return social if weights is None or social is None else social * weights

    def _pick(self, scope: Scope, weights: Floats | None, notes: list[str], k: int | None = None) -> Summary:
        corpus = scope.documents(self.stop_words)
        job = Job(corpus, scope, None, weights, self.words is not None, self.seed, notes)
        k = self._shares([len(corpus)])[0] if k is None else k
        picks = Selection(np.empty(0, np.int64), np.empty(0))
        if not len(corpus):
            job.note(scope.none_found())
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
        tally, rows = partial(_tally, corpus, picks.rows, scope.rows, len(scope.corpus)), scope.rows_at(picks.rows)
        ends = scope.since, scope.until
        return Summary(rows, picks.gains, self.method, len(scope), no_posts(), tally, scope.corpus.origin, *ends, notes)
