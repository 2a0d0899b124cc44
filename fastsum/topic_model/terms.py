"""A sample's texts as terms: stems, and pairs of stems that are neighbours once the stop words are left out."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import SEED, mix, prefetch
from fastsum._util.arrays import Array, Bools, Floats, Int32s, Int64s, read_only
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.documents import renumbered
from fastsum.corpus.near_copies import group_near_copies
from fastsum.corpus.prefixes import longest_versions
from fastsum.corpus.sample import Sample
from fastsum.corpus.scope import Scope
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.text.form import quotability
from fastsum.text.stop_words import StopWords, find_stop_words
from fastsum.text.tokenizer import string_buffers
from fastsum.topic_model.products import with_values
from fastsum.topic_model.settings import Settings

_FREE_MARKS, _AHEAD = 3, 12
_FEW_WORDS = 5000  # with more, stemming the words that occur once takes long and buys nothing


@kernel
def number_values(values: Int64s, slots: Int32s, numbers: Int32s, different: Int64s) -> int:
    """Number the values in order of first appearance, list the `different` ones, and return how many there are.

    `slots` is -1s, a power of two above the number of values. Linear. Threads need their own last three arrays.
    """
    count, mask = 0, len(slots) - 1
    for at in range(len(values)):
        prefetch(slots, mix(SEED, values[min(at + _AHEAD, len(values) - 1)]) & mask)
        slot = mix(SEED, values[at]) & mask
        while slots[slot] >= 0 and different[slots[slot]] != values[at]:
            slot = slot + 1 & mask
        if slots[slot] < 0:
            slots[slot], different[count] = count, values[at]
            count += 1
        numbers[at] = slots[slot]
    return count


def numbered(values: Array, most: int | None = None) -> tuple[Int32s, Int64s]:
    """Like `np.unique`'s inverse and values, but in order of first appearance. At `most` so many are different."""
    most = len(values) if most is None else min(most, len(values))
    numbers, different = np.empty(len(values), np.int32), np.empty(most, np.int64)
    slots = np.full(1 << (3 * most // 2).bit_length(), -1, np.int32)
    return numbers, different[
        : number_values(read_only(np.ascontiguousarray(values, np.int64)), slots, numbers, different)
    ]


def are_numbers(words: pa.Array) -> Bools:
    offsets, data = string_buffers(words)
    return np.asarray(data[offsets[:-1]] - np.uint8(ord("0")) < 10)


def kept_words(tokens: Tokens, kept: Bools) -> Tokens:
    """The same posts, with only the words at the positions flagged."""
    places = np.flatnonzero(kept)
    return Tokens(np.searchsorted(places, tokens.indptr), tokens.ids[places])


class Lexicon:
    """The words of some samples, in order of first appearance there, so that no number depends on the rows' order."""

    def __init__(self, scope: Scope, samples: Sequence[Sample], stop_words: StopWords) -> None:
        corpus = scope.corpus
        self.tokens = corpus.tokens(scope.rows_at(np.concatenate([sample.places for sample in samples])))
        self.numbers = renumbered(self.tokens, len(corpus.words))  # each word's number in the corpus
        self.words: pa.Array = corpus.words.take(self.numbers)
        self.hashes, self.numeric = corpus.word_hashes[self.numbers], are_numbers(self.words)
        stop, language = find_stop_words(self.tokens, self.words, stop_words)
        stemmed = ~stop & (np.bincount(self.tokens.ids) > (len(stop) > _FEW_WORDS))
        self.stems = np.where(stop, -1, np.arange(len(stop))).astype(np.int32)  # -1 for a stop word
        found = numbered(corpus.stem_hashes(self.numbers[stemmed], language))[0]
        self.stems[stemmed] = np.flatnonzero(stemmed)[np.searchsorted(np.maximum.accumulate(found), found)]


class Terms:
    """The texts of one sample, which are the lexicon's from `start` on, with their own numbers for words and stems."""

    def __init__(self, sample: Sample, lexicon: Lexicon, start: int, settings: Settings) -> None:
        self.sample, self.lexicon, self.settings = sample, lexicon, settings
        indptr = lexicon.tokens.indptr[start : start + len(sample.places) + 1]
        ids, self.words = numbered(lexicon.tokens.ids[indptr[0] : indptr[-1]], len(lexicon.words))
        self.tokens, self.lengths = Tokens(indptr - indptr[0], ids), np.diff(indptr)
        stems = lexicon.stems[self.words]
        self.stem_of = np.full(len(stems), -1, np.int32)
        self.stem_of[stems >= 0], self.lexicon_stems = numbered(stems[stems >= 0])
        self.width = len(self.lexicon_stems)
        self.matrix, self.pair_spans, self.sizes = self._find_terms()
        """Each text's terms, the `width` stems first; where in `tokens` each pair first stands; each text's stems."""
        self.pair_stems = self.stem_of[self.tokens.ids[self.pair_spans]]
        self.count = self.width + len(self.pair_spans)
        self.families = self._families()

    def __len__(self) -> int:
        return len(self.lengths)

    def _find_terms(self) -> tuple[Csr, Int64s, Int64s]:
        """A pair that occurs only once is left out."""
        places = np.flatnonzero((self.stem_of >= 0)[self.tokens.ids])
        indptr, stems = np.searchsorted(places, self.tokens.indptr), self.stem_of[self.tokens.ids[places]]
        inside = np.ones(len(places) + 1, np.bool_)
        inside[indptr] = False
        seconds = np.flatnonzero(inside)
        pairs = numbered(stems[seconds - 1].astype(np.int64) << 32 | stems[seconds])[0]
        shared = np.flatnonzero(np.bincount(pairs) > 1)
        firsts = seconds[np.searchsorted(np.maximum.accumulate(pairs), shared)]
        columns, terms = np.full(self.width + len(pairs), -1, np.int32), np.repeat(stems, 2)
        columns[: self.width], columns[self.width + shared] = np.arange(self.width), self.width + np.arange(len(shared))
        terms[2 * seconds + 1] = self.width + pairs
        matrix = with_values(count_matrix(Tokens(2 * indptr, terms), columns))
        return matrix, places[np.column_stack([firsts - 1, firsts])], np.diff(indptr)

    def _families(self) -> Int64s:
        """Each text's first near-copy, where numbers do not count and a cut-off post is its whole version."""
        wordy = kept_words(self.tokens, ~self.lexicon.numeric[self.words][self.tokens.ids])
        leaders, cut = group_near_copies(wordy, self.lexicon.hashes[self.words]), self.sample.form.cut
        if cut.any():
            wholes = longest_versions(self.tokens, np.flatnonzero(cut), np.arange(len(self)))
            leaders[cut] = leaders[wholes]
        return leaders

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
        return quotability(self.sample.form, self.lengths, self.sizes, self.settings.flaw, self.settings.prose_power)

    @cached_property
    def spellings(self) -> Int64s:
        """Each stem's commonest word."""
        words, best = np.flatnonzero(self.stem_of >= 0), np.zeros(self.width, np.int64)
        np.maximum.at(best, self.stem_of[words], np.bincount(self.tokens.ids)[words] << 32 | words)
        return best & 0xFFFFFFFF

    def spell(self, words: Array) -> pa.Array:
        return self.lexicon.words.take(self.words[words])

    def having(self, weights: Array) -> Floats:
        """For each term, the summed weight of the texts that have it."""
        each = np.repeat(weights, np.diff(self.matrix.indptr))
        return np.asarray(np.bincount(self.matrix.indices, each, self.count), np.float64)

    def with_pairs(self, values: Array) -> Array:
        """Give each pair the geometric mean of its stems, or 0 if either has none."""
        firsts, seconds = values[self.pair_stems.T]
        return np.concatenate([values, np.sqrt(firsts * seconds)])
