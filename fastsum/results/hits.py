"""The result of `search`."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import whole_number
from fastsum._util.arrays import Floats, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import clock, counted, readable
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.repeats import Repeats
from fastsum.corpus.scope import Scope
from fastsum.corpus.top_values import top_values
from fastsum.io import Origin
from fastsum.io.columns import integers, numbers
from fastsum.io.messages import held_messages
from fastsum.io.schema import log, no_times
from fastsum.results.display import Row, Shown, View
from fastsum.results.labels import Labels
from fastsum.results.trend import Trend, check_period

_ALWAYS_COUNTED = ("user", "hashtag", "domain")  # a pickle can give these without its input
_LONGEST_NAME = 60


def _trend(scope: Scope) -> Trend:
    scope.corpus.check_times()
    return Trend.of(scope, _zeros(scope), count=1)


def _zeros(scope: Scope) -> Int64s:
    """Return the label 0 for each post, in no memory."""
    return np.broadcast_to(np.int8(0), len(scope))


@dataclass(frozen=True)
class OpenMatches:
    """The posts that a search has found, in their corpus. They are counted when that is asked for."""

    scope: Scope
    searched: Callable[[], Scope]  # gives the posts among which they were sought

    def rows(self) -> Int64s:
        return self.scope.rows_at(np.arange(len(self.scope)))

    def top(self, name: str) -> pa.Table:
        return top_values(self.scope, name)

    def trends(self) -> tuple[Trend, Trend]:
        """Return the times of these posts, and those of the posts that were searched."""
        return _trend(self.scope), _trend(self.searched())

    def __len__(self) -> int:
        return len(self.scope)

    def kept(self) -> "_KeptMatches":
        """Return what a pickle needs in place of the corpus."""
        tops = {}
        trends = None
        with held_messages():
            for name in _ALWAYS_COUNTED:
                with suppress(InputError):  # asking for it will say why
                    tops[name] = self.top(name)
            with suppress(InputError):
                trends = self.trends()
        labels = Labels.of(self.scope, _zeros(self.scope).copy())
        return _KeptMatches(labels, self.scope.repeats, self.scope.corpus.origin, tops, trends)


@dataclass(frozen=True)
class _KeptMatches:
    """What a pickle has of `OpenMatches`. For anything else it opens the input again."""

    labels: Labels
    repeats: Repeats
    origin: Origin
    tops: dict[str, pa.Table]
    counted_trends: tuple[Trend, Trend] | None

    def rows(self) -> Int64s:
        return self.labels.rows(0)

    def top(self, name: str) -> pa.Table:
        if name in self.tops:
            return self.tops[name]
        return top_values(Scope(Corpus.reopen(self.origin), self.rows(), repeats=self.repeats), name)

    def trends(self) -> tuple[Trend, Trend]:
        if self.counted_trends is None:
            raise no_times("a trend")
        return self.counted_trends

    def __len__(self) -> int:
        return len(self.rows())

    def kept(self) -> "_KeptMatches":
        return self


@dataclass(eq=False, repr=False)
class Hits(Shown):
    """The first posts that a search has found. Its length is their number. It can be pickled.

    `write`, `top` and `over_time` are about all the matches, or with `like`, about the listed posts.
    """

    total: int
    """How many posts meet the conditions, listed or not."""
    rows: Int64s
    """The listed posts' row numbers in the input."""
    scores: Floats | None
    """Each listed post's cosine with the text that was sought, if they were chosen by that."""
    _posts: pa.Table
    _matches: OpenMatches | _KeptMatches
    _origin: Origin
    _zone: tzinfo
    title: str
    """What was asked and how many posts match, in one line."""
    notes: list[str] = field(default_factory=list)
    """What a reader should know about this result."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getstate__(self) -> dict[str, Any]:
        # A slice of a table would take all the table's bytes along.
        posts = self._posts.take(integers(np.arange(len(self))))
        return {**vars(self), "_matches": self._matches.kept(), "_posts": posts}

    @property
    def texts(self) -> list[str]:
        """The listed posts' texts, as the source has them."""
        return [text or "" for text in self._posts["text"].to_pylist()]

    def to_arrow(self) -> pa.Table:
        """Return the listed posts with their six columns, their `row`, and their `score` if they have one."""
        scores = pa.nulls(len(self), pa.float64()) if self.scores is None else pa.array(self.scores)
        return self._posts.append_column("row", integers(self.rows)).append_column("score", scores)

    def write(self, path: str | os.PathLike[str], format: str | None = None, *, exact: bool = False) -> int:
        """Write the records of all matches whole, in input order, as Parquet, CSV or JSON Lines by the extension.

        CSV cells that a spreadsheet would run as formulas are made safe, unless `exact`.
        Return how many posts were written.
        """
        return self._origin.write(self._matches.rows(), path, format, exact=exact)

    def top(self, name: str, k: int | None = None) -> pa.Table:
        """Return each "user", "hashtag", "domain" or value of a column with the `count` of its matches, largest first.

        With `k`, only so many rows are given.
        """
        if not isinstance(name, str):
            raise InputError(f"top needs a column's name, 'hashtag' or 'domain', not {name!r:.100}")
        length = None if k is None else whole_number("k", k)
        return self._matches.top(name).slice(0, length)

    def over_time(self, period: str = "day") -> pa.Table:
        """Return the `count` of matches in each "hour", "day", "week", "month", "quarter" or "year".

        The period starts at `time`. `share` is the matches' part of its posts that meet the conditions but `about`.
        """
        check_period(period)
        matched, searched = self._matches.trends()
        undated = len(self._matches) - int(matched.counts.sum())
        if undated and not len(searched.minutes):
            raise no_times("a trend")
        if undated:
            log.warning(f"{counted(undated, 'post')} without a time, and so in no period.")
        every = searched.by_period(period, self._zone, count=1)
        found = matched.by_period(period, self._zone, count=1)
        counts = numbers(found["count"].take(pc.index_in(every["time"], found["time"])))
        totals = numbers(every["count"])
        shares = pa.array(counts / totals.clip(1), mask=totals == 0)
        return pa.table({"time": every["time"], "count": counts, "share": shares})

    def _byline(self, post: dict[str, Any]) -> str:
        parts = []
        if post["created_at"] is not None:
            parts.append(f"{clock(post['created_at'].astimezone(self._zone))} {self._zone}")
        if post["user"]:
            name = readable(post["user"], _LONGEST_NAME)
            parts.append(f"account {name}" if name.isdecimal() else name)
        if post["retweets"]:
            parts.append(counted(post["retweets"], "retweet"))
        return " · ".join(parts)

    def _view(self, max_rows: int) -> View:
        posts = self._posts.slice(0, max_rows).to_pylist()
        rows = [
            Row((str(row),), post["text"] or "", heading=self._byline(post))
            for row, post in zip(self.rows.tolist(), posts, strict=False)
        ]
        return View(self.title, ("row", "post"), rows)
