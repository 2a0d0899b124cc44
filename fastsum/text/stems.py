"""Which words are forms of one word, by Snowball's stemmers."""

import numpy as np
import Stemmer

from fastsum._util.arrays import Int64s


def stem_numbers(words: list[str], language: str) -> Int64s:
    """Number the stems of different words in order of first appearance. A language may have no stemmer."""
    try:
        stemmer = Stemmer.Stemmer(language, 0)  # each word comes once, so a cache would only cost
    except KeyError:
        return np.arange(len(words))
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(stem, len(numbers)) for stem in stemmer.stemWords(words)], np.int64)
