"""BLAS rounds differently on each number of threads, so fastsum runs it on one."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

_lock, _limits, _users = threading.Lock(), ExitStack(), list[None]()


@contextmanager
def serial_blas() -> Iterator[None]:
    """The setting is the process's, so it is lifted only when the last thread that needs it is done."""
    with _lock:
        if not _users:
            _limits.enter_context(threadpool_limits(1, "blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limits.close()
