"""`subset` with unique=, given= and weights of 0."""

from itertools import combinations
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsum
from fastsum.cli import run
from fastsum.corpus.scope import Scope
from fastsum.methods import job, subset
from fastsum.reference.near_copies import jaccard
from fastsum.reference.text import tokenize

each_method = pytest.mark.parametrize("method", [name for name in fastsum.METHODS if name != "s-model"])


def alike(texts):
    return [(a, b) for a, b in combinations(texts, 2) if jaccard(tokenize(a), tokenize(b)) >= 0.5]


def drifting(starts):
    """A post has the template of those that start one word from it, and of no others."""
    return [" ".join(f"w{word}" for word in range(start, start + 4)) for start in starts]


def subjects(count=4, size=10):
    rng = np.random.default_rng(0)
    return [" ".join(f"s{s}w{w}" for w in rng.permutation(9)[:6]) for s in range(count) for _ in range(size)]


@each_method
def test_two_batches_hold_no_near_copies(method):
    texts = drifting([*range(40), *range(0, 40, 3)])
    first = fastsum.subset(texts, k=5, method=method, unique=True)
    second = fastsum.subset(texts, k=4, method=method, unique=True, given=first.rows)
    assert (len(first), len(second), alike(first.texts + second.texts)) == (5, 4, [])


@settings(max_examples=15)
@given(st.lists(st.integers(0, 15), min_size=1, max_size=30), st.integers(1, 9), st.integers(0, 99), st.booleans())
def test_no_pick_of_any_group_is_like_another_or_like_a_given_post(starts, k, seed, grouped):
    rng, texts = np.random.default_rng(seed), drifting(starts)
    table = pa.table({"text": texts, "side": rng.integers(3 if grouped else 1, size=len(texts))})
    earlier, weights = rng.permutation(len(texts))[: seed % 3], rng.integers(3, size=len(texts))
    groups = fastsum.subset(table, k=k, by="side", method="e-model", weights=weights, unique=True, given=earlier)
    picked = [text for group in groups.values() for text in group.texts]
    assert all(alike([*picked, texts[row]]) == [] for row in earlier)
    assert alike(picked) == []
    assert all(len(group) == k or "Found only" in group.notes[-1] for group in groups.values())


def test_a_pick_that_fails_the_check_is_replaced():
    texts, weights = drifting([0, 1, 2, 20]), [1, 9, 8, 1]  # 1 is in the group of 0, yet like 2
    for size in ({"k": 2}, {"words": 8}):
        assert fastsum.subset(texts, method="unigram", weights=weights, unique=True, **size).rows.tolist() == [1, 3]


def test_the_themes_are_fitted_once_however_many_rounds_it_takes():
    with (
        mock.patch.object(subset, "fit_themes", wraps=subset.fit_themes) as fits,
        mock.patch.object(subset, "_pick", wraps=subset._pick) as rounds,
    ):
        picks = fastsum.subset(drifting([0, 1, 2, 20]), k=2, weights=[1, 900, 800, 1], unique=True)
    assert (picks.rows.tolist(), fits.call_count, rounds.call_count) == ([1, 3], 1, 2)


ADVERTS = [
    "Airdrop! Get 500 free tokens worth $40 with code a8Xk2Lq9z",
    "Airdrop! Get 20,000 free tokens worth $3.50 with code Pp07mmQx1",
    "Nice project. Airdrop! Get ten free tokens worth $9, friends",
    "The ferry is late again",
]


def test_one_pick_stands_for_all_variations_of_an_advert():
    assert sorted(fastsum.subset(ADVERTS, k=4, unique=True).rows) == [0, 3]
    assert sorted(fastsum.subset(ADVERTS, k=4, unique=True, threshold=0.9).rows) == [0, 2, 3]
    assert fastsum.subset(ADVERTS[1:], k=4, unique=True, threshold=1, given=ADVERTS[:1]).rows.min() == 1


def test_the_command_takes_a_threshold(tmp_path, capsys):
    (tmp_path / "posts.txt").write_text("\n".join(ADVERTS))
    assert run(["subset", str(tmp_path / "posts.txt"), "-k", "4", "--unique", "--threshold", "0.9"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 3


def test_too_few_different_posts_are_said():
    picks = fastsum.subset(["fire downtown", "Fire, downtown!", "", "🔥", "rain tomorrow"], k=4, unique=True)
    assert sorted(picks.rows) == [0, 4]
    assert picks.notes[0].startswith("Found only 2 of the 4 posts wanted")
    assert fastsum.subset(["fire", "rain"], k=2, given=[0]).notes[0].endswith("the others are given.")


def test_the_whole_post_is_picked_in_place_of_its_cut_off_retweet():
    whole = " ".join(drifting([0, 10, 20, 30, 40]))
    texts = [f"RT @a: {whole[:30]}…", whole, "rain tomorrow"]
    assert sorted(fastsum.subset(texts, k=3, unique=True).rows) == [1, 2]
    assert fastsum.subset(texts, k=3, unique=True, given=[0]).rows.tolist() == [2]


@each_method
def test_the_next_batch_adds_what_the_given_posts_lack(method):
    earlier = [0, 1, 2, 10, 11, 12, 20, 21, 22]
    rows = fastsum.subset(subjects(), k=4, method=method, given=earlier).rows
    assert len(set(rows) - set(earlier)) == 4
    if method in ("topics", "e-model", "digest", "kl", "cluster", "dsdr", "tcv-rank"):  # the others seek no variety
        assert 3 in rows // 10


@pytest.mark.parametrize("method", ["e-model", "dsdr", "lexrank"])
def test_two_batches_are_one_larger_batch(method):
    both = fastsum.subset(subjects(), k=4, method=method).rows
    assert fastsum.subset(subjects(), k=2, method=method, given=both[:2]).rows.tolist() == both[2:].tolist()


def test_given_posts_outside_the_range_still_bar_their_copies():
    table = pa.table({"text": drifting([0, 1, 30]), "created_at": ["2024-01-01", "2024-02-01", "2024-02-02"]})
    assert fastsum.subset(table, k=2, since="2024-01-15", unique=True, given=[0]).rows.tolist() == [2]


def test_given_may_be_rows_or_posts_in_any_form(tmp_path):
    table = pa.table({"id": list(range(1, 81)), "text": subjects() * 2})
    first = fastsum.subset(table, k=30, method="random")
    first.write(tmp_path / "first.csv")
    expected = fastsum.subset(table, k=50, given=first.rows).rows.tolist()
    rows = first.rows.tolist()
    for earlier in (rows, set(rows), np.split(first.rows, 2), pa.array(rows), tmp_path / "first.csv", table.take(rows)):
        assert fastsum.subset(table, k=50, given=earlier).rows.tolist() == expected


def test_given_posts_need_not_be_in_the_input():
    earlier = [drifting([0])[0] + " unheard", "other words altogether"]
    assert fastsum.subset(drifting([0, 30]), k=2, unique=True, given=earlier).rows.tolist() == [1]


def test_the_command_takes_the_files_of_earlier_batches(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "posts.csv").write_text("a,b\n" + "".join(f"{text},x\n" for text in drifting(range(40))))
    start = ["subset", "posts.csv", "--text", "a", "-k", "5", "--unique"]
    assert run([*start, "-o", "1.csv"]) == run([*start, "--given", "1.csv", "-o", "2.jsonl"]) == 0
    assert run([*start, "--given", "1.csv", "--given", "2.jsonl", "-o", "3.csv"]) == 0
    texts = [t for name in ("1.csv", "2.jsonl", "3.csv") for t in fastsum.read(name, text="a")["text"].to_pylist()]
    assert (len(texts), alike(texts)) == (15, [])
    assert run([*start, "--given", "1.csv", "-o", "1.csv"]) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"given": [2]}, "has the row 2"),
        ({"given": [-1]}, "has the row -1"),
        ({"given": [0.5]}, "row numbers"),
        ({"given": 1}, "row numbers"),
        ({"given": np.array([True, False])}, "row numbers"),
        ({"unique": 0.9}, "True or False"),
        ({"threshold": 0.9}, "add unique"),
        ({"threshold": 80, "unique": True}, "at most 1"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(fastsum.InputError, match=cause):
        fastsum.subset(["fire", "rain"], **options)
    with pytest.raises(TypeError, match="|".join(options)):
        fastsum.summarize(["fire", "rain"], **options)


@each_method
@pytest.mark.parametrize("verb", [fastsum.subset, fastsum.summarize])
def test_the_method_chooses_among_posts_of_no_weight(verb, method):
    texts, weights = subjects(), np.zeros(40)
    plain = verb(texts, k=4, method=method).rows.tolist()
    assert verb(texts, k=4, method=method, weights=weights).rows.tolist() == plain
    weights[35] = 1
    rows = verb(texts, k=4, method=method, weights=weights).rows.tolist()
    assert (35 in rows, len(set(rows))) == (True, 4)
    assert set(rows) != {35, 0, 1, 2}


def test_the_default_method_never_holds_all_the_posts(monkeypatch):
    monkeypatch.setattr(job, "_GLANCED_POSTS", 10)
    monkeypatch.setattr(job, "_MANY_POSTS", 20)
    with mock.patch.object(Scope, "documents", autospec=True, side_effect=Scope.documents) as documents:
        assert len(fastsum.subset(subjects(), k=3, given=[0])) == 3
    assert [len(call.args[0]) for call in documents.call_args_list] == [10]
