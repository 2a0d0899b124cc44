"""Results on standard output, as text, JSON or CSV."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from fastsum._util.wording import escape_controls, without_controls
from fastsum.cli.status import say

if TYPE_CHECKING:
    import pyarrow as pa


def json_line(record: dict[str, Any]) -> str:
    def spell(value: Any) -> str:
        return str(value.isoformat() if hasattr(value, "isoformat") else value)

    return escape_controls(json.dumps(record, ensure_ascii=False, default=spell))


def print_data(table: "pa.Table", format: str) -> None:
    """Print a table as a JSON array, a record a line, or as CSV. Both are UTF-8, whatever the locale."""
    if format == "json":
        data = ("[" + ",\n ".join(map(json_line, table.to_pylist())) + "]\n").encode()
    else:
        from fastsum.io import spreadsheet_csv

        data = spreadsheet_csv(table)
        if sys.stdout.isatty():
            data = without_controls(data.decode().replace("\r\n", "\n")).encode()
    click.echo(data, nl=False)


def text_width() -> int:
    """Return how many characters a printed line may have."""
    from rich.console import Console

    return min(Console().width, 110)


def print_text(*parts: object) -> None:
    """Print results, or anything else that Rich renders, wrapped to the terminal. Strings are never markup."""
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, width=text_width())
    with console.capture() as capture:
        for part in parts:
            console.print(part)
    click.echo(capture.get().encode(console.encoding, "replace"), nl=False, color=True)


def say_notes(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        say(note)
