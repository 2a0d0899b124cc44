"""`follow`: feed a stream from a growing file or a pipe, and keep its state on disk."""

import logging
import os
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout

from fastsum._util.arguments import SECOND
from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum.api.history import Every
from fastsum.api.news import News
from fastsum.api.stream import Stream
from fastsum.io import ReadOptions
from fastsum.io.atomic import check_writable, remove_leftovers
from fastsum.io.columns import numbers
from fastsum.stream.places import Bookmark
from fastsum.stream.storage import refusing_damage
from fastsum.stream.tailing import Tail

_POLL_SECONDS = 0.2
_MAX_BOOKMARKS = 1000
_RUN = 12  # different times in a row
_LEAP = 3600 * SECOND
_log = logging.getLogger("fastsum")


@contextmanager
def _only_writer(state: Path) -> Iterator[None]:
    """Lock a state against other writers. The lock is on a file beside it, as each checkpoint replaces the state."""
    try:
        with FileLock(f"{state}.lock", timeout=0, thread_local=False):
            remove_leftovers(state)
            yield
    except Timeout:
        raise InputError(f"another process is writing {state.name}: stop it, or use another state file") from None


def _runs_backwards(times: Int64s) -> bool:
    """Return whether a run of times falls, or lies far before the run before it. Jitter and strays do neither."""
    steps = np.diff(times)
    run_edges = np.flatnonzero(np.concatenate([[True], steps > 0, [True]]))
    if np.diff(run_edges).max() > _RUN:
        return True
    leaps = _RUN + np.flatnonzero(steps[_RUN - 1 : 1 - _RUN] < -_LEAP)
    return any(times[at : at + _RUN].max() < times[at - _RUN : at].min() - _LEAP for at in leaps)


class _OrderCheck:
    """Warns once if posts run backwards in time."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._latest_times = np.empty(0, np.int64)
        self._has_warned = False

    def add(self, posts: pa.Table) -> None:
        if self._has_warned:
            return
        times = np.concatenate([self._latest_times, numbers(posts["created_at"].drop_null())])
        is_change = np.diff(times, prepend=times[:1] - 1) != 0
        times = times[is_change]
        self._latest_times = times[-2 * _RUN :]
        if _runs_backwards(times):
            self._has_warned = True
            _log.warning(
                f"The posts of {self._name} run backwards in time, so events will be missed. Sort them oldest first, "
                "or use `fastsum timeline`, which takes them in any order."
            )


class _Follower:
    """Moves posts from a file to a stream, and saves the stream together with the place in the file."""

    def __init__(self, tail: Tail, stream: Stream, news: News, state: Path) -> None:
        self._tail = tail
        self._stream = stream
        self._news = news
        self._state = state
        self._order = _OrderCheck(tail.name)
        self._has_unsaved_posts = False
        self.may_save = True
        """Whether the stream has just the posts before the tail's place, so that it may replace the last checkpoint."""

    def run(self, *, checkpoint: float, once: bool, stop: threading.Event) -> Iterator[dict[str, Any]]:
        """Yield events until the input ends or `stop` is set, and save every `checkpoint` seconds."""
        tail = self._tail
        next_save = time.monotonic() + checkpoint
        while not stop.is_set():
            self._take_posts()
            is_save_due = self._has_unsaved_posts and time.monotonic() >= next_save
            if tail.at_end or is_save_due or not tail.is_file:
                yield from self._events()
            if is_save_due:
                self.save()
                next_save = time.monotonic() + checkpoint
            if tail.at_end:
                if once or not tail.may_grow:
                    break
                stop.wait(_POLL_SECONDS)
        yield from self._events()

    def _take_posts(self) -> None:
        self.may_save = False
        try:
            posts = self._tail.read(_POLL_SECONDS)
        except InputError:
            self.may_save = self._has_unsaved_posts  # the posts before the fault are kept, and else nothing is written
            raise
        notices = self._tail.withdrawn
        if len(posts) or len(notices):
            self._order.add(posts)
            self._stream.update(posts, withdrawn=notices if len(notices) else None)
            self._has_unsaved_posts = True
        self.may_save = True

    def _events(self) -> Iterator[dict[str, Any]]:
        for event in self._news:
            for name, value in event.items():
                if isinstance(value, datetime):
                    event[name] = value.astimezone(self._stream.timezone)
            yield event

    def save(self) -> None:
        """Save the place in the file inside the state itself, so that the two cannot disagree after a crash."""
        self._stream.metadata["follow"] = {"marks": self._tail.marks[-_MAX_BOOKMARKS:], **self._news.checkpoint()}
        self._stream.save(self._state)
        self._has_unsaved_posts = False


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
    asked: dict[str, Any] = {"sensitivity": sensitivity, "every": every, "detector": detector}
    Stream().timeline(**asked)  # it refuses bad values before any post is taken
    state_name = os.fspath(state)
    state = check_writable(state)
    with _only_writer(state):
        stream = Stream.load(state) if state.exists() else Stream()
        stream.timezone = options.get("timezone") or stream.timezone
        with refusing_damage(state_name):
            bookmarks = [Bookmark.from_json(mark) for mark in stream.metadata.get("follow", {}).get("marks", [])]
            news = stream.news(**asked)
        posts_before = len(stream)
        skipped_before = stream.skipped
        with closing(Tail(os.fspath(path), bookmarks, **options)) as tail:
            follower = _Follower(tail, stream, news, state)
            try:
                yield from follower.run(checkpoint=checkpoint, once=once, stop=stop or threading.Event())
            finally:
                if follower.may_save:
                    follower.save()
                    skipped = stream.skipped - skipped_before
                    if skipped:
                        _log.info(f"Passed over {counted(skipped, 'post')} that had already come, or been deleted.")
                    new_posts = len(stream) - posts_before
                    _log.info(f"Saved {counted(len(stream), 'post')}, {new_posts:,} new, to {state_name}.")
                if tail.unread and (tail.at_end or not tail.is_file):
                    _log.warning(f"The last record of {tail.name} is unfinished, and was not read.")
