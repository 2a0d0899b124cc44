"""Files and frames to Arrow batches, and chosen records back to files. Nothing is stored here."""

from fastsum.io.atomic import atomic_path
from fastsum.io.formats.table_text import spreadsheet_csv
from fastsum.io.lines import LineReader
from fastsum.io.opening import open_source
from fastsum.io.origin import Origin
from fastsum.io.outputs import check_output, write_posts
from fastsum.io.schema import COLUMNS, SCHEMA, ReadOptions, Tweets, pop_read_options
from fastsum.io.source import Posts, Source

__all__ = [
    "COLUMNS",
    "SCHEMA",
    "LineReader",
    "Origin",
    "Posts",
    "ReadOptions",
    "Source",
    "Tweets",
    "atomic_path",
    "check_output",
    "open_source",
    "pop_read_options",
    "spreadsheet_csv",
    "write_posts",
]
