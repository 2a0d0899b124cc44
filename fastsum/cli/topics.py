"""`fastsum topics`."""

from pathlib import Path
from typing import Any

import click

import fastsum
from fastsum.cli import options as shared
from fastsum.cli.output import print_data, print_text, say_notes
from fastsum.cli.status import say, working


@click.command()
@shared.files
@click.option("-k", type=int, help="How many topics.  [default: what suits the posts]")
@click.option("--zoom", type=int, metavar="TOPIC", help="Give the subtopics of the topic with this number instead.")
@click.option("--over-time", type=shared.period, help="Print the counts by period.")
@click.option("-o", "--output", type=Path, help="Also write every record, with its topic, to this file.")
@shared.exact
@shared.narrowing
@shared.modelling
@shared.output_format
@shared.reading
@shared.threads
def topics(
    tweets: str | list[Path],
    zoom: int | None,
    over_time: str | None,
    output: Path | None,
    exact: bool,
    format: str,
    threads: int | None,
    **options: Any,
) -> None:
    """List the topics, with their sizes and trends.

    FILE is a file of posts, a folder, a glob, an index, or - for standard input.

    \b
    Examples:
      fastsum topics tweets.parquet
      fastsum topics tweets.parquet -k 30 -o labelled.parquet
      fastsum topics tweets.parquet -k 30 --zoom 3
      fastsum topics tweets.parquet --over-time week --format csv
    """
    options = shared.given(options)
    with working(threads):
        shared.check_output(output, tweets)
        found = fastsum.topics(tweets, **options)
        found = found if zoom is None else found.zoom(zoom)
        table = found.over_time(over_time) if over_time else found.to_arrow()
        if output:
            found.write(output, exact=exact)
            say(f"Wrote the posts and their topics to {output}.")
    say_notes(found.notes)
    if format == "text" and not over_time:
        print_text(found)
    else:
        print_data(table, "csv" if format == "text" else format)
