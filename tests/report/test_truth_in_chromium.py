"""What the page says of ranges, quotes, links and names is true, and no view is a dead end."""

import re
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

import fastsum

pytestmark = pytest.mark.browser

FIRE = datetime(2022, 6, 29, 15, tzinfo=UTC)
HOUR = timedelta(hours=1)


def tweet_id(time, sequence):
    return (round(time.timestamp() * 1000) - 1_288_834_974_657 << 22) + sequence


def number(text):
    return int(re.search(r"([\d,]+) posts?", text)[1].replace(",", ""))


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def go(page, link):
    """Follow a link, and wait for its view."""
    page.evaluate("() => { window.shown = new Promise((done) => addEventListener('hashchange', done)) }")
    link.click()
    page.evaluate("shown.then(() => null)")


@pytest.fixture(scope="module")
def publish(tmp_path_factory):
    def write(posts, **options):
        path = tmp_path_factory.mktemp("report") / "report.html"
        fastsum.report.write(posts, path, **options)
        return path.as_uri()

    return write


@pytest.fixture(scope="module")
def years(spread_over):
    """Three years of small talk, and a fire that burns for three days over the end of a month."""
    things = ["smoke", "crews", "flames", "engines", "ash", "sirens", "roof"]
    fire = {
        "text": [f"warehouse blaze at the docks: {things[at % 7]} seen from lane{at}" for at in range(600)],
        "created_at": [FIRE + 70 * HOUR * at / 600 for at in range(600)],
    }
    calm = spread_over(timedelta(days=1100), 6000)
    return fastsum.Corpus(pa.concat_tables([calm, pa.table(fire, calm.schema)]))


@pytest.fixture(scope="module")
def long_report(years, publish):
    return publish(years)


@pytest.fixture(scope="module")
def harbour(spread_over):
    """Ten weeks without their Sundays. Each text has what a page might alter or give away."""
    posts = spread_over(timedelta(days=70), 900).to_pylist()
    posts = [post for post in posts if post["created_at"].weekday() != 6]
    for at, post in enumerate(posts):
        post["text"] += " Wowwww....this covid-19 who u/wrenbird twitter.com/wrenfeed thanks@wrenmail @wren_a"
        post["user"] = "wren_b"
        post["id"] = str(tweet_id(post["created_at"], at % 2))
    return posts


@pytest.fixture(scope="module")
def harbour_report(harbour, publish):
    return publish(pa.Table.from_pylist(harbour))


@pytest.mark.parametrize("day", ["2022-06-29", "2022-06-30", "2022-07-01"])
def test_each_day_of_a_story_opens_and_lists_it_with_its_own_count_and_quote(visit, long_report, years, day):
    start = datetime.fromisoformat(day)
    page = visit("story/1", at=long_report)
    search = page.locator(".query code").inner_text()
    go(page, page.locator(f".days a[href='#/{day}']"))
    true = fastsum.search(years, about=search, since=start, until=start + 24 * HOUR).total
    assert list(map(number, texts(page, ".story .size"))) == [true]
    assert f"{start.day} {start:%b %Y}" in page.locator(".story .byline").inner_text()
    assert ("since" in page.locator(".story .size").inner_text()) == (start.date() > FIRE.date())


def test_a_report_from_the_middle_of_a_story_lists_it(visit, years, publish):
    page = visit(at=publish(years, since="2022-07-01", until="2022-07-02"))
    assert list(map(number, texts(page, ".story .size"))) == [
        fastsum.search(years, about="blaze", since="2022-07-01", until="2022-07-02").total
    ]
    assert "1 Jul 2022" in page.locator(".story .byline").inner_text()


def test_days_that_do_not_open_say_why_and_a_cap_is_not_calm(visit, long_report, years, publish, monkeypatch):
    page = visit("2023-02", at=long_report)
    assert "--since" in page.locator("figure .note").inner_text()
    assert "no story stands out" in page.locator(".facts").inner_text()
    monkeypatch.setattr("fastsum.report.stories.MAX_STORIES", 1)
    assert "no room for smaller" in visit("2023-02", at=publish(years)).locator(".facts").inner_text()


def test_the_busiest_times_of_a_topic_are_all_days(visit, harbour_report):
    titles = texts(visit("topic/1/", at=harbour_report), ".part h3")
    assert [title.split()[0].endswith("day") for title in titles] == [True] * 6


def test_an_anonymous_page_names_nobody(visit, harbour, harbour_report, publish):
    posts = pa.Table.from_pylist(harbour)
    assert "wrenbird" in visit(at=harbour_report).evaluate("[...WORDS.keys()]")
    page = visit(at=publish(posts, anonymous=True, where={"user": "wren_b"}, about="@wren_a"))
    assert "ferry" in page.locator("main").inner_text()
    assert "wren" not in page.content()


def test_a_quote_is_not_altered(visit, harbour_report):
    quote = visit(at=harbour_report).locator("blockquote").first.inner_text()
    assert "Wowwww....this covid-19 who u/wrenbird [link to twitter.com]" in quote


def test_links_lead_to_the_right_posts(visit, harbour, harbour_report, publish):
    def links(address):
        return set(visit(at=address).locator(".byline a").evaluate_all("links => links.map(link => link.href)"))

    assert set() < links(harbour_report) <= {f"https://x.com/i/status/{post['id']}" for post in harbour}
    rounded = [post | {"id": str(int(float(post["id"])))} for post in harbour[:60]]
    assert links(publish(pa.Table.from_pylist(rounded))) == set()
    urls = [f"https://twitter.com/wren_b/status/{post['id']}" for post in harbour[:60]]
    assert set() < links(publish(pa.Table.from_pylist(rounded).append_column("url", [urls]))) <= set(urls)


def test_the_search_box_splits_a_query_as_posts_are_split_and_gives_true_reasons(visit, harbour_report):
    page = visit(at=harbour_report)
    reasons = {"WHO": "stop word", "2020": "no numbers", "@ferry": "Accounts", "🔥": "emoji", "ferr": "not among"}
    for query, reason in reasons.items():
        page.get_by_role("combobox").fill(query)
        page.keyboard.press("Enter")
        assert reason in page.locator("#suggestions").inner_text()
        assert page.url.endswith("#/")
    page.get_by_role("combobox").fill("COVID-19")
    assert "not among" not in page.locator("#suggestions").inner_text()
    page.keyboard.press("Enter")
    page.get_by_role("heading", level=1, name="covid").wait_for()
    for text in ("l'été covid_19, #Tag", "東京タワー2020 海", "हिन्दी भाषा"):
        assert page.evaluate("wordsOf", text) == fastsum.reference.text.tokenize(text.replace("é", "e"))


def test_a_words_bar_keeps_the_word(visit, harbour, harbour_report):
    page = visit("word/ferry", at=harbour_report)
    go(page, page.locator(".column").nth(3))
    true = sum("ferry" in post["text"] for post in harbour if str(post["created_at"].date()) == "2021-03-23")
    assert (page.locator("h1").inner_text(), number(page.locator(".facts").inner_text())) == ("ferry", true)
    assert {"23 Mar 2021" in text and "ferry" in text for text in texts(page, ".quotes li")} == {True}


def test_topics_and_subtopics_open_with_the_searches_that_give_their_counts(visit, city):
    page = visit()
    topics = enumerate(page.evaluate("DATA.topics"))
    places = next((at, inner) for at, topic in topics for inner, one in enumerate(topic["subtopics"]) if one["search"])
    for kind, place in zip(("topic", "subtopic"), places, strict=True):
        go(page, page.locator(f".{kind} h3 a").nth(place))
        assert page.locator(".kind").text_content() == kind.title()
        search = page.locator("header .query code").inner_text()
        assert number(page.locator(".facts").inner_text()) == fastsum.search(city, about=search).total
        assert page.locator(".chart path").count() == 1


def test_an_unknown_address_says_so(visit, harbour_report):
    page = visit("1999-01-01", at=harbour_report)
    assert page.locator("h1").inner_text() == "This report has no such view"
    for address in ("#/word/zzz", "#/story/999", "#/topic/0/", "#/word/ferry/999", "#/subtopic/1.99", "#top"):
        assert page.evaluate("(address) => viewAt(address).title", address) == "Not found"


def test_later_keeps_the_focus_and_the_pointer_stays_out_of_the_bars(visit, harbour_report):
    page = visit("2021-03-22", at=harbour_report)
    page.get_by_text("Later").focus()
    for day in ("Tuesday 23", "Wednesday 24"):
        page.keyboard.press("Enter")
        page.get_by_role("heading", level=1, name=day).wait_for()
    column = page.locator(".column").nth(5)
    column.hover()
    assert column.evaluate("column => getComputedStyle(column).fillOpacity") == "0"
    box = column.bounding_box()
    assert page.locator(".pointer polygon:visible").bounding_box()["y"] >= box["y"] + box["height"]
