"""`timeline`, and the result that it shares with `Stream.timeline`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from typing import Unpack

import pyarrow as pa

from fastsum._util.arguments import SECOND, Moment, time_range, to_datetime, whole_number
from fastsum._util.errors import InputError
from fastsum._util.wording import clock, counted, span, spell_span
from fastsum.api import batch
from fastsum.api.history import Every, History, delay_of, detector_name, window_size
from fastsum.api.narrowing import needed_times
from fastsum.events import choice
from fastsum.events.log import EVENT_SCHEMA, SIZES, Event, event_table
from fastsum.events.replay import replay
from fastsum.events.volumes import Windows
from fastsum.io import ReadOptions, Tweets, open_source
from fastsum.io.schema import no_times
from fastsum.results.chart import STYLE, round_cuts, text_chart, volume_chart
from fastsum.results.display import Row, Shown, View
from fastsum.results.summary import Summary

_STRETCHES, _SHOWN_WORDS = 7, 6
_SHORTEST = 5 * SECOND  # for a file, which has time for one more size than a stream


@dataclass(frozen=True, eq=False, repr=False)
class Timeline(Shown):
    """Events in time order."""

    every: timedelta
    """The window size."""
    delay: timedelta
    """How far past an event's start the posts must have come before a stream reports it."""
    detector: str
    since: datetime | None
    until: datetime | None
    """The range that `total` and `volume()` cover; None if there are no posts to give it an end."""
    total: int
    """How many posts are in the range."""
    _events: list[Event]
    _volume: Callable[[], tuple[Windows, int]]
    _history: History
    notes: list[str] = field(default_factory=list)
    """What a reader should know about this result."""

    def __len__(self) -> int:
        return len(self._events)

    def to_arrow(self) -> pa.Table:
        """A row an event: `time`, `end`, `volume`, key `words`, `score`, and the headline's `text`, `row`, `id`."""
        return event_table(self._events)

    def volume(self) -> pa.Table:
        """The `start`, `end` and `posts` of up to 600 equal windows that cover the range, for a chart."""
        (starts, posts), size = self._volume()
        time = EVENT_SCHEMA.field("time").type
        return pa.table({"start": pa.array(starts, time), "end": pa.array(starts + size, time), "posts": posts})

    def summary(
        self, event: int | None = None, *, k: int = batch.DEFAULT_K, since: Moment = None, until: Moment = None
    ) -> Summary:
        """Summarize an event, numbered from 0, or a range. An end that is left out is the timeline's own."""
        if event is None:
            since, until = self._within(since, until)
        elif since is not None or until is not None:
            raise InputError("give an event's number or a range, not both")
        elif whole_number("event", event, -len(self)) >= len(self):
            raise InputError(f"there is no event {event}: this timeline has {len(self)}, numbered from 0")
        else:
            since, until = map(to_datetime, self._events[event][:2])
        return self._history.summarize(k=k, since=since, until=until)

    def zoom(self, since: Moment = None, until: Moment = None, *, every: Every = None) -> "Timeline":
        """The timeline of another range, at the window size that suits it. An end that is left out stays."""
        return draw(self._history, *self._within(since, until), every, self.detector)

    def stretches(self, most: int = _STRETCHES) -> list[tuple[datetime, datetime]]:
        """Split the range at round times into at most `most` stretches, each a `since` and `until` for `zoom`."""
        return list(pairwise(round_cuts(self.volume(), whole_number("most", most))))

    def chart(
        self, stretches: int = _STRETCHES, links: Sequence[str | None] = (), *, events: bool = True, style: bool = True
    ) -> str:
        """The volume as HTML, labelled by `stretches(stretches)`, with the events marked.

        `links` has a target for each stretch and then each event. A page needs the `style` only once.
        """
        volume, marked = self.volume(), event_table(self._events if events else [])
        cuts = round_cuts(volume, whole_number("stretches", stretches))
        return STYLE * style + volume_chart(volume, marked, cuts, links)

    def _view(self, most: int) -> View:
        rows = [
            Row((clock(to_datetime(e.time), self.every), f"{e.volume:,}"), e.text, ", ".join(e.words[:_SHOWN_WORDS]))
            for e in self._events[:most]
        ]
        title = f"{counted(len(self), 'event')} in {counted(self.total, 'post')}{span(self.since, self.until)}"
        return View(f"{title}, by windows of {spell_span(self.every)}", ("time", "posts", "what happened"), rows)

    def _banner(self, width: int) -> list[str]:
        return text_chart(self.volume(), [to_datetime(event.time) for event in self._events], width)

    def _repr_html_(self) -> str:
        return self.chart() + super()._repr_html_()

    def _within(self, since: Moment, until: Moment) -> tuple[datetime | None, datetime | None]:
        start, stop = (None if end is None else to_datetime(end) for end in self._history.range(since, until))
        if start is None and self.since is not None:
            start = min(self.since, stop or self.since)
        if stop is None and self.until is not None:
            stop = max(self.until, start or self.until)
        return start, stop


def draw(history: History, since: Moment, until: Moment, every: Every, detector: str | None) -> Timeline:
    log, detector, notes = history.log, detector_name(detector), list[str]()
    if log.volumes.undated and log.volumes.newest is None:
        raise no_times("a timeline")
    start, stop = history.range(since, until)
    size = history.size(start, stop, window_size(every), detector, notes)
    events = history.events(start, stop, size, detector, notes)
    windows, finest = history.windows(start, stop, notes)
    if total := int(windows.posts.sum()):
        start, stop = int(windows.starts[0]), int(windows.starts[-1]) + finest
    else:
        notes.append("There are no posts." if start is None and stop is None else "There are no posts in this range.")
    first, last = (None if end is None else to_datetime(end) for end in (start, stop))
    step, volume = timedelta(microseconds=size), partial(choice.chart, windows, finest, log.sizes)
    return Timeline(step, step * delay_of(detector), detector, first, last, total, events, volume, history, notes)


def timeline(
    tweets: Tweets,
    *,
    every: Every = None,
    detector: str | None = None,
    since: Moment = None,
    until: Moment = None,
    **options: Unpack[ReadOptions],
) -> Timeline:
    """Find what happened and when, in posts that may come in any order.

    Args:
        tweets: A path, a glob, a list of `Path`s, or an Arrow, pandas, Polars or DuckDB table. It needs times.
        every: The window size, such as "30s", "6h" or a `timedelta`. By default, the one that suits the range.
        detector: "burst" by default, or Sumblr's "summary", "volume" or "sum-vol".
        since, until: Give the events with since <= time < until. A span such as "6h" counts back from the newest post.

    Other keywords are those of `read`.
    """
    size, detector = window_size(every), detector_name(detector)
    time_range(since, None, int)  # these refuse a misspelt time before the work
    time_range(None, until, int)
    source = open_source(tweets, **options)
    times = needed_times(source, "a timeline")
    log, rows = replay(source, times, tuple(sorted({_SHORTEST, *SIZES, size or _SHORTEST})))
    return draw(History(log, partial(batch.summarize, source), False, rows), since, until, every, detector)
