"""The pairs of accounts that copy together, beside the Coordination Network Toolkit; and on shapes that strain them."""

import itertools
import os
import sqlite3
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from coordination_network_toolkit import compute_networks, preprocess

import fastsum

SECONDS = 60
MIN_POSTS = 2  # the default of both tools' commands


@pytest.fixture(scope="session")
def corpus(posts_file):
    corpus = fastsum.Corpus(posts_file)
    if corpus.column("user").null_count or corpus.column("created_at").null_count or corpus.column("text").null_count:
        pytest.skip("the toolkit needs each post's author, time and text")
    return corpus


def toolkit_rows(corpus, messages):
    """Return the posts as the toolkit takes them, with these messages. A retweet's message stands for its source."""
    seconds = pc.divide(corpus.column("created_at").cast(pa.int64()), 1e6).to_pylist()
    are_retweets = corpus.column("retweeted").is_valid().to_pylist()
    posts = zip(corpus.column("user").to_pylist(), are_retweets, messages, seconds, strict=True)
    read_twice = set(corpus.repeats.rows.tolist())
    return [
        (str(row), user, user, message if is_retweet else None, None, message, time, [])
        for row, (user, is_retweet, message, time) in enumerate(posts)
        if row not in read_twice
    ]


def toolkit_pairs(rows, path, *, co_retweets=False):
    """Load the posts and compute the network, on all cores. Return the edges that have their reverse."""
    preprocess.preprocess_data(str(path), rows)
    compute = compute_networks.compute_co_retweet_parallel if co_retweets else compute_networks.compute_co_tweet_network
    compute(str(path), SECONDS, min_edge_weight=MIN_POSTS, n_threads=os.cpu_count())
    table = "co_retweet_network" if co_retweets else "co_tweet_network"
    with closing(sqlite3.connect(path)) as database:
        weights = {(source, target): weight for source, target, weight in database.execute(f"select * from {table}")}
    return {
        (source, target): (weight, weights[target, source])
        for (source, target), weight in weights.items()
        if source < target and (target, source) in weights
    }


def as_dict(pairs):
    rows = pairs.to_arrow().to_pylist()
    return {(pair["account"], pair["other"]): (pair["posts"], pair["other_posts"]) for pair in rows}


def test_speed(race, corpus, posts, tmp_path, capsys):
    """Both start from raw texts in memory, and each has its own idea of the same message."""

    def toolkit():
        theirs.update(toolkit_pairs(rows, tmp_path / "posts.db"))

    rows = toolkit_rows(corpus, corpus.column("text").to_pylist())
    theirs = {}
    pairs = race(lambda: fastsum.duplicates(posts, within=f"{SECONDS}s").pairs(MIN_POSTS), rounds=3, toolkit=toolkit)
    shared = as_dict(pairs).keys() & theirs.keys()
    with capsys.disabled():
        print(f"\nfastsum has {len(pairs):,} pairs, and {len(shared):,} of the toolkit's {len(theirs):,}", end="")
    assert len(shared) >= len(theirs) / 2


@pytest.mark.parametrize("co_retweets", [False, True])
def test_same_pairs_from_same_groups(corpus, tmp_path, capsys, co_retweets):
    """Given fastsum's groups in place of the texts, the toolkit must find the very same pairs and weights."""
    if co_retweets and corpus.column("retweeted").null_count == len(corpus):
        pytest.skip("no post is a retweet")
    found = fastsum.duplicates(corpus, within=f"{SECONDS}s", co_retweets=co_retweets)
    rows = toolkit_rows(corpus, [f"group {first}" for first in found.assign()])
    theirs = toolkit_pairs(rows, tmp_path / "posts.db", co_retweets=co_retweets)
    assert as_dict(found.pairs(MIN_POSTS)) == theirs
    with capsys.disabled():
        print(f"\nboth have the same {len(theirs):,} pairs", end="")


def one_minute(texts, accounts):
    times = pa.array(np.arange(len(texts)) % SECONDS, pa.timestamp("s", "UTC"))
    return pa.table({"text": texts, "user": [f"user{account}" for account in accounts], "created_at": times})


def crowd(size):
    """One message from as many accounts, each of which shares another with just one of them."""
    texts = ["the same words from everyone"] * size + [f"message {account // 2}" for account in range(size)]
    return one_minute(texts, itertools.chain(range(size), range(size))), size // 2


def flood(size, accounts=100):
    """One message, again and again from a few accounts."""
    posts = one_minute(["the same words from a few"] * size, np.arange(size) % accounts)
    return posts, accounts * (accounts - 1) // 2


@pytest.mark.parametrize("shape", [crowd, flood])
@pytest.mark.parametrize("size", [100_000, 1_000_000])
def test_shapes(race, size, shape):
    posts, expected = shape(size)
    corpus = fastsum.Corpus(posts)
    assert len(race(lambda: fastsum.duplicates(corpus, within=f"{SECONDS}s").pairs(MIN_POSTS), rounds=1)) == expected
