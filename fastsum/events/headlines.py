"""Choose each story's headline from its best posts, and judge by those posts how much the story reads like news."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Floats, Int64s
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.near_copies import group_near_copies
from fastsum.events.rules import StoryRules
from fastsum.events.stories import Stories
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

PostsOf: TypeAlias = Callable[[Int64s], pa.Table]
"""From rising rows to their `id` and `text`, in that order. The text of a deleted post is null."""


class Headlines(NamedTuple):
    """One value a story in each."""

    rows: Int64s
    posts: pa.Table
    groups: Int64s  # equal for headlines that are near-copies, unless they are so short that two events may share them
    credit: Floats  # from 0 to 1: what is left of the story's importance. It is 0 if all its posts were deleted


def _without_labels(texts: pa.Array) -> pa.Array:
    """Take out the labels: hashtags that stand in a row or end a line, and so are no part of a sentence."""
    return pc.replace_substring_regex(texts, _LABELS, " ")


def _key_strengths(stories: Stories, tokens: Tokens, vocabulary: pa.Array, places: Int64s) -> Floats:
    """Return how much of its story's key words each possible headline has. `places` are their rows in `tokens`."""
    key_words = numbers(pc.index_in(stories.words.flatten(), vocabulary), -1).reshape(len(places), 1, -1)
    width = len(vocabulary) + 1
    present = row_of_entries(tokens.indptr) * width + tokens.ids
    has_word = np.isin(places[:, :, None] * width + key_words, present)
    strengths: Floats = (has_word * np.sqrt(stories.records["strengths"])[:, None, :]).sum(axis=2)
    return strengths


def choose_headlines(stories: Stories, posts_of: PostsOf, rules: StoryRules) -> Headlines:
    """A headline has the highest merit, weighted by its quality and by how many posts are its near-copies.

    A post's quality is its quotability, times the share of its key words that it has in sentences and not only in
    labels. A story's credit is the mean quality of its best posts, so a fashion in hashtags has none.
    """
    records = stories.records
    is_listed = records["rows"] >= 0
    rows, places = np.unique(np.where(is_listed, records["rows"], records["rows"][:, :1]), return_inverse=True)
    places = places.reshape(is_listed.shape)
    posts = posts_of(rows)
    is_listed &= np.asarray(posts["text"].is_valid())[places]

    texts = posts["text"].combine_chunks().fill_null("")
    tokenizer = Tokenizer()
    tokens = tokenizer.encode(texts)
    sentences = tokenizer.encode(_without_labels(texts))
    vocabulary = tokenizer.words()
    in_sentences = _key_strengths(stories, sentences, vocabulary, places)
    stated = in_sentences / _key_strengths(stories, tokens, vocabulary, places).clip(1e-9)

    is_stop = find_stop_words(tokens, vocabulary)[0][tokens.ids]
    lengths = np.diff(tokens.indptr)
    sizes = lengths - np.bincount(row_of_entries(tokens.indptr)[is_stop], minlength=len(texts))
    form = read_form(pa.chunked_array([texts]))
    quality = quotability(form, lengths, sizes, rules.flaw, rules.prose_power)[places] * is_listed
    quality *= 1 - rules.fashion * (1 - stated.clip(0, 1))
    credit = quality.sum(axis=1) / is_listed.sum(axis=1).clip(1)

    groups = group_near_copies(tokens, hash_strings(vocabulary))[places]
    repeats = ((groups[:, :, None] == groups[:, None, :]) * records["copies"][:, None, :]).sum(axis=2)
    merits = records["merits"] * quality**rules.strictness * repeats.clip(1) ** rules.repeating
    each = np.arange(len(records))
    best = merits.argmax(axis=1)
    chosen = places[each, best]
    groups = np.where(lengths[chosen] > SHORTEST_COPY, groups[each, best], -1 - each)
    return Headlines(rows[chosen], posts.take(integers(chosen)), groups, credit)
