"""Open whatever a caller passes as posts."""

import json
import os
import re
from collections.abc import Iterator
from typing import Unpack

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.columnar import Parquet, arrow_file
from fastsum.io.files import File, extension, find_files
from fastsum.io.frames import to_table
from fastsum.io.held import open_held
from fastsum.io.index import MAGIC
from fastsum.io.part import Part
from fastsum.io.rows import RowFile
from fastsum.io.schema import ReadOptions, Tweets, check_options
from fastsum.io.source import Source
from fastsum.io.tables import Budget, Frame, Posts


def _array_of_strings(file: File, options: ReadOptions) -> Part:
    try:
        posts = json.loads(b"".join(file.chunks()).decode(options.get("encoding") or "utf-8"))
    except (ValueError, LookupError, RecursionError) as error:
        raise InputError(f"cannot read {file.name} as a JSON array of strings: {error}") from None
    return Frame(file.name, "JSON", to_table(posts), options)


def _open_file(file: File, options: ReadOptions, budget: Budget) -> Part:
    if file.magic.startswith(MAGIC):
        raise InputError(f"{file.name} is an index, which is read alone: give its path, and no other files")
    if file.magic.startswith(b"PAR1\x15"):
        return Parquet(file, options, budget)
    if file.magic.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
        return arrow_file(file, options)
    if file.magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from fastsum.io.sheets import worksheet

        return worksheet(file, options)
    if extension(file.name) in (".parquet", ".pq", ".arrow", ".feather", ".xlsx", ".tar", ".tgz"):
        raise InputError(f"{file.name} is damaged, packed, or not what its extension says: unpack or rename it")
    if extension(file.name) == ".json" and re.match(rb'\s*\[\s*"', file.magic):
        return _array_of_strings(file, options)
    return RowFile(file, options)


def open_source(tweets: Tweets, **options: Unpack[ReadOptions]) -> Source:
    """Whatever a caller may pass as `tweets`, a `Source` included, as a `Source`."""
    check_options(options)
    if (held := open_held(tweets, options)) is not None:
        return held
    if isinstance(tweets, Source):
        return tweets
    if isinstance(tweets, Iterator) and not hasattr(tweets, "__arrow_c_stream__"):
        tweets = list(tweets)
    if isinstance(tweets, str | os.PathLike):
        patterns = [tweets]
    elif isinstance(tweets, list | tuple) and tweets and all(isinstance(item, os.PathLike) for item in tweets):
        patterns = list(tweets)
    else:
        table = to_table(tweets)
        if not any(options.values()) and Posts.fits(table):
            return Source([Posts(table)])
        return Source([Frame("the table", "", table, options) if table.num_columns else Posts.of([])], (), options)
    files, budget = [File(path) for pattern in patterns for path in find_files(pattern)], Budget()
    source = Source([_open_file(file, options, budget) for file in files], files, options)
    source.paths = None if any(file.origin is None for file in files) else [str(file.origin) for file in files]
    return source


def read(tweets: Tweets, **options: Unpack[ReadOptions]) -> pa.Table:
    """Read posts into a table of `id`, `text`, `created_at` (UTC), `user`, `followers` and `retweets`.

    A column is null where the source does not say. The source and its columns are recognized without any option.

    Args:
        tweets: A path, a folder, a glob, "-" for standard input, or a list of `Path`s; a list of strings or of dicts;
            or an Arrow, pandas, Polars or DuckDB table.
        text, time, followers, retweets: The column to use for each, or a dotted path to a nested field.
        encoding: That of a text file that is not UTF-8.
        timezone: That of times that state none, such as "Europe/London". UTC by default.
        time_format: How times are spelled, in `strptime`'s codes.
    """
    return pa.concat_tables(read_batches(tweets, **options))


def read_batches(tweets: Tweets, **options: Unpack[ReadOptions]) -> Iterator[pa.Table]:
    """As `read`, in tables of about a million posts at most, of which only one is held at a time."""
    return open_source(tweets, **options).batches(keep=False)
