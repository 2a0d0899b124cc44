"""Read further posts the way that an earlier input was read."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fastsum._util.errors import InputError
from fastsum.corpus.corpus import Corpus
from fastsum.io import Origin, Posts, ReadOptions, Tweets
from fastsum.io.files import extension
from fastsum.io.opening import file_patterns, index_path
from fastsum.io.schema import given_options

_JSON = (".json", ".jsonl", ".ndjson", ".js")


def read_like(tweets: Tweets, origin: Origin, options: ReadOptions | None = None) -> Corpus:
    """Read posts with these options, and otherwise with the origin's text, id, privacy and encoding.

    The posts may have other columns, as a list of strings has, and are then read as any input is. JSON does not take
    the encoding, since it is always written in UTF-8.
    """
    given = given_options(options or {})
    if isinstance(tweets, Posts) or index_path(tweets) is not None:
        return Corpus(tweets, **given)
    if isinstance(tweets, Iterator) and not hasattr(tweets, "__arrow_c_stream__"):
        tweets = list(tweets)
    first = origin.inputs[0]
    shared = ["private", "encoding_errors"]
    if not any(extension(os.fspath(pattern)) in _JSON for pattern in file_patterns(tweets)):
        shared.append("encoding")
    inherited: Any = {name: first.options.get(name) for name in shared}
    id_field = first.options.get("id")
    for text, id in dict.fromkeys([(first.text_field, id_field), (first.text_field, None)]):
        if text or id:
            with suppress(InputError):
                return Corpus(tweets, **inherited | {"text": text, "id": id} | given)
    return Corpus(tweets, **inherited | given)
