"""The unit of work, and the words of any rows of a list of them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Int64s
from fastsum._util.parallel import map_ranges
from fastsum._util.workers import current_workers, worker_map
from fastsum.corpus.hashing import frozen_tokens, text_hashes
from fastsum.io.columns import rows_by_piece
from fastsum.io.held import Held, HeldColumn, is_sparse
from fastsum.kernels.rows import NO_TOKENS, stacked, take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.text.hashtags import find_tags

SHARD_POSTS = 1 << 16
SHARDS_A_TASK, _SHARDS_AT_ONCE = 16, 4


class Shard:
    """Consecutive posts, from row `start` up to `stop`. Safe on any thread."""

    is_on_disk = False  # whether it pickles as its place in an index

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

    def tokens_of(self, rows: Int64s) -> Tokens:
        """Those of some different, rising rows within it."""
        return self.tokens if len(rows) == len(self) else take_tokens(self.tokens, rows)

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
            self._tags = find_tags(texts(self))
        return self._tags


def _own_values(column: HeldColumn, shard: Shard) -> pa.ChunkedArray:
    return column.posts.slice(column.name, shard.start, shard.stop)


def shard_column(posts: Held, name: str) -> Callable[[Shard], pa.ChunkedArray]:
    """A function that gives a shard's part of a standard column. That of an index pickles."""
    return partial(_own_values, HeldColumn(posts, name))


def cut(tokens: Tokens, word_hashes: Int64s) -> list[Shard]:
    """Shards that are views of these tokens."""
    indptr, ids = tokens
    starts = range(0, len(indptr) - 1, SHARD_POSTS)
    return [MemoryShard(start, Tokens(indptr[start : start + SHARD_POSTS + 1], ids), word_hashes) for start in starts]


def split(shards: Sequence[Shard], rows: Int64s) -> list[tuple[Shard, Int64s]]:
    """Each shard that has some of these rising rows, and their numbers within it."""
    starts = np.arange(len(shards)) * (len(shards[0]) if shards else 0)
    return [(shards[at], own) for at, own in rows_by_piece(starts, rows)]


def _own_tokens(share: tuple[Shard, Int64s | None]) -> Tokens:
    shard, rows = share
    return shard.tokens if rows is None else take_tokens(shard.tokens, rows)


def _joined(parts: Iterable[Tokens]) -> Tokens:
    return stacked([NO_TOKENS, *(Tokens(own - own[0], ids[own[0] :]) for own, ids in parts)])


def gather_tokens(shards: Sequence[Shard], rows: Array | None) -> Tokens:
    """A copy of the words of these posts in this order, or of all. Only the shards that have some are touched."""
    if rows is not None and ((rows := np.asarray(rows, np.int64))[1:] < rows[:-1]).any():
        rows, order = np.unique(rows, return_inverse=True)
        return take_tokens(gather_tokens(shards, rows), order)
    shares: Sequence[tuple[Shard, Int64s | None]] = [(s, None) for s in shards] if rows is None else split(shards, rows)
    if current_workers() and rows is not None and is_sparse(len(rows), len(shares)) and shards[0].is_on_disk:
        return _joined(worker_map(_own_tokens, shares, SHARDS_A_TASK))
    runs = map_ranges(lambda start, stop: list(map(_own_tokens, shares[start:stop])), len(shares), _SHARDS_AT_ONCE)
    return _joined(part for run in runs for part in run)
