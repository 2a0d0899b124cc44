"""Marks and notices count under any spelling, at any depth, and wherever they stand."""

import json

import pandas as pd
import pytest

import fastsum
from fastsum.io import source

KEPT, SECRET = "The ferry is back in port", "These words are for nobody"
A, X = {"id": "1", "text": KEPT}, {"id": "9", "text": SECRET}
A1, X1 = ({**post, "id_str": post["id"], "user": {"screen_name": "ann"}} for post in (A, X))
A2, X2 = A | {"author_id": "7"}, X | {"author_id": "8"}
DELETE = {"delete": {"status": {"id_str": "9"}}}
USERS = {"users": [{"id": "7", "protected": False}, {"id": "8", "protected": True, "description": SECRET}]}


def toot(post, **more):
    return {"id": post["id"], "content": post["text"], "account": {"acct": "ann"}, "visibility": "public", **more}


def texts(tweets, **options):
    return fastsum.read(tweets, **options)["text"].to_pylist()


@pytest.mark.parametrize(
    ("name", "shown", "hidden"),
    [
        ("Privacy", "EVERYONE", "ALL_FRIENDS"),
        ("status_visibility", "unlisted", "Followers only"),
        ("isPublic", "true", "false"),
        ("private", "0", "1"),
        ("Author is protected", "no", "yes"),
        ("chat.type", "channel", "private"),
    ],
)
def test_a_mark_under_any_name(save, name, shown, hidden):
    path = save("posts.csv", f"text,{name}\n{KEPT},{shown}\n{SECRET},{hidden}\n")
    assert texts(path) == texts(pd.read_csv(path)) == [KEPT]
    assert texts(path, private=True) == [KEPT, SECRET]


def test_a_quoted_account_s_mark_is_not_the_post_s():
    assert texts([A | {"quoted": {"user": {"protected": True}}, "private_school": True}]) == [KEPT]


ROWS = {
    "boost of a private post": [toot(A), toot(X, content="", reblog=toot(X, visibility="private"))],
    "newest edit first": [toot(A, edited_at="2024-03-06T00:00Z"), toot(X, id="1", edited_at="2024-03-05T00:00Z")],
    "notice in an envelope": [{"offset": 1, "value": record} for record in (X1, A1, DELETE)],
    "notice of a post": [{"data": X2}, {"data": A2}, {"data": {"delete": {"post": {"id": "9"}}}}],
    "mastodon's stream": [*({"payload": toot(post)} for post in (A, X)), {"event": "delete", "payload": "9"}],
    "removed": [A, {"id": "2", "text": "[removed]"}],
    "late private": [*[A] * 250, X | {"is_private": True}],
    "late deleted": [*[A] * 250, X | {"deleted": True}],
}
NESTED = {
    "notice in a page": [{"messages": [X1, A1, DELETE]}],
    "private list": [{"visibility": "public", "posts": [A]}, {"visibility": "private", "posts": [X]}],
    "account beside": [{"user": {"protected": False}, "posts": [A]}, {"user": {"protected": True}, "posts": [X]}],
    "direct chat": [{"channel": {"type": "Text"}, "posts": [A]}, {"channel": {"type": "DirectText"}, "posts": [X]}],
    "direct message": [A1, {"direct_message": X1}],
    "includes in an envelope": [{"response": {"data": [A2, X2], "includes": USERS}}],
    "quote of a deleted post": [X1, A1 | {"quoted_status": X1}, DELETE],
    "old version included": [{"data": [A2 | {"edit_history_tweet_ids": ["9", "1"]}], "includes": {"tweets": [X2]}}],
    "a count like an id": [{"data": [A2 | {"public_metrics": {"like_count": 8}}], "includes": USERS}],
}


@pytest.mark.parametrize("records", (ROWS | NESTED).values(), ids=ROWS | NESTED)
def test_neither_read_nor_written(save, tmp_path, records):
    for path in (save("posts.jsonl", records), save("posts.json", json.dumps(records, indent=1))):
        opened = fastsum.Corpus(path)
        assert set(texts(opened)) == {KEPT}
        for out in (tmp_path / "out.jsonl", tmp_path / "out.csv"):
            opened.write(range(len(opened)), out)
            assert SECRET not in out.read_text()
            assert set(texts(out)) == {KEPT}


@pytest.mark.parametrize("records", ROWS.values(), ids=ROWS)
def test_nor_from_a_frame(records):
    assert set(texts(pd.json_normalize(records))) == {KEPT}


def test_a_late_mark_counts_in_a_file_too_large_to_keep(save, monkeypatch):
    monkeypatch.setattr(source, "_BATCH_BYTES", 8)
    batches = fastsum.read_batches(save("posts.jsonl", ROWS["late private"]))
    assert [text for batch in batches for text in batch["text"].to_pylist()] == [KEPT] * 250


@pytest.mark.parametrize(
    ("shown", "hidden", "is_private"),
    [
        ({"status": "published"}, {"status": "deleted"}, False),
        ({"status": "not removed"}, {"status": "Removed"}, False),
        ({"status": "publish"}, {"status": "private"}, True),
        ({"hidden": False}, {"hidden": True}, True),
        ({"user_deleted": False}, {"user_deleted": True}, False),
        ({"archetype": "regular"}, {"archetype": "private_message"}, True),
        ({"withheld_in_countries": []}, {"withheld_in_countries": ["DE"]}, True),
        ({"user": {"withheld_in_countries": []}}, {"user": {"withheld_in_countries": ["XX"]}}, True),
        ({}, {"withheld": {"country_codes": ["IN"]}}, True),
    ],
)
def test_the_marks_of_forums_and_of_withheld_posts(save, tmp_path, shown, hidden, is_private):
    records = [A | shown, X | hidden]
    flat = pd.json_normalize(records)
    late = save("late.jsonl", [A] * 300 + records)
    for tweets in (records, flat, save("posts.csv", flat.to_csv(index=False)), late):
        assert set(texts(tweets)) == {KEPT}
        assert (SECRET in texts(tweets, private=True)) == is_private
    quoting = save("quoting.jsonl", [A | {"quoted_status": X | hidden}])
    fastsum.search(quoting).write(tmp_path / "out.jsonl")
    assert SECRET not in (tmp_path / "out.jsonl").read_text()


def test_the_posts_of_a_private_discourse_topic_are_private(save):
    kinds = {"regular": A, "private_message": X}
    topics = [{"archetype": kind, "post_stream": {"posts": [post]}} for kind, post in kinds.items()]
    assert texts(save("topics.jsonl", topics)) == [KEPT]
