"""`fastsum index`."""

from pathlib import Path
from typing import Any

import click

import fastsum
from fastsum._util.wording import counted
from fastsum.cli import options as shared
from fastsum.cli.help import Command
from fastsum.cli.status import say, working


@click.command(cls=Command)
@shared.files
@click.option("-o", "--output", type=Path, help="The index to write, such as dump.index.")
@click.option("--add-to", type=Path, metavar="INDEX", help="Add to this index what it lacks of FILE, instead.")
@shared.reading
@shared.threads
def index(
    tweets: str | list[Path], output: Path | None, add_to: Path | None, threads: int | None, **options: Any
) -> None:
    """Read posts once, so that later questions are quick.

    FILE is a file of posts, a folder, a glob or - for standard input. The posts need not fit in memory. Every command
    takes the index in place of FILE.

    \b
    Examples:
      fastsum index 'dump/*.jsonl.gz' -o dump.index
      fastsum summarize dump.index --about 'masks OR ppe'
      fastsum index today.jsonl.gz --add-to dump.index
    """
    path = output or add_to
    if path is None or (output and add_to):
        raise click.UsageError("Give either --output for a new index, or --add-to for one that is there.")
    with working(threads):
        corpus = fastsum.Corpus.index(tweets, path, add=path is add_to, **shared.given(options))
    if output:
        say(f"Wrote the index of {counted(len(corpus), 'post')} to {output}.")
