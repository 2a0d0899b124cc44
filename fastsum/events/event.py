"""An entry of a timeline."""

from typing import Any, NamedTuple, Self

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

    def counted(self, posts: int) -> Self:
        """With this exact count."""
        story = self.story.copy()
        story["posts"], story["stride"] = posts, 1
        return self._replace(event=self.event._replace(volume=posts), story=story)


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
