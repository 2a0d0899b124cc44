"""Every method at every ratio, judged on one sample of posts."""

from collections.abc import Sequence
from itertools import product
from numbers import Real
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import fastsum
from fastsum._util.arguments import whole_number
from fastsum._util.errors import InputError
from fastsum._util.progress import report_progress
from fastsum.evaluate.judge import TopicJudge, TopicScores

METHODS = ("topics", "e-model", "kl", "random")
RATIOS = (0.01, 0.02, 0.04)
WHOLE = "all posts"
_SCHEMA = pa.schema(
    {"method": pa.string(), "ratio": pa.float64(), "seed": pa.int64(), "posts": pa.int64(), "words": pa.int64()}
    | dict.fromkeys(TopicScores._fields, pa.float64())
)


def compare(
    tweets: Any,
    *,
    methods: Sequence[str] = METHODS,
    ratios: Sequence[float] = RATIOS,
    seeds: int = 3,
    budget: Literal["posts", "words"] = "posts",
    weights: str | None = None,
    whole: bool = True,
) -> pa.Table:
    """Return a row for each method, ratio and seed, with the subset's size and its `TopicScores`.

    Args:
        tweets: Any posts, or a `TopicJudge`, which sets the sample and the model and keeps its work between calls.
        seeds: How many times to pick and to train.
        budget: Whether a ratio is a share of the posts or of their words. Long posts gain nothing from the second.
        weights: "social", "followers" or "retweets".
        whole: Add the row "all posts": the whole learnt again from another seed, which is as near as a subset can get.
    """
    if isinstance(methods, str) or isinstance(ratios, Real):
        raise InputError("methods and ratios must be lists: write ['topics'] or [0.02] for one")
    if not all(isinstance(ratio, Real) and 0 < ratio <= 1 for ratio in ratios):
        raise InputError(f"ratios must be above 0 and at most 1, not {ratios!r}: 2% is 0.02")
    if budget not in ("posts", "words"):
        raise InputError(f"budget must be 'posts' or 'words', not {budget!r}")
    runs = list(product(dict.fromkeys(methods), sorted(set(ratios)), range(whole_number("seeds", seeds))))
    judge = tweets if isinstance(tweets, TopicJudge) else TopicJudge(tweets)
    lengths = fastsum.vectorize(judge.posts, stop_words=None)[0].sum(axis=1)

    # All picking comes before the slow training, so that a method's refusal comes early.
    subsets = {}
    for done, (method, ratio, seed) in enumerate(runs):
        report_progress("Picking subsets", done, len(runs))
        size: dict[str, Any] = (
            {"ratio": ratio} if budget == "posts" else {"words": max(1, round(ratio * lengths.sum()))}
        )
        with fastsum.progress(None):
            subsets[method, ratio, seed] = fastsum.subset(
                judge.posts, method=method, weights=weights, seed=seed, **size
            ).rows
    if whole:
        subsets = {(WHOLE, 1.0, 0): np.arange(len(lengths))} | subsets

    records = []
    for (method, ratio, seed), rows in subsets.items():
        values = (method, ratio, seed, len(rows), lengths[rows].sum(), *judge.score(rows, seed))
        records.append(dict(zip(_SCHEMA.names, values, strict=True)))
        report_progress("Scoring subsets", len(records), len(subsets))
    return pa.Table.from_pylist(records, _SCHEMA)


def average(results: pa.Table) -> pa.Table:
    """One row for each method and ratio of `compare`: means over seeds, standard deviations, and the median p-value."""
    records = []
    for key in dict.fromkeys(zip(results["method"].to_pylist(), results["ratio"].to_pylist(), strict=True)):
        runs = results.filter((pc.field("method") == key[0]) & (pc.field("ratio") == key[1]))
        record = {"method": key[0], "ratio": key[1]}
        record |= {name: round(pc.mean(runs[name]).as_py()) for name in ("posts", "words")}
        for name in ("divergence", "accuracy"):
            record |= {name: pc.mean(runs[name]).as_py(), f"{name}_sd": pc.stddev(runs[name], ddof=1).as_py()}
        record |= {"chance": pc.mean(runs["chance"]).as_py(), "p_value": pc.quantile(runs["p_value"])[0].as_py()}
        records.append(record)
    return pa.Table.from_pylist(records)
