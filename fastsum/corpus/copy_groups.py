"""The groups of near-copies among all the posts of a scope."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int32s, Int64s
from fastsum.corpus.copies import first_equal
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.near_copies import THRESHOLD, group_near_copies
from fastsum.corpus.prefixes import longest_versions
from fastsum.corpus.scope import Scope
from fastsum.io.columns import numbers, take_rising
from fastsum.kernels.rows import stacked
from fastsum.kernels.sparse import Tokens

FEW_WORDS = 3  # in a post of no more words than this, a link is the message
_WRAPPING = r"^\s*(RT @[^\s:]*:?\s*)?|\s+$"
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
            tokens = stacked([self.tokens, tokens])
        return group_near_copies(tokens, self.word_hashes, threshold, fixed=len(self) + fixed)[len(self) :] - len(self)


class CopyGroups(NamedTuple):
    """Both arrays go by place."""

    firsts: Int32s  # the place of the first post of its group, or -1 for a near-copy of a known post
    cut_off: Bools  # whether it has the words of a retweet that was cut off


def _cut_off(scope: Scope, places: Int64s) -> Bools:
    """Which of these rising places hold a retweet that ends in an ellipsis."""
    texts = scope.corpus.column("text")
    trails = numbers(pc.or_(pc.ends_with(texts, "…"), pc.ends_with(texts, "...")))
    cut: Bools = trails[scope.rows_at(places)] > 0
    cut[cut] = numbers(scope.take(places[cut], ["retweeted"])["retweeted"].is_valid()) > 0
    return cut


def text_keys(scope: Scope, *, links: bool = False) -> Int64s:
    """A number that posts share if they have the same words in the same order.

    It is negative, and goes by the text itself, where words cannot tell: for a post without any, and with `links` for
    one of `FEW_WORDS` beside a link. An empty post shares its number with no other.
    """
    keys = scope.hashes()
    short = np.flatnonzero(scope.lengths() <= FEW_WORDS if links else keys == 0)
    texts = scope.take(short, ["text"])["text"]
    literal = np.flatnonzero((keys[short] == 0) | (numbers(pc.match_substring(texts, "://")) > 0))
    hashes = hash_strings(pc.replace_substring_regex(take_rising(texts, literal), _WRAPPING, ""))
    keys[short[literal]] = ~np.where(hashes == 0, scope.rows_at(short[literal]) * _SCATTER, hashes)
    return keys


def _with_wholes(tokens: Tokens, leaders: Int64s, cut: Bools) -> Int64s:
    """Move each group of nothing but cut-off retweets to the group of the post that its leader was cut from.

    That is the shortest post that begins so: a longer one may quote it and go on.
    """
    groups = np.append(np.arange(len(leaders)), -1)  # by leader; the last is for the copies of known posts
    leaders, whole, loose = leaders.clip(-1), np.flatnonzero(~cut), np.append(cut, False)
    loose[leaders[whole]] = False
    rows = np.flatnonzero((cut & (leaders < 0)) | (loose[:-1] & (leaders == groups[:-1])))
    sources, targets = leaders[rows], leaders[longest_versions(tokens, rows, whole, shortest=True)]
    np.minimum.at(groups, targets, sources)  # the joined group starts where the earliest of its parts does
    groups[sources[sources >= 0]] = groups[targets[sources >= 0]]
    return groups[leaders]


def copy_groups(
    scope: Scope, threshold: float = THRESHOLD, known: Known | None = None, *, links: bool = True
) -> CopyGroups:
    """Group the posts in the order of their rows. A retweet that was cut off goes with the whole post.

    With `links`, posts of a few words beside a link are copies only if the link is the same too.
    """
    corpus, keys = scope.corpus, text_keys(scope, links=links)
    firsts, same = np.arange(len(scope), dtype=np.int32), first_equal(keys)
    different, cut = np.flatnonzero((same == firsts) & (keys >= 0)), np.zeros(len(scope), np.bool_)
    tokens, cut[different] = corpus.tokens(scope.rows_at(different)), _cut_off(scope, different)
    if known is None:
        leaders = group_near_copies(tokens, corpus.word_hashes, threshold)
    else:
        leaders = known.leaders(tokens, threshold)
    if cut.any():
        leaders = _with_wholes(tokens, leaders, cut[different])
    firsts[different] = np.where(leaders < 0, -1, different[leaders.clip(0)])
    return CopyGroups(firsts[same], cut[same])
