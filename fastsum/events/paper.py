"""Sumblr's detectors, which compare a window's summary and volume with the windows before."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

from fastsum._util.progress import progress, report_progress
from fastsum.corpus.documents import Documents
from fastsum.events.event import Event
from fastsum.events.volumes import WindowCounts

THRESHOLDS = {"summary": 1.10, "volume": 1.05, "sum-vol": 1.0}
_WARM_UP = 3  # windows
_MIN_MEAN = 1e-3
_KEY_WORDS = 8


class _WindowSummary(NamedTuple):
    posts: pa.Table
    bags: list[Counter[str]]  # the words of each post
    words: Counter[str]  # of them all


def divergence(before: Counter[str], after: Counter[str]) -> float:
    """Return the Jensen-Shannon divergence of two word distributions, in bits: 1 if they have words and share none."""
    total_before = before.total()
    total_after = after.total()
    if not total_before or not total_after:
        return float(total_before != total_after)
    shares = [(before[word] / total_before, after[word] / total_after) for word in before.keys() & after.keys()]
    shared = math.fsum(p * math.log2(1 + q / p) + q * math.log2(1 + p / q) for p, q in shares)
    return max(0.0, round(1 - shared / 2, 12))


def _over_running_mean(values: Sequence[float]) -> list[float]:
    """Return each value over the mean of those before it, or 0 during the warm-up."""
    ratios = []
    total = 0.0
    for count, value in enumerate(values):
        ratios.append(0.0 if count < _WARM_UP else value / max(total / count, _MIN_MEAN))
        total += value
    return ratios


def _scores(detector: str, volumes: list[int], summary_words: Callable[[int], Counter[str]]) -> list[float]:
    """Return each window's score. That of `sum-vol` is the lesser of the other two, each over its threshold."""
    by_volume = _over_running_mean(volumes)
    if detector == "volume" or not volumes:
        return by_volume
    changes = [divergence(summary_words(at - 1), summary_words(at)) for at in range(1, len(volumes))]
    by_summary = [0.0, *_over_running_mean(changes)]
    if detector == "summary":
        return by_summary
    return [
        min(summary / THRESHOLDS["summary"], volume / THRESHOLDS["volume"])
        for summary, volume in zip(by_summary, by_volume, strict=True)
    ]


def detect(detector: str, volumes: list[int], summary_words: Callable[[int], Counter[str]]) -> list[tuple[int, float]]:
    """Return the position and score of each window that is an event. `summary_words` takes a position too."""
    scores = _scores(detector, volumes, summary_words)
    return [(at, score) for at, score in enumerate(scores) if score > THRESHOLDS[detector]]


def _with_words(posts: pa.Table) -> _WindowSummary:
    documents = Documents.of([posts["text"]])
    vocabulary = documents.vocabulary.to_pylist()
    indptr, columns, counts = (array.tolist() for array in documents.matrix)
    bags = []
    for start, end in pairwise(indptr):
        bags.append(Counter({vocabulary[columns[at]]: counts[at] for at in range(start, end)}))
    return _WindowSummary(posts, bags, sum(bags, Counter()))


def paper_events(
    detector: str, windows: WindowCounts, size: int, summarize: Callable[[int, int], pa.Table]
) -> list[Event]:
    """Return the events among these windows. `summarize` gives the `text`, `row` and `id` of a range's best posts.

    The key words are those that the summary gained most of, and the headline is its post with the most of that gain.
    """
    starts = windows.starts.tolist()
    volumes = windows.posts.tolist()

    @cache
    def summary_of(at: int) -> _WindowSummary:
        report_progress("Windows", at, len(starts))
        with progress(None):
            return _with_words(summarize(starts[at], starts[at] + size))

    events = []
    for at, score in detect(detector, volumes, lambda at: summary_of(at).words):
        before = summary_of(at - 1)
        summary = summary_of(at)
        if not summary.bags:
            continue
        gained = summary.words - before.words
        gains = [sum(gained[word] for word in bag) for bag in summary.bags]
        [headline] = summary.posts.slice(gains.index(max(gains)), 1).to_pylist()
        event = Event(
            time=starts[at],
            end=starts[at] + size,
            text=headline["text"],
            volume=volumes[at],
            words=[word for word, _ in gained.most_common(_KEY_WORDS)],
            score=score,
            row=headline["row"],
            id=headline["id"],
        )
        events.append(event)
    return events
