"""Which pick stands for each post."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Floats, Int32s, Int64s, distinct, even_rows
from fastsum._util.parallel import map_ranges
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.documents import CHUNK_POSTS, Documents, renumbered
from fastsum.corpus.hashing import text_hashes
from fastsum.corpus.sample import Lookup
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.kernels.rows import row_of_entries, take_tokens
from fastsum.kernels.sparse import Csr, entry, frozen
from fastsum.text.stop_words import StopWords

LEAST_COSINE = 0.05  # for sorting posts by their nearest pick; counting them takes a higher one
KEY_WORDS = 4
PICKS_A_WORD = 32
SAMPLE_POSTS = 1 << 20  # that weigh the words, beside the picks


@kernel
def nearest_picks(posts: Csr, idf: Floats, picks: Csr, least: float, scores: Floats, nearest: Int32s) -> None:
    """Write to `nearest[t]` the first pick of highest cosine with post t, or -1 if all are below `least`.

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
        nearest[post] = best if best_score >= least * np.sqrt(square) else -1
        if len(scores) <= 1024:
            scores.fill(0.0)
        else:
            for at in range(start, stop):
                word = np.uint32(posts.indices[at])
                for posting in range(np.uint64(picks.indptr[word]), np.uint64(picks.indptr[word + 1])):
                    scores[np.uint32(picks.indices[posting])] = 0.0


def _picks_by_word(corpus: Documents, rows: Int64s) -> Csr:
    """The picks' unit TF-IDF vectors, transposed. For speed, a word lists only the picks that weigh it most."""
    vectors = corpus.vectors(rows)
    pick, weights = row_of_entries(vectors.indptr), vectors.data
    order = np.lexsort((-weights, vectors.indices))
    postings = np.bincount(vectors.indices, minlength=corpus.width)
    order = order[np.arange(len(order)) - np.repeat(np.cumsum(postings) - postings, postings) < PICKS_A_WORD]
    indptr = np.concatenate([[0], np.cumsum(postings.clip(max=PICKS_A_WORD))])
    return Csr(indptr, pick[order].astype(np.int32), weights[order])


def assign_posts(corpus: Documents, rows: Int64s, least: float = LEAST_COSINE) -> Int32s:
    """For each post, the position in `rows` of its nearest pick, or -1. A pick stands for itself and its copies."""

    def find(start: int, stop: int) -> None:
        originals = start + np.flatnonzero(first[start:stop] == np.arange(start, stop, dtype=np.int32))
        found = np.empty(len(originals), np.int32)
        nearest_picks(frozen(corpus.counts(originals)), idf, picks, least, np.zeros(len(rows)), found)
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


@dataclass(frozen=True)
class _Nearest:
    """For `Scope.map`: `assign_posts` with the word weights of a sample. Words that it lacks share a last column."""

    columns: Int32s
    idf: Floats
    picks: Csr
    hashes: Lookup
    least: float

    def __call__(self, shard: Shard, rows: Int64s) -> Int32s:
        posts, found = frozen(count_matrix(shard.tokens_of(rows), self.columns)), np.empty(len(rows), np.int32)
        nearest_picks(posts, self.idf, self.picks, self.least, np.zeros(len(self.hashes.known)), found)
        copies = self.hashes.positions(hashes := shard.hashes[rows])
        return np.where((copies >= 0) & (hashes != 0), copies, found)


def assign_scope(scope: Scope, stop_words: StopWords, picks: Int64s, least: float) -> tuple[Int32s, list[list[str]]]:
    """`assign_posts` and `heaviest_words` for the picks at these places, with only a sample of the posts in memory."""
    places = distinct(np.concatenate([even_rows(len(scope), SAMPLE_POSTS), picks]))
    corpus, own = scope.corpus, np.searchsorted(places, picks)
    numbers = renumbered(tokens := corpus.tokens(scope.rows_at(places)), len(corpus.words))
    sample = Documents(tokens, corpus.words.take(numbers), stop_words)
    if len(places) == len(scope):
        return assign_posts(sample, own, least), heaviest_words(sample, own)
    columns, by_word = np.full(len(corpus.words), sample.width, np.int32), _picks_by_word(sample, own)
    columns[numbers] = sample.columns
    by_word = by_word._replace(indptr=np.append(by_word.indptr, by_word.indptr[-1]))
    hashes = Lookup.of(text_hashes(take_tokens(tokens, own), corpus.word_hashes[numbers]))
    assign = _Nearest(columns, np.append(sample.idf, np.log(1 + len(sample))), by_word, hashes, least)
    words = heaviest_words(sample, own)
    del sample, tokens
    nearest = scope.gather(assign, np.int32, "Counting")
    nearest[picks] = np.arange(len(picks))
    return nearest, words


def heaviest_words(corpus: Documents, rows: Int64s) -> list[list[str]]:
    """Each of these posts' words that many posts have, but far from all: those of highest p · ln(1/p)."""
    counts = corpus.counts(rows)
    idf, posts = corpus.idf[counts.indices], row_of_entries(counts.indptr)
    order = np.lexsort((-idf * np.exp(-idf), posts))
    order = order[np.arange(len(order)) - counts.indptr[posts] < KEY_WORDS]
    words = iter(corpus.vocabulary.take(counts.indices[order]).to_pylist())
    return [list(islice(words, size)) for size in np.diff(counts.indptr).clip(max=KEY_WORDS).tolist()]
