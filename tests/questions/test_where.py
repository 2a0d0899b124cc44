import json
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastsum
from fastsum.api.narrowing import narrow

TABLE = pa.table(
    {
        "text": ["red bus", "red tram", "blue bus", "green ferry"],
        "user": ["12", "ann", None, "12"],
        "created_at": [datetime(2020, 6, 1, 23, 30, tzinfo=UTC), datetime(2020, 6, 2, 12, tzinfo=UTC), None, None],
        "lang": ["en", "fr", None, ""],
        "likes": pa.array([1, 0, None, 100], pa.int8()),
        "big": [2**62 + 1, 2**62, 0, 0],
        "share": [0.1, 2.0, float("nan"), None],
        "price": [Decimal("1.50"), Decimal("2.00"), None, None],
        "verified": [True, False, None, True],
        "spelled": ["True", "FALSE", None, "true"],
        "kind": pa.array(["a", "b", "a", None]).dictionary_encode(),
        "day": [date(2020, 6, 1), date(2020, 6, 2), None, None],
        "langs": [["en", "fr"], ["de"], [], None],
        "place": [{"country": "GB"}, {"country": "FR"}, None, None],
        "pairs": [[{"a": 1}], None, None, None],
        "nothing": [None] * 4,
    }
)


def rows(posts, **options):
    scope = narrow(posts, **options)
    return scope.rows_at(np.arange(len(scope))).tolist()


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({}, [0, 1, 2, 3]),
        ({"lang": "en"}, [0]),
        ({"lang": "EN"}, []),
        ({"lang": ["en", "fr"]}, [0, 1]),
        ({"lang": pd.Series(["en", "fr"])}, [0, 1]),
        ({"lang": []}, []),
        ({"lang": None}, [2, 3]),
        ({"lang": {"", "fr"}}, [1, 2, 3]),
        ({"user": 12}, [0, 3]),
        ({"user": np.int64(12), "lang": "en"}, [0]),
        ({"likes": "100"}, [3]),
        ({"likes": [1.0, "0"]}, [0, 1]),
        ({"likes": [1.5, 1000, "1e999999", "inf"]}, []),
        ({"likes": True}, [0]),
        ({"likes": float("nan")}, [2]),
        ({"big": str(2**62 + 1)}, [0]),
        ({"share": ["0.1", 2]}, [0, 1]),
        ({"share": None}, [2, 3]),
        ({"price": 1.5}, [0]),
        ({"verified": True}, [0, 3]),
        ({"verified": "False"}, [1]),
        ({"spelled": True}, [0, 3]),
        ({"kind": "a"}, [0, 2]),
        ({"day": ["2020-06-01", date(2020, 6, 2)]}, [0, 1]),
        ({"created_at": "2020-06-02T12:00"}, [1]),
        ({"created_at": np.datetime64("2020-06-02T12:00")}, [1]),
        ({"langs": "fr"}, [0]),
        ({"langs": None}, [2, 3]),
        ({"place.country": "GB"}, [0]),
        ({"nothing": "x"}, []),
        ({"nothing": None}, [0, 1, 2, 3]),
    ],
    ids=str,
)
def test_values_compare_as_users_mean_them(where, expected):
    assert rows(TABLE, where=where) == expected


def test_polars_and_json_give_the_same_posts(tmp_path):
    table = TABLE.select(["text", "lang", "likes", "verified", "kind", "langs"])
    (path := tmp_path / "posts.jsonl").write_text("".join(json.dumps(post) + "\n" for post in table.to_pylist()))
    for where in ({"lang": None}, {"likes": 100}, {"verified": True}, {"kind": "a"}, {"langs": "fr"}, {"langs": None}):
        assert rows(path, where=where) == rows(pl.from_arrow(table), where=where) == rows(table, where=where) != []


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("lang=en", "must map columns to values"),
        ({"language": "en"}, "no column 'language'"),
        ({"likes": ">5"}, "tests for equal values"),
        ({"verified": "perhaps"}, "holds bool"),
        ({"day": "Monday"}, "holds date"),
        ({"lang": len}, "a value or a list"),
        ({"pairs": 1}, "cannot compare 'pairs'"),
    ],
)
def test_what_cannot_be_compared_is_refused(where, message):
    with pytest.raises(fastsum.InputError, match=message):
        narrow(TABLE, where=where)


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"about": "train", "where": {"lang": "en"}}, 'Of 4 posts, none matches "train".'),
        ({"about": "bus", "where": {"lang": ["fr", "de"]}}, 'Of 2 posts about "bus", none has lang=fr or de.'),
        ({"where": {"lang": "en"}, "since": "2021-01-01"}, "Of 1 post with lang=en, none is in this range."),
        ({"since": "2021-01-01"}, "There are no posts in this range."),
    ],
)
def test_an_empty_result_names_the_condition_that_emptied_it(options, note):
    summary = fastsum.summarize(TABLE, **options)
    assert (len(summary), summary.total) == (0, 0)
    assert note in summary.notes


def test_a_scope_says_what_was_asked():
    scope = narrow(TABLE, about='"red bus"\n OR\x1b tram', where={"lang": "en", "likes": list(range(6))})
    assert scope.description == ' about "red bus" OR\ufffd tram with lang=en and likes=0 or 1 or 2 or 3 more'


def test_a_range_is_in_the_time_zone_and_counts_the_matching_posts_without_a_time():
    corpus = fastsum.Corpus(TABLE)
    assert rows(corpus, since="2020-06-02") == [1]
    assert rows(corpus, since="2020-06-02", timezone="Europe/London") == [0, 1]
    assert rows(corpus, until="1h") == [0]
    assert narrow(corpus, about="bus", since="1d").notes == ("1 post without a time, and so in no range.",)


def test_no_posts_can_be_asked_anything():
    assert rows([], about="bus #tag from:ann is:retweet", where={"lang": "en"}, since="1d") == []
