"""Posts and vectors for the stream's tests."""

import numpy as np
import pyarrow as pa

from fastsum.kernels.sparse import Csr

START = 1_600_000_000  # seconds since 1970
TOPICS = [
    "river flood warning bridge",
    "goal striker penalty keeper",
    "vote ballot senate poll",
    "rocket orbit launch pad",
]


def random_vectors(seed, count, words, longest=5, shortest=0):
    """Dicts with float32 values that hardly ever tie."""
    rng = np.random.default_rng(seed)
    rows = (np.unique(rng.integers(words, size=rng.integers(shortest, longest + 1))) for _ in range(count))
    return [{int(word): float(np.float32(rng.uniform(0.2, 4))) for word in row} for row in rows]


def to_csr(vectors):
    indptr = np.cumsum([0, *map(len, vectors)])
    words = np.array([word for vector in vectors for word in vector], np.int32)
    return Csr(indptr, words, np.array([value for vector in vectors for value in vector.values()], np.float32))


def row_of(matrix, row):
    at = slice(*matrix.indptr[row : row + 2])
    return dict(zip(matrix.indices[at].tolist(), matrix.data[at].tolist(), strict=True))


def topic_texts(count, topics=TOPICS, first=0):
    """Posts that go round the topics, each with a word of its own."""
    return [f"{topics[i % len(topics)]} word{i}" for i in range(first, first + count)]


def dated(texts, seconds):
    """Posts at these seconds after `START`. None is no time."""
    times = [None if second is None else (START + int(second)) * 1_000_000 for second in seconds]
    return pa.table({"text": texts, "created_at": pa.array(times, pa.timestamp("us", "UTC"))})


def same_state(stream, other, apart_from=None):
    ours, theirs = stream._engine.state(), other._engine.state()
    ours.pop(apart_from, None)
    for part, values in ours.items():
        for name, value in values.items():
            if isinstance(value, pa.Table):
                assert value.equals(theirs[part][name]), (part, name)
            else:
                np.testing.assert_array_equal(value, theirs[part][name], f"{part} {name}")
    return stream._engine.settings == other._engine.settings
