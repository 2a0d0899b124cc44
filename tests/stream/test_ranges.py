"""A range's total and counts, against plain counts."""

from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pytest

from fastsum import InputError, Stream
from fastsum.io.schema import FULL_SCHEMA
from fastsum.stream.sample import SAMPLED, Stratum, ThinningSample, draw
from tests.stream.samples import START, TOPICS, dated, topic_texts


def at(second):
    return datetime.fromtimestamp(START - START % 3600 + second, UTC)


def on_the_hour(texts, seconds):
    return dated(texts, np.asarray(seconds) - START % 3600)


def test_the_sample_is_even_and_grows_as_the_logarithm():
    sample, size = ThinningSample(), 512
    for stretch in range(200):
        records = np.ones(size, SAMPLED)
        records["row"] = records["time"] = np.arange(size) + stretch * size
        sample.add(Stratum(0, records, pa.table([pa.nulls(size, kind) for kind in FULL_SCHEMA.types], FULL_SCHEMA)))
    assert sum(len(stratum.posts) for stratum in sample.strata) <= size * np.log2(200)
    for since, until in [(0, 200 * size), (1000, 30_000), (90_000, 99_000)]:
        for most in (300, 10**6):
            drawn = draw(sample.strata, since, until, lambda _, most=most: most).records
            assert len(drawn) < 1.05 * most
            for phase in range(3):
                counted = drawn["count"][drawn["row"] % 3 == phase].sum()
                assert counted == pytest.approx((until - since) / 3, rel=0.1)


def test_a_short_old_range_has_its_own_total_and_shares(small_limits):
    """One topic takes over for an hour, inside a span of the history that is many hours long."""
    texts = topic_texts(100, TOPICS[:1]) + topic_texts(800, TOPICS[1:2] * 3 + TOPICS[2:3] * 2 + TOPICS[3:], 100)
    texts += topic_texts(204, TOPICS[3:], 900)
    seconds = np.concatenate([np.arange(100) * 36, 3600 + np.arange(800) * 4.5, 7200 + np.arange(204) * 3600])
    stream = Stream(detail=1)
    stream.update(on_the_hour(texts, seconds))
    summary = stream.summary(3, since=at(3600), until=at(7200))
    assert (summary.total, summary.estimated) == (800, True)
    assert [text.rsplit(" ", 1)[0] for text in summary.texts] == TOPICS[1:]
    assert summary.counts == pytest.approx([400, 267, 133], abs=80)  # two standard errors of so few posts
    assert summary.unassigned == 800 - summary.counts.sum()
    assert not any("total" in note for note in summary.notes)
    cut = stream.summary(2, since=at(5415), until=at(7200))
    assert cut.total == pytest.approx(396, abs=1)
    assert any("total is an estimate" in note for note in cut.notes)
    assert not stream.summary(since="2h").estimated


def test_a_larger_sample_makes_the_counts_exact():
    stream = Stream()
    stream.update(topic_texts(600))
    rough, whole = stream.summary(4, sample=200), stream.summary(4, sample=600)
    assert (rough.estimated, whole.estimated, whole.counts.tolist()) == (True, False, [150] * 4)
    assert rough.counts == pytest.approx(whole.counts, abs=15)
    assert ("~" in repr(rough), "~" in repr(whole)) == (True, False)


def test_a_stream_keeps_the_time_zone_that_it_was_given(tmp_path):
    stream = Stream()
    posts = [{"text": f"ferry {day}", "created_at": f"2024-03-{day} 03:00"} for day in (10, 11, 12)]
    stream.update(posts, timezone="Asia/Tokyo")
    stream.save(tmp_path / "state")
    stream = Stream.load(tmp_path / "state")
    summary = stream.summary(since="2024-03-11", until="2024-03-12")
    assert summary.texts == ["ferry 11"]
    assert "from 2024-03-11 00:00 until 2024-03-12 00:00 Asia/Tokyo" in " ".join(repr(summary).split())
    stream.timezone = None
    assert stream.summary(since="2024-03-11", until="2024-03-12").texts == ["ferry 12"]
    with pytest.raises(InputError, match="unknown timezone"):
        stream.timezone = "Mars/Olympus"
