"""Sets posts aside to be classified by hashtag, so that neither they nor their labels reach the model."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import fastsum
from fastsum._util.arrays import Bools

MAX_HASHTAGS = 100
MIN_POSTS = 20
MAX_POSTS = 500  # of one hashtag
SHARE = 0.2  # of the different texts may be set aside
_MIN_WORDS = 3
_HASHTAG = r"#[\p{L}\p{M}\p{N}_]*\p{L}[\p{L}\p{M}\p{N}_]*"
_LINK = r"https?:[!-~]+|&#\w+;"


class HeldOut(NamedTuple):
    hashtags: list[str]  # one a test post
    words: list[list[str]]  # of each test post
    excluded: Bools  # for each input post, whether it is a test post or a copy of one


def hold_out(texts: pa.ChunkedArray, rng: np.random.Generator) -> HeldOut:
    """Draw different texts for each of the most used hashtags.

    A test post loses all its hashtags, and its label where that is a plain word too. A post with the same words apart
    from hashtags, such as a retweet, is a copy.
    """
    texts = pc.replace_substring_regex(texts.fill_null(""), _LINK, " ")
    counts, vocabulary = fastsum.vectorize(pa.table({"text": pc.replace_substring_regex(texts, _HASHTAG, " ")}))
    _, groups = np.unique(counts @ rng.integers(1 << 40, size=len(vocabulary)), return_inverse=True)
    spare = (rng.random(len(groups)) < SHARE)[groups] & (np.diff(counts.indptr) >= _MIN_WORDS)
    rows = rng.permutation(np.flatnonzero(spare))
    tags = pc.utf8_lower(pc.replace_substring_regex(texts.take(rows), f"({_HASHTAG})|[^#]+|#", r"\1"))

    posts_of = defaultdict[str, dict[int, int]](dict)
    for row, joined in zip(rows.tolist(), tags.to_pylist(), strict=True):
        for tag in joined.split("#")[1:]:
            posts_of[tag].setdefault(groups[row], row)
    common = sorted(posts_of, key=lambda tag: (-len(posts_of[tag]), tag))[:MAX_HASHTAGS]

    hashtags = []
    words = []
    held = list[int]()
    for tag in (tag for tag in common if len(posts_of[tag]) >= MIN_POSTS):
        label = set(fastsum.vectorize([f"#{tag}"], stop_words=None)[1])
        for row in list(posts_of[tag].values())[:MAX_POSTS]:
            entries = slice(*counts.indptr[row : row + 2])
            columns = np.repeat(counts.indices[entries], counts.data[entries]).tolist()
            words.append([vocabulary[column] for column in columns if vocabulary[column] not in label])
            hashtags.append(tag)
            held.append(groups[row])
    return HeldOut(hashtags, words, np.isin(groups, held))
