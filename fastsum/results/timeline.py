"""The result of `timeline` and `Stream.timeline`."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from typing import Any, Protocol

import pyarrow as pa

from fastsum._util.arguments import Moment, to_datetime, whole_number
from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import clock, counted, span
from fastsum.events.event import EVENT_SCHEMA, Entry, event_table
from fastsum.events.volumes import WindowCounts
from fastsum.results.axis import Axis
from fastsum.results.chart import text_chart, timeline_figure
from fastsum.results.display import Row, Shown, View
from fastsum.results.periods import local
from fastsum.results.summary import Summary

_MARKED_EVENTS = 20
_SHOWN_WORDS = 6
_TO_THE_SECOND = timedelta(minutes=10)  # of the longest window


class Questions(Protocol):
    """A timeline's way back to its posts. A file's pickles as an `Origin`, and a stream's as nothing."""

    def range(self, since: Moment, until: Moment) -> tuple[int | None, int | None]: ...
    def draw(self, since: Moment, until: Moment, **wanted: Any) -> "Timeline": ...
    def summarize(self, k: int, since: datetime | None, until: datetime | None) -> Summary: ...
    def summarize_entry(self, k: int, entry: Entry) -> Summary: ...
    def rows_of(self, entry: Entry) -> Int64s: ...


@dataclass(frozen=True, eq=False, repr=False)
class Timeline(Shown):
    """Events in time order. It holds their headlines and no other post, so it can be pickled and kept."""

    every: timedelta
    """The window size; the longest, where stories of several share the list."""
    delay: timedelta
    """How far past an event's start the posts must have come, at most, before a stream reports it."""
    detector: str
    since: datetime | None
    until: datetime | None
    """The range that `total` and `volume()` cover; None if there are no posts to give it an end."""
    total: int
    """How many posts are in the range."""
    timezone: tzinfo
    """Of `since`, `until` and all printed times."""
    _entries: list[Entry]
    _bars: tuple[WindowCounts, int]  # and their size
    _calendar: tuple[Axis, Int64s] | None  # the same volume by calendar periods
    _questions: Questions
    _asked: dict[str, Any]  # what `zoom` keeps
    _description: str = ""
    notes: list[str] = field(default_factory=list)
    """What a reader should know about this result."""

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def estimated(self) -> list[bool]:
        """For each event, whether its `volume` is an estimate, as that of a busy stream's long story is."""
        return [entry.is_estimated for entry in self._entries]

    def to_arrow(self) -> pa.Table:
        """Return each event's `time`, `end`, `volume`, `search`, `excess`, `score`, key `words` and headline.

        The headline is `text`, `row` and `id`. A story's `volume` is what its `search` finds from `time` until `end`.
        """
        return event_table([entry.event for entry in self._entries])

    def volume(self) -> pa.Table:
        """Return the `start`, `end` and `posts` of up to 600 equal windows that cover the range, for a chart."""
        (starts, posts), size = self._bars
        time = EVENT_SCHEMA.field("time").type
        return pa.table({"start": pa.array(starts, time), "end": pa.array(starts + size, time), "posts": posts})

    def summary(self, event: int | None = None, *, k: int = 10, since: Moment = None, until: Moment = None) -> Summary:
        """Summarize an event's own posts, numbered from 0, or a range. An end that is left out is the timeline's."""
        if event is None:
            return self._questions.summarize(k, *self._within(since, until))
        if since is not None or until is not None:
            raise InputError("give an event's number or a range, not both")
        return self._questions.summarize_entry(whole_number("k", k), self._entry(event))

    def rows(self, event: int) -> Int64s:
        """Return the input's rows of an event's own posts, rising. A stream has not kept them."""
        return self._questions.rows_of(self._entry(event))

    def _entry(self, event: int) -> Entry:
        if whole_number("event", event, -len(self)) >= len(self):
            raise InputError(f"there is no event {event}: this timeline has {len(self)}, numbered from 0")
        return self._entries[event]

    def zoom(
        self,
        since: Moment = None,
        until: Moment = None,
        *,
        k: int | None = None,
        sensitivity: float | None = None,
        every: timedelta | str | None = None,
    ) -> "Timeline":
        """Return the timeline of another range, with the smaller stories that it has room for.

        An option that is left out stays as it is in this timeline.
        """
        asked = {"k": k, "sensitivity": sensitivity} if k is not None or sensitivity is not None else self._asked
        return self._questions.draw(*self._within(since, until), every=every, detector=self.detector, **asked)

    def _clock(self, time: int) -> str:
        step = timedelta(seconds=1 if self.every < _TO_THE_SECOND else 60)
        return clock(local(time, self.timezone), step)

    def _row(self, entry: Entry) -> Row:
        event = entry.event
        volume = f"~{event.volume:,}" if entry.is_estimated else f"{event.volume:,}"
        if event.search:
            aside = f"{event.search}, until {self._clock(event.end)}"
        else:
            aside = ", ".join(event.words[:_SHOWN_WORDS])
        return Row((self._clock(event.time), volume), event.text, aside)

    @property
    def _heading(self) -> str:
        posts = counted(self.total, "post") + self._description + span(self.since, self.until)
        return f"{counted(len(self), 'event')} in {posts}"

    def _view(self, max_rows: int) -> View:
        rows = list(map(self._row, self._entries[:max_rows]))
        return View(self._heading, ("time", "posts", "what happened"), rows)

    def _banner(self, width: int) -> list[str]:
        return text_chart(self.volume(), [to_datetime(entry.event.time) for entry in self._entries], width)

    def _repr_html_(self) -> str:
        events = [entry.event for entry in self._entries[:_MARKED_EVENTS]]
        return (timeline_figure(*self._calendar, events) if self._calendar else "") + super()._repr_html_()

    def _within(self, since: Moment, until: Moment) -> tuple[datetime | None, datetime | None]:
        """Return the ends of a range. One that is left out is this timeline's, unless that would pass the other."""
        start, stop = (None if end is None else to_datetime(end) for end in self._questions.range(since, until))
        if start is None and self.since is not None:
            start = min(self.since, stop or self.since)
        if stop is None and self.until is not None:
            stop = max(self.until, start or self.until)
        return start, stop
