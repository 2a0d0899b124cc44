"""Searches of an index, beside DuckDB's scan of a table in memory and bm25s's inverted index."""

import bm25s
import duckdb
import pytest

import fastsum
from benchmarks.conftest import seconds

K = 20


def best_seconds(call):
    return min(seconds(call) for _ in range(3))


@pytest.fixture(scope="session")
def index(index_file):
    return fastsum.Corpus.load(index_file)


@pytest.fixture(scope="session")
def database(posts):
    connection = duckdb.connect()
    connection.register("arrow_posts", posts)
    connection.execute("CREATE TABLE posts AS FROM arrow_posts")
    return connection


@pytest.fixture(scope="session")
def bm25(posts):
    """The seconds that bm25s takes to index the posts, and its search."""

    def build():
        retriever.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)

    def retrieve(text):
        return retriever.retrieve(bm25s.tokenize(text, show_progress=False), k=K, show_progress=False)

    texts = posts["text"].fill_null("").to_pylist()
    retriever = bm25s.BM25(backend="numba")
    return seconds(build), retrieve


@pytest.fixture(params=["common", "rare"])
def word(request, words):
    return words[request.param == "rare"]


def scan(database, select, word, rest=""):
    query = f"SELECT {select} FROM posts WHERE regexp_matches(text, ?) {rest}"
    return best_seconds(lambda: database.execute(query, [rf"(?i)\b{word}\b"]).fetchall())


def test_most_retweeted(race, index, database, word):
    peer = scan(database, "*, count(*) OVER ()", word, f"ORDER BY retweets DESC LIMIT {K}")
    assert race(lambda: fastsum.search(index, about=word, sort="retweets", k=K), duckdb=peer).total


def test_top_authors(race, index, database, word):
    peer = scan(database, '"user", count(*) AS posts', word, f"GROUP BY ALL ORDER BY posts DESC LIMIT {K}")
    assert len(race(lambda: fastsum.search(index, about=word, k=0).top("user", K), duckdb=peer)) <= K


def test_over_time(race, index, database, word):
    counts = "SELECT epoch_us(created_at) // 86400000000, count_if(regexp_matches(text, ?)), count(*)"
    peer = best_seconds(lambda: database.execute(f"{counts} FROM posts GROUP BY 1", [rf"(?i)\b{word}\b"]).fetchall())
    assert len(race(lambda: fastsum.search(index, about=word, k=0).over_time("day"), duckdb=peer))


def test_most_relevant(race, index, bm25, word):
    _, retrieve = bm25
    assert race(lambda: fastsum.search(index, about=word, k=K), bm25s=best_seconds(lambda: retrieve(word))).total


def test_like(race, index, bm25, posts):
    _, retrieve = bm25
    text = posts["text"][len(posts) // 2].as_py()
    assert len(race(lambda: fastsum.search(index, like=text, k=K), bm25s=best_seconds(lambda: retrieve(text))))


def test_first_search_of_an_index(race, index_file, words):
    assert race(lambda: fastsum.search(index_file, about=words[1], k=K)).total


def test_getting_ready(race, posts, bm25, tmp_path):
    indexing_seconds, _ = bm25
    assert race(lambda: fastsum.Corpus.index(posts, tmp_path / "posts.index"), rounds=2, bm25s=indexing_seconds)
