import json
import pickle
from datetime import UTC, datetime
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum._util import parallel
from fastsum.cli import run
from fastsum.reference.near_copies import group_near_copies
from fastsum.reference.text import tokenize

FERRY = "The ferry to the island is cancelled today because of the storm, and runs again on Friday at noon"
COINS = "Win free coins now: follow us and share this post with all your friends"
POSTS = [  # user, day, text
    ("port", 1, FERRY),
    ("bot1", 1, COINS + " https://t.co/a"),
    ("ann", 2, f"RT @port: {FERRY}"),
    ("bot2", 2, COINS.upper() + " today"),
    ("bob", 3, f"RT @port: {FERRY[:50]}…"),
    ("cat", 3, "A quiet day at the library"),
    ("bot2", 4, f"@ann {COINS}"),
    ("bot3", 5, COINS),
]


def day(number):
    return datetime(2024, 3, number, tzinfo=UTC)


@pytest.fixture
def posts():
    users, days, texts = zip(*POSTS, strict=True)
    return pa.table({"id": range(1, 9), "text": texts, "user": users, "created_at": list(map(day, days))})


@given(st.lists(st.lists(st.sampled_from("abcdefg"), min_size=1).map(" ".join)), st.sampled_from([0.3, 0.8, 1]))
def test_groups_are_the_reference_s(texts, threshold):
    found, expected = fastsum.duplicates(texts, threshold), group_near_copies(list(map(tokenize, texts)), threshold)
    assert found.assign().tolist() == expected
    assert (found.rows.tolist(), found.copies) == (sorted(set(expected)), len(texts) - len(set(expected)))
    sizes = sorted((expected.count(row) for row in set(expected)), reverse=True)
    assert found.to_arrow()["count"].to_pylist() == [size for size in sizes if size > 1]


def test_each_group_s_figures(posts):
    found = fastsum.duplicates(posts)
    assert (found.assign().tolist(), len(found), found.total, found.copies) == ([0, 1, 0, 1, 0, 5, 1, 1], 2, 8, 5)
    assert found.to_arrow().column_names == ["count", "retweets", "accounts", "authors", "first", "last", "text", "row"]
    assert [tuple(group.values()) for group in found.to_arrow().to_pylist()] == [
        (4, 0, 3, 3, day(1), day(5), POSTS[1][2], 1),
        (3, 2, 3, 1, day(1), day(3), FERRY, 0),
    ]


def test_the_view_tells_retweets_from_posts_passed_off_as_one_s_own(posts):
    found = fastsum.duplicates(posts, timezone="Asia/Tokyo")
    shown = " ".join(repr(found).split())
    assert shown.startswith("5 of 8 posts (62%) are copies of 2 messages posts accounts message 4 3 Win free")
    assert "Posted 4 times by 3 accounts as their own, from 2024-03-01 09:00 to 2024-03-05 09:00 Asia/Tokyo" in shown
    assert "2 retweets and the original" in shown
    assert "(the 1 most copied shown)" in repr(found.head(1))
    assert "ferry" not in repr(found.head(1))


def test_posts_without_users_or_times():
    found = fastsum.duplicates(["<b>bold</b> claim"] * 2)
    assert found.to_arrow().select(["accounts", "authors", "first", "last"]).to_pylist()[0] == dict.fromkeys(
        ["accounts", "authors", "first", "last"]
    )
    assert repr(found).endswith("Posted 2 times")
    assert "<b>" not in found._repr_html_()


@pytest.mark.parametrize(
    ("texts", "firsts"),
    [
        ([], []),
        (["", None, "", " "], [0, 1, 2, 3]),
        (["🔥", "🌧", "🔥 ", "RT @a: 🔥", "https://t.co/a", "https://t.co/b"], [0, 1, 0, 0, 4, 5]),
        (["#news https://t.co/a", "#news https://t.co/b", "RT @a: #news https://t.co/a", "#news"], [0, 1, 0, 3]),
        (["@a Thank you!", "@b thank you"], [0, 0]),
        (["the bridge is open", "the bridge is not open today"], [0, 1]),
        (["3 dead in the flood", "30 dead in the flood"], [0, 1]),
        ([FERRY, FERRY[:50] + "..."], [0, 1]),
        (["今天北京下了很大的雨，路上都是水", "今天北京下了很大的雨，路上都是水啊"], [0, 0]),
    ],
    ids=["none", "empty", "wordless", "links", "replies", "stop words", "numbers", "trailing off", "chinese"],
)
def test_what_counts_as_a_copy(texts, firsts):
    assert fastsum.duplicates(texts).assign().tolist() == firsts


def test_the_whole_post_is_kept_where_its_cut_off_retweet_comes_first(tmp_path):
    found = fastsum.duplicates([f"RT @port: {FERRY[:50]}…", "rain", FERRY])
    assert (found.assign().tolist(), found.to_arrow()["text"].to_pylist()) == ([0, 1, 0], [FERRY])
    found.write(tmp_path / "kept.jsonl")
    assert fastsum.read(tmp_path / "kept.jsonl")["text"].to_pylist() == ["rain", FERRY]


def test_a_cut_off_retweet_goes_with_its_original_and_not_with_a_longer_quote_of_it():
    quote, cut = f"{FERRY} but I have my doubts, since last year they said so too", f"RT @port: {FERRY[:50]}…"
    assert fastsum.duplicates([quote, cut, FERRY, cut.replace("port", "pier")]).assign().tolist() == [0, 1, 1, 1]


def test_a_cut_off_retweet_stays_with_the_posts_that_it_resembles_as_it_is():
    assert fastsum.duplicates([FERRY, FERRY[:48], f"RT @port: {FERRY[:50]}…"]).assign().tolist() == [0, 1, 1]


def test_narrowing(posts):
    found = fastsum.duplicates(posts, since="2024-03-02", about="coins")
    assert (found.assign().tolist(), found.rows.tolist()) == ([-1, -1, -1, 3, -1, -1, 3, 3], [3])
    assert repr(found).startswith('2 of 3 posts about "coins" from 2024-03-02')
    nothing = fastsum.duplicates(posts, since="2030-01-01")
    assert (len(nothing), len(nothing.rows), "no posts" in nothing.notes[0]) == (0, 0, True)


def test_a_post_in_two_dumps_counts_once_and_is_kept_once(posts):
    twice = pa.concat_tables([posts, posts.take([5, 2, 1])])
    found = fastsum.duplicates(twice)
    assert found.to_arrow() == fastsum.duplicates(posts).to_arrow()
    assert (found.assign()[8:].tolist(), found.rows.tolist(), found.total) == ([5, 0, 1], [0, 1, 5], 8)
    assert fastsum.duplicates(twice, since="2024-03-02").assign()[8:].tolist() == [5, 2, -1]


def test_a_result_pickles_without_its_input_and_outlives_it(posts, tmp_path):
    pq.write_table(posts, path := tmp_path / "posts.parquet")
    found = fastsum.duplicates(path)
    data = pickle.dumps(found)
    assert b"library" not in data
    pickle.loads(data).write(tmp_path / "kept.parquet")
    assert pq.read_table(tmp_path / "kept.parquet") == posts.take([0, 1, 5])
    path.unlink()
    assert (repr(pickle.loads(data)), pickle.loads(data).assign().tolist()) == (repr(found), found.assign().tolist())


def test_the_command(posts, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pq.write_table(posts, "posts.parquet")
    assert run(["duplicates", "posts.parquet", "-k", "1", "-o", "kept.csv"]) == 0
    printed = capsys.readouterr()
    assert ("coins" in printed.out, "ferry" in printed.out, "Wrote 3 of 8 posts" in printed.err) == (True, False, True)
    assert fastsum.read("kept.csv")["id"].to_pylist() == ["1", "2", "6"]
    assert run(["index", "posts.parquet", "-o", "posts.index"]) == 0
    capsys.readouterr()
    assert run(["duplicates", "posts.index", "--threshold", "1", "--format", "json"]) == 0
    assert [group["count"] for group in json.loads(capsys.readouterr().out)] == [3, 3]
    assert run(["duplicates", "posts.parquet", "-o", "posts.parquet"]) == 1


@pytest.mark.parametrize("threshold", [0, 80, -1, float("nan"), "0.8", True])
def test_a_threshold_is_a_share(threshold):
    with pytest.raises(fastsum.InputError, match="above 0 and at most 1"):
        fastsum.duplicates(["rain"], threshold)


@pytest.mark.compiled
def test_threads_change_nothing():
    posts, results = fastsum.datasets.generate(150_000), []
    for count in (1, 3):
        with fastsum.threads(count), mock.patch.object(parallel, "_pool", wraps=parallel._pool) as pool:
            results.append(fastsum.duplicates(posts, 0.6))
        assert pool.called == (count > 1)
    assert np.array_equal(results[0].assign(), results[1].assign())
    assert results[0].to_arrow() == results[1].to_arrow()
