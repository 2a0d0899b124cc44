"""Which rows of a source a call is about: a range of time, and groups within it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import Moment, time_range
from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum.events.choice import newest_of
from fastsum.io import Source
from fastsum.io.columns import is_text, take_rising
from fastsum.io.schema import no_times
from fastsum.io.values import as_text
from fastsum.text.hashtags import find_hashtags

MOST_GROUPS = 100_000
_PERIODS = ("hour", "day", "week", "month")
_BATCH = 1 << 20


@dataclass(frozen=True)
class Scope:
    rows: Int64s | None = None  # rising; None is all
    since: int | None = None
    until: int | None = None

    def column(self, source: Source, name: str) -> pa.ChunkedArray:
        values = source.column(name)
        return values if self.rows is None else take_rising(values, self.rows)

    def expected_posts(self, source: Source) -> int | None:
        return source.known_length() if self.rows is None else len(self.rows)

    def text_batches(self, source: Source) -> Iterator[pa.ChunkedArray]:
        if self.rows is None:
            return (batch["text"] for batch in source.batches(["text"]))
        parts = np.split(self.rows, range(_BATCH, len(self.rows), _BATCH))
        return (source.take(rows, ["text"])["text"] for rows in parts)


def needed_times(source: Source, purpose: str) -> pa.ChunkedArray:
    times = source.times()
    if len(times) and times.null_count == len(times):
        raise no_times(purpose)
    return times


def scope_of(source: Source, since: Moment, until: Moment) -> Scope:
    """The posts with since <= time < until. A post without a time is in no range."""
    if since is None and until is None:
        return Scope()
    times = needed_times(source, "a range").cast(pa.int64())
    start, stop = time_range(since, until, lambda: newest_of(times.drop_null().to_numpy()))
    inside = times.is_valid()
    for end, compare in ((start, pc.greater_equal), (stop, pc.less)):
        if end is not None:
            inside = pc.and_kleene(inside, compare(times, end))
    return Scope(np.flatnonzero(inside.to_numpy()), start, stop)


def _keys(source: Source, scope: Scope, by: str) -> tuple[pa.ChunkedArray | pa.Array, Int64s | None]:
    """Each group key, and the position in the scope of its post if a post may have several."""
    if not isinstance(by, str):
        raise InputError(f"by must be a column's name, 'hashtag' or one of {', '.join(_PERIODS)}, not {by!r}")
    if by in source.names() or by not in (*_PERIODS, "hashtag"):
        return scope.column(source, by), None
    if by == "hashtag":
        return find_hashtags(scope.column(source, "text"))
    times = needed_times(source, f"by={by!r}")
    starts = pc.floor_temporal(
        (times if scope.rows is None else times.take(scope.rows)).cast(pa.timestamp("us")), unit=by
    )
    return starts.cast(times.type if by == "hour" else pa.date32()), None


def group_rows(source: Source, scope: Scope, by: str) -> dict[Any, Int64s]:
    """Positions in the scope for each key, in the order of the keys. Posts without one come last, under None."""
    keys, places = _keys(source, scope, by)
    if pa.types.is_dictionary(keys.type):
        keys = as_text(keys) if is_text(keys.type.value_type) else keys.cast(keys.type.value_type)
    if pa.types.is_nested(keys.type):
        raise InputError(f"cannot group by {by!r}, which holds {keys.type}: choose a column of plain values")
    values = pc.unique(keys.cast(pa.large_string()) if keys.type == pa.string_view() else keys)
    if len(values) > MOST_GROUPS:
        raise InputError(f"by={by!r} makes {len(values):,} groups, and the limit is {MOST_GROUPS:,}: filter the posts")
    values = values.sort()
    groups = np.asarray(pc.index_in(keys.cast(values.type), values))
    order = np.argsort(groups, kind="stable")
    members = np.split(order if places is None else places[order], np.cumsum(np.bincount(groups)))
    return dict(zip(values.to_pylist(), members, strict=False))
