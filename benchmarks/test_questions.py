"""Questions put to a corpus, beside a summary of its file, and its searches beside a scan of the texts by Polars."""

import json
import shutil
from itertools import count

import polars as pl
import pytest

import fastsum
from benchmarks.conftest import seconds
from fastsum.api.narrowing import narrow


@pytest.fixture(scope="session", params=["memory", "index"])
def corpus(request, posts_file, index_file):
    return fastsum.Corpus(posts_file) if request.param == "memory" else fastsum.Corpus.load(index_file)


@pytest.fixture(scope="session")
def file_seconds(posts_file):
    return min(seconds(lambda: fastsum.summarize(posts_file).to_arrow()) for _ in range(3))


@pytest.fixture(params=["word", "either", "phrase", "hashtag", "where", "since"])
def question(request, words, posts):
    common, rare = words
    return {
        "word": {"about": rare},
        "either": {"about": f"{common} OR {rare} -is:retweet"},
        "phrase": {"about": f'"the {common}"'},
        "hashtag": {"about": f"#{common}"},
        "where": {"where": {"user": posts["user"][0].as_py()}},
        "since": {"since": "2d"},
    }[request.param]


def test_narrowing(race, corpus, question):
    assert len(race(lambda: narrow(corpus, **question))) <= len(corpus)


def test_question(race, corpus, question, file_seconds):
    summary = race(lambda: fastsum.summarize(corpus, **question).to_arrow(), summary_of_the_file=file_seconds)
    assert len(summary) <= 10


def test_search(race, corpus, posts, words):
    texts, pattern = pl.from_arrow(posts["text"]), rf"(?i)\b({'|'.join(words)})\b"
    assert race(lambda: narrow(corpus, about=" OR ".join(words)), polars=lambda: texts.str.contains(pattern).sum())


def test_first_question_to_an_index(race, index_file, words, file_seconds):
    assert race(lambda: fastsum.summarize(index_file, about=words[1]).to_arrow(), summary_of_the_file=file_seconds)


def test_load(race, index_file):
    assert race(lambda: fastsum.Corpus.load(index_file))


def test_index(race, posts_file, tmp_path):
    assert race(lambda: fastsum.Corpus.index(posts_file, tmp_path / "posts.index"), rounds=2)


@pytest.mark.parametrize("deletions", [0, 1])
def test_add_to_an_index(race, index_file, posts, posts_file, tmp_path, deletions):
    """A thousand new posts, and perhaps the deletion of an old one, beside making the whole index again."""

    def add():
        turn = next(turns)
        records = [{"id_str": f"new-{turn}-{number}", "text": text} for number, text in enumerate(texts)]
        records += [{"delete": {"status": {"id_str": posts["id"][turn].as_py()}}}] * deletions
        (new := tmp_path / f"{turn}.jsonl").write_text("\n".join(map(json.dumps, records)))
        return fastsum.Corpus.index(new, path, add=True)

    path, turns, texts = shutil.copy(index_file, tmp_path), count(), posts["text"][:1000].to_pylist()
    assert len(race(add, making_it_again=lambda: fastsum.Corpus.index(posts_file, tmp_path / "again"))) > len(posts)
