"""Find the post that an index has read from a half-written line.

A last line of CSV or plain text may lack its line end and still be whole, so it is read. Whether it was whole shows
only once the file has grown.
"""

import os
from collections.abc import Sequence

import numpy as np

from fastsum.corpus.shard import Shard, gather_posts
from fastsum.io import COLUMNS, Origin, ReadOptions, Source
from fastsum.io.messages import held_messages
from fastsum.io.opening import open_files
from fastsum.io.origin import Input
from fastsum.io.signatures import Signature
from fastsum.io.spools import Spool


def _ends_in_line_end(file: Signature) -> bool:
    """Return whether the file ended in a line end when it was read."""
    with open(file.path, "rb") as opened:
        opened.seek(file.size - 1)
        return opened.read(1) == b"\n"


def _read_again(files: Sequence[Signature], options: ReadOptions) -> Source:
    with held_messages():
        return open_files([(file.path, slice(file.first_record, file.end_record)) for file in files], options, Spool())


def _goes_on(start: str | None, whole: str | None) -> bool:
    """Return whether a value begins with another. Quotation marks do not count, as a cut changes how CSV reads them."""
    return (whole or "").replace('"', "").startswith((start or "").replace('"', ""))


def _find_record(origin: Origin, real_path: str, end_record: int) -> tuple[Input, int, int] | None:
    """Return the latest input with a file's record before `end_record`, the file's place in it, and its end row."""
    end_row = len(origin)
    for input in reversed(origin.inputs):
        for place, file in enumerate(input.files):
            if file.first_record < end_record == file.end_record and os.path.realpath(file.path) == real_path:
                return input, place, end_row
        end_row -= input.posts
    return None


def find_cut_line(shards: Sequence[Shard], origin: Origin, real_path: str, end_record: int) -> int | None:
    """Return the row of a grown file's last post in an index, if the record before `end_record` now says more."""
    found = _find_record(origin, real_path, end_record)
    if found is None:
        return None
    input, place, end_row = found
    file, *later_files = input.files[place:]
    if _ends_in_line_end(file):
        return None
    last_record = _read_again([file._replace(first_record=end_record - 1)], input.options)
    if len(last_record) != 1 or not all(later.is_intact() for later in later_files):
        return None

    # The rows of an input follow its files, so the row is counted back from its end.
    row = end_row - 1 - (len(_read_again(later_files, input.options)) if later_files else 0)
    if row < 0 or row in origin.blanked:
        return None
    with held_messages():
        [now] = next(last_record.batches(COLUMNS)).to_pylist()
    [then] = gather_posts(shards, np.array([row]), COLUMNS).to_pylist()
    is_same_post = _goes_on(then["id"], now["id"]) and _goes_on(then["text"], now["text"])
    return row if is_same_post and now != then else None
