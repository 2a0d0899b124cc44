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

_LONGEST_NAME, _LONGEST_READ, _LETTERS_READ = 40, 3000, 60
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
        """To so many bytes, because the page's size is counted in them."""
        kept = self.text.encode()[:size].decode(errors="ignore")
        return self if kept == self.text else self._replace(text=kept + "…")


def _direction(text: str) -> str:
    """That of most of its first letters. A browser would go by the very first, which is often a mention's."""
    if text.isascii():
        return "ltr"
    letters = _NOT_PROSE.sub("", text)[:_LETTERS_READ]
    return "rtl" if 2 * sum(unicodedata.bidirectional(one) in ("R", "AL") for one in letters) > len(letters) else "ltr"


def _link_name(address: str) -> str:
    host = _HOST.findall(address)[0]
    return "[link]" if _TELLS_NOTHING.fullmatch(host) else f"[link to {host.lower()}]"


def _account(name: str | None) -> str:
    name = readable(name or "", _LONGEST_NAME).lstrip("@")
    return f"account {name}" if name.isdecimal() else f"@{name}" if _HANDLE.fullmatch(name) else name


def _byline(user: str | None, source: str | None) -> str:
    """`source` is the account that is reposted: empty if it is unknown, and None if this is no repost."""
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
    """A link in the text is named and never live, as nobody has checked where it leads."""
    text = readable(post.text, _LONGEST_READ)
    source = post.retweeted
    prefix = _RETWEET.match(text)
    if prefix:
        text = text[prefix.end() :]
        source = source or prefix[1] or ""
    time = _time_name(post.created_at, zone)
    if anonymous:
        text = masked(text)
        return Quote(text, _direction(text), "" if source is None else "repost", time, None)
    text = "".join(_link_name(piece) if kind == LINK else piece for kind, piece in pieces(text))
    return Quote(text, _direction(text), _byline(post.user, source), time, post.address)
