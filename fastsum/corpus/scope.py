"""The posts of a corpus that a call is about."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Bools, Int64s, read_only
from fastsum._util.parallel import Result, thread_map
from fastsum._util.wording import counted
from fastsum.corpus.corpus import Corpus, Shard
from fastsum.corpus.documents import Documents, renumbered
from fastsum.io import COLUMNS
from fastsum.io.columns import take_rising
from fastsum.text.stop_words import StopWords


@dataclass(frozen=True, eq=False)
class Scope:
    """Some rows of a corpus. A *place* is a position among them."""

    corpus: Corpus
    rows: Int64s | None = None  # rising; None is all
    since: datetime | None = None  # the range that was asked for, in the corpus's time zone
    until: datetime | None = None
    notes: tuple[str, ...] = ()  # what a reader should know about which posts these are
    description: str = ""  # what was asked beside the range, to follow "12 posts": ' about "masks" with lang=en'
    cause: str | None = None  # which condition left no posts

    @classmethod
    def whole(cls, corpus: Corpus) -> "Scope":
        """Each post once."""

        def others() -> Int64s:
            counts = np.ones(len(corpus), np.bool_)
            counts[corpus.repeats] = counts[corpus.blanked] = False
            return read_only(np.flatnonzero(counts))

        if not len(corpus.repeats) and not len(corpus.blanked):
            return cls(corpus)
        note = f"{counted(len(corpus.repeats), 'row')} with the id and text of an earlier one: each post counts once."
        return cls(corpus, corpus.memo("counted rows", others), notes=(note,) if len(corpus.repeats) else ())

    def __len__(self) -> int:
        return len(self.corpus if self.rows is None else self.rows)

    def none_found(self) -> str:
        """The note for a result without posts."""
        return self.cause or f"There are no posts{self.description}{' in this range' * bool(self.since or self.until)}."

    def rows_at(self, places: Array) -> Int64s:
        return places if self.rows is None else self.rows[places]

    def only(self, places: Int64s) -> "Scope":
        """The posts at these rising places."""
        return self if len(places) == len(self) else replace(self, rows=self.rows_at(places))

    def narrowed(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        """These posts' values in a column of the whole corpus."""
        return column if self.rows is None else take_rising(column, self.rows)

    def column(self, name: str) -> pa.ChunkedArray:
        return self.narrowed(self.corpus.column(name))

    def take(self, places: Array, columns: Sequence[str] = COLUMNS) -> pa.Table:
        return self.corpus.take(self.rows_at(places), columns)

    def _shares(self) -> list[tuple[Shard, Int64s | None]]:
        """Each shard with some of the posts, and a view of their rows, or None if it has no other posts."""
        shards = self.corpus.shards
        if self.rows is None:
            return [(shard, None) for shard in shards]
        starts = np.arange(len(shards) + 1) * (len(shards[0]) if shards else 0)
        cuts = np.searchsorted(self.rows, starts)
        shares = ((shards[at], self.rows[cuts[at] : cuts[at + 1]]) for at in np.flatnonzero(np.diff(cuts)).tolist())
        return [(shard, None if len(rows) == len(shard) else rows) for shard, rows in shares]

    def map(self, function: Callable[[Shard, Int64s], Result]) -> Iterator[Result]:
        """Call `function(shard, rows within it)` for each shard with some of the posts, on all threads, in order."""

        def call(share: tuple[Shard, Int64s | None]) -> Result:
            shard, rows = share
            return function(shard, np.arange(len(shard)) if rows is None else rows - shard.start)

        return thread_map(call, self._shares())

    def passing(self, test: Callable[[Shard], Bools]) -> "Scope":
        """The posts that pass a test, which gives a flag for each post of a shard."""

        def passed(share: tuple[Shard, Int64s | None]) -> Int64s:
            (shard, rows), flags = share, test(share[0])
            return np.flatnonzero(flags) + shard.start if rows is None else np.compress(flags[rows - shard.start], rows)

        rows, count = np.empty(len(self), np.int64), 0  # room that is never written costs no memory
        for some in thread_map(passed, self._shares()):
            rows[count : count + len(some)], count = some, count + len(some)
        rows.resize(count, refcheck=False)
        return self if count == len(self) else replace(self, rows=rows)

    def hashes(self) -> Int64s:
        """By place: equal for posts with the same words in the same order, and 0 for a post without words."""
        return np.concatenate([np.empty(0, np.int64), *self.map(lambda shard, rows: shard.hashes[rows])])

    def lengths(self) -> Int64s:
        """By place: each post's number of words."""
        parts = self.map(lambda shard, rows: np.diff(shard.tokens.indptr)[rows])
        return np.concatenate([np.empty(0, np.int64), *parts])

    def documents(self, stop_words: StopWords = "auto") -> Documents:
        """All these posts in memory, by place, as if they were the whole input."""
        tokens, words = self.corpus.tokens(self.rows), self.corpus.words
        if self.rows is not None:
            words = words.take(renumbered(tokens, len(words)))
        return Documents(tokens, words, stop_words)
