"""The result of `summarize`, `subset` and `Stream.summary`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Protocol

import pyarrow as pa

from fastsum._util.arrays import Floats, Int32s, Int64s
from fastsum._util.wording import counted, share, span
from fastsum.io import COLUMNS
from fastsum.results.display import Row, Shown, View


class Origin(Protocol):
    """Where a summary's picks came from. All is in the order picked."""

    def posts(self, columns: Sequence[str]) -> pa.Table: ...

    def counts(self) -> Int64s: ...

    def assign(self) -> Int32s: ...

    def write(self, path: str | os.PathLike[str], format: str | None) -> None: ...


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Shown):
    """Picked posts, best first."""

    rows: Int64s
    """Row numbers into the input; for a stream, counts of arrivals."""
    scores: Floats
    """Each pick's gain at its turn, on the method's own scale."""
    method: str
    total: int
    """How many posts were summarized."""
    _origin: Origin
    since: datetime | None = None
    until: datetime | None = None
    """The range that `total` and `counts` cover, where there is one."""
    notes: list[str] = field(default_factory=list)
    """What a reader should know about this result."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def texts(self) -> list[str]:
        """The picks' texts, as the source has them."""
        return [text or "" for text in self._origin.posts(["text"])["text"].to_pylist()]

    @cached_property
    def counts(self) -> Int64s:
        """How many posts each pick stands for, itself included."""
        return self._origin.counts()

    def assign(self) -> Int32s:
        """For every input row, the position in `rows` of the pick that stands for it, or -1."""
        return self._origin.assign()

    def to_arrow(self) -> pa.Table:
        """The picks with their columns, and their `row`, `score` and `count`."""
        table = self._origin.posts(COLUMNS)
        for name, values in (("row", self.rows), ("score", self.scores), ("count", self.counts)):
            table = table.append_column(name, pa.array(values))
        return table

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the picked records whole, in input order, as Parquet, CSV or JSON Lines by the extension."""
        self._origin.write(path, format)

    def _view(self, most: int) -> View:
        picks = zip(self.texts[:most], self.counts.tolist(), strict=False)
        rows = [Row((share(count, self.total), f"{count:,}"), text) for text, count in picks]
        title = f"{len(self):,} of {counted(self.total, 'post')}{span(self.since, self.until)}, by {self.method}"
        return View(title, ("share", "posts", "like this one"), rows)
