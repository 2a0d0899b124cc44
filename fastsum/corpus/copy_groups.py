"""The groups of near-copies among all the posts of a scope."""

from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Array, Bools, Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum.corpus.copies import first_equal
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.documents import renumber_in_place
from fastsum.corpus.facts import count_minus_signs, fact_hashes, mask_numbers
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.near_copies import THRESHOLD, group_near_copies
from fastsum.corpus.prefixes import longest_versions
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.io.columns import flags, numbers, take_rising
from fastsum.kernels.rows import stacked
from fastsum.kernels.sparse import Tokens

TEMPLATE_THRESHOLD = 0.5
FEW_WORDS = 3  # in a post of no more words than this, a link is the message
WHOLE, CUT_OFF, FRAGMENT = range(3)  # a fragment is a cut-off retweet of which the input has a fuller version
_NOT_CUT, _CUT_AFTER_WORD, _CUT_MID_WORD = range(3)
_WRAPPING = r"^\s*(RT @[^\s:]*:?\s*)?|\s+$"
_SCATTER = 1_000_003  # consecutive numbers would make one long run in a hash table


def checked_threshold(threshold: object, *, templates: bool) -> float:
    """Return the threshold that a caller gave, or the default for None."""
    if threshold is None:
        return TEMPLATE_THRESHOLD if templates else THRESHOLD
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 < float(threshold) <= 1:
        raise InputError(f"threshold must be above 0 and at most 1, not {threshold!r}: 80% of the words is 0.8")
    return float(threshold)


class Known(NamedTuple):
    """Posts from anywhere, whose words are numbered as a corpus's are. Words that it lacks have the numbers after."""

    tokens: Tokens
    words: pa.Array

    @classmethod
    def of(cls, corpus: Corpus, posts: Corpus) -> "Known":
        words = posts.words.cast(corpus.words.type)
        ids = numbers(pc.index_in(words, corpus.words), -1).astype(np.int32)
        is_new = ids < 0
        ids[is_new] = len(corpus.words) + np.arange(np.count_nonzero(is_new))
        tokens = posts.tokens(np.arange(len(posts)))
        return cls(Tokens(tokens.indptr, ids[tokens.ids]), pa.concat_arrays([corpus.words, words.filter(is_new)]))

    def template_leaders(self, tokens: Tokens, threshold: float, fixed: int = 0) -> Int64s:
        """Return `group_near_copies` of the templates of posts that come after these. It is -1 for a known leader."""
        known_posts = len(self.tokens.indptr) - 1
        tokens = stacked([self.tokens, tokens])
        words = self.words.take(renumber_in_place(tokens, len(self.words)))
        templates, word_hashes = mask_numbers(tokens, words)
        leaders = group_near_copies(templates, word_hashes, threshold, fixed=known_posts + fixed)
        return np.maximum(leaders[known_posts:] - known_posts, -1)


class CopyGroups(NamedTuple):
    """The group of each post of a scope. Both arrays have a value for each place."""

    firsts: Int32s  # the place of the first post of its group, or -1 for a near-copy of a known post
    truncation: Array  # WHOLE, CUT_OFF or FRAGMENT: a post with the lowest in its group is the one to keep


def text_keys(scope: Scope, *, links: bool = False) -> Int64s:
    """Return a number for each post, which posts share if they have the same words in the same order.

    It is negative, and goes by the text itself, where words cannot tell: for a post without any, and with `links` for
    one of `FEW_WORDS` beside a link. An empty post shares its number with no other.
    """
    keys = scope.hashes()
    short = np.flatnonzero(scope.lengths() <= FEW_WORDS if links else keys == 0)
    texts = scope.take(short, ["text"])["text"]
    has_link = flags(pc.match_substring(texts, "://"))
    by_text = np.flatnonzero((keys[short] == 0) | has_link)
    messages = pc.replace_substring_regex(take_rising(texts, by_text), _WRAPPING, "")
    hashes = hash_strings(messages)
    places = short[by_text]
    keys[places] = ~np.where(hashes == 0, scope.rows_at(places) * _SCATTER, hashes)
    return keys


def _cut_marks(shard: Shard, rows: Int64s) -> Array:
    """Return for each post whether it is a retweet that ends in an ellipsis, and whether its last word may be cut."""
    texts = shard.take("text", rows)
    has_ellipsis = flags(pc.or_(pc.ends_with(texts, "…"), pc.ends_with(texts, "...")))
    marks = np.full(len(rows), _NOT_CUT, np.int8)
    if has_ellipsis.any():
        cut = np.flatnonzero(has_ellipsis & flags(shard.take("retweeted", rows).is_valid()))
        # After a leading RT, the tokenizer has already left out a word that the ellipsis cut.
        has_leading_rt = flags(pc.starts_with(take_rising(texts, cut), "RT ", ignore_case=True))
        marks[cut] = np.where(has_leading_rt, _CUT_AFTER_WORD, _CUT_MID_WORD)
    return marks


def _minus_signs(shard: Shard, rows: Int64s) -> Int64s:
    return count_minus_signs(shard.take("text", rows))


def _fullest_versions(scope: Scope, marks: Array, places: Int64s, is_cut: Bools) -> Int64s:
    """For each of these rising places, return the place of the post that it was cut from, or else its own.

    That is the shortest whole post that begins so, because a longer one may quote it and go on. Where there is none,
    it is the longest of the cut-off retweets that begin so.
    """
    versions = np.arange(len(places))
    cut = np.flatnonzero(is_cut[places])
    if len(cut):
        tokens = scope.corpus.tokens(scope.rows_at(places))
        mid_word = marks[places[cut]] == _CUT_MID_WORD
        wholes = longest_versions(tokens, cut, np.flatnonzero(~is_cut[places]), shortest=True, mid_word=mid_word)
        longest_cut = longest_versions(tokens, cut, cut, mid_word=mid_word)
        versions[cut] = np.where(wholes != cut, wholes, longest_cut)
    return places[versions]


def _group(scope: Scope, keys: Int64s, find_leaders: Callable[[Int64s], Int64s]) -> CopyGroups:
    """Group the posts. Those with equal `keys` go together, and a fragment goes with its fullest version.

    `find_leaders` is given the places of the other posts, and returns the position of each one's leader, or -1.
    """
    places = np.arange(len(scope))
    same = first_equal(keys)
    different = np.flatnonzero((same == places) & (keys >= 0))

    marks = scope.gather(_cut_marks, np.int8)
    is_cut = marks != _NOT_CUT
    always_cut = is_cut.copy()  # words that someone posted whole are a message of their own
    always_cut[same[~is_cut]] = False
    versions = places.copy()
    versions[different] = _fullest_versions(scope, marks, different, always_cut)
    truncation = np.where(is_cut, CUT_OFF, WHOLE).astype(np.int8)
    truncation[versions[same] != same] = FRAGMENT

    compared = different[versions[different] == different]
    found = find_leaders(compared)
    leaders = places.copy()
    leaders[compared] = np.where(found < 0, -1, compared[found])
    leaders = leaders[versions[same]]
    firsts = first_equal(leaders * _SCATTER)  # a fragment may come before its group's leader
    firsts[leaders < 0] = -1
    return CopyGroups(firsts, truncation)


def copy_groups(scope: Scope, threshold: float) -> CopyGroups:
    """Group the near-copies that agree in their numbers and negations, in the order of their rows."""

    def find_leaders(places: Int64s) -> Int64s:
        tokens = scope.corpus.tokens(scope.rows_at(places))
        words = scope.corpus.words.take(renumber_in_place(tokens, len(scope.corpus.words)))
        facts = fact_hashes(tokens, words) ^ minus_signs[places]
        return group_near_copies(tokens, hash_strings(words), threshold, block_keys=facts)

    minus_signs = scope.gather(_minus_signs, np.int64)
    return _group(scope, text_keys(scope, links=True) ^ minus_signs, find_leaders)


def template_groups(scope: Scope, threshold: float, known: Known | None = None, *, links: bool = True) -> CopyGroups:
    """Group the posts that are near-copies if all numbers count as one word, in the order of their rows.

    With `links`, posts of a few words beside a link are copies only if the link is the same too.
    """

    def find_leaders(places: Int64s) -> Int64s:
        return earlier.template_leaders(scope.corpus.tokens(scope.rows_at(places)), threshold)

    earlier = known or Known(scope.corpus.tokens(np.empty(0, np.int64)), scope.corpus.words)
    return _group(scope, text_keys(scope, links=links), find_leaders)
