"""Put each post in the theme that suits it best, and number its words within that theme."""

import numpy as np

from fastsum.arrays import Int32s
from fastsum.kernels.jit import kernel
from fastsum.kernels.sparse import Csr


@kernel
def tag_words(posts: Csr, affinity: Int32s, sums: Int32s, tagged: Int32s) -> None:
    """Write z · words + w to `tagged` for each stored word w, where z maximizes Σ affinity[w, z] over the post's words.

    `affinity` has shape (words, themes), and the lowest theme wins a tie. `tagged` lines up with `posts.indices`, and
    `sums` is scratch, one a theme. Costs entries × themes. Threads may take separate posts, each with its own `sums`.
    """
    words, themes = affinity.shape
    for post in range(len(posts.indptr) - 1):
        start, stop = np.uint64(posts.indptr[post]), np.uint64(posts.indptr[post + 1])
        for theme in range(themes):
            sums[theme] = 0
        for at in range(start, stop):
            word = np.uint32(posts.indices[at])
            for theme in range(themes):
                sums[theme] += affinity[word, theme]
        best, highest = 0, sums[0]
        for theme in range(themes):
            if sums[theme] > highest:
                best, highest = theme, sums[theme]
        for at in range(start, stop):
            tagged[at] = best * words + posts.indices[at]
