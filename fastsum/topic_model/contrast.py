"""How much more some posts use each stem than the rest do."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.topic_model.terms import Lexicon, Terms

_LEAST_RATIO, _EVIDENCE = 1.5, 3


def _count(stems: Int32s, width: int, shard: Shard, rows: Int64s) -> Int64s:
    return np.bincount(count_matrix(shard.tokens_of(rows), stems).indices, minlength=width)


class Usage(NamedTuple):
    having: Int64s  # by a lexicon's stem: how many posts have it
    posts: int

    @classmethod
    def of(cls, scope: Scope, lexicon: Lexicon) -> "Usage":
        stems, width = np.full(len(scope.corpus.words), -1, np.int32), lexicon.stems.max(initial=-1) + 1
        stems[lexicon.numbers] = lexicon.stems
        return cls(sum(scope.map(partial(_count, stems, width)), np.zeros(width, np.int64)), len(scope))


def excess(terms: Terms, own: Array, posts: int, whole: Usage) -> Floats:
    """For each stem, the share of its uses in these posts that the rate in the rest of `whole` does not explain.

    `own` is how many of the `posts` have it. The share shrinks where the evidence, a log-likelihood ratio over
    different texts, is weak.
    """
    elsewhere = (whole.having[terms.lexicon_stems] - own + 0.5) / (whole.posts - posts + 0.5)
    ratio = (own / posts / elsewhere).clip(1)
    evidence = terms.having(terms.weights > 0)[: terms.width] * (np.log(ratio) - 1 + 1 / ratio)
    shares: Floats = (ratio >= _LEAST_RATIO) * (1 - 1 / ratio) * evidence / (evidence + _EVIDENCE)
    return shares
