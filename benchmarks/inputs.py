"""Posts of shapes that nothing was tuned on. Each maker takes the number of posts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import fastsum


def _with_texts(n, texts):
    return fastsum.datasets.generate(n).set_column(1, "text", texts.cast(pa.string()))


def _zipf_posts(n, words, lengths, separator):
    rng = np.random.default_rng(0)
    offsets = np.cumsum([0, *rng.integers(*lengths, n)])
    ranks = (len(words) ** rng.random(offsets[-1])).astype(int) - 1
    posts = pa.LargeListArray.from_arrays(offsets, pa.array(words).take(ranks))
    return _with_texts(n, pc.binary_join(posts, separator))


def _words(alphabet, lengths, count):
    rng = np.random.default_rng(1)
    letters = (len(alphabet) * rng.random((count, lengths[1])) ** 2).astype(int).tolist()
    return ["".join(alphabet[i] for i in row[: rng.integers(*lengths)]) for row in letters]


def chinese(n):
    words = _words([chr(0x4E00 + 5 * i) for i in range(4000)], (1, 4), 60_000)
    return _zipf_posts(n, [*"的，。", *words], (3, 40), "")


def no_copies(n):
    return _zipf_posts(n, _words("etaoinshrdlucmfwypvbgk", (3, 10), 300_000), (8, 30), " ")


def long_texts(n):
    """A tenth as many posts, of about 250 words each."""
    return _zipf_posts(n // 10, _words("etaoinshrdlucmfwypvbgk", (3, 10), 300_000), (20, 480), " ")


def all_copies(n):
    return _with_texts(n, pa.repeat("The same short post about the very same thing, over and over again", n))


SHAPES = {"generated": fastsum.datasets.generate} | {
    f.__name__: f for f in (chinese, no_copies, long_texts, all_copies)
}
