"""`Stream`: summaries and timelines of posts that keep coming, without keeping them all."""

import json
import os
from datetime import UTC, timedelta, tzinfo
from threading import RLock
from typing import Any, Self, Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from fastsum._util.arguments import Moment, time_zone, whole_number
from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.saved import require
from fastsum.api.batch import DEFAULT_K
from fastsum.api.history import Every, Wanted
from fastsum.api.news import News
from fastsum.api.request import own_topics
from fastsum.api.stream_history import StreamHistory
from fastsum.api.stream_input import Weights, Withdrawn, feed, open_sources
from fastsum.api.stream_summary import STREAM_METHODS, summarize_stream
from fastsum.clusters.tcv import Rules
from fastsum.corpus.topics_file import Using
from fastsum.io import ReadOptions, Tweets
from fastsum.results.summary import Summary
from fastsum.results.timeline import Timeline
from fastsum.stream import storage
from fastsum.stream.engine import Engine
from fastsum.stream.queries import cluster_table, volume_table
from fastsum.stream.settings import StreamSettings
from fastsum.text.stop_words import StopWords


class Stream:
    """Clusters posts as they arrive, and answers for any range of the past, in bounded memory.

    The same posts give the same stream in any batch sizes. Threads may share one; their calls take turns.

    Args:
        max_clusters: At this many, similar clusters merge until 70% remain. At most 2,000.
        horizon: A cluster with no post for this long expires, though the history keeps its posts. None for never.
        tick: The shortest span of the history.
        detail: The pyramid's l. History that is h old has spans of at most h / 2ˡ⁻¹. Memory grows as 2ˡ.
        stop_words: "auto", a language's code, a list of words, or None.
        beta, least_cosine: A post opens a new cluster if its cosine to the nearest is below `least_cosine`, or below
            `beta` times the members' mean cosine. Sumblr's own rule is `least_cosine=0`.
    """

    def __init__(
        self,
        max_clusters: int = 150,
        *,
        horizon: timedelta | str | None = "3d",
        tick: timedelta | str = "1m",
        detail: int = 5,
        stop_words: StopWords = "auto",
        beta: float = Rules().beta,
        least_cosine: float = Rules().least_cosine,
    ) -> None:
        settings = StreamSettings.checked(
            max_clusters=max_clusters,
            horizon=horizon,
            tick=tick,
            detail=detail,
            stop_words=stop_words,
            beta=beta,
            least_cosine=least_cosine,
        )
        self._start(Engine(settings), metadata={}, timezone=None)

    def _start(self, engine: Engine, *, metadata: dict[str, Any], timezone: str | None) -> None:
        self._engine = engine
        self._lock = RLock()
        self.timezone = timezone
        self.metadata = metadata
        """Yours to fill with what JSON can hold, such as how far a file was read. It is saved with the stream."""

    def __len__(self) -> int:
        """Return how many posts have been counted."""
        return self._engine.vocabulary.posts

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Stream: posts {len(self):,}, clusters {np.count_nonzero(self._engine.clusters.tcvs['n']):,}>"

    @property
    def skipped(self) -> int:
        """How many more have come and were passed over: repeats, and posts that were already deleted."""
        return self._engine.arrivals - len(self)

    @property
    def timezone(self) -> tzinfo:
        """The zone of a bare `since` and of printed times: the last that `update` was given. Set it by name."""
        return self._zone

    @timezone.setter
    def timezone(self, name: str | tzinfo | None) -> None:
        self._zone = UTC if name is None else time_zone(str(name))

    def update(
        self, tweets: Tweets, *, weights: Weights = None, withdrawn: Withdrawn = None, **options: Unpack[ReadOptions]
    ) -> Int64s:
        """Take in posts, and return the id of each one's cluster, or -1 for a post without a word to go by.

        A post without a time takes that of the post before it. One with the id and text of a recent post counts once,
        and gets that post's cluster.

        Args:
            tweets: What `read` takes, a `Corpus`, or an iterator of tables such as `read_batches` returns.
            weights: A number for each post, a column's name, or a mapping from users such as `user_rank` returns.
            withdrawn: The ids of deleted posts, which are never quoted again. A file's own notices need no mention.
                A table of `id` and `position` says how many of these posts came before each deletion or edit. It
                is an edit if the next post has that id.

        Other keywords are those of `read`.
        """
        cluster_ids = [np.empty(0, np.int64)]
        for source, reading in open_sources(tweets, weights, withdrawn, options):
            with self._lock:
                if source.timezone_name:
                    self.timezone = source.timezone_name
                cluster_ids += feed(self._engine, source, reading, weights, withdrawn)
        return np.concatenate(cluster_ids)

    def resolve(self, ids: ArrayLike) -> Int64s:
        """Return the ids that these clusters carry after merges. An expired cluster keeps its id, and -1 stays -1."""
        numbers = np.asarray(ids)
        with self._lock:
            clusters = self._engine.clusters
            are_ids = numbers.dtype.kind in "iu" and np.all((numbers >= -1) & (numbers < clusters.opened))
            if numbers.size and not are_ids:
                raise InputError(f"ids must come from this stream's update: whole numbers, -1 to {clusters.opened - 1}")
            return clusters.lineage().resolve(numbers.astype(np.int64).ravel()).reshape(numbers.shape)

    def clusters(self) -> pa.Table:
        """Return the live clusters, largest first.

        The columns are `id`, `size`, the times `first`, `last`, `mean_time` and `time_spread` (a standard deviation),
        the top `words`, and the `text` and `row` of the best focus post.
        """
        with self._lock:
            return cluster_table(self._engine)

    def summary(
        self,
        k: int | None = None,
        *,
        using: Using | None = None,
        since: Moment = None,
        until: Moment = None,
        method: str = "digest",
        sample: int | None = None,
    ) -> Summary:
        """Pick up to `k` different posts (10 by default) with since <= time < until, by "digest" or "tcv-rank".

        A span such as "6h" counts back from the newest post. Where the stream has not kept all the range's posts, the
        counts come from a sample, and the result's `estimated` is true. A larger `sample` takes longer and
        gives better topics. By default it is one post in 250, and from 1,200 to 20,000. With `using`, as for
        `topics`, the lines are those of your own topics that find a post.
        """
        topics = own_topics(using, k=k, method=method != "digest")
        k = whole_number("k", DEFAULT_K if k is None else k)
        sample_size = None if sample is None else whole_number("sample", sample)
        if topics:
            k = len(topics.names)
        if not isinstance(method, str) or method not in STREAM_METHODS:
            raise InputError(f"a stream has no method {method!r}: choose from {', '.join(STREAM_METHODS)}")
        with self._lock:
            return summarize_stream(
                self._engine,
                k,
                since=since,
                until=until,
                timezone=self._zone,
                method=method,
                sample_size=sample_size,
                using=topics,
            )

    def timeline(
        self,
        k: int | None = None,
        *,
        since: Moment = None,
        until: Moment = None,
        sensitivity: float | None = None,
        every: Every = None,
        detector: str | None = None,
    ) -> Timeline:
        """Return the events that are settled so far. The keywords are those of `fastsum.timeline`."""
        return self._history().draw(since, until, k=k, sensitivity=sensitivity, every=every, detector=detector)

    def news(self, *, sensitivity: float | None = None, every: Every = None, detector: str | None = None) -> News:
        """Iterate over the result, after any update, for the events that have settled since. `follow` prints these."""
        wanted = Wanted.of(sensitivity=sensitivity, every=every, detector=detector)
        with self._lock:
            return News(self._history(), wanted, saved=self.metadata.get("follow", {}))

    def _history(self) -> StreamHistory:
        return StreamHistory(self._engine, self.timezone, self._lock)

    def volume(self) -> pa.Table:
        """Return the `start`, `end` and `posts` of each window that has posts, as finely as the stream still knows."""
        with self._lock:
            return volume_table(self._engine.current_events())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the stream to one file, atomically. Loading it and going on equals never stopping."""
        with self._lock:
            try:
                metadata = json.loads(json.dumps(self.metadata))
            except (TypeError, ValueError) as error:
                raise InputError(f"a stream's metadata must be what JSON can hold: {error}") from None
            storage.write(path, self._pack(metadata))

    def _pack(self, metadata: dict[str, Any]) -> bytes:
        header = {
            "settings": self._engine.settings._asdict(),
            "timezone": getattr(self._zone, "key", None),
            "metadata": metadata,
        }
        return storage.pack(header, self._engine.state())

    def _unpack(self, data: bytes, name: str) -> None:
        version, header, state = storage.unpack(data, name)
        with storage.refusing_damage(name):
            require(isinstance(header["metadata"], dict), "metadata")
            engine = Engine.from_state(StreamSettings.from_json(header["settings"]), state, version)
            self._start(engine, metadata=header["metadata"], timezone=header["timezone"])

    def __getstate__(self) -> tuple[bytes, dict[str, Any]]:
        with self._lock:
            return self._pack({}), self.metadata

    def __setstate__(self, state: tuple[bytes, dict[str, Any]]) -> None:
        data, metadata = state
        self._unpack(data, "this pickled stream")
        self.metadata = metadata

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open what `save` wrote. A file that is damaged, or from a newer release, raises `InputError`."""
        self = cls.__new__(cls)
        self._unpack(storage.read(path), os.fspath(path))
        return self

    @staticmethod
    def is_state(path: str | os.PathLike[str]) -> bool:
        """Return whether `path` is a file that begins as a saved stream does."""
        return storage.is_state(path)
