"""What a field's name says of its part in a record, in whatever source."""

import re
from functools import lru_cache

from fastsum.io.fields.layouts import TEXT_NAMES, USUAL, plain_name

CITED = re.compile(
    "(?i)quot|retweet|repost|reblog|referenc|embed|parent|pinned|history|edit|original|forward|reply_?to|^reply$"
)
"""Found in the name of a field that holds another post."""
_ATTACHED = (
    r"attach\w*|embeds?|previews?|unfurls?|links?|urls?|cards?|media|images?|photos?|files?|entities|blocks|"
    r"hashtags|tags|mentions|polls?|translations?"
)
_REPLIES = "comment|reply|replies|answer|response"
_AUTHORS = "user|author|account|owner|channel|sender"
_BIOGRAPHY = (
    rf"\b(bio|biogra\w+|signature)\b|^about( me)?$|\bprofile( text)?$|"
    rf"\b({_AUTHORS}|profile)s? (\w+ )?(desc\w*|about|headline|summary|intro\w*)\b"
)
_MAX_NAME_WORDS = 5  # a longer name is a survey's question
_POST_TIME = r"time|date|creat|posted|publish|\b(ts|at|sent|epoch|unix|utc)$"
_OTHER_TIMES = r"user|account|author|join|profile|updat|edit|modif|collect|scrap|crawl|retriev|quot|retweet|birth|delet"
_ID_NAMES = set(map(plain_name, USUAL.cell("id")))
_USER_NAMES = {plain_name(path.partition(".")[0]) for path in USUAL.cell("user")} - {"name"}


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    """A name as words in lower case: "commentText" and "Comment_Text" are both "comment text"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_biography(name: str) -> bool:
    """Whether a field describes the author. Of a dotted path, the last two keys tell."""
    words = words_of(" ".join(name.split(".")[-2:]))
    return len(words.split()) <= _MAX_NAME_WORDS and bool(re.search(_BIOGRAPHY, words))


def is_never_text(name: str) -> bool:
    """Whether a field is a biography or a link's preview. Both read as prose, and often better than the posts do."""
    is_preview = re.search(r"\b(attachments?|embeds?|unfurls?|(?<!body )(?<!text )previews?)\b", words_of(name))
    return is_biography(name) or bool(is_preview)


def _is_cited(name: str) -> bool:
    """Whether a word of a name starts as `CITED` has it, which "reddit" does not. A `reply` may be the post itself."""
    words = words_of(name)
    return "reply to" in words or any(CITED.match(word) for word in words.split() if word != "reply")


def holds_attachments(key: str) -> bool:
    """Whether a post keeps under this key what only comes with it: a link's preview, a quote or its author's words."""
    return bool(re.search(rf"\b({_ATTACHED})$", words_of(key))) or _is_cited(key) or is_biography(key)


def holds_replies(key: str) -> bool:
    """Whether a key names the replies to a post, and not the post that it replies to."""
    return bool(re.search(rf"\b({_REPLIES})s?\b", words_of(key))) and not _is_cited(key)


def is_text_name(name: str) -> bool:
    """Whether a name ends in a word for a text, as "Comment Text" does and "Comment ID" does not."""
    last = words_of(name).rpartition(" ")[2]
    return (last in TEXT_NAMES and last != "title") or holds_replies(last)


def is_beside_text(name: str) -> bool:
    """Whether a field, though it may hold sentences, is about a post or its author, and so is no other post."""
    words = words_of(name)
    if is_biography(name) or _is_cited(name):
        return True
    if re.search(rf"\b({_ATTACHED}|\w*name|location|place|source)\b", words):
        return True
    if re.search(r"\bdesc", words):
        return not holds_replies(name)
    return bool(re.search(rf"\b({_AUTHORS})\b", words)) and not is_text_name(name)


def kind_of_post(text: str) -> str | None:
    """The word for the post in the name of its text, as "comment" is in "Comment Text"."""
    kinds = re.findall(rf"\b({_REPLIES}|review|message|post)\b", words_of(text))
    return kinds[-1] if kinds else None


def is_other_time(name: str) -> bool:
    """Whether a time of this name is that of something else than the post's making."""
    return bool(re.search(_OTHER_TIMES, name.lower()))


def is_time_name(name: str) -> bool:
    """Whether a name may be that of the time at which a post was made."""
    return bool(re.search(_POST_TIME, words_of(name))) and not is_other_time(name)


@lru_cache(maxsize=4096)
def column_named(key: str) -> str | None:
    """Which of a post's id, author and time an object's key stands for, if any."""
    if plain_name(key) in _ID_NAMES:
        return "id"
    if plain_name(key) in _USER_NAMES:
        return "user"
    return "created_at" if is_time_name(key) else None
