"""Fixtures of the benchmark suites: the posts to time on, and a race against peers in the same run."""

import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import fastsum

_SPEED_UPS = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="a folder of Parquet files of posts to use instead of generated ones")
    parser.addoption("--posts", type=int, default=500_000, help="how many posts to generate")


def pytest_generate_tests(metafunc):
    if "posts_file" in metafunc.fixturenames:
        folder = metafunc.config.getoption("--data")
        paths = sorted(folder.glob("*.parquet")) if folder else [None]
        if not paths:
            raise pytest.UsageError(f"no Parquet file in {folder}")
        names = [path.stem if path else "generated" for path in paths]
        metafunc.parametrize("posts_file", paths, ids=names, indirect=True, scope="session")


@pytest.fixture(scope="session")
def posts_file(request, tmp_path_factory):
    """A Parquet file of posts."""
    if request.param:
        return request.param
    path = tmp_path_factory.mktemp("posts") / "generated.parquet"
    pq.write_table(fastsum.datasets.generate(request.config.getoption("--posts")), path, row_group_size=100_000)
    return path


@pytest.fixture(scope="session")
def posts(posts_file):
    """The same posts as a table."""
    return fastsum.read(posts_file)


@pytest.fixture(scope="session")
def index_file(posts_file, tmp_path_factory):
    fastsum.Corpus.index(posts_file, path := tmp_path_factory.mktemp("index") / "posts.index")
    return path


@pytest.fixture(scope="session")
def words(posts):
    """The 20th and the 200th commonest words, so that any corpus has something to find."""
    matrix, words = fastsum.vectorize(posts)
    return [words[column] for column in (-matrix.sum(axis=0)).argsort()[[19, 199]]]


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


@pytest.fixture
def race(benchmark, request):
    """`race(ours, name=peer, ...)` times `ours` warm and each peer once, records the speed-ups, and returns our result.

    A peer is a callable, or the seconds that it takes for the same work where the test measures or scales that itself.
    """

    def run(ours, /, rounds=5, **peers):
        result = benchmark.pedantic(ours, rounds=rounds, warmup_rounds=1)
        if benchmark.stats:
            for name, peer in peers.items():
                speed_up = (seconds(peer) if callable(peer) else peer) / benchmark.stats.stats.min
                benchmark.extra_info.setdefault("speed_ups", {})[name] = speed_up
                request.config.stash.setdefault(_SPEED_UPS, []).append((request.node.name, name, speed_up))
        return result

    return run


def pytest_terminal_summary(terminalreporter, config):
    if speed_ups := config.stash.get(_SPEED_UPS, []):
        terminalreporter.section("speed-ups")
        for test, peer, speed_up in speed_ups:
            terminalreporter.line(f"{speed_up:10,.2f} x {peer:<24} {test}")
