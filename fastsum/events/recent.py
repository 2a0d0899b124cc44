"""The posts of a stream that are headlines, or may yet become one."""

from typing import Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Bools, Int64s, distinct
from fastsum._util.saved import require, saved_array, saved_table
from fastsum.corpus.live_vocabulary import State
from fastsum.io.columns import integers, numbers, take_rising
from fastsum.io.notices import came_before_notice
from fastsum.io.schema import FIELDS, with_columns

POSTS = pa.schema(FIELDS)
_NOTICES = pa.schema({"id": pa.string(), "before": pa.int64()})
_MAX_POSTS = 1 << 18
_MAX_TABLES = 1 << 10


def _look_up(held: Int64s, rows: Int64s) -> tuple[Int64s, Bools]:
    """Return the place of each row among the rising rows that are `held`, and whether it is there."""
    places = np.searchsorted(held, rows)
    return places, np.append(held, -1)[places] == rows


class RecentPosts:
    """Some earlier posts, and then the latest tables whole: picking from those now and then is cheaper than copying."""

    def __init__(self) -> None:
        self._tables = [POSTS.empty_table()]
        self._rows = [np.empty(0, np.int64)]
        self._notices = [_NOTICES.empty_table()]
        self._added = 0  # posts and notices since the last `keep`
        self._next_row = 0

    def add(self, posts: pa.Table, rows: Int64s) -> None:
        """Hold some more posts. Their rows must rise, from one call to the next too."""
        self._tables.append(with_columns(posts, POSTS.names))
        self._rows.append(rows)
        self._added += len(rows)
        self._next_row = int(rows[-1]) + 1

    def forget(self, ids: pa.Array, before: Int64s) -> None:
        """Withdraw the posts with each id whose rows are below its `before`, even those that are yet to be added."""
        self._notices.append(pa.table([ids.cast(pa.string()), integers(before)], schema=_NOTICES))
        self._added += len(ids)

    def is_full(self) -> bool:
        """Return whether it is time to `keep` only the posts that are needed."""
        return len(self._tables) + len(self._notices) >= _MAX_TABLES or self._added >= _MAX_POSTS

    def _held(self, rows: Int64s) -> tuple[Int64s, pa.Table]:
        """Return those of these rising rows that are here and not withdrawn, and their posts."""
        places, is_held = _look_up(np.concatenate(self._rows), rows)
        rows = rows[is_held]
        columns = [take_rising(column, places[is_held]) for column in pa.concat_tables(self._tables).columns]
        posts = pa.table(columns, schema=POSTS).combine_chunks()
        notices = pa.concat_tables(self._notices)
        if not len(notices):
            return rows, posts
        stays = ~came_before_notice(posts, rows, notices["id"], numbers(notices["before"]))
        return rows[stays], posts.filter(stays)

    def take(self, rows: Int64s) -> pa.Table:
        """Return the posts of these rising rows. A withdrawn post is all nulls."""
        held, posts = self._held(rows)
        places, is_held = _look_up(held, rows)
        return posts.take(integers(places, is_held))

    def keep(self, rows: Int64s) -> None:
        """Let go of all other posts, and of the notices that can withdraw no more."""
        rows, posts = self._held(distinct(rows))
        notices = pa.concat_tables(self._notices)
        self._tables = [posts]
        self._rows = [rows]
        self._notices = [notices.filter(numbers(notices["before"]) > self._next_row).combine_chunks()]
        self._added = 0

    def state(self, rows: Int64s) -> State:
        """Return the posts of these rows, to be saved."""
        rows, posts = self._held(distinct(rows))
        return {"posts": posts, "post_rows": rows}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Return the posts that were saved. Arrays that disagree raise `ValueError`."""
        posts = saved_table(state, "posts", POSTS)
        rows = saved_array(state, "post_rows", np.int64, len(posts))
        require(np.diff(rows, prepend=-1) > 0, "post_rows")
        recent = cls()
        recent._tables = [posts]
        recent._rows = [rows]
        return recent
