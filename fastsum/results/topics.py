"""The result of `topics`."""

import os
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, Protocol, Unpack

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import SECOND, to_datetime, true_or_false, whole_number
from fastsum._util.arrays import Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted, span
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.repeats import Repeats
from fastsum.corpus.rereading import read_like
from fastsum.corpus.scope import Scope
from fastsum.io import Origin, ReadOptions, Tweets
from fastsum.io.schema import no_times
from fastsum.methods.question import Labeller
from fastsum.results.chart import topics_figure
from fastsum.results.display import Row, Shown, View
from fastsum.results.labels import Labels
from fastsum.results.summary import Summary, tally_view, topic_name
from fastsum.results.trend import Trend, check_period

_SPARKLINE = 14
_SUBJECT = pa.struct({"words": pa.list_(pa.string()), "search": pa.string(), "matches": pa.int64()})


class Asker(Protocol):
    """Puts further questions with the options of the first."""

    def summary(self, scope: Scope, k: int) -> Summary: ...

    def topics(self, scope: Scope, k: int | None) -> "Topics": ...


@dataclass(eq=False, repr=False)
class Topics(Shown):
    """Topics, largest first, numbered from 0. It pickles, and needs its input for `summary`, `zoom` and `write`."""

    _quotes: Summary
    _nearest: Labels
    _labeller: Labeller | None
    _trend: Trend
    _zone: tzinfo
    _origin: Origin
    _asker: Asker
    _repeats: Repeats
    _corpus: Corpus | None  # for further questions. A pickle leaves it behind, and opens it again

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_corpus": None}

    def __len__(self) -> int:
        return len(self._quotes)

    @property
    def total(self) -> int:
        """How many posts there are, on these topics or on none."""
        return self._quotes.total

    @property
    def unassigned(self) -> int:
        """How many posts are on no topic."""
        return self._quotes.unassigned

    @property
    def counts(self) -> Int64s:
        """How many posts `assign` gives each topic."""
        return self._quotes.counts

    @property
    def searches(self) -> list[str]:
        """Each topic's search, which joins those of its subjects; "" for the copies of one post."""
        return self._quotes.searches

    @property
    def matches(self) -> Int64s:
        """How many posts each search finds. A post may match several."""
        return self._quotes.matches

    @property
    def words(self) -> list[list[str]]:
        """The words and phrases that tell each topic from the others."""
        return self._quotes.words

    @property
    def notes(self) -> list[str]:
        """What a reader should know about this result."""
        return self._quotes.notes

    def quotes(self) -> Summary:
        """Each topic's best post, with all its columns."""
        return self._quotes

    def to_arrow(self) -> pa.Table:
        """Return a row for each topic.

        It has `topic`, `count`, `words`, its best post's `text` and `row`, a `remark` on repetition, its `name`, its
        `search`, the number of `matches`, and its `subjects`, each with `words`, `search` and `matches`.
        """
        lines = self._quotes._tallied.lines
        names = [topic_name(line.words) or line.remark for line in lines]
        subjects = [[subject._asdict() for subject in line.mentions()] for line in lines]
        table = self._quotes.to_arrow().select(["count", "words", "text", "row", "remark", "search", "matches"])
        table = table.add_column(0, "topic", [np.arange(len(self))])
        table = table.add_column(6, "name", pa.array(names, pa.string()))
        return table.append_column("subjects", pa.array(subjects, pa.list_(_SUBJECT)))

    def assign(self, tweets: Tweets = None, *, nearest: bool = False, **options: Unpack[ReadOptions]) -> Int32s:
        """Return a topic whose search finds each input row, or each of some new posts; -1 for none.

        With `nearest`, a post that no search finds gets the topic that it is most like, unless it is chatter. Other
        keywords are those of `read`.
        """
        nearest = true_or_false("nearest", nearest)
        if tweets is None:
            return self._nearest.by_row() if nearest else self._quotes.assign()
        scope = Scope(read_like(tweets, self._origin, options))
        if self._labeller is None:
            return np.full(len(scope), -1, np.int32)
        labels = self._labeller.label(scope)
        return (self._labeller.widen(scope, labels) if nearest else labels).astype(np.int32)

    def over_time(self, period: str = "day") -> pa.Table:
        """Each topic's `count` and `share` in each "hour", "day", "week", "month", "quarter" or "year"."""
        check_period(period)
        if self.total and not len(self._trend.minutes):
            raise no_times("a trend")
        return self._trend.by_period(period, self._zone, len(self))

    def _scope(self, topic: int) -> Scope:
        if whole_number("topic", topic, 0) >= len(self):
            raise InputError(f"there is no topic {topic}: there are {len(self)}, numbered from 0")
        lines, rows = self._quotes, np.flatnonzero(self.assign() == topic)
        named = f"{lines.description} on {topic_name(self.words[topic]) or f'topic {topic}'}"
        if self._corpus is None:
            self._corpus = Corpus.reopen(self._origin)
        return Scope(self._corpus, rows, lines.since, lines.until, description=named, repeats=self._repeats)

    def summary(self, topic: int, k: int = 10) -> Summary:
        """Summarize the posts on one topic."""
        return self._asker.summary(self._scope(topic), k)

    def zoom(self, topic: int, k: int | None = None) -> "Topics":
        """The subtopics of one topic."""
        return self._asker.topics(self._scope(topic), k)

    def write(self, path: str | os.PathLike[str], format: str | None = None, *, exact: bool = False) -> None:
        """Write every record of the input, with its `topic` (-1 for none) and that one's `topic_words`."""
        labels, names = self.assign(), pa.array([None, *(", ".join(words) for words in self.words)], pa.string())
        labels[self._repeats.rows] = labels[self._repeats.firsts]
        added = pa.table({"topic": labels, "topic_words": names.take(labels + 1)})
        self._origin.write(np.arange(len(labels)), path, format, exact=exact, added=added)

    def _times(self) -> tuple[datetime | None, datetime | None]:
        if not len(self._trend.minutes):
            return None, None
        first, last = (to_datetime(minute * 60 * SECOND).astimezone(self._zone) for minute in self._trend.span())
        return first, last

    def _view(self, most: int) -> View:
        def widened(row: Row, number: str = "", trend: str = "") -> Row:
            figures = (number, *row.figures, trend) if is_dated else (number, *row.figures)
            return row._replace(figures=figures, parts=[widened(part) for part in row.parts])

        lines = self._quotes
        title = f"{counted(len(self), 'topic')} in {counted(self.total, 'post')}{lines.description}"
        view = tally_view(title + span(lines.since, lines.until), lines.texts[:most], lines._tallied, self.total)
        is_dated = bool(len(self._trend.minutes))
        sparklines = self._trend.sparklines(len(self), _SPARKLINE)
        rows = [widened(row, str(at), sparklines[at]) for at, row in enumerate(view.rows)]
        figures = widened(Row(view.header[:-1], ""), trend="trend").figures
        return View(view.title, (*figures, view.header[-1]), rows, view.remainder and widened(view.remainder))

    def _banner(self, width: int) -> list[str]:
        if not len(self._trend.minutes) or not len(self):
            return []
        return [f"A trend is the topic's share of the posts{span(*self._times())}."]

    def _repr_html_(self) -> str:
        return topics_figure(self._trend, self.words, self._zone) + super()._repr_html_()
