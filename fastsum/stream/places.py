"""Find where reading stopped in a log that may since have been rotated, compressed or edited."""

import glob
import hashlib
import os
import re
import tempfile
import zlib
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

from fastsum._util.saved import require
from fastsum.io.compressions import COMPRESSIONS, opener_of
from fastsum.io.files import printable
from fastsum.io.schema import LONGEST_RECORD, log

DIGEST_BYTES = 4096
CHECKSUM_LINES = 32
_ROTATION_SUFFIX = r"[._-]\d[\d._:T-]*"  # a number or a date
_FIRST_YEAR = 1000  # a smaller number counts rotations


class Bookmark(NamedTuple):
    """A place in a file. What comes before it identifies the file, so that may be renamed, copied or compressed."""

    offset: int
    line: int
    digest: str  # of the last `DIGEST_BYTES`
    checksums: Sequence[int] = ()  # of the last `CHECKSUM_LINES` lines that are not blank
    path: str = ""  # the one that was being followed, if known
    modified: int = 0  # the file's time, in nanoseconds
    header: str = ""  # of a CSV, which may be truncated and go on without it

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Bookmark":
        """Return the bookmark that was saved as this list. Other values raise `ValueError` or `TypeError`."""
        mark = cls(*fields)
        counts = mark.offset, mark.line, abs(mark.modified), *mark.checksums
        require([type(count) is int and 0 <= count < 1 << 63 for count in counts], "marks")
        require(type(mark.header) is str, "marks")
        return mark


def digest(before: bytes) -> str:
    return hashlib.sha256(before[-DIGEST_BYTES:]).hexdigest()[:32]


def checksums(lines: Iterable[bytes]) -> list[int]:
    """Return a checksum of each line that is not blank."""
    return [zlib.crc32(line) for line in map(bytes.strip, lines) if line]


def bytes_before(file: BinaryIO, offset: int) -> bytes:
    """Return up to `DIGEST_BYTES` that end at this offset."""
    return os.pread(file.fileno(), min(offset, DIGEST_BYTES), max(0, offset - DIGEST_BYTES))


def fits(mark: Bookmark, file: BinaryIO) -> bool:
    return digest(bytes_before(file, mark.offset)) == mark.digest


def _relocated(mark: Bookmark, path: str) -> Bookmark | None:
    """Return the same place in an edited file: where most of the lines that came just before it are, if half are.

    Of equally good places, the nearest to the old line wins.
    """
    wanted = set(mark.checksums)
    latest = deque[int](maxlen=CHECKSUM_LINES)
    best_fit = (len(wanted) / 2, -float("inf"))
    found = None
    offset = 0
    with open(path, "rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_RECORD), b""), 1):
            offset += len(line)
            line_checksums = checksums([line])
            latest.extend(line_checksums)
            if wanted.isdisjoint(line_checksums):
                continue
            fit = (len(wanted.intersection(latest)), -abs(number - mark.line))
            if fit > best_fit:
                best_fit = fit
                found = mark._replace(offset=offset, line=number, digest=digest(bytes_before(file, offset)))
    return found


def unpacked(file: BinaryIO) -> BinaryIO:
    """Return the same file, or in place of a compressed one a temporary file of what it holds."""
    opener = opener_of(os.pread(file.fileno(), 16, 0))
    if opener is None:
        return file
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    with file, opener(file, "rb") as packed:
        try:
            copy.writelines(iter(lambda: packed.read1(1 << 20), b""))
        except Exception as error:  # each decompressor has errors of its own
            log.warning(f"Posts may be missing: {printable(file.name)} cannot be unpacked to its end ({error}).")
    copy.flush()
    return copy


def _without_compression(name: str) -> str:
    stem, extension = os.path.splitext(name)
    return stem if extension in COMPRESSIONS else name


def _siblings(path: str) -> tuple[list[str], list[str]]:
    """Return the rotated files of a log, oldest first by their names, and the other files whose names begin with its.

    Rotated files are named as log.jsonl.2.gz, log.jsonl-20240305 or log.1.jsonl are.
    """
    stem, extension = os.path.splitext(path)
    suffix_last = f"{re.escape(path)}({_ROTATION_SUFFIX})"
    extension_last = f"{re.escape(stem)}({_ROTATION_SUFFIX}){re.escape(extension)}"
    sort_keys = {}
    others = []
    for name in sorted(glob.glob(f"{glob.escape(stem)}?*")):
        if name == path or not (os.path.isfile(name) and os.access(name, os.R_OK)):
            continue
        match = re.fullmatch(f"{suffix_last}|{extension_last}", _without_compression(name))
        if match:
            numbers = [int(digits) for digits in re.findall(r"\d+", match[1] or match[2])]
            is_date = numbers[0] >= _FIRST_YEAR
            sort_keys[name] = numbers if is_date else [-numbers[0]]
        elif name.startswith(path):
            others.append(name)
    return sorted(sort_keys, key=sort_keys.__getitem__), others


def _file_with(mark: Bookmark, names: Iterable[str]) -> str | None:
    """Return the first of these files that has the place."""
    for name in names:
        with suppress(FileNotFoundError), unpacked(open(name, "rb")) as file:
            if fits(mark, file):
                return name
    return None


def _written_after(mark: Bookmark, marked_file: str | None, rotated: list[str]) -> list[str]:
    """Return those of the `rotated` files that were written after the place, which is in `marked_file` or in none."""
    later_by_name = rotated[rotated.index(marked_file) + 1 :] if marked_file in rotated else []
    marked_time = 0 if marked_file is None else min(os.stat(marked_file).st_mtime_ns, mark.modified)

    def is_later(name: str) -> bool:
        time = os.stat(name).st_mtime_ns
        # Clocks are coarse and compressing may change a file's time, so where the name says later, a tie is enough.
        return time >= marked_time if name in later_by_name else 0 < mark.modified < time

    return [name for name in rotated if name != marked_file and is_later(name)]


def identity(status: os.stat_result) -> tuple[int, ...]:
    """Return what tells a file that is no longer written from all others, under any name."""
    return status.st_ino, status.st_size, status.st_mtime_ns


def rotated_since(
    marks: list[Bookmark], path: str, *, label: str, is_finished: bool
) -> tuple[list[str], list[Bookmark]]:
    """Return the rotated files that continue a log's last place, in order, and the bookmarks to open them with.

    Those are `marks`, but for the log's own if the log has been edited. `is_finished` says that the file with the last
    place has been read to its end. `label` is the log's name in messages.
    """
    log_marks = [mark for mark in marks if mark.path == path] or [mark for mark in marks[-1:] if not mark.path]
    is_file = os.path.isfile(path)
    is_pipe = not is_file and os.path.exists(path)
    if not log_marks or is_pipe:
        return [], marks
    mark = log_marks[-1]
    if is_file and _file_with(mark, [path]):
        return [], marks

    rotated, others = _siblings(path)
    marked_file = _file_with(mark, reversed(rotated))
    relocated = _relocated(mark, path) if marked_file is None and is_file else None
    if relocated:
        log.info(f"{label} has been edited. The last lines that were read now end at line {relocated.line:,}.")
        return [], [relocated if other is mark else other for other in marks]

    marked_file = marked_file or _file_with(mark, others)
    later = _written_after(mark, marked_file, rotated)
    if is_finished:
        return later, marks
    if marked_file:
        return [marked_file, *later], marks
    if is_file or later:
        log.warning(
            f"Posts may be missing: reading stopped after line {mark.line:,}, and that place is no longer in "
            f"{label} or in a rotated file beside it. What is there now is read from its start."
        )
    return later, marks
