import numpy as np
import pyarrow as pa
import pytest

from fastsum import InputError
from fastsum.evaluate import TopicJudge, TopicScores, average, compare, plot
from fastsum.evaluate.holdout import hold_out


@pytest.fixture(scope="module")
def judge(tagged):
    return TopicJudge(tagged, topics=16, sweeps=40)


@pytest.fixture(scope="module")
def results(judge):
    return compare(judge, methods=["random", "e-model"], ratios=[0.5, 0.02], seeds=2)


def test_neither_a_test_post_nor_its_label_is_left_to_learn(tagged):
    originals = [f"{text} tag{n % 8} #also" for n, text in enumerate(tagged)]
    retweets = [f"RT @someone: {text} #extra https://t.co/x#fragment" for text in originals]
    held = hold_out(pa.chunked_array([[*originals, *retweets, None]]), np.random.default_rng(0))
    assert set(held.hashtags) == {"also", "extra", *(f"tag{n}" for n in range(8))}
    assert not any({tag, "also", "extra"} & set(words) for tag, words in zip(held.hashtags, held.words, strict=True))

    def bag(words):
        return tuple(sorted(word for word in words if word.startswith("s")))

    tested = [(tag, bag(words)) for tag, words in zip(held.hashtags, held.words, strict=True)]
    assert len(set(tested)) == len(tested)
    bags = {words for _, words in tested}
    assert held.excluded.tolist() == [bag(text.split()) in bags for text in originals + retweets] + [False]


def test_a_subset_of_one_subject_scores_worse_than_one_of_all(judge):
    narrow = np.flatnonzero([text.startswith("s0") for text in judge.posts["text"].to_pylist()])
    wide, narrow = judge.score(range(500)), judge.score(narrow)
    assert wide.divergence < narrow.divergence - 0.2
    assert wide.accuracy > 0.95 > 0.7 > wide.chance
    assert narrow.accuracy < 0.75
    assert narrow.p_value < 0.01


def test_scores_depend_on_the_seed_alone(tagged, judge):
    rows = np.arange(200)
    assert TopicJudge(tagged, topics=16, sweeps=40).score(rows[::-1]) == judge.score(rows) != judge.score(rows, seed=1)


def test_what_cannot_be_measured_is_none(tagged, tmp_path):
    judge = TopicJudge(["", *(text.split("#")[0] for text in tagged[:99])], topics=8, sweeps=5)
    assert judge.score([0]) == judge.score([]) == TopicScores()
    results = compare(judge, methods=["random"], ratios=[0.5], seeds=1)
    assert (results["divergence"].null_count, results["accuracy"].null_count) == (0, 2)
    with pytest.raises(InputError, match="nothing to plot"):
        plot(results.slice(0, 0), tmp_path / "quality.png")


def test_compare_has_a_row_for_each_run(judge, results):
    runs = [(row["method"], row["ratio"], row["seed"], row["posts"]) for row in results.to_pylist()]
    total = len(judge.posts)
    assert runs == [("all posts", 1, 0, total)] + [
        (method, ratio, seed, round(ratio * total))
        for method in ("random", "e-model")
        for ratio in (0.02, 0.5)
        for seed in (0, 1)
    ]
    assert results["words"].to_pylist() == [7 * run[3] for run in runs]


def test_average_is_over_seeds(results):
    whole, small, large, *_ = average(results).to_pylist()
    values = results["divergence"].to_pylist()[1:3]
    assert (small["divergence"], small["divergence_sd"]) == pytest.approx((np.mean(values), np.std(values, ddof=1)))
    assert 0 < whole["divergence"] < small["divergence"] > large["divergence"]


def test_a_budget_in_words_gives_long_posts_nothing(tagged):
    judge = TopicJudge([text * (1 + n % 3) for n, text in enumerate(tagged)], topics=4, sample=300, sweeps=2)
    whole, e_model, random = compare(
        judge, methods=["e-model", "random"], ratios=[0.2], seeds=1, budget="words"
    ).to_pylist()
    assert whole["posts"] == 300
    assert e_model["words"] == pytest.approx(0.2 * whole["words"], abs=7) == random["words"]


def test_the_plot_names_each_method(results, tmp_path):
    plot(results, tmp_path / "quality.svg")
    drawing = (tmp_path / "quality.svg").read_text()
    assert all(name in drawing for name in ("all posts", "random", "e-model", "divergence", "accuracy"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "random"}, "lists"),
        ({"methods": ["best"]}, "no method"),
        ({"methods": ["s-model"]}, "follower"),
        ({"ratios": [2]}, "0.02"),
        ({"budget": "bytes"}, "bytes"),
        ({"seeds": 0}, "seeds"),
    ],
)
def test_compare_refuses(judge, options, message):
    with pytest.raises(InputError, match=message):
        compare(judge, **options)


def test_other_refusals(judge, results, tmp_path):
    for call, message in [
        (lambda: compare(["the", ""]), "no post has a word"),
        (lambda: TopicJudge(["river"], topics=10**6), "at most"),
        (lambda: judge.score([len(judge.posts)]), "judge.posts"),
        (lambda: plot(results, tmp_path / "quality.doc"), ".png"),
        (lambda: plot(results, tmp_path / "absent" / "quality.png"), "folder"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
