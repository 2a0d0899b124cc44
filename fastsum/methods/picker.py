"""The picks of one group of posts, which a method may be asked to add to more than once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fastsum._util.arrays import Int64s
from fastsum._util.parallel import Result
from fastsum._util.progress import progress, report_progress
from fastsum.greedy.engine import Selection, fill_up, joined, no_picks
from fastsum.methods.job import NO_WORDS, Job
from fastsum.methods.registry import pick, pick_within_words


class Picker:
    """Gathers `k` picks, or else `words` words, from the posts at some rising places of a job, or from all."""

    def __init__(self, job: Job, places: Int64s | None, *, k: int | None, words: int | None) -> None:
        self.job = job if places is None else job.only(places)
        self.k = k
        self.picks = no_picks()
        self._places = places
        self._words = words or 0

    def places(self) -> Int64s:
        """Return the place in the whole job of each of `job`'s rows."""
        return np.arange(len(self.job.scope)) if self._places is None else self._places

    def picked_places(self) -> Int64s:
        """Return the place in the whole job of each pick."""
        return self.picks.rows if self._places is None else self._places[self.picks.rows]

    def extend(self, method: str, candidates: Int64s | None, *, fill: bool) -> None:
        """Add what is lacking, from these rows or from all. Its own picks so far count as given."""
        given = np.union1d(self.job.given, self.picks.rows)
        job = replace(self.job, candidates=candidates, given=given)
        if len(given):
            job = replace(job, candidates=np.setdiff1d(job.candidate_rows(), given, assume_unique=True))
        k = None if self.k is None else self.k - len(self.picks.rows)
        if not len(job.scope) or k == 0:
            return
        if not job.has_words():
            job.note(NO_WORDS)
            more = fill_up(no_picks(), k if k and fill else 0, job.candidate_rows())
        elif k is None:
            words = self._words - int(job.lengths[self.picks.rows].sum())
            more = pick_within_words(partial(pick, method, fill=False), job, words)
            if not len(more.rows) and not len(self.picks.rows):
                job.note(f"No post fits in {words} words.")
        else:
            more = pick(method, job, k, fill=fill)
        self.picks = joined([self.picks, more])

    def drop(self, turns: Int64s) -> None:
        """Take back the picks at these positions, which may count from the end."""
        self.picks = Selection(np.delete(self.picks.rows, turns), np.delete(self.picks.gains, turns))


def map_pickers(function: Callable[[Picker], Result], pickers: Sequence[Picker]) -> list[Result]:
    """Map over the pickers. Where there are several, progress counts them, and not the stages of each."""
    if len(pickers) == 1:
        return [function(pickers[0])]
    results = list[Result]()
    for picker in pickers:
        report_progress("Groups", len(results), len(pickers))
        with progress(None):
            results.append(function(picker))
    return results
