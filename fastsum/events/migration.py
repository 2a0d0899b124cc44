"""The events of a state of version 1, as bursts."""

import numpy as np
import pyarrow as pa

from fastsum._util.saved import State, saved_table
from fastsum.events.burst_records import WORDS, Bursts, inherited_records
from fastsum.events.describe import KEY_WORDS
from fastsum.events.event import EVENT_SCHEMA
from fastsum.events.rules import StoryRules
from fastsum.io.columns import numbers
from fastsum.io.schema import FULL_SCHEMA

_COLUMNS = ("time", "end", "text", "volume", "words", "score", "row", "id")
_EVENTS = pa.schema([*map(EVENT_SCHEMA.field, _COLUMNS), pa.field("size", pa.int64())])


def _as_bursts(events: pa.Table, rules: StoryRules) -> Bursts:
    records = inherited_records(len(events))
    for name in ("size", "time", "end"):
        records[name] = numbers(events[name])
    records["posts"] = numbers(events["volume"])
    records["importance"] = rules.threshold + events["score"].to_numpy()  # it was listed then, and so it is now

    # An event has one possible headline, and key words of equal strength.
    records["rows"] = -1
    records["rows"][:, 0] = numbers(events["row"])
    records["merits"][:, 0] = 1
    records["copies"][:, 0] = 1
    padded = []
    for record, words in zip(records, events["words"].to_pylist(), strict=True):
        key_words = (words or [])[:KEY_WORDS]
        record["strengths"][: len(key_words)] = 1
        padded.append(key_words + [None] * (KEY_WORDS - len(key_words)))
    return Bursts(records, pa.array(padded, WORDS))


def inherit_events(state: State, rules: StoryRules) -> State:
    """Return the bursts and posts of today's state. Each event keeps its times, count, key words and headline."""
    events = saved_table(state, "events", _EVENTS)
    rows, firsts = np.unique(numbers(events["row"]), return_index=True)
    columns = {field.name: pa.nulls(len(rows), field.type) for field in FULL_SCHEMA}
    for name in ("id", "text"):
        columns[name] = events[name].take(firsts)
    return {
        **_as_bursts(events, rules).state("stories"),
        "posts": pa.table(columns, schema=FULL_SCHEMA),
        "post_rows": rows,
    }
