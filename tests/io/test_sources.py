"""Each source's own spelling of the same post."""

import json
from datetime import UTC, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.io import SCHEMA, LineReader

TEXT = "The ferry is back, and so is the café"
WHEN = datetime(2024, 3, 5, 9, 30, tzinfo=UTC)
ISO, TWITTER, EPOCH = "2024-03-05T09:30:00.000Z", "Tue Mar 05 09:30:00 +0000 2024", 1709631000
POST = {"id": "17", "text": TEXT, "created_at": WHEN, "user": "ann", "followers": 40, "retweets": 3}
CUT = "RT @bo: The ferry is…"
URI = "at://did:plc:a/app.bsky.feed.post/k"

V1 = {"id": 16, "id_str": "17", "created_at": TWITTER, "user": {"screen_name": "ann", "followers_count": 40}}
V1_POST = {**V1, "text": TEXT, "retweet_count": 3}
V1_ORIGINAL = {"id_str": "17", "text": "The ferry…", "extended_tweet": {"full_text": TEXT}, "retweet_count": 3}
V2 = {"id": "17", "text": CUT, "created_at": ISO, "author_id": "1", "public_metrics": {"retweet_count": 0}}
V2_AUTHOR = {"id": "1", "username": "ann", "public_metrics": {"followers_count": 40}}
V2_ORIGINAL = {"id": "9", "text": "The ferry…", "note_tweet": {"text": TEXT}, "public_metrics": {"retweet_count": 3}}
V2_QUOTED = {"id": "8", "text": "Something else"}
V2_RETWEET = {**V2, "referenced_tweets": [{"type": "quoted", "id": "8"}, {"type": "retweeted", "id": "9"}]}
V2_INCLUDES = {"users": [{"id": "2", "username": "bo"}, V2_AUTHOR], "tweets": [V2_QUOTED, V2_ORIGINAL]}
V2_REFERENCES = [{"type": "quoted", **V2_QUOTED}, {"type": "retweeted", **V2_ORIGINAL}]
SNSCRAPE = {"id": 17, "date": ISO, "user": {"username": "ann", "followersCount": 40}, "retweetCount": 3}
TWINT = {"id": 17, "tweet": TEXT, "username": "ann", "retweets_count": 3, "date": "2024-03-05", "time": "13:30:00"}
TOOT = {"id": "17", "created_at": ISO, "account": {"acct": "ann", "followers_count": 40}, "reblogs_count": 0}
HTML = '<p>The ferry is back, and so is the <a href="x"><span>caf&eacute;</span></a></p>'
SKEET = {"uri": URI, "author": {"handle": "ann"}, "record": {"text": TEXT, "createdAt": ISO}, "repostCount": 3}
REDDIT = {"id": "17", "subreddit": "boats", "author": "ann", "created_utc": EPOCH}
NO_COUNTS = {"followers": None, "retweets": None}


def jetstream(collection, **record):
    commit = {"collection": collection, "rkey": "k", "record": {"createdAt": ISO, **record}}
    return {"did": "did:plc:a", "kind": "commit", "commit": commit}


LINES = {
    "v1.1": ([{"delete": {"status": {"id_str": "1"}}}, V1_POST, {"limit": {"track": 5}}], {}),
    "v1.1 retweet": ([{**V1, "text": CUT, "retweet_count": 0, "retweeted_status": V1_ORIGINAL}], {}),
    "v1.1 extended": ([{**V1, **V1_ORIGINAL}], {}),
    "v1.1 search": ([{"statuses": [V1_POST], "search_metadata": {}}], {}),
    "v2 page": ([{"meta": {"result_count": 0}}, {"data": [V2_RETWEET], "includes": V2_INCLUDES}], {}),
    "v2 stream": ([{"errors": [{"message": "x"}]}, {"data": V2_RETWEET, "includes": V2_INCLUDES}], {}),
    "v2 flattened": ([{**V2, "author": V2_AUTHOR, "referenced_tweets": V2_REFERENCES}], {}),
    "snscrape": ([{**SNSCRAPE, "rawContent": TEXT, "renderedContent": "x"}], {}),
    "older snscrape": ([{**SNSCRAPE, "content": CUT, "retweetedTweet": {"content": TEXT, "retweetCount": 3}}], {}),
    "twint": ([{**TWINT, "created_at": "2024-03-05 13:30:00 Gulf Time", "timezone": "+0400"}], {"followers": None}),
    "older twint": ([{**TWINT, "created_at": EPOCH * 1000, "timezone": "Gulf Time"}], {"followers": None}),
    "mastodon": ([{**TOOT, "content": "", "reblog": {"content": HTML, "reblogs_count": 3}}], {}),
    "jetstream": (
        [
            jetstream("app.bsky.feed.like"),
            jetstream("app.bsky.feed.post", text=TEXT),
            jetstream("org.example.chat", text="no post"),
        ],
        {**NO_COUNTS, "id": URI, "user": "did:plc:a"},
    ),
    "bluesky feed": ([{"feed": [{"post": SKEET}]}], {"id": URI, "followers": None}),
    "reddit comment": ([{**REDDIT, "body": TEXT}], NO_COUNTS),
    "reddit submission": ([{**REDDIT, "title": "Hi", "selftext": TEXT}], {**NO_COUNTS, "text": f"Hi\n\n{TEXT}"}),
    "reddit link": ([{**REDDIT, "title": TEXT, "selftext": ""}], NO_COUNTS),
    "own list": ([{"tweets": [{**POST, "created_at": ISO}]}], {}),
}
WHOLE = {
    "array.json": (json.dumps([V1_POST], indent=2), {}),
    "page.json": (json.dumps({"harvest": [V1_POST]}, indent=1), {}),
    "tweets.js": (
        "window.YTD.tweets.part0 = " + json.dumps([{"tweet": {**V1, "full_text": TEXT, "retweet_count": "3"}}]),
        {},
    ),
    "outbox.json": (
        json.dumps(
            {"orderedItems": [{"published": ISO, "object": {"id": 17, "content": HTML, "attributedTo": "ann"}}]}
        ),
        NO_COUNTS,
    ),
    "twarc.csv": (
        "id,created_at,text,author.created_at,author.username,author.public_metrics.followers_count,"
        f'public_metrics.retweet_count\n17,{ISO},"{TEXT}",2010-01-01,ann,40,3\n',
        {},
    ),
    "rtweet.csv": (
        "status_id,created_at,screen_name,text,retweet_count,retweet_text,retweet_retweet_count,followers_count\n"
        f'x17,2024-03-05 09:30:00,ann,"{TEXT}",3,NA,NA,40\n',
        {},
    ),
    "sentiment140.csv": (f'"4","17","Tue Mar 05 01:30:00 PST 2024","NO_QUERY","ann","{TEXT}"\n', NO_COUNTS),
    "kaggle.csv": (
        "user_name,user_description,user_created,user_followers,date,text,Retweet Count,Tweet Id\n"
        f'ann,sailor,2010-01-01,40.0,2024-03-05 09:30:00,"{TEXT}",3,17\n',
        {},
    ),
    "posts.txt": (f"\n{TEXT}\r\n  \n", {**NO_COUNTS, "id": None, "user": None, "created_at": None}),
}


@pytest.mark.parametrize(("records", "differences"), LINES.values(), ids=LINES)
def test_json_lines_whole_and_line_by_line(save, records, differences):
    path = save("posts.jsonl", records)
    table = fastsum.read(path)
    assert table.schema == SCHEMA
    assert table.to_pylist() == [{**POST, **differences}]
    reader = LineReader("pipe")
    assert pa.concat_tables(map(reader.parse, path.read_bytes().splitlines(keepends=True))) == table


@pytest.mark.parametrize("name", WHOLE)
def test_whole_files(save, name):
    content, differences = WHOLE[name]
    assert fastsum.read(save(name, content)).to_pylist() == [{**POST, **differences}]


@pytest.mark.parametrize("name", ["v1.1 retweet", "v2 page", "v2 stream", "mastodon", "bluesky feed"])
@pytest.mark.parametrize("output", ["out.parquet", "out.jsonl", "out.json"])
def test_written_records_read_the_same(save, tmp_path, name, output):
    source = fastsum.Corpus(save("posts.jsonl", LINES[name][0]))
    source.write([0], tmp_path / output)
    assert fastsum.read(tmp_path / output) == fastsum.read(source)


def test_a_csv_of_flattened_records_is_read(save, tmp_path):
    fastsum.Corpus(save("posts.jsonl", LINES["v2 flattened"][0])).write([0], tmp_path / "out.csv")
    assert fastsum.read(tmp_path / "out.csv")["user"].to_pylist() == ["ann"]


def test_each_page_has_its_own_authors(save):
    later = {"users": [{**V2_AUTHOR, "public_metrics": {"followers_count": 41}}]}
    pages = [{"data": [V2, V2], "includes": V2_INCLUDES}, {"data": [V2], "includes": later}, {"data": [V2]}]
    assert fastsum.read(save("pages.jsonl", pages))["followers"].to_pylist() == [40, 40, 41, None]


def test_mastodon_paragraphs(save):
    toot = {**TOOT, "content": "<p>a &lt;b&gt;<br />c</p><p>d</p>"}
    assert fastsum.read(save("toots.jsonl", [toot]))["text"].to_pylist() == ["a <b>\nc\n\nd"]


def test_worksheet(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("Posts")
    header = ["ID", "Tweet", "Date", "Time", "User", "Followers", "Retweets", "Likes"]
    for row in (["Harbour posts"], [], header, [17, TEXT, WHEN.date(), WHEN.time(), "ann", 40, 3, 7], []):
        sheet.append(row)
    book.save(tmp_path / "posts.xlsx")
    source = fastsum.Corpus(tmp_path / "posts.xlsx")
    assert fastsum.read(source).to_pylist() == [POST]
    assert source.column("Likes").to_pylist() == [7]
    assert "read the sheet 'Posts' and not 'Sheet'" in caplog.text
    source.write([0], tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_bytes())["Likes"] == 7
    with pytest.raises(fastsum.InputError, match=r"no column 'Body'.*'Tweet'"):
        fastsum.read(tmp_path / "posts.xlsx", text="Body")


def test_arrow_files(tmp_path):
    table = pa.Table.from_pylist([POST], SCHEMA)
    for name, writer in (("file.arrow", pa.ipc.new_file), ("stream.arrows", pa.ipc.new_stream)):
        with writer(tmp_path / name, SCHEMA) as sink:
            sink.write(table)
        assert fastsum.read(tmp_path / name) == table


def test_a_worksheet_s_records_keep_their_types(tmp_path):
    book, row = openpyxl.Workbook(), [TEXT, 0.123456789012345, True, WHEN.replace(tzinfo=None), "007"]
    for cells in ([], ["A title"], [], ["text", "share", "seen", "when", "code"], [], row):
        book.active.append(cells)
    book.save(tmp_path / "posts.xlsx")
    fastsum.Corpus(tmp_path / "posts.xlsx").write([0], tmp_path / "out.parquet")
    assert list(pq.read_table(tmp_path / "out.parquet").to_pylist()[0].values()) == row


def test_json_in_other_shapes(save, tmp_path):
    assert fastsum.read(save("list.json", '["fire", "rain"]'))["text"].to_pylist() == ["fire", "rain"]
    with pytest.raises(fastsum.InputError, match="array of strings"):
        fastsum.read(save("odd.json", '["fire", '))
    retweet = {"text": "RT fire", "author_id": "1", "referenced_tweets": [{"type": "retweeted", "text": "fire here"}]}
    mixed = fastsum.Corpus(save("mixed.jsonl", [retweet, {"data": [retweet]}, {"limit": 3}]))
    mixed.write([0, 1], tmp_path / "out.csv")
    assert fastsum.read(tmp_path / "out.csv")["text"].to_pylist() == ["fire here"] * 2


def test_a_worksheet_s_mixed_and_empty_columns(tmp_path, caplog):
    book = openpyxl.Workbook()
    for cells in (["text", "empty", "mixed"], ["a", None, 5], ["b", None, True]):
        book.active.append(cells)
    book.save(tmp_path / "posts.xlsx")
    assert fastsum.Corpus(tmp_path / "posts.xlsx").column("mixed").to_pylist() == ["5", "true"]
    assert "dtype" not in caplog.text


@pytest.mark.parametrize(
    ("record", "account"),
    [
        (V1_POST, None),
        ({**V1, "text": CUT, "retweeted_status": V1_ORIGINAL}, "bo"),
        ({**V1, "text": "x", "retweeted_status": {**V1_ORIGINAL, "user": {"screen_name": "cy"}}}, "cy"),
        ({"data": [V2_RETWEET], "includes": V2_INCLUDES}, "bo"),
        ({**TOOT, "content": "", "reblog": {"content": HTML, "account": {"acct": "bo@x.org"}}}, "bo@x.org"),
        ({"post": SKEET, "reason": {"by": {"handle": "bo"}}}, "ann"),
        ({"post": SKEET, "reason": {"$type": "pin"}}, None),
        ({"text": CUT}, "bo"),
        ({"text": "RT : The ferry"}, ""),
        ({"text": "RTL is a station"}, None),
        ({"text": TEXT, "is_retweet": True}, ""),
        ({"text": TEXT, "retweet_screen_name": "NA", "is_retweet": False}, None),
    ],
)
def test_who_was_retweeted(save, tmp_path, record, account):
    path = save("posts.jsonl", [record])
    for name in ("out.parquet", "out.csv"):
        fastsum.Corpus(path).write([0], tmp_path / name)
    for tweets in (path, [record], tmp_path / "out.parquet", tmp_path / "out.csv"):
        assert fastsum.Corpus(tweets).column("retweeted").to_pylist() == [account]
        assert fastsum.Corpus(tweets).take([0], ["retweeted"]).to_pylist() == [{"retweeted": account}]
    live = LineReader("pipe", all_fields=True).parse(path.read_bytes())
    assert fastsum.Corpus(live).column("retweeted").to_pylist() == [account]


def test_the_newer_names_of_x(save):
    page = json.dumps({"data": [V2_RETWEET], "includes": V2_INCLUDES})
    for old, new in (("tweets", "posts"), ("note_tweet", "note_post"), ("retweet_count", "repost_count")):
        page = page.replace(old, new)
    assert fastsum.read(save("page.json", page)).to_pylist() == [POST]


def test_a_bluesky_repost_has_its_own_author_and_time(save):
    repost = {"post": SKEET, "reason": {"by": {"handle": "bo"}, "indexedAt": "2024-03-06T09:30:00Z", "uri": "at://r"}}
    own = {"id": "at://r", "user": "bo", "created_at": WHEN.replace(day=6), "followers": None}
    assert fastsum.read(save("feed.jsonl", [{"feed": [repost]}])).to_pylist() == [POST | own]


def test_a_client_cannot_claim_a_time_after_the_server_s(save):
    events = [jetstream("app.bsky.feed.post", text=TEXT) | {"time_us": (EPOCH + off) * 10**6} for off in (-60, 60)]
    assert fastsum.read(save("posts.jsonl", events))["created_at"].to_pylist() == [WHEN.replace(minute=29), WHEN]


@pytest.mark.parametrize(
    "cells",
    [
        "2024-03-05 17:30:00 PST,2024-03-05,17:30:00,+0800",
        "2024-03-05 13:30:00 Arabian Standard Time,3/5/2024,1:30:00 PM,400",
        "2024-03-05 04:30:00 Eastern Standard Time,05/03/2024,04:30:00,-500",
        "1.70963E+12,2024-03-05,09:30:00,0",
    ],
)
def test_twint_as_a_spreadsheet_saves_it(save, cells):
    path = save("posts.csv", f"created_at,date,time,timezone,tweet,retweets_count\n{cells},a,0\n")
    assert fastsum.Corpus(path).times().to_pylist() == [WHEN]


def test_mastodon_lists_and_quotes(save):
    toot = {
        **TOOT,
        "content": "<p>Bring</p><ul><li>tea</li><li>cups</li></ul><blockquote><p>Yes</p></blockquote>she said",
    }
    assert fastsum.read(save("toots.jsonl", [toot]))["text"].to_pylist() == ["Bring\n\ntea\ncups\n\nYes\n\nshe said"]
