"""How much more some posts use each stem than the rest do."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Bools, Floats, Int32s, Int64s
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.topic_model.lexicon import Lexicon
from fastsum.topic_model.terms import Terms

_MIN_RATIO = 1.5
_HALF_EVIDENCE = 3  # the log-likelihood ratio over different texts at which a stem counts by half
_FALSE_DISCOVERY_RATE = 0.05


def _count(stems: Int32s, width: int, shard: Shard, rows: Int64s) -> Int64s:
    return np.bincount(count_matrix(shard.tokens_of(rows), stems).indices, minlength=width)


class Usage(NamedTuple):
    having: Int64s  # by a lexicon's stem: how many posts have it
    posts: int

    @classmethod
    def of(cls, scope: Scope, lexicon: Lexicon) -> "Usage":
        """Count the lexicon's stems in all the posts of a scope."""
        width = lexicon.stems.max(initial=-1) + 1
        stems = np.full(len(scope.corpus.words), -1, np.int32)
        np.maximum.at(stems, lexicon.corpus_numbers, lexicon.stems)
        by_shard = scope.map(partial(_count, stems, width))
        return cls(having=sum(by_shard, np.zeros(width, np.int64)), posts=len(scope))


def _beyond_chance(here: Array, everywhere: Array, share: float) -> Bools:
    """Return which stems have more of their uses here than a random `share` of the posts would, by Benjamini-Hochberg.

    A stem's p-value is at most exp(−n · KL), for n uses and the divergence between its share here and that of posts.
    """
    elsewhere = everywhere - here
    expected = everywhere * share
    evidence = here * np.log((here / expected.clip(1e-9)).clip(1e-9))
    evidence += elsewhere * np.log((elsewhere / (everywhere - expected).clip(1e-9)).clip(1e-9))
    p_values = np.exp(-evidence * (here > expected))
    # A stem that is too rare ever to pass is no test.
    tests = max(1, int(np.count_nonzero(everywhere * np.log(share) <= np.log(_FALSE_DISCOVERY_RATE))))
    rising = np.sort(p_values)[:tests]
    passed = rising[rising <= _FALSE_DISCOVERY_RATE * np.arange(1, len(rising) + 1) / tests]
    return np.asarray(p_values <= passed.max(initial=-1))


def excess_shares(terms: Terms, *, these: Usage, whole: Usage) -> Floats:
    """Return, for each stem, the share of its uses in these posts that the rate in the rest of `whole` leaves over.

    It is 0 where chance explains the difference, and shrinks where few different texts have the stem.
    """
    here = these.having[terms.lexicon_stems]
    everywhere = whole.having[terms.lexicon_stems]
    rate_elsewhere = (everywhere - here + 0.5) / (whole.posts - these.posts + 0.5)
    ratio = (here / these.posts / rate_elsewhere).clip(1)
    stands_out = (ratio >= _MIN_RATIO) & _beyond_chance(here, everywhere, these.posts / whole.posts)
    evidence = terms.sum_by_term(terms.weights > 0)[: terms.stem_count] * (np.log(ratio) - 1 + 1 / ratio)
    shares: Floats = stands_out * (1 - 1 / ratio) * evidence / (evidence + _HALF_EVIDENCE)
    return shares
