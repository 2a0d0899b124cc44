"""Which words of a vocabulary a word in a search stands for."""

import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer

from fastsum._util.arrays import Array, Bools, Int64s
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
# These stemmers strip prefixes too, so a word's forms may start with any letter of its script.
_ALPHABETS = {
    "ga": ("a", "\u024f"),
    "id": ("a", "\u024f"),
    "nl": ("a", "\u024f"),
    "ar": ("\u0600", "\u08ff"),
    "fa": ("\u0600", "\u08ff"),
    "ta": ("\u0b80", "\u0bff"),
}
_KEY_BYTES = 4
_BEYOND_ASCII = 0x80808080


def matching_words(
    corpus: Corpus, word: str, *, exact: bool = False, starts_phrase: bool = True, ends_phrase: bool = True
) -> Int64s:
    """Return the rising numbers of the words in `corpus.words` that a search for `word` finds.

    `word` is one word as the tokenizer spells it. It finds its other forms too, unless it is `exact`, as it is in
    quotation marks. Accents never matter. The last two arguments tell where the word stands if it is in a phrase.
    """
    if _is_unspaced_character(word):
        # Such a script's words are pairs of characters, and a post's text may run on beyond either end of a phrase.
        found = pc.starts_with(corpus.words, word) if ends_phrase else pc.equal(corpus.words, word)
        if starts_phrase:
            found = pc.or_(found, pc.ends_with(corpus.words, word))
        return np.flatnonzero(numbers(found))

    vocabulary = corpus.memo("word forms", lambda: _SortedWords(corpus.words))
    plain = without_accents(word)
    if not exact and _script(word) == "HANGUL":
        # There is no stemmer, and Korean writes its particles on to the word.
        members = vocabulary.between(plain, plain)
        return members[np.flatnonzero(numbers(pc.starts_with(corpus.words.take(integers(members)), word)))]

    language = None if exact else _stemmer_language(word, corpus)
    start = _shared_start(plain, language)
    first, last = _ALPHABETS.get(language or "", (start, start))
    family = corpus.memo(
        ("word family", first, language), lambda: _Family.of(corpus.words, vocabulary.between(first, last), language)
    )
    return family.forms(word)


def _is_unspaced_character(word: str) -> bool:
    """Return whether this is a single character, with its marks, of a script that is written without spaces."""
    first, *others = character_classes().take(list(map(ord, word)), mode="clip")
    return bool(first == UNSPACED) and all(kind == MARK for kind in others)


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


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


def _shared_start(plain: str, language: str | None) -> str:
    """Return letters with which all the forms of a word start, so that few words of a vocabulary need stemming."""
    if language is None:
        return plain[:_KEY_BYTES]
    if language != "en":
        return plain[:1]
    # The English stemmer rewrites at most a stem's last two letters, and only to e, i, l or y.
    stem: str = Stemmer.Stemmer("en", 0).stemWord(plain)
    kept = max(1, len(stem) - 2, len(stem.rstrip("eily")))
    return stem[:kept][:_KEY_BYTES]


def _hashes(words: list[str], language: str | None = None) -> Int64s:
    """Return a hash of each word, or with a language of its stem."""
    stems = Stemmer.Stemmer(language, 0).stemWords(words) if language else words
    return np.fromiter(map(hash, stems), np.int64, len(stems))


def _are_among(values: Int64s, few: Int64s) -> Bools:
    return np.asarray(np.equal.outer(few, values).any(axis=0))  # np.isin takes far longer to start


class _Family(NamedTuple):
    """Words that start alike, so that all spellings and forms of one are among them. They are kept as hashes.

    Each has two stems. A stemmer needs the accents to know some endings, and a writer may leave them out.
    """

    members: Int64s
    language: str | None  # without one, a word is its own stem
    plain: Int64s
    written_stems: Int64s
    plain_stems: Int64s

    @classmethod
    def of(cls, words: pa.Array, members: Int64s, language: str | None) -> "_Family":
        written = words.take(integers(members)).to_pylist()
        accented = [at for at, word in enumerate(written) if not word.isascii()]
        unaccented = [without_accents(written[at]) for at in accented]
        plain = _hashes(written)
        plain[accented] = _hashes(unaccented)
        written_stems = _hashes(written, language)
        plain_stems = written_stems.copy()
        plain_stems[accented] = _hashes(unaccented, language)
        return cls(members, language, plain, written_stems, plain_stems)

    def forms(self, word: str) -> Int64s:
        """Return all spellings of the words that share a stem with some spelling of this one."""
        plain = without_accents(word)
        is_spelling = self.plain == hash(plain)
        sought = np.append(_hashes([word, plain], self.language), self.written_stems[is_spelling])
        shares_stem = _are_among(self.written_stems, sought) | _are_among(self.plain_stems, sought)
        return self.members[_are_among(self.plain, self.plain[shares_stem])]


def _keys(words: pa.Array) -> Array:
    """Return the first bytes of each word as a number. A short word's run on into the next, which is harmless."""
    offsets, data = string_buffers(words)
    padded = np.append(data, np.zeros(_KEY_BYTES, np.uint8))
    at_each_byte = np.ndarray(len(data) + 1, f">u{_KEY_BYTES}", padded, strides=1)
    return at_each_byte[offsets[:-1]].astype(np.uint64)


class _SortedWords:
    """A corpus's words in the order of their first bytes, once the accents are taken off."""

    def __init__(self, words: pa.Array) -> None:
        keys = _keys(words)
        beyond_ascii = np.flatnonzero(keys & _BEYOND_ASCII)
        keys[beyond_ascii] = _keys(all_without_accents(words.take(integers(beyond_ascii))))
        self._entries = np.sort(keys << 32 | np.arange(len(keys), dtype=np.uint64))  # a key, and then a number

    def between(self, first: str, last: str) -> Int64s:
        """Return the rising numbers of the words whose start is from `first` to `last`, and of a few more."""
        lowest = first.encode()[:_KEY_BYTES].ljust(8, b"\x00")
        highest = last.encode()[:_KEY_BYTES].ljust(8, b"\xff")
        start, stop = self._entries.searchsorted(np.frombuffer(lowest + highest, ">u8").astype(np.uint64))
        return np.sort(self._entries[start:stop].astype(np.uint32)).astype(np.int64)
