import re
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

import fastsum
from fastsum.report import views

MARKUP = '</p><script>document.title="x"</script><img src=x onerror=alert(1)> fire &lt;b&gt;'


def spread_over(length, count=60):
    start = datetime(2019, 11, 20, 9, 41, tzinfo=UTC)
    times = [start + length * turn / count for turn in range(count)]
    return pa.table({"text": [f"fire number {turn}" for turn in range(count)], "created_at": times})


def test_every_link_leads_to_a_view(monkeypatch):
    monkeypatch.setattr(views, "PARTS", (4, 2))
    posts = fastsum.datasets.generate(1500)
    page = fastsum.report.render(posts)
    anchors = set(re.findall(r'<section class="view" id="([^"]+)"', page))
    assert set(re.findall(r'href="#?([^"]+)"', page)) == anchors >= {"all", "all-2", "all-2-1", "all-e1"}
    assert all(text.split(".")[0] in page for text in fastsum.summarize(posts).texts)
    assert not re.search(r"\bsrc=|url\(|@import", page)


def test_without_times_there_is_a_summary_and_topics():
    page = fastsum.report.render([MARKUP, "rain all day", "rain again"], title="<i>Mine</i>")
    assert "no timeline" in page
    assert all(heading in page for heading in ("What people said", "Topics", "&lt;i&gt;Mine"))
    assert (page.count("<script>"), page.count("<img"), page.count("<svg")) == (1, 0, 0)


def test_no_posts():
    assert "no post to show" in fastsum.report.render([])


@pytest.mark.parametrize(
    "length", [timedelta(minutes=2), timedelta(hours=5), timedelta(days=200), timedelta(days=9000)]
)
def test_stretches_are_few_and_share_out_the_posts(length):
    timeline = fastsum.timeline(spread_over(length))
    stretches = timeline.stretches(7)
    assert 3 <= len(stretches) <= 7
    assert sum(timeline.zoom(*stretch).total for stretch in stretches) == 60
    assert timeline._repr_html_().count('class="fs-part"') == len(stretches)


def test_a_timeline_prints_its_volume_and_events():
    timeline = fastsum.timeline(fastsum.datasets.generate(1500))
    printed = " ".join(repr(timeline).split())
    assert "█" in printed
    assert len(timeline) > 0
    assert all(text in printed for text in timeline.to_arrow()["text"].to_pylist())
