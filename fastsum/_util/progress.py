"""Tell whoever is watching how far a long job has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Watcher: TypeAlias = Callable[[str, int, int | None], object]

_watcher: ContextVar[Watcher | None] = ContextVar("fastsum_progress", default=None)


@contextmanager
def progress(watcher: Watcher | None) -> Iterator[None]:
    """Call `watcher(stage, done, total)` as the work inside the `with` block advances. `total` may be None."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report_progress(stage: str, done: int, total: int | None) -> None:
    """Call this from the caller's thread, not from a worker of `thread_map`."""
    if watcher := _watcher.get():
        watcher(stage, done, total)
