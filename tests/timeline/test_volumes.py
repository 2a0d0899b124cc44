"""Counts of posts by window, and Sumblr's detectors on them."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsum._util.arguments import UNDATED
from fastsum.events import paper
from fastsum.events.volumes import ORIGIN, SIZES, Volumes, newest_of
from fastsum.reference import events as reference


def test_the_newest_time_passes_over_strays():
    times, volumes = np.append(np.arange(500) * 10**6, 10**15), Volumes(SIZES, 100)
    volumes.add(times)
    assert (newest_of(times), newest_of(times[:0])) == (499 * 10**6, 0)
    assert volumes.now() == 510 * 10**6


@given(st.lists(st.lists(st.integers(-99, 99) | st.just(UNDATED), min_size=1), max_size=5), st.integers(1, 30))
def test_volumes_keep_the_newest_windows_in_any_order(batches, most):
    volumes, times = Volumes((2, 3, 12), most), [time for batch in batches for time in batch]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fastsum.events.volumes._MAX_WAITING_BATCHES", 2)
        for batch in batches:
            volumes.add(np.array(batch))
    for size in (2, 3, 12):
        counts = Counter(time - (time - ORIGIN) % size for time in times if time != UNDATED)
        assert list(zip(*volumes.between(size, None, None), strict=True)) == sorted(counts.items())[-most:]
    assert volumes.undated == times.count(UNDATED)


@given(
    st.sampled_from(list(paper.THRESHOLDS)),
    st.lists(st.tuples(st.integers(1, 50), st.lists(st.sampled_from("abcde"), max_size=6)), max_size=12),
)
def test_sumblrs_detectors_equal_the_reference(detector, windows):
    volumes, summaries = [volume for volume, _ in windows], [words for _, words in windows]
    found = paper.detect(detector, volumes, lambda at: Counter(summaries[at]))
    assert [at for at, _ in found] == reference.sumblr_events(detector, volumes, summaries)
