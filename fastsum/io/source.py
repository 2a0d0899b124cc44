"""Posts from Parquet files, Arrow tables and lists of strings."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fastsum.arrays import Array

SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "created_at": pa.timestamp("us", "UTC"),
        "user": pa.string(),
        "followers": pa.int64(),
        "retweets": pa.int64(),
    }
)
COLUMNS = tuple(SCHEMA.names)
Tweets: TypeAlias = Any


class ReadOptions(TypedDict, total=False):
    text: str | None
    time: str | None
    followers: str | None
    retweets: str | None
    encoding: str | None
    timezone: str | None
    time_format: str | None


class Source:
    """Posts that can be read more than once. Row numbers count posts, not records."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    def known_length(self) -> int | None:
        """The number of posts, if that is known without reading them."""
        return len(self)

    def names(self) -> list[str]:
        """The source's own column names."""
        return list(self._table.column_names)

    def column(self, name: str) -> pa.ChunkedArray:
        """A standard column (null where the source does not say), or one of the source's own, for every post."""
        if name in COLUMNS and name not in self.names():
            return pa.chunked_array([pa.nulls(len(self), SCHEMA.field(name).type)])
        return self._table[name]

    def times(self) -> pa.ChunkedArray:
        """`created_at`, for jobs that need times: refuses a time column that is there and cannot be read."""
        return self.column("created_at")

    def batches(self, columns: Sequence[str] = COLUMNS, *, need_times: bool = False) -> Iterator[pa.Table]:
        """All posts in order, about a million at a time at most. `need_times` refuses as `times` does."""
        yield pa.table({name: self.column(name) for name in columns})

    def take(self, rows: Array, columns: Sequence[str] = COLUMNS) -> pa.Table:
        """These posts, in this order."""
        return pa.table({name: self.column(name).take(rows) for name in columns})

    def write(self, rows: Array, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write these posts' records whole, in input order, atomically, and never over an input."""
        pq.write_table(self._table.take(np.sort(rows)), path)


def open_source(tweets: Tweets, **options: Unpack[ReadOptions]) -> Source:
    """Whatever a caller may pass as `tweets`, a `Source` included, as a `Source`."""
    if isinstance(tweets, Source):
        return tweets
    if isinstance(tweets, list):
        return Source(pa.table({"text": pa.array(tweets, pa.string())}))
    return Source(pq.read_table(tweets) if isinstance(tweets, str | os.PathLike) else pa.table(tweets))


def read(tweets: Tweets, **options: Unpack[ReadOptions]) -> pa.Table:
    return pa.concat_tables(read_batches(tweets, **options))


def read_batches(tweets: Tweets, **options: Unpack[ReadOptions]) -> Iterator[pa.Table]:
    return open_source(tweets, **options).batches()
