"""A quick clustering of posts into themes, under which one word in two themes counts as two features."""

import math

import numpy as np

from fastsum.arrays import Floats, Int32s, Int64s, read_only
from fastsum.kernels.sparse import Csr, frozen
from fastsum.kernels.themes import tag_words
from fastsum.parallel import map_ranges, threads
from fastsum.stages import report_progress
from fastsum.text.corpus import Corpus
from fastsum.text.counting import count_matrix
from fastsum.text.rows import column_sums, even_rows, take_tokens

THEMES, WORDS, SAMPLE, ROUNDS = 50, 10_000, 50_000, 8
_SCALE = 1 << 16  # affinities are whole numbers, so that their sums do not depend on the order of adding
_CHUNK = 1 << 12
_ROWS_A_CALL = 1 << 18
_ONES = np.empty(0, np.int32)


class Themes:
    """Spherical k-means on the commonest words of a sample. Word w in theme z is the feature z · words + w."""

    def __init__(self, corpus: Corpus, sample: Int64s, seed: int) -> None:
        self._tokens = corpus.tokens
        tokens = take_tokens(corpus.tokens, sample)
        uses = np.bincount(tokens.ids, minlength=len(corpus.columns)) * (corpus.columns >= 0)
        used = np.flatnonzero(uses)
        common = used[np.argsort(-uses[used], kind="stable")[:WORDS]]
        self._columns = np.full(len(uses), -1, np.int32)
        self._columns[common] = np.arange(len(common))
        self.shape = min(THEMES, math.isqrt(len(sample))), len(common)

        posts = count_matrix(tokens, self._columns)._replace(data=_ONES)
        idf = np.log((1 + len(sample)) / column_sums(posts, len(common)))
        start = np.random.default_rng(seed).integers(self.shape[0], size=len(sample), dtype=np.int32)
        tagged = posts._replace(indices=np.repeat(start * len(common), np.diff(posts.indptr)) + posts.indices)
        for done in range(ROUNDS):
            report_progress("Clustering", done, ROUNDS)
            if done:
                map_ranges(
                    lambda a, b: self._tag(posts._replace(indptr=posts.indptr[a : b + 1]), tagged.indices),
                    len(sample),
                    _CHUNK,
                )
            centres = self.counts(tagged) * idf
            centres *= _SCALE / np.sqrt(np.einsum("zw,zw->z", centres, centres)).clip(1e-300)[:, None]
            centres *= idf
            self._affinity = centres.T.astype(np.int32, order="C")

    def _tag(self, posts: Csr, tagged: Int32s) -> None:
        tag_words(frozen(posts), read_only(self._affinity), np.empty(self.shape[0], np.int32), tagged)

    def counts(self, tagged: Csr) -> Floats:
        """How many of these posts have each word, by theme."""
        return column_sums(tagged, math.prod(self.shape)).reshape(self.shape)

    def features(self, rows: Int64s) -> Csr:
        """The common words of these posts, each in its post's theme."""

        def read(start: int, stop: int) -> tuple[Int64s, Int32s]:
            with threads(1):
                posts = count_matrix(take_tokens(self._tokens, rows[start:stop]), self._columns)
            self._tag(posts._replace(data=_ONES), posts.indices)
            return np.diff(posts.indptr), posts.indices

        lengths, indices = zip(*map_ranges(read, len(rows), _CHUNK), strict=True)
        return Csr(np.cumsum(np.concatenate([[0], *lengths])), np.concatenate(indices), _ONES)
