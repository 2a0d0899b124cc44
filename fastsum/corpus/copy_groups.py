"""The groups of near-copies among all the posts of a scope."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from fastsum._util.arrays import Int32s, Int64s
from fastsum.corpus.copies import first_equal
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.near_copies import THRESHOLD, group_near_copies
from fastsum.corpus.prefixes import longest_versions
from fastsum.corpus.scope import Scope
from fastsum.io.columns import numbers
from fastsum.kernels.rows import join_rows, take_tokens
from fastsum.kernels.sparse import Tokens

_SCATTER = 1_000_003  # consecutive numbers would make one long run in a hash table


@dataclass(frozen=True)
class Known:
    """Posts from anywhere, whose words are numbered as a corpus's are. Words that it lacks have the numbers after."""

    tokens: Tokens
    word_hashes: Int64s

    @classmethod
    def of(cls, corpus: Corpus, posts: Corpus) -> "Known":
        found = numbers(pc.index_in(posts.words, corpus.words.cast(posts.words.type)), -1)
        ids = np.where(found < 0, len(corpus.words) + np.cumsum(found < 0) - 1, found).astype(np.int32)
        tokens = posts.tokens(np.arange(len(posts)))
        hashes = np.concatenate([corpus.word_hashes, posts.word_hashes[found < 0]])
        return cls(Tokens(tokens.indptr, ids[tokens.ids]), hashes)

    def __len__(self) -> int:
        return len(self.tokens.indptr) - 1

    def leaders(self, tokens: Tokens, threshold: float = THRESHOLD, fixed: int = 0) -> Int64s:
        """`group_near_copies` for posts that come after these. The leader is negative where it is a known post."""
        if len(self):
            ids = np.empty(len(self.tokens.ids) + len(tokens.ids), np.int32)
            tokens = Tokens(join_rows([self.tokens, tokens], len(self) + len(tokens.indptr) - 1, ids), ids)
        return group_near_copies(tokens, self.word_hashes, threshold, fixed=len(self) + fixed)[len(self) :] - len(self)


class CopyGroups(NamedTuple):
    """Both arrays go by place, and hold places."""

    firsts: Int32s  # the first post of its group, or -1 for a near-copy of a known post
    wholes: Int32s  # the post itself, or the whole post if it is a retweet that was cut off


def _cut_off(scope: Scope, places: Int64s) -> Int64s:
    """Which of these rising places hold a retweet that ends in an ellipsis."""
    texts = scope.corpus.column("text")
    trails = numbers(pc.or_(pc.ends_with(texts, "…"), pc.ends_with(texts, "...")))
    found = np.flatnonzero(trails[scope.rows_at(places)])
    return found[numbers(scope.take(places[found], ["retweeted"])["retweeted"].is_valid()) > 0]


def text_keys(scope: Scope) -> Int64s:
    """A number that posts share if they have the same words or, having none, the same text. Negative if empty."""
    hashes = scope.hashes()
    if len(wordless := np.flatnonzero(hashes == 0)):
        texts = hash_strings(pc.utf8_trim_whitespace(scope.take(wordless, ["text"])["text"]))
        hashes[wordless] = np.where(texts == 0, ~wordless * _SCATTER, texts)  # an empty post is no copy of another
    return hashes


def copy_groups(scope: Scope, threshold: float = THRESHOLD, known: Known | None = None) -> CopyGroups:
    """Group the posts in the order of their rows. A retweet that was cut off is compared as the whole post."""
    corpus, places = scope.corpus, np.arange(len(scope), dtype=np.int32)
    same = first_equal(text_keys(scope))
    different = np.flatnonzero(same == places)
    tokens, wholes = corpus.tokens(scope.rows_at(different)), places
    if len(cut := _cut_off(scope, different)):
        versions = np.arange(len(different))
        versions[cut] = longest_versions(tokens, cut, versions)
        tokens, wholes = take_tokens(tokens, versions), places.copy()
        wholes[different] = different[versions]
        wholes = np.where(wholes[same] == same, places, wholes[same])
    if known is None:
        leaders = group_near_copies(tokens, corpus.word_hashes, threshold)
    else:
        leaders = known.leaders(tokens, threshold)
    firsts = np.empty(len(scope), np.int32)
    firsts[different] = np.where(leaders < 0, -1, different[leaders.clip(0)])
    return CopyGroups(firsts[same], wholes)
