"""Volumes, stories and summaries: what a timeline is drawn from, for a file or for a stream."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta, tzinfo
from numbers import Real
from typing import Any, NamedTuple, NoReturn, Self, TypeAlias

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import SECOND, Moment, duration, time_range, to_datetime, whole_number
from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import clock, counted, spell_span
from fastsum.api.batch import DEFAULT_K
from fastsum.events import choice, paper
from fastsum.events.calendar import Calendar, busiest_day
from fastsum.events.event import Entry
from fastsum.events.front_page import candidates, in_proportion
from fastsum.events.level import KEPT
from fastsum.events.lives import follow_in_stream
from fastsum.events.log import EventLog
from fastsum.events.ranking import followed, rank_stories
from fastsum.events.rules import RULES
from fastsum.events.stories import Stories
from fastsum.events.volumes import Volumes, Windows, floor_time, without_strays
from fastsum.io import COLUMNS
from fastsum.io.schema import no_times
from fastsum.methods.question import single_lines
from fastsum.results.chart import by_calendar
from fastsum.results.summary import Summary, Tally
from fastsum.results.timeline import Timeline

Every: TypeAlias = timedelta | str | None

DETECTORS = ("burst", *paper.THRESHOLDS)
MOST_PAPER_WINDOWS, _PAPER_LIMIT = 130, 5000  # each costs a summary
_LONGEST = 366 * 86_400 * SECOND
_MOST_SENSITIVE = 1000
_PASSED_SHARE = 0.2


class Wanted(NamedTuple):
    """A call's choice of events, checked."""

    k: int | None
    sensitivity: float | None
    size: int | None
    detector: str

    @classmethod
    def of(
        cls, k: int | None = None, sensitivity: float | None = None, every: Every = None, detector: str | None = None
    ) -> Self:
        size = duration(every)
        if every is not None and (size is None or not 0 < size <= _LONGEST or size % SECOND):
            raise InputError(f"every must be whole seconds up to a year, such as 30s, 10m, 6h, 1d or 1w, not {every!r}")
        if detector is not None and detector not in DETECTORS:
            raise InputError(f"there is no detector {detector!r}: choose from {', '.join(DETECTORS)}")
        if sensitivity is not None:
            if (
                isinstance(sensitivity, bool)
                or not isinstance(sensitivity, Real)
                or not 0 < sensitivity <= _MOST_SENSITIVE
            ):
                raise InputError(f"sensitivity must be above 0 and at most {_MOST_SENSITIVE:,}, not {sensitivity!r}")
            if detector in paper.THRESHOLDS:
                raise InputError(f"the {detector} detector has Sumblr's own threshold, and takes no sensitivity")
        return cls(None if k is None else whole_number("k", k), sensitivity, size, detector or DETECTORS[0])

    @property
    def is_sumblrs(self) -> bool:
        return self.detector in paper.THRESHOLDS

    @property
    def threshold(self) -> float:
        """None applies to `k` alone."""
        return 0 if self.k and not self.sensitivity else RULES.threshold / float(self.sensitivity or 1)

    @property
    def most(self) -> int:
        return self.k or math.ceil(RULES.page * (self.sensitivity or 1))


def _spell(size: int) -> str:
    return spell_span(timedelta(microseconds=size), short=True)


class History(ABC):
    """Times and sizes are in microseconds. Methods add to `notes` what a reader should know."""

    @property
    @abstractmethod
    def timezone(self) -> tzinfo: ...

    @property
    def description(self) -> str:
        """Which posts these are, to follow "12 posts"."""
        return ""

    @abstractmethod
    def volumes(self, size: int | None = None) -> Volumes:
        """Return the counts of posts in windows of several sizes, of which `size` is one."""

    @abstractmethod
    def summarize(self, k: int, since: datetime | None, until: datetime | None) -> Summary: ...

    @abstractmethod
    def _stories(self, sizes: tuple[int, ...], stop: int | None, notes: list[str]) -> Stories:
        """All that were found in windows of these sizes, and perhaps of others."""

    @abstractmethod
    def _posts(self, rows: Int64s) -> pa.Table: ...

    @abstractmethod
    def _summarize_story(self, k: int, entry: Entry) -> Summary: ...

    @abstractmethod
    def _follow(self, entries: Sequence[Entry]) -> list[Entry]:
        """Give each story its search, end, volume and excess."""

    def _first_notes(self, total: int, is_range: bool) -> list[str]:
        return [] if total else [f"There are no posts{' in this range' * is_range}."]

    def _closed(self, windows: Windows, size: int) -> Windows:
        return windows

    def _local(self, time: int) -> datetime:
        return to_datetime(time).astimezone(self.timezone)

    def range(self, since: Moment, until: Moment) -> tuple[int | None, int | None]:
        return time_range(since, until, lambda: self.volumes().now(), self.timezone)

    def rows_of(self, entry: Entry) -> Int64s:
        raise InputError("a stream does not keep all of an event's posts: its summary has the best of them")

    def summarize_entry(self, k: int, entry: Entry) -> Summary:
        if entry.is_story:
            return self._summarize_story(k, entry)
        return self.summarize(k, to_datetime(entry.event.time), to_datetime(entry.event.end))

    def draw(self, since: Moment, until: Moment, **asked: Any) -> Timeline:
        wanted = Wanted.of(**asked)
        volumes = self.volumes(wanted.size)
        if volumes.undated and volumes.newest is None:
            raise no_times("a timeline")
        start, stop = self.range(since, until)
        notes: list[str] = []
        if wanted.is_sumblrs:
            size = wanted.size or choice.choose_size(volumes, start, stop, MOST_PAPER_WINDOWS)
            entries = self.paper_events(wanted.detector, start, stop, size, notes)
            entries = sorted(entries, key=lambda entry: -entry.event.score)[: wanted.k]
        else:
            sizes = (wanted.size,) if wanted.size else choice.story_sizes(volumes, start, stop)
            size = sizes[-1]
            entries = self._front_page(wanted, start, stop, sizes, notes)

        finest = choice.kept_sizes(volumes, start)[0]
        counted_windows = self._windows(volumes, finest, start, stop)
        windows = without_strays(counted_windows, finest)
        total = int(windows.posts.sum())
        strays = int(counted_windows.posts.sum()) - total
        if strays:
            notes.append(f"Posts dated far from all the others, and left out of the total and the volume: {strays:,}.")
        if volumes.undated:
            notes.append(f"Posts without a time, and so in no window: {volumes.undated:,}.")
        notes = self._first_notes(total, start is not None or stop is not None) + notes
        if total:
            start, stop = self._covered(int(windows.starts[0]), int(windows.starts[-1]) + finest, start, stop)

        every = timedelta(microseconds=size)
        return Timeline(
            every=every,
            delay=every * (1 if wanted.is_sumblrs else KEPT),
            detector=wanted.detector,
            since=None if start is None else self._local(start),
            until=None if stop is None else self._local(stop),
            total=total,
            timezone=self.timezone,
            _entries=sorted(entries, key=lambda entry: entry.event.time),
            _bars=choice.chart(windows, finest, volumes.sizes),
            _calendar=by_calendar(windows, finest, self.timezone),
            _questions=self,
            _asked={"k": wanted.k, "sensitivity": wanted.sensitivity},
            _description=self.description,
            notes=notes,
        )

    def _front_page(
        self, wanted: Wanted, start: int | None, stop: int | None, sizes: tuple[int, ...], notes: list[str]
    ) -> list[Entry]:
        """Return the stories that start in a range and matter most, the greatest first."""
        bursts = self._stories(sizes, stop, notes)
        if not len(bursts.records):
            return []
        volumes = self.volumes(wanted.size)
        total = int(volumes.between(sizes[-1], start, stop).posts.sum())
        bursts = in_proportion(bursts, total, RULES)
        records = bursts.records
        is_inside = np.isin(records["size"], sizes)
        is_inside |= np.isin(records["size"], choice.opening_sizes(sizes)) & bursts.are_openings()
        is_inside &= (start is None or records["time"] >= start) & (stop is None or records["time"] < stop)

        finest = choice.kept_sizes(volumes, None)[0]
        windows = without_strays(volumes.between(finest, None, None), finest)
        busiest = busiest_day(volumes.between(finest, start, stop), RULES)
        calendar = Calendar(bursts, windows, busiest, RULES)
        inside = bursts.only(is_inside)
        is_owed = calendar.leads_to_busiest_day(inside.records["time"])
        found = candidates(inside, wanted.most, wanted.threshold, is_owed, self._posts, RULES)
        entries = rank_stories(followed(found, self._follow, calendar), wanted.most, wanted.threshold, calendar, RULES)
        old = [entry.event.time for entry in entries if not entry.is_story]
        if old:
            notes.append(
                f"The events up to {clock(self._local(max(old)))} were found by an earlier release, which counted "
                "all the posts of their time."
            )
        return entries

    def stories(self, start: int | None, stop: int | None, notes: list[str], **asked: Any) -> list[Entry]:
        """Return the entries that `draw` would list, the greatest first."""
        return self._front_page(Wanted.of(**asked), start, stop, choice.story_sizes(self.volumes(), start, stop), notes)

    def _windows(self, volumes: Volumes, size: int, start: int | None, stop: int | None) -> Windows:
        """Return the windows of a range. Those at its ends are whole, unless the posts can be counted again."""
        return volumes.between(size, start, stop)

    def _covered(self, first: int, last: int, start: int | None, stop: int | None) -> tuple[int, int]:
        """Return what a range's `_windows` count, given where they begin and end."""
        return first, last

    def paper_events(
        self, detector: str, start: int | None, stop: int | None, size: int, notes: list[str]
    ) -> list[Entry]:
        volumes = self.volumes(size)
        windows = self._closed(volumes.between(size, start, stop), size)
        if len(windows.starts) > _PAPER_LIMIT:
            raise InputError(
                f"the {detector} detector summarizes up to {_PAPER_LIMIT:,} windows, and this range has "
                f"{len(windows.starts):,} of {_spell(size)}: choose a longer every, or a shorter range"
            )
        if size not in choice.kept_sizes(volumes, start):
            oldest = clock(self._local(volumes.kept_since(size) or 0))
            notes.append(f"Windows of {_spell(size)} are kept only from {oldest}; longer ones go further back.")

        def summarize(start: int, stop: int) -> pa.Table:
            return self.summarize(DEFAULT_K, to_datetime(start), to_datetime(stop)).to_arrow()

        return [Entry(event) for event in paper.paper_events(detector, windows, size, summarize)]


class _Gone:
    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise InputError("this timeline was saved without its stream: load the stream, and ask that")


class StreamHistory(History):
    def __init__(
        self,
        log: Callable[[], EventLog],
        summary: Callable[..., Summary],
        timezone: tzinfo,
        lock: AbstractContextManager[Any],
    ) -> None:
        self._log, self._summary, self._zone, self.lock = log, summary, timezone, lock

    @property
    def log(self) -> EventLog:
        """With all the posts that have come."""
        with self.lock:
            return self._log()

    @property
    def timezone(self) -> tzinfo:
        return self._zone

    def __reduce__(self) -> tuple[Any, ...]:
        return _Gone, ()

    def draw(self, since: Moment, until: Moment, **asked: Any) -> Timeline:
        with self.lock:
            return super().draw(since, until, **asked)

    def range(self, since: Moment, until: Moment) -> tuple[int | None, int | None]:
        with self.lock:
            return super().range(since, until)

    def volumes(self, size: int | None = None) -> Volumes:
        if size is not None and size not in self.log.sizes:
            raise InputError(f"every={_spell(size)} is not kept: choose from {', '.join(map(_spell, self.log.sizes))}")
        return self.log.volumes

    def summarize(self, k: int, since: datetime | None, until: datetime | None) -> Summary:
        return self._summary(k=k, since=since, until=until)

    def _stories(self, sizes: tuple[int, ...], stop: int | None, notes: list[str]) -> Stories:
        if (volumes := self.log.volumes).newest is not None:
            settled = floor_time(volumes.now(), sizes[-1]) - (KEPT - 1) * sizes[-1]
            if stop is None or stop > settled:
                notes.append(
                    f"Events from {clock(self._local(settled))} on are not settled, and some wait for more posts."
                )
            if (passed := self.log.passed(sizes[-1])) > _PASSED_SHARE * volumes.total():
                notes.append(
                    f"Posts that came too far out of time order to count toward events: {passed:,}. "
                    "Sort them, or take the timeline of their file."
                )
        return self.log.stories()

    def _posts(self, rows: Int64s) -> pa.Table:
        return self.log.posts.take(rows)

    def _follow(self, entries: Sequence[Entry]) -> list[Entry]:
        return follow_in_stream(entries, self.log.stories(), RULES)

    def _closed(self, windows: Windows, size: int) -> Windows:
        closed = windows.starts < floor_time(self.log.volumes.now(), size)
        return Windows(windows.starts[closed], windows.posts[closed])

    def _summarize_story(self, k: int, entry: Entry) -> Summary:
        """A stream has kept only the story's best different posts. Each counts itself and its copies."""
        event, story = entry.event, entry.story
        places = np.flatnonzero(story["rows"] >= 0)
        places = places[np.argsort(story["rows"][places] != event.row, kind="stable")]
        rows, order = np.unique(story["rows"][places], return_inverse=True)
        with self.lock:
            posts = self._posts(rows).take(order)
        kept = np.flatnonzero(np.asarray(posts["text"].is_valid()))[:k]
        places, posts = places[kept], posts.take(kept).select(COLUMNS)
        tally = Tally(single_lines(story["copies"][places].astype(np.int64), [[] for _ in kept]))
        note = (
            f"A stream keeps only the best posts of a story: {counted(len(kept), 'post')} here, each with its copies."
        )
        picks = story["rows"][places], story["merits"][places].astype(np.float64)
        ends = self._local(event.time), self._local(event.end)
        return Summary(*picks, "burst", event.volume, posts, tally, None, *ends, [note], entry.is_estimated)
