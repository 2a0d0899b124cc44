"""Playwright drives only its own build of Firefox, so these tests speak WebDriver BiDi to the one that is installed."""

import json
import re
import shutil
import subprocess

import pytest

import fastsum

pytestmark = pytest.mark.browser

# The browser's own requests, as for updates, are not made.
PREFERENCES = 'user_pref("network.dns.disabled", true);\nuser_pref("network.connectivity-service.enabled", false);\n'
ENTER, RIGHT = "\ue007", "\ue014"


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self._socket.recv(timeout=60))
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, url, width):
        self._send("browsingContext.setViewport", context=self._context, viewport={"width": width, "height": 800})
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def value(self, code):
        expression, target = f"(async () => JSON.stringify(await ({code})))()", {"context": self._context}
        answer = self._send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"].get("value", "null"))

    def wait(self, title):
        test = f"document.title.startsWith({json.dumps(title)})"
        self.value(f"new Promise((done) => setInterval(() => {test} && done(), 20))")

    def counts(self, selector):
        texts = self.value(f"[...document.querySelectorAll('{selector}')].map((node) => node.textContent)")
        return [int(re.search(r"([\d,]+) posts?", text)[1].replace(",", "")) for text in texts]

    def _act(self, kind, actions):
        self._send(
            "input.performActions", context=self._context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def press(self, keys):
        self._act("key", [{"type": turn, "value": key} for key in keys for turn in ("keyDown", "keyUp")])

    def click(self, selector, number):
        box = self.value(f"document.querySelectorAll('{selector}')[{number}].getBoundingClientRect()")
        move = {
            "type": "pointerMove",
            "x": round(box["x"] + box["width"] / 2),
            "y": round(box["y"] + box["height"] / 2),
        }
        self._act("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    from websockets.sync.client import connect

    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on the PATH")
    ((profile := tmp_path_factory.mktemp("firefox")) / "user.js").write_text(PREFERENCES)
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{url}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


def test_a_reader_opens_an_hour_and_a_word(tab, address, city, markup):
    tab.open(address, 1280)
    assert tab.counts(".topic .size") == fastsum.summarize(city).counts.tolist()
    assert markup in tab.value("document.querySelector('main').innerText")
    tab.click(".ranges a", 3)
    tab.wait("Wednesday 6 March 2024")
    tab.click(".column", 14)
    tab.wait("6 March 2024, 14:00 to 15:00")
    tab.press(RIGHT)
    tab.wait("6 March 2024, 15:00 to 16:00")
    assert tab.counts(".facts") == [
        fastsum.summarize(city, 1, since="2024-03-06T15:00", until="2024-03-06T16:00").total
    ]
    tab.press("/bridge" + ENTER)
    tab.wait("“bridge”")
    assert tab.counts(".facts") == [fastsum.summarize(city, 1, about="bridge").total]
    tab.value("history.back()")
    tab.wait("6 March 2024, 15:00 to 16:00")


def test_it_fits_a_phone(tab, address):
    tab.open(f"{address}#/", 340)
    tab.wait("City")
    assert tab.value("document.documentElement.scrollWidth") <= 340
    assert tab.value("document.querySelector('.chart svg').getBoundingClientRect().width") > 200
