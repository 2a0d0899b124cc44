"""The address of a post on its own site: the input's own link, or else one that is made from the post's id."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s, distinct
from fastsum._util.errors import InputError
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.stated import columns_of
from fastsum.io.columns import numbers
from fastsum.io.values import stated

_SNOWFLAKE = "(?:[1-9][0-9]{14,17}|[1-8][0-9]{18})"  # it fits in 63 bits
_TWITTER_EPOCH = 1_288_834_974_657  # in milliseconds since 1970
_SEQUENCE_BITS = 22  # of a tweet's id, below its time
_TOLERANCE = 60_000  # some exports give times to the minute
_ADDRESSES = {
    r"at://(did:(?:plc|web):[\w.-]{1,250})/app\.bsky\.feed\.post/(\w{1,64})": "https://bsky.app/profile/{}/post/{}",
    r"t3_([0-9a-z]{1,13})": "https://www.reddit.com/comments/{}",
}
_FLOAT_DIGITS = 14  # of a number's first digits, so many survive any float or worksheet
_NEIGHBOURS = 32

_PERMALINK_COLUMNS = "permalink|(tweet|twitter|status|post)(url|link)"
_VAGUE_COLUMNS = "url|link"  # these may as well hold the page that a post links to
_WEB_ADDRESS = re.compile(r"https?://[!-~]{1,500}")
_TWEET_ADDRESS = re.compile(rf"https?://(?:\w+\.)?(?:twitter|x)\.com/[\w/]+/status(?:es)?/({_SNOWFLAKE})\b")


def _is_tweet(id: str, time: int | None) -> bool:
    """Return whether an id is a tweet's. Such an id holds the time of posting, which must agree with the post's."""
    if time is None or not re.fullmatch(_SNOWFLAKE, id):
        return False
    return abs((int(id) >> _SEQUENCE_BITS) + _TWITTER_EPOCH - time // 1000) <= _TOLERANCE


def address_from_id(id: str | None, time: int | None, *, is_intact: bool = True) -> str | None:
    """Return a post's address if its id shows which site it is from. `time` is in microseconds since 1970."""
    if id is None:
        return None
    if is_intact and _is_tweet(id, time):
        return f"https://x.com/i/status/{id}"
    for pattern, address in _ADDRESSES.items():
        match = re.fullmatch(pattern, id, re.ASCII)
        if match:
            return address.format(*match.groups())
    return None


def unrounded(ids: pa.ChunkedArray) -> Bools:
    """Return which ids are long numbers that cannot have come out of a float, in binary or in decimal."""
    long_numbers = pc.if_else(pc.match_substring_regex(ids, f"^{_SNOWFLAKE}$"), ids, None)
    values = numbers(long_numbers.cast(pa.int64()), 0)
    is_float = (values >= 2**53) & (values.astype(np.float64).astype(np.int64) == values)
    return np.asarray(~is_float & (values % 10 != 0))


def _have_intact_ids(corpus: Corpus, rows: Int64s) -> Bools:
    """Return which rows have ids that were not rounded.

    Many true ids look rounded by chance, but a float rounds all. So an id is judged by those on either side.
    """
    width = min(_NEIGHBOURS, len(corpus))
    starts = np.stack([rows - width + 1, rows]).clip(0, len(corpus) - width)
    windows = starts[:, :, None] + np.arange(width)
    around = distinct(windows.ravel())
    is_unrounded = unrounded(corpus.take(around, ["id"])["id"])
    is_vouched_for = is_unrounded[np.searchsorted(around, windows)].any(axis=2).all(axis=0)
    return np.asarray(is_vouched_for | is_unrounded[np.searchsorted(around, rows)])


def _leads_to(address: str, id: str | None, time: int | None) -> bool:
    """Return whether an address shows itself to be that of the post with this id and time."""
    tweet = _TWEET_ADDRESS.match(address)
    if tweet and re.fullmatch(_SNOWFLAKE, id or ""):
        return tweet[1][:_FLOAT_DIGITS] == str(id)[:_FLOAT_DIGITS]
    if tweet:
        return _is_tweet(tweet[1], time)
    name = (id or "").rpartition("/")[2].removeprefix("t3_")
    return len(name) > 4 and name in address.split("/")[3:]


def _stated(corpus: Corpus, rows: Int64s, pattern: str) -> list[list[str]]:
    """Return, for each row, the web addresses in the input's columns of one kind."""
    addresses: list[list[str]] = [[] for _ in rows]
    for name in columns_of(corpus, pattern):
        with suppress(InputError):  # an index outlives its input, and still has the ids
            for found, cell in zip(addresses, stated(corpus.take(rows, [name])[name]).to_pylist(), strict=True):
                address = re.sub("^/r/", "https://www.reddit.com/r/", cell or "")
                if _WEB_ADDRESS.fullmatch(address):
                    found.append(address)
    return addresses


def originals(corpus: Corpus, rows: Int64s, ids: list[str | None], times: list[int | None]) -> list[str | None]:
    """Return the address of the post in each row, or None where it is not certain."""
    permalinks = _stated(corpus, rows, _PERMALINK_COLUMNS)
    vague_links = _stated(corpus, rows, _VAGUE_COLUMNS)
    are_intact = _have_intact_ids(corpus, rows).tolist()
    addresses = []
    for id, time, certain, vague, is_intact in zip(ids, times, permalinks, vague_links, are_intact, strict=True):
        links = certain + [address for address in vague if _leads_to(address, id, time)]
        addresses.append(links[0] if links else address_from_id(id, time, is_intact=is_intact))
    return addresses
