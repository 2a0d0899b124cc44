"""A private or deleted post is not written as part of the record that quotes it."""

import json
import logging

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.io.quotes import Withheld

OWN, OPEN, SECRET = "The ferry is back in port", "Boats leave at nine today", "These words are for nobody"


def v1(id_, text, hidden=False, **more):
    return {"id_str": id_, "text": text, "user": {"screen_name": "ann", "protected": hidden}, **more}


def toot(id_, text, hidden=False, **more):
    return {"id": id_, "content": text, "account": {"acct": "a"}, "visibility": ("public", "direct")[hidden], **more}


def graph(id_, text, hidden=False, **more):
    user = {"user_results": {"result": {"legacy": {"protected": hidden}}}}
    return {"rest_id": id_, "legacy": {"full_text": text}, "core": user, **more}


def note(id_, text, hidden=False, **more):
    return {"id": id_, "content": text, "attributedTo": "ann", "to": [("as:Public", "ann/followers")[hidden]], **more}


def v2(id_, text, hidden=False, **more):
    return {"id": id_, "text": text, "author_id": f"7{id_}", "author": {"protected": hidden}, **more}


QUOTING = {
    "v1.1": lambda *post: v1("1", OWN, quoted_status=v1(*post)),
    "quote in a quote": lambda *post: v1("1", OWN, quoted_status=v1("2", OPEN, quoted_status=v1(*post))),
    "mastodon": lambda *post: toot("1", OWN, quote={"state": "accepted", "quoted_status": toot(*post)}),
    "graphql": lambda *post: graph("1", OWN, quoted_status_result={"result": graph(*post)}),
    "activitypub": lambda *post: note("1", OWN, inReplyTo=note(*post)),
    "v2 flattened": lambda *post: v2("1", OWN, referenced_tweets=[{"type": "quoted", **v2(*post)}]),
    "columns": lambda id_, text, hidden: {"text": OWN, "quoted_id": id_, "quoted_text": text, "quoted_private": hidden},
}


def files(save, tmp_path, records):
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "nested.parquet")
    pd.json_normalize(records).to_parquet(tmp_path / "flat.parquet")
    pd.json_normalize(records).to_csv(tmp_path / "flat.csv", index=False)
    tables = [tmp_path / name for name in ("nested.parquet", "flat.parquet", "flat.csv")]
    return [save("posts.jsonl", records), save("posts.json", json.dumps(records, indent=1)), *tables]


def written(tweets, tmp_path, **options):
    opened = fastsum.Corpus(tweets, **options)
    for name in ("out.jsonl", "out.csv", "out.parquet"):
        opened.write(range(len(opened)), out := tmp_path / name)
        assert set(fastsum.read(out)["text"].to_pylist()) == {OWN}
        yield str(pq.read_table(out).to_pylist()) if name == "out.parquet" else out.read_text()


@pytest.mark.parametrize("quoting", QUOTING.values(), ids=QUOTING)
def test_a_private_quote(save, tmp_path, quoting):
    records = [quoting("909", SECRET, True), quoting("808", OPEN, False)]
    for tweets in (*files(save, tmp_path, records), records, pd.json_normalize(records)):
        for out in written(tweets, tmp_path):
            assert (SECRET in out, "909" in out, OPEN in out) == (False, True, True), tweets
        assert all(SECRET in out for out in written(tweets, tmp_path, private=True))


@pytest.mark.parametrize("quoting", QUOTING.values(), ids=QUOTING)
@pytest.mark.parametrize("elsewhere", [{"delete": {"status": {"id_str": "909"}}}, v1("909", SECRET, True)])
def test_a_quote_that_another_file_withdraws(save, tmp_path, quoting, elsewhere):
    for path in files(save, tmp_path, [quoting("909", SECRET, False), quoting("808", OPEN, False)]):
        for out in written([path, save("other.jsonl", [elsewhere])], tmp_path):
            assert (SECRET in out, "909" in out, OPEN in out) == (False, True, True), path


def test_a_quote_of_a_private_row_of_the_same_frame(tmp_path):
    private = {"id_str": "909", "text": SECRET, "user": {"screen_name": "bo", "protected": True}}
    quoting = {"id_str": "1", "text": OWN, "user": {"screen_name": "ann", "protected": False}}
    records = [quoting | {"quoted_status": {"id_str": "909", "text": SECRET}}, private]
    fastsum.subset(records, ratio=1).write(path := tmp_path / "out.jsonl")
    assert (OWN in path.read_text(), SECRET in path.read_text()) == (True, False)


def test_quotes_in_includes_and_in_strings(save, tmp_path):
    post = {"id": "1", "text": OWN, "author_id": "7", "referenced_tweets": [{"type": "quoted", "id": "9"}]}
    includes = {"tweets": [{"id": "9", "text": SECRET, "author_id": "8"}], "users": [{"id": "8", "protected": True}]}
    pd.DataFrame([QUOTING["v1.1"]("9", SECRET, True)]).to_csv(tmp_path / "printed.csv")
    event = {"event": "update", "payload": json.dumps(QUOTING["mastodon"]("9", SECRET, True))}
    page = save("page.jsonl", [{"data": [post], "includes": includes}])
    for path in (page, tmp_path / "printed.csv", save("events.jsonl", [event])):
        assert not any(SECRET in out for out in written(path, tmp_path))


def test_required_fields_and_other_types_survive(tmp_path, caplog):
    caplog.set_level(logging.INFO, "fastsum")
    fields = [pa.field("id", pa.int32()), pa.field("text", pa.string(), False), pa.field("private", pa.bool_(), False)]
    quotes = [{"id": 8, "text": OPEN, "private": False}, {"id": 9, "text": SECRET, "private": True}, None]
    table = pa.table({"text": [OWN] * 3, "quote": pa.array(quotes, pa.struct(fields))})
    fastsum.subset(table, k=3, method="random").write(tmp_path / "out.parquet")
    quotes[1] = {"id": 9, "text": None, "private": None}
    assert pq.read_table(tmp_path / "out.parquet")["quote"].to_pylist() == quotes
    assert "In 1 record," in caplog.text


def test_an_account_is_no_quote_and_a_page_s_own_posts_keep_their_places(save, tmp_path):
    path = save("posts.jsonl", [v1("1", OWN, in_reply_to_user={"screen_name": "bo", "protected": True})])
    assert next(written(path, tmp_path)) == path.read_text()
    page = save("page.jsonl", [{"pinned": [v1("9", SECRET, True), v1("1", OWN)]}])
    assert not any(SECRET in out for out in written(page, tmp_path))


@pytest.mark.parametrize(
    "fields",
    [
        {"text": '{"quote": {"private": true, "note": "a setting"}}'},
        {name: {"id": "2", "name": "Bo"} for name in ("editor", "edited_by", "photo_credit")},
        {"quoted_status": v1("5", OPEN, place={"id": "2", "name": "Quay"}, mentions=[{"id": "2", "name": "Bo"}])},
        {"note": "private: yes", "deep": '{"a":' * 100_000},
    ],
    ids=["text", "people", "parts of a public quote", "deep"],
)
def test_what_is_no_withheld_quote_stays(save, tmp_path, fields):
    record = v1("1", OWN) | fields
    opened = fastsum.Corpus(save("posts.jsonl", [v1("3", OWN), record, v1("2", SECRET, True)]))
    opened.write([1], out := tmp_path / "out.jsonl")
    assert json.loads(out.read_text()) == record


def test_only_suspect_rows_of_a_csv_are_taken_apart(save, tmp_path, monkeypatch):
    seen, record = [], Withheld.record
    monkeypatch.setattr(Withheld, "record", lambda self, cells: seen.append(cells) or record(self, cells))
    kept = f"text,quoted_text,quoted_private\n{OWN},{OPEN},false\n"
    fastsum.Corpus(save("posts.csv", f"{kept}{OWN},{SECRET},true")).write([0, 1], out := tmp_path / "out.csv")
    assert (out.read_text(), len(seen)) == (f'{kept}"{OWN}","",""\n', 1)


def test_a_quote_of_an_account_that_is_gone(save, tmp_path):
    def by(account, *post):
        return {**v1(*post), "user": {"id_str": account, "screen_name": "ann"}}

    records = [by("70", "1", OWN) | {"quoted_status": by("80", "2", SECRET)}]
    records.append(by("70", "3", OWN) | {"quoted_status": by("90", "80", OPEN)})
    notice = save("notice.jsonl", [{"user_delete": {"id": 80}}])
    for path in files(save, tmp_path, records):
        for content in written([path, notice], tmp_path):
            assert (SECRET in content, OPEN in content) == (False, True)


@pytest.mark.parametrize("quoting", QUOTING.values(), ids=QUOTING)
def test_no_column_gives_a_private_quote(save, tmp_path, quoting):
    def cells(corpus, names):
        return str([corpus.column(name).to_pylist() for name in names])

    records = [quoting("8", OPEN, False), quoting("9", SECRET, True)]
    for tweets in (*files(save, tmp_path, records), records, pd.json_normalize(records)):
        whole = fastsum.Corpus(tweets, private=True)
        names = [name for name in whole.names() if SECRET in cells(whole, [name])]
        shown = cells(fastsum.Corpus(tweets), names)
        assert SECRET not in shown
        assert OPEN in shown or not names


def test_a_column_of_an_index_lacks_a_quote_that_was_deleted_since(save, tmp_path):
    path = save("posts.jsonl", [v1("1", OWN, quoted_status=v1("9", SECRET)), v1("2", OWN, quoted_status=v1("8", OPEN))])
    fastsum.Corpus.index(path, tmp_path / "posts.index")
    with path.open("a") as file:
        file.writelines(json.dumps({"delete": {"status": {"id_str": id_}}}) + "\n" for id_ in "9")
    for tweets in (path, tmp_path / "posts.index"):
        assert fastsum.Corpus(tweets).column("quoted_status.text").to_pylist() == [None, OPEN]
        assert SECRET not in str(list(fastsum.summarize(tweets, by="quoted_status.text")))


def test_writing_counts_only_the_posts_that_were_not_deleted_since(save, tmp_path):
    path = save("posts.jsonl", [v1("1", OWN), v1("9", SECRET)])
    fastsum.Corpus.index(path, tmp_path / "posts.index")
    with path.open("a") as file:
        file.write(json.dumps({"delete": {"status": {"id_str": "9"}}}) + "\n")
    assert fastsum.search(tmp_path / "posts.index").write(tmp_path / "out.jsonl") == 1
