"""`follow`: feed a stream from a growing file or a pipe, and keep its state on disk."""

import logging
import os
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any, Unpack

from filelock import FileLock, Timeout

from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum.api.history import Every
from fastsum.api.news import News
from fastsum.api.stream import Stream
from fastsum.io import ReadOptions
from fastsum.io.atomic import check_writable
from fastsum.stream.tailing import Mark, Tail

_POLL_SECONDS = 0.2
_MOST_MARKS = 1000
_log = logging.getLogger("fastsum")


@contextmanager
def _only_writer(state: str | os.PathLike[str]) -> Iterator[None]:
    """The lock is on a file beside the state, which itself is replaced at each checkpoint."""
    try:
        with FileLock(f"{check_writable(state)}.lock", timeout=0, thread_local=False):
            yield
    except Timeout:
        raise InputError(f"another process is writing {os.fspath(state)}: stop it, or use another state file") from None


def _save(stream: Stream, state: str | os.PathLike[str], tail: Tail, news: News) -> None:
    """The place in the file goes into the state itself, so the two cannot disagree after a crash."""
    stream.metadata["follow"] = {"marks": tail.marks[-_MOST_MARKS:], **news.state()}
    stream.save(state)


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
        stream = Stream.load(state) if os.path.exists(state) else Stream()
        news = stream.news(every=every, detector=detector)
        marks = [Mark(*mark) for mark in stream.metadata.get("follow", {}).get("marks", [])]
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
                        yield from news
                    if is_due:
                        _save(stream, state, tail, news)
                        saved, due = len(stream), time.monotonic() + checkpoint
                    if tail.at_end and (once or not tail.is_file or os.fspath(path) == "-"):
                        break
                    if tail.at_end:
                        stop.wait(_POLL_SECONDS)
                yield from news
            finally:
                if is_sound:
                    _save(stream, state, tail, news)
                    _log.info(
                        f"Saved {counted(len(stream), 'post')}, {len(stream) - first:,} new, to {os.fspath(state)}."
                    )
                if tail.unread and (tail.at_end or not tail.is_file):
                    _log.warning(f"The last record of {tail.name} is unfinished, and was not read.")
