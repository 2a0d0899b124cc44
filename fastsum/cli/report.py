"""`fastsum report`."""

from pathlib import Path
from typing import Any

import click

import fastsum
from fastsum.cli import options as shared
from fastsum.cli.help import Command
from fastsum.cli.status import say, working


@click.command(cls=Command)
@shared.files_or_state
@click.option("-o", "--output", type=Path, default="report.html", show_default=True, help="The page to write.")
@click.option("--title", help="The page's heading.  [default: the file's name, unless --anonymous]")
@click.option("--anonymous", is_flag=True, help="Leave out authors, mentions and links, for a page to publish.")
@shared.using
@shared.narrowing
@shared.reading
@shared.threads
def report(
    tweets: str | list[Path], output: Path, title: str | None, anonymous: bool, threads: int | None, **options: Any
) -> None:
    """Make a page on which to explore stories, topics and words.

    It is one file, which works offline and can be mailed. FILE is as for timeline.

    \b
    Examples:
      fastsum report tweets.parquet -o report.html
      fastsum report tweets.parquet --about masks --timezone Europe/London
      fastsum report news.state --title 'Floods, this winter'
    """
    options = shared.given(options)
    name = "Posts"
    if isinstance(tweets, str) and tweets != "-" and not anonymous:  # a file is often named after an account
        name = Path(tweets).name.lstrip(".").partition(".")[0]
    with working(threads):
        posts = shared.saved_stream(tweets, options, allowed={"using", "since", "until"}) or tweets
        fastsum.report.write(posts, output, title=title or name, anonymous=anonymous, **options)
    say(f"Wrote {output}.")
