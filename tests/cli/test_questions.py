import json
import shlex
from pathlib import Path

import pytest

import fastsum
from fastsum.cli import run

CSV = "body,who,lang,likes\nThe ferry is late,ann,en,1\nLe ferry est en retard,bob,fr,2\nThe bridge is shut,cy,,1\n"


def picked(capsys, line):
    assert run([*shlex.split(line), "--format", "json"]) == 0
    return sorted(post["row"] for post in json.loads(capsys.readouterr().out))


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ("--about 'ferry -retard'", [0]),
        ("--about=-ferry", [2]),
        ("--about 'bridge OR retard' --about ferry", [1]),
        ("--about from:bob", [1]),
        ("--where lang=en --where lang=fr", [0, 1]),
        ("--where likes=1 --where lang=", [2]),
        ("--where lang=de", []),
    ],
)
def test_a_file_and_its_index_are_narrowed_alike(cli, capsys, options, rows):
    Path("posts.csv").write_text(CSV)
    assert cli("index posts.csv -o posts.index --text body --user who").notes[-1] == (
        "Wrote the index of 3 posts to posts.index."
    )
    for source in ("posts.csv --text body --user who", "posts.index"):
        assert picked(capsys, f"subset {source} -k 3 --method random {options}") == rows


@pytest.mark.parametrize(
    "line",
    [
        "summarize {} -k 2 --by day --timezone Asia/Tokyo",
        "subset {} -k 5 --method e-model -o out.csv",
        "timeline {}",
        "report {} -o out.html --title Posts",
    ],
)
def test_every_command_reads_an_index(cli, line):
    def output(name):
        result = cli(line.format(name))
        assert result.status == 0
        return result.out, [path.read_bytes() for path in Path().glob("out.*")]

    cli("index tweets.parquet -o tweets.index")
    assert output("tweets.index") == output("tweets.parquet")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("summarize tweets.parquet --where lang", 2, "is not COLUMN=VALUE"),
        ("summarize tweets.parquet --where retweets", 2, "a comparison in quotes"),
        ("summarize tweets.parquet --where lang==en", 2, "is not COLUMN=VALUE"),
        ("summarize tweets.parquet --about (bus", 1, "never closed"),
        ("summarize tweets.index --text body", 1, "is an index, which has been read already, so text= (--text)"),
        ("index tweets.parquet -o tweets.parquet", 1, "is an input"),
        ("index tweets.parquet", 2, "--output"),
    ],
)
def test_refusals(cli, line, status, message):
    fastsum.Corpus("tweets.parquet").save("tweets.index")
    result = cli(line)
    assert result.status == status
    assert message in result.notes[-1]
