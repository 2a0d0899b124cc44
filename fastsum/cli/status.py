"""What a command tells the user on standard error: notes, the first run's compiling, and progress."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import fastsum
from fastsum._util.wording import without_controls

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 1.0
_CACHED = "They are cached, so later runs start at once."
_NOT_CACHED = "No cache folder can be written, so every run will do this. Set NUMBA_CACHE_DIR to a writable folder."


def say(message: str) -> None:
    print(without_controls(" ".join(message.splitlines())), file=sys.stderr, flush=True)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


class _Bar:
    """A progress bar that appears once the work has proved long, and leaves no trace."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._stage = ""
        self._progress: Progress | None = None

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if time.monotonic() - self._start < _QUIET_SECONDS:
            return
        if self._progress is None:
            from rich import console, progress

            columns = ("{task.description}", progress.BarColumn(), progress.TaskProgressColumn("{task.completed:,}"))
            stderr = console.Console(stderr=True)
            self._progress = progress.Progress(*columns, console=stderr, transient=True, redirect_stdout=False)
            self._progress.start()
        if stage != self._stage:
            for task in self._progress.task_ids:
                self._progress.remove_task(task)
            self._stage = stage
            self._task = self._progress.add_task(stage, total=total)
        self._progress.update(self._task, completed=done, total=total)

    def close(self) -> None:
        if self._progress:
            self._progress.stop()


def _compile_notice() -> Any:
    from numba.core import event

    class CompileListener(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                say(f"Compiling kernels for this machine. {_CACHED if fastsum.cache_folder() else _NOT_CACHED}")

        def on_end(self, _: object) -> None: ...

    return event.install_listener("numba:compile", CompileListener())


@contextmanager
def working(threads: int | None, *, bar: bool = True) -> Iterator[None]:
    """Do a command's work on `threads` threads, keeping the user told. Print results after it."""
    logger = logging.getLogger("fastsum")
    notes = _Notes()
    with ExitStack() as stack:
        stack.enter_context(fastsum.threads(threads))
        stack.enter_context(_compile_notice())
        stack.callback(logger.setLevel, logger.level)
        stack.callback(logger.removeHandler, notes)
        logger.setLevel(logging.INFO)
        logger.addHandler(notes)
        if bar and sys.stderr.isatty():
            watcher = _Bar()
            stack.callback(watcher.close)
            stack.enter_context(fastsum.progress(watcher))
        yield
