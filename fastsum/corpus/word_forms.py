"""Which words of a vocabulary a word in a search stands for."""

import unicodedata
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer

from fastsum._util.arrays import Array, Int64s
from fastsum.corpus.corpus import Corpus
from fastsum.io.columns import integers, numbers
from fastsum.text.accents import all_without_accents, without_accents
from fastsum.text.arrow import string_buffers
from fastsum.text.characters import MARK, UNSPACED, character_classes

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
_LONGEST_START = 4
_ASCII = 128
_STRIPS_PREFIXES = {"ar", "fa", "ga", "id", "nl", "ta"}


def matching_words(
    corpus: Corpus, word: str, *, exact: bool = False, starts_phrase: bool = True, ends_phrase: bool = True
) -> Int64s:
    """Return the rising numbers of the words in `corpus.words` that a search for `word` finds.

    `word` is one word as the tokenizer spells it. It finds its other forms too, unless it is `exact`, as it is in
    quotation marks. Accents never matter. The last two arguments tell where the word stands if it is in a phrase.
    """
    vocabulary = corpus.memo("word forms", lambda: _Vocabulary(corpus.words))
    if _is_unspaced_character(word):
        # Such a script's words are pairs of characters, and a post's text may run on beyond either end of a phrase.
        found = pc.starts_with(corpus.words, word) if ends_phrase else pc.equal(corpus.words, word)
        if starts_phrase:
            found = pc.or_(found, pc.ends_with(corpus.words, word))
        return np.flatnonzero(numbers(found))
    if not exact and _script(word) == "HANGUL":
        # There is no stemmer, and Korean writes its particles on to the word.
        return vocabulary.family(word).starting_with(word)
    language = None if exact else _stemmer_language(word, corpus)
    if language is None:
        return vocabulary.family(word).spellings(word)
    family = vocabulary.family(word, whole_script=language in _STRIPS_PREFIXES)
    if language == "en":  # its stemmer rewrites at most a stem's last two letters, so far fewer words need stemming
        stem = Stemmer.Stemmer("en", 0).stemWord(without_accents(word))
        family = family.narrowed(stem[:-2][:_LONGEST_START])
    return family.forms(word, language)


def _is_unspaced_character(word: str) -> bool:
    """Return whether this is a single character, with its marks, of a script that is written without spaces."""
    first, *others = character_classes().take(list(map(ord, word)), mode="clip")
    return bool(first == UNSPACED) and all(kind == MARK for kind in others)


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def _plain_initial(word: str) -> str:
    return without_accents(word[0])[:1]


def _stemmer_language(word: str, corpus: Corpus) -> str | None:
    """Return the posts' main language if that is in the word's script, or else the script's first language."""
    languages = _LANGUAGES.get(_script(word), "").split()
    if not languages:
        return None
    if corpus.language not in languages:
        return languages[0]
    try:
        Stemmer.Stemmer(corpus.language)
    except KeyError:  # older versions of the library lack some
        return languages[0]
    return corpus.language


def _stem_hashes(words: list[str], language: str) -> Int64s:
    stems = Stemmer.Stemmer(language, 0).stemWords(words)
    return np.fromiter(map(hash, stems), np.int64, len(stems))


class _Stems(NamedTuple):
    """Two stems for each word. A stemmer needs the accents to know some endings, and a writer may leave them out."""

    written: Int64s
    plain: Int64s


class _Family:
    """Words that start alike, so that all spellings and forms of one are among them."""

    def __init__(self, members: Int64s, written: pa.Array, plain: pa.Array) -> None:
        self._members = members
        self._written = written
        self._plain = plain
        self._stems: dict[str, _Stems] = {}

    def narrowed(self, start: str) -> "_Family":
        """Return those of these words that start so, but for their accents."""
        if len(start) <= 1:
            return self
        kept = pc.indices_nonzero(pc.starts_with(self._plain, start))
        return _Family(self._members[np.asarray(kept)], self._written.take(kept), self._plain.take(kept))

    def starting_with(self, word: str) -> Int64s:
        return self._members[np.flatnonzero(numbers(pc.starts_with(self._written, word)))]

    def spellings(self, word: str) -> Int64s:
        """Return the words that differ from this one at most in their accents."""
        return self._members[self._places_of(word)]

    def forms(self, word: str, language: str) -> Int64s:
        """Return all spellings of the words that share a stem with some spelling of this one."""
        if language not in self._stems:
            self._stems[language] = self._stemmed(language)
        written, plain = self._stems[language]
        if plain is written and word.isascii():  # no accents, as is usual in English
            return self._members[np.flatnonzero(written == _stem_hashes([word], language)[0])]
        sought = np.union1d(_stem_hashes([word, without_accents(word)], language), written[self._places_of(word)])
        shares_stem = np.isin(written, sought) | np.isin(plain, sought)
        return self._members[np.isin(self._spelling_groups, self._spelling_groups[shares_stem], kind="table")]

    def _places_of(self, word: str) -> Int64s:
        return np.flatnonzero(numbers(pc.equal(self._plain, without_accents(word))))

    @cached_property
    def _spelling_groups(self) -> Int64s:
        """A number for each word, which is the same for words that differ only in their accents."""
        return numbers(self._plain.dictionary_encode().indices)

    def _stemmed(self, language: str) -> _Stems:
        written = _stem_hashes(self._written.to_pylist(), language)
        if self._written.equals(self._plain):
            return _Stems(written, written)
        accented = np.flatnonzero(numbers(pc.not_equal(self._written, self._plain)))
        plain = written.copy()
        plain[accented] = _stem_hashes(self._plain.take(integers(accented)).to_pylist(), language)
        return _Stems(written, plain)


def _initials(words: pa.Array) -> tuple[list[str], Int64s]:
    """Return some letters, and the place of each word's first letter among them. An ASCII letter's is its byte."""
    offsets, data = string_buffers(words)
    places = data[offsets[:-1]].astype(np.int64)
    beyond_ascii = np.flatnonzero(places >= _ASCII)
    others = pc.utf8_slice_codeunits(words.take(integers(beyond_ascii)), 0, 1).dictionary_encode()
    places[beyond_ascii] = _ASCII + numbers(others.indices)
    return [*map(chr, range(_ASCII)), *others.dictionary.to_pylist()], places


class _Vocabulary:
    """A corpus's words by their first letter, so that a search prepares only those that start like its own."""

    def __init__(self, words: pa.Array) -> None:
        self._words = words
        self._letters, self._initials = _initials(words)
        self._names: dict[bool, Array] = {}  # of each letter: its script, or else its plain form
        self._families: dict[tuple[str, bool], _Family] = {}

    def family(self, word: str, *, whole_script: bool = False) -> _Family:
        """Return the words that start with this one's letter, or with any letter of its script."""
        name_of = _script if whole_script else _plain_initial
        name = name_of(word)
        if (name, whole_script) not in self._families:
            if whole_script not in self._names:
                self._names[whole_script] = np.array(list(map(name_of, self._letters)), str)
            is_alike = self._names[whole_script] == name
            members = np.flatnonzero(is_alike[self._initials])
            written = self._words.take(integers(members))
            self._families[name, whole_script] = _Family(members, written, all_without_accents(written))
        return self._families[name, whole_script]
