"""`fastsum report`."""

from pathlib import Path
from typing import Any

import click

import fastsum
from fastsum.cli import options as shared
from fastsum.cli.status import say, working


@click.command()
@shared.files
@click.option("-o", "--output", type=Path, default="report.html", show_default=True, help="The page to write.")
@click.option("--title", help="The page's heading.  [default: the file's name]")
@shared.reading
@shared.threads
def report(tweets: str | list[Path], output: Path, title: str | None, threads: int | None, **options: Any) -> None:
    """Make a page on which to explore the posts over time.

    It is one file, which works offline and can be mailed. FILE is as for timeline.

    \b
    Examples:
      fastsum report tweets.parquet -o report.html
      fastsum report news.state --title 'Floods, this winter'
    """
    options = shared.given(options)
    name = Path(tweets).name.lstrip(".").partition(".")[0] if isinstance(tweets, str) and tweets != "-" else "Posts"
    with working(threads):
        fastsum.report.write(shared.saved_stream(tweets, options) or tweets, output, title=title or name, **options)
    say(f"Wrote {output}.")
