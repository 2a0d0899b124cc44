"""Reading raw JSON Lines and CSV, and whole jobs on a raw dump, against a `json.loads` loop and DuckDB's bare read."""

import gzip
import json
import shutil

import duckdb
import pyarrow.csv
import pytest

import fastsum

JSON_BYTES = 10**9
DUMP_POSTS = 150_000
FIVE_FIELDS = {
    "id_str": "VARCHAR",
    "text": "VARCHAR",
    "created_at": "VARCHAR",
    "retweet_count": "BIGINT",
    "user": "STRUCT(screen_name VARCHAR, followers_count BIGINT)",
}


def api_record(post):
    """A post with the bulk of Twitter's API v1.1 around it, about 2.5 kB."""
    name, when = post["user"] or "someone", post["created_at"].strftime("%a %b %d %H:%M:%S +0000 %Y")
    user = {"screen_name": name, "followers_count": post["followers"], "created_at": when, "description": post["text"]}
    user |= {f"profile_image_url_{size}": f"https://example.org/images/{name}/{size}.png" for size in range(6)}
    user |= {f"profile_setting_{number}": (None, False, number, "C0DEED")[number % 4] for number in range(32)}
    words = [{"text": word, "indices": [0, len(word)]} for word in post["text"].split()[:3]]
    return {
        "created_at": when,
        "id_str": post["id"],
        "text": post["text"],
        "source": '<a href="https://example.org/app" rel="nofollow">An app</a>',
        "user": user,
        "retweet_count": post["retweets"],
        "entities": {"hashtags": words, "urls": [], "user_mentions": [], "symbols": []},
        **{f"in_reply_or_place_{number}": None for number in range(16)},
    }


@pytest.fixture
def api_file(posts, tmp_path):
    """1 GB of lines, of which every other one is a retweet that holds its original."""
    records = [api_record(post) for post in posts.slice(0, 10_000).to_pylist()]
    for original, retweet in zip(records[::2], records[1::2], strict=False):
        retweet["retweeted_status"] = original
    lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()
    path = tmp_path / "stream.jsonl"
    with path.open("wb") as file:
        while file.tell() < JSON_BYTES:
            file.write(lines)
    yield path
    path.unlink()


def test_json_lines(api_file, race):
    def loads_loop():
        with api_file.open("rb") as lines:
            texts.extend(record.get("retweeted_status", record)["text"] for record in map(json.loads, lines))

    texts = []
    table = race(lambda: fastsum.read(api_file), rounds=3, json_loads=loads_loop)
    assert table["text"][: len(texts)].to_pylist() == texts


@pytest.fixture(params=["dump.jsonl", "dump.jsonl.gz"])
def dump(posts, tmp_path, request):
    """Different posts of about 5 kB, each a retweet that holds its original."""
    plain = tmp_path / "dump.jsonl"
    with plain.open("w") as file:
        for number, post in enumerate(posts.slice(0, DUMP_POSTS).to_pylist()):
            original = api_record(post | {"id": f"1{number:018}"})
            print(json.dumps(original | {"id_str": f"2{number:018}", "retweeted_status": original}), file=file)
    path = tmp_path / request.param
    if path != plain:
        with plain.open("rb") as lines, gzip.open(path, "wb", compresslevel=4) as packed:
            shutil.copyfileobj(lines, packed)
        plain.unlink()
    yield path
    path.unlink()


@pytest.mark.parametrize("job", ["read", "summarize", "subset and write"])
def test_raw_dump(dump, job, tmp_path, race):
    """The peer does much less: it only reads five fields."""

    def bare_read():
        return duckdb.read_json(str(dump), format="newline_delimited", columns=FIVE_FIELDS).to_arrow_table()

    jobs = {
        "read": lambda: fastsum.read(dump),
        "summarize": lambda: fastsum.summarize(dump),
        "subset and write": lambda: fastsum.subset(dump, ratio=0.02).write(tmp_path / "small.jsonl"),
    }
    assert len(bare_read()) == len(fastsum.read(dump))
    race(jobs[job], rounds=3, duckdb=bare_read)


def test_csv(posts, tmp_path, race):
    path = tmp_path / "posts.csv"
    pyarrow.csv.write_csv(posts, path)

    def bare_read():
        return duckdb.read_csv(str(path)).to_arrow_table()

    bare_read()
    assert len(race(lambda: fastsum.read(path), duckdb=bare_read)) == len(posts)
