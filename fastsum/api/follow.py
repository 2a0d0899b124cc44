"""`follow`: feed a stream from a growing file or a pipe, and keep its state on disk."""

import logging
import os
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from typing import Any, Unpack

from filelock import FileLock, Timeout

from fastsum._util.errors import InputError
from fastsum._util.wording import counted, spell_span
from fastsum.api.history import Every, delay_of, detector_name, most_windows, window_size
from fastsum.api.stream import Stream
from fastsum.events.log import Event, event_table
from fastsum.events.news import News
from fastsum.events.volumes import floor_time
from fastsum.io import ReadOptions
from fastsum.io.atomic import check_writable
from fastsum.stream.tailing import Mark, Tail

_POLL_SECONDS = 0.2
_MOST_MARKS = 1000
_PAPER_MEMORY = 30  # windows
_log = logging.getLogger("fastsum")


@contextmanager
def _only_writer(state: str | os.PathLike[str]) -> Iterator[None]:
    """The lock is on a file beside the state, which itself is replaced at each checkpoint."""
    try:
        with FileLock(f"{check_writable(state)}.lock", timeout=0, thread_local=False):
            yield
    except Timeout:
        raise InputError(f"another process is writing {os.fspath(state)}: stop it, or use another state file") from None


class _Follower:
    def __init__(self, state: str | os.PathLike[str], every: Every, detector: str | None) -> None:
        self.stream = Stream.load(state) if os.path.exists(state) else Stream()
        saved = self.stream.metadata.get("follow", {})
        self.marks = [Mark(*mark) for mark in saved.get("marks", [])]
        self._untold = [Event(*event) for event in saved.get("untold", [])]
        self._state, self._history, self._detector = state, self.stream._history(), detector_name(detector)
        self._news = News(self._history.log, window_size(every), most_windows(self._detector))
        self._asked_at, self._said = len(self.stream), ""

    def new_events(self) -> Iterator[dict[str, Any]]:
        """The events that have settled and were not yet drawn from here, also by an earlier run."""
        self._untold += self._settled()
        while self._untold:
            yield event_table([self._untold.pop(0)]).to_pylist()[0]

    def _settled(self) -> list[Event]:
        if self._asked_at == len(self.stream):
            return []
        self._asked_at = len(self.stream)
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

    def save(self, tail: Tail) -> None:
        """The place in the file goes into the state itself, so the two cannot disagree after a crash."""
        self._untold += self._settled()
        self.stream.metadata["follow"] = {"marks": tail.marks[-_MOST_MARKS:], "untold": self._untold}
        self.stream.save(self._state)


def follow(
    path: str | os.PathLike[str],
    state: str | os.PathLike[str],
    *,
    every: Every = None,
    detector: str | None = None,
    checkpoint: float = 30,
    once: bool = False,
    stop: threading.Event | None = None,
    **options: Unpack[ReadOptions],
) -> Generator[dict[str, Any], None, None]:
    """Feed the stream saved at `state`, or a new one, with lines as they arrive, and yield each event once it settles.

    It ends, and saves, at the end of a pipe, when `stop` is set, or when it is closed. A file is taken up where the
    last checkpoint left it, and is followed through truncation and rotation.

    Args:
        path: A file of JSON Lines, CSV or plain text, or "-" for standard input.
        every, detector: As for `timeline`. An event is a row of its `to_arrow()`, as a dict.
        checkpoint: How many seconds may pass before new posts are saved.
        once: End at the end of a file, too.

    Other keywords are those of `read`.
    """
    if not checkpoint >= 0:
        raise InputError(f"checkpoint must be a number of seconds that is not negative, not {checkpoint!r}")
    Stream().timeline(every=every, detector=detector)  # refuses bad values before any post is taken
    stop = stop or threading.Event()
    with _only_writer(state):
        follower = _Follower(state, every, detector)
        stream, marks = follower.stream, follower.marks
        with closing(Tail(os.fspath(path), marks, **options)) as tail:
            first = saved = len(stream)
            due, is_sound = time.monotonic() + checkpoint, True
            try:
                while not stop.is_set():
                    is_sound = False  # an interrupted update must not replace the last checkpoint
                    try:
                        posts = tail.read(_POLL_SECONDS)
                    except InputError:
                        is_sound = len(stream) > first
                        raise
                    if len(posts):
                        stream.update(posts)
                    is_sound, is_due = True, len(stream) > saved and time.monotonic() >= due
                    if tail.at_end or is_due or not tail.is_file:
                        yield from follower.new_events()
                    if is_due:
                        follower.save(tail)
                        saved, due = len(stream), time.monotonic() + checkpoint
                    if tail.at_end and (once or not tail.is_file or os.fspath(path) == "-"):
                        break
                    if tail.at_end:
                        stop.wait(_POLL_SECONDS)
                yield from follower.new_events()
            finally:
                if is_sound:
                    follower.save(tail)
                    _log.info(
                        f"Saved {counted(len(stream), 'post')}, {len(stream) - first:,} new, to {os.fspath(state)}."
                    )
                if tail.unread and (tail.at_end or not tail.is_file):
                    _log.warning(f"The last record of {tail.name} is unfinished, and was not read.")
