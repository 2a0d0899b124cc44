import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.cli import run, status

HOSTILE = ["=cmd() fire \x1b[2J\x9b31m [bold]red[/] \u202e &amp; smoke", "<b>rain</b> all day"]


def test_summarize_prints_what_the_api_picks(cli):
    expected = fastsum.summarize("tweets.parquet", k=3)
    text = cli("summarize tweets.parquet -k 3 --threads 1")
    assert text.out.startswith("3 of 300 posts\n")
    assert all(post in " ".join(text.out.split()) for post in expected.texts)
    assert text.notes[0].startswith("Read 300 posts from tweets.parquet")
    records = json.loads(cli("summarize tweets.parquet -k 3 --format json").out)
    assert [(r["row"], r["count"]) for r in records] == list(zip(expected.rows, expected.counts, strict=True))
    rows = csv.DictReader(io.StringIO(cli("summarize tweets.parquet -k 3 --format csv").out))
    assert [row["text"] for row in rows] == expected.texts


def test_groups_and_ranges(cli):
    records = json.loads(cli("summarize tweets.parquet -k 1 --by day --since 2024-03-09 --format json").out)
    assert [record["group"] for record in records] == ["2024-03-09", "2024-03-10"]
    assert "label: food" in cli("summarize tweets.parquet -k 1 --by label --stop-words the,in").out


def test_subset_writes_whole_records_or_prints_posts(cli):
    done = cli("subset tweets.parquet --ratio 0.1 --method s-model -o small.parquet")
    assert done.notes[-1] == "Wrote 30 of 300 posts to small.parquet."
    rows = sorted(fastsum.subset("tweets.parquet", 0.1, method="s-model").rows)
    assert pq.read_table("small.parquet") == pq.read_table("tweets.parquet").take(rows)
    assert cli("subset tweets.parquet -k 4").out.splitlines() == fastsum.subset("tweets.parquet", k=4).texts
    assert len(json.loads(cli("subset tweets.parquet tweets.parquet -k 4 --stop-words none --format json").out)) == 4


def test_posts_stay_text(cli):
    pq.write_table(pa.table({"text": HOSTILE}), "odd.parquet")
    for line in ("summarize odd.parquet", "subset odd.parquet -k 2", "summarize odd.parquet --format json"):
        out = cli(line).out
        assert "[bold]red[/]" in out
        assert not set(out) & set("\x1b\x9b\u202e")
    assert sorted(record["text"] for record in json.loads(out)) == sorted(HOSTILE)
    assert "'=cmd()" in cli("summarize odd.parquet --format csv").out
    cli("subset odd.parquet -k 2 --format csv -o sheet.csv")
    assert "'=cmd()" in Path("sheet.csv").read_text("utf-8")
    assert "<b>" not in fastsum.summarize(HOSTILE)._repr_html_()


def test_timeline_report_and_summary_of_a_file_or_a_state(cli):
    stream = fastsum.Stream()
    stream.update("tweets.parquet")
    stream.save("week.state")
    for name in ("tweets.parquet", "week.state"):
        assert "in 300 posts" in cli(f"timeline {name}").out
        assert cli(f"timeline {name} --format csv").out.lstrip('\ufeff"').startswith("time")
        assert len(json.loads(cli(f"summarize {name} -k 2 --since 3d --format json").out)) == 2
    assert cli("report week.state -o page.html").notes == ["Wrote page.html."]
    assert "<title>week</title>" in Path("page.html").read_text("utf-8")
    cli("report week.state -o page.html --anonymous")
    assert "<title>Posts</title>" in Path("page.html").read_text("utf-8")
    assert "no use for --by" in cli("summarize week.state --by day").notes[0]


def test_demo_says_that_it_is_synthetic(cli):
    done = cli("demo --posts 300 -o demo.jsonl")
    assert "300 synthetic posts" in done.out
    assert fastsum.read("demo.jsonl") == fastsum.datasets.generate(300)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("summarize missing.csv", "no such file"),
        ("summarize tweets.parquet -k 0", "at least 1"),
        ("summarize tweets.parquet -k many", "--help"),
        ("summarize tweets.parquet --text nothing", "nothing"),
        ("summarize tweets.parquet --threads 0", "threads"),
        ("subset tweets.parquet --ratio 2", "at most 1"),
        ("subset tweets.parquet -o tweets.parquet", "input"),
        ("subset tweets.parquet -o small.parquet --format csv", "extension"),
        ("report tweets.parquet -o tweets.parquet", ".html"),
        ("follow tweets.parquet --state s", "not lines"),
    ],
)
def test_bad_input_is_one_line(cli, line, cause):
    done = cli(line)
    assert (done.status > 0, done.out, len(done.notes)) == (True, "", 1)
    assert cause in done.notes[0]


def test_help_has_examples(cli):
    assert cli("").status == 2
    for verb in ("", "summarize", "subset", "timeline", "follow", "report", "evaluate", "demo"):
        assert "Examples:" in cli(f"{verb} --help").out
    assert all(method in " ".join(cli("subset --help").out.split()).replace("- ", "-") for method in fastsum.METHODS)


def test_a_bar_shows_only_on_a_terminal(cli, monkeypatch):
    monkeypatch.setattr(status, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "Picking" not in "".join(cli("subset tweets.parquet --method e-model").notes)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Picking" in "".join(cli("subset tweets.parquet --method e-model").notes)


def test_ctrl_c_leaves_no_traceback(cli, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(fastsum, "summarize", interrupt)
    assert cli("summarize tweets.parquet").status == 130


@pytest.mark.compiled
def test_a_closed_pipe_leaves_no_traceback(cli):
    command = [sys.executable, "-m", "fastsum", "summarize", "tweets.parquet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


@pytest.mark.parametrize(("verb", "option"), [("summarize", "--method"), ("timeline", "--detector")])
def test_the_help_leads_with_everyday_options(verb, option, capsys):
    assert run([verb, "--help"]) == 0
    everyday, papers = capsys.readouterr().out.split("The papers' baselines and detectors:")
    assert everyday.index("--about") < everyday.index("--encoding")
    assert option in papers
    assert option not in everyday


@pytest.mark.parametrize("command", ["topics", "search", "subset", "duplicates"])
def test_a_command_that_needs_all_posts_refuses_a_state(cli, command):
    fastsum.Stream().save("news.state")
    said = cli(f"{command} news.state")
    assert said.status == 1
    assert said.notes == [
        "fastsum: news.state is a stream's state, which does not keep all its posts: "
        "only summarize, timeline and report read one"
    ]


def test_a_table_by_period_names_its_periods_and_the_posts_dates_in_their_zone(cli):
    table = cli("topics tweets.parquet --over-time quarter --timezone Asia/Tokyo").out
    assert "2024 Q1" in table
    assert table.endswith("The posts run from 2024-03-04 to 2024-03-11.\n")
    assert "2024 Q1" in cli("search tweets.parquet --over-time quarter").out
