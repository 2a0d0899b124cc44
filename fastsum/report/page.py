"""Puts the views into one HTML file."""

import base64
import hashlib
import logging
import os
import re
from importlib.resources import files
from typing import Unpack

import jinja2
from markupsafe import Markup

import fastsum
from fastsum._util import wording
from fastsum._util.wording import readable
from fastsum.io import ReadOptions, Source, Tweets, atomic_path, open_source
from fastsum.report import content
from fastsum.report.views import plan_views, range_name

_POST_BYTES = 700
_LINK = re.compile(r"https?://([!-~]+)")


def _post(text: str | None) -> str:
    """Cut by bytes, because the page's size is."""
    return readable(text or "", len((text or "").encode()[:_POST_BYTES].decode(errors="ignore")))


def _prose(text: str | None) -> Markup:
    """A post with its links, which are never live, set back."""
    pieces = enumerate(_LINK.split(_post(text)))
    return Markup().join(Markup("<i>{}</i>").format(piece) if at % 2 else piece for at, piece in pieces)


def _timeline(posts: Source | fastsum.Stream, notes: list[str]) -> fastsum.Timeline | None:
    try:
        timeline = posts.timeline() if isinstance(posts, fastsum.Stream) else fastsum.timeline(posts)
    except fastsum.InputError as error:
        if not isinstance(posts, fastsum.Stream):
            len(posts)  # a fault in the file itself, not in its times, is raised again here
        logging.getLogger("fastsum").warning(f"The report has no timeline: {error}")
        notes.append("These posts have no times that could be read, so there is no timeline.")
        return None
    notes += timeline.notes
    return timeline if timeline.total else None


def render(tweets: Tweets | fastsum.Stream, *, title: str = "Posts", **options: Unpack[ReadOptions]) -> str:
    """Return the page for posts, as `summarize` takes them, or for a `Stream`. Other keywords are those of `read`."""
    posts, notes = tweets if isinstance(tweets, fastsum.Stream) else open_source(tweets, **options), list[str]()
    views = plan_views(_timeline(posts, notes))
    if isinstance(posts, fastsum.Stream):
        content.summarize_stream(views, posts)
        stream = posts
    else:
        more, stream = content.summarize_source(views, posts)
        notes += more

    assets = files("fastsum.report")
    template, style, script = (assets.joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "post": _post,
        "prose": _prose,
        "clock": wording.clock,
        "share": wording.share,
        "counted": wording.counted,
    }
    return environment.from_string(template).render(
        title=readable(title),
        views=views,
        topics=content.topics(stream),
        notes=dict.fromkeys(notes),
        is_stream=isinstance(posts, fastsum.Stream),
        range_name=range_name,
        style=style,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def write(
    tweets: Tweets | fastsum.Stream,
    path: str | os.PathLike[str],
    *,
    title: str = "Posts",
    **options: Unpack[ReadOptions],
) -> None:
    """Write what `render` returns to an .html file, atomically."""
    if not os.fspath(path).lower().endswith((".html", ".htm")):
        raise fastsum.InputError(f"a report is a web page, so its name must end in .html, unlike {os.fspath(path)}")
    with atomic_path(path) as temporary:
        temporary.write_text(render(tweets, title=title, **options), "utf-8")
