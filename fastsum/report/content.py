"""The summaries and topics that fill a report's views, from a source of posts or from a stream."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

import fastsum
from fastsum.arrays import Int64s
from fastsum.io import Source
from fastsum.report.views import View
from fastsum.stages import report_progress

_PICKS, _DEEPER_PICKS = 10, 5
_LEAST_SAMPLE, _SAMPLES_TOGETHER = 500, 150_000
_TOPIC_SAMPLE, _CLUSTERS, _TOPICS = 20_000, 40, 12


def _fill(view: View, summary: fastsum.Summary) -> None:
    view.picks = summary.to_arrow().select(["text", "created_at", "count"]).to_pylist()
    view.sample = summary.total


def _spread(rows: Int64s, most: int) -> Int64s:
    """At most `most` of the rows, evenly spaced."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def summarize_source(views: Sequence[View], source: Source) -> list[str]:
    """Summarize all posts for the first view, and an even sample of its own for each other. Return the notes."""
    whole, *others = views
    _fill(whole, summary := fastsum.summarize(source, _PICKS))
    whole.total = summary.total
    if others:
        times = source.times().cast(pa.int64()).fill_null(np.iinfo(np.int64).max).to_numpy()
        order = np.argsort(times, kind="stable")
        ends = pa.array([end for view in others for end in (view.since, view.until)]).cast(pa.int64())
        most = max(_LEAST_SAMPLE, _SAMPLES_TOGETHER // len(others))
        samples = [_spread(order[a:b], most) for a, b in np.searchsorted(times, ends, sorter=order).reshape(-1, 2)]
        posts, start = source.take(np.concatenate(samples), ["text", "created_at", "user"]), 0
        for done, (view, rows) in enumerate(zip(others, samples, strict=True)):
            report_progress("Summaries", done, len(others))
            with fastsum.progress(None):
                _fill(view, fastsum.summarize(posts.slice(start, len(rows)), _DEEPER_PICKS))
            start += len(rows)
    return summary.notes


def summarize_stream(views: Sequence[View], stream: fastsum.Stream) -> None:
    for done, view in enumerate(views):
        report_progress("Summaries", done, len(views))
        _fill(view, stream.summary(_DEEPER_PICKS if done else _PICKS, since=view.since, until=view.until))
    views[0].total = len(stream)


def sample_stream(source: Source) -> fastsum.Stream:
    """A stream of an even sample of the posts, shuffled, so that early topics have no head start."""
    stream, rows = fastsum.Stream(_CLUSTERS, horizon=None), _spread(np.arange(len(source)), _TOPIC_SAMPLE)
    with fastsum.progress(None):
        stream.update(source.take(np.random.default_rng(0).permutation(rows), ["text"]))
    return stream


def topics(stream: fastsum.Stream) -> list[dict[str, Any]]:
    """The largest clusters, each with its `size` among a `total`."""
    clusters = stream.clusters().select(["size", "words", "text"]).slice(0, _TOPICS).to_pylist()
    return [{**cluster, "total": len(stream)} for cluster in clusters]
