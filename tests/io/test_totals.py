"""What a spreadsheet's user puts above and below the posts is no post."""

import csv

import openpyxl
import pytest

import fastsum
from fastsum.io import LineReader

TEXTS = ["The ferry is back in port", "Boats leave at nine today", "The harbour wall is closed"]


@pytest.fixture(params=["posts.csv", "unended.csv", "posts.xlsx"])
def table(request, tmp_path):
    def write(rows):
        path = tmp_path / request.param
        if path.suffix == ".xlsx":
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(path)
        else:
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(rows)
            if path.stem == "unended":
                path.write_bytes(path.read_bytes().rstrip())
        return path

    return write


def posts(*names):
    rows = ({"id": n, "text": text, "date": f"2024-03-0{n}", "retweets": n} for n, text in enumerate(TEXTS, 1))
    return [names, *([row[name] for name in names] for row in rows)]


@pytest.mark.parametrize("names", [("id", "text", "date"), ("date", "id", "text"), ("text", "date", "id")])
def test_a_row_of_totals(table, tmp_path, caplog, names):
    def results(rows):
        opened = fastsum.Corpus(table(rows))
        opened.write(range(len(opened)), tmp_path / "out.jsonl")
        return fastsum.read(opened), opened.times(), opened.column("date"), (tmp_path / "out.jsonl").read_text()

    rows = posts(*names, "retweets")
    assert results(rows) == results([*rows, [], ["Total:", None, None, 6]])
    assert ["as a row of totals" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    "rows",
    [
        [*posts("text", "date", "retweets"), ["Total", "2024-03-04", 6]],
        [*posts("text", "date", "retweets"), ["Total chaos", None, 6]],
        [*posts("id", "text", "date"), [4, "Total", None]],
        [*posts("text", "retweets"), ["Total", 6]],
        [*posts("text", "date"), ["Total, 5", None]],
        [*posts("id", "text", "date"), ["Total", None, "2024-03-04"]],
    ],
)
def test_what_may_be_a_post_stays(table, rows):
    assert len(fastsum.read(table(rows))) == 4


def test_the_end_of_a_read_is_not_the_end_of_a_followed_table():
    reader = LineReader("posts.csv")
    reader.parse(f"text,date,retweets\n{TEXTS[0]},2024-03-01,1\n".encode())
    assert reader.parse(b"Total,,6\n")["text"].to_pylist() == ["Total"]


@pytest.mark.parametrize("title", ["All that was said in March", "Harbour"])
def test_a_title_above_one_column(table, caplog, title):
    assert fastsum.read(table([[title], [None], *zip(TEXTS)]))["text"].to_pylist() == TEXTS
    assert f"skipped {title!r} as a title" in caplog.text
