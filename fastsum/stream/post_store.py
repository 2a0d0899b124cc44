"""Posts that are kept under their rows, which number a stream's arrivals."""

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.schema import FULL_SCHEMA

_MAX_CHUNKS = 64
_SMALL_TABLE = 64  # posts


def filter_posts(posts: pa.Table, keep: Bools) -> pa.Table:
    """Return a copy of some posts. Filtering each column takes half as long as Arrow's filter of a table."""
    mask = pa.array(keep)
    kept = pa.Table.from_arrays([column.filter(mask) for column in posts.columns], schema=posts.schema)
    return kept.combine_chunks() if kept["text"].num_chunks > _MAX_CHUNKS else kept


def _joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="default")  # some may lack the last columns of `FULL_SCHEMA`


class PostStore:
    """Posts in order of arrival. New ones are held in the tables that they came in, without a copy."""

    def __init__(self, posts: pa.Table | None = None, rows: Int64s | None = None) -> None:
        """Start empty, or with posts that have all the columns of `FULL_SCHEMA`."""
        self._tables = [FULL_SCHEMA.empty_table() if posts is None else posts]
        self._rows = [np.empty(0, np.int64) if rows is None else rows]
        self._small_tables = 0  # how many of the last tables are small

    @property
    def posts(self) -> pa.Table:
        return _joined(self._tables)

    @property
    def rows(self) -> Int64s:
        """The row of each post, rising."""
        return np.concatenate(self._rows)

    def append(self, posts: pa.Table, rows: Int64s) -> None:
        """Add later posts. A run of small tables is joined, since a table takes more memory than a few posts."""
        self._tables.append(posts)
        self._rows.append(rows)
        self._small_tables = self._small_tables + 1 if len(rows) < _SMALL_TABLE else 0
        if self._small_tables == _MAX_CHUNKS:
            self._tables[-_MAX_CHUNKS:] = [_joined(self._tables[-_MAX_CHUNKS:]).combine_chunks()]
            self._rows[-_MAX_CHUNKS:] = [np.concatenate(self._rows[-_MAX_CHUNKS:])]
            self._small_tables = 0

    def only(self, rows: Int64s) -> "PostStore":
        """Return a store with a copy of the posts of these rows, which must all be here."""
        stored_rows = self.rows
        keep = np.zeros(len(stored_rows), np.bool_)
        keep[np.searchsorted(stored_rows, np.sort(rows))] = True  # a search for sorted values is several times faster
        return PostStore(filter_posts(self.posts, keep), stored_rows.compress(keep))

    def take(self, rows: Int64s) -> pa.Table:
        """Return the posts of these rows, in this order."""
        chosen = self.only(rows)
        return chosen.posts.take(np.searchsorted(chosen.rows, rows))
