"""A stream beside river and MiniBatchKMeans, which get ready-made vectors, and its kernels beside their references."""

from collections import Counter

import numpy as np
import pytest
from river.cluster import TextClust
from sklearn.cluster import MiniBatchKMeans
from sklearn.feature_extraction.text import TfidfTransformer

import fastsum
from benchmarks.conftest import seconds
from fastsum.clusters.focus_sets import MAX_FOCUS_POSTS, REMAINDER_WORDS, PartList, condense_cells, find_cells
from fastsum.clusters.live import LiveClusters
from fastsum.corpus.documents import Documents
from fastsum.corpus.live_vocabulary import Vocabulary
from fastsum.corpus.tf_idf import tf_idf
from fastsum.events.log import EventLog
from fastsum.events.rules import RULES
from fastsum.kernels import Rules
from fastsum.methods.tcv_rank import rank_focus_posts
from fastsum.reference import events, pyramid, tcv, tcv_rank, text

BATCH, RIVER_POSTS, KMEANS_POSTS, KMEANS_BATCH, REFERENCE_POSTS = 50_000, 10_000, 200_000, 4096, 1000


def ingest(posts):
    stream = fastsum.Stream()
    for start in range(0, len(posts), BATCH):
        stream.update(posts.slice(start, BATCH))
    stream.summary()
    return stream


def river_seconds(posts):
    sample = posts["text"][:RIVER_POSTS].to_pylist()
    kept = set(fastsum.vectorize(sample)[1])
    bags, model = [Counter(filter(kept.__contains__, text.tokenize(post))) for post in sample], TextClust(auto_r=True)
    return seconds(lambda: list(map(model.learn_one, bags))) * len(posts) / len(bags)


def kmeans_seconds(posts):
    vectors = TfidfTransformer().fit_transform(fastsum.vectorize(posts[-KMEANS_POSTS:])[0]).astype(np.float32)
    batches = [vectors[start : start + KMEANS_BATCH] for start in range(0, vectors.shape[0], KMEANS_BATCH)]
    model = MiniBatchKMeans(150, n_init=1, random_state=0).partial_fit(batches[0])
    return seconds(lambda: list(map(model.partial_fit, batches))) * len(posts) / vectors.shape[0]


def test_ingest(race, posts):
    stream = race(lambda: ingest(posts), rounds=3, river=river_seconds(posts), minibatch_kmeans=kmeans_seconds(posts))
    assert len(stream) == len(posts)


def test_range_summary(race, posts):
    stream, (since, until) = ingest(posts), (posts["created_at"][len(posts) * n // 4].as_py() for n in (1, 3))
    summary = race(
        lambda: stream.summary(since=since, until=until).to_arrow(),
        from_all_posts=lambda: fastsum.summarize(posts, since=since, until=until).to_arrow(),
    )
    assert len(summary) == 10


@pytest.fixture(scope="session")
def vectors(posts):
    """The first posts' TF-IDF vectors, as a matrix and as dicts, and how many words there are."""
    corpus = Documents.of([posts["text"][:REFERENCE_POSTS]])
    matrix = tf_idf(corpus.matrix, 1 + corpus.idf, logarithmic=True, dtype=np.float32)
    rows = (np.split(array, matrix.indptr[1:-1]) for array in matrix[1:])
    return matrix, [dict(zip(a.tolist(), b.tolist(), strict=True)) for a, b in zip(*rows, strict=True)], corpus.width


def test_clustering(race, vectors):
    (matrix, dicts, words), ones = vectors, np.ones(len(vectors[1]))
    ids = race(
        lambda: LiveClusters(Rules(30)).add(matrix, words, ones, ones),
        reference=lambda: list(map(tcv.Clusters(30).add, dicts)),
    )
    assert len(ids) == len(dicts)


def test_focus_sets(race, vectors):
    (matrix, dicts, words), rows = vectors, np.arange(len(vectors[1]))
    parts, plain = PartList(matrix), [pyramid.Part(row, vector) for row, vector in enumerate(dicts)]
    parts.records["n"], parts.records["weight"], parts.records["row"] = 1, 1, rows
    cells = find_cells(parts, rows, 0 * rows, 0 * rows)
    kept = race(
        lambda: condense_cells(parts, cells, np.array([MAX_FOCUS_POSTS]), words),
        reference=lambda: pyramid.condense(plain, MAX_FOCUS_POSTS, REMAINDER_WORDS),
    )
    assert kept.records["n"].sum() == len(dicts)


def test_tcv_rank(race, vectors):
    matrix, dicts, _ = vectors
    rows = np.flatnonzero(np.diff(matrix.indptr))[:500]
    picks = race(
        lambda: rank_focus_posts(matrix, rows, rows % 20, np.ones(len(rows)), 10),
        reference=lambda: tcv_rank.tcv_rank([dicts[row] for row in rows], list(rows % 20), [1] * len(rows), 10),
    )
    assert len(picks.rows) == 10


def test_story_detector(race, posts):
    def watch():
        log = EventLog((size,))
        for batch in batches:
            log.update(batch)
        return log

    size, batches, plain = 600_000_000, list(Vocabulary().batches(posts[:20_000])), []
    for batch in batches:
        names = np.array(batch.words.to_pylist())
        words = (map(list, np.split(names[rows[1]], rows.indptr[1:-1])) for rows in (batch.tokens, batch.matrix))
        plain += map(events.Post, batch.times.tolist(), *words, batch.posts["user"].to_pylist())
    log = race(watch, reference=lambda: events.burst_events(plain, size, RULES))
    assert log.volumes.between(size, None, None).posts.sum() == len(plain)
