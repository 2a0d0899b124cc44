"""Files and frames to Arrow batches, and back."""

from fastsum.io.atomic import atomic_path
from fastsum.io.lines import LineReader
from fastsum.io.opening import open_source, read, read_batches
from fastsum.io.schema import COLUMNS, SCHEMA, ReadOptions, Tweets, pop_read_options
from fastsum.io.source import Source
from fastsum.io.writing import spreadsheet_csv

__all__ = [
    "COLUMNS",
    "SCHEMA",
    "LineReader",
    "ReadOptions",
    "Source",
    "Tweets",
    "atomic_path",
    "open_source",
    "pop_read_options",
    "read",
    "read_batches",
    "spreadsheet_csv",
]
