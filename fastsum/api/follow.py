"""`follow`: feed a stream from a growing file or a pipe, and keep its state on disk."""

import logging
import os
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout

from fastsum._util.arguments import SECOND
from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum.api.history import Every
from fastsum.api.news import News
from fastsum.api.stream import Stream
from fastsum.io import ReadOptions
from fastsum.io.atomic import check_writable, remove_leftovers
from fastsum.io.columns import numbers
from fastsum.stream.places import Mark
from fastsum.stream.storage import refusing_damage
from fastsum.stream.tailing import Tail

_POLL_SECONDS = 0.2
_MOST_MARKS = 1000
_RUN, _LEAP = 12, 3600 * SECOND
_log = logging.getLogger("fastsum")


@contextmanager
def _only_writer(state: Path) -> Iterator[None]:
    """The lock is on a file beside the state, which itself is replaced at each checkpoint."""
    try:
        with FileLock(f"{state}.lock", timeout=0, thread_local=False):
            remove_leftovers(state)
            yield
    except Timeout:
        raise InputError(f"another process is writing {state.name}: stop it, or use another state file") from None


class _TimeOrder:
    """Warns once if times fall post after post, or leap back and stay there. Jitter and stray dates do neither."""

    def __init__(self, name: str) -> None:
        self._name, self._times, self._has_warned = name, np.empty(0, np.int64), False

    def check(self, posts: pa.Table) -> None:
        if self._has_warned:
            return
        times = np.concatenate([self._times, numbers(posts["created_at"].drop_null())])
        times = times[np.diff(times, prepend=times[:1] - 1) != 0]
        self._times, steps = times[-2 * _RUN :], np.diff(times)
        falls = np.diff(np.flatnonzero(np.concatenate([[True], steps > 0, [True]]))) - 1
        leaps = _RUN + np.flatnonzero(steps[_RUN - 1 : 1 - _RUN] < -_LEAP)
        if falls.max() >= _RUN or any(times[at:][:_RUN].max() < times[at - _RUN : at].min() - _LEAP for at in leaps):
            self._has_warned = True
            _log.warning(
                f"The posts of {self._name} run backwards in time, so events will be missed. Sort them oldest first, "
                "or use `fastsum timeline`, which takes them in any order."
            )


def _saved_progress(stream: Stream, name: str, **telling: Any) -> tuple[list[Mark], News]:
    with refusing_damage(name):
        return [Mark.saved(mark) for mark in stream.metadata.get("follow", {}).get("marks", [])], stream.news(**telling)


def _save(stream: Stream, state: Path, tail: Tail, news: News) -> None:
    """The place in the file goes into the state itself, so the two cannot disagree after a crash."""
    stream.metadata["follow"] = {"marks": tail.marks[-_MOST_MARKS:], **news.state()}
    stream.save(state)


def _in_zone(news: News, zone: tzinfo) -> Iterator[dict[str, Any]]:
    for event in news:
        yield {name: value.astimezone(zone) if isinstance(value, datetime) else value for name, value in event.items()}


def follow(
    path: str | os.PathLike[str],
    state: str | os.PathLike[str],
    *,
    sensitivity: float | None = None,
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
        sensitivity, every, detector: As for `timeline`. An event is a row of its `to_arrow()`, as a dict.
        checkpoint: How many seconds may pass before new posts are saved.
        once: End at the end of a file, too.

    Other keywords are those of `read`.
    """
    if not checkpoint >= 0:
        raise InputError(f"checkpoint must be a number of seconds that is not negative, not {checkpoint!r}")
    Stream().timeline(
        sensitivity=sensitivity, every=every, detector=detector
    )  # refuses bad values before any post is taken
    stop, name, state = stop or threading.Event(), os.fspath(state), check_writable(state)
    with _only_writer(state):
        stream = Stream.load(state) if state.exists() else Stream()
        stream.timezone = options.get("timezone") or stream.timezone
        marks, news = _saved_progress(stream, name, sensitivity=sensitivity, every=every, detector=detector)
        with closing(Tail(os.fspath(path), marks, **options)) as tail:
            first, skipped, order = len(stream), stream.skipped, _TimeOrder(tail.name)
            due, is_sound, is_saved = time.monotonic() + checkpoint, True, True
            try:
                while not stop.is_set():
                    is_sound = False  # an interrupted update must not replace the last checkpoint
                    try:
                        posts = tail.read(_POLL_SECONDS)
                    except InputError:
                        is_sound = not is_saved
                        raise
                    if len(posts) or len(tail.withdrawn):
                        order.check(posts)
                        stream.update(posts, withdrawn=tail.withdrawn if len(tail.withdrawn) else None)
                        is_saved = False
                    is_sound, is_due = True, not is_saved and time.monotonic() >= due
                    if tail.at_end or is_due or not tail.is_file:
                        yield from _in_zone(news, stream.timezone)
                    if is_due:
                        _save(stream, state, tail, news)
                        is_saved, due = True, time.monotonic() + checkpoint
                    if tail.at_end and (once or not tail.is_file or os.fspath(path) == "-"):
                        break
                    if tail.at_end:
                        stop.wait(_POLL_SECONDS)
                yield from _in_zone(news, stream.timezone)
            finally:
                if is_sound:
                    _save(stream, state, tail, news)
                    if skipped := stream.skipped - skipped:
                        _log.info(f"Passed over {counted(skipped, 'post')} that had already come, or been deleted.")
                    _log.info(f"Saved {counted(len(stream), 'post')}, {len(stream) - first:,} new, to {name}.")
                if tail.unread and (tail.at_end or not tail.is_file):
                    _log.warning(f"The last record of {tail.name} is unfinished, and was not read.")
