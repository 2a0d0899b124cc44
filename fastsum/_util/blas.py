"""BLAS rounds differently on each number of threads, so fastsum runs it on one."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limits = ExitStack()
_users = 0  # the threads that are inside `serial_blas`


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Find the BLAS libraries. That takes milliseconds, so it is done again only when `modules` shows an import."""
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """The setting is the process's, so it is lifted only when the last thread that needs it is done."""
    global _users
    with _lock:
        if not _users:
            _limits.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()
