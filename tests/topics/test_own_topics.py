"""Topics that a user owns: their file, their counts and trends, and what they miss."""

import pickle
import re
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.cli import run

FILE = Path(__file__).with_name("version-1.toml")
POSTS = pa.table(
    {
        "text": ["the ferry is late", "no bus to the ferry", "a new tram", "fine weather", "the night boat", "a bus"],
        "created_at": [*(datetime(2020, month, 5, tzinfo=UTC) for month in (1, 2, 3, 3, 8)), None],
        "kind": ["b", "b", "b", "a", "c", "c"],
    }
)
TOPIC = "[[topic]]\nname = 'A'\nsearch = 'ferry'\n"


@pytest.fixture(scope="module")
def city():
    return fastsum.Corpus(fastsum.datasets.generate(5000))


def test_a_file_of_version_1_counts_and_labels_without_a_fit(monkeypatch, tmp_path):
    monkeypatch.setattr("fastsum.methods.survey.fit_subjects", None)
    topics = pickle.loads(pickle.dumps(fastsum.topics(POSTS, using=FILE)))
    assert topics.names == ["Ferries", "Nobody's", "Buses"]
    assert topics.matches.tolist() == [3, 0, 3]
    assert topics.counts.tolist() == [3, 0, 2]
    assert topics.assign().tolist() == [0, 0, 2, -1, 0, 2]
    assert topics.assign(["a tram", "a unicorn", "rain"]).tolist() == [2, 1, -1]
    assert [text is None for text in topics.to_arrow()["text"].to_pylist()] == [False, True, False]
    assert topics.notes == ['No post matches "Nobody\'s".']
    assert "Nobody's" in repr(topics)
    fastsum.topics(POSTS, using=FILE).write(tmp_path / "labelled.parquet")
    names = pq.read_table(tmp_path / "labelled.parquet")["topic_name"].to_pylist()
    assert names == ["Ferries", "Ferries", "Buses", None, "Ferries", "Buses"]


def test_a_trend_counts_a_post_for_each_topic_that_finds_it(caplog):
    rows = fastsum.topics(POSTS, using=FILE).over_time("quarter").to_pylist()
    buses = [(row["count"], row["matches"], row["total"], row["share"]) for row in rows if row["name"] == "Buses"]
    assert buses == [(1, 2, 4, 0.5), (0, 0, 0, None), (0, 0, 1, 0)]
    assert "1 post without a time" in caplog.text


@pytest.mark.parametrize("posts", [[], ["", "!"], ["rain"]])
def test_topics_that_find_nothing_are_still_listed(posts):
    topics = fastsum.topics(posts, using=FILE)
    assert topics.to_arrow()["matches"].to_pylist() == [0, 0, 0]
    assert "Buses" in repr(topics)


def test_saved_topics_give_the_same_counts_and_labels(city, tmp_path):
    fitted = fastsum.topics(city, about="-is:retweet")
    fitted.save(tmp_path / "topics.toml")
    again = fastsum.topics(city, about="-is:retweet", using=tmp_path / "topics.toml")
    matches = dict(zip(fitted.names, fitted.matches, strict=True))
    assert len(again) > 5
    assert again.matches.tolist() == [matches[name] for name in again.names]


def test_any_name_and_search_survive_the_file(tmp_path):
    own = {"it's": '"night boat"', "'''\n\\\x7f\"": "ferry\nOR bus", "é 😀'": "tram"}
    fastsum.topics(POSTS, using=own).save(tmp_path / "own.toml")
    again = fastsum.topics(POSTS, using=tmp_path / "own.toml")
    assert dict(zip(again.names, again.searches, strict=True)) == own


def test_a_file_from_notepad_without_a_version_is_read(tmp_path):
    (tmp_path / "own.toml").write_bytes(TOPIC.replace("\n", "\r\n").encode("utf-8-sig"))
    assert fastsum.topics(POSTS, using=tmp_path / "own.toml").matches.tolist() == [2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"# new\nversion = 2\n{TOPIC}", "line 2: this fastsum reads version 1"),
        (TOPIC + TOPIC, "line 5: two topics are called 'A'"),
        (TOPIC + "[[topic]]\nname = 'B'\n", "line 4: this topic has no search"),
        (TOPIC + "[[topic]]\nname = 'B'\nserach = 'bus'", "line 6: a topic has a name and a search, and no 'serach'"),
        (TOPIC + "[[topic]]\nsearch = '''\nbus or\ntram'''\nname = 'B'", "line 5: in the topic 'B', cannot search"),
        (TOPIC + "[[topic]]\nname = 'B'\nsearch = 'from:ann'\n", "line 6: in the topic 'B', cannot search"),
        (TOPIC + "[[topic]]\nname = 7\nsearch = 'bus'\n", "line 5: a name must be a text"),
        (TOPIC + "[[topic]]\nname = 'B'\nsearch = ['bus']\n", "line 6: the search of 'B' must be a text"),
        (TOPIC + "[[topic]]\nname = “B”\n", "line 5: this is not TOML"),
        (TOPIC + "name = 'B'\n", "line 4: this is not TOML"),
        (TOPIC + "[[topics]]\n", "line 4: 'topics' is unknown"),
        ("\n[topic]\nname = 'A'\n", "line 2: topic needs two brackets"),
        (TOPIC + "# \udce9", "line 4: a topics file must be text that is saved as UTF-8"),
        ("# nothing\n", "has no topics"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "own.toml").write_bytes(text.encode(errors="surrogateescape"))
    with pytest.raises(fastsum.InputError, match=re.escape(message)):
        fastsum.topics(POSTS, using=tmp_path / "own.toml")


def test_options_that_need_a_fit_are_refused():
    with pytest.raises(fastsum.InputError, match="so k has no use"):
        fastsum.topics(POSTS, 3, using=FILE)
    with pytest.raises(fastsum.InputError, match="so method has no use"):
        fastsum.summarize(POSTS, using=FILE, method="random")
    with pytest.raises(fastsum.InputError, match="nearest needs fitted topics"):
        fastsum.topics(POSTS, using=FILE).assign(nearest=True)


def test_what_the_list_misses_is_only_of_the_posts_that_were_asked_about():
    topics = fastsum.topics(POSTS, using={"Ferries": "ferry"}, where={"kind": "b"})
    assert topics.summary(-1).texts == ["a new tram"]


def test_a_search_is_offered_the_words_that_it_lacks():
    others = [f"rain number{at} again" for at in range(200)]
    both = [f"ukraine kyiv item{at}" for at in range(20)]
    topics = fastsum.topics([*others, *both, "ukraine rain", "kyiv today", "kyiv at night"], using={"War": "ukraine"})
    assert topics.to_arrow()["suggestions"].to_pylist() == [[{"search": "kyiv", "adds": 2}]]
    assert "It lacks: kyiv (+2)" in repr(topics)


def test_summaries_streams_and_reports_take_the_same_topics():
    stream = fastsum.Stream()
    stream.update(POSTS[:5])
    for summary in fastsum.summarize(POSTS[:5], using=FILE), stream.summary(using=FILE):
        assert summary.names == ["Ferries", "Buses"]
        assert summary.matches.tolist() == [3, 2]
    many = {f"Name {number}": "ferry OR tram" for number in range(12)}
    assert "Name 11" in fastsum.report.render(POSTS, using=many)
    assert "Ferries" in fastsum.report.render(stream, using=FILE)


def test_groups_come_largest_first_and_periods_in_order():
    assert list(fastsum.summarize(POSTS, by="kind")) == ["b", "c", "a"]
    assert [key and key.month for key in fastsum.summarize(POSTS, by="month")] == [1, 2, 3, 8, None]


def test_the_command_prints_a_table_and_never_saves_over_edits(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pq.write_table(POSTS, "posts.parquet")
    assert run(["topics", "posts.parquet", "--using", str(FILE), "--over-time", "quarter", "--save", "a.toml"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["topic", "2020", "Q1", "2020", "Q2", "2020", "Q3"] in rows
    assert ["Buses", "50%", "-", "0.0%"] in rows
    assert run(["topics", "posts.parquet", "--save", "a.toml"]) == 1
    assert "is there already" in capsys.readouterr().err
    assert run(["topics", "posts.parquet", "--using", "a.toml"]) == 0
    assert "fine weather" in capsys.readouterr().out


def test_a_stream_estimates_the_same_search_alike():
    stream = fastsum.Stream()
    stream.update(fastsum.datasets.generate(10_000))
    summary = stream.summary(using={"First": "ferry", "Second": "ferry"})
    assert summary.estimated
    assert summary.matches[0] == summary.matches[1] > 0
