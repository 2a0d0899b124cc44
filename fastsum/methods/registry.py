"""The table of methods, and how any of them goes on from given picks, treats weights of 0 and meets a budget."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from fastsum._util.errors import InputError
from fastsum.greedy.engine import Selection, fill_up, joined, no_picks
from fastsum.methods.assign import assign_posts
from fastsum.methods.job import Job, Method

# Name: (module, function). Modules load on use, because some need SciPy, which is slow to import.
METHODS = {
    "digest": ("digest", "digest"),
    "topics": ("subset", "topics"),
    "e-model": ("entropy", "e_model"),
    "s-model": ("entropy", "e_model"),
    "tcv-rank": ("tcv_rank", "tcv_rank"),
    "random": ("baselines.simple", "random"),
    "unigram": ("baselines.simple", "unigram"),
    "cluster": ("baselines.cluster", "cluster"),
    "kl": ("baselines.kl", "kl"),
    "svd": ("baselines.svd", "svd"),
    "lexrank": ("baselines.lexrank", "lexrank"),
    "dsdr": ("baselines.dsdr", "dsdr"),
}
_HEED_GIVEN = {"topics", "e-model", "s-model", "random"}  # a random sample stays one by leaving them out


def find_method(name: str) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"there is no method {name!r}: choose from {', '.join(METHODS)}")
    module, function = METHODS[name]
    method: Method = getattr(import_module(f"fastsum.methods.{module}"), function)
    return method


def _pick_after_given(name: str, job: Job, k: int) -> Selection:
    """A method that knows nothing of given posts picks that many more, and each given post strikes out its nearest."""
    method = find_method(name)
    given = job.given
    if name in _HEED_GIVEN or not len(given):
        return method(job, k)
    rows = np.union1d(job.candidate_rows(), given)
    picks = method(replace(job, candidates=rows, given=given[:0]), min(k + len(given), len(rows)))
    if not len(picks.rows):
        return picks
    struck_out = assign_posts(job.documents, picks.rows)[given]
    kept = np.setdiff1d(np.arange(len(picks.rows)), struck_out)[:k]
    return Selection(picks.rows[kept], picks.gains[kept])


def pick(name: str, job: Job, k: int, *, fill: bool) -> Selection:
    """Pick up to `k` candidates by the named method. With `fill`, those that it has no use for make up the number.

    Posts of positive weight come first. Then the method chooses among the rest, as if there were no weights.
    """
    if job.weights is not None and not job.weights.all():
        rows = job.candidate_rows()
        heavy = rows[job.weights[rows] > 0]
        rest = rows[job.weights[rows] == 0]
        if len(rest):
            first = pick(name, replace(job, candidates=heavy), k, fill=fill)
            job = replace(job, candidates=rest, weights=None, given=np.union1d(job.given, first.rows))
            then = pick(name, job, k - len(first.rows), fill=fill)
            return joined([first, Selection(then.rows, np.zeros(len(then.rows)))])
    k = min(k, len(job.scope if job.candidates is None else job.candidates))
    picks = _pick_after_given(name, job, k) if k else no_picks()
    return fill_up(picks, k, np.arange(k) if job.candidates is None else job.candidates) if fill else picks


def pick_within_words(method: Method, job: Job, words: int) -> Selection:
    """Take the method's picks in order, passing over any that would break the budget."""
    lengths = job.lengths
    if lengths.max() > words:
        rows = job.candidate_rows()
        job = replace(job, candidates=rows[lengths[rows] <= words])
    # Ask for half as many picks again as should fit, and for more until they exceed the budget.
    k = int(1.5 * words / max(1.0, lengths.mean())) + 10
    while True:
        picks = method(job, min(k, len(lengths)))
        spent = np.cumsum(lengths[picks.rows])
        if len(picks.rows) < k or spent[-1] > words:
            break
        k = int(1.5 * k * min(words / max(1, spent[-1]), 8))
    kept = list(range(np.searchsorted(spent, words, side="right")))
    left = words - (int(spent[kept[-1]]) if kept else 0)
    for turn, length in enumerate(lengths[picks.rows[len(kept) :]].tolist(), len(kept)):
        if 0 < length <= left:
            kept.append(turn)
            left -= length
    return Selection(picks.rows[kept], picks.gains[kept])
