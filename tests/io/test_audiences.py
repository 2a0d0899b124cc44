"""Where a source says who may see a post, only what it calls public is read."""

import json

import pandas as pd
import pyarrow as pa
import pytest

import fastsum
from fastsum.io import spools
from fastsum.io.fields.marks import MARK_HINT, is_marked
from fastsum.io.values import matches

KEPT, SECRET = "The ferry is back in port", "These words are for nobody"
SIGNED_IN_ONLY = [{"val": "!no-unauthenticated"}]


def texts(tweets, **options):
    return fastsum.read(tweets, **options)["text"].to_pylist()


def every_form(save, tmp_path, records):
    flat = pd.json_normalize(records)
    flat.to_csv(tmp_path / "posts.csv", index=False)
    flat.to_parquet(tmp_path / "posts.parquet")
    files = [save("posts.jsonl", records), save("posts.json", json.dumps(records, indent=1))]
    return [*files, tmp_path / "posts.csv", tmp_path / "posts.parquet", records, flat]


def skeet(text, author_labels=(), **more):
    author = {"did": "did:plc:ann", "handle": "ann.example", "labels": list(author_labels)}
    return {
        "uri": f"at://did:plc:ann/app.bsky.feed.post/{len(text)}",
        "author": author,
        "record": {"text": text},
    } | more


def submission(title, selftext="", **more):
    return {"id": str(len(title)), "subreddit": "r", "num_comments": 1, "title": title, "selftext": selftext} | more


AUDIENCES = [
    ("visibility", "public", "circle"),
    ("visibility", "home", "nobody"),
    ("visibility", "Visibility.PUBLIC", "not public"),
    ("Post visibility", "Público", "仅自己可见"),
    ("visibility", "9000", "unlisted_followers"),
    ("privacy.value", "EVERYONE", "CUSTOM"),
    ("privacy_level", "PUBLIC_TO_EVERYONE", "MUTUAL_FOLLOW_FRIENDS"),
    ("status.privacyStatus", "unlisted", "p"),
    ("group.privacy", "OPEN", "CLOSED"),
    ("subreddit_type", "restricted", "employees_only"),
    ("chat_type", "public_supergroup", "verification_codes"),
    ("chat.type", "channel", "group"),
    ("channel_type", "Music", "mpim"),
    ("channel.type", "GuildTextChat", "GuildPrivateThread"),
    ("audience", "national", "close_friends"),
    ("protected", "f", "t"),
    ("is_private", "N", "Y"),
    ("is_public", "t", "f"),
    ("dm_conversation_id", "0", "12-34"),
    ("channel.is_im", "false", "true"),
    ("author.privateAccount", "false", "true"),
]


@pytest.mark.parametrize(("name", "shown", "hidden"), AUDIENCES)
def test_only_a_public_audience_is_read(save, tmp_path, name, shown, hidden):
    head, dot, rest = name.partition(".")
    records = [
        {"text": text, head: {rest: value} if dot else value}
        for text, value in ((KEPT, shown), (SECRET, hidden), (KEPT, None))
    ]
    for tweets in every_form(save, tmp_path, records):
        assert texts(tweets) == [KEPT, KEPT], tweets
        assert texts(tweets, private=True) == [KEPT, SECRET, KEPT]
    assert is_marked({name: hidden}, private=False)
    assert matches(pa.array([json.dumps(records[1]), str(records[1]), f"quoted.{name} {hidden}"]), MARK_HINT).all()


@pytest.mark.parametrize("never", ["0000-00-00 00:00:00", "0001-01-01T00:00:00Z", "1970-01-01 00:00:00", "9999-12-31"])
def test_a_time_that_is_not_set_deletes_nothing(save, tmp_path, never):
    records = [{"text": KEPT, "deleted_at": never}, {"text": SECRET, "deleted_at": "2024-03-05 10:00:00"}]
    for tweets in every_form(save, tmp_path, records):
        assert texts(tweets) == [KEPT], tweets


def test_a_warning_says_if_marks_leave_no_post(save, tmp_path, caplog):
    for tweets in every_form(save, tmp_path, [{"text": KEPT, "visibility": "followers"}]):
        caplog.clear()
        assert texts(tweets) == []
        assert [record.levelname for record in caplog.records if "--private" in record.message] == ["WARNING"]


def test_a_column_without_any_audience_is_refused(save, tmp_path):
    records = [{"text": KEPT, "visibility": value} for value in ("Good", None, "Poor", "9000")]
    for tweets in every_form(save, tmp_path, records):
        with pytest.raises(fastsum.InputError, match=r"'visibility'.*no known audience.*'Good'.*--private"):
            texts(tweets)
        assert texts(tweets, private=True) == [KEPT] * 4


def test_one_known_audience_anywhere_makes_the_column_a_mark(save, tmp_path, small_chunks):
    unknown = [{"text": SECRET, "visibility": "zirkel"}] * 300
    public = [{"text": KEPT, "visibility": "public"}]
    for tweets in every_form(save, tmp_path, unknown + public):
        assert texts(tweets) == [KEPT]
    assert texts([save("a.jsonl", unknown), save("b.jsonl", public)]) == [KEPT]


def test_an_unknown_audience_does_not_stop_an_index_from_growing(save, tmp_path):
    public = {"text": KEPT, "visibility": "public"}
    fastsum.Corpus.index(save("posts.jsonl", [public] * 2), tmp_path / "posts.index")
    grown = save("posts.jsonl", [public, public, {"text": SECRET, "visibility": "zirkel"}])
    assert len(fastsum.Corpus.index(grown, tmp_path / "posts.index", add=True)) == 2


@pytest.mark.parametrize("room", [0, 1 << 20])
def test_a_late_placeholder_leaves_its_post_out(save, tmp_path, monkeypatch, room):
    monkeypatch.setattr(spools, "MAX_BYTES_IN_MEMORY", room)
    posts = [f"{KEPT} {number}" for number in range(300)]
    records = [{"text": text} for text in (*posts, "[removed]", KEPT)]
    for tweets in (*every_form(save, tmp_path, records), [record["text"] for record in records]):
        assert pa.concat_tables(fastsum.read_batches(tweets))["text"].to_pylist() == [*posts, KEPT]


def test_the_hint_passes_over_what_is_public():
    record = {"visibility": "public", "subreddit_type": "public", "removed_by_category": None, "protected": False}
    assert not matches(pa.array([json.dumps(record)]), MARK_HINT).any()


@pytest.mark.parametrize("kind", ["verification_codes", "replies", "saved_messages", "a_kind_yet_to_come"])
def test_telegram_chats_are_private_unless_they_are_public(save, kind):
    chats = [
        {"type": kind, "messages": [{"type": "message", "date_unixtime": "1710495005", "text": text}]}
        for kind, text in ((kind, SECRET), ("public_supergroup", KEPT))
    ]
    assert texts(save("result.json", json.dumps({"chats": {"list": chats}}))) == [KEPT]


def test_the_type_of_any_other_list_of_messages_is_no_audience(save):
    assert texts(save("posts.json", json.dumps({"type": "export", "messages": [{"text": KEPT}]}))) == [KEPT]


HIDDEN = {
    "author": [skeet(KEPT), skeet(SECRET, SIGNED_IN_ONLY)],
    "post": [skeet(KEPT, labels=[{"val": "spam"}]), skeet(SECRET, labels=[{"val": "!hide"}])],
    "feed": [{"post": skeet(KEPT)}, {"post": skeet(SECRET, SIGNED_IN_ONLY)}],
    "reposter": [{"post": skeet(KEPT)}, {"post": skeet(SECRET), "reason": {"by": {"labels": SIGNED_IN_ONLY}}}],
}


@pytest.mark.parametrize("records", HIDDEN.values(), ids=HIDDEN)
def test_bluesky_labels(save, tmp_path, records):
    for tweets in every_form(save, tmp_path, records):
        assert texts(tweets) == [KEPT], tweets
        assert texts(tweets, private=True) == [KEPT, SECRET]


def v2(number, text, history, **more):
    return {"id": number, "text": text, "edit_history_tweet_ids": history} | more


REMOVED = {
    "by category": [submission(KEPT, removed_by_category=None), submission(SECRET, removed_by_category="automod")],
    "by placeholder": [submission(KEPT), submission(SECRET, "[removed]")],
    "old version alone": [v2("1", KEPT, ["1"]), v2("2", SECRET, ["2", "3"])],
    "middle version": [v2("2", SECRET, ["1", "2", "3"]), v2("3", KEPT, ["1", "2", "3"])],
    "reddit edit": [
        {"id": "a", "subreddit": "r", "body": text, "edited": edited}
        for text, edited in ((SECRET, 0), (KEPT, 1710495005))
    ],
}


@pytest.mark.parametrize("records", REMOVED.values(), ids=REMOVED)
def test_removed_and_replaced_posts(save, tmp_path, records):
    for tweets in every_form(save, tmp_path, records):
        assert texts(tweets, private=True) == [KEPT], tweets


def test_a_removed_post_s_title_is_left_out_when_it_is_the_text(save):
    assert texts(save("posts.jsonl", REMOVED["by placeholder"]), text="title") == [KEPT]


def test_a_placeholder_after_the_first_rows_is_never_a_text(save, tmp_path):
    records = [*({"text": KEPT, "n": 1} for _ in range(250)), {"text": "[removed]", "n": 2}]
    for tweets in every_form(save, tmp_path, records):
        assert set(filter(None, texts(tweets))) == {KEPT}, tweets
    assert len(texts(tmp_path / "posts.csv")) == len(texts(tmp_path / "posts.jsonl")) == 250


def test_a_late_edit_history_counts(save):
    posts = [{"id_str": str(number), "text": KEPT} for number in range(250)]
    old = {"id_str": "300", "text": SECRET, "edit_history": {"edit_tweet_ids": ["300", "301"]}}
    retweet = {"id_str": "302", "text": "RT", "retweeted_status": old}
    assert texts(save("a.jsonl", [*posts, old])) == texts(save("b.jsonl", [*posts, retweet])) == [KEPT] * 250


@pytest.mark.parametrize(
    "record",
    [
        skeet(
            KEPT, embed={"record": {"uri": "at://b", "author": {"labels": SIGNED_IN_ONLY}, "value": {"text": SECRET}}}
        ),
        v2("1", KEPT, ["1"], referenced_tweets=[v2("2", SECRET, ["2", "3"], type="quoted")]),
    ],
    ids=["signed in only", "old version"],
)
def test_such_posts_are_not_written_as_quotes(save, tmp_path, record):
    fastsum.subset(save("posts.jsonl", [record]), ratio=1).write(out := tmp_path / "out.jsonl")
    assert (KEPT in out.read_text(), SECRET in out.read_text()) == (True, False)


def test_a_private_room_and_a_post_for_anyone_are_read():
    posts = {"text": ["a quiet flat"], "room_type": ["Private room"], "visibility": ["Anyone on or off LinkedIn"]}
    assert len(fastsum.read(posts)) == 1
