"""What the tables of `read` and `read_batches` know beyond their six columns, for a stream that is fed with them.

It is kept beside a table and not in its metadata, which would be written into any file that the table is saved to. The
metadata has only a random key. Arrow hands that on to each table that is made from this one, as by `filter` or `slice`.
"""

import os
import threading
import weakref
from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s
from fastsum.io.columns import Column, flags, integers, whole
from fastsum.io.schema import COLUMNS, FIELDS, RELATED_IDS, Tweets, log, with_columns

MAX_KEPT_BYTES = 1 << 28
"""How much of the latest attachments outlives their tables. In `read(path).filter(...)` the table is gone at once."""

_MAX_KEPT = 1 << 12  # since a small attachment takes more memory than its buffers
_ATTACHED = ("retweeted", *RELATED_IDS)
_METADATA_NAME = b"fastsum.reading"


class Reading:
    """One call of `read` or `read_batches`.

    Attributes:
        withdrawn: The input's `WITHDRAWALS`.
        attachments: Those of its tables that are still kept.
        streams: The streams that have applied `withdrawn`, so that they need not do so again for each slice.
    """

    def __init__(self, withdrawn: pa.Table) -> None:
        self.withdrawn = withdrawn
        self.key = os.urandom(16).hex().encode()
        self.attachments: weakref.WeakSet[Attachment] = weakref.WeakSet()
        self.streams: weakref.WeakSet[object] = weakref.WeakSet()

    def completed(self, posts: pa.Table) -> pa.Table:
        """Some of this reading's posts with all `FIELDS`. It finds them by their ids, and warns of any others."""
        posts = with_columns(posts, list(FIELDS))
        ids = whole(posts["id"])
        hashes = _hashes(ids)
        is_lost = flags(posts["text"].is_valid()).copy()
        with _lock:
            attachments = list(self.attachments)
        for attachment in attachments:
            found = attachment.find(ids, hashes)
            is_lost &= ~flags(found["id"].is_valid())
            for name in _ATTACHED:
                posts = posts.set_column(posts.column_names.index(name), name, pc.coalesce(posts[name], found[name]))
        if is_lost.any():
            log.warning(
                f"{np.count_nonzero(is_lost):,} posts of this table cannot be traced to the input that it was read "
                "from, so the stream may quote them after their account, or the post that they retweet, is deleted: "
                "keep the column `id` as it is, and pass each batch on before you read many more"
            )
        return posts


@dataclass(frozen=True, eq=False)
class Attachment:
    """The `id` of one table's posts, and those of `FIELDS` that the table lacks."""

    reading: Reading
    columns: pa.Table

    @cached_property
    def size(self) -> int:
        """How many bytes it keeps in memory."""
        return int(self.columns.get_total_buffer_size() + self.reading.withdrawn.get_total_buffer_size())

    def added_to(self, table: pa.Table) -> pa.Table:
        """The very table that it is attached to, with all `FIELDS`."""
        return pa.table({name: (table if name in COLUMNS else self.columns)[name] for name in FIELDS})

    @cached_property
    def _by_hash(self) -> tuple[pa.Table, Int64s]:
        """The distinct rows in the order of their ids' hashes, and those, so that a small slice is found quickly."""
        rows = self.columns.group_by(self.columns.column_names, use_threads=False).aggregate([])
        hashes = _hashes(rows["id"])
        order = np.argsort(hashes)
        return rows.take(order).combine_chunks(), hashes[order]

    def find(self, ids: pa.Array, hashes: Int64s) -> pa.Table:
        """The row for each id. It is null if there is none, or if different posts have that id."""
        rows, known_hashes = self._by_hash
        places = np.searchsorted(known_hashes, hashes)
        is_found = np.searchsorted(known_hashes, hashes, "right") == places + 1
        is_found &= flags(pc.equal(rows["id"].take(integers(places, is_found)), ids))
        return rows.take(integers(places, is_found))


_lock = threading.Lock()
_readings: weakref.WeakValueDictionary[bytes, Reading] = weakref.WeakValueDictionary()
_attachments: dict[int, Attachment] = {}  # by the identity of the table, since tables cannot be hashed
_latest: deque[Attachment] = deque()


def _hashes(ids: Column) -> Int64s:
    return np.fromiter(map(hash, ids.to_pylist()), np.int64, len(ids))


def _has_values(posts: pa.Table, names: tuple[str, ...]) -> bool:
    return any(posts[name].null_count < len(posts) for name in names)


def six_columns(posts: pa.Table, reading: Reading) -> pa.Table:
    """The table that a caller gets for some posts with all `FIELDS`. The other fields are attached to it."""
    table = posts.select(COLUMNS)
    attachment = Attachment(reading, posts.select(["id", *_ATTACHED]))
    if len(reading.withdrawn) or _has_values(posts, RELATED_IDS):
        table = table.replace_schema_metadata({_METADATA_NAME: reading.key})
        _keep(attachment)
    elif not _has_values(posts, _ATTACHED):
        return table
    _attachments[id(table)] = attachment
    weakref.finalize(table, _attachments.pop, id(table))
    return table


def _keep(attachment: Attachment) -> None:
    """Keep an attachment for the tables that are made from its own, and let the oldest go beyond the limit."""
    with _lock:
        _readings[attachment.reading.key] = attachment.reading
        attachment.reading.attachments.add(attachment)
        _latest.append(attachment)
        size = sum(kept.size for kept in _latest)
        while size > MAX_KEPT_BYTES or len(_latest) > _MAX_KEPT:
            size -= _latest.popleft().size


def attached_to(table: pa.Table) -> Attachment | None:
    """The attachment of a table just as `read` or `read_batches` returned it."""
    return _attachments.get(id(table))


def reading_of(tweets: Tweets) -> Reading | None:
    """The reading that gave this table, or the one that it was made from, if a notice may need it."""
    metadata = tweets.schema.metadata if isinstance(tweets, pa.Table | pa.RecordBatch) else None
    if not metadata or _METADATA_NAME not in metadata:
        return None
    reading = _readings.get(metadata[_METADATA_NAME])
    if reading is None:
        log.warning(
            "this table was read by another process or long ago, and its input's deletions and accounts are no longer "
            "known, so the stream may quote a deleted post: pass the input's path, or a table that has just been read"
        )
    return reading
