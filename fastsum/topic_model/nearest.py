"""Label posts by what they are most like: a topic, or a single post. No search describes such a label."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.lookup import positions
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.corpus.tf_idf import SIMILAR_COSINE, tf_idf
from fastsum.kernels.rows import row_of_entries, take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.topic_model.clustering import label_sums, merge_down
from fastsum.topic_model.space import Space
from fastsum.topic_model.subjects import Fit
from fastsum.topic_model.table import Table
from fastsum.topic_model.terms import Terms


class Nearest(NamedTuple):
    """A table of scores, with hashes in place of its words so that it can label any posts."""

    table: Table
    min_score: float
    words: Int64s
    rows: Int32s  # each word's row of the table, and a last -1
    labels: Array  # each column's label, and a last -1

    @classmethod
    def of(cls, terms: Terms, table: Table, *, min_score: float, rows: Int32s, count: int) -> Self:
        """`rows` has each stem's row of the table, or -1. The first `count` columns are the labels."""
        word_rows = np.append(rows[: terms.stem_count], np.int32(-1))[terms.stem_of]
        has_row = word_rows >= 0
        return cls(
            table=table,
            min_score=min_score,
            words=terms.lexicon.corpus_hashes[terms.words[has_row]],
            rows=np.append(word_rows[has_row], np.int32(-1)),
            labels=np.append(np.arange(count), -1).astype(np.min_scalar_type(-max(count, 1))),
        )

    def _label(self, rows_of_words: Int32s, shard: Shard, rows: Int64s) -> Array:
        return self.labels[self.table.label(shard.tokens_of(rows), rows_of_words, self.min_score)]

    def label(self, scope: Scope) -> Array:
        """Return the label of each post, or -1."""
        rows_of_words = self.rows[positions(scope.corpus.word_hashes, self.words)]
        return scope.gather(partial(self._label, rows_of_words), self.labels.dtype, "Labelling")


def _k_means_from(space: Space, labels: Int32s, count: int, rounds: int) -> Int32s:
    """Run k-means from these labels of some texts. A text that is near no cluster gets -1."""
    for _ in range(rounds):
        labels = space.relabel(labels, count, min_score=space.settings.min_nearest_score)
    return labels


def group_subjects(fit: Fit, labels: Int32s, *, count: int, k: int) -> Int32s:
    """Return a group, of `k`, for each of `count` subjects. `labels` has the subject of each text, or -1."""
    if count <= k or fit.space is None:
        return np.arange(count, dtype=np.int32)
    labels = np.where(labels >= 0, labels, _k_means_from(fit.space, labels, count, rounds=1))
    vectors = fit.space.dense if fit.encoded is None else fit.encoded
    weights = fit.space.weights[: len(vectors)]
    sums = label_sums(vectors, labels[: len(vectors)] + 1, weights, count + 1)[1:]
    return merge_down(sums @ sums.T, k)


def nearest_topics(terms: Terms, fit: Fit, labels: Int32s, *, count: int) -> Nearest | None:
    """Return what gives any post the nearest of `count` topics, given the topic of each text that has one."""
    if fit.space is None or not count:
        return None
    labels = _k_means_from(fit.space, labels, count, rounds=terms.settings.nearest_rounds - 1)
    table = fit.space.table(labels, count)
    rows = fit.space.columns[: terms.stem_count]
    table.squares[rows[terms.formulas & (rows >= 0)]] = 0  # so that a post of formulas alone is near no topic
    return Nearest.of(terms, table, min_score=terms.settings.min_nearest_score, rows=rows, count=count)


def similar_posts(terms: Terms, picks: Int64s) -> tuple[Nearest, Int32s]:
    """Return what gives any post the pick that it is similar to by the cosine of TF-IDF, and each text's pick."""
    rows = np.arange(terms.term_count, dtype=np.int32)
    rows[terms.stem_count :] = -1
    idf = np.log((len(terms) + 1) / terms.sum_by_term(np.ones(len(terms)))[: terms.stem_count])
    texts = Tokens(terms.matrix.indptr, terms.matrix.indices)
    vectors = tf_idf(count_matrix(take_tokens(texts, picks), rows), idf, unit=True)
    values = np.zeros((terms.stem_count, len(picks)), np.float32)
    values[vectors.indices, row_of_entries(vectors.indptr)] = vectors.data * idf[vectors.indices]
    table = Table.of(values, idf, np.zeros(len(picks)))

    labels = table.label(texts, rows, SIMILAR_COSINE)
    by_family = np.full(len(terms), -1, np.int32)
    by_family[terms.families[picks]] = np.arange(len(picks))
    labels = np.where(by_family[terms.families] >= 0, by_family[terms.families], labels)
    return Nearest.of(terms, table, min_score=SIMILAR_COSINE, rows=rows, count=len(picks)), labels
