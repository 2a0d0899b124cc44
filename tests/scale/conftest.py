import json

import numpy as np
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.corpus import shard


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(shard, "SHARD_POSTS", 64)


@pytest.fixture(scope="session")
def posts():
    table = fastsum.datasets.generate(400)
    return table.append_column("lang", [[("en", "fr")[row % 2] for row in range(len(table))]])


@pytest.fixture(scope="session")
def dump(posts, tmp_path_factory):
    """Files that overlap, with a private post, a notice about another file's post, and a stray file."""
    folder = tmp_path_factory.mktemp("dump")
    pq.write_table(posts[:150], folder / "a.parquet")
    fastsum.Corpus(posts).write(np.arange(140, 300), folder / "b.csv")
    records = [{**post, "created_at": post["created_at"].isoformat()} for post in posts[300:].to_pylist()]
    records[5] |= {"visibility": "direct", "text": "confidential zebra"}
    lines = [*map(json.dumps, records), json.dumps({"delete": {"status": {"id_str": "7"}}}), "{broken"]
    (folder / "c.jsonl").write_text("\n".join(lines) + "\n")
    (folder / "d.csv").write_text("a,b\n1,2\n")
    return folder
