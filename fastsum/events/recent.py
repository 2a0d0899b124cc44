"""The texts and ids of the posts that may yet become headlines."""

from bisect import bisect_right

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s

SCHEMA = pa.schema({"row": pa.int64(), "id": pa.large_string(), "text": pa.large_string()})
_MOST_POSTS, _MOST_TABLES = 1 << 18, 1 << 10


class RecentPosts:
    """Some earlier posts, and then the latest tables whole: picking from those now and then is cheaper than copying."""

    def __init__(self, kept: pa.Table | None = None) -> None:
        self._kept = SCHEMA.empty_table() if kept is None else kept
        self._kept_rows = self._kept["row"].to_numpy()
        self._tables: list[pa.Table] = []
        self._firsts: list[int] = []
        self._held = 0

    def add(self, posts: pa.Table, first: int) -> None:
        self._tables.append(posts)
        self._firsts.append(first)
        self._held += len(posts)

    def is_full(self) -> bool:
        return len(self._tables) >= _MOST_TABLES or self._held >= _MOST_POSTS

    def find(self, row: int) -> tuple[str, str | None]:
        """A post's text and id."""
        if after := bisect_right(self._firsts, row):
            posts, at = self._tables[after - 1], row - self._firsts[after - 1]
        else:
            posts, at = self._kept, int(np.searchsorted(self._kept_rows, row))
        return posts["text"][at].as_py() or "", posts["id"][at].as_py()

    def pick(self, rows: Int64s) -> pa.Table:
        """The posts of these rising, different rows."""
        split = np.searchsorted(rows, self._firsts[0]) if self._tables else len(rows)
        parts = [self._kept.take(np.searchsorted(self._kept_rows, rows[:split]))]
        if split < len(rows):
            wanted = np.zeros(self._held, np.bool_)
            wanted[rows[split:] - self._firsts[0]] = True
            latest = pa.concat_tables(self._tables, promote_options="permissive").select(["id", "text"])
            parts.append(latest.filter(wanted).combine_chunks().add_column(0, "row", [rows[split:]]).cast(SCHEMA))
        return pa.concat_tables(parts).combine_chunks()
