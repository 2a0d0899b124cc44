import random

import pyarrow as pa
import pytest

from fastsum.corpus.live_vocabulary import Vocabulary
from fastsum.events.log import EventLog

SECOND = 10**6
MONDAY = 1_709_510_400 * SECOND
CHATTER = [f"chat{a}{b}" for a in "abcdefgh" for b in "abcdefghijklmnopqrstuvwxyz"]


class Streams:
    """Builds streams of chatter with news in them, as lists of (seconds from a Monday, text)."""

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
        times = [None if seconds is None else MONDAY + round(seconds * SECOND) for seconds, _ in posts]
        return pa.table(
            {
                "id": pa.array([f"p{row}" for row in range(len(posts))], pa.string()),
                "text": pa.array([text for _, text in posts], pa.string()),
                "created_at": pa.array(times, pa.timestamp("us", "UTC")),
            }
        )

    @staticmethod
    def feed(log, vocabulary, table):
        for batch in vocabulary.batches(table):
            log.update(batch)
        return log

    @classmethod
    def log(cls, posts, *arguments):
        vocabulary = Vocabulary("en")
        return cls.feed(EventLog(*arguments), vocabulary, cls.table(posts))

    @staticmethod
    def minutes(events):
        return [(event.time - MONDAY) / (60 * SECOND) for event in events]


@pytest.fixture(scope="session")
def streams():
    return Streams
