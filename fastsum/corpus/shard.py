"""The unit of work, and the words of any rows of a list of them."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Int64s
from fastsum._util.parallel import map_ranges, threads
from fastsum.corpus.hashing import frozen_tokens, text_hashes
from fastsum.io.columns import rows_by_piece
from fastsum.kernels.rows import join_rows, take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.text.hashtags import find_tags

SHARD_POSTS = 1 << 16
_SHARDS_AT_ONCE = 4


class Shard:
    """Consecutive posts, from row `start` up to `stop`. Safe on any thread."""

    def __init__(self, start: int, stop: int) -> None:
        self.start, self.stop = start, stop

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def tokens(self) -> Tokens:
        """Read-only. Their `indptr` may start above 0."""
        raise NotImplementedError

    @property
    def hashes(self) -> Int64s:
        """Equal for posts with the same words in the same order, and 0 for a post without words."""
        raise NotImplementedError

    def tags(self, texts: Callable[["Shard"], pa.ChunkedArray]) -> tuple[Tokens, pa.Array]:
        """What `find_tags` gives for `texts(self)`, which is called only if they are not known yet."""
        raise NotImplementedError


class MemoryShard(Shard):
    def __init__(self, start: int, tokens: Tokens, word_hashes: Int64s) -> None:
        super().__init__(start, start + len(tokens.indptr) - 1)
        self._tokens, self._word_hashes = frozen_tokens(tokens), word_hashes
        self._hashes: Int64s | None = None
        self._tags: tuple[Tokens, pa.Array] | None = None

    @property
    def tokens(self) -> Tokens:
        return self._tokens

    @property
    def hashes(self) -> Int64s:
        if self._hashes is None:  # a cached_property would make all shards take turns, before Python 3.12
            self._hashes = text_hashes(self._tokens, self._word_hashes)
        return self._hashes

    def tags(self, texts: Callable[[Shard], pa.ChunkedArray]) -> tuple[Tokens, pa.Array]:
        if self._tags is None:
            with threads(1):  # this may be a worker's thread
                self._tags = find_tags(texts(self))
        return self._tags


def cut(tokens: Tokens, word_hashes: Int64s) -> list[Shard]:
    """Shards that are views of these tokens."""
    indptr, ids = tokens
    starts = range(0, len(indptr) - 1, SHARD_POSTS)
    return [MemoryShard(start, Tokens(indptr[start : start + SHARD_POSTS + 1], ids), word_hashes) for start in starts]


def split(shards: Sequence[Shard], rows: Int64s) -> list[tuple[Shard, Int64s]]:
    """Each shard that has some of these rising rows, and their numbers within it."""
    starts = np.arange(len(shards)) * (len(shards[0]) if shards else 0)
    return [(shards[at], own) for at, own in rows_by_piece(starts, rows)]


def _joined(count: int, part: Callable[[int], Tokens]) -> Tokens:
    runs = map_ranges(lambda start, stop: list(map(part, range(start, stop))), count, _SHARDS_AT_ONCE)
    parts = [Tokens(own - own[0], ids[own[0] :]) for run in runs for own, ids in run]
    ids = np.empty(sum(int(part.indptr[-1]) for part in parts), np.int32)
    return Tokens(join_rows(parts, sum(len(part.indptr) - 1 for part in parts), ids), ids)


def gather_tokens(shards: Sequence[Shard], rows: Array | None) -> Tokens:
    """A copy of the words of these posts in this order, or of all. Only the shards that have some are touched."""
    if rows is None:
        return _joined(len(shards), lambda at: shards[at].tokens)
    rows = np.asarray(rows, np.int64)
    if (rows[1:] < rows[:-1]).any():
        rows, order = np.unique(rows, return_inverse=True)
        return take_tokens(gather_tokens(shards, rows), order)
    shares = split(shards, rows)
    return _joined(len(shares), lambda at: take_tokens(shares[at][0].tokens, shares[at][1]))
