"""An event log and the summaries beside it: what a timeline is drawn from, for a file or for a stream."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import TypeAlias

import pyarrow as pa

from fastsum._util.arguments import SECOND, Moment, duration, time_range, to_datetime
from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import clock, spell_span
from fastsum.api.batch import DEFAULT_K
from fastsum.events import choice, paper
from fastsum.events.log import DELAY, Event, EventLog
from fastsum.events.volumes import Windows, floor_time
from fastsum.results.summary import Summary

Every: TypeAlias = timedelta | str | None

DETECTORS = ("burst", *paper.THRESHOLDS)
_LONGEST = 366 * 86_400 * SECOND
_MOST_WINDOWS = 500
_MOST_PAPER_WINDOWS, _PAPER_LIMIT = 130, 5000  # each costs a summary
_PASSED_SHARE = 0.2


def window_size(every: Every) -> int | None:
    size = duration(every)
    if every is not None and (size is None or not 0 < size <= _LONGEST or size % SECOND):
        raise InputError(f"every must be whole seconds up to a year, such as 30s, 10m, 6h, 1d or 1w, not {every!r}")
    return size


def detector_name(name: str | None) -> str:
    if name is not None and name not in DETECTORS:
        raise InputError(f"there is no detector {name!r}: choose from {', '.join(DETECTORS)}")
    return name or DETECTORS[0]


def delay_of(detector: str) -> int:
    """In windows."""
    return 1 if detector in paper.THRESHOLDS else DELAY


def most_windows(detector: str) -> int:
    return _MOST_PAPER_WINDOWS if detector in paper.THRESHOLDS else _MOST_WINDOWS


def _spell(size: int) -> str:
    return spell_span(timedelta(microseconds=size), short=True)


@dataclass(frozen=True)
class History:
    """Times and sizes are in microseconds. Methods add to `notes` what a reader should know."""

    log: EventLog
    summarize: Callable[..., Summary]  # takes k, since and until
    is_live: bool
    rows: Int64s | None = None  # the input's row for each of the log's, if they differ

    def range(self, since: Moment, until: Moment) -> tuple[int | None, int | None]:
        return time_range(since, until, partial(choice.newest_time, self.log))

    def size(self, start: int | None, stop: int | None, asked: int | None, detector: str, notes: list[str]) -> int:
        log = self.log
        if asked is None:
            return choice.choose_size(log, start, stop, most_windows(detector))
        if asked not in log.sizes:
            raise InputError(f"every={_spell(asked)} is not kept: choose from {', '.join(map(_spell, log.sizes))}")
        if asked not in choice.kept_sizes(log, start):
            oldest = clock(to_datetime(log.kept_since(asked) or 0))
            notes.append(f"Windows of {_spell(asked)} are kept only from {oldest}; longer ones go further back.")
        return asked

    def events(self, start: int | None, stop: int | None, size: int, detector: str, notes: list[str]) -> list[Event]:
        if detector in paper.THRESHOLDS:
            return self._paper_events(detector, self.log.volumes.between(size, start, stop), size)
        if self.is_live and self.log.volumes.newest is not None:
            settled = floor_time(choice.newest_time(self.log), size) - (DELAY - 1) * size
            if stop is None or stop > settled:
                notes.append(f"Events from {clock(to_datetime(settled))} on are not settled, and wait for more posts.")
            if (passed := self.log.passed(size)) > _PASSED_SHARE * self.log.volumes.total():
                notes.append(
                    f"Posts that came too far out of time order to count toward events: {passed:,}. "
                    "Sort them, or take the timeline of their file."
                )
        events = self.log.events(size, start, stop)
        return events if self.rows is None else [event._replace(row=int(self.rows[event.row])) for event in events]

    def windows(self, start: int | None, stop: int | None, notes: list[str]) -> tuple[Windows, int]:
        """The range's volume without strays, in the shortest windows that are kept; and their size."""
        finest = choice.kept_sizes(self.log, start)[0]
        everything = self.log.volumes.between(finest, start, stop)
        windows = choice.without_strays(everything, finest)
        if strays := int(everything.posts.sum() - windows.posts.sum()):
            notes.append(f"Posts dated far from all the others, and left out of the total and the volume: {strays:,}.")
        if self.log.volumes.undated:
            notes.append(f"Posts without a time, and so in no window: {self.log.volumes.undated:,}.")
        return windows, finest

    def _paper_events(self, detector: str, windows: Windows, size: int) -> list[Event]:
        if len(windows.starts) > _PAPER_LIMIT:
            raise InputError(
                f"the {detector} detector summarizes up to {_PAPER_LIMIT:,} windows, and this range has "
                f"{len(windows.starts):,} of {_spell(size)}: choose a longer every, or a shorter range"
            )
        if self.is_live:
            closed = windows.starts < floor_time(choice.newest_time(self.log), size)
            windows = Windows(windows.starts[closed], windows.posts[closed])

        def summarize(start: int, stop: int) -> pa.Table:
            return self.summarize(k=DEFAULT_K, since=to_datetime(start), until=to_datetime(stop)).to_arrow()

        return paper.paper_events(detector, windows, size, summarize)
