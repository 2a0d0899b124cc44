"""Finding files, their bytes, and what is done with records that are not posts."""

import gzip
import io
import json
import logging
import sys

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsum
from fastsum import InputError
from fastsum.io import LineReader, scanning
from fastsum.io.compressions import COMPRESSIONS

RECORDS = [{"id": str(number), "text": f"café number {number}"} for number in range(40)]
TEXTS = [record["text"] for record in RECORDS]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
CSV = "id,text\n" + "".join(f"{record['id']},{record['text']}\n" for record in RECORDS)


def texts(tweets, **options):
    return fastsum.read(tweets, **options)["text"].to_pylist()


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_compression_is_told_by_content(save, tmp_path, small_chunks, suffix):
    fastsum.Corpus(save("posts.jsonl", LINES)).write(range(40), tmp_path / f"out.jsonl{suffix}")
    packed = (tmp_path / f"out.jsonl{suffix}").read_bytes()
    assert len(packed) < len(LINES) / 2
    assert texts(save("dump", packed * 2)) == TEXTS * 2


def test_cut_off_and_damaged_compression(save, caplog):
    packed = gzip.compress(LINES.encode(), 0)
    assert texts(save("cut.gz", packed[:-20])) == TEXTS[:-1]
    assert "compressed data is cut off" in caplog.text
    with pytest.raises(InputError, match="cannot decompress"):
        texts(save("bad.gz", packed[:-8] + bytes(8)))


@pytest.mark.parametrize("content", [LINES, CSV, "\n".join(TEXTS)], ids=["json", "csv", "text"])
def test_encodings_and_line_ends(save, small_chunks, content):
    for encoding in ("utf-8", "utf-8-sig"):
        assert texts(save("posts", content.encode(encoding))) == TEXTS
    for ending in ("\r\n", "\r"):
        assert texts(save("posts", content.replace("\n", ending))) == TEXTS
    for encoding in ("latin-1", "utf-16", "utf-16-le", "utf-32"):
        path = save("posts", content.encode(encoding))
        assert texts(path, encoding=encoding) == TEXTS
        with pytest.raises(InputError, match="--encoding"):
            texts(path)
    for encoding, cause in (("ascii", "not in the encoding ascii"), ("morse", "unknown encoding")):
        with pytest.raises(InputError, match=cause):
            texts(path, encoding=encoding)


def test_folders_globs_and_lists(save, tmp_path, caplog):
    paths = [save("d/p2.csv", "text,lang\na,1\n"), save("d/p10.jsonl", [{"text": "b", "lang": "x"}])]
    paths += [save("d/q/empty.json", " \n"), save("d/q/r.txt", "c\n")]
    for name in ("README.txt", "_SUCCESS", ".hidden.csv", "image.png"):
        save(f"d/{name}", "no post")
    assert texts(tmp_path / "d") == texts(paths) == texts(f"{tmp_path}/d/[pq]*") == ["a", "b", "c"]
    assert "passed over 2 of its files" in caplog.text
    source = fastsum.Corpus(paths)
    assert source.names() == ["text", "lang"]
    assert source.column("lang").to_pylist() == ["1", "x", None]
    assert source.take([2, 0])["text"].to_pylist() == ["c", "a"]
    assert texts(str(save("it's [1]*.csv", "text\nd\n"))) == ["d"]
    with pytest.raises(InputError, match="has no file"):
        texts(save("e/photo.png", "").parent)


def test_standard_input_can_be_read_twice(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV.encode()))))
    source = fastsum.Corpus("-")
    assert texts(source) == TEXTS
    source.write([1], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode() == "id,text\n1,café number 1\n"


def test_files_of_other_kinds_are_refused(save, tmp_path):
    for path, cause in (
        (save("posts.zip", b"PK\x03\x04 and no more"), "cannot unpack"),
        (save("posts.db", b"SQLite format 3" + bytes(500)), "SQLite database"),
        (save("posts.parquet", "text"), "not what its extension says"),
        (save("posts.csv", "<!DOCTYPE html>"), "not a file of posts"),
        (save("columns.json", '{"tweets": [["a", "b"]]}'), "which column"),
    ):
        with pytest.raises(InputError, match=cause):
            texts(path)


def test_one_line_says_what_was_read(save, caplog):
    caplog.set_level(logging.INFO, "fastsum")
    tweet = {"id_str": "1", "full_text": "a"}
    path = save("posts.jsonl", json.dumps(tweet) + '\n{"delete": {}}\n\n{"id_str": "2", "full_te')
    stages = []
    with fastsum.progress(lambda *stage: stages.append(stage)):
        assert len(fastsum.Corpus(path)) == 1
    assert stages[-1] == ("Reading", 1, 1)
    assert caplog.messages == [
        f"{path}, line 4: skipped a record, because it is cut off",
        f"Read 1 post from {path} (Twitter API v1.1, JSON Lines: id='id_str', text='full_text'); "
        "skipped 1 that are not posts (notices, likes, headers) and 1 broken",
    ]


def test_broken_records_are_named_by_line_and_too_many_are_refused(save, small_chunks, caplog):
    lines = LINES.encode().splitlines(keepends=True)
    for at in range(20, 27):
        lines[at] = lines[at][: lines[at].index(b"\xa9")] + b"\n"
    assert texts(save("posts.jsonl", b"".join(lines))) == TEXTS[:20] + TEXTS[27:]
    assert "line 21:" in caplog.messages[0]
    assert caplog.messages[5].endswith("7 broken records in all")
    with pytest.raises(InputError, match=r"mostly broken.*7 of 8 records.*line 2"):
        texts(save("posts.jsonl", b"".join(lines[19:27])))


def test_a_large_broken_file_is_refused_after_its_first_records(save):
    with pytest.raises(InputError, match="999 of 1,000 records"):
        texts(save("posts.csv", "id,text\n1,a\n" + "1,2,3\n" * 20_000))


def test_a_cut_off_array(save, small_chunks, caplog):
    assert texts(save("posts.json", json.dumps(RECORDS, indent=1)[:-12])) == TEXTS[:-1]
    assert "lines 158 to 160: skipped a record, because it is cut off" in caplog.text


def test_a_comment_above_an_array_costs_no_post(save, caplog):
    assert texts(save("posts.json", "// exported\n" + json.dumps(RECORDS))) == TEXTS
    assert "lines 1 to 2: skipped" in caplog.text


def test_json_that_only_python_reads(save, tmp_path):
    path = save("posts.jsonl", '{"text": "a\\ud83d"}\n{"text": "b\tc"}\n{"text": "d,}",}\n{"text": "e"},\n')
    fastsum.Corpus(path).write(range(4), tmp_path / "out.parquet")
    assert texts(path) == texts(tmp_path / "out.parquet") == ["a?", "b\tc", "d,}", "e"]


def test_fields_that_come_late_or_change_type(save, small_chunks, caplog):
    late = [{"text": 5, "id": 7, "followers": "100+", "it's": {"x": 1.5}, "fans": 2}, {"id": "no text"}]
    path = save("posts.jsonl", RECORDS + late)
    source = fastsum.Corpus(path)
    assert source.take([40], ["id", "text", "followers", "it's.x"]).to_pylist() == [
        {"id": "7", "text": "5", "followers": 100, "it's.x": 1.5}
    ]
    assert "1 of 42 records have no text" in caplog.text
    assert fastsum.read(path, followers="fans")["followers"][40].as_py() == 2
    for ask in (lambda: source.column("likes"), lambda: fastsum.read(path, retweets="likes")):
        with pytest.raises(InputError, match="no column 'likes'"):
            ask()


def test_json_without_known_text(save):
    path = save("posts.jsonl", [{"said": {"words": "a"}, "Said": 1, "": 2}] * 10_000)
    with pytest.raises(InputError, match=r"--text.*'said\.words'"):
        texts(path)
    assert set(texts(path, text="said.words", followers="Said")) == {"a"}


def test_a_record_past_the_limit(save, small_chunks, monkeypatch):
    monkeypatch.setattr(scanning, "LONGEST_RECORD", 1000)
    with pytest.raises(InputError, match="longer than the limit"):
        texts(save("posts.jsonl", LINES + json.dumps({"text": "a" * 2000})))


def test_following_a_stream(caplog):
    reader = LineReader("pipe")
    assert not any(len(reader.parse(lines)) for lines in (b"", b"\r\n", b'{"delete":{"id":1}}\n' * 60))
    assert "No post yet" in caplog.text
    assert reader.parse(b'{"text":"a"}\n{"text":"\xff"}\n{"text":"b"}')["text"].to_pylist() == ["a", "b"]
    assert "pipe, line 63: skipped" in caplog.text
    reader.parse(b'{"text":"a","created_at":"noon"}\n')
    with pytest.raises(InputError, match="cannot read times"):
        reader.check_times()


def test_following_csv():
    reader = LineReader("pipe")
    tables = [reader.parse(line) for line in (b"id,text\n", b'1,"a\n', b'b"\n', b"2,c\n")]
    assert [table["text"].to_pylist() for table in tables] == [[], [], ["a\nb"], ["c"]]


def test_resuming_csv(caplog):
    reader = LineReader("posts.csv")
    reader.resume(b'id,text\n1,a\n2,"b\n', 100)
    assert reader.parse(b'7,g\n8\n9,"i\n')["text"].to_pylist() == ["g"]
    assert reader.waiting_lines == 1
    assert "line 102" in caplog.text


JSON = st.recursive(
    st.none() | st.integers() | st.text('a{}[]"\\,\n'),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text('a{}"\\'), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=settings().max_examples // 3)
@given(st.lists(st.tuples(st.text(), JSON), min_size=1, max_size=8), st.sampled_from([None, 1]))
def test_any_array_is_cut_into_its_records(save, tmp_path, small_chunks, posts, indent):
    records = [{"text": text, "more": more} for text, more in posts]
    source = fastsum.Corpus(save("posts.json", json.dumps(records, indent=indent)))
    assert source.column("text").to_pylist() == [text for text, _ in posts]
    source.write(range(len(posts)), tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes()) == records


@given(
    st.sampled_from([("a.jsonl", LINES), ("a.csv", CSV), ("a.json", json.dumps(RECORDS)), ("a", CSV)]),
    st.lists(
        st.tuples(st.integers(0, 150), st.binary(max_size=2) | st.sampled_from([b'"', b"}", b"\n", b"\r", b"\\"]))
    ),
    st.integers(0, 400),
)
def test_damaged_files_are_read_or_refused(save, tmp_path, small_chunks, sample, damage, length):
    name, content = sample[0], bytearray(sample[1].encode()[:length])
    for at, junk in damage:
        content[at : at + 1] = junk
    try:
        source = fastsum.Corpus(save(name, bytes(content)))
        table = pa.concat_tables(source.batches())
    except InputError:
        return
    table.validate(full=True)
    source.write(range(len(table)), tmp_path / "out.parquet")
    assert len(fastsum.read(tmp_path / "out.parquet")) == len(table)
