"""A post as the page shows it."""

import re
import unicodedata
from datetime import tzinfo
from typing import NamedTuple

from fastsum._util.arguments import EARLIEST, LATEST, to_datetime
from fastsum._util.wording import readable
from fastsum.api.atlas import Post
from fastsum.report.originals import original

_LONGEST_NAME, _LONGEST_READ, _LETTERS_READ = 40, 3000, 60
_RETWEET = re.compile(r"RT ?(?:@([\w.-]+))?: ?")
_LINK = re.compile(r"(?:[Hh]ttps?://(?:www\.)?([A-Za-z0-9.-]*)|https?:|www\.|pic\.(?:twitter|x)\.com/)[!-~]*")
_TELLS_NOTHING = re.compile(r"(?i)t\.c[on]|bit\.ly|[^.]*\.?|.{41,}")
_MENTION = re.compile(r"(?a:(?<![\w.+-])[\w.+-]*)[@＠][\w.@-]*\w")  # or an address for mail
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


def _link(link: re.Match[str]) -> str:
    return "[link]" if _TELLS_NOTHING.fullmatch(link[1] or "") else f"[link to {link[1].lower()}]"


def _account(name: str | None) -> str:
    name = readable(name or "", _LONGEST_NAME).lstrip("@")
    return f"account {name}" if name.isdecimal() else f"@{name}" if _HANDLE.fullmatch(name) else name


def quote(post: Post, zone: tzinfo, *, anonymous: bool) -> Quote:
    """A link in the text is named and never live, as nobody has checked where it leads."""
    text, source = readable(post.text, _LONGEST_READ), post.retweeted
    if prefix := _RETWEET.match(text):
        text, source = text[prefix.end() :], source or prefix[1] or ""
    if anonymous:
        text, author, address = _MENTION.sub("@…", _LINK.sub("[link]", text)), "repost" * (source is not None), None
    else:
        text, author, address = _LINK.sub(_link, text), _account(post.user), original(post.id, post.created_at)
        if source:
            author = f"{_account(source)}, reposted" + f" by {author}" * bool(author)
        elif source is not None:
            author = "reposted" + f" by {author}" * bool(author)
    time = (
        None if post.created_at is None else to_datetime(min(max(post.created_at, EARLIEST), LATEST)).astimezone(zone)
    )
    return Quote(text, _direction(text), author, f"{time.day} {time:%b %Y, %H:%M}" if time else "", address)
