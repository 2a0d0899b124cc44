"""The groups of `by=`."""

from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.trend_grid import PERIODS
from fastsum.api.narrowing import needed_times
from fastsum.corpus.scope import Scope
from fastsum.io.columns import is_text
from fastsum.io.values import as_text
from fastsum.results.trend import period_starts
from fastsum.text.hashtags import find_hashtags

MAX_GROUPS = 100_000


def _keys(scope: Scope, by: str) -> tuple[pa.ChunkedArray | pa.Array, Int64s | None]:
    """Return each group key, and the place of its post if a post may have several."""
    if not isinstance(by, str):
        raise InputError(f"by must be a column's name, 'hashtag' or one of {', '.join(PERIODS)}, not {by!r}")
    if by not in (*PERIODS, "hashtag") or by in scope.corpus.names():
        return scope.column(by), None
    if by == "hashtag":
        return find_hashtags(scope.column("text"))
    times = scope.narrowed(needed_times(scope.corpus, f"by={by!r}"))
    return period_starts(times, by, scope.corpus.timezone), None


def _with_repeats(scope: Scope) -> Scope:
    """Return the scope with the rows that hold its posts again. Such a row may have another value in a column."""
    if not len(scope.repeats.rows):
        return scope
    return replace(scope, chosen=np.union1d(scope.rows_at(np.arange(len(scope))), scope.repeats.rows))


def grouped(scope: Scope, by: str) -> tuple[Scope, dict[Any, Int64s]]:
    """Return the posts of all groups, and the places among them for each key, in the order of the keys.

    Posts without a key come last, under None. A post that is in the input twice counts once in each of its groups.
    """
    with_repeats = _with_repeats(scope)
    keys, places = _keys(with_repeats, by)
    if pa.types.is_dictionary(keys.type):
        keys = as_text(keys) if is_text(keys.type.value_type) else keys.cast(keys.type.value_type)
    if pa.types.is_nested(keys.type):
        raise InputError(f"cannot group by {by!r}, which holds {keys.type}: choose a column of plain values")
    values = pc.unique(keys.cast(pa.large_string()) if keys.type == pa.string_view() else keys)
    if len(values) > MAX_GROUPS:
        raise InputError(f"by={by!r} makes {len(values):,} groups, and the limit is {MAX_GROUPS:,}: filter the posts")
    values = values.sort()
    groups = np.asarray(pc.index_in(keys.cast(values.type), values))
    if places is None:
        places = np.arange(len(groups))
    if with_repeats is not scope:
        posts = scope.repeats.first_of(with_repeats.rows_at(places))
        posts_in_groups = groups.astype(np.int64) * len(scope.corpus) + posts
        firsts = np.sort(np.unique(posts_in_groups, return_index=True)[1])
        groups = groups[firsts]
        rows = with_repeats.rows_at(places[firsts])
        counted_rows = np.union1d(scope.rows_at(np.arange(len(scope))), rows)
        scope = replace(scope, chosen=counted_rows)
        places = np.searchsorted(counted_rows, rows)
    members = np.split(places[np.argsort(groups, kind="stable")], np.cumsum(np.bincount(groups)))
    return scope, dict(zip(values.to_pylist(), members, strict=False))


def in_reading_order(groups: dict[Any, Int64s]) -> list[Any]:
    """Return the keys of `grouped` with the largest group first, unless they are times. None stays last."""
    if any(isinstance(key, date) for key in groups):
        return list(groups)
    return sorted(groups, key=lambda key: (key is None, -len(groups[key])))
