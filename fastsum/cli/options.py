"""The arguments and options that commands share. Each has the name of the API's keyword."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

import fastsum
from fastsum._util.trend_grid import PERIODS

if TYPE_CHECKING:
    from fastsum import Stream

Callback = TypeVar("Callback", bound=Callable[..., Any])


def together(*decorators: Callable[[Any], Any]) -> Callable[[Callback], Callback]:
    """Return one decorator that adds all these options, in this order."""

    def apply(command: Callback) -> Callback:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _tweets(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> str | list[Path]:
    return names[0] if len(names) == 1 else [Path(name) for name in names]


def _posts(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> str | list[Path]:
    """Return the input of a command that needs all the posts, which a stream's state does not have."""
    if len(names) == 1 and fastsum.Stream.is_state(names[0]):
        raise fastsum.InputError(
            f"{names[0]} is a stream's state, which does not keep all its posts: "
            "only summarize, timeline and report read one"
        )
    return _tweets(context, parameter, names)


def _about(context: click.Context, parameter: click.Parameter, searches: tuple[str, ...]) -> str | None:
    """Return one search that finds the posts which match all of these."""
    if not searches:
        return None
    return searches[0] if len(searches) == 1 else " ".join(f"({search})" for search in searches)


def _where(context: click.Context, parameter: click.Parameter, tests: tuple[str, ...]) -> dict[str, Any] | None:
    """Return the tests as `where` takes them.

    A test is split at its first equals sign if it has one, so a column's name may have a < or > in it.
    """
    where: dict[str, dict[str, list[str]]] = {}
    for test in tests:
        parts = re.fullmatch(r"(?s)([^=]*?)([!<>]?=)(.*)", test) or re.fullmatch(r"(?s)(.*?)([<>])(.*)", test)
        if not parts or not parts[1].strip() or parts[3].startswith("="):
            raise click.BadParameter(
                f"{test!r} is not COLUMN=VALUE, such as lang=en, or a comparison in quotes, such as 'retweets>100'."
            )
        name, sign, value = map(str.strip, parts.groups())
        where.setdefault(name, {}).setdefault(sign, []).append(value)
    return where or None


def _stop_words(context: click.Context, parameter: click.Parameter, value: str | None) -> str | list[str] | None:
    if value == "none":
        return []
    if not value or value == "auto":
        return value
    is_language = len(value) <= 2 and "," not in value
    return value if is_language else [word.strip() for word in value.split(",")]


files = click.argument("tweets", metavar="FILE...", nargs=-1, required=True, callback=_posts)
files_or_state = click.argument("tweets", metavar="FILE...", nargs=-1, required=True, callback=_tweets)
threads = click.option("--threads", type=int, help="How many threads to use.  [default: all cores]")
output_format = click.option(
    "--format", type=click.Choice(["text", "json", "csv"]), default="text", help="csv is safe to open in a spreadsheet."
)
format_or_markdown = together(
    click.option(
        "--format",
        type=click.Choice(["text", "markdown", "json", "csv"]),
        default="text",
        help="markdown is for a brief or a language model. csv is safe to open in a spreadsheet.",
    ),
    click.option("--tokens", type=int, metavar="N", help="The most tokens that all the markdown may have."),
)
period = click.Choice(PERIODS)
using = click.option("--using", metavar="FILE", help="Your own topics, from a .toml file that 'topics --save' wrote.")
time_range = together(
    click.option("--since", metavar="TIME", help="From 2020-03-23 or 2020-03-23T20:30, or from 6h before the newest."),
    click.option("--until", metavar="TIME", help="Up to this time, not including it."),
)
narrowing = together(
    click.option(
        "--about",
        metavar="SEARCH",
        multiple=True,
        callback=_about,
        help="""Only posts that match, in X's syntax: 'masks OR #ppe', '"second wave" -is:retweet'.""",
    ),
    click.option(
        "--where",
        metavar="COLUMN=VALUE",
        multiple=True,
        callback=_where,
        help="Only posts with lang=en, lang!=en or 'retweets>100'. Repeat it for more tests, or for either value.",
    ),
    time_range,
)
modelling = together(
    click.option("--contrast", is_flag=True, default=None, help="What these posts say that the others do not."),
    click.option(
        "--stop-words",
        metavar="WORDS",
        callback=_stop_words,
        help="auto, none, a language (es), or a list: auto,ferry.",
    ),
    click.option("--seed", type=int, help="For another sample and other random choices."),
)
reading = together(
    click.option("--text", metavar="COLUMN", help="The posts' column or dotted path, where it cannot be told."),
    click.option("--time", metavar="COLUMN", help="Likewise for their times,"),
    click.option("--id", metavar="COLUMN", help="their ids,"),
    click.option("--user", metavar="COLUMN", help="their authors,"),
    click.option("--followers", metavar="COLUMN", help="their authors' follower counts,"),
    click.option("--retweets", metavar="COLUMN", help="and their retweet counts."),
    click.option("--encoding", metavar="NAME", help="Of a file that is not UTF-8: the one it was saved in."),
    click.option(
        "--encoding-errors",
        type=click.Choice(["strict", "replace", "ignore", "backslashreplace"]),
        help="What to do with bytes that are not in the encoding.  [default: strict]",
    ),
    click.option(
        "--timezone",
        metavar="ZONE",
        help="Of printed times, and of times that name none, such as Europe/London.  [default: UTC]",
    ),
    click.option("--time-format", metavar="FORMAT", help="Of times that are ambiguous, such as '%d/%m/%Y %H:%M'."),
    click.option(
        "--private",
        is_flag=True,
        default=None,
        help="Include posts that the source marks as not public, such as direct messages.",
    ),
)
exact = click.option(
    "--exact", is_flag=True, help="Write CSV cells exactly, even those that a spreadsheet would run as formulas."
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that the user set. The API owns the defaults."""
    return {name: value for name, value in options.items() if value is not None}


def saved_stream(tweets: str | list[Path], options: dict[str, Any], allowed: set[str]) -> "Stream | None":
    """Return the stream that `tweets` names, if it is a state file.

    It takes its zone out of the options, and refuses those that are not `allowed`.
    """
    if not isinstance(tweets, str) or not fastsum.Stream.is_state(tweets):
        return None
    timezone = options.pop("timezone", None)
    refused = options.keys() - allowed
    if refused:
        option = "--" + min(refused).replace("_", "-")
        raise fastsum.InputError(f"{tweets} is a stream's state, which has no use for {option}")
    stream = fastsum.Stream.load(tweets)
    stream.timezone = timezone or stream.timezone
    return stream


def check_tokens(tokens: int | None, format: str) -> None:
    if tokens is not None and format != "markdown":
        raise click.UsageError("--tokens needs --format markdown.")


def check_output(output: Path | None, *inputs: str | list[Path]) -> None:
    """Refuse a bad `output`, if there is one, before any work."""
    import fastsum.io

    if output:
        fastsum.io.check_output(output, *inputs)
