"""Find the rows that hold a post for a second time, as where two dumps overlap."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Bools, Int64s
from fastsum.corpus.hashing import hash_strings
from fastsum.io.columns import numbers


def _opens_run(*keys: Array) -> Bools:
    opens = np.ones(len(keys[0]), np.bool_)
    opens[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return opens


def repeated_rows(ids: Int64s, texts: Callable[[Int64s], Int64s], take: Callable[..., pa.Table]) -> Int64s:
    """The rows with the id and the words of an earlier row, rising. `ids` are hashes, and `texts(rows)` gives some.

    An id that different texts share has been rounded, and names no post. There the time and the user must agree too.
    """
    rising = np.sort(ids)
    shared = rising[1:][(rising[1:] == rising[:-1]) & (rising[1:] != 0)]
    if not len(shared):
        return np.empty(0, np.int64)
    rows = np.flatnonzero(shared[np.searchsorted(shared, ids).clip(max=len(shared) - 1)] == ids)
    keys = np.zeros((4, len(rows)), np.int64)
    keys[0], keys[1] = ids[rows], texts(rows)
    by_id = keys[:2, np.argsort(keys[0])]
    rounded = np.flatnonzero(np.isin(keys[0], by_id[0][_opens_run(*by_id) & ~_opens_run(by_id[0])]))
    posts = take(rows[rounded], ["created_at", "user"])
    keys[2, rounded], keys[3, rounded] = numbers(posts["created_at"]), hash_strings(posts["user"])
    order = np.lexsort(keys[::-1])
    return np.sort(rows[order[~_opens_run(*keys[:, order])]])
