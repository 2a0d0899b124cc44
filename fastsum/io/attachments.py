"""What the tables of `read` and `read_batches` know beyond their six columns, for a stream that is fed with them.

It is kept beside a table and not in its metadata, which would be written into any file that the table is saved to.
"""

import weakref
from typing import NamedTuple

import pyarrow as pa


class Attachment(NamedTuple):
    posts: pa.Table  # the same posts with all `FIELDS`
    withdrawn: pa.Table  # the input's `WITHDRAWALS`


_attachments: dict[int, Attachment] = {}  # by the identity of the table, since tables cannot be hashed


def attach(table: pa.Table, attachment: Attachment) -> None:
    """Keep an attachment for as long as this very table lives."""
    _attachments[id(table)] = attachment
    weakref.finalize(table, _attachments.pop, id(table))


def attached_to(table: pa.Table) -> Attachment | None:
    return _attachments.get(id(table))
