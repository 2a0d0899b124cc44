"""The result of `topics`."""

import os
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import Any, Protocol, Unpack

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import true_or_false, whole_number
from fastsum._util.arrays import Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted, readable, span
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.repeats import Repeats
from fastsum.corpus.rereading import read_like
from fastsum.corpus.scope import Scope
from fastsum.corpus.topics_file import OwnTopics, write_topics
from fastsum.io import Origin, ReadOptions, Tweets
from fastsum.io.schema import log, no_times
from fastsum.methods.question import Labeller, Line
from fastsum.results.chart import topics_figure
from fastsum.results.display import Row, Shown, View
from fastsum.results.labels import Labels
from fastsum.results.periods import MINUTE, local
from fastsum.results.summary import Summary, line_name, tally_view
from fastsum.results.trend import Trend, check_period

_SUBJECT = pa.struct({"words": pa.list_(pa.string()), "search": pa.string(), "matches": pa.int64()})
_SUGGESTION = pa.struct({"search": pa.string(), "adds": pa.int64()})
NO_TOPIC = -1


class Asker(Protocol):
    """Puts further questions with the options of the first."""

    def summary(self, scope: Scope, k: int) -> Summary: ...

    def topics(self, scope: Scope, k: int | None) -> "Topics": ...


@dataclass(eq=False, repr=False)
class Topics(Shown):
    """Topics, largest first or in your own order, numbered from 0.

    It pickles, and needs its input for `summary`, `zoom` and `write`.
    """

    _topics: list[Line]
    _quotes: Summary  # of the lines that have a match
    _labels: Labels  # one more than the topic, so that the posts on none differ from the rows that were not asked about
    _nearest: Labels | None  # None for a user's own topics
    _labeller: Labeller | None
    _trend: Trend
    _overlaps: Trend
    _zone: tzinfo
    _origin: Origin
    _asker: Asker
    _repeats: Repeats
    _corpus: Corpus | None  # for further questions. A pickle leaves it behind, and opens it again

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_corpus": None}

    def __len__(self) -> int:
        return len(self._topics)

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
        return np.array([line.labelled for line in self._topics], np.int64)

    @property
    def names(self) -> list[str]:
        """Each topic's name, which no other has: the one that you gave it, or else its first key words."""
        names: dict[str, None] = {}
        for number, name in enumerate(map(line_name, self._topics)):
            names[f"{name} ({number})" if name in names else name] = None
        return list(names)

    @property
    def searches(self) -> list[str]:
        """Each topic's search, which joins those of its subjects; "" for the copies of one post."""
        return [line.search for line in self._topics]

    @property
    def matches(self) -> Int64s:
        """How many posts each search finds. A post may match several."""
        return np.array([line.matches for line in self._topics], np.int64)

    @property
    def words(self) -> list[list[str]]:
        """The words and phrases that tell each topic from the others."""
        return [line.words for line in self._topics]

    @property
    def notes(self) -> list[str]:
        """What a reader should know about this result."""
        return self._quotes.notes

    @property
    def dates(self) -> tuple[date, date] | None:
        """The dates of the first post and the last, if any has a time."""
        if not len(self._trend.minutes):
            return None
        return self._local(self._trend.minutes[0]).date(), self._local(self._trend.minutes[-1]).date()

    def quotes(self) -> Summary:
        """Return each topic's best post, with all its columns. A topic of your own that finds no post is left out."""
        return self._quotes

    def _quoted(self) -> pa.Table:
        """Return each topic's quote with its columns, which are null for a topic without matches."""
        has_quote = self.matches > 0
        return self._quotes.to_arrow().take(pa.array(np.cumsum(has_quote) - 1, mask=~has_quote))

    def to_arrow(self) -> pa.Table:
        """Return a row for each topic.

        It has `topic`, `count`, `words`, its best post's `text` and `row`, a `remark` on repetition, its `name`, its
        `search`, the number of `matches`, and its `subjects`, each with `words`, `search` and `matches`. A topic of
        your own has `suggestions`: each a `search` that it lacks, and how many posts that one `adds`.
        """
        quotes = self._quoted()
        subjects = [[subject._asdict() for subject in line.mentions()] for line in self._topics]
        suggestions = [[word._asdict() for word in line.suggestions] for line in self._topics]
        return pa.table(
            {
                "topic": np.arange(len(self)),
                "count": self.counts,
                "words": pa.array(self.words, pa.list_(pa.string())),
                "text": quotes["text"],
                "row": quotes["row"],
                "remark": pa.array([line.remark for line in self._topics], pa.string()),
                "name": pa.array(self.names, pa.string()),
                "search": pa.array(self.searches, pa.string()),
                "matches": self.matches,
                "subjects": pa.array(subjects, pa.list_(_SUBJECT)),
                "suggestions": pa.array(suggestions, pa.list_(_SUGGESTION)),
            }
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write each topic's name and search to a .toml file, to edit and to give to `using=`.

        They are in the order in which they label posts. The copies of one post have no search, and are left out.
        """
        precedence = dict.fromkeys(self._labeller.topics if self._labeller else [])
        saved = [topic for topic in precedence if topic != NO_TOPIC and self._topics[topic].search]
        if not saved:
            raise InputError(f"there is no topic with a search to save in {os.fspath(path)}")
        if len(saved) < len(self):
            log.warning(
                f"Not saved, as the copies of one post have no search: {counted(len(self) - len(saved), 'topic')}."
            )
        names = self.names
        lines = [self._topics[topic] for topic in saved]
        topics = OwnTopics([names[topic] for topic in saved], [line.search for line in lines])
        comments = [f"{line.matches:,} of {counted(self.total, 'post')}: {', '.join(line.words)}" for line in lines]
        write_topics(path, topics, comments)

    def assign(self, tweets: Tweets = None, *, nearest: bool = False, **options: Unpack[ReadOptions]) -> Int32s:
        """Return a topic whose search finds each input row, or each of some new posts; -1 for none.

        With `nearest`, a post that no search finds gets the topic that it is most like, unless it is chatter. Other
        keywords are those of `read`.
        """
        nearest = true_or_false("nearest", nearest)
        if nearest and self._nearest is None:
            raise InputError("nearest needs fitted topics, and those of using= are only searches: widen the searches")
        if tweets is None and nearest and self._nearest:
            return self._nearest.by_row()
        if tweets is None:
            return (self._labels.by_row() - 1).clip(NO_TOPIC)
        scope = Scope(read_like(tweets, self._origin, options))
        if self._labeller is None:
            return np.full(len(scope), NO_TOPIC, np.int32)
        labels = self._labeller.label(scope)
        return (self._labeller.widen(scope, labels) if nearest else labels).astype(np.int32)

    def over_time(self, period: str = "day") -> pa.Table:
        """Return a row for each topic in each "hour", "day", "week", "month", "quarter" or "year".

        It has the `time` at which the period starts, the `topic`, its `name`, the `count` of its labels, its `matches`,
        the period's `total` of posts, and the matches' `share` of those.
        """
        check_period(period)
        if self.total and not len(self._trend.minutes):
            raise no_times("a trend")
        if self._undated:
            log.warning(f"{counted(self._undated, 'post')} without a time, and so in no period.")
        table = self._trend.by_period(period, self._zone, len(self), self._overlaps)
        return table.add_column(2, "name", pa.array(self.names, pa.string()).take(table["topic"]))

    @property
    def _undated(self) -> int:
        return self.total - int(self._trend.counts.sum())

    def _scope(self, topic: int) -> Scope:
        if whole_number("topic", topic, NO_TOPIC) >= len(self):
            raise InputError(f"there is no topic {topic}: there are {len(self)}, numbered from 0")
        if self._corpus is None:
            self._corpus = Corpus.reopen(self._origin)
        name = "none of the topics" if topic == NO_TOPIC else readable(self.names[topic])
        return Scope(
            self._corpus,
            self._labels.rows(topic + 1),
            self._quotes.since,
            self._quotes.until,
            description=f"{self._quotes.description} on {name}",
            repeats=self._repeats,
        )

    def summary(self, topic: int, k: int = 10) -> Summary:
        """Summarize the posts on one topic, or for -1 those on none."""
        return self._asker.summary(self._scope(topic), k)

    def zoom(self, topic: int, k: int | None = None) -> "Topics":
        """Return the subtopics of one topic, or for -1 the topics of the posts on none."""
        return self._asker.topics(self._scope(topic), k)

    def write(self, path: str | os.PathLike[str], format: str | None = None, *, exact: bool = False) -> None:
        """Write every record of the input, with its `topic` (-1 for none), `topic_name` and `topic_words`."""
        labels = self.assign()
        labels[self._repeats.rows] = labels[self._repeats.firsts]
        names = pa.array([None, *self.names], pa.string())
        words = pa.array([None, *map(", ".join, self.words)], pa.string())
        added = pa.table({"topic": labels, "topic_name": names.take(labels + 1), "topic_words": words.take(labels + 1)})
        self._origin.write(np.arange(len(labels)), path, format, exact=exact, added=added)

    def _local(self, minute: int) -> datetime:
        return local(int(minute) * MINUTE.size, self._zone)

    def _times(self) -> tuple[datetime, datetime]:
        """Return the two ends of the sparklines."""
        start, stop = self._trend.span()
        return self._local(start), self._local(stop)

    def _trend_heading(self) -> str:
        """Return the times of a sparkline's two ends, as precisely as its length calls for."""
        first, end = self._times()
        last = end - timedelta(minutes=1)
        length = last - first
        if length > timedelta(days=300):
            pattern = "%Y-%m"
        elif length > timedelta(days=2):
            pattern = "%d %b"
        else:
            pattern = "%a %H:%M"
        return f"{first:{pattern}} to {last:{pattern}}"

    @property
    def _heading(self) -> str:
        return f"{counted(len(self), 'topic')} in {self._quotes._subject}"

    def _view(self, max_rows: int) -> View:
        is_dated = bool(len(self._trend.minutes))

        def widened(row: Row, number: str = "", trend: str = "") -> Row:
            figures = (number, *row.figures, trend) if is_dated else (number, *row.figures)
            return row._replace(figures=figures, parts=[widened(part) for part in row.parts])

        texts = [text or "" for text in self._quoted()["text"][:max_rows].to_pylist()]
        view = tally_view(self._heading, texts, self._quotes._tallied._replace(lines=self._topics), self.total)
        dates = self._trend_heading() if is_dated else ""
        sparklines = self._trend.sparklines(len(self), len(dates), self._overlaps)
        rows = [widened(row, str(at), sparklines[at]) for at, row in enumerate(view.rows)]
        figures = widened(Row(view.header[:-1], ""), trend=dates).figures
        return View(view.title, (*figures, view.header[-1]), rows, view.remainder and widened(view.remainder))

    def _banner(self, width: int) -> list[str]:
        if not len(self._trend.minutes) or not len(self):
            return []
        undated = [f"It leaves out {counted(self._undated, 'post')} without a time."] if self._undated else []
        return [f"A trend is the topic's share of the posts{span(*self._times())}.", *undated]

    def _repr_html_(self) -> str:
        return topics_figure(self._trend, self.names, self._zone) + super()._repr_html_()
