"""The way back to an input that has been read: its files' names, and what shows that they are still the same."""

import logging
import os
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from fastsum._util.errors import InputError
from fastsum.io.atomic import check_writable
from fastsum.io.files import printable
from fastsum.io.schema import ReadOptions, check_options, log
from fastsum.io.source import Source

_END_BYTES = 4096
_quiet: ContextVar[bool] = ContextVar("fastsum_quiet", default=False)


def _is_news(record: logging.LogRecord) -> bool:
    return not _quiet.get()


log.addFilter(_is_news)


@contextmanager
def quietly() -> Iterator[None]:
    """Log nothing, as when an input is read for the second time."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def _ends(path: str, size: int) -> int:
    """The CRC-32 of both ends of a file's first `size` bytes."""
    with open(path, "rb") as file:
        head = file.read(min(size, _END_BYTES))
        file.seek(size - len(head))
        return zlib.crc32(head + file.read(len(head)))


class Signature(NamedTuple):
    path: str
    size: int
    modified: int  # nanoseconds since 1970
    ends: int

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> Self:
        status = os.stat(path)
        return cls(os.fspath(path), status.st_size, status.st_mtime_ns, _ends(os.fspath(path), status.st_size))

    def check(self, may_grow: bool) -> None:
        cure = "so its own columns and records are not to be had"
        if not (os.path.isfile(self.path) and os.access(self.path, os.R_OK)):
            raise InputError(f"{printable(self.path)} is gone or cannot be read, {cure}: put it back")
        now = os.stat(self.path)
        same = (now.st_size, now.st_mtime_ns) == (self.size, self.modified) or (may_grow and now.st_size > self.size)
        if not same or _ends(self.path, self.size) != self.ends:
            raise InputError(f"{printable(self.path)} has changed since it was read, {cure}: read it again")


@dataclass(eq=False, repr=False)
class Inputs:
    """Files are opened again when they are needed. A frame or a pipe cannot be, so it is kept, but not in a pickle."""

    files: tuple[Signature, ...]
    options: ReadOptions
    posts: int = 0
    withdrawn: int = 0
    may_grow: bool = False  # whether a collector may go on appending
    _kept: Source | None = None
    _open: "weakref.ref[Source] | None" = None
    _reopened: list[Source | None] = field(default_factory=list)

    @classmethod
    def of(cls, source: Source) -> Self:
        """Call this before reading the source, and `after_reading` once it is read."""
        files = tuple(map(Signature.of, source.paths or ()))
        options: Any = {name: value for name, value in source.options.items() if value is not None}
        return cls(files, options, _kept=None if files else source, _open=weakref.ref(source))

    def after_reading(self, source: Source, *, may_grow: bool = False) -> Self:
        return replace(self, posts=len(source), withdrawn=len(source.withdrawn()), may_grow=may_grow)

    def __reduce__(self) -> tuple[Any, ...]:
        return Inputs, (self.files, self.options, self.posts, self.withdrawn)

    def to_json(self) -> dict[str, Any]:
        files = [file._asdict() for file in self.files]
        return {"files": files, "options": self.options, "posts": self.posts, "withdrawn": self.withdrawn}

    @classmethod
    def from_json(cls, facts: dict[str, Any], old_folder: str, folder: str) -> Self:
        """A file that is not where it was may have moved along with the index, from `old_folder` to `folder`."""
        files = []
        for file in facts["files"]:
            path = os.path.abspath(file["path"])
            if folder != old_folder and not os.path.exists(path):
                moved = os.path.normpath(os.path.join(folder, os.path.relpath(path, old_folder)))
                path = moved if os.path.exists(moved) else path
            files.append(Signature(path, *(int(file[name]) for name in Signature._fields[1:])))
        options: Any = dict(facts["options"])
        check_options(options)
        return cls(tuple(files), options, int(facts["posts"]), int(facts["withdrawn"]))

    def check_output(self, path: str | os.PathLike[str]) -> None:
        target = check_writable(path)
        if target.exists() and any(os.path.exists(file.path) and target.samefile(file.path) for file in self.files):
            raise InputError(f"{os.fspath(path)} is an input, and writing would destroy it: choose another name")

    def source(self) -> Source:
        """The input with the rows that it had, and perhaps later ones. Refused by cause if it has changed or gone."""
        if self._kept is not None:
            return self._kept
        if not self.files:
            raise InputError(
                "these posts came from a table in memory or from a pipe, whose own columns and records were not "
                "saved with them: take the rows from that input, or use the six columns"
            )
        source = self._open() if self._open else None
        for file in self.files:  # posts that are added to any file but the last would move the rows after them
            file.check(self.may_grow and (source is not None or file is self.files[-1]))
        if source is None:
            source = self._reopen()
            self._open = weakref.ref(source)
            # One who comes back, as to write each of many groups, should not pay for reading every time.
            self._reopened.append(source if self._reopened else None)
        return source

    def _reopen(self) -> Source:
        from fastsum.io.opening import open_source

        with quietly():
            source = open_source([Path(file.path) for file in self.files], **self.options)
            posts = sum(map(len, source.batches(["id"])))
            withdrawn = len(source.withdrawn())
        if withdrawn != self.withdrawn or posts < self.posts or (posts > self.posts and not self.may_grow):
            name = printable(self.files[-1].path)
            raise InputError(f"{name} has changed since it was read, and gives other posts now: read it again")
        return source
