"""Which events a live stream has to tell, and what is said about how it finds them."""

import logging
from collections.abc import Iterator, Mapping, Sized
from datetime import timedelta
from typing import Any

from fastsum._util.wording import spell_span
from fastsum.api.history import Every, History, delay_of, detector_name, most_windows, window_size
from fastsum.events import news
from fastsum.events.log import Event, event_table
from fastsum.events.volumes import floor_time

_PAPER_MEMORY = 30  # windows
_log = logging.getLogger("fastsum")


class News:
    """Iterate over it at any time for the events that have settled and were not yet told.

    `saved` is what `state` returned in an earlier run.
    """

    def __init__(
        self, stream: Sized, history: History, saved: Mapping[str, Any], every: Every, detector: str | None
    ) -> None:
        self._untold = [Event(*event) for event in saved.get("untold", [])]
        self._stream, self._history, self._detector = stream, history, detector_name(detector)
        self._news = news.News(history.log, window_size(every), most_windows(self._detector))
        self._asked_at, self._said = len(stream), ""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._untold += self._settled()
        while self._untold:
            yield event_table([self._untold.pop(0)]).to_pylist()[0]

    def state(self) -> dict[str, Any]:
        """What JSON must hold for a later run to tell the events that this one has not."""
        self._untold += self._settled()
        return {"untold": self._untold}

    def _settled(self) -> list[Event]:
        if self._asked_at == len(self._stream):
            return []
        self._asked_at = len(self._stream)
        if self._history.log.volumes.newest is None:
            self._say("These posts have no times, so there will be no events: name their field with --time.")
            return []
        events, every = self._news.advance(), timedelta(microseconds=self._news.size)
        delay = spell_span(delay_of(self._detector) * every)
        self._say(f"Watching windows of {spell_span(every)}, with a delay of {delay}.")
        return events if self._detector == "burst" else self._paper_events()

    def _paper_events(self) -> list[Event]:
        """Sumblr's detectors keep no state, so the newly closed windows are judged against the latest before them."""
        size, before, now = self._news.size, self._news.before, self._news.now
        first = None if before is None else floor_time(before, size)
        if first is not None and now is not None and now < first + size:
            return []
        earlier = self._history.log.volumes.between(size, None, first).starts[-_PAPER_MEMORY:]
        since = None if first is None else int(earlier.min(initial=first))
        events = self._history.events(since, None, size, self._detector, [])
        return [event for event in events if first is None or event.time >= first]

    def _say(self, message: str) -> None:
        if message != self._said:
            _log.info(message)
        self._said = message
