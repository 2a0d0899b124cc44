"""The links in posts, found by the tokenizer's own rules, and their domains."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Bytes, Int64s
from fastsum.text.arrow import string_buffers
from fastsum.text.characters import character_classes
from fastsum.text.markup import message_span, next_markup

_LESS, _BACKSLASH, _AT, _COLON, _SLASH = b"<\\@:/"
_SHORTEST_LINK = len("t.co")
START = r"(?i)^(?:https?:/*)?(?:www\.)?"
"""The pattern of what a link may have before its domain."""


class Links(NamedTuple):
    """Some posts' links, with a value for each link in both fields."""

    posts: Int64s  # the post that each link is in
    addresses: pa.Array  # empty for a link that a retweet has cut off


@step
def is_link(data: Bytes, first: int, stop: int) -> bool:
    """Return whether some markup that is no mention is a link, and neither a tool's leftover nor an email address."""
    if data[first] == _LESS or data[first] == _BACKSLASH:
        return False
    at = first
    while at < stop and data[at] != _AT and data[at] != _COLON and data[at] != _SLASH:
        at += 1
    return at == stop or bool(data[at] != _AT)


@kernel
def copy_links(classes: Bytes, offsets: Int64s, data: Bytes, posts: Int64s, ends: Int64s, pool: Bytes) -> int:
    """Copy link i to `pool[ends[i]:ends[i + 1]]`, and its post to `posts[i]`. Return the number of links.

    Post p is `data[offsets[p]:offsets[p + 1]]`. `pool` needs room for all bytes, and the others for a link in every
    four. Linear in the bytes. Any number of threads, each with its own outputs.
    """
    count = 0
    size = 0
    ends[0] = 0
    for post in range(len(offsets) - 1):
        at, end = offsets[post], offsets[post + 1]
        _, uncut_end = message_span(classes, data, at, end)
        while at < end:
            first, at, name = next_markup(classes, data, at, end)
            if first < at and name == at and is_link(data, first, at):
                for byte in range(first, at if at <= uncut_end else first):
                    pool[size] = data[byte]
                    size += 1
                posts[count] = post
                count += 1
                ends[count] = size
    return count


def find_links(texts: pa.Array) -> Links:
    """Return the links of these posts in reading order."""
    offsets, data = string_buffers(texts)
    size = int(offsets[-1] - offsets[0])
    posts = np.empty(size // _SHORTEST_LINK + 1, np.int64)
    ends = np.empty(len(posts) + 1, np.int64)
    pool = np.empty(size, np.uint8)
    count = copy_links(character_classes(), offsets, data, posts=posts, ends=ends, pool=pool)
    buffers = [None, pa.py_buffer(ends[: count + 1]), pa.py_buffer(pool[: ends[count]])]
    return Links(posts[:count], pa.Array.from_buffers(pa.large_string(), count, buffers))


def domains_of(addresses: pa.Array) -> pa.Array:
    """Return each link's host in lower case and without `www.`, or null if it has none."""
    hosts = pc.extract_regex(addresses, START + r"(?P<host>[^/?#:]+\.[^/?#:]+)")
    return pc.utf8_lower(pc.struct_field(hosts, "host"))
