"""The experiment of Zhuang et al.: what LDA learns from a 2% subset."""

from functools import cache, partial
from statistics import median

import fastsum
from benchmarks.quality.results import mean, spread, table
from fastsum.evaluate import TopicJudge, compare

RATIO, SEEDS, SWEEPS = 0.02, 3, 150
WEIGHTED = ("topics", "digest")
_MEASURES = ("words", "divergence", "accuracy", "chance", "p_value")
_VARIANTS = {
    "posts": {},
    "words": {"budget": "words"},
    "social": {"weights": "social"},
    "fourfold": {"ratios": [4 * RATIO]},
}


def measure(results, path, sample):
    @cache
    def judge():
        return TopicJudge(path, sample=sample, sweeps=SWEEPS)

    def run(**options):
        return (
            compare(judge(), **{"ratios": [RATIO], "seeds": SEEDS, "whole": False} | options)
            .select(_MEASURES)
            .to_pydict()
        )

    def run_whole():
        sizes = {"posts": [len(judge().posts)], "hashtags": [len(judge().hashtags)]}
        return run(methods=[], whole=True) | sizes

    def run_method(method, variant):
        posts = judge().posts
        social = any(posts[name].null_count < len(posts) for name in ("followers", "retweets"))
        return (
            run(methods=[method], **_VARIANTS[variant])
            if social or not (method == "s-model" or variant == "social")
            else {}
        )

    results.measure("subsets", path.stem, "all", "posts", run_whole)
    for method in reversed(fastsum.METHODS):
        for variant in ["posts", "words"] + ["social"] * (method in WEIGHTED) + ["fourfold"] * (method == "random"):
            results.measure("subsets", path.stem, method, variant, run_method, method, variant)


def tables(results, corpora):
    def columns(*titles):
        return [
            "Subset",
            *(f"`{corpus}`: {title}" if title == titles[0] else title for corpus in corpora for title in titles),
        ]

    def row(label, cells, method, variant):
        def get(corpus, measure, in_words=False):
            if in_words and variant != "posts":
                return []
            return results.values("subsets", corpus, method, "words" if in_words else variant, measure)

        return [label, *(cell for corpus in corpora for cell in cells(partial(get, corpus)))]

    def divergence(get):
        return spread(get("divergence")), mean(get("words"), ",.0f"), spread(get("divergence", in_words=True))

    def accuracy(get):
        p_value = f"{median(get('p_value')):.2g}" if get("p_value") else "–"
        return spread(get("accuracy")), mean(get("chance")), p_value, spread(get("accuracy", in_words=True))

    def social(get):
        return spread(get("divergence")), spread(get("accuracy"))

    def size(get):
        return mean(get("posts"), ",.0f"), mean(get("hashtags"), ".0f")

    methods = [(f"`{method}`", method, "posts") for method in fastsum.METHODS]
    scale = [("`random`, 8% of the posts", "random", "fourfold"), ("All posts, another seed", "all", "posts")]
    pairs = [("`e-model`", "e-model", "posts"), ("`e-model`, social (`s-model`)", "s-model", "posts")]
    for method in WEIGHTED:
        pairs += [(f"`{method}`", method, "posts"), (f"`{method}`, social", method, "social")]
    return {
        "sizes": table(["", *columns("posts", "hashtags")[1:]], [row("Sample", size, "all", "posts")]),
        "divergence": table(
            columns("equal posts", "words in them", "equal words"),
            [row(label, divergence, *key) for label, *key in methods + scale],
        ),
        "accuracy": table(
            columns("equal posts", "chance", "p", "equal words"),
            [row(label, accuracy, *key) for label, *key in methods + scale],
        ),
        "social": table(columns("divergence", "accuracy"), [row(label, social, *key) for label, *key in pairs]),
    }
