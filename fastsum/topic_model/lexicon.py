"""The words of some samples, with their stems and languages."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import stopwordsiso

from fastsum._util.arrays import Bools, Int32s
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.documents import renumber_in_place
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.sample import Sample
from fastsum.corpus.scope import Scope
from fastsum.io.columns import numbers
from fastsum.kernels.numbering import first_appearances, numbered
from fastsum.text.accents import all_without_accents
from fastsum.text.figures import are_figures
from fastsum.text.formulas import FORMULA_WORDS
from fastsum.text.post_languages import guess_languages
from fastsum.text.stop_words import StopWords, find_stop_words, read_stop_words
from fastsum.text.whole_words import whole_words

_FEW_WORDS = 5000  # with more, stemming the words that occur once takes long and buys nothing
_FORMULA_SHARE = 0.02  # of the texts, from which a language's formulas are looked for
_JAPANESE_GRAMMAR = r"^\p{Hiragana}+$"


class Lexicon:
    """Words are in order of first appearance in the samples, so that no number depends on the order of the rows."""

    def __init__(self, scope: Scope, samples: Sequence[Sample], stop_words: StopWords) -> None:
        corpus = scope.corpus
        tokens = corpus.tokens(scope.rows_at(np.concatenate([sample.places for sample in samples])))
        corpus_words = renumber_in_place(tokens, len(corpus.words))
        self.lengths = np.diff(tokens.indptr)
        """Each text's number of words, as the tokenizer counts them."""
        whole = whole_words(tokens, corpus.words.take(corpus_words))
        self.tokens = whole.tokens
        self.words = whole.words
        self.corpus_numbers = corpus_words[whole.rarest_parts]
        """Each word's number in the corpus. A word that the corpus has only in pairs has its rarest pair's."""
        self.corpus_hashes = corpus.word_hashes[self.corpus_numbers]
        self.in_corpus = np.arange(len(self.words)) < len(corpus_words)
        """Whether the corpus has each word whole, and not only in pairs of characters."""
        self.hashes = hash_strings(self.words)
        self.numeric = are_figures(self.words)

        stop, self.main_language = find_stop_words(self.tokens, self.words, stop_words)
        self.languages = guess_languages(self.tokens, self.words, self.main_language)
        self.formulas = np.zeros(len(self.words), np.bool_)
        """Whether each word is one with which people greet, thank, praise, invite or point."""
        if read_stop_words(stop_words).is_auto:
            stop |= self.languages.function_words
            is_grammar = pc.match_substring_regex(self.words[len(corpus_words) :], _JAPANESE_GRAMMAR)
            stop[len(corpus_words) :] |= np.asarray(is_grammar)
            self.formulas = self._find_formulas()
        self.stems = self._find_stems(corpus, stop)
        """For each word, the first one that has its stem, or -1 for a stop word."""

    def _find_formulas(self) -> Bools:
        codes = self.languages.codes
        of_posts = self.languages.of_posts
        texts = np.bincount(of_posts + 1, minlength=len(codes) + 1)[1:]
        present = {codes[at] for at in np.flatnonzero(texts > _FORMULA_SHARE * len(of_posts))}
        major = {"en", self.main_language}
        listed = " ".join(FORMULA_WORDS.get(code, "") for code in major | present).split()
        formulas = self._are_among(listed)
        # A minor language has too few texts to show which words are vague, so its long stock list must tell.
        for code in present - major:
            in_language = np.repeat(of_posts == codes.index(code), np.diff(self.tokens.indptr))
            # A word is the language's if that has over a third of its uses.
            is_native = np.bincount(self.tokens.ids, np.where(in_language, 2, -1), len(self.words)) > 0
            formulas |= self._are_among(list(stopwordsiso.stopwords(code))) & is_native
        return formulas

    def _are_among(self, words: list[str]) -> Bools:
        return np.asarray(pc.is_in(self.words, pa.array(words, self.words.type)))

    def _find_stems(self, corpus: Corpus, stop: Bools) -> Int32s:
        uses = np.bincount(self.tokens.ids, minlength=len(stop))
        min_uses = 2 if len(stop) > _FEW_WORDS else 1
        stemmed = np.flatnonzero(~stop & self.in_corpus & (uses >= min_uses))
        stems = np.where(stop, -1, np.arange(len(stop))).astype(np.int32)
        found, _ = numbered(corpus.stem_hashes(self.corpus_numbers[stemmed], self.main_language))
        first_with_stem = first_appearances(found, found)
        stems[stemmed] = stemmed[first_with_stem]

        # A search ignores accents, so a word that is also written without them has that spelling's stem.
        plain = all_without_accents(self.words)
        accented = np.flatnonzero(np.asarray(pc.not_equal(plain, self.words)) & ~stop)
        twins = numbers(pc.index_in(plain.take(accented), self.words), -1)
        new_stems = np.append(np.arange(len(stems), dtype=np.int32), np.int32(-1))
        new_stems[stems[accented[twins >= 0]]] = stems[twins[twins >= 0]]
        return new_stems[stems]
