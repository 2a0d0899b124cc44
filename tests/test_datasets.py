from datetime import timedelta

import pyarrow.compute as pc
import pytest

import fastsum
from fastsum.datasets import event_times, generate, generate_batches, generator


def test_a_seed_fixes_the_posts():
    assert generate(300, seed=1) == generate(300, seed=1) != generate(300, seed=2)


@pytest.mark.parametrize("n", [0, 1, 250])
def test_posts_come_in_time_order_with_the_standard_columns(monkeypatch, n):
    monkeypatch.setattr(generator, "_BLOCK", 100)
    posts = generate(n)
    assert posts == fastsum.read(posts) == posts.sort_by("created_at")
    assert len(pc.unique(posts["id"])) == n
    assert max(map(len, generate_batches(n))) <= 100


def test_events_break_when_they_are_said_to():
    posts = generate(20_000, labels=True)
    for label, time in event_times().items():
        first = posts.filter(pc.field("label") == label)["created_at"][0].as_py()
        assert time <= first < time + timedelta(minutes=5)


def test_a_retweet_repeats_an_earlier_post_and_the_vocabulary_grows():
    texts = generate(4000)["text"].to_pylist()
    retweets = [(row, text.split(": ", 1)[1]) for row, text in enumerate(texts) if text.startswith("RT @")]
    assert 1000 < len(retweets) < 2000
    assert all(text in texts[:row] for row, text in retweets)
    assert len(set(" ".join(texts).split())) > 1.5 * len(set(" ".join(texts[:1000]).split()))


def test_a_negative_size_is_refused():
    with pytest.raises(fastsum.InputError, match="not negative"):
        generate(-1)
