import csv
import io
import json

import click
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import fastsum
from fastsum.cli.evaluate import evaluate

SMALL = "tweets.parquet --topics 8 --method random --ratio 0.1 --seeds 2"


@pytest.fixture(autouse=True)
def folder(tagged, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(pa.table({"text": tagged}), "tweets.parquet")
    (tmp_path / "editor.txt").write_text("\n".join(tagged[:8]))
    (tmp_path / "latin.txt").write_bytes("señal".encode("latin-1"))


def run(arguments):
    return CliRunner().invoke(evaluate, arguments.split(), catch_exceptions=False, standalone_mode=False)


def test_a_table_and_a_plot(tmp_path):
    header, whole, random = run(f"{SMALL} --plot quality.png").stdout.splitlines()
    assert header.split()[:6] == ["method", "ratio", "posts", "words", "divergence", "accuracy"]
    assert whole.split()[:3] == ["all", "posts", "100%"]
    assert random.split()[:2] == ["random", "10%"]
    assert "±" in random
    assert (tmp_path / "quality.png").read_bytes().startswith(b"\x89PNG")


def test_json_and_csv_agree():
    result = run(f"{SMALL} --sample 200 --format json")
    records, rows = (
        json.loads(result.stdout),
        csv.DictReader(io.StringIO(run(f"{SMALL} --sample 200 --format csv").stdout)),
    )
    assert [float(row["divergence"]) for row in rows] == [record["divergence"] for record in records]
    assert [record["posts"] for record in records] == [200, 20]
    assert "200 of the 1,200 posts" in result.stderr
    assert "No hashtag" in result.stderr


def test_summaries_against_references(tagged):
    [record] = json.loads(run("tweets.parquet --reference editor.txt --method kl --format json").stdout)
    expected = fastsum.evaluate.rouge(fastsum.summarize(tagged, words=56, method="kl").texts, [tagged[:8]])
    assert record["rouge1_f"] == pytest.approx(expected["rouge1"].f)


def test_timelines_against_events(tmp_path):
    posts = fastsum.datasets.generate(1500)[:500]
    pq.write_table(posts, "timed.parquet")
    times = fastsum.timeline(posts).to_arrow()["time"].to_pylist()
    (tmp_path / "events.csv").write_text("\n".join(["time", *map(str, times)]))
    default, *others = json.loads(run("timed.parquet --events events.csv --within 1 --format json").stdout)
    assert default == {"detector": "default", "events": len(times), "precision": 1, "recall": 1, "f": 1}
    assert [record["detector"] for record in others] == ["summary", "volume", "sum-vol"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--events editor.txt", "no column named time"),
        ("--reference latin.txt", "UTF-8"),
        ("--reference editor.txt --plot quality.png", "--plot has no use with --reference"),
        ("--within 5", "--within has no use for subsets"),
        ("--plot quality.doc", "png"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises((fastsum.InputError, click.UsageError), match=message):
        run(f"tweets.parquet {arguments}")


def test_only_the_posts_asked_about_are_evaluated():
    fastsum.Corpus.index("tweets.parquet", "tweets.index")
    assert "of the 150 posts" in run(f"{SMALL.replace('parquet', 'index')} --about #tag3").stderr
    with pytest.raises(fastsum.InputError, match=r"nothing to evaluate.* none matches"):
        run(f"{SMALL} --about #tag9")
