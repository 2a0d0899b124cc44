"""A post as the page shows it."""

import re
import unicodedata
from datetime import tzinfo
from typing import NamedTuple

from fastsum._util.arguments import EARLIEST, LATEST, to_datetime
from fastsum._util.wording import readable
from fastsum.report.anonymity import masked
from fastsum.report.contents import Post
from fastsum.text.find_links import START
from fastsum.text.pieces import LINK, pieces

_LONGEST_NAME = 40
_LONGEST_TEXT = 3000
_LETTERS_READ = 60  # to tell a text's direction
_RETWEET = re.compile(r"RT ?(?:@([\w.-]+))?: ?")
_HOST = re.compile(START + r"([^/?#:]*)")
_TELLS_NOTHING = re.compile(r"(?i)t\.c[on]|pic\.(twitter|x)\.com|bit\.ly|[^.]*\.?|.{41,}")
_NOT_PROSE = re.compile(r"[@#$]\S+|\[link[^]]*]|\bRT\b|[\W\d_]")
_HANDLE = re.compile(r"[\w.@-]+")


class Quote(NamedTuple):
    text: str
    direction: str
    author: str
    time: str
    address: str | None

    def cut(self, size: int) -> "Quote":
        """Return the quote cut to so many bytes, because the page's size is counted in them."""
        kept = self.text.encode()[:size].decode(errors="ignore")
        return self if kept == self.text else self._replace(text=kept + "…")


def _direction(text: str) -> str:
    """Return the direction of most of the first letters. A browser would go by the first, often that of a mention."""
    if text.isascii():
        return "ltr"
    letters = _NOT_PROSE.sub("", text)[:_LETTERS_READ]
    right_to_left = sum(unicodedata.bidirectional(letter) in ("R", "AL") for letter in letters)
    return "rtl" if 2 * right_to_left > len(letters) else "ltr"


def _link_name(address: str) -> str:
    host = _HOST.findall(address)[0]
    return "[link]" if _TELLS_NOTHING.fullmatch(host) else f"[link to {host.lower()}]"


def _account(name: str | None) -> str:
    name = readable(name or "", _LONGEST_NAME).lstrip("@")
    if name.isdecimal():
        return f"account {name}"
    return f"@{name}" if _HANDLE.fullmatch(name) else name


def _byline(user: str | None, source: str | None) -> str:
    """Say who sent a post. `source` is the account that it reposts: empty if unknown, and None if it is no repost."""
    author = _account(user)
    if source is None:
        return author
    reposted = f"reposted by {author}" if author else "reposted"
    return f"{_account(source)}, {reposted}" if source else reposted


def _time_name(time: int | None, zone: tzinfo) -> str:
    if time is None:
        return ""
    moment = to_datetime(min(max(time, EARLIEST), LATEST)).astimezone(zone)
    return f"{moment.day} {moment:%b %Y, %H:%M}"


def quote(post: Post, zone: tzinfo, *, anonymous: bool) -> Quote:
    """Return a post as it is shown. A link in it is named and never live, as nobody has checked where it leads."""
    text = readable(post.text, _LONGEST_TEXT)
    source = post.retweeted
    prefix = _RETWEET.match(text)
    if prefix:
        text = text[prefix.end() :]
        source = source or prefix[1] or ""
    time = _time_name(post.created_at, zone)
    if anonymous:
        text = masked(text)
        return Quote(text, _direction(text), author="" if source is None else "repost", time=time, address=None)
    text = "".join(_link_name(piece) if kind == LINK else piece for kind, piece in pieces(text))
    return Quote(text, _direction(text), author=_byline(post.user, source), time=time, address=post.address)
