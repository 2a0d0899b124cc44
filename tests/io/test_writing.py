import csv
import io
import json
import os

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum import InputError
from fastsum.io import atomic_path, spreadsheet_csv, writing


def written(tweets, rows, path, format=None, exact=False, **options):
    fastsum.Corpus(tweets, **options).write(rows, path, format, exact=exact)
    return path.read_bytes()


def test_rows_are_copied_byte_for_byte_in_input_order(save, tmp_path, small_chunks):
    rows = [f'{number:03};"=é\n{number}";1.50\r\n'.encode("latin-1") for number in range(60)]
    path = save("posts.csv", b"id;text;x\r\n" + b"".join(rows)[:-2])
    expected = b"id;text;x\r\n" + rows[2] + rows[31] + rows[59]
    assert written(path, [59, 2, 31], tmp_path / "out.csv", exact=True, encoding="latin-1") == expected
    assert written(save("posts.txt", "a\n\nb\nc"), [2, 1], tmp_path / "out.txt") == b"b\nc\n"
    lines = [b'{"delete": 1}\n', b'{"text":"a" ,"n":1.0}\n', b"{broken\n", b'{"text": "\\u00e9"}\n']
    assert written(save("posts.jsonl", b"".join(lines)), [1, 0], tmp_path / "out.jsonl") == lines[1] + lines[3]


def test_a_page_keeps_only_its_chosen_posts(save, tmp_path):
    def page(*texts):
        return {"data": [{"text": text} for text in texts], "meta": {"result_count": len(texts)}}

    path = save("pages.jsonl", [page("a", None, "b", "c"), page("d"), page("e", "f")])
    lines = written(path, [5, 2, 1], tmp_path / "out.jsonl").splitlines()
    assert list(map(json.loads, lines)) == [page("b", "c"), page("f")]


def test_an_archive_stays_one(save, tmp_path):
    path = save("tweets.js", 'window.YTD.tweets.part0 = [{"tweet": {"full_text": "a"}}, {"tweet": {"full_text": "b"}}]')
    assert written(path, [1], tmp_path / "out.js") == b'window.YTD.tweets.part0 = [\n{"tweet": {"full_text": "b"}}\n]\n'


def test_changing_format_keeps_every_field(save, tmp_path):
    records = [
        {"text": "a", "user": {"name": "ann", "tags": ["x"]}, "edited": False, "n": 2**60, "empty": {}},
        {"text": "b", "user": None, "edited": 17, "n": None, "share": 0.5},
    ]
    path = save("posts.jsonl", records)
    written(path, [0, 1], tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == [
        {**records[0], "edited": "false", "share": None, "empty": "{}"},
        {**records[1], "edited": "17", "empty": None},
    ]
    first = next(csv.DictReader(io.StringIO(written(path, [0], tmp_path / "out.tsv").decode()), delimiter="\t"))
    assert (first["user.name"], first["user.tags"], first["n"]) == ("ann", '["x"]', str(2**60))
    path = save("posts.csv", "text,zip,likes\na,007,3\n")
    assert json.loads(written(path, [0], tmp_path / "out.jsonl")) == {"text": "a", "zip": "007", "likes": 3}


def test_frames_and_unlike_files(save, tmp_path):
    frame = pl.DataFrame(
        {"text": ["a", "b"], "tags": [[], ["x"]], "u": [{"n": "p"}] * 2, "x": [1, float("nan")]}, strict=False
    )
    assert json.loads(written(frame, [1], tmp_path / "out.json")) == [
        {"text": "b", "tags": ["x"], "u": {"n": "p"}, "x": None}
    ]
    paths = [save("a.csv", "text,n\na,1\n"), save("b.csv", "n,text,m\nx,b,2\n")]
    assert written(paths, [0, 1], tmp_path / "out.csv") == b'"text","n","m"\n"a","1",\n"b","x",2\n'


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "out.jsonl", "out.json"])
def test_round_trip(save, tmp_path, name):
    posts = fastsum.datasets.generate(20)
    written(posts, [7, 3], tmp_path / name)
    assert fastsum.read(tmp_path / name) == posts.take([3, 7])
    written(tmp_path / name, [], tmp_path / "none.parquet")
    assert not len(fastsum.read(tmp_path / "none.parquet"))


def test_csv_for_spreadsheets(tmp_path):
    texts = ["=1+1", " +x", "@ann", "-1.5", "-1+1", "\tx", "red\x1b[31m\x9b\r\nnext", "a=b"]
    table = pa.table({"text": texts, "=n": [-1] * 8})
    header, *rows = csv.reader(io.StringIO(spreadsheet_csv(table).decode()))
    assert header == ["text", "'=n"]
    assert rows == [
        [text, "-1"] for text in ["'=1+1", "' +x", "'@ann", "-1.5", "'-1+1", "'\tx", "red�[31m�\nnext", "a=b"]
    ]
    assert written(table, range(8), tmp_path / "safe.csv", "csv") == b"\xef\xbb\xbf" + spreadsheet_csv(table)
    written(table, range(8), tmp_path / "exact.csv")
    assert fastsum.read(tmp_path / "exact.csv")["text"].to_pylist() == texts


def test_refused_outputs(save, tmp_path):
    path = save("posts.csv", "text\na\n")
    (tmp_path / "link.csv").symlink_to(path)
    (tmp_path / "folder.csv").mkdir()
    for name, format, cause in (
        ("posts.csv", None, "is an input"),
        ("link.csv", None, "is an input"),
        ("out.xls", None, "extension"),
        ("out.parquet", "csv", "extension"),
        ("out.csv", "xml", "format must be"),
        ("missing/out.csv", None, "no folder"),
        ("folder.csv", None, "is a folder"),
        ("out.txt", None, "cannot hold"),
    ):
        with pytest.raises(InputError, match=cause):
            fastsum.Corpus(path).write([0], tmp_path / name, format)
    assert sorted(os.listdir(tmp_path)) == ["folder.csv", "link.csv", "posts.csv"]
    assert path.read_text() == "text\na\n"


def test_a_file_is_replaced_whole_or_not_at_all(save, tmp_path):
    path, usual = tmp_path / "out.csv", save("usual", "")
    with atomic_path(path) as temporary:
        temporary.write_text("old")
        assert not path.exists()
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o640)
    with pytest.raises(KeyboardInterrupt), atomic_path(path):
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    with atomic_path(path) as temporary:
        temporary.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o640)
    assert sorted(os.listdir(tmp_path)) == ["out.csv", "usual"]


@pytest.mark.parametrize("ending", [".gz", ".zst", ".bz2", ".xz"])
def test_compressed_pieces_are_one_file_on_any_threads(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(writing, "_COMPRESSED_AT_ONCE", 100)
    posts, written = [f"post number {number}" for number in range(40)], set()
    for count in (1, 3):
        with fastsum.threads(count):
            fastsum.Corpus(posts).write(range(40), path := tmp_path / f"{count}.jsonl{ending}")
        assert fastsum.read(path)["text"].to_pylist() == posts
        written.add(path.read_bytes())
    assert len(written) == 1
