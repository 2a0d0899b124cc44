"""An entry of a timeline."""

from typing import Any, NamedTuple

import pyarrow as pa

from fastsum.events.stories import INHERITED


class Event(NamedTuple):
    time: int  # in microseconds since 1970
    end: int
    text: str
    volume: int
    words: list[str]
    score: float
    row: int
    id: str | None
    search: str = ""  # empty for an event that has all the posts of its time
    excess: int | None = None  # how many of its posts were not to be expected


class Entry(NamedTuple):
    """An event, and the detector's record of it."""

    event: Event
    story: Any = None  # of STORY, or None for one of Sumblr's events

    @property
    def is_story(self) -> bool:
        """Whether it has posts of its own, and not all those of its time."""
        return self.story is not None and bool(self.story["stride"] != INHERITED)

    @property
    def is_estimated(self) -> bool:
        return self.story is not None and bool(self.story["stride"] > 1)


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
        "search": pa.string(),
        "excess": pa.int64(),
    }
)


def event_table(events: list[Event]) -> pa.Table:
    columns = zip(*events, strict=True) if events else [()] * len(EVENT_SCHEMA)
    arrays = [pa.array(values, kind) for values, kind in zip(columns, EVENT_SCHEMA.types, strict=True)]
    return pa.Table.from_arrays(arrays, schema=EVENT_SCHEMA)
