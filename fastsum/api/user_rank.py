"""UserRank: PageRank over a graph of users, as weights for their posts."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import weight_array
from fastsum._util.arrays import Floats
from fastsum._util.errors import InputError
from fastsum.kernels.sparse import Csr
from fastsum.methods.graphs import page_rank

_SHAPE = "edges must be (follower, followed) pairs or a table of those two columns, with weights as an optional third"


def _columns(edges: Any) -> list[pa.ChunkedArray]:
    if hasattr(edges, "__arrow_c_stream__"):
        return list(pa.table(edges).columns)
    if isinstance(edges, np.ndarray) and edges.ndim == 2:
        return [pa.chunked_array([column]) for column in edges.T]
    rows = list(edges)
    if isinstance(edges, Mapping) or any(isinstance(row, str) for row in rows):
        raise TypeError("a mapping or a string is not a list of pairs")
    columns = zip(*rows, strict=True) if rows else [(), ()]
    return [pa.chunked_array([column]) for column in columns]


def user_rank(edges: Iterable[tuple[Any, ...]] | Any) -> dict[Any, float]:
    """Return each user's PageRank, scaled to a mean of 1, for `Stream.update(weights=)`.

    `edges` has (follower, followed) pairs, or is an Arrow, pandas, Polars or DuckDB table of those two columns. Replies
    and retweets serve as well as follows. A third item or column weighs an edge, and repeated edges add up.
    """
    try:
        columns = _columns(edges)
        if len(columns) not in (2, 3):
            raise ValueError(f"there are {len(columns)} columns")
        count = len(columns[0])
        if not count:
            return {}
        ends = [pa.table({"user": end.cast(getattr(end.type, "value_type", end.type))}) for end in columns[:2]]
        users = pa.concat_tables(ends, promote_options="permissive")["user"].combine_chunks().dictionary_encode()
    except (TypeError, ValueError, OverflowError, pa.ArrowException) as error:
        raise InputError(f"{_SHAPE}: {error}") from None
    if users.null_count:
        raise InputError(f"every edge needs two users, and {users.null_count:,} are null: leave those edges out")
    sources, targets = users.indices.to_numpy().reshape(2, count)
    order = np.argsort(sources, kind="stable")
    weights = weight_array("the third column", columns[2], count, "edge")[order] if columns[2:] else np.empty(0)
    indptr = np.concatenate([[0], np.cumsum(np.bincount(sources, minlength=len(users.dictionary)))])
    ranks = page_rank(Csr(indptr, targets[order], weights))
    return dict(zip(users.dictionary.to_pylist(), (ranks * len(ranks)).tolist(), strict=True))


def weights_by_user(ranks: Mapping[Any, float], users: pa.ChunkedArray) -> Floats:
    """Return each post's author's rank, or 1 for an author who has none. Users are read as text, so 7 is "7"."""
    coded = users.combine_chunks().dictionary_encode(null_encoding="encode")
    names = coded.dictionary.to_pylist()
    numbers = (int(name) if name and len(name) < 100 and name.isdecimal() else name for name in names)
    found = [ranks.get(name, ranks.get(number, 1.0)) for name, number in zip(names, numbers, strict=True)]
    weights: Floats = weight_array("weights", found, len(found), "user")[coded.indices.to_numpy()]
    return weights
