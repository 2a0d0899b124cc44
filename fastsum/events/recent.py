"""The posts of a stream that are headlines, or may yet become one."""

from typing import Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Bools, Int64s, distinct
from fastsum._util.saved import State, require, saved_array, saved_table
from fastsum.corpus.notice_log import NoticeLog
from fastsum.io.columns import integers, take_rising
from fastsum.io.schema import FULL_SCHEMA, with_columns

_MAX_POSTS = 1 << 18
_MAX_CHANGES = 1 << 10


def _look_up(held: Int64s, rows: Int64s) -> tuple[Int64s, Bools]:
    """Return the place of each row among the rising rows that are `held`, and whether it is there."""
    places = np.searchsorted(held, rows)
    return places, np.append(held, -1)[places] == rows


class RecentPosts:
    """Some earlier posts, and then the latest tables whole: picking from those now and then is cheaper than copying."""

    def __init__(self) -> None:
        self._tables = [FULL_SCHEMA.empty_table()]
        self._rows = [np.empty(0, np.int64)]
        self._notices = NoticeLog()
        self._changes = 0  # calls of `add` and `forget` since the last `keep`
        self._added = 0  # posts and notices since the last `keep`
        self._next_row = 0

    def add(self, posts: pa.Table, rows: Int64s) -> None:
        """Hold some more posts. Their rows must rise, from one call to the next too."""
        self._tables.append(with_columns(posts, FULL_SCHEMA.names))
        self._rows.append(rows)
        self._changes += 1
        self._added += len(rows)
        self._next_row = int(rows[-1]) + 1

    def forget(self, ids: pa.Array, before: Int64s) -> None:
        """Withdraw the posts with each id whose rows are below its `before`, even those that are yet to be added."""
        self._notices.append(ids, before)
        self._changes += 1
        self._added += len(ids)

    def is_full(self) -> bool:
        """Return whether it is time to `keep` only the posts that are needed."""
        return self._changes >= _MAX_CHANGES or self._added >= _MAX_POSTS

    def _held(self, rows: Int64s) -> tuple[Int64s, pa.Table]:
        """Return those of these rising rows that are here and not withdrawn, and their posts."""
        places, is_held = _look_up(np.concatenate(self._rows), rows)
        rows = rows[is_held]
        columns = [take_rising(column, places[is_held]) for column in pa.concat_tables(self._tables).columns]
        posts = pa.table(columns, schema=FULL_SCHEMA).combine_chunks()
        if not len(self._notices):
            return rows, posts
        stays = ~self._notices.withdraws(posts, rows)
        return rows[stays], posts.filter(stays)

    def take(self, rows: Int64s) -> pa.Table:
        """Return the posts of these rising rows. A withdrawn post is all nulls."""
        held, posts = self._held(rows)
        places, is_held = _look_up(held, rows)
        return posts.take(integers(places, is_held))

    def keep(self, rows: Int64s) -> None:
        """Let go of all other posts, and of the notices that can withdraw no more."""
        rows, posts = self._held(distinct(rows))
        self._tables = [posts]
        self._rows = [rows]
        self._notices = self._notices.after(self._next_row)
        self._changes = 0
        self._added = 0

    def state(self, rows: Int64s) -> State:
        """Return the posts of these rows, to be saved."""
        rows, posts = self._held(distinct(rows))
        return {"posts": posts, "post_rows": rows}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Return the posts that were saved. Arrays that disagree raise `ValueError`."""
        posts = saved_table(state, "posts", FULL_SCHEMA)
        rows = saved_array(state, "post_rows", np.int64, len(posts))
        require(np.diff(rows, prepend=-1) > 0, "post_rows")
        recent = cls()
        recent._tables = [posts]
        recent._rows = [rows]
        return recent
