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
from fastsum.text.form import quotability, read_form
from fastsum.text.hashtags import find_tags
from fastsum.text.stop_words import find_stop_words
from fastsum.text.tokenizer import Tokenizer

PostsOf: TypeAlias = Callable[[Int64s], pa.Table]
"""From rising rows to their `id` and `text`, in that order. The text of a deleted post is null."""


class Headlines(NamedTuple):
    """One value a story in each."""

    rows: Int64s
    posts: pa.Table
    groups: Int64s  # equal for headlines that are near-copies, unless they are so short that two events may share them
    credit: Floats  # from 0 to 1: what is left of the story's importance. It is 0 if all its posts were deleted


def choose_headlines(stories: Stories, posts_of: PostsOf, rules: StoryRules) -> Headlines:
    """A headline has the highest merit, weighted by its quotability and by how many posts are its near-copies.

    A story's credit is the mean quotability of its best posts, less where they have its first key word as a hashtag.
    """
    records = stories.records
    listed = records["rows"] >= 0
    rows, places = np.unique(np.where(listed, records["rows"], records["rows"][:, :1]), return_inverse=True)
    places, posts = places.reshape(listed.shape), posts_of(rows)
    listed &= np.asarray(posts["text"].is_valid())[places]
    texts, tokenizer = posts["text"].combine_chunks().fill_null(""), Tokenizer()
    tokens, (tagged, tags) = tokenizer.encode(texts), find_tags(texts)
    groups = group_near_copies(tokens, hash_strings(tokenizer.words()))[places]
    tag_rows = row_of_entries(tagged.indptr)
    is_stop = find_stop_words(tokens, tokenizer.words())[0][tokens.ids]
    lengths, stops = np.diff(tokens.indptr), np.bincount(row_of_entries(tokens.indptr)[is_stop], minlength=len(texts))
    form = read_form(pa.chunked_array([texts]))
    quality = quotability(form, lengths, lengths - stops, rules.flaw, rules.prose_power)[places] * listed

    repeats = ((groups[:, :, None] == groups[:, None, :]) * records["copies"][:, None, :]).sum(axis=2)
    merits = records["merits"] * quality**rules.strictness * repeats.clip(1) ** rules.repeating
    best = np.arange(len(records)), merits.argmax(axis=1)
    leads = pc.list_element(stories.words, 0).to_pylist()
    own_tags = numbers(pc.index_in(pa.array([f"#{word}" for word in leads], tags.type), tags), -1)[:, None]
    as_tag = np.isin(places * (len(tags) + 1) + own_tags + 1, tag_rows * (len(tags) + 1) + tagged.ids + 1)
    credit = (quality * (1 - rules.fashion * as_tag)).sum(axis=1) / listed.sum(axis=1).clip(1)
    chosen = places[best]
    groups = np.where(lengths[chosen] > SHORTEST_COPY, groups[best], -1 - best[0])
    return Headlines(rows[chosen], posts.take(integers(chosen)), groups, credit)
