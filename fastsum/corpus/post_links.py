"""The links of a corpus's posts: those in their texts, and those that the input's own columns add."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s, distinct, even_rows
from fastsum._util.errors import InputError
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.shard import Shard
from fastsum.corpus.stated import stated_links
from fastsum.io.columns import flags, whole
from fastsum.text.find_links import Links, domains_of, find_links

_SAMPLE = 2000


class _Destinations(NamedTuple):
    """What a sample of the posts says of where their links lead."""

    hidden: int  # posts with a t.co link that no column expands
    written_out: int  # posts with another link in their text
    has_column: bool  # whether the input's columns expand any link


def links_in_texts(shard: Shard, rows: Int64s) -> Links:
    """Return the links in the texts of these rising rows. A link's post is a position among the rows."""
    return find_links(whole(shard.take("text", rows)))


def are_wrapped(domains: pa.Array) -> Bools:
    """Return which links go through X's own shortener, which does not show where they lead."""
    return flags(pc.equal(domains, "t.co"))


def _leading_somewhere(links: Links) -> Int64s:
    """Return the posts with a link whose destination is known."""
    domains = domains_of(links.addresses)
    return links.posts[flags(domains.is_valid()) & ~are_wrapped(domains)]


def _count_destinations(corpus: Corpus, in_columns: Links) -> _Destinations:
    rows = even_rows(len(corpus), _SAMPLE)
    in_texts = find_links(whole(corpus.take(rows, ["text"])["text"]))
    wrapped = rows[in_texts.posts[are_wrapped(domains_of(in_texts.addresses))]]
    expanded = _leading_somewhere(in_columns)
    return _Destinations(
        hidden=len(np.setdiff1d(wrapped, expanded)),
        written_out=len(distinct(_leading_somewhere(in_texts))),
        has_column=bool(len(expanded)),
    )


def check_destinations(corpus: Corpus) -> str | None:
    """Refuse posts that mostly do not say where their links lead. Return a note if only some do not."""
    in_columns = stated_links(corpus)
    found = corpus.memo("destinations", lambda: _count_destinations(corpus, in_columns))
    if found.hidden > found.written_out and not found.has_column:
        raise InputError(
            "most links in these posts are t.co links, and no column such as entities.urls or urls says where they lead"
        )
    return "The input does not say where some t.co links lead, so those are left out." if found.hidden else None
