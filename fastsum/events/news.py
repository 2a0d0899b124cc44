"""Which of a live stream's events to tell its follower of, as they settle."""

from collections import deque

from fastsum.events import choice
from fastsum.events.log import Event, EventLog

_REMEMBERED = 64


class News:
    """The window size follows the recent rate of posts, so that a stream of many months is as prompt as a new one."""

    def __init__(self, log: EventLog, size: int | None, most_windows: int) -> None:
        """Start after the events that `log` has. A `size` of None chooses one."""
        self._log, self._fixed, self._most = log, size, most_windows
        self._told = deque[tuple[int, Event]](maxlen=_REMEMBERED)
        self.size = size or log.sizes[0]
        self.now = self.before = choice.newest_time(log) if log.volumes.newest is not None else None
        """How far the stream had come at the last `advance`, and at the one before."""
        log.settled = []

    def advance(self) -> list[Event]:
        """Return the events that have settled since the last call. A backlog gets windows that suit its length."""
        log = self._log
        self.before, self.now = self.now, choice.newest_time(log)
        if self._fixed is None:
            backlog = choice.choose_size(log, min(self.before, self.now) if self.before else None, None, self._most)
            self.size = max(choice.live_size(log), backlog)
        settled, log.settled = log.settled or [], []
        events = [event for size, event in settled if size == self.size and not self._was_told(event)]
        self._told.extend((self.size, event) for event in events)
        return events

    def _was_told(self, event: Event) -> bool:
        """Whether it has been told at another window size."""
        return any(size != self.size and old.time < event.end and event.time < old.end for size, old in self._told)
