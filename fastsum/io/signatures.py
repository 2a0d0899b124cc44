"""What shows whether a file is still the one that was read."""

import os
import zlib
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple, Self

_END_BYTES = 4096
_MAX_ROTATED_LOGS = 16


class Change(Enum):
    NONE = "is unchanged"
    GROWN = "has grown"
    REWRITTEN = "has changed"
    GONE = "is gone or cannot be read"


def _checksum_of_ends(path: str, size: int) -> int:
    """The CRC-32 of both ends of a file's first `size` bytes."""
    with open(path, "rb") as file:
        head = file.read(min(size, _END_BYTES))
        file.seek(size - len(head))
        return zlib.crc32(head + file.read(len(head)))


class Signature(NamedTuple):
    """A file as it was when it was read. Of a file of rows, it also says which records were read."""

    path: str
    size: int
    modified: int  # nanoseconds since 1970
    ends: int  # a checksum of the first and last bytes
    first_record: int = 0
    end_record: int | None = None

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> Self:
        path = os.fspath(path)
        status = os.stat(path)
        return cls(path, size=status.st_size, modified=status.st_mtime_ns, ends=_checksum_of_ends(path, status.st_size))

    def is_intact(self) -> bool:
        """Whether the file still has the records that were read."""
        return self.change() in (Change.NONE, Change.GROWN)

    def change(self) -> Change:
        """What has happened to the file since. It has grown if a collector has only appended records to it."""
        if not (os.path.isfile(self.path) and os.access(self.path, os.R_OK)):
            return Change.GONE
        now = os.stat(self.path)
        if now.st_size < self.size or _checksum_of_ends(self.path, self.size) != self.ends:
            return Change.REWRITTEN
        if now.st_size > self.size:
            return Change.REWRITTEN if self.end_record is None else Change.GROWN
        return Change.NONE if now.st_mtime_ns == self.modified else Change.REWRITTEN


def find_moves(known: Iterable[Signature], paths: Iterable[str]) -> dict[str, str]:
    """For each known file that has been renamed to one of these real paths, its old path and its new one.

    A renamed file keeps its size and time. A log may have grown before it was rotated, and is known by its bytes.
    """
    unknown_paths = dict.fromkeys(filter(os.path.isfile, paths))
    lost = []
    for file in known:
        if file.is_intact():
            unknown_paths.pop(os.path.realpath(file.path), None)
        else:
            lost.append(file)
    by_size_and_time: dict[tuple[int, int], list[str]] = {}
    for path in unknown_paths if lost else ():
        status = os.stat(path)
        by_size_and_time.setdefault((status.st_size, status.st_mtime_ns), []).append(path)
    moves = {}
    newest_first = sorted(lost, key=lambda file: -file.modified)
    for age, file in enumerate(newest_first):
        candidates = by_size_and_time.get((file.size, file.modified), [])
        if not candidates and age < _MAX_ROTATED_LOGS:
            candidates = list(unknown_paths)
        unclaimed = (path for path in candidates if path in unknown_paths)
        found = next((path for path in unclaimed if file._replace(path=path).is_intact()), None)
        if found is not None:
            moves[file.path] = found
            del unknown_paths[found]
    return moves
