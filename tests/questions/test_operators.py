import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.reference import markup
from fastsum.reference.text import kind_of
from fastsum.text.find_links import domains_of, find_links

ENGLISH = "The ferry to the island is running late again this morning"
SPANISH = "El barco de la isla llega tarde otra vez esta mañana, dicen los vecinos"
PIECES = [*"a \n.:/@#?=()é中…", "http:", "HTTPS://", "www.", "t.co/", "a.com", ".uk/", "@bob", "\\n", "<ed>", "x" * 70]


def rows(posts, about):
    hits = fastsum.search(posts, about=about, k=1000)
    assert hits.total == len(hits) == fastsum.summarize(posts, about=about, method="random").total
    return sorted(hits.rows.tolist())


@pytest.fixture(params=["table", "jsonl", "csv", "index"])
def saved(request, tmp_path):
    """Gives records in one of the forms that users have them in."""

    def save(records):
        if request.param == "jsonl":
            (tmp_path / "posts.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
            return tmp_path / "posts.jsonl"
        table = pa.Table.from_pylist(records)
        if request.param == "csv":
            fastsum.Corpus(table).write(range(len(table)), tmp_path / "posts.csv")
            return tmp_path / "posts.csv"
        if request.param == "index":
            pq.write_table(table, tmp_path / "posts.parquet")
            return fastsum.Corpus.index(tmp_path / "posts.parquet", tmp_path / "posts.index")
        return table

    return save


@given(st.lists(st.none() | st.lists(st.sampled_from(PIECES), max_size=20).map("".join), max_size=6))
def test_links_are_those_of_the_reference(texts):
    posts, addresses = find_links(pa.array(texts, pa.string()))
    expected = [(post, link) for post, text in enumerate(texts) for link in markup.links(text or "", kind_of)]
    assert list(zip(posts.tolist(), addresses.to_pylist(), strict=True)) == expected


def test_a_link_that_is_cut_off_has_no_domain():
    texts = ["RT @a: see HTTP://WWW.Example.org:80/a and https://www.exam…", "write to ann@example.org"]
    posts, addresses = find_links(pa.array(texts))
    assert (posts.tolist(), domains_of(addresses).to_pylist()) == ([0, 0], ["example.org", None])


def test_min_retweets_includes_its_bound(saved):
    posts = saved([{"text": f"ferry news {count}", "retweets": count} for count in (5, 100, None, 101, 0)])
    assert rows(posts, "min_retweets:100") == [1, 3]
    assert rows(posts, "ferry -min_retweets:100") == [0, 2, 4]
    assert rows(posts, "(ferry min_retweets:101) OR 5") == [0, 3]


def test_a_stated_language_goes_before_a_detected_one(saved):
    stated = [(ENGLISH, "fr"), (SPANISH, "en-GB"), (ENGLISH, "in"), (SPANISH, None), (ENGLISH, None), ("😷", None)]
    posts = saved([{"text": text, "lang": lang} for text, lang in stated] * 10)
    for code, found in {"en": [1, 4], "ES": [3], "fr": [0], "id": [2], "english": [1, 4], "und": [5]}.items():
        assert rows(posts, f"lang:{code}") == [row for row in range(60) if row % 6 in found]
    assert rows(posts, "ferry (lang:fr OR lang:id)") == [row for row in range(60) if row % 6 in (0, 2)]
    assert "no language for 30 posts, so it is detected" in fastsum.search(posts, about="lang:en").notes[0]


def test_a_post_may_state_several_languages_but_its_author_states_none(saved):
    posts = saved([{"text": ENGLISH, "langs": ["es", "ca"], "user": {"name": "a", "lang": "fr"}}])
    assert [rows(posts, f"lang:{code}") for code in ("ca", "en", "fr")] == [[0], [], []]
    assert not fastsum.search(posts, about="lang:ca").notes


def test_detection_takes_any_text_and_names_its_library(monkeypatch):
    assert rows([ENGLISH + "\x00\x1b\ufffe", "", "@" + "x" * 9 + " https://t.co/abc"], "lang:en") == [0]
    monkeypatch.setitem(sys.modules, "pycld2", None)
    with pytest.raises(fastsum.InputError, match="pip install pycld2"):
        rows([ENGLISH], "lang:en")
    assert rows([{"text": ENGLISH, "lang": "en"}], "lang:en") == [0]


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("in_reply_to_status_id", [None, 12, 0]),
        ("isReply", [False, True, None]),
        ("reply_to_status_id", ["NA", "x1", ""]),
    ],
)
def test_replies_are_those_that_the_input_marks(saved, column, values):
    posts = saved([{"text": f"@ann ferry news {row}", column: value} for row, value in enumerate(values)])
    assert (rows(posts, "is:reply"), rows(posts, "ferry -is:reply")) == ([1], [0, 2])


def test_a_file_that_marks_no_replies_is_noted(tmp_path):
    (tmp_path / "a.csv").write_text("text,is_reply\nferry news,true\n")
    (tmp_path / "b.csv").write_text("text\nmore news\nstill more news\n")
    hits = fastsum.search(tmp_path, about="is:reply")
    assert (hits.total, hits.notes) == (1, ["2 posts from files that do not mark replies, and so taken for none."])


def test_links_in_the_text():
    posts = [
        "see https://www.bbc.co.uk/news/a,b?x=1",
        "at notbbc.co.uk",
        "mail ann@bbc.co.uk",
        "bbc",
        "RT @a: http://b…",
    ]
    assert rows(posts, "has:links") == [0, 1, 4]
    for value in ("bbc", "BBC.co.uk", "https://bbc.co.uk/news/a,b?x=1", '"www.bbc.co.uk/news"'):
        assert rows(posts, f"url:{value}") == [0]
    assert (rows(posts, "url:co.uk"), rows(posts, "url:new")) == ([0, 1], [])


def test_the_input_says_where_short_links_lead(saved):
    link = {"url": "https://t.co/a", "expanded_url": "https://example.org/x", "picture": "https://pictures.net/1"}
    posts = saved(
        [
            {"text": "the ferry https://t.co/a", "entities": {"urls": [link, link]}},
            {"text": "a card without an address", "entities": {"urls": [link | {"expanded_url": "http://b.org"}]}},
            {"text": "nothing to see", "entities": {"urls": []}},
        ]
    )
    assert [rows(posts, about) for about in ("has:links", "url:example.org", "url:pictures")] == [[0, 1], [0], []]
    domains = fastsum.search(posts, about="ferry OR nothing").top("domain")
    assert domains.to_pydict() == {"domain": ["example.org"], "count": [1]}


def test_a_retweet_has_the_links_of_its_original(tmp_path):
    entities = {"urls": [{"url": "https://t.co/a", "expanded_url": "https://example.org/x"}]}
    original = {"type": "retweeted", "id": "1", "text": "the ferry https://t.co/a", "entities": entities}
    retweet = {"id": "2", "author_id": "3", "text": "RT @ann: the fer…", "referenced_tweets": [original]}
    (tmp_path / "posts.jsonl").write_text(json.dumps(retweet))
    assert rows(tmp_path / "posts.jsonl", "url:example.org") == [0]


def test_a_few_short_links_are_noted_and_many_are_refused():
    posts = ["a https://t.co/a", "b https://t.co/b", "c https://example.org", "d https://example.org"]
    assert "where some t.co links lead" in fastsum.search(posts, about="url:example").notes[0]
    assert (rows(posts[:3], "has:links"), rows(posts[:3], "url:t.co/b")) == ([0, 1, 2], [1])
    with pytest.raises(fastsum.InputError, match=r"most links in these posts are t\.co links"):
        rows(posts[:3], "url:example")
    with pytest.raises(fastsum.InputError, match=r"most links in these posts are t\.co links"):
        fastsum.search(posts[:3]).top("domain")


@pytest.mark.parametrize(
    ("about", "cause"),
    [
        ("ferry -is:reply", "character 8 .*do not say which are replies"),
        ("min_retweets:5", "no counts of retweets"),
        ("min_retweets:1k", "needs a whole number"),
        ("min_retweets: 5", "needs a value"),
        ("lang:jp", "no language that can be detected"),
        ("lang:pt-BR", "without a region"),
        ("lang:en,fr", "for either, write OR"),
        ("url:https://", "some part of an address"),
        ("https://example.org", "write url:"),
    ],
)
def test_what_the_posts_cannot_answer_is_refused(about, cause):
    with pytest.raises(fastsum.InputError, match=cause):
        fastsum.search([f"@ann {ENGLISH}"], about=about)


def test_no_posts_match_no_operator():
    assert rows([], "min_retweets:1 OR lang:en OR is:reply OR has:links OR url:a") == []


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"retweets": {">": 100}}, [2]),
        ({"retweets": {">=": "100", "<": 100.5}}, [1]),
        ({"retweets": {"<=": 1e30}}, [0, 1, 2]),
        ({"retweets": {"!=": [5, 100]}}, [2, 3]),
        ({"retweets": {"!=": None, "=": [5, None]}}, [0]),
        ({"id": {">": 2**60 + 1}}, [2, 3]),
        ({"score": {"<": 0.25}}, [0]),
        ({"sizes": {">": 8}}, [1]),
        ({"seen": {">=": "2020-03-02"}}, [1, 2]),
        ({"created_at": {"<": "2020-03-02T01:00+01:00"}}, [0]),
        ({"mood": ">100"}, [0]),
    ],
)
def test_where_compares(saved, where, expected):
    columns = {
        "id": [str(2**60 + row) for row in range(4)],
        "text": [f"ferry news {row}" for row in range(4)],
        "created_at": [f"2020-03-0{row + 1}T00:00:00Z" for row in range(4)],
        "retweets": [5, 100, 101, None],
        "score": [0.1, 0.25, None, 3.0],
        "sizes": [[1], [2, 10], [], None],
        "seen": ["2020-03-01", "2020-03-02", "2020-04-01", None],
        "mood": [">100", "200", "calm", None],
    }
    hits = fastsum.search(saved(pa.table(columns).to_pylist()), where=where)
    assert sorted(hits.rows.tolist()) == expected


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ({"text": {">": 5}}, "only numbers and ISO times"),
        ({"retweets": {">": "many"}}, "cannot compare 'retweets'"),
        ({"retweets": {">": "nan"}}, "cannot compare 'retweets'"),
        ({"retweets": {">": None}}, "one value after retweets>"),
        ({"retweets": {"gt": 5}}, "a comparison such as"),
        ({"retweets": ">5"}, "--where 'retweets>100'"),
        ({"created_at": {"<": "soon"}}, "cannot compare 'created_at'"),
    ],
)
def test_bad_comparisons_are_refused(posts, where, cause):
    with pytest.raises(fastsum.InputError, match=cause):
        fastsum.search(posts, where=where)
