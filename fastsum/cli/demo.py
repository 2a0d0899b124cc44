"""`fastsum demo`."""

import time
from pathlib import Path

import click

import fastsum
from fastsum.cli import options as shared
from fastsum.cli.output import print_text
from fastsum.cli.status import say, working


@click.command()
@click.option("--posts", default=1_000_000, show_default=True, help="How many posts to generate.")
@click.option("-o", "--output", type=Path, help="Also save them to this file, to try other commands on.")
@shared.threads
def demo(posts: int, output: Path | None, threads: int | None) -> None:
    """Summarize a week of synthetic posts.

    \b
    Examples:
      fastsum demo
      fastsum demo -o tweets.parquet
    """
    import numpy as np

    from fastsum.io import open_source

    say(f"Generating {posts:,} synthetic posts about a week in a made-up city.")
    with working(threads):
        source = open_source(fastsum.datasets.generate(posts))
        if output:
            source.write(np.arange(posts), output)
        fastsum.summarize(source.take(np.arange(min(posts, 200)))).to_arrow()  # so that compiling is not timed
        start = time.perf_counter()
        summary = fastsum.summarize(source)
        summary.to_arrow()
        seconds = time.perf_counter() - start
    print_text(summary, f"\nSummarized {posts:,} synthetic posts in {seconds:.1f} s.")
