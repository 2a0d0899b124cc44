import math
import multiprocessing
import pickle
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.corpus import row_set, top_values
from fastsum.reference.search import cosine

WORDS = ["ferry", "bridge", "storm", "harbour", "tram", "the"]
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8)


@pytest.fixture
def few():
    return pa.table(
        {
            "text": ["ferry #Late #late", "the ferries and a bridge #late #sea", "a storm", "ferry ferry", "old ferry"],
            "created_at": [*(datetime(2020, month, 1, tzinfo=UTC) for month in (1, 7, 8, 2)), None],
            "user": ["ann", "bob", "ann", "ann", None],
            "retweets": [3, 50, 99, None, 3],
            "places": [["quay"], ["quay", "pier", "quay"], ["hill"], [], None],
        }
    )


@given(st.lists(sentences, min_size=1, max_size=60), sentences, st.integers(1, 70))
def test_the_most_similar_posts_are_those_of_the_reference(posts, text, k):
    posts = [*posts, ["the"]]
    having = Counter(word for post in posts for word in set(post))
    idf = {word: math.log((1 + len(posts)) / max(having[word], 1)) for word in WORDS} | {"the": 0}
    scores = [round(cosine(post, text, idf), 9) for post in posts]
    expected = sorted((row for row, score in enumerate(scores) if score), key=lambda row: -scores[row])[:k]
    hits = fastsum.search([" ".join(post) for post in posts], like=" ".join(text), k=k)
    assert hits.rows.tolist() == expected
    assert hits.scores.tolist() == pytest.approx([scores[row] for row in expected])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"about": "ferry", "sort": "retweets"}, [1, 0, 4, 3]),
        ({"about": "ferry", "sort": "time"}, [1, 3, 0, 4]),
        ({"about": "ferry -storm", "k": 1}, [3]),
        ({"about": "-bridge"}, [2, 3, 0, 4]),
        ({"about": "the"}, [1]),
        ({"about": "ferry", "k": 0}, []),
        ({"like": "bridges for ferries", "k": 2}, [1, 3]),
        ({"like": "a storm at the bridge", "sort": "retweets", "about": "-old"}, [2, 1]),
        ({"like": "zebra"}, []),
        ({"about": "zebra"}, []),
    ],
)
def test_order(few, options, expected):
    hits = fastsum.search(few, **options)
    assert hits.rows.tolist() == hits.to_arrow()["row"].to_pylist() == expected
    assert hits.texts == [few["text"][row].as_py() for row in expected]
    assert hits.total == fastsum.summarize(few, about=options.get("about")).total


@pytest.mark.parametrize("posts", [[], [""], ["the", "https://t.co/a"]])
def test_posts_without_words_are_like_nothing(posts):
    hits = pickle.loads(pickle.dumps(fastsum.search(posts, like="the ferry", sort="relevance")))
    assert (hits.total, hits.texts, len(hits.top("user"))) == (len(posts), [], 0)
    assert hits.notes


def test_posts_without_times_keep_their_order():
    assert fastsum.search(["one ferry", "two trams", "three storms"], k=2).rows.tolist() == [0, 1]


def test_merging_shards_early_changes_nothing(posts, monkeypatch):
    monkeypatch.setattr(row_set, "_MIN_WAITING", 1)
    monkeypatch.setattr(top_values, "_MIN_WAITING", 1)
    retweets = posts["retweets"].to_pylist()
    hits = fastsum.search(posts, sort="retweets", k=70)
    assert hits.rows.tolist() == sorted(range(len(posts)), key=lambda row: -retweets[row])[:70]
    users = hits.top("user").to_pydict()
    assert dict(zip(users["user"], users["count"], strict=True)) == Counter(posts["user"].to_pylist())


def test_top_counts_each_match_once_for_a_value(few):
    hits = fastsum.search(few, about="ferry", k=1)
    assert hits.top("user").to_pydict() == {"user": ["ann", "bob"], "count": [2, 1]}
    assert hits.top("hashtag").to_pydict() == {"hashtag": ["late", "sea"], "count": [2, 1]}
    assert hits.top("places").to_pydict() == {"places": ["quay", "pier"], "count": [2, 1]}
    assert hits.top("retweets", k=1).to_pydict() == {"retweets": [3], "count": [2]}
    nothing = fastsum.search(few, about="zebra")
    assert [len(nothing.top(name)) for name in ("user", "hashtag", "domain", "places")] == [0, 0, 0, 0]


def test_a_post_that_is_there_twice_counts_once_in_each_of_its_collections():
    posts = [{"id": "1", "text": "the ferry", "query": query, "user": "ann"} for query in ("sea", "sea", "town")]
    hits = fastsum.search(posts, about="ferry")
    assert (hits.total, hits.top("user")["count"].to_pylist()) == (1, [1])
    assert hits.top("query").to_pydict() == {"query": ["sea", "town"], "count": [1, 1]}


def test_over_time_has_every_period_and_its_share(few, caplog):
    assert fastsum.search(few, about="ferry").over_time("quarter").to_pydict() == {
        "time": [date(2020, month, 1) for month in (1, 4, 7)],
        "count": [2, 0, 1],
        "share": [1, None, 0.5],
    }
    assert caplog.messages == ["1 post without a time, and so in no period."]
    by_ann = fastsum.search(few, about="storm", where={"user": "ann"}, timezone="America/New_York").over_time("year")
    assert by_ann.to_pydict() == {"time": [date(2019, 1, 1), date(2020, 1, 1)], "count": [0, 1], "share": [0, 0.5]}
    assert fastsum.search(few, about="zebra").over_time("year")["count"].to_pylist() == [0]


def test_all_matches_are_written_but_only_the_listed_similar_posts(few, tmp_path):
    fastsum.search(few, about="ferry", k=1).write(tmp_path / "all.parquet")
    assert pq.read_table(tmp_path / "all.parquet")["places"].to_pylist() == few["places"].take([0, 1, 3, 4]).to_pylist()
    fastsum.search(few, like="storm").write(tmp_path / "similar.csv")
    assert fastsum.read(tmp_path / "similar.csv")["text"].to_pylist() == ["a storm"]


def test_a_pickle_needs_no_input_but_for_other_columns_and_records(few, tmp_path):
    def answers(hits):
        tops = [hits.top(name) for name in ("user", "hashtag", "domain")]
        return repr(hits), hits.total, hits.to_arrow(), hits.over_time("month"), tops

    pq.write_table(few, tmp_path / "posts.parquet")
    hits = fastsum.search(tmp_path / "posts.parquet", about="ferry", k=1)
    data = pickle.dumps(hits)
    assert b"bridge" not in data
    assert pickle.loads(data).top("places") == hits.top("places")
    pickle.loads(data).write(tmp_path / "all.csv")
    assert len(fastsum.read(tmp_path / "all.csv")) == 4
    (tmp_path / "posts.parquet").unlink()
    assert answers(pickle.loads(pickle.dumps(pickle.loads(data)))) == answers(hits)
    with pytest.raises(fastsum.InputError, match="put it back"):
        pickle.loads(data).top("places")


def test_texts_and_authors_stay_text():
    hostile = "<script>[bold]x\x1b[2J"
    hits = fastsum.search([{"text": f"ferry {hostile}", "user": hostile, "created_at": "2020-03-01T23:30Z"}])
    assert "<script>" not in hits._repr_html_()
    assert "\x1b" not in repr(hits)
    assert "2020-03-01 23:30 UTC · <script>[bold]x" in repr(hits)


def test_an_index_and_its_workers_give_the_same(posts, tmp_path):
    def answers(corpus):
        hits = fastsum.search(corpus, about="-bus (lang:en OR min_retweets:2 OR url:example OR has:links)", sort="time")
        similar = fastsum.search(corpus, like="the night bus is late", where={"retweets": {"<": 5}})
        tops = [hits.top(name) for name in ("user", "hashtag", "domain", "lang")]
        return hits.total, hits.to_arrow(), hits.over_time("day"), tops, similar.to_arrow()

    texts = [
        f"{text} https://example.org/{row}" if row % 3 else text for row, text in enumerate(posts["text"].to_pylist())
    ]
    posts = posts.set_column(1, "text", [[text.replace("t.co", "short.org") for text in texts]])
    pq.write_table(posts, tmp_path / "posts.parquet")
    index = fastsum.Corpus.index(tmp_path / "posts.parquet", tmp_path / "posts.index")
    expected = answers(fastsum.Corpus(posts))
    assert answers(index) == expected
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool, fastsum.executor(pool):
        assert answers(index) == expected


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda posts: fastsum.search(posts, sort="likes"), "sort must be one of"),
        (lambda posts: fastsum.search(posts, sort="time"), "needs times"),
        (lambda posts: fastsum.search(posts, sort="retweets"), "no counts of retweets"),
        (lambda posts: fastsum.search(posts, about="-tram", sort="relevance"), "needs words"),
        (lambda posts: fastsum.search(posts, like=" "), "like must be some text"),
        (lambda posts: fastsum.search(posts, like="a " * 6000), "the limit is 10,000"),
        (lambda posts: fastsum.search(posts, k=-1), "k must be"),
        (lambda posts: fastsum.search(posts).top("likes"), "no column 'likes'"),
        (lambda posts: fastsum.search(posts).top(None), "top needs"),
        (lambda posts: fastsum.search(posts).over_time("decade"), "one of hour"),
        (lambda posts: fastsum.search(posts).over_time(), "needs times"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(fastsum.InputError, match=cause):
        call(["the ferry is late"])
