"""What a method is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

import pyarrow as pa

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum.corpus.documents import Documents
from fastsum.greedy.engine import Selection
from fastsum.io import Source


@dataclass
class Job:
    """Posts to pick from. Rows here count the posts of `corpus`, which are the rows `scope` of `source` (None: all)."""

    corpus: Documents
    source: Source
    scope: Int64s | None = None
    candidates: Int64s | None = None  # the rows that may be picked, rising (None: all); the others still count
    weights: Floats | None = None  # one a row, finite and not negative
    per_word: bool = False  # the budget is in words, so a post should repay its `corpus.lengths`
    seed: int = 0
    notes: list[str] = field(default_factory=list)  # what the user should know about the result

    def source_rows(self, rows: Array) -> Array:
        return rows if self.scope is None else self.scope[rows]

    def texts(self, rows: Array) -> pa.ChunkedArray:
        return self.source.take(self.source_rows(rows), ["text"])["text"]

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def row_weights(self) -> Floats | None:
        """The factor on each row's gain: its weight, over its length under a budget in words."""
        if not self.per_word:
            return self.weights
        weights: Floats = (1.0 if self.weights is None else self.weights) / self.corpus.lengths.clip(1)
        return weights


# A method returns up to k different candidates, best first. The caller tops a subset up to its size.
Method: TypeAlias = Callable[[Job, int], Selection]
