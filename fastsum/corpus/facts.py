"""The facts of a post are its numbers and negations. Its template is what is left without numbers and codes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s
from fastsum.corpus.hashing import hash_strings, text_hashes
from fastsum.io.columns import numbers
from fastsum.kernels.sparse import Tokens
from fastsum.text.fact_words import find_codes, find_negations, find_numbered, find_numbers

_MINUS_SIGN = r"\B[-−–]\p{Sc}?\d"


def count_minus_signs(texts: pa.ChunkedArray) -> Int64s:
    """Return how many negative numbers each text has, which its words do not show."""
    return numbers(pc.count_substring_regex(texts, _MINUS_SIGN))


def fact_hashes(tokens: Tokens, words: pa.Array) -> Int64s:
    """Return a hash for each post, which is equal for posts with the same numbers and negations in the same order.

    A negation is known by the next word, so "isn't safe" agrees with "is not safe", but not with "not cheap".
    """
    is_negation = find_negations(words)
    is_fact = is_negation | find_numbers(words) | find_numbered(words)
    positions = np.flatnonzero(is_fact[tokens.ids])
    indptr = np.searchsorted(positions, tokens.indptr)
    facts = tokens.ids[positions]

    # With n words, n + w stands for a negation of the word w, and 2n for a negation that ends its post.
    negations = np.flatnonzero(is_negation[facts])
    following = positions[negations] + 1
    ends_post = tokens.indptr[np.searchsorted(tokens.indptr, following)] == following
    negated_words = np.where(ends_post, len(words), tokens.ids.take(following, mode="clip"))
    facts[negations] = len(words) + negated_words
    word_hashes = hash_strings(words)
    return text_hashes(Tokens(indptr, facts), np.concatenate([word_hashes, word_hashes + 1, [1]]))


def mask_numbers(tokens: Tokens, words: pa.Array) -> tuple[Tokens, Int64s]:
    """Return the posts with one new word in place of every number and code, and the hash of each word."""
    masked = np.arange(len(words), dtype=np.int32)
    masked[find_numbers(words) | find_codes(words)] = len(words)
    return Tokens(tokens.indptr, masked[tokens.ids]), np.append(hash_strings(words), 0)
