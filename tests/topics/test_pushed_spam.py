"""A template is spam from anyone if many of its senders are accounts that send little but repeats."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.corpus.spam import SpamRule, spam_flags
from fastsum.reference import campaigns as reference

ADVERT = "Buy gold from our shop today and save"
RAFFLE = "Pass this on to win a brand new bicycle"


@pytest.mark.parametrize(("repeaters", "others", "is_spam"), [(10, 89, True), (10, 90, False), (9, 20, False)])
def test_it_takes_ten_repeaters_and_more_than_a_tenth_of_the_senders(repeaters, others, is_spam):
    posts = [(f"hunter{n}", text) for n in range(repeaters) for text in [ADVERT] * 5 + [RAFFLE]]
    posts += [(f"reader{n}", RAFFLE) for n in range(others)]
    records = [{"user": user, "text": text} for user, text in posts]
    assert fastsum.search(records, about="-is:spam").total == (0 if is_spam else others)


@given(st.integers(0, 1 << 30), st.integers(0, 60), st.integers(1, 3), st.sampled_from([0.1, 0.3]))
def test_pushed_templates_are_the_reference_s(seed, size, min_repeaters, share):
    rng = np.random.default_rng(seed)
    wordings = rng.geometric(0.15, size).tolist()
    authors = rng.integers(16, size=size)
    lengths = rng.integers(1, 9, size)
    rule = SpamRule(min_repeats=2, min_posts=2, min_words=2, min_repeaters=min_repeaters, repeater_share=share)
    templates = np.array([wordings.index(wording) for wording in wordings], np.int32)
    expected = reference.spam_flags(wordings, [author or None for author in authors], lengths, **rule._asdict())
    assert spam_flags(templates, authors, lengths, rule).tolist() == expected
