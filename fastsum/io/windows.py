"""Readers that hold no file handle of their own, and the nameless temporary file that many of them can share."""

import io
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import IO, Any, NamedTuple


class _Reader(io.RawIOBase):
    def __init__(self, window: "Window") -> None:
        self._window = window
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._window.size}
        if origins[whence] + offset < 0:
            raise OSError("the file is too short")
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        left = max(0, self._window.size - self._position)
        count = self._window.read_at(self._window.start + self._position, memoryview(buffer)[:left])
        self._position += count
        return count


class Window(NamedTuple):
    """The `size` bytes from `start` on. `read_at` fills a buffer from a position, and returns how many it took."""

    read_at: Callable[[int, memoryview], int]
    start: int
    size: int

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Reader(self))


class NamelessFile:
    """A temporary file without a name. Nobody else can open it, and nothing is left if the process is killed."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def keep(self, stream: IO[bytes]) -> Window:
        """Append the rest of a stream."""
        with self._lock:
            start = self._file.seek(0, os.SEEK_END)
            shutil.copyfileobj(stream, self._file)
            self._file.flush()
            return Window(self._read_at, start, self._file.tell() - start)

    def _read_at(self, position: int, buffer: memoryview) -> int:
        with self._lock:
            self._file.seek(position)
            return self._file.readinto(buffer)
