import pytest

from fastsum.clusters import live as live_clusters
from fastsum.corpus import live_vocabulary as vocabulary
from fastsum.stream import engine, pyramid


@pytest.fixture
def small_limits(monkeypatch):
    """Make folding, pruning and eviction happen within hundreds of posts."""
    monkeypatch.setattr(vocabulary, "LONGEST_EPOCH", 64)
    monkeypatch.setattr(vocabulary, "MOST_WORDS", 1000)
    monkeypatch.setattr(vocabulary, "_SAMPLE", 32)
    monkeypatch.setattr(engine, "FOLD_EVERY", 64)
    monkeypatch.setattr(engine, "LONGEST_BATCH", 100)
    monkeypatch.setattr(engine, "_FEW_POSTS", 30)
    monkeypatch.setattr(live_clusters, "MOST_ENTRIES", 700)
    monkeypatch.setattr(pyramid, "PLACES", 40)
    monkeypatch.setattr(pyramid, "PLACES_A_SPAN", 4)
