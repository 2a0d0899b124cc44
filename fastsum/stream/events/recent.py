"""The texts and ids of the posts that may yet become headlines."""

import numpy as np
import pyarrow as pa

from fastsum.arrays import Int64s

SCHEMA = pa.schema({"row": pa.int64(), "id": pa.large_string(), "text": pa.large_string()})
_MOST_POSTS, _MOST_TABLES = 1 << 18, 1 << 9


class RecentPosts:
    """Some earlier posts, and then the latest tables whole: picking from those now and then is cheaper than copying."""

    def __init__(self, kept: pa.Table | None = None) -> None:
        self._kept = SCHEMA.empty_table() if kept is None else kept
        self._tables: list[pa.Table] = []
        self._first = self._stop = 0

    def add(self, posts: pa.Table, first: int) -> None:
        if not self._tables:
            self._first = first
        self._tables.append(posts)
        self._stop = first + len(posts)

    def is_full(self) -> bool:
        return len(self._tables) >= _MOST_TABLES or self._stop - self._first >= _MOST_POSTS

    def pick(self, rows: Int64s) -> pa.Table:
        """The posts of these rising, different rows."""
        split = np.searchsorted(rows, self._first) if self._tables else len(rows)
        parts = [self._kept.take(np.searchsorted(self._kept["row"].to_numpy(), rows[:split]))]
        if split < len(rows):
            wanted = np.zeros(self._stop - self._first, np.bool_)
            wanted[rows[split:] - self._first] = True
            latest = pa.concat_tables(self._tables, promote_options="permissive")
            ids = latest["id"].filter(wanted) if "id" in latest.column_names else pa.nulls(len(rows) - split)
            parts.append(pa.table([rows[split:], ids, latest["text"].filter(wanted)], SCHEMA.names).cast(SCHEMA))
        return pa.concat_tables(parts).combine_chunks()
