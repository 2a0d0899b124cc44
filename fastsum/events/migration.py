"""The events of a state of version 1, as stories."""

import numpy as np
import pyarrow as pa

from fastsum._util.saved import saved_table
from fastsum.corpus.live_vocabulary import State
from fastsum.events.describe import KEY_WORDS, STORY
from fastsum.events.event import EVENT_SCHEMA
from fastsum.events.recent import POSTS
from fastsum.events.rules import StoryRules
from fastsum.events.stories import INHERITED, WORDS, Stories
from fastsum.io.columns import numbers

_COLUMNS = ("time", "end", "text", "volume", "words", "score", "row", "id")
_EVENTS = pa.schema([*map(EVENT_SCHEMA.field, _COLUMNS), pa.field("size", pa.int64())])


def inherit_events(state: State, rules: StoryRules) -> State:
    """Each event keeps its times, count, key words and headline. It was listed then, so it passes the threshold now."""
    events = saved_table(state, "events", _EVENTS)
    records, words = np.zeros(len(events), STORY), [(own or [])[:KEY_WORDS] for own in events["words"].to_pylist()]
    for field, name in (("size", "size"), ("time", "time"), ("end", "end"), ("posts", "volume")):
        records[field] = numbers(events[name])
    records["stride"], records["importance"] = INHERITED, rules.threshold + events["score"].to_numpy()
    records["strengths"] = np.arange(KEY_WORDS) < np.array([len(own) for own in words])[:, None]
    records["rows"], records["merits"][:, 0], records["copies"][:, 0] = -1, 1, 1
    records["rows"][:, 0] = numbers(events["row"])
    stories = Stories(records, pa.array([own + [None] * (KEY_WORDS - len(own)) for own in words], WORDS))

    rows, firsts = np.unique(records["rows"][:, 0], return_index=True)
    posts = [events[f.name].take(firsts) if f.name in ("id", "text") else pa.nulls(len(rows), f.type) for f in POSTS]
    return {**stories.state("stories"), "posts": pa.table(posts, schema=POSTS), "post_rows": rows}
