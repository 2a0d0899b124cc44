"""The summaries and topics that fill a report's views, from a source of posts or from a stream."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

import fastsum
from fastsum._util.arrays import spread
from fastsum._util.parallel import map_jobs
from fastsum._util.progress import report_progress
from fastsum.io import Source
from fastsum.report.views import View

_PICKS, _DEEPER_PICKS = 10, 5
_SAMPLES, _LEAST_SAMPLE = (1200, 500, 200), 50  # at each depth
_USUAL_BYTES = 250
_TOPIC_SAMPLE, _CLUSTERS, _TOPICS = 20_000, 40, 12


def _fill(view: View, summary: fastsum.Summary) -> None:
    view.picks = summary.to_arrow().select(["text", "created_at", "count"]).to_pylist()
    view.sample = summary.total


def _thinning(source: Source) -> float:
    """How many times longer than tweets the posts are, if they are. Samples have as many times fewer."""
    texts = source.take(spread(np.arange(len(source)), 500), ["text"])
    return max(1.0, float(texts.nbytes / max(1, len(texts)) / _USUAL_BYTES))


def _samples(views: Sequence[View], source: Source, thinning: float) -> list[pa.Table]:
    """An even sample of each view's posts."""
    times = source.times().cast(pa.int64()).fill_null(np.iinfo(np.int64).max).to_numpy()
    order = np.argsort(times, kind="stable")
    ends = pa.array([end for view in views for end in (view.since, view.until)]).cast(pa.int64())
    samples = [
        spread(order[start:stop], max(_LEAST_SAMPLE, int(_SAMPLES[min(len(view.ancestors), 3) - 1] / thinning)))
        for view, (start, stop) in zip(views, np.searchsorted(times, ends, sorter=order).reshape(-1, 2), strict=True)
    ]
    posts = source.take(np.concatenate(samples), ["text", "created_at", "user"])
    return [posts[start:stop] for start, stop in pairwise(accumulate(map(len, samples), initial=0))]


def summarize_source(views: Sequence[View], source: Source) -> tuple[list[str], fastsum.Stream]:
    """Summarize all posts for the first view, and a sample of its own for each other.

    Return the notes, and a stream of a sample for the topics, shuffled so that early ones have no head start.
    """

    def summarize(view: View, posts: pa.Table) -> None:
        _fill(view, fastsum.summarize(posts, _DEEPER_PICKS))

    (whole, *others), thinning = views, _thinning(source)
    _fill(whole, summary := fastsum.summarize(source, _PICKS))
    whole.total, stream = len(source), fastsum.Stream(_CLUSTERS, horizon=None)
    rows = np.random.default_rng(0).permutation(spread(np.arange(len(source)), int(_TOPIC_SAMPLE / thinning) + 1))
    parts = zip(others, _samples(others, source, thinning), strict=True) if others else ()
    jobs: list[Callable[[], object]] = [partial(stream.update, source.take(rows, ["text"]))]
    jobs += [partial(summarize, *part) for part in parts]
    map_jobs(lambda at: jobs[at](), range(len(jobs)), "Summaries")
    return summary.notes, stream


def summarize_stream(views: Sequence[View], stream: fastsum.Stream) -> None:
    for done, view in enumerate(views):
        report_progress("Summaries", done, len(views))
        _fill(view, stream.summary(_DEEPER_PICKS if done else _PICKS, since=view.since, until=view.until))
    views[0].total = len(stream)


def topics(stream: fastsum.Stream) -> list[dict[str, Any]]:
    """The largest clusters, each with its `size` among a `total`."""
    clusters = stream.clusters().select(["size", "words", "text"]).slice(0, _TOPICS).to_pylist()
    return [{**cluster, "total": len(stream)} for cluster in clusters]
