"""The table of methods, and how any of them meets a budget."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from fastsum.errors import InputError
from fastsum.selection.engine import Selection
from fastsum.selection.job import Job, Method

# Name: (module, function). Modules load on use, because some need SciPy, which is slow to import.
METHODS = {
    "digest": ("selection.digest", "digest"),
    "topics": ("selection.topics", "topics"),
    "e-model": ("selection.entropy", "e_model"),
    "s-model": ("selection.entropy", "e_model"),
    "tcv-rank": ("selection.tcv_rank", "tcv_rank"),
    "random": ("selection.baselines.simple", "random"),
    "unigram": ("selection.baselines.simple", "unigram"),
    "cluster": ("selection.baselines.cluster", "cluster"),
    "kl": ("selection.baselines.kl", "kl"),
    "svd": ("selection.baselines.svd", "svd"),
    "lexrank": ("selection.baselines.lexrank", "lexrank"),
    "dsdr": ("selection.baselines.dsdr", "dsdr"),
}


def find_method(name: str) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"there is no method {name!r}: choose from {', '.join(METHODS)}")
    module, function = METHODS[name]
    method: Method = getattr(import_module(f"fastsum.{module}"), function)
    return method


def pick_within_words(method: Method, job: Job, words: int) -> Selection:
    """Take the method's picks in order, passing over any that would break the budget."""
    lengths = job.corpus.lengths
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
