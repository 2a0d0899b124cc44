"""Nothing that a source marks as private, deletes or replaces is read, from any kind of input."""

import csv
import json
import logging
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.io import LineReader, lines, scanning, source, spools

PUBLIC = "https://www.w3.org/ns/activitystreams#Public"


def texts(tweets, **options):
    return fastsum.read(tweets, **options)["text"].to_pylist()


def toot(number, text, **more):
    return {"id": str(number), "content": f"<p>{text}</p>", "account": {"acct": "ann"}, "visibility": "public", **more}


def note(number, text, to=(PUBLIC,), cc=(), kind="Create"):
    post = {"id": f"n{number}", "content": text, "attributedTo": "ann", "to": list(to), "cc": list(cc)}
    return {"type": kind, "object": post}


def v1(number, text, protected=False, **more):
    return {"id_str": str(number), "text": text, "user": {"screen_name": "ann", "protected": protected}, **more}


def v2(number, text, *earlier):
    return {"id": str(number), "text": text, "edit_history_tweet_ids": [*map(str, earlier), str(number)]}


def commit(key, operation, text=None):
    event = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": key}
    return {"did": "d", "commit": event | ({"record": {"text": text}} if text else {})}


def second_format(event):
    return {"payload": {"did": event["did"], **event["commit"]}}


def deletion(number):
    return {"delete": {"status": {"id": number, "id_str": str(number)}}}


COMMITS = [
    commit("1", "create", "x"),
    commit("1", "update", "a"),
    commit("2", "create", "x"),
    commit("2", "delete"),
    commit("3", "create", "b"),
]
PRIVATE = {
    "mastodon": [toot(1, "a"), toot(2, "x", visibility="direct"), toot(3, "b", visibility="unlisted")],
    "followers only": [toot(2, "x", visibility="private"), toot(1, "a"), toot(3, "b")],
    "activitypub": [note(1, "a"), note(2, "x", ["ann/followers"]), note(3, "b", ["ann/followers"], ["as:Public"])],
    "protected": [v1(1, "a"), v1(2, "b"), v1(3, "x", protected=True)],
    "any table": [{"text": "a", "is_private": 0}, {"text": "x", "is_private": 1}, {"text": "b", "is_private": 0}],
}
WITHDRAWN = {
    "v1.1": [v1(1, "a"), v1(2, "x"), deletion(2), v1(3, "b")],
    "notice first": [deletion(2), v1(1, "a"), v1(2, "x"), v1(3, "b")],
    "retweet": [v1(1, "a"), v1(2, "RT", retweeted_status=v1(9, "x")), deletion(9), v1(3, "b")],
    "v2 edit": [v2(1, "x"), v2(2, "a", 1), v2(3, "b")],
    "newest first": [v2(2, "a", 1), v2(1, "x"), v2(3, "b")],
    "jetstream": COMMITS,
    "jetstream 2": list(map(second_format, COMMITS)),
    "mastodon edit": [toot(1, "a", edited_at="2024-01-01"), toot(1, "x"), toot(2, "b")],
    "activitypub edit": [note(1, "x"), note(1, "a", kind="Update"), note(2, "b")],
    "any flag": [{"text": text, "is_deleted": text == "x"} for text in "axb"],
    "reddit": [{"body": body, "subreddit": "r"} for body in ("[deleted]", "a", "[removed]", "b")],
}


@pytest.mark.parametrize("records", [*PRIVATE.values(), *WITHDRAWN.values()], ids=[*PRIVATE, *WITHDRAWN])
def test_left_out_of_every_kind_of_input(save, tmp_path, small_chunks, records):
    flat = pd.json_normalize(records)
    flat.to_csv(tmp_path / "posts.csv", index=False)
    flat.to_parquet(tmp_path / "posts.parquet")
    for at, record in enumerate(records):
        save(f"parts/{at}.jsonl", [record])
    files = [save("posts.jsonl", records), save("posts.json", json.dumps(records)), tmp_path / "parts"]
    for tweets in (*files, tmp_path / "posts.csv", tmp_path / "posts.parquet", records, pd.DataFrame(records), flat):
        assert texts(tweets) == ["a", "b"], tweets
        assert pa.concat_tables(fastsum.read_batches(tweets)) == fastsum.read(tweets)
        opened = fastsum.Corpus(tweets)
        opened.write(range(len(opened)), tmp_path / "out.jsonl")
        assert texts(tmp_path / "out.jsonl", private=True) == ["a", "b"]


@pytest.mark.parametrize("records", PRIVATE.values(), ids=PRIVATE)
def test_an_owner_may_include_private_posts(save, caplog, records):
    caplog.set_level(logging.INFO, "fastsum")
    path = save("posts.jsonl", records)
    assert sorted(texts(path, private=True)) == ["a", "b", "x"]
    assert LineReader("pipe").parse(path.read_bytes())["text"].to_pylist() == texts(path)
    assert "skipped 1 that are not public" in caplog.text


def test_rows_and_own_columns_skip_what_is_left_out(save):
    opened = fastsum.Corpus(save("posts.jsonl", [v1(n, f"t{n}", protected=n % 3 == 0, n=n) for n in range(9)]))
    assert opened.column("n").to_pylist() == [1, 2, 4, 5, 7, 8]
    assert opened.take([5, 0, 2], ["text", "n"]).to_pydict() == {"text": ["t8", "t1", "t4"], "n": [8, 1, 4]}


def test_a_frame_s_rows_still_count_by_position():
    opened = fastsum.Corpus(pd.DataFrame(PRIVATE["mastodon"]))
    assert opened.blanked.tolist() == [1]
    assert opened.take([1, 2], ["text", "visibility"]).to_pydict() == {
        "text": [None, "b"],
        "visibility": [None, "unlisted"],
    }


def test_a_large_input_is_searched_for_notices_before_its_first_batch(save, small_chunks, monkeypatch):
    monkeypatch.setattr(source, "_BATCH_BYTES", 8)
    monkeypatch.setattr(spools, "MAX_BYTES_IN_MEMORY", 500)
    paths = [save("a.csv", "id,text\n0,x\n"), save("b.jsonl", [*(v1(n, "a") for n in range(1, 30)), deletion(1)])]
    opened = fastsum.io.open_source([*paths, save("c.jsonl", [deletion(0), deletion(77)])])
    assert pa.concat_tables(opened.batches())["id"].to_pylist() == list(map(str, range(2, 30)))
    assert sorted(filter(str.isdigit, opened.withdrawn["id"].to_pylist())) == ["0", "1", "77"]


@pytest.mark.parametrize(
    "notice",
    [
        {"data": {"delete": {"tweet": {"id": "1"}}}},
        {"data": {"tweet_edit": {"tweet": {"id": "7"}, "edit_tweet_ids": ["1", "7"]}}},
        {"id": "1", "action": "delete", "reason": "protected"},
        {"event": "delete", "payload": "1"},
        {"type": "Delete", "object": {"id": "1", "type": "Tombstone"}},
    ],
)
def test_other_notices(save, notice):
    assert texts(save("posts.jsonl", [{"data": v2(1, "x")}, notice, {"data": v2(2, "a")}])) == ["a"]
    assert texts([v2(1, "x"), notice, v2(2, "a")]) == ["a"]


def test_a_protected_author_among_a_page_s_includes(save):
    page = {"data": [{"text": text, "author_id": text} for text in "ax"]}
    assert texts(save("page.jsonl", [{**page, "includes": {"users": [{"id": "x", "protected": True}]}}])) == ["a"]


def test_private_conversations(save):
    chats = [
        {"type": kind, "messages": [{"type": "message", "date_unixtime": "1710495005", "text": text}]}
        for kind, text in (("personal_chat", "x"), ("public_channel", "a"), ("private_group", "x"))
    ]
    assert texts(save("result.json", json.dumps({"chats": {"list": chats}}))) == ["a"]
    accounts = [{"protected": text == "x", "status": {"id_str": "1", "text": text}} for text in "ax"]
    assert texts(save("accounts.jsonl", accounts)) == ["a"]
    path = save("dm.json", json.dumps([{"dmConversation": {"messages": [{"messageCreate": {"text": "x"}}]}}]))
    assert (texts(path), texts(path, private=True)) == ([], ["x"])


def test_a_line_reader_says_where_each_notice_stood(save):
    reader = LineReader("pipe")
    posts = reader.parse(save("posts.jsonl", COMMITS).read_bytes())
    assert posts["text"].to_pylist() == ["x", "a", "x", "b"]
    assert [(row["id"][-1], row["position"]) for row in reader.withdrawn.to_pylist()] == [("1", 1), ("2", 3)]
    reader.parse(b"\n")
    assert not len(reader.withdrawn)
    reader = LineReader("pipe")
    reader.parse(save("posts.jsonl", [v1(1, "x", protected=True), v1(2, "a"), deletion(2)]).read_bytes())
    assert [one for one in reader.withdrawn.to_pylist() if one["id"].isdigit()] == [{"id": "2", "position": 1}]


def test_a_line_reader_skips_what_is_too_long_and_nul_bytes(monkeypatch, caplog):
    monkeypatch.setattr(lines, "LONGEST_POST", 50)
    monkeypatch.setattr(scanning, "LONGEST_RECORD", 200)
    reader = LineReader("pipe")
    posts = reader.parse(bytes(5000) + b'{"text": "a"}\n{"text": "' + b"x" * 300 + b'"}\n{"text": "b"}\n')
    assert posts["text"].to_pylist() == ["a", "b"]
    assert not len(reader.parse(b"{" + b"x" * 100_000 + b"\n"))
    reader = LineReader("posts.csv")
    reader.parse(b'id,text\n1,"' + b"x\n" * 200)
    assert reader.parse(b"2,b\n")["text"].to_pylist() == ["b"]
    assert all(cause in caplog.text for cause in ("NUL bytes", "a post that is longer", "a record that is longer"))


def test_a_page_keeps_only_the_includes_that_its_chosen_posts_need(save, tmp_path):
    posts = [
        {"id": "1", "text": "RT", "author_id": "11", "referenced_tweets": [{"type": "retweeted", "id": "5"}]},
        {"id": "2", "text": "b", "author_id": "12", "attachments": {"media_keys": ["3_1"]}},
    ]
    includes = {
        "users": [{"id": id_, "username": f"u{id_}"} for id_ in ("11", "12", "13", "14")],
        "tweets": [{"id": "5", "text": "a", "author_id": "13"}, {"id": "6", "text": "x", "author_id": "14"}],
        "media": [{"media_key": "3_1"}],
    }
    page = {"data": posts, "includes": includes, "errors": [{"value": "99", "detail": "suspended"}]}
    fastsum.Corpus(save("pages.jsonl", [page])).write([0], tmp_path / "out.jsonl")
    kept = {"users": includes["users"][::2], "tweets": includes["tweets"][:1], "media": []}
    assert json.loads((tmp_path / "out.jsonl").read_bytes()) == {"data": posts[:1], "includes": kept, "errors": []}


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_tables_are_safe_for_a_spreadsheet_and_read_back_unchanged(save, tmp_path, name):
    posts = ["=1+1", "@ann hello", "RT @bo: hi", "-1", "+ one", "'tis", "\tx", 'a "b",=c']
    table = pa.table({"text": posts, "user": ["@ann"] * 8})
    fastsum.Corpus(table).write(range(8), tmp_path / f"exact{name}", exact=True)
    pq.write_table(table, tmp_path / "posts.parquet")
    for tweets in (table, tmp_path / "posts.parquet", tmp_path / f"exact{name}"):
        fastsum.Corpus(tweets).write(range(8), tmp_path / name)
        with (tmp_path / name).open(newline="") as file:
            rows = list(csv.reader(file, delimiter="," if name == "out.csv" else "\t"))[1:]
        assert [cell for row in rows for cell in row if cell[0] in "=+-@\t"] == ["-1"]
        assert fastsum.read(tmp_path / name) == fastsum.read(table)
    assert '"=1+1"' in (tmp_path / f"exact{name}").read_text()
    fastsum.Corpus(["'@ann"]).write([0], tmp_path / name)
    assert texts(tmp_path / name) == ["'@ann"]


def test_the_archive_of_x_as_a_zip_or_unpacked(tmp_path):
    def tweet(number, text):
        return [{"tweet": {"id_str": str(number), "full_text": text, "created_at": "Wed May 01 10:00:00 +0000 2024"}}]

    long = "Fish & chips by the harbour wall, and much more"
    files = {
        "tweets": tweet(1, "@bo Fish &amp; chips by the harbour wall, and… https://t.co/a"),
        "tweets-part1": tweet(2, "b"),
        "deleted-tweets": tweet(3, "x"),
        "direct-messages": [{"dmConversation": {"messages": [{"messageCreate": {"text": "x"}}]}}],
        "note-tweet": [{"noteTweet": {"createdAt": "2024-05-01T10:00:01.000Z", "core": {"text": long}}}],
    }
    with zipfile.ZipFile(tmp_path / "archive.zip", "w") as archive:
        archive.writestr("Your archive.html", "<html>")
        archive.writestr("assets/licences.txt", "x")
        for name, records in files.items():
            archive.writestr(f"data/{name}.js", f"window.YTD.part0 = {json.dumps(records, indent=1)}")
        archive.extractall(tmp_path / "unpacked")
    assert texts(tmp_path / "archive.zip") == texts(tmp_path / "unpacked") == [long, "b"]
    assert [file.path for file in fastsum.io.open_source(tmp_path / "archive.zip").files] == [
        str(tmp_path / "archive.zip")
    ]
