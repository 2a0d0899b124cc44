"""Zip archives, which are read as folders are, and the long posts that X's archive keeps in a file apart."""

import html
import json
import pickle
import re
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.columns import strings
from fastsum.io.files import ARCHIVED_TWEETS, File, files_of_posts, printable
from fastsum.io.windows import NamelessFile, Window

_NOTES = "note-tweet.js"
_OPENING_LETTERS = 20  # by which a cut text finds its whole one
_MAX_SECONDS_APART = 60


def _read_at(file: File, position: int, buffer: memoryview) -> int:
    opened: Any
    with file.open() as opened:
        opened.seek(position)
        return int(opened.readinto(buffer))


class _Archive:
    """A zip archive's list of members. It keeps no file open, so that there may be any number of them."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._copies: dict[str, Window] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _listed, (pickle.dumps(self.file),)

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, OSError, RuntimeError) as error:  # the last is for a password or an unknown method
            raise InputError(f"cannot unpack {self.file.name}: {error}") from None

    @cached_property
    def _zip(self) -> zipfile.ZipFile:
        with self._unpacking():
            return zipfile.ZipFile(Window(partial(_read_at, self.file), 0, self.file.size).open())

    @cached_property
    def entries(self) -> dict[str, zipfile.ZipInfo]:
        return {entry.filename: entry for entry in self._zip.infolist() if not entry.is_dir()}

    @cached_property
    def names(self) -> dict[Path, str]:
        """Each member's name by its path, as if the archive were a folder."""
        return {self.path_of(name): name for name in self.entries}

    def path_of(self, name: str) -> Path:
        return self.file.path / name.replace("\\", "/").lstrip("/")

    @cached_property
    def _nameless_file(self) -> NamelessFile:
        return NamelessFile()

    def open(self, name: str) -> IO[bytes]:
        with self._unpacking():
            return self._zip.open(name)

    def copy_of(self, name: str) -> Window:
        """A member that can be read in any order. The copies of all members share one temporary file."""
        with self._lock:
            if name not in self._copies:
                with self.open(name) as member:
                    self._copies[name] = self._nameless_file.keep(member)
            return self._copies[name]


@lru_cache(maxsize=1)
def _listed(pickled_file: bytes) -> _Archive:
    """A worker is sent many members of an archive in turn, and should list it only once."""
    return _Archive(pickle.loads(pickled_file))


class _Member(File):
    """A file that is read straight from its archive. Its `path` is below the archive's, and is not on the disk."""

    def __init__(self, archive: _Archive, name: str) -> None:
        self.name = printable(f"{archive.file.name}/{name}")
        self.path = archive.path_of(name)
        self.origin = archive.file.origin
        self.size = archive.entries[name].file_size
        self._archive = archive
        self._name_inside = name
        self.cut_off = False
        self.magic = self._first_bytes()

    @property
    def is_plain(self) -> bool:
        return False

    def open(self, *, may_grow: bool = False) -> IO[bytes]:
        return self._archive.open(self._name_inside)

    def open_native(self, *, mapped: bool = False) -> pa.NativeFile:
        return pa.PythonFile(self._archive.copy_of(self._name_inside).open(), "r")

    def find(self, path: Path) -> File | None:
        name = self._archive.names.get(path)
        return None if name is None else _Member(self._archive, name)


def members(file: File) -> list[File] | None:
    """The files of posts in a zip archive, or None if it is no archive or a workbook."""
    if not file.magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    archive = _Archive(file)
    if {"[Content_Types].xml", "mimetype"} & archive.entries.keys():
        return None
    return [_Member(archive, name) for name in files_of_posts(file.name, archive.entries)]


def _opening(text: str) -> str:
    """A text's first letters, without the mentions and short links that only its cut version has."""
    return re.sub(r"^(@\w+ )+|https?://\S+|\W", "", html.unescape(text))[:_OPENING_LETTERS]


class LongPosts:
    """The whole texts of the posts that `tweets.js` cuts. They have no id in common, only a time and an opening."""

    def __init__(self, file: File) -> None:
        self._notes: dict[str, list[tuple[datetime, str]]] = {}
        notes = file.find(file.path.with_name(_NOTES)) if ARCHIVED_TWEETS.search(file.name) else None
        if notes is None:
            return
        try:
            for record in json.loads(b"".join(notes.chunks()).partition(b"=")[2]):
                text = record["noteTweet"]["core"]["text"]
                time = datetime.fromisoformat(record["noteTweet"]["createdAt"])
                self._notes.setdefault(_opening(text), []).append((time, text))
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"cannot read the long posts in {notes.name}: {error!r}") from None

    def restore(self, posts: pa.Table) -> pa.Table:
        """The posts with whole texts in place of those that were cut."""
        if not self._notes:
            return posts
        texts = list(map(self._whole, posts["text"].to_pylist(), posts["created_at"].to_pylist()))
        return posts.set_column(posts.schema.get_field_index("text"), "text", strings(texts))

    def _whole(self, text: str, time: datetime | None) -> str:
        notes = self._notes.get(_opening(text.partition("…")[0]))
        if not notes or time is None:
            return text
        seconds, nearest = min((abs((made - time).total_seconds()), note) for made, note in notes)
        return nearest if seconds < _MAX_SECONDS_APART else text
