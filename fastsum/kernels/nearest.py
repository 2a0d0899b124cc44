"""Find the pick that each post is nearest to, by the cosine of TF-IDF vectors."""

import numpy as np

from fastsum.arrays import Floats, Int32s
from fastsum.kernels.jit import kernel
from fastsum.kernels.sparse import Csr, entry

LEAST_COSINE = 0.05


@kernel
def nearest_picks(posts: Csr, idf: Floats, picks: Csr, scores: Floats, nearest: Int32s) -> None:
    """Write to `nearest[t]` the first pick of highest cosine with post t, or -1 if all are below `LEAST_COSINE`.

    Row w of `picks` holds the picks that have word w, and its weight in their unit vectors. `scores` is zeros, one a
    pick. Linear in the postings that the posts' words have. Threads need their own outputs.
    """
    for post in range(len(nearest)):
        start, stop = np.uint64(posts.indptr[post]), np.uint64(posts.indptr[post + 1])
        square, best, best_score = 0.0, -1, 0.0
        for at in range(start, stop):
            word = np.uint32(posts.indices[at])
            weight = entry(posts, at) * idf[word]
            square += weight * weight
            for posting in range(np.uint64(picks.indptr[word]), np.uint64(picks.indptr[word + 1])):
                pick = picks.indices[posting]
                score = scores[np.uint32(pick)] = scores[np.uint32(pick)] + weight * picks.data[posting]
                if score > best_score or (score == best_score and pick < best):
                    best, best_score = pick, score
        nearest[post] = best if best_score >= LEAST_COSINE * np.sqrt(square) else -1
        if len(scores) <= 1024:
            scores.fill(0.0)
        else:
            for at in range(start, stop):
                word = np.uint32(posts.indices[at])
                for posting in range(np.uint64(picks.indptr[word]), np.uint64(picks.indptr[word + 1])):
                    scores[np.uint32(picks.indices[posting])] = 0.0
