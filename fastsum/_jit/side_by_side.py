"""Compile a command's kernels in several processes at once. Numba compiles only one at a time in each."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fastsum._jit.cache import Cache
from fastsum._jit.signatures import listed, parsed, spelled

_MOST_HELPERS = 7  # the longest kernel takes as long as many others together


def _compile(line: str) -> None:
    with suppress(Exception):  # the list is out of date: whoever needs the kernel compiles it
        kernel, signature = parsed(line)
        kernel.compile(signature)


class Helpers:
    """Processes that fill the cache from a list, while this one compiles whatever it needs and they have not begun."""

    def __init__(self, command: str | None, count: int) -> None:
        self._command, self._count, self._lock = command, min(count, _MOST_HELPERS), threading.Lock()
        self._left: list[str] | None = None
        self._begun: dict[str, threading.Event] = {}
        self._processes: list[subprocess.Popen[str]] = []

    def _start(self, lines: list[str]) -> None:
        self._left = lines
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        settings = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        with suppress(OSError):
            for _ in range(self._count):
                process = subprocess.Popen(command, 1, None, pipe, pipe, subprocess.DEVNULL, env=settings, text=True)
                self._processes.append(process)
                threading.Thread(target=self._feed, args=[process], daemon=True).start()

    def _feed(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdin
        assert process.stdout
        done = threading.Event()
        with suppress(OSError), process:
            try:
                while process.stdout.readline():  # it is ready
                    done.set()
                    with self._lock:
                        if not self._left:
                            return
                        done = self._begun[line := self._left.pop(0)] = threading.Event()
                    process.stdin.write(f"{line}\n")
            finally:
                done.set()

    def wait_for(self, function: Callable[..., Any], signature: Any) -> bool:
        """Take a kernel that the cache lacks off the list. If a helper has begun it, wait, and return True."""
        line = spelled(function, signature)
        with self._lock:
            if self._left is None and line in (lines := listed(self._command)):
                self._start(lines)
            if self._left and line in self._left:
                self._left.remove(line)
        if (done := self._begun.get(line)) is None:
            return False
        while not done.is_set():  # this core should not be idle meanwhile
            with self._lock:
                if not self._left:
                    break
                other = self._left.pop(0)
            _compile(other)
        return done.wait()

    def finish(self) -> None:
        """Compile the whole list."""
        for line in listed(self._command):
            if line not in self._begun:
                _compile(line)
        for done in list(self._begun.values()):
            done.wait()

    def stop(self) -> None:
        with self._lock:
            self._left = []
        for process in self._processes:
            process.kill()
            process.wait()


@contextmanager
def side_by_side(command: str | None, processes: int) -> Iterator[Helpers]:
    """Within the block, the first of a command's kernels that the cache lacks starts helpers. None is all commands."""
    helpers, earlier = Helpers(command, processes - 1), Cache.wait_for
    Cache.wait_for = helpers.wait_for
    try:
        yield helpers
    finally:
        Cache.wait_for = earlier
        helpers.stop()


if __name__ == "__main__":
    print(flush=True)
    for asked in sys.stdin:
        _compile(asked.strip())
        print(flush=True)
