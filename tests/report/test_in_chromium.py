import re
from itertools import combinations

import pytest

import fastsum

pytestmark = pytest.mark.browser


SIDES = [("x", "width"), ("y", "height")]
DAY = "2024-03-06"
PHONE = {"width": 320, "height": 700}


@pytest.fixture(scope="module")
def days(city):
    return [str(time.astimezone(city.timezone).date()) for time in city.column("created_at").to_pylist()]


def shows(page, heading):
    page.get_by_role("heading", level=1, name=heading, exact=True).wait_for()


def counts(page, selector):
    texts = page.locator(selector).all_text_contents()
    return [int(re.search(r"([\d,]+) posts?", text)[1].replace(",", "")) for text in texts]


def overlap(page, selector):
    boxes = [element.bounding_box() for element in page.locator(f"{selector}:visible").all()]
    assert len(boxes) > 1
    return any(
        all(one[at] < other[at] + other[size] and other[at] < one[at] + one[size] for at, size in SIDES)
        for one, other in combinations(boxes, 2)
    )


def shapes(page):
    return page.locator(".chart path").evaluate_all("paths => paths.map(path => path.getAttribute('d'))")


def drawn(page):
    """How many posts each series of the chart has."""
    return [sum(map(int, re.findall(r"v(\d+)", shape))) for shape in shapes(page)]


def test_the_first_screen_and_a_day_have_the_true_figures(visit, city, days):
    page, summary = visit(), fastsum.summarize(city)
    assert drawn(page) == [len(city)]
    assert counts(page, ".topics .size") == [*summary.matches, summary.unassigned]
    assert page.locator(".topic .query code").all_text_contents() == list(filter(None, summary.searches))
    volumes = fastsum.timeline(city).to_arrow()["volume"].to_pylist()
    assert sorted(counts(page, ".stories .size")) == sorted(volumes) != []

    page.locator(".ranges").get_by_text("6 Mar").click()
    shows(page, "Wednesday 6 March 2024")
    assert counts(page, ".facts") == drawn(page) == [days.count(DAY)]
    search = next(filter(None, summary.searches))
    assert fastsum.search(city, about=search, since=DAY, until="2024-03-07").total in counts(page, ".topic .size")

    page.locator(".column").nth(14).hover()
    hour = fastsum.summarize(city, 1, since=f"{DAY}T14:00", until=f"{DAY}T15:00").total
    assert page.locator(".values b").all_text_contents() == ["14:00 to 15:00", str(hour)]
    page.locator(".column").nth(14).click()
    shows(page, "6 March 2024, 14:00 to 15:00")
    assert (counts(page, ".facts"), page.title()) == ([hour], "6 March 2024, 14:00 to 15:00 · City")


def test_topics_stories_and_words_open(visit, city, markup):
    page = visit()
    topic, story = counts(page, ".topic .size")[1], counts(page, ".story .size")[0]
    page.locator(".topic h3 a").nth(1).click()
    page.locator(".kind").wait_for()
    assert sum(drawn(page)) == topic
    page.go_back()
    page.locator(".mark").first.click()
    page.locator(".headline").wait_for()
    assert counts(page, ".facts") == drawn(page)[:1] == [story]
    assert markup in page.locator(".headline").inner_text()

    page.get_by_role("combobox").fill("Zzz")
    assert "not among" in page.locator("#suggestions").inner_text()
    page.get_by_role("combobox").fill("#Bridge")
    page.keyboard.press("Enter")
    shows(page, "bridge")
    assert counts(page, ".facts") == drawn(page) == [fastsum.summarize(city, 1, about="bridge").total]
    assert all("bridge" in text.lower() for text in page.locator(".quotes blockquote").all_text_contents())
    assert (page.title(), page.locator("img").count()) == ("“bridge” · City", 0)


def test_every_link_leads_to_a_view_of_its_own(visit):
    titles = visit().evaluate("""() => {
        const titles = new Map([["#/", document.title]]), kinds = {};
        for (const [hash] of titles) {
            const view = viewAt(hash), content = html("div", {}, view.content);
            titles.set(hash, /undefined|NaN|\\[object|no such view/.test(content.textContent) ? "broken" : view.title);
            for (const link of content.querySelectorAll("a")) {
                const href = link.getAttribute("href"), kind = href.replace(/\\d/g, "").slice(0, 12);
                if (!titles.has(href) && (kinds[kind] = (kinds[kind] ?? 0) + 1) < 12) titles.set(href, null);
            }
        }
        return Object.fromEntries(titles);
    }""")
    assert len(titles) > 50
    assert [hash for hash, title in titles.items() if title in ("", "broken")] == ["#/"]


def test_back_keeps_the_place_and_keys_cross_a_parents_edge(visit):
    page = visit(f"{DAY}T23")
    page.keyboard.press("ArrowRight")
    shows(page, "7 March 2024, 00:00 to 01:00")
    page.keyboard.press("Escape")
    shows(page, "Thursday 7 March 2024")
    (last := page.locator(".topic h3 a").last).scroll_into_view_if_needed()
    place, name = page.evaluate("scrollY"), last.inner_text()
    last.click()
    page.locator(".kind").wait_for()
    assert page.evaluate("scrollY") == 0 < place
    page.go_back()
    shows(page, "Thursday 7 March 2024")
    assert page.evaluate("[scrollY, document.activeElement.textContent]") == [place, name]


def test_without_scripts_the_first_screen_is_the_same(visit):
    plain, full = visit(java_script_enabled=False), visit()
    for selector in (".size", ".chart text"):
        figures = [page.locator(selector).all_text_contents() for page in (plain, full)]
        assert [text.split()[-2:] for text in figures[0]] == [text.split()[-2:] for text in figures[1]]
    assert re.findall(r' d="([^"]*)"', plain.content())[: len(shapes(full))] == shapes(full)
    assert plain.locator("a, input").count() == 0


def test_it_fits_a_phone_and_lays_arabic_out_from_the_right(visit):
    page = visit(viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert not overlap(page, ".mark circle")
    assert not overlap(page, ".tick")
    places = "(shapes, name) => shapes.map(shape => shape.getAttribute(name))"
    assert page.locator(".mark circle").evaluate_all(places, "cx") == page.locator(".onset").evaluate_all(places, "x1")
    arabic = page.locator("blockquote", has_text="الحريق").first
    assert arabic.evaluate("quote => getComputedStyle(quote).direction") == "rtl"


def test_it_follows_dark_mode_but_prints_on_white(visit):
    page, colour = visit(color_scheme="dark"), "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(colour) == "rgb(19, 22, 27)"
    page.emulate_media(media="print")
    assert (page.evaluate(colour), page.locator(".search").is_visible()) == ("rgb(255, 255, 255)", False)
    style = (
        "entry => ['break-inside', 'print-color-adjust'].map(name => getComputedStyle(entry).getPropertyValue(name))"
    )
    assert page.locator(".entry").first.evaluate(style) == ["avoid", "exact"]
