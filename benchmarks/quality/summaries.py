"""ROUGE against people's summaries."""

from functools import cache
from statistics import fmean

import pyarrow as pa

import fastsum
from benchmarks.quality.results import spread, table
from fastsum.evaluate import rouge

SEEDS, LEAST_POSTS = 5, 3
METHODS = [method for method in fastsum.METHODS if method != "s-model"]  # the collections have no social counts
_BUDGETS = {"posts": "k", "words": "words"}
_STREAMED = ("digest", "tcv-rank")


def _mean_words(texts):
    return fastsum.vectorize(pa.table({"text": texts}), stop_words=None)[0].sum() / len(texts)


@cache
def topics_of(collection):
    """Each topic's posts, its references and their size. That is their lines, or the posts that they could hold."""
    topics = []
    for folder in sorted(path.parent for path in collection.glob("*/tweets.parquet")):
        posts = fastsum.read(folder / "tweets.parquet")
        references = tuple(path.read_text("utf-8").strip() for path in sorted(folder.glob("reference_*.txt")))
        words, lines = _mean_words(references), fmean(len(reference.splitlines()) for reference in references)
        size = {"k": round(max(lines, words / _mean_words(posts["text"]))), "words": round(words)}
        if size["k"] >= LEAST_POSTS:
            topics.append((posts, references, size))
    return topics


@cache
def rouge_of(texts, references):
    return rouge(texts, references, language="en")


def _run(collection, method, budget):
    def scores(seed):
        for posts, references, size in topics_of(collection):
            if budget in _STREAMED:
                (stream := fastsum.Stream()).update(posts)
                summary = stream.summary(size["k"], method=budget)
            else:
                summary = fastsum.summarize(posts, method=method, seed=seed, **{budget: size[budget]})
            yield rouge_of(tuple(summary.texts), references)

    runs = [list(scores(seed)) for seed in range(SEEDS)]
    return {kind: [fmean(score[kind].f for score in run) for run in runs] for kind in ("rouge1", "rouge2")}


def measure(results, collection):
    for method in reversed(METHODS):
        for variant, budget in _BUDGETS.items():
            results.measure("summaries", collection.name, method, variant, _run, collection, method, budget)
    for method in _STREAMED:
        results.measure("summaries", collection.name, "stream", method, _run, collection, "stream", method)


def tables(results, collections):
    columns = [(name, variant) for name in collections for variant in _BUDGETS]
    header = [
        "Method",
        *(f"`{name}`: equal posts" if variant == "posts" else "equal words" for name, variant in columns),
    ]

    def row(method, kind):
        return [f"`{method}`", *(spread(results.values("summaries", name, method, v, kind)) for name, v in columns)]

    def streamed(method):
        scores = (results.values("summaries", name, "stream", method, "rouge2") for name in collections)
        return [f"`{method}`", *map(spread, scores)]

    return {
        "rouge2": table(header, [row(method, "rouge2") for method in METHODS]),
        "streamed": table(["Method", *(f"`{name}`" for name in collections)], map(streamed, _STREAMED)),
    }
