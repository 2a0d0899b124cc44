"""`fastsum search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fastsum
from fastsum._util.trend_grid import period_label
from fastsum._util.wording import counted, readable, share
from fastsum.cli import options as shared
from fastsum.cli.help import Command
from fastsum.cli.output import print_data, print_text, say_notes
from fastsum.cli.status import say, working

if TYPE_CHECKING:
    import pyarrow as pa

_SHOWN = 10
_LONGEST_VALUE = 80
_BAR = 40


def _print_top(table: "pa.Table", name: str) -> None:
    values, counts = (column.to_pylist() for column in table.columns)
    width = max(len("posts"), len(f"{max(counts, default=0):,}"))
    lines = [
        f"{count:>{width},}  {readable(str(value), _LONGEST_VALUE)}"
        for value, count in zip(values, counts, strict=True)
    ]
    print_text("\n".join(["", f"{'posts':>{width}}  {readable(name)}", *lines]))


def _print_periods(table: "pa.Table", period: str) -> None:
    rows = table.to_pylist()
    highest = max((row["count"] for row in rows), default=0)
    width = max(len("posts"), len(f"{highest:,}"))
    starts = [period_label(row["time"], period) for row in rows]
    start_width = max(map(len, [period, *starts]))
    lines = ["", f"{period:<{start_width}}  {'posts':>{width}}  share"]
    for start, row in zip(starts, rows, strict=True):
        part = "" if row["share"] is None else share(row["share"], 1)
        bar = "█" * round(_BAR * row["count"] / max(highest, 1))
        lines.append(f"{start:<{start_width}}  {row['count']:>{width},}  {part:>5}  {bar}".rstrip())
    print_text("\n".join(lines))


@click.command(cls=Command)
@shared.files
@shared.narrowing
@click.option("--like", metavar="TEXT", help="List the posts that are most like this text.")
@click.option(
    "--sort",
    type=click.Choice(["relevance", "time", "retweets"]),
    help="Which posts come first.  [default: relevance if there are words to go by, or else time]",
)
@click.option("-k", type=click.IntRange(0), help=f"How many posts, or values of --top, to print.  [default: {_SHOWN}]")
@click.option("--top", metavar="COLUMN", help="Print the commonest of user, hashtag, domain or any column instead.")
@click.option("--over-time", type=shared.period, help="Print the counts by period instead.")
@click.option("-o", "--output", type=Path, help="Write all matches to this .parquet, .csv or .jsonl file.")
@shared.output_format
@shared.exact
@shared.reading
@shared.threads
def search(
    tweets: str | list[Path],
    k: int | None,
    top: str | None,
    over_time: str | None,
    output: Path | None,
    format: str,
    exact: bool,
    threads: int | None,
    **options: Any,
) -> None:
    """Count and list the posts that match a search.

    FILE is a file of posts, a folder, a glob, an index or - for standard input.

    \b
    Examples:
      fastsum search tweets.parquet --about 'bridge OR ferry' --sort retweets
      fastsum search tweets.parquet --about 'ferry -is:retweet' --top user
      fastsum search tweets.parquet --about ferry --over-time day --format csv
      fastsum search tweets.parquet --where 'retweets>100' -o popular.csv
      fastsum search tweets.parquet --like 'the night bus is late again'
    """
    if top is not None and over_time:
        raise click.UsageError("Give either --top or --over-time.")
    options = shared.given(options)
    shown = _SHOWN if k is None else k
    lists_posts = top is None and not over_time
    with working(threads):
        shared.check_output(output, tweets)
        hits = fastsum.search(tweets, k=shown if lists_posts or "like" in options else 0, **options)
        say_notes(hits.notes)
        if top is not None:
            table = hits.top(top).slice(0, shown if format == "text" else k)
        else:
            table = hits.over_time(over_time) if over_time else hits.to_arrow()
        if output:
            written = hits.write(output, exact=exact)
            say(f"Wrote {counted(written, 'post')} to {output}.")

    if format != "text":
        say(hits.title)
        print_data(table, format)
    elif top is not None:
        print_text(hits.title)
        _print_top(table, top)
    elif over_time:
        print_text(hits.title)
        _print_periods(table, over_time)
    else:
        print_text(hits)
