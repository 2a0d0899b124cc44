"""Puts the data, the script, the styles and a first screen that needs no script into one HTML file."""

import base64
import hashlib
import json
import os
from importlib.resources import files
from typing import Unpack

import jinja2

from fastsum._util import wording
from fastsum._util.errors import InputError
from fastsum.api.narrowing import Narrowing
from fastsum.api.stream import Stream
from fastsum.corpus.topics_file import Using
from fastsum.io import Tweets, atomic_path
from fastsum.report.atlas import atlas
from fastsum.report.contents import Atlas
from fastsum.report.data import SHOWN_STORIES, Json, page_data
from fastsum.results.svg import COLOURS, stacked_bars

# Each script uses only those before it.
_SCRIPTS = (
    "elements",
    "data",
    "words",
    "chart",
    "lists",
    "views",
    "word_views",
    "search",
    "router",
)
_STYLES = ("theme", "layout", "chart", "lists", "print")
_DATA_BYTES = 4_600_000
_POST_BYTES = (700, 500, 350, 250, 180, 120)  # quotes are cut to the first of these at which the data fits


def _asset(*path: str) -> str:
    return files("fastsum.report").joinpath(*path).read_text("utf-8")


def _json(value: object) -> str:
    """Return JSON without a `<`, so that nothing in it can end the element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _fitted(data: Json) -> tuple[Json, str]:
    """Return the data with its quotes cut to fit, and that as JSON."""
    for size in _POST_BYTES:
        fitted = {**data, "posts": [post.cut(size) for post in data["posts"]]}
        text = _json(fitted)
        if len(text.encode()) <= _DATA_BYTES:
            break
    return fitted, text


def _first_chart(found: Atlas) -> str:
    """Return all posts over time as SVG, with the main stories marked."""
    whole = found.ranges[0]
    if whole.axis is None:
        return ""
    onsets = found.onsets(whole, SHOWN_STORIES).items()
    marks = [(rank + 1, time, found.stories[whole.stories[rank].story].onset) for rank, time in onsets]
    return stacked_bars(whole.axis, whole.volume[None], COLOURS[:1], marks)


def _page(found: Atlas, title: str, anonymous: bool) -> str:
    data, text = _fitted(page_data(found, wording.readable(title), anonymous=anonymous))
    script = '"use strict";\n' + "\n".join(_asset("script", f"{name}.js") for name in _SCRIPTS)
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"share": wording.share, "counted": wording.counted}
    return environment.from_string(_asset("page.html")).render(
        data,
        json=text,
        chart=_first_chart(found),
        style="\n".join(_asset("style", f"{name}.css") for name in _STYLES),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def render(
    tweets: Tweets | Stream,
    *,
    title: str = "Posts",
    anonymous: bool = False,
    using: Using | None = None,
    **options: Unpack[Narrowing],
) -> str:
    """Return a page of the stories, topics and words of some posts.

    Args:
        tweets: A `Corpus`, a `Stream`, or anything that `read` takes.
        title: The page's heading.
        anonymous: Leave out authors, mentions and links, for a page that will be published.
        using: Your own topics in place of the main subjects, as for `topics`.

    Other keywords are those of every verb: `about`, `where`, `since`, `until`, and those of `read`. A stream takes only
    `since` and `until`.
    """
    return _page(atlas(tweets, using=using, **options), title, anonymous)


def write(
    tweets: Tweets | Stream,
    path: str | os.PathLike[str],
    *,
    title: str = "Posts",
    anonymous: bool = False,
    using: Using | None = None,
    **options: Unpack[Narrowing],
) -> None:
    """Write what `render` returns to an .html file, atomically, and never over an input."""
    if not os.fspath(path).lower().endswith((".html", ".htm")):
        raise InputError(f"a report is a web page, so its name must end in .html, unlike {os.fspath(path)}")
    with atomic_path(path) as temporary:
        temporary.write_text(_page(atlas(tweets, path, using, **options), title, anonymous), "utf-8")
