"""Files and frames to Arrow batches, and back."""

from fastsum.io.atomic import atomic_path
from fastsum.io.source import COLUMNS, SCHEMA, ReadOptions, Source, Tweets, open_source, read, read_batches

__all__ = ["COLUMNS", "SCHEMA", "ReadOptions", "Source", "Tweets", "atomic_path", "open_source", "read", "read_batches"]
