"""What a method is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from fastsum._util.arrays import Floats, Int64s
from fastsum.corpus.documents import Documents
from fastsum.corpus.scope import Scope
from fastsum.greedy.engine import Selection


@dataclass
class Job:
    """Posts to pick from. Rows here count the posts of `documents`, which are the places of `scope`."""

    documents: Documents
    scope: Scope
    candidates: Int64s | None = None  # the rows that may be picked, rising (None: all); the others still count
    weights: Floats | None = None  # one a row, finite and not negative
    per_word: bool = False  # the budget is in words, so a post should repay its `documents.lengths`
    seed: int = 0
    notes: list[str] = field(default_factory=list)  # what the user should know about the result

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def row_weights(self) -> Floats | None:
        """The factor on each row's gain: its weight, over its length under a budget in words."""
        if not self.per_word:
            return self.weights
        weights: Floats = (1.0 if self.weights is None else self.weights) / self.documents.lengths.clip(1)
        return weights


# A method returns up to k different candidates, best first. The caller tops a subset up to its size.
Method: TypeAlias = Callable[[Job, int], Selection]
