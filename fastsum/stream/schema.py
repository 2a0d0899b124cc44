"""What a stream's saved state must look like. Kernels trust their indices, so a state is checked before any sees it.

`_schema` declares the type, the shape and the bounds of each section. `_RELATIONS` says how sections must agree with
each other. The part `events` is checked by the event log, as its sections depend on its window sizes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from fastsum._util.arguments import EARLIEST, LATEST, UNDATED
from fastsum._util.arrays import Array, distinct
from fastsum._util.saved import State
from fastsum.clusters.condense import PART
from fastsum.clusters.live import MIN_WEIGHT
from fastsum.clusters.tcv import LIVE, OPENED, POSTS, RECENT, TCV, slot_count
from fastsum.corpus.live_vocabulary import next_revision
from fastsum.io.schema import FULL_SCHEMA
from fastsum.stream import recent_keys
from fastsum.stream.sample import SAMPLED, UNEVEN
from fastsum.stream.screening import EDITS
from fastsum.stream.settings import StreamSettings

_MAX_COUNT = 1 << 50
_MAX_SECONDS = 4e11  # more than from the first date to the last
_MAX_SUM = 1e70


class _Bounds(NamedTuple):
    """The values from `low` to `high` inclusive, and one more that has a special meaning."""

    low: float
    high: float
    special: int | None = None

    def admit(self, values: Array) -> bool:
        if self.special is not None:
            values = values[values != self.special]
        return not values.size or bool(self.low <= values.min() and values.max() <= self.high)


_TIME = _Bounds(EARLIEST, LATEST, special=UNDATED)
_SECONDS = _Bounds(-_MAX_SECONDS, _MAX_SECONDS)
_POSITIVE = _Bounds(1e-30, 1e30)
_ANY = _Bounds(-np.inf, np.inf)


class _ArraySection(NamedTuple):
    """`bounds` hold for all values. As a dict they hold for some fields of a record, or for some places."""

    dtype: DTypeLike
    shape: tuple[int, ...]
    bounds: _Bounds | dict[Any, _Bounds] = _ANY

    def admits(self, array: object) -> bool:
        if not isinstance(array, np.ndarray) or not array.flags.c_contiguous:
            return False
        if array.dtype != self.dtype or array.shape != self.shape:
            return False
        if isinstance(self.bounds, _Bounds):
            return self.bounds.admit(array)
        return all(bounds.admit(np.atleast_1d(array[key])) for key, bounds in self.bounds.items())


class _TableSection(NamedTuple):
    schema: pa.Schema
    rows: int
    has_nulls: bool = True

    def admits(self, table: object) -> bool:
        if not isinstance(table, pa.Table) or not table.schema.equals(self.schema) or len(table) != self.rows:
            return False
        return self.has_nulls or not any(column.null_count for column in table.columns)


_Sections = dict[str, _ArraySection | _TableSection]


def _vectors(part: State, rows: int, words: int) -> _Sections:
    """Return the sections of a CSR matrix of positive values."""
    entries = len(part["indices"])
    return {
        "indptr": _ArraySection(np.int64, (rows + 1,), {0: _Bounds(0, 0), rows: _Bounds(entries, entries)}),
        "indices": _ArraySection(np.int32, (entries,), _Bounds(0, words - 1)),
        "data": _ArraySection(np.float32, (entries,), _POSITIVE),
    }


def _schema(state: dict[str, State], settings: StreamSettings) -> dict[str, _Sections]:
    """Return what each section must be. The sizes come from the state, and are checked with their own sections."""
    vocabulary, clusters, pyramid, sample = (state[part] for part in ("vocabulary", "clusters", "pyramid", "sample"))
    arrivals = int(state["engine"]["arrivals"][0])
    posts = int(vocabulary["progress"][0])
    words = len(vocabulary["words"])
    opened = len(clusters["merged_into"])
    slots = slot_count(settings.max_clusters)
    parts = len(pyramid["records"])
    sampled = len(sample["records"])
    strata = len(sample["levels"])
    remembered = min(len(state["repeats"]["keys"]), 2 * recent_keys.REMEMBERED - 1)
    deleted = min(len(state["withdrawals"]["deleted"]), 2 * recent_keys.REMEMBERED - 1)

    post_count = _Bounds(0, posts)
    cluster_id = _Bounds(-1, opened - 1)
    return {
        "engine": {
            "arrivals": _ArraySection(np.int64, (1,), _Bounds(posts, _MAX_COUNT)),
            "origin": _ArraySection(np.int64, (1,), _TIME),
        },
        "vocabulary": {
            "words": _TableSection(pa.schema({"word": pa.large_string()}), words, has_nulls=False),
            "counts": _ArraySection(np.float64, (words + 1,), _Bounds(0, posts - vocabulary["faded"][0] + 1)),
            "idf": _ArraySection(np.float64, (words + 1,), _Bounds(0.1, 100)),
            "columns": _ArraySection(np.int32, (words + 1,)),
            "sample_lengths": _ArraySection(np.int64, (len(vocabulary["sample_lengths"]),), _Bounds(0, 1 << 31)),
            "sample_words": _ArraySection(np.int32, (vocabulary["sample_lengths"].sum(),), _Bounds(0, words - 1)),
            "progress": _ArraySection(np.int64, (4,), {0: post_count, 1: post_count, 2: _Bounds(0, words), 3: _TIME}),
            "faded": _ArraySection(np.float64, (1,), post_count),
        },
        "clusters": {
            "counts": _ArraySection(
                np.int64,
                (3,),
                {
                    POSTS: _Bounds(posts, posts),
                    OPENED: _Bounds(opened, opened),
                    LIVE: _Bounds(0, settings.max_clusters),
                },
            ),
            "tcvs": _ArraySection(TCV, (slots,), {"n": post_count, "oldest": _SECONDS, "newest": _SECONDS}),
            "gram": _ArraySection(np.float64, (slots, slots), _Bounds(0, _MAX_SUM)),
            "scales": _ArraySection(np.float32, (slots,), _Bounds(0, np.inf)),
            "recent": _ArraySection(np.float64, (RECENT,), _SECONDS),
            **_vectors(clusters, slots, words),
            "unit": _ArraySection(np.float32, (len(clusters["indices"]),), _POSITIVE),
            "merged_into": _ArraySection(np.int64, (opened,), _Bounds(0, opened - 1)),
        },
        "pyramid": {
            "records": _ArraySection(
                PART,
                (parts,),
                {
                    "cluster": cluster_id,
                    "n": _Bounds(1, posts),
                    "oldest": _TIME,
                    "newest": _TIME,
                    "weight": _Bounds(MIN_WEIGHT, 1e30),
                    "row": _Bounds(-1, arrivals - 1),
                    "time": _TIME,
                },
            ),
            "last_fold": _ArraySection(np.int64, (2,), {0: _Bounds(0, parts), 1: _TIME}),
            **_vectors(pyramid, parts, words),
            "posts": _TableSection(FULL_SCHEMA, int(np.count_nonzero(pyramid["records"]["row"] >= 0))),
        },
        "sample": {
            "records": _ArraySection(
                SAMPLED,
                (sampled,),
                {
                    "row": _Bounds(0, arrivals - 1),
                    "time": _TIME,
                    "weight": _Bounds(1e-13, 1e13),
                    "count": _Bounds(1, _MAX_COUNT),
                },
            ),
            "posts": _TableSection(FULL_SCHEMA, sampled),
            "levels": _ArraySection(np.int64, (strata,), _Bounds(UNEVEN, 60)),
            "sizes": _ArraySection(np.int64, (strata,), _Bounds(0, sampled)),
        },
        "repeats": {
            "keys": _ArraySection(np.int64, (remembered,)),
            "clusters": _ArraySection(np.int64, (remembered,), cluster_id),
            "count": _ArraySection(np.int64, (1,), _Bounds(remembered, _MAX_COUNT)),
        },
        "withdrawals": {
            "deleted": _ArraySection(np.int64, (deleted,)),
            "count": _ArraySection(np.int64, (1,), _Bounds(deleted, _MAX_COUNT)),
            "edits": _TableSection(EDITS, len(state["withdrawals"]["edits"]), has_nulls=False),
        },
    }


def _words_differ(vocabulary: State) -> bool:
    words = vocabulary["words"]["word"]
    is_unfit = pc.match_substring_regex(words, r"^$|\x00")
    return not pc.any(is_unfit).as_py() and pc.count_distinct(words).as_py() == len(words)


def _columns_are_word_numbers(vocabulary: State) -> bool:
    columns = vocabulary["columns"][:-1]
    return bool(np.all((columns == -1) | (columns == np.arange(len(columns)))))


def _no_revision_is_overdue(vocabulary: State) -> bool:
    posts, revised_at = vocabulary["progress"][:2].tolist()
    return bool(posts <= next_revision(revised_at))


def _offsets_rise(part: State) -> bool:
    return bool(np.all(part["indptr"][1:] >= part["indptr"][:-1]))


def _live_slots_agree(clusters: State) -> bool:
    is_live = clusters["tcvs"]["n"] > 0
    has_words = np.diff(clusters["indptr"]) > 0
    has_scale = clusters["scales"] > 0
    are_counted = is_live.sum() == clusters["counts"][LIVE] and clusters["tcvs"]["n"].sum() <= clusters["counts"][POSTS]
    return bool(are_counted and not is_live[0] and np.all((is_live == has_words) & (is_live == has_scale)))


def _scales_invert_norms(clusters: State) -> bool:
    is_live = clusters["tcvs"]["n"] > 0
    squares = 2 * clusters["gram"].diagonal()[is_live]
    return bool(np.all(abs(squares * clusters["scales"][is_live].astype(np.float64) ** 2 - 1) < 1e-3))


def _live_sums_are_bounded(clusters: State) -> bool:
    live = clusters["tcvs"][clusters["tcvs"]["n"] > 0]
    return (
        _Bounds(0, _MAX_SUM).admit(live["dot"])
        and _SECONDS.admit(live["time_sum"] / live["n"])
        and _Bounds(0, _MAX_SECONDS**2).admit(live["time_squares"] / live["n"])
    )


def _live_ids_are_unmerged(clusters: State) -> bool:
    ids = clusters["tcvs"]["id"][clusters["tcvs"]["n"] > 0]
    merged_into = clusters["merged_into"]
    are_ids = _Bounds(0, len(merged_into) - 1).admit(ids) and len(distinct(ids)) == len(ids)
    return are_ids and bool(np.all(merged_into[ids] == ids))


def _merges_end(clusters: State) -> bool:
    """The larger cluster keeps its id, so no chain of merges has more than 2⁶ steps."""
    merged_into = ends = clusters["merged_into"]
    for _ in range(6):
        ends = ends[ends]
    return bool(np.all(merged_into[ends] == ends))


def _parts_are_in_order(pyramid: State) -> bool:
    """Each post is quoted once, and the parts since the last fold come last, in order of arrival."""
    records = pyramid["records"]
    folded, unfolded = np.split(records["row"], pyramid["last_fold"][:1])
    rows = np.concatenate([np.sort(folded), unfolded])
    return bool(np.all(np.diff(rows[rows >= 0]) > 0) and np.all(records["oldest"] <= records["newest"]))


def _are_keys(keys: Array) -> bool:
    return bool(keys.all()) and len(distinct(keys)) == len(keys)


_RELATIONS: dict[str, Callable[[dict[str, State]], bool]] = {
    "vocabulary.words": lambda state: _words_differ(state["vocabulary"]),
    "vocabulary.columns": lambda state: _columns_are_word_numbers(state["vocabulary"]),
    "vocabulary.progress": lambda state: _no_revision_is_overdue(state["vocabulary"]),
    "clusters.indptr": lambda state: _offsets_rise(state["clusters"]),
    "clusters.counts": lambda state: _live_slots_agree(state["clusters"]),
    "clusters.scales": lambda state: _scales_invert_norms(state["clusters"]),
    "clusters.tcvs": lambda state: _live_sums_are_bounded(state["clusters"]),
    "clusters.tcvs.id": lambda state: _live_ids_are_unmerged(state["clusters"]),
    "clusters.merged_into": lambda state: _merges_end(state["clusters"]),
    "pyramid.indptr": lambda state: _offsets_rise(state["pyramid"]),
    "pyramid.records": lambda state: _parts_are_in_order(state["pyramid"]),
    "pyramid.records.n": lambda state: state["pyramid"]["records"]["n"].sum() == state["vocabulary"]["progress"][0],
    "sample.sizes": lambda state: state["sample"]["sizes"].sum() == len(state["sample"]["records"]),
    "repeats.keys": lambda state: _are_keys(state["repeats"]["keys"]),
    "withdrawals.deleted": lambda state: _are_keys(state["withdrawals"]["deleted"]),
}


def check_state(state: dict[str, State], settings: StreamSettings) -> None:
    """Raise `ValueError` with the name of a section that is wrong, or whatever error reading its size raises."""
    for part, sections in _schema(state, settings).items():
        for name, section in sections.items():
            if not section.admits(state[part][name]):
                raise ValueError(f"{part}.{name}")
    for name, holds in _RELATIONS.items():
        if not holds(state):
            raise ValueError(name)
