"""`fastsum evaluate`."""

import csv
import io
from collections.abc import Callable
from datetime import timedelta
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import fastsum
from fastsum.cli import options as shared
from fastsum.cli.help import Command
from fastsum.cli.output import print_data, print_text
from fastsum.cli.status import say, working

if TYPE_CHECKING:
    import pyarrow as pa

_SUMMARY_METHODS = ("digest", "e-model", "cluster", "lexrank", "dsdr", "random")
_DETECTORS = (None, "summary", "volume", "sum-vol")
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_NARROWING = ("about", "where", "since", "until")


def _read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise fastsum.InputError(f"{path} is not UTF-8 text: save it as that") from None


def _posts(corpus: "fastsum.Corpus", narrowing: dict[str, Any]) -> "pa.Table":
    """Return the posts that are asked about, each once, in the input's order."""
    import numpy as np

    everything = fastsum.subset(corpus, 1.0, method="random", **narrowing)
    if narrowing and not everything.total:
        raise fastsum.InputError(f"there is nothing to evaluate. {everything.notes[-1]}")
    return corpus.take(np.sort(everything.rows))


def _subsets(posts: "pa.Table", plot: Path | None = None, **options: Any) -> "pa.Table":
    from fastsum.evaluate import TopicJudge, average, check_plot, compare
    from fastsum.evaluate import plot as draw

    if plot:
        check_plot(plot)
    judge = TopicJudge(posts, **{name: options.pop(name) for name in ("topics", "sample") if name in options})
    say(f"Judging subsets of {len(judge.posts):,} of the {len(posts):,} posts.")
    if not judge.hashtags:
        say("No hashtag is on enough different posts to measure accuracy.")
    results = compare(judge, **options)
    if plot:
        draw(results, plot)
    return average(results)


def _summaries(
    posts: "pa.Table",
    references: tuple[Path, ...],
    methods: tuple[str, ...] = _SUMMARY_METHODS,
    seeds: int = 3,
    language: str | None = None,
    weights: str | None = None,
) -> "pa.Table":
    import pyarrow as pa

    texts = [_read_text(path) for path in references]
    word_counts, _ = fastsum.vectorize(pa.table({"text": texts}), stop_words=None)
    words = max(1, round(word_counts.sum() / len(texts)))
    records = []
    for method in methods:
        scores = []
        for seed in range(seeds):
            summary = fastsum.summarize(posts, words=words, method=method, weights=weights, seed=seed)
            scores.append(fastsum.evaluate.rouge(summary.texts, texts, language=language))
        record: dict[str, Any] = {"method": method}
        for kind, part in product(scores[0], ("recall", "f")):
            record[f"{kind}_{part}"] = fmean(getattr(score[kind], part) for score in scores)
        records.append(record)
    return pa.Table.from_pylist(records)


def _timelines(posts: "pa.Table", events: Path, within: int = 120) -> "pa.Table":
    import pyarrow as pa

    rows = csv.DictReader(io.StringIO(_read_text(events)))
    if "time" not in (rows.fieldnames or ()):
        raise fastsum.InputError(f"{events} has no column named time: it must be CSV, with a row for each event")
    reference = [row["time"] for row in rows]
    records = []
    for detector in _DETECTORS:
        found = fastsum.timeline(posts, **shared.given({"detector": detector})).to_arrow()["time"].to_pylist()
        score = fastsum.evaluate.timeline_score(found, reference, within=timedelta(seconds=within))
        records.append({"detector": detector or "default", "events": len(found)} | score._asdict())
    return pa.Table.from_pylist(records)


def _cell(record: dict[str, Any], name: str) -> str:
    value = record[name]
    if value is None:
        return "-"
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if name == "ratio":
        return f"{100 * value:g}%"
    spread = record.get(f"{name}_sd")
    return f"{value:.3f}±{spread:.3f}" if spread else f"{value:.3f}"


def _print_table(results: "pa.Table") -> None:
    from rich.table import Column, Table

    first, *others = (name for name in results.column_names if not name.endswith("_sd"))
    columns = (Column(name.replace("_", " "), justify="right") for name in others)
    table = Table(first, *columns, box=None, pad_edge=False)
    for record in results.to_pylist():
        table.add_row(*(_cell(record, name) for name in (first, *others)))
    print_text(table)


class _Evaluation(NamedTuple):
    run: "Callable[..., pa.Table]"
    purpose: str  # as it ends a refusal
    options: set[str]


def _evaluation(options: dict[str, Any]) -> _Evaluation:
    """Return what these options ask to have evaluated."""
    if "events" in options:
        return _Evaluation(_timelines, "with --events", {"events", "within"})
    if "references" in options:
        return _Evaluation(_summaries, "with --reference", {"references", "methods", "seeds", "language", "weights"})
    allowed = {"methods", "ratios", "budget", "weights", "seeds", "topics", "sample", "plot"}
    return _Evaluation(_subsets, "for subsets", allowed)


@click.command(cls=Command)
@shared.files
@click.option("--method", "methods", metavar="NAME", multiple=True, help="Repeat it for each method to compare.")
@click.option("--ratio", "ratios", type=float, multiple=True, help="Likewise.  [default: 0.01, 0.02, 0.04]")
@click.option("--budget", type=click.Choice(["posts", "words"]), help="What a ratio is a share of.  [default: posts]")
@click.option("--weights", type=click.Choice(["social", "followers", "retweets"]), help="Favour posts by this.")
@click.option("--seeds", type=click.IntRange(1), help="How many runs to average.  [default: 3]")
@click.option("--topics", type=int, help="Of the topic models.  [default: 50]")
@click.option("--sample", type=int, help="The most posts to train on.  [default: 50000]")
@click.option("--plot", type=Path, help="Draw quality against ratio to this .png, .svg or .pdf file.")
@click.option("--reference", "references", type=_FILE, multiple=True, help="Score summaries against this text.")
@click.option("--language", metavar="CODE", help="With --reference: drop its stop words and stem, such as en.")
@click.option("--events", type=_FILE, help="Score timelines against the column 'time' of this CSV file.")
@click.option(
    "--within", type=click.IntRange(0, 10**9), metavar="SECONDS", help="With --events: the slack.  [default: 120]"
)
@shared.narrowing
@shared.output_format
@shared.reading
@shared.threads
def evaluate(tweets: str | list[Path], format: str, threads: int | None, **options: Any) -> None:
    """Compare methods and ratios on your own posts.

    It trains a topic model on each subset and on all posts. Divergence (0 to 1, lower is better) is how far their
    topics differ. Accuracy is how well the model groups unseen posts by hashtag, chance is that with the hashtags
    shuffled, and a low p value says that the accuracy differs from that of all posts.

    With --reference it scores summaries of the references' length by ROUGE instead, and with --events, timelines.

    \b
    Examples:
      fastsum evaluate tweets.parquet --plot quality.png
      fastsum evaluate tweets.csv --method topics --method random --ratio 0.05
      fastsum evaluate tweets.csv --reference editor.txt --language en
      fastsum evaluate match.jsonl --events goals.csv
    """
    from fastsum.io import pop_read_options

    options = {name: value for name, value in shared.given(options).items() if value != ()}
    reading = pop_read_options(options)
    narrowing = {name: options.pop(name) for name in _NARROWING if name in options}
    task = _evaluation(options)
    for parameter in evaluate.params:
        if parameter.name in options.keys() - task.options:
            raise click.UsageError(f"{parameter.opts[0]} has no use {task.purpose}.")
    with working(threads):
        posts = _posts(fastsum.Corpus(tweets, **reading), narrowing)
        results = task.run(posts, **options)
    if format == "text":
        _print_table(results)
    else:
        print_data(results, format)
