"""Zip archives, which are read as folders are, and the long posts that X's archive keeps in a file apart."""

import html
import json
import re
import zipfile
from datetime import datetime

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.files import ARCHIVED_TWEETS, File, files_of_posts

_NOTES = "note-tweet.js"
_OPENING = 20  # letters by which a cut text finds its whole one


def members(file: File) -> list[File] | None:
    """The files of posts in a zip archive, or None if it is no archive or a workbook."""
    if not file.magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    try:
        with zipfile.ZipFile(file.path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            if {"[Content_Types].xml", "mimetype"} & set(names):
                return None
            notes = next((File(name, archive.open(name)) for name in names if name.endswith(_NOTES)), None)
            found = [File(f"{file.name}/{name}", archive.open(name)) for name in files_of_posts(file.name, names)]
    except (zipfile.BadZipFile, RuntimeError, EOFError) as error:
        raise InputError(f"cannot unpack {file.name}: {error}") from None
    for member in found:
        member.origin, member.notes = file.origin, notes
    return found


def _opening(text: str) -> str:
    """The cut text has a reply's mentions in front, and short links."""
    return re.sub(r"^(@\w+ )+|https?://\S+|\W", "", html.unescape(text))[:_OPENING]


class LongPosts:
    """The whole texts of the posts that `tweets.js` cuts. They have no id in common, only a time and an opening."""

    def __init__(self, file: File) -> None:
        self._notes: dict[str, list[tuple[datetime, str]]] = {}
        beside = file.path.with_name(_NOTES)
        if ARCHIVED_TWEETS.search(file.name) and (notes := file.notes or (beside.is_file() and File(str(beside)))):
            try:
                for record in json.loads(b"".join(notes.chunks()).partition(b"=")[2]):
                    text, time = record["noteTweet"]["core"]["text"], record["noteTweet"]["createdAt"]
                    self._notes.setdefault(_opening(text), []).append((datetime.fromisoformat(time), text))
            except (ValueError, LookupError, TypeError) as error:
                raise InputError(f"cannot read the long posts in {notes.name}: {error!r}") from None

    def restore(self, posts: pa.Table) -> pa.Table:
        if not self._notes:
            return posts
        texts = posts["text"].to_pylist()
        for row, (text, time) in enumerate(zip(texts, posts["created_at"].to_pylist(), strict=True)):
            notes = self._notes.get(_opening(text.partition("…")[0]), []) if time else []
            seconds, whole = min(((abs((at - time).total_seconds()), note) for at, note in notes), default=(60, ""))
            texts[row] = whole.encode(errors="replace").decode() if seconds < 60 else text
        return posts.set_column(posts.schema.get_field_index("text"), "text", pa.array(texts, pa.string()))
