"""The apostrophe before a formula is added once, and is taken off only where fastsum has added it."""

import csv
import io

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsum

QUOTE, REPLY, PLAIN = "'@pier is great' she said", "@pier when is the ferry", "The bridge is closed"


def texts(tweets):
    return fastsum.read(tweets)["text"].to_pylist()


def table(posts, quoting=csv.QUOTE_MINIMAL):
    content = io.StringIO()
    csv.writer(content, quoting=quoting).writerows([("id", "text"), *enumerate(posts)])
    return content.getvalue()


def written(tweets, path, **options):
    """Write every post, and give the cells as another program reads them."""
    fastsum.subset(tweets, ratio=1, method="random").write(path, **options)
    with path.open(newline="") as file:
        return [row["text"] for row in csv.DictReader(file)]


@pytest.mark.parametrize(
    ("posts", "quoting"),
    [
        ([QUOTE, PLAIN], csv.QUOTE_MINIMAL),
        ([f"{QUOTE}, twice", *[PLAIN] * 50, REPLY], csv.QUOTE_MINIMAL),
        ([QUOTE, REPLY], csv.QUOTE_ALL),
        ([QUOTE, REPLY], csv.QUOTE_NONNUMERIC),
    ],
)
def test_another_program_s_apostrophes_stay(save, tmp_path, small_chunks, posts, quoting):
    path = save("posts.csv", table(posts, quoting))
    assert texts(path) == posts
    written(path, tmp_path / "out.csv")
    assert texts(tmp_path / "out.csv") == posts
    assert written(path, tmp_path / "out.csv", exact=True) == texts(tmp_path / "out.csv") == posts


@settings(max_examples=25)
@given(st.lists(st.text("'@=-1e,\" \n\xa0a", min_size=1).map(lambda text: text + "z"), min_size=1, max_size=6))
def test_what_was_written_comes_back_however_often(save, tmp_path, posts):
    for tweets in (pa.table({"id": range(len(posts)), "text": posts}), save("posts.csv", table(posts))):
        once = written(tweets, tmp_path / "once.csv")
        assert not any(cell.lstrip(" \n").startswith(("@", "=", "-")) for cell in once)
        assert written(tmp_path / "once.csv", tmp_path / "twice.csv") == once
        assert texts(tmp_path / "twice.csv") == posts
        assert written(tmp_path / "twice.csv", tmp_path / "exact.csv", exact=True) == posts


def test_an_exact_table_keeps_its_own_apostrophe(tmp_path):
    assert written([QUOTE, PLAIN], tmp_path / "out.csv", exact=True) == texts(tmp_path / "out.csv") == [QUOTE, PLAIN]


def test_negative_numbers_are_not_escaped(save, tmp_path):
    numbers = ["-1e-05", "-.5", "-2.", "-1,5", "-3E+8", "-4%"]
    for tweets in (numbers, save("posts.csv", table(numbers))):
        assert written(tweets, tmp_path / "out.csv") == numbers


def test_a_row_with_a_very_long_cell_is_escaped(save, tmp_path):
    posts = ["=1+1, " + 'very "long" ' * 20_000]
    fastsum.subset(save("posts.csv", table(posts)), ratio=1).write(out := tmp_path / "out.csv")
    assert out.read_text().splitlines()[1].startswith('"0","\'=1+1, ')
    assert texts(out) == posts
