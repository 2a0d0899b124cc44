"""`fastsum summarize` and `fastsum subset`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fastsum
from fastsum._util.trend_grid import group_name
from fastsum._util.wording import readable
from fastsum.cli import options as shared
from fastsum.cli.help import Command
from fastsum.cli.output import print_data, print_text, say_notes
from fastsum.cli.status import say, working

if TYPE_CHECKING:
    import pyarrow as pa

    from fastsum import Summary


_picking = shared.together(
    click.option("--words", type=int, help="A budget in words, instead of posts."),
    click.option(
        "--method",
        metavar="NAME",
        help="To compare with fastsum's own digest and topics: e-model, s-model, tcv-rank, random, unigram, cluster, "
        "kl, svd, lexrank or dsdr.",
    ),
    click.option("--weights", metavar="COLUMN", help="Favour posts by this column, or by 'social' scores."),
    click.option(
        "--by", metavar="COLUMN", help="A result for each value, or each hashtag, hour, day and so on to year."
    ),
    shared.narrowing,
    shared.modelling,
    shared.reading,
    shared.threads,
)


def _groups(result: "Summary | dict[Any, Summary]") -> "dict[Any, Summary]":
    """Return the summaries by their groups. Without --by there is one group, whose key is None."""
    return result if isinstance(result, dict) else {None: result}


def _say_notes(groups: "dict[Any, Summary]") -> None:
    say_notes(note for summary in groups.values() for note in summary.notes)


def _table(groups: "dict[Any, Summary]", by: str | None) -> "pa.Table":
    import pyarrow as pa

    if not groups:
        return pa.table({})
    table = pa.concat_tables(summary.to_arrow() for summary in groups.values())
    if by is None:
        return table
    keys = [key for key, summary in groups.items() for _ in range(len(summary))]
    return table.add_column(0, "group", pa.array(keys))


def _print_groups(groups: "dict[Any, Summary]", by: str | None) -> None:
    parts: list[object] = []
    for key, summary in groups.items():
        if by is not None:
            parts.append(f"\n{by}: {group_name(key, by)}")
        parts.append(summary)
    print_text(*parts)


@click.command(cls=Command)
@shared.files_or_state
@click.option("-k", type=int, help="How many subjects.  [default: 10]")
@shared.using
@_picking
@shared.format_or_markdown
def summarize(tweets: str | list[Path], format: str, tokens: int | None, threads: int | None, **options: Any) -> None:
    """Give the main subjects, each with a count and a post.

    FILE is a file of posts, a folder, a glob, an index, - for standard input, or a stream's state.

    \b
    Examples:
      fastsum summarize tweets.jsonl.gz
      fastsum summarize dump/ -k 5 --by day --since 7d
      fastsum summarize tweets.csv --format markdown --tokens 4000
    """
    shared.check_tokens(tokens, format)
    options = shared.given(options)
    with working(threads):
        stream = shared.saved_stream(tweets, options, allowed={"k", "using", "method", "since", "until"})
        result = fastsum.summarize(tweets, **options) if stream is None else stream.summary(**options)
        groups = _groups(result)
        _say_notes(groups)
        table = _table(groups, options.get("by"))  # some methods count only now, which is part of the work
    if format == "markdown":
        click.echo(fastsum.to_markdown(result, tokens).encode(), nl=False)
    elif format == "text":
        _print_groups(groups, options.get("by"))
    else:
        print_data(table, format)


@click.command(cls=Command)
@shared.files
@click.option("-o", "--output", type=Path, help="Write the records whole to this .parquet, .csv or .jsonl file.")
@shared.exact
@click.option("--ratio", type=float, help="The share of the posts to keep.  [default: 0.02]")
@click.option("-k", type=int, help="How many posts to keep, instead.")
@click.option("--unique", is_flag=True, default=None, help="Keep no near-copy of another kept post, or of a given one.")
@click.option(
    "--threshold", type=float, help="With --unique, the part of their words that copies share.  [default: 0.5]"
)
@click.option("--given", metavar="FILE", multiple=True, help="An earlier batch, to add to. Repeat it for several.")
@_picking
@shared.output_format
def subset(
    tweets: str | list[Path], output: Path | None, exact: bool, format: str, threads: int | None, **options: Any
) -> None:
    """Keep a small data set with the topics of the whole.

    FILE is a file of posts, a folder, a glob or - for standard input. Without -o the posts are printed, one a line.

    \b
    Examples:
      fastsum subset tweets.parquet -o small.parquet
      fastsum subset 'dump/*.jsonl.gz' --ratio 0.05 --by month -o small.jsonl
      fastsum subset tweets.csv -k 500 --format csv -o for-excel.csv
      fastsum subset tweets.csv -k 500 --unique --given batch-1.csv -o batch-2.csv
    """
    import numpy as np

    from fastsum._util.arrays import distinct
    from fastsum.io import pop_read_options

    options = shared.given(options)
    with working(threads):
        earlier = [Path(name) for name in options.pop("given")]
        shared.check_output(output, tweets, earlier)
        if output and format != "text" and format not in output.name.lower():
            raise fastsum.InputError(f"--format {format} does not suit {output}: -o goes by the file's extension")
        reading = pop_read_options(options)
        fastsum.subset([], **options)  # refuses a bad option before the posts are read
        corpus = fastsum.Corpus(tweets, **reading)
        groups = _groups(fastsum.subset(corpus, given=earlier or None, **options))
        _say_notes(groups)
        if output:
            rows = distinct(np.concatenate([np.empty(0, np.int64), *(summary.rows for summary in groups.values())]))
            written = corpus.write(rows, output, "csv" if format == "csv" else None, exact=exact)
            say(f"Wrote {written:,} of {len(corpus):,} posts to {output}.")
            return
    if format == "text":
        lines = (readable(text) + "\n" for summary in groups.values() for text in summary.texts)
        click.echo("".join(lines).encode(), nl=False)
    else:
        print_data(_table(groups, options.get("by")), format)
