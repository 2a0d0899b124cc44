import random
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.corpus.documents import Documents
from fastsum.corpus.prefixes import longest_versions
from fastsum.kernels.sparse import Csr, Tokens, frozen
from fastsum.methods.digest import picking as digest_module
from fastsum.methods.digest import pool as digest_pool
from fastsum.methods.digest.overlap import PICKS_A_WORD, new_overlaps, raise_overlaps
from fastsum.methods.digest.picking import digest_posts
from fastsum.methods.digest.pool import Posts
from fastsum.reference import digest as reference
from fastsum.reference.text import tokenize
from fastsum.text.stems import stem_numbers

WORDS = "flood floods river bridge closed closing rain storm school power the of and 12 40 洪水来了 น้ำท่วม #help @sam"
STORIES = {
    "bridge": "old stone bridge|closed to traffic|council engineers|deep cracks|long detour|morning commuters",
    "school": "primary school|lessons cancelled|head teacher|broken boiler|cold classrooms|worried parents",
    "match": "cup final|late winner|young striker|home crowd|penalty saved|extra time",
}
WHOLE = "The old stone bridge is closed to traffic because of deep cracks, so morning commuters face a long detour"


def invented_word(rng):
    return "".join(rng.choices("bcdfgklmnprtvz", k=7))


def chatter(each=25, seed=0):
    """Posts on three stories, each in its own words: three of the story's phrases, among words that none repeats."""
    rng = random.Random(seed)
    return [
        " and ".join(f"{phrase} of {invented_word(rng)}" for phrase in rng.sample(story.split("|"), 3))
        for _ in range(each)
        for story in STORIES.values()
    ]


def stories_in(texts):
    return {name for name, story in STORIES.items() for text in texts if any(p in text for p in story.split("|"))}


def rows_to_arrays(rows):
    return np.cumsum([0, *map(len, rows)]), np.array([word for row in rows for word in row], np.int32)


@st.composite
def inputs(draw):
    messages = draw(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=14), min_size=1, max_size=30))
    post = st.builds(
        lambda start, words, length, end: start + " ".join(words[:length]) + end,
        st.sampled_from(["", "", "RT @ann: ", "RT @bob: "]),
        st.sampled_from(messages),
        st.sampled_from([14, 14, 8]),
        st.sampled_from(["", "", "…", "!", " https://example.com/a"]),
    )
    texts = draw(st.lists(post, min_size=1, max_size=40))
    size = {"min_size": len(texts), "max_size": len(texts)}
    users = draw(st.none() | st.lists(st.sampled_from(["a", "a", "b", "c", None]), **size))
    return texts, users, draw(st.none() | st.lists(st.sampled_from([0.0, 0.5, 1.0, 3.0]), **size))


def compare_with_reference(texts, users, weights, k, per_word):
    column = pa.chunked_array([texts], pa.string())
    corpus, stemmer = Documents.of([column], "en"), Stemmer.Stemmer("en")
    stems = {word: stemmer.stemWord(word) for word in corpus.vocabulary.to_pylist()}
    rows, gains = reference.digest(list(map(tokenize, texts)), texts, stems, k, users, weights, per_word)
    names, shares = users and pa.array(users, pa.string()).take, weights and np.array(weights)
    picks = digest_posts(
        Posts(corpus, np.flatnonzero(corpus.lengths), column.take, names, shares), k, per_word=per_word
    )
    assert picks.rows.tolist() == rows
    assert picks.gains == pytest.approx(gains)


@given(inputs(), st.integers(1, 40), st.booleans())
def test_equals_the_reference(posts, k, per_word):
    compare_with_reference(*posts, k, per_word)


def test_equals_the_reference_in_rounds_of_several_picks():
    texts = chatter(16)
    compare_with_reference(texts, [str(row % 7) for row in range(len(texts))], None, 40, False)


@given(st.lists(st.sets(st.integers(0, 11)).map(sorted), min_size=1, max_size=20), st.sampled_from([0.3, 0.8, 1.0]))
def test_overlaps_equal_the_reference(rows, limit):
    state = new_overlaps(frozen(Csr(*rows_to_arrays(rows), np.empty(0, np.int32))))
    raise_overlaps(state, np.arange(len(rows)), limit)
    picks = []
    for row, highest in zip(rows, state.highest, strict=True):
        assert highest == max((reference.overlap(row, pick) for pick in picks), default=0)
        picks += [row] * int(highest <= limit)


def test_a_near_copy_is_found_behind_many_picks_that_share_its_common_words():
    rows = [[0, 1, 2, 3, *range(10 * n, 10 * n + 4)] for n in range(1, 2 * PICKS_A_WORD)]
    state = new_overlaps(frozen(Csr(*rows_to_arrays([*rows, rows[0]]), np.empty(0, np.int32))))
    raise_overlaps(state, np.arange(len(rows) + 1), 0.8)
    assert state.highest.tolist() == [0] + [0.5] * (len(rows) - 1) + [1]


@given(st.lists(st.lists(st.sampled_from([0, 0, 0, 0, 1]), max_size=10), min_size=1, max_size=25), st.integers(1, 3))
def test_longest_versions_equal_the_reference(posts, step):
    rows, among = np.arange(len(posts)), np.arange(0, len(posts), step)
    expected = [reference.longest_version(posts, row, among) for row in rows]
    assert longest_versions(Tokens(*rows_to_arrays(posts)), rows, among).tolist() == expected


def test_stems_follow_the_language():
    assert stem_numbers(["floods", "river", "flooding"], "en").tolist() == [0, 1, 0]
    assert stem_numbers(["vecinos", "vecinas", "obra"], "es").tolist() == [0, 0, 1]
    assert stem_numbers(["洪水", "floods", "flood"], "zh").tolist() == [0, 1, 2]


def test_each_pick_is_on_another_story():
    assert stories_in(fastsum.summarize(chatter(), k=3).texts) == set(STORIES)


def test_near_copies_give_one_pick():
    groups = [
        [WHOLE, f"RT @news: {WHOLE}", f"BREAKING: {WHOLE} https://example.com/2", f"{WHOLE} #roads via @news"],
        [f"Wind {10 + n} km/h, temperature {40 - n}C, humidity {70 + n}%" for n in range(20)],
        ["Goal"],
        ["Goal for the young striker in extra time"],
        ["what is this"],
        ["me too", "Me too!"],
    ]
    picks = set(fastsum.summarize([text for group in groups for text in group], k=100).texts)
    assert [len(picks & set(group)) for group in groups] == [1] * len(groups)


@pytest.mark.parametrize("sample", [64, 1 << 14])
def test_a_whole_post_replaces_its_cut_off_retweets(monkeypatch, sample):
    monkeypatch.setattr(digest_pool, "SAMPLE", sample)
    texts = [*chatter(50), *[f"RT @news: {WHOLE[:70]}…"] * 100, WHOLE, *chatter(10, seed=1)]
    picks = fastsum.summarize(texts, k=5).texts
    assert WHOLE in picks
    assert not any(text.endswith("…") for text in picks)


@pytest.mark.parametrize("mark", ["#", "@", ""])
def test_stuffing_does_not_pay(mark):
    words = " ".join(STORIES.values()).replace("|", " ").split()
    stuffed = "cup final " + " ".join(mark + word for word in words if word != "to")
    assert stuffed not in fastsum.summarize([stuffed, *chatter()], k=5).texts


FLOODS = {
    "template": lambda rng: (
        f"Coin price in {invented_word(rng)} is {rng.randrange(10, 999)} dollars, up {rng.random()}"
    ),
    "campaign": lambda rng: f"RT @shop: Win a new phone today, follow our account and share this {invented_word(rng)}",
    "rotation": lambda rng: " of ".join(map(invented_word, [random.Random(rng.randrange(20))] * 12)),
}


@pytest.mark.parametrize("with_users", [False, True])
@pytest.mark.parametrize("flood", FLOODS)
def test_a_flood_does_not_take_over(flood, with_users):
    rng, real = random.Random(0), chatter(40)
    columns = {"text": real + [FLOODS[flood](rng) for _ in range(240)]}
    if with_users:
        columns["user"] = [*map(str, range(len(real))), *["bot"] * 240]
    summary = fastsum.summarize(pa.table(columns), k=5)
    assert np.count_nonzero(summary.rows >= len(real)) <= 1
    assert stories_in(summary.texts) == set(STORIES)


def test_one_account_is_held_back_but_can_fill_a_summary_alone():
    texts = chatter()
    best = set(fastsum.summarize(texts, k=5).rows.tolist())
    users = ["star" if row in best else str(row) for row in range(len(texts))]
    assert len(best & set(fastsum.summarize(pa.table({"text": texts, "user": users}), k=5).rows.tolist())) == 1
    assert len(fastsum.summarize(pa.table({"text": texts, "user": ["star"] * len(texts)}), k=20)) == 20


def test_counts_and_candidates():
    texts = pa.chunked_array([chatter()])
    corpus, story = Documents.of([texts]), np.arange(len(texts)) % 3
    for heavy in range(3):
        posts = Posts(corpus, np.arange(len(texts)), texts.take, counts=1 + 50.0 * (story == heavy))
        assert story[digest_posts(posts, 1).rows] == [heavy]
    assert sorted(digest_posts(Posts(corpus, np.array([4, 9, 20]), texts.take), 10).rows) == [4, 9, 20]
    assert not len(digest_posts(Posts(corpus, np.empty(0, np.int64), texts.take), 10).rows)


class TestSampled:
    @pytest.fixture(autouse=True)
    def small_sample(self, monkeypatch):
        monkeypatch.setattr(digest_pool, "SAMPLE", 32)

    def test_the_few_posts_with_weight_are_found(self):
        texts = chatter(100)
        weights = np.isin(np.arange(len(texts)), [7, 101, 250]) * 1.0
        assert sorted(fastsum.summarize(texts, k=3, weights=weights).rows) == [7, 101, 250]

    def test_the_shortlist_grows_until_there_are_enough_different_posts(self):
        texts = [f"Wind speed at the harbour is {10 + n} knots" for n in range(400)] + chatter(1)
        assert len(fastsum.summarize(texts, k=10)) == 4

    def test_a_sample_of_mostly_copies_is_drawn_again(self):
        texts = ["Follow us and win a new phone"] * 900 + chatter(34)
        column = pa.chunked_array([texts])
        posts = Posts(Documents.of([column]), np.arange(899, len(texts)), column.take)
        assert digest_pool.gather_pool(posts, 8).copies.sum() == 8 * 32

    def test_the_search_among_near_copies_is_bounded_and_says_so(self, monkeypatch):
        monkeypatch.setattr(digest_module, "LONGEST_SHORTLIST", 64)
        summary = fastsum.summarize([f"Wind speed at the harbour is {10 + n} knots" for n in range(400)], k=5)
        assert len(summary) == 1
        assert "Only a sample" in summary.notes[0]


def test_many_picks_have_no_near_copies_and_do_not_depend_on_threads():
    posts = fastsum.datasets.generate(400)
    summary = fastsum.summarize(posts, k=60)
    words = [set(tokenize(text)) for text in summary.texts]
    assert len(summary) == 60
    assert all(a != b for a, b in combinations(words, 2))
    with fastsum.threads(1):
        assert fastsum.summarize(posts, k=30).rows.tolist() == summary.rows[:30].tolist()
