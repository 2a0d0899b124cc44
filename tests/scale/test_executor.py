import gc
import logging
import multiprocessing
import os
import pickle
import zipfile
from concurrent.futures import Executor, Future, ProcessPoolExecutor

import pytest

import fastsum
from fastsum.corpus.index_file import IndexFile
from fastsum.methods import assign, subset
from fastsum.topic_model.settings import Settings


class Inline(Executor):
    """Runs each task twice, as a cluster does that has lost a worker, and notes the size of what comes back."""

    def __init__(self):
        self.sizes = []

    def submit(self, function, *arguments):
        future = Future()
        try:
            function(*arguments)
            self.sizes.append(len(result := pickle.dumps(function(*arguments))))
            future.set_result(pickle.loads(result))
        except fastsum.InputError as error:
            future.set_exception(error)
        return future


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    """So that a few posts are sampled and then counted, as millions are."""
    monkeypatch.setattr(Settings, "min_sample", 150)
    monkeypatch.setattr(Settings, "max_texts", 150)
    monkeypatch.setattr(subset, "MAX_HELD_POSTS", 200)
    monkeypatch.setattr(subset, "_BLOCKS_AT_ONCE", 1)
    monkeypatch.setattr(assign, "SAMPLE_POSTS", 100)


def answers(posts):
    topics = fastsum.topics(posts, 3)
    results = [
        topics,
        fastsum.summarize(posts, 3, about="-(is:retweet OR #transit OR 😷 OR from:user1)", since="5d", contrast=True),
        fastsum.subset(posts, k=8, where={"retweets": [0, 1]}),
        fastsum.summarize(posts, 2, about="-is:spam"),
        fastsum.subset(posts, k=4, where={"lang": "en"}),
        fastsum.timeline(posts, 2, every="1d"),
    ]
    return [[result.to_arrow() for result in results], topics.assign().tolist(), topics.over_time("day")]


def blocks(path):
    index = IndexFile.open(path)
    return {name: [block.checksum for block in index.stored(name)] for name in index.facts["columns"]}


@pytest.fixture(scope="module")
def on_threads():
    return {}


@pytest.fixture
def expected(dump, on_threads):
    if not on_threads:
        on_threads["answers"] = answers(fastsum.Corpus(dump))
    return on_threads["answers"]


def test_workers_write_the_same_index_and_say_the_same(dump, tmp_path, caplog):
    caplog.set_level(logging.INFO, "fastsum")
    alone, said = fastsum.Corpus.index(dump, tmp_path / "alone"), sorted(caplog.messages)
    caplog.clear()
    with fastsum.executor(Inline()):
        corpus = fastsum.Corpus.index(dump, tmp_path / "shared")
    assert sorted(caplog.messages) == said
    assert blocks(tmp_path / "shared") == blocks(tmp_path / "alone")
    assert (len(corpus), len(corpus.repeats.rows), corpus.names()) == (407, 10, alone.names())
    assert b"zebra" not in (tmp_path / "shared").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["alone", "shared"]


def test_a_process_pool_gives_the_answers_of_threads(dump, expected, tmp_path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool, fastsum.executor(pool):
        assert answers(fastsum.Corpus.index(dump, tmp_path / "index")) == expected


def test_files_get_a_temporary_index_that_no_result_needs(dump, expected, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with fastsum.executor(pool := Inline(), scratch):
        corpus = fastsum.Corpus(dump)
        reading = len(pool.sizes)
        assert answers(corpus) == expected
        picks = fastsum.subset(corpus, k=3)
    assert 0 < reading < len(pool.sizes)
    assert len(list(scratch.iterdir())) == 1
    copy, picks = pickle.loads(pickle.dumps([corpus, picks]))
    del corpus
    gc.collect()
    assert not list(scratch.iterdir())
    picks.write(tmp_path / "picks.jsonl")
    assert (len(copy), len(fastsum.read(tmp_path / "picks.jsonl"))) == (407, 3)


def test_an_archive_is_unpacked_by_the_caller(dump, tmp_path):
    with zipfile.ZipFile(tmp_path / "dump.zip", "w") as archive:
        archive.write(dump / "b.csv", "b.csv")
    with fastsum.executor(Inline()):
        assert fastsum.read(fastsum.Corpus(tmp_path / "dump.zip")) == fastsum.read(dump / "b.csv")


def test_posts_in_memory_stay_on_threads(posts):
    with fastsum.executor(pool := Inline()):
        assert len(fastsum.subset(posts, k=2, about="the")) == 2
    assert not pool.sizes


def test_a_workers_refusal_reaches_the_caller(dump, posts, tmp_path):
    corpus = fastsum.Corpus.index(posts, tmp_path / "index")
    fastsum.Corpus.index(posts[:100], tmp_path / "index")
    with fastsum.executor(Inline(), tmp_path):
        with pytest.raises(fastsum.InputError, match="has changed since it was loaded"):
            fastsum.subset(corpus, k=2)
        with pytest.raises(fastsum.InputError, match="no column 'nope'"):
            fastsum.Corpus(dump / "b.csv", user="nope")
        with pytest.raises(fastsum.InputError, match="is an input"):
            fastsum.Corpus.index(dump, dump / "b.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["index"]


@pytest.mark.parametrize(("arguments", "cause"), [((4,), "not a int"), ((Inline(), "no/such"), "no folder")])
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(fastsum.InputError, match=cause), fastsum.executor(*arguments):
        pass


class Killing(Executor):
    """Kills one of the cluster's workers at some tasks. Its nanny starts another."""

    def __init__(self, client, at):
        self._pool, self._client, self._at, self.tasks, self.killed = client.get_executor(), client, at, 0, []

    def submit(self, function, *arguments):
        future, self.tasks = self._pool.submit(function, *arguments), self.tasks + 1
        if self.tasks == self._at:
            self.killed.append(min(self._client.run(os.getpid).values()))
            os.kill(self.killed[-1], 9)
        return future


@pytest.mark.compiled
def test_a_dask_cluster_that_loses_a_worker_gives_the_answers_of_threads(dump, expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    quiet["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, local_directory=tmp_path, **quiet) as cluster,
        distributed.Client(cluster) as client,
        fastsum.executor(pool := Killing(client, at=8)),
    ):
        assert answers(fastsum.Corpus.index(dump, tmp_path / "index")) == expected
        assert len(pool.killed) == 1
        assert pool.killed[0] not in client.run(os.getpid).values()
