"""One file or frame of an input: what a first pass over it finds, and the way back to its records."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import pyarrow as pa

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import Column
from fastsum.io.fields.mapping import ColumnMapping
from fastsum.io.notices import NOTHING, Screened


class Part(ABC):
    """It keeps no posts of a file, and reads them when it is asked. Rows count its own posts, and rise."""

    mapping: ColumnMapping | None

    @abstractmethod
    def names(self) -> list[str]:
        """Its own column names, with dotted paths for nested fields."""

    @abstractmethod
    def own_column(self, name: str) -> Column | None:
        """One of its own columns, or None if it has no such column."""

    @abstractmethod
    def records(self, rows: Int64s) -> pa.Table:
        """These posts with every field that they have."""

    def narrowed(self, rows: Int64s, test: Callable[[pa.Array], Bools]) -> Int64s:
        """These rows, less any whose record is JSON that fails a test. That spares `records` the parsing of them."""
        return rows


class Batches(Protocol):
    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """Some of `FIELDS`, for all posts in order."""


@dataclass(frozen=True)
class Scanned:
    """What a first pass over a part has found. Its posts include those that are to be left out."""

    part: Part | None  # None if another process made the pass
    posts: Batches
    length: int
    kind: str
    names: list[str]
    mapping: ColumnMapping | None = None  # None for a file without records, and for a table of the standard columns
    screened: Screened = NOTHING
    skipped: dict[str, int] = field(default_factory=dict)  # how many records gave no post, by cause
    end_record: int | None = None  # in a file of rows, where to go on if the file grows

    @property
    def is_text_unnamed(self) -> bool:
        """Whether the text was told from its values, or the file only lists ids, links or labels."""
        if self.mapping is None:
            return False
        is_list = self.kind in ("a post a line", "JSON strings")
        return "text" in self.mapping.guessed or (is_list and self.mapping.has_only_names)

    @property
    def is_text_named(self) -> bool:
        """Whether it has a text that is not in doubt."""
        return self.mapping is not None and not self.is_text_unnamed
