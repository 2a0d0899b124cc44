"""`fastsum index`."""

from pathlib import Path
from typing import Any

import click

import fastsum
from fastsum._util.wording import counted
from fastsum.cli import options as shared
from fastsum.cli.status import say, working


@click.command()
@shared.files
@click.option("-o", "--output", type=Path, required=True, help="The index to write, such as dump.index.")
@shared.reading
@shared.threads
def index(tweets: str | list[Path], output: Path, threads: int | None, **options: Any) -> None:
    """Read posts once, so that later questions are quick.

    FILE is a file of posts, a folder, a glob or - for standard input. The posts need not fit in memory. Every command
    takes the index in place of FILE.

    \b
    Examples:
      fastsum index 'dump/*.jsonl.gz' -o dump.index
      fastsum summarize dump.index --about 'masks OR ppe'
    """
    with working(threads):
        corpus = fastsum.Corpus.index(tweets, output, **shared.given(options))
    say(f"Wrote the index of {counted(len(corpus), 'post')} to {output}.")
