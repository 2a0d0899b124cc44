"""A stream's parts working together.

An update takes each batch of posts through four stages, which may run side by side on different batches:

1. Read: pass over repeats and withdrawn posts, and turn the rest into vectors.
2. Cluster: give each post a cluster.
3. Detect: count the posts, and look for events.
4. Store: add the posts to the pyramid, which now and then folds and passes them on to the sample.

`update` returns only the clusters, so its last posts wait in a backlog for stages 3 and 4. Those stages then have work
from the start of the next update, and do not run alone at the end of this one. A question calls `current_events` or
`catch_up`, which finish the backlog first. No result depends on when that happens.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import SECOND, UNDATED
from fastsum._util.arrays import Bools, Floats, Int64s
from fastsum._util.parallel import pipeline, thread_map
from fastsum._util.progress import report_progress
from fastsum._util.saved import State
from fastsum.clusters.live import MIN_WEIGHT, LiveClusters
from fastsum.corpus.live_vocabulary import LONGEST_BATCH, LONGEST_EPOCH, TokenBatch, Vocabulary
from fastsum.corpus.notice_log import NoticeLog
from fastsum.corpus.tf_idf import tf_idf
from fastsum.events.log import EventLog
from fastsum.io.columns import integers, numbers
from fastsum.io.values import is_present, retweeted_accounts
from fastsum.kernels.sparse import Csr
from fastsum.stream.backlog import Backlog, Clustered
from fastsum.stream.interrupts import HeldInterrupt
from fastsum.stream.pyramid import Pyramid
from fastsum.stream.sample import ThinningSample
from fastsum.stream.schema import check_state
from fastsum.stream.screening import PLACED_NOTICES, Piece, RepeatFilter, WithdrawalFilter
from fastsum.stream.settings import StreamSettings

_POSTS_LEFT_WAITING = 4 * LONGEST_BATCH  # at the end of an update: as many as are clustered while a fold runs
_NO_NOTICES = PLACED_NOTICES.empty_table()


class _Vectorized(NamedTuple):
    batch: TokenBatch
    vectors: Csr


class Past(NamedTuple):
    """What a stream keeps of all its posts so far, with none that has been withdrawn."""

    events: EventLog
    pyramid: Pyramid
    sample: ThinningSample  # of the posts up to the pyramid's last fold


def _has_untraced_retweet(posts: pa.Table) -> bool:
    """Return whether some post is a retweet that does not give the id of its original's author."""
    return bool((is_present(retweeted_accounts(posts)) & ~is_present(posts["original_account"])).any())


class Engine:
    """All the state of a stream. It is for one thread at a time, which `Stream` sees to."""

    def __init__(self, settings: StreamSettings) -> None:
        self.settings = settings
        self.arrivals = 0
        """How many posts have come, with those that were passed over. A post's row is its number among them."""
        self.origin = UNDATED
        """The time of the first dated post, from which the clusters count seconds."""
        self.vocabulary = Vocabulary(settings.stop_words)
        self.clusters = LiveClusters(settings.cluster_rules())
        self._repeats = RepeatFilter()
        self._withdrawals = WithdrawalFilter()
        self._events = EventLog()
        self._pyramid = Pyramid(tick=settings.tick, detail=settings.detail, max_cells=settings.max_clusters)
        self._sample = ThinningSample()
        self._detected_posts = 0
        self._stored_posts = 0

        # The work that has been put off.
        self._backlog = Backlog()
        self._notices = NoticeLog()
        self._untraced: list[pa.Table] = []  # posts that the pyramid has dropped since the last `catch_up`

    def update(
        self,
        posts: pa.Table,
        *,
        weights: Floats | None = None,
        notices: pa.Table | None = None,
        is_blank: Bools | None = None,
        expected_arrivals: int | None = None,
    ) -> Int64s:
        """Take in posts and the `PLACED_NOTICES` among them, and return the id of each post's cluster, or -1.

        A row that `is_blank` holds no post. `expected_arrivals` is the total in reports of progress.
        """
        self._check_sound()
        first_row = self.arrivals
        with HeldInterrupt() as interrupt:
            wanted = self._screen(posts, _NO_NOTICES if notices is None else notices)
            if is_blank is not None:
                wanted &= ~is_blank

            def pieces() -> Iterator[Piece]:
                """Yield the posts a batch at a time. After Ctrl-C it yields no further batch."""
                for start in range(0, len(posts), LONGEST_BATCH):
                    span = slice(start, start + LONGEST_BATCH)
                    part = posts[span] if len(posts) > LONGEST_BATCH else posts  # even a whole slice takes time
                    yield Piece(part, wanted[span], None if weights is None else weights[span])
                    report_progress("Clustering", self.arrivals, expected_arrivals)
                    if interrupt.is_pending:
                        return

            def cluster(new_posts: Iterator[Piece]) -> Int64s:
                batches = (batch for piece in new_posts for batch in self._vectorize(piece))
                return self._run_stages(batches, first_row=first_row, posts=len(posts))

            cluster_ids = self._repeats.cluster_once(pieces(), cluster)
        if self._notices.is_full:
            self.catch_up()
        return cluster_ids

    def _screen(self, posts: pa.Table, notices: pa.Table) -> Bools:
        """Log the notices, and return which posts no earlier notice has withdrawn."""
        if not len(notices) and self._withdrawals.is_empty:
            return np.ones(len(posts), np.bool_)
        verdicts = self._withdrawals.screen(posts, notices)
        if verdicts.is_in_force.any():
            in_force = notices.filter(verdicts.is_in_force)
            self._notices.append(in_force["id"], self.arrivals + numbers(in_force["position"]))
        if verdicts.is_withdrawn.any():
            self._withdraw_retweets(posts.filter(verdicts.is_withdrawn), before=self.arrivals + len(posts))
        return ~verdicts.is_withdrawn

    def _withdraw_retweets(self, withdrawn: pa.Table, before: int) -> None:
        """Withdraw the retweets that only these withdrawn posts can trace, among the rows `before` and from now on."""
        if len(withdrawn):
            names = self._withdrawals.traces(withdrawn)
            self._withdrawals.remember(names)
            self._notices.append(names, np.full(len(names), before))

    def _vectorize(self, piece: Piece) -> Iterator[_Vectorized]:
        """Count the posts as arrived, and yield the wanted ones in batches."""
        posts, wanted, weights = piece
        places = wanted.nonzero()[0]
        rows = self.arrivals + places
        self.arrivals += len(posts)
        if len(places) < len(posts):
            posts = posts.take(places)
        if weights is not None:
            weights = np.maximum(weights[places], MIN_WEIGHT)
        for batch in self.vocabulary.batches(posts, weights, rows):
            yield _Vectorized(batch, tf_idf(batch.matrix, batch.idf, logarithmic=True, dtype=np.float32))

    def _run_stages(self, batches: Iterator[_Vectorized], *, first_row: int, posts: int) -> Int64s:
        """Take the batches of so many arrivals through the later stages, and return each arrival's cluster, or -1."""
        cluster_ids = np.full(posts, -1)
        first_waiting_row = first_row + posts - _POSTS_LEFT_WAITING

        def cluster(vectorized: _Vectorized) -> list[Clustered]:
            """Cluster a batch, and pass it on unless it is to wait."""
            clustered = self._cluster(vectorized)
            rows = clustered.batch.rows
            cluster_ids[rows - first_row] = clustered.cluster_ids
            if rows[0] < first_waiting_row:
                return [clustered]
            self._backlog.append(clustered)
            return []

        # Batches must keep their order, so none is passed on before the backlog is.
        is_backlog_due = self._backlog.is_full or first_row < first_waiting_row
        backlog = self._backlog.take_all() if is_backlog_due else []
        pipeline(batches, cluster, [self._detect, self._store], prepared=backlog, threaded=posts > LONGEST_BATCH)
        return cluster_ids

    def _cluster(self, vectorized: _Vectorized) -> Clustered:
        batch, vectors = vectorized
        if batch.renumbered is not None:
            self.clusters.renumber(batch.renumbered)
        is_dated = batch.times > UNDATED
        if self.origin == UNDATED and is_dated.any():
            self.origin = int(batch.times[is_dated][0])
        seconds = np.where(is_dated, (batch.times - self.origin) / SECOND, 0.0)
        cluster_ids = self.clusters.add(vectors, len(batch.words), seconds, batch.weights)
        fold_lineage = None
        if batch.end % LONGEST_EPOCH == 0:  # the pyramid folds at these counts, at which a batch always ends
            fold_lineage = self.clusters.lineage()
            self.clusters.prune()
        return Clustered(batch, vectors, cluster_ids, fold_lineage)

    def _detect(self, batches: list[Clustered]) -> None:
        for clustered in batches:
            self._events.update(clustered.batch)
            self._detected_posts += len(clustered.cluster_ids)

    def _store(self, batches: list[Clustered]) -> None:
        for batch, vectors, cluster_ids, fold_lineage in batches:
            self._pyramid.add(batch, vectors, cluster_ids)
            if fold_lineage is not None:
                # The choice of focus posts heeds just the notices before it, however the posts came in batches.
                earlier = self._notices.up_to(batch.rows[-1])
                if len(earlier):
                    self._untraced.append(self._pyramid.withdrawn_by(earlier))
                    self._pyramid.withdraw(earlier)
                self._sample.add(self._pyramid.unfolded())
                self._pyramid.fold(fold_lineage, len(batch.words))
            self._stored_posts += len(cluster_ids)

    def _finish_backlog(self) -> None:
        """Take the waiting posts through the last two stages, side by side if they are many."""
        if self._backlog.posts:
            with HeldInterrupt():
                map_stages = thread_map if self._backlog.posts > LONGEST_BATCH else map
                batches = self._backlog.take_all()
                list(map_stages(lambda stage: stage(batches), [self._detect, self._store]))

    def _check_sound(self) -> None:
        """Raise an error if some posts have been counted but were lost on their way through the stages."""
        if not self._detected_posts == self._stored_posts == self.vocabulary.posts - self._backlog.posts:
            raise RuntimeError(
                "an update of this stream failed midway, so its parts disagree: load its last saved state"
            )

    def current_events(self) -> EventLog:
        """Look for events in the latest posts, and return the log. Its posts are to be read with `event_posts`.

        This is cheap enough to follow each update, as `catch_up` is not while notices keep coming.
        """
        self._finish_backlog()
        return self._events

    def event_posts(self, rows: Int64s) -> pa.Table:
        """Return the posts of some rising rows that the events name. A withdrawn post is all nulls."""
        posts = self._events.posts.take(rows)
        if len(self._notices) and _has_untraced_retweet(posts):
            self.catch_up()  # only its original can tell whether such a retweet is withdrawn
            posts = self._events.posts.take(rows)
        is_withdrawn = self._notices.withdraws(posts, rows)
        return posts.take(integers(np.arange(len(posts)), ~is_withdrawn)) if is_withdrawn.any() else posts

    def catch_up(self) -> Past:
        """Finish all the work that has been put off, and drop the posts that the logged notices withdraw."""
        self._finish_backlog()
        if len(self._notices):
            with HeldInterrupt():
                held = [store.withdrawn_by(self._notices) for store in (self._pyramid, self._sample)]
                for withdrawn in (*self._untraced, *held):
                    self._withdraw_retweets(withdrawn, before=self.arrivals)
                self._untraced = []
                self._pyramid.withdraw(self._notices)
                self._sample.withdraw(self._notices)
                self._events.forget(*self._notices.columns())
                self._notices = NoticeLog()
        return Past(self._events, self._pyramid, self._sample)

    def state(self) -> dict[str, State]:
        """Catch up, and return the arrays and tables of each part."""
        self._check_sound()
        past = self.catch_up()
        return {
            "engine": {"arrivals": np.array([self.arrivals]), "origin": np.array([self.origin])},
            "vocabulary": self.vocabulary.state(),
            "clusters": self.clusters.state(),
            "pyramid": past.pyramid.state(),
            "sample": past.sample.state(),
            "repeats": self._repeats.state(),
            "withdrawals": self._withdrawals.state(),
            "events": past.events.state(),
        }

    @classmethod
    def from_state(cls, settings: StreamSettings, state: dict[str, State], version: int) -> Self:
        """Return the engine that had this state. One that no engine could have raises `ValueError` or the like."""
        check_state(state, settings)
        self = cls(settings)
        self.arrivals = int(state["engine"]["arrivals"][0])
        self.origin = int(state["engine"]["origin"][0])
        self.vocabulary = Vocabulary.from_state(state["vocabulary"], settings.stop_words)
        self.clusters = LiveClusters.from_state(state["clusters"], settings.cluster_rules())
        self._repeats = RepeatFilter.from_state(state["repeats"])
        self._withdrawals = WithdrawalFilter.from_state(state["withdrawals"])
        self._events = EventLog.from_state(state["events"], len(self.vocabulary), version)
        self._pyramid = Pyramid.from_state(
            state["pyramid"], tick=settings.tick, detail=settings.detail, max_cells=settings.max_clusters
        )
        if version == 1:  # it had no sample
            self._sample = ThinningSample(self._pyramid.folded())
        else:
            self._sample = ThinningSample.from_state(state["sample"])
        self._detected_posts = self._stored_posts = self.vocabulary.posts
        return self
