"""Which events a live stream has to tell, and what is said about how it finds them."""

import logging
from collections.abc import Iterator, Mapping, Sized
from datetime import timedelta
from typing import Any

from fastsum._util.wording import spell_span
from fastsum.api.history import MOST_PAPER_WINDOWS, StreamHistory, Wanted
from fastsum.events import choice
from fastsum.events.event import Entry, Event, event_table
from fastsum.events.level import KEPT
from fastsum.events.ticker import SLOWEST
from fastsum.events.volumes import Volumes, floor_time

_PAPER_MEMORY = 30  # windows
_log = logging.getLogger("fastsum")


def _spell(size: int) -> str:
    return spell_span(timedelta(microseconds=size))


class News:
    """Iterate over it at any time for the events that have settled and were not yet told.

    `saved` is what `state` returned in an earlier run. An event has `estimated: True` if its volume is an estimate.
    """

    def __init__(self, stream: Sized, history: StreamHistory, saved: Mapping[str, Any], wanted: Wanted) -> None:
        self._untold = [Event(*event) for event in saved.get("untold", [])]  # Sumblr's; stories wait in the log
        self._stream, self._history, self._wanted = stream, history, wanted
        self._asked_at, self._said = len(stream), ""
        self._now = None if self._volumes.newest is None else self._volumes.now()
        self._ticker = None if wanted.is_sumblrs else history.log.listen(wanted.size, wanted.threshold)

    @property
    def _volumes(self) -> Volumes:
        return self._history.volumes(self._wanted.size)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        while (entry := self._next()) is not None:
            yield event_table([entry.event]).to_pylist()[0] | ({"estimated": True} if entry.is_estimated else {})

    def _next(self) -> Entry | None:
        with self._history.lock:
            self._catch_up()
            if self._untold:
                return Entry(self._untold.pop(0))
            return None if self._ticker is None else self._ticker.next(self._history.log.posts.take)

    def state(self) -> dict[str, Any]:
        """What JSON must hold for a later run to tell the events that this one has not."""
        with self._history.lock:
            self._catch_up()
        return {"untold": self._untold}

    def _catch_up(self) -> None:
        if self._asked_at == len(self._stream):
            return
        self._asked_at, size = len(self._stream), self._wanted.size
        if self._volumes.newest is None:
            self._say("These posts have no times, so there will be no events: name their field with --time.")
        elif self._wanted.is_sumblrs:
            self._untold += self._paper_events()
        elif size:
            self._say(f"Watching windows of {_spell(size)}, with a delay of {_spell(KEPT * size)}.")
        else:
            finest = self._volumes.sizes[0]
            self._say(
                f"Watching windows of {_spell(finest)} to {_spell(SLOWEST)}, with a delay of {_spell(KEPT * finest)} "
                f"for the fastest stories and {_spell(KEPT * SLOWEST)} for the slowest."
            )

    def _paper_events(self) -> list[Event]:
        """Sumblr's detectors keep no state, so the newly closed windows are judged against the latest before them.

        Their window size follows the recent rate of posts, or suits a backlog.
        """
        volumes, before, now = self._volumes, self._now, self._volumes.now()
        backlog = choice.choose_size(volumes, min(before, now) if before else None, None, MOST_PAPER_WINDOWS)
        self._now, size = now, self._wanted.size or max(choice.live_size(volumes), backlog)
        self._say(f"Watching windows of {_spell(size)}, with a delay of {_spell(size)}.")
        first = None if before is None else floor_time(before, size)
        if first is not None and now < first + size:
            return []
        earlier = volumes.between(size, None, first).starts[-_PAPER_MEMORY:]
        since = None if first is None else int(earlier.min(initial=first))
        entries = self._history.paper_events(self._wanted.detector, since, None, size, [])
        return [entry.event for entry in entries if first is None or entry.event.time >= first]

    def _say(self, message: str) -> None:
        if message != self._said:
            _log.info(message)
        self._said = message
