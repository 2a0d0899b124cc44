"""`read` and `read_batches`: any input as tables of the six columns."""

from collections.abc import Iterator
from typing import Unpack

import pyarrow as pa

from fastsum.io import Posts, ReadOptions, Tweets, open_source
from fastsum.io.attachments import Reading, six_columns
from fastsum.io.columns import without_rows
from fastsum.io.opening import index_path
from fastsum.io.schema import FIELDS
from fastsum.io.spools import MemorySpool, Spool


def open_posts(tweets: Tweets, spool: Spool | None = None, /, **options: Unpack[ReadOptions]) -> Posts:
    """Whatever a caller may pass as posts, for a job that goes through them once and needs no corpus."""
    if isinstance(tweets, Posts) or index_path(tweets) is not None:
        from fastsum.corpus.corpus import Corpus  # it imports Numba, which reading a file can do without

        return Corpus(tweets, **options)
    return open_source(tweets, spool, **options)


def _shown(posts: Posts) -> Iterator[pa.Table]:
    """The posts with all `FIELDS`, and without the rows that are blanked."""
    start = 0
    for table in posts.batches(list(FIELDS)):
        yield without_rows(table, posts.blanked, start)
        start += len(table)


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
    posts = open_posts(tweets, MemorySpool(), **options)
    return six_columns(pa.concat_tables(_shown(posts)), Reading(posts.withdrawn))


def read_batches(tweets: Tweets, **options: Unpack[ReadOptions]) -> Iterator[pa.Table]:
    """As `read`, in tables of about a million posts at most, of which only one is held at a time.

    A stream that is given one of the tables, or a filtered or sliced one, also learns of the input's deletions.
    """
    posts = open_posts(tweets, **options)
    reading = Reading(posts.withdrawn)
    return (six_columns(table, reading) for table in _shown(posts))
