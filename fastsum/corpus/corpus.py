"""`Corpus`: posts that are read and tokenized once, and then asked anything."""

from collections.abc import Sequence
from datetime import UTC, tzinfo
from functools import cached_property
from typing import Any, Self, Unpack
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Int64s
from fastsum._util.wording import counted
from fastsum.corpus.hashing import frozen_tokens, hash_strings, text_hashes
from fastsum.corpus.origin import Origin
from fastsum.corpus.repeats import repeated_rows
from fastsum.io import COLUMNS, ReadOptions, Source, Tweets, open_source
from fastsum.io.columns import rows_by_piece
from fastsum.kernels.rows import take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.text.tokenizer import Tokenizer

SHARD_POSTS = 1 << 16


class Shard:
    """Consecutive posts from row `start` on: the unit of work. Its read-only `indptr` may start above 0."""

    def __init__(self, start: int, tokens: Tokens, word_hashes: Int64s) -> None:
        self.start, self.tokens, self._word_hashes = start, frozen_tokens(tokens), word_hashes
        self._hashes: Int64s | None = None

    def __len__(self) -> int:
        return len(self.tokens.indptr) - 1

    @property
    def hashes(self) -> Int64s:
        """Equal for posts with the same words in the same order, and 0 for a post without words."""
        if self._hashes is None:  # a cached_property would make all shards take turns, before Python 3.12
            self._hashes = text_hashes(self.tokens, self._word_hashes)
        return self._hashes


class Corpus:
    """Posts that are read and tokenized once. Every verb takes one in place of posts. The keywords are `read`'s."""

    def __init__(self, tweets: Tweets, **options: Unpack[ReadOptions]) -> None:
        self._read(open_source(tweets, **options), options.get("timezone"))

    @classmethod
    def of(cls, tweets: Tweets, **options: Unpack[ReadOptions]) -> "Self | Corpus":
        """For one call of a verb: a corpus as it is, or a new one that reads only the columns that it is asked for."""
        return tweets if isinstance(tweets, Corpus) else cls(tweets, **options)

    def _read(self, source: Source, timezone: str | None) -> None:
        tokenizer = Tokenizer()
        self._posts, self.origin = source, Origin(source)
        self.timezone: tzinfo = UTC if timezone is None else ZoneInfo(timezone)
        self._tokens = tokenizer.encode_all((b["text"] for b in source.batches(["text"])), source.known_length())
        self.words: pa.Array = tokenizer.words()
        self.word_hashes = hash_strings(self.words)
        indptr, ids = self._tokens
        self.shards = [
            Shard(start, Tokens(indptr[start : start + SHARD_POSTS + 1], ids), self.word_hashes)
            for start in range(0, len(indptr) - 1, SHARD_POSTS)
        ]

    def __len__(self) -> int:
        return self.shards[-1].start + len(self.shards[-1]) if self.shards else 0

    def __repr__(self) -> str:
        return f"<Corpus: {counted(len(self), 'post')}, {counted(len(self.words), 'different word')}>"

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        """The six columns, for whatever takes an Arrow table."""
        return pa.table({name: self.column(name) for name in COLUMNS}).__arrow_c_stream__(requested_schema)

    def names(self) -> list[str]:
        """The input's own column names."""
        return self._posts.names()

    def column(self, name: str) -> pa.ChunkedArray:
        """One of the six columns, or of the input's own."""
        return self._posts.column(name)

    def times(self) -> pa.ChunkedArray:
        """`created_at`, for jobs that need times: refuses a time column that is there and cannot be read."""
        return self._posts.times()

    def take(self, rows: Array, columns: Sequence[str] = COLUMNS) -> pa.Table:
        """These posts, in this order."""
        return self._posts.take(rows, columns)

    def tokens(self, rows: Array | None = None) -> Tokens:
        """The words of these posts in this order, or of all."""
        return self._tokens if rows is None else take_tokens(self._tokens, rows)

    def split(self, rows: Int64s) -> list[tuple[Shard, Int64s]]:
        """Each shard that has some of these rising rows, and their numbers within it."""
        starts = np.array([shard.start for shard in self.shards])
        return [(self.shards[at], own) for at, own in rows_by_piece(starts, rows)]

    @cached_property
    def repeats(self) -> Int64s:
        """The rows with the id and the words of an earlier one. They count in no result."""

        def texts(rows: Int64s) -> Int64s:
            return np.concatenate([shard.hashes[own] for shard, own in self.split(rows)])

        return repeated_rows(hash_strings(self.column("id")), texts, self.take)
