"""Takes the names of accounts out of all that an anonymous page says."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from fastsum.io.columns import strings
from fastsum.text.folding import fold
from fastsum.text.pieces import LINK, MENTION, PROSE, pieces
from fastsum.text.tokenizer import Tokenizer

_MASK = "@…"
# What the tokenizer takes for no mention, and still names someone: a mail address, any other name after an at sign,
# a Reddit account, and a Bluesky handle or account id.
_OTHER_NAME = re.compile(
    r"(?a:(?<![\w.+-])[\w.+-]*)[@＠][\w.@-]*\w|(?a:(?<!\w))/?(?:[uU]|user)/[\w\\-]{2,}|"
    r"(?ai:(?<![\w.-])[\w.-]+\.bsky\.(?:social|team)\b|\bdid:(?:plc|web):[\w.-]*\w)"
)
_ACCOUNT_TERM = re.compile(r'(?i)\b(from|retweets_of|url):("[^"]*"|[^\s()]+)')
_WORD = re.compile(r"[^\W_]+")


def _without_names(text: str) -> tuple[str, list[str]]:
    """Return a text with its names and links masked, and the names."""
    shown = []
    names = []
    for kind, piece in pieces(text):
        if kind == LINK:
            shown.append("[link]")
        elif kind == MENTION:
            names.append(piece)
            shown.append(_MASK)
        elif kind == PROSE:
            names += _OTHER_NAME.findall(piece)
            shown.append(_OTHER_NAME.sub(_MASK, piece))
    return "".join(shown), names


def masked(text: str) -> str:
    """Return a text without its links and the accounts that it names."""
    return _without_names(text)[0]


def _word_counts(texts: list[str]) -> Counter[str]:
    tokenizer = Tokenizer()
    uses = np.bincount(tokenizer.encode(strings(texts)).ids)
    return Counter(dict(zip(tokenizer.words().to_pylist(), uses.tolist(), strict=False)))


class AccountNames:
    """The words that some posts have at least as often in a masked name as in the open.

    So "wren" is one if it comes from `u/wren`, but one `@flood_watch` does not take "flood" off the page.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        shown = []
        names = []
        for text in texts:
            without, found = _without_names(text)
            shown.append(without)
            names += [re.sub("[@＠./]", " ", name) for name in found]
        self._in_the_open = _word_counts(shown)
        self._words = {word for word, uses in _word_counts(names).items() if uses >= self._in_the_open[word]}

    def are_in(self, phrase: str) -> bool:
        """Return whether a key word or phrase has a name in it."""
        return masked(phrase) != phrase or not self._words.isdisjoint(_WORD.findall(fold(phrase)))

    def is_quoted(self, phrase: str) -> bool:
        """Return whether the posts show each word of a phrase. Any other may be a name in posts that are not quoted."""
        return all(word in self._in_the_open for word in _WORD.findall(fold(phrase)) if word.isascii())

    def mask_search(self, search: str) -> str:
        """Return a search with an ellipsis for each name."""
        search = masked(_ACCOUNT_TERM.sub(r"\1:…", search))
        return _WORD.sub(lambda word: "…" if word[0] != "OR" and fold(word[0]) in self._words else word[0], search)
