"""The unit of storage and of work: some consecutive posts, with their words and their columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.parallel import Item, Result, thread_map
from fastsum._util.workers import worker_map
from fastsum.corpus.hashing import frozen_tokens, text_hashes
from fastsum.io.columns import numbers, rows_by_piece, take_rising
from fastsum.io.schema import no_posts, schema_of
from fastsum.io.values import reordered, retweeted_accounts
from fastsum.kernels.rows import NO_TOKENS, stacked, take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.text.hashtags import find_tags

SHARD_POSTS = 1 << 16
SHARDS_PER_TASK = 16
NO_TIME = np.iinfo(np.int64).max  # stands for a missing time where that should sort after all others
_FEW_ROWS = 1 << 12  # fetching so few from memory is quicker than waking threads


class Shard(ABC):
    """The posts from row `start` up to `stop`. Its methods take rows within it. Safe on any thread."""

    is_on_disk = False  # whether it pickles as its place in an index

    def __init__(self, start: int, stop: int) -> None:
        self.start = start
        self.stop = stop

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    @abstractmethod
    def tokens(self) -> Tokens:
        """Each post's words. They are read-only, and their `indptr` may start above 0."""

    @property
    @abstractmethod
    def hashes(self) -> Int64s:
        """Equal for posts with the same words in the same order, and 0 for a post without words."""

    @abstractmethod
    def tags(self) -> tuple[Tokens, pa.Array]:
        """Return each post's hashtags, cashtags and mentions, as `find_tags` gives them."""

    @abstractmethod
    def column(self, name: str) -> pa.ChunkedArray:
        """Return one of `FIELDS`."""

    def take(self, name: str, rows: Int64s) -> pa.ChunkedArray:
        """Return the values of some different, rising rows in one of `FIELDS`."""
        return self.column(name) if len(rows) == len(self) else take_rising(self.column(name), rows)

    def tokens_of(self, rows: Int64s) -> Tokens:
        """Return the words of some different, rising rows."""
        return self.tokens if len(rows) == len(self) else take_tokens(self.tokens, rows)


class MemoryShard(Shard):
    """A shard in memory. What few questions need is worked out when it is first asked for.

    It does without `cached_property`, which before Python 3.12 would make all shards take turns.
    """

    def __init__(self, start: int, posts: pa.Table, tokens: Tokens, word_hashes: Int64s) -> None:
        super().__init__(start, start + len(posts))
        self._posts = posts
        self._tokens = frozen_tokens(tokens)
        self._word_hashes = word_hashes
        self._hashes: Int64s | None = None
        self._tags: tuple[Tokens, pa.Array] | None = None
        self._retweeted: pa.ChunkedArray | None = None

    @property
    def tokens(self) -> Tokens:
        return self._tokens

    @property
    def hashes(self) -> Int64s:
        if self._hashes is None:
            self._hashes = text_hashes(self._tokens, self._word_hashes)
        return self._hashes

    def tags(self) -> tuple[Tokens, pa.Array]:
        if self._tags is None:
            self._tags = find_tags(self._posts["text"])
        return self._tags

    def column(self, name: str) -> pa.ChunkedArray:
        if name != "retweeted":
            return self._posts[name]
        if self._retweeted is None:
            self._retweeted = pa.table({name: retweeted_accounts(self._posts)})[name]
        return self._retweeted


def map_shards(
    function: Callable[[Item], Result], tasks: Iterable[Item], *, on_disk: bool, together: int = SHARDS_PER_TASK
) -> Iterator[Result]:
    """Map over tasks that hold shards: on the executor if its workers can open those, and else on threads."""
    return worker_map(function, tasks, together) if on_disk else thread_map(function, tasks)


def post_times(shard: Shard, rows: Int64s) -> Int64s:
    """Return each post's time, or `NO_TIME`."""
    return numbers(shard.column("created_at"), NO_TIME)[rows]


def has_value(shards: Sequence[Shard], column: str) -> bool:
    """Return whether any post has a value in one of `FIELDS`."""
    return any(shard.column(column).null_count < len(shard) for shard in shards)


def split(shards: Sequence[Shard], rows: Int64s) -> list[tuple[Shard, Int64s]]:
    """Return each shard that has some of these rising rows, and their numbers within it."""
    starts = np.fromiter((shard.start for shard in shards), np.int64, len(shards))
    return [(shards[number], within) for number, within in rows_by_piece(starts, rows)]


def _fetch(function: Callable[[tuple[Shard, Int64s]], Result], shards: Sequence[Shard], rows: Int64s) -> list[Result]:
    """Call a function with each shard that has some of these rising rows, and with those rows."""
    parts = split(shards, rows)
    on_disk = len(parts) > 1 and shards[0].is_on_disk
    if len(rows) <= _FEW_ROWS and not on_disk:
        return list(map(function, parts))
    return list(map_shards(function, parts, on_disk=on_disk))


def _is_rising(rows: Int64s) -> bool:
    return bool((rows[1:] > rows[:-1]).all())


def _tokens_of(part: tuple[Shard, Int64s]) -> Tokens:
    shard, rows = part
    indptr, ids = shard.tokens_of(rows)
    return Tokens(indptr - indptr[0], ids[indptr[0] : indptr[-1]])


def gather_tokens(shards: Sequence[Shard], rows: Int64s) -> Tokens:
    """Return a copy of the words of these posts, in this order. Only the shards that have some are read."""
    if _is_rising(rows):
        return stacked([NO_TOKENS, *_fetch(_tokens_of, shards, rows)])
    rising, order = np.unique(rows, return_inverse=True)
    return take_tokens(gather_tokens(shards, rising), order)


def _posts_of(columns: Sequence[str], part: tuple[Shard, Int64s]) -> pa.Table:
    shard, rows = part
    return pa.Table.from_arrays([shard.take(name, rows) for name in columns], schema=schema_of(*columns))


def gather_posts(shards: Sequence[Shard], rows: Int64s, columns: Sequence[str]) -> pa.Table:
    """Return some of `FIELDS` for these posts, in this order. Only the shards that have some are read."""
    if _is_rising(rows):
        return pa.concat_tables(_fetch(partial(_posts_of, columns), shards, rows) or [no_posts(columns)])
    rising, order = np.unique(rows, return_inverse=True)
    return reordered(gather_posts(shards, rising, columns), order)


def shard_table(shard: Shard, columns: Sequence[str]) -> pa.Table:
    """Return some of `FIELDS` for all of a shard's posts."""
    return pa.Table.from_arrays([shard.column(name) for name in columns], schema=schema_of(*columns))
