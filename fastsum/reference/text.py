"""The tokenizer, one character at a time, and word counts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable
from html.entities import name2codepoint

_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9d"
    "\U00020000-\U0003ffff]"
)
_LINK = re.compile(
    r"https?:[!-~]+|pic\.twitter\.com/[!-~]*|(?<![a-z0-9])(?:www\.[a-z0-9]|[a-z0-9]+\.[a-z]{2,}/)[!-~]*",
    re.IGNORECASE | re.ASCII,
)
_ASCII_NAME = re.compile(r"(?:\w+(?:\.[a-z]\w*)*)?", re.ASCII)
_ENTITY = re.compile(r"&(?:#([0-9]{1,8})|#[xX]([0-9a-fA-F]{1,7})|([0-9a-zA-Z]{1,8}));")


def kind_of(character: str) -> str:
    if "\ufe00" <= character <= "\ufe0f":
        return "separator"
    if unicodedata.category(character) in ("Mn", "Mc") or character in "\u00ad\u200c\u200d\uff9e\uff9f":
        return "mark" if character < "\U0001f000" else "separator"
    if character.isalnum():
        return "unspaced" if _UNSPACED.match(character) else "letter"
    return "separator"


def fold(word: str) -> str:
    """The one form of all of a word's spellings."""
    visible = re.sub("[\u00ad\u200c\u200d]", "", word)
    small = unicodedata.normalize("NFKC", visible).casefold()
    return unicodedata.normalize("NFKC", re.sub("i\u0307+", "i", small))


def _message(text: str) -> str:
    """A retweet loses its `RT`, and the last word if an ellipsis may have cut it."""
    if not re.match("[Rr][Tt] ", text):
        return text
    text = text[3:]
    if text.endswith(("…", "...")):
        text = text[: -1 if text.endswith("…") else -3]
        while text and text[-1] > " " and kind_of(text[-1]) != "unspaced":
            text = text[:-1]
    return text


def _mention_end(text: str, start: int) -> int:
    end = start
    while end < len(text) and (kind_of(text[end]) != "separator" or text[end] in "_-"):
        end += 1
    if text[end : end + 1] == ":" or (end > start and kind_of(text[start]) == "unspaced"):
        return end
    name = _ASCII_NAME.match(text, start)
    return name.end() if name else start


def _entity(text: str, at: int) -> tuple[str, int]:
    if match := _ENTITY.match(text, at):
        decimal, hexadecimal, name = match.groups()
        code = int(decimal) if decimal else int(hexadecimal, 16) if hexadecimal else name2codepoint.get(name)
        if code is not None or name == "apos":
            return chr(code) if code and code < 0x110000 else " ", match.end()
    return text[at], at + 1


def _plain_characters(text: str) -> Iterable[str]:
    """The text with entities decoded, and a space for each link, mention and escaped line break."""
    at = 0
    while at < len(text):
        if link := _LINK.match(text, at):
            character, at = " ", link.end()
        elif text.startswith("\\n", at):
            character, at = " ", at + 2
        elif text[at] == "@":
            character, at = " ", _mention_end(text, at + 1)
        else:
            character, at = _entity(text, at)
        yield character


def tokenize(text: str | None) -> list[str]:
    """Every word of a post in order, stop words too. A run in an unspaced script gives its pairs of characters."""
    runs: list[tuple[str, list[str]]] = [("separator", [""])]
    for character in _plain_characters(_message(text or "")):
        kind = kind_of(character)
        if kind == "mark":
            runs[-1][1][-1] += character
        elif kind == runs[-1][0]:
            runs[-1][1].append(character)
        else:
            runs.append((kind, [character]))
    words = []
    for kind, units in runs:
        if kind == "unspaced" and len(units) > 1:
            words += [units[i] + units[i + 1] for i in range(len(units) - 1)]
        elif kind != "separator":
            words.append("".join(units))
    return [fold(word) for word in words]


def vectorize(texts: Iterable[str | None], stop_words: Container[str] = ()) -> tuple[list[dict[int, int]], list[str]]:
    """Each post's count of each column, and the word of each column. Single characters other than Han are left out."""
    columns: dict[str, int] = {}
    rows = []
    for text in texts:
        words = (word for word in tokenize(text) if word not in stop_words and (len(word) > 1 or _is_han(word)))
        rows.append(dict(Counter(columns.setdefault(word, len(columns)) for word in words)))
    return rows, list(columns)


def _is_han(character: str) -> bool:
    return unicodedata.name(character, "").startswith(("CJK", "IDEOGRAPHIC ITERATION", "IDEOGRAPHIC NUMBER"))


def first_copies(posts: Iterable[list[str]]) -> list[int]:
    """For each tokenized post, the first with the same words in the same order."""
    first: dict[tuple[str, ...], int] = {}
    return [first.setdefault(tuple(words), row) for row, words in enumerate(posts)]
