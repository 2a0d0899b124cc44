"""Words without their accents, as a search compares them."""

import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

_COMBINING_ACCENTS = range(0x300, 0x370)
_LATIN_AND_GREEK = [*range(0xC0, 0x250), *range(0x370, 0x400), *range(0x1E00, 0x2000)]
# Unicode does not take these Latin letters apart, but a keyboard that lacks them writes them so.
_WHOLE_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
# Writers leave these marks out. Those of й, ї and ў make other letters, as the marks of all other scripts do.
_CYRILLIC = {"ё": "е", "ѐ": "е", "ѝ": "и"}


def _plain_letters() -> dict[int, str]:
    """Return a table for `str.translate` that takes the accent off each letter that has one."""
    table = dict.fromkeys(_COMBINING_ACCENTS, "")
    table |= {ord(letter): plain for letter, plain in (_WHOLE_LETTERS | _CYRILLIC).items()}
    for letter in filter(str.isalpha, map(chr, _LATIN_AND_GREEK)):
        plain = unicodedata.normalize("NFD", letter).translate(table)
        if plain != letter:
            table[ord(letter)] = plain
    return table


_PLAIN_LETTERS = _plain_letters()
_ANY_ACCENT = f"[{''.join(map(chr, _PLAIN_LETTERS))}]"


def without_accents(text: str) -> str:
    """Return a folded text without the accents of its Latin, Greek and Cyrillic letters."""
    return text.translate(_PLAIN_LETTERS)


def all_without_accents(words: pa.Array) -> pa.Array:
    """Return `without_accents` of each folded word. Only the few that have an accent become Python objects."""
    beyond_ascii = pc.invert(pc.string_is_ascii(words))  # far faster than the search for an accent
    accented = pc.match_substring_regex(words.filter(beyond_ascii), _ANY_ACCENT)
    has_accent = pc.replace_with_mask(beyond_ascii, beyond_ascii, accented)
    plain = [without_accents(word) for word in words.filter(has_accent).to_pylist()]
    return pc.replace_with_mask(words, has_accent, pa.array(plain, words.type))
