"""Read posts from a file or a pipe as its lines arrive, and go on later from where that stopped."""

import json
import os
import re
import select
import stat
import sys
from typing import BinaryIO, Unpack

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.compressions import COMPRESSIONS
from fastsum.io.files import CHUNK, printable
from fastsum.io.lines import LineReader
from fastsum.io.schema import LONGEST_RECORD, ReadOptions, log
from fastsum.stream import places
from fastsum.stream.places import MARK_BYTES, MARK_LINES, Mark

_HEAD_BYTES = 1 << 20
_ENOUGH_TIMES = 20  # to refuse a new file by; later, a time that cannot be read must not stop the stream
_ONE_DOCUMENT = rb"\s*(\[\s*\{\s*\"|\{\s*\n\s*\"|window\.YTD)"
_NOT_LINES = b"|".join([rb"PAR1\x15|ARROW1\0|PK\x03\x04", *(magic for magic, _ in COMPRESSIONS.values())])
_HOLE = bytes(8)  # more NULs in a row than any encoding of text has


def _is_whole_json(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _without_holes(lines: bytes) -> bytes:
    """Leave out the runs of NULs that truncating a file under its writer makes. One inside a line ends that line."""
    return re.sub(_HOLE + rb"\0*", b"\n", re.sub(b"(?m)^" + _HOLE + rb"\0*", b"", lines))


def _open(path: str) -> BinaryIO:
    """Without O_NONBLOCK, opening a named pipe would wait for its writer, deaf to signals."""
    if path == "-":
        return open(os.dup(sys.stdin.fileno()), "rb")
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))


class Tail:
    """Follows `path`, or standard input for "-". A file is taken up at the furthest of `marks` that fits it."""

    def __init__(self, path: str, marks: list[Mark], **options: Unpack[ReadOptions]) -> None:
        self.name = "standard input" if path == "-" else printable(path)
        self._path = path if path == "-" else os.path.abspath(os.path.expanduser(path))
        self._marks, self._options, self._is_new = list(marks), options, not marks
        self._queue: list[tuple[BinaryIO, str]] = []  # opened at once, as another rotation would change their names
        self._seen: set[tuple[int, ...]] = set()  # the rotated files that this run has opened
        self.at_end = False
        """Whether the last read took all that there is for now."""
        self._take_next(finished=False)
        self.withdrawn = self._reader.withdrawn
        """The deletions and edits among the last posts read, as `LineReader` gives them."""

    def _plan(self, finished: bool) -> list[str]:
        """The next files to read. The log itself is opened only after the others, as it may be rotated meanwhile."""
        if self._path == "-":
            return [self._path]
        names = places.rotated_since(self._marks, self._path, self.name, finished)
        names = [name for name in names if places.identity(os.stat(name)) not in self._seen]
        return names or [self._path]

    def _take_next(self, finished: bool) -> None:
        try:
            self._queue = self._queue or [(_open(name), name) for name in self._plan(finished)]
        except IsADirectoryError:
            raise InputError(f"cannot follow {self.name}: it is a folder, so name one file") from None
        except OSError as error:
            raise InputError(f"cannot follow {self.name}: {error.strerror}") from None
        file, path = self._queue.pop(0)
        status = os.fstat(file.fileno())
        self.is_file, self._modified = stat.S_ISREG(status.st_mode), status.st_mtime_ns
        self._file = file if path == self._path else places.unpacked(file)
        if path != self._path:
            self._seen.add(places.identity(status))
        self._is_copy = self._file is not file
        self._label = self.name if path == self._path else printable(os.path.basename(path))
        self._reader = LineReader(self._label, all_fields=True, **self._options)
        self._partial = self._held = self._before = b""
        self._offset = self._line = self._dropped = 0  # `_dropped` bytes came before `_partial`, on its line
        self._checksums: list[int] = []
        self._is_overlong = self._is_finished = False
        if self.is_file:
            self._resume()

    def _resume(self) -> None:
        handle = self._file.fileno()
        mark = max((mark for mark in self._marks if places.fits(mark, self._file)), default=None)
        if last := mark or next((mark for mark in reversed(self._marks) if mark.path == self._path), None):
            self._reader.header = last.header
        if mark:
            self._marks.remove(mark)
            self._offset, self._line, self._checksums = mark.offset, mark.line, list(mark.checksums)
            self._before = places.ending_at(self._file, mark.offset)
            starts = range(0, mark.offset, _HEAD_BYTES)
            start = next((at for at in starts if os.pread(handle, _HEAD_BYTES, at).strip(b"\0")), 0)
            head = _without_holes(
                _HOLE * bool(start) + os.pread(handle, min(mark.offset - start, 2 * _HEAD_BYTES), start)
            )
            self._reader.resume(head[: head.rfind(b"\n") + 1] or head, mark.line)
            log.info(f"Going on from line {mark.line + 1:,} of {self._label}.")
        os.lseek(handle, self._offset, os.SEEK_SET)

    @property
    def marks(self) -> list[Mark]:
        """The marks given, with this file's moved on to just after the last post returned."""
        place = self._offset, self._line, places.digest(self._before), self._checksums
        own = Mark(*place, self._path, self._modified, self._reader.header)
        return self._marks + [own] * bool(self.is_file and self._offset)

    @property
    def unread(self) -> int:
        """The bytes of an unfinished last record."""
        return len((self._held + self._partial).strip(b" \t\r\n\0"))

    def read(self, wait: float) -> pa.Table:
        """The posts of the whole lines that have come, after waiting up to `wait` seconds for a pipe's first."""
        if self._is_finished or (self.is_file and places.ending_at(self._file, self._offset) != self._before):
            self._marks, self._offset = self.marks, 0
            self._file.close()
            self._take_next(self._is_finished)
        data, ended = self._next_bytes(wait)
        replaced = ended and (bool(self._queue) or self._is_replaced())
        if replaced:
            more, ended = self._next_bytes(0)  # its writer may have added a line just before moving it
            data += more
        if data and not self._is_copy:
            self._modified = os.fstat(self._file.fileno()).st_mtime_ns
        self.at_end = ended and not replaced
        data = self._partial + data
        self._check_start(data)
        cut = data.rfind(b"\n") + 1
        if ended and (replaced or not self.is_file or _is_whole_json(data[cut:])):
            cut = len(data)
        posts = self._parse(data[:cut])
        self._hold(data[cut:])
        self._is_finished = replaced and ended
        return posts

    def _check_start(self, data: bytes) -> None:
        if not self._offset and re.match(_NOT_LINES, data):
            raise InputError(f"cannot follow {self._label}, which is not lines of text: unpack it into `follow -`")
        if not self._offset and re.match(_ONE_DOCUMENT, data):
            raise InputError(
                f"cannot follow {self._label}, which is one JSON document and not a record a line: "
                "convert it with `fastsum subset FILE --ratio 1 --method random -o lines.jsonl`"
            )

    def _next_bytes(self, wait: float) -> tuple[bytes, bool]:
        data, handle = bytearray(), self._file.fileno()
        while len(data) < CHUNK and select.select([handle], [], [], 0 if data else wait)[0]:
            if not (piece := os.read(handle, CHUNK if self.is_file else 1 << 16)):
                return bytes(data), True
            data += piece
        return bytes(data), False

    def _hold(self, partial: bytes) -> None:
        """Keep the start of a line. Of NULs before it, or of a line past the limit, only a mark's worth is kept."""
        length = len(partial.lstrip(b"\0"))
        self._is_overlong |= length > LONGEST_RECORD
        self._partial = partial[-MARK_BYTES - (0 if self._is_overlong else length) :]
        self._dropped += len(partial) - len(self._partial)

    def _readable(self, lines: bytes) -> bytes:
        if _HOLE in lines:
            log.warning(f"{self._label}: skipped a run of NUL bytes, such as logrotate's copytruncate leaves")
            lines = _without_holes(lines)
        end = lines.find(b"\n") % (len(lines) + 1)  # only the first line can be longer than one read
        if lines and (self._is_overlong or end > LONGEST_RECORD):
            log.warning(f"{self._label}, line {self._line + 1:,}: skipped, as it is over {LONGEST_RECORD:,} bytes long")
            lines, self._is_overlong = lines[end:], False
        return lines

    def _parse(self, lines: bytes) -> pa.Table:
        posts = self._reader.parse(self._readable(lines))
        self.withdrawn = self._reader.withdrawn
        self._reader.check_times(needed=self._is_new and (len(posts) >= _ENOUGH_TIMES or self._reader.is_ambiguous))
        self._is_new &= posts["created_at"].null_count == len(posts) < _ENOUGH_TIMES
        lines, done = self._held + lines, len(self._held) + len(lines)
        for _ in range(self._reader.waiting_lines):
            done = lines.rfind(b"\n", 0, max(0, done - 1)) + 1
        lines, self._held = lines[:done], lines[done:]
        if done:
            self._offset, self._dropped = self._offset + self._dropped + done, 0
            self._before, self._line = (
                (self._before + lines[-MARK_BYTES:])[-MARK_BYTES:],
                self._line + lines.count(b"\n"),
            )
            last = lines.rsplit(b"\n", MARK_LINES + 1)[-MARK_LINES - 1 :]
            self._checksums = (self._checksums + places.checksums(last))[-MARK_LINES:]
        return posts

    def _is_replaced(self) -> bool:
        """Whether the path now names another file that has something in it, as after a log's rotation."""
        try:
            now = os.stat(self._path)
        except OSError:
            return False
        is_named = self.is_file and self._path != "-"
        return is_named and now.st_size > 0 and not os.path.samestat(now, os.fstat(self._file.fileno()))

    def close(self) -> None:
        for file in (self._file, *(file for file, _ in self._queue)):
            file.close()
