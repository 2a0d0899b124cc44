"""Which words of a vocabulary a word in a search stands for."""

import unicodedata
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer

from fastsum._util.arrays import Int64s
from fastsum.io.columns import integers, numbers

# The languages with a stemmer, by their script. The first is used unless the posts are mainly in another of them.
_LANGUAGES = {
    "LATIN": "en ca cs da de eo es et eu fi fr ga hu id it lt nl no pl pt ro sv tr",
    "CYRILLIC": "ru sr",
    "ARABIC": "ar fa",
    "GREEK": "el",
    "DEVANAGARI": "hi ne",
    "ARMENIAN": "hy",
    "TAMIL": "ta",
}
_STRIPS_PREFIXES = {"ar", "fa", "ga", "id", "nl", "ta"}


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def _family(letter: str, language: str) -> str:
    """What the first letters of all forms of a word have in common."""
    return _script(letter) if language in _STRIPS_PREFIXES else unicodedata.normalize("NFD", letter)[0]


class WordForms:
    """Stems only the words that start like one that is asked for, and those only once."""

    def __init__(self, words: pa.Array) -> None:
        self._words = words
        self._stems: dict[tuple[str, str], tuple[Int64s, Int64s]] = {}

    @cached_property
    def _initials(self) -> tuple[list[str], Int64s]:
        coded = pc.utf8_slice_codeunits(self._words, 0, 1).dictionary_encode()
        return coded.dictionary.to_pylist(), numbers(coded.indices)

    def exact(self, word: str) -> Int64s:
        return np.flatnonzero(numbers(pc.equal(self._words, word)))

    def with_part(self, character: str, *, first: bool, last: bool) -> Int64s:
        """In an unspaced script, words are pairs of characters. These have this one `first` or `last`, or alone."""
        tests = [pc.starts_with] * first + [pc.ends_with] * last
        return np.concatenate(
            [self.exact(character), *(np.flatnonzero(numbers(t(self._words, character))) for t in tests)]
        )

    def same_stem(self, word: str, main_language: str) -> Int64s:
        """By the stemmer of the posts' main language if that is in the word's script, or else by the script's."""
        if _script(word[0]) == "HANGUL":  # there is no stemmer, and Korean writes its particles on to the word
            return np.flatnonzero(numbers(pc.starts_with(self._words, word)))
        languages = _LANGUAGES.get(_script(word[0]), "").split()
        for language in [main_language] * (main_language in languages) + languages[:1]:
            try:
                stemmer = Stemmer.Stemmer(language, 0)
            except KeyError:  # older versions of the library lack some
                continue
            key = language, _family(word[0], language)
            if key not in self._stems:
                letters, initials = self._initials
                alike = np.flatnonzero(
                    np.array([_family(letter, language) == key[1] for letter in letters], bool)[initials]
                )
                stems = stemmer.stemWords(self._words.take(integers(alike)).to_pylist())
                self._stems[key] = alike, np.fromiter(map(hash, stems), np.int64, len(stems))
            alike, hashes = self._stems[key]
            return np.compress(hashes == hash(stemmer.stemWord(word)), alike)
        return self.exact(word)
