"""The result of `duplicates`."""

import os
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import whole_number
from fastsum._util.arrays import Int64s
from fastsum._util.wording import clock, counted, share
from fastsum.io import Origin
from fastsum.io.columns import numbers
from fastsum.results.display import Row, Shown, View
from fastsum.results.labels import Labels


def _senders(group: dict[str, Any], marked: bool) -> str:
    """Whether a group is retweets, or the same text posted as one's own, and by how many.

    An input with no post `marked` as a retweet may just not say, so there nothing is claimed to be an account's own.
    """
    own, retweets, authors = group["count"] - group["retweets"], group["retweets"], group["authors"]
    if own <= 1:
        return counted(retweets, "retweet") + (" and the original" if own else "")
    by = "" if authors is None else f" by {counted(authors, 'account')}{' as their own' * (marked and authors > 1)}"
    return f"Posted {own:,} times{by}" + (f", and retweeted {counted(retweets, 'time')}" if retweets else "")


def _period(group: dict[str, Any]) -> str:
    if group["first"] is None:
        return ""
    first, last = clock(group["first"]), clock(group["last"])
    return f", {f'at {first}' if first == last else f'from {first} to {last}'} {group['last'].tzinfo}"


@dataclass(eq=False, repr=False)
class Duplicates(Shown):
    """Groups of near-copies, largest first. Its length is the number of groups with more than one post."""

    total: int
    """How many posts were compared."""
    threshold: float
    _groups: pa.Table
    _distances: Labels  # by row: how far back the first row of its group is
    _origin: Origin
    _description: str = ""  # which posts these are, as the end of a phrase
    notes: list[str] = field(default_factory=list)
    """What a reader should know about this result."""
    _listed: int | None = None

    def __len__(self) -> int:
        return len(self.to_arrow())

    def __getstate__(self) -> dict[str, Any]:
        sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd")
        with pa.ipc.new_stream(sink, self._groups.schema, options=options) as writer:
            writer.write_table(self._groups)
        return {**vars(self), "_groups": sink.getvalue().to_pybytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _groups=pa.ipc.open_stream(state["_groups"]).read_all())

    @property
    def copies(self) -> int:
        """How many posts are not the first of their group."""
        return int(numbers(self._groups["count"]).sum()) - len(self._groups)

    @property
    def rows(self) -> Int64s:
        """One row of each group, lone posts too, rising: the first whole post, or else the fullest retweet."""
        firsts, kept = self.assign(), numbers(self._groups["row"])
        keep = firsts == np.arange(len(firsts))
        keep[firsts[kept]] = False
        keep[kept] = True
        return np.flatnonzero(keep)

    def assign(self) -> Int64s:
        """For every input row, the first row of its group, which may be itself. It is -1 for a post not asked about."""
        distances = self._distances.by_row()
        return np.where(distances < 0, -1, np.arange(len(distances)) - distances)

    def head(self, k: int) -> Self:
        """The same result, which prints and tabulates only its `k` largest groups."""
        return replace(self, _listed=whole_number("k", k))

    def to_arrow(self) -> pa.Table:
        """The groups of more than one post, largest first.

        `count` is their posts, of which `retweets` are retweets. `accounts` sent any of them, and `authors` sent one
        that is no retweet. `first` and `last` are times. `text` and `row` are those of the post that `write` keeps.
        """
        return self._groups.slice(0, self._listed)

    def write(self, path: str | os.PathLike[str], format: str | None = None, *, exact: bool = False) -> None:
        """Write the records of `rows` whole, in input order: the posts without their copies.

        CSV cells that a spreadsheet would run as formulas are made safe, unless `exact`.
        """
        self._origin.write(self.rows, path, format, exact=exact)

    def _title(self, view: View) -> str:
        return view.title + (f" (the {len(view.rows):,} most copied shown)" * (len(view.rows) < len(self._groups)))

    def _view(self, most: int) -> View:
        groups = self.to_arrow().slice(0, most).to_pylist()
        figures = ["count", "accounts"] if any(group["accounts"] for group in groups) else ["count"]
        marked, rows = bool(numbers(self._groups["retweets"]).any()), []
        for group in groups:
            cells = tuple(f"{group[name]:,}" if group[name] else "" for name in figures)
            rows.append(Row(cells, group["text"], _senders(group, marked) + _period(group)))
        posts = counted(self.total, "post") + self._description
        title = f"No copies among {posts}"
        if len(self._groups):
            title = f"{self.copies:,} of {posts} ({share(self.copies, self.total)})"
            title += f" {'is a copy' if self.copies == 1 else 'are copies'} of {counted(len(self._groups), 'message')}"
        return View(title, (*("posts", "accounts")[: len(figures)], "message"), rows)
