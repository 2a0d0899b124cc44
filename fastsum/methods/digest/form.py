"""What a post's text shows beyond its words: the marks that the tokenizer leaves out."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s

_CUT = r"(…|\.\.\.)\s*(http\S*|\S*/\S*)?\s*$"
_SHORTEST_CUT = 80  # characters; but for a retweet, a shorter post's ellipsis is its author's own
_LOUD = r"[?!？！؟]|([A-Z]{2,} ){6}"


class Form(NamedTuple):
    """One value a post in each array."""

    cut: Bools
    retweet: Bools
    loud: Bools  # it asks, exclaims or shouts
    tags: Int64s  # hashtags, and labels in square brackets such as Weibo's emoticons
    mentions: Int64s  # without the one that credits a retweet
    sources: Int64s  # the number of the retweeted account, or -1


def number_names(names: pa.Array | pa.ChunkedArray) -> Int64s:
    """Number the names in order of first appearance. A null is -1."""
    encoded = pa.chunked_array(names).combine_chunks().dictionary_encode()
    return np.asarray(encoded.indices.fill_null(-1), np.int64)


def read_form(texts: pa.Array | pa.ChunkedArray) -> Form:
    texts = pa.chunked_array(texts).cast(pa.large_string()).combine_chunks().fill_null("")
    retweet = np.asarray(pc.starts_with(texts, "RT "))
    long = np.asarray(pc.utf8_length(texts)) >= _SHORTEST_CUT
    hashes, brackets, ats = (np.asarray(pc.count_substring(texts, mark)) for mark in "#[@")
    return Form(
        cut=np.asarray(pc.match_substring_regex(texts, _CUT)) & (retweet | long),
        retweet=retweet,
        loud=np.asarray(pc.match_substring_regex(texts, _LOUD)),
        tags=hashes + brackets,
        mentions=(ats - retweet).clip(0),
        sources=number_names(pc.extract_regex(texts, r"^RT @(?P<name>\w+)").flatten()[0]),
    )
