"""Which events a live stream has to tell, and what is said about how it finds them."""

import logging
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from fastsum._util.wording import spell_span
from fastsum.api.history import USUAL_PAPER_WINDOWS, Wanted
from fastsum.api.stream_history import StreamHistory
from fastsum.events import choice
from fastsum.events.event import Entry, Event, event_table
from fastsum.events.level import settling_delay
from fastsum.events.ticker import SLOWEST
from fastsum.events.volumes import Volumes, floor_time

_PAPER_MEMORY = 30  # windows
_log = logging.getLogger("fastsum")


def _spell(size: int) -> str:
    return spell_span(timedelta(microseconds=size))


class News:
    """Iterate over it at any time for the events that have settled and were not yet told.

    `saved` is an earlier run's `checkpoint`. An event has `estimated: True` if its volume is an estimate.
    """

    def __init__(self, history: StreamHistory, wanted: Wanted, saved: Mapping[str, Any]) -> None:
        self._history = history
        self._engine = history.engine
        self._wanted = wanted
        self._posts_seen = self._engine.vocabulary.posts
        self._last_message = ""

        # Sumblr's detectors are run here. Stories are found by the stream, and wait in a ticker.
        volumes = history.volumes(wanted.size)
        self._judged_until = None if volumes.newest is None else volumes.now()
        self._untold_paper_events = [Event(*event) for event in saved.get("untold", [])]
        self._ticker = None
        if not wanted.is_sumblrs:
            self._ticker = self._engine.current_events().listen(wanted.size, wanted.threshold)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for entry in iter(self._next_entry, None):
            [event] = event_table([entry.event]).to_pylist()
            if entry.is_estimated:
                event["estimated"] = True
            yield event

    def _next_entry(self) -> Entry | None:
        with self._history.lock:
            self._catch_up()
            if self._untold_paper_events:
                return Entry(self._untold_paper_events.pop(0))
            return None if self._ticker is None else self._ticker.next(self._engine.event_posts)

    def checkpoint(self) -> dict[str, Any]:
        """Catch up, and return what JSON must hold for a later run to tell the events that this one has not."""
        with self._history.lock:
            self._catch_up()
        return {"untold": self._untold_paper_events}

    def _catch_up(self) -> None:
        """Look for events in the posts that have come since the last call."""
        if self._posts_seen == self._engine.vocabulary.posts:
            return
        self._posts_seen = self._engine.vocabulary.posts
        size = self._wanted.size
        volumes = self._history.volumes(size)
        if volumes.newest is None:
            self._say("These posts have no times, so there will be no events: name their field with --time.")
        elif self._wanted.is_sumblrs:
            self._untold_paper_events += self._paper_events(volumes)
        elif size:
            self._say(f"Watching windows of {_spell(size)}, with a delay of {_spell(settling_delay(size))}.")
        else:
            finest = volumes.sizes[0]
            self._say(
                f"Watching windows of {_spell(finest)} to {_spell(SLOWEST)}, "
                f"with a delay of {_spell(settling_delay(finest))} for the fastest stories "
                f"and {_spell(settling_delay(SLOWEST))} for the slowest."
            )

    def _paper_events(self, volumes: Volumes) -> list[Event]:
        """Judge the newly closed windows against the latest before them, since Sumblr's detectors keep no state.

        Their window size follows the recent rate of posts, or suits a backlog.
        """
        before, now = self._judged_until, volumes.now()
        self._judged_until = now
        backlog_start = None if before is None else min(before, now)
        backlog_size = choice.choose_size(volumes, backlog_start, None, USUAL_PAPER_WINDOWS)
        size = self._wanted.size or max(choice.live_size(volumes), backlog_size)
        self._say(f"Watching windows of {_spell(size)}, with a delay of {_spell(size)}.")

        first_new = since = None
        if before is not None:
            first_new = floor_time(before, size)
            if now < first_new + size:
                return []
            earlier_starts = volumes.between(size, None, first_new).starts[-_PAPER_MEMORY:]
            since = int(earlier_starts.min(initial=first_new))
        entries = self._history.paper_events(self._wanted.detector, since, None, size=size, notes=[])
        return [entry.event for entry in entries if first_new is None or entry.event.time >= first_new]

    def _say(self, message: str) -> None:
        if message != self._last_message:
            _log.info(message)
        self._last_message = message
