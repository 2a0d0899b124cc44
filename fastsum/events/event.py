"""An entry of a timeline."""

from typing import Any, NamedTuple

import pyarrow as pa

from fastsum.events.burst_records import are_inherited


class Event(NamedTuple):
    """A row of a timeline's table."""

    time: int  # in microseconds since 1970
    end: int
    text: str  # the headline, which is the post with this `row` and `id`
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
    burst: Any = None  # the `BURST` that its story is made from, or None for one of Sumblr's events
    climax: "Entry | None" = None  # a later and sharper burst of the same word, which may be the event itself
    is_estimated: bool = False  # whether its volume was worked out from a sample

    @property
    def is_story(self) -> bool:
        """Whether it has posts of its own, and not all those of its time."""
        return self.burst is not None and not are_inherited(self.burst)

    def changed(self, **fields: Any) -> "Entry":
        """Return the entry with new values for these fields of its event."""
        return self._replace(event=self.event._replace(**fields))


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
    columns = [pa.array([getattr(event, field.name) for event in events], field.type) for field in EVENT_SCHEMA]
    return pa.Table.from_arrays(columns, schema=EVENT_SCHEMA)
