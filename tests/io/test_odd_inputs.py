"""Inputs that only look like something else."""

import glob

import openpyxl
import pyarrow.parquet as pq
import pytest

import fastsum

TEXTS = ["The ferry is back in port", "The library stays open late", "Road works end a week early"]


def test_a_post_may_be_the_name_of_a_file(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("thanks", "ok", "README.md", "a.csv", "part-0", "part-1", "more/posts"):
        save(name, "text\na\n")
    stream = fastsum.Stream()
    stream.update(["thanks"])
    assert len(stream) == 1
    for posts in (["thanks", "ok"], ["README.md"]):
        assert fastsum.read(posts)["text"].to_pylist() == posts
    for pattern in ("*.csv", "part-*", "more/*"):
        with pytest.raises(fastsum.InputError, match="names of files"):
            fastsum.read(glob.glob(pattern))


@pytest.mark.parametrize("name", ["text", "texto"])
def test_a_worksheet_s_errors_are_empty_cells(tmp_path, name):
    book = openpyxl.Workbook()
    rows = [[name, "likes", "share"], *([text, 1, 0.5] for text in TEXTS), ["#NAME?", 2, "#NAME?"]]
    for row in rows:
        book.active.append(row)
    book.save(path := tmp_path / "posts.xlsx")
    assert fastsum.read(path)["text"].to_pylist() == [*TEXTS, None]
    fastsum.subset(path, ratio=1).write(out := tmp_path / "out.parquet")
    expected = {name: [*TEXTS, None], "likes": [1, 1, 1, 2], "share": ["0.5", "0.5", "0.5", None]}
    assert pq.read_table(out).to_pydict() == expected
