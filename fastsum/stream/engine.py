"""A stream's parts working together: posts go through the vocabulary to the events, the clusters and the pyramid."""

import signal
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum.arrays import Floats, Int64s
from fastsum.kernels.tcv import Rules
from fastsum.parallel import thread_count
from fastsum.selection.live_clusters import LIGHTEST, LiveClusters, tf_idf
from fastsum.stages import report_progress
from fastsum.stream.events import EventLog
from fastsum.stream.pyramid import Pyramid
from fastsum.stream.vocabulary import LONGEST_EPOCH, UNDATED, Batch, State, Vocabulary
from fastsum.text.stop_words import StopWords

SECOND = 1_000_000
FOLD_EVERY = LONGEST_EPOCH  # a count at which a batch always ends
_WORTH_A_THREAD = 8192
_MOST_WAITING = 4


class Settings(NamedTuple):
    max_clusters: int
    horizon: int | None  # in microseconds, like `tick`
    tick: int
    detail: int
    stop_words: StopWords

    def rules(self) -> Rules:
        return Rules(self.max_clusters, np.inf if self.horizon is None else self.horizon / SECOND)


@contextmanager
def _held_interrupt() -> Iterator[list[int]]:
    """Note Ctrl-C in the list, and raise it after the block, so that it cannot strike in the middle of a batch."""
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield caught
        return
    signal.signal(signal.SIGINT, lambda number, frame: caught.append(number))
    try:
        yield caught
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if caught:
        raise KeyboardInterrupt


class Engine:
    def __init__(self, settings: Settings) -> None:
        self.vocabulary = Vocabulary(settings.stop_words)
        self.settings = settings._replace(stop_words=self.vocabulary.stop_words)
        self.events = EventLog(self.vocabulary)
        self.clusters = LiveClusters(settings.rules())
        self.pyramid = Pyramid(settings.tick, settings.detail, settings.max_clusters)
        self.origin = UNDATED  # the first time seen; the clusters count seconds from it

    def update(self, posts: pa.Table, weights: Floats | None, total: int | None = None) -> list[Int64s]:
        """Take in posts, and return their clusters' ids in pieces. `total` is for reports of progress."""
        with _held_interrupt() as interrupted:
            batches = self._read(posts, weights, interrupted, total)
            if len(posts) < _WORTH_A_THREAD or thread_count() == 1:
                return [self._cluster(batch) for batch in batches]
            # Clustering is sequential, so it has a thread of its own while this one reads on.
            pieces, waiting = [], deque[Future[Int64s]]()
            with ThreadPoolExecutor(1, "fastsum") as worker:
                for batch in batches:
                    waiting.append(worker.submit(self._cluster, batch))
                    if len(waiting) > _MOST_WAITING:
                        pieces.append(waiting.popleft().result())
            return pieces + [piece.result() for piece in waiting]

    def _read(self, posts: pa.Table, weights: Floats | None, stop: list[int], total: int | None) -> Iterator[Batch]:
        for batch in self.vocabulary.batches(posts, weights):
            if batch.renumbered is not None:
                self.events.renumber(batch.renumbered)
            yield batch
            self.events.update(batch)
            report_progress("Clustering", self.vocabulary.posts, total)
            if stop:
                return

    def _cluster(self, batch: Batch) -> Int64s:
        if batch.renumbered is not None:
            self.clusters.renumber(batch.renumbered)
            self.pyramid.renumber(batch.renumbered)
        dated = batch.times > UNDATED
        if self.origin == UNDATED:
            self.origin = int(batch.times[dated.argmax()])
        seconds = (batch.times - self.origin) / SECOND * dated
        vectors, weights = tf_idf(batch.matrix, batch.idf), np.maximum(batch.weights, LIGHTEST)
        ids = self.clusters.add(vectors, len(batch.idf), seconds, weights)
        self.pyramid.add(batch, vectors, ids, weights)
        if (batch.first + len(ids)) % FOLD_EVERY == 0:
            self.pyramid.fold(self.clusters, len(batch.idf))
            self.clusters.prune()
        return ids

    def state(self) -> dict[str, State]:
        return {
            "vocabulary": self.vocabulary.state(),
            "clusters": {**self.clusters.state(), "origin": np.array([self.origin])},
            "pyramid": self.pyramid.state(),
            "events": self.events.state(),
        }

    @classmethod
    def from_state(cls, settings: Settings, state: dict[str, State]) -> Self:
        self = cls(settings)
        self.vocabulary = Vocabulary.from_state(state["vocabulary"], settings.stop_words)
        self.events = EventLog.from_state(self.vocabulary, state["events"])
        self.clusters = LiveClusters.from_state(settings.rules(), state["clusters"])
        self.origin = int(state["clusters"]["origin"][0])
        self.pyramid.restore(state["pyramid"])
        return self
