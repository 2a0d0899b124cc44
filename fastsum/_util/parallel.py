"""Run kernels, which release the GIL, on a pool of Python threads.

Numba's own thread layers abort on concurrent calls or kill a forked child, so no kernel uses them.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import chain, islice
from typing import TypeVar

from fastsum._util.arguments import whole_number
from fastsum._util.cores import usable_cores
from fastsum._util.progress import progress, report_progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 4
_MAX_WAITING = 16
_limit: ContextVar[int | None] = ContextVar("fastsum_threads", default=None)


@contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Use `count` threads inside the `with` block, or all cores for None. Results do not depend on it."""
    token = _limit.set(None if count is None else whole_number("threads", count))
    try:
        yield
    finally:
        _limit.reset(token)


def thread_count() -> int:
    return _limit.get() or usable_cores()


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """Return the process's pool, as a forked child inherits a pool without threads. Maps within it use one thread."""
    return ThreadPoolExecutor(count, thread_name_prefix="fastsum", initializer=_limit.set, initargs=(1,))


def thread_map(function: Callable[[Item], Result], items: Iterable[Item], ahead: int = _AHEAD) -> Iterator[Result]:
    """Like `map`, in order, on all threads.

    The work starts at once, and stays only `ahead` items a thread before the caller, so that they do not pile up.
    """
    left = iter(items)
    count = thread_count()
    first = list(islice(left, 2 if count > 1 else 0))
    if len(first) <= 1:
        return map(function, chain(first, left))
    pool = _pool(count, os.getpid())
    started = deque(pool.submit(function, item) for item in first)
    started.extend(pool.submit(function, item) for item in islice(left, max(0, ahead * count - len(first))))

    def results() -> Iterator[Result]:
        try:
            while started:
                started.extend(pool.submit(function, item) for item in islice(left, 1))
                yield started.popleft().result()
        finally:
            for future in started:
                future.cancel()

    return results()


def map_jobs(function: Callable[[Item], Result], items: Sequence[Item], stage: str) -> list[Result]:
    """Run whole jobs side by side, each on one thread. After an error or Ctrl-C they end as they next report."""

    def check(*_: object) -> None:
        if abandoned.is_set():
            raise CancelledError

    def run(item: Item) -> Result:
        with threads(1), progress(check):
            return function(item)

    if len(items) == 1:
        return [function(items[0])]
    abandoned = threading.Event()
    results = list[Result]()
    try:
        for result in thread_map(run, items):
            results.append(result)
            report_progress(stage, len(results), len(items))
    finally:
        abandoned.set()
    return results


def map_ranges(function: Callable[[int, int], Result], total: int, size: int = 1 << 16) -> list[Result]:
    """Return `function(start, stop)` for each range of `size` items below `total`, or for one empty range.

    The caller's thread takes ranges too, so that a job of under a millisecond does not wait for sleeping threads.
    """

    def work() -> None:
        try:
            for start in starts:
                results[start] = function(start, min(start + size, total))
        finally:
            deque(starts, maxlen=0)  # after an error or Ctrl-C the other threads stop too

    results: dict[int, Result] = {}
    starts = iter(range(0, max(total, 1), size))
    count = thread_count()
    helper_count = min(count - 1, (total - 1) // size)
    helpers = [_pool(count, os.getpid()).submit(work) for _ in range(helper_count)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[start] for start in sorted(results)]


def pipeline(
    items: Iterable[Item],
    prepare: Callable[[Item], Result],
    consumers: Sequence[Callable[[Result], object]],
    *,
    prepared: Result,
    threaded: bool,
) -> None:
    """Give every consumer what is already `prepared`, and then `prepare(item)` for each item.

    Each function sees its arguments in order, on a thread of its own if `threaded`. The caller's thread draws the
    items, and stays only a few ahead.
    """

    def consume(consumer: Callable[[Result], object], preparing: Future[Result]) -> None:
        consumer(preparing.result())

    if not threaded or thread_count() == 1:
        for result in chain([prepared], map(prepare, items)):
            for consumer in consumers:
                consumer(result)
        return
    with ExitStack() as stack:
        preparer = stack.enter_context(ThreadPoolExecutor(1, "fastsum"))
        workers = [(stack.enter_context(ThreadPoolExecutor(1, "fastsum")), consumer) for consumer in consumers]
        unfinished = deque(worker.submit(consumer, prepared) for worker, consumer in workers)
        for item in items:
            preparing = preparer.submit(prepare, item)
            unfinished.extend(worker.submit(consume, consumer, preparing) for worker, consumer in workers)
            while len(unfinished) > _MAX_WAITING * len(consumers):
                unfinished.popleft().result()
        for future in unfinished:
            future.result()
