"""Which pick stands for each post."""

import numpy as np

from fastsum.arrays import Int32s, Int64s
from fastsum.kernels.nearest import nearest_picks
from fastsum.kernels.sparse import Csr, frozen
from fastsum.parallel import map_ranges
from fastsum.text.corpus import CHUNK_POSTS, Corpus
from fastsum.text.rows import row_of_entries

PICKS_A_WORD = 32


def _picks_by_word(corpus: Corpus, rows: Int64s) -> Csr:
    """The picks' unit TF-IDF vectors, transposed. A word lists only the picks in which it weighs most."""
    vectors = corpus.vectors(rows)
    pick, weights = row_of_entries(vectors.indptr), vectors.data
    order = np.lexsort((-weights, vectors.indices))
    postings = np.bincount(vectors.indices, minlength=corpus.width)
    order = order[np.arange(len(order)) - np.repeat(np.cumsum(postings) - postings, postings) < PICKS_A_WORD]
    indptr = np.concatenate([[0], np.cumsum(postings.clip(max=PICKS_A_WORD))])
    return Csr(indptr, pick[order].astype(np.int32), weights[order])


def assign_posts(corpus: Corpus, rows: Int64s) -> Int32s:
    """For each post, the position in `rows` of its nearest pick, or -1. A pick stands for itself and its copies."""

    def find(start: int, stop: int) -> None:
        originals = start + np.flatnonzero(first[start:stop] == np.arange(start, stop, dtype=np.int32))
        found = np.empty(len(originals), np.int32)
        nearest_picks(frozen(corpus.counts(originals)), idf, picks, np.zeros(len(rows)), found)
        nearest[originals] = found

    idf, picks = corpus.idf, _picks_by_word(corpus, rows)
    first, nearest = corpus.first_copies, np.empty(len(corpus), np.int32)
    map_ranges(find, len(corpus), CHUNK_POSTS)
    originals, first_turns = np.unique(first[rows], return_index=True)
    worded = corpus.lengths[originals] > 0
    nearest[originals[worded]] = first_turns[worded]
    nearest = nearest.take(first)
    nearest[rows] = np.arange(len(rows))
    return nearest
