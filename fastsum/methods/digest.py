"""Pick posts to read, one by one: each says what many posts say and the picks before it do not."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Array, Bools, Floats, Int64s
from fastsum.corpus.sample import draw_samples
from fastsum.greedy.engine import Selection
from fastsum.kernels.heap import Heap, heap_pop, heap_push, heap_replace, new_heap
from fastsum.kernels.sparse import Csr
from fastsum.methods.job import Job
from fastsum.topic_model.settings import DEFAULTS, Settings
from fastsum.topic_model.terms import Lexicon, Terms, numbered

LARGEST_SAMPLE = 1 << 18  # unless k asks for more
LEAST_GAIN, LAST = 0.01, 1e-100  # the second is the factor for a post of weight 0
_PICKS_AN_AUTHOR = 5
_SHORTEST, _PIVOT, _WORD_PIVOT = 8, 10, 3


class Choice(NamedTuple):
    """gain(t) = merits[t] · (LEAST_GAIN + Σ weights[w]) / n², over the terms w of text t.

    n is 1 while the text's author has under a fifth of the picks wanted, and then grows by 1 with each of theirs.
    """

    terms: Csr
    weights: Floats  # by term; each pick multiplies those of its terms by `saturation`
    saturation: float
    merits: Floats  # a text with none cannot be picked
    groups: Int64s  # each group has one pick at most
    authors: Int64s  # -1 for an unknown one
    lengths: Int64s


@step
def _gain(choice: Choice, text: int, by_author: Int64s) -> float:
    total = LEAST_GAIN
    for at in range(choice.terms.indptr[text], choice.terms.indptr[text + 1]):
        total += choice.weights[choice.terms.indices[at]]
    return float(choice.merits[text] * total / max(1, by_author[choice.authors[text]]) ** 2)


@kernel
def choose_texts(choice: Choice, words: int, heap: Heap, taken: Bools, by_author: Int64s, picks: Selection) -> int:
    """Fill `picks` by lazy greedy, passing over texts that would make more than `words` words. Return how many.

    The first text wins a tie. `taken` is false for each group, and `by_author` has
    each author's n, before it is raised to 1, and one to spare. One thread.
    """
    for text in range(len(choice.merits)):
        if choice.merits[text] > 0:
            heap_push(heap, _gain(choice, text, by_author), text)
    count = 0
    while heap.size[0] and count < len(picks.rows):
        text = heap.items[0]
        gain = _gain(choice, text, by_author)
        if taken[choice.groups[text]] or choice.lengths[text] > words:
            heap_pop(heap)
        elif gain < heap.keys[0]:
            heap_replace(heap, gain, text)
        else:
            picks.rows[count], picks.gains[count], taken[choice.groups[text]] = text, gain, True
            count += 1
            words -= choice.lengths[text]
            by_author[choice.authors[text]] += choice.authors[text] >= 0
            for at in range(choice.terms.indptr[text], choice.terms.indptr[text + 1]):
                choice.weights[choice.terms.indices[at]] *= choice.saturation
    return count


def choose(terms: Terms, weights: Floats, merits: Floats, groups: Array, k: int, words: int | None = None) -> Selection:
    """Up to `k` texts of the sample, of different groups, by `Choice`."""
    numbers, names = numbered(terms.sample.authors)
    authors = np.where(terms.sample.authors != 0, numbers, -1).astype(np.int64)
    choice = Choice(
        terms.matrix, weights, terms.settings.saturation, merits, groups.astype(np.int64), authors, terms.lengths
    )
    picks, taken = Selection(np.empty(k, np.int64), np.empty(k)), np.zeros(groups.max(initial=0) + 1, np.bool_)
    by_author = np.full(len(names) + 1, 2 - max(1, k // _PICKS_AN_AUTHOR))
    count = choose_texts(choice, 1 << 62 if words is None else words, new_heap(len(terms)), taken, by_author, picks)
    return Selection(picks.rows[:count], picks.gains[:count])


def preferred(terms: Terms, preference: Floats | None) -> Floats:
    """How fit each text is to quote, times the caller's weight. A negative weight bars it."""
    if preference is None:
        return terms.qualities
    weights = preference[terms.sample.places]
    factors: Floats = terms.qualities * np.where(weights == 0, LAST, weights / (weights.max(initial=0) or 1))
    return factors


def completeness(terms: Terms) -> Floats:
    """Under 1 for a text too short to make sense alone."""
    return np.minimum(1, (terms.sizes + LEAST_GAIN) / _SHORTEST)


def pick_posts(
    terms: Terms,
    factors: Floats,
    votes: Floats,
    k: int,
    *,
    per_word: bool,
    words: int | None = None,
    stress: Array | None = None,
) -> Selection:
    """A term weighs √votes − 1, so that what one post says counts for nothing. Near-copies give one pick."""
    settings = terms.settings
    passed_on = np.where(terms.sample.retweet, settings.retweet, 1)
    weights = np.sqrt(terms.having(votes * passed_on * terms.qualities).clip(1)) - 1
    weights[terms.width :] *= settings.pair_weight
    if stress is not None:
        weights *= terms.with_pairs(stress)
    # A gain is a sum over terms, so the longest posts would win without a cost, and fragments with too high a one.
    cost = terms.lengths + _WORD_PIVOT if per_word else (terms.sizes + _PIVOT) ** settings.length_power
    merits = factors * passed_on * completeness(terms) / cost
    return choose(terms, weights, merits, terms.families, k, words)


def preferences(job: Job) -> Floats | None:
    """Each post's weight, or -1 if it is no candidate."""
    if job.candidates is None:
        return job.weights
    preference = np.full(len(job.scope), -1.0)
    preference[job.candidates] = 1 if job.weights is None else job.weights[job.candidates]
    return preference


def digest(job: Job, k: int, settings: Settings = DEFAULTS) -> Selection:
    """`k` of the candidates, or fewer where more would be near-copies."""
    preference, size = preferences(job), max(4 * settings.least_texts, 3 * k)
    while True:
        (sample,) = draw_samples(job.scope, [None], size, job.seed, preference)
        terms = Terms(sample, Lexicon(job.scope, [sample], job.stop_words), 0, settings)
        picks = pick_posts(terms, preferred(terms, preference), terms.votes, k, per_word=job.per_word)
        if len(picks.rows) == k or sample.everyone or size >= LARGEST_SAMPLE:
            return Selection(sample.places[picks.rows], picks.gains)
        size = min(8 * size, LARGEST_SAMPLE)
