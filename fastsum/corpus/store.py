"""What a corpus stores, and how it does so in memory. `index.py` has the same on disk."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum.corpus import shard as sharding
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.repeats import Repeats, find_repeats
from fastsum.corpus.shard import MemoryShard, Shard
from fastsum.io import Origin, Source
from fastsum.io.schema import FIELDS
from fastsum.kernels.sparse import Tokens
from fastsum.text.tokenizer import Tokenizer

_FEW_CHUNKS = 16  # in a shard's column. Taking rows from the chunks of many small files would be slow
_MAX_BYTES_PER_JOINED_POST = 1 << 10  # joining the chunks copies them


class Store(Protocol):
    """The posts of a corpus and what is known of them, in memory or in an index."""

    @property
    def shards(self) -> list[Shard]: ...

    @property
    def words(self) -> pa.Array:
        """The word of each number in the shards' tokens."""

    @property
    def word_hashes(self) -> Int64s: ...

    @property
    def repeats(self) -> Repeats: ...

    @property
    def withdrawn(self) -> pa.Table:
        """The input's notices, as `WITHDRAWALS`."""

    @property
    def names(self) -> list[str]:
        """The input's own column names."""

    @property
    def time_fault(self) -> str | None:
        """Why the posts' times cannot be relied on, if they cannot."""

    @property
    def origin(self) -> Origin: ...


@dataclass(frozen=True, eq=False)
class MemoryStore:
    shards: list[Shard]
    tokens: Tokens  # of all posts. Those of the shards are views
    words: pa.Array
    word_hashes: Int64s
    repeats: Repeats
    withdrawn: pa.Table
    names: list[str]
    time_fault: str | None
    origin: Origin


def store_in_memory(source: Source) -> MemoryStore:
    """Take in all the posts of an input, and split them into words."""

    def texts() -> Iterator[pa.ChunkedArray]:
        for table in source.batches(list(FIELDS)):
            tables.append(table)
            yield table["text"]

    tables: list[pa.Table] = []
    tokenizer = Tokenizer()
    tokens = tokenizer.encode_all(texts(), len(source))
    word_hashes = hash_strings(tokenizer.words())
    posts = pa.concat_tables(tables)
    shards: list[Shard] = []
    for start in range(0, len(posts), sharding.SHARD_POSTS):
        table = posts.slice(start, sharding.SHARD_POSTS)
        if table["text"].num_chunks > _FEW_CHUNKS and table.nbytes < len(table) * _MAX_BYTES_PER_JOINED_POST:
            table = table.combine_chunks()
        view = Tokens(tokens.indptr[start : start + len(table) + 1], tokens.ids)
        shards.append(MemoryShard(start, table, view, word_hashes))
    return MemoryStore(
        shards=shards,
        tokens=tokens,
        words=tokenizer.words(),
        word_hashes=word_hashes,
        repeats=find_repeats(shards),
        withdrawn=source.withdrawn,
        names=source.names(),
        time_fault=source.time_fault(),
        origin=Origin.of(source),
    )
