"""Posts at any depth of JSON, and columns that are told from their values."""

import gzip
import json
import logging
import uuid
import zipfile
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum import InputError
from fastsum.io import LineReader

TEXTS = ["The ferry is back in port", "The library stays open late", "Road works end a week early"]
WHEN, ISO = datetime(2024, 3, 5, 9, 30, tzinfo=UTC), "2024-03-05T09:30:00Z"
A, B, C = POSTS = [{"id": str(at), "text": text, "date": ISO} for at, text in enumerate(TEXTS)]
FRAME = pd.DataFrame(POSTS)


def texts(tweets, **options):
    return fastsum.read(tweets, **options)["text"].to_pylist()


def graphql(post):
    user = {"user_results": {"result": {"core": {"screen_name": "ann"}}}}
    legacy = {"full_text": post["text"], "created_at": ISO, "entities": {"hashtags": [{"text": "x"}]}}
    return {"rest_id": post["id"], "core": user, "legacy": legacy}


def comment(post):
    return {"snippet": {"textOriginal": post["text"], "publishedAt": ISO}}


def reddit(post, *replies):
    listing = {"data": {"children": replies}} if replies else ""
    return {
        "kind": "t1",
        "data": {"subreddit": "r", "body": post["text"], "created_utc": 1709631000, "replies": listing},
    }


ERROR = {"title": "Too Many Requests", "detail": "Too many requests were made", "type": "about:blank", "status": 429}
SHAPES = {
    "by account": [{"ann": [A], "nobody": [], "bo": [B, C]}],
    "an account a line": [{"ann": [A]}, {"anna": []}, {"anne": [B, C]}],
    "by id": [{post["id"]: post for post in POSTS}],
    "envelope": [{"status": 200, "message": "Your request was a success", "result": {"rows": POSTS}}],
    "search engine": [{"hits": {"hits": [{"_id": "9", "_source": post} for post in POSTS]}}],
    "lists of lists": [{"pages": [[A], [B, C]]}],
    "posts and pages": [A, {"data": [B, C]}],
    "error first": [ERROR, {"code": 404, "message": "There is no such page"}, *({"data": post} for post in POSTS)],
    "graphql": [
        {
            "entries": [
                {"result": graphql(A) | {"quoted_status_result": {"result": graphql({"id": "9", "text": "x"})}}},
                {"result": {"tweet": graphql(B)}},
                {"items": [{"result": graphql(C)}]},
            ]
        }
    ],
    "youtube": [
        {"items": [{"snippet": {"topLevelComment": comment(A)}}]},
        {"items": [{"snippet": {"topLevelComment": comment(B)}, "replies": {"comments": [comment(C)]}}]},
    ],
    "reddit thread": [{"data": {"children": [reddit(A, reddit(B, reddit(C)))]}}],
    "pandas by columns": [json.loads(FRAME.to_json())],
    "lists by columns": [FRAME.to_dict("list")],
    "parts of a post": [{**post, "blocks": [{"id": "b", "text": "x"}], "in_reply_to": A} for post in POSTS],
    "pandas split": [json.loads(FRAME.to_json(orient="split"))],
    "mongodb": [{"_id": {"$oid": "f"}, "text": text, "created_at": {"$date": ISO}} for text in TEXTS],
    "no known name": [{"rows": [{"texto": text, "fecha": ISO} for text in TEXTS]}],
    "telegram": [
        {
            "type": "public_channel",
            "messages": [
                {"type": kind, "date": "2024-03-05T12:30:00", "date_unixtime": "1709631000", "text": text}
                for kind, text in (
                    ("message", ["The ", {"type": "bold", "text": "ferry"}, " is back in port"]),
                    ("service", ""),
                    *(("message", text) for text in TEXTS[1:]),
                )
            ],
        }
    ],
}


@pytest.mark.parametrize("records", SHAPES.values(), ids=SHAPES)
def test_posts_at_any_depth(save, tmp_path, records):
    for tweets in (save("posts.jsonl", records), save("posts.json", json.dumps(records, indent=1))):
        posts = fastsum.read(tweets)
        assert posts["text"].to_pylist() == TEXTS
        assert posts["created_at"].to_pylist() == [WHEN] * 3
        for name in ("out.jsonl", "out.parquet", "out.csv"):
            fastsum.Corpus(tweets).write([0, 2], tmp_path / name)
            assert fastsum.read(tmp_path / name) == posts.take([0, 2])


def test_an_error_does_not_decide_a_live_stream_s_text():
    reader = LineReader("pipe")
    tables = [reader.parse(json.dumps(record).encode()) for record in SHAPES["error first"]]
    assert pa.concat_tables(tables)["text"].to_pylist() == TEXTS


def test_a_list_of_pages():
    pages = [{"data": [{**A, "author_id": "1"}], "includes": {"users": [{"id": "1", "username": "ann"}]}}]
    assert fastsum.read(pages * 2)["user"].to_pylist() == ["ann"] * 2
    assert texts([{"tweets": POSTS}]) == TEXTS


def table(header, cells):
    return "".join(f"{row}\n" for row in [header, *(cells.format(text) for text in TEXTS)] if row)


@pytest.mark.parametrize(
    "content",
    [
        table("fecha;usuario;texto", f"{ISO};ann;{{}}"),
        table("Mis datos\n\nfecha;usuario;texto", f"{ISO};ann;{{}}"),
        table("", f"1765000,{ISO},{{}}"),
        table("title,said,on,day,account made", f"The evening news from here,{{}},{ISO},2024-03-05,2010-01-01 10:00"),
        table("Text,Embedded_text,Timestamp", f'"Ann Bell\n@ann\n·\nMar 5",{{}},"""{ISO}"""'),
        table("post,words,发布时间", "https://example.com/1,{},2024年3月5日 09:30"),
        table("text,date", f"b'{{}}',{ISO}"),
    ],
    ids=range(7),
)
def test_columns_are_told_from_their_values(save, content):
    posts = fastsum.read(save("posts.csv", content))
    assert (posts["text"].to_pylist(), posts["created_at"].to_pylist()) == (TEXTS, [WHEN] * 3)


def test_the_same_rule_holds_for_every_table(tmp_path, caplog):
    caplog.set_level(logging.INFO, "fastsum")
    frame = pd.DataFrame({"texto": TEXTS, "fecha": ISO, "n": 1709631000})
    frame.to_parquet(tmp_path / "posts.parquet")
    book = openpyxl.Workbook()
    for row in (["Mis datos"], list(frame), *frame.to_numpy().tolist()):
        book.active.append(row)
    book.save(tmp_path / "posts.xlsx")
    for tweets in (frame, tmp_path / "posts.parquet", tmp_path / "posts.xlsx"):
        assert fastsum.read(tweets).select([1, 2]).to_pydict() == {"text": TEXTS, "created_at": [WHEN] * 3}
    assert "text='texto', created_at='fecha'; text and time told from the values" in caplog.text


def test_two_columns_that_fit_are_both_named():
    with pytest.raises(InputError, match="any of 'question', 'answer'"):
        texts({"question": TEXTS, "answer": TEXTS})
    opened = fastsum.Corpus({"text": TEXTS, "sent": [ISO] * 3, "seen": [ISO] * 3})
    assert texts(opened) == TEXTS
    with pytest.raises(InputError, match=r"any of 'sent', 'seen'.*--time"):
        opened.times()


def test_one_column_without_a_header(save):
    posts = ["Well, the ferry is back", *TEXTS]
    assert texts(save("posts.csv", "\n".join(posts))) == texts(save("posts.csv", "\n".join(["texto", *posts]))) == posts


def test_what_python_printed(save, tmp_path):
    path = save("posts.txt", "".join(f"{post | {'seen': None}}\n" for post in POSTS))
    fastsum.Corpus(path).write([1], tmp_path / "out.jsonl")
    assert (texts(path), json.loads((tmp_path / "out.jsonl").read_bytes())["text"]) == (TEXTS, TEXTS[1])
    assert texts({"text": [str("café’s".encode()), str(b"it's"), "b'ah"]}) == ["café’s", "it's", "b'ah"]
    for content in ("Status(_api=<API>, text='a')\n" * 2, "{'text': 'a', 'at': datetime(2020, 1, 1)}\n" * 2):
        with pytest.raises(InputError, match="Python"):
            texts(save("posts.txt", content))
    with pytest.raises(InputError, match="Python prints"):
        texts(save("posts.csv", pd.DataFrame({"tweet": POSTS}).to_csv()))


def test_a_folder_s_other_files_do_not_stop_it(save, tmp_path, caplog):
    save("set/posts.jsonl", POSTS)
    save("set/info.json", json.dumps({"description": "Posts from the harbour in spring", "features": {"text": {}}}))
    save("set/users.csv", table("handle,about", "ann,{}"))
    pq.write_table(pa.table({"n": [1]}), tmp_path / "set/counts.parquet")
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for path in (tmp_path / "set").iterdir():
            archive.write(path, path.name)
    assert texts(tmp_path / "set") == texts(tmp_path / "set.zip") == TEXTS
    assert "Passed over 3 of the files" in caplog.text
    assert [file.path for file in fastsum.io.open_source(tmp_path / "set").files] == [str(tmp_path / "set/posts.jsonl")]
    with pytest.raises(InputError, match="cannot tell which column"):
        texts(save("other/info.json", '{"size": 3}').parent)


def test_user_and_id_may_be_named():
    posts = fastsum.read({"text": ["a"], "who": ["ann"], "key": [7], "id": [1]}, user="who", id="key")
    assert posts.select(["id", "user"]).to_pylist() == [{"id": "7", "user": "ann"}]


def test_damaged_utf8(save, tmp_path):
    cells = pa.array([b"ok", b"caf\xc3", b"\xa9"]).view(pa.string())
    pq.write_table(pa.table({"text": cells}), tmp_path / "posts.parquet", use_dictionary=False)
    for path in (tmp_path / "posts.parquet", save("posts.csv", b"text\nok\ncaf\xc3\n\xa9\n")):
        with pytest.raises(InputError, match=r"not UTF-8.*--encoding-errors") as refusal:
            texts(path)
        assert "latin" not in str(refusal.value)
        assert texts(path, encoding_errors="replace") == ["ok", "caf�", "�"]
    pq.write_table(pa.table({"text": pa.concat_arrays([pa.array(["ok"] * 300), cells])}), tmp_path / "late.parquet")
    with pytest.raises(InputError, match="not UTF-8"):
        texts(tmp_path / "late.parquet")
    for options in ({"encoding_errors": "mend"}, {"private": "yes"}):
        with pytest.raises(InputError, match="must be"):
            texts(["a"], **options)


def test_ids_that_are_uuids():
    ids = pa.array([uuid.UUID(int=255).bytes], pa.uuid())
    assert fastsum.read(pa.table({"id": ids, "text": ["a"]}))["id"].to_pylist() == [str(uuid.UUID(int=255))]


@pytest.mark.parametrize("depth", [300, 900, 100_000])
@pytest.mark.parametrize(("opening", "closing"), [('{"a":', "}"), ("[", "]")])
def test_deep_json_is_read_or_refused(save, tmp_path, depth, opening, closing):
    deep = f'{{"text": "b", "more": {opening * depth}1{closing * depth}}}\n'
    opened = fastsum.Corpus(save("posts.jsonl", '{"text": "a"}\n' + deep))
    assert texts(opened) == ["a", "b"]
    for name in ("out.parquet", "out.csv", "out.jsonl"):
        try:
            opened.write([0, 1], tmp_path / name)
        except InputError:
            assert depth > 300
        else:
            assert texts(tmp_path / name) == ["a", "b"]


def test_objects_keyed_by_ids_do_not_become_a_column_each(save, tmp_path):
    records = [{"text": "a", "likes": {str(number): number}, f"seen{number}": 1} for number in range(300)]
    fastsum.Corpus(save("posts.jsonl", records)).write(range(300), tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist()[7] == {
        "text": "a",
        "likes": {"other_keys": '{"7": 7}'},
        "other_keys": '{"seen7": 1}',
    }


MANY = [A] * 250
LATE = {
    "a second list": [*({"data": [post]} for post in MANY), {"data": [B], "more": [C]}],
    "replies": [*MANY, B | {"replies": [C]}],
    "replies in a page": [*({"items": [post]} for post in MANY), {"items": [B | {"replies": {"comments": [C]}}]}],
    "another name in a list": [{"posts": [*MANY, B], "comments": [{"key": 1, "body": TEXTS[2], "date": ISO}]}],
    "another name in a line": [*MANY, B, {"id": "2", "body": TEXTS[2], "date": ISO}],
    "objects sent as strings": [{"event": "update", "payload": json.dumps(post)} for post in (*MANY, B, C)],
    "pandas with an index": [json.loads(pd.DataFrame([*MANY, B, C]).rename("row {}".format).to_json())],
}


@pytest.mark.parametrize("records", LATE.values(), ids=LATE)
def test_posts_unlike_the_first_are_not_lost(save, tmp_path, records):
    opened = fastsum.Corpus(save("posts.jsonl", records))
    assert texts(opened) == [TEXTS[0]] * 250 + TEXTS[1:]
    for name, row in (("out.jsonl", 250), ("out.jsonl", 251), ("out.parquet", 251)):
        opened.write([0, row], tmp_path / name)
        assert texts(tmp_path / name) == [TEXTS[0], TEXTS[row - 249]]


def test_an_error_s_message_is_no_post(save):
    records = [*({"id": 1, "message": text} for text in TEXTS), {"code": 88, "message": "Rate limit exceeded"}]
    assert texts(save("posts.jsonl", records)) == TEXTS


@pytest.mark.parametrize(
    "top", ["Posts from the harbour, March 2024\n\n", "Posts from the harbour\n\ntexto\n", "What they all said\nText\n"]
)
def test_titles_above_one_column(save, top):
    assert texts(save("posts.csv", top + "\n".join(TEXTS))) == TEXTS


@pytest.mark.parametrize("before", ["", "ann,"])
def test_a_short_first_post_is_no_header(save, before):
    posts = ["Good morning!", *TEXTS]
    assert texts(save("posts.csv", "".join(f"{before}{post}\n" for post in posts))) == posts


def test_a_folder_s_lists_of_ids_and_labels_are_not_posts(save, tmp_path):
    for name, content in {
        "a.jsonl": POSTS,
        "ids.txt": "12\n34\n",
        "b.json": '["good", "bad"]',
        "c.json": "[1, 2]",
    }.items():
        save(f"set/{name}", content)
    assert texts(tmp_path / "set") == TEXTS


def test_json_after_a_prefix_is_not_taken_for_posts(save):
    path = save("stream.txt", "".join(f"event: update\ndata: {json.dumps(post)}\n\n" for post in POSTS))
    with pytest.raises(InputError, match="JSON after a prefix"):
        texts(path)
    assert len(texts(path, text="text")) == 6


def test_an_array_of_strings_as_users_save_it(save):
    array = json.dumps(TEXTS, indent=20).encode()
    assert texts(save("a.json", b"\xef\xbb\xbf" + array)) == texts(save("a.json.gz", gzip.compress(array))) == TEXTS


def test_an_empty_zip_archive_is_no_post(tmp_path):
    zipfile.ZipFile(tmp_path / "a.zip", "w").close()
    with pytest.raises(InputError, match="has no file"):
        texts(tmp_path / "a.zip")


def test_what_is_taken_for_a_title_is_said(save, caplog):
    assert texts(save("posts.csv", f"texto\n{TEXTS[0]}\n\n{TEXTS[1]}\n{TEXTS[2]}\n")) == TEXTS
    assert not caplog.text
    assert texts(save("posts.csv", "\n".join(["All that was said in March\n", *TEXTS]))) == TEXTS
    assert "skipped 'All that was said in March' as a title" in caplog.text
