"""`fastsum demo`."""

import time
from pathlib import Path

import click

import fastsum
from fastsum.cli import options as shared
from fastsum.cli.output import print_text
from fastsum.cli.status import say, working

_WARM_UP = 5000


def _answers(posts: object) -> "tuple[fastsum.Summary, fastsum.Timeline]":
    corpus = fastsum.Corpus(posts)
    summary = fastsum.summarize(corpus)
    summary.to_arrow()
    return summary, fastsum.timeline(corpus)


@click.command()
@click.option("--posts", default=1_000_000, show_default=True, help="How many posts to generate.")
@click.option("-o", "--output", type=Path, help="Also save them to this file, to try other commands on.")
@shared.threads
def demo(posts: int, output: Path | None, threads: int | None) -> None:
    """Summarize a week of synthetic posts, and list its events.

    \b
    Examples:
      fastsum demo
      fastsum demo -o tweets.parquet
    """
    from fastsum.io import write_posts

    say(f"Generating {posts:,} synthetic posts about a week in a made-up city.")
    with working(threads):
        table = fastsum.datasets.generate(posts)
        if output:
            write_posts(table, output)
        _answers(table[:_WARM_UP])  # so that compiling is not timed
        start = time.perf_counter()
        summary, events = _answers(table)
        seconds = time.perf_counter() - start
    ending = f"\nSummarized {posts:,} synthetic posts, and found their events, in {seconds:.1f} s."
    print_text(summary, "", events, ending)
