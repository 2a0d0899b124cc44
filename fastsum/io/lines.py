"""Posts from the lines of a file that is still being written."""

from typing import Unpack

import pyarrow as pa

from fastsum.io.mapping import no_text
from fastsum.io.scanning import Scan
from fastsum.io.schema import WITHDRAWN, ReadOptions, check_options, log, no_posts
from fastsum.io.values import retweeted_in

_NOTICES_BEFORE_WARNING = 50


class LineReader:
    """Reads JSON Lines of any source, plain text, or CSV from its header on, as the lines arrive.

    The first lines that are not blank decide the format. `name` is for messages, and its extension is a hint.
    """

    def __init__(self, name: str, retweeted: bool = False, **options: Unpack[ReadOptions]) -> None:
        check_options(options)
        self._scan, self._text = Scan(name, options, endless=True), options.get("text")
        self._warned, self._retweeted = False, retweeted
        self.withdrawn = pa.Table.from_batches([], WITHDRAWN)
        """The last lines' deletions and edits: an `id`, and how many of the posts came before, as `position`."""

    def parse(self, lines: bytes) -> pa.Table:
        """The posts in the next lines, as the six columns. A CSV record that goes on in later lines waits for them."""
        posts = self._parse(lines)
        return posts.append_column("retweeted", retweeted_in(posts["text"])) if self._retweeted else posts

    def _parse(self, lines: bytes) -> pa.Table:
        scan = self._scan
        placed = scan.cut(lines + b"\n" if lines and not lines.endswith((b"\n", b"\0")) else lines)
        if placed is None:
            return no_posts()
        table = scan.convert(placed, scan.parse(placed.block)).table
        if not scan.mapping and scan.format and scan.others >= _NOTICES_BEFORE_WARNING and not self._warned:
            self._warned = True
            log.warning(f"No post yet in {no_text(scan.name, scan.format.names, self._text)}")
        return table

    def check_times(self, needed: bool = True) -> None:
        """Warn of times so far that could not be read, or refuse them as `Source.times` does."""
        if self._scan.mapping:
            self._scan.mapping.check_times(needed)

    @property
    def is_ambiguous(self) -> bool:
        """Whether some dates could be read in more than one order."""
        return self._scan.mapping is not None and self._scan.mapping.has_ambiguous_times

    def resume(self, head: bytes, line: int) -> None:
        """Learn the format from a file's first lines, and take the next lines to come after `line` others."""
        self._scan.cut(head)
        self._scan.rest, self._scan.lines = b"", line

    @property
    def waiting_lines(self) -> int:
        """How many of the last lines belong to a record that has not ended."""
        return self._scan.rest.count(b"\n")
