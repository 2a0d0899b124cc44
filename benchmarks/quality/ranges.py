"""Sumblr's experiment: a stream's summaries of past ranges, beside summaries that were made of sliding windows."""

import tempfile
from datetime import timedelta
from functools import cache, partial
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow.compute as pc
from scipy.spatial.distance import jensenshannon

import fastsum
from benchmarks.quality.results import mean, spread, table
from fastsum.evaluate import rouge

SEEDS, RANGES, DETAILS = 3, 10, (3, 5, 8)
BASELINES = ("cluster", "lexrank", "dsdr")
HOUR, DAY, WINDOW = timedelta(hours=1), timedelta(days=1), timedelta(days=5)


class Documents:
    def __init__(self, path):
        self.posts = fastsum.read(path)
        self.first, self.last = pc.min_max(self.posts["created_at"]).as_py().values()
        self.ranges, self.stream = cache(self._ranges), cache(self._stream)

    def _ranges(self, seed):
        """Ranges of 1 to 10 days, each with its ends, its references, and its posts' words and their counts."""
        rng, found = np.random.default_rng(seed), []
        while len(found) < RANGES:
            length = int(rng.integers(24, 241)) * HOUR
            since = self.first + int(rng.integers((self.last - self.first - length) // HOUR)) * HOUR
            posts = self.posts.filter((pc.field("created_at") >= since) & (pc.field("created_at") < since + length))
            if len(posts) >= 100:
                references = [fastsum.summarize(posts, method=method, seed=SEEDS).texts for method in BASELINES]
                counts, words = fastsum.vectorize(posts)
                found.append((since, since + length, references, words, counts.sum(axis=0), len(posts)))
        return found

    def _stream(self, detail):
        stream = fastsum.Stream(detail=detail)
        stream.update(self.posts)
        return stream

    def of_window(self, method, since, until):
        """The summary of the window, of those that start a day apart, whose middle is nearest to the range's."""
        start = self.first + round((since + (until - since - WINDOW) / 2 - self.first) / DAY) * DAY
        return fastsum.summarize(self.posts, method=method, since=start, until=start + WINDOW)

    def score(self, summarize):
        def scores(seed):
            for since, until, references, words, counts, total in self.ranges(seed):
                summary = summarize(since=since, until=until)
                own = fastsum.vectorize(summary.texts, vocabulary=words)[0].sum(axis=0)
                divergence = jensenshannon(own, counts, 2) ** 2 if own.any() else 1.0
                overlap = rouge(summary.texts, references, language="en")["rouge1"].f
                yield overlap, divergence, abs(summary.total / total - 1)

        means = [list(map(fmean, zip(*scores(seed), strict=True))) for seed in range(SEEDS)]
        return dict(zip(("rouge1", "divergence", "miscount"), zip(*means, strict=True), strict=True))


def measure(results, path):
    corpus = cache(partial(Documents, path))

    def of_stream(method, detail):
        with tempfile.TemporaryDirectory() as folder:
            corpus().stream(detail).save(state := Path(folder, "state"))
            size = {"megabytes": [state.stat().st_size / 1e6]}
        return corpus().score(partial(corpus().stream(detail).summary, method=method)) | size

    def of_windows(method):
        return corpus().score(partial(corpus().of_window, method))

    def of_all_posts():
        return corpus().score(partial(fastsum.summarize, corpus().posts))

    for method in ("digest", "tcv-rank"):
        for detail in DETAILS:
            results.measure("ranges", path.stem, method, detail, of_stream, method, detail)
    for method in BASELINES:
        results.measure("ranges", path.stem, method, "windows", of_windows, method)
    results.measure("ranges", path.stem, "digest", "all", of_all_posts)


def tables(results, corpora):
    def cells(corpus, method, variant):
        get = partial(results.values, "ranges", corpus, method, variant)
        return (
            spread(get("rouge1")),
            mean(get("divergence")),
            mean(get("miscount"), ".0%"),
            mean(get("megabytes"), ".0f"),
        )

    rows = [(f"Stream, `{m}`, l = {detail}", m, detail) for m in ("digest", "tcv-rank") for detail in DETAILS]
    rows += [(f"Windows, `{method}`", method, "windows") for method in BASELINES]
    rows += [("All posts kept, `digest`", "digest", "all")]
    header = [title for name in corpora for title in (f"`{name}`: ROUGE-1", "divergence", "miscount", "MB")]
    body = [[label, *(cell for corpus in corpora for cell in cells(corpus, *key))] for label, *key in rows]
    return {"ranges": table(["Summary", *header], body)}
