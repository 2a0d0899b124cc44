"""`fastsum duplicates`."""

from pathlib import Path
from typing import Any

import click

import fastsum
from fastsum.cli import options as shared
from fastsum.cli.help import Command
from fastsum.cli.output import print_data, print_text, say_notes
from fastsum.cli.status import say, working

_SHOWN = 10


@click.command(cls=Command)
@shared.files
@click.option("-o", "--output", type=Path, help="Write one record of each group to this .parquet, .csv or .jsonl file.")
@click.option("--templates", is_flag=True, help="Also group posts that differ in their numbers or negations.")
@click.option(
    "--threshold", type=float, help="The part of their words that near-copies share.  [default: 0.8; 0.5 for templates]"
)
@click.option("--within", metavar="SPAN", help="Rank groups by the most accounts that posted them within a span: 1m.")
@click.option("--co-retweets", is_flag=True, help="With --within, count the retweets instead of the other posts.")
@click.option("--pairs", is_flag=True, help="With --within, list the accounts that keep sending the same together.")
@click.option(
    "--min-posts", type=click.IntRange(1), help="How many such posts each account of a pair needs.  [default: 2]"
)
@click.option("-k", type=click.IntRange(1), help=f"How many groups to print.  [default: {_SHOWN}; all as json or csv]")
@shared.narrowing
@shared.output_format
@shared.exact
@shared.reading
@shared.threads
def duplicates(
    tweets: str | list[Path],
    output: Path | None,
    pairs: bool,
    min_posts: int | None,
    k: int | None,
    format: str,
    exact: bool,
    threads: int | None,
    **options: Any,
) -> None:
    """Show the most-copied messages, or drop the copies.

    FILE is a file of posts, a folder, a glob, an index or - for standard input.

    \b
    Examples:
      fastsum duplicates tweets.parquet
      fastsum duplicates tweets.csv --templates --format csv > groups.csv
      fastsum duplicates tweets.parquet --within 1m --pairs
      fastsum duplicates 'dump/*.jsonl.gz' -o without-copies.jsonl
    """
    options = shared.given(options)
    if pairs and "within" not in options:
        raise click.UsageError("--pairs needs a window, such as --within 1m.")
    if min_posts and not pairs:
        raise click.UsageError("--min-posts needs --pairs.")
    with working(threads):
        shared.check_output(output, tweets)
        found = fastsum.duplicates(tweets, **options)
        shown = found.pairs(**shared.given({"min_posts": min_posts})) if pairs else found
        say_notes(shown.notes)
        if output:
            written = found.write(output, exact=exact)
            say(f"Wrote {written:,} of {found.total:,} posts to {output}.")
    if format == "text":
        print_text(shown.head(k or _SHOWN))
    else:
        print_data((shown.head(k) if k else shown).to_arrow(), format)
