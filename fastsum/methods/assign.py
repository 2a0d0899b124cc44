"""Which pick stands for each post."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Floats, Int32s, Int64s, distinct, even_rows
from fastsum._util.parallel import map_ranges
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.documents import CHUNK_POSTS, Documents, renumber_in_place
from fastsum.corpus.hashing import text_hashes
from fastsum.corpus.lookup import Lookup
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.kernels.rows import row_of_entries, take_tokens
from fastsum.kernels.sparse import Csr, entry, frozen
from fastsum.text.stop_words import StopWords

MIN_COSINE = 0.05  # for sorting posts by their nearest pick; counting them takes a higher one
_KEY_WORDS = 4
_PICKS_PER_WORD = 32
_FEW_PICKS = 1024  # whose scores are cleared sooner all at once than one by one
SAMPLE_POSTS = 1 << 20  # that weigh the words, beside the picks


@step
def _clear_scores(posts: Csr, post: int, picks: Csr, scores: Floats) -> None:
    if len(scores) <= _FEW_PICKS:
        scores.fill(0.0)
        return
    for at in range(np.uint64(posts.indptr[post]), np.uint64(posts.indptr[post + 1])):
        word = np.uint32(posts.indices[at])
        for posting in range(np.uint64(picks.indptr[word]), np.uint64(picks.indptr[word + 1])):
            scores[np.uint32(picks.indices[posting])] = 0.0


@kernel
def nearest_picks(posts: Csr, idf: Floats, picks: Csr, min_cosine: float, scores: Floats, nearest: Int32s) -> None:
    """Write to `nearest[t]` the first pick of highest cosine with post t, or -1 if all are below `min_cosine`.

    Row w of `picks` holds the picks that have word w, and its weight in their unit vectors. `scores` is zeros, one for
    each pick. Linear in the postings that the posts' words have. Threads need their own outputs.
    """
    for post in range(len(nearest)):
        square = 0.0
        best = -1
        best_score = 0.0
        for at in range(np.uint64(posts.indptr[post]), np.uint64(posts.indptr[post + 1])):
            word = np.uint32(posts.indices[at])
            weight = entry(posts, at) * idf[word]
            square += weight * weight
            for posting in range(np.uint64(picks.indptr[word]), np.uint64(picks.indptr[word + 1])):
                pick = picks.indices[posting]
                score = scores[np.uint32(pick)] + weight * picks.data[posting]
                scores[np.uint32(pick)] = score
                if score > best_score or (score == best_score and pick < best):
                    best = pick
                    best_score = score
        nearest[post] = best if best_score >= min_cosine * np.sqrt(square) else -1
        _clear_scores(posts, post, picks, scores)


def _picks_by_word(documents: Documents, rows: Int64s) -> Csr:
    """Return the picks' unit TF-IDF vectors, transposed. For speed, a word lists only the picks that weigh it most."""
    vectors = documents.vectors(rows)
    order = np.lexsort((-vectors.data, vectors.indices))
    postings = np.bincount(vectors.indices, minlength=documents.width)
    ranks = np.arange(len(order)) - np.repeat(np.cumsum(postings) - postings, postings)
    order = order[ranks < _PICKS_PER_WORD]
    indptr = np.concatenate([[0], np.cumsum(postings.clip(max=_PICKS_PER_WORD))])
    picks = row_of_entries(vectors.indptr)[order].astype(np.int32)
    return Csr(indptr, picks, vectors.data[order])


def assign_posts(documents: Documents, rows: Int64s, min_cosine: float = MIN_COSINE) -> Int32s:
    """Return, for each post, the position in `rows` of its nearest pick, or -1. A pick stands for its copies."""

    def find(start: int, stop: int) -> None:
        originals = start + np.flatnonzero(first_copies[start:stop] == np.arange(start, stop, dtype=np.int32))
        found = np.empty(len(originals), np.int32)
        nearest_picks(frozen(documents.counts(originals)), idf, picks, min_cosine, np.zeros(len(rows)), found)
        nearest[originals] = found

    idf = documents.idf
    picks = _picks_by_word(documents, rows)
    first_copies = documents.first_copies
    nearest = np.empty(len(documents), np.int32)
    map_ranges(find, len(documents), CHUNK_POSTS)
    picked_texts, first_turns = np.unique(first_copies[rows], return_index=True)
    has_words = documents.lengths[picked_texts] > 0
    nearest[picked_texts[has_words]] = first_turns[has_words]
    nearest = nearest.take(first_copies)
    nearest[rows] = np.arange(len(rows))
    return nearest


@dataclass(frozen=True)
class _ShardAssigner:
    """Does `assign_posts` for a shard, with the word weights of a sample. Words that it lacks share a last column."""

    columns: Int32s
    idf: Floats
    picks: Csr
    pick_hashes: Lookup
    min_cosine: float

    def __call__(self, shard: Shard, rows: Int64s) -> Int32s:
        posts = frozen(count_matrix(shard.tokens_of(rows), self.columns))
        nearest = np.empty(len(rows), np.int32)
        nearest_picks(posts, self.idf, self.picks, self.min_cosine, np.zeros(len(self.pick_hashes.known)), nearest)
        hashes = shard.hashes[rows]
        copied = self.pick_hashes.positions(hashes)
        return np.where((copied >= 0) & (hashes != 0), copied, nearest)


def assign_scope(
    scope: Scope, stop_words: StopWords, picks: Int64s, min_cosine: float
) -> tuple[Int32s, list[list[str]]]:
    """Return `assign_posts` and `heaviest_words` for the picks at these places. Only a sample is in memory."""
    corpus = scope.corpus
    places = distinct(np.concatenate([even_rows(len(scope), SAMPLE_POSTS), picks]))
    sample_picks = np.searchsorted(places, picks)
    tokens = corpus.tokens(scope.rows_at(places))
    sample_words = renumber_in_place(tokens, len(corpus.words))
    sample = Documents(tokens, corpus.words.take(sample_words), stop_words)
    words = heaviest_words(sample, sample_picks)
    if len(places) == len(scope):
        return assign_posts(sample, sample_picks, min_cosine), words

    columns = np.full(len(corpus.words), sample.width, np.int32)
    columns[sample_words] = sample.columns
    by_word = _picks_by_word(sample, sample_picks)
    assigner = _ShardAssigner(
        columns=columns,
        idf=np.append(sample.idf, np.log(1 + len(sample))),
        picks=by_word._replace(indptr=np.append(by_word.indptr, by_word.indptr[-1])),
        pick_hashes=Lookup.of(text_hashes(take_tokens(tokens, sample_picks), corpus.word_hashes[sample_words])),
        min_cosine=min_cosine,
    )
    del sample, tokens  # they may be large, and the pass over all posts does not need them
    nearest = scope.gather(assigner, np.int32, "Counting")
    nearest[picks] = np.arange(len(picks))
    return nearest, words


def heaviest_words(documents: Documents, rows: Int64s) -> list[list[str]]:
    """Return each of these posts' words that many posts have, but far from all: those of highest p · ln(1/p)."""
    counts = documents.counts(rows)
    idf = documents.idf[counts.indices]
    posts = row_of_entries(counts.indptr)
    order = np.lexsort((-idf * np.exp(-idf), posts))
    ranks = np.arange(len(order)) - counts.indptr[posts]
    words = iter(documents.vocabulary.take(counts.indices[order[ranks < _KEY_WORDS]]).to_pylist())
    return [list(islice(words, size)) for size in np.diff(counts.indptr).clip(max=_KEY_WORDS).tolist()]
