import pytest

import fastsum
from fastsum.corpus import shard


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    """So that a few posts cross the edges of shards."""
    monkeypatch.setattr(shard, "SHARD_POSTS", 48)


@pytest.fixture(scope="session")
def posts():
    table = fastsum.datasets.generate(200)
    return table.append_column("lang", [[("en", "en", "fr", None)[row % 4] for row in range(len(table))]])
