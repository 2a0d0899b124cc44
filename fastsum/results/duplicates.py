"""The result of `duplicates`."""

import os
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import whole_number
from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import clock, counted, share
from fastsum.corpus.campaigns import account_pairs
from fastsum.io import Origin
from fastsum.io.columns import numbers
from fastsum.results.display import Row, Shown, View
from fastsum.results.labels import Labels
from fastsum.results.pairs import Pairs, Timing


def _senders(group: dict[str, Any], *, marks_retweets: bool) -> str:
    """Say whether a group is retweets or the same text posted as one's own, and by how many accounts.

    An input that marks no retweets may still have some, so there nothing is claimed to be an account's own.
    """
    retweets = group["retweets"]
    originals = group["count"] - retweets
    if originals <= 1:
        return counted(retweets, "retweet") + (" and the original" if originals else "")
    sentence = f"Posted {originals:,} times"
    if group["authors"] is not None:
        sentence += f" by {counted(group['authors'], 'account')}"
        if marks_retweets and group["authors"] > 1:
            sentence += " as their own"
    if retweets:
        sentence += f", and retweeted {counted(retweets, 'time')}"
    return sentence


def _period(group: dict[str, Any]) -> str:
    if group["first"] is None:
        return ""
    first, last = clock(group["first"]), clock(group["last"])
    times = f"at {first}" if first == last else f"from {first} to {last}"
    return f", {times} {group['last'].tzinfo}"


def _burst(group: dict[str, Any], timing: Timing | None) -> str:
    if timing is None or group["burst"] < 2:
        return ""
    start = group["burst_start"]
    moment = f"{clock(start, timedelta(seconds=1))} {start.tzinfo}"
    return f". {group['burst']:,} accounts {timing.verb()} it {timing.spelled()} from {moment}"


@dataclass(eq=False, repr=False)
class Duplicates(Shown):
    """Groups of near-copies, by size or else by burst. Its length is the number of groups with more than one post."""

    total: int
    """How many posts were compared."""
    threshold: float
    _groups: pa.Table
    _distances: Labels  # by row: how far back the first row of its group is
    _origin: Origin
    _description: str = ""  # which posts these are, as the end of a phrase
    notes: list[str] = field(default_factory=list)
    """What a reader should know about this result."""
    _timing: Timing | None = None
    _listed: int | None = None

    def __len__(self) -> int:
        return len(self.to_arrow())

    def __getstate__(self) -> dict[str, Any]:
        sink = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="zstd")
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
        firsts = self.assign()
        kept = numbers(self._groups["row"])
        keep = firsts == np.arange(len(firsts))
        keep[firsts[kept]] = False
        keep[kept] = True
        return np.flatnonzero(keep)

    def assign(self) -> Int64s:
        """Return for every input row the first row of its group, or -1 if the post was not asked about."""
        distances = self._distances.by_row()
        return np.where(distances < 0, -1, np.arange(len(distances)) - distances)

    def head(self, k: int) -> Self:
        """Return the same result, which prints and tabulates only its first `k` groups."""
        return replace(self, _listed=whole_number("k", k))

    def to_arrow(self) -> pa.Table:
        """Return the groups of more than one post, largest first, or with `within` by their bursts.

        `count` is their posts, of which `retweets` are retweets. `accounts` sent any of them, and `authors` sent one
        that is no retweet. `first` and `last` are times. `text` and `row` are those of the post that `write` keeps.
        `burst` is the most accounts that sent it within the window, which they did from `burst_start`.
        """
        return self._groups.slice(0, self._listed)

    def pairs(self, min_posts: int = 2) -> Pairs:
        """Return the pairs of accounts in which each has `min_posts` posts that the other sent within the window."""
        min_posts = whole_number("min_posts", min_posts)
        timing = self._timing
        if timing is None:
            raise InputError("pairs need a window: call duplicates with one, such as within='1m'")
        pairs = account_pairs(timing.copies, timing.within, min(min_posts, self.total + 1))
        condition = f"{timing.verb()} the same message {timing.spelled()} of each other"
        condition += f", at least {counted(min_posts, 'time')} each, among {self._posts()}"
        return Pairs.of(pairs, timing, self._groups, condition, self.notes)

    def write(self, path: str | os.PathLike[str], format: str | None = None, *, exact: bool = False) -> int:
        """Write the records of `rows` whole, in input order: the posts without their copies.

        CSV cells that a spreadsheet would run as formulas are made safe, unless `exact`.
        Return how many posts were written.
        """
        return self._origin.write(self.rows, path, format, exact=exact)

    def _posts(self) -> str:
        return counted(self.total, "post") + self._description

    def _title(self, view: View) -> str:
        if len(view.rows) == len(self._groups):
            return view.title
        shown = f"{len(view.rows):,} most copied" if self._timing is None else f"first {len(view.rows):,}"
        return f"{view.title} (the {shown} shown)"

    def _view(self, max_rows: int) -> View:
        groups = self.to_arrow().slice(0, max_rows).to_pylist()
        headers = {"count": "posts"}
        if any(group["accounts"] for group in groups):
            headers["accounts"] = "accounts"
        if self._timing is not None:
            headers = {"burst": "burst", **headers}

        marks_retweets = bool(numbers(self._groups["retweets"]).any())
        rows = []
        for group in groups:
            cells = tuple(f"{group[name]:,}" if group[name] else "" for name in headers)
            aside = _senders(group, marks_retweets=marks_retweets) + _period(group) + _burst(group, self._timing)
            rows.append(Row(cells, group["text"], aside))

        title = f"No copies among {self._posts()}"
        if len(self._groups):
            title = f"{self.copies:,} of {self._posts()} ({share(self.copies, self.total)})"
            title += f" {'is a copy' if self.copies == 1 else 'are copies'} of {counted(len(self._groups), 'message')}"
            if self._timing is not None:
                title += f", ranked by the most accounts that {self._timing.verb()} each {self._timing.spelled()}"
        return View(title, (*headers.values(), "message"), rows)
