"""`fastsum topics`."""

from pathlib import Path
from typing import Any

import click

import fastsum
from fastsum._util.trend_grid import TrendGrid, dates_note
from fastsum.cli import options as shared
from fastsum.cli.help import Command
from fastsum.cli.output import print_data, print_text, say_notes, text_width
from fastsum.cli.status import say, working

_MISSED_SUBJECTS = 5


def _check_new_topics_file(path: Path) -> None:
    """A topics file that is there may hold someone's edits, which no fit can bring back."""
    if path.expanduser().exists():
        raise fastsum.InputError(f"{path} is there already, and may have your edits: remove it, or choose another name")


@click.command(cls=Command)
@shared.files
@click.option("-k", type=int, help="Put the subjects in so many groups.  [default: each is a topic]")
@shared.using
@click.option("--save", type=Path, help="Write the topics' names and searches to this new .toml file, to edit.")
@click.option(
    "--zoom",
    type=int,
    metavar="TOPIC",
    help="Give the subtopics of this topic instead, or for -1 those of the posts on none.",
)
@click.option("--over-time", type=shared.period, help="Print each topic's share of the posts by period.")
@click.option("-o", "--output", type=Path, help="Also write every record, with its topic, to this file.")
@shared.exact
@shared.narrowing
@shared.modelling
@shared.format_or_markdown
@shared.reading
@shared.threads
def topics(
    tweets: str | list[Path],
    zoom: int | None,
    over_time: str | None,
    save: Path | None,
    output: Path | None,
    exact: bool,
    format: str,
    tokens: int | None,
    threads: int | None,
    **options: Any,
) -> None:
    """List the topics, with their sizes and trends.

    FILE is a file of posts, a folder, a glob, an index, or - for standard input.

    \b
    Examples:
      fastsum topics tweets.parquet
      fastsum topics tweets.parquet --save topics.toml
      fastsum topics new.parquet --using topics.toml -o labelled.parquet
      fastsum topics tweets.parquet -k 30 --zoom 3
      fastsum topics tweets.parquet --over-time week --format csv
      fastsum topics tweets.parquet --format markdown --tokens 4000
    """
    shared.check_tokens(tokens, format)
    options = shared.given(options)
    with working(threads):
        shared.check_output(output, tweets)
        if save:
            _check_new_topics_file(save)
        found = fastsum.topics(tweets, **options)
        found = found if zoom is None else found.zoom(zoom)
        if format == "markdown":  # whatever can be refused comes before a file is written
            markdown = fastsum.to_markdown(found, tokens, over_time=over_time)
        else:
            table = found.over_time(over_time) if over_time else found.to_arrow()
        if output:
            found.write(output, exact=exact)
            say(f"Wrote the posts and their topics to {output}.")
        if save:
            found.save(save)
            say(f"Saved the topics in {save}. Edit it, and give it to --using.")
        shows_missed = "using" in options and zoom is None and not over_time and format == "text"
        missed: list[object] = []
        if shows_missed and found.unassigned:
            missed = ["\nWhat the list misses, with one post for each subject:", found.summary(-1, k=_MISSED_SUBJECTS)]
    say_notes(found.notes)
    if format == "markdown":
        click.echo(markdown.encode(), nl=False)
    elif format != "text":
        print_data(table, format)
    elif over_time:
        print_text(TrendGrid.of(table.to_pylist(), over_time).text(text_width()))
        if found.dates:
            print_text("", dates_note(*found.dates))
    else:
        print_text(found, *missed)
