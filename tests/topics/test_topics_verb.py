"""`fastsum.topics` and its command."""

import csv
import io
import json
import pickle
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.cli import run

SIZES = [80, 60, 40, 20]


@pytest.fixture(scope="module")
def posts(town):
    return town(200)


@pytest.fixture(scope="module")
def topics(posts):
    return fastsum.topics(posts, k=4)


def test_the_table_has_each_topic_s_size_words_and_best_post(posts, topics):
    table = topics.to_arrow()
    assert table.column_names == [
        "topic",
        "count",
        "words",
        "text",
        "row",
        "remark",
        "name",
        "search",
        "matches",
        "subjects",
        "suggestions",
    ]
    assert (table["topic"].to_pylist(), table["count"].to_pylist()) == ([0, 1, 2, 3], SIZES)
    assert table["text"] == posts["text"].take(table["row"])
    assert topics.assign()[table["row"]].tolist() == [0, 1, 2, 3]
    for topic, words in enumerate(topics.words):
        others = " ".join(posts["text"].filter(topics.assign() != topic).to_pylist())
        assert words
        assert not any(word in others for word in words)


def test_the_number_of_topics_follows_the_posts(town):
    assert fastsum.topics(town(400)).counts.tolist() == [160, 120, 80, 40]


def test_new_posts_get_the_topics_of_old_ones(topics, posts):
    new = ["Two MATCHES today", "Fresh bread from the oven", "zebra quartz", None]
    assert topics.assign(new).tolist() == [2, -1, -1, -1]
    assert topics.assign(new, nearest=True).tolist() == [2, 1, -1, -1]
    assert topics.assign(posts).tolist() == topics.assign().tolist()


def test_counts_over_time_are_in_the_posts_zone(posts, topics):
    hours = topics.over_time("hour").to_pylist()
    assert [row["count"] for row in hours if row["topic"] == 3] == [0, 0, 0, 20]
    assert sum(row["count"] for row in hours) == 200
    days = fastsum.topics(posts, k=4, timezone="America/Noronha").over_time("day")  # two hours behind
    totals = days.group_by("time").aggregate([("count", "sum")]).sort_by("time").to_pylist()
    assert [tuple(row.values()) for row in totals] == [(date(2024, 3, 3), 120), (date(2024, 3, 4), 80)]


def test_a_trend_is_printed(topics):
    line = next(line for line in repr(topics).splitlines() if line.startswith("3 "))
    assert " " * 19 + "▂██  library" in line


def test_a_topic_has_its_own_summary_and_subtopics(posts):
    topics = fastsum.topics(posts, k=1)
    summary = topics.summary(0, k=3)
    assert (summary.total, topics.zoom(0).counts.tolist()) == (200, SIZES)
    assert fastsum.topics(posts).summary(1, k=3).total == 60


def test_a_group_is_printed_as_its_subjects_and_its_search_joins_theirs(posts):
    topics = fastsum.topics(posts, k=2)
    for topic in topics.to_arrow().to_pylist():
        assert topic["search"] == " OR ".join(subject["search"] for subject in topic["subjects"])
        assert fastsum.summarize(posts, about=topic["search"]).total == topic["matches"]
        assert topic["matches"] == sum(subject["matches"] for subject in topic["subjects"])
        assert (topic["text"][:40] in repr(topics)) == (len(topic["subjects"]) == 1)
    assert repr(topics).count("Search: ") == 4
    assert fastsum.topics(posts, k=9).notes == ["Only 4 subjects can be told apart in these posts."]


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "out.jsonl"])
def test_every_record_is_written_with_its_topic(posts, name, tmp_path):
    pq.write_table(posts.append_column("topic", pa.array(["mine"] * 200)), tmp_path / "in.parquet")
    topics = fastsum.topics(tmp_path / "in.parquet", k=4, since="150m")
    topics.write(tmp_path / name)
    corpus = fastsum.Corpus(tmp_path / name)
    assert corpus.column("fastsum_topic").to_pylist() == topics.assign().tolist()
    assert (set(corpus.column("topic").to_pylist()), corpus.column("subject")) == ({"mine"}, posts["subject"])


def test_an_encoder_groups_a_sample_and_the_words_label_the_rest(town, monkeypatch):
    def encoder(texts):
        seen.extend(texts)
        return [
            [subject[text] in ("ferry", "match"), subject[text] in ("bakery", "library")] for text in texts
        ] * np.ones(2)

    monkeypatch.setattr("fastsum.methods.survey._MIN_ENCODED", 1)
    posts, seen = town(300), []
    subject = dict(zip(posts["text"].to_pylist(), posts["subject"].to_pylist(), strict=True))
    topics = fastsum.topics(posts, k=2, encoder=encoder)
    assert (topics.counts.tolist(), len(seen)) == ([180, 120], 200)
    assert pickle.loads(pickle.dumps(topics)).words == topics.words


def test_topics_outlive_their_file(posts, tmp_path):
    pq.write_table(posts, path := tmp_path / "posts.parquet")
    topics = fastsum.topics(path, k=4)
    data = pickle.dumps(topics)
    assert pickle.loads(data).summary(0, k=2).texts == topics.summary(0, k=2).texts
    path.unlink()
    copy = pickle.loads(data)
    assert (repr(copy), copy.over_time()) == (repr(topics), topics.over_time())
    assert copy.assign(["fog on the ferry"]).tolist() == [0]
    assert sum(text.encode() in data for text in posts["text"].to_pylist()) == 4
    with pytest.raises(fastsum.InputError, match=r"posts\.parquet"):
        copy.zoom(0)


@pytest.mark.parametrize("texts", [[], [None, "of the"], ["fire"], ["fire"] * 30, [f"a{n}x b{n}y" for n in range(40)]])
def test_few_or_no_words(texts):
    topics = fastsum.topics(texts)
    assert topics.counts.sum() + topics.unassigned == len(texts) == len(topics.assign())
    assert bool(topics.notes) == (len(topics) == 0)
    assert topics.assign(["unheard of"]).tolist() == [-1]
    assert f"{len(topics)} topic" in repr(topics)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda posts, _: fastsum.topics(posts, k=501), "at most 500"),
        (lambda posts, _: fastsum.topics(posts, encoder="MiniLM"), "function"),
        (lambda posts, _: fastsum.topics(posts, encoder=lambda texts: [1.0]), "row of finite numbers"),
        (lambda posts, _: fastsum.topics(posts["text"], k=2).over_time(), "needs times"),
        (lambda _, topics: topics.over_time("decade"), "one of hour"),
        (lambda _, topics: topics.zoom(4), "no topic 4"),
    ],
)
def test_refusals(posts, topics, ask, cause):
    with pytest.raises(fastsum.InputError, match=cause):
        ask(posts, topics)


def test_the_command(posts, tmp_path, capfd):
    def output(*arguments):
        assert run(["topics", str(tmp_path / "in.parquet"), "-k", "4", *arguments]) == 0
        return capfd.readouterr().out

    pq.write_table(posts, tmp_path / "in.parquet")
    assert output("-o", str(tmp_path / "out.parquet")).startswith("4 topics in 200 posts")
    assert np.bincount(pq.read_table(tmp_path / "out.parquet")["topic"]).tolist() == SIZES
    assert [topic["count"] for topic in json.loads(output("--format", "json"))] == SIZES
    assert [
        int(row["count"]) for row in csv.DictReader(io.StringIO(output("--over-time", "week", "--format", "csv")))
    ] == SIZES
    assert " in 80 posts on " in output("--zoom", "0")
    assert run(["topics", str(tmp_path / "in.parquet"), "-o", str(tmp_path / "in.parquet")]) == 1
