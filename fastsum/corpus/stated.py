"""What an input's own columns say of its posts: their languages, which are replies, and where their links lead."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Bytes, Int64s
from fastsum._util.errors import InputError
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.shard import Shard
from fastsum.io.columns import REFERENCES, flags, numbers
from fastsum.io.values import stated
from fastsum.text.detection import language_code
from fastsum.text.find_links import Links

# The patterns of the columns' names. Letter case and underscores do not count.
_WRAPPERS = r"((data|tweet|post|commit|record|value|legacy|object|source)\.)*"
_ORIGINAL = r"((retweetedstatus|retweetedtweet|reblog)\.)?"
_LANGUAGE = _ORIGINAL + "(lang|langs|language|tweetlanguage)"
REPLY = (
    r"(in)?replyto(status|tweet|user)?id(str)?|inreplyto(screenname)?|reply\.parent\.uri"
    r"|referencedtweets\.repliedto\.id|parentid|isreply"
)
_LINKS = (
    _ORIGINAL + r"((extendedtweet\.|notetweet\.)?entities\.(urls|media)|urls|urlsexpandedurl|expandedurls?"
    r"|outlinks|links|facets|embed\.external\.uri|card\.url)"
)

_NO_REPLY = ["", "0", "0.0", "-1", "false", "no"]
# Where a cell describes each link in full, it also has other addresses, such as that of a preview's picture.
_DESTINATION = re.compile(r"""["'](?:expanded_url|unwound_url)["']:\s*["'](https?://[^\s"']+)""")
_ADDRESS = re.compile(r"""https?://(?:(?![,;|]https?://)[^\s"'])+""")


@dataclass(frozen=True)
class PostFlags:
    """A flag for each post of a corpus, in one bit, so that it can be sent to a worker."""

    bits: Bytes

    @classmethod
    def of(cls, flagged: Bools) -> Self:
        return cls(np.packbits(flagged))

    def __call__(self, shard: Shard, rows: Int64s) -> Bools:
        skipped = shard.start % 8
        unpacked = np.unpackbits(self.bits[shard.start // 8 : shard.stop // 8 + 1])
        return unpacked.view(np.bool_)[rows + skipped]


def _matching(names: Sequence[str], pattern: str) -> list[str]:
    return [name for name in names if re.fullmatch(f"{_WRAPPERS}({pattern})", name.lower().replace("_", ""))]


def columns_of(corpus: Corpus, pattern: str) -> list[str]:
    """Return the input's columns of one kind. This does not need the input."""
    return _matching(corpus.names(), pattern)


def posts_without(corpus: Corpus, pattern: str) -> int:
    """Return how many posts come from a file that has no column of this kind."""
    parts = [part for input in corpus.origin.inputs for part in input.records().parts]
    return sum(length for part, length, _ in parts if not _matching(part.names(), pattern))


def _cells(corpus: Corpus, name: str) -> pa.DictionaryArray:
    """Return a column as text, with each different value once."""
    return stated(corpus.column(name)).dictionary_encode()


def _spread(cells: pa.DictionaryArray, by_value: list[bool]) -> Bools:
    """Return each post's flag, given that of each different value. A missing value's is false."""
    return np.array([*by_value, False])[numbers(cells.indices, -1)]


def stated_language(corpus: Corpus, code: str) -> tuple[Bools, Bools]:
    """Return which posts are said to be in this language, and which are said to be in any."""
    in_this = np.zeros(len(corpus), np.bool_)
    in_any = np.zeros(len(corpus), np.bool_)
    for name in columns_of(corpus, _LANGUAGE):
        cells = _cells(corpus, name)
        codes = [set(map(language_code, re.findall(r"[\w-]+", cell))) for cell in cells.dictionary.to_pylist()]
        in_this |= _spread(cells, [code in some for some in codes])
        in_any |= _spread(cells, [any(some) for some in codes])
    return in_this, in_any


def stated_replies(corpus: Corpus) -> Bools:
    """Return which posts are said to be replies."""
    is_reply = np.zeros(len(corpus), np.bool_)
    for name in columns_of(corpus, REPLY):
        cells = pc.ascii_lower(stated(corpus.column(name)))
        is_reply |= flags(cells.is_valid()) & ~flags(pc.is_in(cells, pa.array(_NO_REPLY)))
    return is_reply


def _links_of_originals(corpus: Corpus) -> Iterator[pa.ChunkedArray]:
    """Yield the columns of retweeted posts' links. X's API v2 has them in a list, whose fields have no names here."""
    for name in corpus.names():
        if name.rpartition(".")[2] in REFERENCES:
            with suppress(InputError):  # the list may have only ids
                yield corpus.column(f"{name}.entities.urls")


def stated_links(corpus: Corpus) -> Links:
    """Return the links in the input's columns, by rising row."""

    def read() -> Links:
        rows: list[int] = []
        addresses: list[str] = []
        for column in [*columns, *_links_of_originals(corpus)]:
            cells = stated(column)
            filled = np.flatnonzero(flags(pc.match_substring(cells, "http")))
            for row, cell in zip(filled.tolist(), cells.take(filled).to_pylist(), strict=True):
                plain = cell.replace("\\/", "/")
                found = _DESTINATION.findall(plain) or _ADDRESS.findall(plain)
                rows += [row] * len(found)
                addresses += found
        order = np.argsort(np.array(rows, np.int64), kind="stable")
        return Links(np.array(rows, np.int64)[order], pa.array(addresses, pa.large_string()).take(order))

    columns = [corpus.column(name) for name in columns_of(corpus, _LINKS)]  # refuses an input that has changed
    return corpus.memo("stated links", read)
