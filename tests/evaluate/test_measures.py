import subprocess
import sys
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from scipy.spatial.distance import jensenshannon

from fastsum import InputError
from fastsum.evaluate import hashtag_accuracy, rouge, timeline_score, topic_divergence

START = datetime(2020, 3, 23, tzinfo=UTC)


def test_topics_are_matched_whatever_their_order():
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(300, 0.1), 6)
    others = topics * rng.uniform(0.5, 2, topics.shape)
    expected = jensenshannon(topics, others, base=2, axis=1) ** 2
    assert topic_divergence(topics, others[rng.permutation(6)]) == pytest.approx(expected)


def test_matching_goes_by_shared_words_and_is_one_to_one():
    # By weight the first topic is nearest to the second of the others, but it shares all its words with the first.
    divergences = topic_divergence([[98, 1, 1, 0], [0, 0, 0, 1]], [[1, 1, 98, 0], [1, 0, 0, 0]])
    assert divergences == pytest.approx([jensenshannon([98, 1, 1], [1, 1, 98], base=2) ** 2, 1])


def test_accuracy_is_the_share_in_the_five_most_frequent_topics():
    topics = [0, 0, 0, 1, 1, 2, 3, 4, 5, 6, 9, 9]
    assert hashtag_accuracy(["b"] * 10 + ["a"] * 2, topics).tolist() == [1, 0.8]


@given(
    st.lists(st.integers(0, 30), max_size=8), st.lists(st.integers(0, 30), min_size=1, max_size=8), st.integers(0, 5)
)
def test_timeline_score_finds_the_largest_matching(found, reference, within):
    near = np.abs(np.subtract.outer(found, reference)) <= within
    hits = near[optimize.linear_sum_assignment(near, maximize=True)].sum()
    times = ([START + timedelta(minutes=minute) for minute in minutes] for minutes in (found, reference))
    score = timeline_score(*times, within=timedelta(minutes=within))
    assert score == (hits / max(1, len(found)), hits / len(reference), 2 * hits / (len(found) + len(reference)))


def test_times_may_be_arrow_or_text_in_any_zone():
    found = pa.chunked_array([[START, START + timedelta(hours=5)]])
    assert timeline_score(found, ["2020-03-23T01:01+01:00", "2020-03-23 05:00"]) == (1, 1, 1)


def test_rouge_averages_over_references():
    scores = rouge(["river bursts", "its banks"], ["River bursts!", ["the banks", "of the river"]])
    assert scores["rouge1"] == pytest.approx((0.5, (1 + 2 / 5) / 2, (2 / 3 + 4 / 9) / 2))
    assert scores["rouge2"].recall == 0.5
    assert rouge([], ["river"])["rouge1"] == (0, 0, 0)


@pytest.mark.parametrize(
    ("summary", "reference", "language", "recall"),
    [
        ("RT @bbc: Rain &amp; wind https://t.co/a1 #Flood", "rain wind flood", None, 1),
        ("Река вышла", "река вышла из берегов", None, 1 / 2),
        ("बाढ़ आई", "दिल्ली में बाढ़ आई", None, 1 / 2),
        ("北京下雨", "北京今天下雨", None, 2 / 3),
        ("北京下雨", "北京下雨", "zh", 1),
        ("flooded rivers", "the flooding of the river", "en", 1),
        ("inundaciones ríos", "la inundación de los ríos", "es", 1),
    ],
)
def test_rouge_finds_the_words_of_any_script(summary, reference, language, recall):
    score = rouge(summary, [reference], language=language, kinds=["rougeL"])["rougeL"]
    assert score[:2] == pytest.approx((1, recall))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: topic_divergence([[1, 2]], [[1, 2, 3]]), "one shape"),
        (lambda: topic_divergence([[0, 0]], [[1, 2]]), "not all 0"),
        (lambda: hashtag_accuracy(["a"], [1, 2]), "for each post"),
        (lambda: timeline_score([START], []), "empty"),
        (lambda: timeline_score([START], ["noon"]), "noon"),
        (lambda: timeline_score([START], [START], within=5), "timedelta"),
        (lambda: rouge("river", "river"), "list"),
        (lambda: rouge("river", ["river", "!"]), "reference 2"),
        (lambda: rouge("river", ["river"], kinds=["bleu"]), "bleu"),
        (lambda: rouge("river", ["river"], language="klingon"), "klingon"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_missing_extra_is_one_line_with_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "rouge_score.rouge_scorer", None)
    with pytest.raises(InputError, match=r"^.*pip install '\.\[evaluate\]'.*fastsum-tweets\[evaluate\] @ git.*$"):
        rouge("river", ["river"])


def test_importing_needs_no_extra():
    code = "import sys, fastsum.evaluate; print({'tomotopy', 'rouge_score', 'matplotlib'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
