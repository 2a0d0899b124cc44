"""What is worked out piece by piece equals what is worked out at once."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum._util.arrays import even_rows, read_only
from fastsum._util.cores import cpu_quota
from fastsum.corpus import hashing, row_set, sample, shard
from fastsum.corpus.row_set import RowSet
from fastsum.corpus.scope import Scope
from fastsum.events import replay
from fastsum.events.counting import DatedPosts
from fastsum.events.volumes import SIZES, newest_of
from fastsum.methods import assign, pool
from fastsum.results.labels import Labels

V1 = {
    "proc/self/cgroup": "4:memory:/a\n2:cpu,cpuacct:/docker/x\n",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100",
}
V2 = {"proc/self/cgroup": "0::/pod/job\n", "sys/fs/cgroup/pod/job/cpu.max": "max 100000\n"}


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, None),
        ({**V1, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, None),
        ({**V1, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "250\n"}, 3),
        (V2, None),
        ({**V2, "sys/fs/cgroup/pod/cpu.max": "50000 100000\n", "sys/fs/cgroup/cpu.max": "400000 100000\n"}, 1),
    ],
)
def test_a_containers_quota_is_found(tmp_path, files, cores):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cpu_quota(tmp_path) == cores


def test_the_quota_limits_threads_unless_they_are_asked_for(monkeypatch):
    from fastsum._util.parallel import thread_count

    monkeypatch.setattr("fastsum._util.cores.cpu_quota", lambda: 1)
    assert thread_count() == 1
    with fastsum.threads(3):
        assert thread_count() == 3


@given(st.integers(0, 300), st.integers(1, 60), st.integers(0, 300), st.integers(0, 300))
def test_even_rows_of_a_range(total, most, a, b):
    start, stop = sorted([min(a, total), min(b, total)])
    assert even_rows(total, most, start, stop).tolist() == [r for r in even_rows(total, most) if start <= r < stop]


@given(st.lists(st.integers(0, 9)), st.integers(0, 9), st.integers(0, 9))
def test_keep_hashes(hashes, low, high):
    kept = np.empty(len(hashes) + 1, np.int64)
    size = hashing.keep_hashes(read_only(np.array(hashes, np.int64)), low, high, kept)
    assert kept[:size].tolist() == [value for value in hashes if low <= value <= high]


@given(st.sets(st.integers(0, 149)), st.lists(st.integers(0, 1000)))
def test_a_row_set_is_its_rows(left_out, places):
    corpus = fastsum.Corpus([""] * 150)
    rows = np.setdiff1d(np.arange(150), list(left_out))
    own = RowSet.of(corpus.shards, None).without(np.array(sorted(left_out), np.int64))
    places = np.array(places, np.int64) % len(rows)
    assert (own.rows().tolist(), own.rows_at(places).tolist()) == (rows.tolist(), rows[places].tolist())
    assert Labels.of(Scope(corpus, own), rows).by_row().tolist() == [-1 if r in left_out else r for r in range(150)]


@pytest.mark.parametrize("weighted", [False, True])
def test_a_sample_does_not_depend_on_the_pieces(posts, monkeypatch, weighted):
    def drawn(groups):
        weights = np.arange(len(posts)) % 7.0 if weighted else None
        found = sample.draw_samples(Scope(fastsum.Corpus(posts)), groups, 40, preference=weights)[0]
        return [column.tolist() for column in found[:9]]

    posts = posts.set_column(2, "created_at", pa.array(np.arange(400) % 2 * 10**6, posts["created_at"].type))
    in_memory = drawn([np.arange(400), np.arange(5)])
    monkeypatch.setattr(hashing, "HASHES_AT_ONCE", 50)
    monkeypatch.setattr(row_set, "_MIN_WAITING", 10)
    assert drawn([None]) == in_memory
    hashes, users = Scope(fastsum.Corpus(posts)).hashes().tolist(), posts["user"].to_pylist()
    copies, accounts = Counter(hashes), Counter(text for text, _ in set(zip(hashes, users, strict=True)))
    assert in_memory[4:6] == [[counts[text] for text in in_memory[1]] for counts in (copies, accounts)]


def test_a_timeline_does_not_depend_on_the_stretches(posts, monkeypatch):
    shuffled = posts.take(np.random.default_rng(0).permutation(len(posts)))
    expected = fastsum.timeline(posts, 3, every="6h").to_arrow().drop_columns("row")
    monkeypatch.setattr(replay, "MIN_STRETCH", 70)
    assert len(expected)
    assert fastsum.timeline(shuffled, 3, every="6h").to_arrow().drop_columns("row") == expected


@given(st.lists(st.none() | st.integers(0, 10**8) | st.just(10**15), max_size=150))
def test_the_newest_time_by_shard(times):
    times = pa.array(times, pa.int64())
    posts = pa.table({"text": pa.nulls(len(times), pa.string()), "created_at": times.cast(pa.timestamp("us", "UTC"))})
    shards = fastsum.Corpus(posts).shards
    counts = DatedPosts.of(RowSet.of(shards, None), SIZES[0])
    assert counts.newest() == newest_of(times.drop_null().to_numpy())


def test_blocks_share_out_the_pool(monkeypatch):
    monkeypatch.setattr(pool, "_RUN", 4)
    blocks = [pool.block_of(np.arange(50), number, 3) for number in range(3)]
    assert (sorted(np.concatenate(blocks)), list(map(len, blocks))) == (list(range(50)), [17, 17, 16])


def test_a_subsets_counts_from_a_sample_are_close_to_those_from_all(posts, monkeypatch):
    exact = fastsum.subset(posts, k=20)
    labels = exact.assign()
    monkeypatch.setattr(assign, "SAMPLE_POSTS", 300)
    monkeypatch.setattr(shard, "SHARD_POSTS", 90)
    sampled = fastsum.subset(posts, k=20)
    assert sampled.assign()[sampled.rows].tolist() == list(range(20))
    assert np.mean(sampled.assign() == labels) > 0.9
