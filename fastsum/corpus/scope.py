"""The posts of a corpus that a call is about."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from fastsum._util.arrays import Array, Bools, Int64s
from fastsum._util.parallel import Result
from fastsum._util.progress import report_progress
from fastsum._util.wording import counted
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.documents import Documents, renumber_in_place
from fastsum.corpus.repeats import NO_REPEATS, Repeats
from fastsum.corpus.row_set import RowSet
from fastsum.corpus.shard import Shard
from fastsum.io import COLUMNS
from fastsum.io.columns import take_rising
from fastsum.text.stop_words import StopWords

_FEW_POSTS = 1 << 22


def _hashes(shard: Shard, rows: Int64s) -> Int64s:
    return shard.hashes[rows]


def post_lengths(shard: Shard, rows: Int64s) -> Int64s:
    indptr = shard.tokens.indptr
    return indptr[rows + 1] - indptr[rows]


@dataclass(frozen=True, eq=False)
class Scope:
    """Some rows of a corpus. A *place* is a position among them."""

    corpus: Corpus
    chosen: Int64s | RowSet | None = None  # rising rows; None is all
    since: datetime | None = None  # the range that was asked for, in the corpus's time zone
    until: datetime | None = None
    notes: tuple[str, ...] = ()  # what a reader should know about which posts these are
    description: str = ""  # what was asked beside the range, to follow "12 posts": ' about "masks" with lang=en'
    cause: str | None = None  # which condition left no posts
    repeats: Repeats = NO_REPEATS  # the rows that were asked about too, and hold one of these posts again

    @classmethod
    def every_row(cls, corpus: Corpus) -> "Scope":
        """Return each row that holds a post, repeats too. A question narrows these, and then takes each post `once`."""
        if not len(corpus.blanked):
            return cls(corpus, notes=corpus.notes)
        rows = corpus.memo("rows with posts", lambda: RowSet.of(corpus.shards, None).without(corpus.blanked))
        return cls(corpus, rows, notes=corpus.notes)

    @classmethod
    def whole(cls, corpus: Corpus) -> "Scope":
        """Return all the posts, each once."""
        return cls.every_row(corpus).once()

    def once(self) -> "Scope":
        """Keep only the first of these rows that holds each post."""

        def find() -> tuple[RowSet, Repeats]:
            repeats = corpus.repeats.among(self.row_set.intersection(corpus.repeats.involved()))
            return self.row_set.without(repeats.rows), repeats

        corpus = self.corpus
        if not len(corpus.repeats.rows):
            return self
        has_every_row = len(self) == len(corpus) - len(corpus.blanked)
        rows, repeats = corpus.memo("each post once", find) if has_every_row else find()
        if not len(repeats.rows):
            return self
        note = f"{counted(len(repeats.rows), 'row')} with the id and text of an earlier one: each post counts once."
        return replace(self, chosen=rows, repeats=repeats, notes=(*self.notes, note))

    def __len__(self) -> int:
        return len(self.corpus if self.chosen is None else self.chosen)

    @property
    def is_whole(self) -> bool:
        """Whether nothing has narrowed `Scope.whole`. The corpus keeps that scope's rows, so they are one object."""
        return self.chosen is Scope.whole(self.corpus).chosen

    @cached_property
    def row_set(self) -> RowSet:
        return self.chosen if isinstance(self.chosen, RowSet) else RowSet.of(self.corpus.shards, self.chosen)

    @cached_property
    def rows(self) -> Int64s | None:
        """Rising, or None for all. They take 8 bytes a post, which `rows_at` and `map` do without."""
        return self.chosen.rows() if isinstance(self.chosen, RowSet) else self.chosen

    def none_found(self) -> str:
        """Return the note for a result without posts."""
        in_range = " in this range" if self.since or self.until else ""
        return self.cause or f"There are no posts{self.description}{in_range}."

    def rows_at(self, places: Array) -> Int64s:
        """Return the corpus's row of each of these places."""
        are_rows_listed = "rows" in vars(self)  # by the cached property, which is too large to fill for many posts
        if isinstance(self.chosen, RowSet) and len(self) > _FEW_POSTS and not are_rows_listed:
            return self.chosen.rows_at(places)
        return places if self.rows is None else self.rows[places]

    def only(self, places: Int64s) -> "Scope":
        """Return the posts at these rising places."""
        return self if len(places) == len(self) else replace(self, chosen=self.rows_at(places))

    def narrowed(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        """Return these posts' values in a column of the whole corpus."""
        return column if self.rows is None else take_rising(column, self.rows)

    def column(self, name: str) -> pa.ChunkedArray:
        return self.narrowed(self.corpus.column(name))

    def take(self, places: Array, columns: Sequence[str] = COLUMNS) -> pa.Table:
        return self.corpus.take(self.rows_at(places), columns)

    def map(self, function: Callable[..., Result], *by_place: Array | None) -> Iterator[Result]:
        """As `RowSet.map`: call `function(shard, rows within it, *their values)` on threads or on the executor."""
        return self.row_set.map(function, *by_place)

    def gather(self, function: Callable[[Shard, Int64s], Array], kind: DTypeLike, stage: str = "") -> Array:
        """Return the value that `function`, as for `map`, gives each post."""
        values = np.empty(len(self), kind)
        done = 0
        for part in self.map(function):
            values[done : done + len(part)] = part
            done += len(part)
            if stage:
                report_progress(stage, done, len(self))
        return values

    def passing(self, test: Callable[[Shard], Bools]) -> "Scope":
        """Return the posts that pass a test, which gives a flag for each post of a shard. It must pickle."""
        passed = self.row_set.passing(test)
        return self if len(passed) == len(self) else replace(self, chosen=passed)

    def hashes(self) -> Int64s:
        """Return a hash of each post's words in their order, or 0 for a post without words."""
        return self.gather(_hashes, np.int64)

    def lengths(self) -> Int64s:
        """Return each post's number of words."""
        return self.gather(post_lengths, np.int64)

    def documents(self, stop_words: StopWords = "auto") -> Documents:
        """Return all these posts in memory, by place, as if they were the whole input."""
        tokens = self.corpus.tokens(self.rows)
        words = self.corpus.words
        if self.rows is not None:
            words = words.take(renumber_in_place(tokens, len(words)))
        return Documents(tokens, words, stop_words)
