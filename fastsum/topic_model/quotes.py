"""The one chooser of quotes: lazy greedy over terms, where each pick should say what those before it do not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Array, Bools, Floats, Int64s
from fastsum.greedy.engine import Selection
from fastsum.kernels.heap import Heap, heap_pop, heap_push, heap_replace, new_heap
from fastsum.kernels.sparse import Csr
from fastsum.topic_model.key_words import KeyTerms
from fastsum.topic_model.terms import Terms

MIN_GAIN = 0.01
_AUTHOR_QUOTA = 5  # an author is held back after one in so many of the picks
_MIN_WORDS = 8  # words that carry a topic, for a text to make sense alone
_PIVOT = 4  # words that are added to each text's length, so that the shortest do not win
_ANY_LENGTH = 1 << 62


class GainModel(NamedTuple):
    """gain(t) = merits[t] · (MIN_GAIN + Σ weights[w]) / n², over the terms w of text t.

    n is `by_author` of the text's author, or 1 if that is more.
    """

    terms: Csr
    weights: Floats  # by term; each pick multiplies those of its terms by `saturation`
    saturation: float
    merits: Floats  # a text with none cannot be picked
    lengths: Int64s
    families: Int64s
    taken: Bools  # by family, of which each has one pick at most
    authors: Int64s  # -1 for an unknown one
    by_author: Int64s  # grows by 1 with each of the author's picks; one to spare, for unknown authors


@step
def _gain(model: GainModel, text: int) -> float:
    total = MIN_GAIN
    for at in range(model.terms.indptr[text], model.terms.indptr[text + 1]):
        total += model.weights[model.terms.indices[at]]
    return float(model.merits[text] * total / max(1, model.by_author[model.authors[text]]) ** 2)


@kernel
def choose_texts(model: GainModel, texts: Int64s, words: int, heap: Heap, picks: Selection) -> int:
    """Fill `picks` from `texts`, passing over those that would make more than `words` words. Return how many.

    The lowest text wins a tie. One thread.
    """
    for text in texts:
        if model.merits[text] > 0:
            heap_push(heap, _gain(model, text), text)
    count = 0
    while heap.size[0] and count < len(picks.rows):
        text = heap.items[0]
        gain = _gain(model, text)
        if model.taken[model.families[text]] or model.lengths[text] > words:
            heap_pop(heap)
        elif gain < heap.keys[0]:
            heap_replace(heap, gain, text)
        else:
            picks.rows[count] = text
            picks.gains[count] = gain
            count += 1
            words -= model.lengths[text]
            model.taken[model.families[text]] = True
            model.by_author[model.authors[text]] += model.authors[text] >= 0
            for at in range(model.terms.indptr[text], model.terms.indptr[text + 1]):
                model.weights[model.terms.indices[at]] *= model.saturation
    return count


def completeness(terms: Terms) -> Floats:
    """Return a factor for each text, which is under 1 if it is too short to make sense alone."""
    return np.minimum(1, (terms.content_lengths + MIN_GAIN) / _MIN_WORDS)


def quote_merits(terms: Terms) -> Floats:
    """Return the factor that makes a sum over a text's key words about its cosine with them, if it is complete."""
    merits: Floats = completeness(terms) / np.sqrt(terms.content_lengths + _PIVOT)
    return merits


class Chooser:
    """Chooses the `k` posts of one result. Each call remembers the picks of those before it.

    It takes one text of each family of near-copies, and holds an author back once they have a fifth of the picks.
    """

    def __init__(self, terms: Terms, k: int, words: int | None = None) -> None:
        self._terms = terms
        self.words_left = _ANY_LENGTH if words is None else words
        """How many words are left of the budget."""
        self._families = terms.families.astype(np.int64)
        self._taken = np.zeros(len(terms), np.bool_)
        quota = max(1, k // _AUTHOR_QUOTA)
        # A count of 2 is the first to lower a gain, and an author reaches it with `quota` picks.
        self._by_author = np.full(terms.authors.max(initial=0) + 2, 2 - quota)
        self._key_weights = np.zeros(terms.term_count)

    def choose(self, texts: Array, *, weights: Floats, merits: Floats, count: int) -> Selection:
        """Return up to `count` more of these texts, by `GainModel`. `weights` is overwritten."""
        terms = self._terms
        model = GainModel(
            terms=terms.matrix,
            weights=weights,
            saturation=terms.settings.saturation,
            merits=merits,
            lengths=terms.lengths,
            families=self._families,
            taken=self._taken,
            authors=terms.authors,
            by_author=self._by_author,
        )
        picks = Selection(np.empty(count, np.int64), np.empty(count))
        count = choose_texts(model, texts.astype(np.int64), self.words_left, new_heap(len(texts)), picks)
        self.words_left -= int(terms.lengths[picks.rows[:count]].sum())
        return Selection(picks.rows[:count], picks.gains[:count])

    def quote(
        self, groups: Sequence[Array], key: KeyTerms, merits: Floats, count: int = 1, *, apart: bool = False
    ) -> list[Selection]:
        """Return up to `count` texts of each group that have many of its key words.

        Groups that are shown `apart` do not hold each other's texts and authors back.
        """
        # A phrase would favour the posts that repeat a formula.
        key_weights = key.scores * (key.terms < self._terms.stem_count)
        quotes = []
        for texts, terms, weights in zip(groups, key.terms, key_weights, strict=True):
            self._key_weights[terms] = weights
            quotes.append(self.choose(texts, weights=self._key_weights, merits=merits, count=count))
            self._key_weights[terms] = 0
            if apart:
                self._forget(quotes[-1].rows)
        return quotes

    def _forget(self, picks: Int64s) -> None:
        self._taken[self._families[picks]] = False
        authors = self._terms.authors[picks]
        np.subtract.at(self._by_author, authors[authors >= 0], 1)
