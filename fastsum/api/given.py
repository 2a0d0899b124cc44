"""The `given=` of a call: the posts of earlier batches."""

from typing import Any, NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Int64s, distinct
from fastsum._util.errors import InputError
from fastsum.corpus.copy_groups import Known, text_keys
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.rereading import read_like
from fastsum.corpus.scope import Scope


class Given(NamedTuple):
    places: Int64s  # of those that are in the scope, rising
    known: Known  # the words of all of them


def _row_numbers(given: Any) -> Array | None:
    """Return `given` as an array, if it is numbers and not posts."""
    if given is None:
        return np.empty(0, np.int64)
    if isinstance(given, set | frozenset | range):
        given = list(given)
    if isinstance(given, list | tuple):
        if given and all(isinstance(item, np.ndarray) and item.ndim == 1 for item in given):
            return np.concatenate(given)
        is_numbers = all(isinstance(item, int | float | np.number | np.bool_) for item in given)
        return np.asarray(given, None if given else np.int64) if is_numbers else None
    if isinstance(given, int | float) or (hasattr(given, "__array__") and not hasattr(given, "columns")):
        rows = np.asarray(given)
        return rows if rows.dtype.kind in "biuf" else None
    return None


def _by_rows(rows: Array, scope: Scope) -> Given:
    corpus = scope.corpus
    if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
        raise InputError("given must be a list of row numbers, such as an earlier result's rows, or posts")
    if len(rows) and not 0 <= rows.min() <= rows.max() < len(corpus):
        wrong = rows.min() if rows.min() < 0 else rows.max()
        raise InputError(f"given has the row {wrong}, but rows count from 0 and the input has {len(corpus):,}")
    rows = distinct(rows.astype(np.int64))
    places = rows if scope.rows is None or not len(rows) else np.flatnonzero(np.isin(scope.rows, rows))
    return Given(places, Known(corpus.tokens(rows), corpus.words))


def _by_posts(posts: Corpus, scope: Scope) -> Given:
    """A given post is the scope's post with its id and words, or else the first one with its words."""
    keys = text_keys(scope)
    wanted = text_keys(Scope(posts))
    alike = np.flatnonzero(np.isin(keys, wanted))
    ids = hash_strings(scope.take(alike, ["id"])["id"])
    wanted_ids = hash_strings(posts.column("id"))
    same = alike[(ids != 0) & np.isin(keys[alike] ^ ids, wanted ^ wanted_ids)]
    others = alike[~np.isin(keys[alike], keys[same])]
    places = np.union1d(same, others[np.unique(keys[others], return_index=True)[1]])
    return Given(places, Known.of(scope.corpus, posts))


def find_given(given: Any, scope: Scope) -> Given:
    """`given` is None, row numbers, or posts in any form, which are read as the input was."""
    rows = _row_numbers(given)
    if rows is not None:
        return _by_rows(rows, scope)
    return _by_posts(read_like(given, scope.corpus.origin), scope)
