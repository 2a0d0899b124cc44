"""The one spelling that stands for all spellings of a word."""

import re
import unicodedata

# Soft hyphens, joiners and direction marks cannot be seen, and Arabic's tatweel only stretches a word.
INVISIBLE = "\u00ad\u034f\u061c\u0640\u180e\u200c\u200d\u200e\u200f\u2060\u2061\u2062\u2063\u2064\ufeff"
# Arabic's vowel points also have free-standing forms, which would fold to spaces.
INVISIBLE += "".join(map(chr, [*range(0xFC5E, 0xFC64), *range(0xFCF2, 0xFCF5), *range(0xFE70, 0xFE80)]))
# Arabic's forms of alef, the Persian keyboard's yeh and kaf, and the digits of both.
VARIANTS = dict(zip("آأإٱیک٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹", "اااايك" + "0123456789" * 2, strict=True))
# Hebrew and Arabic vowel points are optional, and mostly left out.
_POINTS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4"
_BEFORE_NORMALIZING = re.compile(f"[{INVISIBLE}{''.join(VARIANTS)}]")
_AFTER_NORMALIZING = re.compile(f"[{_POINTS}\u0640{''.join(VARIANTS)}]")
_DOTTED_I = re.compile("i\u0307+")  # what folding a Turkish İ leaves behind


def _plain(match: re.Match[str]) -> str:
    return VARIANTS.get(match[0], "")


def fold(text: str) -> str:
    """Return the text case-folded, in Unicode's NFKC, and without invisible characters or optional vowel points."""
    if text.isascii():
        return text.lower()
    small = unicodedata.normalize("NFKC", _BEFORE_NORMALIZING.sub(_plain, text)).casefold()
    small = _AFTER_NORMALIZING.sub(_plain, small)
    return unicodedata.normalize("NFKC", _DOTTED_I.sub("i", small) if "\u0307" in small else small)
