"""Text whose meaning lies partly in characters that the tokenizer drops, such as `C++`, `£10` and `9/11`."""

import html
import re

from fastsum.text.accents import without_accents
from fastsum.text.characters import SEPARATOR, UNSPACED_BLOCKS, character_classes
from fastsum.text.emoji import EMOJI_RUN
from fastsum.text.folding import fold

# What only parts or joins words. Any other character that is no part of a word is a symbol.
_PUNCTUATION = (
    r"""\s\u200b\u202a-\u202e\u2066-\u2069\-.,:;!?'"`´/_()\[\]{}¡¿«»‹›·\u2010-\u2027−"""
    r"،؛؟۔।॥־׳״՝։་།၊။។、。\u3008-\u3011\u3014-\u301f・～－．，：；！？＇＂／＿（）［］｛｝｡｢｣､･"
)
# Punctuation counts as a symbol inside a number (3.5), and where it hangs on one side of a word (.NET, -5, A-).
_SYMBOLIC_PUNCTUATION = r"(?<=\d)[-.,:/](?=\d)|(?<!\S)(?:\.(?=\w)|-(?=\d))|(?<=\w)-(?!\S)"
_GAP = re.compile(f"(?:(?!{_SYMBOLIC_PUNCTUATION})[{_PUNCTUATION}])+")
_UNSPACED = "".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED_BLOCKS)
_SPACED_LETTER = rf"[^\W{_UNSPACED}]"
_SYMBOL_WITH_DIGITS = re.compile(r"\d*[^\w\s-]\d*")  # `fold` alone gives these their one spelling


def _without_punctuation(text: str) -> str:
    return _GAP.sub(" ", text.replace("–", "-"))


def has_symbols(text: str) -> bool:
    """Return whether the text says more than its words and emoji do."""
    classes = character_classes()
    rest = _without_punctuation(EMOJI_RUN.sub(" ", html.unescape(text))).replace(" ", "")
    return any(code >= len(classes) or classes[code] == SEPARATOR for code in map(ord, rest))


def _comparable(text: str) -> str:
    without_emoji = EMOJI_RUN.sub(" ", html.unescape(text))
    return _without_punctuation(without_accents(fold(without_emoji)))


class LiteralFinder:
    """Finds words and symbols as they were typed, apart from letter case, accents and plain punctuation."""

    def __init__(self, text: str) -> None:
        literal = _comparable(text).strip()
        # A match may not be a part of a longer word or number: neither £100 nor £10,000 has £10.
        pattern = re.escape(literal)
        if re.match(_SPACED_LETTER, literal[0]) or literal[0] == "-":
            pattern = rf"(?<!{_SPACED_LETTER})(?<![.,]){pattern}"
        if re.match(_SPACED_LETTER, literal[-1]):
            pattern = rf"{pattern}(?!{_SPACED_LETTER}|[.,])"
        self._pattern = re.compile(pattern)
        self._clue = max(_SYMBOL_WITH_DIGITS.findall(literal), key=len, default="")

    def is_in(self, text: str) -> bool:
        if self._clue not in fold(html.unescape(text)):  # a quick way to rule out most texts
            return False
        return bool(self._pattern.search(_comparable(text)))
