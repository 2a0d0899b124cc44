"""Sumblr's detectors, which compare a window's summary and volume with the windows before."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import pyarrow as pa

from fastsum._util.progress import progress, report_progress
from fastsum.corpus.documents import Documents
from fastsum.events.event import Event
from fastsum.events.volumes import Windows

THRESHOLDS = {"summary": 1.10, "volume": 1.05, "sum-vol": 1.0}
WARM_UP = 3
_KEY_WORDS = 8


class _Digest(NamedTuple):
    """A window's summary."""

    posts: pa.Table
    bags: list[Counter[str]]
    words: Counter[str]


def divergence(before: Counter[str], after: Counter[str]) -> float:
    """The Jensen-Shannon divergence of two word distributions, in bits: 1 if they have words and share none."""
    totals = before.total(), after.total()
    if not all(totals):
        return float(any(totals))
    shares = [(before[word] / totals[0], after[word] / totals[1]) for word in before.keys() & after.keys()]
    shared = math.fsum(p * math.log2(1 + q / p) + q * math.log2(1 + p / q) for p, q in shares)
    return max(0.0, round(1 - shared / 2, 12))


def _over_running_mean(values: Sequence[float]) -> list[float]:
    """Each value over the mean of those before it, or 0 during the warm-up."""
    ratios, total = [], 0.0
    for count, value in enumerate(values):
        ratios.append(0.0 if count < WARM_UP or not value else value / max(total / count, 1e-3))
        total += value
    return ratios


def detect(
    detector: str, volumes: list[int], summary_words: Callable[[int], Counter[str]]
) -> Iterator[tuple[int, float]]:
    """Yield the position and score of each window that is an event. `summary_words` takes a position too.

    `sum-vol` scores the lesser of the other two scores, each over its threshold.
    """
    scores = {"volume": _over_running_mean(volumes)}
    if detector != "volume":
        changes = [divergence(summary_words(at - 1), summary_words(at)) for at in range(1, len(volumes))]
        scores["summary"] = [0.0, *_over_running_mean(changes)][: len(volumes)]
        scaled = ([score / THRESHOLDS[name] for score in scores[name]] for name in ("summary", "volume"))
        scores["sum-vol"] = list(map(min, *scaled))
    return ((at, score) for at, score in enumerate(scores[detector]) if score > THRESHOLDS[detector])


def _digest(posts: pa.Table) -> _Digest:
    corpus = Documents.of([posts["text"]])
    words, (indptr, columns, counts) = corpus.vocabulary.to_pylist(), (array.tolist() for array in corpus.matrix)
    bags = [Counter({words[columns[at]]: counts[at] for at in range(*indptr[i : i + 2])}) for i in range(len(posts))]
    return _Digest(posts, bags, sum(bags, Counter()))


def paper_events(detector: str, windows: Windows, size: int, summarize: Callable[[int, int], pa.Table]) -> list[Event]:
    """The events among these windows. `summarize` gives the `text`, `row` and `id` of a range's best posts.

    The key words are those that the summary gained most of, and the headline is its post with the most of that gain.
    """
    starts, volumes = windows.starts.tolist(), windows.posts.tolist()

    @cache
    def digest(at: int) -> _Digest:
        report_progress("Windows", at, len(starts))
        with progress(None):
            return _digest(summarize(starts[at], starts[at] + size))

    events = []
    for at, score in detect(detector, volumes, lambda at: digest(at).words):
        before, now = digest(at - 1), digest(at)
        gained, span = now.words - before.words, (starts[at], starts[at] + size)
        if worths := [sum(gained[word] for word in bag) for bag in now.bags]:
            post = now.posts.slice(worths.index(max(worths)), 1).to_pylist()[0]
            words = [word for word, _ in gained.most_common(_KEY_WORDS)]
            events.append(Event(*span, post["text"], volumes[at], words, score, post["row"], post["id"]))
    return events
