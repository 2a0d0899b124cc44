"""Pick posts to read, one by one: each says what many posts say and the picks before it do not."""

import numpy as np

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum.corpus.sample import draw_samples
from fastsum.greedy.engine import Selection
from fastsum.kernels.rows import take_rows
from fastsum.methods.job import Job
from fastsum.topic_model.quotes import Chooser, completeness
from fastsum.topic_model.settings import DEFAULTS, Settings
from fastsum.topic_model.terms import Terms

MAX_SAMPLE = 1 << 18  # unless k asks for more
_LAST_RESORT = 1e-100  # the factor for a post of weight 0
_PIVOT = 10  # words that are added to each post's length, so that the shortest do not win
_WORD_PIVOT = 3  # the same, under a budget in words


def quote_factors(terms: Terms, preference: Floats | None) -> Floats:
    """Return how fit each text is to quote, times the caller's weight. A negative weight bars it."""
    if preference is None:
        return terms.qualities
    weights = preference[terms.sample.places]
    factors: Floats = terms.qualities * np.where(weights == 0, _LAST_RESORT, weights / (weights.max(initial=0) or 1))
    return factors


def pick_posts(
    terms: Terms,
    chooser: Chooser,
    factors: Floats,
    *,
    k: int,
    per_word: bool,
    quoted: Int64s | None = None,
    excess: Array | None = None,
) -> Selection:
    """Return `k` more texts, after those `quoted`. A term weighs √votes − 1, so what one post says counts nothing."""
    settings = terms.settings
    retweet_factors = np.where(terms.sample.retweet, settings.retweet_factor, 1)
    weights = np.sqrt(terms.sum_by_term(terms.votes * retweet_factors * terms.qualities).clip(1)) - 1
    weights[terms.stem_count :] *= settings.pair_weight
    if excess is not None:
        weights *= terms.with_pairs(excess)
    if quoted is not None:
        np.multiply.at(weights, take_rows(terms.matrix, quoted).indices, settings.saturation)
    # A gain is a sum over terms, so the longest posts would win without a cost, and fragments with too high a one.
    cost = terms.lengths + _WORD_PIVOT if per_word else (terms.content_lengths + _PIVOT) ** settings.length_power
    merits = factors * retweet_factors * completeness(terms) / cost
    return chooser.choose(np.arange(len(terms)), weights=weights, merits=merits, count=k)


def _preferences(job: Job) -> Floats | None:
    """Return each post's weight, or -1 if it is no candidate."""
    if job.candidates is None:
        return job.weights
    preference = np.full(len(job.scope), -1.0)
    preference[job.candidates] = 1 if job.weights is None else job.weights[job.candidates]
    return preference


def digest(job: Job, k: int, settings: Settings = DEFAULTS) -> Selection:
    """Pick `k` of the candidates, or fewer where more would be near-copies."""
    preference = _preferences(job)
    size = max(4 * settings.min_sample, 3 * k)
    while True:
        (sample,) = draw_samples(job.scope, [None], size, seed=job.seed, preference=preference)
        terms = Terms.of(job.scope, sample, job.stop_words, settings)
        picks = pick_posts(terms, Chooser(terms, k), quote_factors(terms, preference), k=k, per_word=job.per_word)
        if len(picks.rows) == k or sample.is_complete or size >= MAX_SAMPLE:
            return Selection(sample.places[picks.rows], picks.gains)
        size = min(8 * size, MAX_SAMPLE)
