import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

import fastsum

ARABIC = "@some_long_name الحريق في الميناء القديم مستمر منذ الصباح والدخان يغطي المدينة كلها الآن"
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
DESKTOP = {"width": 1280, "height": 800}
START = datetime(2021, 3, 20, 9, 41, tzinfo=UTC)
SUBJECTS = ("ferry harbour tide gale", "bakery bread oven flour", "choir concert hall ticket")


@pytest.fixture(scope="session")
def data_of():
    return lambda page: json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])


@pytest.fixture(scope="session")
def spread_over():
    def posts(length, count=60, start=START):
        texts = [f"the {SUBJECTS[turn % 3]} of place{turn % 7} and street{turn % 11}" for turn in range(count)]
        return pa.table({"text": texts, "created_at": [start + length * turn / count for turn in range(count)]})

    return posts


@pytest.fixture(scope="session")
def ten_days(spread_over):
    return spread_over(timedelta(days=10), 240)


@pytest.fixture(scope="session")
def markup():
    return '</p></script><img src=x onerror="document.title=1"><script>document.title=1</script>'


@pytest.fixture(scope="session")
def city(markup):
    """A week of posts that all end in markup, but for an Arabic one that is repeated."""
    table = fastsum.datasets.generate(20_000)
    texts = [ARABIC if row % 15 == 0 else f"{text} {markup}" for row, text in enumerate(table["text"].to_pylist())]
    return fastsum.Corpus(table.set_column(1, "text", pa.array(texts)), timezone="America/New_York")


@pytest.fixture(scope="session")
def address(city, tmp_path_factory):
    fastsum.report.write(city, path := tmp_path_factory.mktemp("report") / "report.html", title="City")
    return path.as_uri()


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def visit(browser, address):
    faults, pages = [], []

    def open_page(view="", viewport=DESKTOP, at=address, **settings):
        pages.append(page := browser.new_page(viewport=viewport, **settings))
        page.set_default_timeout(15_000)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda request: request.url.startswith(at) or faults.append(request.url))
        page.goto(f"{at}#/{view}")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
