"""Let an executor's workers parse the files of a source, each into a temporary Arrow file that any of them can read.

What one file says of another, such as a notice that deletes a post, is then settled by `Source` as it always is.
"""

import logging
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.progress import report_progress
from fastsum._util.workers import worker_map
from fastsum.io.columns import take_rising
from fastsum.io.fields.contents import NoTextError
from fastsum.io.fields.omissions import NOTHING, Screened
from fastsum.io.files import File
from fastsum.io.opening import open_file
from fastsum.io.part import Part
from fastsum.io.schema import FIELDS, ReadOptions, log, schema_of
from fastsum.io.source import Source
from fastsum.io.tables import Budget

_held: ContextVar[list[tuple[int, str]] | None] = ContextVar("fastsum_held_messages", default=None)


def _is_said_here(record: logging.LogRecord) -> bool:
    if (messages := _held.get()) is not None:
        messages.append((record.levelno, record.getMessage()))
    return messages is None


log.addFilter(_is_said_here)


@contextmanager
def _holding(messages: list[tuple[int, str]]) -> Iterator[None]:
    token = _held.set(messages)
    try:
        yield
    finally:
        _held.reset(token)


class Spool(Part):
    """A file's posts in the standard columns, and what parsing it showed. It pickles without the posts."""

    def __init__(self, folder: str, options: ReadOptions, file: File) -> None:
        self.messages, self._length, self._screened = list[tuple[int, str]](), 0, NOTHING
        self._refusal: NoTextError | None = None  # whether that is an error depends on the other files
        handle, self._path = tempfile.mkstemp(".arrow", dir=folder)  # a task may be run twice
        os.close(handle)
        with _holding(self.messages), pa.ipc.new_file(self._path, schema_of(*FIELDS)) as writer:
            try:
                part = open_file(file, options, Budget(0))
                for posts in part.batches(list(FIELDS), keep=False):
                    writer.write_table(posts)
                    self._length += len(posts)
                self._screened = part.screened(False, 0)
            except NoTextError as error:
                self._refusal = error
                return
            if part.mapping:
                part.mapping.check_times(needed=False)
        self.kind, self.mapping, self._names, self._skipped = part.kind, part.mapping, part.names(), part.skipped()

    def _posts(self) -> pa.Table:
        return pa.ipc.open_file(pa.memory_map(self._path)).read_all()

    def known_length(self) -> int:
        return self._length

    def names(self) -> list[str]:
        return self._names

    def screened(self, keep: bool, before: int) -> Screened:
        if self._refusal:
            raise self._refusal
        found, self._screened = self._screened, NOTHING  # it is asked once, and then sent to many workers
        return found

    def skipped(self) -> dict[str, int]:
        return self._skipped

    def batches(self, columns: Sequence[str], keep: bool) -> Iterator[pa.Table]:
        return (pa.table(batch) for batch in self._posts().select(columns).to_batches())

    def take(self, rows: Int64s, columns: Sequence[str]) -> pa.Table:
        posts = self._posts()
        return pa.table({name: take_rising(posts[name], rows) for name in columns})

    def own_column(self, name: str) -> None:
        raise NotImplementedError

    def records(self, rows: Int64s) -> pa.Table:
        raise NotImplementedError


def spooled(source: Source, folder: str) -> Source:
    """The same posts, for as long as `folder` is kept. Only the standard columns can be read."""

    def parse(files: list[File]) -> Iterator[Part]:
        spool, done = partial(Spool, folder, source.options), 0
        theirs = worker_map(spool, [file for file in files if file.path == file.origin], together=16)
        for file in files:  # a file that was unpacked from a zip archive is on this machine only
            part = next(theirs) if file.path == file.origin else spool(file)
            for level, message in part.messages:
                log.log(level, message)
            report_progress("Reading", done := done + part.known_length(), None)
            yield part

    return source.with_parts(parse)
