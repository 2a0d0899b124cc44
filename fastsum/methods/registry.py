"""The table of methods, and how any of them meets a budget."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from fastsum._util.errors import InputError
from fastsum.greedy.engine import Selection
from fastsum.methods.job import Job, Method

# Name: (module, function). Modules load on use, because some need SciPy, which is slow to import.
METHODS = {
    "digest": ("digest.picking", "digest"),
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


def find_method(name: str) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"there is no method {name!r}: choose from {', '.join(METHODS)}")
    module, function = METHODS[name]
    method: Method = getattr(import_module(f"fastsum.methods.{module}"), function)
    return method


def pick_within_words(method: Method, job: Job, words: int) -> Selection:
    """Take the method's picks in order, passing over any that would break the budget."""
    lengths = job.documents.lengths
    if lengths.max() > words:
        rows = np.arange(len(lengths)) if job.candidates is None else job.candidates
        job = replace(job, candidates=rows[lengths[rows] <= words])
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
