import csv
import io
import json
from pathlib import Path

import pytest

import fastsum


def test_posts_are_printed_with_date_and_author_and_all_are_written(cli):
    hits = fastsum.search("tweets.parquet", about="bus", sort="retweets", k=2)
    first = hits.to_arrow().to_pylist()[0]
    said = cli("search tweets.parquet --about bus --sort retweets -k 2 -o all.csv")
    assert said.out.startswith(f'{hits.total} posts about "bus": the 2 most retweeted')
    assert f"{first['created_at']:%Y-%m-%d %H:%M} UTC · {first['user']}" in said.out
    assert said.notes[-1] == f"Wrote {hits.total} posts to all.csv."
    assert len(fastsum.read("all.csv")) == hits.total > 2


def test_data_has_the_total_beside_it(cli):
    said = cli("search tweets.parquet --like bus -k 3 --format json")
    assert [post["row"] for post in json.loads(said.out)] == fastsum.search(
        "tweets.parquet", like="bus", k=3
    ).rows.tolist()
    assert said.notes[-1] == '300 posts: the 3 most like "bus"'


@pytest.mark.parametrize(("option", "heading"), [("--top user", "posts  user"), ("--over-time day", "posts  share")])
def test_tables_count_all_matches(cli, option, heading):
    rows = list(csv.DictReader(io.StringIO(cli(f"search tweets.parquet --about bus {option} --format csv").out)))
    assert sum(int(row["count"]) for row in rows) == fastsum.search("tweets.parquet", about="bus").total
    assert heading in cli(f"search tweets.parquet --about bus {option}").out
    assert cli(f"search tweets.parquet --about zebra {option}").out.startswith('0 posts about "zebra"')


def test_values_stay_text(cli):
    Path("odd.jsonl").write_text(json.dumps({"text": "the ferry", "user": "=1+1[red]\x1b[2J"}))
    assert "=1+1[red]\ufffd[2J" in cli("search odd.jsonl --top user").out
    assert "'=1+1" in cli("search odd.jsonl --top user --format csv").out


@pytest.mark.parametrize(
    ("tests", "total"),
    [
        ("n>1", 2),
        ("n>=1 --where n<3", 2),
        ("n!=1 --where n!=2", 1),
        ("n=1 --where n=3", 2),
        ("a>b=x", 1),
        ("a>b=>5", 2),
    ],
)
def test_where_compares(cli, tests, total):
    Path("few.csv").write_text("text,n,a>b\none ferry,1,x\ntwo trams,2,>5\nthree storms,3,>5\n")
    assert cli(f"search few.csv --where {tests}").out.startswith(f"{total} post")


def test_one_table_at_a_time(cli):
    assert cli("search tweets.parquet --top user --over-time day").status == 2
