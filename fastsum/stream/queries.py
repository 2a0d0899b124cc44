"""Questions put to a stream. None of them changes it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import SECOND
from fastsum._util.arrays import Floats, Int64s
from fastsum.clusters.focus_sets import PartList, condense_cells
from fastsum.clusters.live import heaviest
from fastsum.corpus.live_vocabulary import UNDATED
from fastsum.events.log import EventLog
from fastsum.events.volumes import floor_time
from fastsum.io import SCHEMA
from fastsum.stream.engine import Engine

TOP_WORDS = 8
_TIME = SCHEMA.field("created_at").type


def cluster_table(engine: Engine) -> pa.Table:
    """The live clusters, largest first."""
    pyramid, sizes = engine.pyramid, engine.clusters.tcvs["n"]
    slots = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    tcvs = engine.clusters.tcvs[slots]

    cells = pyramid.cells(np.arange(pyramid.parts.size), engine.clusters.lineage())
    parts = condense_cells(pyramid.parts, cells, np.ones_like(cells.clusters), len(engine.vocabulary), PartList())
    focus = parts.records[parts.records["row"] >= 0]
    row_of = dict(focus[["cluster", "row"]].tolist())
    rows = pa.array([row_of.get(number) for number in tcvs["id"].tolist()], pa.int64())
    texts = pyramid.posts(focus["row"])["text"].take(pc.index_in(rows, pa.array(focus["row"])))

    wsum, words = engine.clusters.sums().wsum, engine.vocabulary.words()
    wsum.data[engine.vocabulary.columns[wsum.indices] < 0] = 0  # found to be stop words after they came
    quotable = np.repeat(pyramid.parts.records["row"] >= 0, np.diff(pyramid.parts.vectors.indptr))
    in_a_post = np.bincount(pyramid.parts.vectors.indices[quotable], minlength=len(words)) > 0
    wsum.data[~in_a_post[wsum.indices]] = 0  # or a small cluster's words would spell out a deleted post
    tops = (heaviest(wsum, slot, TOP_WORDS) for slot in slots)
    top_words = [words.take(wsum.indices[top[wsum.data[top] > 0]]).to_pylist() for top in tops]

    def times(seconds: Floats, origin: int = engine.origin, kind: pa.DataType = _TIME) -> pa.Array:
        undated = np.full(len(seconds), engine.origin == UNDATED)
        return pa.array(origin + np.round(seconds * SECOND).astype(np.int64), kind, mask=undated)

    mean = tcvs["time_sum"] / tcvs["n"]
    spread = np.sqrt((tcvs["time_squares"] / tcvs["n"] - mean**2).clip(0))
    return pa.table(
        {
            "id": np.ascontiguousarray(tcvs["id"]),
            "size": np.ascontiguousarray(tcvs["n"]),
            "first": times(tcvs["oldest"]),
            "last": times(tcvs["newest"]),
            "mean_time": times(mean),
            "time_spread": times(spread, 0, pa.duration("us")),
            "words": pa.array(top_words, pa.list_(pa.string())),
            "text": texts,
            "row": rows,
        }
    )


def volume_table(log: EventLog) -> pa.Table:
    """Disjoint windows in time order: the shortest as far back as they are kept, then longer ones."""
    pieces, until = list[tuple[Int64s, ...]](), None
    for size, longer in zip(log.sizes, [*log.sizes[1:], None], strict=True):
        since = log.volumes.kept_since(size) if longer else None
        if since is not None and longer:
            since = floor_time(since - 1, longer) + longer
            if until is not None and since > until:  # the finer windows give way, so that none is cut in two
                pieces = [tuple(column[piece[0] >= since] for column in piece) for piece in pieces]
                until = since
        starts, posts = log.volumes.between(size, since, until)
        pieces.append((starts, starts + size, posts))
        if since is None:
            break
        until = since
    starts, ends, posts = map(np.concatenate, zip(*reversed(pieces), strict=True))
    return pa.table({"start": pa.array(starts, _TIME), "end": pa.array(ends, _TIME), "posts": posts})
