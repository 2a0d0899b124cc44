"""How results look in a terminal, in `print` and in a notebook. Posts are only ever text."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from io import StringIO
from typing import TYPE_CHECKING, NamedTuple

from fastsum._util.wording import readable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_SHOWN = 20  # rows that `print` and a notebook show
_LONGEST_POST = 1000


class Row(NamedTuple):
    figures: tuple[str, ...]
    text: str
    aside: str = ""  # under the text
    heading: str = ""  # above it
    parts: "Sequence[Row]" = ()  # rows that follow without a gap


class View(NamedTuple):
    title: str
    header: tuple[str, ...]  # the figures' names, then the text's
    rows: list[Row]
    remainder: Row | None = None  # what no row has

    def lines(self) -> list[Row]:
        return [*self.rows, self.remainder] if self.remainder else self.rows

    def all_rows(self) -> list[Row]:
        return [row for line in self.lines() for row in (line, *line.parts)]


def _wrapped(row: Row, widths: list[int], console: "Console") -> Iterator["Text"]:
    from rich.text import Text

    margin = "".join(f"{figure:>{width}}  " for figure, width in zip(row.figures, widths, strict=True))
    pieces = [(readable(row.heading), "bold"), (readable(row.text, _LONGEST_POST), ""), (readable(row.aside), "dim")]
    body = Text("\n").join(Text(text, style) for text, style in pieces if text)
    for line in body.wrap(console, max(20, console.width - len(margin)), overflow="fold"):
        line.rstrip()
        yield Text.assemble((margin, "cyan"), line)
        margin = " " * len(margin)


class Shown(ABC):
    """Gives a result its three looks, from one `View`."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _view(self, max_rows: int) -> View:
        """Return the title, and the first rows."""

    def _banner(self, width: int) -> list[str]:
        """Return the lines that stand between the title and the rows."""
        return []

    def _title(self, view: View) -> str:
        return view.title + (f" (the first {len(view.rows)} shown)" if len(view.rows) < len(self) else "")

    def _lines(self, console: "Console", max_rows: int) -> Iterator["Text"]:
        from rich.text import Text

        view = self._view(max_rows)
        yield Text(self._title(view), "bold")
        yield from (Text(line, "cyan") for line in self._banner(console.width))
        figures = [view.header[:-1], *(row.figures for row in view.all_rows())]
        widths = [max(map(len, column)) for column in zip(*figures, strict=True)]
        for number, line in enumerate(view.lines()):
            yield Text()
            if number == 0:
                yield Text("  ".join(map(str.rjust, view.header, [*widths, 0])), "dim")
            for row in (line, *line.parts):
                yield from _wrapped(row, widths, console)

    def __rich_console__(self, console: "Console", options: object) -> Iterator["Text"]:
        return self._lines(console, len(self))

    def __repr__(self) -> str:
        from rich.console import Console

        return "\n".join(line.plain for line in self._lines(Console(file=StringIO(), width=100), _SHOWN))

    def _repr_html_(self) -> str:
        def line(tag: str, figures: Sequence[str], text: str) -> str:
            cells = "".join(f'<{tag} style="white-space:nowrap">{html.escape(cell)}</{tag}>' for cell in figures)
            return f'<tr>{cells}<{tag} style="text-align:left" dir="auto">{text}</{tag}></tr>'

        def words(row: Row) -> str:
            heading = row.heading and f"<strong>{html.escape(readable(row.heading))}</strong><br>"
            aside = row.aside and f"<br><small>{html.escape(row.aside)}</small>"
            return heading + html.escape(readable(row.text, _LONGEST_POST)) + aside

        view = self._view(_SHOWN)
        head = line("th", view.header[:-1], view.header[-1])
        body = "".join(line("td", row.figures, words(row)) for row in view.all_rows())
        # The classes keep MathJax from reading the text between two dollar signs as a formula.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption style="text-align:left">'
            f"{html.escape(self._title(view))}</caption><thead>{head}</thead><tbody>{body}</tbody></table>"
        )
