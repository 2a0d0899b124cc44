"""Tell whether the texts that a clause adds to a search are on the search's subject.

A cluster cannot tell, because a text joins it for having the very word in question. So the added texts are judged by
their other words.
"""

import math

import numpy as np

from fastsum._util.arrays import Array, Floats, Int32s
from fastsum.kernels.rows import take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.topic_model.clauses import Clause
from fastsum.topic_model.terms import Terms


class Profile:
    """The key stems of the texts that a clause finds, apart from the stems of that clause."""

    def __init__(
        self, terms: Terms, weights: Floats, clause: Clause, *, key_stems: Int32s, usual_shares: Floats
    ) -> None:
        self.clause = clause
        self._terms = terms
        self._weights = weights
        sought = clause.stems(terms)
        self._stems = [stem for stem in key_stems.tolist() if stem >= 0 and stem not in sought]
        self._columns = np.full(terms.term_count, len(self._stems), np.int16)
        self._columns[self._stems] = np.arange(len(self._stems))
        self._usual_shares = usual_shares[self._stems]

        # The stems were chosen for being in these texts. Leaving one text out corrects for that.
        shares = (self._having(clause.texts) - 1) / max(weights[clause.texts].sum() - 1, 1)
        shares = np.maximum(shares, self._usual_shares)
        self._excess_shares = shares - self._usual_shares
        self._log_ratios = np.log(shares / self._usual_shares)

    def _having(self, texts: Array) -> Array:
        """Return, for each key stem, the summed weight of those of these texts that have it."""
        matrix = self._terms.matrix
        indptr, found = take_tokens(Tokens(matrix.indptr, matrix.indices), texts)
        weights = self._weights[texts].repeat(indptr[1:] - indptr[:-1])
        return np.bincount(self._columns.take(found), weights, len(self._stems) + 1)[:-1]

    def relevance(self, other: Clause, added: Array) -> float:
        """Estimate the share of the texts `added` by another clause that are on this one's subject.

        It is 1 if they have the key stems as often as this clause's texts do, and 0 if as often as any texts do.
        A few texts prove little, so the estimate starts from 1.
        """
        sought = other.stems(self._terms)
        log_ratios = self._log_ratios * [stem not in sought for stem in self._stems]
        score_on_subject = log_ratios @ self._excess_shares
        if score_on_subject <= 0:
            return 1.0
        size = self._weights[added].sum()
        texts_on_subject = log_ratios @ (self._having(added) - size * self._usual_shares) / score_on_subject
        prior_texts = self._terms.settings.relevance_prior
        return float((texts_on_subject + prior_texts) / (size + prior_texts))


def mutual_relevance(main: Profile, smaller: Profile, added: Array) -> float:
    """Return how far a smaller clause, which would add these texts to a search, is on the subject of its main clause.

    Posts on the border are often on the president too, but few on the president are on the border. So where the main
    clause is far wider, the result is the geometric mean of the relevance in both directions.
    """
    forward = min(max(main.relevance(smaller.clause, added), 0), 1)
    beyond = np.setdiff1d(main.clause.texts, smaller.clause.texts, assume_unique=True)
    backward = max(smaller.relevance(main.clause, beyond), 0)
    return min(forward, math.sqrt(forward * backward))
