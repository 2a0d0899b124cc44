"""The events of a stream, found as its posts arrive."""

from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum.corpus.live_vocabulary import UNDATED, Batch, State
from fastsum.events import levels
from fastsum.events.recent import RecentPosts
from fastsum.events.volumes import ORIGIN, Volumes
from fastsum.events.watch import NEVER, OPENINGS, WITNESSES, mark_fresh, open_window, watch_posts
from fastsum.events.windows import FRONT, Arrivals

SIZES = tuple(seconds * 1_000_000 for seconds in (30, 120, 600, 3600, 6 * 3600, 86_400, 7 * 86_400))
DELAY = FRONT + 1
"""An event is settled once the posts are this many windows past its start."""
MOST_WINDOWS = 1 << 15
_WINDOWS_AN_EVENT = 16
_TIME = attrgetter("time")


class Event(NamedTuple):
    time: int  # in microseconds since 1970
    end: int
    text: str
    volume: int
    words: list[str]
    score: float
    row: int
    id: str | None


EVENT_SCHEMA = pa.schema(
    {
        "time": pa.timestamp("us", "UTC"),
        "end": pa.timestamp("us", "UTC"),
        "text": pa.string(),
        "volume": pa.int64(),
        "words": pa.list_(pa.string()),
        "score": pa.float64(),
        "row": pa.int64(),
        "id": pa.string(),
    }
)


def event_table(events: list[Event]) -> pa.Table:
    columns = zip(*events, strict=True) if events else [()] * len(EVENT_SCHEMA)
    arrays = [pa.array(values, kind) for values, kind in zip(columns, EVENT_SCHEMA.types, strict=True)]
    return pa.Table.from_arrays(arrays, schema=EVENT_SCHEMA)


class EventLog:
    """For each window size, the newest `most` windows' volumes, and a sixteenth as many events."""

    def __init__(self, sizes: tuple[int, ...] = SIZES, most: int = MOST_WINDOWS) -> None:
        self.sizes = sizes
        self.volumes = Volumes(sizes, most)
        self._most = most
        self._watch = levels.new_watch(sizes)
        self._openings = np.zeros((OPENINGS, 2), np.int32)
        self._witnesses = np.full(WITNESSES - 1, NEVER)
        self._recent = RecentPosts()
        self._events: dict[int, list[Event]] = {size: [] for size in sizes}
        self.settled: list[tuple[int, Event]] | None = None
        """Make this a list to have each new event added to it, with its window size."""

    def update(self, batch: Batch) -> None:
        """Take in a vocabulary's next batch."""
        if batch.renumbered is not None:
            self._watch = levels.renumbered(self._watch, batch.renumbered)
        count = len(batch.times)
        self.volumes.add(batch.times)
        self._recent.add(batch.posts, batch.first)
        self._watch = levels.with_room(self._watch, len(batch.words), count)
        times = np.concatenate([self._witnesses, np.maximum(batch.times - ORIGIN, UNDATED)])
        self._witnesses = times[count:]
        fresh = np.empty(count, np.int64), np.empty(count + 1, np.int64)
        posts = Arrivals(batch.tokens, batch.matrix, times, *fresh, batch.first)
        mark_fresh(self._openings, posts)
        self._record(watch_posts(self._watch, posts), batch.words)
        if self._recent.is_full():
            self._recent = RecentPosts(self._recent.pick(levels.possible_headlines(self._watch)))

    def finish(self, vocabulary: pa.Array) -> None:
        """Settle the last windows on the posts that they have, as there will be no more."""
        self._watch = levels.with_room(self._watch, 0, 0)
        for index in range(len(self.sizes)):
            self._record(open_window(self._watch, index, NEVER, 0), vocabulary)

    def _record(self, count: int, vocabulary: pa.Array) -> None:
        for level, window, end, row, volume, score, numbers in self._watch.events[:count].tolist():
            size, (text, post_id) = self.sizes[level], self._recent.find(row)
            words = [vocabulary[number].as_py() for number in numbers.tolist() if number >= 0]
            span = ORIGIN + window * size, ORIGIN + end * size
            self._insert(size, Event(*span, text, volume, words, score, row, post_id))

    def _insert(self, size: int, event: Event) -> None:
        events = self._events[size]
        at = bisect_left(events, event.time, key=_TIME)
        if at == len(events) or events[at].time != event.time:  # posts that come twice leave the first event as it was
            events.insert(at, event)
            if self.settled is not None:
                self.settled.append((size, event))
            del events[: -(self._most // _WINDOWS_AN_EVENT)]

    def events(self, size: int, since: int | None = None, until: int | None = None) -> list[Event]:
        """The settled events that start in the range, in time order."""
        events = self._events[size]
        first, last = (None if end is None else bisect_left(events, end, key=_TIME) for end in (since, until))
        return events[first:last]

    def passed(self, size: int) -> int:
        """How many posts were too far out of time order to count toward events of this size."""
        return int(self._watch.levels["passed"][self.sizes.index(size)])

    def kept_since(self, size: int) -> int | None:
        """The time before which volumes or events at this size may have been let go of."""
        events = self._events[size]
        oldest = events[0].time if len(events) == self._most // _WINDOWS_AN_EVENT else None
        return max((time for time in (oldest, self.volumes.kept_since(size)) if time is not None), default=None)

    def state(self) -> State:
        events = event_table([event for size in self.sizes for event in self._events[size]])
        sizes = np.repeat(self.sizes, [len(self._events[size]) for size in self.sizes])
        return {
            **levels.watch_state(self._watch),
            **self.volumes.state(),
            "events": events.append_column("size", pa.array(sizes)),
            "posts": self._recent.pick(levels.possible_headlines(self._watch)),
            "openings": self._openings.copy(),
            "witnesses": self._witnesses.copy(),
            "most": np.array([self._most]),
        }

    @classmethod
    def from_state(cls, state: State, words: int, version: int = 2) -> Self:
        self = cls(tuple(state["level_size"].tolist()), int(state["most"][0]))
        self._watch = levels.restored_watch(state, words)
        self.volumes.restore(state)
        self._recent = RecentPosts(state["posts"])
        self._openings[:], self._witnesses[:] = state["openings"], state["witnesses"]
        table = state["events"]
        spans = (table[name].cast(pa.int64()).to_pylist() for name in ("size", *Event._fields[:2]))
        for size, *fields in zip(*spans, *(table[name].to_pylist() for name in Event._fields[2:]), strict=True):
            self._events[size].append(Event(*fields))
        return self
