"""Read posts from a file or a pipe as its lines arrive, and go on later from where that stopped."""

import glob
import hashlib
import json
import os
import re
import select
import stat
import sys
from typing import NamedTuple, Unpack

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.files import CHUNK, COMPRESSIONS, printable
from fastsum.io.lines import LineReader
from fastsum.io.schema import LONGEST_RECORD, ReadOptions, log

_MARK_BYTES = 4096
_HEAD_BYTES = 1 << 20
_ENOUGH_TIMES = 20  # to refuse a new file by; later, a time that cannot be read must not stop the stream
_ONE_DOCUMENT = rb"\s*(\[\s*\{\s*\"|\{\s*\n\s*\"|window\.YTD)"
_NOT_LINES = b"|".join([rb"PAR1\x15|ARROW1\0|PK\x03\x04", *(magic for magic, _ in COMPRESSIONS.values())])


class Mark(NamedTuple):
    """A place in a file. The bytes before it identify the file, so it may be renamed or copied but not replaced."""

    offset: int
    line: int
    digest: str


def _digest(before: bytes) -> str:
    return hashlib.sha256(before[-_MARK_BYTES:]).hexdigest()[:32]


def _ending_at(handle: int, offset: int) -> bytes:
    return os.pread(handle, min(offset, _MARK_BYTES), max(0, offset - _MARK_BYTES))


def _is_whole_json(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


class Tail:
    """Follows `path`, or standard input for "-". A file is taken up at the furthest of `marks` that fits it."""

    def __init__(self, path: str, marks: list[Mark], **options: Unpack[ReadOptions]) -> None:
        self._path, self._marks, self._options = path, list(marks), options
        self.name = "standard input" if path == "-" else printable(path)
        self._is_new = not marks
        self.at_end = False
        """Whether the last read took all that there is for now."""
        self._open()

    def _open(self) -> None:
        try:
            # Without O_NONBLOCK, opening a named pipe would wait for its writer, deaf to signals.
            path, flags = self._rotated() or self._path, os.O_RDONLY | os.O_NONBLOCK
            self._handle = os.dup(sys.stdin.fileno()) if self._path == "-" else os.open(path, flags)
        except OSError as error:
            raise InputError(f"cannot follow {self.name}: {error.strerror}") from None
        mode = os.fstat(self._handle).st_mode
        if stat.S_ISDIR(mode):
            self.close()
            raise InputError(f"cannot follow {self.name}: it is a folder, so name one file")
        self.is_file = stat.S_ISREG(mode)
        self._reader = LineReader(self.name, **self._options)
        self._partial = self._held = self._before = b""
        self._offset = self._line = 0
        if self.is_file:
            self._resume()

    def _rotated(self) -> str | None:
        """The file last read, if it now has a name such as FILE.1 and goes on past its mark."""
        if not self._marks or self._path == "-" or not os.path.isfile(self._path):
            return None
        last = self._marks[-1]
        for name in [self._path, *glob.glob(f"{glob.escape(self._path)}?*")]:
            if os.path.isfile(name) and os.access(name, os.R_OK):
                with open(name, "rb") as file:
                    if _digest(_ending_at(file.fileno(), last.offset)) == last.digest:
                        return name if os.path.getsize(name) > last.offset else None
        return None

    def _resume(self) -> None:
        fitting = (mark for mark in self._marks if _digest(_ending_at(self._handle, mark.offset)) == mark.digest)
        if mark := max(fitting, default=None):
            self._marks.remove(mark)
            self._offset, self._line, self._before = mark.offset, mark.line, _ending_at(self._handle, mark.offset)
            head = os.pread(self._handle, min(mark.offset, _HEAD_BYTES), 0)
            self._reader.resume(head[: head.rfind(b"\n") + 1] or head, mark.line)
            log.info(f"Going on from line {mark.line + 1:,} of {self.name}.")
        elif self._marks:
            log.warning(f"{self.name} does not continue what was read before, so it is read from its start.")
        os.lseek(self._handle, self._offset, os.SEEK_SET)

    @property
    def marks(self) -> list[Mark]:
        """The marks given, with this file's moved on to just after the last post returned."""
        own = [Mark(self._offset, self._line, _digest(self._before))] if self.is_file and self._offset else []
        return self._marks + own

    @property
    def unread(self) -> int:
        """The bytes of an unfinished last record."""
        return len((self._held + self._partial).strip())

    def read(self, wait: float) -> pa.Table:
        """The posts of the whole lines that have come, after waiting up to `wait` seconds for a pipe's first."""
        if self.is_file and _ending_at(self._handle, self._offset) != self._before:
            self._reopen()
        data, ended = self._next_bytes(wait)
        replaced = ended and self._is_replaced()
        if replaced:
            more, ended = self._next_bytes(0)  # its writer may have added a line just before moving it
            data += more
        self.at_end = ended and not replaced
        data = self._partial + data
        if not self._offset and re.match(_NOT_LINES, data):
            raise InputError(f"cannot follow {self.name}, which is not lines of text: unpack it into `follow -`")
        if not self._offset and re.match(_ONE_DOCUMENT, data):
            raise InputError(
                f"cannot follow {self.name}, which is one JSON document and not a record a line: "
                "convert it with `fastsum subset FILE --ratio 1 --method random -o lines.jsonl`"
            )
        cut = data.rfind(b"\n") + 1
        if ended and (replaced or not self.is_file or _is_whole_json(data[cut:])):
            cut = len(data)
        self._partial = data[cut:]
        if len(self._partial) > LONGEST_RECORD:
            raise InputError(f"{self.name} has a line longer than the limit of {LONGEST_RECORD:,} bytes")
        posts = self._parse(data[:cut])
        if replaced and ended:
            self._reopen()
        return posts

    def _next_bytes(self, wait: float) -> tuple[bytes, bool]:
        data = bytearray()
        while len(data) < CHUNK and select.select([self._handle], [], [], 0 if data else wait)[0]:
            if not (piece := os.read(self._handle, CHUNK if self.is_file else 1 << 16)):
                return bytes(data), True
            data += piece
        return bytes(data), False

    def _parse(self, lines: bytes) -> pa.Table:
        posts = self._reader.parse(lines)
        self._reader.check_times(needed=self._is_new and (len(posts) >= _ENOUGH_TIMES or self._reader.is_ambiguous))
        self._is_new &= posts["created_at"].null_count == len(posts) < _ENOUGH_TIMES
        lines, done = self._held + lines, len(self._held) + len(lines)
        for _ in range(self._reader.waiting_lines):
            done = lines.rfind(b"\n", 0, done - 1) + 1
        self._held, self._before = (
            lines[done:],
            (self._before + lines[max(0, done - _MARK_BYTES) : done])[-_MARK_BYTES:],
        )
        self._offset, self._line = self._offset + done, self._line + lines.count(b"\n", 0, done)
        return posts

    def _is_replaced(self) -> bool:
        """Whether the path now names another file that has something in it, as after a log's rotation."""
        try:
            now = os.stat(self._path)
        except OSError:
            return False
        is_named = self.is_file and self._path != "-"
        return is_named and now.st_size > 0 and not os.path.samestat(now, os.fstat(self._handle))

    def _reopen(self) -> None:
        self._marks = self.marks
        self.close()
        self._open()

    def close(self) -> None:
        os.close(self._handle)
