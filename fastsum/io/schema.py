"""The six columns that every source is read into, the options for reading, and the limits."""

import logging
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias, TypedDict, cast

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError

SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "created_at": pa.timestamp("us", "UTC"),
        "user": pa.string(),
        "followers": pa.int64(),
        "retweets": pa.int64(),
    }
)
COLUMNS: tuple[str, ...] = tuple(SCHEMA.names)
TYPES = dict(zip(COLUMNS, SCHEMA.types, strict=True)) | {"retweeted": pa.string()}
"""A source gives a seventh column on request: the retweeted account, "" if unknown, and null for other posts."""
RELATED_IDS = ("original", "account", "original_account")
"""The ids, beside its own, by which a notice reaches a post: the retweeted post's, and the authors' of the two."""
FIELDS = TYPES | dict.fromkeys(RELATED_IDS, pa.string())
FULL_SCHEMA = pa.schema(FIELDS)
"""The columns that a stream keeps. Where `retweeted` is null, the text may still say that the post is a retweet."""
WITHDRAWN = pa.schema({"id": pa.string(), "position": pa.int64()})

INDEX_MAGIC = b"\x89fsindex"

BATCH_POSTS = 1 << 20
LONGEST_POST = 1 << 20  # bytes
LONGEST_RECORD = 1 << 27  # bytes; a page of an API's posts is one record

_ENCODING_ERRORS = ("strict", "replace", "ignore", "backslashreplace")

Tweets: TypeAlias = Any

log = logging.getLogger("fastsum")


class ReadOptions(TypedDict, total=False):
    """The keywords of `read`, which every function that takes posts accepts."""

    text: str | None
    time: str | None
    user: str | None
    id: str | None
    followers: str | None
    retweets: str | None
    encoding: str | None
    encoding_errors: str | None
    timezone: str | None
    time_format: str | None
    private: bool | None


@lru_cache(maxsize=64)
def schema_of(*columns: str) -> pa.Schema:
    return pa.schema({name: FIELDS[name] for name in columns if name in FIELDS})


@lru_cache(maxsize=8)
def nulls(length: int, column: str) -> pa.Array:
    return pa.nulls(length, FIELDS[column])


def no_posts(columns: Iterable[str] = COLUMNS) -> pa.Table:
    return pa.Table.from_batches([], schema_of(*columns))


def with_columns(posts: pa.Table, columns: Sequence[str]) -> pa.Table:
    """These of `FIELDS`, in this order. Those that the table lacks are null."""
    names = posts.schema.names
    if list(columns) == names:
        return posts
    arrays = [posts.column(name) if name in names else nulls(len(posts), name) for name in columns]
    return pa.Table.from_arrays(arrays, schema=schema_of(*columns))


def check_rows(rows: ArrayLike, posts: int) -> Int64s:
    """Refuse a row that so many posts do not have, and return the rows as an array."""
    rows = np.asarray(rows, np.int64)
    if rows.max(initial=-1) >= posts or rows.min(initial=0) < 0:
        raise InputError(f"rows must be at least 0 and below the number of posts, {posts:,}")
    return rows


def check_options(options: ReadOptions) -> None:
    for name, value in options.items():
        if name not in ReadOptions.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if name == "private":
            if value not in (None, True, False):
                raise InputError(f"private must be True or False, not {value!r}")
        elif name == "encoding_errors" and value not in (None, *_ENCODING_ERRORS):
            raise InputError(f"encoding_errors must be one of {', '.join(_ENCODING_ERRORS)}, not {value!r}")
        elif value is not None and not (isinstance(value, str) and value):
            raise InputError(f"{name} must be a name, as a string, not {value!r}")


def given_options(options: ReadOptions) -> ReadOptions:
    """The options that are not None."""
    return cast(ReadOptions, {name: value for name, value in options.items() if value is not None})


def pop_read_options(options: dict[str, Any]) -> ReadOptions:
    """Take the keywords of `read` out of a call's."""
    return cast(ReadOptions, {name: options.pop(name) for name in ReadOptions.__annotations__ if name in options})


def no_times(purpose: str) -> InputError:
    return InputError(f"{purpose} needs times, and these posts have none: name their column with time= (--time)")
