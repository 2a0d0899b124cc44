import shutil

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import fastsum

pytestmark = pytest.mark.browser

MARKUP = ' </p><img src=x onerror="document.title=1"><script>document.title=1</script>'
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    posts, path = fastsum.datasets.generate(20_000), tmp_path_factory.mktemp("report") / "report.html"
    fastsum.report.write(
        posts.set_column(1, "text", pc.binary_join_element_wise(posts["text"], pa.scalar(MARKUP), "")), path
    )
    return path.as_uri()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def visit(browser, address):
    faults = []

    def open_page(**settings):
        page = browser.new_page(offline=True, **settings)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        return page

    yield open_page
    assert faults == []


def shows(page, anchor):
    page.locator(f"#{anchor}").wait_for(state="visible")
    return page.locator(".view:visible").count() == 1


@pytest.mark.parametrize("scripts", [True, False])
def test_drill_down_three_levels_and_roll_up(visit, scripts):
    page = visit(java_script_enabled=scripts)
    for anchor in ("all-3", "all-3-3", "all-3-3-2"):
        page.locator(f"figure a[href='#{anchor}']").click(position={"x": 30, "y": 150})
        assert shows(page, anchor)
        assert page.locator(".picks li:visible").count() == 5
    page.locator(".view:visible nav a").first.click()
    assert shows(page, "all")


def test_the_keyboard_is_enough(visit):
    page = visit()
    for keys, anchor in ((["Tab", "Enter"], "all-1"), (["ArrowRight"], "all-2"), (["Escape"], "all")):
        for key in keys:
            page.keyboard.press(key)
        assert shows(page, anchor)
    page.locator("figure a[href='#all-2']:focus").wait_for()


def test_an_event_opens_its_summary_and_posts_stay_text(visit):
    page = visit()
    page.locator("#all .fs-event").first.click()
    assert shows(page, "all-e1")
    assert MARKUP.strip() in page.locator("#all-e1 blockquote").inner_text()
    assert (page.title(), page.locator("img").count()) == ("Posts", 0)


def test_it_fits_a_phone_and_follows_the_colour_scheme(visit):
    pages = [visit(viewport={"width": 340, "height": 700}, color_scheme=scheme) for scheme in ("light", "dark")]
    assert all(page.evaluate("document.documentElement.scrollWidth") <= 340 for page in pages)
    assert len({page.evaluate("getComputedStyle(document.body).backgroundColor") for page in pages}) == 2
