"""The tokenizer, one character at a time, and word counts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable
from html.entities import name2codepoint

from fastsum.reference.markup import HAN, first_markup

_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9d"
    "\U00020000-\U0003ffff]"
)
_INVISIBLE = "\u00ad\u034f\u061c\u0640\u180e\u200c-\u200f\u2060-\u2064\ufeff\ufc5e-\ufc63\ufcf2-\ufcf4\ufe70-\ufe7f"
_ALSO_MARK = re.compile(f"[{_INVISIBLE}\uff9e\uff9f]")
_POINTS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4"
_VARIANTS = str.maketrans("آأإٱیک٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹", "اااايك" + "0123456789" * 2)
_ESCAPE = re.compile(
    r"&#(?P<decimal>[0-9]{1,10});|&(?P<name>[0-9a-zA-Z]{1,8});"
    r"|&#[xX]([0-9a-fA-F]{1,9});|<U\+([0-9a-fA-F]{1,9})>|\\u([0-9a-fA-F]{4})|\\U([0-9a-fA-F]{8})"
)
_CASHTAG = re.compile(r"(?<![a-zA-Z0-9])\$([a-zA-Z]+)(?:[._][a-zA-Z]{1,2}(?![a-zA-Z0-9]))?")
_HASHTAG_JOINERS = "_·\u05be\u05f3\u05f4\u0f0b\u0f0c〃〜゛゜゠・\ua67e～"


def kind_of(character: str) -> str:
    """Return whether a character is a "separator", a "mark", a "letter", or a letter of an "unspaced" script."""
    if "\ufe00" <= character <= "\ufe0f" or character in "\u115f\u1160\u3164\uffa0\u037a\ufdfa\ufdfb":
        return "separator"
    if unicodedata.category(character) in ("Mn", "Mc") or _ALSO_MARK.match(character):
        return "mark" if character < "\U0001f000" else "separator"
    if character.isalnum():
        return "unspaced" if _UNSPACED.match(character) else "letter"
    return "separator"


def fold(word: str) -> str:
    """Return the one form of all of a word's spellings."""
    visible = re.sub(f"[{_INVISIBLE}]", "", word).translate(_VARIANTS)
    small = unicodedata.normalize("NFKC", visible).casefold()
    unpointed = re.sub(f"[{_POINTS}\u0640]", "", small).translate(_VARIANTS)
    return unicodedata.normalize("NFKC", re.sub("i\u0307+", "i", unpointed))


def _message(text: str) -> str:
    """Return a post's message. A retweet loses its `RT`, and the last word if an ellipsis may have cut it."""
    if not re.match("[Rr][Tt] ", text):
        return text
    text = text[3:]
    if text.endswith(("…", "...")):
        text = text[: -1 if text.endswith("…") else -3]
        while text and text[-1] > " " and kind_of(text[-1]) != "unspaced":
            text = text[:-1]
    return text


def _character(text: str, at: int) -> tuple[str, int]:
    """Return the character at `at`, which may be written as an escape, and where the next one is."""
    match = _ESCAPE.match(text, at)
    if not match or (match["name"] and match["name"] not in {*name2codepoint, "apos"}):
        return text[at], at + 1
    if match["name"]:
        return chr(name2codepoint.get(match["name"], 39)), match.end()
    code = int(match[match.lastindex or 0], 10 if match["decimal"] else 16)
    return chr(code) if code < 0x110000 else " ", match.end()


def _cashtag(text: str, at: int) -> re.Match[str] | None:
    match = _CASHTAG.match(text, at)
    return match if match and len(match[1]) <= 6 and kind_of((text + " ")[match.end()]) != "letter" else None


def _stretches(text: str | None) -> Iterable[tuple[str, str]]:
    """Yield each stretch of a post's message up to some markup, and the name if that is a mention."""
    rest = _message(text or "")
    while rest:
        start, end, name = first_markup(rest, kind_of)
        yield rest[:start], name
        rest = rest[end:]


def _words(text: str) -> Iterable[str]:
    runs: list[tuple[str, list[str]]] = [("separator", [""])]
    at = 0
    while at < len(text):
        cashtag = _cashtag(text, at)
        if cashtag and len(cashtag[1]) == 1:
            runs += [("letter", ["$", cashtag[1]]), ("separator", [""])]
            at += 2
            continue
        character, at = _character(text, at)
        kind = kind_of(character)
        if kind == "mark":
            runs[-1][1][-1] += character
        elif kind == runs[-1][0]:
            runs[-1][1].append(character)
        else:
            runs.append((kind, [character]))
    for kind, units in runs:
        if kind == "unspaced" and len(units) > 1:
            yield from (units[i] + units[i + 1] for i in range(len(units) - 1))
        elif kind != "separator":
            yield "".join(units)


def tokenize(text: str | None) -> list[str]:
    """Return every word of a post in order, stop words too. A run in an unspaced script gives its character pairs."""
    return [fold(word) for stretch, _ in _stretches(text) for word in _words(stretch)]


def _hashtag(text: str, sign: int) -> tuple[str, int]:
    """Return the name after the hash sign, or nothing if it starts no hashtag, and where to go on."""

    def belongs(character: str) -> bool:
        return kind_of(character) != "separator" or character in _HASHTAG_JOINERS

    no_hashtag = "", sign + 1
    name = ""
    at = sign + 1
    while at < len(text):
        character, after = _character(text, at)
        if character in "#＃":  # only Weibo closes a hashtag
            return (name, at + (text[at] == "#")) if re.search(HAN, name) else no_hashtag
        if not belongs(character):
            break
        name += character
        at = after
    unmarked = [character for character in text[:sign] if kind_of(character) != "mark"]
    if unmarked and (unmarked[-1] == "&" or belongs(unmarked[-1])):
        return no_hashtag
    return name, at


def tags(text: str | None) -> list[str]:
    """Return a post's #hashtags, $cashtags and @mentions in order."""
    found = []
    for stretch, mentioned in _stretches(text):
        at = 0
        while at < len(stretch):
            cashtag = _cashtag(stretch, at)
            if cashtag:
                found.append(cashtag[0])
                at = cashtag.end()
            elif stretch[at] in "#＃":
                name, at = _hashtag(stretch, at)
                if any(map(str.isalpha, fold(name))):
                    found.append("#" + name)
            else:
                at += 1
        if mentioned:
            found.append("@" + mentioned)
    return [fold(tag) for tag in found]


def vectorize(texts: Iterable[str | None], stop_words: Container[str] = ()) -> tuple[list[dict[int, int]], list[str]]:
    """Return each post's count of each column, and each column's word. Single characters but Han are left out."""
    columns: dict[str, int] = {}
    rows = []
    for text in texts:
        words = (word for word in tokenize(text) if word not in stop_words and (len(word) > 1 or _is_han(word)))
        rows.append(dict(Counter(columns.setdefault(word, len(columns)) for word in words)))
    return rows, list(columns)


def _is_han(character: str) -> bool:
    return unicodedata.name(character, "").startswith(("CJK", "IDEOGRAPHIC ITERATION", "IDEOGRAPHIC NUMBER"))


def first_copies(posts: Iterable[list[str]]) -> list[int]:
    """For each tokenized post, return the first with the same words in the same order."""
    first: dict[tuple[str, ...], int] = {}
    return [first.setdefault(tuple(words), row) for row, words in enumerate(posts)]
