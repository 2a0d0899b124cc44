"""Results are plain data, each post counts once, and times are in the zone that was asked for."""

import pickle
from datetime import UTC, date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.corpus.scope import Scope
from fastsum.reference import text

texts = st.lists(st.lists(st.sampled_from(["fire", "Fire", "rain", "extraordinarily", "北京", "!"])).map(" ".join))


@pytest.mark.parametrize("verb", [fastsum.summarize, fastsum.subset])
@pytest.mark.parametrize("by", [None, "label"])
def test_a_result_outlives_its_file_and_pickles_without_it(verb, by, tmp_path):
    posts = fastsum.datasets.generate(300, labels=True).append_column("secret", pa.array(["hunter2"] * 300))
    pq.write_table(posts, path := tmp_path / "posts.parquet")
    result = verb(path, k=3, by=by)
    result = result["food"] if by else result
    path.unlink()
    data = pickle.dumps(result)
    copy = pickle.loads(data)
    assert (copy.to_arrow(), repr(copy), copy.words) == (result.to_arrow(), repr(result), result.words)
    assert copy.assign().tolist() == result.assign().tolist()
    assert b"hunter2" not in data
    assert {post for post in posts["text"].to_pylist() if post.encode() in data} == set(copy.texts)
    assert copy.unassigned == copy.total - np.count_nonzero(copy.assign() >= 0)


def test_a_post_in_two_dumps_counts_once():
    rows = [("1", "ferry cancelled", "a"), ("2", "bakery opens", "a"), ("1", "ferry cancelled", "A")]
    rows += [("5.7E+17", "road works", "b"), ("5.7E+17", "library late", "c"), ("5.7E+17", "road works", "d")]
    rows += [("5.7E+17", "road works", "b"), (None, "fog", "e"), (None, "fog", "e"), ("3", "ferry cancelled", "a")]
    posts = [dict(zip(("id", "text", "user"), row, strict=True)) for row in rows]
    kept = fastsum.subset(posts, ratio=1)
    assert (sorted(kept.rows), kept.total, len(fastsum.read(posts))) == ([0, 1, 3, 4, 5, 7, 8, 9], 8, 10)
    assert kept.notes == ["2 rows with the id and text of an earlier one: each post counts once."]
    assert fastsum.summarize(posts).assign()[[2, 6]].tolist() == [-1, -1]


def test_a_time_zone_holds_for_ranges_days_and_printing():
    times = [datetime(2024, 3, 5, hour, tzinfo=UTC) for hour in (14, 16, 17)]
    posts = {"text": ["fire", "rain", "wind", "snow"], "created_at": [*times, None]}
    late = fastsum.summarize(posts, since="2024-03-06", timezone="Asia/Tokyo")
    assert (late.total, late.notes) == (2, ["1 post without a time, and so in no range."])
    assert "from 2024-03-06 00:00 Asia/Tokyo" in repr(late)
    days = fastsum.summarize(posts, by="day", timezone="Asia/Tokyo")
    assert {day: summary.total for day, summary in days.items()} == {date(2024, 3, 5): 1, date(2024, 3, 6): 2, None: 1}
    assert f"{next(iter(fastsum.summarize(posts, by='hour', timezone='Asia/Kolkata'))):%H:%M}" == "19:00"


@given(texts, texts)
def test_hashes_are_equal_for_copies_in_any_corpus(some, others):
    hashes = np.concatenate([Scope(fastsum.Corpus(posts)).hashes() for posts in (some, others)]).tolist()
    words = [text.tokenize(post) for post in some + others]
    assert [hashes.index(value) for value in hashes] == text.first_copies(words)
    assert [value == 0 for value in hashes] == [not post for post in words]


@given(texts, st.integers(1, 3))
def test_a_scope_s_documents_are_those_of_its_posts_alone(posts, step):
    part = Scope(fastsum.Corpus(posts), np.arange(0, len(posts), step)).documents()
    alone = Scope(fastsum.Corpus(posts[::step])).documents()
    assert (part.words.to_pylist(), part.tokens.ids.tolist()) == (alone.words.to_pylist(), alone.tokens.ids.tolist())
