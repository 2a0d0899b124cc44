"""BLAS rounds differently on each number of threads, so fastsum runs it on one."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_lock, _limits, _users = threading.Lock(), ExitStack(), list[None]()


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Looking for them takes milliseconds, and only an import can bring another."""
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """The setting is the process's, so it is lifted only when the last thread that needs it is done."""
    with _lock:
        if not _users:
            _limits.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limits.close()
