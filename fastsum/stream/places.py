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

MARK_BYTES = 4096
MARK_LINES = 32
_TURN = r"[._-]\d[\d._:T-]*"  # what rotation adds to a name: a number or a date
_FIRST_YEAR = 1000  # a smaller number counts rotations


class Mark(NamedTuple):
    """A place in a file. What comes before it identifies the file, so that may be renamed, copied or compressed."""

    offset: int
    line: int
    digest: str  # of the last `MARK_BYTES`
    checksums: Sequence[int] = ()  # of the last `MARK_LINES` lines that are not blank
    path: str = ""  # the one that was being followed, if known
    modified: int = 0  # the file's time, in nanoseconds
    header: str = ""  # of a CSV, which may be truncated and go on without it

    @classmethod
    def saved(cls, fields: list[Any]) -> "Mark":
        """From JSON. Other values than a mark's raise `ValueError` or `TypeError`."""
        mark = cls(*fields)
        counts = mark.offset, mark.line, abs(mark.modified), *mark.checksums
        require([type(count) is int and 0 <= count < 1 << 63 for count in counts], "marks")
        require([type(mark.header) is str], "marks")
        return mark


def digest(before: bytes) -> str:
    return hashlib.sha256(before[-MARK_BYTES:]).hexdigest()[:32]


def checksums(lines: Iterable[bytes]) -> list[int]:
    return [zlib.crc32(line) for line in map(bytes.strip, lines) if line]


def ending_at(file: BinaryIO, offset: int) -> bytes:
    return os.pread(file.fileno(), min(offset, MARK_BYTES), max(0, offset - MARK_BYTES))


def fits(mark: Mark, file: BinaryIO) -> bool:
    return digest(ending_at(file, mark.offset)) == mark.digest


def moved(mark: Mark, path: str) -> Mark | None:
    """The same place in an edited file: where most of the lines that came just before it are, if half are there."""
    wanted, window = set(mark.checksums), deque[int](maxlen=MARK_LINES)
    best, found, offset = (len(wanted) / 2, -float("inf")), None, 0
    with open(path, "rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_RECORD), b""), 1):
            offset += len(line)
            window.extend(own := checksums([line]))
            if (
                own
                and own[0] in wanted
                and (fit := (len(wanted.intersection(window)), -abs(number - mark.line))) > best
            ):
                best, found = fit, mark._replace(offset=offset, line=number, digest=digest(ending_at(file, offset)))
    return found


def unpacked(file: BinaryIO) -> BinaryIO:
    """The same file, or in place of a compressed one a temporary file of what it holds."""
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


def _plain_name(name: str) -> str:
    stem, last = os.path.splitext(name)
    return stem if last in COMPRESSIONS else name


def siblings(path: str) -> tuple[list[str], list[str]]:
    """The rotated files of a log, oldest first by their names, and the other files whose names begin with its name.

    They are named as log.jsonl.2.gz, log.jsonl-20240305 or log.1.jsonl are.
    """
    stem, extension = os.path.splitext(path)
    pattern = re.compile(f"{re.escape(path)}({_TURN})|{re.escape(stem)}({_TURN}){re.escape(extension)}")
    ages, others = {}, []
    for name in sorted(glob.glob(f"{glob.escape(stem)}?*")):
        if name == path or not (os.path.isfile(name) and os.access(name, os.R_OK)):
            continue
        if match := pattern.fullmatch(_plain_name(name)):
            numbers = [int(digits) for digits in re.findall(r"\d+", match[1] or match[2])]
            ages[name] = numbers if numbers[0] >= _FIRST_YEAR else [-numbers[0]]
        elif name.startswith(path):
            others.append(name)
    return sorted(ages, key=ages.__getitem__), others


def holder(mark: Mark, names: Iterable[str]) -> str | None:
    """The first of these files that has the place."""
    for name in names:
        with suppress(FileNotFoundError), unpacked(open(name, "rb")) as file:
            if fits(mark, file):
                return name
    return None


def written_after(mark: Mark, first: str | None, rotated: list[str]) -> list[str]:
    """Those of the `rotated` files that were written after the place, which is in `first` or in none."""
    times = {name: os.stat(name).st_mtime_ns for name in rotated}
    later = rotated[rotated.index(first) + 1 :] if first in rotated else []
    # Clocks are coarse and compressing may change a file's time, so where the name says later, a tie is enough.
    tie = 0 if first is None else min(os.stat(first).st_mtime_ns, mark.modified)
    return [
        name
        for name, time in times.items()
        if name != first and (time >= tie if name in later else 0 < mark.modified < time)
    ]


def identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def rotated_since(marks: list[Mark], path: str, name: str, finished: bool) -> list[str]:
    """The rotated files that continue a log's last place, in order. If `finished`, the one with that place has no more.

    Where the log itself has been edited, its mark is moved.
    """
    own = [mark for mark in marks if mark.path == path] or [mark for mark in marks[-1:] if not mark.path]
    is_file = os.path.isfile(path)
    if not own or (holder(own[-1], [path]) if is_file else os.path.exists(path)):
        return []
    mark, (rotated, others) = own[-1], siblings(path)
    first = holder(mark, reversed(rotated))
    if first is None and is_file and (found := moved(mark, path)):
        log.info(f"{name} has been edited. The last lines that were read now end at line {found.line:,}.")
        marks[marks.index(mark)] = found
        return []
    first = first or holder(mark, others)
    later = written_after(mark, first, rotated)
    if first is None and not finished and (is_file or later):
        log.warning(
            f"Posts may be missing: reading stopped after line {mark.line:,}, and that place is no longer in "
            f"{name} or in a rotated file beside it. What is there now is read from its start."
        )
    return later if first is None or finished else [first, *later]
