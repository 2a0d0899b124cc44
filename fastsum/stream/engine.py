"""A stream's parts working together: posts go through the vocabulary to the clusters, the events and the pyramid."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import EARLIEST, LATEST, SECOND
from fastsum._util.arrays import Bools, Floats, Int64s
from fastsum._util.parallel import pipeline
from fastsum._util.progress import report_progress
from fastsum._util.saved import require, saved_array
from fastsum.clusters.live import LIGHTEST, Lineage, LiveClusters
from fastsum.clusters.tcv import Rules
from fastsum.corpus.live_vocabulary import LONGEST_BATCH, LONGEST_EPOCH, UNDATED, Batch, State, Vocabulary
from fastsum.corpus.tf_idf import tf_idf
from fastsum.events.log import EventLog
from fastsum.io.notices import Notices
from fastsum.kernels.rows import stacked
from fastsum.kernels.sparse import Csr
from fastsum.stream.pyramid import Pyramid
from fastsum.stream.sample import Sample
from fastsum.stream.screening import Screen
from fastsum.text.stop_words import StopWords

_FEW_POSTS, _MOST_GATHERED = 1024, 256  # the batches of updates with so few posts are gathered, up to so many
FOLD_EVERY = LONGEST_EPOCH  # a count at which a batch always ends
_MOST_NOTICES, _NOTICES_A_CALL = 1 << 18, 1 << 6  # that wait for the pyramid; a call costs as much as so many


class Settings(NamedTuple):
    max_clusters: int
    horizon: int | None  # in microseconds, like `tick`
    tick: int
    detail: int
    stop_words: StopWords
    beta: float
    least_cosine: float

    def rules(self) -> Rules:
        horizon = np.inf if self.horizon is None else self.horizon / SECOND
        return Rules(self.max_clusters, horizon, self.beta, self.least_cosine)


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
        self._events = EventLog()
        self.clusters = LiveClusters(settings.rules())
        self._pyramid = Pyramid(settings.tick, settings.detail, settings.max_clusters)
        self._screen = Screen()
        self.arrivals = 0  # the posts, and those that were passed over
        self._unapplied = 0  # notices since the pyramid was last up to date
        self.origin = UNDATED  # the first time seen; the clusters count seconds from it
        self._finished = 0  # posts that have been through every part
        self._waiting: list[_Work] = []  # for the pyramid
        self._gathered: list[_Work] = []  # for the events, and then the pyramid

    def update(
        self,
        posts: pa.Table,
        weights: Floats | None = None,
        notices: Notices | None = None,
        blank: Bools | None = None,
        total: int | None = None,
    ) -> Int64s:
        """Take in posts and the notices among them, and return the posts' clusters.

        `blank` rows hold no post. `total` arrivals are expected, for reports of progress.
        """
        self._check_sound()
        with _held_interrupt() as interrupted:
            if notices is not None:
                self.events.forget(notices.ids, notices.before)
                self._pyramid.note(notices.ids, notices.before)
                self._unapplied += len(notices.ids) + _NOTICES_A_CALL
            wanted = np.ones(len(posts), np.bool_) if blank is None else ~blank
            if (deleted := self._screen.deleted(posts, self.arrivals, notices)) is not None:
                wanted &= ~deleted
            first, keys, found = self.arrivals, self._screen.posts.count, np.empty(len(posts), np.int64)
            batches = self._read(posts, weights, wanted, found, interrupted, total)
            stages: list[Callable[[_Work], object]]
            if len(posts) < _FEW_POSTS:
                stages = [self._cluster, self._gather]
            else:
                self._pass_on()
                stages = [self._cluster, self._watch, self._remember]
            ids = np.full(len(posts), -1)
            for rows, own in pipeline(batches, *stages, backlog=self._catch_up, threaded=len(posts) > LONGEST_BATCH):
                ids[rows - first] = own
            if self._screen.posts.count:
                self._screen.label(found[: self.arrivals - first], ids[: self.arrivals - first], keys)
            if self._unapplied > _MOST_NOTICES:
                self._bring_up_to_date()
            return ids

    def _read(
        self, posts: pa.Table, weights: Floats | None, wanted: Bools, found: Int64s, stop: list[int], total: int | None
    ) -> Iterator[_Work]:
        """Pass on the `wanted` posts that are no repeats, and write to `found` what the screen says of each."""
        for start in range(0, len(posts), LONGEST_BATCH):
            own = slice(start, start + LONGEST_BATCH)
            piece = posts.slice(start, LONGEST_BATCH) if len(posts) > LONGEST_BATCH else posts
            found[own] = self._screen.originals(piece, wanted[own])
            new = (wanted[own] & (found[own] < 0)).nonzero()[0]
            rows, self.arrivals = self.arrivals + new, self.arrivals + len(piece)
            shares = None if weights is None else np.maximum(weights[own][new], LIGHTEST)
            for batch in self.vocabulary.batches(piece if len(new) == len(piece) else piece.take(new), shares, rows):
                yield _Work(batch, tf_idf(batch.matrix, batch.idf, logarithmic=True, dtype=np.float32))
            report_progress("Clustering", self.arrivals, total)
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

    def _gather(self, work: _Work) -> tuple[Int64s, Int64s]:
        """A caller needs only the clusters at once. The other parts cost as much for one post as for hundreds."""
        batch, gathered = work.batch, self._gathered
        if gathered and (batch.renumbered is not None or batch.posts.schema != gathered[0].batch.posts.schema):
            self._pass_on()
        self._gathered.append(work)
        if work.lineage is not None or len(self._gathered) == _MOST_GATHERED or self._gathered_posts() >= LONGEST_BATCH:
            self._pass_on()
        return batch.rows, work.ids

    def _gathered_posts(self) -> int:
        works = self._gathered
        return works[-1].batch.first + len(works[-1].ids) - works[0].batch.first if works else 0

    def _pass_on(self) -> None:
        works, self._gathered = self._gathered, []
        if works:
            work = _Work(Batch.joined([own.batch for own in works]), stacked([own.vectors for own in works]))
            work.ids, work.lineage = np.concatenate([own.ids for own in works]), works[-1].lineage
            self._remember(self._watch(work))

    def _watch(self, work: _Work) -> _Work:
        self._events.update(work.batch)
        return work

    def _remember(self, work: _Work) -> tuple[Int64s, Int64s]:
        """A fold and the batches after it wait for the next call or fold, as at a call's end it would run alone."""
        if work.lineage is not None:
            self._catch_up()
        self._waiting.append(work)
        if self._waiting[0].lineage is None:
            self._catch_up()
        return work.batch.rows, work.ids

    def _catch_up(self) -> None:
        while self._waiting:
            work = self._waiting.pop(0)
            self._pyramid.add(work.batch, work.vectors, work.ids)
            if work.lineage is not None:
                self._pyramid.fold(work.lineage, len(work.batch.idf))
            self._finished += len(work.ids)

    def _bring_up_to_date(self) -> None:
        self._pass_on()
        self._catch_up()
        self._pyramid.withdraw()
        self._unapplied = 0

    @property
    def events(self) -> EventLog:
        if self._gathered:
            with _held_interrupt():
                self._pass_on()
        return self._events

    @property
    def pyramid(self) -> Pyramid:
        if self._gathered or self._waiting or self._unapplied:
            with _held_interrupt():
                self._bring_up_to_date()
        return self._pyramid

    def _check_sound(self) -> None:
        waiting = sum(len(work.ids) for work in self._waiting) + self._gathered_posts()
        if self._finished + waiting != self.vocabulary.posts:
            raise RuntimeError(
                "an update of this stream failed midway, so its parts disagree: load its last saved state"
            )

    def state(self) -> dict[str, State]:
        self._check_sound()
        return {
            "vocabulary": self.vocabulary.state(),
            "clusters": {**self.clusters.state(), "origin": np.array([self.origin])},
            "pyramid": self.pyramid.state(),
            "sample": self.pyramid.sample.state(),
            "screen": {**self._screen.state(), "arrivals": np.array([self.arrivals])},
            "events": self.events.state(),
        }

    @classmethod
    def from_state(cls, settings: Settings, state: dict[str, State], version: int) -> Self:
        """Parts that disagree raise `ValueError` or `LookupError`."""
        self = cls(settings)
        self.vocabulary = Vocabulary.from_state(state["vocabulary"], settings.stop_words)
        posts, words = self.vocabulary.posts, len(self.vocabulary)
        self._events = EventLog.from_state(state["events"], words, version)
        self.clusters = LiveClusters.from_state(settings.rules(), state["clusters"], posts, words)
        self.origin = int(saved_array(state["clusters"], "origin", np.int64, 1)[0])
        require(self.origin == UNDATED or EARLIEST <= self.origin <= LATEST, "origin")
        self._screen = Screen.from_state(state["screen"], self.clusters.opened)
        self.arrivals = int(saved_array(state["screen"], "arrivals", np.int64, 1)[0])
        require(posts <= self.arrivals < 1 << 60, "arrivals")
        self._pyramid.restore(state["pyramid"], posts, self.arrivals, words, self.clusters.opened)
        if version == 1:
            self._pyramid.sample_focus_posts()
        else:
            self._pyramid.sample = Sample.from_state(state["sample"], self.arrivals)
        self._finished = posts
        return self
