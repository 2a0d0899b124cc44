import random

import pyarrow as pa
import pytest

import fastsum
from fastsum.events.log import EventLog

SECOND = 10**6
MONDAY = 1_709_510_400 * SECOND
CHATTER = [f"chat{a}{b}" for a in "abcdefgh" for b in "abcdefghijklmnopqrstuvwxyz"]


class Streams:
    """Builds streams of chatter with news in them, as lists of (seconds from a Monday, text[, user])."""

    @staticmethod
    def chatter(seconds, posts, start=0, seed=0, about=""):
        rng = random.Random(seed)
        return [
            (start + seconds * (at + rng.random()) / posts, " ".join([*rng.sample(CHATTER, 5), about]).strip())
            for at in range(posts)
        ]

    @classmethod
    def hour(cls, start=0):
        """An hour with a quake in minute 20 and an eclipse in minute 45."""
        quake = cls.chatter(120, 80, start + 1200, 1, "the quake was in Lisbon")
        eclipse = cls.chatter(120, 80, start + 2700, 2, "a total eclipse")
        return sorted(cls.chatter(3600, 1200, start) + quake + eclipse)

    @staticmethod
    def table(posts):
        times = [None if seconds is None else MONDAY + round(seconds * SECOND) for seconds, *_ in posts]
        return pa.table(
            {
                "id": pa.array([f"p{row}" for row in range(len(posts))], pa.string()),
                "text": pa.array([post[1] for post in posts], pa.string()),
                "user": pa.array([post[2] if len(post) > 2 else None for post in posts], pa.string()),
                "created_at": pa.array(times, pa.timestamp("us", "UTC")),
            }
        )

    @classmethod
    def stream(cls, posts, *log):
        """`log` are the arguments of an event log that takes the place of the stream's own."""
        stream = fastsum.Stream(stop_words="en")
        if log:
            stream._engine._events = EventLog(*log)
        stream.update(cls.table(posts))
        return stream

    @staticmethod
    def minutes(timeline):
        """The minute in which each event starts."""
        return [(time - MONDAY) // (60 * SECOND) for time in timeline.to_arrow()["time"].cast(pa.int64()).to_pylist()]

    @staticmethod
    def leads(timeline):
        return [words[0] for words in timeline.to_arrow()["words"].to_pylist()]


@pytest.fixture(scope="session")
def streams():
    return Streams
