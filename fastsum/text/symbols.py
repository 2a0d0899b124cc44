"""Text whose meaning lies partly in characters that the tokenizer drops, such as `C++`, `£10` and `9/11`."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools
from fastsum.text.accents import without_accents
from fastsum.text.arrow import string_buffers
from fastsum.text.characters import SEPARATOR, UNSPACED_BLOCKS, character_classes
from fastsum.text.emoji import EMOJI_RUN
from fastsum.text.escapes import MAY_BE_ESCAPE, unescaped
from fastsum.text.folding import fold

# What only parts or joins words. Any other character that is no part of a word is a symbol.
_PUNCTUATION = (
    r"""\s\u200b\u202a-\u202e\u2066-\u2069\-.,:;!?'"`´/_()\[\]{}¡¿«»‹›·\u2010-\u2027−"""
    r"،؛؟۔।॥־׳״՝։་།၊။។、。\u3008-\u3011\u3014-\u301f・～－．，：；！？＇＂／＿（）［］｛｝｡｢｣､･"
)
# In these places, punctuation counts as a symbol.
_INSIDE_NUMBER = r"(?<=\d)[-.,:/](?=\d)"  # 3.5
_BEFORE_WORD = r"(?<!\S)(?:\.(?=\w)|-(?=\d))"  # .NET, -5
_AFTER_WORD = r"(?<=\w)-(?!\S)"  # A-
_IN_SMILEY = r"[:;](?=[()])|(?<=[:;])[()]"
_SYMBOLIC_PUNCTUATION = "|".join([_INSIDE_NUMBER, _BEFORE_WORD, _AFTER_WORD, _IN_SMILEY])
_GAP = f"(?:(?!{_SYMBOLIC_PUNCTUATION})[{_PUNCTUATION}])+"

_UNSPACED = "".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED_BLOCKS)
_SPACED_LETTER = rf"[^\W{_UNSPACED}_]"
_SYMBOL_WITH_DIGITS = r"[0-9]*[^\w\s-][0-9]*"


def has_symbols(text: str) -> bool:
    """Return whether the text says more than its words and emoji do."""
    if text.isalnum() and text.isascii():  # as most are, and the patterns take long to compile
        return False
    classes = character_classes()
    rest = re.sub(_GAP, "", _without_emoji(text))
    return any(code >= len(classes) or classes[code] == SEPARATOR for code in map(ord, rest))


def _without_emoji(text: str) -> str:
    """Return a text without its escapes and emoji, and with a hyphen for each en dash."""
    text = unescaped(text)
    return text if text.isascii() else EMOJI_RUN.sub(" ", text).replace("–", "-")


def _comparable(text: str) -> str:
    folded = fold(_without_emoji(text))
    return folded if folded.isascii() else without_accents(folded)


_comparable_character = lru_cache(1 << 14)(_comparable)


def _characters_beyond_ascii(texts: pa.Array) -> set[str]:
    offsets, data = string_buffers(texts)
    used = data[offsets[0] : offsets[-1]]
    return set(used[used >= 0x80].tobytes().decode())


def _pattern_of(pieces: list[str]) -> str:
    """Return a pattern that finds these pieces with only plain punctuation between them.

    A match may not be a part of a longer word or number: neither £100 nor £10,000 has £10.
    """
    first, last = pieces[0], pieces[-1]
    # Python searches far faster for a pattern that starts with plain text, so the start is checked from behind.
    start = re.escape(first)
    pattern = start
    if re.match(_SPACED_LETTER, first):
        pattern += rf"(?<!{_SPACED_LETTER}{start})(?<!(?<!\S)\.{start})"
    if first[0].isdigit():
        pattern += rf"(?<!\d[.,]{start})"
    if re.match(_BEFORE_WORD, first):
        pattern += rf"(?<!\S{start})"
    for piece in pieces[1:]:
        pattern += _GAP + re.escape(piece)
    if re.match(_SPACED_LETTER, last[-1]):
        pattern += f"(?!{_SPACED_LETTER})"
    if last[-1].isdigit():
        pattern += r"(?![.,]\d)"
    if last[-1] == "-":
        pattern += r"(?!\S)"
    return pattern


class LiteralFinder:
    """Finds words and symbols as they were typed, apart from letter case, accents and plain punctuation."""

    def __init__(self, text: str) -> None:
        pieces = re.sub(_GAP, " ", _comparable(text)).split()
        self._pattern = re.compile(_pattern_of(pieces))
        self._clue = max(re.findall(_SYMBOL_WITH_DIGITS, " ".join(pieces)), key=len, default="")

    def _may_hide_clue(self, character: str) -> bool:
        """Return whether a character is another spelling of a part of the clue, or is one that folding drops."""
        folded = _comparable_character(character)
        return folded != character and (not folded or any(part in self._clue for part in folded))

    def find(self, texts: pa.Array) -> Bools:
        """Return which texts have the literal. Arrow rules most out, and only the others become Python objects."""
        disguises = filter(self._may_hide_clue, _characters_beyond_ascii(texts))
        signs = "|".join([re.escape(self._clue), MAY_BE_ESCAPE, *disguises])
        may_match = pc.match_substring_regex(texts, signs).fill_null(False)
        candidates = texts.filter(may_match).dictionary_encode()  # retweets are read once
        different = candidates.dictionary.to_numpy(zero_copy_only=False)
        matches = np.array([bool(self._pattern.search(_comparable(text))) for text in different], np.bool_)
        found = np.array(may_match, np.bool_)
        found[found] = matches[candidates.indices.to_numpy()]
        return found
