"""`Stream`: summaries and timelines of posts that keep coming, without keeping them all."""

import json
import os
from collections.abc import Mapping
from datetime import timedelta
from threading import RLock
from typing import Any, Self, TypeAlias, Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from fastsum._util.arguments import SECOND, Moment, duration, weight_array, whole_number
from fastsum._util.arrays import Floats, Int64s
from fastsum._util.errors import InputError
from fastsum.api.batch import DEFAULT_K
from fastsum.api.history import Every, History
from fastsum.api.news import News
from fastsum.api.stream_summary import STREAM_METHODS, summarize_pool
from fastsum.api.timeline import Timeline, draw
from fastsum.api.user_rank import weights_by_user
from fastsum.api.weights import column_numbers
from fastsum.clusters.live import HEAVIEST, MOST_CLUSTERS
from fastsum.corpus.live_vocabulary import UNDATED
from fastsum.io import ReadOptions, Source, Tweets, open_source
from fastsum.io.schema import no_times
from fastsum.results.summary import Summary
from fastsum.stream import storage
from fastsum.stream.engine import Engine, Settings
from fastsum.stream.queries import FocusPool, cluster_table, volume_table
from fastsum.text.stop_words import StopWords

Weights: TypeAlias = str | Mapping[Any, float] | ArrayLike | None

_WHOLE = 4000  # digest reads this many posts in milliseconds, while TCV-Rank compares every pair
_MOST_DETAIL = 10
_LONGEST = 36_500 * 86_400 * SECOND


def _between(name: str, value: object, least: int, most: int) -> int:
    if (number := whole_number(name, value, least)) > most:
        raise InputError(f"{name} can be at most {most:,}, not {number:,}")
    return number


def _span(name: str, value: object) -> int:
    span = duration(value)
    if span is None or not SECOND <= span <= _LONGEST:
        raise InputError(f"{name} must be a span from a second to a century, such as 30s, 6h or 3d, not {value!r}")
    return span


def _weights(weights: Weights, source: Source) -> Floats | None:
    if weights is None:
        return None
    if isinstance(weights, Mapping):
        weights = weights_by_user(weights, source.column("user"))
    elif isinstance(weights, str):
        if weights == "social":
            raise InputError("social scores would differ from batch to batch: pass fastsum.social_scores of all posts")
        weights = column_numbers(source, weights)
    values = weight_array("weights", weights, len(source), "post")
    if values.max(initial=0) > HEAVIEST:
        raise InputError(f"a stream's weights can be at most {HEAVIEST:g}, and one is {values.max():g}: scale them")
    return values


class Stream:
    """Clusters posts as they arrive, and answers for any range of the past, in bounded memory.

    The same posts give the same stream in any batch sizes. Threads may share one; their calls take turns.

    Args:
        max_clusters: At this many, similar clusters merge until 70% remain. At most 2,000.
        horizon: A cluster with no post for this long expires, though the history keeps its posts. None for never.
        tick: The shortest span of the history.
        detail: The pyramid's l. History that is h old has spans of at most h / 2ˡ⁻¹. Memory grows as 2ˡ.
        stop_words: "auto", a language's code, a list of words, or None.
    """

    def __init__(
        self,
        max_clusters: int = 150,
        *,
        horizon: timedelta | str | None = "3d",
        tick: timedelta | str = "1m",
        detail: int = 5,
        stop_words: StopWords = "auto",
    ) -> None:
        settings = Settings(
            _between("max_clusters", max_clusters, 2, MOST_CLUSTERS),
            None if horizon is None else _span("horizon", horizon),
            _span("tick", tick),
            _between("detail", detail, 1, _MOST_DETAIL),
            stop_words,
        )
        self._start(Engine(settings), {})

    def _start(self, engine: Engine, metadata: dict[str, Any]) -> None:
        self._engine, self._lock = engine, RLock()
        self.metadata = metadata
        """Yours to fill with what JSON can hold, such as how far a file was read. It is saved with the stream."""

    def __len__(self) -> int:
        """How many posts have come."""
        return self._engine.vocabulary.posts

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Stream: posts {len(self):,}, clusters {np.count_nonzero(self._engine.clusters.tcvs['n']):,}>"

    def update(self, tweets: Tweets, *, weights: Weights = None, **options: Unpack[ReadOptions]) -> Int64s:
        """Take in posts, and return the id of each one's cluster, or -1 for a post without a word to go by.

        `weights` is a number for each post, a column's name, or a mapping from users such as `user_rank` returns.
        A post without a time takes that of the post before it. Other keywords are those of `read`.
        """
        source = open_source(tweets, **options)
        values, pieces = _weights(weights, source), [np.empty(0, np.int64)]
        with self._lock:
            first, length = len(self), source.known_length()
            for posts in source.batches(need_times=True, keep=False):
                done = len(self) - first
                shares = None if values is None else values[done : done + len(posts)]
                pieces += self._engine.update(posts, shares, None if length is None else first + length)
        return np.concatenate(pieces)

    def resolve(self, ids: ArrayLike) -> Int64s:
        """The ids that these clusters carry now, after merges. An expired cluster keeps its id, and -1 stays -1."""
        numbers = np.asarray(ids)
        with self._lock:
            clusters = self._engine.clusters
            if numbers.size and (
                numbers.dtype.kind not in "iu" or numbers.min() < -1 or numbers.max() >= clusters.opened
            ):
                raise InputError(f"ids must come from this stream's update: whole numbers, -1 to {clusters.opened - 1}")
            return clusters.lineage().resolve(numbers.astype(np.int64).ravel()).reshape(numbers.shape)

    def clusters(self) -> pa.Table:
        """The live clusters, largest first.

        The columns are `id`, `size`, the times `first`, `last`, `mean_time` and `time_spread` (a standard deviation),
        the top `words`, and the `text` and `row` of the best focus post.
        """
        with self._lock:
            return cluster_table(self._engine)

    def summary(
        self, k: int = DEFAULT_K, *, since: Moment = None, until: Moment = None, method: str = "digest"
    ) -> Summary:
        """Pick up to `k` different posts with since <= time < until, by "digest" or "tcv-rank".

        A span such as "6h" counts back from the newest post. The result's `since` and `until` give the range that its
        counts cover, which is wider where the history is coarse.
        """
        k = whole_number("k", k)
        if not isinstance(method, str) or method not in STREAM_METHODS:
            raise InputError(f"a stream has no method {method!r}: choose from {', '.join(STREAM_METHODS)}")
        with self._lock:
            if (since is not None or until is not None) and len(self) and self._engine.origin == UNDATED:
                raise no_times("a range")
            start, stop = self._history().range(since, until)
            pool = FocusPool(self._engine, min(k, len(self)), start, stop, _WHOLE if method == "digest" else 0)
        return summarize_pool(pool, k, method, start, stop)

    def timeline(
        self, *, since: Moment = None, until: Moment = None, every: Every = None, detector: str | None = None
    ) -> Timeline:
        """The events that are settled so far. The keywords are those of `fastsum.timeline`."""
        with self._lock:
            return draw(self._history(), since, until, every, detector)

    def news(self, *, every: Every = None, detector: str | None = None) -> News:
        """Iterate over the result, after any update, for the events that have settled since. `follow` prints these."""
        with self._lock:
            return News(self, self._history(), self.metadata.get("follow", {}), every, detector)

    def _history(self) -> History:
        return History(self._engine.events, self.summary, is_live=True)

    def volume(self) -> pa.Table:
        """The `start`, `end` and `posts` of each window that has posts, as finely as the stream still knows."""
        with self._lock:
            return volume_table(self._engine.events)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the stream to one file, atomically. Loading it and going on equals never stopping."""
        with self._lock:
            try:
                metadata = json.loads(json.dumps(self.metadata))
            except (TypeError, ValueError) as error:
                raise InputError(f"a stream's metadata must be what JSON can hold: {error}") from None
            header = {"settings": self._engine.settings._asdict(), "metadata": metadata}
            storage.write_state(path, header, self._engine.state())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open what `save` wrote. A file that is damaged, or from a newer release, raises `InputError`."""
        version, header, state = storage.read_state(path)
        self = cls.__new__(cls)
        self._start(Engine.from_state(Settings(**header["settings"]), state, version), header["metadata"])
        return self

    @staticmethod
    def is_state(path: str | os.PathLike[str]) -> bool:
        """Whether `path` is a file that begins as a saved stream does."""
        return storage.is_state(path)
