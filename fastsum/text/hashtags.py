"""The hashtags of posts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s, distinct
from fastsum.text.tokenizer import fold

_NAME = r"^(?P<name>[\p{L}\p{M}\p{N}_]*\p{L}[\p{L}\p{M}\p{N}_]*)"
# A hash sign in a link or in an entity such as &#39; starts no hashtag.
_NOT_TAGS = r"https?:[!-~]+|&#\w+;"


def find_hashtags(texts: pa.ChunkedArray) -> tuple[pa.Array, Int64s]:
    """Return hashtags, folded and without their sign, and the rising rows that they are in. None repeats in a row."""
    has_sign = pc.match_substring(texts, "#").fill_null(False)
    rows, tagged = np.flatnonzero(has_sign.to_numpy()), texts.filter(has_sign).cast(pa.large_string()).combine_chunks()
    pieces = pc.list_slice(pc.split_pattern(pc.replace_substring_regex(tagged, _NOT_TAGS, " "), "#"), 1)
    found = pc.extract_regex(pieces.flatten(), _NAME)
    rows = rows[pc.list_parent_indices(pieces).filter(found.is_valid()).to_numpy()]
    spellings = found.drop_null().field("name").dictionary_encode()
    tags = pa.array(map(fold, spellings.dictionary.to_pylist()), pa.large_string()).dictionary_encode()
    pairs = distinct(rows * len(tags.dictionary) + tags.indices.take(spellings.indices).to_numpy())
    rows, numbers = np.divmod(pairs, max(1, len(tags.dictionary)))
    return tags.dictionary.take(numbers), rows
