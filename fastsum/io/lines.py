"""Posts from the lines of a file that is still being written."""

from functools import partial
from typing import Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import Column, numbers, take_rising, whole
from fastsum.io.fields.contents import no_text
from fastsum.io.notices import NOTHING, NOTICES, PRIVATE, all_notices, deletions, traced_withdrawals
from fastsum.io.scanning import Scan
from fastsum.io.schema import COLUMNS, FIELDS, LONGEST_POST, WITHDRAWN, ReadOptions, check_options, log, no_posts

_NOTICES_BEFORE_WARNING = 50
_NONE_WITHDRAWN = pa.Table.from_batches([], WITHDRAWN)


def _comes_after_deletion(ids: Column, notices: pa.Table) -> Bools:
    """Which posts have an id that one of these `NOTICES` has deleted before them."""
    final = notices.filter(notices["edited"].is_null()).sort_by("position")
    firsts = numbers(pc.index_in(ids, whole(final["id"]), skip_nulls=True), -1)
    return np.arange(len(ids)) >= np.append(numbers(final["position"]), len(ids))[firsts]


def _traced(posts: pa.Table, notices: pa.Table, rows: Int64s) -> pa.Table:
    """The `NOTICES` for the retweets of the posts in these rows, which no stream will see. They follow all posts."""
    if not len(rows):
        return NOTHING.notices
    deleted = deletions(notices["id"].filter(notices["edited"].is_null()))
    names = traced_withdrawals(posts.take(rows), deleted)["id"]
    return pa.table([names, np.full(len(names), len(posts)), pa.nulls(len(names), pa.string())], schema=NOTICES)


class LineReader:
    """Reads JSON Lines of any source, plain text, or CSV from its header on, as the lines arrive.

    The first lines that are not blank decide the format. `name` is for messages, and its extension is a hint. With
    `all_fields`, posts come with all `FIELDS`.
    """

    def __init__(self, name: str, *, all_fields: bool = False, **options: Unpack[ReadOptions]) -> None:
        check_options(options)
        self._scan = Scan(name, options, is_live=True)
        self._text = options.get("text")
        self._columns = list(FIELDS if all_fields else COLUMNS)
        self._warned: set[str] = set()
        self.withdrawn = _NONE_WITHDRAWN
        """The last lines' deletions and edits: an `id`, and how many of the posts came before, as `position`."""

    def parse(self, lines: bytes) -> pa.Table:
        """The posts in the next lines, as the six columns. A CSV record that goes on in later lines waits for them."""
        scan = self._scan
        self.withdrawn = _NONE_WITHDRAWN
        if lines and not lines.endswith((b"\n", b"\0")):
            lines += b"\n"
        placed = scan.cut(lines)
        if placed is None:
            return no_posts(self._columns)
        posts, screened = scan.convert(placed, scan.parse(placed.block))
        if not scan.mapping and scan.format and scan.counts.others >= _NOTICES_BEFORE_WARNING:
            self._warn_once("text", f"No post yet in {no_text(scan.name, scan.format.names, self._text)}")

        is_kept = numbers(pc.binary_length(posts["text"])) <= LONGEST_POST
        if not is_kept.all():
            log.warning(f"{scan.name}: skipped a post that is longer than the limit of {LONGEST_POST:,} bytes")
        for cause, rows in screened.omitted.items():
            is_kept[rows] = False
            if len(rows) and cause == PRIVATE:
                self._warn_once(cause, f"{scan.name}: skipping posts {cause}")
        notices = all_notices(screened, posts["id"], partial(take_rising, posts["text"]))
        if len(notices):
            is_kept &= ~_comes_after_deletion(posts["id"], notices)  # or it would be taken for a new version
            notices = pa.concat_tables([notices, _traced(posts, notices, np.flatnonzero(~is_kept))])
            kept_before = np.append(0, np.cumsum(is_kept))[numbers(notices["position"])]
            self.withdrawn = pa.table([notices["id"], kept_before], schema=WITHDRAWN).sort_by("position")
        return (posts if is_kept.all() else posts.filter(is_kept)).select(self._columns)

    def _warn_once(self, subject: str, message: str) -> None:
        if subject not in self._warned:
            self._warned.add(subject)
            log.warning(message)

    def check_times(self, needed: bool = True) -> None:
        """Warn of times so far that could not be read, or refuse them as `Source.check_times` does."""
        if self._scan.mapping:
            self._scan.mapping.check_times(needed=needed)

    @property
    def is_ambiguous(self) -> bool:
        """Whether some dates could be read in more than one order."""
        return self._scan.mapping is not None and self._scan.mapping.has_ambiguous_times

    @property
    def header(self) -> str:
        """A CSV's header line. Set before the first lines, it names their columns unless they bring another."""
        return (self._scan.format or self._scan).header.decode(errors="replace")

    @header.setter
    def header(self, line: str) -> None:
        self._scan.header = line.encode(errors="replace")

    def resume(self, head: bytes, line: int) -> None:
        """Learn the format from a file's first lines, and take the next lines to come after `line` others."""
        self._scan.cut(head)
        self._scan.rest = b""
        self._scan.lines = line

    @property
    def waiting_lines(self) -> int:
        """How many of the last lines belong to a record that has not ended."""
        return self._scan.rest.count(b"\n")
