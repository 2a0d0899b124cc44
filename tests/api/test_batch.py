from datetime import UTC, date, datetime, timedelta
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum._util import parallel
from fastsum.api import groups
from fastsum.corpus.tf_idf import SIMILAR_COSINE
from fastsum.reference import greedy, scores, text

METHODS = ["digest", "topics", "e-model"]
WORDS = ["fire", "rain", "wind", "snow", "smoke", "flood", "storm", "hail"]
corpora = st.lists(st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join), min_size=1, max_size=15)


@pytest.fixture(scope="module")
def posts():
    return fastsum.datasets.generate(200, labels=True)


@given(corpora, st.integers(1, 20))
def test_the_e_model_is_plain_greedy_on_entropy_weights(texts, k):
    rows, words = text.vectorize(texts)
    expected, gains = greedy.plain_greedy(rows, k, scores.entropy_weights(rows, len(words)))
    picks = fastsum.subset(texts, k=k, method="e-model")
    assert (picks.rows.tolist(), picks.scores) == (expected, pytest.approx(gains))


@given(corpora, st.integers(1, 6))
def test_each_post_goes_to_its_nearest_pick(texts, k):
    picks = fastsum.subset(texts, k=k, method="e-model")
    assigned = picks.assign()
    for row, cosines in enumerate(scores.cosines(text.vectorize(texts)[0], picks.rows)):
        if row in picks.rows:
            assert picks.rows[assigned[row]] == row
        elif assigned[row] < 0:
            assert max(cosines) < SIMILAR_COSINE + 1e-9
        else:
            assert cosines[assigned[row]] == pytest.approx(max(cosines))
    assert picks.counts.tolist() == [(assigned == turn).sum() for turn in range(len(picks))]


@pytest.mark.parametrize("method", METHODS)
class TestAwkwardCorpora:
    def test_k_above_the_number_of_posts(self, method):
        texts = ["Fire downtown", "RT @a: fire downtown https://t.co/x", "rain tomorrow", "", "snow in june"]
        assert sorted(fastsum.subset(texts, k=9, method=method).rows) == [0, 1, 2, 3, 4]
        assert sorted(fastsum.summarize(texts, k=9, method=method).rows) == [0, 2, 4]

    @pytest.mark.parametrize(("texts", "cause"), [([], "no posts"), (["", None], "empty"), (["of the t.co/a"], "stop")])
    def test_nothing_to_go_by(self, method, texts, cause):
        summary = fastsum.summarize(texts, method=method)
        assert (summary.texts, len(summary.to_arrow()), summary.assign().tolist()) == ([], 0, [-1] * len(texts))
        assert cause in summary.notes[0]
        assert fastsum.subset(texts, ratio=1, method=method).rows.tolist() == list(range(len(texts)))

    @pytest.mark.parametrize("post", ["SAME OLD NEWS", "今天北京下雨", "आज दिल्ली में बारिश", "word"])
    @pytest.mark.parametrize("copies", [1, 30])
    def test_all_copies(self, method, post, copies):
        summary = fastsum.summarize([post] * copies, method=method)
        assert (summary.texts, summary.counts.tolist()) == ([post], [copies])

    def test_all_different_with_equal_gains(self, method):
        texts = [f"alpha{number} beta{number}" for number in range(30)]
        first, second = (fastsum.summarize(texts, k=5, method=method).rows.tolist() for _ in range(2))
        assert (first, len(set(first))) == (second, 5)
        assert method != "e-model" or first == [0, 1, 2, 3, 4]  # the others go by seeded noise or by hashes

    def test_a_budget_in_words_is_kept_and_used(self, method, posts):
        for pick in (fastsum.summarize, fastsum.subset):
            spent = sum(len(text.tokenize(post)) for post in pick(posts, words=120, method=method).texts)
            assert 100 < spent <= 120


def test_sizes(posts):
    assert [len(fastsum.subset(posts, ratio)) for ratio in (None, 0.001, 0.1)] == [4, 1, 20]
    assert len(fastsum.summarize(posts)) == 10
    assert "fits in 2 words" in fastsum.summarize(posts, words=2).notes[0]
    assert len(fastsum.subset(["fire rain wind " * 9] + [f"w{n}" for n in range(99)], words=90, method="e-model")) > 60


def test_a_result_s_views_agree(posts, tmp_path):
    summary = fastsum.summarize(posts, k=4)
    table = summary.to_arrow()
    assert table.select(range(6)) == posts.select(range(6)).take(summary.rows)
    assert table["text"].to_pylist() == summary.texts
    assert [table[name].to_pylist() for name in ("row", "count")] == [summary.rows.tolist(), summary.counts.tolist()]
    summary.write(tmp_path / "picks.parquet")
    assert pq.read_table(tmp_path / "picks.parquet") == posts.take(np.sort(summary.rows))


def test_weights_by_array_column_or_social(posts):
    by_name = fastsum.subset(posts, k=5, weights="followers")
    assert by_name.rows.tolist() == fastsum.subset(posts, k=5, weights=posts["followers"].to_numpy()).rows.tolist()
    assert by_name.rows.tolist() != fastsum.subset(posts, k=5).rows.tolist()
    social = fastsum.subset(posts, k=5, method="e-model", weights="social")
    assert social.rows.tolist() == fastsum.subset(posts, k=5, method="s-model").rows.tolist()
    doubled = fastsum.subset(posts, k=5, method="s-model", weights=np.full(len(posts), 2))
    assert doubled.scores == pytest.approx(2 * social.scores)


def test_the_heaviest_copy_is_the_one_shown():
    assert fastsum.summarize(["fire"] * 4, weights=[1, 3, 3, 2], method="e-model").rows.tolist() == [1]


@pytest.mark.parametrize(
    "since",
    ["2024-03-06", date(2024, 3, 6), datetime(2024, 3, 6), "2024-03-06T01:00+01:00", np.datetime64("2024-03-06")],
)
def test_a_range_equals_its_posts_alone(posts, since):
    start, stop = datetime(2024, 3, 6, tzinfo=UTC), posts["created_at"][150].as_py()
    inside = np.flatnonzero([start <= time < stop for time in posts["created_at"].to_pylist()])
    summary = fastsum.summarize(posts, k=3, since=since, until=stop)
    assert summary.rows.tolist() == inside[fastsum.summarize(posts.take(inside), k=3).rows].tolist()
    assert (summary.total, summary.since, summary.until) == (len(inside), start, stop)
    assert set(np.flatnonzero(summary.assign() >= 0)) <= set(inside)


def test_a_span_counts_back_from_the_newest_post(posts):
    assert fastsum.summarize(posts, since="6h").since == posts["created_at"][-1].as_py() - timedelta(hours=6)
    assert fastsum.summarize(posts, since="2030-01-01").notes == ["There are no posts in this range."]


def test_a_group_s_result_is_that_of_its_posts_alone(posts):
    groups = fastsum.summarize(posts, k=2, by="label", weights="followers", since="2024-03-05")
    assert list(groups) == sorted(groups, key=lambda key: (-groups[key].total, key))
    rows = np.flatnonzero(np.array(posts["label"].to_pylist()) == "food")
    alone = fastsum.summarize(posts.take(rows), k=2, weights="followers", since="2024-03-05")
    assert groups["food"].rows.tolist() == rows[alone.rows].tolist()


def test_groups_by_day_hashtag_and_missing_key(posts):
    assert list(fastsum.subset(posts, k=1, by="day")) == [date(2024, 3, day) for day in range(4, 11)]
    tagged = ["#Fire and #FIRE near #Été", "it&#39;s #fire http://a.b/#no", "#1 none", None]
    assert {tag: s.total for tag, s in fastsum.summarize(tagged, by="hashtag").items()} == {"fire": 2, "été": 1}
    table = pa.table({"text": ["fire", "rain", "wind"], "lang": pa.array([None, "en", None]).dictionary_encode()})
    assert {key: s.total for key, s in fastsum.summarize(table, by="lang").items()} == {"en": 1, None: 2}
    assert fastsum.summarize([], by="user") == fastsum.summarize(["fire"], by="hashtag") == {}


def test_progress_is_reported(posts):
    stages = []
    with fastsum.progress(lambda stage, done, total: stages.append((stage, done, total))):
        fastsum.subset(posts, k=20, method="e-model")
    assert {("Reading", 200, 200), ("Picking", 20, 20)} <= set(stages)


@pytest.mark.compiled
@pytest.mark.parametrize("options", [{"method": "e-model"}, {"method": "topics"}, {"unique": True, "given": [5, 7]}])
def test_threads_change_nothing(options):
    corpus, results = fastsum.Corpus(fastsum.datasets.generate(150_000)), []
    for count in (1, 3):
        with fastsum.threads(count), mock.patch.object(parallel, "_pool", wraps=parallel._pool) as pool:
            picks = fastsum.subset(corpus, k=200, **options)
        assert pool.called == (count > 1)
        results.append((picks.rows.tolist(), picks.scores.tolist()))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"k": 0}, "at least 1"),
        ({"k": 2.5}, "whole number"),
        ({"ratio": 2}, "at most 1"),
        ({"ratio": float("nan")}, "above 0"),
        ({"k": 2, "words": 9}, "one size"),
        ({"method": "best"}, "choose from digest"),
        ({"weights": [1]}, "each post"),
        ({"weights": "text"}, "needs numbers"),
        ({"weights": "followers"}, "empty"),
        ({"weights": "nothing"}, "tags"),
        ({"since": "2020-01-01"}, "needs times"),
        ({"by": "day"}, "needs times"),
        ({"by": 3}, "column's name"),
        ({"by": "tags"}, "plain values"),
        ({"by": "text"}, "limit is 1"),
    ],
)
def test_refusals(monkeypatch, options, cause):
    monkeypatch.setattr(groups, "MAX_GROUPS", 1)
    with pytest.raises(fastsum.InputError, match=cause):
        fastsum.subset(pa.table({"text": ["fire", "rain"], "tags": [["a"], []]}), **options)


def test_refusals_of_times_threads_and_keywords(posts):
    with pytest.raises(fastsum.InputError, match="is not a time"):
        fastsum.summarize(posts, since="03/04/2024")
    with pytest.raises(fastsum.InputError, match="is after"):
        fastsum.summarize(posts, since="1h", until="2h")
    with pytest.raises(fastsum.InputError, match="threads"), fastsum.threads(0):
        pass
    with pytest.raises(TypeError, match="ratio"):
        fastsum.summarize(posts, ratio=0.1)


def test_a_post_finds_its_pick_among_very_many():
    texts = [f"alpha{number} beta{number}{more}" for more in ("", " gamma") for number in range(1100)]
    picks = fastsum.subset(texts, k=1100, method="random", weights=[1] * 1100 + [0] * 1100)
    assert picks.rows[picks.assign()].tolist() == [*range(1100)] * 2


def test_a_ratio_is_shared_out_among_small_groups(posts):
    groups = fastsum.subset({"text": posts["text"], "pair": [row // 2 for row in range(len(posts))]}, 0.05, by="pair")
    assert (len(groups), sum(map(len, groups.values()))) == (100, 10)


def test_a_small_budget_finds_a_short_post():
    texts = [" ".join(f"word{row + at}" for at in range(30)) for row in range(40)]
    assert fastsum.summarize([*texts, "brief note"], words=5).texts == ["brief note"]


def test_sizes_may_be_numpy_s_integers(posts):
    with fastsum.threads(np.int64(2)):
        assert fastsum.subset(posts, k=np.int8(10)).rows.tolist() == fastsum.subset(posts, k=10).rows.tolist()


def test_assigning_in_chunks_equals_assigning_at_once(posts, monkeypatch):
    expected = fastsum.summarize(posts).assign().tolist()
    for module in ("corpus.documents", "methods.assign"):
        monkeypatch.setattr(f"fastsum.{module}.CHUNK_POSTS", 32)
    assert fastsum.summarize(posts).assign().tolist() == expected
