"""Posts in memory and in Parquet, and what a source offers its callers."""

import subprocess
import sys
from datetime import UTC, datetime

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsum
from fastsum import InputError
from fastsum.io import COLUMNS, SCHEMA, tables
from fastsum.io import source as source_module
from fastsum.io.formats import columnar

TEXTS = ["low tide", None, "high tide"]


@pytest.mark.parametrize(
    "make",
    [
        list,
        tuple,
        iter,
        pa.array,
        pl.Series,
        lambda texts: pd.Series(texts, index=[7, 8, 9]),
        lambda texts: list(pd.Series(texts, dtype="string")),
        lambda texts: np.array(texts, object),
        lambda texts: pa.chunked_array([texts[:1], texts[1:]]).dictionary_encode(),
        lambda texts: [{"Body": text} for text in texts],
        lambda texts: {"Tweet Text": texts},
        lambda texts: pd.DataFrame({"user_description": "x", "TEXT": texts}, index=[7, 8, 9]),
        lambda texts: pl.DataFrame({"content": texts}),
        lambda texts: pa.record_batch({"text": texts}),
        lambda texts: duckdb.sql("SELECT unnest($1) AS tweet", params=[texts]),
    ],
)
def test_rows_count_by_position(make):
    table = fastsum.read(make(TEXTS))
    assert table.schema == SCHEMA
    assert table["text"].to_pylist() == TEXTS


def test_pandas_objects_of_mixed_types_and_a_named_index():
    index = pd.DatetimeIndex(["2024-03-05", None], name="date")
    frame = pd.DataFrame({"text": ["tide", 7], "retweets": [3, "100+"], "other": [{}, pd.NA]}, index)
    assert fastsum.read(frame).select(["text", "created_at", "retweets"]).to_pydict() == {
        "text": ["tide", "7"],
        "created_at": [datetime(2024, 3, 5, tzinfo=UTC), None],
        "retweets": [3, 100],
    }


@pytest.mark.parametrize("empty", [[], {}, pd.DataFrame(), {"Tweet": []}, pa.array([], pa.string())])
def test_no_posts(empty):
    assert fastsum.read(empty) == SCHEMA.empty_table()
    assert fastsum.Corpus(empty).take(np.array([], int)) == SCHEMA.empty_table()


@pytest.mark.parametrize(
    ("tweets", "cause"),
    [
        ("just one post", "list of strings"),
        ("missing.csv", "no such file"),
        ("s3://bucket/posts.csv", "only local files"),
        ([__file__], "names of files"),
        ([1, "a"], "int and str"),
        (pa.array([1]), "must be strings"),
        ({"text": "a"}, "list of one dict"),
        ({"text": ["a"], "id": []}, "same length"),
        ({"words": ["a"]}, "--text.*'words'"),
        ({"text": pa.array([b"\xff"])}, "not UTF-8"),
        (["a" * (2**20 + 1)], "the limit is"),
        (pl.LazyFrame({"text": ["a"]}), "collect"),
        (None, "NoneType"),
    ],
    ids=range(13),
)
def test_refusals(tweets, cause):
    with pytest.raises(InputError, match=cause):
        fastsum.read(tweets)


def test_unknown_keyword():
    with pytest.raises(TypeError, match="txt"):
        fastsum.read(["a"], txt="a")


def test_own_columns_and_dotted_paths(tmp_path):
    records = [{"said": {"words": "a", "lang": "en"}, "fans": 3}, {"said": None, "fans": 4}]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "posts.parquet")
    for tweets in (records, tmp_path / "posts.parquet"):
        source = fastsum.Corpus(tweets, text="said.words", followers="FANS")
        assert sorted(source.names()) == ["fans", "said.lang", "said.words"]
        expected = {"said.lang": ["en", None], "text": ["a", None], "followers": [3, 4]}
        assert {name: source.column(name).to_pylist() for name in expected} == expected
        assert source.take(np.array([1, 0]), ["fans", "text"]).to_pydict() == {"fans": [4, 3], "text": [None, "a"]}
        with pytest.raises(InputError, match=r"no column 'likes'.*'said\.lang'"):
            source.column("likes")
        with pytest.raises(InputError, match="below the number of posts"):
            source.take(np.array([2]))


@pytest.fixture
def small_pieces(monkeypatch):
    for module in (tables, columnar):
        monkeypatch.setattr(module, "MIN_PIECE_ROWS", 4)
    for module in (tables, columnar, source_module):
        monkeypatch.setattr(module, "BATCH_POSTS", 8)


@settings(max_examples=settings().max_examples // 3)
@given(st.lists(st.integers(1, 20), min_size=1, max_size=5), st.data())
def test_any_chunks_give_the_same_posts(small_pieces, tmp_path, lengths, data):
    posts = fastsum.datasets.generate(100).slice(0, sum(lengths))
    chunks = [posts.slice(sum(lengths[:at]), length) for at, length in enumerate(lengths)]
    with pq.ParquetWriter(tmp_path / "posts.parquet", SCHEMA) as writer:
        for chunk in chunks:
            writer.write(chunk)
    rows = np.array(data.draw(st.lists(st.integers(0, len(posts) - 1), max_size=10)), np.int64)
    for tweets in (tmp_path / "posts.parquet", pa.concat_tables(chunks)):
        assert fastsum.Corpus(tweets).take(rows) == posts.take(rows)
        batches = list(fastsum.read_batches(tweets))
        assert max(map(len, batches)) <= 8
        assert pa.concat_tables(batches) == posts
        fastsum.Corpus(tweets).write(rows, tmp_path / "out.parquet")
        assert pq.read_table(tmp_path / "out.parquet") == posts.take(np.unique(rows))


def test_a_changed_or_damaged_file_is_refused(tmp_path):
    path = tmp_path / "posts.parquet"
    pq.write_table(fastsum.datasets.generate(5), path)
    source = fastsum.Corpus(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="has changed"):
        source.write([0], tmp_path / "out.csv")
    with pytest.raises(InputError, match="as Parquet"):
        fastsum.read(path)


def test_reading_imports_no_more_than_it_needs(tmp_path):
    pq.write_table(fastsum.datasets.generate(5), tmp_path / "posts.parquet")
    script = f"""
import sys, fastsum.io
for tweets in ({str(tmp_path / "posts.parquet")!r}, ["a", None], [{{"text": "a", "id": 1, "date": "1 May 2020"}}]):
    assert fastsum.read(tweets).column_names == {list(COLUMNS)}
print(*sys.modules.keys() & {{"duckdb", "numba"}})
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_polars_types_of_its_own():
    retweet = {"text": "RT fire", "author_id": "1", "referenced_tweets": [{"type": "retweeted", "text": "fire here"}]}
    frame = pl.DataFrame([retweet] * 2).with_columns(Kind=pl.Series(["a", "b"], dtype=pl.Categorical))
    assert {key: s.texts for key, s in fastsum.summarize(frame, by="kind").items()} == {
        "a": ["fire here"],
        "b": ["fire here"],
    }
    with pytest.raises(fastsum.InputError, match="cast the column"):
        fastsum.read(frame.with_columns(wide=pl.Series([1, 2], dtype=pl.Int128)))


def test_partitions_are_columns(tmp_path):
    pq.write_to_dataset(pa.table({"text": ["fire", "feu"], "lang": ["en", "fr"]}), tmp_path / "set", ["lang"])
    assert {key: s.texts for key, s in fastsum.summarize(tmp_path / "set", by="lang").items()} == {
        "en": ["fire"],
        "fr": ["feu"],
    }
    fastsum.subset(tmp_path / "set", 1).write(tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["lang"].to_pylist() == ["en", "fr"]


def test_weights_may_be_spelled_as_counts_are():
    posts = {"text": ["fire here", "rain there", "snow later"], "Likes": ["NA", "1,200", "3"]}
    assert fastsum.subset(posts, k=1, method="e-model", weights="likes").texts == ["rain there"]


def test_a_partition_is_not_taken_for_the_posts_time(tmp_path):
    posts = pa.table({"text": ["fire"], "published_at": ["2020-03-15 10:00"], "date": ["2020-03-15"]})
    pq.write_to_dataset(posts, tmp_path, ["date"])
    assert [fastsum.read(tmp_path, time=time)["created_at"][0].as_py().hour for time in (None, "date")] == [10, 0]
