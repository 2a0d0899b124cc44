"""`vectorize` and `select`: the two halves of the engine, on SciPy matrices."""

from collections.abc import Iterable
from numbers import Real
from typing import NamedTuple, Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from scipy import sparse

from fastsum._util.arguments import weight_array, whole_number
from fastsum._util.arrays import Floats, Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum.api.reading import open_posts
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.documents import Documents
from fastsum.greedy.engine import Greedy, Selection, geometric_curve
from fastsum.io import ReadOptions, Tweets
from fastsum.kernels.scipy_matrix import from_scipy, to_scipy
from fastsum.methods.entropy import entropy_weights
from fastsum.text.stop_words import StopWords
from fastsum.text.tokenizer import Tokenizer
from fastsum.text.vocabulary import folded_vocabulary, warn_of_unmatchable


def vectorize(
    tweets: Tweets,
    *,
    vocabulary: Iterable[str] | None = None,
    stop_words: StopWords = "auto",
    **options: Unpack[ReadOptions],
) -> tuple[sparse.csr_array, list[str]]:
    """Return a matrix of word counts with a row for each post, and the word of each column.

    Columns are in order of first appearance. With `vocabulary`, they are those words and no others.
    `stop_words` is "auto", a language, a list of these and of words, or None. Other keywords are those of `read`.
    """
    source = open_posts(tweets, **options)
    batches = (batch["text"] for batch in source.batches(["text"]))
    if vocabulary is None:
        documents = Documents.of(batches, stop_words, len(source))
        matrix = count_matrix(documents.tokens, documents.columns, in_place=True)
        return to_scipy(matrix, documents.width), documents.vocabulary.to_numpy(zero_copy_only=False).tolist()
    fixed = _fixed_vocabulary(vocabulary)
    tokens = fixed.tokenizer.encode_all(batches, len(source))
    matrix = count_matrix(tokens, fixed.columns, in_place=True)
    return to_scipy(matrix, len(fixed.words)), fixed.words.copy()


class _FixedVocabulary(NamedTuple):
    entries: list[str]  # as the caller gave them
    words: list[str]  # as the tokenizer spells them
    tokenizer: Tokenizer
    columns: Int32s


# Its tables take far longer to build than a few posts take to count, so the last one is kept.
_last_vocabulary: _FixedVocabulary | None = None


def _fixed_vocabulary(vocabulary: Iterable[str]) -> _FixedVocabulary:
    global _last_vocabulary
    if isinstance(vocabulary, str | dict | set | frozenset):
        kind = type(vocabulary).__name__
        raise InputError(f"vocabulary must list the words in column order, which a {kind} does not")
    entries = vocabulary if isinstance(vocabulary, list) else list(vocabulary)
    fixed = _last_vocabulary
    if fixed is None or fixed.entries != entries:
        words = folded_vocabulary(entries)
        array = pa.array(words, pa.large_string())
        warn_of_unmatchable(array)
        columns = np.append(np.arange(len(words)), -1).astype(np.int32)
        fixed = _FixedVocabulary(entries.copy(), words, Tokenizer(array, closed=True), columns)
        _last_vocabulary = fixed
    return fixed


def select(
    matrix: sparse.csr_array | sparse.csr_matrix,
    k: int,
    *,
    word_weights: ArrayLike | None = None,
    row_weights: ArrayLike | None = None,
    saturation: float | ArrayLike = 0.0,
    given: ArrayLike | None = None,
) -> Selection:
    """Pick `k` rows, or all, exactly as plain greedy would, by

        gain(t) = row_weights[t] · Σ matrix[t, w] · word_weights[w] · saturation ** (picks that have w)

    The lowest row wins a tie. When no row has a gain left, all words get their first weight back and picking goes on.

    Args:
        matrix: Any SciPy CSR matrix with finite values that are not negative. It is not changed.
        word_weights: One for each column. The E-model's p · ln(1/p) by default.
        row_weights: One for each row.
        saturation: The share of its weight that a word keeps at each pick; 0 is coverage. Or a list that never rises,
            of that share after 0, 1, 2... picks, whose last value holds from there on.
        given: Rows picked earlier. They count as covered, and are not returned.
    """
    k = whole_number("k", k)
    rows = from_scipy(matrix)
    height, width = matrix.shape
    earlier = _given_rows(given, height)
    if word_weights is None:
        uses = np.bincount(rows.indices, weights=rows.data if len(rows.data) else None, minlength=width)
        weights = entropy_weights(uses.astype(float))
    else:
        weights = weight_array("word_weights", word_weights, width, "column")
    scale = None if row_weights is None else weight_array("row_weights", row_weights, height, "row")
    curve = _curve(saturation, picks=min(k + len(earlier), height))
    return Greedy(rows, weights, scale, curve, given=earlier).take(k)


def _given_rows(given: ArrayLike | None, height: int) -> Int64s:
    rows = np.asarray([] if given is None else given)
    if rows.ndim != 1 or (len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= height)):
        raise InputError(f"given must list row numbers from 0 to {height - 1:,}")
    return np.unique(rows.astype(np.int64))


def _curve(saturation: float | ArrayLike, picks: int) -> Floats:
    if isinstance(saturation, Real) and 0 <= float(saturation) <= 1:
        return geometric_curve(float(saturation), picks)
    if np.ndim(saturation) == 1 and np.size(saturation):
        curve = weight_array("saturation", saturation, np.size(saturation), "step")
        if (np.diff(curve) <= 0).all():
            return curve
    raise InputError(f"saturation must be a share from 0 to 1 or a list of shares that never rises, not {saturation!r}")
