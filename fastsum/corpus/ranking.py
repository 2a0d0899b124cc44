"""The first few posts in some order: by their likeness to a text, or by a column."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Floats, Int32s, Int64s, even_rows, read_only
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.documents import Documents, renumber_in_place
from fastsum.corpus.hashing import frozen_tokens
from fastsum.corpus.row_set import merge_parts
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.corpus.word_forms import matching_words
from fastsum.io.columns import numbers, strings
from fastsum.kernels.sparse import Tokens
from fastsum.text.tokenizer import Tokenizer

SAMPLE_POSTS = 20_000  # that weigh the words
_LAST = -np.iinfo(np.int64).max
_SCORE_STEPS = 10**9  # cosines that differ only by rounding are equal

Key: TypeAlias = Callable[[Shard, Int64s], Int64s]
"""Gives a number for each of some rising rows of a shard, and the highest comes first. It must pickle."""


@kernel
def score_cosines(
    tokens: Tokens, rows: Int64s, terms: Int32s, idf: Floats, products: Floats, counts: Int32s, cosines: Floats
) -> None:
    """Write the cosine between a query and the TF-IDF vector of each of these rows.

    By word, `terms` has the number that it shares with its other forms, and `products` that term's `idf` times its
    weight in the query's unit vector. `counts` is zeros, one a word. Linear in the rows' words. Threads need their own
    `counts` and `cosines`.
    """
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        start = np.uint64(tokens.indptr[row])
        stop = np.uint64(tokens.indptr[row + np.uint64(1)])
        product = 0.0
        for at in range(start, stop):
            product += products[np.uint32(tokens.ids[at])]
        cosines[place] = 0.0
        if product > 0:
            square = 0.0
            for at in range(start, stop):
                term = np.uint32(terms[np.uint32(tokens.ids[at])])
                square += idf[term] * idf[term] * (2 * counts[term] + 1)  # the first n odd numbers add up to n²
                counts[term] += 1
            for at in range(start, stop):
                counts[np.uint32(terms[np.uint32(tokens.ids[at])])] = 0
            cosines[place] = product / np.sqrt(square)


def _sampled_idf(corpus: Corpus) -> tuple[Floats, float]:
    """Return each word's idf in a sample, which is 0 for a stop word, and that of a word which the sample lacks."""
    tokens = corpus.tokens(even_rows(len(corpus), SAMPLE_POSTS))
    sampled_words = renumber_in_place(tokens, len(corpus.words))
    sample = Documents(tokens, corpus.words.take(sampled_words))
    highest = float(np.log(1 + len(sample)))
    idf = np.full(len(corpus.words), highest)
    idf[sampled_words] = np.append(sample.idf, 0)[sample.columns]
    return idf, highest


@dataclass(frozen=True)
class Likeness:
    """A `Key`: the cosine between a post's TF-IDF vector and a text's, in which the forms of a word count as one."""

    terms: Int32s
    idf: Floats
    products: Floats

    @classmethod
    def of(cls, corpus: Corpus, text: str) -> Self:
        word_idf, highest = corpus.memo("sampled idf", lambda: _sampled_idf(corpus))
        tokenizer = Tokenizer()
        counts = np.bincount(tokenizer.encode(strings([text])).ids)
        terms = np.arange(len(word_idf), dtype=np.int32)
        idf = word_idf.copy()
        weights = np.zeros(len(idf))  # by term
        unknown_square = 0.0  # of the words that no post has
        for word, count in zip(tokenizer.words().to_pylist(), counts.tolist(), strict=True):
            if not word_idf[matching_words(corpus, word, exact=True)].all():
                continue  # a stop word
            forms = matching_words(corpus, word)
            forms = forms[word_idf[forms] > 0]
            if len(forms):
                term = int(terms[forms[0]])
                terms[forms] = term
                idf[term] = word_idf[forms].min()  # that of the commonest form
                weights[term] += count * idf[term]
            else:
                unknown_square += (count * highest) ** 2
        length = np.sqrt(unknown_square + np.square(weights).sum())
        weights *= idf
        weights /= length or 1
        return cls(terms, idf, products=weights[terms])

    def is_empty(self) -> bool:
        """Return whether no post shares a word with the text, stop words aside."""
        return not self.products.any()

    def __call__(self, shard: Shard, rows: Int64s) -> Int64s:
        cosines = np.empty(len(rows))
        counts = np.zeros(len(self.terms), np.int32)
        score_cosines(
            tokens=frozen_tokens(shard.tokens),
            rows=read_only(rows),
            terms=self.terms,
            idf=self.idf,
            products=self.products,
            counts=counts,
            cosines=cosines,
        )
        return (cosines * _SCORE_STEPS + 0.5).astype(np.int64)


def as_cosines(keys: Int64s) -> Floats:
    """Return the cosines for which the keys of a `Likeness` stand."""
    return keys / _SCORE_STEPS


def column_key(name: str, shard: Shard, rows: Int64s) -> Int64s:
    """Return a column's values as keys. Given its name, this is a `Key`, by which posts without a value come last."""
    return numbers(shard.column(name), _LAST)[rows]


class Ranked(NamedTuple):
    rows: Int64s
    keys: Int64s


def _first(k: int, posts: Ranked) -> Ranked:
    """Return the `k` posts of highest key in order. Equal keys must be by rising row, and stay so."""
    if len(posts.keys) > k:
        lowest = np.partition(posts.keys, -k)[-k]
        above = np.flatnonzero(posts.keys > lowest)
        chosen = np.append(above, np.flatnonzero(posts.keys == lowest)[: k - len(above)])
        posts = Ranked(posts.rows[chosen], posts.keys[chosen])
    order = np.argsort(-posts.keys, kind="stable")
    return Ranked(posts.rows[order], posts.keys[order])


def _first_in_shard(k: int, key: Key, shard: Shard, rows: Int64s) -> Ranked:
    found = _first(k, Ranked(rows, key(shard, rows)))
    return Ranked(found.rows + shard.start, found.keys)


def first_posts(scope: Scope, key: Key, k: int) -> Ranked:
    """Return the `k` posts of highest key, highest first, and among equals the earliest rows."""
    nothing = Ranked(np.empty(0, np.int64), np.empty(0, np.int64))
    if k == 0:
        return nothing
    return merge_parts(scope.map(partial(_first_in_shard, k, key)), nothing, partial(_first, k))
