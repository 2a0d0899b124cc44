"""A vector for each word, from the company that it keeps in the posts, and how coherent that company is."""

import numpy as np

from fastsum._util.arrays import Array
from fastsum.kernels.sparse import Csr
from fastsum.topic_model.products import floats, product, unit_rows

_PASSES = 4
_MIN_COHERENCE = 0.05
_MAX_COHERENCE = 2


def _orthonormal(vectors: Array) -> tuple[Array, Array]:
    """Return the left singular vectors of a tall matrix, and its singular values."""
    squares, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    values = np.sqrt(squares.clip(1e-8 * squares[-1] + 1e-30))
    return vectors @ floats(axes / values), floats(values)


def word_vectors(posts: Csr, words: Csr, dimensions: int, rng: np.random.Generator) -> Array:
    """Return unit vectors U·S, from the SVD of how much more often than chance two words share a post.

    `posts` is of ones, and `words` is its transpose. A post weighs 1/√(words − 1), and each word's row and column are
    divided by the square root of its sum plus the mean sum. The matrix is never formed: subspace iteration needs only
    its products, which are linear in the posts' words.
    """
    sizes = np.diff(posts.indptr)
    weights = floats(1 / np.sqrt((sizes - 1).clip(1)))[:, None]
    diagonal, sums = np.hsplit(product(words, np.column_stack([weights, weights[:, 0] * (sizes - 1)])), 2)
    scale = 1 / np.sqrt(sums + sums.mean() + 1e-6)
    shares = sums / (sums.sum() + 1e-6)
    vectors = rng.random((len(sums), min(dimensions, len(sums))), np.float32) - np.float32(0.5)
    for done in range(1, _PASSES + 1):
        vectors *= scale
        in_posts = product(posts, vectors)
        in_posts *= weights
        result = product(words, in_posts)
        result -= shares * (sums.T @ vectors)  # chance
        vectors *= diagonal
        result -= vectors  # no word keeps itself company
        result *= scale
        vectors = result
        if done % 2 == 0:
            vectors, values = _orthonormal(vectors)
    return unit_rows(vectors * np.sqrt(values))  # after two passes, `values` are the squares


def coherences(posts: Csr, words: Csr, vectors: Array, idf: Array) -> Array:
    """Return how alike the posts that have each word are, apart from that word. The median over all uses is 1.

    It is the length of their mean vector, less what chance gives. Chatter and search terms turn up anywhere, so it is
    low for them.
    """
    having = floats(np.diff(words.indptr))
    weighted = vectors * np.sqrt(idf)[:, None]
    weighted -= having @ weighted / having.sum()
    in_posts = product(posts, weighted)
    scale = 1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", in_posts, in_posts)), 1e-6)[:, None]
    in_posts *= scale
    contexts = product(words, in_posts)
    weighted *= product(words, scale)
    contexts -= weighted
    squares = np.einsum("ij,ij->i", contexts, contexts) / having**2 - 1 / having
    lengths = np.sqrt(squares.clip(_MIN_COHERENCE**2))
    order = np.argsort(lengths)
    middle = np.searchsorted(np.cumsum(having[order]), having.sum() / 2)
    median = lengths[order[middle]]
    return floats(np.minimum(lengths / median, _MAX_COHERENCE))
