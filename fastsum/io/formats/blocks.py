"""What the formats with a record to a row have in common: bytes are cut into blocks of whole records, then parsed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s
from fastsum.io.columns import Column, integers, numbers, spans
from fastsum.io.fields.contents import SAMPLE_ROWS, first_texts
from fastsum.io.values import as_text

NOT_UTF8 = (
    "it is not UTF-8: if only a few bytes are damaged, give --encoding-errors replace (encoding_errors=), and else "
    "the --encoding (encoding=) that the file was saved in, since a wrong one garbles the text without an error"
)
CUT_OFF = "it is cut off"

CellEdit: TypeAlias = Callable[[dict[str, str]], dict[str, str]]
"""Takes and gives a row's cells by name. Those that it leaves out become empty."""


@dataclass(frozen=True)
class RecordBlock:
    """Whole records, each from the end of the last to its own end."""

    data: bytes | memoryview
    ends: Int64s
    lines: int
    """How many line ends there are in the records."""
    irregular: Sequence[int] = ()
    """The records that the parser cannot take as they are."""

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def size(self) -> int:
        """How many bytes the records take. The start of another may follow them in `data`."""
        return self.start(len(self))

    @property
    def lengths(self) -> Int64s:
        return np.diff(self.ends, prepend=0)

    @cached_property
    def records(self) -> pa.Array:
        """The records as strings, which may not be UTF-8."""
        return spans(memoryview(self.data)[: self.size], self.ends)

    def start(self, at: int) -> int:
        return int(self.ends[at - 1]) if at else 0

    def record(self, at: int) -> bytes:
        return bytes(self.data[self.start(at) : self.ends[at]])

    def lines_before(self, place: int) -> int:
        return bytes(self.data[:place]).count(b"\n")

    def first(self, count: int) -> "RecordBlock":
        return replace(self, ends=self.ends[:count], irregular=[at for at in self.irregular if at < count])

    def undecodable(self) -> dict[int, str]:
        """The fault of each record that is not UTF-8."""
        try:
            self.records.validate(full=True)
        except pa.ArrowInvalid:
            faults = {at: decoding_fault(self.record(at)) for at in range(len(self))}
            return {at: fault for at, fault in faults.items() if fault}
        return {}


class PlacedBlock(NamedTuple):
    """A block, and how many lines and records of its file come before it."""

    block: RecordBlock
    line: int
    record: int


def decoding_fault(record: bytes) -> str | None:
    """Why a record cannot be decoded, or None if it can."""
    try:
        record.decode()
    except UnicodeDecodeError as error:
        ends_inside_letter = error.end == len(record) and error.reason == "unexpected end of data"
        return CUT_OFF if ends_inside_letter else NOT_UTF8
    return None


@dataclass(frozen=True)
class Parsed:
    """A row for each post in a block."""

    fields: dict[str, Column]
    records: Int64s
    """Each row's record. The rows of one record, which is then a page, follow each other."""
    broken: dict[int, str] = field(default_factory=dict)
    """What is wrong with each record that could not be parsed."""
    others: int = 0
    """How many records are sound and have no row."""
    withdrawn: pa.Table | None = None
    """The `NOTICES` among those, if any."""
    late_marks: Sequence[str] = ()
    """The fields that were not asked for, and are among `fields` because they may be marks."""


class Format(ABC):
    """How one file's bytes are cut into records, and those parsed into fields."""

    kind: str
    names: list[str]
    preamble = b""
    """What stands before the first record."""
    header = b""
    """The line of the preamble that a file of some of the records needs too."""
    extension = ""
    chunk_growth = 1
    """How many of a file's usual chunks to take as one block."""
    sampled = False
    """Whether the names come from a sample of the records, and a record may be something other than a post."""

    def learn(self, block: RecordBlock) -> bool:
        """Look for the posts' fields in a block, and say whether they are known now."""
        return True

    def cut(self, data: bytes | memoryview, *, final: bool) -> RecordBlock:
        """The whole records at the start of `data`. With `final` nothing follows, so the rest is a record too."""
        from fastsum.io.formats.byte_search import places_of

        ends = places_of(b"\n", data) + 1
        return RecordBlock(data, with_rest(ends, data) if final else ends, lines=len(ends))

    def parse_records(self, records: Sequence[bytes], paths: Sequence[str]) -> pa.Table:
        """These fields of some whole records."""
        return pa.table(self.parse(self.cut(b"".join(records), final=True), paths).fields)

    def sample(self, block: RecordBlock, paths: list[str]) -> dict[str, list[str]]:
        """The first values of these fields, from the block in which they were learned."""
        return first_texts(self.parse(block.first(SAMPLE_ROWS), paths).fields)

    def copied(self, record: bytes, *, exact: bool, edit: CellEdit | None = None) -> bytes:
        """A record as a file of this format is to have it. Only a table's cells are escaped, or put through `edit`."""
        return record

    @abstractmethod
    def parse(self, block: RecordBlock, paths: Sequence[str]) -> Parsed:
        """These fields, as text. It is called from several threads at once."""


def with_rest(ends: Int64s, data: bytes | memoryview) -> Int64s:
    """The ends of some records, and that of the data if anything follows the last."""
    last_end = ends[-1] if len(ends) else 0
    return np.append(ends, len(data)) if len(data) > last_end else ends


class PlainText(Format):
    """A post a line. Blank lines are none."""

    kind = "a post a line"
    extension = ".txt"

    def __init__(self) -> None:
        self.names = ["text"]

    def parse(self, block: RecordBlock, paths: Sequence[str]) -> Parsed:
        broken = block.undecodable()
        is_post = numbers(pc.binary_length(pc.ascii_trim_whitespace(block.records))) > 0
        is_post[list(broken)] = False
        rows = np.flatnonzero(is_post)
        texts = pc.ascii_rtrim(block.records, "\r\n").take(integers(rows))
        return Parsed({"text": as_text(texts)}, rows, broken)
