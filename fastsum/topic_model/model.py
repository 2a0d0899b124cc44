"""A fitted model, which gives any post its line: a topic, a viral post or the flood. It holds hashes and numbers."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.near_copies import THRESHOLD, are_near_copies
from fastsum.corpus.sample import positions, user_hashes
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.kernels.sparse import Csr, Tokens, frozen
from fastsum.topic_model.table import Table
from fastsum.topic_model.terms import are_numbers


@kernel
def match_leaders(sets: Csr, leaders: Csr, threshold: float, found: Int32s) -> None:
    """Write the first of `leaders` of which each set is a near-copy, or -1. Linear in the sets, for each leader."""
    for row in range(len(found)):
        words, found[row] = sets.indices[sets.indptr[row] : sets.indptr[row + 1]], -1
        for leader in range(len(leaders.indptr) - 2, -1, -1):
            if are_near_copies(words, leaders.indices[leaders.indptr[leader] : leaders.indptr[leader + 1]], threshold):
                found[row] = leader


@dataclass(frozen=True)
class Model:
    """Each array of lines ends in -1, so that it takes -1 to -1."""

    table: Table
    least: float
    words: Int64s  # hashes
    rows: Int32s  # each word's row of the table, and a last -1
    lines: Int32s  # for each column of the table
    viral_words: list[Int64s]  # the hashes of each viral post's words, but for numbers
    viral_texts: Int64s  # the hashes of their known versions, such as cut-off retweets
    viral_lines: Int32s  # for each viral post, and then for each of those versions
    flood: Int64s  # the hashes of its accounts
    flood_line: int

    def renumbered(self, numbers: Int32s) -> "Model":
        """`numbers` has each line's new number, and a last -1."""
        lines, viral, flood = numbers[self.lines], numbers[self.viral_lines], int(numbers[self.flood_line])
        return replace(self, lines=lines, viral_lines=viral, flood_line=flood)

    def _viral_sets(self, scope: Scope) -> tuple[Int32s, Csr]:
        """The corpus's words that are no numbers, and each viral post's. Those that it lacks get new numbers."""
        corpus, hashes = scope.corpus, np.concatenate(self.viral_words)
        numbers = np.arange(len(corpus.words), len(corpus.words) + len(hashes), dtype=np.int32)
        found = positions(corpus.word_hashes, hashes)
        numbers[found[found >= 0]] = np.flatnonzero(found >= 0)
        columns = np.arange(len(corpus.words) + len(hashes), dtype=np.int32)
        columns[: len(corpus.words)][are_numbers(corpus.words)] = -1
        leaders = Tokens(np.cumsum([0, *map(len, self.viral_words)]), numbers[positions(hashes, hashes)])
        return columns, frozen(count_matrix(leaders, columns))

    def _label(self, columns: Int32s, viral: tuple[Int32s, Csr] | None, shard: Shard, rows: Int64s) -> Array:
        tokens = shard.tokens_of(rows)
        lines = self.lines[self.table.label(tokens, columns, self.least)]
        if viral:
            match_leaders(frozen(count_matrix(tokens, viral[0])), viral[1], THRESHOLD, near := np.empty_like(lines))
            known = positions(shard.hashes[rows], self.viral_texts)
            found = np.where(known >= 0, known + len(self.viral_words), near)
            lines = np.where(found >= 0, self.viral_lines[found], lines)
        if len(self.flood):
            lines[positions(user_hashes(shard, rows), self.flood) >= 0] = self.flood_line
        return lines.astype(np.int16)

    def label(self, scope: Scope) -> Array:
        """The line of each post, or -1."""
        columns = self.rows[positions(scope.corpus.word_hashes, self.words)]
        viral = self._viral_sets(scope) if self.viral_words else None
        return scope.gather(partial(self._label, columns, viral), np.int16, "Counting")
