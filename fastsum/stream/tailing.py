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
from fastsum.stream.places import CHECKSUM_LINES, DIGEST_BYTES, Bookmark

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
    run = _HOLE + rb"\0*"
    lines = re.sub(b"(?m)^" + run, b"", lines)
    return re.sub(run, b"\n", lines)


def _open(path: str) -> BinaryIO:
    """Open a file without blocking, or a named pipe would wait for its writer, deaf to signals."""
    if path == "-":
        return open(os.dup(sys.stdin.fileno()), "rb")
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))


class _LineFile:
    """One open file or pipe, which is read in whole lines."""

    def __init__(self, file: BinaryIO, label: str, *, may_be_packed: bool, **options: Unpack[ReadOptions]) -> None:
        self.status = os.fstat(file.fileno())
        self.is_regular = stat.S_ISREG(self.status.st_mode)
        self.file = places.unpacked(file) if may_be_packed else file
        self.reader = LineReader(label, all_fields=True, **options)
        self._label = label
        self._is_unpacked_copy = self.file is not file
        self._modified = self.status.st_mtime_ns
        if self.is_regular:
            os.lseek(self.file.fileno(), 0, os.SEEK_SET)

        # The place just after the last whole record, and what comes before it.
        self._offset = 0
        self._line = 0
        self._last_bytes = b""
        self._checksums: list[int] = []

        # What has been read beyond that place.
        self._open_record = b""  # the whole lines of a CSV record that goes on
        self._open_line = b""
        self._dropped_bytes = 0  # those before `_open_line`, on its line
        self._is_line_overlong = False

    def resume(self, mark: Bookmark) -> None:
        """Go on from a place that fits this file. The format is learnt from its first lines."""
        self._offset = mark.offset
        self._line = mark.line
        self._checksums = list(mark.checksums)
        self._last_bytes = places.bytes_before(self.file, mark.offset)
        os.lseek(self.file.fileno(), mark.offset, os.SEEK_SET)
        self.reader.header = mark.header
        self.reader.resume(self._head(), mark.line)
        log.info(f"Going on from line {mark.line + 1:,} of {self._label}.")

    def _head(self) -> bytes:
        """Return the file's first lines, after any hole that it begins with."""
        handle = self.file.fileno()
        starts = range(0, self._offset, _HEAD_BYTES)
        start = next((at for at in starts if os.pread(handle, _HEAD_BYTES, at).strip(b"\0")), 0)
        head = os.pread(handle, min(self._offset - start, 2 * _HEAD_BYTES), start)
        head = _without_holes(_HOLE + head if start else head)  # the end of a hole may be too short to be known as one
        return head[: head.rfind(b"\n") + 1] or head

    def bookmark(self, path: str) -> Bookmark | None:
        """Return the place after the last post, unless this is a pipe or nothing has been read."""
        if not (self.is_regular and self._offset):
            return None
        return Bookmark(
            offset=self._offset,
            line=self._line,
            digest=places.digest(self._last_bytes),
            checksums=self._checksums,
            path=path,
            modified=self._modified,
            header=self.reader.header,
        )

    def was_rewritten(self) -> bool:
        """Return whether the bytes that were last read have since been truncated or changed."""
        return self.is_regular and places.bytes_before(self.file, self._offset) != self._last_bytes

    @property
    def unread(self) -> int:
        return len((self._open_record + self._open_line).strip(b" \t\r\n\0"))

    def next_bytes(self, wait: float) -> tuple[bytes, bool]:
        """Return up to about `CHUNK` bytes that have come, and whether they reach the end."""
        handle = self.file.fileno()
        data = bytearray()
        has_ended = False
        while not has_ended and len(data) < CHUNK and select.select([handle], [], [], 0 if data else wait)[0]:
            piece = os.read(handle, CHUNK if self.is_regular else 1 << 16)
            has_ended = not piece
            data += piece
        if data and not self._is_unpacked_copy:
            self._modified = os.fstat(handle).st_mtime_ns
        return bytes(data), has_ended

    def whole_lines(self, data: bytes, *, has_ended: bool, is_final: bool) -> tuple[bytes, bytes]:
        """Split all that is unparsed, with these new bytes, into whole lines and the rest.

        A last line without a line break is whole if nothing can follow it, or if it is a JSON object at the end.
        """
        data = self._open_line + data
        if not self._offset:
            self._check_start(data)
        cut = data.rfind(b"\n") + 1
        if has_ended and (is_final or _is_whole_json(data[cut:])):
            cut = len(data)
        return data[:cut], data[cut:]

    def _check_start(self, data: bytes) -> None:
        if re.match(_NOT_LINES, data):
            raise InputError(f"cannot follow {self._label}, which is not lines of text: unpack it into `follow -`")
        if re.match(_ONE_DOCUMENT, data):
            raise InputError(
                f"cannot follow {self._label}, which is one JSON document and not a record a line: "
                "convert it with `fastsum subset FILE --ratio 1 --method random -o lines.jsonl`"
            )

    def parse(self, lines: bytes) -> pa.Table:
        """Return the posts in whole lines, without holes and without a line that is too long."""
        if _HOLE in lines:
            log.warning(f"{self._label}: skipped a run of NUL bytes, such as logrotate's copytruncate leaves")
            lines = _without_holes(lines)
        first_length = lines.find(b"\n") if b"\n" in lines else len(lines)  # only this one can be longer than a read
        if lines and (self._is_line_overlong or first_length > LONGEST_RECORD):
            log.warning(f"{self._label}, line {self._line + 1:,}: skipped, as it is over {LONGEST_RECORD:,} bytes long")
            lines = lines[first_length:]
            self._is_line_overlong = False
        return self.reader.parse(lines)

    def advance(self, lines: bytes, rest: bytes) -> None:
        """Move the place past the records that end in these parsed lines, and hold the `rest`, which starts a line."""
        lines = self._open_record + lines
        end = len(lines)
        for _ in range(self.reader.waiting_lines):
            end = lines.rfind(b"\n", 0, max(0, end - 1)) + 1
        records, self._open_record = lines[:end], lines[end:]
        if records:
            self._offset += self._dropped_bytes + len(records)
            self._dropped_bytes = 0
            self._line += records.count(b"\n")
            self._last_bytes = (self._last_bytes + records[-DIGEST_BYTES:])[-DIGEST_BYTES:]
            last_lines = records.rsplit(b"\n", CHECKSUM_LINES + 1)[-CHECKSUM_LINES - 1 :]
            self._checksums = (self._checksums + places.checksums(last_lines))[-CHECKSUM_LINES:]

        # Of NULs before a line, or of a line past the limit, only as much is kept as a digest needs.
        length = len(rest.lstrip(b"\0"))
        self._is_line_overlong |= length > LONGEST_RECORD
        kept = DIGEST_BYTES if self._is_line_overlong else DIGEST_BYTES + length
        self._open_line = rest[-kept:]
        self._dropped_bytes += len(rest) - len(self._open_line)

    def close(self) -> None:
        self.file.close()


class Tail:
    """Follows `path` through its rotations, or standard input for "-". A file is taken up at its furthest bookmark."""

    def __init__(self, path: str, marks: list[Bookmark], **options: Unpack[ReadOptions]) -> None:
        self.name = "standard input" if path == "-" else printable(path)
        self.at_end = False
        """Whether the last read took all that there is for now."""
        self._path = path if path == "-" else os.path.abspath(os.path.expanduser(path))
        self._options = options
        self._other_marks = list(marks)  # all but that of the current file
        self._is_new = not marks
        self._queue: list[tuple[BinaryIO, str]] = []  # opened at once, as another rotation would change their names
        self._opened_rotations: set[tuple[int, ...]] = set()
        self._is_finished = False  # whether the current file will get no more lines
        self._current = self._next_file()

    @property
    def is_file(self) -> bool:
        return self._current.is_regular

    @property
    def may_grow(self) -> bool:
        """Whether more lines may come after the end. That of a pipe or of standard input is final."""
        return self.is_file and self._path != "-"

    @property
    def withdrawn(self) -> pa.Table:
        """The deletions and edits among the last posts read, as `LineReader` gives them."""
        return self._current.reader.withdrawn

    @property
    def marks(self) -> list[Bookmark]:
        """The bookmarks that were given, with this file's moved on to just after the last post returned."""
        current = self._current.bookmark(self._path)
        others = [mark for mark in self._other_marks if mark != current]
        return [*others, current] if current else others

    @property
    def unread(self) -> int:
        """How many bytes an unfinished last record has."""
        return self._current.unread

    def _fill_queue(self) -> None:
        """Open the next files to read. The log itself comes only after the others, as it may be rotated meanwhile."""
        names: list[str] = []
        try:
            if self._path != "-":
                names, self._other_marks = places.rotated_since(
                    self._other_marks, self._path, label=self.name, is_finished=self._is_finished
                )
            names = [name for name in names if places.identity(os.stat(name)) not in self._opened_rotations]
            self._queue = [(_open(name), name) for name in names or [self._path]]
        except IsADirectoryError:
            raise InputError(f"cannot follow {self.name}: it is a folder, so name one file") from None
        except OSError as error:
            raise InputError(f"cannot follow {self.name}: {error.strerror}") from None

    def _next_file(self) -> _LineFile:
        """Return the next file to read, at its bookmark if it has one."""
        if not self._queue:
            self._fill_queue()
        file, path = self._queue.pop(0)
        is_rotation = path != self._path
        label = printable(os.path.basename(path)) if is_rotation else self.name
        opened = _LineFile(file, label, may_be_packed=is_rotation, **self._options)
        if is_rotation:
            self._opened_rotations.add(places.identity(opened.status))
        if opened.is_regular:
            fitting = [mark for mark in self._other_marks if places.fits(mark, opened.file)]
            same_log = [mark for mark in self._other_marks if mark.path == self._path]
            if fitting:
                furthest = max(fitting)
                self._other_marks.remove(furthest)
                opened.resume(furthest)
            elif same_log:
                opened.reader.header = same_log[-1].header
        return opened

    def read(self, wait: float) -> pa.Table:
        """Return the posts of the whole lines that have come, after waiting up to `wait` seconds for a pipe's first."""
        if self._is_finished or self._current.was_rewritten():
            self._other_marks = self.marks
            self._current.close()
            self._current = self._next_file()
            self._is_finished = False
        current = self._current
        data, has_ended = current.next_bytes(wait)
        is_replaced = has_ended and (bool(self._queue) or self._is_replaced())
        if is_replaced:
            more, has_ended = current.next_bytes(0)  # its writer may have added a line just before moving it
            data += more
        self.at_end = has_ended and not is_replaced

        lines, rest = current.whole_lines(data, has_ended=has_ended, is_final=is_replaced or not self.is_file)
        posts = current.parse(lines)
        self._check_times(posts)
        current.advance(lines, rest)  # only now, so that a refused line is not passed
        self._is_finished = is_replaced and has_ended
        return posts

    def _check_times(self, posts: pa.Table) -> None:
        """Refuse the first posts of a new log if their times cannot be read, and only warn of later ones."""
        reader = self._current.reader
        are_enough = len(posts) >= _ENOUGH_TIMES
        reader.check_times(needed=self._is_new and (are_enough or reader.is_ambiguous))
        if are_enough or posts["created_at"].null_count < len(posts):
            self._is_new = False

    def _is_replaced(self) -> bool:
        """Return whether the path now names another file that has something in it, as after a log's rotation."""
        try:
            named = os.stat(self._path)
        except OSError:
            return False
        is_same = os.path.samestat(named, os.fstat(self._current.file.fileno()))
        return self.may_grow and named.st_size > 0 and not is_same

    def close(self) -> None:
        self._current.close()
        for file, _ in self._queue:
            file.close()
