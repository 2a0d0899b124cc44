import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest

import fastsum
from fastsum.report import page as page_module
from fastsum.report import render
from fastsum.report.census import SampledCensus

MARKUP = '</p></script><script>document.title="x"</script><img src=x onerror=alert(1)> fire &lt;b&gt; <!--'
ZONE = "Asia/Kolkata"


@pytest.fixture(scope="module")
def posts():
    return fastsum.datasets.generate(1500)


@pytest.fixture(scope="module")
def page(posts):
    return render(posts, timezone=ZONE)


@pytest.fixture(scope="module")
def data(page, data_of):
    return data_of(page)


def days_of(posts):
    return [str(time.astimezone(ZoneInfo(ZONE)).date()) for time in posts["created_at"].to_pylist()]


def test_each_day_has_the_true_count_of_each_topic(posts, data):
    summary = fastsum.summarize(posts, len(data["topics"]))
    shown = [(topic["words"], topic["search"], topic["count"]) for topic in data["topics"]]
    assert shown == [*zip(summary.words, summary.searches, summary.matches, strict=True)]
    dates = np.array(days_of(posts))
    days = data["ranges"][1:]
    assert {day["key"]: day["total"] for day in days} == Counter(dates)
    assert {day["key"]: day["rest"] for day in days} == Counter(dates[summary.assign() < 0])
    for topic, search in enumerate(summary.searches):
        rows = fastsum.search(posts, about=search, k=len(posts)).rows if search else summary.assign() == topic
        true = Counter(dates[rows])
        assert all(day["counts"][topic] == sum(day["series"][topic]) == true[day["key"]] for day in days)


def test_a_days_quotes_are_of_that_day(data):
    for day in data["ranges"][1:]:
        times = [data["posts"][post][3] for gist in [*day["gists"].values(), *day["stories"]] for post in gist["posts"]]
        assert {str(datetime.strptime(time, "%d %b %Y, %H:%M").date()) for time in times} == {day["key"]}


def test_the_main_stories_are_the_timelines_by_rank(posts, data):
    events = sorted(fastsum.timeline(posts).to_arrow().to_pylist(), key=lambda event: event["search"])
    stories = [data["stories"][listing["story"]] for listing in data["ranges"][0]["stories"]]
    assert len(events) > 1
    assert stories[0]["search"] == fastsum.timeline(posts, k=1).to_arrow()["search"][0].as_py()
    for event, story in zip(events, sorted(stories, key=lambda story: story["search"]), strict=True):
        assert (story["words"], story["count"], sum(story["trend"][0])) == (event["words"][:6], *[event["volume"]] * 2)
        assert data["posts"][story["posts"][0]][0][:30] in event["text"]
        assert data["stories"].index(story) in [one["story"] for one in data["ranges"][story["start"]]["stories"]]
        assert sum(count for _, count, _ in story["days"]) == story["count"]


def test_a_word_counts_the_posts_with_any_of_its_forms(posts, data):
    words = [set(fastsum.reference.text.tokenize(text)) for text in posts["text"].to_pylist()]
    assert len(data["words"]) > 100
    for word in data["words"]:
        assert word["count"] == sum(word["trend"]) == sum(not own.isdisjoint(word["forms"]) for own in words)
        quoted = (fastsum.reference.text.tokenize(data["posts"][post][0]) for post in word["posts"])
        assert all(set(own) & set(word["forms"]) for own in quoted)


def test_the_first_screen_is_plain_html_and_nothing_is_fetched(page, data):
    first = page[page.index("<main") : page.index("</main>")]
    assert all(part in first for part in ("1,500 posts", "<svg", ", ".join(data["topics"][0]["words"][:4])))
    assert "href" not in first
    assert not re.search(r"\bsrc=|url\(|@import", page)


def test_threads_change_nothing(ten_days):
    with fastsum.threads(1):
        alone = render(ten_days)
    with fastsum.threads(3):
        assert render(fastsum.Corpus(ten_days)) == alone


def test_posts_are_narrowed_as_for_any_verb(ten_days, data_of):
    posts = ten_days.append_column("lang", [["en", "cy"] * 120])
    asked = {"about": "ferry", "where": {"lang": "en"}, "since": "2021-03-22T12:00", "until": "2021-03-25"}
    data = data_of(render(posts, **asked))
    assert data["ranges"][0]["total"] == fastsum.summarize(posts, **asked).total == 10
    assert [own["key"] for own in data["ranges"]] == ["", "2021-03-22", "2021-03-23", "2021-03-24"]
    assert data["description"] == ' about "ferry" with lang=en'
    assert "none matches &#34;zebra&#34;" in render(posts, about="zebra")


def test_posts_in_no_range_are_counted_and_reported(ten_days, data_of):
    others = {"text": ["ferry harbour"] * 3, "created_at": [None, None, datetime(1, 1, 1, tzinfo=UTC)]}
    data = data_of(render(pa.concat_tables([ten_days, pa.table(others, ten_days.schema)]), timezone="America/Lima"))
    assert (data["ranges"][0]["total"], sum(own["total"] for own in data["ranges"][1:])) == (243, 240)
    assert data["notes"][0] == "Posts without a time or dated far from all the others, and so in no chart: 3."
    assert next(word["count"] for word in data["words"] if word["forms"] == ["ferry"]) == 83


def test_without_times_there_are_topics_and_markup_stays_text():
    page = render([MARKUP, MARKUP, MARKUP, "rain again"], title="<i>Mine</i>")
    assert all(part in page for part in ("no chart and no story", "&lt;i&gt;Mine", "&lt;img src=x"))
    assert (page.count("<script"), page.count("<img"), page.count("<svg"), page.count("<!--")) == (2, 0, 0, 0)


def test_times_that_cannot_be_read_are_named(caplog):
    assert "no chart and no story" in render(pa.table({"text": ["rain", "sun"], "created_at": ["soon", "later"]}))
    assert "The report has no chart" in caplog.text


@pytest.mark.parametrize("texts", [[], ["", None], ["the", "https://example.org"]])
def test_nothing_to_show(texts, spread_over):
    assert "no post to show" in render(texts)
    dated = spread_over(timedelta(days=3), len(texts)).set_column(0, "text", pa.array(texts, pa.string()))
    assert "no post to show" in render(dated)
    (stream := fastsum.Stream()).update(texts)
    assert "no post to show" in render(stream)


def test_quotes_are_cut_until_the_page_fits(spread_over, data_of, monkeypatch):
    posts = spread_over(timedelta(days=3), 20)
    posts = posts.set_column(0, "text", [[f"{text} {'é' * 900}" for text in posts["text"].to_pylist()]])
    sizes = [len(post[0].encode()) for post in data_of(render(posts))["posts"]]
    monkeypatch.setattr(page_module, "_DATA_BYTES", 0)
    assert max(len(post[0].encode()) for post in data_of(render(posts))["posts"]) < 125 < 700 < max(sizes) < 705


def test_an_input_is_never_overwritten(tmp_path):
    (path := tmp_path / "posts.html").write_text("rain all day\nrain again\n")
    with pytest.raises(fastsum.InputError, match="is an input"):
        fastsum.report.write(path, path)
    assert path.read_text() == "rain all day\nrain again\n"


def test_a_stream_that_has_all_its_posts_is_exact(ten_days, data_of):
    (stream := fastsum.Stream()).update(ten_days, timezone=ZONE)
    live, whole = data_of(render(stream, since="3d")), data_of(render(ten_days, since="3d", timezone=ZONE))
    assert (live["sampled"], live["ranges"], live["words"]) == (False, whole["ranges"], whole["words"])
    with pytest.raises(fastsum.InputError, match="takes no about"):
        render(stream, about="ferry")


def test_a_sample_gives_true_totals_and_marked_estimates(posts, data, data_of, monkeypatch):
    monkeypatch.setattr("fastsum.report.atlas._STREAM_SAMPLE", 300)
    (stream := fastsum.Stream()).update(posts, timezone=ZONE)
    live = data_of(page := render(stream))
    assert (live["sampled"], f">~{live['topics'][0]['count']} posts" in page.replace("</b> ", ">")) == (True, True)
    assert [(own["total"], own["exact"]) for own in live["ranges"]] == [(own["total"], True) for own in data["ranges"]]
    assert all(min(map(min, own["series"])) >= 0 for own in live["ranges"])
    true = {word["forms"][0]: word["count"] for word in data["words"]}
    errors = [word["count"] / true[word["forms"][0]] - 1 for word in live["words"][:20] if word["forms"][0] in true]
    assert np.abs(errors).mean() < 0.3


def test_a_total_that_cuts_a_streams_window_is_an_estimate():
    minute = 60 * 10**6
    windows = pa.table({"start": [0, 5 * minute], "end": [minute, 6 * minute], "posts": [10, 30]})
    census = SampledCensus(range(2), np.array([5, 5 * minute]), np.ones(2), 40, windows, (None, None))
    for edges, posts, is_exact in ([0, 3, 6], [10, 30], True), ([0, 5.5, 6], [25, 15], False):
        found = census.volume((np.array(edges) * minute).astype(np.int64))
        assert (found[0].tolist(), found[1]) == (posts, is_exact)


def test_notebooks_get_the_same_chart(posts):
    posts = posts[:600]
    for result in fastsum.topics(posts, 2, timezone=ZONE), fastsum.timeline(posts, timezone=ZONE):
        shown, days = result._repr_html_(), Counter()
        for day, count in re.findall(r"<title>(\d+ \w+ \d+), [^<]*: (\d+) posts?</title>", shown):
            days[str(datetime.strptime(day, "%d %B %Y").date())] += int(count)
        assert days == Counter(days_of(posts))
        assert sum(map(int, re.findall(r"v(\d+)h", shown))) == len(posts)
        assert "<script" not in shown
    assert shown.count('class="mark"') == len(result) > 0
    assert "<svg" not in fastsum.topics(posts["text"].to_pylist()[:100])._repr_html_()


def test_a_timeline_prints_its_volume_and_events(posts):
    timeline = fastsum.timeline(posts)
    printed = " ".join(repr(timeline).split())
    assert "█" in printed
    assert all(text in printed for text in timeline.to_arrow()["text"].to_pylist())
