"""The fields by which a post says of itself that it is not public, or that it is deleted."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Bools
from fastsum.io.columns import Column, chunks_of, is_text, numbers, string_buffers, whole
from fastsum.io.fields.layouts import LAYOUTS, TRUE, plain_name
from fastsum.io.notices import DELETED, PRIVATE
from fastsum.io.values import MISSING, as_text, matches


@dataclass(frozen=True)
class Mark:
    """A field leaves its post out if its value holds the pattern `values`, and not the pattern `unless`."""

    cause: str
    values: str = ""
    unless: str = ""
    audiences: str = ""
    """If a field of this name may also be about something else, the pattern of the values that show it is not."""
    hiding: "Mark | None" = None
    """If other values of the field only make its post private, their mark."""

    def in_force(self, *, private: bool) -> list["Mark"]:
        """The marks of this field that count. With `private`, those of privacy do not."""
        return [mark for mark in (self, self.hiding) if mark and not (private and mark.cause == PRIVATE)]

    def holds(self, value: Any) -> bool:
        """Whether one value leaves its post out."""
        if value is None or not re.search(self.values, str(value)):
            return False
        return not (self.unless and re.search(self.unless, str(value)))

    def flags(self, values: Column) -> Bools:
        """Which values of a column leave their posts out."""
        if self.values == _REMOVED:
            return is_placeholder(values)
        if values.null_count == len(values):
            return np.zeros(len(values), bool)
        coded = whole(as_text(values)).dictionary_encode()  # a mark has few different values
        flags = matches(coded.dictionary, self.values)
        if self.unless:
            flags &= ~matches(coded.dictionary, self.unless)
        return np.append(flags, False)[numbers(coded.indices, null=-1)]


def _public(*more_words: str) -> str:
    """The pattern of an audience that is the public, or one of these words."""
    words = ("everyone", "anyone( on .*)?", "all", "open", "world", "global", "visible", "unlisted", "home")
    return rf"""^[\s"'\[]*(\w+\.)?(p[uú]bl|({"|".join((*words, *more_words))})[\s"'\]]*$)"""


def _audience(*public_words: str, may_be_other: bool = False) -> Mark:
    """The mark of a field that says who may see a post: any audience but the public, or one of these, is private."""
    public = _public(*public_words)
    says_nothing = rf"^\s*({MISSING}|[\d.]+|\[\]|\{{.*)\s*$"  # the fields of an object are marks themselves
    audiences = f"(?is){public}|{_RESTRICTED}" if may_be_other else ""
    return Mark(PRIVATE, unless=f"(?is){public}|{says_nothing}", audiences=audiences)


_REMOVED = r"^\[(deleted|removed|deleted by user| ?Removed by (Reddit|moderator) ?)\]$"
_LONGEST_PLACEHOLDER = len("[ Removed by moderator ]")
PLACEHOLDER = Mark(DELETED, _REMOVED)
"""The mark of a text that only stands in for a removed one."""
PUBLIC_ADDRESS = r"""(^|[#:"'])Public\b"""
"""How ActivityPub addresses a post to everyone."""
HIDING_LABELS = "!(no-unauthenticated|hide|takedown|suspend)"
"""The labels with which Bluesky keeps a post or an account from the public."""

_POST = "(status|post|tweet|comment|message|video|retweetedstatus|retweetedtweet|reblog)?"
_HOLDER = "(user|author|account|owner|channel|chat|group)?"
_CIRCLES = (
    r"(guild.?|all.|close.)?(private|direct|personal|secret|friends|besties|followers|subscribers|members|"
    r"only.?(me|paid)|saved|bot.chat|app.home|(group.?)?dm\b|(mp)?im\b|group\b)"
)
_RESTRICTED = (
    rf"(^|[\W_])({_CIRCLES}|priv|publ|protected|restricted|limited|closed|hidden|internal|custom|specified|mutual|"
    r"circle|connections|nobody|self|only|local)|^(true|false|yes|no|[tfyn])$"
)
"""Found in the usual names of audiences other than the public, and in flags."""
CHAT_TYPE = _audience("channel", "supergroup")
CHANNEL_TYPE = Mark(PRIVATE, f"(?i)^{_CIRCLES}")
"""The mark of a field that may also hold what is no audience, such as "Music" or "national"."""
_NEVER = r"^(000[01]-|1970-01-01|9999-)"  # what databases and typed languages write for a time that is not set
_AUDIENCE = "(value|type|status|level|setting|.+visibility)?"
_MARKS = {
    f"{_POST}{_HOLDER}visibility{_AUDIENCE}": _audience("true", "t", "yes", "y", may_be_other=True),
    f"{_POST}{_HOLDER}privacy{_AUDIENCE}": _audience("false", "f", "no", "n", may_be_other=True),
    "subreddittype": _audience("restricted", "archived", "user"),  # anyone may read these, though few may post
    "chattype": CHAT_TYPE,
    f"{_POST}audience|(channel|conversation|(topic)?arche)type": CHANNEL_TYPE,
    f"{_POST}{_HOLDER}(is)?((private|protected)(account|item)?|dm|(mp)?im|friendsonly)": Mark(PRIVATE, TRUE),
    f"{_POST}{_HOLDER}ispublic": Mark(PRIVATE, r"(?i)^(false|f|0|0\.0|no|n)$"),
    f"{_POST}(is)?hidden|{_POST}withheldcopyright": Mark(PRIVATE, TRUE),
    f"{_POST}{_HOLDER}withheld(incountries|countrycodes)": Mark(PRIVATE, r"\b[A-Z]{2}\b", unless=f"(?i)^({MISSING})$"),
    f"{_POST}(moderation)?status": Mark(
        DELETED, "(?i)^(deleted|removed|trash(ed)?)$", hiding=Mark(PRIVATE, "(?i)^(private|protected|hidden|draft)$")
    ),
    "dmconversationid": Mark(PRIVATE, unless=f"(?i)^({MISSING}|0)$"),
    f"{_POST}(author|user|reasonby|record|value)labels(values)?": Mark(PRIVATE, HIDING_LABELS),
    f"{_POST}(is)?(deleted|removed)|userdeleted|metawasdeletedlater": Mark(DELETED, TRUE),
    f"{_POST}(deleted|removed)at": Mark(DELETED, r"^\d{4}-\d\d|\d:\d\d|^\d{9}", unless=_NEVER),
    "removedby(category)?": Mark(DELETED, unless=f"(?i)^({MISSING}|false|0)$"),
    "selftext|body": PLACEHOLDER,
}
"""The marks that any source may have, by the pattern of their fields' plain names."""
_NAMES = re.compile("|".join(_MARKS))
_BEGINNINGS = re.compile("(" + re.sub("[a-z]", r"(?:\g<0>|$)", _NAMES.pattern).replace(".+", "$") + ")$")
"""Matches each start of those names, up to any part that is left open."""
MARK_KEYS = r"(?i)^\D*$|[.\\]|visibility"
"""Found in each key, as JSON spells it, that may be part of such a name, and not in the ids that some use as keys."""
SOURCE_MARKS = {path: Mark(PRIVATE, TRUE) for layout in LAYOUTS for path in layout.cell("protected")}
"""The marks that only a layout names, by their paths."""
SOURCE_MARKS |= {path: Mark(PRIVATE, HIDING_LABELS) for layout in LAYOUTS for path in layout.cell("labels")}

_IS = r"""[\\"']*[\s:][\s:\\"']*"""  # between a name and its value
_NOT_PUBLIC = r"""([^\s:\\"',}pn]|p([^u]|$)|pu([^b]|$)|n([^u]|$)|nu([^l]|$))"""  # neither "public" nor "null"
MARK_HINT = "(?i)" + "|".join(
    (
        r"(private|protected|deleted|removed|hidden|copyright|account|item|later|friends.?only|(\b|_|is)(dm|im|mpim))\W+(true|1|yes|[ty]\b)",
        r"public\W+(false|0|no|[fn]\b)|(deleted|removed).?at\W+\d|dm.?conversation|attributedTo",
        rf"(visibility|privacy|(subreddit|chat).?type|removed.?by)[\w.]*{_IS}{_NOT_PUBLIC}",
        r"status\W+(deleted|removed|trash|private|protected|hidden|draft)|(countries|country.?codes)\W+[a-z]{2}\b",
        rf"(audience|type)\W+{_CIRCLES}|(chat|subreddit){_IS}\{{",
        rf"{HIDING_LABELS}|\[(deleted|removed| removed)|edit\w*ids\W+\d+\W+\d",
    )
)
"""Found wherever a name and its value spell out what `is_marked` looks for, and seldom elsewhere."""
_VERSIONS = {path for layout in LAYOUTS for path in layout.cell("versions")}
_IDS = ("id_str", "rest_id", "id")


def is_placeholder(texts: Column) -> Bools:
    """Which texts only stand in for a removed one, as Reddit's "[deleted]" does."""
    flags = np.zeros(len(texts), bool)
    if texts.null_count == len(texts) or not (is_text(texts.type) or pa.types.is_dictionary(texts.type)):
        return flags
    start = 0
    for chunk in chunks_of(as_text(texts)):
        starts, data = string_buffers(chunk)
        short = np.flatnonzero(np.diff(starts) <= _LONGEST_PLACEHOLDER)  # this spares nearly all of the bytes
        bracketed = short[data.take(starts[short], mode="clip") == ord("[")]
        if len(bracketed):
            flags[start + bracketed] = matches(chunk.take(bracketed), _REMOVED)
        start += len(chunk)
    return flags


@lru_cache(maxsize=4096)
def mark_of(name: str) -> Mark | None:
    """The mark that a field of this name is in any source, if it is one."""
    plain = plain_name(name)
    if not _NAMES.fullmatch(plain):
        return None
    return next(mark for names, mark in _MARKS.items() if re.fullmatch(names, plain))


def unwrapped(name: str, levels: Sequence[str]) -> str:
    """A field's name within the innermost of the objects with these prefixes, one of which is empty."""
    return name.removeprefix(max(filter(name.startswith, levels)))


@lru_cache(maxsize=256)
def marks_among(
    keys: frozenset[str], holders: frozenset[str], levels: tuple[str, ...] = ("",)
) -> list[tuple[str, ...]]:
    """Each path through some `holders` to one of the `keys` that would be a mark, at one of these `levels`."""
    marks = []
    ways: list[tuple[str, ...]] = [()]
    for way in ways:
        for key in sorted(keys | holders):
            name = ".".join((*way, key))
            inner = unwrapped(name, levels)
            if key in keys and mark_of(inner):
                marks.append((*way, key))
            if key not in holders:
                continue
            is_level = any(level.startswith(f"{name}.") for level in levels)
            if is_level or (plain_name(key) and key not in way and _BEGINNINGS.match(plain_name(inner))):
                ways.append((*way, key))
    return marks


def earlier_versions(history: Any) -> list[str]:
    """The ids that X's edit history replaces: it gives each version an id, and lists them oldest first."""
    return re.findall(r"\d+", str(history))[:-1]


def is_marked(fields: Mapping[str, Any], *, private: bool) -> bool:
    """Whether one post, given by its dotted names, says that it is withdrawn or, unless `private`, not public."""
    causes: set[str] = set()
    for name, value in fields.items():
        mark = SOURCE_MARKS.get(name) or mark_of(name)
        if mark:
            causes.update(one.cause for one in mark.in_force(private=private) if one.holds(value))
    replaced = {id_ for name in _VERSIONS.intersection(fields) for id_ in earlier_versions(fields[name])}
    if DELETED in causes or any(str(fields.get(name)) in replaced for name in _IDS):
        return True
    addresses = [fields[name] for name in ("to", "cc") if fields.get(name) and "attributedTo" in fields]
    is_addressed = bool(addresses) and not re.search(PUBLIC_ADDRESS, str(addresses))
    return not private and (PRIVATE in causes or is_addressed)
