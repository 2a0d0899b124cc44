import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsum.corpus.near_copies import Effort, are_near_copies, group_near_copies, jaccard
from fastsum.corpus.prefixes import longest_versions
from fastsum.kernels.sparse import Tokens
from fastsum.reference import near_copies as reference

WORDS = 200
HASHES = np.random.default_rng(0).integers(1 << 62, size=WORDS)
thresholds = st.sampled_from([0.05, 0.3, 0.5, 0.6, 2 / 3, 0.7, 0.8, 0.9, 1.0])


@st.composite
def variants(draw):
    """Posts that are a few edits away from a few originals."""
    rng = np.random.default_rng(draw(st.integers(0, 1 << 30)))
    words, longest = draw(st.sampled_from([6, 20, WORDS])), draw(st.sampled_from([4, 12, 90]))
    originals = [rng.integers(words, size=rng.integers(longest)).tolist() for _ in range(3)]
    return [
        originals[rng.integers(3)][rng.integers(3) :] + rng.integers(words, size=rng.integers(4)).tolist()
        for _ in range(draw(st.integers(0, 30)))
    ]


def tokens(posts):
    return Tokens(np.cumsum([0, *map(len, posts)]), np.array([word for post in posts for word in post], np.int32))


@given(st.sets(st.integers(0, 12)), st.sets(st.integers(0, 12)), thresholds)
def test_the_similarity_of_two_posts(first, second, threshold):
    pair, expected = [np.array(sorted(words), np.int32) for words in (first, second)], reference.jaccard(first, second)
    assert (jaccard(*pair), are_near_copies(*pair, threshold)) == (expected, expected >= threshold)


@given(variants(), thresholds, st.sampled_from([0, 0, 5]))
def test_groups_are_the_reference_s(posts, threshold, fixed):
    leaders = group_near_copies(tokens(posts), HASHES, threshold, fixed=fixed)
    assert leaders.tolist() == reference.group_near_copies(posts, threshold, fixed)


@given(variants(), thresholds, st.sampled_from([0, 0, 5]), st.integers(0, 99))
def test_blocks_are_searched_apart(posts, threshold, fixed, seed):
    keys = np.random.default_rng(seed).choice(HASHES[:3], len(posts))
    leaders = group_near_copies(tokens(posts), HASHES, threshold, block_keys=keys, fixed=fixed)
    assert leaders.tolist() == reference.group_near_copies(posts, threshold, fixed, keys.tolist())


def test_other_blocks_use_up_none_of_the_effort():
    posts = [range(10)] * 500 + [range(9)] * 500
    keys = np.tile(np.random.default_rng(1).integers(1 << 62, size=500), 2)
    leaders = group_near_copies(tokens(posts), HASHES, block_keys=keys, effort=Effort(steps_per_word=1, min_steps=0))
    assert leaders.tolist() == [*range(500)] * 2


@given(variants(), thresholds)
def test_a_search_that_is_cut_short_is_still_sound_and_ignores_word_numbers(posts, threshold):
    effort, numbers = Effort(steps_per_word=1, min_steps=0), np.random.default_rng(1).permutation(WORDS)
    leaders = group_near_copies(tokens(posts), HASHES, threshold, effort=effort).tolist()
    for row, leader in enumerate(leaders):
        assert leader == row or reference.jaccard(posts[row], posts[leader]) >= threshold
        assert all(leaders[other] == leader for other in range(row) if reference.jaccard(posts[row], posts[other]) == 1)
    renumbered = tokens([numbers[post] for post in posts])
    assert group_near_copies(renumbered, HASHES[np.argsort(numbers)], threshold, effort=effort).tolist() == leaders


@pytest.mark.parametrize(("size", "threshold"), [(5, 0.8), (10, 0.7), (10, 0.9), (100, 0.55), (3, 2 / 3)])
def test_a_similarity_of_exactly_the_threshold_is_enough(size, threshold):
    posts = [range(size), range(round(size * threshold))]
    for pair in (posts, posts[::-1]):
        assert group_near_copies(tokens(pair), HASHES, threshold).tolist() == [0, 0]


@given(st.lists(st.lists(st.integers(0, 1), max_size=4).map(lambda end: [7] * 4 + end), min_size=1), st.integers(0, 3))
def test_the_shortest_post_that_begins_like_a_cut_off_one(posts, cut):
    rows, among = np.split(np.arange(len(posts)), [cut])
    mid_word = rows % 2 == 0
    expected = [reference.shortest_version(posts, row, among, mid_word[row]) for row in rows]
    assert longest_versions(tokens(posts), rows, among, shortest=True, mid_word=mid_word).tolist() == expected


def test_groups_do_not_chain():
    drifting = [range(start, start + 10) for start in range(5)]
    assert group_near_copies(tokens(drifting), HASHES).tolist() == [0, 0, 2, 2, 4]
