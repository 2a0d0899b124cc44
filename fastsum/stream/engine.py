"""A stream's parts working together: posts go through the vocabulary to the clusters, the events and the pyramid."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import SECOND
from fastsum._util.arrays import Floats, Int64s
from fastsum._util.parallel import pipeline
from fastsum._util.progress import report_progress
from fastsum.clusters.live import LIGHTEST, Lineage, LiveClusters, tf_idf
from fastsum.clusters.tcv import Rules
from fastsum.corpus.live_vocabulary import LONGEST_BATCH, LONGEST_EPOCH, UNDATED, Batch, State, Vocabulary
from fastsum.events.log import EventLog
from fastsum.kernels.sparse import Csr
from fastsum.stream.pyramid import Pyramid
from fastsum.text.stop_words import StopWords

FOLD_EVERY = LONGEST_EPOCH  # a count at which a batch always ends


class Settings(NamedTuple):
    max_clusters: int
    horizon: int | None  # in microseconds, like `tick`
    tick: int
    detail: int
    stop_words: StopWords

    def rules(self) -> Rules:
        return Rules(self.max_clusters, np.inf if self.horizon is None else self.horizon / SECOND)


@dataclass
class _Work:
    """A batch on its way through the parts, each of which may be busy with another."""

    batch: Batch
    vectors: Csr
    ids: Int64s = field(init=False)
    lineage: Lineage | None = None  # if the pyramid is to fold after this batch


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
        self.events = EventLog()
        self.clusters = LiveClusters(settings.rules())
        self._pyramid = Pyramid(settings.tick, settings.detail, settings.max_clusters)
        self.origin = UNDATED  # the first time seen; the clusters count seconds from it
        self._finished = 0  # posts that have been through every part
        self._waiting: list[_Work] = []  # for the pyramid

    def update(self, posts: pa.Table, weights: Floats | None, total: int | None = None) -> list[Int64s]:
        """Take in posts, and return their clusters' ids in pieces. `total` is for reports of progress."""
        self._check_sound()
        with _held_interrupt() as interrupted:
            batches = self._read(posts, weights, interrupted, total)
            stages = self._cluster, self._watch, self._remember
            return pipeline(batches, *stages, backlog=self._catch_up, threaded=len(posts) > LONGEST_BATCH)

    def _read(self, posts: pa.Table, weights: Floats | None, stop: list[int], total: int | None) -> Iterator[_Work]:
        for batch in self.vocabulary.batches(posts, weights):
            yield _Work(batch._replace(weights=np.maximum(batch.weights, LIGHTEST)), tf_idf(batch.matrix, batch.idf))
            report_progress("Clustering", self.vocabulary.posts, total)
            if stop:
                return

    def _cluster(self, work: _Work) -> _Work:
        batch = work.batch
        if batch.renumbered is not None:
            self.clusters.renumber(batch.renumbered)
        dated = batch.times > UNDATED
        if self.origin == UNDATED:
            self.origin = int(batch.times[dated.argmax()])
        seconds = (batch.times - self.origin) / SECOND * dated
        work.ids = self.clusters.add(work.vectors, len(batch.idf), seconds, batch.weights)
        if (batch.first + len(seconds)) % FOLD_EVERY == 0:
            work.lineage = self.clusters.lineage()
            self.clusters.prune()
        return work

    def _watch(self, work: _Work) -> _Work:
        self.events.update(work.batch)
        return work

    def _remember(self, work: _Work) -> Int64s:
        """A fold and the batches after it wait for the next call or fold, as at a call's end it would run alone."""
        if work.lineage is not None:
            self._catch_up()
        self._waiting.append(work)
        if self._waiting[0].lineage is None:
            self._catch_up()
        return work.ids

    def _catch_up(self) -> None:
        while self._waiting:
            work = self._waiting.pop(0)
            self._pyramid.add(work.batch, work.vectors, work.ids)
            if work.lineage is not None:
                self._pyramid.fold(work.lineage, len(work.batch.idf))
            self._finished += len(work.ids)

    @property
    def pyramid(self) -> Pyramid:
        if self._waiting:
            with _held_interrupt():
                self._catch_up()
        return self._pyramid

    def _check_sound(self) -> None:
        if self._finished + sum(len(work.ids) for work in self._waiting) != self.vocabulary.posts:
            raise RuntimeError(
                "an update of this stream failed midway, so its parts disagree: load its last saved state"
            )

    def state(self) -> dict[str, State]:
        self._check_sound()
        return {
            "vocabulary": self.vocabulary.state(),
            "clusters": {**self.clusters.state(), "origin": np.array([self.origin])},
            "pyramid": self.pyramid.state(),
            "events": self.events.state(),
        }

    @classmethod
    def from_state(cls, settings: Settings, state: dict[str, State], version: int) -> Self:
        self = cls(settings)
        self.vocabulary = Vocabulary.from_state(state["vocabulary"], settings.stop_words)
        self.events = EventLog.from_state(state["events"], len(self.vocabulary), version)
        self.clusters = LiveClusters.from_state(settings.rules(), state["clusters"])
        self.origin = int(state["clusters"]["origin"][0])
        self.pyramid.restore(state["pyramid"])
        self._finished = self.vocabulary.posts
        return self
