"""The tables of a stream's live clusters and of its volume."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import SECOND, UNDATED
from fastsum._util.arrays import Floats, Int64s
from fastsum.clusters.focus_sets import condense_cells
from fastsum.clusters.live import heaviest
from fastsum.events.log import EventLog
from fastsum.events.volumes import floor_time
from fastsum.io import SCHEMA
from fastsum.stream.engine import Engine
from fastsum.stream.pyramid import Pyramid

TOP_WORDS = 8
_TIME = SCHEMA.field("created_at").type


def _best_posts(engine: Engine, pyramid: Pyramid, cluster_ids: Int64s) -> tuple[pa.ChunkedArray, pa.Array]:
    """Return the text and the row of each cluster's best focus post, or nulls if it has none."""
    cells = pyramid.cells(np.arange(pyramid.parts.size), engine.clusters.lineage())
    one_each = np.ones_like(cells.clusters)
    records = condense_cells(pyramid.parts, cells, one_each, len(engine.vocabulary)).records
    focus = records[records["row"] >= 0]
    places = pc.index_in(pa.array(cluster_ids), pa.array(focus["cluster"]))
    return pyramid.posts(focus["row"])["text"].take(places), pa.array(focus["row"]).take(places)


def _top_words(engine: Engine, pyramid: Pyramid, slots: Int64s) -> pa.Array:
    """Return the heaviest words of the cluster in each slot."""
    words = engine.vocabulary.words
    parts = pyramid.parts
    is_quoted = np.repeat(parts.records["row"] >= 0, np.diff(parts.vectors.indptr))
    # Only the words of kept posts are shown, or a small cluster's words would spell out a deleted post.
    is_shown = np.bincount(parts.vectors.indices[is_quoted], minlength=len(words)) > 0
    is_shown &= engine.vocabulary.columns >= 0  # some were found to be stop words after they came
    sums = engine.clusters.sums()
    wsum = sums.only(is_shown[sums.wsum.indices]).wsum
    tops = [words.take(wsum.indices[heaviest(wsum, slot, TOP_WORDS)]).to_pylist() for slot in slots]
    return pa.array(tops, pa.list_(pa.string()))


def cluster_table(engine: Engine) -> pa.Table:
    """Return the live clusters, largest first."""

    def column(seconds: Floats, kind: pa.DataType, origin: int) -> pa.Array:
        is_undated = np.full(len(seconds), engine.origin == UNDATED)
        return pa.array(origin + np.round(seconds * SECOND).astype(np.int64), kind, mask=is_undated)

    pyramid = engine.catch_up().pyramid
    sizes = engine.clusters.tcvs["n"]
    slots = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    tcvs = engine.clusters.tcvs[slots]
    texts, rows = _best_posts(engine, pyramid, tcvs["id"])
    mean = tcvs["time_sum"] / tcvs["n"]
    variance = (tcvs["time_squares"] / tcvs["n"] - mean**2).clip(0)
    return pa.table(
        {
            "id": np.ascontiguousarray(tcvs["id"]),
            "size": np.ascontiguousarray(tcvs["n"]),
            "first": column(tcvs["oldest"], _TIME, engine.origin),
            "last": column(tcvs["newest"], _TIME, engine.origin),
            "mean_time": column(mean, _TIME, engine.origin),
            "time_spread": column(np.sqrt(variance), pa.duration("us"), origin=0),
            "words": _top_words(engine, pyramid, slots),
            "text": texts,
            "row": rows,
        }
    )


def volume_table(log: EventLog) -> pa.Table:
    """Return disjoint windows in time order: the shortest as far back as they are kept, and before that longer ones."""
    starts = ends = posts = np.empty(0, np.int64)
    until = None
    for size, longer_size in zip(log.sizes, [*log.sizes[1:], 0], strict=True):
        since = log.volumes.kept_since(size) if longer_size else None
        if since is not None:
            since = floor_time(since - 1, longer_size) + longer_size  # where a longer window ends
            if until is not None and since > until:  # the shorter windows give way, so that none is cut in two
                stays = starts >= since
                starts, ends, posts = starts[stays], ends[stays], posts[stays]
                until = since
        earlier = log.volumes.between(size, since, until)
        starts = np.concatenate([earlier.starts, starts])
        ends = np.concatenate([earlier.starts + size, ends])
        posts = np.concatenate([earlier.posts, posts])
        if since is None:
            break
        until = since
    return pa.table({"start": pa.array(starts, _TIME), "end": pa.array(ends, _TIME), "posts": posts})
