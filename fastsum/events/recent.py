"""The posts of a stream that are headlines, or may yet become one."""

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s, distinct
from fastsum._util.saved import require, saved_array, saved_table
from fastsum.corpus.live_vocabulary import State
from fastsum.io.columns import integers, numbers, take_rising
from fastsum.io.notices import came_before_notice
from fastsum.io.schema import FIELDS, with_columns

POSTS = pa.schema(FIELDS)
_NOTICES = pa.schema({"id": pa.string(), "before": pa.int64()})
_MOST_POSTS, _MOST_TABLES = 1 << 18, 1 << 10


class RecentPosts:
    """Some earlier posts, and then the latest tables whole: picking from those now and then is cheaper than copying."""

    def __init__(self) -> None:
        self._tables, self._rows = [POSTS.empty_table()], [np.empty(0, np.int64)]
        self._notices = [_NOTICES.empty_table()]
        self._added, self._next_row = 0, 0

    def add(self, posts: pa.Table, rows: Int64s) -> None:
        """The rows rise, from one call to the next too."""
        self._tables.append(with_columns(posts, POSTS.names))
        self._rows.append(rows)
        self._added, self._next_row = self._added + len(rows), int(rows[-1]) + 1

    def forget(self, ids: pa.Array, before: Int64s) -> None:
        """Withdraw the posts with each id whose rows are below its `before`, even those that are yet to be added."""
        self._notices.append(pa.table([ids.cast(pa.string()), integers(before)], schema=_NOTICES))
        self._added += len(ids)

    def is_full(self) -> bool:
        return len(self._tables) + len(self._notices) >= _MOST_TABLES or self._added >= _MOST_POSTS

    def _held(self, rows: Int64s) -> tuple[Int64s, pa.Table]:
        """Those of these rising rows that are here and not withdrawn, and their posts."""
        held = np.concatenate(self._rows)
        places = np.searchsorted(held, rows)
        places = places[np.append(held, -1)[places] == rows]
        rows, table, notices = held[places], pa.concat_tables(self._tables), pa.concat_tables(self._notices)
        posts = pa.table([take_rising(column, places) for column in table.columns], schema=POSTS).combine_chunks()
        if len(notices):
            stays = ~came_before_notice(posts, rows, notices["id"], numbers(notices["before"]))
            rows, posts = rows[stays], posts.filter(stays)
        return rows, posts

    def take(self, rows: Int64s) -> pa.Table:
        """The posts of these rising rows. A withdrawn post is all nulls."""
        held, posts = self._held(rows)
        places = np.searchsorted(held, rows)
        return posts.take(integers(places, np.append(held, -1)[places] == rows))

    def keep(self, rows: Int64s) -> None:
        """Let go of all other posts, and of the notices that can withdraw no more."""
        (rows, posts), notices = self._held(distinct(rows)), pa.concat_tables(self._notices)
        self._tables, self._rows, self._added = [posts], [rows], 0
        self._notices = [notices.filter(numbers(notices["before"]) > self._next_row).combine_chunks()]

    def state(self, rows: Int64s) -> State:
        rows, posts = self._held(distinct(rows))
        return {"posts": posts, "post_rows": rows}

    def restore(self, state: State) -> None:
        posts = saved_table(state, "posts", POSTS)
        rows = saved_array(state, "post_rows", np.int64, len(posts))
        require(np.diff(rows, prepend=-1) > 0, "post_rows")
        self._tables, self._rows = [posts], [rows]
