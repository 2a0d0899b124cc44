"""A sample's texts as terms: stems, and pairs of stems that are neighbours once the stop words are left out."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Bools, Floats, Int32s, Int64s
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.near_copies import group_near_copies
from fastsum.corpus.prefixes import longest_versions
from fastsum.corpus.sample import Sample
from fastsum.corpus.scope import Scope
from fastsum.kernels.numbering import commonest, first_appearances, numbered
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.text.form import quotability
from fastsum.text.stop_words import StopWords
from fastsum.text.whole_words import is_unspaced
from fastsum.topic_model.lexicon import Lexicon
from fastsum.topic_model.products import product, transposed, with_values
from fastsum.topic_model.settings import Settings

_MIN_LANGUAGE_TEXTS = 20  # a language with fewer counts as the main one


class Wordings(NamedTuple):
    """How each pair of stems is most often written."""

    spans: Int64s  # where in the tokens its first and last word stand
    shares: Floats  # of the pair's uses


def _kept_words(tokens: Tokens, kept: Bools) -> Tokens:
    """Return the same posts, with only the words at the positions flagged."""
    places = np.flatnonzero(kept)
    return Tokens(np.searchsorted(places, tokens.indptr), tokens.ids[places])


def _joined(words: list[str]) -> str:
    """Return the words as a phrase, with spaces only where their script has any."""
    phrase = words[0]
    for word in words[1:]:
        is_one_run = not word.isascii() and is_unspaced(word) and is_unspaced(words[0])
        phrase += word if is_one_run else f" {word}"
    return phrase


class Terms:
    """The texts of one sample, which are the lexicon's from `start` on, with their own numbers for words and stems."""

    def __init__(self, sample: Sample, lexicon: Lexicon, settings: Settings, *, start: int = 0) -> None:
        self.sample = sample
        self.lexicon = lexicon
        self.settings = settings
        stop = start + len(sample.places)
        self.lengths = lexicon.lengths[start:stop]
        self.languages = lexicon.languages.of_posts[start:stop]

        indptr = lexicon.tokens.indptr[start : stop + 1]
        ids, words = numbered(lexicon.tokens.ids[indptr[0] : indptr[-1]], max_different=len(lexicon.words))
        self.words = words
        """Each word's number in the lexicon."""
        self.tokens = Tokens(indptr - indptr[0], ids)
        stems = lexicon.stems[self.words]
        self.stem_of = np.full(len(stems), -1, np.int32)
        """Each word's stem, or -1 for a stop word."""
        has_stem = stems >= 0
        stem_numbers, lexicon_stems = numbered(stems[has_stem])
        self.stem_of[has_stem] = stem_numbers
        self.lexicon_stems = lexicon_stems
        """Each stem's number in the lexicon."""
        self.stem_count = len(self.lexicon_stems)
        """How many stems there are. They are the first terms."""

        places = np.flatnonzero((self.stem_of >= 0)[ids])
        self.content_lengths = np.diff(np.searchsorted(places, self.tokens.indptr))
        """Each text's number of words that are no stop words."""
        matrix, wordings = self._find_terms(places)
        self.matrix = matrix
        """A row for each text, with a 1 for each term that it has."""
        self.wordings = wordings
        self.pair_stems = self.stem_of[ids[self.wordings.spans]]
        """The two stems of each pair."""
        self.term_count = self.stem_count + len(self.pair_stems)
        """How many terms there are."""
        self.families = self._find_families()
        """Each text's first near-copy, where numbers do not count and a cut-off post is its whole version."""

    @classmethod
    def of(cls, scope: Scope, sample: Sample, stop_words: StopWords, settings: Settings) -> Self:
        """Return the terms of a sample that shares its lexicon with no other."""
        return cls(sample, Lexicon(scope, [sample], stop_words), settings)

    def __len__(self) -> int:
        return len(self.lengths)

    def _find_terms(self, places: Int64s) -> tuple[Csr, Wordings]:
        """Return each text's terms, given the places of the tokens that count. A pair that occurs once is left out."""
        indptr = np.searchsorted(places, self.tokens.indptr)
        stems = self.stem_of[self.tokens.ids[places]]
        follows_stem = np.ones(len(places) + 1, np.bool_)
        follows_stem[indptr] = False
        seconds = np.flatnonzero(follows_stem)
        pairs, _ = numbered(stems[seconds - 1].astype(np.int64) << 32 | stems[seconds])
        is_shared = np.bincount(pairs) > 1
        is_kept = is_shared[pairs]
        seconds = seconds[is_kept]
        pairs = (np.cumsum(is_shared) - 1)[pairs[is_kept]]

        # Each word has two entries: its stem, and then the pair that it ends or else its stem again.
        terms = np.repeat(stems, 2)
        terms[2 * seconds + 1] = self.stem_count + pairs
        columns = np.arange(self.stem_count + np.count_nonzero(is_shared), dtype=np.int32)
        matrix = with_values(count_matrix(Tokens(2 * indptr, terms), columns))
        return matrix, self._wordings(pairs, places[seconds - 1], places[seconds])

    def _wordings(self, pairs: Array, firsts: Int64s, lasts: Int64s) -> Wordings:
        """Return each pair's commonest wording. Each use of a pair is given by the places of its two words."""
        ids = self.tokens.ids
        # A wording is the two words and their distance, packed into one number.
        keys = (ids[firsts].astype(np.int64) << 32 | ids[lasts]) ^ ((lasts - firsts) << 58)
        wordings, _ = numbered(keys)
        pair_uses = np.bincount(pairs)
        best = commonest(pairs, wordings, len(pair_uses))
        examples = first_appearances(wordings, best)
        spans = np.column_stack([firsts[examples], lasts[examples]])
        return Wordings(spans, shares=np.bincount(wordings)[best] / pair_uses)

    def _find_families(self) -> Int64s:
        without_figures = _kept_words(self.tokens, ~self.lexicon.numeric[self.words][self.tokens.ids])
        leaders = group_near_copies(without_figures, self.lexicon.hashes[self.words])
        cut = self.sample.form.cut
        if cut.any():
            wholes = longest_versions(self.tokens, np.flatnonzero(cut), np.arange(len(self)))
            leaders[cut] = leaders[wholes]
        return leaders

    @cached_property
    def family_sizes(self) -> Int64s:
        """How many texts there are in each text's family."""
        return np.bincount(self.families)[self.families]

    @cached_property
    def postings(self) -> Csr:
        """The texts that have each term."""
        return transposed(self.matrix, self.term_count)

    @cached_property
    def weights(self) -> Floats:
        """How much each text counts toward its topic: by the accounts that sent it, in units of the usual text."""
        senders = self.sample.senders
        weights: Floats = senders / (np.median(senders[senders > 0]) if senders.any() else 1)
        return weights

    @cached_property
    def votes(self) -> Floats:
        """How much each text counts toward which words matter, where each further near-copy adds less."""
        families = np.bincount(self.families, self.weights)[self.families].clip(1)
        votes: Floats = self.weights * families ** (self.settings.copy_power - 1)
        return votes

    @cached_property
    def qualities(self) -> Floats:
        """How fit each text is to quote: about 1 for a plain statement."""
        lengths = np.diff(self.tokens.indptr)
        settings = self.settings
        return quotability(
            self.sample.form,
            lengths,
            self.content_lengths,
            flaw_factor=settings.flaw_factor,
            prose_power=settings.prose_power,
        )

    @cached_property
    def language_groups(self) -> Int64s:
        """A number for each text's language, where an unknown or rare one counts as the main one."""
        main = self.lexicon.languages.codes.index(self.lexicon.main_language)
        languages = np.where(self.languages < 0, main, self.languages)
        languages[np.bincount(languages)[languages] < _MIN_LANGUAGE_TEXTS] = main
        return np.unique(languages, return_inverse=True)[1]

    @cached_property
    def authors(self) -> Int64s:
        """A number for each text's author, or -1 for an unknown one."""
        numbers, _ = numbered(self.sample.authors)
        return np.where(self.sample.authors != 0, numbers, -1).astype(np.int64)

    @cached_property
    def spellings(self) -> Int64s:
        """Each stem's commonest word."""
        words = self.tokens.ids[(self.stem_of >= 0)[self.tokens.ids]]
        return commonest(self.stem_of[words], words, self.stem_count)

    @cached_property
    def formulas(self) -> Bools:
        """Whether each stem is most often a word with which people greet, thank, praise, invite or point."""
        return self.lexicon.formulas[self.words[self.spellings]]

    @cached_property
    def numeric(self) -> Bools:
        """Whether each stem is a number."""
        return self.lexicon.numeric[self.words[self.spellings]]

    def texts_with(self, term: int) -> Int32s:
        return self.postings.indices[self.postings.indptr[term] : self.postings.indptr[term + 1]]

    def stems_of(self, term: int) -> tuple[int, ...]:
        return (term,) if term < self.stem_count else tuple(self.pair_stems[term - self.stem_count].tolist())

    def spell(self, words: Array) -> pa.Array:
        return self.lexicon.words.take(self.words[words])

    def spell_terms(self, terms: list[int]) -> list[str]:
        """Return each term as it is most often written."""
        phrases = [self._words_of(term) for term in terms]
        all_words = np.array([word for words in phrases for word in words], np.int64)
        spelled = iter(self.spell(all_words).to_pylist())
        return [_joined([next(spelled) for _ in words]) for words in phrases]

    def _words_of(self, term: int) -> list[int]:
        if term < self.stem_count:
            return [self.spellings[term]]
        first, last = self.wordings.spans[term - self.stem_count]
        return list(self.tokens.ids[first : last + 1].tolist())

    def sum_by_term(self, weights: Array) -> Floats:
        """Return, for each term, the summed weight of the texts that have it."""
        each = np.repeat(weights, np.diff(self.matrix.indptr))
        return np.asarray(np.bincount(self.matrix.indices, each, self.term_count), np.float64)

    def sum_over_stems(self, values: Array) -> Array:
        """Return, for each text, the sum of its stems' values."""
        return product(self.matrix, np.pad(values, (0, self.term_count - self.stem_count))[:, None])[:, 0]

    def with_pairs(self, values: Array) -> Array:
        """Extend values by stem to all terms. A pair gets the geometric mean of its two stems' values."""
        firsts, seconds = values[self.pair_stems.T]
        return np.concatenate([values, np.sqrt(firsts * seconds)])
