import pytest

from fastsum.clusters import live as live_clusters
from fastsum.corpus import live_vocabulary as vocabulary
from fastsum.stream import backlog, engine, pyramid


@pytest.fixture
def small_limits(monkeypatch):
    """Make folding, pruning and eviction happen within hundreds of posts."""
    monkeypatch.setattr(vocabulary, "LONGEST_EPOCH", 64)
    monkeypatch.setattr(vocabulary, "MAX_WORDS", 1000)
    monkeypatch.setattr(vocabulary, "_DETECTION_POSTS", 32)
    monkeypatch.setattr(engine, "LONGEST_EPOCH", 64)
    monkeypatch.setattr(engine, "LONGEST_BATCH", 100)
    monkeypatch.setattr(engine, "_POSTS_LEFT_WAITING", 70)
    monkeypatch.setattr(backlog, "LONGEST_BATCH", 100)
    monkeypatch.setattr(backlog, "_SMALL_BATCH", 30)
    monkeypatch.setattr(live_clusters, "MAX_ENTRIES", 700)
    monkeypatch.setattr(pyramid, "FOCUS_PLACES", 40)
    monkeypatch.setattr(pyramid, "MIN_PLACES_PER_SPAN", 4)
