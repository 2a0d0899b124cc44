"""The result of `summarize`, `subset` and `Stream.summary`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Floats, Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted, share, span
from fastsum.io import Origin, write_posts
from fastsum.io.columns import integers
from fastsum.results.display import Row, Shown, View
from fastsum.results.labels import Labels

SIMILAR, ON_TOPIC = "similar to this one", "on this topic"


class Tally(NamedTuple):
    """The posts under each pick."""

    counts: Int64s
    labels: Labels | None  # None for a stream, which does not keep its posts
    words: list[list[str]]
    relation: str = SIMILAR  # of the posts to their pick, in a reader's words
    remarks: Sequence[str] = ()  # for each pick: what its posts are instead, or nothing


@dataclass(eq=False, repr=False)
class Summary(Shown):
    """Picked posts, largest topic or best pick first. It holds nothing else of the input, and can be pickled."""

    rows: Int64s
    """Row numbers into the input; for a stream, counts of arrivals."""
    scores: Floats
    """Each pick's gain at its turn, on the method's own scale."""
    method: str
    total: int
    """How many posts were summarized."""
    _posts: pa.Table
    _tally: Tally | Callable[[], Tally]  # counting takes longer than picking a subset, so it may wait for a question
    _origin: Origin | None = None  # None where the six columns are the whole records
    since: datetime | None = None
    until: datetime | None = None
    """The range that `total` and `counts` cover, where there is one."""
    notes: list[str] = field(default_factory=list)
    """What a reader should know about this result."""
    estimated: bool = False
    """Whether `counts` are estimates, as a stream's are."""
    description: str = ""
    """What was asked beside the range, as the title has it."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getstate__(self) -> dict[str, Any]:
        # A slice of a table would take all the table's bytes along.
        return {**vars(self), "_tally": self._tallied, "_posts": self._posts.take(integers(np.arange(len(self))))}

    @property
    def _tallied(self) -> Tally:
        if callable(self._tally):
            self._tally = self._tally()
        return self._tally

    @property
    def texts(self) -> list[str]:
        """The picks' texts, as the source has them."""
        return [text or "" for text in self._posts["text"].to_pylist()]

    @property
    def counts(self) -> Int64s:
        """How many posts are under each pick, itself included."""
        return self._tallied.counts

    @property
    def unassigned(self) -> int:
        """How many posts are under no pick."""
        return max(0, self.total - int(self.counts.sum()))

    @property
    def words(self) -> list[list[str]]:
        """A few key words or phrases for each pick."""
        return self._tallied.words

    @property
    def remarks(self) -> list[str]:
        """For each pick: "" for a topic, or that its posts are copies of it, or a flood from a few accounts."""
        return list(self._tallied.remarks) or [""] * len(self)

    def assign(self) -> Int32s:
        """For every input row, the position in `rows` of the pick that it is counted under, or -1."""
        if (labels := self._tallied.labels) is None:
            raise InputError(
                "a stream does not keep its posts, so it cannot assign them: use the ids that update returns"
            )
        return labels.by_row()

    def to_arrow(self) -> pa.Table:
        """The picks with their columns, and their `row`, `score`, `count`, `words` and `remark`."""
        table = self._posts
        for name, values in (("row", self.rows), ("score", self.scores), ("count", self.counts)):
            table = table.append_column(name, pa.array(values))
        table = table.append_column("words", pa.array(self.words, pa.list_(pa.string())))
        return table.append_column("remark", pa.array(self.remarks, pa.string()))

    def write(self, path: str | os.PathLike[str], format: str | None = None, *, exact: bool = False) -> None:
        """Write the picked records whole, in input order, as Parquet, CSV or JSON Lines by the extension.

        CSV cells that a spreadsheet would run as formulas are made safe, unless `exact`.
        """
        if self._origin is None:
            write_posts(self._posts.take(np.argsort(self.rows)), path, format, exact=exact)
        else:
            self._origin.write(self.rows, path, format, exact=exact)

    def _view(self, most: int) -> View:
        title = f"{len(self):,} of {counted(self.total, 'post')}{self.description}{span(self.since, self.until)}"
        return tally_view(f"{title}, by {self.method}", self.texts[:most], self._tallied, self.total, self.estimated)


def tally_view(title: str, texts: Sequence[str], tally: Tally, total: int, estimated: bool = False) -> View:
    """A line for each of the first picks, and the remainder."""

    def figures(count: int) -> tuple[str, ...]:
        return share(count, total), f"~{count:,}" if estimated else f"{count:,}"

    rows = [
        Row(figures(count), text, heading=remark or ", ".join(words))
        for text, count, words, remark in zip(
            texts, tally.counts.tolist(), tally.words, tally.remarks or repeat(""), strict=False
        )
    ]
    rest = max(0, total - int(tally.counts.sum()))
    others = "On none of these topics" if tally.relation == ON_TOPIC else "Similar to none of these"
    remainder = Row(figures(rest), others) if rest and rows else None
    return View(title, ("share", "posts", tally.relation + " (estimated)" * estimated), rows, remainder)
