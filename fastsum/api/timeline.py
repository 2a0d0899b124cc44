"""`timeline`, and the result that it shares with `Stream.timeline`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from typing import TypeAlias, Unpack

import pyarrow as pa

from fastsum.api import batch
from fastsum.api.chart import STYLE, round_cuts, text_chart, volume_chart
from fastsum.api.display import Row, Shown, View
from fastsum.api.scope import needed_times
from fastsum.api.summary import Summary
from fastsum.arguments import Moment, duration, time_range, to_datetime, whole_number
from fastsum.arrays import Int64s
from fastsum.errors import InputError
from fastsum.io import ReadOptions, Tweets, open_source
from fastsum.io.schema import no_times
from fastsum.phrasing import clock, counted, span, spell_span
from fastsum.stream.events import choice, paper
from fastsum.stream.events.log import DELAY, EVENT_SCHEMA, SIZES, Event, EventLog, event_table
from fastsum.stream.events.replay import replay
from fastsum.stream.events.volumes import Windows, floor_time

Every: TypeAlias = timedelta | str | None

DETECTORS = ("burst", *paper.THRESHOLDS)
_SECOND = 1_000_000
_SHORTEST = 5 * _SECOND  # for a file, which has time for one more size than a stream
_LONGEST = 366 * 86_400 * _SECOND
_MOST_WINDOWS = 500
_STRETCHES, _SHOWN_WORDS = 7, 6
_MOST_PAPER_WINDOWS, _PAPER_LIMIT = 130, 5000  # each costs a summary
_UNITS = {"w": 7 * 86_400, "d": 86_400, "h": 3600, "m": 60, "s": 1}


@dataclass(frozen=True)
class _History:
    """What a timeline is drawn from."""

    log: EventLog
    summarize: Callable[..., Summary]
    is_live: bool
    rows: Int64s | None = None  # the input's row for each of the log's, if they differ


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
    _history: _History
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
        return _draw(self._history, *self._within(since, until), _size(every), self.detector)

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
        start, stop = (None if end is None else to_datetime(end) for end in log_range(self._history.log, since, until))
        if start is None and self.since is not None:
            start = min(self.since, stop or self.since)
        if stop is None and self.until is not None:
            stop = max(self.until, start or self.until)
        return start, stop


def _spell(size: int) -> str:
    unit = next(unit for unit, seconds in _UNITS.items() if size % (seconds * _SECOND) == 0)
    return f"{size // (_UNITS[unit] * _SECOND)}{unit}"


def _size(every: Every) -> int | None:
    size = duration(every)
    if every is not None and (size is None or not 0 < size <= _LONGEST or size % _SECOND):
        raise InputError(f"every must be whole seconds up to a year, such as 30s, 10m, 6h, 1d or 1w, not {every!r}")
    return size


def _detector(name: str | None) -> str:
    if name is not None and name not in DETECTORS:
        raise InputError(f"there is no detector {name!r}: choose from {', '.join(DETECTORS)}")
    return name or DETECTORS[0]


def log_range(log: EventLog, since: Moment, until: Moment) -> tuple[int | None, int | None]:
    counts_back = duration(since) is not None or duration(until) is not None
    return time_range(since, until, choice.newest_time(log) if counts_back else 0)


def _paper_events(history: _History, detector: str, windows: Windows, size: int) -> list[Event]:
    if len(windows.starts) > _PAPER_LIMIT:
        raise InputError(
            f"the {detector} detector summarizes up to {_PAPER_LIMIT:,} windows, and this range has "
            f"{len(windows.starts):,} of {_spell(size)}: choose a longer every, or a shorter range"
        )
    if history.is_live:
        closed = windows.starts < floor_time(choice.newest_time(history.log), size)
        windows = Windows(windows.starts[closed], windows.posts[closed])

    def summarize(start: int, stop: int) -> pa.Table:
        return history.summarize(k=batch.DEFAULT_K, since=to_datetime(start), until=to_datetime(stop)).to_arrow()

    return paper.paper_events(detector, windows, size, summarize)


def _draw(history: _History, since: Moment, until: Moment, size: int | None, detector: str) -> Timeline:
    log, is_paper, notes = history.log, detector in paper.THRESHOLDS, []
    start, stop = log_range(log, since, until)
    if size is None:
        size = choice.choose_size(log, start, stop, _MOST_PAPER_WINDOWS if is_paper else _MOST_WINDOWS)
    elif size not in log.sizes:
        raise InputError(f"every={_spell(size)} is not kept: choose from {', '.join(map(_spell, log.sizes))}")
    elif size not in choice.kept_sizes(log, start):
        oldest = to_datetime(log.kept_since(size) or 0)
        notes.append(
            f"Windows of {_spell(size)} are kept only from {oldest:%Y-%m-%d %H:%M}; longer ones go further back."
        )

    if is_paper:
        windows = log.volumes.between(size, start, stop)
        events = _paper_events(history, detector, windows, size)
    else:
        events = log.events(size, start, stop)
        if history.rows is not None:
            events = [event._replace(row=int(history.rows[event.row])) for event in events]

    finest = choice.kept_sizes(log, start)[0]
    everything = log.volumes.between(finest, start, stop)
    windows = choice.without_strays(everything, finest)
    total = int(windows.posts.sum())
    if strays := int(everything.posts.sum()) - total:
        notes.append(f"Posts dated far from all the others, and left out of the total and the volume: {strays:,}.")
    if log.volumes.undated:
        notes.append(f"Posts without a time, and so in no window: {log.volumes.undated:,}.")
    if total:
        start, stop = int(windows.starts[0]), int(windows.starts[-1]) + finest
    else:
        notes.append("There are no posts." if start is None and stop is None else "There are no posts in this range.")
    first, last = (None if end is None else to_datetime(end) for end in (start, stop))
    every, volume = timedelta(microseconds=size), partial(choice.chart, windows, finest, log.sizes)
    delay = every if is_paper else DELAY * every
    return Timeline(every, delay, detector, first, last, total, events, volume, history, notes)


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
    size, detector = _size(every), _detector(detector)
    time_range(since, None, 0)  # these refuse a misspelt time before the work
    time_range(None, until, 0)
    source = open_source(tweets, **options)
    times = needed_times(source, "a timeline")
    log, rows = replay(source, times, tuple(sorted({_SHORTEST, *SIZES, size or _SHORTEST})))
    return _draw(_History(log, partial(batch.summarize, source), False, rows), since, until, size, detector)


def stream_timeline(
    log: EventLog,
    summarize: Callable[..., Summary],
    since: Moment = None,
    until: Moment = None,
    every: Every = None,
    detector: str | None = None,
) -> Timeline:
    """The settled events of a stream. `summarize(k=, since=, until=)` summarizes a range of it."""
    if log.volumes.undated and log.volumes.newest is None:
        raise no_times("a timeline")
    return _draw(_History(log, summarize, True), since, until, _size(every), _detector(detector))
