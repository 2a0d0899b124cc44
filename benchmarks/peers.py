"""What a Python user can assemble without fastsum."""

import time

import numpy as np
import polars as pl
import submodlib
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer


def scikit_learn_counts(texts):
    return CountVectorizer(stop_words="english").fit_transform(texts)


def polars_counts(posts: pl.LazyFrame):
    """Lower case, no links, no English stop words."""
    cleaned = pl.col("text").str.to_lowercase().str.replace_all(r"https?://\S+", "")
    words = posts.select(word=cleaned.str.extract_all(r"\w{2,}")).with_row_index("post").explode("word").drop_nulls()
    kept = words.filter(~pl.col("word").is_in(list(ENGLISH_STOP_WORDS)))
    cells = kept.select("post", column=pl.col("word").cast(pl.Categorical).to_physical()).collect(engine="streaming")
    return sparse.csr_array((np.ones(cells.height, np.float32), tuple(column.to_numpy() for column in cells)))


def entropy(matrix):
    shares = (matrix.sum(axis=0) / matrix.sum()).astype(float).clip(1e-300)
    return -shares * np.log(shares)


def submodlib_optimizer(matrix, weights, k):
    """The seconds that its C++ lazy greedy takes for weighted set cover, without loading the sets, and its picks."""
    indices, indptr = matrix.indices.tolist(), matrix.indptr.tolist()
    sets = [set(indices[indptr[row] : indptr[row + 1]]) for row in range(matrix.shape[0])]
    function = submodlib.SetCoverFunction(len(sets), sets, matrix.shape[1], weights.tolist())
    start = time.perf_counter()
    picks = function.maximize(k, optimizer="LazyGreedy", show_progress=False)
    return time.perf_counter() - start, [pick[0] for pick in picks]


def polars_and_submodlib(path, ratio):
    matrix = polars_counts(pl.scan_parquet(path))
    return submodlib_optimizer(matrix, entropy(matrix), round(ratio * matrix.shape[0]))[1]
