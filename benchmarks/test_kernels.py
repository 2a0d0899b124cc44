"""The batch kernels beside their plain-Python references, on the first 20,000 posts."""

import heapq

import numba
import numpy as np
import pytest

import fastsum
from fastsum import kernels
from fastsum.corpus.copies import first_copies
from fastsum.corpus.documents import Documents
from fastsum.methods.assign import assign_posts
from fastsum.reference import greedy, scores, text
from fastsum.text.tokenizer import Tokenizer


@pytest.fixture(scope="session")
def texts(posts):
    return posts["text"][:20_000]


@pytest.fixture(scope="session")
def rows(texts):
    matrix, _ = fastsum.vectorize(texts.to_pylist())
    lists = matrix.tolil()
    return matrix, [dict(zip(*row, strict=True)) for row in zip(lists.rows, lists.data, strict=True)]


def test_tokenizer(race, texts):
    strings = texts.to_pylist()
    assert len(race(lambda: Tokenizer().encode(texts), reference=lambda: list(map(text.tokenize, strings))).ids)


def test_copies(race, texts):
    tokens, words = Tokenizer().encode(texts), list(map(text.tokenize, texts.to_pylist()))
    assert len(race(lambda: first_copies(tokens), reference=lambda: text.first_copies(words))) == len(texts)


@pytest.mark.parametrize("saturation", [0.0, 0.5])
def test_lazy_greedy(race, rows, saturation):
    matrix, dicts = rows
    weights, curve = scores.entropy_weights(dicts, matrix.shape[1]), [saturation**n for n in range(401)]
    picks = race(
        lambda: fastsum.select(matrix, 400, word_weights=weights, saturation=saturation),
        reference=lambda: greedy.lazy_greedy(dicts, 400, weights, curve=curve),
    )
    assert len(picks.rows) == 400


def test_assign(race, texts, rows):
    corpus, picks = Documents.of([texts]), np.arange(10)
    assert len(race(lambda: assign_posts(corpus, picks), reference=lambda: scores.cosines(rows[1], picks)))


@numba.njit
def heap_sort(keys):
    heap = kernels.new_heap(len(keys))
    for item, key in enumerate(keys):
        kernels.heap_push(heap, key, item)
    return [kernels.heap_pop(heap) for _ in keys]


def test_heap(race):
    def with_heapq():
        heap = []
        for item, key in enumerate(keys.tolist()):
            heapq.heappush(heap, (-key, item))
        return [heapq.heappop(heap)[1] for _ in range(len(keys))]

    keys = np.random.default_rng(0).random(100_000)
    assert race(lambda: heap_sort(keys), reference=with_heapq)[0] == keys.argmax()
