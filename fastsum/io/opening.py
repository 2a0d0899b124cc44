"""Open whatever a caller passes as posts."""

import io
import json
import os
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Unpack

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.columns import without_rows
from fastsum.io.fields.contents import NoTextError
from fastsum.io.files import File, extension, find_files
from fastsum.io.formats.archives import members
from fastsum.io.formats.columnar import Parquet, arrow_file
from fastsum.io.formats.frames import to_table
from fastsum.io.held import open_held
from fastsum.io.index import MAGIC
from fastsum.io.part import Part
from fastsum.io.rows import RowFile
from fastsum.io.schema import ReadOptions, Tweets, check_options
from fastsum.io.source import Source
from fastsum.io.tables import Budget, Frame, Posts
from fastsum.io.values import as_json

_STRINGS = re.compile(rb'(\xef\xbb\xbf)?\s*\[\s*"')


def _array_of_strings(file: File, options: ReadOptions) -> Part:
    try:
        posts = json.loads(b"".join(file.chunks()).decode(options.get("encoding") or "utf-8-sig"))
    except (ValueError, LookupError, RecursionError) as error:
        raise InputError(f"cannot read {file.name} as a JSON array of strings: {error}") from None
    return Frame(file.name, "JSON strings", to_table(posts), options)


def open_file(file: File, options: ReadOptions, budget: Budget) -> Part:
    if file.magic.startswith(MAGIC):
        raise InputError(f"{file.name} is an index, which is read alone: give its path, and no other files")
    if file.magic.startswith(b"PAR1\x15"):
        return Parquet(file, options, budget)
    if file.magic.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
        return arrow_file(file, options)
    if file.magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from fastsum.io.formats.sheets import worksheet

        return worksheet(file, options)
    if extension(file.name) in (".parquet", ".pq", ".arrow", ".feather", ".xlsx", ".tar", ".tgz"):
        raise InputError(f"{file.name} is damaged, packed, or not what its extension says: unpack or rename it")
    if extension(file.name) == ".json" and b'{"' not in file.magic and _STRINGS.match(next(file.chunks(), b"")):
        return _array_of_strings(file, options)
    return RowFile(file, options, budget)


def _open_files(patterns: list[Any], options: ReadOptions) -> Source:
    named = [File(path) for pattern in patterns for path in find_files(pattern)]
    files = [member for file in named for member in members(file) or [file]]
    is_folder = files != named or any(os.path.isdir(os.path.expanduser(pattern)) for pattern in patterns)
    parts, passed, budget = {}, dict[File, NoTextError](), Budget()
    for file in files:
        try:
            parts[file] = open_file(file, options, budget)
        except NoTextError as error:
            if not is_folder or len(passed) + 1 == len(files):
                raise
            passed[file] = error
    return Source(list(parts.values()), [*parts, *passed], options, list(passed.values()) if is_folder else None)


def _open_memory(tweets: Tweets, options: ReadOptions) -> Source:
    table = to_table(tweets)
    if not any(options.values()) and Posts.fits(table):
        return Source([Posts(table)])
    try:
        return Source([Frame("the table", "", table, options) if table.num_columns else Posts.of([])], (), options)
    except NoTextError:
        if not isinstance(tweets, list | tuple) or not isinstance(tweets[0], dict):
            raise
    lines = "".join(f"{as_json(record)}\n" for record in tweets)  # they may be pages of posts, or only notices
    file = File("the list", io.BytesIO(lines.encode(errors="replace")))
    return Source([RowFile(file, options, Budget())], (), options)


def open_source(tweets: Tweets, **options: Unpack[ReadOptions]) -> Source:
    """Whatever a caller may pass as `tweets`, a `Source` included, as a `Source`."""
    check_options(options)
    if isinstance(tweets, list) and tweets and isinstance(tweets[0], str | dict):  # a stream may get one for each post
        return _open_memory(tweets, options)
    if (held := open_held(tweets, options)) is not None:
        return held
    if isinstance(tweets, Source):
        return tweets
    if isinstance(tweets, Iterator) and not hasattr(tweets, "__arrow_c_stream__"):
        tweets = list(tweets)
    if isinstance(tweets, str | os.PathLike):
        return _open_files([tweets], options)
    if isinstance(tweets, list | tuple) and tweets and all(isinstance(item, os.PathLike) for item in tweets):
        return _open_files(list(tweets), options)
    return _open_memory(tweets, options)


def read(tweets: Tweets, **options: Unpack[ReadOptions]) -> pa.Table:
    """Read posts into a table of `id`, `text`, `created_at` (UTC), `user`, `followers` and `retweets`.

    A column is null where the source does not say. The source and its columns are recognized without any option.

    Args:
        tweets: A path, a folder, a glob, "-" for standard input, or a list of `Path`s; a list of strings or of dicts;
            or an Arrow, pandas, Polars or DuckDB table.
        text, time, user, id, followers, retweets: The column to use for each, or a dotted path to a nested field.
        encoding: That of a text file that is not UTF-8.
        encoding_errors: "replace", "ignore" or "backslashreplace" reads on past bytes that are not in the encoding.
        timezone: That of times that state none, such as "Europe/London". UTC by default.
        time_format: How times are spelled, in `strptime`'s codes.
        private: Whether to include posts that the source marks as not public.
    """
    tables = list(_batches(open_source(tweets, **options), keep=True))
    return tables[0] if len(tables) == 1 else pa.concat_tables(tables)


def read_batches(tweets: Tweets, **options: Unpack[ReadOptions]) -> Iterator[pa.Table]:
    """As `read`, in tables of about a million posts at most, of which only one is held at a time."""
    return _batches(open_source(tweets, **options), keep=False)


def _batches(source: Source, keep: bool) -> Iterator[pa.Table]:
    if not len(blanked := source.blanked()):
        return source.batches(keep=keep)
    batches = list(source.batches())  # of a frame, which is in memory
    starts = accumulate(map(len, batches), initial=0)
    return (without_rows(posts, blanked, start) for posts, start in zip(batches, starts, strict=False))
