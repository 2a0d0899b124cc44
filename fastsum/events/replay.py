"""Run the posts of a source through an event log, in time order."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.parallel import pipeline
from fastsum._util.progress import report_progress
from fastsum.corpus.live_vocabulary import LONGEST_BATCH, UNDATED, Batch, Vocabulary
from fastsum.events.log import EventLog
from fastsum.io import Source
from fastsum.io.values import reordered

_COLUMNS = ("id", "text", "created_at")
_BLOCK = 1 << 19
_ALL = 1 << 62


def _sorted_blocks(source: Source, order: Int64s) -> Iterator[pa.Table]:
    """The posts of these rows, in this order, from one reading and with one copy of the texts in memory."""
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order))
    runs, done = [], 0
    for posts in source.batches(_COLUMNS):
        own = ranks[done : done + len(posts)]
        runs.append(posts.append_column("rank", pa.array(own)).take(np.argsort(own, kind="stable")))
        own.sort(kind="stable")
        done += len(posts)
        report_progress("Sorting", done, len(order))
    for first in range(0, len(order), _BLOCK):
        edges = (np.searchsorted(run["rank"].to_numpy(), [first, first + _BLOCK]) for run in runs)
        block = pa.concat_tables(run[start:stop] for run, (start, stop) in zip(runs, edges, strict=True))
        yield reordered(block, np.argsort(block["rank"].to_numpy(), kind="stable")).select(_COLUMNS)


def replay(source: Source, column: pa.ChunkedArray, sizes: tuple[int, ...]) -> tuple[EventLog, Int64s | None]:
    """Return a finished log that has let go of nothing, and the source's row for each of its rows if they differ.

    `column` has the posts' times. Those without one go first, where the log counts them as undated.
    """
    times = column.cast(pa.int64()).fill_null(UNDATED).to_numpy()
    order = None if np.all(times[1:] >= times[:-1]) else np.argsort(times, kind="stable")
    vocabulary, log = Vocabulary(), EventLog(sizes, _ALL)

    def batches() -> Iterator[Batch]:
        for posts in source.batches(_COLUMNS) if order is None else _sorted_blocks(source, order):
            for batch in vocabulary.batches(posts):
                yield batch
                report_progress("Finding events", vocabulary.posts, len(times))

    pipeline(batches(), log.update, threaded=len(times) > LONGEST_BATCH)
    log.finish(vocabulary.words())
    return log, order
