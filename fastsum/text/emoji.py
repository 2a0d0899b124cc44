"""Emoji as whole sequences of characters, after Unicode's Technical Standard 51."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools
from fastsum.text.escapes import MAY_BE_ESCAPE, has_character, unescaped

# Whole blocks, so that emoji which are newer than this Python's tables count too.
_PICTOGRAPHS = (
    "©®‼⁉™ℹ↔-↙↩↪Ⓜ⤴⤵〰〽㊗㊙\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff"
    "\U0001f000-\U0001f1e5\U0001f200-\U0001f3fa\U0001f400-\U0001faff"
)
_FLAG_LETTERS = "\U0001f1e6-\U0001f1ff"  # two of them spell a country
_REGION_LETTERS = "\U000e0020-\U000e007f"  # after a black flag, they spell a region such as Scotland
_SKIN_TONES = "\U0001f3fb-\U0001f3ff"
_SELECTORS = "\ufe0e\ufe0f"  # they choose how an emoji is drawn, and keyboards differ in adding them
_JOINER = "\u200d"
_KEYCAP = "\u20e3"

_PICTURE = f"[{_PICTOGRAPHS}][{_SELECTORS}{_SKIN_TONES}{_REGION_LETTERS}]*"
EMOJI_RUN = re.compile(
    f"(?:(?:[{_FLAG_LETTERS}]{{2}}|[0-9#*][{_SELECTORS}]*{_KEYCAP})[{_SELECTORS}]*|{_PICTURE}(?:{_JOINER}{_PICTURE})*)+"
)
"""One or more emoji with nothing between them."""

# Arrow's regular expressions cannot look around, so these take in the text on either side of a match.
_BEFORE_FLAG = f"(?:^|[^{_FLAG_LETTERS}])(?:[{_FLAG_LETTERS}]{{2}})*"
_BEFORE_PICTURE = f"(?:^|[^{_JOINER}]|(?:^|[^{_PICTOGRAPHS}{_SELECTORS}{_SKIN_TONES}]){_JOINER})"
_AFTER_PICTURE = f"(?:$|[^{_JOINER}{_SELECTORS}{_SKIN_TONES}{_REGION_LETTERS}]|{_JOINER}(?:$|[^{_PICTOGRAPHS}]))"


def _is_one_of(characters: str, character: str) -> bool:
    return bool(re.fullmatch(f"[{characters}]", character))


class EmojiFinder:
    """Finds a run of emoji in texts, but not as a part of other emoji.

    An emoji that is given without a skin tone is found in every tone, unless the search is `exact`.
    """

    def __init__(self, run: str, *, exact: bool) -> None:
        characters = [character for character in run if character not in _SELECTORS]
        self._clue = next(character for character in characters if not character.isascii())
        self._pattern = ""
        if _is_one_of(_FLAG_LETTERS, characters[0]):
            self._pattern = _BEFORE_FLAG
        elif _is_one_of(_PICTOGRAPHS, characters[0]):
            self._pattern = _BEFORE_PICTURE
        for character, following in zip(characters, [*characters[1:], ""], strict=True):
            takes_any_tone = (
                not exact and _is_one_of(_PICTOGRAPHS, character) and not _is_one_of(_SKIN_TONES, following)
            )
            self._pattern += f"{re.escape(character)}[{_SELECTORS}{_SKIN_TONES if takes_any_tone else ''}]*"
        if not _is_one_of(_FLAG_LETTERS + _KEYCAP, characters[-1]):
            self._pattern += _AFTER_PICTURE

    def find(self, texts: pa.ChunkedArray) -> Bools:
        """Return which texts have the run, as it is or in escapes."""
        found = has_character(texts, self._clue)  # far faster than the whole pattern
        if not found.any():
            return found
        candidates = texts.filter(found).cast(pa.large_string()).combine_chunks()
        has_escape = pc.match_substring_regex(candidates, MAY_BE_ESCAPE)
        plain = list(map(unescaped, candidates.filter(has_escape).to_pylist()))
        candidates = pc.replace_with_mask(candidates, has_escape, pa.array(plain, candidates.type))
        found[found] = np.asarray(pc.match_substring_regex(candidates, self._pattern))
        return found
