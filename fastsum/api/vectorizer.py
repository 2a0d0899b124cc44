"""`Vectorizer`: fastsum's word counts as a scikit-learn transformer."""

import logging
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike
from scipy import sparse

from fastsum._util.arguments import whole_number
from fastsum._util.arrays import Array, Bools, Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum.api.row_texts import row_texts
from fastsum.corpus.ngrams import AllNgrams, KnownNgrams, spell_ngrams, without_words
from fastsum.kernels.scipy_matrix import to_scipy
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.text.stop_words import StopWords, find_stop_words, possible_stop_words
from fastsum.text.tokenizer import Tokenizer
from fastsum.text.vocabulary import folded_vocabulary, warn_of_unmatchable

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.exceptions import NotFittedError
except ImportError as error:
    raise ImportError("fastsum.Vectorizer needs scikit-learn: pip install scikit-learn") from error


log = logging.getLogger("fastsum")


class _Seen(NamedTuple):
    """Some posts, tokenized. Each of the last two arrays has a flag for each of `words`."""

    tokens: Tokens
    words: pa.Array  # those of the posts, and then the stop words that only later posts may bring
    is_stop: Bools
    occurs: Bools


class _Terms:
    """What fitting learns. It pickles as words and their numbers, and builds its tables again on first use."""

    def __init__(
        self, words: pa.Array, grams: Int32s, stop_words: pa.Array, ngram_range: tuple[int, int] | None = None
    ) -> None:
        """Each row of `grams` is a column's `words` by number, filled up with -1."""
        self.words = words
        self.grams = grams
        self.stop_words = stop_words
        self.ngram_range = ngram_range

    def __reduce__(self) -> tuple[Any, ...]:
        return _Terms, (self.words, self.grams, self.stop_words, self.ngram_range)

    @cached_property
    def columns(self) -> dict[str, int]:
        return dict(zip(self.names().tolist(), range(len(self.grams)), strict=True))

    @cached_property
    def empty_row(self) -> sparse.csr_array:
        return sparse.csr_array((1, len(self.grams)))

    def names(self) -> Array:
        names: Array = spell_ngrams(self.grams, self.words).to_numpy(zero_copy_only=False)
        return names

    def countable(self) -> Bools:
        """Return which terms a post can have: those that are within `ngram_range` and hold no stop word."""
        is_stop = pc.is_in(self.words, self.stop_words).to_numpy(zero_copy_only=False)
        is_word = self.grams >= 0
        countable: Bools = ~(is_stop[self.grams] & is_word).any(axis=1)
        if self.ngram_range is not None:
            shortest, longest = self.ngram_range
            lengths = np.count_nonzero(is_word, axis=1)
            countable &= (shortest <= lengths) & (lengths <= longest)
        return countable

    @cached_property
    def _tables(self) -> tuple[Tokenizer, Int32s, KnownNgrams]:
        """The tokenizer, the number among `words` of each word that it knows, and the counter of the terms."""
        tokenizer = Tokenizer(pa.concat_arrays([self.words, self.stop_words]).unique(), closed=True)
        unknown = len(self.words)
        numbers = np.arange(len(tokenizer) + 1, dtype=np.int32).clip(max=unknown)
        numbers[tokenizer.find(self.stop_words)] = -1
        return tokenizer, numbers, KnownNgrams(self.grams, unknown, self.countable())

    def count(self, texts: pa.Array | pa.ChunkedArray) -> Csr:
        tokenizer, numbers, ngrams = self._tables
        return ngrams.count(without_words(tokenizer.encode(texts), numbers))


class Vectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """Count the words of posts, and their runs of words, as scikit-learn's `CountVectorizer` does.

    The words are those of `fastsum.vectorize`. Columns are in alphabetical order, unless `vocabulary` is given.

    Args:
        ngram_range: The fewest and the most words in a term. Stop words are taken out before runs are formed.
            None means single words, or every term of `vocabulary`.
        min_df: Leave out the terms that are in fewer posts: a number of posts, or a share if it is a float.
        max_df: Leave out the terms that are in more posts, likewise.
        max_features: Keep this many of the most frequent terms. Of equally frequent ones, the first in the alphabet.
            With `binary`, a term counts once for each post that has it.
        stop_words: "auto", a language, a list of these and of words, or None. "auto" is worked out by `fit`.
        vocabulary: The terms in column order, or a mapping from term to column. The three limits are then unused.
        binary: Give 1 in place of each count.
        dtype: The type of the counts.
        text: The column of a table that holds the text. By default `fit` finds it, and `transform` reads the same one.

    Attributes:
        vocabulary_: The column of each term.
        stop_words_: The words that are taken out.
    """

    _text_column: str | None = None  # the one that `fit` read

    def __init__(
        self,
        *,
        ngram_range: tuple[int, int] | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        stop_words: StopWords = "auto",
        vocabulary: Iterable[str] | Mapping[str, int] | None = None,
        binary: bool = False,
        dtype: DTypeLike = np.int32,
        text: str | None = None,
    ) -> None:
        self.ngram_range = ngram_range
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.stop_words = stop_words
        self.vocabulary = vocabulary
        self.binary = binary
        self.dtype = dtype
        self.text = text

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "text" not in state:  # it is from a release in which a given vocabulary ignored `ngram_range`
            ngram_range = state["ngram_range"] if state["vocabulary"] is None else None
            state = state | {"text": None, "ngram_range": ngram_range}
        super().__setstate__(state)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the terms of these posts: strings, or a table with a column of text. `y` is unused."""
        texts, column = row_texts(X, self.text)
        if self.vocabulary is None:
            self._learn(texts)
        else:
            self._adopt(self.vocabulary, texts)
        self._text_column = column
        return self

    def fit_transform(self, X: Any, y: Any = None) -> sparse.csr_array:
        """Do `fit` and `transform`, reading the posts once."""
        texts, column = row_texts(X, self.text)
        if self.vocabulary is None:
            ngrams, terms = self._learn(texts)
            counts = ngrams.count(terms)
        else:
            self._adopt(self.vocabulary, texts)
            counts = self._terms.count(texts)
        self._text_column = column
        return self._matrix(counts)

    def transform(self, X: Any) -> sparse.csr_array:
        """Return a row of counts for each post. Terms that are not in the vocabulary are left out."""
        terms = self._fitted()
        return self._matrix(terms.count(row_texts(X, self.text, self._text_column).texts))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the term of each column."""
        return self._fitted().names()

    def inverse_transform(self, X: Any) -> list[Array]:
        """Return the terms that each row of a matrix has."""
        names = self.get_feature_names_out()
        matrix = sparse.csr_array(X) != 0
        return [names[row] for row in np.split(matrix.indices, matrix.indptr[1:])[:-1]]

    @property
    def vocabulary_(self) -> dict[str, int]:
        return self._fitted().columns

    @property
    def stop_words_(self) -> list[str]:
        return sorted(self._fitted().stop_words.to_pylist())

    def __sklearn_is_fitted__(self) -> bool:
        return "_terms" in vars(self) or self.vocabulary is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def set_params(self, **params: Any) -> Self:
        # A given vocabulary is used without a `fit`, so what it depends on must take effect without one.
        if "vocabulary" in params or (self.vocabulary is not None and params.keys() & {"ngram_range", "stop_words"}):
            self.__dict__.pop("_terms", None)
        super().set_params(**params)
        return self

    def _fitted(self) -> _Terms:
        if "_terms" not in vars(self):
            if self.vocabulary is None:
                raise NotFittedError("this Vectorizer has no vocabulary yet: call fit, or give it one")
            self._adopt(self.vocabulary, pa.array([], pa.string()))
        return self._terms

    def _matrix(self, counts: Csr) -> sparse.csr_array:
        data = np.ones(len(counts.data), self.dtype) if self.binary else counts.data.astype(self.dtype, copy=False)
        if len(counts.indptr) != 2:
            matrix = to_scipy(Csr(counts.indptr, counts.indices, data), len(self._terms.grams))
            return matrix.astype(self.dtype, copy=False)  # `to_scipy` makes a matrix without entries int32
        row = copy(self._terms.empty_row)  # SciPy's checks of a new matrix take as long as counting one post
        row.indptr = counts.indptr.astype(np.int32)
        row.indices = counts.indices
        row.data = data
        return row

    def _lengths(self) -> tuple[int, int] | None:
        if self.ngram_range is None:
            return None
        if np.shape(self.ngram_range) != (2,):
            raise InputError(f"ngram_range must be two numbers of words, such as (1, 2), not {self.ngram_range!r}")
        shortest, longest = (whole_number("ngram_range", length) for length in self.ngram_range)
        if shortest > longest:
            raise InputError(f"ngram_range must give the smaller number first, unlike {self.ngram_range!r}")
        return shortest, longest

    def _read(self, texts: pa.Array | pa.ChunkedArray) -> _Seen:
        tokenizer = Tokenizer()
        tokens = tokenizer.encode(texts)
        others = possible_stop_words(self.stop_words)
        words = pa.concat_arrays([tokenizer.words(), others.filter(tokenizer.find(others) < 0)])
        is_stop, _ = find_stop_words(tokens, words, self.stop_words)
        return _Seen(tokens, words, is_stop, occurs=np.arange(len(words)) < len(tokenizer))

    def _learn(self, texts: pa.Array | pa.ChunkedArray) -> tuple[AllNgrams, Int64s]:
        """Choose the terms from the posts. Return all runs of words in the posts, and the chosen ones' numbers."""
        shortest, longest = self._lengths() or (1, 1)
        tokens, words, is_stop, occurs = self._read(texts)
        kept = np.flatnonzero(occurs & ~is_stop)
        alphabetical = kept[pc.sort_indices(words.take(kept)).to_numpy()]
        ranks = np.full(len(words), -1, np.int32)
        ranks[alphabetical] = np.arange(len(alphabetical))
        ngrams = AllNgrams(without_words(tokens, ranks), len(alphabetical), shortest, longest)
        terms, grams = self._within_limits(ngrams, len(texts))
        grams, is_used = _without_gaps(grams, len(alphabetical))
        self._terms = _Terms(words.take(alphabetical[is_used]), grams, words.filter(is_stop))
        return ngrams, terms

    def _within_limits(self, ngrams: AllNgrams, total: int) -> tuple[Int64s, Int32s]:
        """Return `ngrams.sorted` of the terms that `min_df`, `max_df` and `max_features` leave among `total` posts."""
        min_posts = _limit_in_posts("min_df", self.min_df, total)
        max_posts = _limit_in_posts("max_df", self.max_df, total)
        limit = None if self.max_features is None else whole_number("max_features", self.max_features)
        if not len(ngrams):
            raise InputError("the vocabulary is empty: the posts have no terms, or only stop words")
        if min_posts <= 1 and max_posts >= total and limit is None:
            return ngrams.sorted(np.ones(len(ngrams), np.bool_))
        posts, occurrences = ngrams.frequencies()
        kept = (min_posts <= posts) & (posts <= max_posts)
        if not kept.any():
            raise InputError(
                f"no term is left: none is in from {min_posts:g} to {max_posts:g} posts. Change min_df or max_df"
            )
        if limit is None or np.count_nonzero(kept) <= limit:
            return ngrams.sorted(kept)
        frequencies = posts if self.binary else occurrences
        kept &= frequencies >= np.partition(frequencies[kept], -limit)[-limit]
        terms, grams = ngrams.sorted(kept)
        best = np.sort(np.argsort(-frequencies[terms], kind="stable")[:limit])
        return terms[best], grams[best]

    def _adopt(self, vocabulary: Iterable[str] | Mapping[str, int], texts: pa.Array | pa.ChunkedArray) -> None:
        """Take the terms as they are given. The posts only decide the stop words."""
        parts = pc.split_pattern(pa.array(folded_vocabulary(_in_column_order(vocabulary)), pa.large_string()), " ")
        if not len(parts):
            raise InputError("vocabulary is empty")
        sizes = pc.list_value_length(parts).to_numpy()
        coded = parts.flatten().dictionary_encode()
        grams = np.full((len(parts), sizes.max()), -1, np.int32)
        grams[np.arange(sizes.max()) < sizes[:, None]] = coded.indices.to_numpy()
        warn_of_unmatchable(coded.dictionary)
        seen = self._read(texts)
        stop_words = seen.words.filter(seen.is_stop)
        if isinstance(self.stop_words, str) and self.stop_words.lower() == "auto":  # a guess yields to what was given
            stop_words = stop_words.filter(pc.invert(pc.is_in(stop_words, coded.dictionary)))
        self._terms = _Terms(coded.dictionary, grams, stop_words, self._lengths())
        lost = np.flatnonzero(~self._terms.countable())
        if len(lost):
            log.warning(
                f"Terms of vocabulary that are outside ngram_range or hold a stop word, and so match nothing: "
                f"{len(lost):,}, such as {self._terms.names()[lost[0]]}."
            )


def _without_gaps(grams: Int32s, words: int) -> tuple[Int32s, Bools]:
    """Number from 0 up the words that `grams` uses. Return the new `grams`, and which of the `words` it uses."""
    flags = np.zeros(words + 1, np.bool_)  # the last takes the -1s
    flags[grams] = True
    is_used = flags[:-1]
    if is_used.all():
        return grams, is_used
    new_numbers = np.append(np.cumsum(is_used) - 1, -1).astype(np.int32)
    return new_numbers[grams], is_used


def _in_column_order(vocabulary: Iterable[str] | Mapping[str, int]) -> Iterable[str]:
    if isinstance(vocabulary, Mapping):
        if set(vocabulary.values()) != set(range(len(vocabulary))):
            raise InputError("vocabulary must give each column from 0 up to one term")
        return sorted(vocabulary, key=vocabulary.__getitem__)
    if isinstance(vocabulary, str):
        raise InputError("vocabulary must list terms, and not be one string")
    return sorted(vocabulary) if isinstance(vocabulary, set | frozenset) else vocabulary


def _limit_in_posts(name: str, value: Any, total: int) -> float:
    """Return `min_df` or `max_df` as a number of posts, out of `total`."""
    if isinstance(value, Integral) and int(value) >= 1:
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Integral) and 0 <= float(value) <= 1:
        return float(value) * total
    raise InputError(f"{name} must be a number of posts from 1 up, or a share from 0.0 to 1.0, not {value!r}")
