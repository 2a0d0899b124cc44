"""Volumes, stories and summaries: what a timeline is drawn from, for a file or for a stream."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime, timedelta, tzinfo
from numbers import Real
from typing import Any, NamedTuple, Self, TypeAlias

import pyarrow as pa

from fastsum._util.arguments import SECOND, Moment, duration, time_range, to_datetime, whole_number
from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import clock, spell_span
from fastsum.api.batch import DEFAULT_K
from fastsum.events import choice, paper
from fastsum.events.burst_records import Bursts
from fastsum.events.event import Entry
from fastsum.events.level import settling_delay
from fastsum.events.rules import RULES
from fastsum.events.stories import main_stories
from fastsum.events.volumes import Volumes, WindowCounts, without_strays
from fastsum.io.schema import no_times
from fastsum.results.chart import by_calendar
from fastsum.results.summary import Summary
from fastsum.results.timeline import Timeline

Every: TypeAlias = timedelta | str | None

DETECTORS = ("burst", *paper.THRESHOLDS)
# Sumblr's detectors summarize every window, so the default size makes few, and a given one may not make too many.
USUAL_PAPER_WINDOWS = 130
_MAX_PAPER_WINDOWS = 5000
_MAX_WINDOW_SIZE = 366 * 86_400 * SECOND
_MAX_SENSITIVITY = 1000


class Wanted(NamedTuple):
    """Which events a call asks for."""

    k: int | None
    sensitivity: float | None
    size: int | None  # the one window size, if `every` was given
    detector: str

    @classmethod
    def of(
        cls, k: int | None = None, sensitivity: float | None = None, every: Every = None, detector: str | None = None
    ) -> Self:
        """Return a call's arguments in this form, or raise `InputError`."""
        size = duration(every)
        if every is not None and (size is None or not 0 < size <= _MAX_WINDOW_SIZE or size % SECOND):
            raise InputError(f"every must be whole seconds up to a year, such as 30s, 10m, 6h, 1d or 1w, not {every!r}")
        if detector is not None and detector not in DETECTORS:
            raise InputError(f"there is no detector {detector!r}: choose from {', '.join(DETECTORS)}")
        if sensitivity is not None:
            is_number = isinstance(sensitivity, Real) and not isinstance(sensitivity, bool)
            if not (is_number and 0 < sensitivity <= _MAX_SENSITIVITY):
                raise InputError(f"sensitivity must be above 0 and at most {_MAX_SENSITIVITY:,}, not {sensitivity!r}")
            if detector in paper.THRESHOLDS:
                raise InputError(f"the {detector} detector has Sumblr's own threshold, and takes no sensitivity")
        return cls(None if k is None else whole_number("k", k), sensitivity, size, detector or DETECTORS[0])

    @property
    def is_sumblrs(self) -> bool:
        return self.detector in paper.THRESHOLDS

    @property
    def threshold(self) -> float:
        """The score that a story must reach. A call that gives only `k` has no threshold."""
        return 0 if self.k and not self.sensitivity else RULES.threshold / float(self.sensitivity or 1)

    @property
    def max_events(self) -> int:
        return self.k or math.ceil(RULES.page * (self.sensitivity or 1))


def spell_size(size: int) -> str:
    return spell_span(timedelta(microseconds=size), short=True)


class History(ABC):
    """The one way from posts to a timeline. A subclass says only how a corpus or a stream has its posts and bursts.

    Times and sizes are in microseconds. Methods add to `notes` what a reader should know.
    """

    lock: AbstractContextManager[Any] = nullcontext()
    """Held during a question, where the posts may change."""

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
    def summarize(self, k: int, since: datetime | None, until: datetime | None) -> Summary:
        """Return a summary of all the posts in a range."""

    @abstractmethod
    def rows_of(self, entry: Entry) -> Int64s:
        """Return the rows of an event's posts, rising."""

    @abstractmethod
    def _bursts(self, sizes: tuple[int, ...], stop: int | None, notes: list[str]) -> Bursts:
        """Return all the bursts that were found in windows of these sizes, and perhaps of others."""

    @abstractmethod
    def _posts(self, rows: Int64s) -> pa.Table:
        """Return the posts of some rising rows that the bursts name."""

    @abstractmethod
    def _summarize_story(self, k: int, entry: Entry) -> Summary:
        """Return a summary of the posts that a story's search finds."""

    @abstractmethod
    def _follow(self, entries: Sequence[Entry]) -> list[Entry]:
        """Give each story its search, end, volume and excess."""

    def _first_notes(self, total: int, is_range: bool) -> list[str]:
        """Return the notes on the posts as a whole, of which a timeline has `total`."""
        if total:
            return []
        return ["There are no posts in this range." if is_range else "There are no posts."]

    def _open_window(self, size: int) -> int | None:
        """Return the start of the window that may get more posts, if there is one."""
        return None

    def _windows(self, volumes: Volumes, size: int, start: int | None, stop: int | None) -> WindowCounts:
        """Return the windows of a range. Those at its ends are whole, unless the posts can be counted again."""
        return volumes.between(size, start, stop)

    def _covered(self, first: int, last: int, start: int | None, stop: int | None) -> tuple[int, int]:
        """Return what a range's `_windows` count, given where they begin and end."""
        return first, last

    def _local(self, time: int) -> datetime:
        return to_datetime(time).astimezone(self.timezone)

    def range(self, since: Moment, until: Moment) -> tuple[int | None, int | None]:
        """Return the ends of a range in microseconds. A span counts back from the newest post."""
        with self.lock:
            return time_range(since, until, lambda: self.volumes().now(), self.timezone)

    def summarize_entry(self, k: int, entry: Entry) -> Summary:
        if entry.is_story:
            return self._summarize_story(k, entry)
        return self.summarize(k, to_datetime(entry.event.time), to_datetime(entry.event.end))

    def draw(self, since: Moment, until: Moment, **asked: Any) -> Timeline:
        """Return the timeline of a range. The keywords are those of `Wanted.of`."""
        with self.lock:
            return self._draw(Wanted.of(**asked), since, until)

    def _draw(self, wanted: Wanted, since: Moment, until: Moment) -> Timeline:
        volumes = self.volumes(wanted.size)
        if volumes.undated and volumes.newest is None:
            raise no_times("a timeline")
        start, stop = self.range(since, until)
        notes: list[str] = []
        if wanted.is_sumblrs:
            size = wanted.size or choice.choose_size(volumes, start, stop, USUAL_PAPER_WINDOWS)
            entries = self.paper_events(wanted.detector, start, stop, size=size, notes=notes)
            entries = sorted(entries, key=lambda entry: -entry.event.score)[: wanted.k]
        else:
            sizes = (wanted.size,) if wanted.size else choice.story_sizes(volumes, start, stop)
            size = sizes[-1]
            entries = self._front_page(wanted, start, stop, sizes=sizes, notes=notes)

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
            delay=every if wanted.is_sumblrs else timedelta(microseconds=settling_delay(size)),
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
        self, wanted: Wanted, start: int | None, stop: int | None, *, sizes: tuple[int, ...], notes: list[str]
    ) -> list[Entry]:
        """Return the stories that start in a range and matter most, the greatest first."""
        bursts = self._bursts(sizes, stop, notes)
        entries = main_stories(
            bursts,
            self.volumes(wanted.size),
            sizes=sizes,
            since=start,
            until=stop,
            k=wanted.max_events,
            min_score=wanted.threshold,
            posts_of=self._posts,
            follow=self._follow,
            rules=RULES,
        )
        inherited_times = [entry.event.time for entry in entries if not entry.is_story]
        if inherited_times:
            notes.append(
                f"The events up to {clock(self._local(max(inherited_times)))} were found by an earlier release, "
                "which counted all the posts of their time."
            )
        return entries

    def stories(self, start: int | None, stop: int | None, notes: list[str], **asked: Any) -> list[Entry]:
        """Return the entries that `draw` would list, the greatest first."""
        sizes = choice.story_sizes(self.volumes(), start, stop)
        return self._front_page(Wanted.of(**asked), start, stop, sizes=sizes, notes=notes)

    def paper_events(
        self, detector: str, start: int | None, stop: int | None, *, size: int, notes: list[str]
    ) -> list[Entry]:
        """Return the events that one of Sumblr's detectors finds in the closed windows of a range."""
        volumes = self.volumes(size)
        windows = volumes.between(size, start, stop)
        open_window = self._open_window(size)
        if open_window is not None:
            is_closed = windows.starts < open_window
            windows = WindowCounts(windows.starts[is_closed], windows.posts[is_closed])
        if len(windows.starts) > _MAX_PAPER_WINDOWS:
            raise InputError(
                f"the {detector} detector summarizes up to {_MAX_PAPER_WINDOWS:,} windows, and this range has "
                f"{len(windows.starts):,} of {spell_size(size)}: choose a longer every, or a shorter range"
            )
        if size not in choice.kept_sizes(volumes, start):
            oldest = clock(self._local(volumes.kept_since(size) or 0))
            notes.append(f"Windows of {spell_size(size)} are kept only from {oldest}; longer ones go further back.")

        def summarize(start: int, stop: int) -> pa.Table:
            return self.summarize(DEFAULT_K, to_datetime(start), to_datetime(stop)).to_arrow()

        return [Entry(event) for event in paper.paper_events(detector, windows, size, summarize)]
