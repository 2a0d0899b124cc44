"""A text for each row of an input, so that the rows of a matrix stay in step with their labels."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.api.reading import open_posts
from fastsum.io import Posts
from fastsum.io.fields.contents import NoTextError
from fastsum.io.fields.layouts import TEXT_NAMES, plain_name


class RowTexts(NamedTuple):
    texts: pa.Array | pa.ChunkedArray
    column: str | None  # the input's name for them, if it has one


def _open(posts: Any, text: str | None, remembered: str | None) -> Posts:
    if text is not None or remembered is None or isinstance(posts, Posts):
        return open_posts(posts, text=text)
    try:
        return open_posts(posts, text=remembered)
    except NoTextError:
        with suppress(NoTextError):
            opened = open_posts(posts)
            if opened.text_field is None or plain_name(opened.text_field) in TEXT_NAMES:
                return opened
        raise


def row_texts(posts: Any, text: str | None, remembered: str | None = None) -> RowTexts:
    """Return the texts of a list, a column or a table.

    A table must have the column `text`, if that is given. Otherwise its `remembered` column is read. If it lacks that,
    only a column with a usual name for a text may stand in, and not one that is guessed from its values.
    """
    if isinstance(posts, str | bytes):
        raise InputError("Vectorizer takes a list of posts, not one string")
    if isinstance(posts, Iterator):
        posts = list(posts)
    if isinstance(posts, list | tuple):
        try:
            return RowTexts(pa.array(posts, pa.large_string(), from_pandas=True), None)
        except (pa.ArrowException, UnicodeError):
            pass  # the readers know what to do with records, or what to say
    is_one_column = len(getattr(posts, "shape", ())) == 1 or isinstance(posts, pa.Array | pa.ChunkedArray)
    opened = open_posts(posts) if is_one_column else _open(posts, text, remembered)
    chunks = [chunk.cast(pa.large_string()) for batch in opened.batches(["text"]) for chunk in batch["text"].chunks]
    return RowTexts(pa.chunked_array(chunks, pa.large_string()), None if is_one_column else opened.text_field)
