"""What a method is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from fastsum._util.arrays import Floats, Int64s, even_rows
from fastsum.corpus.documents import Documents
from fastsum.corpus.scope import Scope
from fastsum.greedy.engine import Selection
from fastsum.methods.memo import Memo
from fastsum.text.stop_words import StopWords

NO_WORDS = "No post has a word to go by: they are empty, or only stop words, links, mentions and emoji."
_MANY_POSTS = 5000
_GLANCED_POSTS = 200  # a word is first looked for in so many posts, which spares loading them all


@dataclass(frozen=True)
class Job:
    """Posts to pick from. Rows here are the places of `scope`, which count the posts of `documents` too."""

    scope: Scope
    stop_words: StopWords = "auto"
    candidates: Int64s | None = None  # the rows that may be picked, rising (None: all); the others still count
    weights: Floats | None = None  # one a row, finite and not negative
    per_word: bool = False  # the budget is in words, so a post should repay its length
    seed: int = 0
    notes: list[str] = field(default_factory=list)  # what the user should know about the result
    given: Int64s = field(default_factory=lambda: np.empty(0, np.int64))  # picked already, and so no candidates
    # The jobs that share these must agree on `stop_words`, `per_word` and `seed`, as those of one request do.
    models: Memo = field(default_factory=Memo)  # shared by all the jobs that `replace` and `only` make of this one
    _words: Memo = field(default_factory=Memo)  # shared by those that `replace` makes, which have the same posts

    @property
    def documents(self) -> Documents:
        """Every post's words, in memory. A method that never asks for them needs no such memory."""
        return self._words.get(self.scope, "documents", lambda: self.scope.documents(self.stop_words))

    @cached_property
    def lengths(self) -> Int64s:
        """Each post's number of words, stop words too."""
        return self.scope.lengths()

    def only(self, places: Int64s) -> "Job":
        """Return the job for the posts at these rising places alone, all of which are candidates."""
        weights = None if self.weights is None else self.weights[places]
        given = np.flatnonzero(np.isin(places, self.given)) if len(self.given) else self.given
        return Job(
            scope=self.scope.only(places),
            stop_words=self.stop_words,
            weights=weights,
            per_word=self.per_word,
            seed=self.seed,
            notes=list(self.notes),
            given=given,
            models=self.models,
        )

    def candidate_rows(self) -> Int64s:
        return np.arange(len(self.scope)) if self.candidates is None else self.candidates

    def has_words(self) -> bool:
        """Return whether any post has a word that is no stop word."""
        posts = len(self.scope)
        if posts > _MANY_POSTS:
            few = self.scope.only(even_rows(posts, _GLANCED_POSTS))
            if few.documents(self.stop_words).width:
                return True
        return bool(self.documents.width)

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def row_weights(self) -> Floats | None:
        """Return the factor on each row's gain: its weight, over its length under a budget in words."""
        if not self.per_word:
            return self.weights
        weights: Floats = (1.0 if self.weights is None else self.weights) / self.lengths.clip(1)
        return weights


# A method returns up to k different candidates, best first. The caller tops a subset up to its size.
Method: TypeAlias = Callable[[Job, int], Selection]
