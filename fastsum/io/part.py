"""What a source asks of each of its files or frames."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum.io.columns import Column
from fastsum.io.fields.mapping import Mapping
from fastsum.io.fields.omissions import NOTHING, Screened


class Part(ABC):
    """One file or frame. `rows` count its own posts, and rise."""

    kind: str
    mapping: Mapping | None = None
    """None for a file with no records, or none read yet."""

    @abstractmethod
    def known_length(self) -> int | None: ...

    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def batches(self, columns: Sequence[str], keep: bool) -> Iterator[pa.Table]:
        """Some of `FIELDS`. Without `keep`, nothing is stored for later calls."""

    @abstractmethod
    def take(self, rows: Int64s, columns: Sequence[str]) -> pa.Table: ...

    @abstractmethod
    def own_column(self, name: str) -> Column | None: ...

    @abstractmethod
    def records(self, rows: Int64s) -> pa.Table:
        """These posts with every field that they have."""

    def screened(self, keep: bool, before: int) -> Screened:
        """Which posts are to be left out, and the notices. `before` posts were read from other parts."""
        return NOTHING

    def skipped(self) -> dict[str, int]:
        """How many records gave no post, by cause."""
        return {}
