"""Which words are forms of one word, by Snowball's stemmers."""

import numpy as np
import pyarrow as pa
import Stemmer

from fastsum.arrays import Int32s


def stem_numbers(words: pa.Array, language: str) -> Int32s:
    """Number the words' stems in order of first appearance. Where Snowball lacks the language, each is its own stem."""
    try:
        stemmer = Stemmer.Stemmer(language, 0)  # each word comes once, so a cache would only cost
    except KeyError:
        return np.arange(len(words), dtype=np.int32)
    numbers: Int32s = pa.array(stemmer.stemWords(words.to_pylist()), words.type).dictionary_encode().indices.to_numpy()
    return numbers
