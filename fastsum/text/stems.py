"""Which words are forms of one word, by Snowball's stemmers."""

import pyarrow as pa
import Stemmer


def stems_of(words: pa.Array, language: str) -> pa.Array:
    """Return each word's stem, or the words themselves if the language has no stemmer."""
    try:
        stemmer = Stemmer.Stemmer(language, 0)  # each word comes once, so a cache would only cost
    except KeyError:
        return words
    return pa.array(stemmer.stemWords(words.to_numpy(zero_copy_only=False)), pa.large_string())
