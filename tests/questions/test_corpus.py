import copy
import gc
import json
import logging
import os
import pickle
import re
import weakref

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.corpus import hashing
from fastsum.corpus.scope import Scope
from fastsum.io.notices import ROUNDED_ID
from fastsum.text.tokenizer import Tokenizer


def write_lines(path, records):
    with path.open("a") as file:
        file.writelines(json.dumps(record, default=str) + "\n" for record in records)
    return path


@pytest.fixture
def path(posts, tmp_path):
    return write_lines(tmp_path / "posts.jsonl", posts.to_pylist())


def answers(posts):
    word = "bus OR water OR the"
    narrowed = fastsum.summarize(posts, 3, about=word, where={"lang": ["en", None]}, since="5d")
    groups = fastsum.subset(posts, k=2, by="lang", method="e-model", weights="followers")
    assert 0 < narrowed.total < 150
    return narrowed.to_arrow(), narrowed.total, {key: group.rows.tolist() for key, group in groups.items()}


def test_the_same_posts_give_the_same_result_from_anywhere(posts, path, tmp_path):
    pq.write_table(posts, parquet := tmp_path / "posts.parquet", row_group_size=70)
    pyarrow.csv.write_csv(posts, csv := tmp_path / "posts.csv")
    fastsum.Corpus(path).save(saved := tmp_path / "saved.index")
    fastsum.Corpus.index(parquet, built := tmp_path / "built.index")
    corpora = [fastsum.Corpus(posts), fastsum.Corpus.load(saved), pickle.loads(pickle.dumps(fastsum.Corpus(parquet)))]
    expected = answers(posts)
    for source in (path, csv, parquet, posts.to_pandas(), *corpora, built, str(saved)):
        assert answers(source) == expected


def test_a_retweet_is_one_in_any_format(tmp_path):
    original = {"id_str": "1", "text": "The ferry is late", "user": {"screen_name": "harbour"}}
    retweet = {"id_str": "2", "text": "RT @harbour: The ferry is late", "user": {"screen_name": "ann"}}
    path = write_lines(tmp_path / "api.jsonl", [original, retweet | {"retweeted_status": original}])
    table = {"text": [original["text"], retweet["text"]]}
    for posts in (path, table, fastsum.Corpus.index(path, tmp_path / "api.index")):
        for about in ("is:retweet", "@harbour", "retweets_of:harbour"):
            assert fastsum.summarize(posts, about=about).rows.tolist() == [1]


@pytest.mark.parametrize("kind", ["memory", "index", "path"])
def test_every_function_takes_a_corpus_whose_input_is_gone(posts, path, tmp_path, kind):
    corpus = fastsum.Corpus(path)
    corpus.save(index := tmp_path / "posts.index")
    corpus = {"memory": corpus, "index": fastsum.Corpus.load(index), "path": index}[kind]
    path.unlink()
    assert fastsum.read(corpus) == fastsum.read(posts)
    assert fastsum.summarize(corpus, 3).texts == fastsum.summarize(posts, 3).texts
    assert (fastsum.social_scores(corpus) == fastsum.social_scores(posts)).all()
    for _ in range(2):
        (matrix, words), (expected, expected_words) = fastsum.vectorize(corpus), fastsum.vectorize(posts)
        assert words == expected_words
        assert (matrix != expected).nnz == 0
    assert fastsum.timeline(corpus).to_arrow() == fastsum.timeline(posts).to_arrow()
    assert len(fastsum.Stream().update(corpus)) == len(posts)


def test_a_question_does_not_tokenize_the_posts_again(posts, monkeypatch):
    corpus = fastsum.Corpus(posts)
    monkeypatch.setattr(Tokenizer, "encode_all", None)
    assert len(fastsum.summarize(corpus, 2, since="3d", timezone="Asia/Tokyo")) == 2


def test_read_options_come_too_late_but_for_the_time_zone(posts, tmp_path):
    corpus = fastsum.Corpus(posts, timezone="Asia/Tokyo")
    corpus.save(index := tmp_path / "posts.index")
    for source in (corpus, index):
        for function in (fastsum.summarize, fastsum.read, fastsum.Corpus):
            with pytest.raises(fastsum.InputError, match=r"read already, so time_format= \(--time-format\)"):
                function(source, time_format="%d")
        with pytest.raises(fastsum.InputError, match="unknown timezone"):
            fastsum.summarize(source, timezone="Mars/Olympus")
        assert str(fastsum.summarize(source, 1, since="1d", timezone="Europe/Paris").since.tzinfo) == "Europe/Paris"
        assert str(fastsum.summarize(source, 1, since="1d", text=None).since.tzinfo) == "Asia/Tokyo"
    of = fastsum.Corpus
    assert str(of(of(of(posts), timezone="Asia/Tokyo")).timezone) == "Asia/Tokyo"


def test_times_that_could_not_be_read_are_still_refused_from_an_index(tmp_path):
    table = {"text": ["red bus", "blue tram"], "created_at": ["01/02/2020", "03/04/2020"]}
    for corpus in (fastsum.Corpus(table), fastsum.Corpus.index(table, tmp_path / "posts.index")):
        assert len(fastsum.summarize(corpus)) == 2
        with pytest.raises(fastsum.InputError, match=r"time.format"):
            fastsum.summarize(corpus, since="1d")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (os.remove, "is gone"),
        (lambda path: path.write_text(path.read_text().replace('"fr"', '"de"')), "has changed"),
    ],
)
def test_own_columns_and_records_need_the_input_as_it_was(path, tmp_path, spoil, cause):
    os.utime(path, (1, 1))
    corpora = fastsum.Corpus(path), fastsum.Corpus.index(path, tmp_path / "posts.index")
    picks = [fastsum.subset(corpus, k=3, where={"lang": "fr"}, method="e-model") for corpus in corpora]
    picks.append(pickle.loads(pickle.dumps(fastsum.subset(path, k=3, where={"lang": "fr"}, method="e-model"))))
    for subset in picks:
        subset.write(out := tmp_path / "out.jsonl")
        assert out.read_text().splitlines() == [path.read_text().splitlines()[row] for row in sorted(subset.rows)]
    spoil(path)
    for corpus in corpora:
        assert len(fastsum.summarize(corpus, 1, by="day", weights="followers")) > 1
        for options in ({"by": "lang"}, {"weights": "lang"}, {"where": {"lang": "fr"}}):
            with pytest.raises(fastsum.InputError, match=f"posts.jsonl {cause}"):
                fastsum.summarize(corpus, **options)
    for subset in picks:
        with pytest.raises(fastsum.InputError, match=f"posts.jsonl {cause}"):
            subset.write(out)


def test_an_index_finds_an_input_that_moved_along_with_it(posts, tmp_path):
    (old := tmp_path / "old").mkdir()
    pq.write_table(posts, old / "posts.parquet")
    fastsum.Corpus.index(old / "posts.parquet", old / "posts.index")
    new = old.rename(tmp_path / "new")
    assert fastsum.summarize(new / "posts.index", 1, where={"lang": "fr"}).total == 50


def test_a_result_writes_while_a_collector_appends_but_not_after_a_rewrite(path, tmp_path):
    subset = fastsum.subset(path, k=3, method="e-model")
    lines = write_lines(path, [{"text": "one more"}]).read_text().splitlines()
    subset.write(out := tmp_path / "out.jsonl")
    assert out.read_text().splitlines() == [lines[row] for row in sorted(subset.rows)]
    path.write_text("\n".join(lines[::-1] * 2))
    with pytest.raises(fastsum.InputError, match="has changed"):
        subset.write(out)


@pytest.mark.parametrize("keep", [copy.copy, lambda result: pickle.loads(pickle.dumps(result))])
def test_a_deletion_that_is_appended_holds_for_what_is_written(tmp_path, keep):
    posts = [{"id_str": str(id), "text": f"Bus {id} is late", "user": {"screen_name": "ann"}} for id in range(1, 4)]
    subset = keep(fastsum.subset(path := write_lines(tmp_path / "api.jsonl", posts), 1, method="random"))
    write_lines(path, [{"delete": {"status": {"id_str": "1"}}}, posts[0] | {"id_str": "4"}])
    subset.write(tmp_path / "out.jsonl")
    assert fastsum.read(tmp_path / "out.jsonl")["id"].to_pylist() == ["2", "3"]


def test_a_private_row_of_a_frame_counts_nowhere_and_is_not_indexed(tmp_path):
    account = {"acct": "ann"}
    posts = [
        {"id": str(id), "content": f"<p>{text}</p>", "visibility": visibility, "account": account}
        for id, (text, visibility) in enumerate([("my secret", "direct"), ("red bus", "public")])
    ]
    fastsum.Corpus(posts).save(index := tmp_path / "posts.index")
    assert b"secret" not in index.read_bytes()
    for source in (posts, fastsum.Corpus(posts), index):
        subset = fastsum.subset(source, 1.0, about="-tram")
        assert (subset.rows.tolist(), subset.total, len(fastsum.read(source))) == ([1], 1, 1)


def test_a_result_holds_only_the_way_back_and_takes_it_quietly(path, tmp_path, caplog):
    with path.open("a") as file:
        file.write("{broken\n")
    corpus = fastsum.Corpus(path, timezone="Asia/Tokyo")
    summary, source = fastsum.summarize(corpus, 2), weakref.ref(corpus.shards[0])
    expected = summary.to_arrow().select(fastsum.io.COLUMNS)
    del corpus
    gc.collect()
    assert source() is None
    caplog.clear()
    with caplog.at_level(logging.INFO, "fastsum"):
        summary.write(tmp_path / "out.csv")
        again = fastsum.Corpus.reopen(pickle.loads(pickle.dumps(summary))._origin)
        assert (again.take(summary.rows), str(again.timezone)) == (expected, "Asia/Tokyo")
    assert caplog.messages == []


def test_a_frame_is_kept_but_never_pickled(posts, tmp_path):
    secret = posts.append_column("secret", [["hunter2"] * len(posts)])
    corpus = fastsum.Corpus(secret)
    summary = fastsum.summarize(copy.deepcopy(corpus), 2)
    summary.write(out := tmp_path / "out.csv")
    assert "hunter2" in out.read_text()
    assert b"hunter2" not in pickle.dumps([summary, corpus])
    with pytest.raises(fastsum.InputError, match="table in memory"):
        pickle.loads(pickle.dumps(summary)).write(out)
    with pytest.raises(fastsum.InputError, match="table in memory"):
        fastsum.summarize(pickle.loads(pickle.dumps(corpus)), by="secret")


def test_a_loaded_index_pickles_as_its_path(posts, tmp_path):
    corpus = fastsum.Corpus.index(posts, index := tmp_path / "posts.index")
    data, summary = pickle.dumps(corpus), pickle.dumps(fastsum.summarize(corpus, 2))
    assert len(data) < 300 + len(str(index))
    assert (
        fastsum.read(pickle.loads(data))
        == fastsum.read(fastsum.Corpus.reopen(pickle.loads(summary)._origin))
        == fastsum.read(posts)
    )
    fastsum.Corpus(posts.slice(1)).save(index)
    with pytest.raises(fastsum.InputError, match=r"index .* has changed"):
        pickle.loads(data)
    assert fastsum.read(corpus) == fastsum.read(posts)


@pytest.mark.parametrize("rows", [[], [199], [5, 5, 150, 47, 48, 0], list(range(200))], ids=len)
def test_an_index_gives_any_rows(posts, tmp_path, rows):
    memory, index = fastsum.Corpus(posts), fastsum.Corpus.index(posts, tmp_path / "posts.index")
    rows = np.array(rows, np.int64)
    assert index.take(rows) == memory.take(rows) == fastsum.read(posts).take(rows)
    assert index.words == memory.words
    for ours, theirs in zip(
        [*index.tokens(rows), *index.tokens()], [*memory.tokens(rows), *memory.tokens()], strict=True
    ):
        assert ours.tolist() == theirs.tolist()
    scope = Scope(index, np.unique(rows))
    assert [row for own in scope.map(lambda shard, own: own + shard.start) for row in own] == sorted(set(rows))
    assert scope.hashes().tolist() == Scope(memory, scope.rows).hashes().tolist()
    for outside in (-1, 200):
        for function in (index.take, index.tokens, memory.take, memory.tokens):
            with pytest.raises(fastsum.InputError, match="rows must be"):
                function(np.array([outside]))


@pytest.mark.parametrize("at_once", [1 << 24, 30])
def test_overlapping_dumps_count_once(posts, tmp_path, monkeypatch, at_once):
    monkeypatch.setattr(hashing, "HASHES_AT_ONCE", at_once)
    both = pa.concat_tables([posts.slice(0, 120), posts.slice(100)])
    for corpus in (fastsum.Corpus(both), fastsum.Corpus.index(both, tmp_path / "posts.index")):
        assert corpus.repeats.rows.tolist() == list(range(120, 140))
        assert fastsum.summarize(corpus, 1, where={"retweeted": None}).total == (
            fastsum.summarize(posts, 1, about="-is:retweet").total
        )


IDS = [None, "1", "2", "5.7E+17", "570000000000000000", "00000000"]


@given(st.lists(st.tuples(*map(st.sampled_from, [IDS, ["bus", "tram", "Tram"], [None, "ann", "bob"]]))))
def test_a_repeat_has_an_earlier_rows_id_and_text_and_if_the_id_is_rounded_its_user(posts):
    keys = [post if re.search(ROUNDED_ID, post[0] or "") else post[:2] for post in posts]
    table = pa.table([pa.array([post[at] for post in posts], pa.string()) for at in range(3)], ["id", "text", "user"])
    expected = [(row, keys.index(key)) for row, key in enumerate(keys) if key[0] and key in keys[:row]]
    assert list(zip(*fastsum.Corpus(table).repeats, strict=True)) == expected


def test_a_corpus_outlives_an_arrow_file_that_is_overwritten(posts, tmp_path):
    with pa.ipc.new_file(path := tmp_path / "posts.arrow", posts.schema) as writer:
        writer.write_table(posts)
    corpus = fastsum.Corpus(path)
    os.truncate(path, 0)
    assert fastsum.read(corpus) == fastsum.read(posts)
