"""`fastsum timeline` and `fastsum follow`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click

import fastsum
from fastsum._util.wording import readable
from fastsum.cli import options as shared
from fastsum.cli.help import Command
from fastsum.cli.output import json_line, print_data, print_text, say_notes
from fastsum.cli.status import working

_detecting = shared.together(
    click.option("--sensitivity", type=float, help="2 lists more and smaller events, and 0.5 fewer.  [default: 1]"),
    click.option("--every", metavar="SPAN", help="One window size, such as 30s, 10m or 1d.  [default: all that suit]"),
    click.option("--detector", metavar="NAME", help="burst, or Sumblr's summary, volume or sum-vol.  [default: burst]"),
)


@click.command(cls=Command)
@shared.files_or_state
@click.option("-k", type=int, help="List the k that matter most.  [default: those that stand out, up to 20]")
@shared.narrowing
@_detecting
@shared.format_or_markdown
@shared.reading
@shared.threads
def timeline(tweets: str | list[Path], format: str, tokens: int | None, threads: int | None, **options: Any) -> None:
    """List what happened, and when.

    FILE is a file of posts in any order, a folder, a glob, - for standard input, or a stream's state.

    \b
    Examples:
      fastsum timeline tweets.jsonl.gz
      fastsum timeline tweets.parquet -k 50 --about masks
      fastsum timeline tweets.parquet --since 2020-03-23 --until 2020-03-24
      fastsum timeline news.state --since 6h --format json
    """
    shared.check_tokens(tokens, format)
    options = shared.given(options)
    with working(threads):
        allowed = {"k", "since", "until", "sensitivity", "every", "detector"}
        stream = shared.saved_stream(tweets, options, allowed)
        events = fastsum.timeline(tweets, **options) if stream is None else stream.timeline(**options)
    say_notes(events.notes)
    if format == "text":
        print_text(events)
    elif format == "markdown":
        click.echo(fastsum.to_markdown(events, tokens).encode(), nl=False)
    else:
        print_data(events.to_arrow(), format)


@contextmanager
def _stopped_by_signals() -> Iterator[threading.Event]:
    """Yield an event that Ctrl-C and SIGTERM set, so that the work ends between two batches.

    A second Ctrl-C ends it at once.
    """
    stop = threading.Event()

    def handle(number: int, frame: object) -> None:
        if stop.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        threading.Thread(target=stop.set).start()  # the interrupted code may hold the event's lock

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@click.command(cls=Command)
@click.argument("path", metavar="[FILE|-]", default="-")
@click.option("--state", type=Path, required=True, help="The stream's file, which is made if it is not there.")
@_detecting
@click.option("--checkpoint", type=float, metavar="SECONDS", help="How often to save new posts.  [default: 30]")
@click.option("--once", is_flag=True, help="Stop at the end of FILE instead of waiting for more.")
@click.option("--format", type=click.Choice(["text", "json"]), default="text", help="json is an object a line.")
@shared.reading
@shared.threads
def follow(format: str, threads: int | None, **options: Any) -> None:
    """Follow a live stream, and print its events as they happen.

    It reads lines as they arrive, and saves at each checkpoint and on Ctrl-C or SIGTERM. Run again, it takes FILE up
    where the state left it. summarize, timeline and report read the state meanwhile.

    \b
    Examples:
      collector | fastsum follow --state news.state
      fastsum follow capture.jsonl --state news.state --every 10m
    """
    with (
        _stopped_by_signals() as stop,
        working(threads, bar=False),
        closing(fastsum.follow(stop=stop, **shared.given(options))) as events,
    ):
        for event in events:
            posts = f"~{event['volume']:,}" if "estimated" in event else f"{event['volume']:,}"
            line = f"{event['time']:%Y-%m-%d %H:%M:%S}  {posts:>7} posts  {readable(event['text'])}"
            click.echo((json_line(event) if format == "json" else line).encode())
