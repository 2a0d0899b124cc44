"""A stream as the source of a `History`."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime, tzinfo
from typing import Any

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import clock, counted
from fastsum.api.history import History, spell_size
from fastsum.api.stream_summary import summarize_stream
from fastsum.events.burst_records import Bursts
from fastsum.events.event import Entry
from fastsum.events.level import settling_delay
from fastsum.events.lives import follow_in_stream
from fastsum.events.log import EventLog
from fastsum.events.rules import RULES
from fastsum.events.volumes import Volumes, floor_time
from fastsum.io import COLUMNS
from fastsum.io.columns import flags
from fastsum.methods.question import single_lines
from fastsum.results.summary import Summary, Tally
from fastsum.stream.engine import Engine

_MAX_UNNOTED_DISORDER = 0.2  # the share of posts that may come too late for events without a note


class StreamHistory(History):
    """It answers from the stream as that is at each question. It pickles without the stream, and then refuses."""

    def __init__(self, engine: Engine | None, timezone: tzinfo, lock: AbstractContextManager[Any]) -> None:
        self._live_engine = engine
        self._timezone = timezone
        self.lock = lock

    def __reduce__(self) -> tuple[Any, ...]:
        return StreamHistory, (None, self._timezone, nullcontext())

    @property
    def engine(self) -> Engine:
        if self._live_engine is None:
            raise InputError("this timeline was saved without its stream: load the stream, and ask that")
        return self._live_engine

    @property
    def log(self) -> EventLog:
        return self.engine.catch_up().events

    @property
    def timezone(self) -> tzinfo:
        return self._timezone

    def volumes(self, size: int | None = None) -> Volumes:
        events = self.engine.current_events()
        if size is not None and size not in events.sizes:
            choices = ", ".join(map(spell_size, events.sizes))
            raise InputError(f"every={spell_size(size)} is not kept: choose from {choices}")
        return events.volumes

    def summarize(self, k: int, since: datetime | None, until: datetime | None) -> Summary:
        with self.lock:
            return summarize_stream(self.engine, k, since=since, until=until, timezone=self.timezone)

    def rows_of(self, entry: Entry) -> Int64s:
        raise InputError("a stream does not keep all of an event's posts: its summary has the best of them")

    def _bursts(self, sizes: tuple[int, ...], stop: int | None, notes: list[str]) -> Bursts:
        events = self.engine.current_events()
        volumes, longest = events.volumes, sizes[-1]
        if volumes.newest is not None:
            settled = floor_time(volumes.now(), longest) + longest - settling_delay(longest)
            if stop is None or stop > settled:
                notes.append(
                    f"Events from {clock(self._local(settled))} on are not settled, and some wait for more posts."
                )
            out_of_order = events.passed(longest)
            if out_of_order > _MAX_UNNOTED_DISORDER * volumes.total():
                notes.append(
                    f"Posts that came too far out of time order to count toward events: {out_of_order:,}. "
                    "Sort them, or take the timeline of their file."
                )
        return events.bursts()

    def _posts(self, rows: Int64s) -> pa.Table:
        return self.engine.event_posts(rows)

    def _follow(self, entries: Sequence[Entry]) -> list[Entry]:
        return follow_in_stream(entries, self.engine.current_events().bursts(), RULES)

    def _open_window(self, size: int) -> int | None:
        return floor_time(self.volumes().now(), size)

    def _summarize_story(self, k: int, entry: Entry) -> Summary:
        """Return the story's best different posts, which are all that a stream has kept. Each counts its copies."""
        event = entry.event
        burst = entry.burst
        places = np.flatnonzero(burst["rows"] >= 0)
        headline_first = np.argsort(burst["rows"][places] != event.row, kind="stable")
        places = places[headline_first]
        rising_rows, order = np.unique(burst["rows"][places], return_inverse=True)
        with self.lock:
            posts = self._posts(rising_rows).take(order)
        shown = np.flatnonzero(flags(posts["text"].is_valid()))[:k]  # the others were withdrawn
        places = places[shown]
        lines = single_lines(burst["copies"][places].astype(np.int64), [[] for _ in shown])
        note = (
            f"A stream keeps only the best posts of a story: {counted(len(shown), 'post')} here, each with its copies."
        )
        return Summary(
            rows=burst["rows"][places],
            scores=burst["merits"][places].astype(np.float64),
            method="burst",
            total=event.volume,
            _posts=posts.take(shown).select(COLUMNS),
            _tally=Tally(lines),
            since=self._local(event.time),
            until=self._local(event.end),
            notes=[note],
            estimated=entry.is_estimated,
        )
