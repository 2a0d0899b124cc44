"""The deletions and edits that a stream has read, until the posts that they name have been dropped."""

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import Column, numbers
from fastsum.io.notices import came_before_notice

_NOTICES = pa.schema({"id": pa.string(), "before": pa.int64()})
_MAX_NOTICES = 1 << 18
_MAX_TABLES = 1 << 12


class NoticeLog:
    """Each notice withdraws the posts that it names among the rows below its `before`.

    Finding those posts takes a pass over all that the stream keeps, so notices wait here and are applied together.
    """

    def __init__(self) -> None:
        self._tables: list[pa.Table] = []
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def is_full(self) -> bool:
        return self._count > _MAX_NOTICES or len(self._tables) > _MAX_TABLES

    def append(self, ids: Column, before: Int64s) -> None:
        if len(ids):
            self._tables.append(pa.table([ids, before], schema=_NOTICES))
            self._count += len(ids)

    def up_to(self, row: int) -> "NoticeLog":
        """Return a log of the notices that arrived before this row did."""
        ids, before = self.columns()
        return _log_of(ids, before, chosen=before <= row)

    def after(self, row: int) -> "NoticeLog":
        """Return a log of the notices that arrived after this row did, and so may withdraw it."""
        ids, before = self.columns()
        return _log_of(ids, before, chosen=before > row)

    def columns(self) -> tuple[pa.Array, Int64s]:
        """Return each notice's id, and its `before`."""
        notices = pa.concat_tables([_NOTICES.empty_table(), *self._tables])
        return notices["id"].combine_chunks(), numbers(notices["before"])

    def withdraws(self, posts: pa.Table, rows: Int64s) -> Bools:
        """Return which of the posts that arrived as these rows are withdrawn."""
        if not self._count:
            return np.zeros(len(posts), np.bool_)
        return came_before_notice(posts, rows, *self.columns())


def _log_of(ids: pa.Array, before: Int64s, *, chosen: Bools) -> NoticeLog:
    log = NoticeLog()
    log.append(ids.filter(chosen), before[chosen])
    return log
