"""Account for every record of a file of rows: report the broken ones, and refuse a file that has too many."""

from collections.abc import Callable

from fastsum._util.errors import InputError
from fastsum.io.fields.contents import NoTextError
from fastsum.io.formats.blocks import NOT_UTF8, Parsed, PlacedBlock

ENOUGH_TO_JUDGE = 1000  # records
_MAX_REPORTED = 5
_SMALL_FILE = 1 << 16  # bytes


def _lines_of(placed: PlacedBlock, at: int) -> str:
    """Where a block's record is in the file, in words."""
    record = placed.block.record(at)
    first = placed.line + 1 + placed.block.lines_before(placed.block.ends[at] - len(record.lstrip()))
    last = first + record.strip().count(b"\n")
    return f"line {first}" if first == last else f"lines {first} to {last}"


class RecordCounts:
    """How many posts, other records and broken records a pass has met. A live file is refused only before any post."""

    def __init__(self, name: str, warn: Callable[[str], None], *, is_live: bool) -> None:
        self._name = name
        self._warn = warn
        self._is_live = is_live
        self.posts = 0
        self.others = 0
        self.broken = 0
        self._bytes = 0
        self._broken_bytes = 0
        self._first_fault = ""

    def __len__(self) -> int:
        return self.posts + self.others + self.broken

    def add(self, placed: PlacedBlock, parsed: Parsed) -> None:
        """Count a block's records, and warn of the first few broken ones."""
        self.posts += len(parsed.records)
        self.others += parsed.others
        self._bytes += int(placed.block.ends[-1])
        for at, fault in sorted(parsed.broken.items()):
            self.broken += 1
            self._broken_bytes += len(placed.block.record(at))
            if fault == NOT_UTF8 and not self._is_live:
                raise InputError(f"{self._name}, {_lines_of(placed, at)}: {fault}")
            is_power_of_ten = str(self.broken).rstrip("0") == "1"
            if self.broken <= _MAX_REPORTED or (self._is_live and is_power_of_ten):
                self._report(_lines_of(placed, at), fault)

    def _report(self, lines: str, fault: str) -> None:
        self._first_fault = self._first_fault or f"{lines}: {fault}"
        so_far = f" ({self.broken:,} so far)" if self.broken > _MAX_REPORTED else ""
        self._warn(f"{self._name}, {lines}: skipped a record, because {fault}{so_far}")

    def report_total(self) -> None:
        """Warn of how many records were broken, unless each has been reported."""
        if self.broken > _MAX_REPORTED:
            self._warn(f"{self._name}: skipped {self.broken:,} broken records in all")

    def refuse_if_mostly_broken(self, kind: str, *, has_text: bool) -> None:
        """Refuse a file of this kind of format if more than half of its records or of its bytes so far are broken."""
        by_count = self.broken > self.posts + self.others
        by_size = self._broken_bytes > max(self._bytes / 2, _SMALL_FILE)
        is_mostly_broken = (by_count and not self.posts) if self._is_live else (by_count or by_size)
        if not is_mostly_broken:
            return
        may_be_description = not has_text and self._bytes < _SMALL_FILE  # which a folder passes over
        raise (NoTextError if may_be_description else InputError)(
            f"{self._name} is mostly broken as {kind}: {self.broken:,} of {len(self):,} records cannot "
            f"be read, the first at {self._first_fault}. Mend the file or export it again"
        )
