import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.corpus import campaigns
from fastsum.corpus.campaigns import TimedCopies, account_pairs, in_company, largest_bursts
from fastsum.corpus.spam import SpamRule, spam_flags
from fastsum.reference import campaigns as reference

GROUPS = 3
HASHES = np.random.default_rng(0).integers(1, 1 << 62, size=10)
windows = st.sampled_from([1, 3, 10, 100])


@st.composite
def copy_lists(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1 << 30)))
    accounts = draw(st.sampled_from([2, 5, 15]))
    return [
        reference.Copy(int(rng.integers(GROUPS)), int(rng.integers(-20, 20)), int(rng.integers(accounts)))
        for _ in range(draw(st.integers(0, 60)))
    ]


def timed(copies):
    return TimedCopies.sorting(*np.array(copies, np.int64).reshape(-1, 3).T)


def as_dict(pairs):
    return {(account, other): (posts, back) for account, other, posts, back, _ in zip(*pairs, strict=True)}


@given(copy_lists(), windows)
def test_bursts_are_the_reference_s(copies, within):
    bursts = largest_bursts(timed(copies), within, GROUPS)
    for group in range(GROUPS):
        if any(copy.group == group for copy in copies):
            assert (bursts.accounts[group], bursts.starts[group]) == reference.largest_burst(copies, group, within)
        else:
            assert bursts.accounts[group] == 0


@given(copy_lists(), windows, st.integers(1, 5), st.sampled_from([1, 20, 1 << 20]))
def test_pairs_are_the_reference_s_wherever_the_work_is_cut(copies, within, min_posts, steps_per_call):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(campaigns, "_STEPS_PER_CALL", steps_per_call)
        pairs = account_pairs(in_company(timed(copies), within), within, min_posts)
    assert as_dict(pairs) == reference.account_pairs(copies, within, min_posts)
    assert (np.diff(np.minimum(pairs.posts, pairs.other_posts)) <= 0).all()
    for account, other, group in zip(pairs.accounts, pairs.others, pairs.groups, strict=True):
        assert (account, other) in reference.account_pairs([c for c in copies if c.group == group], within, 1)


@pytest.mark.compiled
def test_a_crowd_that_also_copies_in_twos_is_not_compared_all_with_all():
    """The limit on steps would refuse that."""
    accounts = np.arange(100_000)
    groups = np.append(np.zeros_like(accounts), 1 + accounts // 2)
    pairs = account_pairs(TimedCopies.sorting(groups, np.zeros_like(groups), np.tile(accounts, 2)), 60, 2)
    assert as_dict(pairs) == {(account, account + 1): (2, 2) for account in range(0, len(accounts), 2)}


@pytest.mark.compiled
def test_a_flood_from_few_accounts_is_not_compared_all_with_all():
    posts = np.arange(100_000)
    pairs = account_pairs(TimedCopies.sorting(np.zeros_like(posts), posts % 59, posts % 10), 60, 2)
    assert list(as_dict(pairs).values()) == [(10_000, 10_000)] * 45


def test_too_much_work_and_too_many_pairs_are_refused(monkeypatch):
    def crowd(size):
        return TimedCopies.sorting(np.repeat([0, 1], size), np.zeros(2 * size, int), np.tile(np.arange(size), 2))

    with pytest.raises(fastsum.InputError, match=r"1,600,000,000 pairs of posts.*shorten within"):
        account_pairs(crowd(40_000), 60, 2)
    monkeypatch.setattr(campaigns, "MAX_PAIRS", 45)
    assert len(account_pairs(crowd(10), 60, 2).accounts) == 45
    with pytest.raises(fastsum.InputError, match="more than 45 pairs of accounts"):
        account_pairs(crowd(11), 60, 2)


@given(st.integers(0, 1 << 30), st.integers(0, 60), st.integers(2, 4), st.integers(1, 4))
def test_spam_is_the_reference_s(seed, size, min_repeats, min_posts):
    rng = np.random.default_rng(seed)
    wordings = rng.geometric(0.2, size).tolist()
    authors = rng.integers(len(HASHES), size=size)
    lengths = rng.integers(1, 9, size)
    rule = SpamRule(min_repeats=min_repeats, min_posts=min_posts, min_flood=min_repeats + 1, min_words=2)
    templates = np.array([wordings.index(wording) for wording in wordings], np.int32)
    found = spam_flags(templates, np.where(authors > 0, HASHES[authors], 0), lengths, rule)
    assert found.tolist() == reference.spam_flags(wordings, [a or None for a in authors], lengths, **rule._asdict())
