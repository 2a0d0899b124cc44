"""Send work to the caller's own executor, whose workers may be other processes or other machines."""

import os
import pickle
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from operator import length_hint
from typing import Any, NamedTuple

from fastsum._util.errors import InputError
from fastsum._util.parallel import Item, Result, thread_map, threads
from fastsum._util.progress import progress

_MIN_TASKS = 64  # of a map that has as many items, so that all workers get some
_MAX_WAITING = 1024


class Workers(NamedTuple):
    pool: Executor
    folder: str | None  # for temporary files, which the workers and the caller all reach


_workers: ContextVar[Workers | None] = ContextVar("fastsum_workers", default=None)


@contextmanager
def executor(pool: Executor | None, folder: str | os.PathLike[str] | None = None) -> Iterator[None]:
    """Inside the `with` block, let `pool` read files and work through indexes. Results do not depend on it.

    Args:
        pool: Any `concurrent.futures.Executor`, such as Dask's `client.get_executor()`. None goes back to threads.
        folder: Where to keep temporary indexes. Workers on other machines must see it under the same path.
    """
    if pool is not None and not isinstance(pool, Executor):
        hint = ": for a Dask client, pass client.get_executor()" if hasattr(pool, "get_executor") else ""
        raise InputError(f"executor needs a concurrent.futures.Executor, not a {type(pool).__name__}{hint}")
    folder = None if folder is None else os.path.abspath(os.path.expanduser(folder))
    if folder is not None and not os.path.isdir(folder):
        raise InputError(f"there is no folder {folder} for temporary indexes")
    token = _workers.set(None if pool is None else Workers(pool, folder))
    try:
        yield
    finally:
        _workers.reset(token)


def current_workers() -> Workers | None:
    return _workers.get()


def _packed(value: object) -> bytes:
    """Tasks are unpacked by `_run`, so that an index that a worker cannot open is an error like any other."""
    return zlib.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), 1)


def _unpacked(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


def _run(function: bytes, items: bytes) -> list[Any]:
    with threads(1), progress(None), executor(None):  # a forked worker inherits the caller's
        return list(map(_unpacked(function), _unpacked(items)))


def worker_map(function: Callable[[Item], Result], items: Iterable[Item], together: int = 1) -> Iterator[Result]:
    """Like `map`, in order, on the executor if there is one and else on all threads. A task has up to `together` items.

    The function and the items must pickle, and a call must do no harm if it is made twice, as when a worker is lost.
    """
    workers = _workers.get()
    if workers is None:
        return thread_map(function, items)

    def results(pool: Executor) -> Iterator[Result]:
        started = deque[Future[list[Result]]]()
        packed = _packed(function)
        try:
            while some := list(islice(left, size)):
                started.append(pool.submit(_run, packed, _packed(some)))
                if len(started) > _MAX_WAITING:
                    yield from started.popleft().result()
            while started:
                yield from started.popleft().result()
        finally:
            for future in started:
                future.cancel()

    size = max(1, min(together, length_hint(items) // _MIN_TASKS))
    left = iter(items)
    return results(workers.pool)
