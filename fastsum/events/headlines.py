"""Choose each burst's headline from its best posts, and judge by those posts how much the burst reads like news.

A subject's quotes are chosen in `topic_model.quotes`, from a sample of all its posts and against the other subjects. A
headline cannot be, for two reasons. It must have the words that are new at the time, which only the detector's
background tells. And it must be found as the posts go by, since a stream does not keep them. So the detector keeps a
few posts for each burst, and this picks one. Both choosers judge a post's form by the same `quotability`.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Floats, Int64s
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.near_copies import group_near_copies
from fastsum.events.burst_records import Bursts, are_inherited
from fastsum.events.rules import StoryRules
from fastsum.events.weights import SHORTEST_COPY
from fastsum.io.columns import integers, numbers
from fastsum.kernels.rows import row_of_entries
from fastsum.kernels.sparse import Tokens
from fastsum.text.form import quotability, read_form
from fastsum.text.stop_words import find_stop_words
from fastsum.text.tokenizer import Tokenizer

_HASHTAG = r"[#＃][\pL\pM\pN_]+"
_FILLER = r"(?:[^\pL\pN#＃\n]|@\w+|https?://\S+)*"
_LABELS = rf"(?m){_HASHTAG}(?:(?:{_FILLER}{_HASHTAG})+|{_FILLER}$)"
"""Hashtags that stand in a row or end a line, and so are no part of a sentence."""

PostsOf: TypeAlias = Callable[[Int64s], pa.Table]
"""Gives the `id` and `text` of some rising rows, in that order. The text of a deleted post is null."""


class Headlines(NamedTuple):
    """Each of these has one value for each burst."""

    rows: Int64s
    posts: pa.Table
    groups: Int64s  # equal for headlines that are near-copies, unless they are so short that two events may share them
    credit: Floats  # from 0 to 1: what is left of the burst's importance. It is 0 if all its posts were deleted


def _key_strengths(bursts: Bursts, key_words: Int64s, tokens: Tokens, places: Int64s) -> Floats:
    """Return how much of its burst's key words each possible headline has.

    `places` gives each one's row in `tokens`, and `key_words` is numbered as those are, with -1 for any other word.
    """
    width = 2 + int(max(tokens.ids.max(initial=0), key_words.max()))
    pairs = np.sort(np.append(row_of_entries(tokens.indptr) * width + tokens.ids, len(tokens.indptr) * width))
    sought = places[:, :, None] * width + key_words[:, None, :]  # [burst, possible headline, key word]
    has_word = pairs[pairs.searchsorted(sought)] == sought
    strengths: Floats = (has_word * np.sqrt(bursts.records["strengths"])[:, None, :]).sum(axis=2)
    return strengths


def _quotability(texts: pa.Array, tokens: Tokens, vocabulary: pa.Array, rules: StoryRules) -> Floats:
    is_stop_word, _ = find_stop_words(tokens, vocabulary)
    lengths = np.diff(tokens.indptr)
    stop_words = np.bincount(row_of_entries(tokens.indptr)[is_stop_word[tokens.ids]], minlength=len(texts))
    form = read_form(pa.chunked_array([texts]))
    return quotability(
        form, lengths, lengths - stop_words, flaw_factor=rules.flaw_factor, prose_power=rules.prose_power
    )


def choose_headlines(bursts: Bursts, posts_of: PostsOf, rules: StoryRules) -> Headlines:
    """Return the post of each burst with the highest merit, weighted by its quality and by its near-copies.

    A post's quality is its quotability, times the share of its key words that it has in sentences and not only in
    labels. A burst's credit is the mean quality of its best posts, so a hashtag game has none. An event from a
    state of version 1 was judged when it was found, and keeps its full credit.
    """
    # The arrays below are by burst and possible headline. An empty place is filled with the burst's first post.
    records = bursts.records
    is_listed = records["rows"] >= 0
    rows, places = np.unique(np.where(is_listed, records["rows"], records["rows"][:, :1]), return_inverse=True)
    places = places.reshape(is_listed.shape)
    posts = posts_of(rows)
    is_listed &= np.asarray(posts["text"].is_valid())[places]

    texts = posts["text"].combine_chunks().fill_null("")
    tokenizer = Tokenizer()
    tokens = tokenizer.encode(texts)
    sentences = tokenizer.encode(pc.replace_substring_regex(texts, _LABELS, " "))
    vocabulary = tokenizer.words()
    key_words = numbers(pc.index_in(bursts.words.flatten(), vocabulary), -1).reshape(len(records), -1)
    in_sentences = _key_strengths(bursts, key_words, sentences, places)
    anywhere = _key_strengths(bursts, key_words, tokens, places)
    stated_share = (in_sentences / anywhere.clip(1e-9)).clip(0, 1)

    quality = _quotability(texts, tokens, vocabulary, rules)[places] * is_listed
    quality *= 1 - rules.label_penalty * (1 - stated_share)
    credit = quality.sum(axis=1) / is_listed.sum(axis=1).clip(1)

    groups = group_near_copies(tokens, hash_strings(vocabulary))[places]
    are_near_copies = groups[:, :, None] == groups[:, None, :]
    copies = (are_near_copies * records["copies"][:, None, :]).sum(axis=2)
    merits = records["merits"] * quality**rules.quality_power * copies.clip(1) ** rules.copies_power

    each = np.arange(len(records))
    best = merits.argmax(axis=1)
    chosen = places[each, best]
    is_long = np.diff(tokens.indptr)[chosen] > SHORTEST_COPY
    return Headlines(
        rows=rows[chosen],
        posts=posts.take(integers(chosen)),
        groups=np.where(is_long, groups[each, best], -1 - each),
        credit=np.where(are_inherited(records) & (credit > 0), 1, credit),
    )
