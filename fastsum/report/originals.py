"""The address of a post, from its id alone, where the id shows which service it is from."""

import re

_SNOWFLAKE = re.compile(r"[1-9][0-9]{14,18}")
_TWITTER_EPOCH, _SEQUENCE_BITS = 1_288_834_974_657, 22  # in milliseconds since 1970; the bits below a tweet's time
_TOLERANCE = 60_000  # some exports give times to the minute
_ADDRESSES = {
    r"at://(did:(?:plc|web):[\w.-]{1,250})/app\.bsky\.feed\.post/(\w{1,64})": "https://bsky.app/profile/{}/post/{}",
    r"t3_([0-9a-z]{1,13})": "https://www.reddit.com/comments/{}",
}


def _is_tweet(id: str, time: int) -> bool:
    """A tweet's id holds the time at which it was posted, so an id that agrees with the post's time is a tweet's.

    A spreadsheet turns the last digits of a long number into zeros, and that id leads nowhere.
    """
    is_whole = _SNOWFLAKE.fullmatch(id) is not None and not id.endswith("000")
    return is_whole and abs((int(id) >> _SEQUENCE_BITS) + _TWITTER_EPOCH - time // 1000) <= _TOLERANCE


def original(id: str | None, time: int | None) -> str | None:
    """`time` is in microseconds since 1970."""
    if id is None:
        return None
    if time is not None and _is_tweet(id, time):
        return f"https://x.com/i/status/{id}"
    matches = ((re.fullmatch(pattern, id, re.ASCII), address) for pattern, address in _ADDRESSES.items())
    return next((address.format(*match.groups()) for match, address in matches if match), None)
