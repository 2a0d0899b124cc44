"""Find the topics of a sample. docs/topics.md explains the steps."""

from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum._util.progress import report_progress
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.tf_idf import SIMILAR_COSINE, tf_idf
from fastsum.kernels.rows import row_of_entries, take_rows
from fastsum.kernels.sparse import Tokens
from fastsum.topic_model.clustering import Tree, k_means, label_sums
from fastsum.topic_model.products import floats, unit_rows
from fastsum.topic_model.space import Space
from fastsum.topic_model.table import Table
from fastsum.topic_model.terms import Terms

_TEXTS_A_CLUSTER, _KEY_WORDS = 100, 10
_DENSE_ROUNDS, _SPARSE_ROUNDS, _ENCODER_ROUNDS = 2, 2, 8
_FEWEST_TO_CHOOSE_FROM, _PASSABLE = 6, 0.7


class Fit(NamedTuple):
    table: Table
    columns: Int32s  # each term's row of the table, or -1
    topics: Int32s  # each column's topic, or -1 for chatter; and a last -1, so that no column gives no topic
    least: float  # the lowest score that counts
    labels: Int32s  # each text's topic, or -1
    closeness: Array  # each text's cosine with its topic, by meaning
    salience: Array  # each stem's worth as a key word


def usual_count(texts: int) -> int:
    """How many topics to make where the posts suggest no number: 8 for 1,000 texts, and at most 20."""
    return int(np.clip(round(np.sqrt(texts) / 4), 2, 20))


def _without_chatter(space: Space, labels: Int32s, count: int, least: int) -> Int64s:
    """The clusters whose posts have enough of their key words, or nearly enough if that makes up `least` of them.

    Σ p · ln(p / q) over the best words, divided by ln(1 / the cluster's share), is about how many of them a post has.
    A word counts by its coherence squared.
    """
    sizes, having = space.sizes(labels, count), space.having(labels, count)
    shares, usual = having / sizes.clip(1e-9), having.sum(axis=1, keepdims=True) / sizes.sum()
    scores = shares * np.log((shares / usual.clip(1e-9)).clip(1)) * np.square(space.coherence)[:, None]
    best = np.partition(floats(scores.T), -min(_KEY_WORDS, len(scores)))[:, -_KEY_WORDS:]
    words = np.where(sizes > 0, best.sum(axis=1) / np.log(sizes.sum() / sizes.clip(1e-9)).clip(1e-9), -1)
    clear, passable = (int((words >= share * space.settings.chatter).sum()) for share in (1, _PASSABLE))
    kept = max(clear, min(least, passable), 1)
    return np.sort(np.argsort(-words, kind="stable")[:kept])


def _clusters(space: Space, count: int, encoded: Array | None, rng: np.random.Generator) -> tuple[Int32s, Array]:
    """Each text's cluster, and the products of the clusters' summed vectors."""
    if encoded is None:
        labels = k_means(space.dense, space.weights, count, _DENSE_ROUNDS, rng)
        for _ in range(_SPARSE_ROUNDS):
            labels = space.label(space.table(labels, count), -np.inf)
        return labels, space.gram(labels, count)
    weights, labels = space.weights[: len(encoded)] + 1e-9, np.full(len(space.weights), -1, np.int32)
    vectors = unit_rows(floats(encoded - np.average(encoded, 0, weights)))
    labels[: len(vectors)] = k_means(vectors, weights, count, _ENCODER_ROUNDS, rng)
    sums = label_sums(vectors, labels[: len(vectors)], weights, count)
    return labels, sums @ sums.T


def fit_topics(
    terms: Terms, weights: Floats, k: int | None, seed: int, stress: Array | None = None, encoded: Array | None = None
) -> Fit | None:
    """Find up to `k` topics among the texts that have a weight, or None if they share too few words.

    `stress` scales each stem. `encoded` has a vector for each of the first texts, by which those are grouped instead.
    """
    settings, rng, texts = terms.settings, np.random.default_rng(seed), int(np.count_nonzero(weights))
    wanted = k
    if k and (k == 1 or stress is not None):  # one topic would be all posts, and what stands out need not be related
        wanted = max(2 * k, _FEWEST_TO_CHOOSE_FROM)
    report_progress("Finding topics", 0, 3)
    if (space := Space.learn(terms, weights, wanted or 2 * usual_count(texts), stress, rng)) is None:
        return None

    report_progress("Finding topics", 1, 3)
    count = max(2 * (wanted or usual_count(texts)), min(settings.clusters, texts // _TEXTS_A_CLUSTER))
    count = min(count, int(np.count_nonzero(space.weights)))
    clusters, gram = _clusters(space, count, encoded, rng)

    report_progress("Finding topics", 2, 3)
    real = _without_chatter(space, clusters, count, least=wanted or 2)
    gram, merged = gram[np.ix_(real, real)], np.full(count + 1, -1, np.int32)
    k = k or Tree.of(gram).natural_count(usual_count(texts))
    groups = Tree.of(gram, settings.related).cut(wanted or k)  # of more than k, the largest will be the topics
    count = int(groups.max()) + 1
    merged[:-1], merged[real] = count, groups  # chatter is no topic, but competes for posts as one more
    labels = merged[clusters]
    for _ in range(settings.rounds if encoded is None else 1):
        labels = space.label(table := space.table(labels, count + 1), settings.least_score)

    topics, kept = (
        np.full(count + 2, -1, np.int32),
        np.argsort(-space.sizes(labels, count + 1)[:count], kind="stable")[:k],
    )
    topics[kept] = np.arange(len(kept))
    labels = topics[labels]
    centres = unit_rows(label_sums(space.dense, labels + 1, space.weights, len(kept) + 1))
    closeness = np.einsum("ij,ij->i", space.dense, centres[labels + 1])
    return Fit(table, space.columns, topics, settings.least_score, labels, closeness, space.salience)


def fit_to_posts(terms: Terms, picks: Int64s, stress: Array | None = None) -> Fit:
    """Make each of these texts a topic of its own, for the posts that are similar to it by the cosine of TF-IDF."""
    columns = np.arange(terms.count, dtype=np.int32)
    columns[terms.width :] = -1
    idf = np.log((len(terms) + 1) / terms.having(np.ones(len(terms)))[: terms.width])
    vectors = tf_idf(count_matrix(Tokens(*take_rows(terms.matrix, picks)[:2]), columns), idf, unit=True)
    values = np.zeros((terms.width, len(picks)), np.float32)
    values[vectors.indices, row_of_entries(vectors.indptr)] = vectors.data * idf[vectors.indices]
    table, topics = Table.of(values, idf, np.zeros(len(picks))), np.append(np.arange(len(picks)), -1).astype(np.int32)
    labels = table.label(Tokens(terms.matrix.indptr, terms.matrix.indices), columns, SIMILAR_COSINE)
    leaders = np.full(len(terms), -1, np.int32)
    leaders[terms.families[picks]] = topics[:-1]
    labels = np.where(leaders[terms.families] >= 0, leaders[terms.families], labels)
    salience = np.ones(terms.width) if stress is None else stress
    return Fit(table, columns, topics, SIMILAR_COSINE, labels, np.ones(len(terms)), salience)
